//! R, K, L and the delay from the winding's equation alone, with the measured motion as an input.
//!
//! A heavy load that rattles in its gear's backlash breaks the mechanical equation, and a joint fit
//! then bends the electrical constants to make up for it. Over one step of h, with a = e^(−h·R/L):
//!
//! ```text
//! i' = a·i + b₀·V + b₁·V_before − (1 − a)·(K/R)·ω        b₀ + b₁ = (1 − a)/R
//! ```
//!
//! A drop against the current is one more term, where the recordings show it.

use nalgebra::{SMatrix, SVector};

use super::results::{Dimension, at_20c};
use super::{Identification, Input, Motion, Options, Recording};
use crate::Estimate;
use crate::stats::{bisect, mean, peak};
use crate::uncertainty::Contribution;

const PLAY: &str = "play in the gear";
/// The simulated current forgets its unknown start within this many rows.
const FIRST_ROW: usize = 50;
/// The range of h·R/L that is searched, as logarithms.
const LOG_RISES: [f64; 2] = [-3.0, 2.0];
/// Smoothing every signal alike leaves the equation true, and takes out the encoder's steps.
const SMOOTHING: [f64; 3] = [0.25, 0.5, 0.25];
/// The search for a drop starts from each of these shares of the largest voltage.
const FIRST_DROP_SHARES: [f64; 2] = [0.03, 0.2];
const DROP_ROUNDS: usize = 4;
/// A drop is adopted if it leaves less than this share of the squared error.
const DROP_LEAVES: f64 = 0.8;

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

/// One recording's winding.
#[derive(Clone, Copy)]
struct Fit {
    /// h·R/L.
    rise: f64,
    ohm: f64,
    per_amp: f64,
    /// In steps.
    delay: f64,
    drop_v: f64,
    /// The sum of the squared errors.
    error: f64,
}

impl Fit {
    /// For one h·R/L, with the first `N` of the terms V, V_before, ω, 1 and the current's `ways`.
    fn at<const N: usize>(rows: &[[f64; 3]], ways: &[f64], rise: f64) -> Option<Self> {
        let decay = libm::exp(-rise);
        let (mut normal, mut right) = (SMatrix::<f64, N, N>::zeros(), SVector::<f64, N>::zeros());
        let mut terms = SVector::<f64, N>::from_fn(|term, _| f64::from(term == 3));
        let mut squares = 0.0;
        for (k, [before, now, next]) in rows.array_windows().enumerate() {
            // The end of a step counts for more than its start.
            let speed = now[2] + rise / 24.0 * (next[2] - before[2]);
            let inputs = [now[1], before[1], speed, 1.0, ways.get(k + 1).copied().unwrap_or(0.0)];
            terms += (SVector::from_fn(|term, _| inputs[term]) - terms) * (1.0 - decay);
            if k >= FIRST_ROW {
                normal += terms * terms.transpose();
                right += terms * next[0];
                squares += next[0] * next[0];
            }
        }
        let factors = normal.cholesky()?.solve(&right);
        let ohm = 1.0 / (factors[0] + factors[1]);
        Some(Self {
            rise,
            ohm,
            per_amp: -factors[2] * ohm,
            // The old voltage acts until the delay is over: b₁·R = e^(−(h − delay)·R/L) − a.
            delay: libm::log1p((factors[1] * ohm * libm::expm1(rise)).max(0.0)) / rise,
            drop_v: factors.get(4).map_or(0.0, |factor| -factor * ohm),
            error: squares - factors.dot(&right),
        })
    }

    fn best<const N: usize>(rows: &[[f64; 3]], ways: &[f64]) -> Option<Self> {
        let at = |log_rise: f64| Self::at::<N>(rows, ways, libm::exp(log_rise));
        let error = |log_rise: f64| at(log_rise).map_or(f64::INFINITY, |fit| fit.error);
        at(bisect(LOG_RISES[0], LOG_RISES[1], |at| error(at + 1e-3) > error(at - 1e-3)))
    }

    /// The share of the drop that acts in each step: the current's sign, or less while none flows.
    fn ways(&self, rows: &[[f64; 3]]) -> Vec<f64> {
        let (decay, mut ohmic_v) = (libm::exp(-self.rise), 0.0);
        let most_v = (1.0 - decay) * self.drop_v;
        let way = |[_, volts, speed]: &[f64; 3]| {
            let free_v = decay * ohmic_v + (1.0 - decay) * (volts - self.per_amp * speed);
            let way = (free_v / most_v).clamp(-1.0, 1.0);
            ohmic_v = free_v - way * most_v;
            way
        };
        rows.iter().map(way).collect()
    }

    /// The same with a drop, if the recording has any. Each round takes the ways from the last one's.
    fn with_drop(mut self, rows: &[[f64; 3]], first_share: f64) -> Option<Self> {
        self.drop_v = first_share * peak(rows.iter().map(|[_, volts, _]| *volts));
        for _ in 0..DROP_ROUNDS {
            self = Self::best::<5>(rows, &self.ways(rows)).filter(|fit| fit.drop_v > 0.0)?;
        }
        Some(self)
    }

    /// A coarse encoder's steps upset those rounds. The current's own sign still shows most of a drop.
    fn with_drop_as_read(rows: &[[f64; 3]]) -> Option<Self> {
        let ways = Vec::from_iter(rows[1..].iter().map(|[amps, ..]| amps.signum()));
        Self::best::<5>(rows, &ways).filter(|fit| fit.drop_v > 0.0)
    }

    /// R, K, L and the delay.
    fn constants(&self, step_s: f64) -> Option<[f64; 4]> {
        let found = [self.ohm, self.per_amp, self.ohm * step_s / self.rise, self.delay * step_s];
        found.iter().all(|value| value.is_finite()).then_some(found)
    }
}

/// Each recording's constants, and how far R may be off through a drop.
fn constants(recordings: &[Recording<'_>]) -> Option<(Vec<[f64; 4]>, f64)> {
    let mut fits = Vec::new();
    for (step_s, rows) in recordings.iter().map(rows).collect::<Option<Vec<_>>>()? {
        let plain = Fit::best::<4>(&rows, &[])?;
        let tries = FIRST_DROP_SHARES.into_iter().filter_map(|share| plain.with_drop(&rows, share));
        let tries = tries.chain(Fit::with_drop_as_read(&rows));
        let better = tries.filter(|it| it.error < plain.error && it.constants(step_s).is_some());
        let with_drop = better.min_by(|a, b| a.error.total_cmp(&b.error));
        fits.push((step_s, plain, with_drop.unwrap_or(plain)));
    }
    let left = mean(fits.iter().map(|(_, plain, with_drop)| with_drop.error / plain.error));
    let has_drop = left < DROP_LEAVES;
    let each = fits.iter().map(|(step_s, plain, with_drop)| {
        if has_drop { with_drop } else { plain }.constants(*step_s)
    });
    let moved_ohm = mean(fits.iter().map(|(_, plain, with_drop)| plain.ohm - with_drop.ohm));
    // Noise in the current's sign hides part of a drop, and leaves the more error the more it hides.
    let hidden_share = if has_drop { left / 2.0 } else { 1.0 };
    Some((each.collect::<Option<_>>()?, hidden_share * moved_ohm))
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
    let Some((each, unseen_ohm)) = constants(recordings).filter(|(each, _)| each.len() > 1) else {
        return;
    };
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
    let resistance = resistance
        .with(Contribution::rectangular(PLAY, apart_ohm))
        .with(Contribution::normal("a drop", unseen_ohm, f64::INFINITY));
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
