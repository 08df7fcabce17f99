//! Finds what is sound in the folder of a run that was cut off.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use twinbench_results::Step;

use super::appender::Seal;
use super::journal::{Journal, Reached};
use super::trace::{Trace, TraceNames};
use crate::folder::RunFolder;

const CUT_OFF: &str = "cut-off";

/// The sound beginning of a step.
#[derive(Default)]
pub struct Begun {
    pub parts: usize,
    pub samples: (Trace, Seal),
    pub events: (Trace, Seal),
}

fn holds(path: &Path, wanted: Seal) -> bool {
    let (mut found, mut bytes) = (Seal::default(), vec![0; 1 << 16]);
    if let Ok(mut file) = File::open(path).map(|file| file.take(wanted.bytes)) {
        while let Ok(length @ 1..) = file.read(&mut bytes) {
            found.add(&bytes[..length]);
        }
    }
    found == wanted
}

/// Cuts a trace back to its seal, after putting the whole of it aside.
fn cut_back(path: &Path, seal: Seal, aside: &Path) -> io::Result<(Trace, Seal)> {
    let kept = aside.join(path.file_name().unwrap_or_default());
    let length = fs::metadata(path).map(|file| file.len()).ok();
    if length.is_some_and(|length| length > seal.bytes) {
        fs::create_dir_all(aside)?;
        if seal.bytes == 0 {
            fs::rename(path, kept)?;
        } else {
            fs::copy(path, kept)?;
            File::options().write(true).open(path)?.set_len(seal.bytes)?;
        }
    }
    Ok((if seal.bytes == 0 { Trace::default() } else { Trace::read(path, 1)? }, seal))
}

/// One recovery of a run's folder.
pub struct Recovery<'a> {
    folder: &'a Path,
    points: Vec<Reached>,
    /// Where the samples after each step's last sound point are put.
    pub aside: PathBuf,
}

impl<'a> Recovery<'a> {
    pub fn begin(folder: &'a RunFolder) -> io::Result<Self> {
        let folder = folder.path();
        let mut places = (1..u32::MAX).map(|number| folder.join(CUT_OFF).join(number.to_string()));
        let aside = places.find(|place| !place.exists()).unwrap_or_default();
        Ok(Self { folder, points: Journal::points(folder)?, aside })
    }

    /// A twin writes its result only now and then, so it may have left attempts that are not on record.
    pub fn clear_later_attempts(&self, step: &Step, retries: u32) -> io::Result<()> {
        for attempt in step.attempts.len() + 2..=retries as usize + 1 {
            let TraceNames { samples, events, last, .. } = TraceNames::new(&step.name, attempt);
            for name in [samples, events, last] {
                cut_back(&self.folder.join(name), Seal::default(), &self.aside)?;
            }
        }
        Ok(())
    }

    /// Also returns the trace's name, if the journal has later points than the trace bears out.
    pub fn recover_step(&self, step: &Step) -> io::Result<(Begun, Option<String>)> {
        let names = TraceNames::new(&step.name, step.attempts.len() + 1);
        let [samples, events, last] =
            [&names.samples, &names.events, &names.last].map(|name| self.folder.join(name));
        let own: Vec<_> = self.points.iter().filter(|point| point.trace == names.samples).collect();
        let sound = own.iter().rfind(|it| holds(&samples, it.samples) && holds(&events, it.events));
        let [parts, kept] = [sound, own.last()].map(|point| point.map_or(0, |point| point.parts));
        cut_back(&last, Seal::default(), &self.aside)?;
        let begun = Begun {
            parts,
            samples: cut_back(
                &samples,
                sound.map(|it| it.samples).unwrap_or_default(),
                &self.aside,
            )?,
            events: cut_back(&events, sound.map(|it| it.events).unwrap_or_default(), &self.aside)?,
        };
        Ok((begun, (parts < kept).then_some(names.samples)))
    }
}
