use core::cell::{Cell, RefCell};

use embedded_hal::delay::DelayNs;
use embedded_hal::digital::{self, ErrorType, InputPin, OutputPin};
use twinbench_traits::Clock;

use super::pins::TimedPins;
use super::watch::{SILENCE_US, Watch, needs_reset};
use super::{Gain, Rate};
use crate::{Error, Gauge, Sample};

/// The pins of a [`CrateHx711`]. They live apart from it because the `hx711` crate never gives
/// back what it is handed.
#[derive(Debug)]
pub struct GuardedPins<I, O, D, C> {
    pins: RefCell<TimedPins<I, O, C>>,
    delay: RefCell<D>,
    /// Set while the crate spins on DOUT.
    deadline_us: Cell<Option<u64>>,
    /// Set before a reset, whose pulse is meant to be long.
    next_pulse_resets: Cell<bool>,
}

impl<I: InputPin, O: OutputPin, D: DelayNs, C: Clock> GuardedPins<I, O, D, C> {
    /// Touches no pin.
    pub fn new(data: I, clock_pin: O, delay: D, clock: C) -> Self {
        Self {
            pins: RefCell::new(TimedPins::new(data, clock_pin, clock)),
            delay: RefCell::new(delay),
            deadline_us: Cell::new(None),
            next_pulse_resets: Cell::new(false),
        }
    }

    /// Gives back the data pin, the clock pin, the delay and the clock.
    pub fn release(self) -> (I, O, D, C) {
        let pins = self.pins.into_inner();
        (pins.data, pins.clock_pin, self.delay.into_inner(), pins.clock)
    }

    fn now_us(&self) -> u64 {
        self.pins.borrow_mut().clock.now_us()
    }
}

/// Stands in for both pins and the delay. A pin error is the only way out of the crate's loops.
struct Guard<'a, I, O, D, C>(&'a GuardedPins<I, O, D, C>);

#[derive(Debug)]
struct Escape(Error);

impl digital::Error for Escape {
    fn kind(&self) -> digital::ErrorKind {
        digital::ErrorKind::Other
    }
}

impl<I, O, D, C> ErrorType for Guard<'_, I, O, D, C> {
    type Error = Escape;
}

impl<I: InputPin, O: OutputPin, D: DelayNs, C: Clock> InputPin for Guard<'_, I, O, D, C> {
    fn is_high(&mut self) -> Result<bool, Escape> {
        if self.0.deadline_us.get().is_some_and(|deadline_us| self.0.now_us() > deadline_us) {
            return Err(Escape(Error::NotResponding));
        }
        self.0.pins.borrow_mut().data_is_high().map_err(Escape)
    }

    fn is_low(&mut self) -> Result<bool, Escape> {
        self.is_high().map(|high| !high)
    }
}

impl<I: InputPin, O: OutputPin, D: DelayNs, C: Clock> OutputPin for Guard<'_, I, O, D, C> {
    fn set_low(&mut self) -> Result<(), Escape> {
        self.0.pins.borrow_mut().fall().map_err(Escape)
    }

    fn set_high(&mut self) -> Result<(), Escape> {
        let mut pins = self.0.pins.borrow_mut();
        if self.0.next_pulse_resets.take() { pins.power_down() } else { pins.rise() }
            .map_err(Escape)
    }
}

impl<I, O, D: DelayNs, C> DelayNs for Guard<'_, I, O, D, C> {
    fn delay_ns(&mut self, ns: u32) {
        self.0.delay.borrow_mut().delay_ns(ns);
    }
}

type Driver<G> = hx711::Hx711<G, G, G>;
type Running<G> = (Driver<G>, Watch);

/// An HX711 read by the `hx711` crate. The first read, and the first after an error, reset the
/// chip and block until it converts, for a second at most.
pub struct CrateHx711<'a, I, O, D, C> {
    pins: &'a GuardedPins<I, O, D, C>,
    gain: Gain,
    rate: Rate,
    running: Option<Running<Guard<'a, I, O, D, C>>>,
}

impl<'a, I: InputPin, O: OutputPin, D: DelayNs, C: Clock> CrateHx711<'a, I, O, D, C> {
    /// Touches no pin.
    pub fn new(pins: &'a GuardedPins<I, O, D, C>, gain: Gain, rate: Rate) -> Self {
        Self { pins, gain, rate, running: None }
    }

    fn reset(&self) -> Result<Running<Guard<'a, I, O, D, C>>, Error> {
        let pins = self.pins;
        let began_us = pins.now_us();
        pins.deadline_us.set(Some(began_us + SILENCE_US));
        pins.next_pulse_resets.set(true);
        let driver = Driver::new(Guard(pins), Guard(pins), Guard(pins));
        pins.deadline_us.set(None);
        let mut driver = driver.map_err(escaped)?;

        // The crate has just read a frame, so DOUT must be high. `set_mode` then stores the mode
        // without clocking anything, and the next frame sends it.
        let mode = match self.gain {
            Gain::A128 => hx711::Mode::ChAGain128,
            Gain::B32 => hx711::Mode::ChBGain32,
            Gain::A64 => hx711::Mode::ChAGain64,
        };
        match driver.set_mode(mode) {
            Err(nb::Error::WouldBlock) => {
                Ok((driver, Watch::after_reset(self.gain, self.rate, began_us)))
            }
            Err(nb::Error::Other(error)) => Err(escaped(error)),
            Ok(()) => Err(Error::DataStuckLow),
        }
    }

    fn step(&mut self) -> nb::Result<Sample, Error> {
        let Some((driver, watch)) = &mut self.running else {
            self.running = Some(self.reset()?);
            return Err(nb::Error::WouldBlock);
        };
        let began_us = self.pins.now_us();
        let counts = match driver.retrieve() {
            Ok(counts) => counts,
            Err(nb::Error::WouldBlock) => return Err(watch.not_ready(began_us)),
            Err(nb::Error::Other(error)) => return Err(escaped(error).into()),
        };
        let data_rose = self.pins.pins.borrow_mut().data_is_high()?;
        Ok(watch.frame(counts, data_rose, began_us, self.pins.now_us())?)
    }
}

fn escaped(error: hx711::Error<Escape, Escape>) -> Error {
    let (hx711::Error::Input(Escape(error)) | hx711::Error::Output(Escape(error))) = error;
    error
}

impl<I: InputPin, O: OutputPin, D: DelayNs, C: Clock> Gauge for CrateHx711<'_, I, O, D, C> {
    fn read(&mut self) -> nb::Result<Sample, Error> {
        let outcome = self.step();
        if needs_reset(&outcome) {
            self.running = None;
        }
        outcome
    }
}
