#![doc = include_str!("../README.md")]
#![no_std]

pub mod ads1115;
pub mod ads1220;
mod calibration;
mod exchange;
mod gain;
pub mod hx711;
pub mod nau7802;

pub use calibration::Calibration;
use embedded_hal::{digital, i2c, spi};

/// One good conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Sample {
    /// The converter's signed code.
    pub counts: i32,
    /// When the chip was read. For the ADS1115, when it was half-way through the conversion.
    pub time_us: u64,
}

/// Why there is no sample. Reading again is always safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// The chip is absent, unpowered or hung.
    #[error("the converter does not respond")]
    NotResponding,
    /// The HX711's DOUT, or the ADS1220's DRDY, does not rise after a read.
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
    /// An SPI transfer failed.
    #[error("the converter's bus failed: {0}")]
    Spi(spi::ErrorKind),
}

impl Error {
    fn of_pin(error: impl digital::Error) -> Self {
        Self::Pin(error.kind())
    }

    fn of_i2c(error: impl i2c::Error) -> Self {
        match error.kind() {
            i2c::ErrorKind::NoAcknowledge(_) => Self::NotResponding,
            kind => Self::Bus(kind),
        }
    }

    fn of_spi(error: impl spi::Error) -> Self {
        Self::Spi(error.kind())
    }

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

/// A bridge converter that an executor waits for.
#[cfg(feature = "async")]
#[allow(async_fn_in_trait, reason = "as in embedded-hal-async, the future need not be Send")]
pub trait AsyncGauge {
    /// The next sample, or why there is none, within about a second. It sleeps on `delay` between
    /// its looks at the chip.
    async fn sample(
        &mut self,
        delay: &mut impl embedded_hal_async::delay::DelayNs,
    ) -> Result<Sample, Error>;
}
