//! Levenberg–Marquardt with bounds, on accumulated normal equations.
//!
//! The solver crates want the whole Jacobian, which for a long log is most of the memory.

use super::model::{Free, Layout};
use super::prepare::Data;
use super::sweep::{Misfit, Normal};
use crate::stats::square;

const MOST_ITERATIONS: usize = 60;

pub(super) struct Outcome {
    pub misfit: Misfit,
    pub converged: bool,
}

pub(super) fn minimise(data: &Data<'_>, layout: &Layout, values: &mut Vec<f64>) -> Outcome {
    let cost = |misfit: &Misfit, values: &[f64]| {
        let prior = |free: &Free| square((values[free.place] - free.centre) / free.spread);
        misfit.badness(data) + layout.free.iter().map(prior).sum::<f64>()
    };
    let mut misfit = Misfit::of(data, layout, values);
    // A fall of 1 is one standard deviation. The share of the rows keeps long logs linear in time.
    let negligible = 0.1f64.max(2e-6 * misfit.counts[0]);
    let mut damping = 0.0;
    for _ in 0..MOST_ITERATIONS {
        let normal = Normal::of(data, layout, values, misfit.weights(data));
        let before = cost(&misfit, values);
        let fall = loop {
            if let Some((trial, promised)) = step(&normal, layout, values, damping) {
                let trial_misfit = Misfit::of(data, layout, &trial);
                let fall = before - cost(&trial_misfit, &trial);
                if fall > 0.0 {
                    (*values, misfit) = (trial, trial_misfit);
                    damping *= if fall > 0.3 * promised { 0.05 } else { 2.0 };
                    break fall.max(promised.min(10.0 * fall));
                }
                if promised.abs() < 0.1 * negligible {
                    break 0.0;
                }
            }
            damping = (10.0 * damping).max(1e-5);
            if damping > 1e6 {
                break 0.0;
            }
        };
        if fall < negligible {
            return Outcome { misfit, converged: true };
        }
    }
    Outcome { misfit, converged: false }
}

/// The values after one damped Gauss–Newton step, and the fall in χ² that it promises.
pub(super) fn step(
    normal: &Normal,
    layout: &Layout,
    values: &[f64],
    damping: f64,
) -> Option<(Vec<f64>, f64)> {
    let size = layout.free.len();
    let mut curvature = normal.curvature.clone();
    curvature.fill_upper_triangle_with_lower_triangle();
    let (mut matrix, mut right) = (curvature.clone(), normal.gradient.clone());
    for k in 0..size {
        matrix[(k, k)] *= 1.0 + damping + 1e-12;
    }
    // A value that would pass its bound is held there, and the others are solved again.
    let mut held = vec![false; size];
    let change = loop {
        let change = matrix.clone().cholesky()?.solve(&right);
        let allowed = |k: usize| {
            let (free, value) = (layout.free[k], values[layout.free[k].place]);
            let bounded = free.bound(value + change[k]);
            (!held[k] && bounded != value + change[k]).then_some((k, bounded - value))
        };
        let share = |&(k, allowed): &(usize, f64)| allowed / change[k];
        let first = (0..size).filter_map(allowed).min_by(|a, b| share(a).total_cmp(&share(b)));
        let Some((k, allowed)) = first else { break change };
        right.axpy(-allowed, &matrix.column(k), 1.0);
        matrix.row_mut(k).fill(0.0);
        matrix.column_mut(k).fill(0.0);
        (matrix[(k, k)], right[k], held[k]) = (1.0, allowed, true);
    };
    let mut moved = values.to_vec();
    let mut promised = 0.0;
    for (k, free) in layout.free.iter().enumerate() {
        moved[free.place] = free.bound(values[free.place] + change[k]);
        promised += change[k] * (2.0 * normal.gradient[k] - curvature.column(k).dot(&change));
    }
    promised.is_finite().then_some((moved, promised))
}
