//! The load as a function of the tared reading, and how far a load that is measured so may be off.

use std::collections::BTreeMap;

use super::noise::Noise;
use super::runs::Survey;
use super::{Calibration, Direction, Options, Point, deflections};
use crate::regression::regress;
use crate::stats::Moments;
use crate::uncertainty::Contribution;
use crate::{Error, Estimate};

/// A calibration as its user applies it: tared with no load, and with no regard to the direction.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct InUse {
    /// The deflection for a unit of load. The deflection is the reading less that at no load.
    pub sensitivity: f64,
    /// Where the sensitivity gives a load `x`, the load is `x + curve[0]·x² + curve[1]·x³`.
    pub curve: [f64; 2],
    /// From the lowest.
    pub loads: Vec<LoadInUse>,
}

/// One load of the calibration.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct LoadInUse {
    /// The load.
    pub load: f64,
    /// The mean deflection on the way up and on the way down, where there is one.
    pub deflections: [Option<f64>; 2],
    /// The loads that those indicate, less the true one.
    pub errors: [Option<f64>; 2],
    /// The larger error's size, with all that may come on top of it.
    pub worst_error: Estimate,
    /// A measured load is within this of the true one at least 95 % of the time.
    pub uncertainty: f64,
}

impl InUse {
    /// The load that a deflection indicates.
    pub fn load(&self, deflection: f64) -> f64 {
        let line = deflection / self.sensitivity;
        line * (1.0 + line * (self.curve[0] + line * self.curve[1]))
    }
}

#[derive(Default)]
struct Level {
    loads: Moments,
    variances: Moments,
    /// On the way up and down.
    deflections: [Moments; 2],
    errors: [Moments; 2],
}

/// Works out the uncertainty at each load of `found`, which is what `points` and `options` gave.
///
/// The error that non-linearity and hysteresis leave is known and not corrected, so it is added in
/// full to the 95 % half-width of the rest (GUM F.2.4.5). `others` gives further lines of the budget
/// at a load, in its unit. The readout's gain does not enter, since the same readout is used.
///
/// # Errors
///
/// Refuses a calibration without sensitivity, and other points than its own.
pub fn in_use(
    points: &[Point],
    found: &Calibration,
    options: &Options,
    others: impl Fn(f64) -> Vec<Contribution>,
) -> Result<InUse, Error> {
    let sensitivity = found.sensitivity.value().filter(|it| it.recip().is_finite());
    let sensitivity = sensitivity
        .filter(|_| points.len() == found.points.len())
        .ok_or(Error::NoSolution("the reading does not follow the load"))?;
    let survey = Survey::new(points);
    let noise = Noise::new(&survey);
    let deflections = Vec::from_iter(deflections(&survey, &found.points, found.reading_at(0.0)));
    let lines = deflections.iter().zip(points).map(|(it, point)| (it / sensitivity, point.load));
    let curve = bend(lines, options.degree)?;
    let mut in_use = InUse { sensitivity, curve, loads: Vec::new() };

    let mut levels: BTreeMap<usize, Level> = BTreeMap::new();
    for (k, point) in found.points.iter().enumerate() {
        let level = levels.entry(survey.levels[k]).or_default();
        let way = usize::from(point.direction == Some(Direction::Falling));
        level.loads.add(point.load);
        level.variances.add(noise.variances[k]);
        level.deflections[way].add(deflections[k]);
        level.errors[way].add(in_use.load(deflections[k]) - point.load);
    }
    let largest = levels.values().fold(0.0, |largest, it| it.loads.mean.abs().max(largest));
    let at_level = |level: &Level| {
        let means =
            |ways: &[Moments; 2]| ways.each_ref().map(|it| (it.count > 0.0).then_some(it.mean));
        let (load, errors) = (level.loads.mean, means(&level.errors));
        let repeats =
            level.errors.iter().map(|it| it.count).filter(|it| *it > 0.0).fold(f64::MAX, f64::min);
        // The next loading scatters, and so did the mean of these.
        let scatter = (level.variances.mean * (1.0 + 1.0 / repeats)).sqrt() / sensitivity;
        let reference = if errors[1].is_some() { options.load_hysteresis * largest } else { 0.0 };
        let own = [
            Contribution::normal("repeatability", scatter, noise.dof),
            Contribution::rectangular("weights", load * options.weight_tolerance),
            options.certified(load),
            Contribution::rectangular("reference's hysteresis", reference),
        ];
        let worst = errors.iter().flatten().fold(0.0, |worst, error| error.abs().max(worst));
        let worst_error =
            own.into_iter().chain(others(load)).fold(Estimate::new(worst), Estimate::with);
        let uncertainty = worst + worst_error.half_width_95().unwrap_or(0.0);
        LoadInUse { load, deflections: means(&level.deflections), errors, worst_error, uncertainty }
    };
    in_use.loads = levels.values().map(at_level).collect();
    Ok(in_use)
}

/// Fits what is left of each load beside its line.
fn bend(lines: impl Iterator<Item = (f64, f64)>, degree: usize) -> Result<[f64; 2], Error> {
    let value = |factor: &Estimate| factor.value().unwrap_or(0.0);
    Ok(match degree {
        2 => {
            let [quadratic] = regress(&Vec::from_iter(lines.map(|(x, load)| ([x * x], load - x))))?;
            [value(&quadratic), 0.0]
        }
        3 => {
            let rows = Vec::from_iter(lines.map(|(x, load)| ([x * x, x * x * x], load - x)));
            regress(&rows)?.each_ref().map(value)
        }
        _ => [0.0; 2],
    })
}
