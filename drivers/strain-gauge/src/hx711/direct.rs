use embedded_hal::delay::DelayNs;
use embedded_hal::digital::{InputPin, OutputPin};
use twinbench_traits::Clock;

use super::pins::TimedPins;
use super::watch::{Watch, needs_reset};
use super::{Gain, Rate};
use crate::{Error, Gauge, Sample};

/// 60 µs is enough by the data sheet, but short resets give unsteady first samples.
const RESET_US: u64 = 10_000;

#[derive(Debug)]
enum State {
    Unknown,
    PoweredDown { until_us: u64 },
    Running(Watch),
}

/// An HX711 that never waits, for use inside a control loop.
#[derive(Debug)]
pub struct Hx711<I, O, D, C> {
    pins: TimedPins<I, O, C>,
    delay: D,
    gain: Gain,
    rate: Rate,
    state: State,
}

impl<I: InputPin, O: OutputPin, D: DelayNs, C: Clock> Hx711<I, O, D, C> {
    /// Touches no pin: the first reads reset the chip. `delay` must manage 1 µs without sleeping.
    pub fn new(data: I, clock_pin: O, delay: D, clock: C, gain: Gain, rate: Rate) -> Self {
        Self {
            pins: TimedPins::new(data, clock_pin, clock),
            delay,
            gain,
            rate,
            state: State::Unknown,
        }
    }

    /// Gives back the data pin, the clock pin, the delay and the clock.
    pub fn release(self) -> (I, O, D, C) {
        (self.pins.data, self.pins.clock_pin, self.delay, self.pins.clock)
    }

    fn step(&mut self) -> nb::Result<Sample, Error> {
        let now_us = self.pins.clock.now_us();
        match &mut self.state {
            State::Unknown => {
                self.pins.power_down()?;
                self.state = State::PoweredDown { until_us: now_us + RESET_US };
            }
            State::PoweredDown { until_us } if now_us < *until_us => {}
            State::PoweredDown { .. } => {
                self.pins.fall()?;
                self.state = State::Running(Watch::after_reset(self.gain, self.rate, now_us));
            }
            State::Running(watch) => {
                if self.pins.data_is_high()? {
                    return Err(watch.not_ready(now_us));
                }
                let counts = clock_out(&mut self.pins, &mut self.delay, self.gain)?;
                let data_rose = self.pins.data_is_high()?;
                return Ok(watch.frame(counts, data_rose, now_us, self.pins.clock.now_us())?);
            }
        }
        Err(nb::Error::WouldBlock)
    }
}

fn clock_out(
    pins: &mut TimedPins<impl InputPin, impl OutputPin, impl Clock>,
    delay: &mut impl DelayNs,
    gain: Gain,
) -> Result<i32, Error> {
    let pulses = match gain {
        Gain::A128 => 25,
        Gain::B32 => 26,
        Gain::A64 => 27,
    };
    let mut bits = 0_u32;
    for pulse in 0..pulses {
        delay.delay_us(1);
        pins.rise()?;
        delay.delay_us(1);
        pins.fall()?;
        if pulse < 24 {
            bits = bits << 1 | u32::from(pins.data_is_high()?);
        }
    }
    Ok((bits << 8).cast_signed() >> 8)
}

impl<I: InputPin, O: OutputPin, D: DelayNs, C: Clock> Gauge for Hx711<I, O, D, C> {
    fn read(&mut self) -> nb::Result<Sample, Error> {
        let outcome = self.step();
        if needs_reset(&outcome) {
            self.state = State::Unknown;
        }
        outcome
    }
}

/// A frame is still clocked out in one piece, since a pause with SCK high would spoil it.
#[cfg(feature = "async")]
impl<I: InputPin, O: OutputPin, D: DelayNs, C: Clock> crate::AsyncGauge for Hx711<I, O, D, C> {
    async fn sample(
        &mut self,
        delay: &mut impl embedded_hal_async::delay::DelayNs,
    ) -> Result<Sample, Error> {
        crate::exchange::wait(delay, async || self.read()).await
    }
}
