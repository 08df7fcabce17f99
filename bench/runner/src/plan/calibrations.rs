//! The calibrations that a run can use.

use std::collections::BTreeMap;

use twinbench_files::plain;
use twinbench_records::Store;
use twinbench_results::{Calibration, Diagnosis, Step};

use crate::drive::procedure::Context;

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
        context: &Context<'_>,
        index: usize,
    ) -> Result<Option<Calibration>, Diagnosis> {
        let (gauge, serial) = (&context.rig.gauges[index], context.serial(index));
        // Several gauges may be filed under one unit.
        let is_shared = serial == context.run.dut.as_deref()
            && context.rig.gauges.len() > 1
            && gauge.serial.is_none()
            && !context.run.serials.contains_key(&gauge.name);
        let fits = |it: &Calibration| {
            it.is_torque == gauge.is_torque && (!is_shared || it.gauge == gauge.name)
        };
        match (self.made.get(&gauge.name), self.store.as_ref().zip(serial)) {
            (None, Some((store, serial))) => store.latest_where(serial, fits).map_err(|message| {
                Diagnosis::new("calibration-unreadable", message).of(&gauge.name)
            }),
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
                    .push(warn("it has no serial number to be stored under; give --serial or --dut, or a `serial` in the rig file".into()));
            }
            None => step.notes.push("This calibration holds for this run only.".to_owned()),
        }
        self.made.insert(calibration.gauge.clone(), calibration);
    }
}
