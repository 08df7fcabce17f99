//! Path accuracy in the manner of ISO 9283: the runs are averaged at stations along the path.

use super::Run;
use super::lag::{delayed, rows_within};
use super::nearest::Path;
use super::vector::{Vector, jitter, length, stretches};
use crate::Estimate;
use crate::stats::{extent, mean, peak, square};
use crate::uncertainty::{Contribution, lift_sd};

/// A station keeps the worst row near it, so no peak is lost to this limit.
const MOST_STATIONS: usize = 1 << 14;
/// A point is matched within this many times its distance from the delayed target, measured
/// along the path. That reaches round a sharp corner, but not to another lap or a crossing.
const REACH: f64 = 4.0;
/// Repeats of one path differ in length by less than this share.
const SAME_LENGTH: f64 = 0.05;
/// The size of normal noise scatters by this share of the noise: √(1 − 2/π).
const FOLDED_SD: f64 = 0.6028;

/// The length of a run's path, and its offset from the path at each station that it passed.
fn offsets(run: &Run<'_>, lag_s: f64, stations: usize) -> (f64, Vec<Option<Vector>>) {
    let path = Path::new(run.target);
    let mut offsets: Vec<Option<Vector>> = vec![None; stations];
    let mut hint = 0;
    for at in delayed(run, rows_within(run, lag_s, lag_s), lag_s) {
        let reach = REACH * length(at.miss);
        let foot = path.nearest(run.actual_at(at.row), (at.segment, at.part), reach, hint);
        // Both the path and the motion along it go on by about one row.
        hint = foot.segment + 1;
        // No plane normal to the path holds a point beyond its ends.
        let share = foot.along / path.length();
        if share > 1e-12 && share < 1.0 - 1e-12 {
            let station = &mut offsets[(share * stations as f64) as usize];
            if station.is_none_or(|worst| foot.offset.norm_squared() > worst.norm_squared()) {
                *station = Some(foot.offset);
            }
        }
    }
    // Where the run is fast, it passes stations between two rows.
    let mut last: Option<(usize, Vector)> = None;
    for k in 0..stations {
        let Some(to) = offsets[k] else { continue };
        if let Some((before, from)) = last.replace((k, to)) {
            for (step, offset) in offsets[before..k].iter_mut().enumerate() {
                *offset = Some(from + (to - from) * (step as f64 / (k - before) as f64));
            }
        }
    }
    (path.length(), offsets)
}

pub(super) fn accuracy(runs: &[Run<'_>], lags_s: &[f64]) -> Estimate {
    if runs[0].target.len() == 1 {
        return Estimate::undetermined("one axis cannot leave its path; record two or three");
    }
    let stations = runs.iter().map(Run::rows).fold(MOST_STATIONS, usize::min);
    let (lengths, offsets): (Vec<f64>, Vec<_>) =
        runs.iter().zip(lags_s).map(|(run, &lag_s)| offsets(run, lag_s, stations)).unzip();
    let (shortest, longest) = extent(lengths);
    if shortest < (1.0 - SAME_LENGTH) * longest {
        return Estimate::undetermined("the runs follow different paths; repeat one path");
    }
    let count = runs.len() as f64;
    // The mean offset at a station, and the variance of that mean.
    let average = |station: usize| {
        let each = || offsets.iter().map(|run| run[station]);
        let centre = each().sum::<Option<Vector>>()? / count;
        let squares: f64 = each().flatten().map(|offset| (offset - centre).norm_squared()).sum();
        Some((centre, squares / (count * (count - 1.0))))
    };
    let means: Vec<(Vector, f64)> = (0..stations).filter_map(average).collect();
    if means.is_empty() {
        return Estimate::undetermined("nothing moved along a path; record a moving target");
    }
    let distances = || means.iter().map(|station| length(station.0));
    let top = peak(distances());
    let mut estimate = Estimate::new(top);
    // An offset that turns with the path inflates the first figure, but not the second.
    let of_axes = [0, 1, 2].map(|axis| square(jitter(means.len(), |k| means[k].0[axis]).0));
    let (of_distance, dof) = jitter(means.len(), |k| length(means[k].0));
    let mut noise = of_axes.iter().sum::<f64>().sqrt().min(of_distance / FOLDED_SD);
    if runs.len() > 1 {
        let worst = distances().position(|distance| distance == top).unwrap_or(0);
        let near = stretches(means.len()).find(|stretch| stretch.contains(&worst));
        let sd = mean(means[near.unwrap_or_default()].iter().map(|station| station.1)).sqrt();
        estimate = estimate.with(Contribution::normal("scatter", sd, count - 1.0));
        // Wiggles that every run repeats are not noise.
        noise = noise.min(sd);
    }
    estimate.with(Contribution::normal("noise", lift_sd(distances(), top, noise), dof))
}
