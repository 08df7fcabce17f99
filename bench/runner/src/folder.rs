//! The folder in which a run is kept.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use twinbench_files::plain;
use twinbench_results::Run;

const LONGEST_NAME_BYTES: usize = 64;
const MOST_RUNS_A_SECOND: u32 = 10_000;

/// A user's text as one harmless part of a path.
pub fn file_name(text: &str) -> String {
    let keep = |letter: char| {
        if letter.is_alphanumeric() || "-_.".contains(letter) { letter } else { '_' }
    };
    let name: String = text.chars().map(keep).collect();
    let name = name[..name.floor_char_boundary(LONGEST_NAME_BYTES)].trim_end_matches('.');
    if name.is_empty() || name.starts_with(['.', '-']) {
        format!("_{name}")
    } else {
        name.to_owned()
    }
}

/// Adds the path, and the mend, to an error.
pub(crate) fn cannot_write(path: &Path, error: &io::Error) -> io::Error {
    let path = plain(&path.display().to_string());
    let message =
        format!("cannot write {path}: {error}; check the folder's permissions and free space");
    io::Error::new(error.kind(), message)
}

/// Makes a new name outlast a power cut, where the system can.
pub(crate) fn sync_name(path: &Path) {
    let _ = path.parent().map(|parent| fs::File::open(parent)?.sync_all());
}

/// Writes a file whole or not at all, with the folders above it.
pub(crate) fn write_whole(path: &Path, text: &str) -> io::Result<()> {
    let draft = path.with_added_extension("part");
    let write = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut file = fs::File::create(&draft)?;
        file.write_all(text.as_bytes())?;
        file.sync_data()?;
        fs::rename(&draft, path).map(|()| sync_name(path))
    };
    write()
        .inspect_err(|_| drop(fs::remove_file(&draft)))
        .map_err(|error| cannot_write(path, &error))
}

/// `OUT/<build>/<run>/`. No two runs ever share one.
#[derive(Debug)]
pub struct RunFolder {
    path: PathBuf,
    /// The system lets go of it when the program dies.
    _lock: Option<fs::File>,
}

impl RunFolder {
    /// Takes an existing folder, unless its run is still going on.
    pub fn open(path: &Path) -> io::Result<Self> {
        // Not every system can lock a folder, and there the rig's own lock must do.
        let lock = fs::File::open(path).ok();
        if let Some(Err(fs::TryLockError::WouldBlock)) = lock.as_ref().map(fs::File::try_lock) {
            let shown = plain(&path.display().to_string());
            return Err(io::Error::other(format!(
                "the run in {shown} is still going on; stop it first"
            )));
        }
        Ok(Self { path: path.to_owned(), _lock: lock })
    }

    /// Writes `result.json`, whole or not at all.
    pub fn write_result(&self, run: &Run) -> io::Result<()> {
        self.write("result.json", &(serde_json::to_string_pretty(run)? + "\n"))
    }

    /// Makes a new folder, named after `started`.
    pub fn create(out: &Path, build: &str, started: &str) -> io::Result<Self> {
        let parent = out.join(file_name(build));
        fs::create_dir_all(&parent).map_err(|error| cannot_write(&parent, &error))?;
        let stem = file_name(&started.replace(['-', ':'], ""));
        let mut attempt = 1;
        loop {
            let name = if attempt == 1 { stem.clone() } else { format!("{stem}-{attempt}") };
            let path = parent.join(name);
            match fs::create_dir(&path) {
                Ok(()) => {
                    sync_name(&path);
                    return Self::open(&path);
                }
                Err(error)
                    if error.kind() == ErrorKind::AlreadyExists && attempt < MOST_RUNS_A_SECOND =>
                {
                    attempt += 1;
                }
                Err(error) => return Err(cannot_write(&path, &error)),
            }
        }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Copies a file into it.
    pub fn copy(&self, from: &Path, relative: &str) -> io::Result<()> {
        let path = self.path.join(relative);
        let copied =
            path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::copy(from, &path));
        copied.map(drop).map_err(|error| cannot_write(&path, &error))
    }

    /// Writes one of its files, whole or not at all.
    pub fn write(&self, relative: &str, text: &str) -> io::Result<()> {
        write_whole(&self.path.join(relative), text)
    }
}

#[cfg(test)]
mod tests {
    use super::file_name;

    #[test]
    fn no_text_names_another_folder() {
        let names = ["../../etc", "..", "", "feature/x y", "-rf", "größe\0"].map(file_name);
        assert_eq!(names, ["_.._.._etc", "_", "_", "feature_x_y", "_-rf", "größe_"]);
        assert_eq!(file_name(&"é".repeat(99)).len(), 64);
    }
}
