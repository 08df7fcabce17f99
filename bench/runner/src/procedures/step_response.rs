//! `step-response`: makes the set point jump, and measures rise, overshoot and settling.

use serde::Deserialize;
use twinbench_analysis::{Error, motion};
use twinbench_files::Spanned;
use twinbench_files::quantity::{Angle, Positive, Ratio, Signed, Time};
use twinbench_results::{Figure, PositionSource, Step, Stroke};

use super::{Context, Planned, Planner, Procedure, move_alone, origin_rad, recorded_origin_rad};
use crate::assess::{Measurand, measure};
use crate::bench::{ANGLE, Bench, Halt, PATH_TIME};
use crate::trace::Traces;
use crate::{Outline, trajectory};

const MEASURANDS: [Measurand; 4] =
    [("rise_time", "s"), ("overshoot", "%"), ("settling_time", "s"), ("steady_error", "rad")];
const DEFAULT_BAND: f64 = 0.05;
const PAUSE_S: f64 = 0.5;
/// A jump may use this share of the following error, which leaves room for the error at rest.
const LARGEST_SHARE: f64 = 0.9;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    axis: Spanned<String>,
    at: Option<Signed<Angle>>,
    size: Spanned<Signed<Angle>>,
    band: Option<Spanned<Positive<Ratio>>>,
    duration: Option<Spanned<Positive<Time>>>,
    repeats: Option<Spanned<u32>>,
}

struct StepResponse {
    axis: usize,
    linked: Vec<usize>,
    ends_rad: [f64; 2],
    band: f64,
    ticks: u16,
    repeats: usize,
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    let settings: Settings = planner.settings()?;
    let axis = planner.servo_axis(&settings.axis)?;
    let own = &planner.rig.axes[axis];
    let size_rad = settings.size.get_ref().si();
    let sizes_rad = [own.rad_per_count.abs(), LARGEST_SHARE * own.max_following_error_rad];
    if !(sizes_rad[0]..=sizes_rad[1]).contains(&size_rad.abs()) {
        let [least, most] = sizes_rad.map(f64::to_degrees);
        let message = format!(
            "a step must be from one count, {least:.4}°, to just under the following error, {most:.2}°"
        );
        return planner.refuse(
            settings.size.span(),
            &message,
            "change `size`, or the axis's `limits.following_error`",
        );
    }
    let middle_rad = own.travel_rad.map_or(0.0, |[low, high]| (low + high) / 2.0);
    let from_rad = settings.at.map_or(middle_rad, |at| at.si());
    // With room for as much overshoot again.
    planner.check_angles(axis, &[from_rad, from_rad + 2.0 * size_rad], settings.size.span())?;
    let band = match settings.band {
        Some(band) if band.get_ref().si() >= 0.5 => {
            return planner.refuse(band.span(), "the band must be under 50 %", "");
        }
        band => band.map_or(DEFAULT_BAND, |band| band.get_ref().si()),
    };
    Ok(Box::new(StepResponse {
        axis,
        linked: trajectory::linked_axes(planner.rig, axis),
        ends_rad: [from_rad, from_rad + size_rad],
        band,
        ticks: (planner.seconds(&settings.duration, 1.0, 0.05..=60.0)? * 1e3).round() as u16,
        repeats: planner.count(&settings.repeats, 5, 1..=100)?,
    }))
}

impl Procedure for StepResponse {
    fn measurands(&self) -> Vec<Measurand> {
        MEASURANDS.to_vec()
    }

    fn outline(&self) -> Outline {
        let duration_s = self.repeats as f64 * (f64::from(self.ticks) / 1e3 + 2.0 * PAUSE_S);
        Outline { axes: self.linked.clone(), duration_s, ..Outline::default() }
    }

    fn acquire(&self, _: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let origin_rad = origin_rad(bench, self.axis)?;
        let [from_rad, to_rad] = self.ends_rad.map(|end_rad| origin_rad + end_rad);
        bench.record_axes(&[self.axis]);
        for part in 1..=self.repeats {
            move_alone(bench, self.axis, from_rad)?;
            bench.wait(PAUSE_S)?;
            let knots = [0, self.ticks]
                .map(|ticks| trajectory::knot(&[self.axis], ticks, &[to_rad], &[0.0]));
            bench.in_part(part, |bench| {
                bench.follow_knots(knots.into_iter(), f64::from(self.ticks) / 1e3)
            })?;
        }
        Ok(())
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let (axis, trace) = (&context.rig.axes[self.axis], &traces.samples);
        let (path_time_s, angle_rad) = (trace.column(PATH_TIME), trace.signal(&axis.name, ANGLE));
        let origin_rad = recorded_origin_rad(traces);
        let mut by_tick = Vec::new();
        for (_, rows) in trace.parts() {
            let mut angles_rad = vec![None; usize::from(self.ticks)];
            for row in rows.filter(|row| !path_time_s[*row].is_nan()) {
                let slot = angles_rad.get_mut((path_time_s[row] * 1e3).round() as usize);
                slot.into_iter().for_each(|slot| *slot = Some(angle_rad[row] - origin_rad));
            }
            by_tick.push(angles_rad);
        }
        // A tick that any repeat lost is left out of all, so that they share one time base.
        let whole = |tick: &usize| by_tick.iter().all(|angles| angles[*tick].is_some());
        let ticks: Vec<usize> = (0..usize::from(self.ticks)).filter(whole).collect();
        let time_s: Vec<f64> = ticks.iter().map(|tick| *tick as f64 / 1e3).collect();
        let repeats: Vec<Vec<f64>> = by_tick
            .iter()
            .map(|angles| ticks.iter().filter_map(|tick| angles[*tick]).collect())
            .collect();

        let mut options = motion::Options::default();
        options.tolerance = axis.encoder_tolerance_rad + axis.rad_per_count.abs() / 2.0;
        let [from_rad, to_rad] = self.ends_rad;
        let columns: Vec<&[f64]> = repeats.iter().map(Vec::as_slice).collect();
        let found =
            motion::step_response(&time_s, &columns, from_rad, to_rad, self.band, &options)?;
        measure(
            step,
            MEASURANDS,
            [&found.rise_time, &found.overshoot, &found.settling_time, &found.steady_error],
        );
        step.position_source = Some(PositionSource::Encoders);
        step.notes.push(format!(
            "{} steps of {:.3}°. The rise is from 10 to 90 %, and the settling band is ±{:.1} %.",
            repeats.len(),
            (to_rad - from_rad).to_degrees(),
            self.band * 100.0
        ));

        let mut figure = Figure::new("Step response", "time (s)", "angle (deg)");
        for angles_rad in repeats.iter().take(10) {
            let points =
                time_s.iter().zip(angles_rad).map(|(time_s, rad)| (*time_s, rad.to_degrees()));
            figure = figure.with("measured", Stroke::Line, points);
        }
        for side in [-1.0, 1.0] {
            let edge_deg = (to_rad + side * self.band * (to_rad - from_rad)).to_degrees();
            figure = figure.with(
                "settling band",
                Stroke::Dashed,
                [(0.0, edge_deg), (f64::from(self.ticks) / 1e3, edge_deg)],
            );
        }
        step.figures.push(figure);
        Ok(())
    }
}
