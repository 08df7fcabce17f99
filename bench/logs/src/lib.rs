#![doc = include_str!("../README.md")]

// A file goes from bytes (`source`) to `rows` of `cells`, to a `table`, to the `columns` that are
// wanted. Each stage uses only those before it.
mod cells;
mod columns;
mod error;
pub mod limits;
mod options;
mod rows;
mod source;
mod table;

pub use cells::names::Way;
pub use columns::choice::{Chosen, ColumnChoice};
pub use columns::find::Pair;
pub use columns::values::{Numbers, Table, Texts, Want};
pub use error::{Error, ErrorKind, quoted};
pub use options::{DecimalMark, Options};
pub use table::column::Column;
pub use table::log::Log;
