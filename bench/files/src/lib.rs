#![doc = include_str!("../README.md")]

mod document;
pub mod quantity;
pub mod rig;
pub mod units;

pub use document::{Document, FORMAT, FileError, Node, closest, plain};
pub use toml::Spanned;
