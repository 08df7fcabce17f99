//! A rig between runs.

use jiff::ZonedDateTime;
use twinbench_runner::{Store, upkeep};

use crate::{Due, Error, Job, Reading, Ready};

impl Job {
    /// The certificates and stored calibrations that its rig rests on, with the soonest first.
    pub fn due(&self) -> Vec<Due> {
        let store = self.calibration_store().map(Store::new);
        upkeep::due(&self.suite.rig, store.as_ref(), ZonedDateTime::now().date())
    }
}

impl Ready {
    /// Runs no step and drives nothing, but reads every sensor and switch ten times a second, for
    /// as long as `show` returns true.
    pub fn watch(self, mut show: impl FnMut(Vec<Reading>) -> bool) -> Result<(), Error> {
        let store = self.plan.result.calibration_store.map(Store::new);
        upkeep::watch(&self.plan.suite.rig, &mut self.connection?, store.as_ref(), &mut show)
            .map_err(Error::CannotWatch)
    }
}
