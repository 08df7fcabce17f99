//! `calibrate-gauge` takes a gauge up and down under weights, and `verify-gauge` checks it against
//! its stored calibration in the same way.

mod acquire;
mod cases;
mod judge;
mod learn;

pub use judge::gravity_tolerance;
use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_analysis::Error;
use twinbench_analysis::calibration::{Direction, local_gravity_m_s2};
use twinbench_files::quantity::{Force, NonNegative, Positive, Ratio, Signed, Time};
use twinbench_files::rig::{Gravity, Rig};
use twinbench_files::units::STANDARD_GRAVITY_M_S2;
use twinbench_files::{FileError, Spanned, plain};
use twinbench_results::Step;

use super::{Context, Planned, Planner, Procedure};
use crate::assess::Measurand;
use crate::drive::bench::{Bench, Halt};
use crate::drive::findings::Findings;
use crate::drive::procedure::Outline;
use twinbench_records::recording::Traces;

const DEFAULT_SETTLING: f64 = 0.0002;

const TYPICAL_SETTLING_S: f64 = 2.0;
const DAY_S: f64 = 86_400.0;
/// Loads may pass the capacity by this factor, as gram weights do against a rating in newtons.
const OVERLOAD: f64 = 1.05;
/// A mean needs this many readings.
const FEWEST_READINGS: f64 = 8.0;
/// The events' only column: when the step went on after an interruption.
const RESUMED_AT: &str = "resumed at";
/// The share of their weight that air lifts off weights: 1.2 kg/m³ against the 8000 of OIML R 111.
const BUOYANCY: f64 = 1.2 / 8000.0;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    gauge: Spanned<String>,
    loads: Spanned<Vec<Spanned<Signed<Force>>>>,
    series: Option<Spanned<u32>>,
    preloads: Option<Spanned<u32>>,
    degree: Option<Spanned<u32>>,
    warm_up: Option<Spanned<Positive<Time>>>,
    dwell: Option<Spanned<Positive<Time>>>,
    creep_time: Option<Spanned<Positive<Time>>>,
    settling: Option<NonNegative<Ratio>>,
    valid_for: Option<Spanned<Positive<Time>>>,
}

/// A load, with the words in which the suite gives it.
#[derive(Clone, Default, PartialEq)]
struct Load {
    force_n: f64,
    text: String,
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
}

struct CalibrateGauge {
    gauge: usize,
    verifying: bool,
    stages: Vec<Stage>,
    preloads: usize,
    dwell_s: f64,
    degree: usize,
    settling: f64,
    valid_days: i64,
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    plan_either(planner, false)
}

pub fn plan_verification(planner: &Planner<'_>) -> Planned {
    plan_either(planner, true)
}

fn gravity_m_s2(rig: &Rig) -> f64 {
    match rig.gravity {
        Gravity::Given { m_s2 } => m_s2,
        Gravity::AtSite { latitude_rad, height_m } => {
            local_gravity_m_s2(latitude_rad, height_m).unwrap_or(STANDARD_GRAVITY_M_S2)
        }
        _ => STANDARD_GRAVITY_M_S2,
    }
}

/// The loads of each sign, from the smallest. Weights are marked for standard gravity.
fn sides(
    planner: &Planner<'_>,
    settings: &Settings,
    capacity_n: f64,
) -> Result<Vec<Vec<Load>>, FileError> {
    let mut loads = Vec::new();
    for load in settings.loads.get_ref() {
        if load.get_ref().si().abs() > OVERLOAD * capacity_n {
            let message =
                format!("this would overload the gauge, whose capacity is {capacity_n} N");
            return planner.refuse(load.span(), &message, "use a smaller load");
        }
        let text = planner.document.text()[load.span()].trim_matches(['"', '\'']);
        let in_vacuum_n = load.get_ref().si() * gravity_m_s2(planner.rig) / STANDARD_GRAVITY_M_S2;
        let force_n = in_vacuum_n * (1.0 - BUOYANCY);
        loads.push(Load { force_n, text: plain(text) });
    }
    loads.sort_by(|a, b| a.force_n.abs().total_cmp(&b.force_n.abs()));
    let side = |sign: f64| {
        let mut side: Vec<Load> =
            loads.iter().filter(|load| load.force_n * sign > 0.0).cloned().collect();
        side.dedup_by(|a, b| a.force_n == b.force_n);
        Some(side).filter(|side| !side.is_empty())
    };
    Ok([1.0, -1.0].into_iter().filter_map(side).collect())
}

fn plan_either(planner: &Planner<'_>, verifying: bool) -> Planned {
    let settings: Settings = planner.settings()?;
    let gauge = planner.rig.find_gauge(planner.document, &settings.gauge)?;
    let own = &planner.rig.gauges[gauge];
    let sides = sides(planner, &settings, own.capacity_n)?;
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
    ];
    if let Some(span) = unused.into_iter().flatten().find(|_| verifying) {
        return planner.refuse(span, "only `calibrate-gauge` takes this setting", "remove it");
    }
    let shortest_s = FEWEST_READINGS / own.rate_hz;
    let dwell_s = planner.seconds(&settings.dwell, shortest_s.max(1.0), shortest_s..=600.0)?;
    let warm_up_s = planner.seconds(&settings.warm_up, 20.0, 2.0 * shortest_s..=DAY_S)?;
    let creep_s = planner.seconds(&settings.creep_time, 0.0, 3.0 * dwell_s..=DAY_S)?;
    let [series, preloads] = if verifying { [1, 0] } else { [3, 1] };
    let series = planner.count(&settings.series, series, 1..=20)?;
    let preloads = planner.count(&settings.preloads, preloads, 0..=10)?;

    let zero = &Load::default();
    let mut stages = Vec::new();
    let mut add = |role, load: &Load, largest: &Load, hold_s| {
        stages.push(Stage { role, load: load.clone(), largest: largest.clone(), hold_s })
    };
    add(Role::WarmUp, zero, zero, warm_up_s);
    let mut numbers = 1..;
    for side in &sides {
        let (below, largest) = (&side[..side.len() - 1], &side[side.len() - 1]);
        for load in [largest, zero].repeat(preloads) {
            add(Role::Passing, load, largest, dwell_s);
        }
        for series in numbers.by_ref().take(series) {
            let up = [zero].into_iter().chain(side).map(|load| (load, Direction::Rising));
            let down = below.iter().rev().chain([zero]).map(|load| (load, Direction::Falling));
            for (load, direction) in up.chain(down) {
                add(Role::Point { series, direction }, load, largest, dwell_s);
            }
        }
    }
    for (index, side) in sides.iter().enumerate().filter(|_| creep_s > 0.0) {
        let largest = &side[side.len() - 1];
        add(Role::Creep, largest, largest, creep_s);
        // It recovers from one sign before it is held at the other.
        let rest_s = if index + 1 < sides.len() { creep_s } else { 0.0 };
        add(Role::Passing, zero, largest, rest_s);
    }
    let valid_s = planner.seconds(&settings.valid_for, 365.0 * DAY_S, DAY_S..=3660.0 * DAY_S)?;
    Ok(Box::new(CalibrateGauge {
        gauge,
        verifying,
        stages,
        preloads,
        dwell_s,
        degree,
        settling: settings.settling.map_or(DEFAULT_SETTLING, |settling| settling.si()),
        valid_days: (valid_s / DAY_S).round() as i64,
    }))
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
            .filter(|load| load.force_n != 0.0)
            .collect();
        loads.sort_by(|a, b| a.force_n.total_cmp(&b.force_n));
        loads.dedup();
        let weights = loads.into_iter().map(|load| load.text.clone()).collect();
        Outline {
            weights,
            gauges: vec![self.gauge],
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
            self.find(context, &traces.samples, findings);
        }
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        self.judge(context, traces, step)
    }
}
