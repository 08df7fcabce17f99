//! Adds to a file on a thread, so that a slow disk cannot hold the rig up.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender, TrySendError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::disk::{cannot_write, is_same_file, sync_name, tampered};

/// A minute of a live rig's samples. A twin that outruns the disk can simply wait for it.
const MOST_WAITING_JOBS: usize = 240;
const MOST_WAITING_JOBS_OF_A_TWIN: usize = 4;
/// The disk is waited for in many short turns, so that a pause of the whole program uses up only one.
const DISK_PATIENCE_TURNS: u32 = 60_000;
const TURN: Duration = Duration::from_millis(1);
const SYNC_EVERY: Duration = Duration::from_secs(1);
/// A file that is given nothing is looked at this often.
const IDLE_CHECK_EVERY: Duration = Duration::from_millis(250);

/// How the samples come, which decides how they are written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    /// Someone follows the run and is told what is kept, so that must outlast a power cut.
    pub is_followed: bool,
    pub can_wait_for_disk: bool,
}

/// How much a file holds, and the CRC-32 of that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Seal {
    pub bytes: u64,
    pub crc: u32,
}

impl Seal {
    pub fn add(&mut self, bytes: &[u8]) {
        let mut sum = crc32fast::Hasher::new_with_initial(self.crc);
        sum.update(bytes);
        *self = Self { bytes: self.bytes + bytes.len() as u64, crc: sum.finalize() };
    }
}

/// A seal that comes when the disk has everything before it.
pub struct Receipt(Result<Seal, Receiver<io::Result<Seal>>>);

impl Receipt {
    pub fn ready(seal: Seal) -> Self {
        Self(Ok(seal))
    }

    pub fn wait(self) -> io::Result<Seal> {
        self.0.or_else(|coming| {
            let mut turns = (0..DISK_PATIENCE_TURNS).map(|_| coming.recv_timeout(TURN));
            let answer = turns.find(|turn| !matches!(turn, Err(RecvTimeoutError::Timeout)));
            answer.and_then(Result::ok).unwrap_or_else(|| Err(stalled()))
        })
    }
}

fn stalled() -> io::Error {
    io::Error::other("the disk takes no more; check it and its free space")
}

type Writing = Box<dyn FnOnce(&mut Vec<u8>) + Send>;

enum Job {
    Write(Writing),
    Seal(Sender<io::Result<Seal>>),
}

pub struct Appender {
    path: PathBuf,
    pace: Pace,
    has_failed: Arc<AtomicBool>,
    running: Option<(SyncSender<Job>, JoinHandle<io::Result<Seal>>)>,
}

impl Appender {
    /// `held` is what the file holds already.
    pub fn open(path: &Path, held: Seal, pace: Pace) -> io::Result<Self> {
        let (sender, jobs) = mpsc::sync_channel(if pace.can_wait_for_disk {
            MOST_WAITING_JOBS_OF_A_TWIN
        } else {
            MOST_WAITING_JOBS
        });
        let own = path.to_owned();
        let has_failed = Arc::new(AtomicBool::new(false));
        let thread_has_failed = Arc::clone(&has_failed);
        let thread = thread::Builder::new().spawn(move || {
            let sealed = append(&own, held, pace, &jobs);
            // Until it is closed, so that no receipt is left without the reason.
            if let Err(error) = &sealed {
                thread_has_failed.store(true, Ordering::Relaxed);
                for job in jobs {
                    if let Job::Seal(answer) = job {
                        let _ = answer.send(Err(io::Error::other(error.to_string())));
                    }
                }
            }
            sealed
        })?;
        Ok(Self { path: path.to_owned(), pace, has_failed, running: Some((sender, thread)) })
    }

    /// `writing` makes the bytes, on the thread. An error may be that of an earlier write.
    pub fn add(&mut self, writing: impl FnOnce(&mut Vec<u8>) + Send + 'static) -> io::Result<()> {
        self.send(Job::Write(Box::new(writing)))
    }

    pub fn seal(&mut self) -> io::Result<Receipt> {
        let (answer, coming) = mpsc::channel();
        self.send(Job::Seal(answer)).map(|()| Receipt(Err(coming)))
    }

    /// Reports if a write has failed, or the file is no longer in its place.
    pub fn check(&mut self) -> io::Result<()> {
        if self.has_failed.load(Ordering::Relaxed) { self.close().map(drop) } else { Ok(()) }
    }

    /// Waits until everything is on the disk.
    pub fn close(&mut self) -> io::Result<Seal> {
        let failed = || cannot_write(&self.path, &io::Error::other("an earlier write failed"));
        let (sender, thread) = self.running.take().ok_or_else(failed)?;
        drop(sender);
        let mut turns = 0..DISK_PATIENCE_TURNS;
        while !thread.is_finished() {
            turns.next().ok_or_else(stalled)?;
            thread::sleep(TURN);
        }
        thread.join().unwrap_or_else(|_| Err(failed()))
    }

    fn send(&mut self, mut job: Job) -> io::Result<()> {
        self.check()?;
        let mut turns = 0..if self.pace.can_wait_for_disk { DISK_PATIENCE_TURNS } else { 0 };
        while let Some((sender, _)) = &self.running {
            match sender.try_send(job) {
                Ok(()) => return Ok(()),
                Err(TrySendError::Full(refused)) => job = refused,
                Err(TrySendError::Disconnected(_)) => break,
            }
            let behind = io::Error::other("the disk is a minute behind");
            turns.next().ok_or_else(|| cannot_write(&self.path, &behind))?;
            thread::sleep(TURN);
        }
        self.close().map(drop)
    }
}

/// An open file, which goes on taking bytes even when its name has been deleted.
struct Growing<'a> {
    path: &'a Path,
    file: File,
    seal: Seal,
}

impl Growing<'_> {
    fn check_in_place(&self) -> io::Result<()> {
        let is_ours = |found: fs::Metadata| {
            found.len() == self.seal.bytes && is_same_file(&found, &self.file)
        };
        if fs::metadata(self.path).is_ok_and(is_ours) { Ok(()) } else { Err(tampered(self.path)) }
    }
}

fn append(path: &Path, held: Seal, pace: Pace, jobs: &Receiver<Job>) -> io::Result<Seal> {
    let failed = |error| cannot_write(path, &error);
    // One level only: a run's folder that has gone must not come back half empty.
    let _ = path.parent().map(fs::create_dir);
    let file = File::options().create(true).append(true).open(path).map_err(failed)?;
    let mut growing = Growing { path, file, seal: held };
    if pace.is_followed {
        path.ancestors().take(2).for_each(sync_name);
    }
    let (mut bytes, mut synced) = (Vec::new(), Instant::now());
    loop {
        growing.check_in_place()?;
        match jobs.recv_timeout(IDLE_CHECK_EVERY) {
            Ok(Job::Write(writing)) => {
                bytes.clear();
                writing(&mut bytes);
                growing.file.write_all(&bytes).map_err(failed)?;
                growing.seal.add(&bytes);
                if pace.is_followed && synced.elapsed() > SYNC_EVERY {
                    growing.file.sync_data().map_err(failed)?;
                    synced = Instant::now();
                }
            }
            Ok(Job::Seal(answer)) => {
                let on_disk = if pace.is_followed { growing.file.sync_data() } else { Ok(()) };
                let sound = on_disk.map_err(failed).and_then(|()| growing.check_in_place());
                let copy = |error: &io::Error| io::Error::other(error.to_string());
                let _ = answer.send(sound.as_ref().map(|()| growing.seal).map_err(copy));
                sound?;
                synced = Instant::now();
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    growing.file.sync_data().map_err(failed)?;
    growing.check_in_place().map(|()| growing.seal)
}
