//! The rig at one moment, for those who watch.

mod scene;

pub use scene::Scene;
use serde::Serialize;

/// The rig at one moment.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Live {
    /// The controller's clock.
    pub time_s: f64,
    /// Every axis in the rig's order, unless only a gauge is read.
    pub axes: Vec<LiveAxis>,
    /// The gauges that are read.
    pub gauges: Vec<LiveGauge>,
    /// Whether the readings are at rest, while that is waited for.
    pub settled: Option<bool>,
}

/// One motor.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LiveAxis {
    /// Its name.
    pub name: String,
    /// In `unit`.
    pub position: f64,
    /// `rad` or `m`.
    pub unit: &'static str,
    /// Whether the position is the mechanism's, and not only a count from wherever it started.
    pub homed: bool,
    /// Through its winding.
    pub current_a: f64,
}

/// One gauge.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LiveGauge {
    /// Its name.
    pub name: String,
    /// By its calibration, or by the best scale that is known.
    pub load_n: f64,
    /// The same in `unit`.
    pub load: f64,
    /// That of the weights.
    pub unit: String,
}
