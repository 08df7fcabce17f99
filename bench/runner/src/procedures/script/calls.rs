//! The lines that a script sends. `docs/scripts.md` describes each. Numbers are in SI unless a call has a `unit`.

use serde::Deserialize;
use twinbench_records::recording::Curves;
use twinbench_results::BudgetLine;

use crate::procedures::ask::Expected;

/// The version of these calls. Later ones only add to them.
pub const PROTOCOL: u32 = 1;

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "snake_case", deny_unknown_fields)]
pub enum Call {
    Hello {
        protocol: u32,
        interpreter: Option<String>,
    },
    Time {},
    Wait {
        seconds: f64,
    },
    Drive(Drive),
    /// A drive during which other calls go on, until `Finish`.
    Start(Drive),
    Finish {},
    Move {
        axis: String,
        position: f64,
    },
    Position {
        axis: String,
    },
    Tare {
        gauge: String,
        seconds: f64,
    },
    Gauge {
        gauge: String,
        seconds: f64,
    },
    Instrument {
        instrument: String,
        function: String,
    },
    /// Without a voltage, it is switched off.
    Supply {
        instrument: String,
        volts: Option<f64>,
        amps: Option<f64>,
    },
    Analog {
        analog: String,
    },
    Input {
        input: String,
    },
    Set {
        output: String,
        on: bool,
    },
    Ask(Ask),
    Enter {
        name: String,
        question: String,
        unit: String,
        tolerance: Option<f64>,
    },
    Measure(Measure),
    Trace(Curves),
    Attach {
        name: String,
        base64: String,
    },
    Note {
        text: String,
    },
    Done {},
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Drive {
    pub axis: String,
    pub volts: f64,
    pub seconds: f64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ask {
    pub name: String,
    pub question: String,
    pub choices: Option<Vec<String>>,
    #[serde(default)]
    pub text: bool,
    pub expect: Option<Expected>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Measure {
    pub name: String,
    pub value: f64,
    /// By default the one that the suite declares.
    pub unit: Option<String>,
    pub tolerance: Option<f64>,
    pub sd: Option<f64>,
    #[serde(default)]
    pub budget: Vec<BudgetLine>,
}
