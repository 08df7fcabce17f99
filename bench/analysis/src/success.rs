//! The share of trials that succeed, with its Clopper–Pearson interval.

use crate::error::{check_count, require};
use crate::stats::bisect;
use crate::uncertainty::Contribution;
use crate::{Error, Estimate};

/// What a 95 % interval leaves out on each side.
const TAIL: f64 = 0.025;
/// The half-width of a normal 95 % interval, in standard deviations.
const NORMAL_95: f64 = 1.959_963_984_540_054;

/// A success rate. All figures are fractions, from 0 to 1.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SuccessRate {
    /// Successes over trials. An estimate is symmetric, so its half-width is the interval's longer side.
    pub rate: Estimate,
    /// Holds the true rate at least 95 % of the time. Judge a limit by this.
    pub interval_95: [f64; 2],
}

/// The success rate of independent trials.
///
/// # Errors
///
/// Refuses no trials at all, and more successes than trials.
pub fn success_rate(successes: u32, trials: u32) -> Result<SuccessRate, Error> {
    check_count("trials", trials as usize, 1)?;
    require(successes <= trials, "the number of successes", "no more than the number of trials")?;
    let rate = f64::from(successes) / f64::from(trials);
    let (low, high) = (least_rate(successes, trials), 1.0 - least_rate(trials - successes, trials));
    let sd = (rate - low).max(high - rate) / NORMAL_95;
    Ok(SuccessRate {
        rate: Estimate::new(rate).with(Contribution::normal("number of trials", sd, f64::INFINITY)),
        interval_95: [low, high],
    })
}

/// The rate at which this many successes or more have the chance [`TAIL`].
fn least_rate(successes: u32, trials: u32) -> f64 {
    if successes == 0 {
        return 0.0;
    }
    let (k, n) = (f64::from(successes), f64::from(trials));
    let ln_ways = libm::lgamma(n + 1.0) - libm::lgamma(k + 1.0) - libm::lgamma(n - k + 1.0);
    bisect(0.0, k / n, |rate| {
        let mut term = libm::exp(ln_ways + k * libm::log(rate) + (n - k) * libm::log1p(-rate));
        let mut chance = term;
        // Below k/n the terms only fall, so the sum can end early.
        for count in (successes..trials).map(f64::from) {
            term *= (n - count) / (count + 1.0) * rate / (1.0 - rate);
            chance += term;
            if term <= 1e-17 * chance {
                break;
            }
        }
        chance >= TAIL
    })
}
