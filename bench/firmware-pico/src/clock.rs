//! The tick, time stamps and short waits.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use cortex_m::peripheral::SYST;
use cortex_m::peripheral::syst::SystClkSource;
use cortex_m_rt::exception;
use embedded_hal::delay::DelayNs;
use twinbench_protocol::TICK_US;
use twinbench_traits::Clock;

use crate::registers::{self, block, chip};

pub const CORE_MHZ: u32 = 200;
/// A turn of `cortex_m::asm::delay`'s loop takes three cycles.
const NS_PER_COUNT: u32 = 3 * 1000 / CORE_MHZ;

static TICK_IS_DUE: AtomicBool = AtomicBool::new(false);

pub fn start(mut ticker: SYST) {
    registers::restart(block::TIMER);
    // The timer would otherwise stand still after a probe has halted the other core.
    chip().TIMER.dbgpause().write(|pause| pause.dbg0().clear_bit().dbg1().clear_bit());
    ticker.set_clock_source(SystClkSource::Core);
    ticker.set_reload(CORE_MHZ * TICK_US - 1);
    ticker.clear_current();
    ticker.enable_interrupt();
    ticker.enable_counter();
}

#[exception]
fn SysTick() {
    TICK_IS_DUE.store(true, Relaxed);
}

pub fn tick_is_due() -> bool {
    TICK_IS_DUE.load(Relaxed)
}

pub fn take_tick() -> bool {
    let is_due = tick_is_due();
    if is_due {
        TICK_IS_DUE.store(false, Relaxed);
    }
    is_due
}

/// Wraps after 71 minutes.
pub fn short_us() -> u32 {
    chip().TIMER.timerawl().read().bits()
}

pub struct Uptime;

impl Clock for Uptime {
    fn now_us(&mut self) -> u64 {
        // Reading the low half latches the high one.
        let low = chip().TIMER.timelr().read().bits();
        u64::from(chip().TIMER.timehr().read().bits()) << 32 | u64::from(low)
    }
}

pub struct Spin;

impl DelayNs for Spin {
    fn delay_ns(&mut self, ns: u32) {
        cortex_m::asm::delay(ns.div_ceil(NS_PER_COUNT));
    }

    /// With no division, which takes this core most of a microsecond.
    fn delay_us(&mut self, us: u32) {
        cortex_m::asm::delay(us.saturating_mul(1000_u32.div_ceil(NS_PER_COUNT)));
    }
}

#[derive(Clone, Copy, Debug)]
pub struct TimedOut;

#[derive(Clone, Copy)]
pub struct Deadline {
    began_us: u32,
    patience_us: u32,
}

impl Deadline {
    pub fn after_us(patience_us: u32) -> Self {
        Self { began_us: short_us(), patience_us }
    }

    pub fn wait(self, mut is_done: impl FnMut() -> bool) -> Result<(), TimedOut> {
        while !is_done() {
            if short_us().wrapping_sub(self.began_us) > self.patience_us {
                return Err(TimedOut);
            }
        }
        Ok(())
    }
}
