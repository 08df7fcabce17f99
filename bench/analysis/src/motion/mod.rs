//! How well an axis or an arm goes where it is told.
//!
//! Lengths are in the caller's unit, which may be an angle. Times are in seconds.

mod lag;
mod nearest;
mod path;
mod pose;
mod positioning;
mod step;
mod tracking;
mod vector;

pub use pose::{Pose, pose};
pub use positioning::{Approach, OneWay, Positioning, Target, Visit, positioning};
pub use step::{StepResponse, step_response};
pub use tracking::{Run, Tracking, tracking};

use crate::Error;
use crate::error::check_size;
use crate::uncertainty::Contribution;

/// Settings of every figure of motion. The default is an exact instrument.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// How far the position instrument may be off, in the unit of the positions.
    pub tolerance: f64,
}

impl Options {
    fn check(&self) -> Result<(), Error> {
        check_size("the tolerance of the position instrument", self.tolerance)
    }

    /// The instrument's line in the budget of a length.
    fn instrument(&self) -> Contribution {
        instrument(self.tolerance)
    }
}

fn instrument(tolerance: f64) -> Contribution {
    Contribution::rectangular("position instrument", tolerance)
}
