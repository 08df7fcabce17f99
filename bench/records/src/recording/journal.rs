//! `journal.jsonl`: each answer and each finished point, as it comes.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use twinbench_results::FORMAT;

use super::appender::{Appender, Pace, Receipt, Seal};
use crate::disk::JOURNAL;

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Entry {
    Opened { format: u32 },
    Answer { step: String, asked: String, answer: String },
    Point(Reached),
}

/// How far a step had come, and what its files held then.
#[derive(Serialize, Deserialize)]
pub struct Reached {
    pub trace: String,
    /// How many of its parts are sound.
    pub parts: usize,
    pub samples: Seal,
    pub events: Seal,
}

#[derive(Serialize)]
struct Line<'a> {
    time: String,
    #[serde(flatten)]
    entry: &'a Entry,
}

pub struct Journal(Appender);

impl Journal {
    pub fn open(folder: &Path, pace: Pace) -> io::Result<Self> {
        let path = folder.join(JOURNAL);
        let old = std::fs::read(&path).unwrap_or_default();
        // The last line may have been cut short.
        let is_torn = old.last().is_some_and(|end| *end != b'\n');
        let mut held = Seal::default();
        held.add(&old);
        let mut journal = Self(Appender::open(&path, held, pace)?);
        journal.0.add(move |bytes| bytes.extend(is_torn.then_some(b'\n')))?;
        journal.add(&Entry::Opened { format: FORMAT }).map(|_| journal)
    }

    pub fn add(&mut self, entry: &Entry) -> io::Result<Receipt> {
        let line =
            serde_json::to_string(&Line { time: format!("{:.3}", Timestamp::now()), entry })?;
        self.0.add(move |bytes| bytes.extend(line.bytes().chain([b'\n'])))?;
        self.0.seal()
    }

    /// Reports if a write has failed, or the file is no longer in its place.
    pub fn check(&mut self) -> io::Result<()> {
        self.0.check()
    }

    pub fn close(mut self) -> io::Result<()> {
        self.0.close().map(drop)
    }

    /// The points in a run's journal, oldest first. Damaged lines are passed over.
    pub fn points(folder: &Path) -> io::Result<Vec<Reached>> {
        let file = match File::open(folder.join(JOURNAL)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            file => file?,
        };
        let mut points = Vec::new();
        for line in BufReader::new(file).split(b'\n') {
            if let Ok(Entry::Point(reached)) = serde_json::from_slice(&line?) {
                points.push(reached);
            }
        }
        Ok(points)
    }
}
