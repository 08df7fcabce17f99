//! Hands out the ports of `twinbench_protocol::nucleo`, each once.

use stm32_metapac::gpio::vals::Pupdr;
use twinbench_controller::{Absent, Board, Pull};
use twinbench_protocol::config::Port;
use twinbench_protocol::nucleo::{ANALOG_PINS, DIGITAL_PINS, ENCODER_TIMERS, I2C_BUS, PWM_PINS};
use twinbench_protocol::{Home, PortError};

use crate::clock::{Spin, Uptime};
use crate::gpio::Pin;
use crate::{adc, clock, encoder, i2c, pwm, safety};

pub struct Nucleo {
    boot_id: u32,
    /// A bit for each pin that is in use.
    taken: u64,
    /// Of the ADC, once its reference has been measured.
    volts_per_code: Option<f32>,
}

impl Nucleo {
    pub fn new(boot_id: u32) -> Self {
        Self { boot_id, taken: 0, volts_per_code: None }
    }

    /// Returns the pin's place in `table`.
    fn claim(&mut self, pin: Port, table: &[Port]) -> Result<usize, PortError> {
        let index = table.iter().position(|known| *known == pin).ok_or(PortError::NoSuchPort)?;
        if self.taken >> pin & 1 == 1 {
            return Err(PortError::InUse);
        }
        self.taken |= 1 << pin;
        Ok(index)
    }
}

impl Board for Nucleo {
    type Clock = Uptime;
    type Delay = Spin;
    type Output = Pin;
    type Input = Pin;
    type Pwm = pwm::Channel;
    type Counter = encoder::Timer;
    type Edges = Absent;
    type Analog = adc::Channel;
    type I2c = i2c::Bus;
    type Spi = Absent;

    fn home(&self) -> Home {
        Home::Nucleo
    }

    fn boot_id(&self) -> u32 {
        self.boot_id
    }

    /// Every configuration begins with this.
    fn reclaim_ports(&mut self) {
        safety::outputs_off();
        self.volts_per_code = adc::restart();
        i2c::restart();
        self.taken = 0;
    }

    fn fallback_clock(&self) -> Option<f32> {
        clock::fallback_tolerance()
    }

    fn clock(&self) -> Uptime {
        Uptime
    }

    fn delay(&self) -> Spin {
        Spin
    }

    fn output(&mut self, pin: Port) -> Result<Pin, PortError> {
        self.claim(pin, &DIGITAL_PINS)?;
        Pin(pin).make_output();
        Ok(Pin(pin))
    }

    fn input(&mut self, pin: Port, pull: Pull) -> Result<Pin, PortError> {
        self.claim(pin, &DIGITAL_PINS)?;
        Pin(pin).make_input(if pull == Pull::Up { Pupdr::PULL_UP } else { Pupdr::PULL_DOWN });
        Ok(Pin(pin))
    }

    fn pwm(&mut self, pin: Port) -> Result<pwm::Channel, PortError> {
        self.claim(pin, &PWM_PINS).map(pwm::Channel::open)
    }

    fn counter(&mut self, timer: Port) -> Result<encoder::Timer, PortError> {
        let found = ENCODER_TIMERS.into_iter().find(|(known, _)| *known == timer);
        let (_, pins) = found.ok_or(PortError::NoSuchPort)?;
        self.claim(pins[0], &pins)?;
        encoder::Timer::open(timer, pins).ok_or(PortError::NoSuchPort)
    }

    fn edges(&mut self, _: Port, _: Port) -> Result<Absent, PortError> {
        Err(PortError::NoSuchPort)
    }

    fn analog(&mut self, pin: Port) -> Result<adc::Channel, PortError> {
        let index = self.claim(pin, &ANALOG_PINS.map(|(pin, _)| pin))?;
        Ok(adc::Channel {
            index,
            volts_per_code: self.volts_per_code.ok_or(PortError::Unavailable)?,
        })
    }

    fn i2c(&mut self, bus: Port) -> Result<i2c::Bus, PortError> {
        if bus == I2C_BUS.0 { Ok(i2c::Bus) } else { Err(PortError::NoSuchPort) }
    }

    fn spi(&mut self, _: Port) -> Result<Absent, PortError> {
        Err(PortError::NoSuchPort)
    }
}
