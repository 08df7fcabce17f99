//! One row of cells, the same for text files and sheets.

use std::borrow::Cow;
use std::ops::Range;

use crate::cells::clock::Stamp;
use crate::cells::number;
use crate::cells::unit;
use crate::error::{Error, ErrorKind};
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cell<'a> {
    Empty,
    Text(&'a str),
    /// Stored as a number in a sheet, so no decimal mark applies.
    Number(f64),
    /// Stored as a date or a time in a sheet.
    Time(Stamp),
}

/// What a cell looks like, for telling headers from data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Look {
    Empty,
    Number,
    /// Stands where a number should be: `NaN`, `n/a`, `#DIV/0!`.
    Placeholder,
    Word,
}

impl<'a> Cell<'a> {
    pub fn look(self) -> Look {
        match self {
            Self::Empty => Look::Empty,
            Self::Number(_) | Self::Time(_) => Look::Number,
            Self::Text(text) if is_number(text) => Look::Number,
            Self::Text(text) if is_placeholder(text) => Look::Placeholder,
            Self::Text(_) => Look::Word,
        }
    }

    pub fn text(self) -> Cow<'a, str> {
        match self {
            Self::Empty => "".into(),
            Self::Text(text) => text.into(),
            Self::Number(value) => value.to_string().into(),
            Self::Time(stamp) => stamp.to_string().into(),
        }
    }
}

fn is_number(text: &str) -> bool {
    match number::parse(text) {
        Some(number) => number.unit.is_none_or(unit::is_known),
        None => Stamp::parse(text).is_some(),
    }
}

fn is_placeholder(text: &str) -> bool {
    const WORDS: [&str; 9] = ["", "?", "nan", "inf", "infinity", "n/a", "na", "null", "ovf"];
    let unsigned = text.trim_start_matches(['-', '+']);
    WORDS.iter().any(|word| word.eq_ignore_ascii_case(unsigned)) || is_sheet_error(text)
}

/// `#N/A`, `#DIV/0!` and their translations, which must not pass for comments.
pub(crate) fn is_sheet_error(text: &str) -> bool {
    let Some(code) = text.strip_prefix('#') else { return false };
    let shouted = code.ends_with(['!', '?']) && !code.chars().any(|c| c.is_lowercase() || c == ' ');
    shouted || ["N/A", "NV", "N/D", "N/B"].contains(&code)
}

/// The text after the comment sign, if `line` is a comment.
pub(crate) fn comment_text(line: &str) -> Option<&str> {
    let line = trim(line);
    if !(line.starts_with(['#', '%']) || line.starts_with("//") || line.starts_with("```")) {
        return None;
    }
    let first_cell = line.split([',', ';', '\t', '|', ' ']).next().unwrap_or(line);
    (!is_sheet_error(first_cell)).then(|| line.trim_start_matches(['#', '%', '/', '`']))
}

/// Also trims the zeros of fixed-width exports, the end mark of DOS and zero-width spaces.
pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\0' | '\x1A' | '\u{200B}' | '\u{FEFF}')
    })
}

#[derive(Clone, Debug)]
enum Slot {
    Text(Range<usize>),
    Stored(Cell<'static>),
}

/// Keeps all its text in one buffer, so streaming allocates nothing for each row.
#[derive(Clone, Debug, Default)]
pub(crate) struct Row {
    pub line: u32,
    /// A comment keeps its cells, without the sign, since it may be the header.
    pub is_comment: bool,
    text: String,
    slots: Vec<Slot>,
    /// In spaced text, the words that one space parts from the word before.
    pub close_words: Vec<usize>,
}

impl Row {
    pub fn restart(&mut self, line: u32) {
        self.line = line;
        self.is_comment = false;
        self.text.clear();
        self.slots.clear();
        self.close_words.clear();
    }

    pub fn fill<'a>(&mut self, line: u32, texts: impl Iterator<Item = &'a str>) {
        self.restart(line);
        texts.for_each(|text| self.push(Cell::Text(text)));
    }

    pub fn push(&mut self, cell: Cell<'_>) {
        let slot = match cell {
            Cell::Text(text) => {
                let start = self.text.len();
                self.text.push_str(trim(text));
                Slot::Text(start..self.text.len())
            }
            Cell::Empty => Slot::Stored(Cell::Empty),
            Cell::Number(value) => Slot::Stored(Cell::Number(value)),
            Cell::Time(stamp) => Slot::Stored(Cell::Time(stamp)),
        };
        self.slots.push(slot);
    }

    /// Adds a word to the text of the last cell.
    pub fn extend_last(&mut self, word: &str) {
        if let Some(Slot::Text(range)) = self.slots.last_mut() {
            self.text.push(' ');
            self.text.push_str(word);
            range.end = self.text.len();
        }
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn cell(&self, index: usize) -> Cell<'_> {
        match self.slots.get(index) {
            Some(Slot::Text(range)) if !range.is_empty() => Cell::Text(&self.text[range.clone()]),
            Some(Slot::Stored(cell)) => *cell,
            _ => Cell::Empty,
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        (0..self.len()).map(|index| self.cell(index))
    }

    /// The cells of spaced text if only wide gaps part them, as in `Applied load   Bridge output`.
    pub fn phrases(&self) -> Vec<String> {
        let mut phrases: Vec<String> = Vec::new();
        for (index, cell) in self.cells().enumerate() {
            match phrases.last_mut() {
                Some(phrase) if self.close_words.binary_search(&index).is_ok() => {
                    phrase.push(' ');
                    phrase.push_str(&cell.text());
                }
                _ => phrases.push(cell.text().into_owned()),
            }
        }
        phrases
    }

    pub fn has_number(&self) -> bool {
        self.cells().any(|cell| cell.look() == Look::Number)
    }

    pub fn is_blank(&self) -> bool {
        self.cells().all(|cell| cell == Cell::Empty)
    }

    /// A line drawn across the table, such as `-----  -----`.
    pub fn is_rule(&self) -> bool {
        self.text.len() >= 2
            && self.text.chars().all(|c| "-=_+|:*~ ".contains(c))
            && self.cells().all(|cell| matches!(cell, Cell::Empty | Cell::Text(_)))
    }

    pub fn text_bytes(&self) -> usize {
        self.text.len()
    }

    pub fn held_bytes(&self) -> usize {
        size_of::<Self>() + self.text.len() + self.slots.len() * size_of::<Slot>()
    }
}

pub(crate) fn too_wide(line: u32) -> Error {
    let message = format!(
        "the row is over the limit of {} columns; a log has one row for each sample",
        limits::COLUMNS
    );
    Error::new(ErrorKind::TooLarge, message).at(line)
}
