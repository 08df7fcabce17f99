//! Checks of single values that several tables share.

use crate::quantity::Signed;
use crate::{Document, FileError, Spanned};

/// A plain number that is a count or a gain.
pub fn from_one_up(document: &Document, number: &Spanned<f64>) -> Result<f64, FileError> {
    let value = *number.get_ref();
    if (1.0..=1e9).contains(&value) {
        Ok(value)
    } else {
        Err(document.error(number.span(), "this must be from 1 to 1000000000", ""))
    }
}

pub fn range<K: Copy>(
    document: &Document,
    range: &Spanned<[Signed<K>; 2]>,
) -> Result<[f64; 2], FileError> {
    let [low, high] = range.get_ref().map(|end| end.si());
    if low < high {
        Ok([low, high])
    } else {
        Err(document.error(range.span(), "this range is empty", "put the lower end first"))
    }
}
