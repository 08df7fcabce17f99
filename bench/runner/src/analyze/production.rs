//! `stats`: yield, causes of failure, capability and gauge studies over stored runs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::convert::Infallible;

use twinbench_analysis::{Error, Estimate, quality};
use twinbench_records::Selection;
use twinbench_results::{Cause, Diagnosis, Production, Rule, Run, Step, Verdict, counted};

use crate::assess::measure;
use crate::assess::quality::{self as assess, Studied};

/// Fewer parts say too little of their own spread.
const FEWEST_PARTS: usize = 5;

struct Unit {
    name: String,
    /// Whether it passed when it was first judged, and when it was last.
    passed: [bool; 2],
}

struct Reading {
    unit: usize,
    operator: Option<usize>,
    value: f64,
    /// What the bench claimed.
    sd: Option<f64>,
}

#[derive(Default)]
struct Series {
    unit: String,
    /// The newest.
    limits: [Option<f64>; 2],
    have_limits_changed: bool,
    readings: Vec<Reading>,
}

#[derive(Default)]
struct Tally {
    runs: usize,
    runs_without_verdict: usize,
    units: Vec<Unit>,
    units_by_serial: HashMap<String, usize>,
    operators: HashMap<String, usize>,
    causes: BTreeMap<String, usize>,
    /// By step and measurement.
    series: BTreeMap<String, BTreeMap<String, Series>>,
}

/// The statistics of each suite and variant among the runs. Simulated and real ones are kept apart.
pub fn production(selection: &mut Selection) -> Vec<Production> {
    let mut tallies: BTreeMap<_, Tally> = BTreeMap::new();
    let Ok(()) = selection.read_each::<Infallible>(|run| {
        tallies
            .entry((run.simulated, run.title.clone(), run.variant.clone()))
            .or_default()
            .add(run);
        Ok(())
    });
    let summed = |((simulated, title, variant), tally): (_, Tally)| {
        let mut production = tally.sum_up();
        (production.simulated, production.title, production.variant) = (simulated, title, variant);
        production
    };
    tallies.into_iter().map(summed).collect()
}

fn causes(step: &Step) -> BTreeSet<String> {
    let missed =
        step.measurements.iter().filter(|it| it.verdict > Verdict::Pass).map(|it| {
            match it.verdict {
                Verdict::Inconclusive => format!("{} (inconclusive)", it.name),
                _ => it.name.clone(),
            }
        });
    let answered = step
        .observations
        .iter()
        .filter(|it| it.verdict() != Verdict::Pass)
        .map(|it| it.subject.clone());
    let diagnosed = step
        .diagnoses
        .iter()
        .chain(step.warnings.iter().filter(|it| it.prevents_pass))
        .map(|it| it.code.clone());
    missed.chain(answered).chain(diagnosed).map(|cause| format!("{}: {cause}", step.name)).collect()
}

impl Tally {
    fn add(&mut self, run: Run) {
        self.runs += 1;
        for cause in run.steps.iter().flat_map(causes) {
            *self.causes.entry(cause).or_default() += 1;
        }
        if !run.judges_unit() {
            self.runs_without_verdict += 1;
            return;
        }
        let (passed, next) = (run.verdict == Verdict::Pass, self.units.len());
        let serial = run.dut.as_deref().map(str::trim).filter(|it| !it.is_empty());
        let unit = serial
            .map_or(next, |serial| *self.units_by_serial.entry(serial.to_owned()).or_insert(next));
        match self.units.get_mut(unit) {
            Some(known) => known.passed[1] = passed,
            None => self.units.push(Unit {
                name: serial.unwrap_or(&run.started).to_owned(),
                passed: [passed; 2],
            }),
        }
        let next = self.operators.len();
        let operator = run
            .operator
            .map(|name| *self.operators.entry(name.trim().to_lowercase()).or_insert(next));
        for step in run.steps {
            let of_step = self.series.entry(step.name).or_default();
            for it in step.measurements.into_iter().filter(|it| it.is_limited()) {
                let (Some(value), limits) = (it.value, [it.min, it.max]) else { continue };
                let series = of_step.entry(it.name).or_default();
                if series.unit != it.unit {
                    *series = Series { unit: it.unit, limits, ..Series::default() };
                }
                series.have_limits_changed |=
                    std::mem::replace(&mut series.limits, limits) != limits;
                series.readings.push(Reading { unit, operator, value, sd: it.sd });
            }
        }
    }

    fn sum_up(self) -> Production {
        let mut production = Production::default();
        (production.runs, production.runs_without_verdict) = (self.runs, self.runs_without_verdict);
        production.units = self.units.len();
        [production.passed_first, production.passed_finally] =
            [0, 1].map(|k| self.units.iter().filter(|it| it.passed[k]).count());
        production.causes =
            self.causes.into_iter().map(|(name, runs)| Cause::new(name, runs)).collect();
        production.causes.sort_by_key(|cause| std::cmp::Reverse(cause.runs));
        for (step, of_step) in &self.series {
            let studied = |(name, series): (&String, &Series)| {
                series.study(&format!("{step}: {name}"), &self.units)
            };
            production.measurements.extend(of_step.iter().map(studied));
        }
        production
    }
}

impl Series {
    fn study(&self, name: &str, units: &[Unit]) -> Step {
        let mut step = Step::new(name, "capability");
        step.own_units = true;
        // A retest is no new unit, and would make the process look steadier than it is.
        let mut seen = BTreeSet::new();
        let first = self.readings.iter().filter(|it| seen.insert(it.unit));
        let (values, names): (Vec<f64>, Vec<&str>) =
            first.map(|it| (it.value, units[it.unit].name.as_str())).unzip();
        match quality::capability(&Vec::from_iter(values.chunks(1)), self.limits) {
            Ok(found) => {
                let studied = Studied {
                    values: &values,
                    names: &names,
                    limits: self.limits,
                    unit: &self.unit,
                    point: "unit",
                };
                assess::capability(&found, &studied, &mut step);
            }
            Err(Error::TooFew { found, needed, .. }) => {
                step.notes.push(format!(
                    "Capability needs {needed} units, and so far this has {}.",
                    counted(found, "unit")
                ));
            }
            Err(_) if values.windows(2).all(|pair| pair[0] == pair[1]) => {
                step.notes.push(
                    "Every unit gave the same value, so there is no spread to judge.".to_owned(),
                );
            }
            Err(error) => step.notes.push(format!("There is no capability, since {error}.")),
        }
        if self.have_limits_changed {
            step.warnings.push(Diagnosis::new(
                "limits-changed",
                "the runs had different limits; the newest are used",
            ));
        }
        self.study_gauge(&mut step);
        step.judge(Rule::default());
        step
    }

    /// From the units that each operator has tested at least twice.
    fn study_gauge(&self, step: &mut Step) {
        let mut cells: BTreeMap<usize, BTreeMap<usize, Vec<&Reading>>> = BTreeMap::new();
        for (it, operator) in self.readings.iter().filter_map(|it| Some((it, it.operator?))) {
            cells.entry(it.unit).or_default().entry(operator).or_default().push(it);
        }
        let mut by_team: BTreeMap<Vec<usize>, Vec<Vec<Vec<&Reading>>>> = BTreeMap::new();
        for mut own in cells.into_values() {
            own.retain(|_, trials| trials.len() > 1);
            by_team
                .entry(own.keys().copied().collect())
                .or_default()
                .push(own.into_values().collect());
        }
        by_team.retain(|team, parts| team.len() > 1 && parts.len() >= FEWEST_PARTS);
        let Some(parts) = by_team.into_values().max_by_key(|parts| parts.len() * parts[0].len())
        else {
            return;
        };
        let repeats = parts.iter().flatten().map(Vec::len).min().unwrap_or(0);
        let values =
            |cell: &Vec<&Reading>| Vec::from_iter(cell[..repeats].iter().map(|it| it.value));
        let Ok(found) = quality::gauge_study(&Vec::from_iter(
            parts.iter().map(|part| part.iter().map(values).collect()),
        )) else {
            return;
        };
        step.notes.push(format!(
            "The gauge study has {} units, {} operators and {repeats} trials.",
            parts.len(),
            parts[0].len()
        ));
        assess::gauge_study(&found, &self.unit, step);
        let claims =
            Vec::from_iter(parts.iter().flatten().flatten().filter_map(|it| Some(it.sd?.powi(2))));
        let claimed = Estimate::new((claims.iter().sum::<f64>() / claims.len() as f64).sqrt());
        if !claims.is_empty() {
            measure(step, [("claimed_sd", &self.unit)], [&claimed]);
            step.notes.push("`gauge_sd` should be below `claimed_sd`, the bench's own standard uncertainty. That also holds errors which no repeat can show.".to_owned());
        }
    }
}
