//! Why data could not be analysed, and the checks that find out.

/// Larger values are never measurements, and their powers would overflow.
const LARGEST: f64 = 1e30;

/// Data or settings that cannot be analysed. Indices count from 0, and messages from 1.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is too little data.
    #[error("too few {what}: found {found}, and at least {needed} are needed; record more")]
    TooFew {
        /// What was counted.
        what: &'static str,
        /// How many there are.
        found: usize,
        /// The fewest that will do.
        needed: usize,
    },
    /// Columns that belong together have different lengths.
    #[error("the {column} has {found} rows where {expected} are expected; give one for each row")]
    Length {
        /// The column that differs.
        column: &'static str,
        /// Its length.
        found: usize,
        /// The length of the others.
        expected: usize,
    },
    /// A value is NaN, infinite or beyond ±10³⁰.
    #[error("the {column} in row {} is not a usable number; correct or remove the row", row + 1)]
    NotANumber {
        /// The column that holds it.
        column: &'static str,
        /// Its index.
        row: usize,
    },
    /// A column that must vary does not.
    #[error("the {column} never changes; check the sensor, and that this is the right column")]
    Constant {
        /// The column.
        column: &'static str,
    },
    /// Time stands still or runs backwards.
    #[error("time does not advance at row {}; sort the rows, or split them by run", row + 1)]
    TimeOrder {
        /// The first row that is no later than the one before it.
        row: usize,
    },
    /// A setting is out of range, or does not suit the data.
    #[error("{name} must be {expected}")]
    Setting {
        /// The setting.
        name: &'static str,
        /// What would be accepted.
        expected: &'static str,
    },
    /// The data has no solution.
    #[error("{0}")]
    NoSolution(&'static str),
    /// One of several recordings is at fault.
    #[error("recording {}: {cause}", recording + 1)]
    InRecording {
        /// Its index.
        recording: usize,
        /// What is wrong with it.
        cause: Box<Error>,
    },
}

pub(crate) fn usable(value: f64) -> bool {
    value.abs() <= LARGEST
}

pub(crate) fn check_numbers(
    column: &'static str,
    values: impl IntoIterator<Item = f64>,
) -> Result<(), Error> {
    match values.into_iter().position(|value| !usable(value)) {
        Some(row) => Err(Error::NotANumber { column, row }),
        None => Ok(()),
    }
}

pub(crate) fn check_column(column: &'static str, values: &[f64], rows: usize) -> Result<(), Error> {
    if values.len() != rows {
        return Err(Error::Length { column, found: values.len(), expected: rows });
    }
    check_numbers(column, values.iter().copied())
}

pub(crate) fn check_count(what: &'static str, found: usize, needed: usize) -> Result<(), Error> {
    if found < needed { Err(Error::TooFew { what, found, needed }) } else { Ok(()) }
}

pub(crate) fn check_time(time_s: &[f64]) -> Result<(), Error> {
    check_numbers("time", time_s.iter().copied())?;
    match time_s.windows(2).position(|pair| pair[1] <= pair[0]) {
        Some(before) => Err(Error::TimeOrder { row: before + 1 }),
        None => Ok(()),
    }
}

pub(crate) fn require(ok: bool, name: &'static str, expected: &'static str) -> Result<(), Error> {
    if ok { Ok(()) } else { Err(Error::Setting { name, expected }) }
}

pub(crate) fn check_fraction(name: &'static str, value: f64) -> Result<(), Error> {
    require((0.0..1.0).contains(&value), name, "a fraction from 0 to below 1, as 0.01 for 1 %")
}

pub(crate) fn check_size(name: &'static str, value: f64) -> Result<(), Error> {
    require(value >= 0.0 && usable(value), name, "zero or a positive number")
}

pub(crate) fn check_positive(name: &'static str, value: f64) -> Result<(), Error> {
    require(value > 0.0 && usable(value), name, "a positive number")
}
