//! Judges other people's logs with the same analysis as the bench's own traces.

mod calibration;
mod certificate;
mod columns;
mod motion;
mod motor;
mod production;
mod quality;

use std::path::PathBuf;

pub use calibration::{CalibrationColumns, calibration};
pub use certificate::CertificateOrder;
pub use motion::{PositioningColumns, TrackingColumns, positioning, tracking};
pub use motor::{MotorColumns, motor};
pub use production::production;
pub use quality::{CapabilityColumns, GaugeStudyColumns, capability, gauge_study};
use twinbench_logs::Options;

/// The files of one experiment, in order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Logs {
    /// Where they are.
    pub paths: Vec<PathBuf>,
    /// How to read them.
    pub options: Options,
}

impl Logs {
    /// These files, read in this way.
    pub fn new(paths: Vec<PathBuf>, options: Options) -> Self {
        Self { paths, options }
    }
}

/// Why logs could not be analysed. It names the file and the mend.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogError(String);

impl std::fmt::Display for LogError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for LogError {}

impl From<twinbench_logs::Error> for LogError {
    fn from(error: twinbench_logs::Error) -> Self {
        Self(error.to_string())
    }
}
