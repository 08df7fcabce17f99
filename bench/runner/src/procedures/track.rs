//! `track`: follows a path several times, and measures how closely.

use std::ops::Range;

use serde::Deserialize;
use twinbench_analysis::motion::Run;
use twinbench_analysis::{Error, Estimate};
use twinbench_files::quantity::{Angle, Length, Positive, Signed, Time};
use twinbench_files::{FileError, Spanned};
use twinbench_mechanics::path::Path;
use twinbench_results::{Figure, Step, Stroke};

use super::{Angles, Context, Planned, Planner, Point, Procedure, origin_rad, recorded_origin_rad};
use crate::Outline;
use crate::assess::motion::{self, Scale};
use crate::assess::{Measurand, measure};
use crate::bench::{Bench, CURRENT, Halt, PATH_TIME};
use crate::trace::{Trace, Traces};
use crate::trajectory::{self, Trajectory};

const PEAK_CURRENT: [Measurand; 1] = [("peak_current", "A")];
/// The servos settle at the start for this long before each pass.
const PAUSE_S: f64 = 0.5;
const TYPICAL_APPROACH_S: f64 = 1.5;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    axis: Option<Spanned<String>>,
    path: Spanned<Shape>,
    duration: Spanned<Positive<Time>>,
    repeats: Option<Spanned<u32>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
enum Shape {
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
    Angles(Vec<Signed<Angle>>),
}

struct Track {
    path: Path,
    /// The one axis whose angle is the path's first coordinate. Without one, the path is the tool's.
    axis: Option<usize>,
    trajectory: Trajectory,
    repeats: usize,
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    let settings: Settings = planner.settings()?;
    let (rig, span) = (planner.rig, settings.path.span());
    let duration_s = planner.seconds(&Some(settings.duration), 0.0, 0.1..=600.0)?;
    let axis = match (settings.path.get_ref(), &settings.axis) {
        (Shape::Angles(_), Some(name)) => Some(planner.servo_axis(name)?),
        (Shape::Angles(_), None) => {
            return planner.refuse(span, "angles need an axis", "add `axis = \"…\"`");
        }
        (_, Some(name)) => {
            return planner.refuse(
                name.span(),
                "this path is the tool's, not one axis's",
                "remove `axis`, or use `path.angles`",
            );
        }
        (_, None) => None,
    };
    let path = path(planner, settings.path.get_ref(), duration_s, span.clone())?;
    let trajectory = match axis {
        Some(axis) => Ok(turning(rig, axis, &path, 0.0)),
        None => Trajectory::along(rig, &path),
    };
    let checked = trajectory.and_then(|trajectory| trajectory.check(rig).map(|()| trajectory));
    let trajectory = checked.or_else(|reason| {
        let help = if reason.contains("its limit") {
            "lengthen `duration`"
        } else {
            "move the path, or make it smaller"
        };
        planner.refuse(span, &format!("this path is refused, {reason}"), help)
    })?;
    Ok(Box::new(Track {
        path,
        axis,
        trajectory,
        repeats: planner.count(&settings.repeats, 3, 1..=100)?,
    }))
}

fn path(
    planner: &Planner<'_>,
    shape: &Shape,
    duration_s: f64,
    span: Range<usize>,
) -> Result<Path, FileError> {
    let si = |point: &Point| point.map(|length| length.si());
    let corners: Vec<[f64; 3]> = match shape {
        Shape::Circle { centre, radius } => {
            return Ok(Path::circle(si(centre), radius.si(), duration_s));
        }
        Shape::Rectangle { from, to } => {
            let ([x0, y0, z0], [x1, y1, z1]) = (si(from), si(to));
            let [second, fourth] =
                if z0 == z1 { [[x1, y0, z0], [x0, y1, z0]] } else { [[x1, y1, z0], [x0, y0, z1]] };
            vec![si(from), second, si(to), fourth, si(from)]
        }
        Shape::Points(points) => points.iter().map(si).collect(),
        Shape::Angles(angles) => angles.iter().map(|angle| [angle.si(), 0.0, 0.0]).collect(),
    };
    match corners.split_first() {
        Some((first, others)) if others.iter().any(|other| other != first) => {
            Ok(Path::lines(*first, others, duration_s))
        }
        _ => planner.refuse(span, "this path goes nowhere", "give two or more different points"),
    }
}

fn turning(
    rig: &twinbench_files::rig::Rig,
    axis: usize,
    path: &Path,
    origin_rad: f64,
) -> Trajectory {
    let angles_rad = |time_s| trajectory::stance(rig, axis, origin_rad + path.at(time_s)[0]);
    Trajectory::new(&trajectory::linked_axes(rig, axis), path.duration_s(), angles_rad)
}

/// One pass: its times, its target and where it really was.
struct Pass {
    rows: Vec<usize>,
    time_s: Vec<f64>,
    target: Vec<Vec<f64>>,
    actual: Vec<Vec<f64>>,
}

impl Track {
    fn scale(&self) -> Scale<'static> {
        if self.axis.is_some() { Scale::ANGLE } else { Scale::LENGTH }
    }

    fn passes(&self, context: &Context<'_>, traces: &Traces, angles: &Angles<'_>) -> Vec<Pass> {
        let path_time_s = traces.samples.column(PATH_TIME);
        let arm = trajectory::arm(context.rig).filter(|_| self.axis.is_none());
        let origin_rad = recorded_origin_rad(traces);
        let position = |row: usize| match &arm {
            Some((_, arm, _)) => {
                trajectory::tool_m(arm, [0, 1, 2].map(|place| angles.columns[place][row]))
            }
            None => [angles.columns[0][row] - origin_rad, 0.0, 0.0],
        };
        let columns = |points: Vec<[f64; 3]>| {
            (0..if arm.is_some() { 3 } else { 1 })
                .map(|k| points.iter().map(|point| point[k]).collect())
                .collect()
        };
        let pass = |(_, rows): (usize, Range<usize>)| {
            let rows: Vec<usize> = rows.filter(|row| !path_time_s[*row].is_nan()).collect();
            let time_s: Vec<f64> = rows.iter().map(|row| path_time_s[*row]).collect();
            let target = columns(time_s.iter().map(|time_s| self.path.at(*time_s)).collect());
            Pass {
                actual: columns(rows.iter().map(|row| position(*row)).collect()),
                rows,
                time_s,
                target,
            }
        };
        traces.samples.parts().into_iter().map(pass).collect()
    }

    fn assess_current(
        &self,
        context: &Context<'_>,
        trace: &Trace,
        passes: &[Pass],
        step: &mut Step,
    ) {
        let mut figure = Figure::new("Motor current, first pass", "time (s)", "current (A)");
        let (mut peaks_a, mut tolerance) = (vec![0.0_f64; passes.len()], 0.0_f64);
        for &axis in &self.trajectory.axes {
            let name = &context.rig.axes[axis].name;
            let current_a = trace.signal(name, CURRENT);
            for (peak_a, pass) in peaks_a.iter_mut().zip(passes) {
                *peak_a = pass.rows.iter().map(|row| current_a[*row].abs()).fold(*peak_a, f64::max);
            }
            tolerance = tolerance.max(context.wiring.current_tolerances[axis]);
            for pass in passes.iter().take(1) {
                let points = pass
                    .time_s
                    .iter()
                    .zip(&pass.rows)
                    .map(|(time_s, row)| (*time_s, current_a[*row]));
                figure = figure.with(name, Stroke::Line, points);
            }
        }
        let peak = match peaks_a[..] {
            [only_a] => Estimate::new(only_a).with_note("one pass shows no scatter"),
            _ => Estimate::mean_of(&peaks_a),
        };
        measure(step, PEAK_CURRENT, [&peak.with_relative_tolerance("current gain", tolerance)]);
        step.figures.push(figure);
    }
}

impl Procedure for Track {
    fn measurands(&self) -> Vec<Measurand> {
        [&motion::tracking_measurands(self.scale().unit)[..], &PEAK_CURRENT].concat()
    }

    fn outline(&self) -> Outline {
        let duration_s =
            self.repeats as f64 * (self.path.duration_s() + PAUSE_S) + TYPICAL_APPROACH_S;
        Outline { axes: self.trajectory.axes.clone(), duration_s, ..Outline::default() }
    }

    fn acquire(&self, context: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let trajectory = match self.axis {
            Some(axis) => &turning(context.rig, axis, &self.path, origin_rad(bench, axis)?),
            None => bench.prepare(self.trajectory.axes[0]).map(|()| &self.trajectory)?,
        };
        bench.record_axes(&trajectory.axes);
        for part in 1..=self.repeats {
            bench.move_to(&trajectory.axes, trajectory.start_rad())?;
            bench.wait(PAUSE_S)?;
            bench.in_part(part, |bench| bench.follow(trajectory))?;
        }
        Ok(())
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let judged = self.axis.map_or(self.trajectory.axes.clone(), |axis| vec![axis]);
        let angles = Angles::new(context.rig, &judged, &traces.samples);
        let passes = self.passes(context, traces, &angles);
        let runs: Vec<_> =
            passes.iter().map(|pass| Run::new(&pass.time_s, &pass.target, &pass.actual)).collect();
        let arm = trajectory::arm(context.rig).filter(|_| self.axis.is_none());
        let lever = arm.map_or(1.0, |(_, arm, _)| arm.reach_m()[1]);
        step.position_source = Some(angles.source);
        step.notes.push(format!("{} passes of {} s.", passes.len(), self.path.duration_s()));
        motion::assess_tracking(&runs, &angles.options(lever), self.scale(), step)?;
        self.assess_current(context, &traces.samples, &passes, step);
        Ok(())
    }
}
