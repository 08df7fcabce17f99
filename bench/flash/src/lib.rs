#![doc = include_str!("../README.md")]

mod board;
mod firmware;
mod probe;
mod uf2;

pub use board::{Board, Progress, Stage};
pub use firmware::Firmware;
pub use probe::{Probe, choose, probes};

/// Why the firmware was not written. The texts say what to do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FlashError {
    /// The file is not firmware for this board.
    #[error("{0}")]
    BadFirmware(String),
    /// No probe, or no chip behind it, could be reached.
    #[error("{0}")]
    Unreachable(String),
    /// Writing began and did not end well, so the board holds no working firmware.
    #[error("{0}")]
    Failed(String),
}

/// `probe-rs` keeps the telling part of an error at the end of its chain.
fn causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    let texts: Vec<_> =
        chain.map(|error| error.to_string().trim_end_matches('.').to_owned()).collect();
    texts.join(": ")
}
