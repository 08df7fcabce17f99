//! Chooses stored runs, and reads them in order.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::{fmt, thread};

use twinbench_results::Run;

use crate::disk::RESULT;
use crate::order;
use crate::stored::{self, Error};

/// Each thread reads so many runs at a time, which bounds the memory.
const RUNS_AT_A_TIME: usize = 32;
const MOST_THREADS: usize = 4;

/// Which runs are wanted. The default is all.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    /// The serial number of the unit under test, or of a gauge.
    pub dut: Option<String>,
    /// Whether any part of that number will do, in any letter case.
    pub is_search: bool,
    /// The build.
    pub build: Option<String>,
    /// The suite's title.
    pub suite: Option<String>,
    /// The lot.
    pub lot: Option<String>,
    /// The first and the last day, in UTC.
    pub days: [Option<jiff::civil::Date>; 2],
}

/// Such as "serial number SN-1, lot L-4".
impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [since, until] = self.days.map(|day| day.map(|day| day.to_string()));
        let serial = if self.is_search { "serial numbers with" } else { "serial number" };
        let parts = [
            (serial, &self.dut),
            ("build", &self.build),
            ("suite", &self.suite),
            ("lot", &self.lot),
            ("the days from", &since),
            ("the days up to", &until),
        ];
        let parts = parts.iter().filter_map(|(name, it)| Some(format!("{name} {}", it.as_ref()?)));
        let text = Vec::from_iter(parts).join(", ");
        f.write_str(if text.is_empty() { "all runs" } else { &text })
    }
}

impl Filter {
    fn admits(&self, run: &Run) -> bool {
        let is_serial = |wanted: &str, own: &str| {
            let (wanted, own) = (wanted.trim(), own.trim());
            if self.is_search {
                own.to_lowercase().contains(&wanted.to_lowercase())
            } else {
                own == wanted
            }
        };
        let has_serial = |wanted: &String| {
            run.dut.iter().chain(run.serials.values()).any(|own| is_serial(wanted, own))
        };
        let day = || run.started.split('T').next()?.parse().ok();
        let [since, until] = self.days;
        self.dut.as_ref().is_none_or(has_serial)
            && [(&self.build, &run.build), (&self.lot, &run.lot)]
                .iter()
                .all(|(wanted, own)| wanted.is_none() || wanted == own)
            && self.suite.as_ref().is_none_or(|title| *title == run.title)
            && (since.is_none() || day() >= since)
            && (until.is_none() || day() <= until)
    }
}

/// The runs that a filter admits.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// Oldest first, and without their steps.
    pub runs: Vec<Run>,
    /// The folders that hold no readable result.
    pub unreadable: Vec<Error>,
}

/// A run's build, and the last part of a path to its folder. Either system's separator may end the rest.
fn place(run: &Run, folder: &str) -> (Option<String>, String) {
    (run.build.clone(), folder.rsplit(['/', '\\']).next().unwrap_or_default().to_owned())
}

/// For each run, whether no later one has judged its samples again.
pub(crate) fn are_judged_last(runs: &[Run]) -> Vec<bool> {
    let (mut origins, mut seen) = (HashMap::new(), HashSet::new());
    let origin_of = |run: &Run| {
        let own = place(run, run.folder.as_deref().unwrap_or_default());
        let source = run.judged_from.as_deref().map_or(own.clone(), |folder| place(run, folder));
        let origin = origins.get(&source).cloned().unwrap_or(source);
        origins.insert(own, origin.clone());
        (run.started.clone(), origin)
    };
    let origins = Vec::from_iter(runs.iter().map(origin_of));
    let mut are_last = Vec::from_iter(origins.into_iter().rev().map(|origin| seen.insert(origin)));
    are_last.reverse();
    are_last
}

impl Selection {
    /// Searches `OUT/<build>/<run>/`. A run that was judged again is there once, as it was judged last.
    pub fn find(out: &Path, filter: &Filter) -> Result<Self, Error> {
        let mut found = Self::all(out, filter)?;
        let mut counts = are_judged_last(&found.runs).into_iter();
        found.runs.retain(|_| counts.next().unwrap_or(true));
        Ok(found)
    }

    pub(crate) fn all(out: &Path, filter: &Filter) -> Result<Self, Error> {
        let mut found = Self::default();
        for build in stored::folders_in(out)? {
            let folders = stored::folders_in(&build).map_err(|error| found.unreadable.push(error));
            for folder in folders.unwrap_or_default() {
                match stored::read_head(&folder) {
                    Ok(run) => found.runs.extend(Some(run).filter(|run| filter.admits(run))),
                    Err(error) if folder.join(RESULT).exists() => found.unreadable.push(error),
                    Err(_) => found.unreadable.push(Error::new(
                        &folder,
                        "this run has not finished",
                        "its samples so far are in traces/",
                    )),
                }
            }
        }
        order::sort(&mut found.runs);
        Ok(found)
    }

    /// Hands over each run with its steps, oldest first, until `take` fails. One that cannot be read
    /// is added to [`unreadable`](Self::unreadable).
    pub fn read_each<E>(&mut self, take: impl FnMut(Run) -> Result<(), E>) -> Result<(), E> {
        self.read_each_as(|run| run, take)
    }

    /// The same for what `make` makes of each, which it does on the threads that read.
    pub(crate) fn read_each_as<T: Send, E>(
        &mut self,
        make: impl Fn(Run) -> T + Sync,
        mut take: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        let read = |heads: &[Run]| {
            Vec::from_iter(heads.iter().map(|head| {
                stored::read_run(Path::new(head.folder.as_deref().unwrap_or_default())).map(&make)
            }))
        };
        for heads in self.runs.chunks(threads * RUNS_AT_A_TIME) {
            let runs = thread::scope(|scope| {
                let readers = Vec::from_iter(
                    heads.chunks(RUNS_AT_A_TIME).map(|heads| scope.spawn(|| read(heads))),
                );
                Vec::from_iter(readers.into_iter().flat_map(|it| {
                    it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                }))
            });
            for run in runs {
                match run {
                    Ok(run) => take(run)?,
                    Err(error) => self.unreadable.push(error),
                }
            }
        }
        Ok(())
    }
}
