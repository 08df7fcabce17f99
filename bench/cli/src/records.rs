//! `report`, `diff` and `history`.

use std::collections::btree_map::{BTreeMap, Entry};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use serde_json::json;
use twinbench_files::Document;
use twinbench_records::{Comparison, Filter, check_unchanged, read_run, read_runs};
use twinbench_results::{FORMAT, Run};
use twinbench_runner::{Suite, file_name};

use crate::failure::{Failure, Outcome};
use crate::record::{self, DEFAULT_OUT};
use crate::terminal::{self, shown};

/// In the folder of a run that was judged again, the suite that gave its limits.
const LIMITS: &str = "limits.toml";

#[derive(Args)]
#[command(
    after_help = "Example:\n  twinbench report results/v1.2/20261225T090000Z --suite tighter.toml"
)]
pub struct Report {
    /// The run's folder
    run: PathBuf,
    /// A suite to take the limits and the decision rule from [default: the run's own]
    #[arg(long)]
    suite: Option<PathBuf>,
    /// Where the new run is kept, as DIR/<build>/<run>/
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
}

#[derive(Args)]
#[command(after_help = "It exits with 1 on a regression.

Examples:
  twinbench diff v1.2 v1.3
  twinbench diff results/v1.2/20261225T090000Z results/v1.2/20261226T090000Z")]
pub struct Diff {
    /// A run's folder, a build's folder, or a build's name
    before: PathBuf,
    /// The same, for the later side
    after: PathBuf,
    /// Where builds are looked for by name
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
}

#[derive(Args)]
#[command(after_help = "Example:\n  twinbench history --dut SN-1042")]
pub struct History {
    /// Only the runs of this unit
    #[arg(long, value_name = "SERIAL")]
    dut: Option<String>,
    /// Only the runs of this build
    #[arg(long, value_name = "ID")]
    build: Option<String>,
    /// Where runs are kept
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
}

impl Report {
    /// The suite that ran on a rig, and the one that gives the limits now. `demo` has several rigs.
    fn suites(&self, stored: &Run, rig: Option<&str>) -> Result<[Suite; 2], Failure> {
        let kept = |name: &str| {
            let names = [name.to_owned(), format!("{}/{name}", rig.unwrap_or_default())];
            let name = names.into_iter().find(|name| stored.checksums.contains_key(name))?;
            Some(self.run.join(name))
        };
        let (ran, rig) = kept("suite.toml").zip(kept("rig.toml")).ok_or_else(|| {
            Failure::usage(format!(
                "{} is not the run of a suite; repeat its `analyze` or `doctor` instead",
                shown(&self.run)
            ))
        })?;
        let limits = self.suite.clone().or(kept(LIMITS)).unwrap_or(ran.clone());
        let parse = |path: &Path| Suite::parse(Document::read(path)?, |_| Document::read(&rig));
        let mut limits = parse(&limits)?;
        stored
            .variant
            .iter()
            .try_for_each(|name| limits.choose_variant(name))
            .map_err(Failure::usage)?;
        Ok([parse(&ran)?, limits])
    }

    pub fn run(self, as_json: bool) -> Outcome {
        let stored = read_run(&self.run).map_err(Failure::usage)?;
        check_unchanged(&self.run, &stored).map_err(Failure::usage)?;
        let mut suites = BTreeMap::new();
        for rig in stored.steps.iter().map(|step| step.rig.as_deref()) {
            if self.suite.is_some() && stored.rig.as_deref() != rig {
                return Err(Failure::usage("--suite needs the run of one suite; leave it out"));
            }
            if let Entry::Vacant(place) = suites.entry(rig) {
                place.insert(self.suites(&stored, rig)?);
            }
        }
        let mut run = stored.clone();
        for (step, judged) in stored.steps.iter().zip(&mut run.steps) {
            let [ran, limits] = &suites[&step.rig.as_deref()];
            *judged = ran.judge_again(limits, &stored, step, &self.run).map_err(Failure::usage)?;
            run.decision_rule = limits.rule;
        }
        run.conclude();
        run.version = env!("CARGO_PKG_VERSION").to_owned();
        run.judged_from = stored.folder.clone();

        let folder = record::make_folder(&self.out, &mut run)?;
        for name in stored.checksums.keys() {
            folder.copy(&self.run.join(name), name).map_err(Failure::bench)?;
        }
        for [_, limits] in suites.values().filter(|_| self.suite.is_some()) {
            record::keep_inputs(&folder, "", &[(LIMITS, &limits.document)])?;
        }
        record::seal(&folder, &mut run)?;
        record::finish(run, Some(&folder), as_json)
    }
}

impl Diff {
    fn side(&self, given: &Path) -> Result<Vec<Run>, Failure> {
        let name = given.to_string_lossy();
        let build = self.out.join(file_name(&name));
        if given.is_dir() && (!build.is_dir() || given.components().count() > 1) {
            return read_runs(given).map_err(Failure::usage);
        }
        // Two builds' names can share a folder.
        let mut runs =
            if build.is_dir() { read_runs(&build).map_err(Failure::usage)? } else { Vec::new() };
        runs.retain(|run| run.build.as_deref() == Some(&name));
        if runs.is_empty() {
            return Err(Failure::usage(format!(
                "{} is neither a folder nor a build in {}; `twinbench history` lists the runs",
                shown(given),
                shown(&self.out)
            )));
        }
        Ok(runs)
    }

    pub fn run(self, as_json: bool) -> Outcome {
        let found = Comparison::new(&self.side(&self.before)?, &self.side(&self.after)?);
        if found.steps_compared == 0 {
            return Err(Failure::usage("the two have no step in common; give runs of one suite"));
        }
        if as_json {
            terminal::say_json(&format!("{:#}", json!(found)));
        } else {
            terminal::say(&twinbench_report::comparison(&found, terminal::paint));
        }
        Ok(ExitCode::from(u8::from(found.regression)))
    }
}

impl History {
    pub fn run(self, as_json: bool) -> Outcome {
        let mut filter = Filter::default();
        (filter.dut, filter.build) = (self.dut, self.build);
        let history =
            twinbench_records::History::find(&self.out, &filter).map_err(Failure::usage)?;
        history.unreadable.iter().for_each(|error| terminal::note(&format!("warning: {error}")));
        let path = self.out.join("history.html");
        // An archive that cannot be written to can still be searched.
        let page = std::fs::write(&path, twinbench_report::history_page(&history))
            .inspect_err(|error| {
                terminal::note(&format!("warning: cannot write {}: {error}", shown(&path)))
            })
            .map(|()| path)
            .ok();
        if as_json {
            let entry = |run: &Run| {
                json!({
                    "folder": run.folder, "started": run.started, "verdict": run.verdict,
                    "simulated": run.simulated, "unfinished": run.unfinished, "title": run.title, "rig": run.rig,
                    "build": run.build, "dut": run.dut, "judged_from": run.judged_from,
                })
            };
            let runs: Vec<_> = history.runs.iter().map(entry).collect();
            let page = page.map(|path| path.display().to_string());
            terminal::say_json(&format!(
                "{:#}",
                json!({ "format": FORMAT, "runs": runs, "page": page })
            ));
        } else if history.runs.is_empty() {
            terminal::say(&format!("No run in {} matches.", shown(&self.out)));
        } else {
            terminal::say(&twinbench_report::history_text(&history));
            page.inspect(|path| terminal::say(&format!("Trends: {}", shown(path))));
        }
        Ok(ExitCode::SUCCESS)
    }
}
