//! Streams the chosen columns into a table.

use crate::choice::Chosen;
use crate::clock::{Stamp, Timeline};
use crate::decimal::{Evidence, MarkTracker};
use crate::error::{Error, ErrorKind, listed, quoted};
use crate::log::Log;
use crate::number::{self, Spelling};
use crate::options::DecimalMark;
use crate::row::{Cell, Look, Row};
use crate::separator::Separator;
use crate::table::{Numbers, Table, Texts, Want};

impl Log {
    /// Reads the wanted columns from every row.
    ///
    /// A cell that should be a number and is not is an error, even in a row that is left out.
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
        let mut first_short_line = None;
        self.scan_data(&mut |row| {
            let is_empty = |index| row.cell(index) == Cell::Empty;
            let mut gaps = readers.iter().filter(|reader| reader.keeps_gaps).peekable();
            let only_gaps = gaps.peek().is_some() && gaps.all(|reader| is_empty(reader.index()));
            let lacks_cell = readers.iter().any(|r| !r.keeps_gaps && is_empty(r.index()))
                || text_columns.iter().any(|&index| is_empty(index));
            let keep = !only_gaps && !lacks_cell && row.len() >= least_cells;
            for reader in &mut readers {
                reader.take(row, keep)?;
            }
            self.check_width(row)?;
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
        if table.lines.is_empty() {
            let message = format!(
                "has no row with a value in every chosen column. The columns are {}",
                self.column_list()
            );
            return Err(Error::new(ErrorKind::NoData, message));
        }
        let mut notes = self.layout.notes.clone();
        notes.extend(left_out_note(&table.left_out));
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

fn left_out_note(lines: &[u32]) -> Option<String> {
    match lines {
        [] => None,
        [line] => Some(format!("line {line} has an empty cell and was left out")),
        _ => Some(format!(
            "lines {} have an empty cell and were left out",
            listed(lines.iter().map(u32::to_string))
        )),
    }
}

/// What a column's cells hold beside their digits. All of them must agree.
#[derive(Clone, Copy, PartialEq)]
enum Form<Unit> {
    Bare,
    WithUnit(Unit),
    Stamp { dated: bool },
}

struct NumberReader<'a> {
    chosen: &'a Chosen,
    keeps_gaps: bool,
    values: Vec<f64>,
    marks: MarkTracker,
    timeline: Timeline,
    /// The form, text and line of the first cell.
    first: Option<(Form<String>, String, u32)>,
}

impl<'a> NumberReader<'a> {
    fn new(log: &Log, chosen: &'a Chosen, keeps_gaps: bool) -> Self {
        let marks = MarkTracker::new(log.options.decimal);
        let timeline = Timeline::default();
        Self { chosen, keeps_gaps, values: Vec::new(), marks, timeline, first: None }
    }

    fn index(&self) -> usize {
        self.chosen.column.index()
    }

    fn take(&mut self, row: &Row, keep: bool) -> Result<(), Error> {
        let cell = row.cell(self.index());
        let (value, doubt) = self.value(cell, row.line).map_err(|problem| {
            let message = format!("{} in {} {problem}", quoted(&cell.text()), self.chosen);
            Error::new(ErrorKind::BadCell, message).at(row.line)
        })?;
        if keep {
            if let Some(mark) = doubt {
                self.marks.doubt(self.values.len(), mark);
            }
            self.values.push(value);
        }
        Ok(())
    }

    /// The value, and the mark in it if that may group thousands. The error ends a sentence.
    fn value(&mut self, cell: Cell<'_>, line: u32) -> Result<(f64, Option<DecimalMark>), String> {
        let (value, form, doubt) = match cell {
            Cell::Empty => return Ok((f64::NAN, None)),
            Cell::Number(value) => (value, Form::Bare, None),
            Cell::Time(stamp) => {
                (self.timeline.seconds(stamp), Form::Stamp { dated: stamp.day.is_some() }, None)
            }
            Cell::Text(text) => match number::parse(text) {
                Some(number) => {
                    self.marks.check(number, text, line)?;
                    let doubt = match number.spelling {
                        Spelling::Either(mark) => Some(mark),
                        _ => None,
                    };
                    (number.value, number.unit.map_or(Form::Bare, Form::WithUnit), doubt)
                }
                None => {
                    let stamp = Stamp::parse(text).ok_or_else(|| self.not_a_number(text, line))?;
                    let form = Form::Stamp { dated: stamp.day.is_some() };
                    (self.timeline.seconds(stamp), form, None)
                }
            },
        };
        self.check_form(form, cell, line)?;
        Ok((value, doubt))
    }

    fn not_a_number(&self, text: &str, line: u32) -> String {
        let mend = if text == self.chosen.column.header {
            "the header starts again here, so split the file or remove the line".to_owned()
        } else if text.contains(':') && text.starts_with(|c: char| c.is_ascii_digit()) {
            "write a time as 13:05:09.250 or 2024-02-01 13:05:09.250".to_owned()
        } else if self.first.is_none() {
            format!("correct it or choose another column, or give --skip {line} if it is not data")
        } else {
            "correct it, empty it, or start the line with # to leave it out".to_owned()
        };
        format!("is not a number; {mend}")
    }

    fn check_form(&mut self, form: Form<&str>, cell: Cell<'_>, line: u32) -> Result<(), String> {
        let form = match (form, &self.chosen.column.unit) {
            (Form::WithUnit(unit), Some(stated)) if unit == stated => Form::Bare,
            // A header in capitals has lost its unit's case, so the cells' spelling is kept.
            (Form::WithUnit(unit), Some(stated)) if !unit.eq_ignore_ascii_case(stated) => {
                let stated = quoted(stated);
                return Err(format!("is not a number in the header's unit, {stated}; correct it"));
            }
            (Form::WithUnit(unit), _) => match &self.first {
                Some((Form::WithUnit(first), ..)) if first == unit => return Ok(()),
                _ => Form::WithUnit(unit.to_owned()),
            },
            (Form::Bare, _) => Form::Bare,
            (Form::Stamp { dated }, _) => Form::Stamp { dated },
        };
        match &self.first {
            None => self.first = Some((form, cell.text().into_owned(), line)),
            Some((first, ..)) if *first == form => {}
            Some((_, text, first_line)) => {
                return Err(format!(
                    "is not written like {} on line {first_line}; give every cell of the column \
                     the same unit, or none",
                    quoted(text)
                ));
            }
        }
        Ok(())
    }

    fn finish(
        mut self,
        evidence: Evidence,
        may_group: bool,
        notes: &mut Vec<String>,
    ) -> Result<Numbers, Error> {
        let Chosen { column, given_unit } = self.chosen;
        notes.extend(self.marks.settle(&mut self.values, column, evidence, may_group)?);
        let unit = match self.first {
            Some((Form::Stamp { .. }, ..)) => Some("s".to_owned()),
            Some((Form::WithUnit(unit), ..)) => given_unit.clone().or(Some(unit)),
            _ => given_unit.clone().or_else(|| column.unit.clone()),
        };
        self.values.shrink_to_fit();
        Ok(Numbers { values: self.values, unit })
    }
}
