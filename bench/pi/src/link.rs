//! The controller's thread, and the queues that join it to the host's.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender, TryRecvError, TrySendError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use twinbench_controller::Device;
use twinbench_link::{Link, LinkError};
use twinbench_protocol::{Command, Message, Request, TICK_US};

use crate::lateness::Histogram;
use crate::notes::Notes;
use crate::{Lateness, become_real_time};

const TICK: Duration = Duration::from_micros(TICK_US as u64);
/// A few seconds of samples. What overflows is lost, and the session counts it.
const MESSAGE_QUEUE: usize = 8192;
const REQUEST_QUEUE: usize = 16;
/// Locking memory reads the whole program in, which takes long from an SD card.
const START_DEADLINE: Duration = Duration::from_secs(60);
const STOP_DEADLINE: Duration = Duration::from_secs(5);

/// A controller on a real-time thread of this process.
pub struct PiLink {
    /// Dropping this ends the thread.
    requests: Option<SyncSender<Request>>,
    messages: Receiver<Message>,
    thread: JoinHandle<()>,
    started: Instant,
    histogram: Arc<Histogram>,
    notes: Notes,
}

impl PiLink {
    /// Starts the controller on this Pi's pins.
    pub fn open() -> Result<Self, LinkError> {
        #[cfg(target_os = "linux")]
        return Self::start(|notes| {
            crate::board::PiBoard::open(notes).map(twinbench_controller::Controller::new)
        });
        #[cfg(not(target_os = "linux"))]
        Err(LinkError::Unreachable(crate::NOT_A_PI.to_owned()))
    }

    /// Runs the same loop on any computer, around a device that `make` builds on its thread.
    pub fn with_device<D: Device>(
        make: impl FnOnce() -> D + Send + 'static,
    ) -> Result<Self, LinkError> {
        Self::start(|_| Ok(make()))
    }

    /// A way to read the loop's lateness that still works once a session owns the link.
    pub fn lateness_meter(&self) -> impl Fn() -> Lateness + use<> {
        let histogram = Arc::clone(&self.histogram);
        move || histogram.summary()
    }

    fn start<D: Device>(
        make: impl FnOnce(Notes) -> Result<D, String> + Send + 'static,
    ) -> Result<Self, LinkError> {
        let (requests, inbox) = mpsc::sync_channel(REQUEST_QUEUE);
        let (outbox, messages) = mpsc::sync_channel(MESSAGE_QUEUE);
        let (report, outcome) = mpsc::channel();
        let (histogram, notes) = (Arc::new(Histogram::new()), Notes::default());
        let shared = (Arc::clone(&histogram), notes.clone());
        let work = move || {
            let (histogram, notes) = shared;
            match make(notes.clone()) {
                Ok(device) => {
                    let mut device = StopOnDrop(device);
                    become_real_time().into_iter().for_each(|warning| notes.add(warning));
                    let _ = report.send(Ok(()));
                    run(&mut device.0, &inbox, &outbox, &histogram);
                }
                Err(trouble) => _ = report.send(Err(trouble)),
            }
        };
        let failed = |cause: &dyn std::fmt::Display| {
            format!(
                "the controller's thread did not start ({cause}); close other programs and run again"
            )
        };
        let thread = thread::Builder::new().name("controller".to_owned()).spawn(work);
        let thread = thread.map_err(|error| LinkError::Unreachable(failed(&error)))?;
        outcome
            .recv_timeout(START_DEADLINE)
            .unwrap_or_else(|error| Err(failed(&error)))
            .map_err(LinkError::Unreachable)?;
        Ok(Self {
            requests: Some(requests),
            messages,
            thread,
            started: Instant::now(),
            histogram,
            notes,
        })
    }
}

/// Stops the motors in order before their pins are dropped, even in a panic.
struct StopOnDrop<D: Device>(D);

impl<D: Device> Drop for StopOnDrop<D> {
    fn drop(&mut self) {
        self.0.stop();
    }
}

fn run(
    device: &mut impl Device,
    inbox: &Receiver<Request>,
    outbox: &SyncSender<Message>,
    histogram: &Histogram,
) {
    let mut due = Instant::now() + TICK;
    loop {
        thread::sleep(due.saturating_duration_since(Instant::now()));
        histogram.record(due.elapsed());
        device.tick(&mut |sample| _ = outbox.try_send(sample));

        // After the tick and one at a time, so that a request does not delay a tick.
        match inbox.try_recv() {
            Ok(request) => {
                let _ = outbox.try_send(device.handle(&request));
                // Opening ports is slow, and nothing is driven meanwhile: that is not lateness.
                if matches!(
                    request.command,
                    Command::Configure(_) | Command::AddAxis(_) | Command::AddGauge(_)
                ) {
                    due = Instant::now();
                }
            }
            Err(TryRecvError::Empty) => {}
            Err(TryRecvError::Disconnected) => return,
        }

        // A tick whose time has passed is left out, so an overloaded loop still sleeps and cannot
        // starve the system.
        let skipped = u32::try_from(due.elapsed().as_micros() / TICK.as_micros()).unwrap_or(0);
        histogram.skip(skipped);
        due += TICK * skipped + TICK;
    }
}

fn thread_ended() -> LinkError {
    LinkError::Lost(
        "the controller's thread failed, and its outputs were turned off; please report this as a bug"
            .to_owned(),
    )
}

impl Link for PiLink {
    fn send(&mut self, request: &Request) -> Result<(), LinkError> {
        match self.requests.as_ref().ok_or_else(thread_ended)?.try_send(request.clone()) {
            // The session repeats a request that was lost.
            Ok(()) | Err(TrySendError::Full(_)) => Ok(()),
            Err(TrySendError::Disconnected(_)) => Err(thread_ended()),
        }
    }

    fn receive(&mut self, deadline: Duration) -> Result<Option<Message>, LinkError> {
        let Some(patience) = deadline.checked_sub(self.now()) else { return Ok(None) };
        match self.messages.recv_timeout(patience) {
            Ok(message) => Ok(Some(message)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(thread_ended()),
        }
    }

    fn now(&self) -> Duration {
        self.started.elapsed()
    }

    fn explain_silence(&self) -> String {
        "the controller's thread does not get to run; stop other real-time programs".to_owned()
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = self.notes.all();
        notes.push(self.histogram.summary().to_string());
        notes
    }
}

impl Drop for PiLink {
    /// Waits for the pins to be safe, since the process may be about to end.
    fn drop(&mut self) {
        self.requests = None;
        let give_up = Instant::now() + STOP_DEADLINE;
        while !self.thread.is_finished() && Instant::now() < give_up {
            thread::sleep(TICK);
        }
    }
}
