#![doc = include_str!("../README.md")]

pub mod arm;
pub mod chain;
mod check;
pub mod five_bar;
pub mod housing;
mod linear;
pub mod path;
pub mod planar;

pub use check::Invalid;
