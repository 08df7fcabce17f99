//! Adds to a file on a thread, so that a slow disk cannot hold the rig up.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender, TrySendError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::folder::{cannot_write, sync_name};

/// A minute of a live rig's samples. A twin that outruns the disk can simply wait for it.
const MOST_WAITING_JOBS: usize = 240;
const MOST_WAITING_JOBS_OF_A_TWIN: usize = 4;
const DISK_PATIENCE: Duration = Duration::from_secs(60);
const SYNC_EVERY: Duration = Duration::from_secs(1);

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
        let late = |_| Err(io::Error::other("the disk takes no more; check it and its free space"));
        self.0.or_else(|coming| coming.recv_timeout(DISK_PATIENCE).unwrap_or_else(late))
    }
}

type Writing = Box<dyn FnOnce(&mut Vec<u8>) + Send>;

enum Job {
    Write(Writing),
    Seal(Sender<io::Result<Seal>>),
}

pub struct Appender {
    path: PathBuf,
    is_live: bool,
    running: Option<(SyncSender<Job>, JoinHandle<io::Result<Seal>>)>,
}

impl Appender {
    /// `held` is what the file holds already. What a live rig gives cannot be had again, so it is
    /// also guarded against a power cut as it comes.
    pub fn open(path: &Path, held: Seal, is_live: bool) -> io::Result<Self> {
        let (sender, jobs) = mpsc::sync_channel(if is_live {
            MOST_WAITING_JOBS
        } else {
            MOST_WAITING_JOBS_OF_A_TWIN
        });
        let own = path.to_owned();
        let thread = thread::Builder::new().spawn(move || {
            let sealed = append(&own, held, is_live, &jobs).map_err(|e| cannot_write(&own, &e));
            if let Err(error) = &sealed {
                for job in jobs.try_iter() {
                    if let Job::Seal(answer) = job {
                        let _ = answer.send(Err(io::Error::other(error.to_string())));
                    }
                }
            }
            sealed
        })?;
        Ok(Self { path: path.to_owned(), is_live, running: Some((sender, thread)) })
    }

    /// `writing` makes the bytes, on the thread. An error may be that of an earlier write.
    pub fn add(&mut self, writing: impl FnOnce(&mut Vec<u8>) + Send + 'static) -> io::Result<()> {
        self.send(Job::Write(Box::new(writing)))
    }

    pub fn seal(&mut self) -> io::Result<Receipt> {
        let (answer, coming) = mpsc::channel();
        self.send(Job::Seal(answer)).map(|()| Receipt(Err(coming)))
    }

    /// Waits until everything is on the disk.
    pub fn close(&mut self) -> io::Result<Seal> {
        let failed = || cannot_write(&self.path, &io::Error::other("an earlier write failed"));
        let (sender, thread) = self.running.take().ok_or_else(failed)?;
        drop(sender);
        thread.join().unwrap_or_else(|_| Err(failed()))
    }

    fn send(&mut self, job: Job) -> io::Result<()> {
        let sent = self.running.as_ref().map(|(sender, _)| match sender.try_send(job) {
            Err(TrySendError::Full(job)) if !self.is_live => {
                sender.send(job).map_err(|e| TrySendError::Disconnected(e.0))
            }
            tried => tried,
        });
        match sent {
            Some(Ok(())) => Ok(()),
            Some(Err(TrySendError::Full(_))) => {
                Err(cannot_write(&self.path, &io::Error::other("the disk is a minute behind")))
            }
            _ => self.close().map(drop),
        }
    }
}

fn append(path: &Path, mut seal: Seal, is_live: bool, jobs: &Receiver<Job>) -> io::Result<Seal> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = File::options().create(true).append(true).open(path)?;
    if is_live {
        path.ancestors().take(2).for_each(sync_name);
    }
    let (mut bytes, mut synced) = (Vec::new(), Instant::now());
    for job in jobs {
        let answer = match job {
            Job::Write(writing) => {
                bytes.clear();
                writing(&mut bytes);
                file.write_all(&bytes)?;
                seal.add(&bytes);
                None
            }
            Job::Seal(answer) => Some(answer),
        };
        if is_live && (answer.is_some() || synced.elapsed() > SYNC_EVERY) {
            file.sync_data()?;
            synced = Instant::now();
        }
        let _ = answer.map(|answer| answer.send(Ok(seal)));
    }
    file.sync_data().map(|()| seal)
}
