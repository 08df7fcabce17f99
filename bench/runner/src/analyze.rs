//! Judges other people's logs with the same analysis as the bench's own traces.

mod calibration;
mod certificate;
mod clock;
mod columns;
mod guess;
mod motion;
mod motor;
mod positioning;
mod production;
mod quality;
mod units;
mod wraps;

use std::path::PathBuf;

pub use calibration::{CalibrationColumns, calibration};
pub use certificate::CertificateOrder;
pub use motion::{TrackingColumns, tracking};
pub use motor::{MotorColumns, motor};
pub use positioning::{PositioningColumns, positioning};
pub use production::production;
pub use quality::{CapabilityColumns, GaugeStudyColumns, capability, gauge_study};
use twinbench_logs::Options;
use twinbench_results::Diagnosis;

pub use crate::plan::gate::Gate;

/// The files of one experiment, in order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Logs {
    /// Where they are.
    pub paths: Vec<PathBuf>,
    /// How to read them.
    pub options: Options,
    /// The limits that a job judges their analysis by.
    pub gate: Option<Gate>,
}

impl Logs {
    /// These files, read in this way.
    pub fn new(paths: Vec<PathBuf>, options: Options) -> Self {
        Self { paths, options, gate: None }
    }
}

/// Why logs could not be analysed. It names the file and the mend.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogError {
    message: String,
    mend: Option<[String; 2]>,
}

impl LogError {
    fn new(message: String) -> Self {
        Self { message, mend: None }
    }

    /// Keeps a mend that it already has.
    fn or_mend(self, mend: Option<[String; 2]>) -> Self {
        Self { mend: self.mend.or(mend), ..self }
    }

    /// The flag and its value that would most likely get past this, if there is such.
    pub fn mend(&self) -> Option<&[String; 2]> {
        self.mend.as_ref()
    }
}

impl std::fmt::Display for LogError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for LogError {}

impl From<twinbench_logs::Error> for LogError {
    fn from(error: twinbench_logs::Error) -> Self {
        Self { message: error.to_string(), mend: error.mend().cloned() }
    }
}

/// A warning that keeps its step from passing.
fn barring(code: &str, message: &str) -> Diagnosis {
    let mut doubt = Diagnosis::new(code, message);
    doubt.prevents_pass = true;
    doubt
}
