//! Keeps the analysis of another instrument's logs as a run.

use std::path::Path;

use twinbench_results::Step;
use twinbench_runner::analyze::{Gate, LogError, Logs};
use twinbench_runner::file_name;

use crate::error::shown;
use crate::{Error, Keeping, Outcome, build_id, keeping};

/// Judges logs with one of the methods in [`twinbench_runner::analyze`]. A folder, if there is one,
/// gets the reports and a copy of the logs.
pub fn analyze(
    logs: &Logs,
    keeping: &Keeping,
    method: impl FnOnce(&Logs) -> Result<Step, LogError>,
) -> Result<Outcome, Error> {
    let name = |path: &Path| shown(path.file_name().map_or(path, AsRef::as_ref));
    let names = Vec::from_iter(logs.paths.iter().map(|path| name(path)));
    let mut result = keeping.begin(&format!("Analysis of {}", names.join(", ")));
    result.build.get_or_insert_with(build_id::find);
    let mut step = method(logs)?;
    if let Some(gate) = &logs.gate {
        result.decision_rule = gate.judge(&mut step)?;
    }
    result.steps.push(step);
    result.simulated = logs.paths.iter().any(|path| is_from_a_twin(path));
    for made in result
        .steps
        .iter_mut()
        .filter_map(|step| step.calibration.as_mut())
        .filter(|_| result.simulated)
    {
        made.simulated = true;
        made.number = made.number.take().map(|number| format!("SIM-{number}"));
    }
    result.conclude();

    let Some(out) = &keeping.out else { return keeping::finish(result, None) };
    let folder = keeping::make_folder(out, &mut result)?;
    // A pipe cannot be read twice.
    for (index, path) in logs.paths.iter().enumerate().filter(|(_, path)| path.is_file()) {
        let copy = format!("inputs/{}-{}", index + 1, file_name(&names[index]));
        folder.copy(path, &copy).map_err(Error::CannotWrite)?;
    }
    if let Some(suite) = logs.gate.as_ref().map(Gate::suite).filter(|path| path.is_file()) {
        folder.copy(suite, "inputs/limits.toml").map_err(Error::CannotWrite)?;
    }
    keeping::seal(&folder, &mut result)?;
    keeping::finish(result, Some(folder))
}

/// Whether the file is a trace in the folder of a simulated run.
fn is_from_a_twin(path: &Path) -> bool {
    let simulated = || {
        let path = path.canonicalize().ok()?;
        let folder = path.parent().filter(|folder| folder.ends_with("traces"))?.parent()?;
        Some(twinbench_records::read_run(folder).ok()?.simulated)
    };
    simulated().unwrap_or(false)
}
