//! `attach`: comes up to each of a set of still targets in turn, as cups are put on teats.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_analysis::uncertainty::Contribution;
use twinbench_analysis::{Error, Estimate};
use twinbench_files::Spanned;
use twinbench_files::quantity::{Length, NonNegative, Positive, Time};
use twinbench_results::Step;

use super::{ARRIVALS, Scatter, Source, Success, assess_arrivals};
use crate::assess::{Measurand, hold_each, measure};
use crate::drive::bench::{Bench, Halt};
use crate::drive::procedure::Outline;
use crate::machine::trajectory::{CRUISE, FULL_SPEED, Trajectory};
use crate::machine::{self, Goal};
use crate::procedures::positioning::READING_S;
use crate::procedures::{
    Context, Orientation, Planned, Planner, Point, Positions, Procedure, orientation_rad,
};
use twinbench_records::recording::Traces;

const TIMES: [Measurand; 2] = [("target_time", "s"), ("cycle_time", "s")];
const TOOK: &str = "time taken";
/// The bench looks at the rig this often, which blurs each end of a time.
const POLL_S: f64 = 0.01;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    points: Spanned<Vec<Point>>,
    orientation: Orientation,
    approach: Point,
    #[serde(default)]
    scatter: NonNegative<Length>,
    source: Source,
    #[serde(default)]
    success: Success,
    dwell: Option<Spanned<Positive<Time>>>,
    repeats: Option<Spanned<u32>>,
}

struct Attach {
    axes: Vec<usize>,
    per_cycle: usize,
    /// Where each target truly is.
    goals: Vec<Goal>,
    /// Where the source says that it is: the stand-off, then the target.
    poses: Vec<[Vec<f64>; 2]>,
    source: Source,
    success: Success,
    dwell_s: f64,
    duration_s: f64,
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    let settings: Settings = planner.settings()?;
    let (rig, axes, points) = (planner.rig, planner.tool_axes()?, settings.points.get_ref());
    if !(1..=20).contains(&points.len()) {
        return planner.refuse(settings.points.span(), "give from 1 to 20 points", "");
    }
    let (source, orientation_rad, is_flat) =
        (settings.source, orientation_rad(&settings.orientation), planner.is_flat());
    let mut scatter = Scatter::new(&source);
    let (mut goals, mut seen) = (Vec::new(), Vec::new());
    for _ in 0..planner.count(&settings.repeats, 25, 1..=200)? {
        let shift_m = scatter.around([0.0; 3], settings.scatter.si(), is_flat);
        for point in points {
            let point_m = [0, 1, 2].map(|k| point.0[k] + shift_m[k]);
            let seen_m = scatter.around(point_m, source.error.si(), is_flat);
            goals.push(Goal { point_m, orientation_rad });
            seen.extend(
                [[0, 1, 2].map(|k| seen_m[k] + settings.approach.0[k]), seen_m]
                    .map(|point_m| Goal { point_m, orientation_rad }),
            );
        }
    }
    let poses = machine::reach(rig, &seen).and_then(|poses| {
        machine::check_poses(rig, &axes, &poses)?;
        Trajectory::check_approach(rig, &axes, &poses[0])?;
        // Later cycles differ from the first only by the scatter.
        for pair in poses.windows(2).take(2 * points.len()) {
            let leg = Trajectory::between(rig, &axes, [&pair[0], &pair[1]], CRUISE)?;
            leg.check_singularities(machine::with_tool(rig)?, orientation_rad.is_some())?;
            leg.check(rig)?;
        }
        Ok(poses)
    });
    let poses = poses.or_else(|reason| {
        planner.refuse(
            settings.points.span(),
            &format!("these targets are refused, {reason}"),
            "move them, or lower `scatter`",
        )
    })?;
    let dwell_s = planner.seconds(&settings.dwell, 0.5, 0.01..=60.0)?;
    let moves_s: f64 = poses
        .windows(2)
        .map(|pair| Trajectory::least_s(rig, &axes, [&pair[0], &pair[1]], FULL_SPEED))
        .sum();
    Ok(Box::new(Attach {
        duration_s: 1.5 * moves_s + goals.len() as f64 * (source.delay.si() + dwell_s),
        poses: poses.as_chunks().0.to_vec(),
        per_cycle: points.len(),
        success: settings.success,
        axes,
        goals,
        source,
        dwell_s,
    }))
}

impl Procedure for Attach {
    fn measurands(&self) -> Vec<Measurand> {
        [&ARRIVALS[..], &TIMES].concat()
    }

    fn outline(&self) -> Outline {
        Outline { axes: self.axes.clone(), duration_s: self.duration_s, ..Outline::default() }
    }

    fn acquire(&self, _: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        bench.prepare(self.axes[0])?;
        bench.record_axes(&self.axes);
        bench.events.begin(vec![(TOOK.to_owned(), "s")]);
        bench.move_to(&self.axes, &self.poses[0][0])?;
        for (index, [stand_off, target]) in self.poses.iter().enumerate() {
            let began_s = bench.now_s();
            bench.wait(self.source.delay.si())?;
            bench.move_at(&self.axes, stand_off, FULL_SPEED)?;
            bench.move_at(&self.axes, target, FULL_SPEED)?;
            bench.wait(self.dwell_s)?;
            bench.in_part(index + 1, |bench| bench.wait(READING_S))?;
            bench.move_at(&self.axes, stand_off, FULL_SPEED)?;
            bench.events.push(&[((bench.now_s() - began_s) * 1e3).round() / 1e3]);
        }
        Ok(())
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let Some(mechanism) = machine::of(context.rig) else { return Ok(()) };
        let positions = Positions::new(context.rig, &self.axes, &traces.samples);
        let arrival = |(part, rows): (usize, _)| {
            (self.goals[part - 1], mechanism.tool(&positions.mean(rows)))
        };
        let arrivals: Vec<_> = traces.samples.parts().into_iter().map(arrival).collect();
        assess_arrivals(
            &arrivals,
            self.success,
            &self.source,
            positions.tool_tolerance(mechanism)[0],
            step,
        )?;

        let each_s = traces.events.column(TOOK);
        let cycles_s: Vec<f64> =
            each_s.chunks(self.per_cycle).map(|cycle| cycle.iter().sum()).collect();
        let [target, cycle] = [each_s, &cycles_s].map(|times_s| {
            Estimate::mean_of(times_s).with(Contribution::rectangular("polling", POLL_S))
        });
        measure(step, TIMES, [&target, &cycle]);
        for ((name, _), what, times_s) in
            [(TIMES[0], "target", each_s), (TIMES[1], "cycle", &cycles_s)]
        {
            for (k, time_s) in (1..).zip(times_s) {
                let time =
                    Estimate::new(*time_s).with(Contribution::rectangular("polling", POLL_S));
                hold_each(step, name, [(format!("{what} {k}"), &time)]);
            }
        }
        step.notes.push("A target's time holds the source's delay, the way there, the dwell and the way back. A cycle is one of each point.".to_owned());
        step.position_source = Some(positions.source);
        Ok(())
    }
}
