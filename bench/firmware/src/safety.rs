//! What holds when the controller does not: the safe state, the watchdog, and the fault handlers.

use cortex_m_rt::{ExceptionFrame, exception};
use stm32_metapac::gpio::vals::Pupdr;
use stm32_metapac::iwdg::vals::{Key, Pr};
use stm32_metapac::{DBGMCU, IWDG, RCC};
use twinbench_protocol::nucleo::{DIGITAL_PINS, PWM_PINS};

use crate::gpio::Pin;

/// 50 ms at the nominal 32 kHz over 4, and from 34 to 94 ms over that oscillator's range.
const WATCHDOG_COUNTS: u16 = 400;

/// Holds every PWM pin low and pulls every digital pin down, whatever state they were in.
pub fn outputs_off() {
    RCC.ahb1enr().modify(|clocks| {
        clocks.set_gpioaen(true);
        clocks.set_gpioben(true);
        clocks.set_gpiocen(true);
    });
    crate::clock::await_bus_clock();
    for pin in PWM_PINS.map(Pin) {
        pin.make_output();
    }
    for pin in DIGITAL_PINS.map(Pin) {
        pin.set(false);
        pin.make_input(Pupdr::PULL_DOWN);
    }
}

pub fn start_watchdog() {
    IWDG.kr().write(|register| register.set_key(Key::START));
    IWDG.kr().write(|register| register.set_key(Key::ENABLE));
    IWDG.pr().write(|register| register.set_pr(Pr::DIVIDE_BY4));
    IWDG.rlr().write(|register| register.set_rl(WATCHDOG_COUNTS));
    feed_watchdog();

    // A probe that halts the core, as flashing does, must cut the PWM and not be reset meanwhile.
    DBGMCU.apb2fzr().modify(|frozen| frozen.set_tim8(true));
    DBGMCU.apb1fzr().modify(|frozen| frozen.set_iwdg(true));
    // The loop mostly sleeps, and a probe must still get through.
    DBGMCU.cr().modify(|debug| debug.set_dbg_sleep(true));
}

pub fn feed_watchdog() {
    IWDG.kr().write(|register| register.set_key(Key::RESET));
}

/// The watchdog then restarts the board, which the host sees by the new boot identifier.
fn halt() -> ! {
    cortex_m::interrupt::disable();
    outputs_off();
    loop {
        core::hint::spin_loop();
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    halt()
}

#[exception]
unsafe fn HardFault(_: &ExceptionFrame) -> ! {
    halt()
}

/// Among others, the loss of the board's clock.
#[exception]
unsafe fn DefaultHandler(_: i16) -> ! {
    halt()
}
