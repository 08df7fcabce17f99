#![doc = include_str!("../README.md")]

mod document;
mod error;
pub mod instrument;
mod json_schema;
pub mod quantity;
pub mod rig;
mod spanned;
mod spelling;
pub mod units;

pub use document::{Companion, Document, FORMAT, Node};
pub use error::{FileError, Place};
pub use json_schema::json_schema;
pub use spanned::Spanned;
pub use spelling::closest;
pub use twinbench_text::plain;
