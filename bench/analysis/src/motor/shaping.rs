//! The filter on the speed's residuals, which decides what the fit attends to.
//!
//! Only residuals are filtered. The model's output stays free of noise, so no filter biases it.

use super::Model;
use super::model::{DELAY, Layout, VISCOUS, positives};
use super::prepare::{Data, Log};
use super::sweep::Misfit;
use crate::stats::mean;

/// (1 − zero·z⁻¹) / (1 − pole·z⁻¹). The default passes everything unchanged.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Shaping {
    zero: f64,
    pole: f64,
}

impl Shaping {
    pub fn is_flat(&self) -> bool {
        self.zero == self.pole
    }

    /// Whether it sums steps of position into positions again.
    pub fn integrates(&self) -> bool {
        self.pole > self.zero
    }

    /// Filters one value; `memory` starts at zero.
    pub fn apply(&self, memory: &mut f64, value: f64) -> f64 {
        let out = value + *memory;
        // Flushing keeps a long rest out of the subnormal numbers, which are slow.
        *memory = if out.abs() < 1e-100 { 0.0 } else { self.pole * out - self.zero * value };
        out
    }
}

/// Sets the filter that suits the model, given a first fit without one.
pub(super) fn choose(data: &mut Data<'_>, layout: &Layout, values: &[f64]) {
    let time_constant_s = positives(values)[3] / values[VISCOUS].max(0.0);
    let step_s = data.shortest_step_s();
    let decay = |time_s: f64| libm::exp(-step_s / time_s);
    match data.model {
        // A first-order model is only an approximation, so it should match what was measured: the
        // position. The filter forgets slowly, lest an old error of position count for ever.
        Model::FirstOrder if data.from_position => {
            data.shaping =
                Shaping { zero: 0.0, pole: decay(5.0 * (time_constant_s + values[DELAY])) };
        }
        // A mass integrates every stray force, so its speed wanders from any model. The zero turns
        // errors of speed back into errors of force, and the pole averages over twenty rows or
        // more, which keeps out the sensor's noise and the structure's ringing.
        Model::Mechanical => {
            let zero = decay(time_constant_s);
            let mut best = (f64::INFINITY, Shaping::default());
            for pole in [zero, 0.998, 0.99, 0.95].into_iter().filter(|&p| p <= zero) {
                data.shaping = Shaping { zero, pole };
                let badness = Misfit::of(data, layout, values).badness(data);
                if badness < best.0 - 25.0 {
                    best = (badness, data.shaping);
                }
            }
            data.shaping = best.1;
            // A speed that wanders also reverses at the wrong times, which would hide friction.
            if !data.shaping.is_flat() {
                data.logs.iter_mut().for_each(|log| log.heading = heading(log));
            }
        }
        Model::FirstOrder | Model::Electrical => {}
    }
}

fn heading(log: &Log<'_>) -> Vec<i8> {
    let speeds = &log.signals[0];
    let of = |row: usize| {
        let near = &speeds[row.saturating_sub(2)..speeds.len().min(row + 3)];
        let speed = mean(near.iter().copied().filter(|x| !x.is_nan()));
        if speed.abs() > 1.5 * log.noise[0] { speed.signum() as i8 } else { 0 }
    };
    (0..speeds.len()).map(of).collect()
}
