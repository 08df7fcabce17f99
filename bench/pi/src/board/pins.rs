//! Digital pins and time.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use embedded_hal::delay::DelayNs;
use embedded_hal::digital::{ErrorType, InputPin, OutputPin};
use rppal::gpio::{self, Pin};
use twinbench_controller::Pull;
use twinbench_traits::Clock;

#[derive(Clone, Copy)]
pub struct Uptime(pub Instant);

impl Clock for Uptime {
    fn now_us(&mut self) -> u64 {
        self.0.elapsed().as_micros() as u64
    }
}

/// A delay that never sleeps.
pub struct Spin;

impl DelayNs for Spin {
    fn delay_ns(&mut self, ns: u32) {
        let began = Instant::now();
        while began.elapsed() < Duration::from_nanos(ns.into()) {
            std::hint::spin_loop();
        }
    }
}

/// It is left driven low. As an input, GPIO4 to 6 could float high and enable a bridge.
pub struct Output(gpio::OutputPin);

impl Output {
    pub fn new(pin: Pin) -> Self {
        let mut pin = pin.into_output_low();
        pin.set_reset_on_drop(false);
        Self(pin)
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        self.0.set_low();
    }
}

impl ErrorType for Output {
    type Error = Infallible;
}

impl OutputPin for Output {
    fn set_low(&mut self) -> Result<(), Infallible> {
        self.0.set_low();
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        self.0.set_high();
        Ok(())
    }
}

pub struct Input(gpio::InputPin);

impl Input {
    pub fn new(pin: Pin, pull: Pull) -> Self {
        Self(input(pin, pull))
    }
}

/// It stays an input afterwards: under another rig file it may have been left an output.
pub fn input(pin: Pin, pull: Pull) -> gpio::InputPin {
    let mut pin = match pull {
        Pull::Up => pin.into_input_pullup(),
        Pull::Down => pin.into_input_pulldown(),
    };
    pin.set_reset_on_drop(false);
    pin
}

impl ErrorType for Input {
    type Error = Infallible;
}

impl InputPin for Input {
    fn is_high(&mut self) -> Result<bool, Infallible> {
        Ok(self.0.is_high())
    }

    fn is_low(&mut self) -> Result<bool, Infallible> {
        Ok(self.0.is_low())
    }
}
