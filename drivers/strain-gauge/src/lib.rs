#![doc = include_str!("../README.md")]
#![no_std]

pub mod ads1115;
mod calibration;
pub mod hx711;

pub use calibration::Calibration;
use embedded_hal::{digital, i2c};

/// One good conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sample {
    /// The converter's signed code.
    pub counts: i32,
    /// When the HX711 was read, or when the ADS1115 was half-way through the conversion.
    pub time_us: u64,
}

/// Why there is no sample. Reading again is always safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The chip is absent, unpowered or hung.
    #[error("the converter does not respond")]
    NotResponding,
    /// The HX711's data line does not rise after a frame.
    #[error("the converter's data line is stuck low")]
    DataStuckLow,
    /// The HX711's clock was held long enough to spoil the frame.
    #[error("a pause during the read spoiled the sample")]
    ClockPulseTooLong,
    /// The chip lost its settings.
    #[error("the converter was reset")]
    ChipReset,
    /// The code is at an end of the range.
    #[error("the converter is saturated")]
    Saturated,
    /// The converter's filter is still settling.
    #[error("the converter has not settled")]
    Unsettled,
    /// A pin could not be read or set.
    #[error("a converter pin failed: {0}")]
    Pin(digital::ErrorKind),
    /// An I2C transfer failed other than by a missing acknowledge.
    #[error("the converter's bus failed: {0}")]
    Bus(i2c::ErrorKind),
}

impl Error {
    /// Whether good samples should follow without anyone mending anything.
    pub fn is_transient(self) -> bool {
        matches!(self, Self::ClockPulseTooLong | Self::ChipReset | Self::Unsettled)
    }
}

/// A bridge converter.
pub trait Gauge {
    /// The next sample, or `WouldBlock` while there is none. `WouldBlock` never lasts: a silent
    /// chip becomes [`Error::NotResponding`] within about a second.
    fn read(&mut self) -> nb::Result<Sample, Error>;
}
