//! Values with their uncertainty budgets.
//!
//! ```
//! use twinbench_analysis::uncertainty::{Contribution, Estimate};
//!
//! let volts = Estimate::new(12.0).with(Contribution::rectangular("meter", 0.1));
//! // A tolerance alone is covered by 95 % of its width, not by 1.96 standard deviations.
//! assert!((volts.half_width_95().unwrap() - 0.095).abs() < 1e-4);
//! ```

mod distribution;
mod largest;

pub use distribution::chance_of_gap;

pub(crate) use distribution::{chance_of_ratio, normal_cdf};
pub(crate) use largest::{Candidate, largest, largest_magnitude, lift_sd};

use crate::stats::{mean, square, variance};

/// How an error is distributed.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Shape {
    /// Normal, with a standard deviation that was itself estimated.
    Normal {
        /// Degrees of freedom; infinite when the standard deviation is known.
        dof: f64,
    },
    /// Anywhere within a tolerance of ±√3 standard deviations.
    Rectangular,
}

/// One line of a budget: a source of error, independent of the other lines.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Contribution {
    /// The source, as a report names it.
    pub name: String,
    /// Its standard uncertainty, in the unit of the value.
    pub sd: f64,
    /// Its distribution.
    pub shape: Shape,
    /// The name of its source, if other estimates have an error from the very same one.
    pub shared: Option<String>,
    /// Whether the value rises (1) or falls (-1) with that error, or 0 if that is not known.
    pub sign: i8,
}

impl Contribution {
    /// A normal error. `dof` may be infinite, and counts as at least 1.
    pub fn normal(name: impl Into<String>, sd: f64, dof: f64) -> Self {
        Self::new(name.into(), sd, Shape::Normal { dof: dof.max(1.0) })
    }

    /// An error anywhere within ±`tolerance`, in the unit of the value.
    pub fn rectangular(name: impl Into<String>, tolerance: f64) -> Self {
        Self::new(name.into(), tolerance / 3f64.sqrt(), Shape::Rectangular)
    }

    fn new(name: String, sd: f64, shape: Shape) -> Self {
        Self { name, sd: sd.abs(), shape, shared: None, sign: 0 }
    }

    /// The same, from a source that other estimates share. `effect` has the sign of its effect here.
    #[must_use]
    pub fn shared_as(self, source: impl Into<String>, effect: f64) -> Self {
        Self { shared: Some(source.into()), sign: effect.signum() as i8, ..self }
    }
}

/// A value with its budget, or a note on why the data cannot determine it.
///
/// A value and its uncertainty are always finite: anything else makes the estimate undetermined.
#[derive(Debug, Clone, PartialEq)]
pub struct Estimate {
    value: Option<f64>,
    budget: Vec<Contribution>,
    note: Option<String>,
}

impl Estimate {
    /// A value with an empty budget.
    pub fn new(value: f64) -> Self {
        if value.is_finite() {
            Self { value: Some(value), budget: Vec::new(), note: None }
        } else {
            Self::undetermined("the data gives no finite value; check it and measure again")
        }
    }

    /// No value, with a note that says what to measure instead.
    pub fn undetermined(note: impl Into<String>) -> Self {
        Self { value: None, budget: Vec::new(), note: Some(note.into()) }
    }

    /// The mean of independent repeats, with their scatter. Needs two.
    pub fn mean_of(repeats: &[f64]) -> Self {
        if repeats.len() < 2 {
            return Self::undetermined("scatter needs two values; repeat the measurement");
        }
        let n = repeats.len() as f64;
        let scatter = Contribution::normal("scatter", (variance(repeats) / n).sqrt(), n - 1.0);
        Self::new(mean(repeats.iter().copied())).with(scatter)
    }

    /// The standard deviation of independent, normal repeats. Needs two.
    pub fn sd_of(repeats: &[f64]) -> Self {
        Self::from_sd(variance(repeats).sqrt(), repeats.len() as f64 - 1.0)
    }

    /// A sample standard deviation with `dof` degrees of freedom.
    pub(crate) fn from_sd(sd: f64, dof: f64) -> Self {
        if dof < 1.0 {
            return Self::undetermined("scatter needs more values; repeat the measurement");
        }
        Self::new(sd).with(Contribution::normal("scatter", sd / (2.0 * dof).sqrt(), dof))
    }

    /// Adds a line to the budget, unless it is zero.
    #[must_use]
    pub fn with(mut self, contribution: Contribution) -> Self {
        if self.value.is_some() && contribution.sd != 0.0 {
            self.budget.push(contribution);
            if !self.sd().is_some_and(f64::is_finite) {
                return Self::undetermined("the uncertainty has no bound; measure again");
            }
        }
        self
    }

    /// Adds a tolerance of ±`fraction` of the value. It is negative where the source divides the value.
    #[must_use]
    pub fn with_relative_tolerance(self, name: impl Into<String>, fraction: f64) -> Self {
        let tolerance = self.value.unwrap_or(0.0) * fraction;
        self.with(Contribution {
            sign: tolerance.signum() as i8,
            ..Contribution::rectangular(name, tolerance)
        })
    }

    /// Attaches a remark for the reader, in place of any other.
    #[must_use]
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.note = Some(note.into());
        self
    }

    /// The value and its budget times an exact factor, as for a change of unit.
    #[must_use]
    pub fn scaled(&self, factor: f64) -> Self {
        let Some(value) = self.value else { return self.clone() };
        let mut scaled = Self::new(value * factor);
        scaled.note = scaled.note.or_else(|| self.note.clone());
        let lines = self.budget.iter().cloned();
        lines.fold(scaled, |sum, line| {
            sum.with(Contribution {
                sd: line.sd * factor.abs(),
                sign: line.sign * factor.signum() as i8,
                ..line
            })
        })
    }

    /// The value plus an exact amount.
    #[must_use]
    pub fn shifted(&self, amount: f64) -> Self {
        match self.value.map(|value| value + amount) {
            Some(value) if !value.is_finite() => Self::new(value),
            value => Self { value, ..self.clone() },
        }
    }

    /// The value, if the data determines it.
    pub fn value(&self) -> Option<f64> {
        self.value
    }

    /// What to measure instead, when there is no value; otherwise an optional remark.
    pub fn note(&self) -> Option<&str> {
        self.note.as_deref()
    }

    /// The sources of uncertainty.
    pub fn budget(&self) -> &[Contribution] {
        &self.budget
    }

    /// The combined standard uncertainty.
    pub fn sd(&self) -> Option<f64> {
        self.value.map(|_| self.budget.iter().fold(0.0, |sum, line| sum + square(line.sd)).sqrt())
    }

    /// Half the width of the interval that holds the true value 95 % of the time.
    ///
    /// The lines of the budget are convolved, which takes up to a millisecond.
    pub fn half_width_95(&self) -> Option<f64> {
        self.value?;
        let mut normal = Pooled::default();
        let mut tolerances = Vec::new();
        for line in &self.budget {
            match line.shape {
                Shape::Normal { dof } => normal.add(square(line.sd), dof),
                Shape::Rectangular => tolerances.push(line.sd * 3f64.sqrt()),
            }
        }
        Some(distribution::half_width_95(normal.variance.sqrt(), normal.dof(), &tolerances))
    }
}

/// A sum of estimated variances, with Welch–Satterthwaite degrees of freedom.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Pooled {
    pub variance: f64,
    doubt: f64,
}

impl Pooled {
    pub fn add(&mut self, variance: f64, dof: f64) {
        self.variance += variance;
        self.doubt += square(variance) / dof.max(1.0);
    }

    pub fn dof(&self) -> f64 {
        if self.doubt > 0.0 { (square(self.variance) / self.doubt).max(1.0) } else { f64::INFINITY }
    }

    pub fn contribution(&self, name: &str) -> Contribution {
        Contribution::normal(name, self.variance.sqrt(), self.dof())
    }
}
