//! Relative errors and class in the manner of ISO 376. This claims no conformity.

use std::fmt;

use super::polynomial::Polynomial;
use super::runs::{Run, Survey};
use super::{Direction, Options};
use crate::stats::{Moments, mean, peak, range};

/// A class of force-proving instrument. Better classes compare as less.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// Class 00.
    DoubleZero,
    /// Class 0.5.
    Half,
    /// Class 1.
    One,
    /// Class 2.
    Two,
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["00", "0.5", "1", "2"][*self as usize])
    }
}

/// The most that each class allows, in %: b, b′, fc, f₀, v, the applied force, the resolution.
const LIMITS: [(Class, [f64; 7]); 4] = [
    (Class::DoubleZero, [0.05, 0.025, 0.025, 0.012, 0.07, 0.01, 0.025]),
    (Class::Half, [0.10, 0.05, 0.05, 0.025, 0.15, 0.02, 0.05]),
    (Class::One, [0.20, 0.10, 0.10, 0.050, 0.30, 0.05, 0.1]),
    (Class::Two, [0.40, 0.20, 0.20, 0.10, 0.50, 0.10, 0.2]),
];

/// The errors of a calibration, relative to the reading.
///
/// The first two rising runs count as the unrotated pair. The first, third and fourth count as
/// the three rotations, or all three if there are no more.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Iso376 {
    /// The errors at each load, from the smallest.
    pub loads: Vec<Iso376Load>,
    /// f₀ of the worst series, in % of the largest deflection; absent if no series ends unloaded.
    pub zero_percent: Option<f64>,
    /// The class of the whole range; absent if it meets none.
    pub class: Option<Class>,
}

/// The errors at one load, in % of its deflection.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Iso376Load {
    /// The load.
    pub load: f64,
    /// The mean over the rotations of the reading less its zero.
    pub deflection: f64,
    /// b.
    pub reproducibility_percent: f64,
    /// b′.
    pub repeatability_percent: f64,
    /// fc.
    pub interpolation_percent: f64,
    /// v; absent where no falling run has this load.
    pub reversibility_percent: Option<f64>,
    /// The class at this load; absent if it meets none.
    pub class: Option<Class>,
    /// The class of the range from this load to the largest.
    pub range_class: Option<Class>,
}

pub(super) fn evaluate(survey: &Survey<'_>, options: &Options) -> Option<Iso376> {
    let zero_of = |run: &Run| run.points.iter().copied().find(|&k| survey.unloaded(k));
    let mut rising: Vec<&Run> = (survey.runs.iter())
        .filter(|run| run.direction == Direction::Rising && survey.level_span(run) > 2)
        .filter(|run| zero_of(run).is_some())
        .collect();
    let side = survey.side(rising.first()?);
    rising.retain(|run| survey.side(run) == side);
    let rotations = match rising[..] {
        [a, _, b, c, ..] | [a, b, c] => [a, b, c],
        _ => return None,
    };
    // The deflection of `run` at the level of point `at`, from the zero of `start`.
    let deflection = |run: &Run, start: &Run, at: usize| {
        let k = *run.points.iter().find(|&&k| survey.levels[k] == survey.levels[at])?;
        let reading = survey.departure(k) + survey.line.at(survey.points[at].load);
        Some(reading - survey.points[zero_of(start)?].reading)
    };
    let mut marks = rising[0].points.clone();
    marks.retain(|&k| !survey.unloaded(k));
    marks.sort_by(|&a, &b| survey.points[a].load.abs().total_cmp(&survey.points[b].load.abs()));
    marks.dedup_by_key(|k| survey.levels[*k]);
    let cycles: Vec<_> = survey.cycles().filter(|(up, _)| survey.side(up) == side).collect();

    let mut reversals = vec![Moments::default(); marks.len()];
    for (up, down) in &cycles {
        for (&at, reversals) in marks.iter().zip(&mut reversals) {
            if let Some((rise, fall)) = deflection(up, up, at).zip(deflection(down, up, at)) {
                reversals.add(100.0 * ((fall - rise) / rise).abs());
            }
        }
    }

    let mut loads = Vec::new();
    for (at, reversals) in marks.into_iter().zip(reversals) {
        let [a, b, c] = rotations.map(|run| deflection(run, run, at));
        let (turned, again) = ([a?, b?, c?], deflection(rising[1], rising[1], at)?);
        loads.push(Iso376Load {
            load: survey.points[at].load,
            deflection: mean(turned),
            reproducibility_percent: 100.0 * range(turned) / mean(turned).abs(),
            repeatability_percent: 200.0 * ((again - turned[0]) / (again + turned[0])).abs(),
            interpolation_percent: 0.0,
            reversibility_percent: Some(reversals.mean)
                .filter(|v| reversals.count > 0.0 && v.is_finite()),
            class: None,
            range_class: None,
        });
    }
    let (x, y): (Vec<f64>, Vec<f64>) = loads.iter().map(|l| (l.load, l.deflection)).unzip();
    let fit = Polynomial::fit(loads.iter().map(|l| (l.load, l.deflection)), options.degree);
    let drifts = cycles.iter().filter_map(|(up, down)| {
        Some(survey.points[zero_of(down)?].reading - survey.points[zero_of(up)?].reading)
    });
    let worst_drift = drifts.max_by(|a, b| a.abs().total_cmp(&b.abs()));
    let zero_percent = worst_drift.map(|drift| 100.0 * drift / y[y.len() - 1]);

    let mut class = Some(Class::DoubleZero);
    for load in loads.iter_mut().rev() {
        let residual = fit.residual(load.load, load.deflection);
        load.interpolation_percent = 100.0 * residual / (load.deflection - residual);
        let errors = [
            load.reproducibility_percent,
            load.repeatability_percent,
            load.interpolation_percent,
            zero_percent.unwrap_or(0.0),
            load.reversibility_percent.unwrap_or(0.0),
            100.0 * (options.weight_tolerance + 2.0 * options.load_uncertainty),
            100.0 * options.resolution / load.deflection,
        ];
        if !errors.iter().all(|error| error.is_finite()) {
            return None;
        }
        let meets = |limits: &[f64; 7]| errors.iter().zip(limits).all(|(e, most)| e.abs() <= *most);
        let large_enough = load.load.abs() >= 0.02 * peak(x.iter().copied());
        load.class = LIMITS.iter().find(|row| large_enough && meets(&row.1)).map(|row| row.0);
        class = class.zip(load.class).map(|(above, here)| above.max(here));
        load.range_class = class;
    }
    Some(Iso376 { loads, zero_percent, class })
}
