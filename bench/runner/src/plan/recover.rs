//! Makes a run that was cut off ready to go on.

use std::collections::BTreeMap;

use twinbench_files::plain;
use twinbench_records::RunFolder;
use twinbench_records::recording::{Begun, Recovery};
use twinbench_results::{Run, Verdict};

use crate::plan::suite::Suite;

/// What [`Suite::resume`] goes on from.
#[derive(Default)]
pub struct Recovered {
    pub(crate) steps: BTreeMap<String, Begun>,
    losses: Vec<String>,
}

impl Recovered {
    /// A sentence for each trace that has lost points which the operator was told were kept.
    pub fn losses(&self) -> &[String] {
        &self.losses
    }
}

impl Suite {
    /// Makes an unfinished run of this suite ready to go on. Samples after each step's last sound
    /// point are put aside in `cut-off/`. The error is for the user.
    pub fn recover(&mut self, run: &mut Run, folder: &RunFolder) -> Result<Recovered, String> {
        let path = folder.path();
        let shown = plain(&path.display().to_string());
        self.steps.retain(|planned| run.steps.iter().any(|step| step.name == planned.name));
        if !self
            .steps
            .iter()
            .map(|planned| &planned.name)
            .eq(run.steps.iter().map(|step| &step.name))
        {
            return Err(format!(
                "the steps in {shown}/result.json are not its suite's; restore it"
            ));
        }
        // Plots are not stored, so they are drawn again where the traces were kept.
        for index in 0..run.steps.len() {
            if run.steps[index].traces_discarded {
                continue;
            }
            let drawn = self.judge_again(self, run, &run.steps[index], path)?;
            (run.steps[index].figures, run.steps[index].tables) = (drawn.figures, drawn.tables);
            run.steps[index].particulars = drawn.particulars;
        }
        let trouble = |error| {
            format!("cannot recover {shown}: {error}; check its permissions and free space")
        };
        let recovery = Recovery::begin(folder).map_err(trouble)?;
        let mut recovered = Recovered::default();
        for (planned, step) in self.steps.iter().zip(&run.steps).filter(|(_, it)| it.unfinished) {
            recovery.clear_later_attempts(step, planned.retries()).map_err(trouble)?;
            let (begun, damaged) = recovery.recover_step(step).map_err(trouble)?;
            recovered.losses.extend(damaged.map(|trace| {
                let (trace, aside) = (plain(&trace), plain(&recovery.aside.display().to_string()));
                format!("{trace} was damaged, so its last points are taken again. What it held is in {aside}.")
            }));
            if step.verdict != Verdict::Skipped {
                let cause = step.diagnoses.first().map(|it| format!(" by `{}`", it.code));
                run.notes.push(format!(
                    "`{}` was cut off{}, and was resumed at {:.0} {}.",
                    step.name,
                    cause.unwrap_or_default(),
                    jiff::Timestamp::now(),
                    if begun.parts > 0 { "after its last sound point" } else { "from its start" }
                ));
            }
            if begun.parts > 0 {
                recovered.steps.insert(step.name.clone(), begun);
            }
        }
        run.notes.extend_from_slice(&recovered.losses);
        Ok(recovered)
    }
}
