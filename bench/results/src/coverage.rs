//! What a suite makes of injected faults, and of a population of twins.

use serde::Serialize;

use crate::{FORMAT, Verdict};

/// A suite's coverage. All of it is simulated.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// The format version.
    pub format: u32,
    /// `fail` if a fault escaped, or a harmless one stopped the suite from passing.
    pub verdict: Verdict,
    /// Always true.
    pub simulated: bool,
    /// The suite's.
    pub title: String,
    /// The run that the twin was fitted to, unless it is nominal.
    pub twin_fitted_to: Option<String>,
    /// Of the twin's noise.
    pub seed: u64,
    /// Each fault in each device.
    pub faults: Vec<Trial>,
    /// Absent if no twins were asked for.
    pub population: Option<Population>,
}

impl Coverage {
    /// With its verdict worked out.
    pub fn new(title: &str, seed: u64, faults: Vec<Trial>, population: Option<Population>) -> Self {
        let is_sound = faults
            .iter()
            .all(|trial| !matches!(trial.outcome, Outcome::Escaped | Outcome::FalseAlarm));
        let verdict = if is_sound { Verdict::Pass } else { Verdict::Fail };
        Self {
            format: FORMAT,
            verdict,
            simulated: true,
            title: title.to_owned(),
            twin_fitted_to: None,
            seed,
            faults,
            population,
        }
    }
}

/// What came of a fault.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    /// The suite passed.
    #[default]
    Escaped,
    /// It did not.
    Caught,
    /// It passed, as it says that it will.
    BlindSpot,
    /// The fault is harmless, and the suite passed.
    RiddenThrough,
    /// The fault is harmless, and the suite did not pass.
    FalseAlarm,
}

/// One fault in one device.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// The fault's name.
    pub fault: String,
    /// The device's.
    pub device: String,
    /// What came of it.
    pub outcome: Outcome,
    /// The first step that did not pass.
    pub step: Option<String>,
    /// That step's verdict.
    pub step_verdict: Option<Verdict>,
    /// That step's diagnoses and missed limits, or a blind spot's reason.
    pub why: Option<String>,
    /// The size that was injected, in `unit`.
    pub size: Option<f64>,
    /// The smallest size that was found to be caught.
    pub smallest_caught: Option<f64>,
    /// Of the sizes.
    pub unit: Option<String>,
}

/// How often twins were misjudged.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Population {
    /// How many were drawn.
    pub twins: u32,
    /// Whether the twin file has tolerances. Without them, only noise and instruments vary.
    pub has_tolerances: bool,
    /// Those that passed, of those that are truly beyond a limit.
    pub false_passes: Rate,
    /// Those that failed or could not be measured, of those that are truly within the limits.
    pub false_failures: Rate,
    /// Of all.
    pub inconclusive: Rate,
}

/// So many of so many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rate {
    /// The cases.
    pub count: u32,
    /// The chances for one.
    pub of: u32,
    /// The 95 % interval of the rate, in %.
    pub interval_percent: [f64; 2],
}
