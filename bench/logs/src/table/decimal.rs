//! Decides the decimal mark of a column, on which the value of a number like `1,234` hangs.

use crate::cells::number::{self, Number, Spelling};
use crate::cells::row::{Cell, Row};
use crate::error::{Error, ErrorKind, quoted};
use crate::options::DecimalMark;
use crate::table::column::Column;

/// The decimal marks that cells have proved to be in use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Evidence {
    point: bool,
    comma: bool,
}

impl Evidence {
    pub fn add_row(&mut self, row: &Row) {
        for cell in row.cells() {
            let Cell::Text(text) = cell else { continue };
            match number::parse(text).map(|number| number.spelling) {
                Some(Spelling::Needs(DecimalMark::Point)) => self.point = true,
                Some(Spelling::Needs(DecimalMark::Comma)) => self.comma = true,
                _ => {}
            }
        }
    }

    pub fn is_empty(self) -> bool {
        !self.point && !self.comma
    }

    fn mark(self) -> Option<DecimalMark> {
        match (self.point, self.comma) {
            (true, false) => Some(DecimalMark::Point),
            (false, true) => Some(DecimalMark::Comma),
            _ => None,
        }
    }
}

struct Example {
    line: u32,
    text: String,
    mark: DecimalMark,
}

/// Follows one column as it streams by, and corrects its doubtful values at the end.
pub(crate) struct MarkTracker {
    given: Option<DecimalMark>,
    proof: Option<Example>,
    first_doubt: Option<Example>,
    doubts_comma: bool,
    /// `500` beside `1.000` suggests that the point groups thousands.
    has_bare_hundreds: bool,
    /// The mark in each doubtful value, by row: a byte a row, and only if there are doubts.
    doubts: Vec<Option<DecimalMark>>,
}

impl MarkTracker {
    pub fn new(given: Option<DecimalMark>) -> Self {
        Self {
            given,
            proof: None,
            first_doubt: None,
            doubts_comma: false,
            has_bare_hundreds: false,
            doubts: Vec::new(),
        }
    }

    /// Says what is wrong if `number` contradicts the mark that is already known.
    pub fn check(&mut self, number: Number<'_>, text: &str, line: u32) -> Result<(), String> {
        let example = |mark| Example { line, text: text.to_owned(), mark };
        match number.spelling {
            Spelling::Neutral => {
                self.has_bare_hundreds |= (100.0..1000.0).contains(&number.value.abs());
            }
            Spelling::Either(mark) => {
                self.doubts_comma |= mark == DecimalMark::Comma;
                self.first_doubt.get_or_insert_with(|| example(mark));
            }
            Spelling::Needs(mark) if self.given == Some(mark.other()) => {
                let given = mark.other().name();
                return Err(format!(
                    "does not fit --decimal {given}; correct the cell or the flag"
                ));
            }
            Spelling::Needs(mark) => {
                let proof = self.proof.get_or_insert_with(|| example(mark));
                if proof.mark != mark {
                    return Err(format!(
                        "needs a decimal {}, but {} on line {} needs a decimal {}; write them alike",
                        mark.name(),
                        quoted(&proof.text),
                        proof.line,
                        proof.mark.name()
                    ));
                }
            }
        }
        Ok(())
    }

    pub fn doubt(&mut self, row_index: usize, mark: DecimalMark) {
        self.doubts.resize(row_index, None);
        self.doubts.push(Some(mark));
    }

    pub fn truncate(&mut self, rows: usize) {
        self.doubts.truncate(rows);
    }

    pub fn needs_other_columns(&self) -> bool {
        !self.doubts.is_empty() && self.given.is_none() && self.proof.is_none()
    }

    /// Corrects `values`, and returns a note if the decision is one that the user should see.
    /// `may_group` says that the file is of a kind in which a point could group thousands.
    pub fn settle(
        self,
        values: &mut [f64],
        column: &Column,
        file: Evidence,
        may_group: bool,
    ) -> Result<Option<String>, Error> {
        let Some(doubt) = self.first_doubt.filter(|_| !self.doubts.is_empty()) else {
            return Ok(None);
        };
        let cell = format!("{} in {column}", quoted(&doubt.text));
        let own_mark = self.given.or(self.proof.map(|proof| proof.mark));
        let (mark, reason) = match (own_mark, file.mark()) {
            (Some(mark), _) => (mark, None),
            (None, Some(mark)) => (mark, (mark != doubt.mark).then_some("as in other columns")),
            (None, None)
                if self.doubts_comma
                    || !file.is_empty()
                    || (may_group && self.has_bare_hundreds) =>
            {
                let message = format!(
                    "{cell} may have decimals or thousands, and the rest of the file does not \
                     say which; give --decimal point or --decimal comma"
                );
                let likely = if self.has_bare_hundreds { doubt.mark.other() } else { doubt.mark };
                let error = Error::new(ErrorKind::Ambiguous, message).at(doubt.line);
                return Err(error.mended_by("--decimal", likely.name()));
            }
            (None, None) => (DecimalMark::Point, may_group.then_some("as no number has a comma")),
        };
        for (value, doubt) in values.iter_mut().zip(self.doubts) {
            if doubt == Some(mark.other()) {
                *value = (*value * 1000.0).round();
            }
        }
        Ok(reason.map(|reason| {
            format!(
                "{cell} on line {} was read with the {} as decimal mark, {reason}; if that is \
                 wrong, give --decimal {}",
                doubt.line,
                mark.name(),
                mark.other().name()
            )
        }))
    }
}
