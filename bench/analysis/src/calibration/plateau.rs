//! The mean, noise and drift of readings under a constant load.

use std::f64::consts::PI;

use crate::error::{check_column, check_count, check_positive, check_time, require};
use crate::stats::{
    Line, THIRD_DIFFERENCE_GAIN, dot, long_run_variance, mean, quantile, resolution, square,
    third_difference_squares, white_noise,
};
use crate::uncertainty::{Contribution, Pooled};
use crate::{Error, Estimate};

/// Readings on each side that a reading is compared with.
const NEIGHBOURS: usize = 5;
/// A glitch is this many standard deviations from its neighbours; real knocks reach half of it.
const GLITCH: f64 = 25.0;
/// A weight swings no faster than this, even on a hanger of 3 cm.
const FASTEST_SWING_HZ: f64 = 3.0;
/// They overlap, so it takes this many to make one degree of freedom.
const THIRD_DIFFERENCES_PER_DOF: f64 = 2.31;

/// A stretch of readings under one load.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Plateau {
    /// The mean reading. Its `sd` is the standard error, which allows for correlation.
    pub mean: Estimate,
    /// The standard deviation of one reading, about the trend.
    pub noise: Estimate,
    /// The slope of the trend.
    pub drift_per_s: Estimate,
    /// The indices of the readings that were left out.
    pub glitches: Vec<usize>,
}

/// The indices of readings that are far from the median of their neighbours, or not numbers.
///
/// Steps and swings are kept, and so is any burst of more than five readings.
pub fn glitches(readings: &[f64]) -> Vec<usize> {
    let step = resolution(readings);
    let floor = white_noise(readings).max(0.3 * step);
    let mut window = Vec::new();
    let is_glitch = |&k: &usize| {
        let size = readings.len().min(2 * NEIGHBOURS + 1);
        let first = k.saturating_sub(NEIGHBOURS).min(readings.len() - size);
        window.clear();
        window.extend(readings[first..first + size].iter().filter(|x| x.is_finite()));
        let median = quantile(&mut window, 0.5);
        window.iter_mut().for_each(|x| *x = (*x - median).abs());
        let spread = 1.4826 * quantile(&mut window, 0.5);
        // In a short stretch a glitch inflates the floor, which the neighbours' spread cannot be.
        let scale = if readings.len() < 100 {
            let spread = if spread > 0.0 { spread } else { step };
            spread.max(floor.min(4.0 * spread))
        } else {
            spread.max(floor)
        };
        !readings[k].is_finite() || (size >= 3 && (readings[k] - median).abs() > GLITCH * scale)
    };
    (0..readings.len()).filter(is_glitch).collect()
}

/// The times and readings that are not glitches, and the indices of those that are.
pub(super) fn cleaned(time_s: &[f64], readings: &[f64]) -> (Vec<f64>, Vec<f64>, Vec<usize>) {
    let glitches = glitches(readings);
    let kept = (0..readings.len()).filter(|k| glitches.binary_search(k).is_err());
    let (time_s, readings) = kept.map(|k| (time_s[k], readings[k])).unzip();
    (time_s, readings, glitches)
}

/// Sums up readings under a constant load, without their glitches.
///
/// # Errors
///
/// Refuses fewer than three readings, unusable numbers, and time that does not advance.
pub fn plateau(time_s: &[f64], readings: &[f64]) -> Result<Plateau, Error> {
    check_time(time_s)?;
    check_column("reading", readings, time_s.len())?;
    let (time_s, readings, glitches) = cleaned(time_s, readings);
    check_count("readings", readings.len(), 3)?;
    let line = Line::fit(&time_s, &readings);
    let about_mean: Vec<f64> = readings.iter().map(|y| y - line.mean_y).collect();
    let about_trend: Vec<f64> =
        time_s.iter().zip(&readings).map(|(t, y)| y - line.at(*t)).collect();
    let scatter = |(variance, dof): (f64, f64), per: f64| {
        Contribution::normal("scatter", (variance / per).sqrt(), dof)
    };
    let n = readings.len() as f64;
    Ok(Plateau {
        mean: Estimate::new(line.mean_y).with(scatter(long_run_variance(&about_mean, 1), n)),
        noise: noise(&about_trend),
        drift_per_s: Estimate::new(line.slope)
            .with(scatter(long_run_variance(&about_trend, 2), line.spread)),
        glitches,
    })
}

/// The squares have their own scatter, which allows for correlation and for heavy tails.
fn noise(about_trend: &[f64]) -> Estimate {
    let n = about_trend.len() as f64;
    let mean_square = mean(about_trend.iter().copied().map(square));
    // The trend took some of the noise with it, and more if that is correlated.
    let sd = (mean_square + 2.0 * long_run_variance(about_trend, 2).0 / n).sqrt();
    let excesses: Vec<f64> = about_trend.iter().map(|x| square(*x) - mean_square).collect();
    let (variance, dof) = long_run_variance(&excesses, 1);
    let seen = (variance / n).sqrt() / (2.0 * sd);
    // A few batches can agree by chance. The floor is that of normal noise through a simple filter.
    let correlation =
        dot(&about_trend[1..], &about_trend[..about_trend.len() - 1]) / (n * mean_square);
    let memory = square(correlation.max(0.0));
    // Readings that alternate are hum, whose power scatters less than that.
    let is_hum = correlation < -3.0 / n.sqrt() && seen > 0.0;
    let effective_dof = ((n - 2.0) * (1.0 - memory) / (1.0 + memory)).max(1.0);
    if is_hum || seen > sd / (2.0 * effective_dof).sqrt() {
        Estimate::new(sd).with(Contribution::normal("scatter", seen, dof))
    } else {
        Estimate::from_sd(sd, effective_dof)
    }
}

/// The noise of one reading, over stretches that each have a constant load which may still swing.
///
/// It comes from third differences, which creep and a swing hardly reach. What a swing of RMS size
/// `swing` could add at `rate_hz` is taken off, so at a low rate the figure errs on the small side.
pub fn noise_under_load(stretches: &[&[f64]], swing: f64, rate_hz: f64) -> Estimate {
    let (mut squares, mut count) = (0.0, 0.0);
    for readings in stretches {
        let glitches = glitches(readings);
        let kept = (0..readings.len()).filter(|k| glitches.binary_search(k).is_err());
        let kept: Vec<f64> = kept.map(|k| readings[k]).collect();
        for squared in third_difference_squares(&kept) {
            squares += squared;
            count += 1.0;
        }
    }
    let per_difference = 2.0 * libm::sin(PI * (FASTEST_SWING_HZ / rate_hz).min(0.5));
    let of_swing = square(swing * per_difference * square(per_difference));
    let sd_of = |mean_square: f64| (mean_square.max(0.0) / THIRD_DIFFERENCE_GAIN).sqrt();
    let seen = sd_of(squares / count);
    Estimate::from_sd(seen, count / THIRD_DIFFERENCES_PER_DOF)
        .shifted(sd_of(squares / count - of_swing) - seen)
}

/// The change of reading under a constant load, in % of `full_scale`.
///
/// It runs from the mean of the first `window_s` to that of the last. Give `full_scale` the sign
/// of the deflection, so that a growing deflection is positive.
///
/// # Errors
///
/// As [`plateau`], for each window. The windows must not overlap.
pub fn creep(
    time_s: &[f64],
    readings: &[f64],
    window_s: f64,
    full_scale: f64,
) -> Result<Estimate, Error> {
    check_time(time_s)?;
    check_column("reading", readings, time_s.len())?;
    check_count("readings", readings.len(), 6)?;
    check_positive("the window", window_s)?;
    check_positive("the size of the full scale", full_scale.abs())?;
    let early = time_s.partition_point(|&t| t < time_s[0] + window_s);
    let late = time_s.partition_point(|&t| t <= time_s[time_s.len() - 1] - window_s);
    require(early <= late, "the window", "at most half of the recording")?;
    let mut change = 0.0;
    let mut scatter = Pooled::default();
    for (rows, sign) in [(0..early, -1.0), (late..time_s.len(), 1.0)] {
        let (time_s, readings, _) = cleaned(&time_s[rows.clone()], &readings[rows]);
        check_count("readings in a window", readings.len(), 3)?;
        // The trend within a window is the creep itself, not noise.
        let line = Line::fit(&time_s, &readings);
        let noise: Vec<f64> = time_s.iter().zip(&readings).map(|(t, y)| y - line.at(*t)).collect();
        let (variance, dof) = long_run_variance(&noise, 2);
        scatter.add(variance / readings.len() as f64, dof);
        change += sign * mean(readings);
    }
    Ok(Estimate::new(change).with(scatter.contribution("scatter")).scaled(100.0 / full_scale))
}
