//! `step-response`: makes the set point jump, and measures rise, overshoot and settling.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_analysis::{Error, motion};
use twinbench_files::Spanned;
use twinbench_files::quantity::{Position, Positive, Ratio, Signed, Time};
use twinbench_results::{Figure, PositionSource, Step, Stroke};

use super::{Context, Planned, Planner, Procedure, move_alone, origin, recorded_origin};
use crate::assess::motion::Scale;
use crate::assess::{Measurand, counted, hold_each, measure};
use crate::drive::bench::{Bench, Halt, PATH_TIME, POSITION};
use crate::drive::procedure::Outline;
use crate::machine;
use crate::machine::trajectory;
use twinbench_records::recording::Traces;

const DEFAULT_BAND: f64 = 0.05;
const PAUSE_S: f64 = 0.5;
/// A jump may use this share of the following error, which leaves room for the error at rest.
const LARGEST_SHARE: f64 = 0.9;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    axis: Spanned<String>,
    at: Option<Signed<Position>>,
    size: Spanned<Signed<Position>>,
    band: Option<Spanned<Positive<Ratio>>>,
    duration: Option<Spanned<Positive<Time>>>,
    repeats: Option<Spanned<u32>>,
}

struct StepResponse {
    axis: usize,
    linked: Vec<usize>,
    ends: [f64; 2],
    band: f64,
    scale: Scale<'static>,
    ticks: u16,
    repeats: usize,
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    let settings: Settings = planner.settings()?;
    let axis = planner.servo_axis(&settings.axis)?;
    let own = &planner.rig.axes[axis];
    let size = settings.size.get_ref().si();
    let sizes = [own.per_count.abs(), LARGEST_SHARE * own.max_following_error];
    if !(sizes[0]..=sizes[1]).contains(&size.abs()) {
        let [least, most] = sizes.map(|size| own.motion.show(size));
        let message = format!(
            "a step must be from one count, {least}, to just under the following error, {most}"
        );
        return planner.refuse(
            settings.size.span(),
            &message,
            "change `size`, or the axis's `limits.following_error`",
        );
    }
    let from = settings.at.map_or(machine::resting(own), |at| at.si());
    // With room for as much overshoot again.
    planner.check_positions(axis, &[from, from + 2.0 * size], settings.size.span())?;
    let band = match settings.band {
        Some(band) if band.get_ref().si() >= 0.5 => {
            return planner.refuse(band.span(), "the band must be under 50 %", "");
        }
        band => band.map_or(DEFAULT_BAND, |band| band.get_ref().si()),
    };
    Ok(Box::new(StepResponse {
        axis,
        linked: machine::linked_axes(planner.rig, axis),
        ends: [from, from + size],
        band,
        scale: Scale::of(own.motion),
        ticks: (planner.seconds(&settings.duration, 1.0, 0.05..=60.0)? * 1e3).round() as u16,
        repeats: planner.count(&settings.repeats, 5, 1..=100)?,
    }))
}

impl StepResponse {
    fn figures(&self) -> [Measurand; 4] {
        [
            ("rise_time", "s"),
            ("overshoot", "%"),
            ("settling_time", "s"),
            ("steady_error", self.scale.unit),
        ]
    }
}

impl Procedure for StepResponse {
    fn measurands(&self) -> Vec<Measurand> {
        self.figures().to_vec()
    }

    fn outline(&self) -> Outline {
        let duration_s = self.repeats as f64 * (f64::from(self.ticks) / 1e3 + 2.0 * PAUSE_S);
        Outline { axes: self.linked.clone(), duration_s, ..Outline::default() }
    }

    fn acquire(&self, _: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let origin = origin(bench, self.axis)?;
        let [from, to] = self.ends.map(|end| origin + end);
        bench.record_axes(&[self.axis]);
        let (stepped, still) =
            (machine::stance(bench.rig, self.axis, to), vec![0.0; self.linked.len()]);
        let loads = machine::loads(bench.rig, &self.linked, [&stepped, &still, &still]);
        for part in 1..=self.repeats {
            move_alone(bench, self.axis, from)?;
            bench.wait(PAUSE_S)?;
            let knots = [0, self.ticks].map(|ticks| {
                trajectory::knot(bench.rig, &self.linked, ticks, [&stepped, &still, &loads])
            });
            bench.in_part(part, |bench| {
                bench.follow_knots(knots.into_iter(), f64::from(self.ticks) / 1e3)
            })?;
        }
        Ok(())
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let (axis, trace) = (&context.rig.axes[self.axis], &traces.samples);
        let (path_time_s, position) = (trace.column(PATH_TIME), trace.signal(&axis.name, POSITION));
        let origin = recorded_origin(traces);
        let mut by_tick = Vec::new();
        for (_, rows) in trace.parts() {
            let mut positions = vec![None; usize::from(self.ticks)];
            for row in rows.filter(|row| !path_time_s[*row].is_nan()) {
                let slot = positions.get_mut((path_time_s[row] * 1e3).round() as usize);
                slot.into_iter().for_each(|slot| *slot = Some(position[row] - origin));
            }
            by_tick.push(positions);
        }
        // A tick that any repeat lost is left out of all, so that they share one time base.
        let whole = |tick: &usize| by_tick.iter().all(|positions| positions[*tick].is_some());
        let ticks: Vec<usize> = (0..usize::from(self.ticks)).filter(whole).collect();
        let time_s: Vec<f64> = ticks.iter().map(|tick| *tick as f64 / 1e3).collect();
        let repeats: Vec<Vec<f64>> = by_tick
            .iter()
            .map(|positions| ticks.iter().filter_map(|tick| positions[*tick]).collect())
            .collect();

        let mut options = motion::Options::default();
        options.tolerance = axis.encoder_tolerance + axis.per_count.abs() / 2.0;
        let [from, to] = self.ends;
        let columns: Vec<&[f64]> = repeats.iter().map(Vec::as_slice).collect();
        let found = motion::step_response(&time_s, &columns, from, to, self.band, &options)?;
        measure(
            step,
            self.figures(),
            [&found.rise_time, &found.overshoot, &found.settling_time, &found.steady_error],
        );
        let alone =
            |one: &&[f64]| motion::step_response(&time_s, &[one], from, to, self.band, &options);
        let each = columns.iter().map(alone).collect::<Result<Vec<_>, _>>()?;
        for (k, one) in (1..).zip(&each).filter(|_| each.len() > 1) {
            let figures = [&one.rise_time, &one.overshoot, &one.settling_time, &one.steady_error];
            for ((name, _), figure) in self.figures().into_iter().zip(figures) {
                hold_each(step, name, [(format!("step {k}"), figure)]);
            }
        }
        step.position_source = Some(PositionSource::Encoders);
        step.notes.push(format!(
            "{} of {}. The rise is from 10 to 90 %, and the settling band is ±{:.1} %.",
            counted(repeats.len(), "step"),
            axis.motion.show(to - from),
            self.band * 100.0
        ));

        let mut figure = Figure::new("Step response", "time (s)", &self.scale.label("position"));
        for positions in repeats.iter().take(10) {
            let points =
                time_s.iter().zip(positions).map(|(time_s, at)| (*time_s, at * self.scale.factor));
            figure = figure.with("measured", Stroke::Line, points);
        }
        for side in [-1.0, 1.0] {
            let edge = (to + side * self.band * (to - from)) * self.scale.factor;
            figure = figure.with(
                "settling band",
                Stroke::Dashed,
                [(0.0, edge), (f64::from(self.ticks) / 1e3, edge)],
            );
        }
        step.figures.push(figure);
        Ok(())
    }
}
