//! Fits a twin to a stored run, and compares the two.

mod twin_file;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use twinbench_files::Document;
use twinbench_files::rig::Rig;
use twinbench_results::{Diagnosis, Run, Step};
use twinbench_runner::{Finding, Host, Suite, VirtualOperator, Watcher};
use twinbench_twin::Truth;

use crate::error::shown;
use crate::{DEFAULT_SEED, Error, Job, Outcome, Procedures, Target, Unusable};
use crate::{keeping, stored, suites};

/// A comparison judges the twin, so it stays out of the records of the unit and of its build.
const BUILD: &str = "twin-fit";

/// A twin file with a run's measurements in it.
pub struct FittedTwin {
    document: Document,
    truth: Truth,
    findings: Vec<Finding>,
    suite: Suite,
    stored: Run,
    stored_in: PathBuf,
}

impl Job {
    /// Fits a twin to the run in `folder`. What the run did not measure comes from the twin file
    /// `base`, or else from the run's own twin file, or else from the rig file.
    pub fn fit_twin(folder: impl AsRef<Path>, base: Option<&Path>) -> Result<FittedTwin, Error> {
        Self::fit_twin_with(folder, base, &Procedures::built_in())
    }

    /// As [`Job::fit_twin`], for a suite with procedures of your own.
    pub fn fit_twin_with(
        folder: impl AsRef<Path>,
        base: Option<&Path>,
        procedures: &Procedures,
    ) -> Result<FittedTwin, Error> {
        let folder = folder.as_ref();
        let stored = stored::read_with_samples(folder)?;
        if !stored.checksums.contains_key("suite.toml") {
            return Err(Unusable::NoSuiteToFit.of(folder));
        }
        let mut suite =
            suites::read_for_rig(&folder.join("suite.toml"), &folder.join("rig.toml"), procedures)?;
        suite.steps.retain(|planned| stored.steps.iter().any(|step| step.name == planned.name()));
        let findings = suite.findings(&stored, folder).map_err(Error::Samples)?;
        if findings.is_empty() {
            return Err(Unusable::NothingToFit.of(folder));
        }
        let own_twin = stored.checksums.contains_key("twin.toml").then(|| folder.join("twin.toml"));
        let base = base.or(own_twin.as_deref()).map(Document::read).transpose()?;
        if let Some(base) = &base {
            Truth::parse(base, &suite.rig)?;
        }
        let origin = origin(folder, &stored);
        let text = twin_file::write(base.as_ref(), &suite.rig, &stored, &origin, &findings)
            .map_err(Error::CannotFit)?;
        let document = Document::new("the fitted twin.toml", &text);
        let truth = Truth::parse(&document, &suite.rig)?;
        Ok(FittedTwin { document, truth, findings, suite, stored, stored_in: folder.to_owned() })
    }
}

impl FittedTwin {
    /// The twin file.
    pub fn text(&self) -> &str {
        self.document.text()
    }

    /// Writes the twin file. An existing file is never overwritten.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        File::create_new(path)
            .and_then(|mut file| file.write_all(self.text().as_bytes()))
            .map_err(|cause| Error::CannotWriteTwin { path: path.to_owned(), cause })
    }

    /// About how long the comparison's replay takes on the twin's clock.
    pub fn duration_s(&self) -> f64 {
        self.suite.duration_s()
    }

    /// Replays the run on this twin, into a new folder under `out`, and compares their signals. A
    /// signal fails if it differs by more than the share `within` of its range.
    pub fn compare(
        &self,
        out: impl AsRef<Path>,
        within: Option<f64>,
        watcher: &mut dyn Watcher,
        stop: &AtomicBool,
    ) -> Result<Outcome, Error> {
        let title = format!("The twin against the rig: {}", self.stored.title);
        let mut result = Run::new(&title, &keeping::now());
        result.build = Some(BUILD.to_owned());
        result.rig = self.stored.rig.clone();
        result.answers = self.stored.answers.clone();
        result.on = Some(Target::Twin.to_string());
        result.seed = Some(DEFAULT_SEED);
        result.twin_fitted_to = Some(origin(&self.stored_in, &self.stored));
        let folder = keeping::make_folder(out.as_ref(), &mut result)?;
        keeping::keep_input(&folder, "twin.toml", &self.document)?;
        keeping::keep_input(&folder, "rig.toml", &self.suite.rig.document)?;
        keeping::seal(&folder, &mut result)?;

        // Noise would only add to the differences, so the twin plays without it.
        let quiet = self.truth.quiet().unrounded();
        let mut ready = Job::new(self.suite.without_limits()).truth(quiet).connect()?;
        *ready.result_mut() = result;
        let mut operator = VirtualOperator;
        let mut host = Host::new(&mut operator, watcher, stop);
        host.folder = Some(&folder);
        let mut result = ready.play(host)?;
        if stop.load(Ordering::Relaxed) {
            return Err(Error::Stopped);
        }
        result.steps = self.compare_steps(&result, folder.path(), within)?;
        result.notes.extend(caveats(&self.stored, &self.suite.rig, &self.findings));
        result.conclude();
        keeping::finish(result, Some(folder))
    }

    fn compare_steps(
        &self,
        replay: &Run,
        replay_in: &Path,
        within: Option<f64>,
    ) -> Result<Vec<Step>, Error> {
        let runs = [(&self.stored, self.stored_in.as_path()), (replay, replay_in)];
        let measured = self.stored.steps.iter().filter(|step| step.has_measured());
        let (used, unseen): (Vec<_>, Vec<_>) =
            measured.partition(|step| self.findings.iter().any(|it| it.step == step.name));
        let compare = |steps: Vec<&Step>| {
            let compared = steps
                .into_iter()
                .map(|step| self.suite.compare(&step.name, runs).map_err(Error::CannotCompare));
            // A step in which nothing moved has no signal with a range.
            compared
                .filter(|step| {
                    !step
                        .as_ref()
                        .is_ok_and(|step| step.measurements.is_empty() && step.diagnoses.is_empty())
                })
                .collect::<Result<Vec<_>, _>>()
        };
        let mut steps = compare(unseen)?;
        if steps.is_empty() {
            steps = compare(used)?;
            let message = "the run has no other step to compare, and a match here proves less; add a `track` or `verify-gauge` step";
            steps
                .iter_mut()
                .for_each(|step| step.warnings.push(Diagnosis::new("used-for-the-fit", message)));
        }
        for step in &mut steps {
            step.measurements.iter_mut().for_each(|it| it.max = within.map(|share| 100.0 * share));
            step.judge(self.suite.rule);
        }
        Ok(steps)
    }
}

/// What the new twin does not owe to the run, and what it owes to a fault.
fn caveats(stored: &Run, rig: &Rig, findings: &[Finding]) -> Vec<String> {
    let has = |key: String| findings.iter().any(|it| it.key == key);
    let motors = rig.axes.iter().map(|axis| &axis.name);
    let motors = motors.filter(|name| !has(format!("axis.{name}.resistance")));
    let gauges = rig.gauges.iter().map(|gauge| &gauge.name);
    let gauges = gauges.filter(|name| !has(format!("gauge.{name}.rated_output")));
    let unmeasured = stored.steps.iter().filter(|step| !step.has_measured()).map(|step| &step.name);
    let lists: [(&str, Vec<_>); 3] = [
        ("These motors and gauges were not fitted", motors.chain(gauges).collect()),
        ("These steps of the run measured nothing", unmeasured.collect()),
        ("The run had injected faults", stored.faults.iter().collect()),
    ];
    let caveat = |(lead, names): (&str, Vec<&String>)| {
        let names: Vec<_> = names.into_iter().map(String::as_str).collect();
        (!names.is_empty()).then(|| format!("{lead}: {}.", names.join(", ")))
    };
    lists.into_iter().filter_map(caveat).collect()
}

/// Such as `v1.2/20261225T090000Z`. A twin that was fitted to another twin says so.
fn origin(folder: &Path, run: &Run) -> String {
    let whole = folder.canonicalize().unwrap_or(folder.to_owned());
    let mut names: Vec<_> = whole.iter().rev().take(2).map(|name| shown(name.as_ref())).collect();
    names.reverse();
    names.join("/") + if run.simulated { " (simulated)" } else { "" }
}
