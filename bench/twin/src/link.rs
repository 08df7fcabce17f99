use std::collections::VecDeque;
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde::Serialize;
use twinbench_controller::Device;
use twinbench_link::{Cable, Link, LinkError, Surroundings};
use twinbench_protocol::frame::{self, Decoder};
use twinbench_protocol::{Message, Reply, Request};

use crate::Twin;
use crate::world::{Around, TwinCable};

const UNATTENDED_TICKS: u32 = 1000;

/// A paced twin never makes up more than this, so it does not race after the host was held up.
const MOST_BACKLOG: Duration = Duration::from_millis(50);

/// A link to a twin in this process. Time passes only while the host waits.
pub struct TwinLink {
    twin: Twin,
    inbox: VecDeque<Message>,
    pace: Option<Pace>,
    cable: TwinCable,
    /// For when messages go as bytes, which they do only on a line that damages them.
    decoder: Decoder,
    damaged_frames: u64,
    has_parted: bool,
}

/// Holds the twin's clock to the wall's.
struct Pace {
    speed: f64,
    /// A moment on both clocks.
    last: (Duration, Instant),
}

impl Pace {
    fn wait_until(&mut self, twin_time: Duration) {
        let (now, (twin_then, wall_then)) = (Instant::now(), self.last);
        let due = wall_then + twin_time.saturating_sub(twin_then).div_f64(self.speed);
        self.last = (twin_time, if now > due + MOST_BACKLOG { now } else { due });
        std::thread::sleep(due.saturating_duration_since(now));
    }
}

impl TwinLink {
    /// Takes the twin over, and runs it as fast as it can.
    pub fn new(twin: Twin) -> Self {
        let cable = TwinCable(Rc::clone(&twin.world));
        Self {
            twin,
            inbox: VecDeque::new(),
            pace: None,
            cable,
            decoder: Decoder::new(),
            damaged_frames: 0,
            has_parted: false,
        }
    }

    /// Runs it no faster than `speed` times real time, and no slower than a tenth, for people to follow.
    #[must_use]
    pub fn paced(self, speed: f64) -> Self {
        Self {
            pace: Some(Pace { speed: speed.max(0.1), last: (self.now(), Instant::now()) }),
            ..self
        }
    }
}

impl TwinLink {
    fn carry(&mut self, message: &impl Serialize) -> Vec<u8> {
        let mut arrived = Vec::new();
        self.cable.carry(
            frame::encode(message, &mut [0; frame::MAX_FRAME_BYTES]).unwrap_or_default(),
            &mut arrived,
        );
        arrived
    }

    fn is_noisy(&self) -> bool {
        self.twin.world.line.error_share.get() > 0.0
    }

    /// Sends the messages from `first` on through the cable, which may lose some.
    fn carry_back(&mut self, first: usize) {
        for message in self.inbox.split_off(first) {
            for byte in self.carry(&message) {
                match self.decoder.push(byte) {
                    Some(Ok(message)) => self.inbox.push_back(message),
                    damaged => self.damaged_frames += u64::from(damaged.is_some()),
                }
            }
        }
    }

    /// If there is none, the time goes on to the deadline.
    fn has_tick_before(&mut self, deadline: Duration) -> bool {
        let deadline_ns = deadline.as_nanos() as u64;
        if self.twin.next_tick_ns <= deadline_ns {
            return true;
        }
        self.twin.world.wait_until(deadline_ns);
        self.pace.iter_mut().for_each(|pace| pace.wait_until(deadline));
        false
    }

    fn tick_into_inbox(&mut self) -> Result<(), LinkError> {
        self.twin.tick(&mut |message| self.inbox.push_back(message));
        self.check_cable()?;
        if self.is_noisy() {
            self.carry_back(0);
        }
        Ok(())
    }

    fn check_cable(&mut self) -> Result<(), LinkError> {
        if self.cable.parts() {
            self.has_parted = true;
            // The rig goes on without its host.
            (0..UNATTENDED_TICKS).for_each(|_| self.twin.tick(&mut drop));
        }
        let message = "the twin's port was closed; the controller stops its motors by itself: check the cable";
        if self.has_parted { Err(LinkError::Lost(message.to_owned())) } else { Ok(()) }
    }
}

impl Link for TwinLink {
    fn send(&mut self, request: &Request) -> Result<(), LinkError> {
        self.check_cable()?;
        if self.is_noisy() {
            let (first, bytes) = (self.inbox.len(), self.carry(request));
            self.inbox.extend(bytes.into_iter().filter_map(|byte| self.twin.receive(byte)));
            self.carry_back(first);
        } else {
            self.inbox.push_back(self.twin.handle(request));
        }
        Ok(())
    }

    fn receive(&mut self, deadline: Duration) -> Result<Option<Message>, LinkError> {
        while self.inbox.is_empty() && self.has_tick_before(deadline) {
            self.tick_into_inbox()?;
        }
        Ok(self.inbox.pop_front())
    }

    /// A sample is large, and copying it through the inbox would take a fifth as long as its tick.
    fn receive_reply(
        &mut self,
        deadline: Duration,
        samples: &mut Vec<Message>,
    ) -> Result<Option<Reply>, LinkError> {
        loop {
            match self.inbox.pop_front() {
                Some(Message::Reply(reply)) => return Ok(Some(reply)),
                Some(sample) => samples.push(sample),
                None if !self.has_tick_before(deadline) => return Ok(None),
                None if self.is_noisy() => self.tick_into_inbox()?,
                None => {
                    self.twin.tick_with(|sample| samples.push(sample));
                    self.check_cable()?;
                }
            }
        }
    }

    fn now(&self) -> Duration {
        Duration::from_nanos(self.twin.world.now_ns())
    }

    fn notes(&self) -> Vec<String> {
        let note = || format!("damaged frames on the twin's line: {}", self.damaged_frames);
        Vec::from_iter((self.damaged_frames > 0).then(note))
    }

    fn surroundings(&self) -> Option<Rc<dyn Surroundings>> {
        Some(Rc::new(Around(Rc::clone(&self.twin.world))))
    }

    fn is_real_time(&self) -> bool {
        self.pace.is_some()
    }

    fn waits_for_host(&self) -> bool {
        true
    }
}
