//! The ADS1220, in SPI mode 1, wired as its data sheet wires a bridge: the signal on AIN1 and AIN2,
//! and the excitation on REFP1 and REFN1, whose low-side switch is closed. Its range is ±1 V/V over the gain.

mod protocol;

use embedded_hal::digital::InputPin;
use embedded_hal::spi::{Operation, SpiDevice};
use protocol::Protocol;
use twinbench_traits::Clock;

use crate::exchange::{Next, Transfer};
pub use crate::gain::Gain;
use crate::{Error, Gauge, Sample};

/// Samples a second. At 20, it rejects 50 and 60 Hz.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[allow(missing_docs, reason = "each is as it says")]
#[non_exhaustive]
pub enum Rate {
    Sps20 = 0,
    Sps45 = 1,
    Sps90 = 2,
    Sps175 = 3,
    Sps330 = 4,
    Sps600 = 5,
    Sps1000 = 6,
}

impl Rate {
    fn period_us(self) -> u64 {
        1_000_000
            / match self {
                Self::Sps20 => 20,
                Self::Sps45 => 45,
                Self::Sps90 => 90,
                Self::Sps175 => 175,
                Self::Sps330 => 330,
                Self::Sps600 => 600,
                Self::Sps1000 => 1000,
            }
    }
}

/// An ADS1220 that converts without a break.
#[derive(Debug)]
pub struct Ads1220<S, I, C> {
    spi: S,
    ready: I,
    clock: C,
    protocol: Protocol,
}

impl<S, I: InputPin, C: Clock> Ads1220<S, I, C> {
    /// `ready` is the chip's DRDY, pulled up. Sends nothing: the first reads reset the chip.
    pub fn new(spi: S, ready: I, clock: C, gain: Gain, rate: Rate) -> Self {
        Self { spi, ready, clock, protocol: Protocol::new(gain, rate) }
    }

    /// Gives back the device, the pin and the clock.
    pub fn release(self) -> (S, I, C) {
        (self.spi, self.ready, self.clock)
    }

    fn transfer(&mut self) -> Result<Option<Transfer>, Error> {
        let is_ready = self.ready.is_low().map_err(Error::of_pin)?;
        Ok(self.protocol.transfer(is_ready, self.clock.now_us()))
    }
}

/// The operations, and how many of them count. Not every bus takes a read of no bytes.
fn operations(transfer: &mut Transfer) -> ([Operation<'_, u8>; 2], usize) {
    let (written, read) = transfer.parts();
    let count = if read.is_empty() { 1 } else { 2 };
    // In place, so that the chip hears zeros meanwhile. Another byte might be a command.
    ([Operation::Write(written), Operation::TransferInPlace(read)], count)
}

impl<S: SpiDevice, I: InputPin, C: Clock> Gauge for Ads1220<S, I, C> {
    fn read(&mut self) -> nb::Result<Sample, Error> {
        while let Some(mut transfer) = self.transfer()? {
            let (mut operations, count) = operations(&mut transfer);
            let done = self.spi.transaction(&mut operations[..count]);
            let answer = done.map(|()| transfer.answer()).map_err(Error::of_spi);
            if let Next::Return(outcome) = self.protocol.take(answer, self.clock.now_us()) {
                return outcome;
            }
        }
        Err(nb::Error::WouldBlock)
    }
}

#[cfg(feature = "async")]
impl<S: embedded_hal_async::spi::SpiDevice, I: InputPin, C: Clock> crate::AsyncGauge
    for Ads1220<S, I, C>
{
    async fn sample(
        &mut self,
        delay: &mut impl embedded_hal_async::delay::DelayNs,
    ) -> Result<Sample, Error> {
        let poll = async || {
            while let Some(mut transfer) = self.transfer()? {
                let (mut operations, count) = operations(&mut transfer);
                let done = self.spi.transaction(&mut operations[..count]).await;
                let answer = done.map(|()| transfer.answer()).map_err(Error::of_spi);
                if let Next::Return(outcome) = self.protocol.take(answer, self.clock.now_us()) {
                    return outcome;
                }
            }
            Err(nb::Error::WouldBlock)
        };
        crate::exchange::wait(delay, poll).await
    }
}
