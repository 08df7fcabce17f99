//! Judges a stored run's samples again.

use std::collections::btree_map::{BTreeMap, Entry};
use std::path::{Path, PathBuf};

use twinbench_results::Run;
use twinbench_runner::Suite;

use crate::{Error, Job, Outcome, Procedures, Unusable, keeping, stored, suites};

/// In the folder of a run that was judged again, the suite that gave its limits.
const LIMITS: &str = "limits.toml";

/// A stored run whose samples are to be judged again. Its own folder is never changed.
#[must_use = "nothing happens until it is run"]
pub struct JudgeAgain {
    folder: PathBuf,
    stored: Run,
    procedures: Procedures,
    suite: Option<PathBuf>,
    out: Option<PathBuf>,
}

/// The suites of one rig in a run. `demo` has several rigs.
struct Suites {
    ran: Suite,
    limits: Suite,
}

impl Job {
    /// Opens the run in `folder`, which must have kept its traces.
    pub fn judge_again(folder: impl AsRef<Path>) -> Result<JudgeAgain, Error> {
        Self::judge_again_with(folder, &Procedures::built_in())
    }

    /// As [`Job::judge_again`], for a suite with procedures of your own.
    pub fn judge_again_with(
        folder: impl AsRef<Path>,
        procedures: &Procedures,
    ) -> Result<JudgeAgain, Error> {
        let folder = folder.as_ref().to_owned();
        let stored = stored::read_with_samples(&folder)?;
        Ok(JudgeAgain { folder, stored, procedures: procedures.clone(), suite: None, out: None })
    }
}

impl JudgeAgain {
    /// Takes the limits and the decision rule from this suite file, and not from the run's own.
    pub fn suite(mut self, file: impl Into<PathBuf>) -> Self {
        self.suite = Some(file.into());
        self
    }

    /// Keeps the new run, with a copy of the samples, as `FOLDER/<build>/<run>/`.
    pub fn out(mut self, folder: impl Into<PathBuf>) -> Self {
        self.out = Some(folder.into());
        self
    }

    /// Judges every step that measured.
    pub fn run(self) -> Result<Outcome, Error> {
        let stored = &self.stored;
        let mut by_rig = BTreeMap::new();
        for rig in stored.steps.iter().map(|step| step.rig.as_deref()) {
            if self.suite.is_some() && stored.rig.as_deref() != rig {
                return Err(Error::SeveralSuites);
            }
            if let Entry::Vacant(place) = by_rig.entry(rig) {
                place.insert(self.suites(rig)?);
            }
        }
        let mut result = stored.clone();
        for (index, step) in stored.steps.iter().enumerate() {
            let Suites { ran, limits } = &by_rig[&step.rig.as_deref()];
            // A formula works from the earlier steps as they are judged now.
            result.steps[index] =
                ran.judge_again(limits, &result, step, &self.folder).map_err(Error::Samples)?;
            result.decision_rule = limits.rule;
        }
        result.conclude();
        result.version = env!("CARGO_PKG_VERSION").to_owned();
        result.judged_from = result.folder.take();

        let Some(out) = &self.out else { return keeping::finish(result, None) };
        let folder = keeping::make_folder(out, &mut result)?;
        for name in stored.checksums.keys() {
            folder.copy(&self.folder.join(name), name).map_err(Error::CannotWrite)?;
        }
        for suites in by_rig.values().filter(|_| self.suite.is_some()) {
            keeping::keep_input(&folder, LIMITS, &suites.limits.document)?;
            keeping::keep_companions(&folder, "", &suites.limits)?;
        }
        keeping::seal(&folder, &mut result)?;
        keeping::finish(result, Some(folder))
    }

    fn suites(&self, rig: Option<&str>) -> Result<Suites, Error> {
        let kept = |name: &str| {
            let names = [name.to_owned(), format!("{}/{name}", rig.unwrap_or_default())];
            let name = names.into_iter().find(|name| self.stored.checksums.contains_key(name))?;
            Some(self.folder.join(name))
        };
        let (Some(suite_file), Some(rig_file)) = (kept("suite.toml"), kept("rig.toml")) else {
            return Err(Unusable::NoSuiteToJudge.of(&self.folder));
        };
        let read = |path: &Path| suites::read_for_rig(path, &rig_file, &self.procedures);
        let limits_file = self.suite.clone().or(kept(LIMITS)).unwrap_or(suite_file.clone());
        let mut limits = read(&limits_file)?;
        if let Some(variant) = &self.stored.variant {
            limits.choose_variant(variant).map_err(Error::UnknownVariant)?;
        }
        Ok(Suites { ran: read(&suite_file)?, limits })
    }
}
