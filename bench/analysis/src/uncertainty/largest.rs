//! The uncertainty of a figure that is the largest of several.

use super::distribution::normal_cdf;
use super::{Contribution, Estimate};
use crate::stats::bisect;

/// Noise separates equal candidates, so gaps of up to this many standard deviations count as ties.
const TIE: f64 = 1.0;
/// More rivals than this hardly widen the interval.
const MOST_RIVALS: usize = 256;

/// One of the values of which the largest is reported.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Candidate {
    pub value: f64,
    pub sd: f64,
}

/// The largest candidate. Rivals within the noise tend to push it up, which widens its interval.
pub(crate) fn largest(candidates: impl IntoIterator<Item = Candidate>, dof: f64) -> Estimate {
    let mut rivals: Vec<Candidate> = candidates.into_iter().collect();
    let Some(top) = rivals.iter().copied().max_by(|a, b| a.value.total_cmp(&b.value)) else {
        return Estimate::new(f64::NAN);
    };
    rivals.retain(|rival| rival.sd > 0.0 && top.value - rival.value < 6.0 * rival.sd);
    rivals.sort_by(|a, b| b.value.total_cmp(&a.value));
    rivals.truncate(MOST_RIVALS);
    let error_below = |limit: f64| -> f64 {
        let gap = |rival: &Candidate| (top.value - rival.value - TIE * rival.sd).max(0.0);
        rivals.iter().map(|rival| normal_cdf((limit + gap(rival)) / rival.sd)).product()
    };
    let widest = rivals.iter().fold(0.0, |most, rival| rival.sd.max(most));
    let half_width = bisect(0.0, 6.0 * widest, |h| error_below(h) - error_below(-h) >= 0.95);
    let sd = (half_width / 1.959_964).max(top.sd);
    Estimate::new(top.value).with(Contribution::normal("scatter", sd, dof))
}

/// The standard uncertainty that covers how far noise may lift the `top` of a sampled curve.
///
/// The highest of n rivals seldom passes √(2·ln(n/0.05)) standard deviations, correlated or not.
pub(crate) fn lift_sd(curve: impl IntoIterator<Item = f64>, top: f64, noise: f64) -> f64 {
    let rivals = curve.into_iter().filter(|value| top - value <= 6.0 * noise).count().max(1);
    0.5 * noise * (2.0 * libm::log(rivals as f64 / 0.05)).sqrt()
}

/// The largest magnitude among the candidates.
pub(crate) fn largest_magnitude(
    candidates: impl IntoIterator<Item = Candidate>,
    dof: f64,
) -> Estimate {
    let both_signs = |c: Candidate| [c, Candidate { value: -c.value, ..c }];
    largest(candidates.into_iter().flat_map(both_signs), dof)
}
