//! Opens a stored run whose samples are needed.

use std::path::Path;

use twinbench_records::{check_unchanged, read_run};
use twinbench_results::Run;

use crate::{Error, Unusable};

/// The run in `folder`, if its files are unchanged and it kept the samples of all that it measured.
pub fn read_with_samples(folder: &Path) -> Result<Run, Error> {
    let run = read_run(folder)?;
    check_unchanged(folder, &run)?;
    let steps = steps_without_samples(&run);
    if !steps.is_empty() {
        return Err(Unusable::TracesNotKept { steps, kept: run.kept_traces }.of(folder));
    }
    Ok(run)
}

/// The names of the steps that measured, and whose traces were not kept.
pub fn steps_without_samples(run: &Run) -> Vec<String> {
    let bare = run.steps.iter().filter(|step| step.has_measured() && step.traces_discarded);
    bare.map(|step| step.name.clone()).collect()
}
