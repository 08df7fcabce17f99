//! The Haar transform of a stream, and the noise at each of its scales.
//!
//! The transform is orthonormal and nearly decorrelates drift, filtered noise and differenced
//! quantisation alike. One variance for each scale therefore describes them all.

use crate::stats::square;

/// Scales from 2 rows to 2³⁹, and one more for the mean.
pub(super) const LEVELS: usize = 41;
/// The coarsest scales have few coefficients, and are pooled until they have this many.
const FEWEST_DOF: f64 = 10.0;

/// Pulls `rows` rows from `next`, and hands each coefficient to `visit` with its level.
pub(super) fn transform<const N: usize>(
    rows: usize,
    next: &mut impl FnMut() -> [f64; N],
    visit: &mut impl FnMut(usize, &[f64; N]),
) {
    let mean = halves(rows, next, visit);
    let scale = (rows as f64).sqrt();
    visit(level(rows) + 1, &mean.map(|x| x * scale));
}

fn level(rows: usize) -> usize {
    (rows.next_power_of_two().trailing_zeros() as usize).min(LEVELS - 2)
}

/// Returns the mean of the rows.
fn halves<const N: usize>(
    rows: usize,
    next: &mut impl FnMut() -> [f64; N],
    visit: &mut impl FnMut(usize, &[f64; N]),
) -> [f64; N] {
    if rows <= 1 {
        return next();
    }
    let first_rows = rows / 2;
    let (first, second) = (halves(first_rows, next, visit), halves(rows - first_rows, next, visit));
    let share = first_rows as f64 / rows as f64;
    let scale = (share * (rows - first_rows) as f64).sqrt();
    visit(level(rows), &std::array::from_fn(|k| scale * (first[k] - second[k])));
    std::array::from_fn(|k| second[k] + share * (first[k] - second[k]))
}

/// The squared coefficients of one channel's residuals, by level.
#[derive(Debug, Clone, Copy)]
pub(super) struct Spectrum {
    pub squares: [f64; LEVELS],
    pub dof: [f64; LEVELS],
}

/// The noise at one level. Levels of the same `group` share one estimate and its `dof`.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Noise {
    pub variance: f64,
    pub dof: f64,
    pub group: usize,
}

impl Spectrum {
    pub const EMPTY: Self = Self { squares: [0.0; LEVELS], dof: [0.0; LEVELS] };

    pub fn add(&mut self, level: usize, coefficient: f64) {
        // An encoder at rest has no scatter, and must not dilute that of the moving rows.
        if coefficient != 0.0 {
            self.squares[level] += square(coefficient);
            self.dof[level] += 1.0;
        }
    }

    /// Minus twice the log likelihood that the variance grows by `factor` a level, `from` on.
    fn deviance(&self, from: usize, factor: f64) -> f64 {
        let (mut squares, mut dof, mut logs, mut colour) = (0.0, 0.0, 0.0, 1.0);
        for level in from..LEVELS {
            squares += self.squares[level] / colour;
            dof += self.dof[level];
            logs += self.dof[level] * libm::log(colour);
            colour *= factor;
        }
        logs + dof * libm::log(squares)
    }

    /// `differenced` allows noise that cancels over time, as that of a position's steps does.
    pub fn noise(&self, differenced: bool) -> [Noise; LEVELS] {
        let own = |level: usize| self.squares[level] / self.dof[level].max(1.0);
        let (mut pooled_from, mut dof) = (LEVELS, 0.0);
        while pooled_from > 1 && dof < FEWEST_DOF {
            pooled_from -= 1;
            dof += self.dof[pooled_from];
        }
        // Noise that cancels over the levels below the pool goes on doing so.
        let growth = match pooled_from {
            5.. => own(pooled_from - 1) / own(pooled_from - 4),
            _ => 1.0,
        };
        let usual = if differenced && growth < 0.35 { 0.5 } else { 1.0 };
        // Drift is believed only if it goes on growing up to the coarsest levels.
        let last = pooled_from - 1;
        let drifts = self.deviance(last, 2.0) < self.deviance(last, usual) - 4.0;
        let per_level = if drifts { 2.0 } else { usual };
        let colour = |level: usize| libm::pow(per_level, (level - pooled_from) as f64);
        let pooled: f64 = (pooled_from..LEVELS).map(|k| self.squares[k] / colour(k)).sum();
        let plain: [Noise; LEVELS] = std::array::from_fn(|level| {
            if level < pooled_from {
                Noise { variance: own(level), dof: self.dof[level], group: level }
            } else {
                Noise { variance: colour(level) * pooled / dof.max(1.0), dof, group: pooled_from }
            }
        });
        // Where noise grows with scale, neighbouring coefficients are correlated, and the next
        // level's variance makes up for that. Coarse levels have too few coefficients to show
        // growth, so what the finer ones have shown is taken to go on.
        let mut growing = false;
        std::array::from_fn(|level| {
            let (here, next) = (plain[level], plain[(level + 1).min(LEVELS - 1)]);
            let chance = 1.0 + 3.0 * (2.0 / next.dof).sqrt();
            growing |= here.dof > 0.0 && next.variance > chance * here.variance;
            let raised = growing && level < pooled_from && next.variance > here.variance;
            if raised { next } else { here }
        })
    }
}
