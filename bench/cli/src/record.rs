//! Keeps a run in its folder, and shows it.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use jiff::Timestamp;
use twinbench_files::Document;
use twinbench_results::{Run, Verdict};
use twinbench_runner::{RunFolder, file_name};

use crate::failure::{Failure, Outcome};
use crate::{build_id, terminal};

pub const DEFAULT_OUT: &str = "results";

#[derive(Args)]
pub struct Keeping {
    /// Where runs are kept, as DIR/<build>/<run>/ [default: results; `analyze` keeps nothing without it]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// The build that the run belongs to [default: $TWINBENCH_BUILD, CI's commit, `git describe` or local]
    #[arg(long, value_name = "ID")]
    build: Option<String>,
    /// The serial number of the unit under test
    #[arg(long, value_name = "SERIAL")]
    dut: Option<String>,
}

impl Keeping {
    pub fn begin(&self, title: &str) -> Run {
        let mut run = Run::new(title, &now());
        run.build = Some(self.build.clone().unwrap_or_else(build_id::find));
        run.dut = self.dut.clone();
        run
    }

    pub fn out(&self) -> &Path {
        self.out.as_deref().unwrap_or(Path::new(DEFAULT_OUT))
    }
}

pub fn now() -> String {
    format!("{:.0}", Timestamp::now())
}

pub fn make_folder(out: &Path, run: &mut Run) -> Result<RunFolder, Failure> {
    twinbench_records::place_last(out, run);
    let folder = RunFolder::create(out, run.build.as_deref().unwrap_or_default(), &run.started)
        .map_err(|error| Failure::usage(format!("{error}, or give another --out")))?;
    run.folder = Some(folder.path().display().to_string());
    Ok(folder)
}

/// Copies input files into the run's folder, each under its name there.
pub fn keep_inputs(
    folder: &RunFolder,
    prefix: &str,
    inputs: &[(&str, &Document)],
) -> Result<(), Failure> {
    let keep = |(name, document): &(&str, &Document)| {
        folder.write(&format!("{prefix}{name}"), document.text())
    };
    inputs.iter().try_for_each(keep).map_err(Failure::bench)
}

/// Notes the checksum of every file that the folder holds so far.
pub fn seal(folder: &RunFolder, run: &mut Run) -> Result<(), Failure> {
    let unreadable = |error| {
        Failure::bench(format!(
            "cannot read {} back: {error}; check the disk",
            terminal::shown(folder.path())
        ))
    };
    run.checksums = twinbench_records::checksums(folder.path()).map_err(unreadable)?;
    Ok(())
}

fn json(run: &Run) -> String {
    // Every key of a run is a string, so this cannot fail.
    serde_json::to_string_pretty(run).unwrap_or_default()
}

/// The result comes last: until it is written, the run counts as unfinished.
pub fn write_reports(run: &mut Run, folder: &RunFolder) -> io::Result<()> {
    for step in run.steps.iter_mut().filter(|step| step.calibration.is_some()) {
        step.certificate = Some(format!("certificates/{}.html", file_name(&step.name)));
    }

    folder.write("report.txt", &twinbench_report::text(run))?;
    folder.write("junit.xml", &twinbench_report::junit(run))?;
    folder.write("report.html", &twinbench_report::html(run))?;
    for step in &run.steps {
        if let Some((name, page)) =
            step.certificate.as_ref().zip(twinbench_report::certificate(run, step))
        {
            folder.write(name, &page)?;
        }
    }
    folder.write_result(run)
}

/// Writes the reports and prints the result, which is printed even if the disk is full.
pub fn finish(mut run: Run, folder: Option<&RunFolder>, as_json: bool) -> Outcome {
    let written = folder.map_or(Ok(()), |folder| write_reports(&mut run, folder));
    if folder.is_some_and(|folder| !folder.is_in_place()) {
        run.folder = None;
    }
    let report = folder.filter(|_| written.is_ok()).map(|folder| folder.path().join("report.html"));
    let report = report.map(|path| format!("Report: {}", terminal::shown(&path)));
    if as_json {
        terminal::say_json(&json(&run));
        report.inspect(|line| terminal::note(line));
    } else {
        let gap = if run.on.is_some() { "\n" } else { "" };
        let summary =
            twinbench_report::summary(&run, terminal::paint) + &report.unwrap_or_default();
        terminal::say(&format!("{gap}{}", summary.trim_end()));
    }
    written.map_err(Failure::bench)?;
    Ok(ExitCode::from(match run.verdict {
        Verdict::Pass => 0,
        Verdict::Fail => 1,
        Verdict::Error | Verdict::Skipped => 3,
        Verdict::Inconclusive => 4,
        Verdict::Aborted => 130,
    }))
}
