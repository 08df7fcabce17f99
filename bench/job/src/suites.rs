//! The one place where suites are read.

use std::path::Path;

use twinbench_files::{Document, FileError};
use twinbench_fixtures::Fixture;
use twinbench_runner::{Procedures, Suite};

/// A suite file, and the rig file that it names.
pub fn read(path: &Path, procedures: &Procedures) -> Result<Suite, FileError> {
    Suite::read_with(path, procedures)
}

/// A suite file with this rig file, whichever it names. A run's folder has its own copy of the rig's.
pub fn read_for_rig(path: &Path, rig: &Path, procedures: &Procedures) -> Result<Suite, FileError> {
    let suite = Document::read(path)?;
    let is_kept = path.parent() == rig.parent();
    with_kept_rig(if is_kept { suite.kept_in_a_run() } else { suite }, rig, procedures)
}

pub fn with_kept_rig(
    suite: Document,
    rig: &Path,
    procedures: &Procedures,
) -> Result<Suite, FileError> {
    Suite::parse_with(suite, |_| Ok(Document::read(rig)?.kept_in_a_run()), procedures)
}

/// A built-in rig's suite and its twin file.
pub fn built_in(files: &Fixture) -> Result<(Suite, Document), FileError> {
    let document = |name: &str, text| {
        Document::new(format!("{}/{name}", files.name), text).with_companions(files.companions)
    };
    let rig = |_: &Path| Ok(document("rig.toml", files.rig));
    let suite =
        Suite::parse_with(document("suite.toml", files.suite), rig, &Procedures::built_in())?;
    Ok((suite, document("twin.toml", files.twin)))
}

/// The doctor's suite has none: it is made from the rig file.
pub fn has_own_file(suite: &Suite) -> bool {
    suite.document.text() != suite.rig.document.text()
}
