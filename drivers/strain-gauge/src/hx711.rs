//! The HX711, through this crate's own read loop or through the `hx711` crate.

mod direct;
mod guarded;
mod pins;
mod watch;

pub use direct::Hx711;
pub use guarded::{CrateHx711, GuardedPins};

/// The input and its gain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Gain {
    /// Channel A, ±3.9 mV/V. The chip wakes with this.
    A128,
    /// Channel B, ±15.6 mV/V.
    B32,
    /// Channel A, ±7.8 mV/V.
    A64,
}

/// How the RATE pin is strapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Rate {
    /// Low: about 10 samples a second.
    Sps10,
    /// High: about 80 samples a second.
    Sps80,
}

impl Rate {
    fn period_us(self) -> u64 {
        match self {
            Self::Sps10 => 100_000,
            Self::Sps80 => 12_500,
        }
    }
}
