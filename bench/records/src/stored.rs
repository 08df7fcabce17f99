//! Reads `result.json` files.

use std::fmt::{self, Display};
use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use twinbench_results::{FORMAT, Run};

use crate::disk::RESULT;
use crate::head;

/// A stored file that cannot be used, with the mend.
#[derive(Debug)]
pub struct Error(String);

impl Error {
    pub(crate) fn new(path: &Path, reason: impl Display, mend: &str) -> Self {
        Self(twinbench_results::safe(&format!("{}: {reason}; {mend}", path.display())))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

fn parse(folder: &Path, text: &str) -> Result<Run, Error> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let (path, text) = (folder.join(RESULT), text.trim_start_matches('\u{feff}'));
    let damaged = |error| Error::new(&path, error, "restore the file as the run wrote it");
    let run = serde_json::from_str::<Run>(text);
    if !run.as_ref().is_ok_and(|run| run.format == FORMAT) {
        // A later format need not parse as this one.
        let Version { format } = serde_json::from_str(text).map_err(damaged)?;
        if format != FORMAT {
            return Err(Error::new(&path, format!("it has format {format}"), "update twinbench"));
        }
    }
    Ok(found_in(folder, run.map_err(damaged)?))
}

/// The folder may have been moved since the run was stored.
fn found_in(folder: &Path, mut run: Run) -> Run {
    run.folder = Some(folder.display().to_string());
    run
}

/// The run that is kept in this folder.
pub fn read_run(folder: &Path) -> Result<Run, Error> {
    let path = folder.join(RESULT);
    let text = fs::read_to_string(&path)
        .map_err(|error| Error::new(&path, error, "give a run's folder"))?;
    parse(folder, &text)
}

/// The run without its steps. Reading only that much spares `history` an index.
pub fn read_head(folder: &Path) -> Result<Run, Error> {
    let file = File::open(folder.join(RESULT)).ok();
    let mut run = match file.and_then(|file| head::parse(BufReader::new(file))) {
        Some(run) if run.format == FORMAT => found_in(folder, run),
        // The whole reading passes over a byte-order mark, and words the errors.
        _ => read_run(folder)?,
    };
    run.steps = Vec::new();
    Ok(run)
}

/// The folders in a folder, by name.
pub fn folders_in(parent: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = fs::read_dir(parent)
        .map_err(|error| Error::new(parent, error, "give a folder in which runs are kept"))?;
    let mut folders: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    folders.retain(|path| path.is_dir());
    folders.sort();
    Ok(folders)
}

/// The run in a run's folder, or all the finished ones in a build's folder, oldest first.
pub fn read_runs(folder: &Path) -> Result<Vec<Run>, Error> {
    if folder.join(RESULT).exists() {
        return read_run(folder).map(|run| vec![run]);
    }
    let finished = folders_in(folder)?.into_iter().filter(|run| run.join(RESULT).exists());
    let mut runs = finished.map(|run| read_run(&run)).collect::<Result<Vec<_>, _>>()?;
    if runs.is_empty() {
        return Err(Error::new(folder, "it holds no finished run", "give a run or a build"));
    }
    crate::order::sort(&mut runs);
    Ok(runs)
}
