#![doc = include_str!("../README.md")]
#![no_std]

mod axis;
mod board;
mod controller;
mod device;
mod drivers;
mod end_switch;
mod excitation;
mod gauges;
mod lines;
mod pace;
mod path;
mod protection;
mod rig;
mod validate;
mod watch;

pub use board::{Absent, Board, EdgeQueue, EdgesLost, Pull};
pub use controller::Controller;
pub use device::Device;

const TICK_S: f32 = twinbench_protocol::TICK_US as f32 * 1e-6;
