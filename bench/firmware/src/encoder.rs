//! Timers in encoder mode.

use core::convert::Infallible;

use stm32_metapac::gpio::vals::Pupdr;
use stm32_metapac::timer::TimGp16;
use stm32_metapac::timer::vals::{CcmrInputCcs, FilterValue, Sms};
use stm32_metapac::{RCC, TIM1, TIM3, TIM4, TIM5};
use twinbench_protocol::config::Port;
use twinbench_traits::Counter;

use crate::gpio::Pin;

/// Counts all four edges of a line, up when A leads B.
pub struct Timer(TimGp16);

impl Timer {
    pub fn open(number: Port, pins: [Port; 2]) -> Option<Self> {
        let (address, function) = match number {
            1 => (TIM1.as_ptr(), 1),
            3 => (TIM3.as_ptr(), 2),
            4 => (TIM4.as_ptr(), 2),
            5 => (TIM5.as_ptr(), 2),
            _ => return None,
        };
        RCC.apb2enr().modify(|clocks| clocks.set_tim1en(true));
        RCC.apb1enr().modify(|clocks| {
            clocks.set_tim3en(true);
            clocks.set_tim4en(true);
            clocks.set_tim5en(true);
        });
        crate::clock::await_bus_clock();
        for pin in pins {
            Pin(pin).connect(function, Pupdr::PULL_UP);
        }

        // SAFETY: all four have the registers of a 16-bit general-purpose timer at the same offsets.
        let timer = unsafe { TimGp16::from_ptr(address) };
        timer.ccmr_input(0).write(|inputs| {
            for channel in 0..2 {
                // The register crate's name for "the channel's own pin".
                inputs.set_ccs(channel, CcmrInputCcs::TI4);
                // Passes over spikes of up to 32 clocks: 0.2 µs on TIM1, 0.4 µs on the others.
                inputs.set_icf(channel, FilterValue::FDTS_DIV4_N8);
            }
        });
        timer.smcr().write(|slave| slave.set_sms(Sms::ENCODER_MODE_3));
        timer.arr().write(|register| register.set_arr(u16::MAX));
        timer.cr1().write(|control| control.set_cen(true));
        Some(Self(timer))
    }
}

impl Counter for Timer {
    type Error = Infallible;

    fn width_bits(&self) -> u32 {
        16
    }

    fn count(&mut self) -> Result<u32, Infallible> {
        Ok(self.0.cnt().read().cnt().into())
    }
}
