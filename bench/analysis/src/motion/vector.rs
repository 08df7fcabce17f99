//! Points in up to three dimensions, and how much a series of them jitters.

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

/// The RMS distance of points from the trend of their stretch, and its degrees of freedom.
///
/// The points of a stretch may be correlated, so each stretch counts once.
pub(super) fn jitter(rows: usize, point: impl Fn(usize) -> Vector) -> (f64, f64) {
    let (mut squares, mut dof) = (0.0, 0);
    for stretch in stretches(rows) {
        let order: Vec<f64> = stretch.clone().map(|k| k as f64).collect();
        for axis in 0..3 {
            let values: Vec<f64> = stretch.clone().map(|k| point(k)[axis]).collect();
            let trend = Line::fit(&order, &values);
            squares += order.iter().zip(values).map(|(k, y)| square(y - trend.at(*k))).sum::<f64>();
        }
        dof += stretch.len().saturating_sub(2);
    }
    ((squares / dof.max(1) as f64).sqrt(), stretches(rows).len() as f64)
}
