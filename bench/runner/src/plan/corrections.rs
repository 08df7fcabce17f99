//! The corrections of the rig's own voltage and current sensors that a run can use.

use std::borrow::Cow;

use twinbench_files::plain;
use twinbench_files::rig::{Rig, Wiring};
use twinbench_records::Store;
use twinbench_results::{Correction, Diagnosis, Step, significant};

use crate::drive::bench::{SUPPLY_SENSOR, wiring_of_sensor};
use crate::drive::procedure::Context;

pub(crate) struct Corrections {
    store: Option<Store>,
    rig: String,
    newest: Vec<Correction>,
    unreadable: Option<Diagnosis>,
}

impl Corrections {
    /// `done` are the steps that the run has behind it.
    pub fn new(store: Option<Store>, rig: &Rig, wiring: &Wiring, done: &[Step]) -> Self {
        let mut own = Self { store, rig: rig.name.clone(), newest: Vec::new(), unreadable: None };
        let axes =
            rig.axes.iter().enumerate().map(|(index, axis)| (axis.name.as_str(), Some(index)));
        for (sensor, axis) in axes.chain([(SUPPLY_SENSOR, None)]) {
            match own
                .store
                .as_ref()
                .map(|store| store.correction(&rig.name, sensor, &wiring_of_sensor(wiring, axis)))
            {
                Some(Err(message)) => {
                    own.unreadable =
                        Some(Diagnosis::new("calibration-unreadable", message).of(sensor))
                }
                stored => own.newest.extend(stored.and_then(Result::ok).flatten()),
            }
        }
        done.iter().filter_map(|step| step.correction.clone()).for_each(|made| own.adopt(made));
        own
    }

    fn adopt(&mut self, made: Correction) {
        self.newest.retain(|earlier| earlier.sensor != made.sensor);
        self.newest.push(made);
    }

    /// Those that bear on a step which moves these axes.
    pub fn for_axes(&self, rig: &Rig, axes: &[usize]) -> Result<Vec<Correction>, Diagnosis> {
        if axes.is_empty() {
            return Ok(Vec::new());
        }
        self.unreadable.clone().map_or(Ok(()), Err)?;
        let bears = |it: &&Correction| {
            it.sensor == SUPPLY_SENSOR || axes.iter().any(|axis| rig.axes[*axis].name == it.sensor)
        };
        Ok(self.newest.iter().filter(bears).cloned().collect())
    }

    pub fn keep(&mut self, step: &mut Step) {
        let Some(made) = step.correction.clone() else { return };
        match self.store.as_ref().map(|store| store.keep_correction(&self.rig, &made)) {
            Some(Ok(path)) => {
                step.notes.push(format!("Stored as {}.", plain(&path.display().to_string())))
            }
            Some(Err(error)) => step
                .warnings
                .push(Diagnosis::new("calibration-not-stored", error.to_string()).of(&made.sensor)),
            None => step.notes.push("This correction holds for this run only.".to_owned()),
        }
        self.adopt(made);
    }
}

/// The wiring, with the tolerances of its corrected sensors.
pub fn corrected<'a>(rig: &Rig, wiring: &'a Wiring, corrections: &[Correction]) -> Cow<'a, Wiring> {
    let mut wiring = Cow::Borrowed(wiring);
    for correction in corrections {
        match rig.axes.iter().position(|axis| axis.name == correction.sensor) {
            Some(axis) => wiring.to_mut().current_tolerances[axis] = correction.tolerance,
            None => wiring.to_mut().voltage_tolerance = correction.tolerance,
        }
    }
    wiring
}

/// Notes which corrections a step was read through, and warns of those that are overdue.
pub fn name(context: &Context<'_>, step: &mut Step) {
    for used in context.corrections {
        let change = significant(100.0 * (used.factor - 1.0), 2);
        step.notes.push(format!(
            "The {} sensor was corrected by {change} %, after {}.",
            used.sensor, used.meter
        ));
        if let Some(due) = used.due.parse().ok().filter(|due| context.is_past(*due)) {
            let message =
                format!("the sensor's correction was due on {due}; run `compare-sensor` again");
            step.warnings.push(Diagnosis::new("calibration-overdue", message).of(&used.sensor));
        }
    }
    step.corrections_used = context.corrections.to_vec();
}
