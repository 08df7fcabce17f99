//! The ADS1115, through the `ads1x1x` crate in single-shot mode.

mod guard;

use ads1x1x::{Ads1x1x, ComparatorPolarity, channel, ic, mode};
pub use ads1x1x::{DataRate16Bit as Rate, FullScaleRange as Range, TargetAddr as Address};
use embedded_hal::i2c::I2c;
use guard::{Escape, GuardedBus};
use twinbench_traits::Clock;

use crate::{Error, Gauge, Sample};

/// A conversion left running at the slowest rate takes 138 ms at most.
const IDLE_DEADLINE_US: u64 = 300_000;
/// A missing chip is not asked on every call, to leave the bus to the others.
const RETRY_US: u64 = 20_000;

/// What is converted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[allow(missing_docs, reason = "the names are the chip's pins")]
pub enum Input {
    A0MinusA1,
    A0MinusA3,
    A1MinusA3,
    A2MinusA3,
    A0,
    A1,
    A2,
    A3,
}

type Driver<I> = Ads1x1x<GuardedBus<I>, ic::Ads1115, ic::Resolution16Bit, mode::OneShot>;

#[derive(Clone, Copy, Debug)]
enum State {
    /// Nothing is known of the chip.
    Unknown {
        retry_us: u64,
    },
    /// The range is written; the other settings follow.
    Configuring,
    /// Every setter starts a conversion, which must finish first.
    Draining {
        deadline_us: u64,
    },
    Converting {
        began_us: u64,
    },
    /// The last sample is held back until the next start has shown the configuration intact.
    Starting {
        held: Option<Sample>,
    },
}

/// An ADS1115 converting one input, again and again.
pub struct Ads1115<I, C> {
    /// Empty only inside `forget`.
    driver: Option<Driver<I>>,
    clock: C,
    address: Address,
    input: Input,
    range: Range,
    rate: Rate,
    state: State,
}

impl<I: I2c, C: Clock> Ads1115<I, C> {
    /// Sends nothing: the first reads configure the chip.
    pub fn new(i2c: I, clock: C, address: Address, input: Input, range: Range, rate: Rate) -> Self {
        let driver = Some(Ads1x1x::new_ads1115(GuardedBus::new(i2c), address));
        Self { driver, clock, address, input, range, rate, state: State::Unknown { retry_us: 0 } }
    }

    /// Gives back the bus and the clock.
    pub fn release(self) -> (I, C) {
        (self.driver.expect("present between calls").destroy_ads1115().release(), self.clock)
    }

    /// Drops what the crate remembers, since it would hand over an abandoned conversion later.
    fn forget(&mut self) {
        let fresh = |driver: Driver<I>| {
            Ads1x1x::new_ads1115(GuardedBus::new(driver.destroy_ads1115().release()), self.address)
        };
        self.driver = self.driver.take().map(fresh);
    }

    fn step(&mut self, now_us: u64) -> nb::Result<Sample, Error> {
        let driver = self.driver.as_mut().ok_or(Error::NotResponding)?;
        let period_us = period_us(self.rate);
        match self.state {
            State::Unknown { retry_us } if now_us < retry_us => {}
            State::Unknown { .. } => {
                driver.set_full_scale_range(self.range).map_err(escaped)?;
                self.state = State::Configuring;
            }
            State::Configuring => {
                driver.set_data_rate(self.rate).map_err(escaped)?;
                driver.set_comparator_polarity(ComparatorPolarity::ActiveHigh).map_err(escaped)?;
                self.state = State::Draining { deadline_us: now_us + IDLE_DEADLINE_US };
            }
            State::Draining { deadline_us } => {
                if !driver.is_measurement_in_progress().map_err(escaped)? {
                    self.state = State::Starting { held: None };
                } else if now_us > deadline_us {
                    return Err(Error::NotResponding.into());
                }
            }
            // The chip's oscillator may be 10 % fast.
            State::Converting { began_us } if now_us < began_us + period_us * 9 / 10 => {}
            State::Converting { began_us } => match advance(driver, self.input)? {
                Some(counts) => {
                    let sample =
                        Sample { counts: counts.into(), time_us: began_us + period_us / 2 };
                    self.state = State::Starting { held: Some(sample) };
                }
                None if now_us > began_us + 2 * period_us + RETRY_US => {
                    return Err(Error::NotResponding.into());
                }
                None => {}
            },
            State::Starting { held } => {
                advance(driver, self.input)?;
                self.state = State::Converting { began_us: self.clock.now_us() };
                if let Some(sample) = held {
                    let on_rail = [i16::MIN.into(), i16::MAX.into()].contains(&sample.counts);
                    return if on_rail { Err(Error::Saturated.into()) } else { Ok(sample) };
                }
            }
        }
        Err(nb::Error::WouldBlock)
    }
}

/// Reads the configuration, then starts a conversion or fetches the finished one.
fn advance<I: I2c>(driver: &mut Driver<I>, input: Input) -> Result<Option<i16>, Error> {
    let outcome = match input {
        Input::A0MinusA1 => driver.read(channel::DifferentialA0A1),
        Input::A0MinusA3 => driver.read(channel::DifferentialA0A3),
        Input::A1MinusA3 => driver.read(channel::DifferentialA1A3),
        Input::A2MinusA3 => driver.read(channel::DifferentialA2A3),
        Input::A0 => driver.read(channel::SingleA0),
        Input::A1 => driver.read(channel::SingleA1),
        Input::A2 => driver.read(channel::SingleA2),
        Input::A3 => driver.read(channel::SingleA3),
    };
    match outcome {
        Ok(counts) => Ok(Some(counts)),
        Err(nb::Error::WouldBlock) => Ok(None),
        Err(nb::Error::Other(error)) => Err(escaped(error)),
    }
}

fn escaped(error: ads1x1x::Error<Escape>) -> Error {
    match error {
        ads1x1x::Error::I2C(Escape(error)) => error,
        // Only the threshold setters return this, and they are never called.
        ads1x1x::Error::InvalidInputData => Error::NotResponding,
    }
}

fn period_us(rate: Rate) -> u64 {
    match rate {
        Rate::Sps8 => 125_000,
        Rate::Sps16 => 62_500,
        Rate::Sps32 => 31_250,
        Rate::Sps64 => 15_625,
        Rate::Sps128 => 7_813,
        Rate::Sps250 => 4_000,
        Rate::Sps475 => 2_106,
        Rate::Sps860 => 1_163,
    }
}

impl<I: I2c, C: Clock> Gauge for Ads1115<I, C> {
    fn read(&mut self) -> nb::Result<Sample, Error> {
        let now_us = self.clock.now_us();
        let outcome = self.step(now_us);
        if matches!(outcome, Err(nb::Error::Other(error)) if error != Error::Saturated) {
            self.forget();
            self.state = State::Unknown { retry_us: now_us + RETRY_US };
        }
        outcome
    }
}
