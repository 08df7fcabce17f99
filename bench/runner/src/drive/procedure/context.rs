//! What a procedure knows besides its samples.

use std::collections::BTreeMap;

use jiff::civil::Date;
use twinbench_files::plain;
use twinbench_files::rig::{Rig, Wiring};
use twinbench_results::{Calibration, Correction, Diagnosis, Run, Step};

use crate::drive::bench::Halt;
use crate::drive::stops::Stop;

/// What a procedure knows besides its samples.
#[derive(Clone)]
#[non_exhaustive]
pub struct Context<'a> {
    /// What the rig file says.
    pub rig: &'a Rig,
    /// Its wiring for the controller that made the run, with the sensors' tolerances.
    pub wiring: &'a Wiring,
    /// Those that held for the step's gauges when it began, each with its gauge.
    pub(crate) calibrations: Vec<(usize, Calibration)>,
    /// The run so far.
    pub run: &'a Run,
    /// When the step was measured, in UTC.
    pub(crate) measured: String,
    /// Those through which the rig's own sensors are read.
    pub(crate) corrections: &'a [Correction],
    /// The step's limits, for one that must stop at a miss.
    pub(crate) limits: &'a BTreeMap<&'static str, [Option<f64>; 2]>,
    /// In an endurance test, the steps of this cycle so far.
    pub(crate) cycle: &'a [Step],
}

impl Context<'_> {
    /// An earlier step, if it has measured.
    pub fn earlier(&self, name: &str) -> Option<&Step> {
        let mut steps = self.cycle.iter().chain(&self.run.steps);
        steps.find(|step| step.name == name).filter(|step| step.has_measured())
    }

    /// The calibration that held for a gauge of the outline when the step began.
    pub fn calibration(&self, gauge: usize) -> Option<&Calibration> {
        self.calibrations.iter().find(|(own, _)| *own == gauge).map(|(_, calibration)| calibration)
    }

    /// Halts the step if there is none.
    pub fn require_calibration(&self, gauge: usize) -> Result<(), Halt> {
        let message = "this step needs the gauge's calibration; run `calibrate-gauge` first, with its serial number so that it is stored. On a twin, calibrate it earlier in the same run";
        self.calibration(gauge).map(drop).ok_or_else(|| {
            Halt::Device(
                Diagnosis::new(Stop::NotCalibrated.code(), message)
                    .of(&self.rig.gauges[gauge].name),
            )
        })
    }

    /// Notes which calibration a gauge was read through, and warns if it is overdue.
    pub fn name_calibration(&self, gauge: usize, step: &mut Step) {
        let Some(used) = self.calibration(gauge) else { return };
        let (name, id) = (&self.rig.gauges[gauge].name, plain(&used.id));
        step.notes.push(format!("{name} was read through the calibration \"{id}\"."));
        if let Some(due) = used.due.parse().ok().filter(|due| self.is_past(*due)) {
            let message =
                format!("the calibration \"{id}\" was due on {due}; calibrate the gauge again");
            step.warnings.push(Diagnosis::new("calibration-overdue", message).of(name));
        }
        step.calibrations_used.push(used.clone());
    }

    /// The serial number under which a gauge's calibrations are stored: the one that was given for
    /// this run, or the rig file's, or the unit's.
    pub fn serial(&self, gauge: usize) -> Option<&str> {
        let own = &self.rig.gauges[gauge];
        self.run
            .serials
            .get(&own.name)
            .or(own.serial.as_ref())
            .or(self.run.dut.as_ref())
            .map(String::as_str)
    }

    pub(crate) fn warn_of_weights(&self, step: &mut Step) {
        if let Some(due) = self.ran_out(self.rig.weights.due) {
            let message =
                format!("the weights' certificate ran out on {due}; have them calibrated");
            step.warnings.push(Diagnosis::new("weights-overdue", message));
        }
    }

    /// The day of a rig file, if that is past.
    pub(crate) fn ran_out(&self, due: Option<(u16, u8, u8)>) -> Option<Date> {
        date_of(due).filter(|due| self.is_past(*due))
    }

    pub(crate) fn today(&self) -> Option<Date> {
        self.measured.split('T').next()?.parse().ok()
    }

    pub(crate) fn is_past(&self, due: Date) -> bool {
        self.today().is_some_and(|today| due < today)
    }
}

pub(crate) fn date_of(day: Option<(u16, u8, u8)>) -> Option<Date> {
    let (year, month, day) = day?;
    Date::new(year.cast_signed(), month.cast_signed(), day.cast_signed()).ok()
}
