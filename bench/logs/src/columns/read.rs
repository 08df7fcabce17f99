//! Streams the chosen columns into a table.

use super::numbers::NumberReader;
use super::values::{Table, Texts, Want};
use crate::cells::row::{Cell, Look, Row};
use crate::error::{Error, ErrorKind, listed};
use crate::rows::separator::Separator;
use crate::table::decimal::Evidence;
use crate::table::log::Log;

/// Torn rows are left out only if there are this many sound ones for each. More are no accident.
const ROWS_FOR_EACH_TORN: usize = 20;

impl Log {
    /// Reads the wanted columns from every row.
    ///
    /// A cell that should be a number and is not is an error, even in a row that is left out.
    /// Only a few torn lines in a long log are not, as a serial line leaves them.
    pub fn read(&self, wants: &[Want<'_>]) -> Result<Table, Error> {
        self.read_rows(wants).map_err(|error| error.in_file(self.name()))
    }

    fn read_rows(&self, wants: &[Want<'_>]) -> Result<Table, Error> {
        let (mut readers, mut text_columns) = (Vec::new(), Vec::new());
        for &want in wants {
            match want {
                Want::Numbers(chosen) => readers.push(NumberReader::new(self, chosen, false)),
                Want::NumbersWithGaps(chosen) => {
                    readers.push(NumberReader::new(self, chosen, true))
                }
                Want::Text(chosen) => text_columns.push(chosen.column.index()),
            }
        }
        let mut table =
            Table { texts: vec![Texts::default(); text_columns.len()], ..Table::default() };
        let full_width = self.full_width();
        // Spaces leave no trace of an empty cell, so in a short row any value may have slid left.
        let is_spaced = matches!(self.separator(), Some(Separator::Spaces { .. }));
        let least_cells = if is_spaced { full_width } else { 0 };
        let (mut first_short_line, mut torn, mut first_tear) = (None, Vec::new(), None);
        self.scan_data(&mut |row| {
            let is_empty = |index| row.cell(index) == Cell::Empty;
            let mut gaps = readers.iter().filter(|reader| reader.keeps_gaps).peekable();
            let only_gaps = gaps.peek().is_some() && gaps.all(|reader| is_empty(reader.index()));
            let lacks_cell = readers.iter().any(|r| !r.keeps_gaps && is_empty(r.index()))
                || text_columns.iter().any(|&index| is_empty(index));
            let keep = !only_gaps && !lacks_cell && row.len() >= least_cells;
            let taken = readers.iter_mut().try_for_each(|reader| reader.take(row, keep));
            if let Err(error) = taken.and_then(|()| self.check_width(row)) {
                let error = self.blame_next_table(error, row, table.lines.last());
                if !self.is_torn(row) {
                    return Err(error);
                }
                readers.iter_mut().for_each(|reader| reader.truncate(table.lines.len()));
                first_tear.get_or_insert(error);
                torn.push(row.line);
                return Ok(true);
            }
            if keep {
                if row.len() < full_width && self.separator() == Some(Separator::Sign(',')) {
                    first_short_line.get_or_insert(row.line);
                }
                for (texts, &index) in table.texts.iter_mut().zip(&text_columns) {
                    texts.push(&row.cell(index).text());
                }
            }
            if keep { &mut table.lines } else { &mut table.left_out }.push(row.line);
            Ok(true)
        })?;
        if let Some(error) =
            first_tear.filter(|_| ROWS_FOR_EACH_TORN * torn.len() > table.lines.len())
        {
            return Err(error);
        } else if table.lines.is_empty() {
            let message = format!(
                "has no row with a value in every chosen column. The columns are {}",
                self.column_list()
            );
            return Err(Error::new(ErrorKind::NoData, message));
        }
        let mut notes = self.layout.notes.clone();
        notes.extend(left_out_note(&table.left_out, ["has an empty cell", "have an empty cell"]));
        notes.extend(left_out_note(&torn, ["is torn", "are torn"]));
        table.left_out.extend(torn);
        table.left_out.sort_unstable();
        notes.extend(first_short_line.map(|line| {
            format!(
                "line {line} has fewer cells than other rows; check that it is not cut off, and \
                 that no number in the others holds a comma"
            )
        }));
        let in_doubt = readers.iter().any(|reader| reader.marks.needs_other_columns());
        let evidence = if in_doubt { self.evidence()? } else { Evidence::default() };
        let may_group = self.separator() == Some(Separator::Sign(';'));
        for reader in readers {
            table.numbers.push(reader.finish(evidence, may_group, &mut notes)?);
        }
        table.warnings = notes.iter().map(|note| format!("{}: {note}", self.name())).collect();
        Ok(table)
    }

    /// Whether it looks like a part of a line, or like two that ran together.
    fn is_torn(&self, row: &Row) -> bool {
        let is_garbled = |cell: Cell<'_>| {
            let is_figure = |letter: char| !letter.is_ascii_alphabetic() && letter != ',';
            cell.look() == Look::Word && cell.text().chars().all(is_figure)
        };
        self.separator().is_some()
            && (row.len() != self.layout.width || row.cells().any(is_garbled))
    }

    /// Words after a gap, or a whole row of them, most likely begin another table.
    fn blame_next_table(&self, error: Error, row: &Row, last_line: Option<&u32>) -> Error {
        let Some(&last_line) = last_line else { return error };
        let is_header = row.len() == self.layout.width && row.len() > 1 && !row.has_number();
        let is_title = row.line > last_line + 1 && row.cell(0).look() == Look::Word;
        let first_line = self.header_line().unwrap_or(self.layout.first_line).max(1);
        if is_header || is_title {
            error.mended_by("--rows", format!("{first_line}-{last_line}"))
        } else {
            error
        }
    }

    /// The cells up to the last column of numbers.
    fn full_width(&self) -> usize {
        let usual = self.columns().iter().take(self.layout.width);
        usual.rev().find(|column| column.is_numeric).map_or(0, |column| column.number)
    }

    /// A remark beside a row is harmless. A number pushed to the right shows that cells have moved.
    fn check_width(&self, row: &Row) -> Result<(), Error> {
        let width = self.layout.width;
        let can_shift = self.separator().is_some_and(|sign| sign != Separator::Sign('\t'));
        if row.len() <= width || !can_shift {
            return Ok(());
        }
        let ends_in_text = !self.columns().get(width - 1).is_some_and(|last| last.is_numeric);
        let mut beyond = row.cells().skip(width - usize::from(ends_in_text));
        let has_surplus = row.cells().skip(width).any(|cell| cell != Cell::Empty);
        if !has_surplus || !beyond.any(|cell| cell.look() == Look::Number) {
            return Ok(());
        }
        let message = format!(
            "the row has {} cells where the table has {width}; put quotes round any number that \
             holds the separator, part rows that ran together, or name every column in the header",
            row.len()
        );
        Err(Error::new(ErrorKind::BadRow, message).at(row.line))
    }

    /// Reads the file again only if its first rows do not show the decimal mark.
    fn evidence(&self) -> Result<Evidence, Error> {
        let mut evidence = self.layout.evidence;
        if evidence.is_empty() {
            self.scan_data(&mut |row| {
                evidence.add_row(row);
                Ok(evidence.is_empty())
            })?;
        }
        Ok(evidence)
    }
}

fn left_out_note(lines: &[u32], [one, several]: [&str; 2]) -> Option<String> {
    match lines {
        [] => None,
        [line] => Some(format!("line {line} {one} and was left out")),
        _ => Some(format!(
            "lines {} {several} and were left out",
            listed(lines.iter().map(u32::to_string))
        )),
    }
}
