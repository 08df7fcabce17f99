#![doc = include_str!("../README.md")]

mod faults;
mod population;
mod trial;

use std::num::NonZero;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;

use twinbench_files::plain;
use twinbench_results::coverage::Coverage;
use twinbench_runner::Suite;
use twinbench_twin::{Site, Truth};

/// What to try on a suite.
#[non_exhaustive]
pub struct Study<'a> {
    suite: &'a Suite,
    truth: &'a Truth,
    stop: &'a AtomicBool,
    /// The faults to inject: at first, every one in every device that it fits.
    pub sites: Vec<Site>,
    /// Whether to search for the smallest size of each graded fault that is caught.
    pub finds_sizes: bool,
    /// The size of the population.
    pub twins: u32,
    /// Of the twin's noise, and of the population.
    pub seed: u64,
    /// At first, one for each core.
    pub threads: NonZero<usize>,
}

impl<'a> Study<'a> {
    /// Every fault at its default size, and no population. Setting `stop` ends it early.
    pub fn new(suite: &'a Suite, truth: &'a Truth, stop: &'a AtomicBool) -> Self {
        let threads = thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN);
        Self {
            suite,
            truth,
            stop,
            sites: truth.sites(),
            finds_sizes: false,
            twins: 0,
            seed: 1,
            threads,
        }
    }

    /// `progress` is told how many jobs are done, and of how many. The error is for the user.
    pub fn run(&self, progress: &(dyn Fn(usize, usize) + Sync)) -> Result<Coverage, String> {
        let blind_spots = self.blind_spots()?;
        if let Some(step) =
            self.first_trouble(self.suite, self.truth, self.seed).filter(|_| !self.is_stopped())
        {
            return Err(format!(
                "the healthy twin does not pass `{}` ({}), so no fault can be told from it; mend that first",
                plain(&step.name),
                trial::why(&step)
            ));
        }
        let (done, jobs) = (AtomicUsize::new(0), self.sites.len() + self.twins as usize);
        let count = || progress(done.fetch_add(1, Ordering::Relaxed) + 1, jobs);
        let trials = self.spread(self.sites.len(), &count, |index| {
            self.try_site(&self.sites[index], &blind_spots)
        });
        let twins = self.spread(self.twins as usize, &count, |number| self.try_twin(number as u64));
        if self.is_stopped() {
            return Err("the study was stopped".to_owned());
        }
        let population =
            (self.twins > 0).then(|| population::rates(&twins, self.truth.has_tolerances()));
        let mut coverage = Coverage::new(&self.suite.title, self.seed, trials, population);
        coverage.twin_fitted_to = self.truth.fitted_to().map(str::to_owned);
        Ok(coverage)
    }

    fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// Each job's answer, in the jobs' own order.
    fn spread<T: Send>(
        &self,
        jobs: usize,
        count: &(dyn Fn() + Sync),
        job: impl Fn(usize) -> T + Sync,
    ) -> Vec<T> {
        let next = AtomicUsize::new(0);
        let work = || {
            let indexes = std::iter::from_fn(|| Some(next.fetch_add(1, Ordering::Relaxed)));
            let indexes = indexes.take_while(|index| *index < jobs && !self.is_stopped());
            indexes.map(|index| (index, job(index))).inspect(|_| count()).collect::<Vec<_>>()
        };
        let mut answers = thread::scope(|scope| {
            let others = (1..self.threads.get().min(jobs))
                .filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok());
            let (others, mut answers) = (Vec::from_iter(others), work());
            for other in others {
                answers
                    .extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            answers
        });
        answers.sort_by_key(|(index, _)| *index);
        answers.into_iter().map(|(_, answer)| answer).collect()
    }
}
