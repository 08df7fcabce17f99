//! Streams the rows of a text file.

use twinbench_text::Encoding;

use crate::error::{Error, ErrorKind};
use crate::limits;
use crate::lines::{self, Lines};
use crate::row::{self, Look, Row};
use crate::separator::Separator;
use crate::source::Source;

/// Lines that one row may span through quoted line breaks.
const ROW_LINES: u32 = 100;

#[derive(Clone, Copy, Debug)]
pub(crate) struct TextFormat {
    pub encoding: Encoding,
    pub separator: Separator,
}

impl TextFormat {
    pub fn detect(source: &Source, encoding: Encoding, skip: usize) -> Result<Self, Error> {
        let mut lines = Lines::open(source, encoding, skip)?;
        let (mut line, mut head, mut head_bytes) = (String::new(), Vec::new(), 0);
        while head.len() < limits::HEAD_ROWS
            && head_bytes < limits::HEAD_BYTES
            && lines.next_into(&mut line)?
        {
            if let Some(separator) = Separator::declared_by(&line).filter(|_| head.is_empty()) {
                return Ok(Self { encoding, separator });
            }
            if row::comment_text(&line).is_none() && line.contains(char::is_numeric) {
                head_bytes += line.len();
                head.push(line.clone());
            }
        }
        Ok(Self { encoding, separator: Separator::detect(&head) })
    }

    /// Hands each row that is not blank to `visit`, until that returns false.
    pub fn scan(
        self,
        source: &Source,
        skip: usize,
        visit: &mut dyn FnMut(&Row) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        let mut lines = Lines::open(source, self.encoding, skip)?;
        let (mut line, mut row) = (String::new(), Row::default());
        while lines.next_into(&mut line)? {
            row.restart(lines.number);
            if let Some(comment) = row::comment_text(&line) {
                self.separator.split(comment, &mut row);
                row.is_comment = true;
            } else if Separator::declared_by(&line).is_none() {
                self.split_record(&mut line, &mut lines, &mut row)?;
            }
            if !row.is_blank() && !visit(&row)? {
                break;
            }
        }
        Ok(())
    }

    /// Takes in more lines while a quote is open.
    fn split_record(
        self,
        text: &mut String,
        lines: &mut Lines,
        row: &mut Row,
    ) -> Result<(), Error> {
        let first_line = row.line;
        while !self.separator.split(text, row) {
            let mut next = String::new();
            let may_go_on = lines.number - first_line < ROW_LINES && lines.next_into(&mut next)?;
            // A stray quote or a ditto mark would otherwise swallow the rows below it unseen.
            if !may_go_on || self.repeats_numbers(&next, row) {
                let message = "a quote opens here and is not closed; close it or remove it";
                return Err(Error::new(ErrorKind::BadRow, message).at(first_line));
            }
            text.push('\n');
            text.push_str(&next);
            if text.len() > limits::LINE_BYTES {
                return Err(lines::too_long(first_line));
            }
            row.restart(first_line);
        }
        if row.len() > limits::COLUMNS { Err(row::too_wide(first_line)) } else { Ok(()) }
    }

    /// Whether `line` has numbers in the same places as the unfinished `row`.
    fn repeats_numbers(self, line: &str, row: &Row) -> bool {
        let mut next = Row::default();
        self.separator.split(line, &mut next);
        let is_number = |row: &Row, index| row.cell(index).look() == Look::Number;
        let mut places = (0..row.len()).filter(|&index| is_number(row, index)).peekable();
        match places.peek() {
            Some(_) => places.all(|index| is_number(&next, index)),
            None => !line.contains('"') && (0..next.len()).any(|index| is_number(&next, index)),
        }
    }
}
