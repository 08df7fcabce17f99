//! Scores the model on data that it was not fitted to, by four-fold cross-validation.

use super::model::Layout;
use super::prepare::{Data, Log};
use super::simulate::Simulation;
use super::solve;
use super::sweep::{Normal, Sweep};
use crate::Estimate;
use crate::stats::{mean, square, variance};
use crate::uncertainty::Contribution;

const FOLDS: usize = 4;
/// Each recording is dealt to the folds in this many blocks.
const BLOCKS: usize = 64;
/// Speeds from position are averaged over this many rows, lest the score measure the encoder.
const SMOOTHING: usize = 10;

fn block_rows(log: &Log<'_>) -> usize {
    log.rows().div_ceil(BLOCKS)
}

/// 100·(1 − RMS error / standard deviation) of the speed.
pub(super) fn fit(data: &Data<'_>, layout: &Layout, values: &[f64], weights: [f64; 2]) -> Estimate {
    let mut folds = vec![Normal::zero(layout.free.len()); FOLDS];
    for (index, log) in data.logs.iter().enumerate() {
        let mut sweep = Sweep::new(data, index, layout, values, layout.acting_on(index));
        let (block, mut row) = (block_rows(log), 0);
        while let Some(rows) = sweep.advance(block - row % block) {
            sweep.accumulate(rows, weights, &mut folds[(row / block + index) % FOLDS]);
            row += rows;
        }
    }
    let errors: Vec<f64> = (0..FOLDS)
        .map(|held_out| {
            let mut training = Normal::of_priors(layout, values);
            for (_, fold) in folds.iter().enumerate().filter(|&(k, _)| k != held_out) {
                training.curvature += &fold.curvature;
                training.gradient += &fold.gradient;
            }
            // The optimum without one fold is close, so one Gauss–Newton step reaches it.
            let refitted = solve::step(&training, layout, values, 1e-3);
            refitted.map_or(f64::NAN, |(values, _)| mean_square(data, layout, &values, held_out))
        })
        .collect();

    let speeds = || data.logs.iter().flat_map(|log| &log.signals[0]).filter(|x| !x.is_nan());
    let centre = mean(speeds().copied());
    let spread = mean(speeds().map(|x| square(x - centre))).sqrt();
    let rms = mean(errors.iter().copied()).sqrt();
    let rms_sd =
        if rms > 0.0 { (variance(&errors) / FOLDS as f64).sqrt() / (2.0 * rms) } else { 0.0 };
    let scatter = Contribution::normal("scatter", 100.0 * rms_sd / spread, (FOLDS - 1) as f64);
    Estimate::new(100.0 * (1.0 - rms / spread)).with(scatter)
}

fn mean_square(data: &Data<'_>, layout: &Layout, values: &[f64], fold: usize) -> f64 {
    let smoothing = if data.from_position { SMOOTHING } else { 1 };
    let (mut squares, mut count) = (0.0, 0.0);
    for (index, log) in data.logs.iter().enumerate() {
        let [fitted, _] = Simulation::new(data, index, layout, values).signals();
        let blocks = log.signals[0].chunks(block_rows(log)).zip(fitted.chunks(block_rows(log)));
        for (_, (measured, fitted)) in
            blocks.enumerate().filter(|(k, _)| (k + index) % FOLDS == fold)
        {
            for (measured, fitted) in measured.chunks(smoothing).zip(fitted.chunks(smoothing)) {
                let kept = measured.iter().zip(fitted).filter(|(x, _)| !x.is_nan());
                let (sum, rows) = kept.fold((0.0, 0.0), |(s, n), (x, y)| (s + x - y, n + 1.0));
                squares += square(sum) / f64::max(rows, 1.0);
                count += rows;
            }
        }
    }
    squares / count
}
