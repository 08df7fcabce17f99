//! The hardware back ends, as far as they run without hardware. The ignored tests need a cross build
//! or an emulator: `.ci/hardware` provides those, and runs them.
#![cfg(unix)]

mod aarch64;
mod absent;
mod firmware;
mod pin_tables;
mod renode;
mod served;
mod signals;
mod support;
