//! `twin fit`.

mod twin_file;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use twinbench_files::Document;
use twinbench_files::quantity::{Positive, Ratio};
use twinbench_files::rig::Rig;
use twinbench_link::Session;
use twinbench_records::{check_unchanged, read_run};
use twinbench_results::{Diagnosis, Run, Step};
use twinbench_runner::{Finding, Host, RunFolder, Suite, VirtualOperator};
use twinbench_twin::{Truth, Twin, TwinLink};

use crate::failure::{Failure, Outcome};
use crate::progress::Progress;
use crate::record::{self, DEFAULT_OUT};
use crate::screen::Screen;
use crate::signals::Signals;
use crate::terminal::{self, shown};
use crate::twin::DEFAULT_SEED;

/// A comparison judges the twin, so it stays out of the records of the unit and of its build.
const BUILD: &str = "twin-fit";

#[derive(Args)]
#[command(after_help = "The new twin.toml and its report go in a new run folder. Examples:
  twinbench twin fit results/v1.2/20261225T090000Z
  twinbench twin fit results/v1.2/20261225T090000Z --twin twin.toml --write fitted.toml --within 2%")]
pub struct Fit {
    /// The folder of a run that identified motors, homed axes or calibrated gauges
    run: PathBuf,
    /// A twin file for what the run did not measure [default: the run's own, or else the rig file's values]
    #[arg(long, value_name = "FILE")]
    twin: Option<PathBuf>,
    /// Also write the new twin file here; an existing file is never overwritten
    #[arg(long, value_name = "FILE")]
    write: Option<PathBuf>,
    /// Fail if a signal differs by more than this share of its range, such as 2%
    #[arg(long, value_name = "SHARE")]
    within: Option<Positive<Ratio>>,
    /// Where the new run is kept, as DIR/twin-fit/<run>/
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
}

impl Fit {
    pub fn run(self, as_json: bool) -> Outcome {
        let stored = read_run(&self.run).map_err(Failure::usage)?;
        check_unchanged(&self.run, &stored).map_err(Failure::usage)?;
        let refuse = |reason: &str| Err(Failure::usage(format!("{} {reason}", shown(&self.run))));
        if !stored.checksums.contains_key("suite.toml") {
            return refuse("is not the run of one suite; give a folder that `twinbench run` made");
        }
        let kept = |name: &str| Document::read(&self.run.join(name));
        let mut suite = Suite::parse(kept("suite.toml")?, |_| kept("rig.toml"))?;
        suite.steps.retain(|planned| stored.steps.iter().any(|step| step.name == planned.name()));
        let findings = suite.findings(&stored, &self.run).map_err(Failure::usage)?;
        if findings.is_empty() {
            return refuse(
                "measured no motor, switch or gauge; give a run in which an `identify-motor`, `check-motors`, `home` or `calibrate-gauge` step got to its end",
            );
        }
        let own_twin =
            stored.checksums.contains_key("twin.toml").then(|| self.run.join("twin.toml"));
        let base = self.twin.clone().or(own_twin).map(|path| Document::read(&path)).transpose()?;
        base.iter().try_for_each(|base| Truth::parse(base, &suite.rig).map(drop))?;
        let origin = origin(&self.run, &stored);
        let text = twin_file::write(base.as_ref(), &suite.rig, &stored, &origin, &findings)
            .map_err(Failure::usage)?;
        let fitted = Document::new("the fitted twin.toml", &text);
        let truth = Truth::parse(&fitted, &suite.rig)?;
        if let Some(path) = &self.write {
            File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes())).map_err(
                |error| {
                    Failure::usage(format!(
                        "cannot write {}: {error}; give a new file to --write",
                        shown(path)
                    ))
                },
            )?;
        }

        let mut run =
            Run::new(&format!("The twin against the rig: {}", stored.title), &record::now());
        (run.build, run.rig) = (Some(BUILD.to_owned()), stored.rig.clone());
        (run.on, run.seed, run.twin_fitted_to) =
            (Some("twin".to_owned()), Some(DEFAULT_SEED), Some(origin));
        let (signals, folder) = (Signals::catch()?, record::make_folder(&self.out, &mut run)?);
        record::keep_inputs(
            &folder,
            "",
            &[("twin.toml", &fitted), ("rig.toml", &suite.rig.document)],
        )?;
        record::seal(&folder, &mut run)?;
        replay(&suite, &truth, &folder, &signals, &mut run)?;
        if let Some(status) = signals.exit_code() {
            return Ok(status);
        }
        run.steps =
            self.compare(&suite, [(&stored, &self.run), (&run, folder.path())], &findings)?;
        run.notes.extend(caveats(&stored, &suite.rig, &findings));
        run.conclude();
        let status = record::finish(run, Some(&folder), as_json)?;
        terminal::note(&format!(
            "The fitted twin: {}",
            shown(&self.write.unwrap_or(folder.path().join("twin.toml")))
        ));
        Ok(status)
    }

    fn compare(
        &self,
        suite: &Suite,
        runs: [(&Run, &Path); 2],
        findings: &[Finding],
    ) -> Result<Vec<Step>, Failure> {
        let measured = runs[0].0.steps.iter().filter(|step| step.has_measured());
        let (used, unseen): (Vec<_>, Vec<_>) =
            measured.partition(|step| findings.iter().any(|it| it.step == step.name));
        let compare = |steps: Vec<&Step>| {
            let compared = steps
                .into_iter()
                .map(|step| suite.compare(&step.name, runs).map_err(Failure::bench));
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
            step.measurements
                .iter_mut()
                .for_each(|it| it.max = self.within.map(|share| 100.0 * share.si()));
            step.judge(suite.rule);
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

/// Noise would only add to the differences, so the twin plays without it.
fn replay(
    suite: &Suite,
    truth: &Truth,
    folder: &RunFolder,
    signals: &Signals,
    run: &mut Run,
) -> Result<(), Failure> {
    let twin = Twin::new(&truth.quiet().unrounded(), DEFAULT_SEED);
    let mut session = Session::open(Box::new(TwinLink::new(twin)))?;
    let (screen, operator) = (Screen::open(), &mut VirtualOperator);
    let mut progress = Progress::new(&screen, suite.duration_s(), false).without_verdicts();
    let mut host = Host::new(operator, &mut progress, &signals.stop);
    host.folder = Some(folder);
    let played = suite.without_limits().run(&mut session, &mut host, run);
    screen.close();
    Ok(played?)
}
