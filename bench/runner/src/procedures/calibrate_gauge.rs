//! `calibrate-gauge` takes a gauge up and down under known loads, and `verify-gauge` checks it against
//! its stored calibration in the same way.

mod acquire;
mod cases;
mod certify;
mod judge;
mod learn;
mod pieces;
mod readings;
mod standard;

use schemars::JsonSchema;
use serde::Deserialize;
pub use standard::gravity_tolerance;
use standard::{Arm, Load, Meaning, Standard};
use twinbench_analysis::Error;
use twinbench_analysis::calibration::Direction;
use twinbench_files::quantity::{Angle, Borne, NonNegative, Positive, Ratio, Signed, Time};
use twinbench_files::rig::{Rig, Wiring};
use twinbench_files::{FileError, Spanned};
use twinbench_results::{Diagnosis, Step};

use super::{Context, Planned, Planner, Procedure};
use crate::assess::Measurand;
use crate::drive::bench::{Bench, Halt};
use crate::drive::findings::Findings;
use crate::drive::procedure::Outline;
use twinbench_records::recording::Traces;

const DEFAULT_SETTLING: f64 = 0.0002;

const TYPICAL_SETTLING_S: f64 = 2.0;
const DAY_S: f64 = 86_400.0;
/// A mean needs this many readings.
const FEWEST_READINGS: f64 = 8.0;
/// The events' only column: when the step went on after an interruption.
const RESUMED_AT: &str = "resumed at";
/// ISO 376 has two series as mounted, and then one at each of two other angles.
const UNTURNED_SERIES: usize = 2;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    gauge: Spanned<String>,
    loads: Spanned<Vec<Spanned<Borne>>>,
    loads_are: Option<Spanned<Meaning>>,
    /// A gauge with a certificate, which bears the same load in a press.
    reference: Option<Spanned<String>>,
    /// For a torque sensor: where the weights hang.
    arm: Option<Spanned<Arm>>,
    /// The two other angles at which the gauge is mounted, each for one more series.
    rotations: Option<Spanned<[Signed<Angle>; 2]>>,
    series: Option<Spanned<u32>>,
    preloads: Option<Spanned<u32>>,
    degree: Option<Spanned<u32>>,
    warm_up: Option<Spanned<Positive<Time>>>,
    dwell: Option<Spanned<Positive<Time>>>,
    creep_time: Option<Spanned<Positive<Time>>>,
    settling: Option<NonNegative<Ratio>>,
    valid_for: Option<Spanned<Positive<Time>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    WarmUp,
    /// Not read: a preload, or the unloading at the end.
    Passing,
    Point {
        series: u32,
        direction: Direction,
    },
    Creep,
}

/// One load, held for a time. Part numbers count these from 1.
struct Stage {
    role: Role,
    load: Load,
    /// The largest load of its sign.
    largest: Load,
    hold_s: f64,
    /// At which the gauge is mounted.
    angle_rad: f64,
}

struct CalibrateGauge {
    gauge: usize,
    is_torque: bool,
    verifying: bool,
    standard: Standard,
    stages: Vec<Stage>,
    preloads: usize,
    dwell_s: f64,
    degree: usize,
    settling: f64,
    /// If the suite says.
    valid_days: Option<i64>,
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    plan_either(planner, false)
}

pub fn plan_verification(planner: &Planner<'_>) -> Planned {
    plan_either(planner, true)
}

/// The angle of each series.
fn angles_rad(
    planner: &Planner<'_>,
    settings: &Settings,
    verifying: bool,
) -> Result<Vec<f64>, FileError> {
    match (&settings.rotations, &settings.series) {
        (Some(_), Some(series)) => planner.refuse(
            series.span(),
            "`rotations` sets the series: two as mounted, and one at each angle",
            "remove `series`",
        ),
        (Some(angles), None) => Ok([0.0; UNTURNED_SERIES]
            .into_iter()
            .chain(angles.get_ref().map(|it| it.si()))
            .collect()),
        (None, series) => {
            Ok(vec![0.0; planner.count(series, if verifying { 1 } else { 3 }, 1..=20)?])
        }
    }
}

fn plan_either(planner: &Planner<'_>, verifying: bool) -> Planned {
    let settings: Settings = planner.settings()?;
    let gauge = planner.rig.find_gauge(planner.document, &settings.gauge)?;
    let own = &planner.rig.gauges[gauge];
    let (standard, sides) = Standard::plan(planner, &settings, gauge)?;
    let degree = planner.count(&settings.degree, 1, 1..=3)?;
    if sides.iter().map(Vec::len).sum::<usize>() < degree {
        let message = format!(
            "a polynomial of degree {degree} needs {} other than zero",
            crate::assess::counted(degree, "load")
        );
        return planner.refuse(settings.loads.span(), &message, "list more loads");
    }
    let unused = [
        settings.degree.as_ref().map(Spanned::span),
        settings.valid_for.as_ref().map(Spanned::span),
        settings.creep_time.as_ref().map(Spanned::span),
        settings.rotations.as_ref().map(Spanned::span),
    ];
    if let Some(span) = unused.into_iter().flatten().find(|_| verifying) {
        return planner.refuse(span, "only `calibrate-gauge` takes this setting", "remove it");
    }
    let reference_hz = standard.reference.map_or(f64::MAX, |it| planner.rig.gauges[it].rate_hz);
    let shortest_s = FEWEST_READINGS / own.rate_hz.min(reference_hz);
    let dwell_s = planner.seconds(&settings.dwell, shortest_s.max(1.0), shortest_s..=600.0)?;
    let warm_up_s = planner.seconds(&settings.warm_up, 20.0, 2.0 * shortest_s..=DAY_S)?;
    let creep_s = planner.seconds(&settings.creep_time, 0.0, 3.0 * dwell_s..=DAY_S)?;
    let angles_rad = angles_rad(planner, &settings, verifying)?;
    let preloads = planner.count(&settings.preloads, (!verifying).into(), 0..=10)?;

    let zero = &Load::default();
    let mut stages = Vec::new();
    let mut add = |role, load: &Load, largest: &Load, hold_s, angle_rad| {
        stages.push(Stage { role, load: load.clone(), largest: largest.clone(), hold_s, angle_rad })
    };
    add(Role::WarmUp, zero, zero, warm_up_s, 0.0);
    let mut numbers = 1..;
    for side in &sides {
        let (below, largest) = (&side[..side.len() - 1], &side[side.len() - 1]);
        let mut mounted_rad = None;
        for (&angle_rad, series) in angles_rad.iter().zip(numbers.by_ref()) {
            let is_fresh = mounted_rad.replace(angle_rad) != Some(angle_rad);
            for load in [largest, zero].repeat(if is_fresh { preloads } else { 0 }) {
                add(Role::Passing, load, largest, dwell_s, angle_rad);
            }
            let up = [zero].into_iter().chain(side).map(|load| (load, Direction::Rising));
            let down = below.iter().rev().chain([zero]).map(|load| (load, Direction::Falling));
            for (load, direction) in up.chain(down) {
                add(Role::Point { series, direction }, load, largest, dwell_s, angle_rad);
            }
        }
    }
    let last_rad = angles_rad[angles_rad.len() - 1];
    for (index, side) in sides.iter().enumerate().filter(|_| creep_s > 0.0) {
        let largest = &side[side.len() - 1];
        add(Role::Creep, largest, largest, creep_s, last_rad);
        // It recovers from one sign before it is held at the other.
        let rest_s = if index + 1 < sides.len() { creep_s } else { 0.0 };
        add(Role::Passing, zero, largest, rest_s, last_rad);
    }
    let valid_s = planner.seconds(&settings.valid_for, DAY_S, DAY_S..=3660.0 * DAY_S)?;
    Ok(Box::new(CalibrateGauge {
        gauge,
        is_torque: own.is_torque,
        verifying,
        standard,
        stages,
        preloads,
        dwell_s,
        degree,
        settling: settings.settling.map_or(DEFAULT_SETTLING, |settling| settling.si()),
        valid_days: settings.valid_for.map(|_| (valid_s / DAY_S).round() as i64),
    }))
}

impl CalibrateGauge {
    fn is_turned(&self) -> bool {
        self.stages.iter().any(|stage| stage.angle_rad != 0.0)
    }
}

impl Procedure for CalibrateGauge {
    fn measurands(&self) -> Vec<Measurand> {
        self.measurable()
    }

    fn outline(&self) -> Outline {
        let duration_s = self.stages.iter().map(|stage| stage.hold_s + TYPICAL_SETTLING_S).sum();
        let mut loads: Vec<_> = self
            .stages
            .iter()
            .map(|stage| &stage.load)
            .filter(|load| load.force_n != 0.0 && self.standard.reference.is_none())
            .collect();
        loads.sort_by(|a, b| a.force_n.total_cmp(&b.force_n));
        loads.dedup();
        let weights = loads.into_iter().map(|load| load.text.clone()).collect();
        Outline {
            weights,
            gauges: [self.gauge].into_iter().chain(self.standard.reference).collect(),
            needs_hands: true,
            duration_s,
            ..Outline::default()
        }
    }

    fn acquire(&self, context: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        if self.verifying {
            context.require_calibration(self.gauge)?;
        }
        self.take_stages(bench)
    }

    fn learn(&self, context: &Context<'_>, traces: &Traces, findings: &mut Findings<'_>) {
        if !self.verifying {
            self.find(context, traces, findings);
        }
    }

    fn cautions(&self, rig: &Rig, _: &Wiring) -> Vec<Diagnosis> {
        let message = "these weights cannot make every load by adding alone, so some points are reached from the wrong side and hysteresis may read low; choose loads that build on each other, or list more weights";
        let caution = Diagnosis::new("weights-swapped", message).of(&rig.gauges[self.gauge].name);
        Vec::from_iter(self.standard.swaps_weights.then_some(caution))
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        self.judge(context, traces, step)
    }
}
