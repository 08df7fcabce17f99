//! Finds the table among a file's rows.

pub mod column;
pub mod decimal;
pub mod layout;
pub mod log;
