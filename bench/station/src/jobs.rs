//! The workshop that runs suite files as jobs.

use std::path::{Path, PathBuf};

use twinbench_files::rig::{Mechanism, mechanism};
use twinbench_job::details::{filled, humidity_percent, temperature_c};
use twinbench_job::{
    Day, Due, Error, Job, Keeping, Procedures, Reading, Ready, Target, TwinChoice,
};
use twinbench_results::Run;
use twinbench_runner::{Operator, Reply, Task, VirtualOperator};

use crate::sources::{self, Source};
use crate::{Console, Offer, Order, Workshop};

const DEFAULT_OUT: &str = "results";

/// The program's own [`Workshop`]: it runs each order as a [`Job`] with these settings.
#[non_exhaustive]
pub struct Jobs {
    /// Suite files, or folders to look in. With none, it offers those in the working directory, or
    /// else the built-in suites on the twin.
    pub suites: Vec<PathBuf>,
    /// What their steps may use.
    pub procedures: Procedures,
    /// What they run on.
    pub on: Target,
    /// Which twin, if that is the twin.
    pub twin: TwinChoice,
    /// The twin's pace, in times real time.
    pub speed: f64,
    /// How runs are kept. Without a folder they go in `results`.
    pub keeping: Keeping,
    /// As [`Job::calibrations`].
    pub calibrations: Option<PathBuf>,
}

impl Jobs {
    /// These suites, on the twin and in real time.
    pub fn new(suites: Vec<PathBuf>) -> Self {
        Self {
            suites,
            procedures: Procedures::built_in(),
            on: Target::Twin,
            twin: TwinChoice::default(),
            speed: 1.0,
            keeping: Keeping::default(),
            calibrations: None,
        }
    }

    /// Whether it has no suite to offer.
    pub fn is_empty(&self) -> bool {
        self.sources().is_empty()
    }

    fn sources(&self) -> Vec<Source> {
        let found = sources::files(&self.suites);
        if found.is_empty() && self.suites.is_empty() && self.on == Target::Twin {
            return twinbench_fixtures::every().map(|rig| Source::BuiltIn(rig.name)).collect();
        }
        found
    }

    fn job(&self, suite: &str) -> Result<Job, String> {
        let source = self.sources().into_iter().find(|source| source.id() == suite);
        let source = source.ok_or("the station does not offer that suite; reload the page")?;
        let mut twin = self.twin.clone();
        // A twin file of the user's cannot be that of every built-in rig.
        twin.file.take_if(|_| matches!(source, Source::BuiltIn(_)));
        let job =
            source.open(&self.procedures).map_err(reason)?.on(self.on.clone()).twin_choice(twin);
        let mut job = job.speed(self.speed).keeping(self.keeping.clone()).out(self.results());
        if let Some(folder) = &self.calibrations {
            job = job.calibrations(folder);
        }
        Ok(job)
    }

    fn ordered(&self, order: &Order) -> Result<Job, String> {
        let mut job = self.job(&order.suite)?;
        if let Some(variant) = filled(&order.variant) {
            job = job.variant(variant);
        }
        if let Some(step) = filled(&order.only) {
            job = job.only(step);
        }
        if let Some(serial) = filled(&order.dut) {
            job = job.dut(serial);
        }
        for (gauge, serial) in order.serials.iter().filter(|(_, it)| filled(it).is_some()) {
            job = job.serial(gauge, serial);
        }
        if let Some(customer) = filled(&order.customer) {
            job = job.customer(customer);
        }
        Ok(job)
    }

    /// Attends to a unit's run, and shows the day's count before it and after.
    fn test(
        &self,
        ready: Ready,
        virtual_operator: bool,
        console: &Console,
    ) -> Result<Option<Run>, String> {
        let (title, simulated) = (ready.result().title.clone(), ready.is_simulated());
        let count = || console.show_day(&Day::find(self.results(), &title, simulated));
        count();
        attend(ready, virtual_operator, console).inspect(|_| count()).map_err(reason)
    }
}

impl Workshop for Jobs {
    fn results(&self) -> &Path {
        self.keeping.out.as_deref().unwrap_or(Path::new(DEFAULT_OUT))
    }

    fn offers(&self) -> Vec<Offer> {
        let offer = |source: &Source| {
            let job = source.open(&self.procedures);
            Offer::new(source.id(), job.as_ref().map(Job::suite).map_err(Error::to_string))
        };
        self.sources().iter().map(offer).collect()
    }

    fn five_bar(&self) -> Option<mechanism::FiveBar> {
        let mut sources = sources::files(&self.suites);
        sources.push(Source::BuiltIn("five-bar"));
        sources.iter().find_map(|source| {
            match &source.open(&self.procedures).ok()?.suite().rig.mechanism {
                Some(Mechanism::FiveBar(own)) => Some(own.clone()),
                _ => None,
            }
        })
    }

    fn start(&self, order: &Order, console: &Console) -> Result<Option<Run>, String> {
        let job = self.ordered(order)?;
        let temperature = filled(&order.temperature).map(|it| temperature_c(&it)).transpose()?;
        let humidity = filled(&order.humidity).map(|it| humidity_percent(&it)).transpose()?;
        let mut ready = job.connect().map_err(reason)?;
        let result = ready.result_mut();
        (result.operator, result.lot) = (filled(&order.operator), filled(&order.lot));
        result.ambient_temperature_c = temperature;
        result.ambient_humidity_percent = humidity;
        ready.note_retest();
        self.test(ready, order.virtual_operator, console)
    }

    fn resume(&self, folder: &Path, console: &Console) -> Result<Option<Run>, String> {
        let resume = Job::resume_with(folder, &self.procedures).map_err(reason)?;
        // A request names the run, so only a suite that the station offers may bring code.
        let offered = self.sources().into_iter().filter_map(|source| match source {
            Source::File(path) => Some(path),
            Source::BuiltIn(_) => None,
        });
        let ready = resume
            .scripts_beside(offered)
            .on(self.on.clone())
            .speed(self.speed)
            .connect()
            .map_err(reason)?;
        self.test(ready, false, console)
    }

    fn doctor(&self, suite: &str, console: &Console) -> Result<Option<Run>, String> {
        let ready = self.job(suite)?.into_doctor().connect();
        ready.and_then(|ready| attend(ready, false, console)).map_err(reason)
    }

    fn last_verdict(&self, suite: &str, serial: &str) -> Result<Option<Run>, String> {
        let job = self.job(suite)?;
        let serial = job.suite().check_serial(serial)?;
        // A twin may also be behind a port, which only connecting would show.
        let behind_port =
            || job.last_verdict(&serial, true).filter(|run| run.on == Some(self.on.to_string()));
        Ok(job.last_verdict(&serial, self.on == Target::Twin).or_else(behind_port))
    }

    fn watch(
        &self,
        suite: &str,
        show: &mut dyn FnMut(Vec<Reading>, bool) -> bool,
    ) -> Result<(), String> {
        let ready = self.job(suite)?.speed(1.0).connect().map_err(reason)?;
        let simulated = ready.is_simulated();
        ready.watch(|readings| show(readings, simulated)).map_err(reason)
    }

    fn due(&self, suite: &str) -> Result<Vec<Due>, String> {
        Ok(self.job(suite)?.due())
    }
}

/// `None` if the operator does not want the run to start.
fn attend(ready: Ready, virtual_operator: bool, console: &Console) -> Result<Option<Run>, Error> {
    let simulated = ready.is_simulated();
    let (run, suite) = (ready.result(), ready.suite());
    // A resumed run's suite also holds the steps that it never chose.
    let is_chosen = |name: &str| run.steps.is_empty() || run.steps.iter().any(|it| it.name == name);
    let steps = suite.steps.iter().filter(|step| is_chosen(step.name()));
    let steps = Vec::from_iter(steps.map(|it| (it.name().to_owned(), it.outline().duration_s)));
    let (mut person, mut watcher) = console.attend(run, simulated, &suite.rig, &steps);
    let operator: &mut dyn Operator =
        if simulated && virtual_operator { &mut Onlooker(&mut person) } else { &mut person };
    if ready.is_reached() && !ready.confirm(operator, console.stop()) {
        return Ok(None);
    }
    Ok(Some(ready.run(operator, &mut watcher, console.stop())?.into_result()))
}

/// The page has its own heading, and a file's mistake comes with the terminal's.
fn reason(error: Error) -> String {
    match error {
        Error::File(error) => error.details().to_owned(),
        error => error.to_string(),
    }
}

/// A person who leaves the prompts to the twin's operator, and can still pause.
struct Onlooker<'a>(&'a mut dyn Operator);

impl Operator for Onlooker<'_> {
    fn ask(&mut self, task: &Task) -> Reply {
        VirtualOperator.ask(task)
    }

    fn is_paused(&self) -> bool {
        self.0.is_paused()
    }

    fn note_motion(&mut self, may_move: bool) {
        self.0.note_motion(may_move);
    }
}
