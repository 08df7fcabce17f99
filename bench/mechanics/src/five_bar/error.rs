//! Why a five-bar cannot do what was asked.

use super::Singularity;
use crate::Invalid;

/// A refusal, with its figures. Indices count from 0, and messages from 1.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number cannot be used.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// The point is outside the workspace, or exactly on a support.
    #[error("the point is {:.1} mm from support {}, whose leg reaches from {:.1} to {:.1} mm", needed_m * 1e3, leg + 1, reach_m[0] * 1e3, reach_m[1] * 1e3)]
    OutOfReach {
        /// Which leg.
        leg: usize,
        /// From its support to the point.
        needed_m: f64,
        /// The least and the most that it spans.
        reach_m: [f64; 2],
    },
    /// The distal bars cannot meet, or the elbows coincide and leave the tool free.
    #[error("the elbows are {:.1} mm apart, and the distal bars meet only between {:.1} and {:.1} mm", apart_m * 1e3, span_m[0] * 1e3, span_m[1] * 1e3)]
    CannotAssemble {
        /// From elbow to elbow.
        apart_m: f64,
        /// The least and the most that the distal bars span.
        span_m: [f64; 2],
    },
    /// A joint would be outside its travel.
    #[error("joint {} would be at {:.1}°, outside its travel from {:.1}° to {:.1}°", joint + 1, angle_rad.to_degrees(), limits_rad[0].to_degrees(), limits_rad[1].to_degrees())]
    BeyondLimits {
        /// Which joint.
        joint: usize,
        /// Where it would be.
        angle_rad: f64,
        /// Its travel.
        limits_rad: [f64; 2],
    },
    /// A posture is within the margin of a singularity.
    #[error("({:.1}°, {:.1}°) is too near {kind}: it is {:.1}° away, and the margin is {:.1}°", angles_rad[0].to_degrees(), angles_rad[1].to_degrees(), degrees(*measure), degrees(*margin))]
    TooNear {
        /// Which singularity.
        kind: Singularity,
        /// The posture.
        angles_rad: [f64; 2],
        /// Its measure.
        measure: f64,
        /// The least that is allowed.
        margin: f64,
    },
    /// The ends differ in working mode, and the margin forbids a change.
    #[error("elbow {} must change sides, which passes an inverse singularity; that needs an inverse margin of 0°, not {:.1}°", leg + 1, degrees(*margin))]
    OtherWorkingMode {
        /// Which leg.
        leg: usize,
        /// The margin from inverse singularities.
        margin: f64,
    },
    /// Singularities or limits part the ends.
    #[error(
        "no route keeps the margins and the joint limits: {reached_cells} of {cells} grid cells can be reached, and the goal is not among them"
    )]
    NoRoute {
        /// The cells that the start connects to.
        reached_cells: usize,
        /// All cells.
        cells: usize,
    },
    /// A motor cannot even hold the mechanism still somewhere on the path.
    #[error("motor {} needs {needed_nm:.3} N·m against gravity at ({:.1}°, {:.1}°), and its limit is {limit_nm:.3} N·m", joint + 1, angles_rad[0].to_degrees(), angles_rad[1].to_degrees())]
    TooHeavy {
        /// Which motor.
        joint: usize,
        /// The first such posture.
        angles_rad: [f64; 2],
        /// The torque at rest.
        needed_nm: f64,
        /// The limit.
        limit_nm: f64,
    },
}

/// Measures and margins are sines, and people give them as angles.
fn degrees(sine: f64) -> f64 {
    libm::asin(sine.abs().min(1.0)).to_degrees()
}
