//! What to run, on what, and where to keep it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use twinbench_files::Document;
use twinbench_files::rig::Rig;
use twinbench_results::KeptTraces;
use twinbench_runner::Suite;
use twinbench_twin::Truth;

use crate::ready::{Place, Plan};
use crate::twin::LoadedTwin;
use crate::{Error, Keeping, Outcome, Procedures, Ready, Target, TwinChoice, details, suites};

/// A suite, and how to run it. Each setting is the program's flag of the same name, and a wrong
/// one is reported when the job is run.
#[derive(Clone)]
#[must_use = "nothing happens until it is run"]
pub struct Job {
    pub(crate) suite: Suite,
    only: Vec<String>,
    variant: Option<String>,
    answers: BTreeMap<String, String>,
    serials: Vec<(String, String)>,
    on: Target,
    pub(crate) twin: TwinChoice,
    /// A twin that is in no file of the user's.
    pub(crate) own_twin: Option<LoadedTwin>,
    pub(crate) speed: Option<f64>,
    unit: Option<u64>,
    pub(crate) keeping: Keeping,
    calibrations: Option<PathBuf>,
}

impl Job {
    /// Reads a suite file, and the rig file that it names.
    pub fn open(suite: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(suite, &Procedures::built_in())
    }

    /// As [`Job::open`], for a suite with procedures of your own.
    pub fn open_with(suite: impl AsRef<Path>, procedures: &Procedures) -> Result<Self, Error> {
        Ok(Self::new(suites::read(suite.as_ref(), procedures)?))
    }

    /// A built-in rig's suite and twin, such as `gauge-stand`'s.
    pub fn built_in(rig: &str) -> Result<Self, Error> {
        let files = twinbench_fixtures::find(rig).ok_or_else(|| Error::UnknownRig(rig.into()))?;
        let (suite, twin) = suites::built_in(files)?;
        let own_twin = Some(LoadedTwin::parse(twin, &suite.rig)?);
        Ok(Self { own_twin, ..Self::new(suite) })
    }

    /// The checks of a new rig's link, chips, switches and motors.
    pub fn doctor(rig: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self::new(Suite::doctor(Rig::parse(Document::read(rig.as_ref())?)?)))
    }

    /// The same checks for this job's rig, with its target, twin and folder.
    pub fn into_doctor(self) -> Self {
        let Self { suite, on, twin, own_twin, speed, keeping, .. } = self;
        Self { on, twin, own_twin, speed, keeping, ..Self::new(Suite::doctor(suite.rig)) }
    }

    /// A suite that is already read.
    pub fn new(suite: Suite) -> Self {
        Self {
            suite,
            only: Vec::new(),
            variant: None,
            answers: BTreeMap::new(),
            serials: Vec::new(),
            on: Target::Twin,
            twin: TwinChoice::default(),
            own_twin: None,
            speed: None,
            unit: None,
            keeping: Keeping::default(),
            calibrations: None,
        }
    }

    /// The suite as it was read, with all its steps and its general limits.
    pub fn suite(&self) -> &Suite {
        &self.suite
    }

    /// Runs only this step, with the steps that it needs. It may be called again.
    pub fn only(mut self, step: impl Into<String>) -> Self {
        self.only.push(step.into());
        self
    }

    /// The product variant, whose limits replace the general ones.
    pub fn variant(mut self, name: impl Into<String>) -> Self {
        self.variant = Some(name.into());
        self
    }

    /// Answers an `ask` or `enter` step beforehand, or a script's question as `STEP.NAME`.
    pub fn answer(mut self, question: impl Into<String>, answer: impl Into<String>) -> Self {
        self.answers.insert(question.into().trim().to_lowercase(), answer.into());
        self
    }

    /// What to run on, in place of the twin.
    pub fn on(mut self, target: Target) -> Self {
        self.on = target;
        self
    }

    /// The twin file, in place of `twin.toml` beside the rig file.
    pub fn twin(mut self, file: impl Into<PathBuf>) -> Self {
        self.twin.file = Some(file.into());
        self
    }

    /// A twin of this rig that was made in code. Its run keeps no twin file, so cannot be resumed.
    pub fn truth(mut self, truth: Truth) -> Self {
        self.twin.file = None;
        self.own_twin = Some(LoadedTwin::new(truth));
        self
    }

    /// Tests this unit of the many that the twin file's `[tolerances]` allow. A number always gives
    /// the same unit, with noise of its own. Its run keeps no twin file, so cannot be resumed.
    pub fn unit(mut self, number: u64) -> Self {
        self.unit = Some(number);
        self
    }

    /// Seeds the twin's noise, and never changes its truth.
    pub fn seed(mut self, seed: u64) -> Self {
        self.twin.seed = Some(seed);
        self
    }

    /// Injects `NAME[@DEVICE][,size=SIZE][,start=TIME]` into the twin. It may be called again.
    pub fn fault(mut self, fault: impl Into<String>) -> Self {
        self.twin.faults.push(fault.into());
        self
    }

    /// The twin's file, seed and faults at once.
    pub fn twin_choice(mut self, twin: TwinChoice) -> Self {
        self.twin = twin;
        self
    }

    /// Runs the twin at this many times real time, and not as fast as it can.
    pub fn speed(mut self, times: f64) -> Self {
        self.speed = Some(times);
        self
    }

    /// Keeps the run and its reports, as `FOLDER/<build>/<run>/`.
    pub fn out(mut self, folder: impl Into<PathBuf>) -> Self {
        self.keeping.out = Some(folder.into());
        self
    }

    /// Which steps' raw samples that folder keeps.
    pub fn traces(mut self, kept: KeptTraces) -> Self {
        self.keeping.traces = kept;
        self
    }

    /// The build that the run belongs to.
    pub fn build(mut self, id: impl Into<String>) -> Self {
        self.keeping.build = Some(id.into());
        self
    }

    /// The serial number of the unit under test.
    pub fn dut(mut self, serial: impl Into<String>) -> Self {
        self.keeping.dut = Some(serial.into());
        self
    }

    /// The serial number of one gauge, in place of the rig file's.
    pub fn serial(mut self, gauge: impl Into<String>, serial: impl Into<String>) -> Self {
        self.serials.push((gauge.into(), serial.into()));
        self
    }

    /// Whom certificates are for.
    pub fn customer(mut self, name: impl Into<String>) -> Self {
        self.keeping.customer = Some(name.into());
        self
    }

    /// The folder, the traces, and all that the run is filed under, at once.
    pub fn keeping(mut self, keeping: Keeping) -> Self {
        self.keeping = keeping;
        self
    }

    /// Where real sensors' calibrations are stored and looked up. By default that is
    /// `calibrations` beside the rig file, and nowhere for a job without [`Job::out`].
    pub fn calibrations(mut self, folder: impl Into<PathBuf>) -> Self {
        self.calibrations = Some(folder.into());
        self
    }

    /// Runs it to its end. A twin has its own operator. **A real rig moves at once**, as with
    /// `--yes`, and a step that needs hands then ends as an error.
    pub fn run(self) -> Result<Outcome, Error> {
        self.connect()?.run_alone()
    }

    /// Checks the settings and reaches the controller. Nothing moves, and nothing is written yet.
    pub fn connect(self) -> Result<Ready, Error> {
        self.plan()?.connect()
    }

    pub(crate) fn plan(self) -> Result<Plan, Error> {
        let calibration_store = self.calibration_store();
        let Self { mut suite, on, speed, keeping, .. } = self;
        if let Some(variant) = &self.variant {
            suite.choose_variant(variant).map_err(Error::UnknownVariant)?;
        }
        for (name, typed) in &self.answers {
            suite.check_answer(name, typed).map_err(Error::BadAnswer)?;
        }
        suite.select(&self.only).map_err(Error::UnknownStep)?;
        // On a rig a seed or a twin file does no harm, but a fault that is not injected would mislead.
        let mut twin = match on {
            Target::Twin => Some(self.twin.load(&suite.rig, self.own_twin)?),
            _ if self.twin.faults.is_empty() => None,
            _ => return Err(Error::FaultNeedsTwin),
        };
        if let Some(number) = self.unit {
            let twin = twin
                .as_mut()
                .filter(|twin| twin.truth.has_tolerances())
                .ok_or(Error::NoUnitsToDraw)?;
            (twin.truth, twin.document) = (twin.truth.drawn(number), None);
            twin.seed = twin.seed.wrapping_mul(1_000_003).wrapping_add(number);
        }
        if let Some(home) = on.home() {
            suite.rig.wiring(home)?;
        }

        let mut result = keeping.begin(&suite.title);
        // A drawn unit has no label to hold to the pattern.
        if let Some(typed) = result.dut.as_mut().filter(|_| self.unit.is_none()) {
            *typed = suite.check_serial(typed).map_err(Error::BadSerial)?;
        }
        result.rig = Some(suite.rig.name.clone());
        result.on = Some(on.to_string());
        result.variant = suite.variant.clone();
        result.answers = self.answers;
        for (gauge, serial) in &self.serials {
            details::name_gauge(&suite.rig, &mut result, gauge, serial)
                .map_err(Error::BadSerial)?;
        }
        if suite.steps.iter().any(|step| step.outline().runs_script) {
            let path = suite.document.path().canonicalize().ok();
            result.suite_file = path.map(|path| path.display().to_string());
        }
        result.calibration_store = calibration_store;
        if let Some(twin) = &twin {
            result.seed = Some(twin.seed);
            result.faults = twin.faults.clone();
            result.twin_fitted_to = twin.truth.fitted_to().map(str::to_owned);
        }
        let place = keeping.out.map_or(Place::Nowhere, Place::Under);
        Ok(Plan { suite, result, on, twin, speed, place })
    }

    pub(crate) fn calibration_store(&self) -> Option<String> {
        if self.on == Target::Twin || !suites::has_own_file(&self.suite) {
            return None;
        }
        let beside = self.suite.rig.document.path().with_file_name("calibrations");
        let folder = self.calibrations.clone().or(self.keeping.out.is_some().then_some(beside))?;
        // A run may be resumed from another working directory.
        Some(std::path::absolute(&folder).unwrap_or(folder).display().to_string())
    }
}
