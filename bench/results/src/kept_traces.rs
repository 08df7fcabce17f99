use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Verdict;

/// Which finished steps keep their raw samples. An unfinished step always does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum KeptTraces {
    /// Every one.
    #[default]
    All,
    /// Those that did not pass.
    Failed,
    /// None.
    None,
}

impl KeptTraces {
    /// Whether an attempt at a step that ended with this verdict keeps its samples.
    pub fn keeps(self, verdict: Verdict) -> bool {
        match self {
            Self::All => true,
            Self::Failed => verdict != Verdict::Pass,
            Self::None => false,
        }
    }

    pub(crate) fn is_all(&self) -> bool {
        *self == Self::All
    }
}

impl fmt::Display for KeptTraces {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::All => "all",
            Self::Failed => "failed",
            Self::None => "none",
        })
    }
}
