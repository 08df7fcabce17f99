//! The procedures. Each plans from its settings, records raw samples, and judges those alone.

mod ask;
mod calibrate_gauge;
mod check_motors;
mod compare_sensors;
mod derive;
pub mod doctor;
mod dynamometer;
pub mod endurance;
mod forces;
mod home;
mod identify_motor;
mod pick;
mod pose;
mod positioning;
mod positions;
mod read;
mod ring_down;
pub mod script;
mod step_response;
mod switching;
mod targets;
mod track;
mod weighing;

use positions::Positions;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use twinbench_files::FileError;
use twinbench_files::quantity::{Angle, Length, Signed};

use crate::drive::bench::{Bench, Halt};
use crate::drive::procedure::{Context, Planner, Procedure, Unseen};
use crate::machine;
use twinbench_records::recording::Traces;

pub type Planned = Result<Box<dyn Procedure>, FileError>;
pub type Plan = fn(&Planner<'_>) -> Planned;
/// A procedure's name, its planning, and the schema of its settings.
type Entry = (&'static str, Plan, fn(&mut SchemaGenerator) -> Schema);

/// The note on a figure that an axis cannot give.
const NEEDS_SENSOR: &str = "it needs a current sensor";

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
    ("dynamometer", dynamometer::plan, dynamometer::Settings::json_schema),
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
    ("ask", ask::plan_ask, ask::AskSettings::json_schema),
    ("enter", ask::plan_enter, ask::EnterSettings::json_schema),
    ("wait", switching::plan_wait, switching::WaitSettings::json_schema),
    ("set", switching::plan_set, switching::SetSettings::json_schema),
    ("supply", switching::plan_supply, switching::SupplySettings::json_schema),
    ("read", read::plan, read::Settings::json_schema),
    ("compare-sensor", compare_sensors::plan, compare_sensors::Settings::json_schema),
    ("derive", derive::plan, derive::Settings::json_schema),
    ("script", script::plan, script::Settings::json_schema),
    (endurance::NAME, endurance::plan, endurance::Settings::json_schema),
];

impl Planner<'_> {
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
        machine::of(self.rig).is_some_and(|machine| machine.coordinates().is_flat())
    }
}

/// Homes what needs it. Returns the position that a step's positions count from: zero on a homed axis,
/// and on a free shaft wherever it stands.
fn find_origin(bench: &mut Bench<'_, '_>, axis: usize) -> Result<f64, Halt> {
    let own = &bench.rig.axes[axis];
    let is_free = own.home.is_none() && own.parked.is_none();
    if is_free && machine::linked_axes(bench.rig, axis).len() == 1 {
        bench.start_afresh(axis)?;
    } else {
        bench.prepare(axis)?;
    }
    Ok(if is_free { bench.positions(&[axis])?[0] } else { 0.0 })
}

/// Finds the origin, and keeps it as the step's only event.
fn origin(bench: &mut Bench<'_, '_>, axis: usize) -> Result<f64, Halt> {
    let origin = find_origin(bench, axis)?;
    bench.events.begin(vec![origin_head(bench.rig, axis)]);
    bench.events.push(&[origin]);
    Ok(origin)
}

fn origin_head(rig: &twinbench_files::rig::Rig, axis: usize) -> (String, &'static str) {
    (ORIGIN.to_owned(), rig.axes[axis].motion.unit())
}

/// Refuses an axis that a bare voltage would drive into something. The error is for the user.
fn free_axis(rig: &twinbench_files::rig::Rig, axis: usize) -> Result<(), String> {
    let own = &rig.axes[axis];
    let is_free = own.travel.is_none() && machine::linked_axes(rig, axis).len() == 1;
    if is_free { Ok(()) } else { Err(format!("`{}` does not turn freely", own.name)) }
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
