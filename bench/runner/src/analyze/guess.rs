//! The column that a flag most likely means, where no name says. It is only ever suggested.

use twinbench_logs::{Chosen, Column, Log, Want};

use super::units::{DUTY_WORDS, is_in};

/// Each is read once more.
const MOST_COLUMNS: usize = 32;

/// What a column's first rows look like.
struct Looks<'a> {
    column: &'a Column,
    /// The share of the rows that are above the one before, and of those that are below it.
    rises: f64,
    falls: f64,
    /// The mean number of significant digits. What a person has set has fewer than what was read.
    digits: f64,
}

impl<'a> Looks<'a> {
    fn of(log: &Log, column: &'a Column) -> Option<Self> {
        let values = log.read(&[Want::Numbers(&Chosen::from(column))]).ok()?.numbers.pop()?.values;
        let share = |test: fn(&[f64]) -> bool| {
            values.windows(2).filter(|pair| test(pair)).count() as f64 / values.len() as f64
        };
        let digits = |value: &f64| format!("{:e}", value.abs()).find('e').unwrap_or(0) as f64;
        Some(Self {
            column,
            rises: share(|pair| pair[1] > pair[0]),
            falls: share(|pair| pair[1] < pair[0]),
            digits: values.iter().map(digits).sum::<f64>() / values.len() as f64,
        })
    }

    fn changes(&self) -> f64 {
        self.rises + self.falls
    }

    fn is_duty(&self) -> bool {
        self.column.words().iter().any(|word| DUTY_WORDS.contains(&word.as_str()))
    }
}

/// A flag and its value. The flag may be the one that stands in for `flag`.
pub fn column<'a>(
    log: &Log,
    free: impl Iterator<Item = &'a Column>,
    flag: &str,
) -> Option<[String; 2]> {
    let others: &[&str] = match flag {
        "--time" => &["V", "A", "rad/s", "m/s", "rad", "m"],
        "--voltage" => &["s", "A", "rad/s", "m/s", "rad", "m"],
        "--speed" | "--position" => &["s", "V", "A"],
        _ => &["s"],
    };
    let (beginning, free) = (log.beginning(), free.filter(|column| !is_in(column, others)));
    let all = free.take(MOST_COLUMNS).filter_map(|column| Looks::of(&beginning, column));
    let all = Vec::from_iter(all.filter(|it| it.changes() > 0.0));
    let least =
        |score: fn(&Looks<'_>) -> f64| all.iter().min_by(|a, b| score(a).total_cmp(&score(b)));
    let found = match flag {
        "--time" => all.iter().find(|it| it.rises > 0.8 && it.falls < 0.01),
        "--voltage" => (all.iter().find(|it| it.is_duty()))
            .or(least(|it| it.changes()).filter(|it| it.changes() < 0.25)),
        // The time changes in every row too, but never falls.
        "--speed" | "--position" => least(|it| -it.changes() - it.falls.ceil()),
        "--load" | "--target" => least(|it| it.digits),
        "--reading" | "--actual" | "--value" => least(|it| -it.digits),
        _ => None,
    };
    let (flag, value) = match (flag, found) {
        ("--speed", Some(it)) if it.falls == 0.0 && it.rises > 0.5 => {
            ("--position", it.column.number.to_string())
        }
        (_, Some(it)) => (flag, it.column.number.to_string()),
        ("--time", None) => ("--period", "10ms".to_owned()),
        ("--voltage", None) => (flag, "12V".to_owned()),
        _ => return None,
    };
    Some([flag.to_owned(), value])
}
