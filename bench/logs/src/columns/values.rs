//! What is asked of a log, and what comes back.

use std::ops::Range;

use crate::columns::choice::Chosen;

/// A column to read, and how.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Want<'a> {
    /// Finite numbers. A row whose cell is empty is left out.
    Numbers(&'a Chosen),
    /// Numbers, with NaN for an empty cell. A row is left out only if all such columns are empty.
    NumbersWithGaps(&'a Chosen),
    /// Trimmed text, in the file's letter case. A row whose cell is empty is left out.
    Text(&'a Chosen),
}

/// The chosen columns. Each has one entry for each of `lines`, and there is at least one.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// The file's line, or the sheet's row, of each row, counted from 1.
    pub lines: Vec<u32>,
    /// The columns wanted as numbers, with or without gaps, in the order asked.
    pub numbers: Vec<Numbers>,
    /// The columns wanted as text, in the order asked.
    pub texts: Vec<Texts>,
    /// The lines left out for an empty cell, or as torn. Blank lines and comments are not among them.
    pub left_out: Vec<u32>,
    /// Sentences for the user, each with the file's name: the lines left out, and each decision
    /// about the file that could be wrong.
    pub warnings: Vec<String>,
}

/// A column of numbers, not converted from its unit.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Numbers {
    /// One for each row.
    pub values: Vec<f64>,
    /// The unit given with the choice, or else the one in the cells or the header.
    /// Time stamps are always in `s`.
    pub unit: Option<String>,
}

/// A column of text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Texts {
    joined: String,
    ends: Vec<usize>,
}

impl Texts {
    /// The text in a row, counted from 0.
    pub fn get(&self, row: usize) -> Option<&str> {
        (row < self.ends.len()).then(|| &self.joined[self.span(row)])
    }

    /// The text in each row.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.ends.len()).map(|row| &self.joined[self.span(row)])
    }

    pub(crate) fn push(&mut self, text: &str) {
        self.joined.push_str(text);
        self.ends.push(self.joined.len());
    }

    fn span(&self, row: usize) -> Range<usize> {
        row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]
    }
}
