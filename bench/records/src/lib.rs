#![doc = include_str!("../README.md")]

mod checksums;
mod compare;
mod head;
mod history;
mod order;
mod stored;

pub use checksums::{check_unchanged, checksums};
pub use compare::{Comparison, Difference, VerdictChange};
pub use history::{Filter, History, Trend};
pub use order::place_last;
pub use stored::{Error, read_run, read_runs};
