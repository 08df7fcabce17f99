//! All slices count in step, so that every motor's ripple has the period that the ADC averages over.

use core::convert::Infallible;

use embedded_hal::delay::DelayNs;
use embedded_hal::pwm::{ErrorType, SetDutyCycle};
use rp2040_hal::pac::io_bank0::gpio::gpio_ctrl::FUNCSEL_A as Function;
use twinbench_controller::Pull;
use twinbench_protocol::PWM_HZ;
use twinbench_protocol::board::pico::PWM_CHANNELS;

use crate::clock::{CORE_MHZ, Spin};
use crate::gpio::Pin;
use crate::registers::{self, block, chip};

const PERIOD_US: u32 = 1_000_000 / PWM_HZ;
const PERIOD_COUNTS: u16 = (CORE_MHZ * PERIOD_US) as u16;

pub fn restart() {
    registers::restart(block::PWM);
    let pwm = chip().PWM;
    // SAFETY: any top is valid, and there are eight slices.
    unsafe {
        pwm.ch_iter().for_each(|slice| slice.top().write(|it| it.top().bits(PERIOD_COUNTS - 1)));
        pwm.en().write(|slices| slices.bits(0xFF));
    }
}

pub struct Channel(u8);

impl Channel {
    pub fn open(pin: Pin) -> Self {
        let mut channel = Self(pin.0 % PWM_CHANNELS);
        let Ok(()) = channel.set_duty_cycle(0);
        // An earlier duty stays in force until the period ends.
        Spin.delay_us(PERIOD_US);
        pin.make_output(false);
        pin.connect(Function::PWM, Some(Pull::Down));
        channel
    }
}

impl ErrorType for Channel {
    type Error = Infallible;
}

impl SetDutyCycle for Channel {
    fn max_duty_cycle(&self) -> u16 {
        PERIOD_COUNTS
    }

    fn set_duty_cycle(&mut self, duty: u16) -> Result<(), Infallible> {
        let is_a = self.0.is_multiple_of(2);
        // SAFETY: any level is valid.
        chip().PWM.ch(usize::from(self.0 / 2)).cc().modify(|_, levels| unsafe {
            if is_a { levels.a().bits(duty) } else { levels.b().bits(duty) }
        });
        Ok(())
    }
}
