//! What the user can say about a file.

use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::error::{Error, ErrorKind, quoted};

/// Settles what a file leaves open. Messages call these `--skip`, `--rows`, `--decimal` and `--sheet`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Leading lines, or rows of a sheet, to pass over. Line numbers still count them.
    pub skip: usize,
    /// The only lines to read, counted from 1. If they hold no header, the nearest one above is theirs.
    pub rows: Option<RangeInclusive<u32>>,
    /// The decimal mark, or `None` to work it out from the file.
    pub decimal: Option<DecimalMark>,
    /// A sheet's name or its number from 1, or `None` for the only sheet that holds numbers.
    pub sheet: Option<String>,
}

impl Options {
    /// Sets the number of leading lines to pass over.
    #[must_use]
    pub fn skip(self, skip: usize) -> Self {
        Self { skip, ..self }
    }

    /// Sets the only lines to read.
    #[must_use]
    pub fn rows(self, rows: impl Into<Option<RangeInclusive<u32>>>) -> Self {
        Self { rows: rows.into(), ..self }
    }

    /// Sets the decimal mark.
    #[must_use]
    pub fn decimal(self, decimal: impl Into<Option<DecimalMark>>) -> Self {
        Self { decimal: decimal.into(), ..self }
    }

    /// Sets the sheet of a workbook. Text files ignore it.
    #[must_use]
    pub fn sheet(self, sheet: impl Into<Option<String>>) -> Self {
        Self { sheet: sheet.into(), ..self }
    }

    /// The lines that `skip` and `rows` leave.
    pub(crate) fn lines(&self) -> RangeInclusive<u32> {
        let first = u32::try_from(self.skip).unwrap_or(u32::MAX).saturating_add(1);
        self.rows.as_ref().map_or(first..=u32::MAX, |rows| first.max(*rows.start())..=*rows.end())
    }
}

/// The sign between the whole part of a number and its fraction. Parses from `point` or `comma`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

impl DecimalMark {
    pub(crate) fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Point => "point",
            Self::Comma => "comma",
        }
    }
}

impl FromStr for DecimalMark {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.trim().to_lowercase().as_str() {
            "point" | "dot" | "." => Ok(Self::Point),
            "comma" | "," => Ok(Self::Comma),
            _ => Err(Error::new(
                ErrorKind::Usage,
                format!("{} is not a decimal mark; write point or comma", quoted(text)),
            )),
        }
    }
}
