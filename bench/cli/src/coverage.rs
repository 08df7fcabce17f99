//! `coverage`.

use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use twinbench_coverage::Study;
use twinbench_job::{DEFAULT_SEED, Job, Procedures, TwinChoice};
use twinbench_results::Verdict;
use twinbench_runner::file_name;

use crate::failure::{Failure, Outcome};
use crate::record::DEFAULT_OUT;
use crate::screen::Screen;
use crate::signals::Signals;
use crate::terminal::{self, shown};

#[derive(Args)]
#[command(
    after_help = "It exits with 1 if a fault escapes, or a harmless one raises a false alarm. Examples:
  twinbench coverage suite.toml
  twinbench coverage suite.toml --quick
  twinbench coverage suite.toml --fault gauge-hysteresis --twins 0"
)]
pub struct Coverage {
    /// The suite file
    suite: PathBuf,
    /// Try only this fault, in every device that it fits or in one; may be given again
    #[arg(long = "fault", value_name = "NAME[@DEVICE]")]
    faults: Vec<String>,
    /// The size of the population [default: 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=100_000))]
    twins: Option<u32>,
    /// Only inject each fault once: no search for sizes, and no population unless --twins is given
    #[arg(long)]
    quick: bool,
    /// Exit with 0 whatever is found
    #[arg(long)]
    report_only: bool,
    /// The product variant, whose limits replace the general ones
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// How many threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// The twin file [default: twin.toml, beside the rig file]
    #[arg(long, value_name = "FILE")]
    twin: Option<PathBuf>,
    /// Seeds the noise and the population
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,
    /// Where the report goes, as DIR/<rig>-<suite>-coverage.html and .json
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
}

impl Coverage {
    pub fn run(self, procedures: &Procedures, as_json: bool) -> Outcome {
        let mut suite = Job::open_with(&self.suite, procedures)?.suite().clone();
        self.variant
            .iter()
            .try_for_each(|name| suite.choose_variant(name))
            .map_err(Failure::usage)?;
        let mut twin = TwinChoice::default();
        twin.file = self.twin.clone();
        let truth = twin.truth(&suite.rig)?;
        let signals = Signals::catch()?;
        let mut study = Study::new(&suite, &truth, &signals.stop);
        if !self.faults.is_empty() {
            let sites = self
                .faults
                .iter()
                .map(|fault| truth.find_sites(fault))
                .collect::<Result<Vec<_>, _>>();
            let chosen = sites.map_err(Failure::usage)?.concat();
            study.sites.retain(|site| {
                chosen
                    .iter()
                    .any(|it| (it.fault.name, &it.device) == (site.fault.name, &site.device))
            });
        }
        study.finds_sizes = !self.quick;
        study.twins = self.twins.unwrap_or(if self.quick { 0 } else { 100 });
        study.seed = self.seed;
        study.threads = self.jobs.unwrap_or(study.threads);
        let unwritable = |error| {
            Failure::usage(format!(
                "cannot write in {}: {error}; give another --out",
                shown(&self.out)
            ))
        };
        std::fs::create_dir_all(&self.out).map_err(unwritable)?;

        let screen = Screen::open();
        let found = study.run(&|done, jobs| {
            screen.share(done as f64 / jobs as f64);
            screen.status(format!("{done} of {jobs}"));
            // A log has no bar.
            if 10 * done / jobs > 10 * (done - 1) / jobs {
                screen.line(format!("{done} of {jobs} runs are done"));
            }
        });
        screen.clear();
        if let Some(status) = signals.exit_code() {
            return Ok(status);
        }
        let found = found.map_err(Failure::usage)?;
        let stem = self.suite.file_stem().unwrap_or_default().to_string_lossy();
        let page = self.out.join(format!(
            "{}-{}-coverage{}.html",
            file_name(&suite.rig.name),
            file_name(&stem),
            // A look at a few faults must not replace a whole study.
            if self.faults.is_empty() { "" } else { "-part" }
        ));
        let mut json = serde_json::json!(found);
        json["page"] = page.display().to_string().into();
        let written = std::fs::write(&page, twinbench_report::coverage_page(&found))
            .and_then(|()| std::fs::write(page.with_extension("json"), format!("{json:#}\n")));
        if as_json {
            terminal::say_json(&format!("{json:#}"));
        } else {
            terminal::say(&format!(
                "{}\nReport: {}",
                twinbench_report::coverage_text(&found, terminal::paint),
                shown(&page)
            ));
        }
        written.map_err(unwritable)?;
        Ok(ExitCode::from(u8::from(found.verdict != Verdict::Pass && !self.report_only)))
    }
}
