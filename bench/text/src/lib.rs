#![doc = include_str!("../README.md")]

mod encoding;
mod escape;
pub mod units;

pub use encoding::{Encoding, decode, decode_line};
pub use escape::{plain, printable, safe};
