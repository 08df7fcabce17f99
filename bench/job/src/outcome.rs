//! What a job found.

use std::fmt;
use std::path::{Path, PathBuf};

use twinbench_files::{closest, plain};
use twinbench_results::{Measurement, Run, Step, Verdict, safe};

use crate::{Error, snapshot};

/// What a job found. It displays as the program's summary, which says why a step did not pass.
#[derive(Clone, Debug)]
pub struct Outcome {
    result: Run,
    folder: Option<PathBuf>,
}

impl Outcome {
    pub(crate) fn new(result: Run, folder: Option<PathBuf>) -> Self {
        Self { result, folder }
    }

    /// Whether every step ran and met its limits.
    pub fn passed(&self) -> bool {
        self.verdict() == Verdict::Pass
    }

    /// The worst of the steps'.
    pub fn verdict(&self) -> Verdict {
        self.result.verdict
    }

    /// The step of this name, in any letter case.
    pub fn step(&self, name: &str) -> Result<&Step, Error> {
        let steps = &self.result.steps;
        steps.iter().find(|step| step.name.to_lowercase() == name.to_lowercase()).ok_or_else(|| {
            let help = choices(name, steps.iter().map(|step| step.name.as_str()).collect());
            Error::UnknownStep(format!("the run has no step called `{}`; {help}", plain(name)))
        })
    }

    /// One of a step's measurements, with its uncertainty, limits and verdict.
    pub fn measurement(&self, step: &str, name: &str) -> Result<&Measurement, Error> {
        let step = self.step(step)?;
        step.measurement(name).ok_or_else(|| {
            let help = if step.measurements.is_empty() {
                let notes = step.notes.iter().map(|note| safe(note));
                let causes =
                    Vec::from_iter(twinbench_report::causes(step).into_iter().chain(notes));
                format!("it ended as `{}` and measured nothing. {}", step.verdict, causes.join(" "))
            } else {
                choices(name, step.measurements.iter().map(|it| it.name.as_str()).collect())
            };
            Error::UnknownMeasurement(format!(
                "`{}` has no measurement called `{}`; {}",
                plain(&step.name),
                plain(name),
                help.trim_end()
            ))
        })
    }

    /// That measurement's value, in SI units or in %.
    pub fn value(&self, step: &str, name: &str) -> Result<f64, Error> {
        let found = self.measurement(step, name)?;
        found.value.ok_or_else(|| {
            let mend = safe(found.note.as_deref().unwrap_or("measure it again"));
            Error::NotDetermined(format!(
                "`{}` of `{}` is not determined: {mend}",
                plain(name),
                plain(step)
            ))
        })
    }

    /// The verdicts, the diagnoses' codes and the measurements, as text for a snapshot test.
    ///
    /// It holds no date, duration of the run, path or version. Each value ends at the second digit
    /// of its uncertainty. On the twin, the same files and seed give the same text.
    pub fn snapshot(&self) -> String {
        snapshot::of(&self.result)
    }

    /// The run's own folder, if it was kept.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// Everything that `result.json` holds.
    pub fn result(&self) -> &Run {
        &self.result
    }

    /// The same, to keep.
    pub fn into_result(self) -> Run {
        self.result
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&twinbench_report::summary(&self.result, |_, word| word.to_owned()))
    }
}

fn choices(wanted: &str, known: Vec<&str>) -> String {
    match closest(wanted, known.iter().copied()) {
        Some(meant) => format!("did you mean `{}`?", plain(meant)),
        None => format!("choose from {}", Vec::from_iter(known.into_iter().map(plain)).join(", ")),
    }
}
