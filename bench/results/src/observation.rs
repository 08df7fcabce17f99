use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Verdict;

/// A finding in words: an operator's answer, or the state of a switch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Observation {
    /// The question, or what was looked at.
    pub subject: String,
    /// What was found.
    pub found: String,
    /// What passes. If there is nothing here, anything does.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub expected: Vec<String>,
}

impl Observation {
    /// One that passes whatever was found.
    pub fn new(subject: &str, found: &str) -> Self {
        Self { subject: subject.to_owned(), found: found.to_owned(), expected: Vec::new() }
    }

    /// The same, which passes only as one of these.
    #[must_use]
    pub fn expecting(self, expected: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { expected: expected.into_iter().map(Into::into).collect(), ..self }
    }

    /// Letter case plays no part in it.
    pub fn verdict(&self) -> Verdict {
        let is_found = |expected: &String| expected.to_lowercase() == self.found.to_lowercase();
        if self.expected.is_empty() || self.expected.iter().any(is_found) {
            Verdict::Pass
        } else {
            Verdict::Fail
        }
    }
}

/// What a step left switched on. A resumed run switches it on again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LeftOn {
    /// The outputs that are out of their safe state.
    pub outputs: Vec<String>,
    /// Each supply that is on, with its voltage and its current limit.
    pub supplies: BTreeMap<String, [f64; 2]>,
}

impl LeftOn {
    /// Whether all is safe and off.
    pub fn is_empty(&self) -> bool {
        self.outputs.is_empty() && self.supplies.is_empty()
    }
}
