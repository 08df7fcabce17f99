//! The paths that a suite can ask for.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_files::FileError;
use twinbench_files::quantity::{Length, Position, Positive, Signed};
use twinbench_files::rig::Rig;
use twinbench_files::units::Quantity;
use twinbench_mechanics::path::Path;

use super::Settings;
use crate::kinematics;
use crate::machine;
use crate::machine::trajectory::{FULL_SPEED, Trajectory};
use crate::procedures::{Planner, Point, orientation_rad};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub enum Shape {
    Circle {
        #[serde(alias = "center")]
        centre: Point,
        radius: Positive<Length>,
    },
    Rectangle {
        from: Point,
        to: Point,
    },
    Points(Vec<Point>),
    #[serde(alias = "angles")]
    Positions(Vec<Signed<Position>>),
    Plan {
        from: Vec<Quantity>,
        to: Vec<Quantity>,
    },
}

pub enum Course {
    /// The tool along a path, with its roll, pitch and yaw.
    Tool(Path, Option<[f64; 3]>),
    /// One axis, whose position is the path's first coordinate.
    Axis(usize, Path),
    /// The mechanism's own way between two poses.
    Planned(Trajectory),
}

impl Course {
    pub(super) fn new(planner: &Planner<'_>, settings: &Settings) -> Result<Self, FileError> {
        let (shape, span) = (settings.path.get_ref(), settings.path.span());
        let axis = match (shape, &settings.axis) {
            (Shape::Positions(_), Some(name)) => Some(planner.servo_axis(name)?),
            (Shape::Positions(_), None) => {
                return planner.refuse(span, "these positions need an axis", "add `axis = \"…\"`");
            }
            (_, Some(name)) => {
                return planner.refuse(
                    name.span(),
                    "this path is the tool's, not one axis's",
                    "remove `axis`, or use `path.positions`",
                );
            }
            (_, None) => None,
        };
        let duration_s = planner.seconds(&settings.duration, 0.0, 0.1..=600.0)?;
        let orientation_rad = orientation_rad(&settings.orientation);
        let corners: Vec<[f64; 3]> = match shape {
            Shape::Plan { from, to } => {
                let planned = planned(planner.rig, [from, to], duration_s);
                return planned.map(Self::Planned).or_else(|reason| {
                    planner.refuse(span, &format!("this move is refused, {reason}"), "")
                });
            }
            _ if settings.duration.is_none() => {
                return planner.refuse(
                    span,
                    "this path needs its time",
                    "add `duration = \"5 s\"`",
                );
            }
            Shape::Circle { centre, radius } => {
                return Ok(Self::Tool(
                    Path::circle(centre.0, radius.si(), duration_s),
                    orientation_rad,
                ));
            }
            Shape::Rectangle { from: Point(from @ [x0, y0, z0]), to: Point(to @ [x1, y1, z1]) } => {
                let [second, fourth] = if z0 == z1 {
                    [[*x1, *y0, *z0], [*x0, *y1, *z0]]
                } else {
                    [[*x1, *y1, *z0], [*x0, *y0, *z1]]
                };
                vec![*from, second, *to, fourth, *from]
            }
            Shape::Points(points) => points.iter().map(|point| point.0).collect(),
            Shape::Positions(positions) => {
                positions.iter().map(|position| [position.si(), 0.0, 0.0]).collect()
            }
        };
        let Some((first, others)) = corners
            .split_first()
            .filter(|(first, others)| others.iter().any(|other| other != *first))
        else {
            return planner.refuse(
                span,
                "this path goes nowhere",
                "give two or more different points",
            );
        };
        let path = Path::lines(*first, others, duration_s);
        Ok(match axis {
            Some(axis) => Self::Axis(axis, path),
            None => Self::Tool(path, orientation_rad),
        })
    }

    pub fn axis(&self) -> Option<usize> {
        if let Self::Axis(axis, _) = self { Some(*axis) } else { None }
    }

    /// A single axis's positions count from `origin`.
    pub fn trajectory(&self, rig: &Rig, origin: f64) -> Result<Trajectory, String> {
        match self {
            Self::Tool(path, orientation_rad) => Trajectory::along(rig, path, *orientation_rad),
            Self::Axis(axis, path) => {
                let positions = |time_s| machine::stance(rig, *axis, origin + path.at(time_s)[0]);
                Ok(Trajectory::new(
                    rig,
                    &machine::linked_axes(rig, *axis),
                    path.duration_s(),
                    positions,
                ))
            }
            Self::Planned(trajectory) => Ok(trajectory.clone()),
        }
    }

    pub fn target(&self, rig: &Rig, time_s: f64) -> [f64; 3] {
        match (self, machine::of(rig)) {
            (Self::Tool(path, _) | Self::Axis(_, path), _) => path.at(time_s),
            (Self::Planned(trajectory), Some(mechanism)) => {
                mechanism.tool(&trajectory.at(time_s)).position_m
            }
            _ => [f64::NAN; 3],
        }
    }
}

/// As fast as the limits allow, or else in `duration_s`.
fn planned(rig: &Rig, ends: [&[Quantity]; 2], duration_s: f64) -> Result<Trajectory, String> {
    let fastest = kinematics::plan_between(rig, ends, FULL_SPEED)?;
    match fastest.duration_s() {
        _ if duration_s == 0.0 => Ok(fastest),
        least_s if least_s > duration_s => {
            Err(format!("within the speed and torque limits it takes at least {least_s:.2} s"))
        }
        least_s => Ok(Trajectory::new(rig, &fastest.axes, duration_s, |time_s| {
            fastest.at(time_s * least_s / duration_s)
        })),
    }
}
