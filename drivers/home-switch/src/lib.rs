#![doc = include_str!("../README.md")]
#![no_std]

mod debounce;
mod homing;
mod switch;

pub use debounce::{Debouncer, Level};
pub use homing::{Home, Homing, HomingError, Plan, Progress};
pub use switch::{Contact, Output, Switch};
