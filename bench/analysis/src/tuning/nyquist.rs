//! Stability and margins, from where the loop's response crosses the axis and the unit circle.

use std::f64::consts::PI;

use super::response::{Complex, PERIOD_S, Plant, servo};
use super::{Gains, Margins};
use crate::stats::{bisect, extent};

pub(super) const HIGHEST_RAD_S: f64 = PI / PERIOD_S;
const DECADES: i32 = 7;
const POINTS_PER_DECADE: i32 = 200;

pub(super) struct Nyquist {
    pub plant: Plant,
    /// Rising rates, and the plant's response at each.
    grid: Vec<(f64, Complex)>,
}

/// A crossing of the negative real axis.
struct Crossing {
    /// The factor on the gains that puts it at −1.
    factor: f64,
    /// The unstable poles that higher factors add.
    poles: i32,
}

impl Nyquist {
    pub fn new(plant: Plant) -> Self {
        let point = |k: i32| {
            let rate_rad_s =
                HIGHEST_RAD_S * libm::exp10(f64::from(k) / f64::from(POINTS_PER_DECADE));
            (rate_rad_s, plant.at(rate_rad_s))
        };
        Self { plant, grid: (-DECADES * POINTS_PER_DECADE..=0).map(point).collect() }
    }

    /// Absent if the gain round the loop is nowhere one.
    pub fn margins(&self, gains: &Gains) -> Option<Margins> {
        let curve: Vec<(f64, Complex)> =
            self.grid.iter().map(|&(rate, plant)| (rate, plant * servo(gains, rate))).collect();
        // The rates at which `side` changes, with the response there and the side before.
        let changes = |curve: &[(f64, Complex)], side: fn(Complex) -> bool| -> Vec<_> {
            let at = |rate: f64| self.plant.at(rate) * servo(gains, rate);
            let refine = |pair: &[(f64, Complex)]| {
                let rate = bisect(pair[0].0, pair[1].0, |rate| side(at(rate)) == side(pair[1].1));
                (rate, at(rate), side(pair[0].1))
            };
            curve.windows(2).filter(|pair| side(pair[0].1) != side(pair[1].1)).map(refine).collect()
        };

        let (&(_, last), before_last) = curve.split_last()?;
        let mut crossings: Vec<Crossing> = (changes(before_last, |loop_| loop_.im < 0.0).iter())
            .filter(|change| change.1.re < 0.0)
            .map(|&(_, at, below)| Crossing {
                factor: -1.0 / at.re,
                poles: 4 * i32::from(below) - 2,
            })
            .collect();
        // At half the servo's rate the response is real, and one pole crosses alone.
        if last.re < 0.0 {
            let below = before_last.last()?.1.im < 0.0;
            crossings.push(Crossing { factor: -1.0 / last.re, poles: 2 * i32::from(below) - 1 });
        }
        // Two integrators and a net lag begin beyond −180°, which no low gain can stabilise.
        if curve[0].1.im > 0.0 {
            crossings.push(Crossing { factor: 0.0, poles: 2 });
        }
        let (stable, gain_margin) = gain_margin(crossings);

        let crossovers = changes(&curve, |loop_| loop_.norm_sqr() > 1.0);
        let angle_rad = |at: Complex| libm::atan2(at.im, -at.re).abs();
        let closest_rad = extent(crossovers.iter().map(|change| angle_rad(change.1))).0;
        let &(rate_rad_s, ..) = crossovers.iter().find(|c| angle_rad(c.1) == closest_rad)?;
        Some(Margins {
            stable,
            crossover_hz: rate_rad_s / (2.0 * PI),
            gain_margin,
            phase_margin_deg: if stable { closest_rad } else { -closest_rad }.to_degrees(),
        })
    }
}

/// Raises the gain from nothing, and counts the poles that leave the unit circle or return.
fn gain_margin(mut crossings: Vec<Crossing>) -> (bool, f64) {
    crossings.sort_by(|a, b| a.factor.total_cmp(&b.factor));
    let (mut unstable, mut margin) = (0, 0.0);
    for crossing in crossings {
        if crossing.factor > 1.0 {
            return if unstable == 0 { (true, crossing.factor) } else { (false, margin) };
        }
        if unstable == 0 {
            margin = crossing.factor;
        }
        unstable += crossing.poles;
    }
    (false, margin)
}
