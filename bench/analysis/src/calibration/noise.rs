//! How far each reading of a calibration scatters.

use std::collections::BTreeMap;

use super::polynomial::Polynomial;
use super::runs::Survey;
use crate::stats::{Moments, square};

/// The variance of each reading.
pub(super) struct Noise {
    pub variances: Vec<f64>,
    pub dof: f64,
    /// Whether it rests on the points' own standard errors.
    pub declared: bool,
}

/// The readings of one load that is repeated in one direction.
#[derive(Default)]
struct Repeats {
    load: f64,
    departures: Moments,
    declared: Moments,
}

impl Repeats {
    fn dof(&self) -> f64 {
        self.departures.count - 1.0
    }
}

/// `tared` takes each run's own zero off its readings, so that drift between runs is not scatter.
fn repeats(survey: &Survey<'_>, tared: bool) -> Vec<Repeats> {
    let declared = |k: usize| survey.points[k].standard_error.map_or(0.0, square);
    let mut groups: BTreeMap<(usize, usize), Repeats> = BTreeMap::new();
    let mut seen = vec![false; survey.points.len()];
    for run in &survey.runs {
        let zero = run.points.iter().copied().find(|&k| tared && survey.unloaded(k));
        let (tare, tare_variance) = zero.map_or((0.0, 0.0), |k| (survey.departure(k), declared(k)));
        // The first zero has a different past from the others, so zeros are no repeats.
        for &k in run.points.iter().filter(|&&k| !survey.unloaded(k)) {
            if !std::mem::replace(&mut seen[k], true) {
                let group = groups.entry((run.direction as usize, survey.levels[k])).or_default();
                group.load = survey.points[k].load;
                group.departures.add(survey.departure(k) - tare);
                group.declared.add(declared(k) + tare_variance);
            }
        }
    }
    groups.into_values().filter(|group| group.dof() > 0.0).collect()
}

/// The variance that repeats show beyond their standard errors, as `size · shape(load)`. Returns
/// that size, and minus twice the log-likelihood.
fn excess(groups: &[Repeats], shape: fn(f64) -> f64) -> (f64, f64) {
    let variance = |group: &Repeats, size: f64| group.declared.mean + size * shape(group.load);
    let mut size = 0.0;
    // Least squares on the variances, weighted by the last round's answer.
    for round in 0..8 {
        let (mut above, mut below) = (0.0, 0.0);
        for group in groups {
            let weight = if round == 0 { 1.0 } else { square(variance(group, size)).recip() };
            let beyond = group.departures.squares - group.dof() * group.declared.mean;
            above += weight * shape(group.load) * beyond;
            below += weight * square(shape(group.load)) * group.dof();
        }
        size = if (above / below).is_finite() { (above / below).max(0.0) } else { size };
    }
    let misfit = |group: &Repeats| {
        let variance = variance(group, size);
        group.dof() * libm::log(variance) + group.departures.squares / variance
    };
    (size, groups.iter().map(misfit).sum())
}

impl Noise {
    pub fn new(survey: &Survey<'_>) -> Self {
        let declared = survey.points.iter().map(|p| p.standard_error.map(square));
        let declared = declared.collect::<Option<Vec<f64>>>();
        let groups = repeats(survey, declared.is_some());
        let dof: f64 = groups.iter().map(Repeats::dof).sum();
        if let Some(mut variances) = declared {
            // A weight that hangs askew errs in proportion to the load, and a sticking guide does not.
            let shapes: [fn(f64) -> f64; 2] = [|_| 1.0, square];
            let [constant, growing] = shapes.map(|shape| excess(&groups, shape));
            let (size, shape) = if growing.1 < constant.1 {
                (growing.0, shapes[1])
            } else {
                (constant.0, shapes[0])
            };
            for (variance, point) in variances.iter_mut().zip(survey.points) {
                *variance += size * shape(point.load);
            }
            return Self {
                variances,
                dof: if size > 0.0 { dof } else { f64::INFINITY },
                declared: true,
            };
        }
        let repeated =
            groups.iter().map(|group| group.departures.squares).sum::<f64>() / dof.max(1.0);
        let (variance, dof) = if dof >= 3.0 { (repeated, dof) } else { Self::roughness(survey) };
        Self { variances: vec![variance; survey.points.len()], dof, declared: false }
    }

    /// With no repeats, noise is what a smooth curve through each run leaves.
    fn roughness(survey: &Survey<'_>) -> (f64, f64) {
        let all: Vec<usize> = (0..survey.points.len()).collect();
        let runs = survey.runs.iter().map(|run| &run.points).filter(|points| points.len() > 3);
        let mut sets: Vec<&Vec<usize>> = runs.collect();
        if sets.is_empty() {
            sets.push(&all);
        }
        let (mut squares, mut dof) = (0.0, 0.0);
        for set in sets {
            let points = set.iter().map(|&k| (survey.points[k].load, survey.points[k].reading));
            let fit = Polynomial::fit(points, (set.len() / 2).clamp(1, 3));
            squares += fit.residual_variance() * fit.dof();
            dof += fit.dof();
        }
        (squares / f64::max(dof, 1.0), dof)
    }
}
