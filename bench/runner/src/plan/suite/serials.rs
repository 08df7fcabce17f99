//! What a unit's serial number may be.

use regex_lite::Regex;
use twinbench_files::{Document, FileError, Spanned, plain};

use super::Suite;

/// Room for all that a data matrix label holds.
const LONGEST_SERIAL: usize = 200;

#[derive(Clone)]
pub struct Pattern {
    text: String,
    whole: Regex,
}

impl Pattern {
    pub fn parse(document: &Document, text: &Spanned<String>) -> Result<Self, FileError> {
        let own = text.get_ref().trim();
        // Alone first, since the brackets round it could close one that it leaves open.
        let whole = Regex::new(own).and_then(|_| Regex::new(&format!("^(?:{own})$")));
        let mend = r"write a regular expression in single quotes, such as 'SN-\d{4}'";
        match whole {
            _ if own.is_empty() => Err(document.error(text.span(), "this pattern is empty", mend)),
            Ok(whole) => Ok(Self { text: own.to_owned(), whole }),
            Err(error) => Err(document.error(text.span(), &error.to_string(), mend)),
        }
    }
}

impl Suite {
    /// A unit's serial number without the spaces round it, if the suite takes it. The error is for
    /// the operator.
    pub fn check_serial(&self, typed: &str) -> Result<String, String> {
        let serial = typed.trim();
        if serial.is_empty() || serial.chars().count() > LONGEST_SERIAL {
            return Err(format!("a unit's serial number has 1 to {LONGEST_SERIAL} characters"));
        }
        match self.serial_pattern.as_ref().filter(|it| !it.whole.is_match(serial)) {
            Some(pattern) => Err(format!(
                "\"{}\" is not a serial number of this suite, whose pattern is {}; scan the unit's own label",
                plain(serial),
                plain(&pattern.text)
            )),
            None => Ok(serial.to_owned()),
        }
    }
}
