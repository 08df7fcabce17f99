//! Loads from readings, and how far they are from the loads applied.

use super::noise::Noise;
use super::runs::Survey;
use super::{Options, Point, check};
use crate::error::{require, usable};
use crate::stats::{peak, square};
use crate::uncertainty::{Candidate, Contribution, largest_magnitude};
use crate::{Error, Estimate};

const BEYOND: &str = "the reading is beyond the turn of the calibration curve; calibrate again";

/// The factors of 1, x, x² and x³.
#[derive(Clone, Copy)]
struct Curve([f64; 4]);

impl Curve {
    fn new(coefficients: &[f64]) -> Result<Self, Error> {
        let sound = (2..=4).contains(&coefficients.len())
            && coefficients.iter().all(|&factor| usable(factor))
            && usable(1.0 / coefficients[1]);
        require(sound, "the polynomial", "two to four numbers, with a sensitivity other than 0")?;
        Ok(Self(std::array::from_fn(|k| coefficients.get(k).copied().unwrap_or(0.0))))
    }

    fn slope(&self, load: f64) -> f64 {
        self.0[1] + load * (2.0 * self.0[2] + 3.0 * load * self.0[3])
    }

    fn load(&self, reading: f64) -> Option<f64> {
        // With the load as u times that of the line, the equation is u + a·u² + b·u³ = 1.
        let linear = (reading - self.0[0]) / self.0[1];
        let (a, b) = (self.0[2] / self.0[1] * linear, self.0[3] / self.0[1] * square(linear));
        let reaches = |u: f64| u * (1.0 + u * (a + u * b)) >= 1.0;
        // The first zero of the slope. Up to there, or for ever, the left side exceeds u/4.
        let inverse_turn = (a * a - 3.0 * b).sqrt() - a;
        let (mut low, mut high) = (0.0, if inverse_turn > 0.25 { 1.0 / inverse_turn } else { 4.0 });
        if !reaches(high) {
            return None;
        }
        loop {
            let middle = 0.5 * (low + high);
            if middle <= low || middle >= high {
                return Some(high * linear);
            }
            if reaches(middle) { high = middle } else { low = middle }
        }
    }
}

/// The load at which a polynomial gives `reading`, on the branch that passes through no load.
///
/// `coefficients` are the offset, the sensitivity and optionally the quadratic and cubic factors.
///
/// # Errors
///
/// Refuses unusable numbers, no sensitivity, and a reading that the branch does not reach.
pub fn load_from_reading(coefficients: &[f64], reading: f64) -> Result<f64, Error> {
    require(usable(reading), "the reading", "a number")?;
    Curve::new(coefficients)?.load(reading).ok_or(Error::NoSolution(BEYOND))
}

/// Which reading stands for no load.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Zero {
    /// The polynomial's offset, so that a shift of the zero counts as error.
    Offset,
    /// The first reading at no load, as when the gauge is tared before use.
    Tared,
}

/// The size of the largest error of the loads that a polynomial indicates, in % of the largest load.
///
/// An earlier calibration or the nominal sensitivity gives the as-found error, and the new
/// calibration the as-left error. Of the options, only the tolerance of the weights counts: the
/// readout's gain is part of the error itself.
///
/// # Errors
///
/// Refuses unusable numbers, loads that never change, a polynomial without sensitivity, and
/// taring without a point at no load.
pub fn indication_error(
    points: &[Point],
    coefficients: &[f64],
    zero: Zero,
    options: &Options,
) -> Result<Estimate, Error> {
    check(points, 2, options)?;
    let mut curve = Curve::new(coefficients)?;
    let survey = Survey::new(points);
    let noise = Noise::new(&survey);
    let mut tare_variance = 0.0;
    if zero == Zero::Tared {
        let first = (0..points.len()).find(|&k| survey.unloaded(k));
        let first = first.ok_or(Error::NoSolution("taring needs a reading at no load; add one"))?;
        curve.0[0] = points[first].reading - curve.0[1] * points[first].load;
        tare_variance = noise.variances[first];
    }
    let error = |(point, variance): (&Point, &f64)| {
        let load = curve.load(point.reading)?;
        let sd = (variance + tare_variance).sqrt() / curve.slope(load).abs();
        Some(Candidate { value: load - point.load, sd })
    };
    let errors: Option<Vec<Candidate>> = points.iter().zip(&noise.variances).map(error).collect();
    let Some(errors) = errors else { return Ok(Estimate::undetermined(BEYOND)) };
    // The weights' errors can move the worst point to any load, so the largest load sets them.
    Ok(largest_magnitude(errors, noise.dof)
        .scaled(100.0 / peak(points.iter().map(|point| point.load)))
        .with(Contribution::rectangular("weights", 100.0 * options.weight_tolerance))
        .with(Contribution { sign: 0, ..options.certified(100.0) }))
}
