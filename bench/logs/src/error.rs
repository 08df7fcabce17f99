//! The one error type, and safe quoting of a file's text.

use std::{fmt, io};

use twinbench_text::printable;

/// Why a log could not be read. Displays as `file, line 7: what is wrong; the mend`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    file: Option<String>,
    line: Option<u32>,
    message: String,
    mend: Option<Box<[String; 2]>>,
}

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The system could not open or read the file.
    Io,
    /// A folder, or a file that is neither text nor a sound xlsx workbook.
    Unsupported,
    /// One of the [`limits`](crate::limits) was passed.
    TooLarge,
    /// There are no rows to read.
    NoData,
    /// No column or sheet answers to the name or number.
    NotFound,
    /// A column, a sheet or a number can be taken in more than one way.
    Ambiguous,
    /// A row does not fit the table.
    BadRow,
    /// A cell is not a number, or is not written like the rest of its column.
    BadCell,
    /// An option or a column choice is malformed.
    Usage,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, file: None, line: None, message: message.into(), mend: None }
    }

    pub(crate) fn io(cause: io::Error) -> Self {
        Self::new(ErrorKind::Io, format!("cannot be read: {cause}"))
    }

    pub(crate) fn at(self, line: u32) -> Self {
        Self { line: Some(line), ..self }
    }

    pub(crate) fn in_file(self, file: &str) -> Self {
        Self { file: Some(file.to_owned()), ..self }
    }

    pub(crate) fn mended_by(self, flag: &str, value: impl ToString) -> Self {
        Self { mend: Some(Box::new([flag.to_owned(), value.to_string()])), ..self }
    }

    /// The flag and the value with which the file would most likely be read, if there is such.
    pub fn mend(&self) -> Option<&[String; 2]> {
        self.mend.as_deref()
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The line or sheet row at fault, counted from 1.
    pub fn line(&self) -> Option<u32> {
        self.line
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}, line {line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, _) => {}
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Puts text from a file in quotes for a message: cut short, with control characters escaped.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", printable(text, 48))
}

/// Joins items for a message, which stays short however many there are.
pub(crate) fn listed(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(24).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
