//! Child processes that are read and typed to while they run, with deadlines.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

/// Only a hang takes this long, however busy the machine is.
const PATIENCE: Duration = Duration::from_secs(240);
/// No machine disturbs a scenario this often in a row, so the product is then at fault.
const MOST_GOES: usize = 20;

/// Repeats a scenario in real time that gives `None` when the machine's timing has spoiled it.
#[track_caller]
pub fn until_undisturbed<T>(mut scenario: impl FnMut() -> Option<T>) -> T {
    (0..MOST_GOES).find_map(|_| scenario()).expect("every go was disturbed")
}

/// Polls until there is a value.
#[track_caller]
pub fn wait_until<T>(what: &str, mut poll: impl FnMut() -> Option<T>) -> T {
    let give_up = Instant::now() + PATIENCE;
    loop {
        if let Some(value) = poll() {
            return value;
        }
        assert!(Instant::now() < give_up, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

/// A child whose output is read by the line. It is killed when dropped.
pub struct Process {
    child: Child,
    keyboard: Box<dyn Write + Send>,
    lines: Receiver<String>,
    /// The lines that have been read so far.
    pub seen: Vec<String>,
}

fn spawn(command: &mut Command) -> Child {
    command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"))
}

impl Process {
    /// Reads its standard output.
    pub fn start(command: &mut Command) -> Self {
        let mut child = spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        let (keyboard, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        Self::attach(child, keyboard, output)
    }

    /// Gives it a pseudo-terminal, and reads all that it shows there.
    pub fn in_terminal(mut command: Command) -> Self {
        let near = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
        grantpt(&near).and_then(|()| unlockpt(&near)).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let far =
            rustix::fs::open(ptsname(&near, Vec::new()).unwrap(), flags, Mode::empty()).unwrap();
        let end = || far.try_clone().unwrap();
        let child = spawn(
            command
                .env("TERM", "xterm")
                .env("NO_COLOR", "1")
                .stdin(end())
                .stdout(end())
                .stderr(end()),
        );
        Self::attach(child, near.try_clone().unwrap(), near)
    }

    fn attach(
        child: Child,
        keyboard: impl Write + Send + 'static,
        output: impl Read + Send + 'static,
    ) -> Self {
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            let (mut output, mut line) = (BufReader::new(output), Vec::new());
            while let Ok(bytes @ [_, ..]) = output.fill_buf() {
                let length = bytes.len();
                // A status line is drawn again and again, with no line feed.
                for byte in bytes {
                    if !b"\r\n".contains(byte) {
                        line.push(*byte);
                    } else if !line.is_empty() {
                        let _ = sender.send(
                            String::from_utf8_lossy(&std::mem::take(&mut line)).trim().to_owned(),
                        );
                    }
                }
                output.consume(length);
            }
        });
        Self { child, keyboard: Box::new(keyboard), lines, seen: Vec::new() }
    }

    /// Sends it a signal.
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Types a line, and Enter.
    pub fn type_line(&mut self, line: &str) {
        self.keyboard.write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// Reads on to the next line that `is_wanted`.
    #[track_caller]
    pub fn line_where(&mut self, is_wanted: impl Fn(&str) -> bool) -> String {
        let give_up = Instant::now() + PATIENCE;
        loop {
            let line = self.lines.recv_timeout(give_up.saturating_duration_since(Instant::now()));
            let last = &self.seen[self.seen.len().saturating_sub(60)..];
            let line = line.unwrap_or_else(|error| panic!("{error}, after:\n{}", last.join("\n")));
            self.seen.push(line.clone());
            if is_wanted(&line) {
                return line;
            }
        }
    }

    /// Reads on to the next line that holds `text`.
    #[track_caller]
    pub fn expect(&mut self, text: &str) -> &mut Self {
        self.line_where(|line| line.contains(text));
        self
    }

    /// Waits for its end, and reads the rest of its output.
    pub fn finish(&mut self) -> ExitStatus {
        let status = wait_until("the process ends", || self.child.try_wait().unwrap());
        self.seen.extend(self.lines.iter());
        status
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
