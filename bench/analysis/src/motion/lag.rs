//! The delay of the target that best matches the motion, by least squares.

use std::ops::Range;

use super::Run;
use super::vector::{Vector, length};
use crate::stats::{BATCHES, mean, square};

/// Golden sections narrow the bracket to this share of a period, or else to 10⁻⁶ of itself.
const NARROW_ENOUGH: f64 = 1e-3;
const SECTIONS: usize = 28;
/// The search reads at most this many rows of a run. The correction after it reads them all.
const MOST_SEARCHED: usize = 1 << 17;

#[derive(Clone, Copy)]
pub(super) struct Lag {
    pub lag_s: f64,
    pub sd_s: f64,
    pub dof: f64,
    /// The speed that turns an error along the path into one of lag.
    pub speed: f64,
}

/// One row beside the delayed target.
pub(super) struct Delayed {
    pub row: usize,
    /// The row of the target that begins the segment, and the share of it that has passed.
    pub segment: usize,
    pub part: f64,
    /// The actual position minus the delayed target.
    pub miss: Vector,
}

/// The rows for which the log holds the target under every delay from `least_s` to `most_s`.
pub(super) fn rows_within(run: &Run<'_>, least_s: f64, most_s: f64) -> Range<usize> {
    let (first_s, last_s) = (run.time_s[0], run.time_s[run.rows() - 1]);
    run.time_s.partition_point(|t| t - most_s < first_s)
        ..run.time_s.partition_point(|t| t - least_s <= last_s)
}

pub(super) fn delayed(
    run: &Run<'_>,
    rows: impl Iterator<Item = usize>,
    lag_s: f64,
) -> impl Iterator<Item = Delayed> {
    let mut segment = 0;
    rows.map(move |row| {
        let (time_s, then_s) = (run.time_s, run.time_s[row] - lag_s);
        let ends_s = &time_s[segment + 1..time_s.len() - 1];
        segment += ends_s.iter().take_while(|end_s| **end_s <= then_s).count();
        let part = (then_s - time_s[segment]) / (time_s[segment + 1] - time_s[segment]);
        let (from, to) = (run.target_at(segment), run.target_at(segment + 1));
        Delayed { row, segment, part, miss: run.actual_at(row) - from - (to - from) * part }
    })
}

fn period_s(run: &Run<'_>) -> f64 {
    (run.time_s[run.rows() - 1] - run.time_s[0]) / (run.rows() - 1) as f64
}

fn stride(run: &Run<'_>) -> usize {
    run.rows().div_ceil(MOST_SEARCHED)
}

fn cost(run: &Run<'_>, rows: Range<usize>, lag_s: f64) -> f64 {
    mean(delayed(run, rows.step_by(stride(run)), lag_s).map(|at| at.miss.norm_squared()))
}

fn is_even(run: &Run<'_>) -> bool {
    let (first_s, period_s) = (run.time_s[0], period_s(run));
    let off_s = |(row, time_s): (usize, &f64)| time_s - first_s - row as f64 * period_s;
    run.time_s.iter().enumerate().all(|stamp| off_s(stamp).abs() < 1e-6 * period_s)
}

/// The same for even time stamps, where every row is delayed by the same rows and part of one.
fn even_cost(run: &Run<'_>, rows: Range<usize>, lag_s: f64) -> f64 {
    let first = (rows.start as f64 - lag_s / period_s(run)).max(0.0);
    let (segment, part) = (first as usize, first.fract());
    let (mut squares, mut count) = (0.0, 0);
    for (target, actual) in run.target.iter().zip(run.actual) {
        let pairs = target.get(segment..).unwrap_or_default().array_windows();
        let misses = pairs.zip(actual.get(rows.clone()).unwrap_or_default());
        count = misses.len();
        squares +=
            misses.map(|([from, to], at)| square(at - from - (to - from) * part)).sum::<f64>();
    }
    squares / count as f64
}

type Cost = fn(&Run<'_>, Range<usize>, f64) -> f64;

/// Brackets the minimum nearest to no delay, since a periodic path has one in each period.
fn bracket(run: &Run<'_>, cost: Cost) -> Option<(f64, f64)> {
    let period_s = period_s(run);
    // Delays are compared on the same rows, or dropping a bad row would pass for a better match.
    let improves = |from_s: f64, to_s: f64| {
        let rows = rows_within(run, from_s.min(to_s), from_s.max(to_s));
        cost(run, rows.clone(), to_s) < cost(run, rows, from_s)
    };
    let Some(first_s) = [period_s, -period_s].into_iter().find(|&to_s| improves(0.0, to_s)) else {
        return Some((-period_s, period_s));
    };
    let (mut before_s, mut best_s) = (0.0, first_s);
    while best_s.abs() <= 0.25 * period_s * run.rows() as f64 {
        if !improves(best_s, 2.0 * best_s) {
            return Some((f64::min(before_s, 2.0 * best_s), f64::max(before_s, 2.0 * best_s)));
        }
        (before_s, best_s) = (best_s, 2.0 * best_s);
    }
    None
}

/// Absent if either position stands still, or the match lies beyond about a quarter of the run.
pub(super) fn find(run: &Run<'_>) -> Option<Lag> {
    let moves = |columns: &[Vec<f64>]| columns.iter().any(|c| c.iter().any(|&x| x != c[0]));
    if !moves(run.target) || !moves(run.actual) {
        return None;
    }
    let cost = if is_even(run) { even_cost } else { cost };
    let (mut far_s, mut near_s) = bracket(run, cost)?;
    let rows = rows_within(run, far_s, near_s);
    let golden = 0.5 * (3.0 - 5f64.sqrt());
    let mut lag_s = near_s + golden * (far_s - near_s);
    let mut least = cost(run, rows.clone(), lag_s);
    for _ in 0..SECTIONS {
        if (far_s - near_s).abs() < NARROW_ENOUGH * period_s(run) {
            break;
        }
        let trial_s = lag_s + golden * (far_s - lag_s);
        let trial = cost(run, rows.clone(), trial_s);
        if trial < least {
            (near_s, lag_s, least) = (lag_s, trial_s, trial);
        } else {
            (far_s, near_s) = (near_s, trial_s);
        }
    }
    refined(run, rows, lag_s)
}

/// Corrects a lag until the misses no longer point along the path, and finds its scatter.
///
/// Least squares alone is drawn to the kinks between the target's rows, so the direction of the
/// path is smoothed. Each batch holds an equal share of the motion and counts as independent.
fn refined(run: &Run<'_>, rows: Range<usize>, lag_s: f64) -> Option<Lag> {
    let velocity = |from: usize, to: usize| {
        (run.target_at(to) - run.target_at(from)) / (run.time_s[to] - run.time_s[from])
    };
    let at_row = |row: usize| velocity(row.saturating_sub(1), (row + 1).min(run.rows() - 1));
    // How hard a row pulls at the lag, how much it weighs, and its speed.
    let terms = |at: Delayed| {
        let smooth = at_row(at.segment) * (1.0 - at.part) + at_row(at.segment + 1) * at.part;
        (at.miss.dot(&smooth), velocity(at.segment, at.segment + 1).dot(&smooth), length(smooth))
    };
    let (pull, weight, speeds) = (delayed(run, rows.clone(), lag_s).map(terms))
        .fold((0.0, 0.0, 0.0), |sum, row| (sum.0 + row.0, sum.1 + row.1, sum.2 + row.2));
    let (mut pulls, mut passed) = ([0.0; BATCHES], 0.0);
    for (own_pull, own_weight, _) in delayed(run, rows, lag_s).map(terms) {
        let batch = ((passed / weight * BATCHES as f64) as usize).min(BATCHES - 1);
        pulls[batch] += own_pull - pull * own_weight / weight;
        passed += own_weight;
    }
    let dof = (BATCHES - 1) as f64;
    let sd_s = (pulls.map(square).iter().sum::<f64>() * BATCHES as f64 / dof).sqrt() / weight;
    let reach_s = period_s(run) * stride(run) as f64;
    let lag_s = lag_s - (pull / weight).clamp(-reach_s, reach_s);
    (weight > 0.0 && sd_s.is_finite()).then_some(Lag { lag_s, sd_s, dof, speed: weight / speeds })
}
