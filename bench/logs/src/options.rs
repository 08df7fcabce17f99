//! What the user can say about a file.

use std::str::FromStr;

use crate::error::{Error, ErrorKind, quoted};

/// Settles what a file leaves open. Messages call these `--skip`, `--decimal` and `--sheet`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Leading lines, or rows of a sheet, to pass over. Line numbers still count them.
    pub skip: usize,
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
