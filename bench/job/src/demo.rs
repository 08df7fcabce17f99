//! Every built-in suite on its twin, side by side, as one run.

mod relay;

use std::num::NonZero;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, PoisonError};
use std::thread;

use twinbench_results::{Run, Verdict};
use twinbench_runner::{Host, RunFolder, VirtualOperator, Watcher};

use crate::ready::Plan;
use crate::{Error, Job, Keeping, Outcome, Target, keeping};
use relay::Relay;

/// Every built-in suite on its twin, as one run.
///
/// The result, and the order in which the watcher hears of the steps, do not depend on the threads.
#[must_use = "nothing happens until it is run"]
pub struct Demo {
    plans: Vec<Plan>,
    seed: u64,
    keeping: Keeping,
    threads: NonZero<usize>,
}

impl Demo {
    /// `seed` seeds the twins' noise.
    pub fn new(seed: u64, keeping: Keeping) -> Result<Self, Error> {
        let rigs = twinbench_fixtures::ALL.iter();
        let plans = rigs.map(|files| Job::built_in(files.name)?.seed(seed).plan());
        let threads = thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN);
        Ok(Self { plans: plans.collect::<Result<_, _>>()?, seed, keeping, threads })
    }

    /// How many rigs run at once, in place of one for each core.
    pub fn threads(mut self, threads: NonZero<usize>) -> Self {
        self.threads = threads;
        self
    }

    /// About how long it takes on the twins' clocks, one after another.
    pub fn duration_s(&self) -> f64 {
        self.plans.iter().map(|plan| plan.suite.duration_s()).sum()
    }

    /// Runs it. Setting `stop` aborts it.
    pub fn run(self, watcher: &mut dyn Watcher, stop: &AtomicBool) -> Result<Outcome, Error> {
        let mut whole = self.keeping.begin("Every built-in suite");
        whole.on = Some(Target::Twin.to_string());
        whole.seed = Some(self.seed);
        whole.simulated = true;
        let folder = self.make_folder(&mut whole)?;

        let mut waiting = Vec::new();
        let mut listeners = Vec::new();
        for mut plan in self.plans {
            plan.result = whole.clone();
            let part = folder.as_ref().map(|folder| folder.part(&plan.suite.rig.name));
            let (relay, listener) = relay::open();
            listeners.push((plan.suite.rig.name.clone(), listener));
            waiting.push((plan, part, relay));
        }
        let threads = self.threads.get().min(waiting.len());
        let waiting = Mutex::new(waiting.into_iter());
        let next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = || {
            while let Some((plan, part, mut relay)) = next() {
                let result = play(plan, part.as_ref(), &mut relay, stop);
                relay.end(result);
            }
        };
        thread::scope(|scope| {
            let started =
                (0..threads).flat_map(|_| thread::Builder::new().spawn_scoped(scope, work));
            if started.count() == 0 {
                work();
            }
            for (rig, listener) in listeners {
                let part = listener.follow(watcher)?;
                whole.decision_rule = part.decision_rule;
                whole.steps.extend(part.steps);
                whole.notes.extend(part.notes);
                whole.checksums.extend(part.checksums);
                if let Some(folder) = &folder {
                    // If the disk fails here, it fails for the reports too, and they say so.
                    let _ = keep_unfinished(folder, &mut whole).and_then(|()| folder.absorb(&rig));
                }
            }
            Ok::<_, Error>(())
        })?;
        whole.conclude();
        keeping::finish(whole, folder)
    }

    fn make_folder(&self, whole: &mut Run) -> Result<Option<RunFolder>, Error> {
        let Some(out) = &self.keeping.out else { return Ok(None) };
        let folder = keeping::make_folder(out, whole)?;
        for plan in &self.plans {
            plan.keep_inputs(&folder, &format!("{}/", plan.suite.rig.name))?;
        }
        keeping::seal(&folder, whole)?;
        keep_unfinished(&folder, whole).map_err(Error::CannotWrite)?;
        Ok(Some(folder))
    }
}

fn play(
    plan: Plan,
    folder: Option<&RunFolder>,
    relay: &mut Relay,
    stop: &AtomicBool,
) -> Result<Run, Error> {
    let mut operator = VirtualOperator;
    let mut host = Host::new(&mut operator, relay, stop);
    host.folder = folder;
    plan.connect()?.play(host)
}

/// Leaves the run in its folder as it would stand if the program died now.
fn keep_unfinished(folder: &RunFolder, whole: &mut Run) -> std::io::Result<()> {
    whole.conclude();
    whole.verdict = Verdict::Aborted;
    whole.unfinished = true;
    folder.write_result(whole)
}
