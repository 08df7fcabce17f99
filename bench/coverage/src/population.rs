//! Draws twins from their tolerances, and compares each one's verdict with the truth about it.

use twinbench_analysis::success::success_rate;
use twinbench_results::coverage::{Population, Rate};
use twinbench_results::{Rule, Step, Verdict};

use crate::Study;

pub struct Judged {
    conforms: bool,
    verdict: Verdict,
}

impl Study<'_> {
    /// The truth is what the suite's own methods find with no noise and with exact instruments.
    pub(crate) fn try_twin(&self, number: u64) -> Judged {
        let seed = self.seed.wrapping_add(number + 1);
        let twin = self.truth.drawn(seed);
        let is_within = |step: &Step| {
            let has_measured = step.verdict != Verdict::Error;
            has_measured
                && step.measurements.iter().all(|it| it.judge(Rule::Simple) <= Verdict::Pass)
        };
        let conforms = self
            .play(self.suite, &twin.quiet().unrounded().with_exact_instruments(), seed, false)
            .steps
            .iter()
            .all(is_within);
        Judged { conforms, verdict: self.play(self.suite, &twin, seed, false).verdict }
    }
}

pub fn rates(twins: &[Judged], has_tolerances: bool) -> Population {
    let rate = |among: &dyn Fn(&Judged) -> bool, verdicts: &[Verdict]| {
        let mut rate = Rate::default();
        rate.of = twins.iter().filter(|twin| among(twin)).count() as u32;
        rate.count =
            twins.iter().filter(|twin| among(twin) && verdicts.contains(&twin.verdict)).count()
                as u32;
        let interval =
            success_rate(rate.count, rate.of).map_or([0.0, 1.0], |found| found.interval_95);
        rate.interval_percent = interval.map(|share| 100.0 * share);
        rate
    };
    let mut population = Population::default();
    (population.twins, population.has_tolerances) = (twins.len() as u32, has_tolerances);
    population.false_passes = rate(&|twin| !twin.conforms, &[Verdict::Pass]);
    population.false_failures = rate(&|twin| twin.conforms, &[Verdict::Fail, Verdict::Error]);
    population.inconclusive = rate(&|_| true, &[Verdict::Inconclusive]);
    population
}
