//! The procedures. Each plans from its settings, records raw samples, and judges those alone.

mod calibrate_gauge;
mod check_motors;
mod context;
mod forces;
mod home;
mod identify_motor;
mod pick;
mod pose;
mod positioning;
mod positions;
mod ring_down;
mod step_response;
mod targets;
mod track;
mod weighing;

use std::ops::{Range, RangeInclusive};

pub use context::Context;
use positions::Positions;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use twinbench_analysis::Error;
use twinbench_files::quantity::{Angle, Length, Positive, Signed, Time};
use twinbench_files::rig::{Mechanism, Rig, Wiring};
use twinbench_files::{Document, FileError, Node, Spanned};
use twinbench_results::Step;

use crate::assess::Measurand;
use crate::bench::{Bench, Halt};
use crate::learn::Findings;
use crate::trace::Traces;
use crate::{Outline, machine};

type Planned = Result<Box<dyn Procedure>, FileError>;
type Plan = fn(&Planner<'_>) -> Planned;
/// A procedure's name, its planning, and the schema of its settings.
pub type Entry = (&'static str, Plan, fn(&mut SchemaGenerator) -> Schema);

/// Roll, pitch and yaw.
type Orientation = Option<[Signed<Angle>; 3]>;

fn orientation_rad(given: &Orientation) -> Option<[f64; 3]> {
    given.map(|angles| angles.map(|angle| angle.si()))
}

/// x, y and z, of which z may be left out.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<Signed<Length>>")]
struct Point([f64; 3]);

impl TryFrom<Vec<Signed<Length>>> for Point {
    type Error = &'static str;

    fn try_from(lengths: Vec<Signed<Length>>) -> Result<Self, Self::Error> {
        match lengths[..] {
            [x, y] => Ok(Self([x.si(), y.si(), 0.0])),
            [x, y, z] => Ok(Self([x.si(), y.si(), z.si()])),
            _ => Err("a point is [x, y, z], or [x, y] in a plane"),
        }
    }
}

pub const ALL: &[Entry] = &[
    ("identify-motor", identify_motor::plan, identify_motor::Settings::json_schema),
    ("check-motors", check_motors::plan, check_motors::Settings::json_schema),
    ("calibrate-gauge", calibrate_gauge::plan, calibrate_gauge::Settings::json_schema),
    ("verify-gauge", calibrate_gauge::plan_verification, calibrate_gauge::Settings::json_schema),
    ("home", home::plan, home::Settings::json_schema),
    ("track", track::plan, track::Settings::json_schema),
    ("step-response", step_response::plan, step_response::Settings::json_schema),
    ("positioning", positioning::plan, positioning::Settings::json_schema),
    ("pose", pose::plan, pose::Settings::json_schema),
    ("torque", track::plan_torque, track::Settings::json_schema),
    ("attach", targets::attach::plan, targets::attach::Settings::json_schema),
    ("follow", targets::follow::plan, targets::follow::Settings::json_schema),
    ("external-force", forces::plan_external, forces::Settings::json_schema),
    ("internal-force", forces::plan_internal, forces::Settings::json_schema),
    ("pick", pick::plan, pick::Settings::json_schema),
    ("ring-down", ring_down::plan, ring_down::Settings::json_schema),
];

pub trait Procedure: Send + Sync {
    /// What it can be given limits on.
    fn measurands(&self) -> Vec<Measurand>;
    fn outline(&self) -> Outline;

    /// The measurements that this rig's sensors cannot see all of, if there are any.
    fn unseen(&self, _rig: &Rig, _wiring: &Wiring) -> Option<Unseen> {
        None
    }

    /// What a judged step says of the rig, for a twin file.
    fn learn(&self, _context: &Context<'_>, _traces: &Traces, _findings: &mut Findings<'_>) {}

    /// Whether a twin's run of it can be compared with the rig's, sample by sample.
    fn can_be_replayed(&self) -> bool {
        true
    }

    /// It is judged from one row in so many, which bounds its memory. All are on the disk.
    fn rows_judged_apart(&self) -> usize {
        1
    }
    fn acquire(&self, context: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt>;
    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error>;
}

/// Measurements that may read as sound when they are not.
pub struct Unseen {
    pub measurements: &'static [&'static str],
    pub axis: usize,
    /// Why, and what would show them.
    pub reason: &'static str,
}

/// A step's table, with the means to check it.
pub struct Planner<'a> {
    pub document: &'a Document,
    pub rig: &'a Rig,
    pub table: Node<'a>,
}

impl Planner<'_> {
    fn settings<T: DeserializeOwned>(&self) -> Result<T, FileError> {
        self.table.parse_beside(&[
            "name",
            "procedure",
            "limits",
            "variant",
            "stage",
            "needs",
            "retries",
        ])
    }

    fn refuse<T>(&self, span: Range<usize>, message: &str, help: &str) -> Result<T, FileError> {
        Err(self.document.error(span, message, help))
    }

    fn count(
        &self,
        given: &Option<Spanned<u32>>,
        default: usize,
        range: RangeInclusive<u32>,
    ) -> Result<usize, FileError> {
        match given {
            None => Ok(default),
            Some(count) if range.contains(count.get_ref()) => Ok(*count.get_ref() as usize),
            Some(count) => self.refuse(
                count.span(),
                &format!("this must be from {} to {}", range.start(), range.end()),
                "",
            ),
        }
    }

    fn seconds(
        &self,
        given: &Option<Spanned<Positive<Time>>>,
        default_s: f64,
        range_s: RangeInclusive<f64>,
    ) -> Result<f64, FileError> {
        match given {
            None => Ok(default_s),
            Some(time) if range_s.contains(&time.get_ref().si()) => Ok(time.get_ref().si()),
            Some(time) => self.refuse(
                time.span(),
                &format!("this must be from {} s to {} s", range_s.start(), range_s.end()),
                "",
            ),
        }
    }

    /// An axis whose loop can be closed.
    fn servo_axis(&self, name: &Spanned<String>) -> Result<usize, FileError> {
        let axis = self.rig.find_axis(self.document, name)?;
        self.table.check_motion(self.rig.axes[axis].motion)?;
        if self.rig.axes[axis].has_gains {
            return Ok(axis);
        }
        self.refuse(
            name.span(),
            "this axis has no servo gains",
            "add `gains` to it in the rig file; `identify-motor` proposes some",
        )
    }

    /// The axes of a mechanism that moves a tool.
    fn tool_axes(&self) -> Result<Vec<usize>, FileError> {
        let axes = machine::with_tool(self.rig).map(|mechanism| mechanism.axes().to_vec());
        axes.or_else(|reason| {
            self.refuse(
                self.table.span(),
                &reason,
                "for a single axis, use `positioning` or `track`",
            )
        })
    }

    fn is_flat(&self) -> bool {
        matches!(self.rig.mechanism, Some(Mechanism::RedundantPlanar(_) | Mechanism::FiveBar(_)))
    }

    /// Checks that one axis can stand at each of these positions.
    fn check_positions(
        &self,
        axis: usize,
        positions: &[f64],
        span: Range<usize>,
    ) -> Result<(), FileError> {
        let poses: Vec<_> =
            positions.iter().map(|angle| machine::stance(self.rig, axis, *angle)).collect();
        machine::check_poses(self.rig, &machine::linked_axes(self.rig, axis), &poses).or_else(
            |reason| self.refuse(span, &reason, "choose positions nearer the middle of the travel"),
        )
    }
}

/// Homes what needs it. Returns the position that a step's positions count from: zero on a homed axis,
/// and on a free shaft wherever it stands.
fn origin(bench: &mut Bench<'_, '_>, axis: usize) -> Result<f64, Halt> {
    let own = &bench.rig.axes[axis];
    let is_free = own.home.is_none() && own.parked.is_none();
    if is_free && machine::linked_axes(bench.rig, axis).len() == 1 {
        bench.start_afresh(axis)?;
    } else {
        bench.prepare(axis)?;
    }
    let origin = if is_free { bench.positions(&[axis])?[0] } else { 0.0 };
    bench.events.begin(vec![(ORIGIN.to_owned(), bench.rig.axes[axis].motion.unit())]);
    bench.events.push(&[origin]);
    Ok(origin)
}

const ORIGIN: &str = "origin";

fn recorded_origin(traces: &Traces) -> f64 {
    traces.events.column(ORIGIN).first().copied().unwrap_or(0.0)
}

/// Moves one axis, with its fellows at rest.
fn move_alone(bench: &mut Bench<'_, '_>, axis: usize, position: f64) -> Result<(), Halt> {
    let rig = bench.rig;
    bench.move_to(&machine::linked_axes(rig, axis), &machine::stance(rig, axis, position))
}
