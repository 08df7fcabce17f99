//! What a step says about its rig, in the terms of a twin file.

use twinbench_analysis::Estimate;
use twinbench_results::Step;

/// A value for a twin file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// Such as `axis.joint1.current.noise`. No device's name holds a full stop.
    pub key: String,
    /// In `unit`.
    pub value: f64,
    /// The half-width at 95 %, where it is known.
    pub uncertainty: Option<f64>,
    /// As a file would write it.
    pub unit: String,
    /// The step that measured it.
    pub step: String,
}

/// Gathers one step's findings.
pub struct Findings<'a> {
    pub(crate) step: &'a Step,
    pub(crate) all: &'a mut Vec<Finding>,
}

impl Findings<'_> {
    /// Adds a value under its key in a twin file. A later step's finding replaces an earlier one's.
    pub fn add(&mut self, key: String, value: f64, uncertainty: Option<f64>, unit: &str) {
        if value.is_finite() {
            self.all.retain(|earlier| earlier.key != key);
            self.all.push(Finding {
                key,
                value,
                uncertainty,
                unit: unit.to_owned(),
                step: self.step.name.clone(),
            });
        }
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.all.iter().any(|earlier| earlier.key == key)
    }

    pub(crate) fn estimate(&mut self, key: String, found: &Estimate, unit: &str) {
        self.add(key, found.value().unwrap_or(f64::NAN), found.half_width_95(), unit);
    }

    /// Takes one of the step's measurements, changed by a linear `adjust`. Returns whether it had one.
    pub(crate) fn measured(
        &mut self,
        key: String,
        name: &str,
        adjust: impl Fn(f64) -> f64,
    ) -> bool {
        let step = self.step;
        let Some((found, value)) = step.measurement(name).and_then(|it| Some((it, it.value?)))
        else {
            return false;
        };
        let uncertainty =
            found.uncertainty.map(|width| (adjust(value + width) - adjust(value)).abs());
        self.add(key, adjust(value), uncertainty, &found.unit);
        true
    }
}
