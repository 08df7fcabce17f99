//! Hands out the ports of `twinbench_protocol::board::pico`, each once.

use rp2040_hal::pac::io_bank0::gpio::gpio_ctrl::FUNCSEL_A as Function;
use twinbench_controller::{Absent, Board, Pull};
use twinbench_protocol::board::pico::{
    ANALOG_PINS, COUNTERS, I2C_BUS, PINS, PWM_CHANNELS, SPI_PINS,
};
use twinbench_protocol::config::Port;
use twinbench_protocol::{Home, PortError};

use crate::clock::{Spin, Uptime};
use crate::gpio::Pin;
use crate::{adc, encoder, i2c, pwm, safety, spi};

#[derive(Default)]
struct Taken {
    /// A bit for each.
    pins: u32,
    pwm_channels: u32,
    counters: u8,
    has_i2c: bool,
    has_spi: bool,
}

pub struct Pico {
    boot_id: u32,
    taken: Taken,
}

fn take_bit(bits: &mut u32, number: u8) -> Result<(), PortError> {
    let was_free = *bits >> number & 1 == 0;
    *bits |= 1 << number;
    was_free.then_some(()).ok_or(PortError::InUse)
}

impl Pico {
    pub fn new(boot_id: u32) -> Self {
        Self { boot_id, taken: Taken::default() }
    }

    fn claim(&mut self, pin: Port) -> Result<Pin, PortError> {
        PINS.contains(&pin).then_some(()).ok_or(PortError::NoSuchPort)?;
        take_bit(&mut self.taken.pins, pin).map(|()| Pin(pin))
    }

    fn spi_chip(
        &mut self,
        select: Port,
        reads_on_second_edge: bool,
    ) -> Result<spi::Chip, PortError> {
        if !self.taken.has_spi {
            SPI_PINS.into_iter().try_for_each(|pin| self.claim(pin).map(drop))?;
            spi::restart();
            self.taken.has_spi = true;
        }
        let select = self.claim(select)?;
        select.make_output(true);
        Ok(spi::Chip { select, reads_on_second_edge })
    }
}

impl Board for Pico {
    type Clock = Uptime;
    type Delay = Spin;
    type Output = Pin;
    type Input = Pin;
    type Pwm = pwm::Channel;
    type Counter = encoder::Machine;
    type Edges = Absent;
    type Analog = adc::Channel;
    type I2c = i2c::Bus;
    type Spi = spi::Chip;

    fn home(&self) -> Home {
        Home::Pico
    }

    fn boot_id(&self) -> u32 {
        self.boot_id
    }

    /// Every configuration begins with this.
    fn reclaim_ports(&mut self) {
        safety::outputs_off();
        // The next rig may have a sensor where this one had an output.
        PINS.into_iter().for_each(|pin| Pin(pin).drive(false));
        pwm::restart();
        encoder::restart();
        adc::restart();
        self.taken = Taken::default();
    }

    fn clock(&self) -> Uptime {
        Uptime
    }

    fn delay(&self) -> Spin {
        Spin
    }

    fn output(&mut self, pin: Port) -> Result<Pin, PortError> {
        self.claim(pin).inspect(|pin| pin.make_output(false))
    }

    fn input(&mut self, pin: Port, pull: Pull) -> Result<Pin, PortError> {
        self.claim(pin).inspect(|pin| pin.make_input(pull))
    }

    fn pwm(&mut self, pin: Port) -> Result<pwm::Channel, PortError> {
        let pin = self.claim(pin)?;
        take_bit(&mut self.taken.pwm_channels, pin.0 % PWM_CHANNELS)
            .map(|()| pwm::Channel::open(pin))
    }

    fn counter(&mut self, a: Port) -> Result<encoder::Machine, PortError> {
        let (a, machine) = (self.claim(a)?, self.taken.counters);
        self.claim(a.0 + 1)?;
        self.taken.counters =
            (machine < COUNTERS).then_some(machine + 1).ok_or(PortError::InUse)?;
        Ok(encoder::Machine::open(machine.into(), a))
    }

    fn edges(&mut self, _: Port, _: Port) -> Result<Absent, PortError> {
        Err(PortError::NoSuchPort)
    }

    fn analog(&mut self, pin: Port) -> Result<adc::Channel, PortError> {
        let found = ANALOG_PINS.into_iter().find(|(known, _)| *known == pin);
        let (_, channel) = found.ok_or(PortError::NoSuchPort)?;
        self.claim(pin)?.connect(Function::NULL, None);
        Ok(adc::Channel(channel.into()))
    }

    fn i2c(&mut self, bus: Port) -> Result<i2c::Bus, PortError> {
        (bus == I2C_BUS.0).then_some(()).ok_or(PortError::NoSuchPort)?;
        if !self.taken.has_i2c {
            I2C_BUS.1.into_iter().try_for_each(|pin| self.claim(pin).map(drop))?;
            i2c::restart();
            self.taken.has_i2c = true;
        }
        Ok(i2c::Bus)
    }

    fn spi(&mut self, chip_select: Port) -> Result<spi::Chip, PortError> {
        self.spi_chip(chip_select, false)
    }

    fn spi_in_mode_1(&mut self, chip_select: Port) -> Result<spi::Chip, PortError> {
        self.spi_chip(chip_select, true)
    }
}
