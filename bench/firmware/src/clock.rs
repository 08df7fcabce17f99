//! The system clock, the tick, and the time.

use core::cell::Cell;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use cortex_m::interrupt::{self, Mutex};
use cortex_m::peripheral::syst::SystClkSource;
use embedded_hal::delay::DelayNs;
use stm32_metapac::flash::vals::Latency;
use stm32_metapac::pwr::vals::Vos;
use stm32_metapac::rcc::vals::{Pllm, Plln, Pllp, Pllq, Pllsrc, Ppre, Sw};
use stm32_metapac::{FLASH, PWR, RCC, TIM2};
use twinbench_protocol::TICK_US;
use twinbench_traits::Clock;

/// The core, and the timers on APB2.
pub const CORE_MHZ: u32 = 168;
/// USART2 and I2C1. This bus's timers run twice as fast.
pub const APB1_MHZ: u32 = 42;

static TICK_DUE: AtomicBool = AtomicBool::new(false);
static LAST_US: Mutex<Cell<u64>> = Mutex::new(Cell::new(0));

/// The internal oscillator's, at room temperature.
const INTERNAL_TOLERANCE: f32 = 0.01;

/// How far the clock may be off, if it runs on the internal oscillator.
pub fn fallback_tolerance() -> Option<f32> {
    (RCC.pllcfgr().read().pllsrc() == Pllsrc::HSI).then_some(INTERNAL_TOLERANCE)
}

pub fn start() {
    start_pll();

    RCC.apb1enr().modify(|clocks| clocks.set_tim2en(true));
    await_bus_clock();
    TIM2.psc().write_value(2 * APB1_MHZ as u16 - 1);
    TIM2.egr().write(|events| events.set_ug(true));
    TIM2.cr1().write(|control| control.set_cen(true));

    // SAFETY: nothing else uses SysTick.
    let mut systick = unsafe { cortex_m::Peripherals::steal() }.SYST;
    systick.set_clock_source(SystClkSource::Core);
    systick.set_reload(CORE_MHZ * TICK_US - 1);
    systick.clear_current();
    systick.enable_interrupt();
    systick.enable_counter();
}

fn start_pll() {
    RCC.apb1enr().modify(|clocks| clocks.set_pwren(true));
    await_bus_clock();
    PWR.cr1().modify(|power| power.set_vos(Vos::SCALE1));

    // The ST-LINK passes its crystal's 8 MHz on. Without it, the internal 16 MHz is good to 1 %.
    RCC.cr().modify(|control| control.set_hsebyp(true));
    RCC.cr().modify(|control| control.set_hseon(true));
    let external = becomes_true(|| RCC.cr().read().hserdy());
    RCC.cr().modify(|control| {
        control.set_hseon(external);
        control.set_csson(external);
    });

    // 2 MHz × 168 / 2.
    RCC.pllcfgr().modify(|pll| {
        pll.set_pllsrc(if external { Pllsrc::HSE } else { Pllsrc::HSI });
        pll.set_pllm(if external { Pllm::DIV4 } else { Pllm::DIV8 });
        pll.set_plln(Plln::MUL168);
        pll.set_pllp(Pllp::DIV2);
        pll.set_pllq(Pllq::DIV7);
    });
    RCC.cr().modify(|control| control.set_pllon(true));
    assert!(becomes_true(|| RCC.cr().read().pllrdy()));

    FLASH.acr().write(|flash| {
        flash.set_latency(Latency::WS5);
        flash.set_prften(true);
        flash.set_icen(true);
        flash.set_dcen(true);
    });
    // Reading it back makes sure that the wait states hold before the clock rises.
    FLASH.acr().read();
    RCC.cfgr().modify(|tree| {
        tree.set_ppre1(Ppre::DIV4);
        tree.set_ppre2(Ppre::DIV2);
    });
    RCC.cfgr().modify(|tree| tree.set_sw(Sw::PLL1_P));
    assert!(becomes_true(|| RCC.cfgr().read().sws() == Sw::PLL1_P));
}

/// Waits 100 ms or a little more at the 16 MHz of reset, before there is a timer.
fn becomes_true(condition: impl Fn() -> bool) -> bool {
    (0..1000).any(|_| {
        crate::safety::feed_watchdog();
        spin(1600);
        condition()
    })
}

/// A peripheral ignores writes for a few cycles after its clock is enabled (an erratum).
pub fn await_bus_clock() {
    cortex_m::asm::dsb();
    spin(8);
}

fn spin(cycles: u32) {
    // Each turn of this loop takes a Cortex-M4 three cycles.
    cortex_m::asm::delay(cycles.div_ceil(3));
}

#[cortex_m_rt::exception]
fn SysTick() {
    TICK_DUE.store(true, Relaxed);
}

pub fn tick_is_due() -> bool {
    TICK_DUE.load(Relaxed)
}

/// Ticks that were missed are not made up.
pub fn take_tick() -> bool {
    TICK_DUE.swap(false, Relaxed)
}

/// TIM2, extended to 64 bits. It wraps in 71 minutes, and every tick reads it.
pub struct Uptime;

impl Clock for Uptime {
    fn now_us(&mut self) -> u64 {
        interrupt::free(|section| {
            let last_us = LAST_US.borrow(section);
            let passed_us = TIM2.cnt().read().wrapping_sub(last_us.get() as u32);
            last_us.set(last_us.get() + u64::from(passed_us));
            last_us.get()
        })
    }
}

/// A moment at which to stop waiting.
#[derive(Clone, Copy)]
pub struct Deadline {
    began_us: u32,
    patience_us: u32,
}

impl Deadline {
    pub fn after_us(patience_us: u32) -> Self {
        Self { began_us: TIM2.cnt().read(), patience_us }
    }

    /// Polls until there is a value. It looks once more after the deadline, in case an interrupt
    /// took the time.
    pub fn wait<T>(self, mut poll: impl FnMut() -> Option<T>) -> Option<T> {
        loop {
            let passed = TIM2.cnt().read().wrapping_sub(self.began_us) > self.patience_us;
            let value = poll();
            if value.is_some() || passed {
                return value;
            }
        }
    }
}

pub struct Spin;

impl DelayNs for Spin {
    fn delay_ns(&mut self, ns: u32) {
        spin(ns.div_ceil(1000) * CORE_MHZ);
    }
}
