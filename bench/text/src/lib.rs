#![doc = include_str!("../README.md")]

mod encoding;

pub use encoding::{Encoding, decode, decode_line};
