//! Chooses columns, and reads them.

pub mod choice;
pub mod find;
mod numbers;
mod read;
pub mod values;
