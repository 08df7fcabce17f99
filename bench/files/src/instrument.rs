//! An instrument's model: its commands, delays, errors and accuracy. `docs/instruments.md` describes each key.

mod template;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
pub use template::Template;

use crate::quantity::{Current, NonNegative, Positive, Ratio, Time, Voltage};
use crate::units::{Quantity, Unit};
use crate::{Document, FileError, Spanned};

macro_rules! built_in {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../instruments/", $name, ".toml")))),*] };
}

/// The models that come with Twinbench, each with its file's text.
pub const BUILT_IN: [(&str, &str); 6] = built_in![
    "scpi-supply",
    "scpi-meter",
    "rigol-dp832",
    "siglent-spd3303x",
    "korad-ka3005p",
    "keysight-34461a"
];

const LONGEST_DELAY_S: f64 = 120.0;

/// A kind of bench instrument.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Model {
    /// As a report calls it.
    pub name: String,
    /// Its TCP port, where the address gives none.
    pub port: Option<u16>,
    /// Of a serial line, which has 8 data bits, no parity and one stop bit.
    pub baud: Option<u32>,
    /// What ends a message. Without one, an answer ends by silence.
    #[serde(default = "line_feed")]
    pub terminator: String,
    /// How long it needs.
    #[serde(default)]
    pub delays: Delays,
    /// The query for its maker, model and serial number.
    pub identify: Template,
    /// What the answer to that must hold, in any letter case.
    pub identity: Option<String>,
    /// A query that is answered when the last setting has been carried out.
    pub complete: Option<Template>,
    /// The query for the oldest error. The answer starts with a code, which is 0 for none.
    pub errors: Option<Template>,
    /// Sent after connecting.
    #[serde(default)]
    pub opening: Vec<Template>,
    /// Sent last, such as to give the front panel back.
    #[serde(default)]
    pub closing: Vec<Template>,
    /// Its outputs, if it is a supply.
    pub supply: Option<Supply>,
    /// What it can measure, by name.
    #[serde(default)]
    pub read: BTreeMap<String, Function>,
}

fn line_feed() -> String {
    "\n".to_owned()
}

/// How long an instrument needs.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct Delays {
    /// From one message to the next.
    pub gap: NonNegative<Time>,
    /// The same, after a message that has no answer.
    pub after_setting: NonNegative<Time>,
    /// How long an answer may take.
    pub timeout: Positive<Time>,
    /// What ends an answer that has no terminator.
    pub silence: Positive<Time>,
}

impl Default for Delays {
    fn default() -> Self {
        Self {
            gap: NonNegative::default(),
            after_setting: NonNegative::default(),
            timeout: Positive::new(3.0),
            silence: Positive::new(0.05),
        }
    }
}

/// A supply's outputs.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Supply {
    /// The most that each gives, from channel 1 up.
    pub channels: Vec<Rating>,
    /// Sets the voltage.
    pub voltage: Template,
    /// Sets the current limit.
    pub current: Template,
    /// Switches a channel on.
    pub on: Template,
    /// Switches it off.
    pub off: Template,
    /// Whether it is on.
    pub is_on: Option<Flag>,
    /// Whether it is at its current limit.
    pub is_limiting: Option<Flag>,
}

/// The most that a channel gives.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named in full")]
pub struct Rating {
    pub voltage: Positive<Voltage>,
    pub current: Positive<Current>,
}

/// A question with the answer yes or no.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Flag {
    /// What is sent.
    pub query: Template,
    /// How the answer is read.
    pub answer: FlagAnswer,
    /// Whether yes and no change places.
    #[serde(default)]
    pub inverted: bool,
}

/// How the answer to a [`Flag`] is read.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
#[non_exhaustive]
pub enum FlagAnswer {
    /// One of these words, in any letter case.
    Words {
        /// Those that mean yes.
        yes: Vec<String>,
        /// Those that mean no.
        no: Vec<String>,
    },
    /// A hexadecimal number, in which this bit is set for each channel.
    HexBits(Vec<u8>),
    /// One raw byte, likewise.
    ByteBits(Vec<u8>),
}

/// One thing that an instrument measures.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Function {
    /// Sent when the instrument was last set to measure something else.
    #[serde(default)]
    pub setup: Vec<Template>,
    /// Its answer is a number in the SI unit of the ranges.
    pub query: Template,
    /// How much of the answer is the number, where something stray may follow.
    pub characters: Option<usize>,
    /// From the lowest up. A reading gets the first that holds it.
    ranges: Spanned<Vec<Range>>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Range {
    up_to: Quantity,
    /// The accuracy's share of the reading.
    of_reading: NonNegative<Ratio>,
    /// Its fixed part.
    plus: Quantity,
}

/// How far one reading may be off.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Accuracy {
    /// The top of the range that it was read in.
    pub range: f64,
    /// As a share of the reading.
    pub gain: f64,
    /// Besides that.
    pub offset: f64,
}

impl Function {
    /// The unit of its ranges.
    pub fn unit(&self) -> Unit {
        self.ranges.get_ref()[0].up_to.unit()
    }

    /// There is none for a reading beyond the highest range.
    pub fn accuracy(&self, reading: f64) -> Option<Accuracy> {
        let range = self.ranges.get_ref().iter().find(|it| reading.abs() <= it.up_to.si())?;
        Some(Accuracy {
            range: range.up_to.si(),
            gain: range.of_reading.si(),
            offset: range.plus.si(),
        })
    }

    fn check(&self, document: &Document) -> Result<(), FileError> {
        let ranges = self.ranges.get_ref();
        let fits = |range: &Range| {
            [range.up_to, range.plus]
                .iter()
                .all(|it| it.to(&self.unit()).is_some_and(|size| size >= 0.0))
        };
        if !ranges.is_empty()
            && ranges.iter().all(fits)
            && ranges.is_sorted_by_key(|it| it.up_to.si())
        {
            return Ok(());
        }
        let help = "list them from the lowest up, each with `up_to` and `plus` in one kind of unit";
        Err(document.error(self.ranges.span(), "these ranges cannot be used", help))
    }
}

impl Model {
    /// Reads a model's file.
    pub fn parse(document: &Document) -> Result<Self, FileError> {
        let root = document.root()?;
        let model: Self = root.parse_beside(&["format"])?;
        let refuse = |key, message, help| {
            Err(document.error(root.get(key).map_or(0..0, |node| node.span()), message, help))
        };
        let Delays { gap, after_setting, timeout, silence } = model.delays;
        if [gap.si(), after_setting.si(), timeout.si(), silence.si()]
            .iter()
            .any(|s| *s > LONGEST_DELAY_S)
        {
            return refuse("delays", "a delay is over 2 minutes", "check its unit");
        }
        model.read.values().try_for_each(|function| function.check(document))?;
        let Some(supply) = &model.supply else { return Ok(model) };
        if !supply.voltage.takes_a_value() || !supply.current.takes_a_value() {
            let help = "mark its place with its digits, as in \"VOLT {0.000}\"";
            return refuse("supply", "`voltage` and `current` must send a value", help);
        }
        let lacks_a_bit = |flag: &Flag| match &flag.answer {
            FlagAnswer::Words { yes, no } => yes.is_empty() || no.is_empty(),
            FlagAnswer::HexBits(bits) => {
                bits.len() != supply.channels.len() || bits.iter().any(|bit| *bit > 31)
            }
            FlagAnswer::ByteBits(bits) => {
                bits.len() != supply.channels.len() || bits.iter().any(|bit| *bit > 7)
            }
        };
        if supply.is_on.iter().chain(&supply.is_limiting).any(lacks_a_bit) {
            return refuse(
                "supply",
                "a flag's `answer` is not whole",
                "give both lists of words, or one bit for each channel",
            );
        }
        Ok(model)
    }

    /// The JSON Schema of a model's file, for editors.
    pub fn json_schema() -> String {
        crate::json_schema("Twinbench instrument model", <Self as JsonSchema>::json_schema)
    }
}
