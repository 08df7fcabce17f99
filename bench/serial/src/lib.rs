#![doc = include_str!("../README.md")]

mod heard;
mod link;
mod ports;
#[cfg(unix)]
mod pty;
#[cfg(unix)]
mod serve;

pub use link::SerialLink;
pub use ports::{PortInfo, ports};
#[cfg(unix)]
pub use serve::{Cause, Event, serve, serve_through};
