//! Takes a job from its connection to its reports. Every run is assembled here.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use twinbench_files::plain;
use twinbench_link::{Link, LinkError, Session};
use twinbench_results::Run;
use twinbench_runner::{
    Host, Operator, PlannedStep, Reply, RunFolder, Store, Suite, Task, Unattended, Unwatched,
    VirtualOperator, Watcher,
};
use twinbench_twin::TwinLink;

use crate::error::listed;
use crate::twin::LoadedTwin;
use crate::{Error, Outcome, Target, keeping, stored, suites, target};

const CONFIRMATION_PATIENCE: Duration = Duration::from_secs(3600);

/// Where a run is kept.
pub enum Place {
    Nowhere,
    /// In a new folder under this one.
    Under(PathBuf),
    Resumed(RunFolder),
}

/// A job whose settings have been checked.
pub struct Plan {
    pub suite: Suite,
    pub result: Run,
    pub on: Target,
    /// There if, and only if, the job is on the twin.
    pub twin: Option<LoadedTwin>,
    pub speed: Option<f64>,
    pub place: Place,
}

impl Plan {
    pub fn connect(self) -> Result<Ready, Error> {
        self.connect_through(|link| link)
    }

    /// `tap` may put a link of its own round the controller's.
    pub fn connect_through(
        self,
        tap: impl FnOnce(Box<dyn Link>) -> Box<dyn Link>,
    ) -> Result<Ready, Error> {
        let link: target::Opened = match (&self.twin, &self.on) {
            (Some(twin), _) => {
                let link = TwinLink::new(twin.start());
                Ok(Box::new(if let Some(speed) = self.speed { link.paced(speed) } else { link }))
            }
            (None, Target::Serial(port)) => target::open_port(port)?,
            (None, _) => target::open_pi(),
        };
        let connection = link.map(tap).and_then(Session::open);
        match &connection {
            Ok(session) => self.check_controller(session)?,
            Err(error) if self.is_resumed() => return Err(error.clone().into()),
            Err(_) => {}
        }
        Ok(Ready { plan: self, connection })
    }

    fn check_controller(&self, session: &Session) -> Result<(), Error> {
        let identity = session.identity();
        self.suite.rig.wiring(identity.home)?;
        let is_same = identity.simulated == self.result.simulated
            && self.result.home.as_deref() == Some(identity.home.name());
        if self.is_resumed() && !is_same { Err(Error::OtherController) } else { Ok(()) }
    }

    fn is_resumed(&self) -> bool {
        matches!(self.place, Place::Resumed(_))
    }

    /// Copies the input files into a run's folder, with `prefix` before their names.
    pub fn keep_inputs(&self, folder: &RunFolder, prefix: &str) -> Result<(), Error> {
        let keep = |name, file| keeping::keep_input(folder, &format!("{prefix}{name}"), file);
        keep("rig.toml", &self.suite.rig.document)?;
        if suites::has_own_file(&self.suite) {
            keep("suite.toml", &self.suite.document)?;
        }
        if let Some(twin) = self.twin.as_ref().and_then(|twin| twin.document.as_ref()) {
            keep("twin.toml", twin)?;
        }
        keeping::keep_companions(folder, prefix, &self.suite)
    }
}

/// A job that has reached its controller, or failed to, and has not moved anything yet.
#[must_use = "nothing happens until it is run"]
pub struct Ready {
    pub(crate) plan: Plan,
    pub(crate) connection: Result<Session, LinkError>,
}

impl Ready {
    /// The steps that were chosen.
    pub fn suite(&self) -> &Suite {
        &self.plan.suite
    }

    /// The record so far.
    pub fn result(&self) -> &Run {
        &self.plan.result
    }

    /// The same, to add the operator's name or the room's conditions.
    pub fn result_mut(&mut self) -> &mut Run {
        &mut self.plan.result
    }

    /// Whether a controller has answered. If not, running the job records why.
    pub fn is_reached(&self) -> bool {
        self.connection.is_ok()
    }

    /// Whether that is a twin, in this process or behind a port.
    pub fn is_simulated(&self) -> bool {
        self.connection.as_ref().is_ok_and(|session| session.identity().simulated)
    }

    /// Whether it keeps to the wall's clock, so that a person can follow it.
    pub fn is_real_time(&self) -> bool {
        self.connection.as_ref().is_ok_and(|session| session.link().is_real_time())
    }

    /// The name of each step that is left, and about how long it will take.
    pub fn durations_s(&self) -> Vec<(String, f64)> {
        self.steps_left().map(|step| (step.name().to_owned(), step.outline().duration_s)).collect()
    }

    fn steps_left(&self) -> impl Iterator<Item = &PlannedStep> {
        let finished = self.plan.result.steps.iter().filter(|step| !step.unfinished);
        let finished = BTreeSet::from_iter(finished.map(|step| step.name.as_str()));
        let chosen = BTreeSet::from_iter(self.plan.result.steps.iter().map(|it| it.name.as_str()));
        self.plan.suite.steps.iter().filter(move |step| {
            let is_chosen = !self.plan.is_resumed() || chosen.contains(step.name());
            is_chosen && !finished.contains(step.name())
        })
    }

    /// What will move, and for how long, if anything will.
    pub fn announcement(&self) -> Option<String> {
        let rig = &self.plan.suite.rig;
        let outlines = Vec::from_iter(self.steps_left().map(|step| step.outline()));
        let moves = Vec::from_iter(outlines.iter().filter(|outline| !outline.axes.is_empty()));
        let moving = rig
            .axes
            .iter()
            .enumerate()
            .filter(|(index, _)| moves.iter().any(|it| it.axes.contains(index)));
        let moving = Vec::from_iter(moving.map(|(_, axis)| plain(&axis.name)));
        let seconds: f64 = moves.iter().map(|outline| outline.duration_s).sum();

        let left_on = self.plan.result.steps.iter().map(|step| &step.left_on);
        let switched = left_on.flat_map(|it| it.outputs.iter().chain(it.supplies.keys()));
        let switched = switched.chain(outlines.iter().flat_map(|outline| &outline.switches));
        let is_harmless =
            |name: &str| rig.outputs.iter().any(|it| it.name == name && it.is_harmless);
        let switched =
            BTreeSet::from_iter(switched.filter(|name| !is_harmless(name)).map(|name| plain(name)));

        let parts = [
            (!moving.is_empty())
                .then(|| format!("{} will move for about {seconds:.0} s", moving.join(", "))),
            (!switched.is_empty())
                .then(|| format!("{} will be switched", Vec::from_iter(switched).join(", "))),
        ];
        parts.into_iter().flatten().reduce(|moves, switches| format!("{moves}, and {switches}"))
    }

    /// Returns whether the operator agrees to what will move.
    pub fn confirm(&self, operator: &mut dyn Operator, stop: &AtomicBool) -> bool {
        let Some(moves) = self.announcement() else { return true };
        let mut reply = operator.ask(&Task::confirmation(format!("{moves}. Stand clear")));
        let asked = Instant::now();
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

    pub(crate) fn run_alone(self) -> Result<Outcome, Error> {
        let operator: &mut dyn Operator =
            if self.is_simulated() { &mut VirtualOperator } else { &mut Unattended };
        self.run(operator, &mut Unwatched, &AtomicBool::new(false))
    }

    /// Runs the steps and, if the job has a folder, writes the reports. Setting `stop`, from any
    /// thread, stops the rig and aborts the run.
    pub fn run(
        mut self,
        operator: &mut dyn Operator,
        watcher: &mut dyn Watcher,
        stop: &AtomicBool,
    ) -> Result<Outcome, Error> {
        let is_resumed = self.plan.is_resumed();
        let folder = match std::mem::replace(&mut self.plan.place, Place::Nowhere) {
            Place::Nowhere => None,
            Place::Resumed(folder) => Some(folder),
            Place::Under(out) => {
                let folder = keeping::make_folder(&out, &mut self.plan.result)?;
                self.plan.keep_inputs(&folder, "")?;
                keeping::seal(&folder, &mut self.plan.result)?;
                Some(folder)
            }
        };
        let mut host = Host::new(operator, watcher, stop);
        host.folder = folder.as_ref();
        let result = self.take_steps(host, folder.as_ref().filter(|_| is_resumed))?;
        keeping::finish(result, folder)
    }

    /// Only runs the steps, for a study of many runs: it makes no folder and writes no report.
    /// Traces go to the host's folder, if it has one. A resumed job keeps to its own.
    pub fn play(mut self, host: Host<'_>) -> Result<Run, Error> {
        let place = std::mem::replace(&mut self.plan.place, Place::Nowhere);
        let Place::Resumed(folder) = place else { return self.take_steps(host, None) };
        let mut host = Host::new(host.operator, host.watcher, host.stop);
        host.folder = Some(&folder);
        self.take_steps(host, Some(&folder))
    }

    fn take_steps(self, mut host: Host<'_>, resumed: Option<&RunFolder>) -> Result<Run, Error> {
        let Plan { mut suite, mut result, twin, .. } = self.plan;
        host.store = host.store.or(result.calibration_store.as_ref().map(Store::new));
        match (self.connection, resumed) {
            (Ok(mut session), Some(folder)) => {
                let recovered = suite.recover(&mut result, folder).map_err(Error::Samples)?;
                recovered.losses().iter().for_each(|loss| host.watcher.warn(loss));
                note_lost_plots(&mut result, host.watcher);
                // It would be taken for the run as it stands.
                folder.delete("report.html");
                suite.resume(recovered, &mut session, &mut host, &mut result)?;
            }
            (Ok(mut session), None) => suite.run(&mut session, &mut host, &mut result)?,
            (Err(error), _) => suite.record_unreachable(&error, &mut result),
        }
        if let Some(twin) = twin {
            result.notes.extend(twin.late_faults(result.rig_time_s));
        }
        Ok(result)
    }
}

/// A resumed run draws its earlier steps' plots from their traces.
fn note_lost_plots(result: &mut Run, watcher: &mut dyn Watcher) {
    let steps = stored::steps_without_samples(result);
    if steps.is_empty() {
        return;
    }
    let note = format!(
        "The traces of {} were not kept (`--traces {}`). The results stand, but the resumed run's report lacks their plots and tables.",
        listed(&steps),
        result.kept_traces
    );
    watcher.warn(&note);
    if !result.notes.contains(&note) {
        result.notes.push(note);
    }
}
