//! The folder in which a run is kept.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use twinbench_files::plain;
use twinbench_results::Run;

use crate::journal;

const RESULT: &str = "result.json";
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

/// The error for a part of a run's record that is no longer as the run left it.
pub(crate) fn tampered(path: &Path) -> io::Error {
    let path = plain(&path.display().to_string());
    io::Error::other(format!(
        "{path} was deleted, moved or changed during the run; put it back and resume, or start a new run"
    ))
}

/// Whether `found` describes the file that is `open`, as far as this system tells.
pub(crate) fn is_same_file(found: &fs::Metadata, open: &fs::File) -> bool {
    #[cfg(unix)]
    let identity = |file: &fs::Metadata| {
        use std::os::unix::fs::MetadataExt;
        (file.dev(), file.ino())
    };
    #[cfg(not(unix))]
    let identity = |file: &fs::Metadata| file.is_dir();
    open.metadata().is_ok_and(|own| identity(&own) == identity(found))
}

/// What tells a closed file from another in its place.
#[derive(Debug, PartialEq)]
struct Mark {
    bytes: u64,
    modified: Option<SystemTime>,
}

impl Mark {
    fn of(path: &Path) -> io::Result<Self> {
        let found = fs::metadata(path).map_err(|_| tampered(path))?;
        Ok(Self { bytes: found.len(), modified: found.modified().ok() })
    }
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
    lock: Option<fs::File>,
    /// The files that are complete, and must stay as they are while the run goes on.
    watched: Mutex<BTreeMap<PathBuf, Mark>>,
    /// Comes before the names of the result and the journal. It is empty, except in a part.
    prefix: String,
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
        Ok(Self { path: path.to_owned(), lock, watched: Mutex::default(), prefix: String::new() })
    }

    /// The same folder, for one of several suites that run at once. Their steps' names must differ.
    /// Its result so far and its journal stay in the folder `name` until [`Self::absorb`].
    pub fn part(&self, name: &str) -> Self {
        Self {
            path: self.path.clone(),
            lock: self.lock.as_ref().and_then(|lock| lock.try_clone().ok()),
            watched: Mutex::default(),
            prefix: format!("{}/", file_name(name)),
        }
    }

    /// Adds the journal of a part that has ended to the folder's own, and deletes the part's result.
    pub fn absorb(&self, name: &str) -> io::Result<()> {
        let part = self.path.join(file_name(name));
        let absorb = || {
            let lines = part.join(journal::NAME);
            if lines.exists() {
                let whole = self.path.join(journal::NAME);
                let mut whole = fs::File::options().create(true).append(true).open(whole)?;
                whole.write_all(&fs::read(&lines)?)?;
                fs::remove_file(lines)?;
            }
            fs::remove_file(part.join(RESULT))
        };
        absorb().map_err(|error| cannot_write(&part, &error))
    }

    /// The folder that holds the journal.
    pub(crate) fn journal_folder(&self) -> PathBuf {
        if self.prefix.is_empty() { self.path.clone() } else { self.path.join(&self.prefix) }
    }

    /// Writes `result.json`, whole or not at all.
    pub fn write_result(&self, run: &Run) -> io::Result<()> {
        self.write(&format!("{}{RESULT}", self.prefix), &(serde_json::to_string_pretty(run)? + "\n"))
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

    /// Whether its path still leads to it.
    pub fn is_in_place(&self) -> bool {
        let is_ours = |found| self.lock.as_ref().is_none_or(|open| is_same_file(&found, open));
        fs::metadata(&self.path).is_ok_and(is_ours)
    }

    /// Reports if it, or a complete file in it, has been deleted, moved or changed.
    pub(crate) fn check(&self) -> io::Result<()> {
        self.check_in_place()?;
        self.watched().iter().try_for_each(|(path, mark)| {
            if Mark::of(path)? == *mark { Ok(()) } else { Err(tampered(path)) }
        })
    }

    pub(crate) fn check_in_place(&self) -> io::Result<()> {
        if self.is_in_place() { Ok(()) } else { Err(tampered(&self.path)) }
    }

    /// Has [`Self::check`] look after one of its files, unless it does so already.
    pub(crate) fn watch(&self, relative: &str) -> io::Result<()> {
        let path = self.path.join(relative);
        let mark = Mark::of(&path)?;
        self.watched().entry(path).or_insert(mark);
        Ok(())
    }

    /// Deletes one of its files. One that will not go takes up room, and does no other harm.
    pub(crate) fn delete(&self, relative: &str) {
        let path = self.path.join(relative);
        self.watched().remove(&path);
        let _ = fs::remove_file(path);
    }

    fn watched(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Mark>> {
        self.watched.lock().unwrap_or_else(PoisonError::into_inner)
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
        self.check_in_place()?;
        let path = self.path.join(relative);
        self.watched().remove(&path);
        write_whole(&path, text)?;
        self.watch(relative)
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
