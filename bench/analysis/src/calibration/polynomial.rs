//! Least squares in orthogonal polynomials, which keeps its digits however large the loads are.

use super::noise::Noise;
use super::runs::Survey;
use super::{Options, WeightErrors};
use crate::Estimate;
use crate::stats::{dot, mean, peak, square};
use crate::uncertainty::Contribution;

/// One of the orthogonal polynomials: the one before times the load, less its overlaps.
#[derive(Clone, Copy, Default)]
struct Term {
    overlaps: [f64; 3],
    /// Its factors of 1, x, x² and x³.
    powers: [f64; 4],
    norm: f64,
    /// How much of it the fit holds.
    amount: f64,
}

/// Nothing is kept for each point, so a long log costs no memory here.
pub(super) struct Polynomial {
    centre: f64,
    per_reach: f64,
    terms: Vec<Term>,
    points: usize,
    squares: f64,
}

impl Polynomial {
    /// Fits pairs of load and reading. Stops short of `degree` if too few loads differ.
    pub fn fit(points: impl Iterator<Item = (f64, f64)> + Clone, degree: usize) -> Self {
        let centre = mean(points.clone().map(|(x, _)| x));
        let per_reach = 1.0 / peak(points.clone().map(|(x, _)| x - centre));
        let count = points.clone().count();
        let mut fit = Self { centre, per_reach, terms: Vec::new(), points: count, squares: 0.0 };
        for order in 0..=degree {
            let powers = fit.terms.last().map_or([1.0, 0.0, 0.0, 0.0], |last| {
                let raised = [0.0, last.powers[0], last.powers[1], last.powers[2]];
                std::array::from_fn(|k| (raised[k] - centre * last.powers[k]) * per_reach)
            });
            fit.terms.push(Term { powers, ..Term::default() });
            for lower in 0..order {
                let products = points.clone().map(|(x, _)| fit.values(x));
                let Term { powers, norm, .. } = fit.terms[lower];
                let overlap = products.map(|p| p[order] * p[lower]).sum::<f64>() / norm;
                let term = &mut fit.terms[order];
                term.overlaps[lower] = overlap;
                term.powers.iter_mut().zip(powers).for_each(|(x, p)| *x -= overlap * p);
            }
            let (norm, along) = points.clone().fold((0.0, 0.0), |(norm, along), (x, y)| {
                let values = fit.values(x);
                (norm + square(values[order]), along + fit.left(y, values) * values[order])
            });
            if norm < 1e-20 * count as f64 || !norm.is_finite() {
                fit.terms.pop();
                break;
            }
            (fit.terms[order].norm, fit.terms[order].amount) = (norm, along / norm);
        }
        fit.squares = points.map(|(x, y)| square(fit.residual(x, y))).sum();
        fit
    }

    /// Each term's value at a load.
    fn values(&self, load: f64) -> [f64; 4] {
        let (x, mut values) = ((load - self.centre) * self.per_reach, [1.0, 0.0, 0.0, 0.0]);
        for (order, term) in self.terms.iter().enumerate().skip(1) {
            let lower = values[..order].iter().zip(term.overlaps);
            values[order] =
                lower.fold(values[order - 1] * x, |left, (p, overlap)| left - overlap * p);
        }
        values
    }

    fn left(&self, reading: f64, values: [f64; 4]) -> f64 {
        self.terms.iter().zip(values).fold(reading, |left, (term, p)| left - term.amount * p)
    }

    pub fn residual(&self, load: f64, reading: f64) -> f64 {
        self.left(reading, self.values(load))
    }

    pub fn terms(&self) -> usize {
        self.terms.len()
    }

    pub fn dof(&self) -> f64 {
        self.points as f64 - self.terms.len() as f64
    }

    pub fn residual_variance(&self) -> f64 {
        self.squares / self.dof().max(1.0)
    }

    fn factor(&self, power: usize) -> f64 {
        self.terms.iter().map(|term| term.amount * term.powers[power]).sum()
    }

    /// How much the factor of `power` moves with a reading at `load`.
    fn influence(&self, power: usize, load: f64) -> f64 {
        let terms = self.terms.iter().zip(self.values(load));
        terms.map(|(term, value)| term.powers[power] * value / term.norm).sum()
    }

    pub fn coefficient(
        &self,
        power: usize,
        survey: &Survey<'_>,
        noise: &Noise,
        options: &Options,
    ) -> Estimate {
        let squares = survey.points.iter().map(|p| square(self.influence(power, p.load)));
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
            for (point, &level) in survey.points.iter().zip(&survey.levels) {
                let error = options.weight_tolerance * point.load * survey.line.slope;
                effects[level] += self.influence(power, point.load) * error;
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
        estimate
            .with(options.certified(power as f64 * self.factor(power)))
            .with_relative_tolerance("gain", options.gain_tolerance)
    }
}
