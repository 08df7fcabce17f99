#![doc = include_str!("../README.md")]
#![no_std]

mod cycle;
mod drive;
mod report;
mod roller;
mod settings;

pub use cycle::{Cycle, Phase, Progress};
pub use report::{MAX_PARTINGS, Outcome, Parting, Report};
pub use roller::{Roller, RollerError, Scales};
pub use settings::{BadSetting, Settings};
