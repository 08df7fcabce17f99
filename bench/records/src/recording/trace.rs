//! Raw samples, as they are judged and as they are stored.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::Path;

use super::cells::write_rows;
use super::log::Log;
use crate::disk::file_name;

/// The column that says which stretch of its procedure a row belongs to.
pub const PART: &str = "part";
/// The column of the time since the step began.
pub const TIME: &str = "time";

/// Columns of numbers. NaN is an empty cell.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// Each column's name and unit.
    pub(crate) heads: Vec<(String, &'static str)>,
    columns: Vec<Vec<f64>>,
    /// How many rows are passed over after each one that is held in memory.
    passed_over: usize,
    pushed: usize,
    /// Where rows are passed over: the largest size in each column, by part.
    peaks: BTreeMap<usize, Vec<f64>>,
}

impl Trace {
    /// An empty trace that will hold one row in so many.
    #[doc(hidden)]
    pub fn thinned(rows_apart: usize) -> Self {
        Self { passed_over: rows_apart.saturating_sub(1), ..Self::default() }
    }

    /// Reads what the recorder wrote.
    #[doc(hidden)]
    pub fn read(path: &Path, rows_apart: usize) -> io::Result<Self> {
        let mut file = csv::ReaderBuilder::new().flexible(true).from_path(path)?;
        let mut trace = Self::thinned(rows_apart);
        let name = |head: &str| head.split_once(" (").map_or(head, |(name, _)| name).to_owned();
        trace.name(file.headers()?.iter().map(|head| (name(head), "")).collect());
        let mut cells = csv::StringRecord::new();
        let mut row = Vec::new();
        while file.read_record(&mut cells)? {
            row.clear();
            row.extend(cells.iter().map(|cell| cell.parse().unwrap_or(f64::NAN)));
            row.resize(trace.heads.len(), f64::NAN);
            trace.push(&row);
        }
        Ok(trace)
    }

    /// Names the columns. The rows so far stay, if they have these columns.
    pub(crate) fn name(&mut self, heads: Vec<(String, &'static str)>) {
        if !heads.iter().map(|head| &head.0).eq(self.heads.iter().map(|head| &head.0)) {
            self.columns = vec![Vec::new(); heads.len()];
        }
        self.heads = heads;
    }

    pub(crate) fn push(&mut self, row: &[f64]) {
        if self.passed_over > 0 {
            let part = self.place(PART).map_or(0, |place| row[place] as usize);
            let peaks = self.peaks.entry(part).or_insert_with(|| vec![0.0; row.len()]);
            peaks.iter_mut().zip(row).for_each(|(peak, value)| *peak = peak.max(value.abs()));
            self.pushed += 1;
            if !self.pushed.is_multiple_of(self.passed_over + 1) {
                return;
            }
        }
        self.columns.iter_mut().zip(row).for_each(|(column, value)| column.push(*value));
    }

    pub(crate) fn holds_every_row(&self) -> bool {
        self.passed_over == 0
    }

    pub(crate) fn has_rows(&self) -> bool {
        self.columns.first().is_some_and(|column| !column.is_empty())
    }

    pub(crate) fn cells_by_row(&self) -> Vec<f64> {
        let rows = 0..self.columns.first().map_or(0, Vec::len);
        rows.flat_map(|row| self.columns.iter().map(move |column| column[row])).collect()
    }

    pub(crate) fn header(&self) -> io::Result<Vec<u8>> {
        let head = |(name, unit): &(String, &str)| {
            if unit.is_empty() { name.clone() } else { format!("{name} ({unit})") }
        };
        let mut line = csv::Writer::from_writer(Vec::new());
        line.write_record(self.heads.iter().map(head))?;
        line.into_inner().map_err(csv::IntoInnerError::into_error)
    }

    /// The rows that it holds, as a file. There is none without rows.
    #[doc(hidden)]
    pub fn to_csv(&self) -> Option<Vec<u8>> {
        let mut bytes = self.header().ok().filter(|_| self.has_rows())?;
        write_rows(&self.cells_by_row(), self.heads.len(), &mut bytes);
        Some(bytes)
    }

    fn place(&self, name: &str) -> Option<usize> {
        self.heads.iter().position(|(own, _)| own == name)
    }

    /// The names of its columns.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.heads.iter().map(|(name, _)| name.as_str())
    }

    /// Empty if there is no such column.
    pub fn column(&self, name: &str) -> &[f64] {
        self.place(name).map_or(&[], |place| &self.columns[place])
    }

    /// One of a device's columns, such as `signal("joint1", CURRENT)`.
    pub fn signal(&self, device: &str, signal: &str) -> &[f64] {
        self.column(&format!("{device} {signal}"))
    }

    /// A signal's largest size in the rows of one part, counting those that were passed over.
    #[doc(hidden)]
    pub fn peak(&self, device: &str, signal: &str, rows: &[usize]) -> f64 {
        let Some(place) = self.place(&format!("{device} {signal}")) else { return 0.0 };
        let of_part =
            rows.first().and_then(|row| self.peaks.get(&(self.column(PART)[*row] as usize)));
        let sizes = rows.iter().map(|row| self.columns[place][*row].abs());
        sizes.fold(of_part.map_or(0.0, |peaks| peaks[place]), f64::max)
    }

    /// The rows of each part above zero, in order. Of a part that was redone, the last rows count.
    pub fn parts(&self) -> Vec<(usize, Range<usize>)> {
        let (mut end, mut parts) = (0, BTreeMap::new());
        for rows in self.column(PART).chunk_by(|a, b| a == b) {
            end += rows.len();
            parts.insert(rows[0] as usize, end - rows.len()..end);
        }
        parts.into_iter().filter(|(part, _)| *part > 0).collect()
    }
}

/// The traces of one step.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Traces {
    /// The controller's samples.
    pub samples: Trace,
    /// What the procedure noted besides, such as where a switch tripped.
    pub events: Trace,
    /// Its answers and its instruments' readings.
    pub log: Log,
}

impl Traces {
    #[doc(hidden)]
    pub fn new(samples: Trace, events: Trace) -> Self {
        Self { samples, events, log: Log::default() }
    }
}

/// The files of one attempt at a step, from the run's folder. No step's file name holds a `+`.
pub struct TraceNames {
    pub samples: String,
    pub events: String,
    /// The last seconds before a stop.
    pub last: String,
    pub log: String,
    /// The folder of its attachments.
    pub attachments: String,
}

impl TraceNames {
    /// Attempts count from 1.
    pub fn new(step: &str, attempt: usize) -> Self {
        let retry = if attempt > 1 { format!("+try{attempt}") } else { String::new() };
        let stem = format!("{}{retry}", file_name(step));
        let [samples, events, last, log] = [".csv", "+events.csv", "+last.csv", "+log.json"]
            .map(|ending| format!("traces/{stem}{ending}"));
        Self { samples, events, last, log, attachments: format!("attachments/{stem}") }
    }
}

/// Rounded, so that a trace's text is short and reads back to the very number that was judged.
#[inline]
pub fn rounded(value: f64, decimals: u32) -> f64 {
    /// From here up every number is whole.
    const WHOLE: f64 = (1_u64 << 52) as f64;
    let scale = 10_u64.pow(decimals) as f64;
    let steps = value * scale;
    // On x86-64, `round` is a call into the C library.
    let nearest = (steps + 0.5_f64.next_down().copysign(steps)) as i64 as f64;
    (if steps.abs() < WHOLE { nearest } else { steps }) / scale
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trace(rows_apart: usize, rows: impl IntoIterator<Item = [f64; 2]>) -> Trace {
        let mut trace = Trace::thinned(rows_apart);
        trace.name(vec![(PART.to_owned(), ""), ("m current".to_owned(), "A")]);
        rows.into_iter().for_each(|row| trace.push(&row));
        trace
    }

    #[test]
    fn a_part_that_was_redone_counts_once() {
        let parts = trace(1, [1.0, 2.0, 2.0, 0.0, 2.0, 3.0].map(|part| [part, 0.0])).parts();
        assert_eq!(parts, [(1, 0..1), (2, 4..5), (3, 5..6)]);
    }

    #[test]
    fn thinning_loses_no_peak() {
        let trace = trace(10, (0..100).map(|row| [1.0, if row == 33 { -7.0 } else { 1.0 }]));
        assert_eq!(trace.signal("m", "current"), [1.0; 10]);
        assert_eq!(trace.peak("m", "current", &[0, 1]), 7.0);
    }
}
