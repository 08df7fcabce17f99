//! When a step runs, and how often: its stage, the steps that it needs, and its retries.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_files::{Document, FileError, Node, Spanned, plain};
use twinbench_results::{Diagnosis, Step, Verdict};

use crate::plan::suite::PlannedStep;

const MOST_RETRIES: u32 = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Setup,
    #[default]
    Test,
    Teardown,
}

#[derive(Clone, Debug, Default)]
pub struct Flow {
    pub stage: Stage,
    /// The earlier steps that must have passed.
    pub needs: Vec<String>,
    /// Those that must have measured, whatever their limits then said.
    pub uses: Vec<String>,
    pub retries: u32,
}

impl Flow {
    /// Takes its keys out of a step's table.
    pub fn take(
        document: &Document,
        table: &mut Node<'_>,
        earlier: &[PlannedStep],
    ) -> Result<Self, FileError> {
        let mut flow = Self::default();
        let stage = table.take("stage");
        flow.stage = stage.as_ref().map(Node::parse).transpose()?.unwrap_or_default();
        if earlier.last().is_some_and(|last| last.flow.stage > flow.stage) {
            let span = stage.map_or(table.span(), |stage| stage.span());
            let help = "put set-up steps first, and teardown steps last";
            return Err(document.error(span, "this step is out of order", help));
        }
        if let Some(needs) = table.take("needs") {
            for name in needs.parse::<Vec<Spanned<String>>>()? {
                let known = earlier.iter().map(PlannedStep::name);
                flow.needs
                    .push(earlier[document.find_name(&name, "earlier step", known)?].name.clone());
            }
        }
        if flow.stage != Stage::Teardown {
            let setups = earlier.iter().filter(|step| step.flow.stage == Stage::Setup);
            flow.needs.extend(setups.map(|step| step.name.clone()));
        }
        if let Some(retries) = table.take("retries") {
            flow.retries = retries.parse()?;
            if flow.retries > MOST_RETRIES {
                let help = format!("give {MOST_RETRIES} at most");
                return Err(document.error(retries.span(), "these are too many retries", &help));
            }
        }
        Ok(flow)
    }

    /// Why the step cannot run after these, and whether it may once the run is resumed.
    pub fn obstacle(&self, done: &[Step]) -> Option<(String, bool)> {
        let is_unmet = |step: &&Step| {
            (step.verdict != Verdict::Pass && self.needs.contains(&step.name))
                || (!step.has_measured() && self.uses.contains(&step.name))
        };
        let unmet = done.iter().find(is_unmet)?;
        Some((format!("Not run, because `{}` did not pass.", plain(&unmet.name)), unmet.unfinished))
    }
}

/// Puts the attempts before the last on its record.
pub fn record_attempts(step: &mut Step, attempts: Vec<Step>) {
    for (attempt, number) in attempts.iter().zip(1..) {
        let missed = attempt.measurements.iter().filter(|it| it.verdict > Verdict::Pass);
        let causes = missed.map(|it| it.name.as_str());
        let causes: Vec<_> =
            attempt.diagnoses.iter().map(|it| it.code.as_str()).chain(causes).collect();
        let message =
            format!("attempt {number} ended as `{}`, on {}", attempt.verdict, causes.join(", "));
        step.warnings.push(Diagnosis::new("retried", message));
    }
    step.attempts = attempts;
}
