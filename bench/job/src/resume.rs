//! Goes on with a run that was cut off.

use std::path::Path;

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
        let mut suite =
            suites::read_for_rig(&path.join("suite.toml"), &path.join("rig.toml"), procedures)?;
        if let Some(variant) = &result.variant {
            suite.choose_variant(variant).map_err(Error::UnknownVariant)?;
        }
        Ok(Resume { folder, suite, result, on: None, speed: None })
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

    /// Runs the unfinished steps, as [`Job::run`] does.
    pub fn run(self) -> Result<Outcome, Error> {
        self.connect()?.run_alone()
    }

    /// Reaches the controller. Nothing moves yet.
    pub fn connect(self) -> Result<Ready, Error> {
        let Self { folder, suite, mut result, on, speed } = self;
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
