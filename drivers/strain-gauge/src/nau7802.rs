//! The NAU7802, on channel 1. Its own regulator gives the bridge 3.0 V, which is also the reference.
//! Its range is ±0.5 V/V over the gain.

mod protocol;

use embedded_hal::i2c::I2c;
use protocol::Protocol;
use twinbench_traits::Clock;

use crate::exchange::Next;
pub use crate::gain::Gain;
use crate::{Error, Gauge, Sample};

/// The chip has no other.
pub const ADDRESS: u8 = 0x2A;

/// Samples a second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[allow(missing_docs, reason = "each is as it says")]
#[non_exhaustive]
pub enum Rate {
    Sps10 = 0,
    Sps20 = 1,
    Sps40 = 2,
    Sps80 = 3,
    Sps320 = 7,
}

impl Rate {
    fn period_us(self) -> u64 {
        1_000_000
            / match self {
                Self::Sps10 => 10,
                Self::Sps20 => 20,
                Self::Sps40 => 40,
                Self::Sps80 => 80,
                Self::Sps320 => 320,
            }
    }
}

/// A NAU7802 that converts without a break.
#[derive(Debug)]
pub struct Nau7802<I, C> {
    i2c: I,
    clock: C,
    protocol: Protocol,
}

impl<I, C: Clock> Nau7802<I, C> {
    /// Sends nothing: the first reads reset the chip, set it up and let it calibrate its offset.
    pub fn new(i2c: I, clock: C, gain: Gain, rate: Rate) -> Self {
        Self { i2c, clock, protocol: Protocol::new(gain, rate) }
    }

    /// Gives back the bus and the clock.
    pub fn release(self) -> (I, C) {
        (self.i2c, self.clock)
    }
}

impl<I: I2c, C: Clock> Gauge for Nau7802<I, C> {
    fn read(&mut self) -> nb::Result<Sample, Error> {
        let now_us = self.clock.now_us();
        while let Some(mut transfer) = self.protocol.transfer(now_us) {
            let done = match transfer.parts() {
                (written, []) => self.i2c.write(ADDRESS, written),
                (written, read) => self.i2c.write_read(ADDRESS, written, read),
            };
            let answer = done.map(|()| transfer.answer()).map_err(Error::of_i2c);
            if let Next::Return(outcome) = self.protocol.take(answer, now_us) {
                return outcome;
            }
        }
        Err(nb::Error::WouldBlock)
    }
}

#[cfg(feature = "async")]
impl<I: embedded_hal_async::i2c::I2c, C: Clock> crate::AsyncGauge for Nau7802<I, C> {
    async fn sample(
        &mut self,
        delay: &mut impl embedded_hal_async::delay::DelayNs,
    ) -> Result<Sample, Error> {
        let poll = async || {
            let now_us = self.clock.now_us();
            while let Some(mut transfer) = self.protocol.transfer(now_us) {
                let done = match transfer.parts() {
                    (written, []) => self.i2c.write(ADDRESS, written).await,
                    (written, read) => self.i2c.write_read(ADDRESS, written, read).await,
                };
                let answer = done.map(|()| transfer.answer()).map_err(Error::of_i2c);
                if let Next::Return(outcome) = self.protocol.take(answer, now_us) {
                    return outcome;
                }
            }
            Err(nb::Error::WouldBlock)
        };
        crate::exchange::wait(delay, poll).await
    }
}
