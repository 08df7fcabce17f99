use std::fmt;

use serde::{Deserialize, Serialize};

/// An outcome. Later ones outweigh earlier ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Not run, or not determined and not asked for.
    #[default]
    Skipped,
    /// Within its limits.
    Pass,
    /// Too close to a limit to say, or not determined.
    Inconclusive,
    /// Beyond a limit.
    Fail,
    /// The bench could not measure.
    Error,
    /// Stopped by a person or a signal.
    Aborted,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Skipped => "skipped",
            Self::Pass => "pass",
            Self::Inconclusive => "inconclusive",
            Self::Fail => "fail",
            Self::Error => "error",
            Self::Aborted => "aborted",
        })
    }
}

/// How uncertainty enters a verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Rule {
    /// A 95 % interval that crosses a limit is inconclusive.
    #[default]
    Guarded,
    /// The value alone decides.
    Simple,
}

impl Rule {
    /// The rule in a sentence, for reports.
    pub fn statement(self) -> &'static str {
        match self {
            Self::Guarded => {
                "guarded acceptance: a result whose 95 % interval crosses a limit is inconclusive"
            }
            Self::Simple => "simple acceptance: the value alone is compared with its limits",
        }
    }
}
