//! Gathers a trace, and writes it as CSV.

use std::io;
use std::path::PathBuf;

use super::appender::{Appender, Pace, Receipt, Seal};
use super::cells::write_rows;
use super::trace::{PART, Trace};

/// 16 MB, beyond which rows that were held back go to the disk after all.
const MOST_HELD_BACK_CELLS: usize = 2_000_000;

#[derive(Default)]
pub struct Recorder {
    trace: Trace,
    /// Rows that the file has not been given yet.
    unsent: Vec<f64>,
    path: Option<PathBuf>,
    pace: Pace,
    /// What the file held when this recorder took it over.
    held: Seal,
    file: Option<Appender>,
    /// Whether the rows wait in memory until they are sealed, as they may never be wanted.
    holds_back: bool,
    /// Whether they wait in the trace alone, with no copy in `unsent`.
    is_uncopied: bool,
    /// Whether rows that no file had went away with the trace.
    has_lost_rows: bool,
}

impl Recorder {
    /// Goes on from a trace, which may be empty. A new file is made when there are rows for it.
    pub fn new(path: Option<PathBuf>, (trace, held): (Trace, Seal), pace: Pace) -> Self {
        Self { trace, path, pace, held, ..Self::default() }
    }

    /// Makes no file until a point is sealed, the recorder is closed, or memory runs short.
    pub fn hold_back(&mut self) {
        self.holds_back = true;
    }

    /// As [`Self::hold_back`], for rows that are not wanted once their trace has been taken.
    pub fn hold_back_until_taken(&mut self) {
        self.holds_back = true;
        self.is_uncopied = self.is_only_in_memory() && self.trace.holds_every_row();
    }

    /// Names the columns, before the first row.
    pub fn begin(&mut self, heads: Vec<(String, &'static str)>) {
        self.trace.name(heads);
    }

    /// The rows so far.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// How many columns it has.
    pub fn width(&self) -> usize {
        self.trace.heads.len()
    }

    pub fn push(&mut self, row: &[f64]) {
        self.trace.push(row);
        if self.path.is_some() && !self.is_uncopied {
            self.unsent.extend(row);
        }
    }

    /// Keeps a part that is measured again from running on from its earlier rows.
    pub fn separate(&mut self, part: usize) {
        if self.trace.column(PART).last() == Some(&(part as f64)) {
            let cell = |(name, _): &(String, _)| if name == PART { 0.0 } else { f64::NAN };
            self.push(&self.trace.heads.iter().map(cell).collect::<Vec<_>>());
        }
    }

    /// Hands the new rows to the file, and reports if that has failed.
    pub fn flush(&mut self) -> io::Result<()> {
        if self.is_only_in_memory() && self.unsent.len() < MOST_HELD_BACK_CELLS {
            return Ok(());
        }
        self.send()
    }

    fn send(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.is_uncopied) {
            self.unsent = self.trace.cells_by_row();
        }
        let Some(path) = self.path.as_ref().filter(|_| !self.unsent.is_empty()) else {
            return self.file.as_mut().map_or(Ok(()), Appender::check);
        };
        let file = match &mut self.file {
            Some(file) => file,
            none => {
                let file = none.insert(Appender::open(path, self.held, self.pace)?);
                if self.held.bytes == 0 {
                    let header = self.trace.header()?;
                    file.add(move |bytes| bytes.extend(header))?;
                }
                file
            }
        };
        let next = Vec::with_capacity(self.unsent.len());
        let (rows, width) = (std::mem::replace(&mut self.unsent, next), self.trace.heads.len());
        file.add(move |bytes| write_rows(&rows, width, bytes))
    }

    /// A receipt for every row so far.
    pub fn seal(&mut self) -> io::Result<Receipt> {
        self.send()?;
        self.file.as_mut().map_or(Ok(Receipt::ready(self.held)), Appender::seal)
    }

    /// Waits until every row is on the disk.
    pub fn close(&mut self) -> io::Result<Seal> {
        self.send()?;
        self.file.as_mut().map_or(Ok(self.held), Appender::close)
    }

    /// Whether dropping it would leave nothing on the disk.
    pub fn is_only_in_memory(&self) -> bool {
        self.holds_back && self.file.is_none() && self.held.bytes == 0
    }

    pub fn has_file(&self) -> bool {
        self.file.is_some()
            || !self.unsent.is_empty()
            || self.held.bytes > 0
            || self.has_uncopied_rows()
    }

    fn has_uncopied_rows(&self) -> bool {
        self.is_uncopied && self.path.is_some() && self.trace.has_rows()
    }

    /// Whether rows were dropped for good, which no file ever had.
    pub fn has_lost_rows(&self) -> bool {
        self.has_lost_rows
    }

    /// The rows so far. They still reach the file, unless they were held back until now.
    pub fn take_trace(&mut self) -> Trace {
        self.has_lost_rows |= self.has_uncopied_rows();
        let mut empty = Trace::default();
        empty.name(self.trace.heads.clone());
        std::mem::replace(&mut self.trace, empty)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_empty_cell_and_an_odd_name_read_back() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("events.csv");
        let mut recorder = Recorder::new(Some(path.clone()), Default::default(), Pace::default());
        recorder.begin(vec![("gap, \"cold\"".to_owned(), "m")]);
        [1.5, f64::NAN, -2.0].into_iter().for_each(|value| recorder.push(&[value]));
        recorder.close().unwrap();
        let trace = Trace::read(&path, 1).unwrap();
        assert_eq!(format!("{:?}", trace.column("gap, \"cold\"")), "[1.5, NaN, -2.0]");
    }
}
