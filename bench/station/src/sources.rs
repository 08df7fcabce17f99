//! Finds the suites that a station offers.

use std::fs;
use std::path::{Path, PathBuf};

use twinbench_files::Document;
use twinbench_job::{Error, Job, Procedures};
use twinbench_results::safe;

/// Where a suite comes from.
pub enum Source {
    File(PathBuf),
    BuiltIn(&'static str),
}

impl Source {
    pub fn id(&self) -> String {
        match self {
            Self::File(path) => safe(&path.display().to_string()),
            Self::BuiltIn(rig) => (*rig).to_owned(),
        }
    }

    pub fn open(&self, procedures: &Procedures) -> Result<Job, Error> {
        match self {
            Self::File(path) => Job::open_with(path, procedures),
            Self::BuiltIn(rig) => Job::built_in(rig),
        }
    }
}

/// These files and the suites in these folders, or else those in the working directory.
pub fn files(given: &[PathBuf]) -> Vec<Source> {
    let here = [PathBuf::from(".")];
    let given = if given.is_empty() { &here } else { given };
    let expand =
        |path: &PathBuf| if path.is_dir() { suites_in(path, 1) } else { vec![path.clone()] };
    given.iter().flat_map(expand).map(Source::File).collect()
}

/// The files with `[[step]]` tables in a folder, and in the folders just below it.
fn suites_in(folder: &Path, depth: u32) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    let is_suite = |path: &Path| {
        let is_toml = path.is_file()
            && path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
        is_toml
            && Document::read(path)
                .is_ok_and(|file| file.text().to_lowercase().contains("[[step]]"))
    };
    let found = paths.into_iter().flat_map(|path| match depth {
        1.. if path.is_dir() => suites_in(&path, depth - 1),
        _ => Vec::from_iter(
            is_suite(&path).then(|| path.strip_prefix(".").unwrap_or(&path).to_owned()),
        ),
    });
    found.collect()
}
