//! A script's process. Threads serve its pipes, so that it can never block the bench.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

/// An attachment of 16 MB takes 22 MB as base64.
const LONGEST_LINE_BYTES: u64 = 24 << 20;
/// Of what it prints, the end is kept.
const KEPT_OUTPUT_BYTES: usize = 64 << 10;
const TURN: Duration = Duration::from_millis(1);
#[cfg(windows)]
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
/// How many turns its last words may take, once it has ended.
const PARTING_TURNS: u32 = 200;

pub enum Heard {
    Line(Vec<u8>),
    /// It has closed its output, most likely by ending.
    End,
}

pub struct Child {
    process: std::process::Child,
    lines: Receiver<Vec<u8>>,
    replies: Option<SyncSender<String>>,
    output: Arc<Mutex<Vec<u8>>>,
    listener: thread::JoinHandle<()>,
}

impl Child {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        // Ctrl-C is then the bench's alone, and whatever the script starts can be ended with it.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_PROCESS_GROUP);
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let pipes = (process.stdin.take(), process.stdout.take(), process.stderr.take());
        let (Some(mut stdin), Some(stdout), Some(mut stderr)) = pipes else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };

        let (replies, to_send) = mpsc::sync_channel::<String>(1);
        thread::Builder::new()
            .spawn(move || to_send.iter().try_for_each(|reply| writeln!(stdin, "{reply}")))?;
        let (heard, lines) = mpsc::sync_channel(0);
        thread::Builder::new().spawn(move || {
            let mut stdout = BufReader::new(stdout);
            loop {
                let mut line = Vec::new();
                let length = stdout.by_ref().take(LONGEST_LINE_BYTES).read_until(b'\n', &mut line);
                if !matches!(length, Ok(1..)) || heard.send(line).is_err() {
                    break;
                }
            }
        })?;
        let output = Arc::new(Mutex::new(Vec::new()));
        let kept = Arc::clone(&output);
        let listener = thread::Builder::new().spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(length @ 1..) = stderr.read(&mut chunk) {
                let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
                kept.extend_from_slice(&chunk[..length]);
                let surplus = kept.len().saturating_sub(KEPT_OUTPUT_BYTES);
                kept.drain(..surplus);
            }
        })?;
        Ok(Self { process, lines, replies: Some(replies), output, listener })
    }

    pub fn hear(&self, patience: Duration) -> Option<Heard> {
        match self.lines.recv_timeout(patience) {
            Ok(line) => Some(Heard::Line(line)),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => Some(Heard::End),
        }
    }

    /// Returns false if it has left earlier replies unread.
    pub fn reply(&self, line: String) -> bool {
        let sent = self.replies.as_ref().map(|replies| replies.try_send(line));
        !matches!(sent, Some(Err(mpsc::TrySendError::Full(_))))
    }

    /// Closes its input, and says how it ended if it does so within `patience`.
    pub fn await_end(&mut self, patience: Duration) -> Option<std::process::ExitStatus> {
        self.replies = None;
        let mut turns = 0..patience.as_millis();
        loop {
            let status = self.process.try_wait().ok().flatten();
            if status.is_some() || turns.next().is_none() {
                return status;
            }
            thread::sleep(TURN);
        }
    }

    /// Ends it and all that it has started, and gives the end of what it printed.
    pub fn kill(&mut self) -> Vec<u8> {
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.process),
            rustix::process::Signal::KILL,
        );
        let _ = self.process.kill();
        let mut turns = 0..PARTING_TURNS;
        while !(self.listener.is_finished() && matches!(self.process.try_wait(), Ok(Some(_))))
            && turns.next().is_some()
        {
            thread::sleep(TURN);
        }
        std::mem::take(&mut self.output.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if !matches!(self.process.try_wait(), Ok(Some(_))) {
            self.kill();
        }
    }
}
