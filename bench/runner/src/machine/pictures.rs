//! What the mechanisms' drawings share.

use twinbench_results::Figure;

pub const ARROW_MM_PER_N: f64 = 15.0;
/// A workspace is sampled at this many steps along each joint.
pub const GRID: u32 = 60;

pub fn to_scale(title: &str, x_label: &str, y_label: &str) -> Figure {
    let mut figure = Figure::new(title, x_label, y_label);
    figure.true_shape = true;
    figure
}

pub fn mm([x, y]: [f64; 2]) -> (f64, f64) {
    (x * 1e3, y * 1e3)
}

/// `steps` equal steps from one end to the other.
pub fn across([low, high]: [f64; 2], steps: u32) -> impl Iterator<Item = f64> + Clone {
    (0..=steps).map(move |step| low + (high - low) * f64::from(step) / f64::from(steps))
}
