//! Goes on with a run that was cut off.

use std::path::{Path, PathBuf};

use twinbench_files::Document;
use twinbench_records::{check_unchanged, read_run};
use twinbench_results::{Diagnosis, Run};
use twinbench_runner::{RunFolder, Suite};
use twinbench_twin::{Expected, faults};

use crate::ready::{Place, Plan};
use crate::twin::LoadedTwin;
use crate::{Error, Job, Outcome, Procedures, Ready, Target, Unusable, suites};

/// An unfinished run, whose folder is locked until this is dropped.
#[must_use = "nothing happens until it is run"]
pub struct Resume {
    folder: RunFolder,
    suite: Suite,
    result: Run,
    on: Option<Target>,
    speed: Option<f64>,
    procedures: Procedures,
    /// The suite files whose scripts may be run.
    trusted: Vec<PathBuf>,
}

impl Job {
    /// Takes up the unfinished run in `folder`, from the files that it kept.
    pub fn resume(folder: impl AsRef<Path>) -> Result<Resume, Error> {
        Self::resume_with(folder, &Procedures::built_in())
    }

    /// As [`Job::resume`], for a suite with procedures of your own.
    pub fn resume_with(folder: impl AsRef<Path>, procedures: &Procedures) -> Result<Resume, Error> {
        let path = folder.as_ref();
        let folder = RunFolder::open(path).map_err(Error::Busy)?;
        let result = read_run(path)?;
        if !result.unfinished {
            return Err(Unusable::Finished.of(path));
        } else if let Some(original) = result.judged_from {
            return Err(Unusable::CopyOf(original).of(path));
        } else if !result.checksums.contains_key("suite.toml") {
            return Err(Unusable::NoSuiteToResume.of(path));
        }
        check_unchanged(path, &result)?;
        let suite =
            suites::read_for_rig(&path.join("suite.toml"), &path.join("rig.toml"), procedures)?;
        // A suite that lies in the run's folder came with it, whatever the result says.
        let own = result.suite_file.as_ref().and_then(|file| Path::new(file).canonicalize().ok());
        let trusted = Vec::from_iter(
            own.filter(|own| path.canonicalize().is_ok_and(|run| !own.starts_with(run))),
        );
        Ok(Resume {
            folder,
            suite,
            result,
            on: None,
            speed: None,
            procedures: procedures.clone(),
            trusted,
        })
    }
}

impl Resume {
    /// Where the rig is now, if its port has changed.
    pub fn on(mut self, target: Target) -> Self {
        self.on = Some(target);
        self
    }

    /// As [`Job::speed`].
    pub fn speed(mut self, times: f64) -> Self {
        self.speed = Some(times);
        self
    }

    /// As [`Job::answer`], in place of any answer that the run began with.
    pub fn answer(mut self, question: &str, answer: &str) -> Result<Self, Error> {
        let name = question.trim().to_lowercase();
        self.suite.check_answer(&name, answer).map_err(Error::BadAnswer)?;
        self.result.answers.insert(name, answer.to_owned());
        Ok(self)
    }

    /// Takes scripts only from beside one of these suite files, and not from where the run says that
    /// its suite is. The suite must be as it was when the run began; its scripts may have been mended.
    pub fn scripts_beside(mut self, suites: impl IntoIterator<Item = PathBuf>) -> Self {
        self.trusted = suites.into_iter().collect();
        self
    }

    /// The run's suite, from its own folder if a script is left to run.
    fn runnable_suite(&self) -> Result<Suite, Error> {
        let is_left =
            |name: &str| self.result.steps.iter().any(|step| step.unfinished && step.name == name);
        let mut suite = self.suite.clone();
        if suite.steps.iter().any(|step| step.outline().runs_script && is_left(step.name())) {
            let built_in = twinbench_fixtures::every()
                .filter_map(|files| Some(suites::built_in(files).ok()?.0.document));
            let mut own =
                self.trusted.iter().filter_map(|path| Document::read(path).ok()).chain(built_in);
            let own = own.find(|own| own.text() == suite.document.text());
            let own = own.ok_or_else(|| Unusable::ScriptsNotAtHand.of(self.folder.path()))?;
            suite =
                suites::with_kept_rig(own, &self.folder.path().join("rig.toml"), &self.procedures)?;
        }
        if let Some(variant) = &self.result.variant {
            suite.choose_variant(variant).map_err(Error::UnknownVariant)?;
        }
        Ok(suite)
    }

    /// Runs the unfinished steps, as [`Job::run`] does.
    pub fn run(self) -> Result<Outcome, Error> {
        self.connect()?.run_alone()
    }

    /// Reaches the controller. Nothing moves yet.
    pub fn connect(self) -> Result<Ready, Error> {
        let suite = self.runnable_suite()?;
        let Self { folder, mut result, on, speed, .. } = self;
        let path = folder.path();
        let ran_on = result.on.as_deref().and_then(|on| on.parse::<Target>().ok());
        let ran_on = ran_on.ok_or_else(|| Unusable::NoTarget.of(path))?;
        let on = on.unwrap_or(ran_on.clone());
        let twin = match (&ran_on, &on) {
            (Target::Twin, Target::Twin) => {
                let faults = mend_faults(&mut result);
                let document = Document::read(&path.join("twin.toml"))?;
                Some(LoadedTwin::parse(document, &suite.rig)?.with(result.seed, &faults)?)
            }
            (Target::Twin, _) | (_, Target::Twin) => return Err(Unusable::RanOn(ran_on).of(path)),
            _ => None,
        };
        result.on = Some(on.to_string());
        Plan { suite, result, on, twin, speed, place: Place::Resumed(folder) }.connect()
    }
}

/// The faults that a resumed twin still has. One that cut a step off counts as mended, as it must
/// be on hardware, and the run notes that.
fn mend_faults(run: &mut Run) -> Vec<String> {
    let mut left = Vec::new();
    for fault in &run.faults {
        let note = format!("`{fault}` was taken as mended when the run was resumed.");
        let cut_off = run.steps.iter().filter(|step| step.unfinished);
        let was_named = cut_off.flat_map(|step| &step.diagnoses).any(|it| names(it, fault));
        match (run.notes.contains(&note), was_named) {
            (true, _) => {}
            (false, true) => run.notes.push(note),
            (false, false) => left.push(fault.clone()),
        }
    }
    left
}

/// `fault` is written as `NAME@DEVICE`, perhaps with settings.
fn names(diagnosis: &Diagnosis, fault: &str) -> bool {
    let mut parts = fault.split(['@', ',']);
    let (name, device) = (parts.next(), parts.next());
    let known = faults().iter().find(|known| Some(known.name) == name);
    known.is_some_and(|it| matches!(it.expected, Expected::Named(code) if code == diagnosis.code))
        && (diagnosis.device.is_none() || diagnosis.device.as_deref() == device)
}
