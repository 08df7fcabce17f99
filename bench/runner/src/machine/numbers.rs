//! Small sums on positions.

use std::f64::consts::TAU;

pub fn array<const N: usize>(values: &[f64]) -> [f64; N] {
    std::array::from_fn(|place| values[place])
}

pub fn span(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], value| {
        [low.min(value), high.max(value)]
    })
}

/// The form of an angle that is nearest to `near_rad`.
pub fn unwrapped(angle_rad: f64, near_rad: f64) -> f64 {
    angle_rad + TAU * ((near_rad - angle_rad) / TAU).round()
}

pub fn text(error: impl ToString) -> String {
    error.to_string()
}

pub fn blend(from: &[f64], to: &[f64], share: f64) -> Vec<f64> {
    from.iter().zip(to).map(|(from, to)| from + (to - from) * share).collect()
}
