//! Pins, by the numbers of `twinbench_protocol::nucleo`.

use core::convert::Infallible;

use embedded_hal::digital::{ErrorType, InputPin, OutputPin};
use stm32_metapac::gpio::Gpio;
use stm32_metapac::gpio::vals::{Idr, Moder, Ospeedr, Ot, Pupdr};
use stm32_metapac::{GPIOA, GPIOB, GPIOC};
use twinbench_protocol::config::Port;

/// Only the main loop sets pins up, so its changes to shared registers need no lock.
#[derive(Clone, Copy)]
pub struct Pin(pub Port);

impl Pin {
    fn bank(self) -> Gpio {
        match self.0 / 16 {
            0 => GPIOA,
            1 => GPIOB,
            _ => GPIOC,
        }
    }

    fn line(self) -> usize {
        usize::from(self.0 % 16)
    }

    pub fn set(self, high: bool) {
        self.bank().bsrr().write(|register| {
            register.set_bs(self.line(), high);
            register.set_br(self.line(), !high);
        });
    }

    pub fn level(self) -> bool {
        self.bank().idr().read().idr(self.line()) == Idr::HIGH
    }

    pub fn set_mode(self, mode: Moder) {
        self.bank().moder().modify(|modes| modes.set_moder(self.line(), mode));
    }

    fn pull(self, pull: Pupdr) {
        self.bank().pupdr().modify(|pulls| pulls.set_pupdr(self.line(), pull));
    }

    /// It starts low.
    pub fn make_output(self) {
        self.set(false);
        self.set_mode(Moder::OUTPUT);
    }

    pub fn make_input(self, pull: Pupdr) {
        self.pull(pull);
        self.set_mode(Moder::INPUT);
    }

    pub fn make_open_drain(self) {
        self.bank().otyper().modify(|types| types.set_ot(self.line(), Ot::OPEN_DRAIN));
    }

    /// Hands the pin to a peripheral, by the data sheet's alternate function number.
    pub fn connect(self, function: u8, pull: Pupdr) {
        let (bank, line) = (self.bank(), self.line());
        bank.afr(line / 8).modify(|functions| functions.set_afr(line % 8, function));
        bank.ospeedr().modify(|speeds| speeds.set_ospeedr(line, Ospeedr::MEDIUM_SPEED));
        self.pull(pull);
        self.set_mode(Moder::ALTERNATE);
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
