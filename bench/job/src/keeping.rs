//! Keeps a run in its folder.

use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use twinbench_files::Document;
use twinbench_results::{KeptTraces, Run};
use twinbench_runner::{RunFolder, Suite, file_name};

use crate::{Error, Outcome, build_id};

/// Where a run is kept, and what it is filed under.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Keeping {
    /// The run goes in `OUT/<build>/<run>/`. Without this, nothing is written.
    pub out: Option<PathBuf>,
    /// For a run that is kept, by default `$TWINBENCH_BUILD`, CI's commit, `git describe` or `local`.
    pub build: Option<String>,
    /// The serial number of the unit under test.
    pub dut: Option<String>,
    /// The lot that the unit belongs to.
    pub lot: Option<String>,
    /// Whom certificates are for.
    pub customer: Option<String>,
    /// Who runs it.
    pub operator: Option<String>,
    /// The room's temperature.
    pub temperature_c: Option<f64>,
    /// The room's relative humidity.
    pub humidity_percent: Option<f64>,
    /// Which steps' raw samples are kept.
    pub traces: KeptTraces,
}

impl Keeping {
    /// The record of a run that starts now.
    pub(crate) fn begin(&self, title: &str) -> Run {
        let mut run = Run::new(title, &now());
        // Finding the build may start Git, which a study of a thousand runs cannot wait for.
        run.build = self.build.clone().or_else(|| self.out.is_some().then(build_id::find));
        run.dut = self.dut.clone();
        (run.customer, run.operator) = (self.customer.clone(), self.operator.clone());
        (run.ambient_temperature_c, run.ambient_humidity_percent) =
            (self.temperature_c, self.humidity_percent);
        run.lot = self.lot.clone();
        run.kept_traces = self.traces;
        run
    }
}

pub fn now() -> String {
    format!("{:.0}", Timestamp::now())
}

pub fn make_folder(out: &Path, run: &mut Run) -> Result<RunFolder, Error> {
    twinbench_records::place_last(out, run);
    let folder = RunFolder::create(out, run.build.as_deref().unwrap_or_default(), &run.started)
        .map_err(Error::CannotMakeFolder)?;
    run.folder = Some(folder.path().display().to_string());
    Ok(folder)
}

pub fn keep_input(folder: &RunFolder, name: &str, document: &Document) -> Result<(), Error> {
    folder.write(name, document.text()).map_err(Error::CannotWrite)
}

/// Keeps the pictures and the models that a suite and its rig name, with `prefix` before their names.
pub fn keep_companions(folder: &RunFolder, prefix: &str, suite: &Suite) -> Result<(), Error> {
    for file in suite.companions() {
        folder
            .write_bytes(&format!("{prefix}{}", file.kept_name()), &file.bytes)
            .map_err(Error::CannotWrite)?;
    }
    Ok(())
}

/// Notes the checksum of every file that the folder holds so far.
pub fn seal(folder: &RunFolder, run: &mut Run) -> Result<(), Error> {
    run.checksums = twinbench_records::checksums(folder.path())
        .map_err(|cause| Error::CannotReadBack { folder: folder.path().to_owned(), cause })?;
    Ok(())
}

/// Writes the reports, if there is a folder. A full disk does not lose the result.
pub fn finish(mut run: Run, folder: Option<RunFolder>) -> Result<Outcome, Error> {
    let Some(folder) = folder else { return Ok(Outcome::new(run, None)) };
    let written = write_reports(&mut run, &folder);
    let path = folder.is_in_place().then(|| folder.path().to_owned());
    if path.is_none() {
        run.folder = None;
    }
    let outcome = Outcome::new(run, path);
    match written {
        Ok(()) => Ok(outcome),
        Err(cause) => Err(Error::Unreported { outcome: Box::new(outcome), cause }),
    }
}

/// The result comes last: until it is written, the run counts as unfinished.
fn write_reports(run: &mut Run, folder: &RunFolder) -> io::Result<()> {
    for step in run.steps.iter_mut().filter(|step| step.calibration.is_some()) {
        step.certificate = Some(format!("certificates/{}.html", file_name(&step.name)));
        step.digital_certificate = Some(format!("certificates/{}.xml", file_name(&step.name)));
    }

    folder.write("report.txt", &twinbench_report::text(run))?;
    folder.write("junit.xml", &twinbench_report::junit(run))?;
    folder.write("report.html", &twinbench_report::html(run))?;
    for step in &run.steps {
        let page = step.certificate.as_ref().zip(twinbench_report::certificate(run, step));
        let digital =
            step.digital_certificate.as_ref().zip(twinbench_report::digital_certificate(run, step));
        for (name, text) in page.into_iter().chain(digital) {
            folder.write(name, &text)?;
        }
    }
    folder.write_result(run)
}
