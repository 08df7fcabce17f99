//! `report`, `diff` and `history`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use serde_json::json;
use twinbench_job::{Job, Procedures};
use twinbench_records::{Comparison, Filter, read_runs};
use twinbench_results::{FORMAT, Run};
use twinbench_runner::file_name;

use crate::failure::{Failure, Outcome};
use crate::record::{self, DEFAULT_OUT};
use crate::terminal::{self, shown};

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
    /// Only the runs of this unit or gauge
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
    pub fn run(self, procedures: &Procedures, as_json: bool) -> Outcome {
        let mut again = Job::judge_again_with(&self.run, procedures)?.out(self.out);
        if let Some(suite) = self.suite {
            again = again.suite(suite);
        }
        record::show(again.run(), as_json)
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
        let page =
            write_page(self.out.join("history.html"), &twinbench_report::history_page(&history));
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

/// An archive that cannot be written to can still be searched.
pub fn write_page(path: PathBuf, page: &str) -> Option<PathBuf> {
    let warn =
        |error: &_| terminal::note(&format!("warning: cannot write {}: {error}", shown(&path)));
    std::fs::write(&path, page).inspect_err(warn).ok().map(|()| path)
}
