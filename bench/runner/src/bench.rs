//! The rig as a procedure sees it: commands, waits that keep the link alive, and the record.

mod gauge;
mod motion;
mod motion_log;
mod nudge;

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use gauge::GaugeLog;
pub use gauge::{LOAD, READING};
use motion_log::MotionLog;
pub use motion_log::{AUXILIARY, CURRENT, PATH_TIME, POSITION, REFERENCE, SUPPLY, VOLTAGE};
use twinbench_files::rig::{Rig, Wiring};
use twinbench_link::{Counts, LinkError, Session};
use twinbench_protocol::{Action, Answer, Command, Message, Refusal, Set, Signal, Status};
use twinbench_results::{Diagnosis, Step};

use crate::recorder::Recorder;
use crate::trace::Traces;
use crate::wires::place;
use crate::{Host, Reply, Task, diagnose, file_name};

const POLL: Duration = Duration::from_millis(10);
/// Samples go to the disk this often.
const FLUSH_US: u64 = 250_000;
/// Long enough for lunch.
const OPERATOR_PATIENCE_S: f64 = 4.0 * 3600.0;
/// What follows a step's name in the names of its traces. No step's file name holds a `+`.
const TRACE_SUFFIXES: [&str; 3] = ["", "+events", "+last"];

/// Why a step could not go on.
#[derive(Clone, Debug)]
pub enum Halt {
    /// Other steps may still run.
    Device(Diagnosis),
    /// The rig is stopped, and stays so.
    Rig(Diagnosis),
    Aborted,
}

impl From<LinkError> for Halt {
    fn from(error: LinkError) -> Self {
        Self::Rig(diagnose::link(&error))
    }
}

impl From<std::io::Error> for Halt {
    fn from(error: std::io::Error) -> Self {
        Self::Rig(Diagnosis::new("cannot-write", error.to_string()))
    }
}

pub struct Bench<'a, 'host> {
    pub rig: &'a Rig,
    pub wiring: &'a Wiring,
    /// The number that new samples are recorded under. Motion in part 0 is not kept.
    pub part: usize,
    pub events: Recorder,
    /// Counts a step's attempts from 1, so that each has its own traces.
    pub attempt: u32,
    session: &'a mut Session,
    host: &'a mut Host<'host>,
    configured: bool,
    /// Whether the rig has been stopped for good.
    stopped: bool,
    /// For each axis whose wiring has passed the nudge: its voltage over its peak current.
    nudged_ohm: Vec<Option<f64>>,
    samples: Recorder,
    motion: MotionLog<'a>,
    gauges: Vec<GaugeLog>,

    trace_stem: String,
    step_began_us: u64,
    flushed_us: u64,
    counted: (Counts, u32),
}

impl<'a, 'host> Bench<'a, 'host> {
    pub fn new(
        rig: &'a Rig,
        wiring: &'a Wiring,
        session: &'a mut Session,
        host: &'a mut Host<'host>,
    ) -> Self {
        Self {
            rig,
            wiring,
            part: 0,
            attempt: 1,
            events: Recorder::new(None),
            counted: (session.counts(), 0),
            session,
            host,
            configured: false,
            stopped: false,
            nudged_ohm: vec![None; rig.axes.len()],
            samples: Recorder::new(None),
            motion: MotionLog::new(rig, wiring.bench.auxiliary.is_some()),
            gauges: Vec::new(),
            trace_stem: String::new(),
            step_began_us: 0,
            flushed_us: 0,
        }
    }

    pub fn status(&self) -> &Status {
        self.session.status()
    }

    /// The controller's time since the step began.
    pub fn now_s(&self) -> f64 {
        self.status().time_us.saturating_sub(self.step_began_us) as f64 / 1e6
    }

    pub fn command(&mut self, command: Command) -> Result<Answer, Halt> {
        let answer = self.session.command(command);
        self.take_samples();
        if let Err(LinkError::Refused(_)) = answer {
            // A refusal is most often the echo of a fault, which says more.
            self.check_fault()?;
        }
        Ok(answer?)
    }

    /// Lets 10 ms pass, and halts on a fault.
    pub fn poll(&mut self) -> Result<(), Halt> {
        self.poll_through_faults()?;
        self.check_fault()?;
        self.check_gauges()
    }

    pub fn poll_through_faults(&mut self) -> Result<(), Halt> {
        if self.host.stop.load(Ordering::Relaxed) {
            return Err(Halt::Aborted);
        }
        self.session.listen(POLL)?;
        self.command(Command::Poll)?;
        if self.status().time_us >= self.flushed_us + FLUSH_US {
            self.flushed_us = self.status().time_us;
            self.host.watcher.progress(self.now_s());
            self.samples.flush().and(self.events.flush())?;
        }
        Ok(())
    }

    pub fn wait(&mut self, seconds: f64) -> Result<(), Halt> {
        self.wait_for(seconds, |_| false).map(drop)
    }

    /// Returns whether `done` came true within `patience_s`.
    pub fn wait_for(
        &mut self,
        patience_s: f64,
        mut done: impl FnMut(&mut Self) -> bool,
    ) -> Result<bool, Halt> {
        let deadline_s = self.now_s() + patience_s;
        // Should the controller's clock stand still, the count of polls ends the wait.
        for _ in 0..1000 + (1000.0 * patience_s / POLL.as_secs_f64()) as u64 {
            if self.now_s() >= deadline_s {
                break;
            }
            self.poll()?;
            if done(self) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Runs a long job while the controller goes on hearing from the host.
    pub fn meanwhile<T: Send>(&mut self, job: impl FnOnce() -> T + Send) -> Result<T, Halt> {
        if self.stopped || !self.session.link().is_real_time() {
            return Ok(job());
        }
        thread::scope(|scope| {
            let worker = scope.spawn(job);
            while !worker.is_finished() {
                self.poll().inspect_err(|_| self.stop())?;
            }
            Ok(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    /// Has the operator do something. `seen` may end the wait before they say that it is done.
    pub fn ask(
        &mut self,
        action: Action,
        text: String,
        seen: impl Fn(&Status) -> bool,
    ) -> Result<(), Halt> {
        let deadline_s = self.now_s() + OPERATOR_PATIENCE_S;
        let task = Task { action, text };
        let mut reply = self.host.operator.ask(&task);
        loop {
            match reply {
                Reply::Waiting if seen(self.status()) => return Ok(()),
                Reply::Waiting if self.now_s() < deadline_s => self.poll_through_faults()?,
                Reply::Done => return Ok(()),
                Reply::Simulate => return self.command(Command::Act(action)).map(drop),
                Reply::Abort => return Err(Halt::Aborted),
                Reply::Waiting | Reply::Nobody => {
                    let message = format!(
                        "nobody was there to do this: {}. Run it from a terminal, without --yes",
                        task.text
                    );
                    return Err(Halt::Device(Diagnosis::new("needs-operator", message)));
                }
            }
            reply = self.host.operator.answer();
        }
    }

    pub fn begin_step(&mut self, name: &str, expected_s: f64) -> Result<(), Halt> {
        self.host.watcher.step_started(name, expected_s);
        let retry = if self.attempt > 1 { format!("+try{}", self.attempt) } else { String::new() };
        self.trace_stem = format!("traces/{}{retry}", file_name(name));
        [self.samples, self.events] = [0, 1].map(|trace| Recorder::new(self.trace_path(trace)));
        (self.part, self.step_began_us) = (0, self.status().time_us);
        self.motion.select(&[]);
        if !std::mem::replace(&mut self.configured, true) {
            self.configure()?;
        }
        self.step_began_us = self.command(Command::Poll).map(|_| self.status().time_us)?;
        self.command(Command::Record {
            axes: (0..self.rig.axes.len()).collect(),
            gauges: Set::EMPTY,
        })?;
        self.poll()
    }

    /// Ends the recording. The rows are still written to the disk.
    pub fn take_traces(&mut self) -> Traces {
        self.part = 0;
        self.note_load(None);
        self.motion.select(&[]);
        Traces { samples: self.samples.take_trace(), events: self.events.take_trace() }
    }

    /// Stops the rig if it must, and notes the step's traces and counts.
    pub fn end_step(&mut self, step: &mut Step, halt: Option<&Halt>) -> Result<(), Halt> {
        step.rig_time_s = (self.now_s() * 1e3).round() / 1e3;
        let mut last = Recorder::new(self.trace_path(2));
        match halt {
            Some(Halt::Rig(_) | Halt::Aborted) => {
                self.stop();
                self.motion.replay(self.step_began_us, &mut last);
                step.figures.extend(crate::pictures::before_the_stop(self.rig, &last.take_trace()));
            }
            // A move that was under way must not go on unwatched.
            Some(Halt::Device(_)) => drop(self.command(Command::Stop)),
            None => {}
        }
        self.gauges.drain(..).for_each(|gauge| gauge.count_into(step));
        self.count_into(step);
        self.motion.select(&[]);

        let mut recorders = [&mut self.samples, &mut self.events, &mut last]
            .map(|recorder| std::mem::replace(recorder, Recorder::new(None)));
        for (recorder, suffix) in recorders.iter().zip(TRACE_SUFFIXES) {
            if recorder.has_file() {
                step.traces.push(format!("{}{suffix}.csv", self.trace_stem));
            }
        }
        let close = |recorder: &mut Recorder| recorder.flush().and(recorder.close());
        Ok(self.meanwhile(|| recorders.iter_mut().map(close).fold(Ok(()), Result::and))??)
    }

    pub fn announce(&mut self, step: &Step) {
        self.host.watcher.step_ended(step);
    }

    /// Turns the outputs off, and says how the controller and the link behaved.
    pub fn finish(mut self) -> Vec<String> {
        self.stop();
        let mut notes = self.session.link().notes();
        let version = self.session.identity().version.map(|part| part.to_string()).join(".");
        if version != env!("CARGO_PKG_VERSION") {
            notes.push(format!(
                "The controller is version {version}; `twinbench flash` updates it."
            ));
        }
        notes
    }

    /// If this fails the link is dead, and the controller stops by itself.
    fn stop(&mut self) {
        self.stopped = true;
        let _ = self.command(Command::Stop);
    }

    fn trace_path(&self, trace: usize) -> Option<PathBuf> {
        let name = format!("{}{}.csv", self.trace_stem, TRACE_SUFFIXES[trace]);
        self.host.folder.map(|folder| folder.path().join(name))
    }

    fn count_into(&mut self, step: &mut Step) {
        let (link_before, glitches_before) = self.counted;
        let glitches = match self.session.command(Command::Health) {
            Ok(Answer::Health(health)) => health.switch_glitches,
            _ => glitches_before,
        };
        let link = self.session.counts();
        step.count("lost_samples", link.lost_samples - link_before.lost_samples);
        step.count("repeated_requests", link.repeated_requests - link_before.repeated_requests);
        step.count("switch_glitches", glitches.saturating_sub(glitches_before).into());
        self.counted = (link, glitches);
    }

    fn configure(&mut self) -> Result<(), Halt> {
        let (rig, wiring) = (self.rig, self.wiring);
        self.set_up(Command::Configure(wiring.bench), None)?;
        for (index, (config, axis)) in wiring.axes.iter().zip(&rig.axes).enumerate() {
            self.set_up(Command::AddAxis(*config), Some((index, &axis.name)))?;
        }
        for (index, (config, gauge)) in wiring.gauges.iter().zip(&rig.gauges).enumerate() {
            self.set_up(Command::AddGauge(*config), Some((index, &gauge.name)))?;
        }
        Ok(())
    }

    fn set_up(&mut self, command: Command, device: Option<(usize, &str)>) -> Result<(), Halt> {
        let refusal = match self.session.command(command) {
            Err(LinkError::Refused(refusal)) => refusal,
            answer => return Ok(answer.map(drop)?),
        };
        let signal = if let Refusal::Port(signal, _) = refusal { signal } else { Signal::Bridge };
        let mut message =
            format!("{refusal} ({})", place(self.wiring, signal, device.map_or(0, |(k, _)| k)));
        self.session.link().notes().iter().for_each(|note| message += &format!(". {note}"));
        let mut diagnosis = Diagnosis::new("cannot-configure", message);
        diagnosis.device = device.map(|(_, name)| name.to_owned());
        Err(Halt::Rig(diagnosis))
    }

    fn check_fault(&self) -> Result<(), Halt> {
        let fault = self.status().fault;
        fault.map_or(Ok(()), |fault| Err(Halt::Rig(diagnose::fault(self.rig, self.wiring, &fault))))
    }

    fn take_samples(&mut self) {
        let (began_us, part) = (self.step_began_us, self.part);
        for message in self.session.samples() {
            match message {
                Message::Motion(sample) => {
                    let readings = self.gauges.iter().map(|gauge| gauge.reading);
                    self.motion.take(sample, readings, (began_us, part), &mut self.samples);
                }
                Message::Gauge(sample) => {
                    self.gauges
                        .iter_mut()
                        .for_each(|gauge| gauge.take(&sample, began_us, part, &mut self.samples));
                }
                _ => {}
            }
        }
    }
}
