//! The diagnoses that decide how a run goes on.

use twinbench_results::Diagnosis;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Stall,
    NoMotion,
    OverCurrent,
    Overheating,
    FollowingError,
    TravelLimit,
    CannotAnalyse,
    NeedsOperator,
    NotCalibrated,
    BadAnswer,
}

impl Stop {
    /// Any other diagnosis is trouble of the bench, and the step that it ends can be resumed once
    /// that is mended. These may be the unit's own doing, which a second go would hide, or lie in the
    /// samples that are kept.
    pub const FINAL: [Self; 7] = [
        Self::Stall,
        Self::NoMotion,
        Self::OverCurrent,
        Self::Overheating,
        Self::FollowingError,
        Self::TravelLimit,
        Self::CannotAnalyse,
    ];

    /// Its stable name in `result.json`.
    pub fn code(self) -> &'static str {
        match self {
            Self::Stall => "stall",
            Self::NoMotion => "no-motion",
            Self::OverCurrent => "over-current",
            Self::Overheating => "overheating",
            Self::FollowingError => "following-error",
            Self::TravelLimit => "travel-limit",
            Self::CannotAnalyse => "cannot-analyse",
            Self::NeedsOperator => "needs-operator",
            Self::NotCalibrated => "not-calibrated",
            Self::BadAnswer => "bad-answer",
        }
    }

    pub fn is(self, diagnosis: &Diagnosis) -> bool {
        diagnosis.code == self.code()
    }
}
