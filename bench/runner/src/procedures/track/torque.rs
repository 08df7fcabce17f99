//! Measured currents against those that the mechanism's and the motors' models give.

use twinbench_analysis::Estimate;
use twinbench_analysis::uncertainty::Contribution;
use twinbench_results::{Figure, Step, Stroke, Table, significant};

use super::mean_of_passes;
use crate::assess::{Measurand, hold_each, measure};
use crate::drive::bench::{Bench, CURRENT, PATH_TIME};
use crate::drive::procedure::Context;
use crate::machine::trajectory::{KNOT_S, Trajectory};
use twinbench_records::recording::{Trace, Traces};

pub const MEASURANDS: [Measurand; 2] = [("current_error", "A"), ("relative_error", "%")];
/// Below this share of its top speed an axis may be sticking, and its friction is unknown.
const MOVING_SHARE: f64 = 0.1;

/// An axis's events: what its sensor read at rest, and that mean's standard deviation.
const ZERO: [&str; 2] = ["current zero", "current zero sd"];

/// The head and the value of each such event.
pub fn zeros_to_note(
    context: &Context<'_>,
    bench: &Bench<'_, '_>,
    axes: &[usize],
) -> Vec<((String, &'static str), f64)> {
    let mut noted = Vec::new();
    for &axis in axes {
        let head = |signal| (format!("{} {signal}", context.rig.axes[axis].name), "A");
        noted.extend(
            ZERO.map(head).into_iter().zip(bench.idle_current_a(axis).into_iter().flatten()),
        );
    }
    noted
}

fn noted_zero_a(events: &Trace, axis: &str) -> Option<(f64, f64)> {
    let [mean_a, sd_a] = ZERO.map(|signal| events.signal(axis, signal).first().copied());
    mean_a.zip(sd_a)
}

/// The mean current round each knot.
fn at_knots(trace: &Trace, axis: &str, rows: &[usize], knots: usize, zero_a: f64) -> Vec<f64> {
    let (time_s, current_a) = (trace.column(PATH_TIME), trace.signal(axis, CURRENT));
    let mut sums = vec![(0.0, 0.0); knots];
    for row in rows {
        if let Some((sum_a, count)) = sums.get_mut((time_s[*row] / KNOT_S).round() as usize) {
            (*sum_a, *count) = (*sum_a + current_a[*row], *count + 1.0);
        }
    }
    sums.into_iter().map(|(sum_a, count)| sum_a / count - zero_a).collect()
}

/// The time and the current of each pass's largest sample.
fn peaks(trace: &Trace, axis: &str, passes: &[Vec<usize>]) -> Vec<(f64, f64)> {
    let (time_s, current_a) = (trace.column(PATH_TIME), trace.signal(axis, CURRENT));
    let by_size = |a: &&usize, b: &&usize| current_a[**a].abs().total_cmp(&current_a[**b].abs());
    let rows = passes.iter().filter_map(|rows| rows.iter().max_by(by_size));
    rows.map(|row| (time_s[*row], current_a[*row])).collect()
}

pub fn assess(
    context: &Context<'_>,
    trajectory: &Trajectory,
    traces: &Traces,
    passes: &[Vec<usize>],
    step: &mut Step,
) {
    let trace = &traces.samples;
    let (mut errors, mut rows, mut peak_a) = (Vec::new(), Vec::new(), 0.0_f64);
    let mut cases = Vec::new();
    for (place, index) in trajectory.axes.iter().enumerate() {
        let (axis, model_a) = (
            &context.rig.axes[*index],
            trajectory.currents_a(context.rig, place).unwrap_or_default(),
        );
        let speed = |knot: usize| trajectory.speeds[knot][place].abs();
        let top_speed = (0..model_a.len()).map(speed).fold(0.0, f64::max);
        let (zero_a, zero_sd_a) = noted_zero_a(&traces.events, &axis.name).unwrap_or_else(|| {
            let name = &axis.name;
            step.notes.push(format!("{name} was not seen at rest and undriven, so its current sensor's zero is part of its error."));
            (0.0, 0.0)
        });
        let measured: Vec<_> = passes
            .iter()
            .map(|rows| at_knots(trace, &axis.name, rows, model_a.len(), zero_a))
            .collect();
        let rms = |value: &dyn Fn(usize) -> f64| {
            let moving = (0..model_a.len())
                .filter(|knot| speed(*knot) > MOVING_SHARE * top_speed)
                .map(value);
            let squares: Vec<f64> =
                moving.filter(|value| !value.is_nan()).map(|value| value * value).collect();
            (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
        };
        let each_a: Vec<f64> =
            measured.iter().map(|pass| rms(&|knot| pass[knot] - model_a[knot])).collect();
        let gain_a = context.wiring.current_tolerances[*index] * rms(&|knot| model_a[knot]);
        let as_read = |error: Estimate| {
            let zero = Contribution::normal("current zero", zero_sd_a, f64::INFINITY);
            error.with(Contribution::rectangular("current gain", gain_a)).with(zero)
        };
        let error = as_read(mean_of_passes(&each_a));
        // An axis that the path does not move has no error.
        let moved = (1..).zip(&each_a).filter(|(_, error_a)| !error_a.is_nan());
        cases.extend(moved.map(|(k, error_a)| {
            (format!("{}, pass {k}", axis.name), as_read(Estimate::new(*error_a)))
        }));
        let own_peak_a = model_a.iter().fold(0.0, |most, amps| amps.abs().max(most));
        peak_a = peak_a.max(own_peak_a);
        let cell = |amps: Option<f64>| amps.map_or("–".to_owned(), |amps| significant(amps, 3));
        rows.push(vec![axis.name.clone(), cell(Some(own_peak_a)), cell(error.value())]);
        errors.push(error);

        let over_time = |currents_a: &[f64]| {
            currents_a
                .iter()
                .enumerate()
                .map(|(knot, amps)| (knot as f64 * KNOT_S, *amps))
                .collect::<Vec<_>>()
        };
        let figure = Figure::new(&format!("Current of {}", axis.name), "time (s)", "current (A)");
        let label = format!("measured, in means of {} ms", 1e3 * KNOT_S);
        let figure = (measured.iter().take(3))
            .fold(figure, |figure, pass| figure.with(&label, Stroke::Line, over_time(pass)))
            .with("each pass's peak", Stroke::Marks, peaks(trace, &axis.name, passes))
            .with("model", Stroke::Dashed, over_time(&model_a));
        step.figures.push(figure);
    }
    errors.sort_by(|a, b| a.value().unwrap_or(0.0).total_cmp(&b.value().unwrap_or(0.0)));
    if let Some(worst) = errors.last() {
        measure(step, MEASURANDS, [worst, &worst.scaled(100.0 / peak_a)]);
    }
    for (name, error) in cases {
        hold_each(step, MEASURANDS[1].0, [(name.clone(), &error.scaled(100.0 / peak_a))]);
        hold_each(step, MEASURANDS[0].0, [(name, &error)]);
    }
    step.notes.push("The error is the worst axis's RMS difference while it moves. The share is of the model's largest current. `peak_current` is of single samples, and so lies above the plotted means.".to_owned());
    step.tables.push(Table::new(
        "Each axis",
        &["axis", "the model's peak (A)", "RMS difference (A)"],
        rows,
    ));
}
