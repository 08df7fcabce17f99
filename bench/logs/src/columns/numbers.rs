//! Reads one column of numbers, whose cells must all be written alike.

use super::choice::Chosen;
use super::values::Numbers;
use crate::cells::clock::{Stamp, Timeline};
use crate::cells::number::{self, Spelling};
use crate::cells::row::{Cell, Row};
use crate::error::{Error, ErrorKind, quoted};
use crate::options::DecimalMark;
use crate::table::decimal::{Evidence, MarkTracker};
use crate::table::log::Log;

/// What a column's cells hold beside their digits. All of them must agree.
#[derive(Clone, Copy, PartialEq)]
enum Form<Unit> {
    Bare,
    WithUnit(Unit),
    Stamp { dated: bool },
}

pub struct NumberReader<'a> {
    chosen: &'a Chosen,
    pub keeps_gaps: bool,
    values: Vec<f64>,
    pub marks: MarkTracker,
    timeline: Timeline,
    /// The form, text and line of the first cell.
    first: Option<(Form<String>, String, u32)>,
}

impl<'a> NumberReader<'a> {
    pub fn new(log: &Log, chosen: &'a Chosen, keeps_gaps: bool) -> Self {
        let marks = MarkTracker::new(log.options.decimal);
        let timeline = Timeline::default();
        Self { chosen, keeps_gaps, values: Vec::new(), marks, timeline, first: None }
    }

    pub fn index(&self) -> usize {
        self.chosen.column.index()
    }

    pub fn take(&mut self, row: &Row, keep: bool) -> Result<(), Error> {
        let cell = row.cell(self.index());
        let (value, doubt) = self.value(cell, row.line).map_err(|problem| {
            let message = format!("{} in {} {problem}", quoted(&cell.text()), self.chosen);
            let error = Error::new(ErrorKind::BadCell, message).at(row.line);
            match self.first {
                Some(_) => error,
                // Unlike --skip, this keeps the header.
                None if row.has_number() && !self.chosen.column.header.is_empty() => {
                    error.mended_by("--rows", format!("{}-", row.line + 1))
                }
                None => error.mended_by("--skip", row.line),
            }
        })?;
        if keep {
            if let Some(mark) = doubt {
                self.marks.doubt(self.values.len(), mark);
            }
            self.values.push(value);
        }
        Ok(())
    }

    /// Forgets what it took from a row that has turned out to be torn.
    pub fn truncate(&mut self, rows: usize) {
        self.values.truncate(rows);
        self.marks.truncate(rows);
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
            "the header starts again here, so choose one table with --rows, or remove the line"
                .to_owned()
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

    pub fn finish(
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
