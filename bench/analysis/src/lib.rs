#![doc = include_str!("../README.md")]

pub mod calibration;
mod error;
pub mod motion;
pub mod motor;
mod stats;
pub mod tuning;
pub mod uncertainty;

pub use error::Error;
pub use uncertainty::Estimate;
