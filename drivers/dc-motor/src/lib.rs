#![doc = include_str!("../README.md")]
#![no_std]

pub mod bridge;
pub mod encoder;
pub mod sense;
pub mod servo;
