//! Angles, counters and clocks that start again at the end of their range.

use std::f64::consts::TAU;

use super::units::Converted;

/// The widths of counters, and of the absolute encoders that count one turn.
const BITS: [i32; 7] = [8, 10, 12, 14, 16, 24, 32];

/// The range after which a column starts again, and how far it may flicker at rest.
#[derive(Clone, Copy)]
pub struct Wrap {
    pub range: f64,
    flicker: f64,
}

/// The wraps of a counter in a column that has been converted in this way.
pub fn of_counter(converted: Option<Converted>) -> Vec<Wrap> {
    let count = converted.map_or(1.0, |it| it.factor.abs());
    BITS.map(|bits| Wrap { range: count * libm::exp2(bits.into()), flicker: 4.0 * count }).into()
}

/// Those, and a whole turn if it may be an angle.
pub fn of_position(converted: Option<Converted>) -> Vec<Wrap> {
    let turns: &[f64] = match converted.map(|it| it.unit) {
        Some("rad") => &[TAU],
        Some(_) => &[],
        None => &[TAU, 360.0],
    };
    let turns = turns.iter().map(|&range| Wrap { range, flicker: range / 180.0 });
    turns.chain(of_counter(converted)).collect()
}

/// Takes out the jumps across the whole range, where the column then goes on as it did. Returns the
/// wrap and their rows.
pub fn unwrap(values: &mut [f64], wraps: &[Wrap]) -> Option<(Wrap, Vec<usize>)> {
    let extent = |pick: fn(f64, f64) -> f64| values.iter().copied().reduce(pick);
    let span = extent(f64::max)? - extent(f64::min)?;
    let is_filled = |wrap: &&Wrap| (0.7..=1.001).contains(&(span / wrap.range));
    let wrap = *wraps.iter().filter(is_filled).min_by(|a, b| a.range.total_cmp(&b.range))?;
    let change = |row: usize| values[row] - values[row - 1];
    let turns = |row: usize| (change(row) / wrap.range).round();
    let travel = |row: usize| (change(row) - turns(row) * wrap.range).abs();
    let goes_on = |row: &usize| {
        let near = row.saturating_sub(3).max(1)..(row + 4).min(values.len());
        let usual = near.filter(|other| other != row).map(travel).fold(0.0, f64::max);
        travel(*row) <= 3.0 * usual + wrap.flicker
    };
    let jumps = (1..values.len()).filter(|row| turns(*row) != 0.0).filter(goes_on);
    let jumps = Vec::from_iter(jumps.map(|row| (row, turns(row))));
    let (mut ahead, mut offset) = (jumps.iter().peekable(), 0.0);
    for (row, value) in values.iter_mut().enumerate() {
        offset += ahead.next_if(|jump| jump.0 == row).map_or(0.0, |jump| jump.1 * wrap.range);
        *value -= offset;
    }
    (!jumps.is_empty()).then(|| (wrap, jumps.into_iter().map(|(row, _)| row).collect()))
}

/// `place` names the rows.
pub fn note(place: &str, column: &impl std::fmt::Display) -> String {
    format!("{place}: {column} wraps round, and was unwrapped.")
}
