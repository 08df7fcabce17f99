//! `endurance`: some steps, over and over. A row for each cycle is all that is kept of them.

mod trends;

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_files::quantity::{Positive, Time};
use twinbench_results::Verdict;

use super::Planned;
use crate::drive::procedure::{
    Bench, Context, Error, Halt, Inner, Measurand, Outline, Planner, Procedure, Spanned, Step,
    Traces,
};
use crate::drive::stated::lasting;

pub const NAME: &str = "endurance";
const MOST_CYCLES: u32 = 1_000_000;
/// The rows stay in memory, and this many cells take 40 MB.
const MOST_CELLS: usize = 5_000_000;
const LONGEST_S: f64 = 365.0 * 86_400.0;

const CYCLE: &str = "cycle";
const ELAPSED: &str = "elapsed";
/// The column that is 1 in the cycle after which it stopped of itself.
const LAST: &str = "last";
/// Columns that count a cycle's steps which did not pass, for a cause that no figure shows.
const FAILED: &str = "failed otherwise";
const DOUBTED: &str = "in doubt";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// How many cycles to run.
    cycles: Option<Spanned<u32>>,
    /// Or for how long. With both, it ends at whichever comes first.
    duration: Option<Spanned<Positive<Time>>>,
    /// Whether it goes on after a cycle has failed.
    #[serde(default)]
    keep_going: bool,
    /// The steps of one cycle, each as [[step.step]].
    #[serde(default, rename = "step")]
    #[schemars(with = "Vec<serde_json::Map<String, serde_json::Value>>")]
    _steps: serde::de::IgnoredAny,
}

/// One measurement that is followed from cycle to cycle.
struct Trended {
    step: usize,
    own_name: &'static str,
    unit: &'static str,
    /// As the endurance test's own measurement.
    name: &'static str,
    drift: &'static str,
    relative_drift: &'static str,
}

impl Trended {
    /// The heads of its value and of that value's half-width at 95 %.
    fn columns(&self) -> [String; 2] {
        let name = self.name.replace(['(', ')'], "_");
        [name.clone(), format!("{name} uncertainty")]
    }
}

/// What a step's measurement is called in its endurance test, and what its two drifts are.
pub fn lifted(step: &str, measurement: &str) -> [&'static str; 3] {
    ["", ".drift", ".relative_drift"]
        .map(|ending| lasting(&format!("{step}.{measurement}{ending}")))
}

struct Endurance {
    steps: Vec<Inner>,
    trended: Vec<Trended>,
    cycles: Option<usize>,
    duration_s: Option<f64>,
    most_cycles: usize,
    keeps_going: bool,
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    let settings: Settings = planner.settings()?;
    let refuse = |message: &str, help: &str| planner.refuse(planner.table.span(), message, help);
    if planner.inner.is_empty() {
        return refuse("this endurance test has no steps", "add each below it, as [[step.step]]");
    }
    if settings.cycles.is_none() && settings.duration.is_none() {
        return refuse("this endurance test has no end", "give `cycles` or `duration`");
    }
    let mut trended = Vec::new();
    for (step, inner) in planner.inner.iter().enumerate() {
        trended.extend(inner.trended.iter().map(|&(own_name, unit)| {
            let [name, drift, relative_drift] = lifted(&inner.name, own_name);
            Trended { step, own_name, unit, name, drift, relative_drift }
        }));
    }
    let most_cycles = (MOST_CELLS / (5 + 2 * trended.len())).min(MOST_CYCLES as usize);
    let cycles = planner.count(&settings.cycles, 0, 1..=MOST_CYCLES)?;
    if cycles > most_cycles {
        let message =
            format!("{} figures can be followed for {most_cycles} cycles at most", trended.len());
        return refuse(&message, "a step with limits has only those figures followed");
    }
    let duration_s = planner.seconds(&settings.duration, 0.0, 0.1..=LONGEST_S)?;
    Ok(Box::new(Endurance {
        steps: planner.inner.clone(),
        trended,
        cycles: settings.cycles.map(|_| cycles),
        duration_s: settings.duration.map(|_| duration_s),
        most_cycles,
        keeps_going: settings.keep_going,
    }))
}

/// One cycle's steps as they were judged, and what to keep if it failed.
#[derive(Default)]
struct Cycle {
    steps: Vec<Step>,
    /// How many steps failed, and how many were inconclusive, before their limits were applied.
    otherwise: [u32; 2],
    evidence: Vec<(String, Vec<u8>)>,
}

impl Cycle {
    fn has_failed(&self) -> bool {
        self.steps.iter().any(|step| step.verdict == Verdict::Fail)
    }
}

impl Endurance {
    fn is_complete(&self, cycles: usize, elapsed_s: f64) -> bool {
        self.cycles.is_some_and(|wanted| cycles >= wanted)
            || self.duration_s.is_some_and(|wanted_s| elapsed_s >= wanted_s)
    }

    fn take_step(
        &self,
        index: usize,
        context: &Context<'_>,
        bench: &mut Bench<'_, '_>,
        cycle: &mut Cycle,
    ) -> Result<(), Halt> {
        let Inner { name, procedure, procedure_name, .. } = &self.steps[index];
        let within = Context { cycle: &cycle.steps, ..context.clone() };
        let inside =
            bench.inside(procedure.rows_judged_apart(), |bench| procedure.acquire(&within, bench));
        let mut step = Step::new(name, procedure_name);
        let judged = inside.outcome.and_then(|()| {
            bench
                .meanwhile(|| procedure.assess(&within, &inside.traces, &mut step))?
                .map_err(Halt::cannot_analyse)?;
            step.diagnoses.first().map_or(Ok(()), |diagnosis| Err(Halt::Device(diagnosis.clone())))
        });
        inside.traces.log.show_in(&mut step);
        step.judge(context.run.decision_rule);
        cycle.otherwise[0] += u32::from(step.verdict == Verdict::Fail);
        cycle.otherwise[1] += u32::from(step.verdict == Verdict::Inconclusive);
        for trended in self.trended.iter().filter(|it| it.step == index) {
            let measured = step.measurements.iter_mut().find(|it| it.name == trended.own_name);
            if let Some((measurement, [min, max])) = measured.zip(context.limits.get(trended.name))
            {
                measurement.min = min.or(measurement.min);
                measurement.max = max.or(measurement.max);
            }
        }
        step.judge(context.run.decision_rule);
        if judged.is_err() || step.verdict == Verdict::Fail {
            let files = inside.traces.samples.to_csv().map(|rows| ("samples.csv".to_owned(), rows));
            let files = files.into_iter().chain(inside.attachments);
            cycle.evidence.extend(files.map(|(file, bytes)| (format!("{name}-{file}"), bytes)));
        }
        cycle.steps.push(step);
        judged
    }

    /// A value with its half-width. Where one axis, sign or repeat fares worse than their mean, it is that one's.
    fn figure(trended: &Trended, context: &Context<'_>, cycle: &Cycle) -> [f64; 2] {
        let Some(found) = cycle.steps[trended.step].measurement(trended.own_name) else {
            return [f64::NAN; 2];
        };
        let case = found.deciding_case(context.run.decision_rule);
        let found = case.as_ref().unwrap_or(found);
        let value = found.value.unwrap_or(f64::NAN);
        let lopsided = found.interval.map(|[low, high]| (value - low).max(high - value));
        [value, lopsided.or(found.uncertainty).unwrap_or(0.0)]
            .map(|it| format!("{it:.8e}").parse().unwrap_or(f64::NAN))
    }

    fn keep_evidence(bench: &mut Bench<'_, '_>, number: usize, cycle: Cycle) {
        for step in cycle.steps.iter().filter(|step| step.verdict == Verdict::Fail) {
            let missed = step
                .measurements
                .iter()
                .filter(|it| it.verdict == Verdict::Fail)
                .map(|it| it.name.clone());
            let observed = step.observations.iter().filter(|it| it.verdict() == Verdict::Fail);
            let causes = Vec::from_iter(
                missed.chain(observed.map(|it| format!("{} ({})", it.subject, it.found))),
            );
            bench.log.notes.push(format!(
                "In cycle {number}, `{}` failed on {}.",
                step.name,
                causes.join(", ")
            ));
        }
        for (name, bytes) in cycle.evidence {
            if !bench.attach(&format!("cycle-{number}-{name}"), bytes) {
                bench.tally("attachments_left_out");
            }
        }
    }
}

impl Procedure for Endurance {
    fn measurands(&self) -> Vec<Measurand> {
        let each = self
            .trended
            .iter()
            .flat_map(|it| [(it.name, it.unit), (it.drift, it.unit), (it.relative_drift, "%")]);
        [trends::CYCLES, trends::FAILED_CYCLES].into_iter().chain(each).collect()
    }

    fn outline(&self) -> Outline {
        let mut whole = Outline { is_endurance: true, ..Outline::default() };
        for part in self.steps.iter().map(|inner| inner.procedure.outline()) {
            whole.axes.extend(part.axes);
            whole.gauges.extend(part.gauges);
            whole.weights.extend(part.weights);
            whole.switches.extend(part.switches);
            whole.questions.extend(part.questions);
            whole.uses.extend(
                part.uses.into_iter().filter(|used| self.steps.iter().all(|it| it.name != *used)),
            );
            whole.needs_hands |= part.needs_hands;
            whole.needs_power |= part.needs_power;
            whole.runs_script |= part.runs_script;
            whole.duration_s += part.duration_s.max(0.01);
        }
        for places in [&mut whole.axes, &mut whole.gauges] {
            places.sort_unstable();
            places.dedup();
        }
        let counted_s =
            self.cycles.map_or(f64::INFINITY, |cycles| cycles as f64 * whole.duration_s);
        whole.duration_s = counted_s.min(self.duration_s.unwrap_or(f64::INFINITY));
        whole
    }

    fn acquire(&self, context: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let mut heads = [(CYCLE, ""), (ELAPSED, "s"), (LAST, ""), (FAILED, ""), (DOUBTED, "")]
            .map(|(name, unit)| (name.to_owned(), unit))
            .to_vec();
        heads.extend(self.trended.iter().flat_map(|it| it.columns().map(|name| (name, it.unit))));
        bench.events.begin(heads);
        let last = |column| bench.events_so_far().column(column).last().copied().unwrap_or(0.0);
        let (mut number, mut is_last) = (last(CYCLE) as usize, last(LAST) == 1.0);
        let kept_s = last(ELAPSED);
        let began_s = bench.working_s() - kept_s;
        if number > 0 {
            bench.resume_progress(kept_s);
        }
        let mut has_evidence = false;
        while !is_last {
            number += 1;
            bench.wait_out_pause()?;
            let mut cycle = Cycle::default();
            let outcome = (0..self.steps.len())
                .try_for_each(|index| self.take_step(index, context, bench, &mut cycle));
            if let Err(halt) = outcome {
                bench.log.notes.push(format!("It was cut off in cycle {number}."));
                Self::keep_evidence(bench, number, cycle);
                return Err(halt);
            }
            let elapsed_s = ((bench.working_s() - began_s) * 1e3).round() / 1e3;
            is_last = self.is_complete(number, elapsed_s)
                || number >= self.most_cycles
                || (cycle.has_failed() && !self.keeps_going);
            let mut row = vec![number as f64, elapsed_s, is_last.into()];
            row.extend(cycle.otherwise.map(f64::from));
            row.extend(self.trended.iter().flat_map(|it| Self::figure(it, context, &cycle)));
            bench.note_event(&row)?;
            if cycle.has_failed() && !std::mem::replace(&mut has_evidence, true) {
                Self::keep_evidence(bench, number, cycle);
            }
            bench.keep_parts(number)?;
        }
        Ok(())
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        trends::assess(self, context, &traces.events, step);
        Ok(())
    }

    fn can_be_replayed(&self) -> bool {
        false
    }
}
