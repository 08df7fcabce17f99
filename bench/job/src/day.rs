//! What a batch's operator needs to know of the runs before this one.

use std::fmt;
use std::path::Path;

use jiff::{Timestamp, ZonedDateTime};
use twinbench_records::{Filter, Selection, read_run};
use twinbench_results::{Production, Run, counted};

use crate::ready::Place;
use crate::{Job, Ready};

/// The units that one suite has judged since midnight, by this machine's clock and time zone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Day {
    /// How many there are.
    pub units: usize,
    /// Those that passed when they were first judged today.
    pub passed_first: usize,
    /// Those that passed when they were last judged.
    pub passed_finally: usize,
    /// Whether a twin stood in for the rig.
    pub simulated: bool,
}

/// The runs of one suite that are all real or all simulated.
fn runs_of(out: &Path, title: &str, simulated: bool, dut: Option<&str>) -> Selection {
    let mut filter = Filter::default();
    (filter.suite, filter.dut) = (Some(title.to_owned()), dut.map(str::to_owned));
    // A folder that is not there yet holds none.
    let mut found = Selection::find(out, &filter).unwrap_or_default();
    found.runs.retain(|run| run.simulated == simulated);
    found
}

impl Day {
    /// Of the suite with this title, from the runs that are kept in `out`.
    pub fn find(out: &Path, title: &str, simulated: bool) -> Self {
        let midnight =
            ZonedDateTime::now().start_of_day().map_or(Timestamp::MIN, |it| it.timestamp());
        let mut runs = runs_of(out, title, simulated, None);
        runs.runs.retain(|run| run.started.parse().is_ok_and(|at: Timestamp| at >= midnight));
        let variants = twinbench_runner::analyze::production(&mut runs);
        let sum = |of: fn(&Production) -> usize| variants.iter().map(of).sum();
        Self {
            units: sum(|it| it.units),
            passed_first: sum(|it| it.passed_first),
            passed_finally: sum(|it| it.passed_finally),
            simulated,
        }
    }
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let simulated = if self.simulated { " (simulated)" } else { "" };
        write!(f, "Today{simulated}: {}", counted(self.units, "unit"))?;
        if self.units == 0 {
            return Ok(());
        }
        let [first, last] = [self.passed_first, self.passed_finally]
            .map(|passed| 100.0 * passed as f64 / self.units as f64);
        write!(f, ", {} passed. Yield {last:.1} %, at first pass {first:.1} %", self.passed_finally)
    }
}

fn last_verdict(out: &Path, title: &str, simulated: bool, serial: &str) -> Option<Run> {
    let heads = runs_of(out, title, simulated, Some(serial)).runs.into_iter().rev();
    let own = heads.filter(|run| run.dut.as_deref().map(str::trim) == Some(serial.trim()));
    own.filter_map(|head| read_run(Path::new(&head.folder?)).ok()).find(Run::judges_unit)
}

impl Job {
    /// The newest kept run in which this suite judged a unit, among the real or the simulated ones.
    pub fn last_verdict(&self, serial: &str, simulated: bool) -> Option<Run> {
        last_verdict(self.keeping.out.as_deref()?, &self.suite.title, simulated, serial)
    }
}

impl Ready {
    /// Looks for the last verdict on the run's unit. If there is one, the run is recorded as a retest.
    pub fn note_retest(&mut self) -> Option<Run> {
        let Place::Under(out) = &self.plan.place else { return None };
        let run = &self.plan.result;
        let earlier = run
            .dut
            .as_deref()
            .and_then(|it| last_verdict(out, &run.title, self.is_simulated(), it));
        self.plan.result.retest_of = earlier.as_ref().map(|it| it.started.clone());
        earlier
    }
}
