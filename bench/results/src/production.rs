//! The statistics of many runs.

use serde::Serialize;

use crate::Step;

/// The runs of one suite and variant, which are all real or all simulated.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Production {
    /// The suite's title.
    pub title: String,
    /// The product variant.
    pub variant: Option<String>,
    /// Whether a twin stood in for the rig.
    pub simulated: bool,
    /// How many there are.
    pub runs: usize,
    /// Those that were cut off, or in which the bench could not measure. They judge no unit.
    pub runs_without_verdict: usize,
    /// The units that were judged. A run without a serial number is a unit of its own.
    pub units: usize,
    /// Those that passed when they were first judged.
    pub passed_first: usize,
    /// Those that passed when they were last judged.
    pub passed_finally: usize,
    /// The most frequent first.
    pub causes: Vec<Cause>,
    /// The capability and the gauge study of each measurement that has limits.
    pub measurements: Vec<Step>,
}

/// Why runs did not pass.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Cause {
    /// The step, and its measurement, question or diagnosis.
    pub name: String,
    /// In how many runs.
    pub runs: usize,
}

impl Cause {
    /// From both.
    pub fn new(name: String, runs: usize) -> Self {
        Self { name, runs }
    }
}
