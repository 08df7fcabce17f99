//! A run from its files to its folder, whoever watches it.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use twinbench_files::{Document, plain};
use twinbench_link::{Link, LinkError, Session};
use twinbench_records::{check_unchanged, read_run};
use twinbench_results::Run;
use twinbench_runner::{Host, Operator, Reply, RunFolder, Store, Suite, Task, Watcher};
use twinbench_twin::TwinLink;

use crate::failure::Failure;
use crate::hardware::Target;
use crate::record;
use crate::terminal::shown;
use crate::twin::{self, Loaded};

const CONFIRMATION_PATIENCE: Duration = Duration::from_secs(3600);

pub struct Job {
    pub suite: Suite,
    pub run: Run,
    on: Target,
    twin: Option<Loaded>,
    place: Place,
}

enum Place {
    /// A new folder under this one.
    Under(PathBuf),
    Resumed(RunFolder),
}

/// The way to the controller, or the reason why there is none.
pub type Connection = Result<Session, LinkError>;

impl Job {
    /// `twin` is there if, and only if, the job is on the twin.
    pub fn new(
        suite: Suite,
        mut run: Run,
        on: Target,
        twin: Option<Loaded>,
        out: &Path,
    ) -> Result<Self, Failure> {
        on.home().map(|home| suite.rig.wiring(home)).transpose()?;
        (run.rig, run.on) = (Some(suite.rig.name.clone()), Some(on.to_string()));
        run.variant = suite.variant.clone();
        if let Some(twin) = &twin {
            (run.seed, run.faults) = (Some(twin.seed), twin.faults.clone());
            run.twin_fitted_to = twin.truth.fitted_to().map(str::to_owned);
        }
        Ok(Self { suite, run, on, twin, place: Place::Under(out.to_owned()) })
    }

    /// Real sensors' calibrations go to this folder, or else beside the rig file.
    pub fn store_calibrations(&mut self, folder: Option<PathBuf>) {
        let folder =
            folder.unwrap_or(self.suite.rig.document.path().with_file_name("calibrations"));
        // A run may be resumed from another folder.
        let folder = std::path::absolute(&folder).unwrap_or(folder);
        self.run.calibration_store = self.twin.is_none().then(|| folder.display().to_string());
    }

    /// Goes on with the run in `path`, from the files that it kept, and by default where it ran.
    pub fn resume(path: &Path, on: Option<Target>) -> Result<Self, Failure> {
        let folder = RunFolder::open(path).map_err(Failure::usage)?;
        let mut run = read_run(path).map_err(Failure::usage)?;
        let refuse = |reason: &str| Err(Failure::usage(format!("{} {reason}", shown(path))));
        if !run.unfinished {
            return refuse(
                "is finished, and is never changed; start a new run, or judge it again with `twinbench report`",
            );
        } else if let Some(original) = &run.judged_from {
            return refuse(&format!("is a copy that `report` made; resume {}", plain(original)));
        } else if !run.checksums.contains_key("suite.toml") {
            return refuse("is not the run of one suite; repeat the command that made it");
        }
        check_unchanged(path, &run).map_err(Failure::usage)?;
        let kept = |name: &str| Document::read(&path.join(name));
        let mut suite = Suite::parse(kept("suite.toml")?, |_| kept("rig.toml"))?;
        run.variant
            .iter()
            .try_for_each(|name| suite.choose_variant(name))
            .map_err(Failure::usage)?;
        let ran_on: Target =
            run.on.as_deref().unwrap_or_default().parse().map_err(Failure::usage)?;
        let on = on.unwrap_or(ran_on.clone());
        let twin = match (&ran_on, &on) {
            (Target::Twin, Target::Twin) => {
                let faults = twin::mend_faults(&mut run);
                Some(Loaded::new(kept("twin.toml")?, &suite.rig, run.seed, &faults)?)
            }
            (Target::Twin, _) | (_, Target::Twin) => {
                return refuse(&format!(
                    "ran on {}, and must go on there",
                    plain(&ran_on.to_string())
                ));
            }
            _ => None,
        };
        run.on = Some(on.to_string());
        Ok(Self { suite, run, on, twin, place: Place::Resumed(folder) })
    }

    pub fn is_resumed(&self) -> bool {
        matches!(self.place, Place::Resumed(_))
    }

    /// A twin runs at `speed` times real time, or else as fast as it can.
    pub fn connect(&self, speed: Option<f64>) -> Result<Connection, Failure> {
        let link = match &self.twin {
            Some(twin) => {
                let link = TwinLink::new(twin.start());
                Ok(Box::new(if let Some(speed) = speed { link.paced(speed) } else { link })
                    as Box<dyn Link>)
            }
            None => self.on.open(),
        };
        let session = match link.and_then(Session::open) {
            Err(error) if self.is_resumed() => return Err(error.into()),
            Err(error) => return Ok(Err(error)),
            Ok(session) => session,
        };
        let identity = session.identity();
        self.suite.rig.wiring(identity.home)?;
        let is_same = identity.simulated == self.run.simulated
            && self.run.home.as_deref() == Some(identity.home.name());
        if self.is_resumed() && !is_same {
            return Err(Failure::usage(
                "another kind of controller answers than the one that the run began on; check --on",
            ));
        }
        Ok(Ok(session))
    }

    /// Each step's name, and about how long it will take now.
    pub fn durations_s(&self) -> Vec<(String, f64)> {
        self.steps_left().map(|step| (step.name().to_owned(), step.outline().duration_s)).collect()
    }

    fn steps_left(&self) -> impl Iterator<Item = &twinbench_runner::PlannedStep> {
        let is_left =
            |name: &str| self.run.steps.iter().any(|step| step.unfinished && step.name == name);
        self.suite.steps.iter().filter(move |step| !self.is_resumed() || is_left(step.name()))
    }

    /// What will move, and for how long, if anything will.
    pub fn announcement(&self) -> Option<String> {
        let outlines = self.steps_left().map(|step| step.outline());
        let outlines: Vec<_> = outlines.filter(|outline| !outline.axes.is_empty()).collect();
        let axes = self.suite.rig.axes.iter().enumerate();
        let moving =
            axes.filter(|(index, _)| outlines.iter().any(|outline| outline.axes.contains(index)));
        let names: Vec<_> = moving.map(|(_, axis)| plain(&axis.name)).collect();
        let seconds: f64 = outlines.iter().map(|outline| outline.duration_s).sum();
        (!names.is_empty())
            .then(|| format!("{} will move for about {seconds:.0} s", names.join(", ")))
    }

    /// Returns whether the operator agrees to what will move.
    pub fn confirm(&self, operator: &mut dyn Operator, stop: &AtomicBool) -> bool {
        let Some(moves) = self.announcement() else { return true };
        let (mut reply, asked) =
            (operator.ask(&Task::confirmation(format!("{moves}. Stand clear"))), Instant::now());
        while reply == Reply::Waiting
            && !stop.load(Ordering::Relaxed)
            && asked.elapsed() < CONFIRMATION_PATIENCE
        {
            thread::sleep(Duration::from_millis(20));
            reply = operator.answer();
        }
        operator.withdraw();
        matches!(reply, Reply::Done | Reply::Simulate)
    }

    /// Runs the steps. The reports are still to be written.
    pub fn carry_out(
        self,
        mut connection: Connection,
        operator: &mut dyn Operator,
        watcher: &mut dyn Watcher,
        stop: &AtomicBool,
    ) -> Result<(Run, RunFolder), Failure> {
        let Self { mut suite, mut run, twin, place, .. } = self;
        let (folder, recovered) = match place {
            Place::Resumed(folder) => {
                let recovered = suite.recover(&mut run, &folder).map_err(Failure::usage)?;
                recovered.losses().iter().for_each(|loss| watcher.warn(loss));
                (folder, Some(recovered))
            }
            Place::Under(out) => {
                let folder = record::make_folder(&out, &mut run)?;
                let mut inputs = vec![("rig.toml", &suite.rig.document)];
                // The doctor's suite is made from the rig file.
                let has_file = suite.document.text() != suite.rig.document.text();
                inputs.extend(has_file.then_some(("suite.toml", &suite.document)));
                inputs.extend(twin.as_ref().map(|twin| ("twin.toml", &twin.document)));
                record::keep_inputs(&folder, "", &inputs)?;
                record::seal(&folder, &mut run)?;
                (folder, None)
            }
        };
        let mut host = Host::new(operator, watcher, stop);
        (host.folder, host.store) = (Some(&folder), run.calibration_store.as_ref().map(Store::new));
        match (&mut connection, recovered) {
            (Ok(session), Some(recovered)) => {
                suite.resume(recovered, session, &mut host, &mut run)?
            }
            (Ok(session), None) => suite.run(session, &mut host, &mut run)?,
            (Err(error), _) => suite.record_unreachable(error, &mut run),
        }
        let faults = twin.iter().flat_map(|it| it.faults.iter().zip(it.truth.fault_starts_s()));
        let late = faults.filter(|(_, start_s)| *start_s > run.rig_time_s);
        let notes = late.map(|(fault, _)| format!("The run ended before `{fault}` could strike."));
        run.notes.extend(notes);
        Ok((run, folder))
    }
}
