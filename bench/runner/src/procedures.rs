//! The procedures. Each plans from its settings, records raw samples, and judges those alone.

mod calibrate_gauge;
mod home;
mod identify_motor;
mod pose;
mod positioning;
mod step_response;
mod track;

use std::ops::{Range, RangeInclusive};

use serde::de::DeserializeOwned;
use twinbench_analysis::{Error, motion};
use twinbench_files::quantity::{Length, Positive, Signed, Time};
use twinbench_files::rig::{Rig, Wiring};
use twinbench_files::{Document, FileError, Node, Spanned};
use twinbench_results::{Calibration, PositionSource, Run, Step};

use crate::Outline;
use crate::assess::Measurand;
use crate::bench::{ANGLE, Bench, Halt, REFERENCE};
use crate::trace::{Trace, Traces};
use crate::trajectory;

type Planned = Result<Box<dyn Procedure>, FileError>;
type Plan = fn(&Planner<'_>) -> Planned;
type Point = [Signed<Length>; 3];

pub const ALL: &[(&str, Plan)] = &[
    ("identify-motor", identify_motor::plan),
    ("calibrate-gauge", calibrate_gauge::plan),
    ("verify-gauge", calibrate_gauge::plan_verification),
    ("home", home::plan),
    ("track", track::plan),
    ("step-response", step_response::plan),
    ("positioning", positioning::plan),
    ("pose", pose::plan),
];

pub trait Procedure: Send + Sync {
    /// What it can be given limits on.
    fn measurands(&self) -> Vec<Measurand>;
    fn outline(&self) -> Outline;
    fn acquire(&self, context: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt>;
    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error>;
}

/// What a procedure knows besides its samples.
pub struct Context<'a> {
    pub rig: &'a Rig,
    pub wiring: &'a Wiring,
    /// The calibration that held for the step's gauge when it began.
    pub earlier: Option<Calibration>,
    pub run: &'a Run,
}

/// A step's table, with the means to check it.
pub struct Planner<'a> {
    pub document: &'a Document,
    pub rig: &'a Rig,
    pub table: Node<'a>,
}

impl Planner<'_> {
    fn settings<T: DeserializeOwned>(&self) -> Result<T, FileError> {
        self.table.parse_beside(&["name", "procedure", "limits"])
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
        if self.rig.axes[axis].has_gains {
            return Ok(axis);
        }
        self.refuse(
            name.span(),
            "this axis has no servo gains",
            "add `gains` to it in the rig file; `identify-motor` proposes some",
        )
    }

    /// Checks that one axis can stand at each of these angles.
    fn check_angles(
        &self,
        axis: usize,
        angles_rad: &[f64],
        span: Range<usize>,
    ) -> Result<(), FileError> {
        let poses: Vec<_> =
            angles_rad.iter().map(|angle| trajectory::stance(self.rig, axis, *angle)).collect();
        trajectory::check_poses(self.rig, &trajectory::linked_axes(self.rig, axis), &poses).or_else(
            |reason| self.refuse(span, &reason, "choose angles nearer the middle of the travel"),
        )
    }
}

/// Each axis's best angle: its reference encoder's, where it has one.
struct Angles<'a> {
    columns: Vec<&'a [f64]>,
    source: PositionSource,
    /// The widest tolerance among those encoders, with half a count.
    tolerance_rad: f64,
}

impl<'a> Angles<'a> {
    fn new(rig: &Rig, axes: &[usize], trace: &'a Trace) -> Self {
        let (mut columns, mut tolerance_rad, mut references) = (Vec::new(), 0.0_f64, 0);
        for axis in axes.iter().map(|axis| &rig.axes[*axis]) {
            let (signal, rad_per_count, own_rad) = match axis.reference_rad_per_count {
                Some(rad_per_count) => (REFERENCE, rad_per_count, axis.reference_tolerance_rad),
                None => (ANGLE, axis.rad_per_count, axis.encoder_tolerance_rad),
            };
            references += usize::from(signal == REFERENCE);
            columns.push(trace.signal(&axis.name, signal));
            tolerance_rad = tolerance_rad.max(own_rad + rad_per_count.abs() / 2.0);
        }
        let source = match references {
            0 => PositionSource::Encoders,
            all if all == axes.len() => PositionSource::Reference,
            _ => PositionSource::Mixed,
        };
        Self { columns, source, tolerance_rad }
    }

    fn mean(&self, place: usize, rows: Range<usize>) -> f64 {
        self.columns[place][rows.clone()].iter().sum::<f64>() / rows.len() as f64
    }

    /// The analysis's options, for positions that are `lever` times the angles.
    fn options(&self, lever: f64) -> motion::Options {
        let mut options = motion::Options::default();
        options.tolerance = lever * self.tolerance_rad;
        options
    }
}

/// Homes what needs it. Returns the angle that a step's angles count from: zero on a homed axis,
/// and on a free shaft wherever it stands.
fn origin_rad(bench: &mut Bench<'_, '_>, axis: usize) -> Result<f64, Halt> {
    bench.prepare(axis)?;
    let origin_rad =
        if bench.rig.axes[axis].home_rad.is_some() { 0.0 } else { bench.angle_rad(axis)? };
    bench.events.begin(vec![(ORIGIN.to_owned(), "rad")]);
    bench.events.push(&[origin_rad]);
    Ok(origin_rad)
}

const ORIGIN: &str = "origin";

fn recorded_origin_rad(traces: &Traces) -> f64 {
    traces.events.column(ORIGIN).first().copied().unwrap_or(0.0)
}

/// Moves one axis, with its fellows in mid-travel.
fn move_alone(bench: &mut Bench<'_, '_>, axis: usize, angle_rad: f64) -> Result<(), Halt> {
    let rig = bench.rig;
    bench.move_to(&trajectory::linked_axes(rig, axis), &trajectory::stance(rig, axis, angle_rad))
}
