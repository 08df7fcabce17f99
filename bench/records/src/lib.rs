#![doc = include_str!("../README.md")]

mod checksums;
mod compare;
mod disk;
mod export;
mod folder;
mod head;
mod history;
mod order;
#[doc(hidden)]
pub mod recording;
mod selection;
mod store;
mod stored;

pub use checksums::{check_unchanged, checksums};
pub use compare::{Comparison, Difference, VerdictChange};
pub use disk::file_name;
pub use folder::RunFolder;
pub use history::{History, Trend};
pub use order::place_last;
pub use selection::{Filter, Selection};
pub use store::Store;
pub use stored::{Error, read_run, read_runs};
