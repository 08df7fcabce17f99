//! `run`, `doctor` and `demo`.

use std::io::{IsTerminal, stdin};
use std::path::PathBuf;

use clap::Args;
use twinbench_files::rig::Rig;
use twinbench_files::{Document, plain};
use twinbench_link::{Link, Session};
use twinbench_results::{Run, Verdict};
use twinbench_runner::{Host, Operator, RunFolder, Store, Suite, Unattended, VirtualOperator};
use twinbench_twin::{Truth, Twin, TwinLink};

use crate::failure::{Failure, Outcome};
use crate::hardware::Target;
use crate::operator::TerminalOperator;
use crate::progress::Progress;
use crate::record::{self, Keeping};
use crate::signals::Signals;
use crate::twin::{DEFAULT_SEED, TwinChoice};

#[derive(Args)]
struct Place {
    /// What to run on: twin, pi or serial:PORT
    #[arg(long, default_value = "twin", value_name = "TARGET")]
    on: Target,
    /// On hardware, ask nothing: a step that needs hands is then an error
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    keeping: Keeping,
    #[command(flatten)]
    twin: TwinChoice,
}

#[derive(Args)]
#[command(after_help = "Examples:
  twinbench run suite.toml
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
}

#[derive(Args)]
pub struct Doctor {
    /// The rig file
    rig: PathBuf,
    #[command(flatten)]
    place: Place,
}

#[derive(Args)]
pub struct Demo {
    /// Seeds the twins' noise
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,
    #[command(flatten)]
    keeping: Keeping,
}

impl RunSuite {
    pub fn run(self, json: bool) -> Outcome {
        let mut suite = Suite::read(&self.suite)?;
        self.variant
            .iter()
            .try_for_each(|name| suite.choose_variant(name))
            .map_err(Failure::usage)?;
        suite.select(&self.only).map_err(Failure::usage)?;
        let store =
            self.calibrations.unwrap_or(suite.rig.document.path().with_file_name("calibrations"));
        self.place.run(&suite, Some(Store::new(store)), json)
    }
}

impl Doctor {
    pub fn run(self, json: bool) -> Outcome {
        self.place.run(&Suite::doctor(Rig::parse(Document::read(&self.rig)?)?), None, json)
    }
}

/// What will move, and for how long, if anything will.
fn announcement(suite: &Suite) -> Option<String> {
    let outlines: Vec<_> = suite.steps.iter().map(|step| step.outline()).collect();
    let moves = |index: &usize| outlines.iter().any(|outline| outline.axes.contains(index));
    let names: Vec<_> = (0..suite.rig.axes.len())
        .filter(moves)
        .map(|index| plain(&suite.rig.axes[index].name))
        .collect();
    let seconds: f64 = outlines
        .iter()
        .filter(|outline| !outline.axes.is_empty())
        .map(|outline| outline.duration_s)
        .sum();
    (!names.is_empty()).then(|| format!("{} will move for about {seconds:.0} s", names.join(", ")))
}

impl Place {
    fn run(&self, suite: &Suite, store: Option<Store>, json: bool) -> Outcome {
        let mut run = self.keeping.begin(&suite.title);
        (run.rig, run.on) = (Some(suite.rig.name.clone()), Some(self.on.to_string()));
        run.variant = suite.variant.clone();
        let twin = match self.on {
            Target::Twin => Some(self.twin.load(&suite.rig)?),
            _ => self.twin.refuse_on_hardware().map(|()| None)?,
        };
        if let Some(home) = self.on.home() {
            suite.rig.wiring(home)?;
        }
        let signals = Signals::catch()?;
        let link = match &twin {
            Some(twin) => {
                (run.seed, run.faults) = (Some(twin.seed), twin.faults.clone());
                Ok(Box::new(TwinLink::new(twin.start())) as Box<dyn Link>)
            }
            None => self.on.open(),
        };
        let mut session = link.and_then(Session::open);

        let mut progress = Progress::new([suite]);
        let operator = match &session {
            Ok(session) => {
                suite.rig.wiring(session.identity().home)?;
                self.operator(suite, session, &progress, &signals)?
            }
            Err(_) => Some(Box::new(Unattended) as _),
        };
        let Some(mut operator) = operator else {
            return Ok(signals.exit_code().unwrap_or(130.into()));
        };

        let folder = self.keeping.make_folder(&mut run)?;
        let mut inputs = vec![("rig.toml", &suite.rig.document)];
        inputs.extend(store.is_some().then_some(("suite.toml", &suite.document)));
        inputs.extend(twin.as_ref().map(|twin| ("twin.toml", &twin.document)));
        record::keep_inputs(&folder, "", &inputs)?;
        match &mut session {
            Ok(session) => {
                let mut host = Host::new(operator.as_mut(), &mut progress, &signals.stop);
                (host.folder, host.store) = (Some(&folder), store);
                suite.run(session, &mut host, &mut run)?;
            }
            Err(error) => suite.record_unreachable(error, &mut run),
        }
        drop((session, progress));
        conclude(run, &folder, &signals, json)
    }

    /// `None` if the operator does not want the run to start.
    fn operator(
        &self,
        suite: &Suite,
        session: &Session,
        progress: &Progress,
        signals: &Signals,
    ) -> Result<Option<Box<dyn Operator>>, Failure> {
        if session.identity().simulated {
            return Ok(Some(Box::new(VirtualOperator)));
        }
        match announcement(suite) {
            Some(moves) if !self.yes && !stdin().is_terminal() => Err(Failure::usage(format!(
                "{moves}, and there is no terminal to confirm that; add --yes to run unattended"
            ))),
            _ if self.yes || !stdin().is_terminal() => Ok(Some(Box::new(Unattended))),
            moves => {
                let mut operator = TerminalOperator::new(progress.bar.clone());
                let agreed = moves.is_none_or(|moves| {
                    operator.confirm(&format!("{moves}. Stand clear"), &signals.stop)
                });
                Ok(agreed.then_some(Box::new(operator)))
            }
        }
    }
}

fn conclude(run: Run, folder: &RunFolder, signals: &Signals, json: bool) -> Outcome {
    let status = record::finish(run, Some(folder), json)?;
    Ok(signals.exit_code().unwrap_or(status))
}

impl Demo {
    pub fn run(self, json: bool) -> Outcome {
        let mut rigs = Vec::new();
        for files in twinbench_fixtures::ALL {
            let document = |name: &str, text| Document::new(format!("{}/{name}", files.name), text);
            let suite = Suite::parse(document("suite.toml", files.suite), |_| {
                Ok(document("rig.toml", files.rig))
            })?;
            rigs.push((suite, document("twin.toml", files.twin)));
        }
        let mut run = self.keeping.begin("Every built-in suite");
        (run.on, run.seed) = (Some(Target::Twin.to_string()), Some(self.seed));
        let signals = Signals::catch()?;
        let folder = self.keeping.make_folder(&mut run)?;
        let mut progress = Progress::new(rigs.iter().map(|(suite, _)| suite));
        for (suite, twin) in &rigs {
            let inputs = [
                ("suite.toml", &suite.document),
                ("rig.toml", &suite.rig.document),
                ("twin.toml", twin),
            ];
            record::keep_inputs(&folder, &format!("{}/", suite.rig.name), &inputs)?;
            let link = TwinLink::new(Twin::new(&Truth::parse(twin, &suite.rig)?, self.seed));
            let operator = &mut VirtualOperator;
            let mut host = Host::new(operator, &mut progress, &signals.stop);
            host.folder = Some(&folder);
            suite.run(&mut Session::open(Box::new(link))?, &mut host, &mut run)?;
            if run.verdict == Verdict::Aborted {
                break;
            }
        }
        drop(progress);
        conclude(run, &folder, &signals, json)
    }
}
