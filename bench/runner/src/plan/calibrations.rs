//! The calibrations that a run can use.

use std::collections::BTreeMap;

use twinbench_files::plain;
use twinbench_records::Store;
use twinbench_results::{Calibration, Diagnosis, Step};

/// The calibrations that a run can use: its own, and those in the store.
pub(crate) struct Calibrations {
    store: Option<Store>,
    /// Those of this run, by gauge.
    made: BTreeMap<String, Calibration>,
}

impl Calibrations {
    /// `done` are the steps that the run has behind it.
    pub fn new(store: Option<Store>, done: &[Step]) -> Self {
        let made = done.iter().filter_map(|step| step.calibration.clone());
        Self { store, made: made.map(|made| (made.gauge.clone(), made)).collect() }
    }

    pub fn latest(
        &self,
        gauge: &str,
        serial: Option<&str>,
    ) -> Result<Option<Calibration>, Diagnosis> {
        match (self.made.get(gauge), self.store.as_ref().zip(serial)) {
            (None, Some((store, serial))) => store
                .latest(serial)
                .map_err(|message| Diagnosis::new("calibration-unreadable", message).of(gauge)),
            (made, _) => Ok(made.cloned()),
        }
    }

    pub fn keep(&mut self, step: &mut Step) {
        let Some(calibration) = step.calibration.clone() else { return };
        let stored = self.store.as_ref().zip(calibration.serial.as_deref());
        let warn = |message: String| {
            Diagnosis::new("calibration-not-stored", message).of(&calibration.gauge)
        };
        match stored.map(|(store, serial)| store.keep(serial, &calibration)) {
            Some(Ok(path)) => {
                step.notes.push(format!("Stored as {}.", plain(&path.display().to_string())));
            }
            Some(Err(error)) => step.warnings.push(warn(error.to_string())),
            None if self.store.is_some() => {
                step.warnings
                    .push(warn("give the gauge a `serial` in the rig file to store it".into()));
            }
            None => step.notes.push("This calibration holds for this run only.".to_owned()),
        }
        self.made.insert(calibration.gauge.clone(), calibration);
    }
}
