//! `follow`: stays with a target that moves from stop to stop.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_analysis::Error;
use twinbench_files::Spanned;
use twinbench_files::quantity::{Positive, Time};
use twinbench_mechanics::path::quintic;
use twinbench_results::Step;

use super::{ARRIVALS, Scatter, Source, Success, assess_arrivals};
use crate::assess::Measurand;
use crate::assess::motion::{self, Scale};
use crate::drive::bench::{Bench, Halt, PATH_TIME};
use crate::drive::procedure::Outline;
use crate::machine::trajectory::Trajectory;
use crate::machine::{self, Goal};
use crate::procedures::track::{Pass, passes};
use crate::procedures::{
    Context, Orientation, Planned, Planner, Point, Positions, Procedure, orientation_rad,
};
use twinbench_records::recording::Traces;

const DEFAULT_PERIOD_S: f64 = 0.2;
/// Targets cannot be used faster than knots are sent.
const PERIODS_S: std::ops::RangeInclusive<f64> = 0.02..=10.0;
const LONGEST_S: f64 = 3600.0;
/// Ticks between the samples that are judged: the target changes slowly.
const ROWS_APART: usize = 10;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    start: Point,
    offsets: Spanned<Vec<Point>>,
    orientation: Orientation,
    source: Spanned<Source>,
    #[serde(default)]
    success: Success,
    move_time: Option<Spanned<Positive<Time>>>,
    dwell: Option<Spanned<Positive<Time>>>,
    repeats: Option<Spanned<u32>>,
}

/// The target's own motion: a quintic to each stop, and a wait there.
struct Script {
    stops_m: Vec<[f64; 3]>,
    move_s: f64,
    leg_s: f64,
}

impl Script {
    fn duration_s(&self) -> f64 {
        (self.stops_m.len() - 1) as f64 * self.leg_s
    }

    fn at(&self, time_s: f64) -> [f64; 3] {
        let leg = ((time_s / self.leg_s) as usize).min(self.stops_m.len() - 2);
        let done = quintic((time_s - leg as f64 * self.leg_s) / self.move_s);
        [0, 1, 2].map(|k| {
            self.stops_m[leg][k] + (self.stops_m[leg + 1][k] - self.stops_m[leg][k]) * done
        })
    }
}

struct Follow {
    script: Script,
    orientation_rad: Option<[f64; 3]>,
    /// One for each repeat, since the source errs differently each time.
    trajectories: Vec<Trajectory>,
    source: Source,
    success: Success,
}

/// A quadratic B-spline through the poses that have arrived by `periods`. It trails them by 1.5 periods.
fn smoothed(poses: &[Vec<f64>], periods: f64) -> Vec<f64> {
    let (newest, t) = (periods.max(0.0) as usize, periods.max(0.0).fract());
    let pose = |back: usize| &poses[newest.saturating_sub(back).min(poses.len() - 1)];
    let weights = [t * t / 2.0, 0.5 + t * (1.0 - t), (1.0 - t) * (1.0 - t) / 2.0];
    (0..poses[0].len())
        .map(|place| (0..3).map(|back| weights[back] * pose(back)[place]).sum())
        .collect()
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    let settings: Settings = planner.settings()?;
    let (rig, axes, span) = (planner.rig, planner.tool_axes()?, settings.offsets.span());
    let (source, orientation_rad) =
        (*settings.source.get_ref(), orientation_rad(&settings.orientation));
    let period_s = source.period.map_or(DEFAULT_PERIOD_S, |period| period.si());
    if !PERIODS_S.contains(&period_s) {
        return planner.refuse(settings.source.span(), "the period must be from 20 ms to 10 s", "");
    }
    let offsets_m =
        [[0.0; 3]].into_iter().chain(settings.offsets.get_ref().iter().map(|offset| offset.0));
    let move_s = planner.seconds(&settings.move_time, 3.0, 0.1..=60.0)?;
    let script = Script {
        stops_m: offsets_m
            .map(|offset_m| [0, 1, 2].map(|k| settings.start.0[k] + offset_m[k]))
            .collect(),
        leg_s: move_s + planner.seconds(&settings.dwell, 2.0, 0.1..=60.0)?,
        move_s,
    };
    let repeats = planner.count(&settings.repeats, 10, 1..=100)?;
    if script.stops_m.len() < 2 || repeats as f64 * script.duration_s() > LONGEST_S {
        return planner.refuse(
            span,
            "give at least one offset, and no more than fit in an hour",
            "",
        );
    }

    let mut scatter = Scatter::new(&source);
    let reports = (script.duration_s() / period_s).ceil() as u32;
    let pass = |_| {
        let mut seen = |report: u32| {
            let true_m = script.at(f64::from(report) * period_s - source.delay.si());
            Goal {
                point_m: scatter.around(true_m, source.error.si(), planner.is_flat()),
                orientation_rad,
            }
        };
        let poses = machine::reach(rig, &(0..=reports).map(&mut seen).collect::<Vec<_>>())?;
        let trajectory = Trajectory::new(rig, &axes, f64::from(reports + 2) * period_s, |time_s| {
            smoothed(&poses, time_s / period_s)
        });
        trajectory.check(rig).map(|()| trajectory)
    };
    let trajectories = (0..repeats).map(pass).collect::<Result<_, String>>().or_else(|reason| {
        planner.refuse(
            span,
            &format!("this target cannot be followed, {reason}"),
            "move it less, or lengthen `move_time`",
        )
    })?;
    Ok(Box::new(Follow {
        script,
        orientation_rad,
        trajectories,
        source,
        success: settings.success,
    }))
}

impl Procedure for Follow {
    fn measurands(&self) -> Vec<Measurand> {
        [&ARRIVALS[..], &motion::tracking_measurands("m")].concat()
    }

    fn outline(&self) -> Outline {
        let duration_s =
            self.trajectories.iter().map(|pass| pass.duration_s() + self.script.move_s).sum();
        Outline { axes: self.trajectories[0].axes.clone(), duration_s, ..Outline::default() }
    }

    fn acquire(&self, _: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let axes = &self.trajectories[0].axes;
        bench.prepare(axes[0])?;
        bench.record_every(ROWS_APART, axes, &[])?;
        for (index, trajectory) in self.trajectories.iter().enumerate() {
            bench.move_to(axes, trajectory.start())?;
            bench.in_part(index + 1, |bench| bench.follow(trajectory))?;
        }
        Ok(())
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let (Some(mechanism), trace) = (machine::of(context.rig), &traces.samples) else {
            return Ok(());
        };
        let positions = Positions::new(context.rig, &self.trajectories[0].axes, trace);
        let tool = |row: usize| mechanism.tool(&positions.at(row));
        let (passes, time_s) = (passes(trace), trace.column(PATH_TIME));
        let mut arrivals = Vec::new();
        for rows in &passes {
            for (leg, stop_m) in self.script.stops_m.iter().enumerate().skip(1) {
                let last = rows.iter().rfind(|row| time_s[**row] <= leg as f64 * self.script.leg_s);
                arrivals.extend(last.map(|row| {
                    (Goal { point_m: *stop_m, orientation_rad: self.orientation_rad }, tool(*row))
                }));
            }
        }
        let options = positions.options(Some(mechanism));
        assess_arrivals(&arrivals, self.success, &self.source, options.tolerance, step)?;
        step.notes.push("An arrival is read at the end of each dwell. The errors on the way are mostly the source's delay.".to_owned());
        step.position_source = Some(positions.source);
        let passes: Vec<_> = passes
            .iter()
            .map(|rows| {
                Pass::new(
                    trace,
                    rows,
                    3,
                    |time_s| self.script.at(time_s),
                    |row| tool(row).position_m,
                )
            })
            .collect();
        motion::assess_tracking(
            &passes.iter().map(Pass::run).collect::<Vec<_>>(),
            &options,
            positions.servo_count(Some(mechanism)),
            Scale::LENGTH,
            step,
        )
    }
}
