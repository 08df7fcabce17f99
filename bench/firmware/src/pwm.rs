//! TIM8's four channels. Centre-aligned pulses let the ADC sample where the ripple is at its mean.

use core::convert::Infallible;

use embedded_hal::delay::DelayNs;
use embedded_hal::pwm::{ErrorType, SetDutyCycle};
use stm32_metapac::gpio::vals::Pupdr;
use stm32_metapac::timer::vals::{Cms, Mms, Ocm, Ossi};
use stm32_metapac::{RCC, TIM8};
use twinbench_protocol::nucleo::PWM_PINS;

use crate::clock::{self, CORE_MHZ, Spin};
use crate::gpio::Pin;

const PERIOD_US: u32 = 50;
/// The counter runs up to this and down again.
const TOP: u16 = (CORE_MHZ * PERIOD_US / 2) as u16;
const FUNCTION: u8 = 3;

/// Starts the timer, with no pin connected.
pub fn start() {
    RCC.apb2enr().modify(|clocks| clocks.set_tim8en(true));
    clock::await_bus_clock();
    TIM8.arr().write(|register| register.set_arr(TOP));
    for channel in 0..PWM_PINS.len() {
        TIM8.ccmr_output(channel / 2).modify(|modes| {
            modes.set_ocm(channel % 2, Ocm::PWM_MODE1);
            modes.set_ocpe(channel % 2, true);
        });
        TIM8.ccer().modify(|enables| enables.set_cce(channel, true));
    }
    // Both turning points start the ADC.
    TIM8.cr2().write(|control| control.set_mms(Mms::UPDATE));
    TIM8.bdtr().write(|outputs| {
        // While a probe halts the core, the pins go low instead of floating.
        outputs.set_ossi(Ossi::IDLE_LEVEL);
        outputs.set_moe(true);
    });
    TIM8.cr1().write(|control| control.set_cms(Cms::CENTER_ALIGNED1));
    TIM8.cr1().modify(|control| control.set_cen(true));
}

pub struct Channel(usize);

impl Channel {
    /// `index` is into [`PWM_PINS`].
    pub fn open(index: usize) -> Self {
        let mut channel = Self(index);
        let Ok(()) = channel.set_duty_cycle(0);
        // The last duty stays in force until the next turning point.
        Spin.delay_us(PERIOD_US);
        Pin(PWM_PINS[index]).connect(FUNCTION, Pupdr::PULL_DOWN);
        channel
    }
}

impl ErrorType for Channel {
    type Error = Infallible;
}

impl SetDutyCycle for Channel {
    fn max_duty_cycle(&self) -> u16 {
        TOP
    }

    fn set_duty_cycle(&mut self, duty: u16) -> Result<(), Infallible> {
        // Only a value beyond the top holds the pin high without a notch.
        let compare = if duty >= TOP { TOP + 1 } else { duty };
        TIM8.ccr(self.0).write(|register| register.set_ccr(compare));
        Ok(())
    }
}
