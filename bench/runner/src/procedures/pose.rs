//! `pose`: visits points in turn, for the accuracy and repeatability of ISO 9283.

use serde::Deserialize;
use twinbench_analysis::{Error, Estimate, motion};
use twinbench_files::Spanned;
use twinbench_files::quantity::{Positive, Time};
use twinbench_results::{Figure, Step, Stroke, Table, significant};

use super::positioning::READING_S;
use super::{Angles, Context, Planned, Planner, Point, Procedure};
use crate::Outline;
use crate::assess::{Measurand, measure};
use crate::bench::{Bench, Halt};
use crate::trace::Traces;
use crate::trajectory::{self, Trajectory};
use twinbench_mechanics::arm::Arm;

const MEASURANDS: [Measurand; 2] = [("accuracy", "m"), ("repeatability", "m")];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    points: Spanned<Vec<Point>>,
    dwell: Option<Spanned<Positive<Time>>>,
    repeats: Option<Spanned<u32>>,
}

struct Pose {
    axes: [usize; 3],
    arm: Arm,
    points_m: Vec<[f64; 3]>,
    poses_rad: Vec<Vec<f64>>,
    cycle_s: f64,
    dwell_s: f64,
    repeats: usize,
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    let settings: Settings = planner.settings()?;
    let (rig, span) = (planner.rig, settings.points.span());
    let Some((axes, arm, _)) = trajectory::arm(rig) else {
        return planner.refuse(
            span,
            "the rig has no mechanism",
            "use `positioning` for a single axis",
        );
    };
    let points_m: Vec<_> =
        settings.points.get_ref().iter().map(|point| point.map(|length| length.si())).collect();
    if points_m.iter().all(|point_m| *point_m == points_m[0]) {
        return planner.refuse(
            span,
            "the tool must leave a point to come back to it",
            "give two or more different points",
        );
    }
    let poses_rad = trajectory::reach(rig, &points_m)
        .and_then(|poses| trajectory::check_poses(rig, &axes, &poses).map(|()| poses))
        .or_else(|reason| {
            planner.refuse(span, &format!("these points are refused, {reason}"), "move them")
        })?;
    let dwell_s = planner.seconds(&settings.dwell, 0.5, 0.01..=60.0)?;
    let legs = poses_rad.iter().zip(poses_rad.iter().cycle().skip(1));
    let cycle_s = legs.map(|(from, to)| Trajectory::cruise_s(rig, &axes, from, to) + dwell_s).sum();
    let repeats = planner.count(&settings.repeats, 30, 1..=1000)?;
    Ok(Box::new(Pose { axes, arm, points_m, poses_rad, cycle_s, dwell_s, repeats }))
}

impl Procedure for Pose {
    fn measurands(&self) -> Vec<Measurand> {
        MEASURANDS.to_vec()
    }

    fn outline(&self) -> Outline {
        Outline {
            axes: self.axes.to_vec(),
            duration_s: self.repeats as f64 * self.cycle_s,
            ..Outline::default()
        }
    }

    fn acquire(&self, _: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        bench.prepare(self.axes[0])?;
        bench.record_axes(&self.axes);
        // Starting from the last, every visit to a point comes from the same side.
        bench.move_to(&self.axes, &self.poses_rad[self.poses_rad.len() - 1])?;
        let visits = self.poses_rad.iter().cycle().take(self.repeats * self.poses_rad.len());
        for (index, pose_rad) in visits.enumerate() {
            bench.move_to(&self.axes, pose_rad)?;
            bench.wait(self.dwell_s)?;
            bench.in_part(index + 1, |bench| bench.wait(READING_S))?;
        }
        Ok(())
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let angles = Angles::new(context.rig, &self.axes, &traces.samples);
        let mut attained_m = vec![Vec::new(); self.points_m.len()];
        for (part, rows) in traces.samples.parts() {
            let motors_rad = [0, 1, 2].map(|place| angles.mean(place, rows.clone()));
            attained_m[(part - 1) % self.points_m.len()]
                .push(trajectory::tool_m(&self.arm, motors_rad));
        }
        let options = angles.options(self.arm.reach_m()[1]);
        let poses = self
            .points_m
            .iter()
            .zip(&attained_m)
            .map(|(point_m, visits)| motion::pose(*point_m, visits, &options));
        let poses = poses.collect::<Result<Vec<_>, _>>()?;
        let worst = |figure: fn(&motion::Pose) -> &Estimate| {
            let size = |estimate: &Estimate| estimate.value().unwrap_or(f64::INFINITY);
            poses.iter().map(figure).fold(figure(&poses[0]), |worst, next| {
                if size(next) > size(worst) { next } else { worst }
            })
        };
        measure(
            step,
            MEASURANDS,
            [worst(|pose| &pose.accuracy), worst(|pose| &pose.repeatability)],
        );
        step.position_source = Some(angles.source);
        step.notes.push(format!(
            "The worst of {} points, each visited {} times, in the manner of ISO 9283.",
            poses.len(),
            self.repeats
        ));

        let mm = |metres: Option<f64>| {
            metres.map_or("–".to_owned(), |metres| significant(metres * 1e3, 4))
        };
        let rows = self.points_m.iter().zip(&poses).map(|(point_m, pose)| {
            point_m
                .map(Some)
                .into_iter()
                .chain([pose.accuracy.value(), pose.repeatability.value()])
                .map(mm)
                .collect()
        });
        let header = ["x (mm)", "y (mm)", "z (mm)", "accuracy (mm)", "repeatability (mm)"];
        step.tables.push(Table::new("Each point", &header, rows));
        for (title, label, up) in
            [("Misses, from above", "y (mm)", 1), ("Misses, from the side", "z (mm)", 2)]
        {
            let mut figure = Figure::new(title, "x (mm)", label);
            figure.true_shape = true;
            for (index, (point_m, visits)) in self.points_m.iter().zip(&attained_m).enumerate() {
                let misses = visits
                    .iter()
                    .map(|at| ((at[0] - point_m[0]) * 1e3, (at[up] - point_m[up]) * 1e3));
                figure = figure.with(&format!("point {}", index + 1), Stroke::Marks, misses);
            }
            step.figures.push(figure);
        }
        Ok(())
    }
}
