//! A gauge's curve and its errors, from readings under known loads.
//!
//! [`calibrate`] works in the caller's units. [`plateau`] and [`Settling`] turn a stream of
//! readings into the points that it takes.

mod e74;
mod figures;
mod gravity;
mod in_use;
mod indication;
mod iso376;
mod noise;
mod plateau;
mod polynomial;
mod repeats;
mod runs;
mod settling;
mod suspects;

pub use gravity::local_gravity_m_s2;
pub use in_use::{InUse, LoadInUse, in_use};
pub use indication::{Zero, indication_error, load_from_reading};
pub use iso376::{Class, Iso376, Iso376Load};
pub use plateau::{Plateau, creep, glitches, noise_under_load, plateau};
pub use repeats::{Change, Cycle, Repeats, repeats};
pub use settling::{Settling, SettlingRule};
pub use suspects::{on_a_rail, strays};

use crate::error::{check_count, check_fraction, check_numbers, check_size, require};
use crate::stats::range;
use crate::uncertainty::Contribution;
use crate::{Error, Estimate};
use polynomial::Polynomial;

/// Whether the size of the load was growing or shrinking, whatever its sign.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// Away from no load.
    Rising,
    /// Back towards no load.
    Falling,
}

/// One reading under one load.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Point {
    /// The applied load, of either sign.
    pub load: f64,
    /// What the gauge showed.
    pub reading: f64,
    /// The standard error of the reading. It is used only if every point has one.
    pub standard_error: Option<f64>,
    /// Inferred from the order, if absent.
    pub direction: Option<Direction>,
    /// A change of this number starts a new run.
    pub series: Option<u32>,
}

impl Point {
    /// A point with nothing else known.
    pub fn new(load: f64, reading: f64) -> Self {
        Self { load, reading, standard_error: None, direction: None, series: None }
    }

    /// Adds the standard error of the reading.
    #[must_use]
    pub fn with_standard_error(self, standard_error: f64) -> Self {
        Self { standard_error: Some(standard_error), ..self }
    }

    /// Adds the direction.
    #[must_use]
    pub fn with_direction(self, direction: Direction) -> Self {
        Self { direction: Some(direction), ..self }
    }

    /// Adds the number of the series.
    #[must_use]
    pub fn in_series(self, series: u32) -> Self {
        Self { series: Some(series), ..self }
    }
}

/// How the errors of the loads are related.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum WeightErrors {
    /// All loads are off by the same fraction: the worst case for the sensitivity.
    #[default]
    Common,
    /// Each load has its own error, which is the same whenever that load is applied.
    EachLoad,
}

/// Settings of [`calibrate`]. The default is a line, exact weights and an exact gain.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// The degree of the polynomial, from 1 to 3.
    pub degree: usize,
    /// How far the loads may be off, as a fraction.
    pub weight_tolerance: f64,
    /// How those errors are related.
    pub weight_errors: WeightErrors,
    /// The standard uncertainty that the standards' certificates give the loads, as a fraction.
    pub load_uncertainty: f64,
    /// How far falling loads may be from rising ones, as a fraction of the largest.
    pub load_hysteresis: f64,
    /// How far the gain of the readout may be off, as a fraction.
    pub gain_tolerance: f64,
    /// The smallest step of the readout, for the class; zero if unknown.
    pub resolution: f64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            degree: 1,
            weight_tolerance: 0.0,
            weight_errors: WeightErrors::Common,
            load_uncertainty: 0.0,
            load_hysteresis: 0.0,
            gain_tolerance: 0.0,
            resolution: 0.0,
        }
    }
}

impl Options {
    /// What the standards' certificates add to a figure that changes by `effect` times their error.
    fn certified(&self, effect: f64) -> Contribution {
        const NAME: &str = "standards' certificates";
        Contribution::normal(NAME, effect * self.load_uncertainty, f64::INFINITY)
            .shared_as(NAME, effect)
    }
}

/// The reading as a polynomial in the load, and the errors in % of full scale.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Calibration {
    /// The reading at no load.
    pub offset: Estimate,
    /// The factor of the load.
    pub sensitivity: Estimate,
    /// The factor of its square, from degree 2.
    pub quadratic: Option<Estimate>,
    /// The factor of its cube, at degree 3.
    pub cubic: Option<Estimate>,
    /// The standard deviation of the readings about the polynomial.
    pub residual_sd: Estimate,
    /// The size of the change of reading from no load to the largest load.
    pub full_scale: f64,
    /// That change with its sign, for each unit of load: what a data sheet's rated output rests on.
    pub end_point_sensitivity: Estimate,
    /// The largest departure of the rising readings from their least-squares line.
    pub nonlinearity: Estimate,
    /// The same, from the line that joins their ends.
    pub nonlinearity_end_point: Estimate,
    /// The same, from the best line through the reading at no load.
    pub nonlinearity_through_zero: Estimate,
    /// The largest difference of falling from rising readings, averaged over cycles.
    pub hysteresis: Estimate,
    /// The largest range of readings at one load, over runs in one direction.
    pub repeatability: Estimate,
    /// The reading at no load after a cycle minus that before it, averaged over cycles.
    pub zero_return: Estimate,
    /// The largest departure from the end-point line, in either direction.
    pub combined_error: Estimate,
    /// The lower limit factor in the manner of ASTM E74, as a load.
    pub lower_limit_factor: Estimate,
    /// Relative errors and class, given three or more rising runs over the same loads.
    pub iso376: Option<Iso376>,
    /// Each point beside the polynomial, in the order given.
    pub points: Vec<FittedPoint>,
}

impl Calibration {
    /// The offset, the sensitivity and any higher factors, as [`load_from_reading`] takes them.
    pub fn coefficients(&self) -> Vec<f64> {
        let higher = self.quadratic.iter().chain(&self.cubic);
        let terms = [&self.offset, &self.sensitivity].into_iter().chain(higher);
        terms.map(|term| term.value().unwrap_or(f64::NAN)).collect()
    }

    /// The polynomial's value at a load.
    pub fn reading_at(&self, load: f64) -> f64 {
        self.coefficients().iter().rfold(0.0, |sum, factor| sum * load + factor)
    }
}

/// A point for plots.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct FittedPoint {
    /// The load.
    pub load: f64,
    /// The reading.
    pub reading: f64,
    /// The polynomial's value.
    pub fitted: f64,
    /// The reading minus that value.
    pub residual: f64,
    /// As given or inferred; absent when the loads come in scattered order.
    pub direction: Option<Direction>,
    /// The index of the rising or falling run that holds it.
    pub run: Option<usize>,
}

fn check(points: &[Point], fewest: usize, options: &Options) -> Result<(), Error> {
    check_fraction("the tolerance of the weights", options.weight_tolerance)?;
    check_fraction("the tolerance of the gain", options.gain_tolerance)?;
    check_fraction("the uncertainty of the loads", options.load_uncertainty)?;
    check_size("the hysteresis of the loads", options.load_hysteresis)?;
    check_size("the resolution", options.resolution)?;
    check_numbers("load", points.iter().map(|p| p.load))?;
    check_numbers("reading", points.iter().map(|p| p.reading))?;
    check_numbers("standard error", points.iter().map(|p| p.standard_error.unwrap_or(0.0)))?;
    check_count("points", points.len(), fewest)?;
    if range(points.iter().map(|p| p.load)) < 1e-30 {
        return Err(Error::Constant { column: "load" });
    }
    Ok(())
}

/// Fits the polynomial to all points, unweighted, and works out the errors that the order allows.
///
/// With standard errors, the uncertainties come from those, enlarged if repeated runs scatter
/// more. Without, they come from the residuals, as in an ordinary regression.
///
/// # Errors
///
/// Refuses unusable numbers, too few different loads for the degree, a reading that never
/// changes, and options that are out of range.
pub fn calibrate(points: &[Point], options: &Options) -> Result<Calibration, Error> {
    calibrate_with(points, options, noise::Noise::new)
}

/// `noise_of` says how far each reading scatters.
fn calibrate_with(
    points: &[Point],
    options: &Options,
    noise_of: impl FnOnce(&runs::Survey<'_>) -> noise::Noise,
) -> Result<Calibration, Error> {
    require((1..=3).contains(&options.degree), "the degree", "1, 2 or 3")?;
    check(points, options.degree + 1, options)?;
    if range(points.iter().map(|p| p.reading)) < 1e-30 {
        return Err(Error::Constant { column: "reading" });
    }
    let fit = Polynomial::fit(points.iter().map(|p| (p.load, p.reading)), options.degree);
    check_count("different loads", fit.terms(), options.degree + 1)?;

    let survey = runs::Survey::new(points);
    let noise = noise_of(&survey);
    let coefficient = |power: usize| fit.coefficient(power, &survey, &noise, options);
    let figures = figures::Figures::new(&survey, &noise, options);
    let [nonlinearity, nonlinearity_end_point, nonlinearity_through_zero] = figures.nonlinearity();
    let hysteresis = figures.hysteresis();
    let points = fitted_points(&survey, &fit);
    Ok(Calibration {
        offset: coefficient(0),
        sensitivity: coefficient(1),
        quadratic: (options.degree >= 2).then(|| coefficient(2)),
        cubic: (options.degree >= 3).then(|| coefficient(3)),
        residual_sd: Estimate::from_sd(fit.residual_variance().sqrt(), fit.dof()),
        full_scale: figures.full_scale.abs(),
        end_point_sensitivity: figures.end_point_sensitivity(),
        nonlinearity,
        nonlinearity_end_point,
        nonlinearity_through_zero,
        combined_error: figures.combined_error(&hysteresis),
        hysteresis,
        repeatability: figures.repeatability(),
        zero_return: figures.zero_return(),
        iso376: iso376::evaluate(&survey, options),
        lower_limit_factor: e74::lower_limit_factor(&survey, &points, options),
        points,
    })
}

fn fitted_points(survey: &runs::Survey<'_>, fit: &Polynomial) -> Vec<FittedPoint> {
    let mut fitted: Vec<FittedPoint> = (survey.points.iter())
        .map(|&Point { load, reading, .. }| {
            let residual = fit.residual(load, reading);
            let fitted = reading - residual;
            FittedPoint { load, reading, fitted, residual, direction: None, run: None }
        })
        .collect();
    // A turning point that two runs share is drawn with the earlier one.
    for (index, run) in survey.runs.iter().enumerate().rev() {
        for &k in &run.points {
            (fitted[k].direction, fitted[k].run) = (Some(run.direction), Some(index));
        }
    }
    fitted
}

/// Each point's reading less the last one at no load that was not on the way down. Before there is
/// such a one, `first_zero` serves.
fn deflections<'a>(
    survey: &'a runs::Survey<'_>,
    points: &'a [FittedPoint],
    first_zero: f64,
) -> impl Iterator<Item = f64> + Clone + 'a {
    points.iter().enumerate().scan(first_zero, |zero, (k, point)| {
        if survey.unloaded(k) && point.direction != Some(Direction::Falling) {
            *zero = point.reading - survey.line.slope * point.load;
        }
        Some(point.reading - *zero)
    })
}
