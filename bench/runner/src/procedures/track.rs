//! `track` follows a path several times, and measures how closely. `torque` follows it in the same
//! way, and compares the motors' currents with the model's.

mod shape;
mod torque;

use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;
use shape::{Course, Shape};
use twinbench_analysis::motion::Run;
use twinbench_analysis::uncertainty::Contribution;
use twinbench_analysis::{Error, Estimate};
use twinbench_files::Spanned;
use twinbench_files::quantity::{Positive, Time};
use twinbench_protocol::TICK_US;
use twinbench_protocol::config::CurrentConfig;
use twinbench_results::{Figure, Step, Stroke};

use super::{
    Context, NEEDS_SENSOR, Orientation, Planned, Planner, Positions, Procedure, find_origin,
    origin_head, recorded_origin,
};
use crate::assess::motion::{self, Scale};
use crate::assess::{Measurand, counted, hold_each, measure};
use crate::drive::bench::{Bench, CURRENT, Halt, PATH_TIME};
use crate::drive::procedure::Outline;
use crate::machine;
use crate::machine::trajectory::{Refusal, Trajectory};
use twinbench_records::recording::{Trace, Traces};

const PEAK_CURRENT: [Measurand; 1] = [("peak_current", "A")];
/// The servos settle at the start for this long before each pass.
const PAUSE_S: f64 = 0.5;
const TYPICAL_APPROACH_S: f64 = 1.5;
/// Paths are judged at every tick for up to this long in all, and from fewer samples beyond.
const WHOLLY_JUDGED_S: f64 = 240.0;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    axis: Option<Spanned<String>>,
    path: Spanned<Shape>,
    orientation: Orientation,
    duration: Option<Spanned<Positive<Time>>>,
    repeats: Option<Spanned<u32>>,
}

struct Track {
    course: Course,
    trajectory: Trajectory,
    scale: Scale<'static>,
    repeats: usize,
    compares_torque: bool,
}

fn plan_track(planner: &Planner<'_>) -> Result<Track, twinbench_files::FileError> {
    let settings: Settings = planner.settings()?;
    let course = Course::new(planner, &settings)?;
    let checked =
        course.trajectory(planner.rig, 0.0).map_err(Refusal::from).and_then(|trajectory| {
            trajectory.why_not(planner.rig)?;
            Trajectory::check_approach(planner.rig, &trajectory.axes, trajectory.start())?;
            Ok(trajectory)
        });
    let trajectory = checked.or_else(|refusal| {
        let (reason, help) = match refusal {
            Refusal::TooHeavy(reason) => (reason, "lighten the load, or lengthen `duration`"),
            Refusal::TooFast(reason) => (reason, "lengthen `duration`"),
            Refusal::Impossible(reason) => (reason, "move the path, or make it smaller"),
        };
        planner.refuse(settings.path.span(), &format!("this path is refused, {reason}"), help)
    })?;
    let scale =
        course.axis().map_or(Scale::LENGTH, |axis| Scale::of(planner.rig.axes[axis].motion));
    Ok(Track {
        course,
        trajectory,
        scale,
        repeats: planner.count(&settings.repeats, 3, 1..=100)?,
        compares_torque: false,
    })
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    Ok(Box::new(plan_track(planner)?))
}

pub fn plan_torque(planner: &Planner<'_>) -> Planned {
    let track = plan_track(planner)?;
    planner.require_current(&track.trajectory.axes)?;
    let lacks_masses = machine::of(planner.rig).is_some_and(|machine| !machine.has_masses());
    if lacks_masses
        || track.trajectory.axes.iter().any(|axis| planner.rig.axes[*axis].motor.is_none())
    {
        let help = "give each axis a `motor`, and the mechanism its `masses`, in the rig file";
        return planner.refuse(
            planner.table.span(),
            "there is no model to compare the currents with",
            help,
        );
    }
    Ok(Box::new(Track { compares_torque: true, ..track }))
}

/// Each pass's rows, for as long as its path ran.
pub fn passes(trace: &Trace) -> Vec<Vec<usize>> {
    let on_path = |(_, rows): (usize, Range<usize>)| {
        rows.filter(|row| !trace.column(PATH_TIME)[*row].is_nan()).collect()
    };
    trace.parts().into_iter().map(on_path).collect()
}

/// One pass as columns: its times, its target and where it really was.
pub struct Pass {
    time_s: Vec<f64>,
    target: Vec<Vec<f64>>,
    actual: Vec<Vec<f64>>,
}

impl Pass {
    pub fn new(
        trace: &Trace,
        rows: &[usize],
        width: usize,
        target: impl Fn(f64) -> [f64; 3],
        actual: impl Fn(usize) -> [f64; 3],
    ) -> Self {
        let columns = |points: Vec<[f64; 3]>| {
            (0..width).map(|k| points.iter().map(|point| point[k]).collect()).collect()
        };
        let path_time_s = trace.column(PATH_TIME);
        let time_s: Vec<f64> = rows.iter().map(|row| path_time_s[*row]).collect();
        Self {
            target: columns(time_s.iter().copied().map(target).collect()),
            actual: columns(rows.iter().copied().map(actual).collect()),
            time_s,
        }
    }

    pub fn run(&self) -> Run<'_> {
        Run::new(&self.time_s, &self.target, &self.actual)
    }
}

impl Track {
    fn assess_tracking(
        &self,
        context: &Context<'_>,
        traces: &Traces,
        passes: &[Vec<usize>],
        step: &mut Step,
    ) -> Result<(), Error> {
        let (rig, trace) = (context.rig, &traces.samples);
        let judged = self.course.axis().map_or(self.trajectory.axes.clone(), |axis| vec![axis]);
        let positions = Positions::new(rig, &judged, trace);
        let mechanism = machine::of(rig).filter(|_| self.course.axis().is_none());
        let origin = recorded_origin(traces);
        let actual = |row: usize| match mechanism {
            Some(mechanism) => mechanism.tool(&positions.at(row)).position_m,
            None => [positions.at(row)[0] - origin, 0.0, 0.0],
        };
        let width = if mechanism.is_some() { 3 } else { 1 };
        let passes: Vec<_> = passes
            .iter()
            .map(|rows| {
                Pass::new(trace, rows, width, |time_s| self.course.target(rig, time_s), actual)
            })
            .collect();
        step.position_source = Some(positions.source);
        motion::assess_tracking(
            &passes.iter().map(Pass::run).collect::<Vec<_>>(),
            &positions.options(mechanism),
            positions.servo_count(mechanism),
            self.scale,
            step,
        )?;
        if let Some(mechanism) = mechanism {
            step.figures.extend(mechanism.path_figures(&self.trajectory.positions));
        }
        Ok(())
    }

    fn assess_peak(
        &self,
        context: &Context<'_>,
        trace: &Trace,
        passes: &[Vec<usize>],
        step: &mut Step,
    ) {
        if !self.trajectory.axes.iter().all(|axis| context.wiring.senses_current(*axis)) {
            return measure(step, PEAK_CURRENT, [&Estimate::undetermined(NEEDS_SENSOR)]);
        }
        let mut figure = Figure::new("Motor current, first pass", "time (s)", "current (A)");
        let (mut peaks_a, mut tolerance, mut step_a) =
            (vec![0.0_f64; passes.len()], 0.0_f64, 0.0_f64);
        let (mut noise_a, mut smoothed_a, mut filtered_a) = (0.0_f64, 0.0_f64, 0.0_f64);
        for &axis in &self.trajectory.axes {
            let name = &context.rig.axes[axis].name;
            let (time_s, current_a) = (trace.column(PATH_TIME), trace.signal(name, CURRENT));
            for (peak_a, rows) in peaks_a.iter_mut().zip(passes) {
                *peak_a = peak_a.max(trace.peak(name, CURRENT, rows));
            }
            tolerance = tolerance.max(context.wiring.current_tolerances[axis]);
            step_a = step_a.max(context.wiring.current_step_a(axis));
            let first = passes.first().map_or(&[][..], Vec::as_slice);
            let jumps_a =
                first.windows(2).map(|rows| (current_a[rows[1]] - current_a[rows[0]]).abs());
            let squares_a2: f64 = jumps_a.clone().map(|jump_a| jump_a * jump_a).sum();
            noise_a = noise_a.max((squares_a2 / (2 * first.len().max(1)) as f64).sqrt());
            // A monitor gives the mean of its conversion, and so cuts a brief peak. So does a filter.
            let jump_a = jumps_a.fold(0.0, f64::max);
            if let CurrentConfig::Monitor { .. } = context.wiring.axes[axis].current {
                smoothed_a = smoothed_a.max(jump_a);
            }
            let filter_ticks = context.wiring.current_filters_s[axis] * 1e6 / f64::from(TICK_US);
            filtered_a = filtered_a.max(jump_a * filter_ticks);
            figure = figure.with(
                name,
                Stroke::Line,
                first.iter().map(|row| (time_s[*row], current_a[*row])),
            );
        }
        let as_read = |peak: Estimate| {
            peak.with_relative_tolerance("current gain", tolerance)
                .with(Contribution::rectangular("current resolution", step_a / 2.0))
                .with(Contribution::normal("noise", noise_a, f64::INFINITY))
                .with(Contribution::rectangular("the monitor's conversion time", smoothed_a / 2.0))
                .with(Contribution::rectangular("the sensor's filter", filtered_a))
        };
        measure(step, PEAK_CURRENT, [&as_read(mean_of_passes(&peaks_a))]);
        for (k, peak_a) in (1..).zip(&peaks_a).filter(|_| peaks_a.len() > 1) {
            let peak = as_read(Estimate::new(*peak_a));
            hold_each(step, PEAK_CURRENT[0].0, [(format!("pass {k}"), &peak)]);
        }
        step.figures.extend((!self.compares_torque).then_some(figure));
    }
}

fn mean_of_passes(values: &[f64]) -> Estimate {
    match values {
        [only] => Estimate::new(*only).with_note("one pass shows no scatter"),
        _ => Estimate::mean_of(values),
    }
}

impl Procedure for Track {
    fn measurands(&self) -> Vec<Measurand> {
        let own = if self.compares_torque {
            torque::MEASURANDS.to_vec()
        } else {
            motion::tracking_measurands(self.scale.unit).to_vec()
        };
        [&own[..], &PEAK_CURRENT].concat()
    }

    fn outline(&self) -> Outline {
        let duration_s =
            self.repeats as f64 * (self.trajectory.duration_s() + PAUSE_S) + TYPICAL_APPROACH_S;
        Outline { axes: self.trajectory.axes.clone(), duration_s, ..Outline::default() }
    }

    fn rows_judged_apart(&self) -> usize {
        (self.repeats as f64 * self.trajectory.duration_s() / WHOLLY_JUDGED_S).ceil() as usize
    }

    fn acquire(&self, context: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let origin = match self.course.axis() {
            Some(axis) => find_origin(bench, axis)?,
            None => bench.prepare(self.trajectory.axes[0]).map(|()| 0.0)?,
        };
        let mut noted =
            Vec::from_iter(self.course.axis().map(|axis| (origin_head(context.rig, axis), origin)));
        if self.compares_torque {
            noted.extend(torque::zeros_to_note(context, bench, &self.trajectory.axes));
        }
        if !noted.is_empty() {
            let (heads, row): (Vec<_>, Vec<_>) = noted.into_iter().unzip();
            bench.events.begin(heads);
            bench.events.push(&row);
        }
        let shifted = (origin != 0.0)
            .then(|| bench.plan(|| self.course.trajectory(context.rig, origin)))
            .transpose()?;
        let trajectory = shifted.as_ref().unwrap_or(&self.trajectory);
        bench.record_axes(&trajectory.axes);
        for part in 1..=self.repeats {
            bench.move_to(&trajectory.axes, trajectory.start())?;
            bench.wait(PAUSE_S)?;
            bench.in_part(part, |bench| bench.follow(trajectory))?;
        }
        Ok(())
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let passes = passes(&traces.samples);
        step.notes.push(format!(
            "{} of {:.2} s.",
            counted(passes.len(), "pass"),
            self.trajectory.duration_s()
        ));
        if let apart @ 2.. = self.rows_judged_apart() {
            step.notes.push(format!("The errors are judged at one sample in {apart}, so a spike shorter than {apart} ms may be missed. The peak current is of every sample."));
        }
        if self.compares_torque {
            torque::assess(context, &self.trajectory, traces, &passes, step);
        } else {
            self.assess_tracking(context, traces, &passes, step)?;
        }
        self.assess_peak(context, &traces.samples, &passes, step);
        Ok(())
    }
}
