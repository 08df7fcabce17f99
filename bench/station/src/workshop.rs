//! What the station needs from the program around it.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use twinbench_files::rig::mechanism::FiveBar;
use twinbench_job::details::gauges_to_scan;
use twinbench_job::{Due, Reading};
use twinbench_results::Run;
use twinbench_runner::Suite;

use crate::Console;

/// Offers suites, and runs them.
pub trait Workshop: Send + Sync + 'static {
    /// Where runs are kept. The station serves no file outside it.
    fn results(&self) -> &Path;

    /// The suites, as their files stand now.
    fn offers(&self) -> Vec<Offer>;

    /// The mechanism that the explorer starts from.
    fn five_bar(&self) -> Option<FiveBar>;

    /// Runs a suite, and writes its reports. It gives `None` if the operator would not start it. The
    /// error is for the operator.
    fn start(&self, order: &Order, console: &Console) -> Result<Option<Run>, String>;

    /// The same for an unfinished run.
    fn resume(&self, folder: &Path, console: &Console) -> Result<Option<Run>, String>;

    /// The same for the doctor's checks of a suite's rig.
    fn doctor(&self, _suite: &str, _console: &Console) -> Result<Option<Run>, String> {
        Err("this station has no doctor".to_owned())
    }

    /// The run in which a suite last judged a unit. The error says why it does not take that number.
    fn last_verdict(&self, _suite: &str, _serial: &str) -> Result<Option<Run>, String> {
        Ok(None)
    }

    /// As [`Ready::watch`](twinbench_job::Ready::watch). `show` is also told whether the rig is simulated.
    fn watch(
        &self,
        _suite: &str,
        _show: &mut dyn FnMut(Vec<Reading>, bool) -> bool,
    ) -> Result<(), String> {
        Err("this station shows no readings between runs".to_owned())
    }

    /// What a suite's rig rests on.
    fn due(&self, _suite: &str) -> Result<Vec<Due>, String> {
        Ok(Vec::new())
    }
}

/// A suite that can be chosen.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Offer {
    id: String,
    title: String,
    steps: Vec<String>,
    variants: Vec<String>,
    /// Each with the rig file's serial number.
    gauges: Vec<(String, Option<String>)>,
    error: Option<String>,
}

impl Offer {
    /// `id` comes back in the [`Order`]. A suite with a mistake is listed with that mistake.
    pub fn new(id: String, suite: Result<&Suite, String>) -> Self {
        match suite {
            Ok(suite) => Self {
                id,
                title: suite.title.clone(),
                steps: suite.steps.iter().map(|step| step.name().to_owned()).collect(),
                variants: suite.variants().into_iter().map(str::to_owned).collect(),
                gauges: gauges_to_scan(suite),
                error: None,
            },
            Err(error) => Self { title: id.clone(), id, error: Some(error), ..Self::default() },
        }
    }
}

/// The form that starts a run, as it was typed. What was left out is empty.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Order {
    /// An [`Offer`]'s id.
    pub suite: String,
    /// The one step to run.
    pub only: String,
    /// The product variant.
    pub variant: String,
    /// The unit's serial number.
    pub dut: String,
    /// Gauges' serial numbers, by their names.
    pub serials: BTreeMap<String, String>,
    /// The lot that the unit belongs to.
    pub lot: String,
    /// Whom certificates are for.
    pub customer: String,
    /// Who runs it.
    pub operator: String,
    /// The room's, in °C.
    pub temperature: String,
    /// The room's, in %.
    pub humidity: String,
    /// On a twin: whether its own operator answers the prompts.
    pub virtual_operator: bool,
}
