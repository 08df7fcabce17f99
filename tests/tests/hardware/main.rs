//! The hardware back ends, as far as they run without hardware. The ignored tests need a cross build
//! or an emulator: `.ci/hardware` provides those, and runs them.
#![cfg(unix)]

mod absent;
mod instruments;
mod interrupted;
mod pin_tables;
mod served;
mod signals;
mod support;

/// `.ci/run` tells these from the other ignored tests by this name.
mod emulated {
    mod aarch64;
    mod firmware;
    mod packages;
    mod pico;
    mod renode;
    mod wine;
}
