//! What a mechanism says to `twinbench kinematics`.

use serde_json::Value;
use twinbench_files::quantity::Motion;
use twinbench_files::units::{Quantity, Unit};
use twinbench_results::Figure;

/// A sine, or a like measure, below which a solution is flagged.
pub const SINGULAR: f64 = 1e-3;

/// The answer, for machines and for people.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Answer {
    /// In SI.
    pub json: Value,
    /// Lines for a terminal.
    pub lines: Vec<String>,
    /// Pictures, where they help.
    pub figures: Vec<Figure>,
}

/// One way for a mechanism to stand.
pub struct Solution {
    pub positions: Vec<f64>,
    /// The tool's coordinates.
    pub place: Vec<f64>,
    pub singular: bool,
    /// Further keys, and the same in words.
    pub extra: Value,
    pub remark: String,
}

/// The ways to reach a goal.
pub struct Solutions {
    pub found: Vec<Solution>,
    /// If not, there are endlessly many.
    pub is_complete: bool,
    /// What the goal is as the end of a move, where not every solution can be one.
    pub status: Option<&'static str>,
}

impl Solutions {
    pub fn complete(found: Vec<Solution>) -> Self {
        Self { found, is_complete: true, status: None }
    }
}

/// The values in these units, if they fit them one for one.
pub fn convert(values: &[Quantity], units: &[&str]) -> Option<Vec<f64>> {
    let converted = values
        .iter()
        .zip(units)
        .map(|(value, unit)| value.to(&Unit::si(unit)).filter(|si| si.abs() < 1e9));
    converted.collect::<Option<_>>().filter(|_| values.len() == units.len())
}

/// Such as "(10.000°, 25.000 mm)".
pub fn listed(motions: impl IntoIterator<Item = Motion>, values: &[f64]) -> String {
    let show = |(motion, value): (Motion, &f64)| match motion {
        Motion::Turns => format!("{:.3}°", (value.to_degrees() * 1e3).round() / 1e3 + 0.0),
        Motion::Slides => format!("{:.3} mm", (value * 1e6).round() / 1e3 + 0.0),
    };
    format!("({})", motions.into_iter().zip(values).map(show).collect::<Vec<_>>().join(", "))
}
