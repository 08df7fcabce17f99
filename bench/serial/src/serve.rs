//! Plays a device in real time on a pseudo-terminal.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fmt, io, thread};

use twinbench_controller::Device;
use twinbench_link::Cable;
use twinbench_protocol::{
    Answer, FaultKind, HOST_SILENCE_US, Message, Reply, Set, Status, TICK_US,
};

use crate::pty::Pty;

const TICK: Duration = Duration::from_micros(TICK_US as u64);
/// More than this is never made up. A stall of the machine held the host up too, and a burst of
/// ticks would look to the device like the host's silence.
const MAX_BACKLOG: Duration = Duration::from_millis(4);

/// Something that [`serve`] reports. Each prints as one line.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The path that a host opens. It is the first event, and comes again if the cable parts.
    Listening(String),
    /// A host has shaken hands.
    Connected,
    /// The controller's clock, just before each change of the outputs is reported.
    Time {
        /// Since the controller started.
        time_us: u64,
        /// Since the host's last request.
        silence_us: u64,
    },
    /// An axis is driven, and none was.
    OutputsOn,
    /// No axis is driven any more.
    OutputsOff(Cause),
}

/// Why the outputs went off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// The controller latched a fault.
    Fault(FaultKind),
    /// The host asked.
    Command,
    /// The last waveform ran to its end.
    Finished,
    /// The controller started afresh.
    Restart,
    /// The server was told to stop.
    Shutdown,
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Listening(path) => f.write_str(path),
            Self::Connected => f.write_str("host connected"),
            Self::Time { time_us, silence_us } => write!(
                f,
                "controller time {:.3} s, {} ms after the last request",
                *time_us as f64 * 1e-6,
                silence_us.div_ceil(1000)
            ),
            Self::OutputsOn => f.write_str("outputs on"),
            Self::OutputsOff(Cause::Fault(kind)) => write!(f, "outputs off: {kind}"),
            Self::OutputsOff(Cause::Command) => f.write_str("outputs off: stopped by the host"),
            Self::OutputsOff(Cause::Finished) => f.write_str("outputs off: the waveform ended"),
            Self::OutputsOff(Cause::Restart) => {
                f.write_str("outputs off: the controller restarted")
            }
            Self::OutputsOff(Cause::Shutdown) => f.write_str("outputs off: the server is closing"),
        }
    }
}

/// Ticks `device` every millisecond and serves one host after another, until `stop` is set.
pub fn serve(
    device: &mut dyn Device,
    stop: &AtomicBool,
    event: impl FnMut(Event),
) -> io::Result<()> {
    struct Sound;
    impl Cable for Sound {}
    serve_through(device, &mut Sound, stop, event)
}

/// The same as [`serve`], through a cable that may fail.
pub fn serve_through(
    device: &mut dyn Device,
    cable: &mut dyn Cable,
    stop: &AtomicBool,
    mut event: impl FnMut(Event),
) -> io::Result<()> {
    let mut pty = Pty::open()?;
    event(Event::Listening(pty.path.clone()));
    let mut watch = Watch { event, driving: false, heard_us: 0, greeted: None };
    let outcome = play(device, cable, stop, &mut pty, &mut watch);
    device.stop();
    watch.outputs(&device.status(), Cause::Shutdown);
    outcome
}

fn play(
    device: &mut dyn Device,
    cable: &mut dyn Cable,
    stop: &AtomicBool,
    pty: &mut Pty,
    watch: &mut Watch<impl FnMut(Event)>,
) -> io::Result<()> {
    let mut due = Instant::now();
    let (mut bytes, mut arrived, mut time_us) = ([0; 1024], Vec::new(), 0);
    while !stop.load(Ordering::Relaxed) {
        cable.carry(pty.read(&mut bytes)?, &mut arrived);
        for byte in arrived.drain(..) {
            let Some(message) = device.receive(byte) else { continue };
            if let Message::Reply(reply) = &message {
                if watch.is_new_host(reply) {
                    pty.discard_unsent();
                }
                watch.heard_us = reply.status.time_us;
                watch.outputs(&reply.status, Cause::Command);
            }
            pty.queue(&message, cable);
        }
        device.tick(&mut |sample| pty.queue(&sample, cable));
        if cable.parts() {
            pty.tear()?;
            (watch.event)(Event::Listening(pty.path.clone()));
        }
        pty.flush()?;
        let status = device.status();
        let has_restarted = std::mem::replace(&mut time_us, status.time_us) > status.time_us;
        watch.outputs(&status, if has_restarted { Cause::Restart } else { Cause::Finished });
        if watch.heard_us == 0 || watch.silence_us(&status) > u64::from(HOST_SILENCE_US) / 4 {
            pty.admit_next_host();
        }

        let now = Instant::now();
        due = if now > due + MAX_BACKLOG { now } else { due } + TICK;
        thread::sleep(due.saturating_duration_since(now));
    }
    Ok(())
}

/// Turns the device's statuses into events.
struct Watch<F> {
    event: F,
    driving: bool,
    heard_us: u64,
    /// The sequence number of the last handshake, which a host may repeat.
    greeted: Option<u16>,
}

impl<F: FnMut(Event)> Watch<F> {
    fn silence_us(&self, status: &Status) -> u64 {
        status.time_us.saturating_sub(self.heard_us)
    }

    fn is_new_host(&mut self, reply: &Reply) -> bool {
        let greeting = matches!(reply.outcome, Ok(Answer::Identity(_))).then_some(reply.sequence);
        let is_new =
            std::mem::replace(&mut self.greeted, greeting) != greeting && greeting.is_some();
        if is_new {
            (self.event)(Event::Connected);
        }
        is_new
    }

    fn outputs(&mut self, status: &Status, unless_faulted: Cause) {
        let driving = status.driving != Set::EMPTY;
        if std::mem::replace(&mut self.driving, driving) == driving {
            return;
        }
        let silence_us = self.silence_us(status);
        (self.event)(Event::Time { time_us: status.time_us, silence_us });
        let cause = status.fault.map_or(unless_faulted, |fault| Cause::Fault(fault.kind));
        (self.event)(if driving { Event::OutputsOn } else { Event::OutputsOff(cause) });
    }
}
