//! `run`, `resume` and `doctor`.

use std::io::{IsTerminal, stdin};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use twinbench_job::{Error, Job, Procedures, Ready, Target};
use twinbench_runner::{Operator, Unattended, VirtualOperator};

use crate::details::Details;
use crate::failure::{Failure, Outcome};
use crate::operator::TerminalOperator;
use crate::progress::Progress;
use crate::record::{self, Keeping, Traces};
use crate::screen::Screen;
use crate::signals::Signals;
use crate::twin::{self, TwinChoice};
use crate::{batch, units};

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
struct Answers {
    /// Answer an `ask` or `enter` step beforehand; may be given again
    #[arg(long, value_name = "STEP=TEXT", value_parser = assignment)]
    answer: Vec<(String, String)>,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write a name, then =, then its value")?;
    Ok((name.to_owned(), value.to_owned()))
}

#[derive(Args)]
struct Place {
    /// What to run on: twin, pi, serial:PORT, or serial: for the only board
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
  twinbench run suite.toml --on serial:/dev/ttyACM0 --batch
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
    /// Test one unit after another, each as it is scanned
    #[arg(long, conflicts_with_all = ["dut", "units", "yes"])]
    batch: bool,
    /// On the twin: test so many units, drawn from its tolerances and named SIM-0001 and so on
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=100_000), conflicts_with_all = ["dut", "serial", "prompt", "speed"])]
    units: Option<u64>,
    /// A gauge's serial number, in place of the rig file's; may be given again
    #[arg(long, value_name = "GAUGE=SERIAL", value_parser = assignment)]
    serial: Vec<(String, String)>,
    /// Where real sensors' calibrations are stored [default: calibrations, beside the rig file]
    #[arg(long, value_name = "DIR")]
    calibrations: Option<PathBuf>,
    #[command(flatten)]
    answers: Answers,
    #[command(flatten)]
    traces: Traces,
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
    /// The suite's own file, for its scripts, if it has moved
    #[arg(long, value_name = "FILE")]
    suite: Option<PathBuf>,
    #[command(flatten)]
    answers: Answers,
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
    pub fn run(self, procedures: &Procedures, json: bool) -> Outcome {
        let job = self.place.apply(Job::open_with(&self.suite, procedures)?, self.details);
        let mut job = self.only.into_iter().fold(job, Job::only).traces(self.traces.kept());
        for (question, answer) in self.answers.answer {
            job = job.answer(question, answer);
        }
        if let Some(variant) = self.variant {
            job = job.variant(variant);
        }
        if let Some(folder) = self.calibrations {
            job = job.calibrations(folder);
        }
        for (gauge, serial) in self.serial {
            job = job.serial(gauge, serial);
        }
        if let Some(count) = self.units {
            return units::play(&job, count, json);
        } else if self.batch && (json || !stdin().is_terminal()) {
            return Err(Failure::usage(
                "--batch needs a terminal, and no --json; a script can call `run --dut SERIAL` for each unit",
            ));
        } else if self.batch {
            return batch::take(&job, self.place.keeping.out(), self.place.attendance.prompt);
        }
        self.place.attendance.attend(|| job.connect(), true, json)
    }
}

impl Resume {
    pub fn run(self, procedures: &Procedures, json: bool) -> Outcome {
        let mut resume = Job::resume_with(&self.run, procedures)?;
        for (question, answer) in &self.answers.answer {
            resume = resume.answer(question, answer)?;
        }
        if let Some(file) = self.suite {
            resume = resume.scripts_beside([file]);
        }
        if let Some(target) = self.on {
            resume = resume.on(target);
        }
        if let Some(times) = self.attendance.speed() {
            resume = resume.speed(times);
        }
        self.attendance.attend(|| resume.connect(), false, json)
    }
}

impl Doctor {
    pub fn run(self, json: bool) -> Outcome {
        let job = self.place.apply(Job::doctor(&self.rig)?, Details::default());
        self.place.attendance.attend(|| job.connect(), false, json)
    }
}

impl Place {
    fn apply(&self, job: Job, details: Details) -> Job {
        let job = job.on(self.on.clone()).keeping(details.put_in(self.keeping.always_kept()));
        let job = job.twin_choice(self.twin.choice());
        if let Some(times) = self.attendance.speed() { job.speed(times) } else { job }
    }
}

impl Attendance {
    fn speed(&self) -> Option<f64> {
        self.speed.or(self.prompt.then_some(1.0))
    }

    fn attend(
        &self,
        connect: impl FnOnce() -> Result<Ready, Error>,
        asks_details: bool,
        json: bool,
    ) -> Outcome {
        if self.prompt && !stdin().is_terminal() {
            return Err(Failure::usage(
                "--prompt needs a terminal; leave it out, or use `twinbench station`",
            ));
        }
        let signals = Signals::catch()?;
        let mut ready = connect()?;
        ready.note_retest();
        let screen = Screen::open();
        let operator = self.operator(&mut ready, asks_details, &signals, &screen);
        let ended = operator.map(|operator| {
            let mut progress = Progress::of(&ready, &screen);
            Some(ready.run(operator?.as_mut(), &mut progress, &signals.stop))
        });
        screen.clear();
        let status = match ended? {
            Some(ended) => record::show(ended, json)?,
            None => ExitCode::from(130),
        };
        Ok(signals.exit_code().unwrap_or(status))
    }

    /// `None` if the operator does not want the run to start.
    fn operator(
        &self,
        ready: &mut Ready,
        asks_details: bool,
        signals: &Signals,
        screen: &Screen,
    ) -> Result<Option<Box<dyn Operator>>, Failure> {
        if !ready.is_reached() {
            return Ok(Some(Box::new(Unattended)));
        }
        let is_simulated = ready.is_simulated();
        if is_simulated && !self.prompt {
            return Ok(Some(Box::new(VirtualOperator)));
        }
        if self.yes || !stdin().is_terminal() {
            return match ready.announcement() {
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
        if asks_details && operator.ask_details(ready).is_none() {
            return Ok(None);
        }
        if let Some(earlier) = ready.note_retest() {
            screen.line(format!(
                "This is a retest. The unit's last verdict was: {}.",
                earlier.verdict
            ));
        }
        operator.begin_guiding(ready.result().dut.clone());
        Ok(ready.confirm(&mut operator, &signals.stop).then_some(Box::new(operator)))
    }
}
