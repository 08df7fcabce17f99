//! Shapes the loop for one crossover after another, from the top, until the limits are met.

use std::f64::consts::{FRAC_PI_2, TAU};

use super::nyquist::{HIGHEST_RAD_S, Nyquist};
use super::response::{Plant, delayed, kick_v, servo};
use super::{Gains, Limit, Options, Proposal};

/// ki/kp as a share of the crossover, which costs about 6° there.
const INTEGRAL_CORNER: f64 = 0.1;
/// The least kp/kd as a share of the crossover. More lead than this leaves the axis soft.
const DERIVATIVE_CORNER: f64 = 0.25;
/// Each crossover is this share of the one before, which covers five decades.
const STEP: f64 = 0.96;
const STEPS: usize = 280;

pub(super) fn fastest(nyquist: &Nyquist, options: &Options) -> Option<Proposal> {
    let mut crossover_rad_s = (TAU * options.crossover_limit_hz).min(0.5 * HIGHEST_RAD_S);
    let mut limit = Limit::Crossover;
    // No lead makes up for a quarter of a cycle of dead time.
    if crossover_rad_s * nyquist.plant.delay_s > FRAC_PI_2 {
        (crossover_rad_s, limit) = (FRAC_PI_2 / nyquist.plant.delay_s, Limit::Margins);
    }
    for _ in 0..STEPS {
        match attempt(nyquist, crossover_rad_s, options) {
            Ok(proposal) => return Some(Proposal { limit, ..proposal }),
            Err(broken) => limit = broken,
        }
        crossover_rad_s *= STEP;
    }
    None
}

fn attempt(nyquist: &Nyquist, crossover_rad_s: f64, options: &Options) -> Result<Proposal, Limit> {
    // A hair more than asked for, so that rounding cannot leave it short.
    let margin_rad = (options.phase_margin_deg + 1e-6).to_radians();
    let gains = shape(&nyquist.plant, crossover_rad_s, margin_rad).ok_or(Limit::Margins)?;
    if kick_v(&gains) * options.resolution_rad > options.noise_share * options.voltage_limit_v {
        return Err(Limit::Noise);
    }
    let margins = nyquist.margins(&gains).ok_or(Limit::Margins)?;
    let met = margins.phase_margin_deg >= options.phase_margin_deg
        && margins.gain_margin >= options.gain_margin;
    met.then_some(Proposal { gains, margins, limit: Limit::Crossover }).ok_or(Limit::Margins)
}

/// The gains that put the loop on the unit circle with the margin, or with more if PI gives more.
fn shape(plant: &Plant, crossover_rad_s: f64, margin_rad: f64) -> Option<Gains> {
    let wanted = -delayed(-margin_rad) / plant.at(crossover_rad_s);
    let corner_rad_s = INTEGRAL_CORNER * crossover_rad_s;
    let pi = servo(&Gains::pid(1.0, corner_rad_s, 0.0), crossover_rad_s);
    let d = servo(&Gains::pid(0.0, 0.0, 1.0), crossover_rad_s);
    // kp·pi + kd·d = wanted is two real equations.
    let determinant = (pi.conj() * d).im;
    let (mut kp, mut kd) =
        ((wanted.conj() * d).im / determinant, (pi.conj() * wanted).im / determinant);
    if kd < 0.0 && kp > 0.0 {
        (kp, kd) = ((wanted.norm_sqr() / pi.norm_sqr()).sqrt(), 0.0);
    }
    let stiff = kp > 0.0 && kp >= DERIVATIVE_CORNER * crossover_rad_s * kd;
    stiff.then(|| Gains::pid(kp, kp * corner_rad_s, kd))
}
