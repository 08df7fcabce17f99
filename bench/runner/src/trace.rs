//! Raw samples, as they are judged and as they are stored.

use std::ops::Range;

/// The column that says which stretch of its procedure a row belongs to.
pub const PART: &str = "part";
pub const TIME: &str = "time";

/// Columns of numbers. NaN is an empty cell.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// Each column's name and unit.
    pub heads: Vec<(String, &'static str)>,
    pub columns: Vec<Vec<f64>>,
}

impl Trace {
    pub fn new(heads: Vec<(String, &'static str)>) -> Self {
        Self { columns: vec![Vec::new(); heads.len()], heads }
    }

    /// Empty if there is no such column.
    pub fn column(&self, name: &str) -> &[f64] {
        self.heads.iter().position(|(own, _)| own == name).map_or(&[], |index| &self.columns[index])
    }

    /// One of a device's columns.
    pub fn signal(&self, device: &str, signal: &str) -> &[f64] {
        self.column(&format!("{device} {signal}"))
    }

    /// Each stretch of rows with one part number above zero.
    pub fn parts(&self) -> Vec<(usize, Range<usize>)> {
        let mut end = 0;
        let stretches = self.column(PART).chunk_by(|a, b| a == b).map(|rows| {
            end += rows.len();
            (rows[0] as usize, end - rows.len()..end)
        });
        stretches.filter(|(part, _)| *part > 0).collect()
    }
}

/// The traces of one step.
#[derive(Clone, Debug, Default)]
pub struct Traces {
    /// The controller's samples.
    pub samples: Trace,
    /// What the procedure noted besides, such as where a switch tripped.
    pub events: Trace,
}

/// Rounded, so that a trace's text is short and reads back to the very number that was judged.
pub fn rounded(value: f64, decimals: u32) -> f64 {
    let scale = 10_u64.pow(decimals) as f64;
    (value * scale).round() / scale + 0.0
}
