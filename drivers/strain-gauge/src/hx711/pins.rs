use embedded_hal::digital::{InputPin, OutputPin};
use twinbench_traits::Clock;

use crate::Error;

/// The data sheet's longest high time. At 60 µs the chip powers down.
const MAX_PULSE_US: u64 = 50;

/// The chip's two wires, with every clock pulse timed.
#[derive(Debug)]
pub(super) struct TimedPins<I, O, C> {
    pub data: I,
    pub clock_pin: O,
    pub clock: C,
    rose_us: Option<u64>,
}

impl<I: InputPin, O: OutputPin, C: Clock> TimedPins<I, O, C> {
    pub fn new(data: I, clock_pin: O, clock: C) -> Self {
        Self { data, clock_pin, clock, rose_us: None }
    }

    pub fn data_is_high(&mut self) -> Result<bool, Error> {
        self.data.is_high().map_err(Error::of_pin)
    }

    pub fn rise(&mut self) -> Result<(), Error> {
        // Read the time before the edge and after the next, so a pause anywhere between counts.
        self.rose_us = Some(self.clock.now_us());
        self.clock_pin.set_high().map_err(Error::of_pin)
    }

    /// Ends a pulse. The pin is low afterwards even if the pulse was too long.
    pub fn fall(&mut self) -> Result<(), Error> {
        self.clock_pin.set_low().map_err(Error::of_pin)?;
        match self.rose_us.take() {
            Some(rose_us) if self.clock.now_us().saturating_sub(rose_us) > MAX_PULSE_US => {
                Err(Error::ClockPulseTooLong)
            }
            _ => Ok(()),
        }
    }

    /// Starts a pulse that is meant to be long.
    pub fn power_down(&mut self) -> Result<(), Error> {
        self.rose_us = None;
        self.clock_pin.set_high().map_err(Error::of_pin)
    }
}
