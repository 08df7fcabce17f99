//! Points in up to three dimensions, and how much a series jitters.

use std::ops::Range;

use nalgebra::Vector3;

use crate::stats::{Line, square};

pub(super) type Vector = Vector3<f64>;

/// Error that changes faster than one such share of a run counts as chance.
const STRETCHES: usize = 16;
/// Fewer rows than this say too little about a trend.
const SHORTEST: usize = 8;

/// Missing columns are zero.
pub(super) fn row(columns: &[Vec<f64>], row: usize) -> Vector {
    let cell = |axis: usize| columns.get(axis).map_or(0.0, |column| column[row]);
    Vector::new(cell(0), cell(1), cell(2))
}

/// With the correctly rounded square root of `std`, which is faster than nalgebra's.
pub(super) fn length(vector: Vector) -> f64 {
    vector.norm_squared().sqrt()
}

/// Cuts rows into stretches of about equal length.
pub(super) fn stretches(rows: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    let count = (rows / SHORTEST).clamp(1, STRETCHES);
    (0..count).map(move |k| k * rows / count..(k + 1) * rows / count)
}

/// The RMS distance of values from the trend of their stretch, and its degrees of freedom.
///
/// The values of a stretch may be correlated, so each stretch counts once.
pub(super) fn jitter(rows: usize, value: impl Fn(usize) -> f64) -> (f64, f64) {
    let (mut squares, mut dof) = (0.0, 0);
    for stretch in stretches(rows) {
        dof += stretch.len().saturating_sub(2);
        let (order, values): (Vec<f64>, Vec<f64>) = stretch.map(|k| (k as f64, value(k))).unzip();
        let trend = Line::fit(&order, &values);
        squares += order.iter().zip(values).map(|(k, y)| square(y - trend.at(*k))).sum::<f64>();
    }
    ((squares / dof.max(1) as f64).sqrt(), stretches(rows).len() as f64)
}
