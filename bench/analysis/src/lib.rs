#![doc = include_str!("../README.md")]

pub mod calibration;
mod error;
pub mod motion;
pub mod motor;
pub mod quality;
pub mod regression;
mod stats;
pub mod success;
pub mod tuning;
pub mod uncertainty;
pub mod vibration;

pub use error::Error;
pub use uncertainty::Estimate;
