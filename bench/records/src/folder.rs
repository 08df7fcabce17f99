//! The folder in which a run is kept.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use twinbench_results::Run;
use twinbench_text::plain;

use crate::disk::{
    JOURNAL, RESULT, cannot_write, file_name, is_same_file, sync_name, tampered, write_whole,
};

const MOST_RUNS_A_SECOND: u32 = 10_000;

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
            let lines = part.join(JOURNAL);
            if lines.exists() {
                let whole = self.path.join(JOURNAL);
                let mut whole = fs::File::options().create(true).append(true).open(whole)?;
                whole.write_all(&fs::read(&lines)?)?;
                fs::remove_file(lines)?;
            }
            fs::remove_file(part.join(RESULT))
        };
        absorb().map_err(|error| cannot_write(&part, &error))
    }

    /// The folder that holds the journal.
    #[doc(hidden)]
    pub fn journal_folder(&self) -> PathBuf {
        if self.prefix.is_empty() { self.path.clone() } else { self.path.join(&self.prefix) }
    }

    /// Writes `result.json`, whole or not at all.
    pub fn write_result(&self, run: &Run) -> io::Result<()> {
        self.write(
            &format!("{}{RESULT}", self.prefix),
            &(serde_json::to_string_pretty(run)? + "\n"),
        )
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
    #[doc(hidden)]
    pub fn check(&self) -> io::Result<()> {
        self.check_in_place()?;
        self.watched().iter().try_for_each(|(path, mark)| {
            if Mark::of(path)? == *mark { Ok(()) } else { Err(tampered(path)) }
        })
    }

    #[doc(hidden)]
    pub fn check_in_place(&self) -> io::Result<()> {
        if self.is_in_place() { Ok(()) } else { Err(tampered(&self.path)) }
    }

    /// Has [`Self::check`] look after one of its files, unless it does so already.
    #[doc(hidden)]
    pub fn watch(&self, relative: &str) -> io::Result<()> {
        let path = self.path.join(relative);
        let mark = Mark::of(&path)?;
        self.watched().entry(path).or_insert(mark);
        Ok(())
    }

    /// Deletes one of its files. One that will not go takes up room, and does no other harm.
    #[doc(hidden)]
    pub fn delete(&self, relative: &str) {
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
        self.write_bytes(relative, text.as_bytes()).map(drop)
    }

    /// The same for any content. Returns its checksum.
    pub fn write_bytes(&self, relative: &str, bytes: &[u8]) -> io::Result<u32> {
        self.check_in_place()?;
        let path = self.path.join(relative);
        self.watched().remove(&path);
        write_whole(&path, bytes)?;
        self.watch(relative).map(|()| crc32fast::hash(bytes))
    }
}
