//! What differs between two runs, or two builds.

use std::collections::BTreeMap;

use serde::Serialize;
use twinbench_analysis::uncertainty::chance_of_gap;
use twinbench_results::{FORMAT, Measurement, Run, Step, Verdict};

/// The chance that anything at all is said to differ, when nothing does.
const FALSE_ALARM: f64 = 0.05;

/// Two sides, compared.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The format version.
    pub format: u32,
    /// Whether any verdict or difference is a regression.
    pub regression: bool,
    /// Whether each side holds simulated results.
    pub simulated: [bool; 2],
    /// How many steps both sides have.
    pub steps_compared: usize,
    /// How many quantities both sides determined.
    pub quantities_compared: usize,
    /// The steps whose verdict changed.
    pub verdicts: Vec<VerdictChange>,
    /// The quantities that differ.
    pub differences: Vec<Difference>,
}

/// A step's verdict on each side. It is `skipped` on a side that lacks the step.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct VerdictChange {
    /// The step's name.
    pub step: String,
    /// Its rig's name.
    pub rig: Option<String>,
    /// On the first side.
    pub before: Verdict,
    /// On the second side.
    pub after: Verdict,
    /// Whether it became worse.
    pub regression: bool,
}

/// A quantity whose two values are further apart than their uncertainties allow.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The step's name.
    pub step: String,
    /// Its rig's name.
    pub rig: Option<String>,
    /// The quantity's name.
    pub name: String,
    /// On the first side.
    pub before: Measurement,
    /// On the second side.
    pub after: Measurement,
    /// Whether the values are in a file's own units.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub own_units: bool,
    /// Whether it moved towards its nearer limit.
    pub regression: bool,
}

/// The last time that each step was run. One that was cut off counts only if none was finished.
fn newest_steps(runs: &[Run]) -> BTreeMap<(Option<&str>, &str), &Step> {
    let steps = runs.iter().flat_map(|run| &run.steps);
    let mut ran: Vec<_> = steps.filter(|step| step.verdict != Verdict::Skipped).collect();
    ran.sort_by_key(|step| !step.unfinished);
    ran.into_iter().map(|step| ((step.rig.as_deref(), step.name.as_str()), step)).collect()
}

fn chance(pair: [&Measurement; 2]) -> Option<f64> {
    let gap = pair[1].value? - pair[0].value?;
    Some(chance_of_gap(gap, pair.map(|it| [it.sd, it.uncertainty].map(|size| size.unwrap_or(0.0)))))
}

fn nears_its_limit([before, after]: [&Measurement; 2]) -> bool {
    let limits = if after.is_limited() { after } else { before };
    let margin = |measurement: &Measurement| {
        let value = measurement.value?;
        let margins = [limits.min.map(|min| value - min), limits.max.map(|max| max - value)];
        margins.into_iter().flatten().reduce(f64::min)
    };
    margin(after) < margin(before)
}

impl Comparison {
    /// Compares steps of one rig and name. Give each side's runs oldest first: the newest counts.
    pub fn new(before: &[Run], after: &[Run]) -> Self {
        let simulated = [before, after].map(|runs| runs.iter().any(|run| run.simulated));
        let mut comparison = Self { format: FORMAT, simulated, ..Self::default() };
        let [before, after] = [before, after].map(newest_steps);
        let mut pairs = Vec::new();
        for key in before.keys().chain(after.keys().filter(|key| !before.contains_key(key))) {
            let steps = [&before, &after].map(|side| side.get(key).copied());
            let [was, is] = steps.map(|step| step.map_or(Verdict::Skipped, |step| step.verdict));
            if was != is {
                comparison.verdicts.push(VerdictChange {
                    step: key.1.to_owned(),
                    rig: key.0.map(str::to_owned),
                    before: was,
                    after: is,
                    regression: is > was.max(Verdict::Pass),
                });
            }
            let [Some(old), Some(new)] = steps else { continue };
            comparison.steps_compared += 1;
            pairs.extend(new.measurements.iter().filter_map(|now| {
                let pair = [old.measurement(&now.name).filter(|then| then.unit == now.unit)?, now];
                Some((new, pair, chance(pair)?))
            }));
        }
        comparison.quantities_compared = pairs.len();
        // Bonferroni's bound holds however the quantities are correlated.
        let least_chance = FALSE_ALARM / pairs.len() as f64;
        pairs.retain(|(.., chance)| *chance < least_chance);
        comparison.differences.extend(pairs.into_iter().map(|(step, pair, _)| Difference {
            step: step.name.clone(),
            rig: step.rig.clone(),
            name: pair[1].name.clone(),
            before: pair[0].clone(),
            after: pair[1].clone(),
            own_units: step.own_units,
            regression: nears_its_limit(pair),
        }));
        comparison.regression = comparison.verdicts.iter().any(|change| change.regression)
            || comparison.differences.iter().any(|difference| difference.regression);
        comparison
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Quantities of one value each, with a standard uncertainty of 1 and limits of 0 and 100.
    fn run(values: &[f64]) -> [Run; 1] {
        let mut step = Step::new("step", "any");
        for (index, value) in values.iter().enumerate() {
            let mut it = Measurement::new(&index.to_string(), "V");
            (it.value, it.sd, it.uncertainty) = (Some(*value), Some(1.0), Some(1.959_964));
            (it.min, it.max) = (Some(0.0), Some(100.0));
            step.measurements.push(it);
        }
        step.judge(twinbench_results::Rule::Guarded);
        let mut run = Run::new("run", "");
        run.steps.push(step);
        [run]
    }

    #[test]
    fn more_quantities_need_a_wider_gap() {
        // The normal quantiles for 5 % and 0.5 % are 1.960 and 2.807, and the gap's sd is √2.
        for (count, same, different) in [(1, 2.76, 2.78), (10, 3.96, 3.98)] {
            let found = [same, different].map(|gap| {
                let moved = [&[20.0 + gap], &vec![20.0; count - 1][..]].concat();
                Comparison::new(&run(&vec![20.0; count]), &run(&moved)).differences.len()
            });
            assert_eq!(found, [0, 1]);
        }
    }

    #[test]
    fn only_a_move_towards_the_nearer_limit_is_a_regression() {
        for (from, to, regression) in
            [(20.0, 10.0, true), (20.0, 30.0, false), (80.0, 90.0, true), (110.0, 105.0, false)]
        {
            let comparison = Comparison::new(&run(&[from]), &run(&[to]));
            assert_eq!((comparison.differences.len(), comparison.regression), (1, regression));
        }
    }

    #[test]
    fn a_step_that_was_cut_off_does_not_hide_a_finished_one() {
        let ([finished], [mut cut_off]) = (run(&[50.0]), run(&[]));
        (cut_off.steps[0].verdict, cut_off.steps[0].unfinished) = (Verdict::Aborted, true);
        assert!(!Comparison::new(&run(&[50.0]), &[finished, cut_off.clone()]).regression);
        assert!(Comparison::new(&run(&[50.0]), &[cut_off]).regression);
    }

    #[test]
    fn a_worse_verdict_is_a_regression_without_any_difference() {
        let comparison = Comparison::new(&run(&[2.5]), &run(&[1.5]));
        assert!(comparison.regression && comparison.differences.is_empty());
        assert_eq!(comparison.verdicts[0].after, Verdict::Inconclusive);
    }
}
