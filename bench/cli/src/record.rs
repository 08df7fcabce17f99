//! The flags that say how a run is kept, and what is printed when it ends.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use twinbench_job::details::filled;
use twinbench_job::{Error, KeptTraces, Verdict};

use crate::failure::{Failure, Outcome};
use crate::terminal;

pub const DEFAULT_OUT: &str = "results";

#[derive(Args)]
pub struct Keeping {
    /// Where runs are kept, as DIR/<build>/<run>/ [default: results; `analyze` keeps nothing without it]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The build that the run belongs to [default: $TWINBENCH_BUILD, CI's commit, `git describe` or local]
    #[arg(long, value_name = "ID")]
    build: Option<String>,
    /// The serial number of the unit under test
    #[arg(long, value_name = "SERIAL", value_parser = serial)]
    dut: Option<String>,
}

fn serial(text: &str) -> Result<String, &'static str> {
    filled(text).ok_or("a serial number cannot be empty; give one, or leave --dut out")
}

impl Keeping {
    /// With no folder, unless `--out` was given.
    pub fn as_given(&self) -> twinbench_job::Keeping {
        let mut keeping = twinbench_job::Keeping::default();
        keeping.out = self.out.clone();
        keeping.build = self.build.clone();
        keeping.dut = self.dut.clone();
        keeping
    }

    pub fn out(&self) -> &Path {
        self.out.as_deref().unwrap_or(Path::new(DEFAULT_OUT))
    }

    pub fn always_kept(&self) -> twinbench_job::Keeping {
        let mut keeping = self.as_given();
        keeping.out.get_or_insert(DEFAULT_OUT.into());
        keeping
    }
}

#[derive(Args)]
pub struct Traces {
    /// Which steps keep their raw samples, which `report` and `twin fit` need; an unfinished step always does
    #[arg(long, value_name = "WHICH", default_value = "all", ignore_case = true)]
    traces: Which,
}

#[derive(Clone, Copy, ValueEnum)]
enum Which {
    All,
    Failed,
    None,
}

impl Traces {
    pub fn kept(&self) -> KeptTraces {
        match self.traces {
            Which::All => KeptTraces::All,
            Which::Failed => KeptTraces::Failed,
            Which::None => KeptTraces::None,
        }
    }
}

/// Prints the result, even if the disk had no room for its reports.
pub fn show(ended: Result<twinbench_job::Outcome, Error>, as_json: bool) -> Outcome {
    let (outcome, unwritten) = match ended {
        Ok(outcome) => (outcome, None),
        Err(Error::Unreported { outcome, cause }) => (*outcome, Some(cause)),
        Err(error) => return Err(error.into()),
    };
    let run = outcome.result();
    let folder = outcome.folder().filter(|_| unwritten.is_none());
    let report = folder.map(|folder| {
        let line =
            |what: &str, file: &str| format!("{what}: {}", terminal::shown(&folder.join(file)));
        let files = Vec::from_iter(run.steps.iter().filter_map(|step| step.certificate.as_deref()));
        let certificates = match files[..] {
            [] => String::new(),
            [only] => line("Certificate", only) + "\n",
            _ => line("Certificates", "certificates") + "\n",
        };
        certificates + &line("Report", "report.html")
    });
    if as_json {
        // Every key of a run is a string, so this cannot fail.
        terminal::say_json(&serde_json::to_string_pretty(run).unwrap_or_default());
        report.inspect(|line| terminal::note(line));
    } else {
        let gap = if run.on.is_some() { "\n" } else { "" };
        let summary = twinbench_report::summary(run, terminal::paint) + &report.unwrap_or_default();
        terminal::say(&format!("{gap}{}", summary.trim_end()));
    }
    if let Some(cause) = unwritten {
        return Err(Failure::bench(cause));
    }
    Ok(ExitCode::from(match run.verdict {
        Verdict::Pass => 0,
        Verdict::Fail => 1,
        Verdict::Error | Verdict::Skipped => 3,
        Verdict::Inconclusive => 4,
        Verdict::Aborted => 130,
    }))
}
