//! Judges an endurance test from its rows: every cycle against the limits, and the drift.

use twinbench_results::{Case, Measurement, Verdict};

use super::{CYCLE, DOUBTED, ELAPSED, Endurance, FAILED, Trended};
use crate::assess::{counted, measurement_of};
use crate::drive::procedure::{
    Context, Contribution, Diagnosis, Estimate, Figure, Measurand, Observation, Step, Stroke,
    Trace, measure,
};

pub const CYCLES: Measurand = ("cycles", "1");
pub const FAILED_CYCLES: Measurand = ("failed_cycles", "1");
/// The drift runs from the mean of the first such part of the cycles to that of the last.
const PARTS: usize = 10;

/// One figure in every cycle.
struct Series<'a> {
    values: &'a [f64],
    widths: &'a [f64],
}

impl Series<'_> {
    fn case(&self, row: usize) -> Case {
        let value = Some(self.values[row]).filter(|value| value.is_finite());
        Case::new(&format!("cycle {}", row + 1), value, value.map(|_| self.widths[row]))
    }

    /// The cycles that reach furthest either way, by value and by interval, and the first with no value.
    fn extremes(&self) -> Vec<Case> {
        let sound = || (0..self.values.len()).filter(|row| self.values[*row].is_finite());
        let furthest = |(way, reach): (f64, f64)| {
            let end = |row: &usize| way * self.values[*row] + reach * self.widths[*row];
            sound().max_by(|a, b| end(a).total_cmp(&end(b)))
        };
        let ends =
            [-1.0, 1.0].into_iter().flat_map(|way| [-1.0, 0.0, 1.0].map(|reach| (way, reach)));
        let mut rows = Vec::from_iter(
            ends.filter_map(furthest).chain(self.values.iter().position(|it| !it.is_finite())),
        );
        rows.sort_unstable();
        rows.dedup();
        rows.into_iter().map(|row| self.case(row)).collect()
    }

    fn finite(&self) -> Vec<f64> {
        self.values.iter().copied().filter(|value| value.is_finite()).collect()
    }
}

/// The change from the first cycles to the last, and that as a share in %. What they share cancels.
fn drifts(values: &[f64]) -> [Estimate; 2] {
    let window = (values.len() / PARTS).max(2);
    if values.len() < 2 * window {
        return [(); 2].map(|()| Estimate::undetermined("a drift needs four cycles"));
    }
    let [first, last] =
        [&values[..window], &values[values.len() - window..]].map(Estimate::mean_of);
    let start = first.value().unwrap_or(f64::NAN);
    let drift = first.budget().iter().cloned().fold(last.shifted(-start), Estimate::with);
    let is_clear_of_zero = first.half_width_95().is_some_and(|width| start.abs() > 2.0 * width);
    let relative = if is_clear_of_zero {
        drift.scaled(100.0 / start.abs())
    } else {
        Estimate::undetermined("it starts too near zero")
    };
    [drift, relative]
}

fn judge_figure(trended: &Trended, series: &Series<'_>, step: &mut Step) {
    let values = series.finite();
    let widths = series.widths.iter().filter(|width| width.is_finite());
    // However many cycles there are, they share the errors of their sensors.
    let usual_width = widths.sum::<f64>() / values.len().max(1) as f64;
    let mean = Estimate::new(values.iter().sum::<f64>() / values.len() as f64);
    let mean = mean.with(Contribution::normal("one cycle's", usual_width / 1.96, f64::INFINITY));
    let mut measurement = measurement_of(trended.name, trended.unit, &mean);
    measurement.cases = series.extremes();
    step.measurements.push(measurement);
    let [drift, relative] = drifts(&values);
    measure(
        step,
        [(trended.drift, trended.unit), (trended.relative_drift, "%")],
        [&drift, &relative],
    );
}

pub fn assess(test: &Endurance, context: &Context<'_>, rows: &Trace, step: &mut Step) {
    let cycles = rows.column(CYCLE);
    let mut have_failed = Vec::from_iter(rows.column(FAILED).iter().map(|steps| *steps > 0.0));
    if let Some(row) = have_failed.iter().position(|has_failed| *has_failed) {
        let found = format!("not in cycle {}", row + 1);
        step.observations.push(
            Observation::new("Answers, inputs and procedures' own checks passed", &found)
                .expecting(["in every cycle"]),
        );
    }
    for trended in &test.trended {
        let [values, widths] = trended.columns().map(|name| rows.column(&name));
        judge_figure(trended, &Series { values, widths }, step);
        let mut one = Measurement::new(trended.name, trended.unit);
        [one.min, one.max] = context.limits.get(trended.name).copied().unwrap_or_default();
        for ((has_failed, value), width) in have_failed.iter_mut().zip(values).zip(widths) {
            one.value = Some(*value).filter(|value| value.is_finite());
            one.uncertainty = Some(*width);
            *has_failed |= one.judge(context.run.decision_rule) == Verdict::Fail;
        }
        let unit = if trended.unit == "1" { String::new() } else { format!(" ({})", trended.unit) };
        let mut figure = Figure::new(trended.name, CYCLE, &format!("{}{unit}", trended.own_name));
        figure = figure.with(
            "each cycle",
            Stroke::Line,
            cycles.iter().copied().zip(values.iter().copied()),
        );
        for limit in one.min.into_iter().chain(one.max) {
            figure =
                figure.with("limit", Stroke::Dashed, [(1.0, limit), (cycles.len() as f64, limit)]);
        }
        step.figures.push(figure);
    }
    let counts = [cycles.len(), have_failed.iter().filter(|has_failed| **has_failed).count()];
    let [done, failed] = counts.map(|count| Estimate::new(count as f64));
    measure(step, [CYCLES, FAILED_CYCLES], [&done, &failed]);
    step.measurements.rotate_right(2);

    if let Some(row) = rows.column(DOUBTED).iter().position(|steps| *steps > 0.0) {
        step.doubt(Diagnosis::new(
            "cycle-in-doubt",
            format!("a step was inconclusive in cycle {}; run it alone to see why", row + 1),
        ));
    }
    if !test.is_complete(cycles.len(), rows.column(ELAPSED).last().copied().unwrap_or(0.0)) {
        let why = if cycles.len() >= test.most_cycles {
            ", which is the most that it can follow"
        } else {
            ""
        };
        step.doubt(Diagnosis::new(
            "ended-early",
            format!("it ended after {}{why}", counted(cycles.len(), "cycle")),
        ));
    }
    step.notes.push("Each figure is the mean of all cycles, and its limits hold for each. A drift runs from the mean of the first tenth to that of the last.".to_owned());
}
