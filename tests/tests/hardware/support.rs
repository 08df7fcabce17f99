//! What the scenarios share: child processes with deadlines, and a configured session.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use twinbench_files::Document;
use twinbench_files::rig::Rig;
use twinbench_link::{Link, Session};
use twinbench_protocol::{self as protocol, Home, Segment};
use twinbench_tests::Desk;

/// Only a hang takes this long, however busy the machine is.
const PATIENCE: Duration = Duration::from_secs(240);

pub fn desk() -> Desk {
    Desk::new(env!("CARGO_BIN_EXE_twinbench-under-test"))
}

/// A path from the repository's root.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

/// A file or folder that `.ci/hardware` provides.
pub fn tool(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("set {variable}: see .ci/hardware")).into()
}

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
    lines: Receiver<String>,
    pub seen: Vec<String>,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = started.unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let output = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            let mut lines = output.split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).trim().to_owned()))
        });
        Self { child, lines, seen: Vec::new() }
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn type_line(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    /// Reads on to the next line that `is_wanted`.
    #[track_caller]
    pub fn line_where(&mut self, is_wanted: impl Fn(&str) -> bool) -> String {
        let give_up = Instant::now() + PATIENCE;
        loop {
            let line = self.lines.recv_timeout(give_up.saturating_duration_since(Instant::now()));
            let line =
                line.unwrap_or_else(|error| panic!("{error}, after:\n{}", self.seen.join("\n")));
            self.seen.push(line.clone());
            if is_wanted(&line) {
                return line;
            }
        }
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

pub fn read_rig(path: &Path) -> Rig {
    Rig::parse(Document::read(path).unwrap()).unwrap()
}

/// Sends the rig's wiring for the firmware's board, and waits for a tick.
pub fn configure(link: impl Link + 'static, rig: &Rig) -> Session {
    use protocol::Command::{AddAxis, AddGauge, Configure};
    let mut session = Session::open(Box::new(link)).unwrap();
    let wiring = rig.wiring(Home::Nucleo).unwrap();
    let axes = wiring.axes.iter().copied().map(AddAxis);
    let gauges = wiring.gauges.iter().copied().map(AddGauge);
    for command in [Configure(wiring.bench)].into_iter().chain(axes).chain(gauges) {
        session.command(command).unwrap();
    }
    attend(&mut session, 3);
    session
}

/// Keeps the controller company for `ms` of its own time.
pub fn attend(session: &mut Session, ms: u64) {
    let until_us = session.status().time_us + 1000 * ms;
    wait_until("the controller's time has passed", || {
        session.listen(Duration::from_millis(5)).unwrap();
        session.command(protocol::Command::Poll).unwrap();
        (session.status().time_us >= until_us).then_some(())
    });
}

/// A steady voltage, for far longer than any test.
pub fn spin(axis: u8, volts: f32) -> protocol::Command {
    let segment = Segment { ticks: 500_000, ramp_v: [volts; 2], ..Segment::default() };
    protocol::Command::Excite { axis, segments: [segment].into(), max_travel: 1e6 }
}
