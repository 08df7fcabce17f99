#![doc = include_str!("../README.md")]

mod analysis;
mod build_id;
mod check;
mod demo;
pub mod details;
mod error;
mod fit;
mod job;
mod judge_again;
mod keeping;
mod outcome;
mod ready;
mod rehearsal;
mod resume;
mod snapshot;
mod stored;
mod suites;
mod target;
mod twin;

pub use analysis::analyze;
pub use check::Checked;
pub use demo::Demo;
pub use error::{Error, Unusable};
pub use fit::FittedTwin;
pub use job::Job;
pub use judge_again::JudgeAgain;
pub use keeping::Keeping;
pub use outcome::Outcome;
pub use ready::Ready;
pub use rehearsal::{AxisDemand, Rehearsal};
pub use resume::Resume;
pub use target::Target;
pub use twin::{DEFAULT_SEED, TwinChoice};
pub use twinbench_results::{KeptTraces, Measurement, Run, Step, Verdict};
pub use twinbench_runner::Procedures;
