//! Finds stored runs, and follows each measurement through them.

use std::collections::BTreeMap;
use std::path::Path;

use twinbench_results::{Measurement, Run};

use crate::selection::{Filter, Selection, are_judged_last};
use crate::stored::{self, Error};

/// Trends cover this many of the newest runs.
const MOST_IN_TRENDS: usize = 200;

/// The runs that were found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct History {
    /// Oldest first, and without their steps.
    pub runs: Vec<Run>,
    /// What chose them.
    pub filter: Filter,
    /// Each measurement that has limits, through the newest 200 runs. A run that was judged again
    /// is in them once, as it was judged last.
    pub trends: Vec<Trend>,
    /// The folders that hold no readable result, such as those of runs that were cut off.
    pub unreadable: Vec<Error>,
}

/// One measurement through the runs. Simulated and real values are never in one trend.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trend {
    /// The rig's name.
    pub rig: Option<String>,
    /// The step's name.
    pub step: String,
    /// Whether the values come from a twin.
    pub simulated: bool,
    /// Each run's place in [`History::runs`], and what it measured. There is at least one.
    pub points: Vec<(usize, Measurement)>,
}

impl History {
    /// Searches `OUT/<build>/<run>/`.
    pub fn find(out: &Path, filter: &Filter) -> Result<Self, Error> {
        let Selection { runs, unreadable } = Selection::all(out, filter)?;
        let mut history = Self { runs, filter: filter.clone(), trends: Vec::new(), unreadable };
        history.follow_trends();
        Ok(history)
    }

    fn follow_trends(&mut self) {
        let mut trends = BTreeMap::<_, Vec<(usize, Measurement)>>::new();
        let first = self.runs.len().saturating_sub(MOST_IN_TRENDS);
        let counts = are_judged_last(&self.runs);
        for (place, head) in self.runs.iter().enumerate().skip(first).filter(|it| counts[it.0]) {
            let read = stored::read_run(Path::new(head.folder.as_deref().unwrap_or_default()));
            let run = read.map_err(|error| self.unreadable.push(error)).unwrap_or_default();
            for step in run.steps {
                for it in step.measurements.into_iter().filter(|it| it.value.is_some()) {
                    let (rig, name) = (step.rig.clone(), step.name.clone());
                    let key = (run.simulated, rig, name, it.name.clone(), it.unit.clone());
                    trends.entry(key).or_default().push((place, it));
                }
            }
        }
        trends.retain(|_, points| points.iter().any(|(_, it)| it.is_limited()));
        let trend = |((simulated, rig, step, _, _), points)| Trend { rig, step, simulated, points };
        self.trends = trends.into_iter().map(trend).collect();
    }
}
