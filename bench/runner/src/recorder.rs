//! Gathers a trace, and writes it as CSV on a thread, so that a slow disk cannot hold the rig up.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};

use crate::folder::cannot_write;
use crate::trace::Trace;

type Writer = JoinHandle<io::Result<()>>;

pub struct Recorder {
    trace: Trace,
    /// Rows that the writer has not been given yet.
    unsent: Vec<f64>,
    path: Option<PathBuf>,
    writer: Option<(Sender<Vec<f64>>, Writer)>,
}

impl Recorder {
    /// The file is made when there are rows for it.
    pub fn new(path: Option<PathBuf>) -> Self {
        Self { trace: Trace::default(), unsent: Vec::new(), path, writer: None }
    }

    /// Names the columns, before the first row.
    pub fn begin(&mut self, heads: Vec<(String, &'static str)>) {
        self.trace = Trace::new(heads);
    }

    pub fn push(&mut self, row: &[f64]) {
        self.trace.columns.iter_mut().zip(row).for_each(|(column, value)| column.push(*value));
        if self.path.is_some() {
            self.unsent.extend(row);
        }
    }

    /// Hands the new rows to the writer, and reports if it has failed.
    pub fn flush(&mut self) -> io::Result<()> {
        let Some(path) = self.path.as_ref().filter(|_| !self.unsent.is_empty()) else {
            return Ok(());
        };
        let (sender, _) = match &mut self.writer {
            Some(writer) => writer,
            none => {
                let (sender, batches) = mpsc::channel();
                let (path, heads) = (path.clone(), self.trace.heads.clone());
                let job =
                    move || write(&path, &heads, &batches).map_err(|e| cannot_write(&path, &e));
                none.insert((sender, thread::Builder::new().spawn(job)?))
            }
        };
        sender.send(std::mem::take(&mut self.unsent)).or_else(|_| self.close())
    }

    /// Waits until every row that was flushed is on the disk.
    pub fn close(&mut self) -> io::Result<()> {
        self.path = None;
        let Some((sender, writer)) = self.writer.take() else { return Ok(()) };
        drop(sender);
        writer.join().unwrap_or_else(|_| Err(io::Error::other("a trace could not be written")))
    }

    pub fn has_file(&self) -> bool {
        self.writer.is_some() || !self.unsent.is_empty()
    }

    /// The rows so far. They still reach the file.
    pub fn take_trace(&mut self) -> Trace {
        let empty = Trace::new(self.trace.heads.clone());
        std::mem::replace(&mut self.trace, empty)
    }
}

/// Device names hold only letters, digits, `-` and `_`, so no cell needs quotes.
fn write(path: &Path, heads: &[(String, &str)], batches: &Receiver<Vec<f64>>) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = File::create(path)?;
    let head = |(name, unit): &(String, &str)| {
        if unit.is_empty() { name.clone() } else { format!("{name} ({unit})") }
    };
    writeln!(file, "{}", heads.iter().map(head).collect::<Vec<_>>().join(","))?;
    let (mut text, mut digits) = (String::new(), ryu::Buffer::new());
    for batch in batches {
        for row in batch.chunks(heads.len()) {
            for value in row {
                if value.is_finite() {
                    text.push_str(digits.format_finite(*value).trim_end_matches(".0"));
                }
                text.push(',');
            }
            text.pop();
            text.push('\n');
        }
        file.write_all(text.as_bytes())?;
        text.clear();
    }
    file.sync_data()
}
