//! R, K, L and the delay from the winding's equation alone, with the measured motion as an input.
//!
//! A heavy load that rattles in its gear's backlash breaks the mechanical equation, and a joint fit
//! then bends the electrical constants to make up for it. Over one step of h, with a = e^(−h·R/L):
//!
//! ```text
//! i' = a·i + b₀·V + b₁·V_before − (1 − a)·(K/R)·ω        b₀ + b₁ = (1 − a)/R
//! ```

use nalgebra::{Matrix4, Vector4};

use super::results::{Dimension, at_20c};
use super::{Identification, Input, Motion, Options, Recording};
use crate::Estimate;
use crate::stats::{bisect, peak};
use crate::uncertainty::Contribution;

const PLAY: &str = "play in the gear";
/// The simulated current forgets its unknown start within this many rows.
const FIRST_ROW: usize = 50;
/// The range of h·R/L that is searched, as logarithms.
const LOG_RISES: [f64; 2] = [-3.0, 2.0];
/// Smoothing every signal alike leaves the equation true, and takes out the encoder's steps.
const SMOOTHING: [f64; 3] = [0.25, 0.5, 0.25];

/// Current, voltage and speed over each step.
fn rows(recording: &Recording<'_>) -> Option<(f64, Vec<[f64; 3]>)> {
    let (Input::Voltage(volts), Motion::Position(angles), Some(amps)) =
        (recording.input, recording.motion, recording.current_a)
    else {
        return None;
    };
    let time_s = recording.time_s;
    let steps = time_s.len().checked_sub(1).filter(|steps| *steps > 2 * FIRST_ROW)?;
    let row =
        |k: usize| [amps[k], volts[k], (angles[k + 1] - angles[k]) / (time_s[k + 1] - time_s[k])];
    let smooth = |k: usize| {
        std::array::from_fn(|signal| (0..3).map(|tap| SMOOTHING[tap] * row(k + tap)[signal]).sum())
    };
    Some(((time_s[steps] - time_s[0]) / steps as f64, (0..steps - 2).map(smooth).collect()))
}

/// For one h·R/L: the sum of squared errors, and the factors of V, V_before, ω and 1.
fn solve(rows: &[[f64; 3]], rise: f64) -> Option<(f64, Vector4<f64>)> {
    let decay = libm::exp(-rise);
    let (mut normal, mut right, mut squares) = (Matrix4::zeros(), Vector4::zeros(), 0.0);
    let mut terms = Vector4::new(0.0, 0.0, 0.0, 1.0);
    for (k, [before, now, next]) in rows.array_windows().enumerate() {
        // The end of a step counts for more than its start.
        let speed = now[2] + rise / 24.0 * (next[2] - before[2]);
        terms += (Vector4::new(now[1], before[1], speed, 1.0) - terms) * (1.0 - decay);
        if k >= FIRST_ROW {
            normal += terms * terms.transpose();
            right += terms * next[0];
            squares += next[0] * next[0];
        }
    }
    let factors = normal.cholesky()?.solve(&right);
    Some((squares - factors.dot(&right), factors))
}

/// R, K, L and the delay.
fn constants(recording: &Recording<'_>) -> Option<[f64; 4]> {
    let (step_s, rows) = rows(recording)?;
    let error =
        |log_rise: f64| solve(&rows, libm::exp(log_rise)).map_or(f64::INFINITY, |(error, _)| error);
    let rise =
        libm::exp(bisect(LOG_RISES[0], LOG_RISES[1], |at| error(at + 1e-3) > error(at - 1e-3)));
    let (_, factors) = solve(&rows, rise)?;
    let ohm = 1.0 / (factors[0] + factors[1]);
    // The old voltage acts until the delay is over: b₁·R = e^(−(h − delay)·R/L) − a.
    let delay = libm::log1p(factors[1] * ohm * libm::expm1(rise)) / rise;
    let found = [ohm, -factors[2] * ohm, ohm * step_s / rise, delay * step_s];
    found.iter().all(|value| value.is_finite()).then_some(found)
}

/// The share of the time that is spent below a twentieth of the top speed.
fn share_near_rest(recordings: &[Recording<'_>]) -> f64 {
    let all = recordings.iter().filter_map(rows).flat_map(|(_, rows)| rows);
    let speeds: Vec<f64> = all.map(|[.., speed]| speed.abs()).collect();
    let slow = peak(speeds.iter().copied()) / 20.0;
    speeds.iter().filter(|speed| **speed < slow).count() as f64 / speeds.len() as f64
}

/// Replaces the electrical constants, and charges the others with how far the joint fit had moved R.
pub(super) fn refit(found: &mut Identification, recordings: &[Recording<'_>], options: &Options) {
    let each: Option<Vec<[f64; 4]>> = recordings.iter().map(constants).collect();
    let Some(each) = each.filter(|each| each.len() > 1) else { return };
    let estimate = |index: usize, dimension: Dimension| {
        let repeats: Vec<f64> = each.iter().map(|constants| constants[index]).collect();
        dimension.add_tolerances(
            Estimate::mean_of(&repeats),
            &options.tolerances,
            "voltage gain",
            true,
        )
    };
    let resistance = estimate(0, Dimension::RESISTANCE);
    let bent = found
        .resistance
        .value()
        .zip(resistance.value())
        .map_or(0.0, |(joint, own)| joint / own - 1.0);
    for estimate in [
        &mut found.inertia,
        &mut found.viscous_friction,
        &mut found.coulomb_friction,
        &mut found.time_constant,
    ]
    .into_iter()
    .chain(&mut found.weight)
    .chain(found.gravity.iter_mut().flatten())
    {
        let sd = estimate.value().unwrap_or(0.0) * bent;
        *estimate = estimate.clone().with(Contribution::normal(PLAY, sd, f64::INFINITY));
    }
    // Near rest, friction can carry any part of a load.
    let unseen = found.coulomb_friction.value().unwrap_or(0.0) * share_near_rest(recordings);
    for load in found.weight.iter_mut().chain(found.gravity.iter_mut().flatten()) {
        *load = load.clone().with(Contribution::rectangular("friction near rest", unseen));
    }
    // A coarse encoder's steps bend this fit too, through the servo's voltage.
    let apart_ohm = resistance.value().unwrap_or(0.0) * bent;
    let resistance = resistance.with(Contribution::rectangular(PLAY, apart_ohm));
    found.resistance_at_20c = at_20c(&resistance, options);
    found.resistance = resistance;
    found.torque_constant = estimate(1, Dimension::TORQUE_CONSTANT);
    // Knocks within a step still disturb these two, so the joint fit's answer bounds their doubt.
    for (joint, own) in [
        (&mut found.inductance, estimate(2, Dimension::RESISTANCE)),
        (&mut found.delay, estimate(3, Dimension::TIME)),
    ] {
        let apart = joint.value().zip(own.value()).map_or(0.0, |(joint, own)| joint - own);
        *joint = own.with(Contribution::rectangular(PLAY, apart));
    }
}
