#![doc = include_str!("../README.md")]

mod choice;
mod clock;
mod column;
mod decimal;
mod error;
mod find;
mod layout;
pub mod limits;
mod lines;
mod log;
mod number;
mod options;
mod read;
mod row;
mod separator;
mod source;
mod table;
mod text;
mod unit;
mod workbook;

pub use choice::{Chosen, ColumnChoice};
pub use column::Column;
pub use error::{Error, ErrorKind, quoted};
pub use find::Pair;
pub use log::Log;
pub use options::{DecimalMark, Options};
pub use table::{Numbers, Table, Texts, Want};
