//! The board's pins and buses, with each call charged to the timeline.

use std::rc::Rc;

use embedded_hal::delay::DelayNs;
use embedded_hal::{digital, i2c, pwm, spi};
use twinbench_traits::AnalogInput;

use super::HalError;
use super::timeline::{CALL_NS, Timeline};
use crate::board;

/// A delay in virtual time.
#[derive(Clone)]
pub struct Delay(pub(super) Rc<Timeline>);

impl DelayNs for Delay {
    fn delay_ns(&mut self, ns: u32) {
        self.0.pass(ns.into());
    }

    fn delay_us(&mut self, us: u32) {
        self.0.pass(u64::from(us) * 1000);
    }

    fn delay_ms(&mut self, ms: u32) {
        self.0.pass(u64::from(ms) * 1_000_000);
    }
}

/// The virtual time since the rig was switched on.
#[derive(Clone)]
pub struct Clock(pub(super) Rc<Timeline>);

impl twinbench_traits::Clock for Clock {
    fn now_us(&mut self) -> u64 {
        self.0.pass(CALL_NS);
        self.0.now_ns() / 1000
    }
}

/// A digital output.
pub struct Output {
    time: Rc<Timeline>,
    pin: board::Output,
    is_high: bool,
}

impl Output {
    pub(super) fn new(time: Rc<Timeline>, pin: board::Output) -> Self {
        Self { time, pin, is_high: false }
    }
}

impl digital::ErrorType for Output {
    type Error = HalError;
}

impl digital::OutputPin for Output {
    fn set_low(&mut self) -> Result<(), HalError> {
        self.time.begin_call()?;
        self.pin.set(0.0);
        self.is_high = false;
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), HalError> {
        self.time.begin_call()?;
        // A driver may wait out a conversion, and clock it in with no look at the data pin first.
        if let Some(board::Sink::Converter(gauge)) = self.pin.sink {
            self.time.world.finish_conversion(gauge);
        }
        self.pin.set(1.0);
        self.is_high = true;
        Ok(())
    }
}

impl digital::StatefulOutputPin for Output {
    fn is_set_high(&mut self) -> Result<bool, HalError> {
        self.time.begin_call()?;
        Ok(self.is_high)
    }

    fn is_set_low(&mut self) -> Result<bool, HalError> {
        Ok(!self.is_set_high()?)
    }
}

/// A PWM channel. The bridge sees its mean over a period.
pub struct Pwm {
    pub(super) time: Rc<Timeline>,
    pub(super) pin: board::Output,
}

impl pwm::ErrorType for Pwm {
    type Error = HalError;
}

impl pwm::SetDutyCycle for Pwm {
    fn max_duty_cycle(&self) -> u16 {
        self.pin.max_duty_cycle()
    }

    /// More than the most is fully on, as on a timer.
    fn set_duty_cycle(&mut self, duty: u16) -> Result<(), HalError> {
        self.time.begin_call()?;
        let Ok(()) = self.pin.set_duty_cycle(duty.min(self.max_duty_cycle()));
        Ok(())
    }
}

/// A digital input.
pub struct Input {
    pub(super) time: Rc<Timeline>,
    pub(super) level: Level,
}

/// What drives an input.
pub(super) enum Level {
    Pin(board::Input),
    PhaseA(board::Quadrature),
    PhaseB(board::Quadrature),
}

impl digital::ErrorType for Input {
    type Error = HalError;
}

impl digital::InputPin for Input {
    fn is_high(&mut self) -> Result<bool, HalError> {
        self.time.begin_call()?;
        Ok(match &mut self.level {
            Level::Pin(pin) => {
                let Ok(is_high) = pin.is_high();
                is_high
            }
            Level::PhaseA(encoder) => encoder.levels().is_none_or(|(a, _)| a),
            Level::PhaseB(encoder) => encoder.levels().is_none_or(|(_, b)| b),
        })
    }

    fn is_low(&mut self) -> Result<bool, HalError> {
        Ok(!self.is_high()?)
    }
}

/// A timer in encoder mode.
pub struct Counter {
    pub(super) time: Rc<Timeline>,
    pub(super) timer: board::Quadrature,
}

impl twinbench_traits::Counter for Counter {
    type Error = HalError;

    fn width_bits(&self) -> u32 {
        self.timer.width_bits()
    }

    fn count(&mut self) -> Result<u32, HalError> {
        self.time.begin_call()?;
        let Ok(count) = self.timer.count();
        Ok(count)
    }
}

/// One channel of the board's analog-to-digital converter.
pub struct Analog {
    pub(super) time: Rc<Timeline>,
    pub(super) pin: board::Analog,
}

impl AnalogInput for Analog {
    type Error = HalError;

    fn read_volts(&mut self) -> Result<f32, HalError> {
        self.time.begin_call()?;
        let Ok(volts) = self.pin.read_volts();
        Ok(volts)
    }
}

/// A share of the I2C bus, at 400 kHz.
pub struct I2c {
    pub(super) time: Rc<Timeline>,
    pub(super) bus: board::I2cBus,
}

impl i2c::ErrorType for I2c {
    type Error = HalError;
}

impl i2c::I2c for I2c {
    fn transaction(
        &mut self,
        address: u8,
        operations: &mut [i2c::Operation<'_>],
    ) -> Result<(), HalError> {
        self.time.begin_call()?;
        self.bus.transaction(address, operations).or(Err(HalError::NoAcknowledge { address }))
    }
}

/// An SPI device with its chip select, at 4 MHz.
pub struct Spi {
    pub(super) time: Rc<Timeline>,
    pub(super) device: board::Spi,
}

impl spi::ErrorType for Spi {
    type Error = HalError;
}

impl spi::SpiDevice for Spi {
    fn transaction(&mut self, operations: &mut [spi::Operation<'_, u8>]) -> Result<(), HalError> {
        self.time.begin_call()?;
        let Ok(()) = self.device.transaction(operations);
        Ok(())
    }
}
