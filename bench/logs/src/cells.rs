//! What a cell may hold, and a row of them.

pub mod clock;
pub mod names;
pub mod number;
pub mod row;
pub mod unit;
