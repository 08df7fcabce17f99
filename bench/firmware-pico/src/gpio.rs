//! Pins, by their GP numbers.

use core::convert::Infallible;

use embedded_hal::digital::{ErrorType, InputPin, OutputPin};
use rp2040_hal::pac::io_bank0::gpio::gpio_ctrl::FUNCSEL_A as Function;
use twinbench_controller::Pull;
use twinbench_protocol::config::Port;

use crate::registers::chip;

#[derive(Clone, Copy)]
pub struct Pin(pub Port);

impl Pin {
    fn mask(self) -> u32 {
        1 << self.0
    }

    pub fn set(self, high: bool) {
        let lines = chip().SIO;
        // SAFETY: any set of pins is valid.
        unsafe {
            match high {
                true => lines.gpio_out_set().write(|it| it.bits(self.mask())),
                false => lines.gpio_out_clr().write(|it| it.bits(self.mask())),
            };
        }
    }

    pub fn drive(self, is_driven: bool) {
        let lines = chip().SIO;
        // SAFETY: as above.
        unsafe {
            match is_driven {
                true => lines.gpio_oe_set().write(|it| it.bits(self.mask())),
                false => lines.gpio_oe_clr().write(|it| it.bits(self.mask())),
            };
        }
    }

    pub fn level(self) -> bool {
        chip().SIO.gpio_in().read().bits() & self.mask() != 0
    }

    /// Hands the pin to a peripheral. Without a pull, it is left to the ADC alone.
    pub fn connect(self, function: Function, pull: Option<Pull>) {
        chip().PADS_BANK0.gpio(self.0.into()).write(|pad| {
            pad.ie().bit(pull.is_some()).od().bit(pull.is_none());
            pad.pue().bit(pull == Some(Pull::Up)).pde().bit(pull == Some(Pull::Down))
        });
        let control = chip().IO_BANK0;
        control.gpio(self.0.into()).gpio_ctrl().write(|it| it.funcsel().variant(function));
    }

    pub fn make_output(self, high: bool) {
        self.set(high);
        self.drive(true);
        self.connect(Function::SIO, Some(Pull::Down));
    }

    pub fn make_input(self, pull: Pull) {
        self.drive(false);
        self.connect(Function::SIO, Some(pull));
    }

    /// One that was an output is driven low, which is quicker than its pull-down. No other is driven,
    /// since something else may be.
    pub fn make_safe(self) {
        self.set(false);
        self.connect(Function::SIO, Some(Pull::Down));
    }
}

impl ErrorType for Pin {
    type Error = Infallible;
}

impl OutputPin for Pin {
    fn set_low(&mut self) -> Result<(), Infallible> {
        self.set(false);
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        self.set(true);
        Ok(())
    }
}

impl InputPin for Pin {
    fn is_high(&mut self) -> Result<bool, Infallible> {
        Ok(self.level())
    }

    fn is_low(&mut self) -> Result<bool, Infallible> {
        Ok(!self.level())
    }
}
