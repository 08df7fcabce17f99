#![doc = include_str!("../README.md")]

mod heard;
mod link;
#[cfg_attr(unix, path = "port/unix.rs")]
#[cfg_attr(not(unix), path = "port/windows.rs")]
mod port;
mod ports;
#[cfg(unix)]
mod pty;
#[cfg(unix)]
mod serve;

pub use link::SerialLink;
pub use ports::{PortInfo, only_board, ports};
#[cfg(unix)]
pub use serve::{Cause, Event, serve, serve_through};
