//! The frequency and damping of one mode, from its free decay.
//!
//! The model is `offset + exp(−σ·t)·(a·cos ωt + b·sin ωt)`, fitted by least squares. Displacement,
//! speed and acceleration all have this form, so any of them will do, in any unit.

mod fit;
mod guess;

use std::f64::consts::TAU;

use fit::{DECAY, Fit, OFFSET, PARAMETERS, PULSATION};

use crate::error::{check_column, check_count, check_time};
use crate::stats::{dot, mean, peak, quantile, range, resolution, square};
use crate::uncertainty::Contribution;
use crate::{Error, Estimate};

const FEWEST_SAMPLES: usize = 16;
/// The decay begins at the first sample that comes this near the largest.
const START_SHARE: f64 = 0.8;
/// The variance that the oscillation must explain, over that of one residual. The best of all
/// frequencies explains 20 to 30 in white noise alone.
const LEAST_EXPLAINED: f64 = 100.0;

/// What a ring-down shows.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct RingDown {
    /// The natural frequency, at which it would ring with no damping.
    pub frequency_hz: Estimate,
    /// The frequency at which it does ring.
    pub damped_frequency_hz: Estimate,
    /// The damping as a share of critical damping.
    pub damping_ratio: Estimate,
    /// The first row that was fitted.
    pub first_row: usize,
    /// The model at every row. Before `first_row` it is the offset.
    pub fitted: Vec<f64>,
    /// The standard deviation of what the model leaves, in the unit of the signal.
    pub residual_sd: f64,
}

/// Fits a free decay, with no starting guess. The record may begin at rest, before the blow, but
/// nothing may force the motion after its first large swing. Samples should be roughly evenly spaced.
///
/// # Errors
///
/// Refuses unusable numbers, fewer than 16 samples of decay, and a record with no clear oscillation.
pub fn ring_down(time_s: &[f64], acceleration: &[f64]) -> Result<RingDown, Error> {
    check_time(time_s)?;
    check_column("acceleration", acceleration, time_s.len())?;
    check_count("samples", time_s.len(), FEWEST_SAMPLES)?;
    if range(acceleration.iter().copied()) == 0.0 {
        return Err(Error::Constant { column: "acceleration" });
    }
    let middle = quantile(&mut acceleration.to_vec(), 0.5);
    let swing = peak(acceleration.iter().map(|value| value - middle));
    let first_row = acceleration
        .iter()
        .position(|value| (value - middle).abs() >= START_SHARE * swing)
        .unwrap_or(0);
    let rows = time_s.len() - first_row;
    check_count("samples after the first large swing", rows, FEWEST_SAMPLES)?;

    // The fit counts time in samples and the signal in swings, whatever their units.
    let period_s = (time_s[time_s.len() - 1] - time_s[first_row]) / (rows - 1) as f64;
    let times: Vec<f64> =
        time_s[first_row..].iter().map(|t| (t - time_s[first_row]) / period_s).collect();
    let values: Vec<f64> =
        acceleration[first_row..].iter().map(|value| (value - middle) / swing).collect();
    let no_oscillation = Error::NoSolution(
        "no oscillation stands out from the noise; strike harder, or record a whole period or more",
    );
    let fit = Fit::best(&times, &values, guess::candidates(&times, &values))
        .ok_or(no_oscillation.clone())?;

    let residuals: Vec<f64> =
        times.iter().zip(&values).map(|(&t, value)| value - fit.at(t)).collect();
    let (squares, dof) = (dot(&residuals, &residuals), (rows - PARAMETERS) as f64);
    let (decay, pulsation) = (fit.parameters[DECAY], fit.parameters[PULSATION].abs());
    let centre = mean(values.iter().copied());
    let explained = values.iter().map(|value| square(value - centre)).sum::<f64>() - squares;
    // Smooth noise is stronger at a low frequency than its variance says; take it as first order.
    let memory =
        if squares > 0.0 { dot(&residuals[1..], &residuals[..rows - 1]) / squares } else { 0.0 };
    let colour =
        (1.0 - square(memory)) / (1.0 - 2.0 * memory * libm::cos(pulsation) + square(memory));
    let noise = squares / dof * colour.max(1.0);
    if explained < LEAST_EXPLAINED * noise
        || pulsation * (rows as f64) < TAU
        || decay > 2.0 * pulsation
    {
        return Err(no_oscillation);
    }
    // A quiet tail sits on one step of the converter, which hides the rounding from the residuals.
    let step = resolution(&values);
    let rounding = (square(step) / 12.0 - noise).max(0.0);
    // It also pulls the offset onto that step, unless noise dithers the converter.
    let dither = (noise / square(step) - 1.0 / 12.0).max(0.0);
    let offset_error = 0.5 * step * libm::exp(-0.5 * square(TAU) * dither);
    // A lone spike fits any frequency.
    if fit.variance_gain([0.0, 1.0]) * (noise + rounding) > square(pulsation / 3.0) {
        return Err(no_oscillation);
    }
    let estimate = |value: f64, slopes: [f64; 2]| {
        let gain = fit.variance_gain(slopes);
        Estimate::new(value)
            .with(Contribution::normal("noise", (gain * noise).sqrt(), dof))
            .with(Contribution::normal("quantisation", (gain * rounding).sqrt(), f64::INFINITY))
            .with(Contribution::rectangular(
                "rounded offset",
                offset_error * fit.offset_gain(slopes),
            ))
    };
    let natural = libm::hypot(decay, pulsation);
    let (ratio, rest) = (decay / natural, fit.parameters[PULSATION] / natural);
    let before = std::iter::repeat_n(fit.parameters[OFFSET], first_row);
    Ok(RingDown {
        frequency_hz: estimate(natural, [ratio, rest]).scaled(1.0 / (TAU * period_s)),
        damped_frequency_hz: estimate(pulsation, [0.0, 1.0]).scaled(1.0 / (TAU * period_s)),
        damping_ratio: estimate(ratio, [rest * rest / natural, -ratio * rest / natural]),
        first_row,
        fitted: before
            .chain(times.iter().map(|&t| fit.at(t)))
            .map(|value| middle + swing * value)
            .collect(),
        residual_sd: swing * (squares / dof).sqrt(),
    })
}
