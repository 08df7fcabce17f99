//! `export` and `stats`.

use std::io::stdout;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use jiff::civil::Date;
use serde_json::json;
use twinbench_records::{Filter, Selection};
use twinbench_results::FORMAT;

use crate::failure::{Failure, Outcome};
use crate::record::DEFAULT_OUT;
use crate::terminal::{self, shown};

#[derive(Args)]
struct Choice {
    /// Only the runs of this unit or gauge
    #[arg(long, value_name = "SERIAL")]
    dut: Option<String>,
    /// Only the runs of this build
    #[arg(long, value_name = "ID")]
    build: Option<String>,
    /// Only the runs of the suite with this title
    #[arg(long, value_name = "TITLE")]
    suite: Option<String>,
    /// Only the runs of this lot
    #[arg(long, value_name = "NAME")]
    lot: Option<String>,
    /// Only the runs from this day on, in UTC, such as 2026-03-01
    #[arg(long, value_name = "DAY")]
    since: Option<Date>,
    /// Only the runs up to and on this day
    #[arg(long, value_name = "DAY")]
    until: Option<Date>,
    /// Where runs are kept
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
}

#[derive(Args)]
#[command(after_help = "Example:\n  twinbench export --lot L-0412 > lot.csv")]
pub struct Export {
    #[command(flatten)]
    choice: Choice,
    /// CSV with a row for each measurement, or OpenHTF's JSON record with a line for each run
    #[arg(long, default_value = "csv", ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Csv,
    Openhtf,
}

#[derive(Args)]
#[command(after_help = "Example:\n  twinbench stats --since 2026-03-01")]
pub struct Stats {
    #[command(flatten)]
    choice: Choice,
}

impl Choice {
    fn find(&self) -> Result<Selection, Failure> {
        let mut filter = Filter::default();
        (filter.dut, filter.build) = (self.dut.clone(), self.build.clone());
        (filter.suite, filter.lot) = (self.suite.clone(), self.lot.clone());
        filter.days = [self.since, self.until];
        Selection::find(&self.out, &filter).map_err(Failure::usage)
    }

    fn remark(&self, selection: &Selection) {
        selection.unreadable.iter().for_each(|error| terminal::note(&format!("warning: {error}")));
        if selection.runs.is_empty() {
            terminal::note(&format!("No run in {} matches.", shown(&self.out)));
        }
    }
}

impl Export {
    pub fn run(self, as_json: bool) -> Outcome {
        let mut selection = self.choice.find()?;
        terminal::remember(match self.format {
            Format::Csv if !as_json => selection.write_csv(stdout().lock()),
            _ => selection.write_openhtf(stdout().lock()),
        });
        self.choice.remark(&selection);
        Ok(ExitCode::SUCCESS)
    }
}

impl Stats {
    pub fn run(self, as_json: bool) -> Outcome {
        let mut selection = self.choice.find()?;
        let suites = twinbench_runner::analyze::production(&mut selection);
        self.choice.remark(&selection);
        let page = twinbench_report::production_page(&suites, &selection.unreadable);
        let page = crate::records::write_page(self.choice.out.join("stats.html"), &page);
        if as_json {
            let page = page.map(|path| path.display().to_string());
            terminal::say_json(&format!(
                "{:#}",
                json!({ "format": FORMAT, "suites": suites, "page": page })
            ));
        } else if !suites.is_empty() {
            terminal::say(&twinbench_report::production_text(&suites));
            page.inspect(|path| terminal::say(&format!("Charts: {}", shown(path))));
        }
        Ok(ExitCode::SUCCESS)
    }
}
