//! Text whose cells are parted by a sign, or by spaces.

use std::sync::Arc;

use super::frame::{Frame, RECEIVED};
use super::lines::{self, Lines, Text};
use super::separator::{Separator, Splitter};
use super::{Reader, Visitor};
use crate::cells::row::{self, Cell, Look, Row};
use crate::error::{Error, ErrorKind};
use crate::limits;

/// Lines that one row may span through quoted line breaks.
const ROW_LINES: u32 = 100;

#[derive(Clone, Debug)]
pub struct Delimited {
    text: Text,
    frame: Frame,
    separator: Separator,
}

impl Delimited {
    pub fn detect(text: Text, frame: Frame, head: &[String]) -> Self {
        let has_digit = |line: &&str| line.contains(char::is_numeric);
        let lines = head.iter().map(|line| frame.strip(line).1);
        let declared =
            lines.clone().take_while(|it| !has_digit(it)).find_map(Separator::declared_by);
        let detected = || Separator::detect(&Vec::from_iter(lines.filter(has_digit)));
        Self { text, frame, separator: declared.unwrap_or_else(detected) }
    }

    /// A monitor's lines hold no quoted line breaks. Its header has a time stamp too, in place of a name.
    fn split_stamped(&self, splitter: &mut Splitter, line: &str, row: &mut Row) {
        let (stamp, content) = self.frame.strip(line);
        splitter.split(row::comment_text(content).map_or(content, |_| ""), row);
        if !row.is_blank() {
            let first = if row.has_number() { stamp } else { RECEIVED };
            row.restart(row.line);
            row.push(Cell::Text(first));
            splitter.split(content, row);
        }
    }

    /// Takes in more lines while a quote is open.
    fn split_record(
        &self,
        splitter: &mut Splitter,
        text: &mut String,
        lines: &mut Lines,
        row: &mut Row,
    ) -> Result<(), Error> {
        let first_line = row.line;
        while !splitter.split(self.frame.strip(text).1, row) {
            let mut next = String::new();
            let may_go_on = lines.number - first_line < ROW_LINES && lines.next_into(&mut next)?;
            // A stray quote or a ditto mark would otherwise swallow the rows below it unseen.
            if !may_go_on || repeats_numbers(splitter, &next, row) {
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
        Ok(())
    }
}

/// Whether `line` has numbers in the same places as the unfinished `row`.
fn repeats_numbers(splitter: &mut Splitter, line: &str, row: &Row) -> bool {
    let mut next = Row::default();
    splitter.split(line, &mut next);
    let is_number = |row: &Row, index| row.cell(index).look() == Look::Number;
    let mut places = (0..row.len()).filter(|&index| is_number(row, index)).peekable();
    match places.peek() {
        Some(_) => places.all(|index| is_number(&next, index)),
        None => !line.contains('"') && next.has_number(),
    }
}

impl Reader for Delimited {
    fn scan(&self, first_line: u32, visit: Visitor<'_>) -> Result<(), Error> {
        let (mut lines, mut splitter) =
            (self.text.lines_from(first_line)?, Splitter::new(self.separator));
        let (mut line, mut row) = (String::new(), Row::default());
        while lines.next_into(&mut line)? {
            row.restart(lines.number);
            if let Some(comment) = row::comment_text(&line) {
                splitter.split(comment, &mut row);
                row.is_comment = true;
            } else if self.frame.is_stamped {
                self.split_stamped(&mut splitter, &line, &mut row);
            } else if Separator::declared_by(&line).is_none() {
                self.split_record(&mut splitter, &mut line, &mut lines, &mut row)?;
            }
            if row.len() > limits::COLUMNS && !row.is_comment {
                return Err(row::too_wide(row.line));
            } else if !row.is_blank() && !visit(&row)? {
                break;
            }
        }
        Ok(())
    }

    fn separator(&self) -> Option<Separator> {
        Some(self.separator)
    }

    /// The "A" of "2.5 A" is a column of its own if that makes the header fit.
    fn second_choice(&self) -> Option<Arc<dyn Reader>> {
        let apart = Self { separator: Separator::Spaces { joins_units: false }, ..self.clone() };
        matches!(self.separator, Separator::Spaces { .. }).then(|| Arc::new(apart) as _)
    }
}
