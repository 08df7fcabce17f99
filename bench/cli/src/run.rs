//! `run`, `resume` and `doctor`.

use std::io::{IsTerminal, stdin};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use twinbench_files::Document;
use twinbench_files::rig::Rig;
use twinbench_results::Run;
use twinbench_runner::{Operator, RunFolder, Suite, Unattended, VirtualOperator};

use crate::details::Details;
use crate::failure::{Failure, Outcome};
use crate::hardware::Target;
use crate::job::{Connection, Job};
use crate::operator::TerminalOperator;
use crate::progress::Progress;
use crate::record::{self, Keeping};
use crate::screen::Screen;
use crate::signals::Signals;
use crate::twin::{self, TwinChoice};

#[derive(Args)]
struct Attendance {
    /// On hardware, ask nothing: a step that needs hands is then an error
    #[arg(long, short)]
    yes: bool,
    /// On a twin, prompt as on hardware and in real time, for practice
    #[arg(long, conflicts_with = "yes")]
    prompt: bool,
    /// Run the twin at this many times real time [default: 1 with --prompt, else as fast as it can]
    #[arg(long, value_name = "TIMES", value_parser = twin::speed)]
    speed: Option<f64>,
}

#[derive(Args)]
struct Place {
    /// What to run on: twin, pi or serial:PORT
    #[arg(long, default_value = "twin", value_name = "TARGET")]
    on: Target,
    #[command(flatten)]
    attendance: Attendance,
    #[command(flatten)]
    keeping: Keeping,
    #[command(flatten)]
    twin: TwinChoice,
}

#[derive(Args)]
#[command(after_help = "Examples:
  twinbench run suite.toml
  twinbench run suite.toml --prompt --speed 5
  twinbench run suite.toml --on serial:/dev/ttyACM0 --dut SN-1042
  twinbench run suite.toml --only joint1 --fault encoder-reversed")]
pub struct RunSuite {
    /// The suite file
    suite: PathBuf,
    /// Run only this step; may be given again
    #[arg(long, value_name = "STEP")]
    only: Vec<String>,
    /// The product variant, whose limits replace the general ones
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// Where real sensors' calibrations are stored [default: calibrations, beside the rig file]
    #[arg(long, value_name = "DIR")]
    calibrations: Option<PathBuf>,
    #[command(flatten)]
    place: Place,
    #[command(flatten)]
    details: Details,
}

#[derive(Args)]
#[command(after_help = "Example:\n  twinbench resume results/v1.2/20261225T090000Z")]
pub struct Resume {
    /// The folder of an unfinished run
    run: PathBuf,
    /// Where the rig is now, if its port has changed [default: where it ran]
    #[arg(long, value_name = "TARGET")]
    on: Option<Target>,
    #[command(flatten)]
    attendance: Attendance,
}

#[derive(Args)]
#[command(after_help = "Example:\n  twinbench doctor rig.toml --on serial:/dev/ttyACM0")]
pub struct Doctor {
    /// The rig file
    rig: PathBuf,
    #[command(flatten)]
    place: Place,
}

impl RunSuite {
    pub fn run(self, json: bool) -> Outcome {
        let mut suite = Suite::read(&self.suite)?;
        self.variant
            .iter()
            .try_for_each(|name| suite.choose_variant(name))
            .map_err(Failure::usage)?;
        suite.select(&self.only).map_err(Failure::usage)?;
        let mut job = self.place.job(suite)?;
        job.store_calibrations(self.calibrations);
        self.details.put_in(&mut job.run);
        self.place.attendance.attend(job, true, json)
    }
}

impl Resume {
    pub fn run(self, json: bool) -> Outcome {
        self.attendance.attend(Job::resume(&self.run, self.on)?, false, json)
    }
}

impl Doctor {
    pub fn run(self, json: bool) -> Outcome {
        let job = self.place.job(Suite::doctor(Rig::parse(Document::read(&self.rig)?)?))?;
        self.place.attendance.attend(job, false, json)
    }
}

impl Place {
    fn job(&self, suite: Suite) -> Result<Job, Failure> {
        let (run, twin) =
            (self.keeping.begin(&suite.title), self.twin.load_for(&self.on, &suite.rig)?);
        Job::new(suite, run, self.on.clone(), twin, self.keeping.out())
    }
}

impl Attendance {
    fn attend(&self, job: Job, asks_details: bool, json: bool) -> Outcome {
        if self.prompt && !stdin().is_terminal() {
            return Err(Failure::usage(
                "--prompt needs a terminal; leave it out, or use `twinbench station`",
            ));
        }
        let (signals, screen) = (Signals::catch()?, Screen::open());
        let ended = self.follow(job, asks_details, &signals, &screen);
        screen.close();
        let status = match ended? {
            Some((run, folder)) => record::finish(run, Some(&folder), json)?,
            None => ExitCode::from(130),
        };
        Ok(signals.exit_code().unwrap_or(status))
    }

    /// `None` if the operator does not want the run to start.
    fn follow(
        &self,
        mut job: Job,
        asks_details: bool,
        signals: &Signals,
        screen: &Screen,
    ) -> Result<Option<(Run, RunFolder)>, Failure> {
        let connection = job.connect(self.speed.or(self.prompt.then_some(1.0)))?;
        let Some(mut operator) =
            self.operator(&mut job, &connection, asks_details, signals, screen)?
        else {
            return Ok(None);
        };
        let is_followed = connection.as_ref().is_ok_and(|session| session.link().is_real_time());
        let mut progress =
            Progress::new(screen, job.durations_s().iter().map(|step| step.1).sum(), is_followed);
        job.carry_out(connection, operator.as_mut(), &mut progress, &signals.stop).map(Some)
    }

    fn operator(
        &self,
        job: &mut Job,
        connection: &Connection,
        asks_details: bool,
        signals: &Signals,
        screen: &Screen,
    ) -> Result<Option<Box<dyn Operator>>, Failure> {
        let Ok(session) = connection else { return Ok(Some(Box::new(Unattended))) };
        let is_simulated = session.identity().simulated;
        if is_simulated && !self.prompt {
            return Ok(Some(Box::new(VirtualOperator)));
        }
        if self.yes || !stdin().is_terminal() {
            return match job.announcement() {
                Some(moves) if !self.yes => Err(Failure::usage(format!(
                    "{moves}, and there is no terminal to confirm that; add --yes to run unattended"
                ))),
                moves => {
                    moves.into_iter().for_each(|moves| screen.line(moves + "."));
                    Ok(Some(Box::new(Unattended)))
                }
            };
        }
        let mut operator = TerminalOperator::new(screen, &signals.stop, is_simulated);
        if asks_details && operator.ask_details(&mut job.run).is_none() {
            return Ok(None);
        }
        operator.begin_guiding();
        Ok(job.confirm(&mut operator, &signals.stop).then_some(Box::new(operator)))
    }
}
