//! A number that differs after every restart. The chip has no random number generator.

use core::mem::MaybeUninit;

const WORDS: usize = 64;

/// RAM powers up with noise in it, and keeps its contents through a reset.
#[unsafe(link_section = ".uninit.boot_id")]
static mut LEFT_OVER: MaybeUninit<[u32; WORDS]> = MaybeUninit::uninit();

pub fn next() -> u32 {
    let words = (&raw mut LEFT_OVER).cast::<u32>();
    // Each step can be undone, so a change in one word always changes the result.
    let id = (0..WORDS).fold(0, |hash: u32, index| {
        // SAFETY: within the array, which nothing else uses.
        let word = unsafe { load(words.add(index)) };
        (hash.rotate_left(5) ^ word).wrapping_mul(0x9E37_79B1)
    });
    // SAFETY: as above.
    unsafe { words.write_volatile(load(words).wrapping_add(1)) };
    id
}

/// Rust may not read memory that it has never written, but the processor may.
unsafe fn load(address: *const u32) -> u32 {
    let word;
    // SAFETY: the caller gives an aligned address in RAM.
    unsafe {
        core::arch::asm!("ldr {}, [{}]", out(reg) word, in(reg) address, options(nostack, readonly))
    };
    word
}
