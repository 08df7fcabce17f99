//! Rise, overshoot and settling after a step of the target.

use super::{Options, instrument};
use crate::error::{check_column, check_count, check_time, require, usable};
use crate::stats::{Line, extent, long_run_variance, mean, peak, square};
use crate::uncertainty::{Contribution, lift_sd};
use crate::{Error, Estimate};

/// The share of the time after the step that counts as the steady state.
const TAIL: f64 = 0.1;
/// The fewest rows that show a level and its noise.
const SHORTEST_TAIL: usize = 3;

/// The figures of a step, each the mean over the repeats and measured against the commanded step.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct StepResponse {
    /// From first reaching 10 % of the step to first reaching 90 %, in s.
    pub rise_time: Estimate,
    /// The furthest excursion beyond the target, in % of the step.
    pub overshoot: Estimate,
    /// From the step until the position stays within the band round the target, in s.
    pub settling_time: Estimate,
    /// The position minus the target, over the last tenth of the time after the step.
    pub steady_error: Estimate,
}

/// Works out the figures of a step at time zero, from repeats on one time base.
///
/// `settling_band` is a share of the step: 0.02 is ±2 %. Rows before time zero are passed over.
///
/// # Errors
///
/// Refuses a step of no size, fewer than five rows after it, unusable numbers, columns of
/// different lengths, and time that does not advance.
pub fn step_response(
    time_s: &[f64],
    positions: &[&[f64]],
    from: f64,
    to: f64,
    settling_band: f64,
    options: &Options,
) -> Result<StepResponse, Error> {
    options.check()?;
    let size = to - from;
    let distinct = usable(from) && usable(to) && usable(1.0 / size);
    require(distinct, "the ends of the step", "two different numbers")?;
    let is_share = settling_band > 0.0 && settling_band < 1.0;
    require(is_share, "the settling band", "a fraction between 0 and 1, as 0.02 for 2 %")?;
    check_count("repeats", positions.len(), 1)?;
    check_time(time_s)?;
    positions.iter().try_for_each(|repeat| check_column("position", repeat, time_s.len()))?;
    let first = time_s.partition_point(|&t| t < 0.0);
    check_count("rows after the step", time_s.len() - first, 5)?;

    let repeats: Vec<Repeat<'_>> = (positions.iter())
        .map(|repeat| Repeat::new(&time_s[first..], &repeat[first..], from, size))
        .collect();
    let tolerance = options.tolerance / size.abs();
    let rise_time = timed(&repeats, tolerance, Repeat::rise_time_s).unwrap_or_else(|| {
        Estimate::undetermined(
            "no rise from 10 to 90 % of the step was seen; record for longer, or raise the gains",
        )
    });
    let settling = |repeat: &Repeat<'_>, shift| repeat.settling_time_s(settling_band + shift);
    let settling_time = timed(&repeats, tolerance, settling).unwrap_or_else(|| {
        Estimate::undetermined(
            "the position did not stay within the band; record for longer, or tune the servo",
        )
    });
    Ok(StepResponse {
        rise_time,
        overshoot: overshoot(&repeats).with(instrument(tolerance)).scaled(100.0),
        settling_time,
        steady_error: steady_error(&repeats).scaled(size).with(options.instrument()),
    })
}

struct Repeat<'a> {
    time_s: &'a [f64],
    /// The position as a share of the step.
    shares: Vec<f64>,
    /// The first row of the steady state.
    tail: usize,
    /// The RMS motion about the trend of the steady state.
    noise: f64,
}

impl<'a> Repeat<'a> {
    fn new(time_s: &'a [f64], positions: &[f64], from: f64, size: f64) -> Self {
        let shares: Vec<f64> = positions.iter().map(|position| (position - from) / size).collect();
        let steady_s = (1.0 - TAIL) * time_s[time_s.len() - 1];
        let tail = time_s.partition_point(|&t| t < steady_s).min(time_s.len() - SHORTEST_TAIL);
        let trend = Line::fit(&time_s[tail..], &shares[tail..]);
        let noise = mean((tail..shares.len()).map(|k| square(shares[k] - trend.at(time_s[k]))));
        Self { time_s, shares, tail, noise: noise.sqrt() }
    }

    /// Of the noise.
    fn dof(&self) -> f64 {
        (self.shares.len() - self.tail - 2) as f64
    }

    /// When the position passed `level`, between `row` and the next.
    fn crossing_s(&self, row: usize, level: f64) -> f64 {
        let part = (level - self.shares[row]) / (self.shares[row + 1] - self.shares[row]);
        self.time_s[row] + part * (self.time_s[row + 1] - self.time_s[row])
    }

    /// With both levels moved inwards by `shift`.
    fn rise_time_s(&self, shift: f64) -> Option<f64> {
        let reached_s = |level: f64| {
            let row = self.shares.iter().position(|&share| share >= level)?;
            Some(self.crossing_s(row.checked_sub(1)?, level))
        };
        Some(reached_s(0.9 - shift)? - reached_s(0.1 + shift)?)
    }

    /// A swing may be passing through the band as the log ends, so the whole tail must be inside.
    fn settling_time_s(&self, band: f64) -> Option<f64> {
        let Some(row) = self.shares.iter().rposition(|share| (share - 1.0).abs() > band) else {
            return Some(self.time_s[0]);
        };
        (row < self.tail).then(|| self.crossing_s(row, 1.0 + band.copysign(self.shares[row] - 1.0)))
    }
}

/// The mean of a time at which levels are crossed. An error of position acts as a shift of those
/// levels, which also catches a swing that only just stays inside the band.
fn timed<'a>(
    repeats: &[Repeat<'a>],
    tolerance: f64,
    figure_s: impl Fn(&Repeat<'a>, f64) -> Option<f64>,
) -> Option<Estimate> {
    let times_s: Vec<f64> = repeats.iter().map(|r| figure_s(r, 0.0)).collect::<Option<_>>()?;
    let effect_s = |repeat: &Repeat<'a>, time_s: f64, shift: f64| {
        let end_s = repeat.time_s[repeat.time_s.len() - 1];
        peak([shift, -shift].map(|shift| figure_s(repeat, shift).unwrap_or(end_s) - time_s))
    };
    let estimate = match repeats {
        [only] => {
            let sd_s = effect_s(only, times_s[0], only.noise);
            Estimate::new(times_s[0]).with(Contribution::normal("noise", sd_s, only.dof()))
        }
        _ => Estimate::mean_of(&times_s),
    };
    let effects_s = repeats.iter().zip(&times_s).map(|(r, &time_s)| effect_s(r, time_s, tolerance));
    Some(estimate.with(instrument(mean(effects_s))))
}

fn overshoot(repeats: &[Repeat<'_>]) -> Estimate {
    let beyond = |repeat: &Repeat<'_>| extent(repeat.shares.iter().map(|share| share - 1.0)).1;
    let peaks: Vec<f64> = repeats.iter().map(|repeat| beyond(repeat).max(0.0)).collect();
    // Noise lifts the peak of every repeat alike, so averaging does not remove it.
    let lift = |repeat: &Repeat<'_>| {
        lift_sd(repeat.shares.iter().copied(), 1.0 + beyond(repeat).max(0.0), repeat.noise)
    };
    let noise = Contribution::normal("noise", mean(repeats.iter().map(lift)), repeats[0].dof());
    match peaks[..] {
        [only] => Estimate::new(only).with(noise),
        _ => Estimate::mean_of(&peaks).with(noise),
    }
}

fn steady_error(repeats: &[Repeat<'_>]) -> Estimate {
    let level = |repeat: &Repeat<'_>| mean(repeat.shares[repeat.tail..].iter().copied());
    let [only] = repeats else {
        return Estimate::mean_of(&repeats.iter().map(level).collect::<Vec<_>>()).shifted(-1.0);
    };
    let level = level(only);
    let residuals: Vec<f64> = only.shares[only.tail..].iter().map(|share| share - level).collect();
    let (variance, dof) = long_run_variance(&residuals, 1);
    let sd = (variance / residuals.len() as f64).sqrt();
    Estimate::new(level - 1.0).with(Contribution::normal("noise", sd, dof))
}
