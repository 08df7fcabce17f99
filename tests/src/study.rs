//! Runs the real procedures on randomly drawn twins, and compares what they report with the truth.

mod gauge;
mod motor;
mod real_motor;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::AtomicBool;

pub use gauge::gauge_trial;
pub use motor::motor_trial;
pub use real_motor::{Sensor, real_motor_trial};
use twinbench_files::Document;
use twinbench_fixtures::Fixture;
use twinbench_job::Job;
use twinbench_results::{Run, Step, Verdict};
use twinbench_runner::{Host, RunFolder, Suite, Unwatched, VirtualOperator};
use twinbench_twin::Truth;

/// How good the instruments' gains are.
#[derive(Clone, Copy, PartialEq)]
pub enum Gains {
    /// Exact, and declared so.
    Ideal,
    /// Anywhere within their declared tolerances.
    Tolerated,
}

/// A step, and the true value of some of its measurements.
pub type Trial = (Step, Vec<(&'static str, f64)>);

/// One quantity over many trials.
#[derive(Default)]
pub struct Tally {
    covered: usize,
    errors: Vec<f64>,
    trials: usize,
}

impl Tally {
    /// The share of the 95 % intervals that held the truth. A null counts as a miss.
    pub fn coverage(&self) -> f64 {
        self.covered as f64 / self.trials as f64
    }

    /// The relative error that 95 % of the trials stayed within.
    pub fn error_95(&self) -> f64 {
        let mut errors = self.errors.clone();
        errors.sort_by(f64::total_cmp);
        errors.get((self.trials * 95).div_ceil(100) - 1).copied().unwrap_or(f64::INFINITY)
    }
}

/// Runs a trial for each seed.
pub fn study<T: Copy>(
    trial: fn(u64, T) -> Trial,
    kind: T,
    seeds: Range<u64>,
) -> BTreeMap<&'static str, Tally> {
    let mut tallies = BTreeMap::<_, Tally>::new();
    for seed in seeds {
        let (step, truths) = trial(seed, kind);
        assert!(step.diagnoses.is_empty(), "seed {seed}: {:?}", step.diagnoses);
        for (name, truth) in truths {
            let (found, tally) =
                (step.measurement(name).unwrap(), tallies.entry(name).or_default());
            tally.trials += 1;
            if let Some((value, width)) = found.value.zip(found.uncertainty) {
                tally.covered += usize::from((value - truth).abs() <= width);
                tally.errors.push((value / truth - 1.0).abs());
            }
        }
    }
    tallies
}

struct Dice(fastrand::Rng);

impl Dice {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.0.f64()
    }

    /// A declared tolerance, and an error within it.
    fn gain(&mut self, gains: Gains, tolerance: f64) -> (f64, f64) {
        let tolerance = if gains == Gains::Ideal { 0.0 } else { tolerance };
        (tolerance, self.between(-tolerance, tolerance))
    }
}

fn run_step([rig, twin, step]: [&str; 3], seed: u64, folder: Option<&RunFolder>) -> Step {
    let document = |text: &str| Document::new("study.toml", &format!("format = 1\n{text}"));
    let suite = Suite::parse(document(step), |_| Ok(document(rig)))
        .unwrap_or_else(|error| panic!("{error}"));
    let truth = Truth::parse(&document(twin), &suite.rig).unwrap_or_else(|error| panic!("{error}"));
    play(&suite, &truth, seed, folder).steps.remove(0)
}

/// A built-in rig's suite, and its twin.
pub fn built_in(files: &Fixture) -> (Suite, Truth) {
    let rig = |_: &_| Ok(Document::new("rig.toml", files.rig));
    let suite = Suite::parse(Document::new("suite.toml", files.suite), rig).unwrap();
    let truth = Truth::parse(&Document::new("twin.toml", files.twin), &suite.rig).unwrap();
    (suite, truth)
}

/// What went wrong for each seed on which a healthy twin does not pass, or has a diagnosis.
pub fn false_alarms(files: &Fixture, seeds: Range<u64>) -> Vec<String> {
    let (suite, truth) = built_in(files);
    let alarm = |seed| {
        let is_troubled = |step: &Step| step.verdict != Verdict::Pass || !step.diagnoses.is_empty();
        let step = play(&suite, &truth, seed, None).steps.into_iter().find(is_troubled)?;
        let missed =
            Vec::from_iter(step.measurements.iter().filter(|it| it.verdict > Verdict::Pass));
        Some(format!("seed {seed}, {}: {missed:?} {:?}", step.name, step.diagnoses))
    };
    seeds.filter_map(alarm).collect()
}

/// Runs a suite on a twin, in this process.
pub fn play(suite: &Suite, truth: &Truth, seed: u64, folder: Option<&RunFolder>) -> Run {
    let mut ready = Job::new(suite.clone()).truth(truth.clone()).seed(seed).connect().unwrap();
    // Calibrations carry the date, and tests compare whole steps.
    ready.result_mut().started = "2026-01-01T00:00:00Z".to_owned();
    let (mut operator, mut watcher, stop) = (VirtualOperator, Unwatched, AtomicBool::new(false));
    let mut host = Host::new(&mut operator, &mut watcher, &stop);
    host.folder = folder;
    ready.play(host).unwrap()
}
