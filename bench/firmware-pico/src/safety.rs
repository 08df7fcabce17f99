//! What holds when the controller does not: the safe state, the watchdog, and the fault handlers.

use cortex_m_rt::{ExceptionFrame, exception};
use rp2040_hal::Watchdog;
use rp2040_hal::fugit::MicrosDurationU32;
use rp2040_hal::watchdog::ScratchRegister;
use twinbench_protocol::board::pico::PINS;

use crate::gpio::Pin;
use crate::registers::{self, block, chip};

const WATCHDOG_MS: u32 = 50;

/// Holds every output low, and leaves every other pin as a reset does: pulled down.
pub fn outputs_off() {
    let pads = block::IO_BANK0 | block::PADS_BANK0;
    if chip().RESETS.reset_done().read().bits() & pads != pads {
        registers::restart(pads);
    }
    PINS.map(Pin).into_iter().for_each(Pin::make_safe);
}

/// Returns a number that differs after every restart.
pub fn start_watchdog(watchdog: &mut Watchdog) -> u32 {
    // A probe that halts the core, as flashing does, must not be reset meanwhile.
    watchdog.pause_on_debug(true);
    watchdog.start(MicrosDurationU32::millis(WATCHDOG_MS));
    // The scratch register outlives the watchdog's reset, and the ring oscillator's noise tells
    // one loss of power from the next.
    let noise =
        |bits: u32, _| bits << 1 | u32::from(chip().ROSC.randombit().read().randombit().bit());
    let boot_id = match watchdog.read_scratch(ScratchRegister::Scratch0) {
        0 => (0..32).fold(0, noise) >> 1 | 1,
        last => last.wrapping_add(1),
    };
    watchdog.write_scratch(ScratchRegister::Scratch0, boot_id);
    boot_id
}

/// The watchdog then restarts the board.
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

#[exception]
unsafe fn DefaultHandler(_: i16) -> ! {
    halt()
}
