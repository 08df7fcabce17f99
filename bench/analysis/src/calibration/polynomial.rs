//! Least squares in orthogonal polynomials, which keeps its digits however large the loads are.

use super::figures::Noise;
use super::runs::Survey;
use super::{Options, WeightErrors};
use crate::Estimate;
use crate::stats::{dot, mean, peak, square};
use crate::uncertainty::Contribution;

/// One of the orthogonal polynomials.
struct Term {
    /// Its value at each load.
    values: Vec<f64>,
    /// Its factors of 1, x, x² and x³.
    powers: [f64; 4],
    norm: f64,
    /// How much of it the fit holds.
    amount: f64,
}

pub(super) struct Polynomial {
    terms: Vec<Term>,
    pub residuals: Vec<f64>,
}

impl Polynomial {
    /// Stops short of `degree` if there are too few different loads.
    pub fn fit(loads: &[f64], readings: &[f64], degree: usize) -> Self {
        let centre = mean(loads.iter().copied());
        let reach = peak(loads.iter().map(|x| x - centre));
        let mut fit = Self { terms: Vec::new(), residuals: readings.to_vec() };
        let (mut values, mut powers) = (vec![1.0; loads.len()], [1.0, 0.0, 0.0, 0.0]);
        while fit.terms.len() <= degree {
            if let Some(last) = fit.terms.last() {
                values =
                    last.values.iter().zip(loads).map(|(p, x)| p * (x - centre) / reach).collect();
                let raised = [0.0, last.powers[0], last.powers[1], last.powers[2]];
                powers = std::array::from_fn(|k| (raised[k] - centre * last.powers[k]) / reach);
            }
            for term in &fit.terms {
                let overlap = dot(&values, &term.values) / term.norm;
                values.iter_mut().zip(&term.values).for_each(|(x, p)| *x -= overlap * p);
                powers.iter_mut().zip(term.powers).for_each(|(x, p)| *x -= overlap * p);
            }
            let norm = dot(&values, &values);
            if norm < 1e-20 * loads.len() as f64 || norm.is_nan() {
                break;
            }
            let amount = dot(&fit.residuals, &values) / norm;
            fit.residuals.iter_mut().zip(&values).for_each(|(r, p)| *r -= amount * p);
            fit.terms.push(Term { values: std::mem::take(&mut values), powers, norm, amount });
        }
        fit
    }

    pub fn terms(&self) -> usize {
        self.terms.len()
    }

    pub fn dof(&self) -> f64 {
        self.residuals.len() as f64 - self.terms.len() as f64
    }

    pub fn residual_variance(&self) -> f64 {
        dot(&self.residuals, &self.residuals) / self.dof().max(1.0)
    }

    fn factor(&self, power: usize) -> f64 {
        self.terms.iter().map(|term| term.amount * term.powers[power]).sum()
    }

    /// How much the factor of `power` moves with one reading.
    fn influence(&self, power: usize, point: usize) -> f64 {
        self.terms.iter().map(|term| term.powers[power] * term.values[point] / term.norm).sum()
    }

    pub fn coefficient(
        &self,
        power: usize,
        survey: &Survey<'_>,
        noise: &Noise,
        options: &Options,
    ) -> Estimate {
        let points = 0..self.residuals.len();
        let squares = points.clone().map(|k| square(self.influence(power, k)));
        let mut estimate = Estimate::new(self.factor(power));
        estimate = if noise.declared {
            let variance: f64 = squares.zip(&noise.variances).map(|(w, v)| w * v).sum();
            estimate.with(Contribution::normal("scatter", variance.sqrt(), noise.dof))
        } else if self.dof() >= 1.0 {
            let variance = squares.sum::<f64>() * self.residual_variance();
            estimate.with(Contribution::normal("scatter", variance.sqrt(), self.dof()))
        } else {
            estimate.with_note("the curve meets every point, so its scatter is unknown; add loads")
        };
        // Without declared errors, the residuals already hold what differs from load to load.
        if options.weight_errors == WeightErrors::EachLoad && noise.declared {
            let mut effects = vec![0.0; survey.level_count];
            for k in points {
                let error = options.weight_tolerance * survey.points[k].load * survey.line.slope;
                effects[survey.levels[k]] += self.influence(power, k) * error;
            }
            let largest = peak(effects.iter().copied());
            let others = (dot(&effects, &effects) - square(largest)).max(0.0) / 3.0;
            estimate = estimate
                .with(Contribution::rectangular("most influential weight", largest))
                .with(Contribution::normal("other weights", others.sqrt(), f64::INFINITY));
        } else {
            estimate = estimate
                .with_relative_tolerance("weights", power as f64 * options.weight_tolerance);
        }
        estimate.with_relative_tolerance("gain", options.gain_tolerance)
    }
}
