//! A seeded search for false passes, blind motors and wrong blame, over rigs that nobody wrote.
//!
//! A case is a rig, a suite, a unit and up to two faults. It runs on the twin, and is judged by the
//! twin's true state:
//!
//! 1. `bounds`: speed, current and travel stay within the manual's bounds.
//! 2. `passes`: no limit could pass that the true value is beyond by twice the stated uncertainty.
//! 3. `blame`: a diagnosis names a device that was struck.

mod axis;
mod blame;
mod bounds;
mod case;
mod gauges;
mod mechanisms;
mod motions;
mod passes;
mod real;
mod shafts;
mod wiring;
mod witness;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use case::Case;
use twinbench_link::Session;
use twinbench_results::{Run, Verdict};
use twinbench_runner::{Host, VirtualOperator};
use witness::Witness;

/// What a search came to.
#[derive(Default)]
pub struct Findings {
    /// How many cases or checks there were of each kind.
    pub counts: BTreeMap<String, u64>,
    /// The cases that broke a promise, by their seed.
    pub failures: BTreeMap<u64, Failure>,
}

/// A case that broke a promise. It is shown with its files, and the command that repeats it.
pub struct Failure {
    /// What went wrong, a line each.
    pub breaches: Vec<String>,
    case: Case,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n\n{}", self.breaches.join("\n"), self.case)
    }
}

/// One case's three files and its command, as a failure would show them.
pub fn describe(seed: u64) -> String {
    Case::draw(seed).0.to_string()
}

/// Tries a case for each seed, on every core.
pub fn search(seeds: Range<u64>) -> Findings {
    let (next, findings) = (AtomicU64::new(seeds.start), Mutex::new(Findings::default()));
    let work = || {
        let next_seed = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|it| *it < seeds.end);
        for seed in std::iter::from_fn(next_seed) {
            let (counted, failure) = try_case(seed);
            let mut findings = findings.lock().unwrap();
            counted.into_iter().for_each(|what| *findings.counts.entry(what).or_default() += 1);
            findings.failures.extend(failure.map(|failure| (seed, failure)));
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
    });
    findings.into_inner().unwrap()
}

fn try_case(seed: u64) -> (Vec<String>, Option<Failure>) {
    let (mut case, suite, truth) = Case::draw(seed);
    let witness = Witness::new(&case, &suite, &truth);
    let mut run = Run::new("search", "2026-01-01T00:00:00Z");
    let mut session = Session::open(Box::new(witness.link(&truth, seed))).unwrap();
    let (mut watcher, stop) = (witness.clone(), AtomicBool::new(false));
    let operator = &mut VirtualOperator;
    suite.run(&mut session, &mut Host::new(operator, &mut watcher, &stop), &mut run).unwrap();
    let seen = witness.finish();

    let mut counted = vec![
        "cases".to_owned(),
        format!("rigs: {}", case.kind),
        format!("faults: {}", case.faults.iter().filter(|it| it.start_s < seen.ended_s).count()),
        format!("verdicts: {}", run.verdict),
    ];
    let mut breaches = seen.bounds.breaches();
    for (index, step) in run.steps.iter().enumerate() {
        counted.extend(step.diagnoses.iter().map(|_| "diagnoses".to_owned()));
        counted
            .extend(step.diagnoses.iter().filter_map(|it| blame::naming(&case, it, seen.ended_s)));
        breaches.extend(blame::breaches(&case, step, seen.ended_s));
        if step.verdict == Verdict::Inconclusive && case.suspects(seen.ended_s).is_empty() {
            counted.push(format!("doubts of a sound rig: {}", step.procedure));
        }
        if step.verdict != Verdict::Pass {
            continue;
        }
        for truth in passes::truths(&case, &suite.rig, index, &seen.steps[index]) {
            counted.push(format!("true values: {}", step.procedure));
            if let Some(limit) = passes::false_pass(step, &truth) {
                breaches.push(format!("false pass: in `{}`, {limit}", step.name));
                case.steps[index].limit(&limit.line);
            }
        }
    }
    (counted, (!breaches.is_empty()).then_some(Failure { breaches, case }))
}
