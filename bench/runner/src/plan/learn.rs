//! What a stored run says about its rig, in the terms of a twin file.

mod compare;

use std::path::Path;

use twinbench_results::Run;

use crate::drive::findings::{Finding, Findings};
use crate::plan::suite::Suite;

impl Suite {
    /// What a run of this suite, kept in `folder`, has measured of its rig. The error is for the user.
    pub fn findings(&self, run: &Run, folder: &Path) -> Result<Vec<Finding>, String> {
        let mut all = Vec::new();
        for step in run.steps.iter().filter(|step| step.has_measured()) {
            // The samples have checksums, and the stored figures do not.
            let step = &self.judge_again(self, run, step, folder)?;
            let planned = self.planned_as(step)?;
            let traces = planned.stored_traces(run, step, folder)?;
            self.in_stored_context(run, step, planned, |context| {
                planned.procedure.learn(context, &traces, &mut Findings { step, all: &mut all });
            })?;
        }
        Ok(all)
    }
}
