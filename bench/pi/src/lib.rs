#![doc = include_str!("../README.md")]

#[cfg(target_os = "linux")]
mod board;
mod lateness;
mod link;
mod notes;
mod realtime;

pub use lateness::Lateness;
pub use link::PiLink;
pub use realtime::become_real_time;

const NOT_A_PI: &str = "this computer is not a Raspberry Pi; run twinbench on the Pi itself, \
                        or use `--on serial:PORT` or `--on twin`";
