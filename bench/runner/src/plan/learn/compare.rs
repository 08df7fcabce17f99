//! How far a twin's replay of a step is from the rig's own run of it, signal by signal.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use twinbench_analysis::Estimate;
use twinbench_results::{Diagnosis, Figure, Run, Step, Stroke};

use crate::assess::measure;
use crate::drive::bench::{CURRENT, PATH_TIME, POSITION, READING, REFERENCE, VOLTAGE};
use crate::machine;
use crate::plan::suite::Suite;
use twinbench_records::recording::{TIME, Trace};

/// Signals are compared as means over this long, since no twin can repeat the sensors' noise.
const BLOCK_S: f64 = 0.02;
/// Keeps a time stamp's jitter from moving its sample into the block before.
const HALF_TICK_S: f64 = 0.0005;
/// An axis that moves by fewer counts stood still, and has no range to compare with.
const FEWEST_COUNTS: f64 = 50.0;

/// Below this share of its speed limit an axis may be sticking, and then any current within the
/// friction holds it.
const MOVING_SHARE: f64 = 0.02;

struct Signal {
    column: String,
    unit: &'static str,
    /// Whether it counts from wherever the axis happened to stand.
    is_relative: bool,
    /// For a current: its axis's position, and the least change of that in a block that counts as motion.
    only_in_motion: Option<(String, f64)>,
}

/// When a part's first voltage comes. A real link delays a command by more than the twin's does.
fn onset_s(trace: &Trace, rows: Range<usize>) -> f64 {
    let voltages = trace.names().filter(|name| name.ends_with(VOLTAGE));
    let first = |name: &str| rows.clone().find(|row| trace.column(name)[*row] != 0.0);
    trace.column(TIME)[voltages.filter_map(first).min().unwrap_or(rows.start)]
}

/// A column's mean in each block of a part, by the block's number along the path or in time.
fn blocks(
    trace: &Trace,
    column: &str,
    is_relative: bool,
    rows: Range<usize>,
) -> BTreeMap<u64, f64> {
    let (path_s, values) = (trace.column(PATH_TIME), trace.column(column));
    let has_path = path_s
        .get(rows.clone())
        .is_some_and(|times_s| times_s.iter().any(|time_s| !time_s.is_nan()));
    let (time_s, from_s) =
        if has_path { (path_s, 0.0) } else { (trace.column(TIME), onset_s(trace, rows.clone())) };
    let origin = values.get(rows.start).filter(|_| is_relative).unwrap_or(&0.0);
    let mut sums = BTreeMap::<u64, (f64, f64)>::new();
    for (time_s, value) in rows
        .filter_map(|row| Some((time_s[row], values.get(row)?)))
        .filter(|(at_s, value)| *at_s >= from_s && value.is_finite())
    {
        let (sum, count) =
            sums.entry(((time_s - from_s + HALF_TICK_S) / BLOCK_S) as u64).or_default();
        (*sum, *count) = (*sum + value - origin, *count + 1.0);
    }
    sums.into_iter().map(|(block, (sum, count))| (block, sum / count)).collect()
}

fn compare(signal: &Signal, [rig, twin]: [&Trace; 2], step: &mut Step) {
    let twins_parts: BTreeMap<_, _> = twin.parts().into_iter().collect();
    let means = |trace, rows| blocks(trace, &signal.column, signal.is_relative, rows);
    let parts = rig.parts().into_iter().filter_map(|(part, rows)| {
        let pair = [means(rig, rows.clone()), means(twin, twins_parts.get(&part)?.clone())];
        let motion = signal.only_in_motion.as_ref();
        Some((pair, motion.map(|(column, least)| (blocks(rig, column, false, rows), *least))))
    });
    let (pairs, motions): (Vec<_>, Vec<_>) = parts.unzip();
    let [low, high] = machine::span(pairs.iter().flat_map(|[rig, _]| rig.values().copied()));
    let rms = |part: usize| {
        let counts = |block: u64| {
            motions[part].as_ref().is_none_or(|(at, least)| {
                let ends = at.get(&block.saturating_sub(1)).zip(at.get(&(block + 1)));
                ends.is_some_and(|(from, to)| (to - from).abs() > 2.0 * least)
            })
        };
        let [rig, twin] = &pairs[part];
        let counted = rig.iter().filter(|(block, _)| counts(**block));
        let gaps: Vec<_> =
            counted.filter_map(|(block, value)| Some(value - twin.get(block)?)).collect();
        100.0 * (gaps.iter().map(|gap| gap * gap).sum::<f64>() / gaps.len() as f64).sqrt()
            / (high - low)
    };
    let each: Vec<f64> = (0..pairs.len()).map(rms).filter(|percent| percent.is_finite()).collect();
    let found = match each[..] {
        [] => return,
        [only] => Estimate::new(only).with_note("one pass shows no scatter"),
        _ => Estimate::mean_of(&each),
    };
    measure(step, [(&signal.column.replace(' ', "_"), "%")], [&found]);
    // Short parts, such as a calibration's points, are drawn one after another.
    let longest = pairs.iter().map(|[rig, _]| rig.len()).max().unwrap_or(0);
    let shown = if longest as f64 * BLOCK_S > 1.5 { &pairs[..1] } else { &pairs[..] };
    let line = |side: usize| -> Vec<_> {
        let points = shown.iter().enumerate().flat_map(|(part, pair)| {
            pair[side].iter().map(move |(block, value)| (part * longest, *block, *value))
        });
        points
            .map(|(before, block, value)| ((before as f64 + block as f64) * BLOCK_S, value))
            .collect()
    };
    let figure = Figure::new(&signal.column, "time (s)", signal.unit);
    step.figures.push(figure.with("rig", Stroke::Line, line(0)).with(
        "twin",
        Stroke::Dashed,
        line(1),
    ));
}

impl Suite {
    fn signals(&self, trace: &Trace) -> Vec<Signal> {
        let mut signals = Vec::new();
        for axis in &self.rig.axes {
            let [low, high] = machine::span(trace.signal(&axis.name, POSITION).iter().copied());
            let is_placed = axis.home.is_some() || axis.parked.is_some();
            let own = [
                (POSITION, axis.motion.unit(), !is_placed),
                (REFERENCE, axis.motion.unit(), !is_placed),
                (CURRENT, "A", false),
            ];
            let column = |name: &str| format!("{} {name}", axis.name);
            let least = (MOVING_SHARE * axis.max_speed * BLOCK_S).max(axis.per_count.abs());
            let own = own.map(|(name, unit, is_relative)| Signal {
                column: column(name),
                unit,
                is_relative,
                only_in_motion: (name == CURRENT).then(|| (column(POSITION), least)),
            });
            signals.extend(
                own.into_iter().filter(|_| high - low > FEWEST_COUNTS * axis.per_count.abs()),
            );
        }
        let readings = trace.names().filter(|name| name.ends_with(READING));
        signals.extend(readings.map(|name| Signal {
            column: name.to_owned(),
            unit: "V/V",
            is_relative: false,
            only_in_motion: None,
        }));
        signals
    }

    /// Compares one step of two runs of this suite, the rig's and then the twin's, each with its folder.
    /// Each measurement is an RMS difference, in % of that signal's range on the rig. The error is for the user.
    pub fn compare(&self, name: &str, runs: [(&Run, &Path); 2]) -> Result<Step, String> {
        let mut step = Step::new(&format!("{name}, replayed"), "compare");
        if self.steps.iter().any(|it| it.name == name && !it.procedure.can_be_replayed()) {
            return Ok(step);
        }
        let mut traces = Vec::new();
        for (run, folder) in runs {
            let Some(stored) =
                run.steps.iter().find(|step| step.name == name && step.has_measured())
            else {
                let causes = run
                    .steps
                    .iter()
                    .flat_map(|step| &step.diagnoses)
                    .map(|it| format!(" ({}: {})", it.code, it.message));
                let message = format!(
                    "the fitted twin did not get through this step{}",
                    causes.take(1).collect::<String>()
                );
                step.diagnoses.push(Diagnosis::new("cannot-replay", message));
                return Ok(step);
            };
            traces.push(self.planned_as(stored)?.stored_traces(run, stored, folder)?.samples);
            (step.rig, step.rig_time_s, step.traces) =
                (stored.rig.clone(), stored.rig_time_s, stored.traces.clone());
        }
        self.signals(&traces[0])
            .iter()
            .for_each(|signal| compare(signal, [&traces[0], &traces[1]], &mut step));
        step.notes.push("Each figure is the RMS difference of twin and rig, in means over 20 ms, as a share of the signal's range on the rig. A current counts only while its axis moves.".to_owned());
        Ok(step)
    }
}
