#![doc = include_str!("../README.md")]

mod calibration;
pub mod coverage;
mod exhibit;
mod kept_traces;
mod measurement;
mod observation;
mod particulars;
mod production;
mod run;
mod verdict;
mod words;

pub use calibration::{Calibration, CertifiedLoad, Correction};
pub use exhibit::{Figure, Series, Stroke, Table};
pub use kept_traces::KeptTraces;
pub use measurement::{BudgetLine, Case, Measurement, ShownUnit};
pub use observation::{LeftOn, Observation};
pub use particulars::{Laboratory, Particulars, Scale, Standard};
pub use production::{Cause, Production};
pub use run::{Diagnosis, PositionSource, Run, Step};
pub use twinbench_text::safe;
pub use verdict::{Rule, Verdict};
pub use words::{counted, significant};

/// The version of `result.json` and of stored calibrations.
pub const FORMAT: u32 = 1;
