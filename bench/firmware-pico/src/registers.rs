//! The peripherals that the ports share. Only the main loop uses them, so they need no lock.

use rp2040_hal::pac;

/// The reset controller's bits.
pub mod block {
    pub const ADC: u32 = 1 << 0;
    pub const I2C1: u32 = 1 << 4;
    pub const IO_BANK0: u32 = 1 << 5;
    pub const PADS_BANK0: u32 = 1 << 8;
    pub const PIO0: u32 = 1 << 10;
    pub const PWM: u32 = 1 << 14;
    pub const SPI0: u32 = 1 << 16;
    pub const TIMER: u32 = 1 << 21;
}

/// A block leaves its reset within a few cycles of its own clock.
const MOST_RESET_POLLS: u32 = 1000;

pub fn chip() -> pac::Peripherals {
    // SAFETY: each block is used by one module, and by no interrupt but the one that halts.
    unsafe { pac::Peripherals::steal() }
}

/// Returns blocks to their state at power-on.
pub fn restart(blocks: u32) {
    let resets = chip().RESETS;
    for held in [blocks, 0] {
        // SAFETY: the bits are those of `block`.
        resets.reset().modify(|old, new| unsafe { new.bits(old.bits() & !blocks | held) });
    }
    _ = (0..MOST_RESET_POLLS).any(|_| resets.reset_done().read().bits() & blocks == blocks);
}
