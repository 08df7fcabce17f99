//! Calibrations of real sensors, kept under their serial numbers.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use twinbench_results::{Calibration, Correction, FORMAT};
use twinbench_text::plain;

use crate::disk::{file_name, write_whole};

/// A folder with `<serial>/<number>.json` files. The highest number holds, and none is overwritten.
#[derive(Clone, Debug)]
pub struct Store(PathBuf);

impl Store {
    /// The store in `folder`, which is made when it is first needed.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    /// The sensor's files with their numbers, newest first.
    fn files(&self, serial: &str) -> io::Result<Vec<(u32, PathBuf)>> {
        let entries = match fs::read_dir(self.0.join(file_name(serial))) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut files = Vec::new();
        for entry in entries {
            let path = entry?.path();
            let name = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".json"));
            files.extend(
                name.and_then(|name| name.parse().ok()).map(|number| (number, path.clone())),
            );
        }
        files.sort_by(|a, b| b.cmp(a));
        Ok(files)
    }

    /// The sensor's newest calibration. A simulated one is never given.
    #[doc(hidden)]
    pub fn latest(&self, serial: &str) -> Result<Option<Calibration>, String> {
        self.latest_where(serial, |_| true)
    }

    /// The newest of those that `fits` accepts.
    #[doc(hidden)]
    pub fn latest_where(
        &self,
        serial: &str,
        fits: impl Fn(&Calibration) -> bool,
    ) -> Result<Option<Calibration>, String> {
        // Two serial numbers can share a folder's name.
        self.newest(serial, |it: &Calibration| {
            !it.simulated && it.serial.as_deref() == Some(serial) && fits(it)
        })
    }

    /// Returns where it was put.
    #[doc(hidden)]
    pub fn keep(&self, serial: &str, calibration: &Calibration) -> io::Result<PathBuf> {
        self.add(serial, calibration)
    }

    /// The newest correction of a rig's own sensor, as that is wired now.
    #[doc(hidden)]
    pub fn correction(
        &self,
        rig: &str,
        sensor: &str,
        wiring: &str,
    ) -> Result<Option<Correction>, String> {
        let holds = |it: &Correction| !it.simulated && it.sensor == sensor && it.wiring == wiring;
        self.of_rig(rig).newest(sensor, holds)
    }

    /// Returns where it was put.
    #[doc(hidden)]
    pub fn keep_correction(&self, rig: &str, correction: &Correction) -> io::Result<PathBuf> {
        self.of_rig(rig).add(&correction.sensor, correction)
    }

    /// No serial number's folder has a `+` in its name.
    fn of_rig(&self, rig: &str) -> Self {
        Self(self.0.join(format!("rig+{}", file_name(rig))))
    }

    fn newest<T: DeserializeOwned>(
        &self,
        name: &str,
        holds: impl Fn(&T) -> bool,
    ) -> Result<Option<T>, String> {
        for (_, path) in self.files(name).map_err(|error| unreadable(&self.0, &error))? {
            let text = fs::read_to_string(&path).map_err(|error| unreadable(&path, &error))?;
            let found: serde_json::Value =
                serde_json::from_str(text.trim_start_matches('\u{feff}'))
                    .map_err(|error| unreadable(&path, &error))?;
            if let Some(format) = found.get("format").filter(|format| **format != FORMAT) {
                return Err(unreadable(
                    &path,
                    &format!("it has format {format}, which needs a newer twinbench"),
                ));
            }
            let found = serde_json::from_value(found).map_err(|error| unreadable(&path, &error))?;
            if holds(&found) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn add(&self, name: &str, record: &impl Serialize) -> io::Result<PathBuf> {
        let number = self.files(name)?.first().map_or(1, |(last, _)| u64::from(*last) + 1);
        let path = self.0.join(file_name(name)).join(format!("{number:04}.json"));
        write_whole(&path, serde_json::to_string_pretty(record)? + "\n")?;
        Ok(path)
    }
}

fn unreadable(path: &Path, reason: &dyn std::fmt::Display) -> String {
    let path = plain(&path.display().to_string());
    format!(
        "cannot read the stored calibration {path}: {reason}; restore it from its run, or move it away"
    )
}
