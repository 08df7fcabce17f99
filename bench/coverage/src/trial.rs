//! One run of a suite on a twin, with nothing kept.

use std::sync::atomic::{AtomicBool, Ordering};

use twinbench_job::Job;
use twinbench_results::{Run, Step, Verdict};
use twinbench_runner::{Host, Suite, VirtualOperator, Watcher};
use twinbench_twin::Truth;

use crate::Study;

/// Ends a run as soon as its answer is known, or the study is stopped.
struct Impatient<'a> {
    study_stop: &'a AtomicBool,
    run_stop: &'a AtomicBool,
    ends_on_trouble: bool,
}

impl Watcher for Impatient<'_> {
    fn progress(&mut self, _: f64) {
        self.run_stop.fetch_or(self.study_stop.load(Ordering::Relaxed), Ordering::Relaxed);
    }

    fn step_ended(&mut self, step: &Step) {
        self.run_stop
            .fetch_or(self.ends_on_trouble && step.verdict != Verdict::Pass, Ordering::Relaxed);
    }
}

impl Study<'_> {
    pub(crate) fn play(
        &self,
        suite: &Suite,
        truth: &Truth,
        seed: u64,
        ends_on_trouble: bool,
    ) -> Run {
        let run_stop = AtomicBool::new(false);
        // A retry may yet pass.
        let ends_on_trouble = ends_on_trouble && suite.steps.iter().all(|step| step.retries() == 0);
        let mut watcher = Impatient { study_stop: self.stop, run_stop: &run_stop, ends_on_trouble };
        let played = Job::new(suite.clone()).truth(truth.clone()).seed(seed).connect().and_then(
            |mut ready| {
                // A study's answer must not depend on the day, so no certificate counts as expired.
                ready.result_mut().started.clear();
                ready.play(Host::new(&mut VirtualOperator, &mut watcher, &run_stop))
            },
        );
        // The twin was checked against this rig's wiring when it was read, so this cannot fail.
        played.unwrap_or_default()
    }

    /// The first step that does not pass.
    pub(crate) fn first_trouble(&self, suite: &Suite, truth: &Truth, seed: u64) -> Option<Step> {
        self.play(suite, truth, seed, true)
            .steps
            .into_iter()
            .find(|step| step.verdict != Verdict::Pass)
    }
}

/// A step's diagnoses, and the measurements that did not pass.
pub fn why(step: &Step) -> String {
    let missed =
        step.measurements.iter().filter(|it| it.verdict > Verdict::Pass).map(|it| it.name.as_str());
    let doubts = step.warnings.iter().filter(|warning| warning.prevents_pass);
    step.diagnoses
        .iter()
        .chain(doubts)
        .map(|it| it.code.as_str())
        .chain(missed)
        .collect::<Vec<_>>()
        .join(", ")
}
