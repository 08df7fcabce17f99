//! Values that WPILib logs one at a time, gathered into rows.

use super::{Reader, Visitor};
use crate::cells::row::{Cell, Row};
use crate::error::Error;

/// The column that numbers SysId's tests, as it does the recordings in the bench's own traces.
pub const PART: &str = "part";
/// A robot's loop writes all its values within this time.
const ONE_ROW_S: f64 = 0.002;

#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub time_s: f64,
    pub column: usize,
    /// NaN for a part that is no test.
    pub value: f64,
}

#[derive(Debug)]
pub struct Records {
    /// Of the columns after the time. If the first is [`PART`], only the rows of a test are given.
    pub heads: Vec<String>,
    pub records: Vec<Record>,
}

/// A name with its unit, which Java writes as `Meter per Second` and C++ as `meters_per_second`.
pub fn head(name: &str, unit: &str) -> String {
    let symbol = |word: &str| match word.strip_suffix('s').unwrap_or(word) {
        "volt" => Some("V"),
        "amp" | "ampere" => Some("A"),
        "meter" => Some("m"),
        "centimeter" => Some("cm"),
        "millimeter" => Some("mm"),
        "foot" | "feet" => Some("ft"),
        "inch" | "inche" => Some("in"),
        "radian" => Some("rad"),
        "degree" => Some("deg"),
        "rotation" | "revolution" | "turn" => Some("rev"),
        "second" => Some("s"),
        "minute" => Some("min"),
        "per" => Some("/"),
        _ => None,
    };
    let symbols: Option<String> = unit.to_lowercase().split([' ', '_']).map(symbol).collect();
    symbols.map_or(name.to_owned(), |unit| format!("{name} ({unit})"))
}

impl Reader for Records {
    fn scan(&self, _: u32, visit: Visitor<'_>) -> Result<(), Error> {
        let mut row = Row::default();
        row.fill(1, ["time (s)"].into_iter().chain(self.heads.iter().map(String::as_str)));
        visit(&row)?;
        let has_parts = self.heads.first().is_some_and(|first| first == PART);
        // A value holds until the next of its column.
        let mut held = vec![f64::NAN; self.heads.len()];
        let mut records = self.records.iter().peekable();
        while let Some(&&Record { time_s, .. }) = records.peek() {
            let (part_before, mut fresh) = (held[0], Vec::new());
            let joins = |it: &Record, fresh: &[usize]| {
                (it.time_s - time_s).abs() < ONE_ROW_S && !fresh.contains(&it.column)
            };
            while let Some(record) = records.next_if(|it| fresh.is_empty() || joins(it, &fresh)) {
                held[record.column] = record.value;
                fresh.push(record.column);
            }
            if has_parts && held[0] != part_before {
                let stale = held.iter_mut().enumerate().filter(|(index, _)| !fresh.contains(index));
                stale.for_each(|(_, own)| *own = f64::NAN);
            }
            if has_parts && (held[0].is_nan() || fresh == [0]) {
                continue;
            }
            row.restart(row.line + 1);
            for value in [time_s].into_iter().chain(held.iter().copied()) {
                row.push(if value.is_finite() { Cell::Number(value) } else { Cell::Empty });
            }
            if !visit(&row)? {
                break;
            }
        }
        Ok(())
    }

    fn is_from_wpilib(&self) -> bool {
        true
    }
}
