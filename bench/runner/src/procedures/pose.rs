//! `pose`: visits points in turn, for the accuracy and repeatability of ISO 9283.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_analysis::uncertainty::Contribution;
use twinbench_analysis::{Error, Estimate, motion};
use twinbench_files::Spanned;
use twinbench_files::quantity::{Positive, Time};
use twinbench_mechanics::chain::{self, PoseError};
use twinbench_results::{Figure, Step, Stroke, Table, significant};

use super::positioning::{HARMLESS_COUNTS, READING_S};
use super::{Context, Orientation, Planned, Planner, Point, Positions, Procedure, orientation_rad};
use crate::assess::{Measurand, compare_repeats, counted, hold_each, measure};
use crate::drive::bench::{Bench, Halt};
use crate::drive::procedure::Outline;
use crate::machine::trajectory::{CRUISE, Trajectory};
use crate::machine::{self, Goal};
use twinbench_records::recording::Traces;

const MEASURANDS: [Measurand; 3] =
    [("accuracy", "m"), ("repeatability", "m"), ("largest_axis_error", "m")];
const ORIENTATION: [Measurand; 1] = [("orientation_error", "rad")];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    points: Spanned<Vec<Point>>,
    orientation: Orientation,
    dwell: Option<Spanned<Positive<Time>>>,
    repeats: Option<Spanned<u32>>,
}

struct Pose {
    axes: Vec<usize>,
    goals: Vec<Goal>,
    poses: Vec<Vec<f64>>,
    cycle_s: f64,
    dwell_s: f64,
    repeats: usize,
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    let settings: Settings = planner.settings()?;
    let (rig, span, orientation_rad) =
        (planner.rig, settings.points.span(), orientation_rad(&settings.orientation));
    let axes = planner.tool_axes()?;
    let goals: Vec<_> = settings
        .points
        .get_ref()
        .iter()
        .map(|point| Goal { point_m: point.0, orientation_rad })
        .collect();
    if goals.iter().all(|goal| *goal == goals[0]) {
        return planner.refuse(
            span,
            "the tool must leave a point to come back to it",
            "give two or more different points",
        );
    }
    let dwell_s = planner.seconds(&settings.dwell, 0.5, 0.01..=60.0)?;
    let planned = machine::reach(rig, &goals).and_then(|poses| {
        machine::check_poses(rig, &axes, &poses)?;
        Trajectory::check_approach(rig, &axes, &poses[0])?;
        let legs = poses.iter().zip(poses.iter().cycle().skip(1));
        let legs_s = legs.map(|(from, to)| {
            let leg = Trajectory::between(rig, &axes, [from, to], CRUISE)?;
            leg.check_singularities(machine::with_tool(rig)?, orientation_rad.is_some())?;
            leg.check(rig).map(|()| leg.duration_s() + dwell_s)
        });
        Ok((legs_s.sum::<Result<f64, String>>()?, poses))
    });
    let (cycle_s, poses) = planned.or_else(|reason| {
        planner.refuse(span, &format!("these points are refused, {reason}"), "move them")
    })?;
    Ok(Box::new(Pose {
        axes,
        goals,
        poses,
        cycle_s,
        dwell_s,
        repeats: planner.count(&settings.repeats, 30, 1..=1000)?,
    }))
}

/// The largest of some errors. It is as uncertain as one of them.
pub fn worst_of(errors: &[f64], tolerance: f64) -> Estimate {
    let sd = Estimate::sd_of(errors).value().unwrap_or(0.0);
    Estimate::new(errors.iter().copied().fold(f64::NAN, f64::max))
        .with(Contribution::normal("scatter", sd, errors.len() as f64 - 1.0))
        .with(Contribution::rectangular("position instrument", tolerance))
}

/// The misses of several sets of visits, from above and from the side.
pub fn miss_figures(misses_m: &[(String, Vec<[f64; 3]>)]) -> impl Iterator<Item = Figure> {
    let is_flat = misses_m.iter().flat_map(|(_, misses)| misses).all(|miss| miss[2] == 0.0);
    let views = [("Misses, from above", "y (mm)", 1), ("Misses, from the side", "z (mm)", 2)];
    views.into_iter().take(if is_flat { 1 } else { 2 }).map(move |(title, label, up)| {
        let mut figure = Figure::new(title, "x (mm)", label);
        figure.true_shape = true;
        misses_m.iter().fold(figure, |figure, (name, misses)| {
            figure.with(
                name,
                Stroke::Marks,
                misses.iter().map(|miss| (miss[0] * 1e3, miss[up] * 1e3)),
            )
        })
    })
}

impl Goal {
    pub fn miss_m(&self, reached: &chain::Pose) -> [f64; 3] {
        [0, 1, 2].map(|k| reached.position_m[k] - self.point_m[k])
    }

    /// Its angles count only if the goal has an orientation.
    pub fn error(&self, reached: &chain::Pose) -> PoseError {
        let orientation_rad = self.orientation_rad.unwrap_or(reached.rotation.roll_pitch_yaw_rad());
        PoseError::between(&chain::Pose::new(self.point_m, orientation_rad), reached)
    }
}

impl Procedure for Pose {
    fn measurands(&self) -> Vec<Measurand> {
        MEASURANDS
            .into_iter()
            .chain(self.goals[0].orientation_rad.map(|_| ORIENTATION[0]))
            .collect()
    }

    fn outline(&self) -> Outline {
        Outline {
            axes: self.axes.clone(),
            duration_s: self.repeats as f64 * self.cycle_s,
            ..Outline::default()
        }
    }

    fn acquire(&self, _: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        bench.prepare(self.axes[0])?;
        bench.record_axes(&self.axes);
        // Starting from the last, every visit to a point comes from the same side.
        bench.move_to(&self.axes, &self.poses[self.poses.len() - 1])?;
        for (index, pose) in
            self.poses.iter().cycle().take(self.repeats * self.poses.len()).enumerate()
        {
            bench.move_to(&self.axes, pose)?;
            bench.wait(self.dwell_s)?;
            bench.in_part(index + 1, |bench| bench.wait(READING_S))?;
        }
        Ok(())
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let Some(mechanism) = machine::of(context.rig) else { return Ok(()) };
        let positions = Positions::new(context.rig, &self.axes, &traces.samples);
        let mut reached = vec![Vec::new(); self.goals.len()];
        for (part, rows) in traces.samples.parts() {
            reached[(part - 1) % self.goals.len()].push(mechanism.tool(&positions.mean(rows)));
        }
        let options = positions.options(Some(mechanism));
        let each = || self.goals.iter().zip(&reached);
        let found = each().map(|(goal, visits)| {
            motion::pose(
                goal.point_m,
                &Vec::from_iter(visits.iter().map(|at| at.position_m)),
                &options,
            )
        });
        let found = found.collect::<Result<Vec<_>, _>>()?;
        let worst = |figure: fn(&motion::Pose) -> &Estimate| {
            let size = |estimate: &Estimate| estimate.value().unwrap_or(f64::INFINITY);
            found.iter().map(figure).fold(figure(&found[0]), |worst, next| {
                if size(next) > size(worst) { next } else { worst }
            })
        };
        let errors: Vec<_> =
            each().flat_map(|(goal, visits)| visits.iter().map(|at| goal.error(at))).collect();
        let largest = worst_of(
            &Vec::from_iter(errors.iter().map(|error| error.largest_axis_m)),
            options.tolerance,
        );
        measure(
            step,
            MEASURANDS,
            [worst(|pose| &pose.accuracy), worst(|pose| &pose.repeatability), &largest],
        );
        for (k, (pose, (goal, visits))) in (1..).zip(found.iter().zip(each())) {
            hold_each(step, "accuracy", [(format!("point {k}"), &pose.accuracy)]);
            hold_each(step, "repeatability", [(format!("point {k}"), &pose.repeatability)]);
            let miss = |(at, visit): (_, usize)| {
                (format!("visit {visit} to point {k}"), Estimate::new(goal.error(at).distance_m))
            };
            let harmless =
                HARMLESS_COUNTS * (positions.servo_count(Some(mechanism)) + options.tolerance);
            compare_repeats(
                step,
                "accuracy",
                &Vec::from_iter(visits.iter().zip(1..).map(miss)),
                harmless,
            );
        }
        if self.goals[0].orientation_rad.is_some() {
            let angles_rad = Vec::from_iter(errors.iter().map(|error| error.angle_rad));
            measure(
                step,
                ORIENTATION,
                [&worst_of(&angles_rad, positions.tool_tolerance(mechanism)[1])],
            );
        }
        step.position_source = Some(positions.source);
        step.notes.push(format!(
            "The worst of {} points, each visited {}, in the manner of ISO 9283.",
            found.len(),
            counted(self.repeats, "time")
        ));

        let mm = |metres: Option<f64>| {
            metres.map_or("–".to_owned(), |metres| significant(metres * 1e3, 6))
        };
        let rows = self.goals.iter().zip(&found).map(|(goal, pose)| {
            let figures = [&pose.accuracy, &pose.repeatability]
                .map(|it| it.value().map(|metres| (metres * 1e6).round() / 1e6));
            goal.point_m.map(Some).into_iter().chain(figures).map(mm).collect()
        });
        step.tables.push(Table::new(
            "Each point",
            &["x (mm)", "y (mm)", "z (mm)", "accuracy (mm)", "repeatability (mm)"],
            rows,
        ));
        let misses = each().zip(1..).map(|((goal, visits), number)| {
            (format!("point {number}"), visits.iter().map(|at| goal.miss_m(at)).collect())
        });
        step.figures.extend(miss_figures(&misses.collect::<Vec<_>>()));
        Ok(())
    }
}
