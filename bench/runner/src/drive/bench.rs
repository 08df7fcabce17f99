//! The rig as a procedure sees it: commands, waits that keep the link alive, and the record.

mod absence;
mod clearance;
mod confinement;
mod cycles;
mod end_switches;
mod events;
mod gauge;
mod gauge_log;
mod instruments;
mod last_seconds;
mod lines;
mod logging;
mod motion;
mod motion_log;
mod nudge;
mod operator;
mod plain_moves;
mod points;
mod progress;
mod questions;
mod readings;
mod record;
mod roll_call;
mod second_look;
mod steady;
mod validity;
mod watch;
mod winding;
mod zero;

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use absence::Absences;
pub use absence::held_up;
pub(crate) use gauge::REFERENCE_READING;
pub use gauge::{LOAD, READING, wrong_rate};
use gauge_log::GaugeLog;
pub use gauge_log::is_other_rate;
pub use motion::{length_s, ramp};
use motion_log::MotionLog;
pub use motion_log::{AUXILIARY, CURRENT, PATH_TIME, POSITION, REFERENCE, SUPPLY, VOLTAGE};
pub use points::{Approach, Taken};
pub use steady::{SUPPLY_SENSOR, wiring_of_sensor};
use twinbench_files::rig::{Rig, Wiring};
use twinbench_link::{Counts, LinkError, Session};
use twinbench_protocol::{Answer, Command, Health, Message, Refusal, Set, Signal, Status};
use twinbench_results::Diagnosis;
use validity::Showing;
use winding::Winding;

use crate::drive::diagnose;
use crate::drive::host::Host;
use crate::drive::stops::Stop;
use crate::drive::wires::place;
use twinbench_records::recording::Recorder;
use twinbench_records::recording::TraceNames;
use twinbench_records::recording::{Journal, Log};

const POLL: Duration = Duration::from_millis(10);
/// Samples go to the disk this often, and from a twin that runs as fast as it can, this seldom.
const FLUSH_US: u64 = 250_000;
const UNPACED_FLUSH_US: u64 = 4_000_000;

/// Why a step could not go on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Halt {
    /// Other steps may still run.
    Device(Diagnosis),
    /// The rig is stopped, and stays so.
    Rig(Diagnosis),
    /// Someone has stopped the run.
    Aborted,
    /// The operator wants the last point again. It goes no further than [`Bench::take_parts`].
    Redo,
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

impl Halt {
    pub(crate) fn cannot_analyse(error: twinbench_analysis::Error) -> Self {
        Self::Device(Diagnosis::new(Stop::CannotAnalyse.code(), error.to_string()))
    }

    /// The procedure asked for something that cannot be done, which is no fault of the unit.
    pub(crate) fn misuse(message: &str) -> Self {
        Self::Rig(Diagnosis::new("procedure-failed", format!("{message}; mend the procedure")))
    }
}

/// A procedure's handle on the rig. Axes and gauges are known by their place in [`Bench::rig`], and
/// every number is in SI units.
///
/// Each call keeps the link alive, writes the trace and watches every signal, and returns a
/// [`Halt`] on any trouble. Pass that on with `?`. A procedure that sleeps or computes for long
/// between calls is taken for a dead host, and the controller stops the rig.
pub struct Bench<'a, 'host> {
    /// What the rig file says.
    pub rig: &'a Rig,
    /// Its wiring for the controller at hand.
    pub wiring: &'a Wiring,
    /// The number that new samples are recorded under. Motion in part 0 is not kept.
    pub(crate) part: usize,
    pub(crate) events: Recorder,
    pub(crate) log: Log,

    session: &'a mut Session,
    host: &'a mut Host<'host>,
    configured: bool,
    /// Whether the rig has been stopped for good.
    stopped: bool,
    /// For each axis whose wiring has passed the nudge.
    windings: Vec<Option<Winding>>,
    /// What each sensor read at rest around a nudge, and that mean's standard deviation.
    idle_currents_a: Vec<Option<[f64; 2]>>,
    showings: Vec<Showing>,
    samples: Recorder,
    motion: MotionLog<'a>,
    gauges: Vec<GaugeLog>,
    absences: Absences,

    /// The polynomial through which each of the rig's gauges is shown.
    scales: Vec<Vec<f64>>,
    load_unit: Option<(String, f64)>,
    inbox: Vec<Message>,
    journal: Option<Journal>,
    upkeep: record::Upkeep,
    step_name: String,
    trace_names: TraceNames,
    /// How many of the step's parts an earlier run has left sound.
    sound_parts: usize,
    /// The part and the name of the point that may be redone.
    last_point: Option<(usize, String)>,
    tallied: BTreeMap<String, u64>,
    attachments: BTreeMap<String, Vec<u8>>,
    /// Whether a step within another has the handle.
    is_inside: bool,
    /// Those that were given beforehand.
    answers: BTreeMap<String, String>,
    /// The named outputs that are out of their safe state.
    raised: Set,
    instruments: instruments::Instruments,
    factors: Option<steady::Factors>,
    /// On the controller's clock. A resumed step began before that did.
    step_began_us: i64,
    operator_s: f64,
    progress: progress::Progress,
    is_off_the_clock: bool,
    clearance: clearance::Clearance,
    /// There while a procedure has the handle.
    announced: Option<confinement::Announced>,
    shown_us: u64,
    flushed_us: u64,
    counted: (Counts, Health),
}

impl<'a, 'host> Bench<'a, 'host> {
    pub(crate) fn new(
        rig: &'a Rig,
        wiring: &'a Wiring,
        session: &'a mut Session,
        host: &'a mut Host<'host>,
    ) -> Self {
        Self {
            rig,
            wiring,
            part: 0,
            events: Recorder::default(),
            counted: (session.counts(), Health::default()),
            session,
            host,
            configured: false,
            stopped: false,
            windings: vec![None; rig.axes.len()],
            idle_currents_a: vec![None; rig.axes.len()],
            showings: vec![Showing::default(); rig.axes.len()],
            samples: Recorder::default(),
            motion: MotionLog::new(rig, wiring),
            gauges: Vec::new(),
            absences: Absences::default(),
            scales: vec![Vec::new(); rig.gauges.len()],
            load_unit: None,
            inbox: Vec::new(),
            journal: None,
            upkeep: record::Upkeep::default(),
            step_name: String::new(),
            trace_names: TraceNames::new("", 1),
            sound_parts: 0,
            last_point: None,
            tallied: BTreeMap::new(),
            log: Log::default(),
            attachments: BTreeMap::new(),
            is_inside: false,
            answers: BTreeMap::new(),
            raised: Set::EMPTY,
            instruments: instruments::Instruments::default(),
            factors: None,
            operator_s: 0.0,
            progress: progress::Progress::default(),
            is_off_the_clock: false,
            clearance: clearance::Clearance::default(),
            announced: None,
            shown_us: 0,
            step_began_us: 0,
            flushed_us: 0,
        }
    }

    /// What the controller last said of itself.
    pub fn status(&self) -> &Status {
        self.session.status()
    }

    /// The controller's time since the step began.
    pub fn now_s(&self) -> f64 {
        (self.status().time_us.cast_signed() - self.step_began_us).max(0) as f64 / 1e6
    }

    /// Turns the motors off between two moves. The first released firmware knows only the full stop.
    pub(crate) fn rest(&self) -> Command {
        if self.rig.outputs.is_empty() { Command::Stop } else { Command::Rest }
    }

    pub(crate) fn command(&mut self, command: Command) -> Result<Answer, Halt> {
        let command = if command == Command::Stop { self.rest() } else { command };
        self.send(command)
    }

    /// Stops the motors, and makes every named output safe. If that fails the link is dead, and the
    /// controller does so by itself.
    pub(crate) fn make_safe(&mut self) {
        self.raised = Set::EMPTY;
        let _ = self.send(Command::Stop);
    }

    fn send(&mut self, command: Command) -> Result<Answer, Halt> {
        self.check_announced(&command)?;
        self.await_clearance(&command)?;
        self.absences.note_command(&command);
        let answer = self.session.command(command);
        self.take_samples();
        if let Ok(_) | Err(LinkError::Refused(_)) = answer {
            self.bridge_absence()?;
        }
        if let Err(LinkError::Refused(_)) = answer {
            // A refusal is most often the echo of a fault, which says more.
            self.check_fault()?;
        }
        Ok(answer?)
    }

    /// Lets 10 ms pass, and halts on a fault.
    pub(crate) fn poll(&mut self) -> Result<(), Halt> {
        self.poll_through_faults()?;
        self.check_fault()?;
        self.check_signals()?;
        self.check_gauges()
    }

    pub(crate) fn poll_through_faults(&mut self) -> Result<(), Halt> {
        if self.host.stop.load(Ordering::Relaxed) {
            return Err(Halt::Aborted);
        }
        self.session.listen(POLL)?;
        self.command(Command::Poll)?;
        let every_us = if self.session.link().is_real_time() { FLUSH_US } else { UNPACED_FLUSH_US };
        if self.status().time_us >= self.flushed_us + every_us {
            self.flushed_us = self.status().time_us;
            if !self.is_off_the_clock {
                self.tell_progress();
            }
            self.flush()?;
        }
        Ok(())
    }

    /// Lets time pass on the controller's clock.
    pub fn wait(&mut self, seconds: f64) -> Result<(), Halt> {
        self.wait_for(seconds, |_| false).map(drop)
    }

    /// Returns whether `done` came true within `patience_s`.
    pub fn wait_for(
        &mut self,
        patience_s: f64,
        mut done: impl FnMut(&mut Self) -> bool,
    ) -> Result<bool, Halt> {
        if !patience_s.is_finite() {
            return Err(Halt::misuse(&format!("a wait of {patience_s} s would never end")));
        }
        let deadline_s = self.now_s() - self.absent_s() + patience_s;
        // Should the controller's clock stand still, the count of polls ends the wait.
        for _ in 0..1000 + (1000.0 * patience_s / POLL.as_secs_f64()) as u64 {
            if self.now_s() - self.absent_s() >= deadline_s {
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
    pub(crate) fn meanwhile<T: Send>(&mut self, job: impl FnOnce() -> T + Send) -> Result<T, Halt> {
        if self.stopped || self.session.link().waits_for_host() {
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

    pub(crate) fn is_stopped(&self) -> bool {
        self.stopped
    }

    /// Waits for another process, for which `arrives` waits at most as long as it is told. A twin's
    /// clock stands still meanwhile, so that the run is repeatable. Gives nothing after `patience`.
    pub(crate) fn await_outside<T>(
        &mut self,
        patience: Duration,
        mut arrives: impl FnMut(Duration) -> Option<T>,
    ) -> Result<Option<T>, Halt> {
        let is_live = !self.session.link().waits_for_host();
        // In turns, so that a pause of the whole program uses up only one.
        for _ in 0..=patience.div_duration_f64(POLL) as u64 {
            if is_live {
                self.poll()?;
            } else if self.host.stop.load(Ordering::Relaxed) {
                return Err(Halt::Aborted);
            }
            if let Some(found) = arrives(if is_live { Duration::ZERO } else { POLL }) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn stop(&mut self) {
        self.stopped = true;
        self.make_safe();
        self.shut_instruments_down();
    }

    fn configure(&mut self) -> Result<(), Halt> {
        let (rig, wiring) = (self.rig, self.wiring);
        self.set_up(Command::Configure(wiring.bench), None)?;
        for (index, (config, axis)) in wiring.axes.iter().zip(&rig.axes).enumerate() {
            self.set_up(Command::AddAxis(*config), Some((index, &axis.name)))?;
        }
        for config in &wiring.end_switches {
            let axis = usize::from(config.axis);
            self.set_up(Command::AddEndSwitch(*config), Some((axis, &rig.axes[axis].name)))?;
        }
        for (index, (config, gauge)) in wiring.gauges.iter().zip(&rig.gauges).enumerate() {
            self.set_up(Command::AddGauge(*config), Some((index, &gauge.name)))?;
        }
        self.configure_lines()?;
        self.check_clock()
    }

    fn set_up(&mut self, command: Command, device: Option<(usize, &str)>) -> Result<(), Halt> {
        let feature = command.later_feature().unwrap_or("this rig file");
        let refusal = match self.session.command(command) {
            Err(LinkError::Refused(refusal)) => refusal,
            answer => return Ok(answer.map(drop)?),
        };
        if refusal == Refusal::Unsupported {
            let message = format!(
                "the controller's firmware is too old for {feature}; `twinbench flash` updates it"
            );
            let mut diagnosis = Diagnosis::new("cannot-configure", message);
            diagnosis.device = device.map(|(_, name)| name.to_owned());
            return Err(Halt::Rig(diagnosis));
        }
        let signal = if let Refusal::Port(signal, _) = refusal { signal } else { Signal::Bridge };
        let mut message =
            format!("{refusal} ({})", place(self.wiring, signal, device.map_or(0, |(k, _)| k)));
        self.session.link().notes().iter().for_each(|note| message += &format!(". {note}"));
        let mut diagnosis = Diagnosis::new("cannot-configure", message);
        diagnosis.device = device.map(|(_, name)| name.to_owned());
        Err(Halt::Rig(diagnosis))
    }

    fn check_fault(&self) -> Result<(), Halt> {
        self.blame_host().map_or(Ok(()), Err)?;
        self.status().fault.map_or(Ok(()), |fault| Err(Halt::Rig(self.explain_fault(&fault))))
    }

    fn take_samples(&mut self) {
        let (began_us, part, is_watched) =
            (self.step_began_us, self.part, self.host.watcher.wants_live());
        let mut messages = std::mem::take(&mut self.inbox);
        self.session.swap_samples(&mut messages);
        if let Some(factors) = &self.factors {
            for message in &mut messages {
                if let Message::Motion(sample) = message {
                    factors.apply(sample);
                }
            }
        }
        for message in &messages {
            let time_us = match message {
                Message::Motion(sample) => {
                    let (time_us, readings) =
                        (sample.time_us, self.gauges.iter().map(|gauge| gauge.reading));
                    Showing::take(&mut self.showings, self.rig, sample);
                    self.motion.take(sample, readings, (began_us, part), &mut self.samples);
                    time_us
                }
                Message::Gauge(sample) => {
                    self.take_gauge_sample(sample, began_us, part);
                    sample.time_us
                }
                _ => continue,
            };
            if is_watched {
                self.show_live(time_us);
            }
        }
        self.inbox = messages;
    }
}
