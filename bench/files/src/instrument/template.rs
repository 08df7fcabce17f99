//! A command with places for a channel and a value.

use schemars::JsonSchema;
use serde::Deserialize;

const CHANNEL: &str = "{channel}";

/// A command, such as `VSET{channel}:{00.00}`. The zeros give the least digits of the value.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Template {
    before: String,
    /// The value's width and decimals, and what follows it.
    value: Option<(usize, usize, String)>,
}

impl TryFrom<String> for Template {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        const WRONG: &str = "a command is one line, whose only braces are {channel} and a value's digits, such as {0.000}";
        let (before, value) = match text.split_once("{0") {
            None => (text.as_str(), None),
            Some((before, rest)) => {
                let (digits, after) = rest.split_once('}').ok_or(WRONG)?;
                let (whole, decimals) = digits.split_once('.').unwrap_or((digits, ""));
                if !whole.chars().chain(decimals.chars()).all(|digit| digit == '0')
                    || digits.len() > 20
                {
                    return Err(WRONG);
                }
                (before, Some((digits.len() + 1, decimals.len(), after.to_owned())))
            }
        };
        let template = Self { before: before.to_owned(), value };
        let filled = template.with(1, 0.0);
        let is_odd =
            filled.is_empty() || filled.contains(|it: char| "{}".contains(it) || it.is_control());
        if is_odd { Err(WRONG) } else { Ok(template) }
    }
}

impl Template {
    pub(super) fn takes_a_value(&self) -> bool {
        self.value.is_some()
    }

    /// The command for a channel, which counts from 1.
    pub fn with(&self, channel: usize, value: f64) -> String {
        let value = self
            .value
            .as_ref()
            .map(|(width, decimals, after)| format!("{value:0width$.decimals$}{after}"));
        format!("{}{}", self.before, value.unwrap_or_default())
            .replace(CHANNEL, &channel.to_string())
    }

    /// The value in `command`, or zero, if that is this command for this channel.
    pub fn matches(&self, channel: usize, command: &str) -> Option<f64> {
        let fill = |text: &str| text.replace(CHANNEL, &channel.to_string());
        let rest = command.strip_prefix(&fill(&self.before))?;
        match &self.value {
            None => rest.is_empty().then_some(0.0),
            Some((.., after)) => rest.strip_suffix(&fill(after))?.parse().ok(),
        }
    }
}
