use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use twinbench_protocol::{Answer, Command, Identity, Message, Refusal, Reply, Request, Status};

use crate::{Link, LinkError};

/// Boards that restart when their port is opened take up to 3 s.
const HANDSHAKE_DEADLINE: Duration = Duration::from_secs(4);
const REPLY_DEADLINE: Duration = Duration::from_secs(2);
/// Three repeats fit within the controller's limit on silence.
const REPEAT_AFTER: Duration = Duration::from_millis(15);
const QUICK_REPEATS: u32 = 4;
const SLOW_REPEAT_AFTER: Duration = Duration::from_millis(200);
/// A host that is later than this was held up, and not merely scheduled behind something.
const LEAST_HOLD_UP: Duration = Duration::from_millis(25);

/// What the link's faults have cost so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Samples that the controller sent and that never came.
    pub lost_samples: u64,
    /// Requests that had to be sent again.
    pub repeated_requests: u64,
    /// How long the host itself was not listening, such as while its computer slept.
    pub held_up: Duration,
}

/// An open conversation. Dropping it turns the outputs off.
pub struct Session {
    exchange: Exchange,
    identity: Identity,
    boot_id: u32,
    status: Status,
}

/// The part of a session that exists before the handshake.
struct Exchange {
    link: Box<dyn Link>,
    sequence: u16,
    samples: Vec<Message>,
    next_sample: Option<u32>,
    counts: Counts,
    alive: bool,
    /// When the host last looked at the link's clock.
    looked: Duration,
}

impl Session {
    /// Shakes hands, which stops whatever the controller was doing.
    pub fn open(link: Box<dyn Link>) -> Result<Self, LinkError> {
        // Random, so that a reply left in a buffer by an earlier session is not taken for ours.
        let number = RandomState::new().hash_one(std::process::id());
        let sequence = (number >> 32) as u16;
        let mut exchange = Exchange {
            looked: link.now(),
            link,
            sequence,
            samples: Vec::new(),
            next_sample: None,
            counts: Counts::default(),
            alive: false,
        };
        let reply = exchange.request(
            Command::Hello { session: number as u32 },
            HANDSHAKE_DEADLINE,
            None,
        )?;
        let Some(Reply { outcome: Ok(Answer::Identity(identity)), boot_id, status, .. }) = reply
        else {
            return Err(LinkError::Unreachable(exchange.link.explain_silence()));
        };
        exchange.samples.clear();
        (exchange.next_sample, exchange.counts, exchange.alive) =
            (Some(status.next_sample), Counts::default(), true);
        Ok(Self { exchange, identity, boot_id, status })
    }

    /// Who answered.
    pub fn identity(&self) -> Identity {
        self.identity
    }

    /// The status in the last reply.
    pub fn status(&self) -> &Status {
        &self.status
    }

    /// What has been lost or repeated.
    pub fn counts(&self) -> Counts {
        self.exchange.counts
    }

    /// The link beneath.
    pub fn link(&self) -> &dyn Link {
        self.exchange.link.as_ref()
    }

    /// Has the controller run `command` exactly once.
    pub fn command(&mut self, command: Command) -> Result<Answer, LinkError> {
        // After a failure nothing is sent again, so motion cannot resume by itself.
        if !std::mem::take(&mut self.exchange.alive) {
            return Err(LinkError::Lost("the link to the controller was lost earlier".to_owned()));
        }
        let reply = self.exchange.request(command, REPLY_DEADLINE, Some(self.boot_id))?;
        let reply = reply.ok_or_else(|| {
            LinkError::Lost(
                "the controller stopped answering; check its cable and its power".to_owned(),
            )
        })?;
        if let Err(Refusal::OutOfSequence | Refusal::NoSession) = reply.outcome {
            return Err(LinkError::Lost(
                "another program has taken over the controller".to_owned(),
            ));
        }
        self.exchange.alive = true;
        self.exchange.expect_sample(reply.status.next_sample);
        self.status = reply.status;
        reply.outcome.map_err(LinkError::Refused)
    }

    /// Gathers samples for `duration`. Keep it well below the controller's limit on silence.
    pub fn listen(&mut self, duration: Duration) -> Result<(), LinkError> {
        let deadline = self.exchange.now() + duration;
        while self
            .exchange
            .next_reply(deadline)
            .inspect_err(|_| self.exchange.alive = false)?
            .is_some()
        {}
        Ok(())
    }

    /// Gives [`Session::samples`] in exchange for `spent`, whose room is used again.
    pub fn swap_samples(&mut self, spent: &mut Vec<Message>) {
        spent.clear();
        std::mem::swap(&mut self.exchange.samples, spent);
    }

    /// The samples that have come since the last call, in order.
    pub fn samples(&mut self) -> impl Iterator<Item = Message> {
        self.exchange.samples.drain(..)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // If this fails, the controller stops by itself when it hears nothing.
        let _ = self.command(Command::Stop);
    }
}

impl Exchange {
    fn now(&mut self) -> Duration {
        self.now_after_wait(Duration::ZERO)
    }

    /// The link's time. What has passed beyond the `deadline` of a wait counts as a hold-up.
    fn now_after_wait(&mut self, deadline: Duration) -> Duration {
        let now = self.link.now();
        let late = now.saturating_sub(self.looked.max(deadline));
        if late > LEAST_HOLD_UP {
            self.counts.held_up += late;
        }
        self.looked = now;
        now
    }

    /// A clock that stands still while the host is held up, which is no fault of the controller.
    fn attended(&mut self) -> Duration {
        self.now().saturating_sub(self.counts.held_up)
    }

    fn request(
        &mut self,
        command: Command,
        patience: Duration,
        boot_id: Option<u32>,
    ) -> Result<Option<Reply>, LinkError> {
        self.sequence = self.sequence.wrapping_add(1);
        let request = Request { sequence: self.sequence, command };
        let give_up = self.attended() + patience;
        let mut repeats = 0;
        loop {
            self.link.send(&request)?;
            let repeat_at =
                self.now() + if repeats < QUICK_REPEATS { REPEAT_AFTER } else { SLOW_REPEAT_AFTER };
            while let Some(reply) = self.next_reply(repeat_at)? {
                if boot_id.is_some_and(|boot_id| boot_id != reply.boot_id) {
                    return Err(LinkError::Restarted);
                }
                // A controller that cannot decode a request has not counted it, and knows no number.
                if (reply.sequence, reply.outcome) == (0, Err(Refusal::Unsupported))
                    && request.command.later_feature().is_some()
                {
                    self.sequence = self.sequence.wrapping_sub(1);
                    return Ok(Some(reply));
                }
                if reply.sequence == request.sequence {
                    return Ok(Some(reply));
                }
            }
            if self.attended() >= give_up {
                return Ok(None);
            }
            repeats += 1;
            self.counts.repeated_requests += 1;
        }
    }

    fn next_reply(&mut self, deadline: Duration) -> Result<Option<Reply>, LinkError> {
        let first = self.samples.len();
        let reply = self.link.receive_reply(deadline, &mut self.samples);
        for place in first..self.samples.len() {
            let index = match &self.samples[place] {
                Message::Motion(sample) => sample.index,
                Message::Gauge(sample) => sample.index,
                _ => continue,
            };
            self.expect_sample(index);
            self.next_sample = Some(index.wrapping_add(1));
        }
        self.now_after_wait(deadline);
        reply
    }

    /// Counts as lost every sample before `index` that has not come.
    fn expect_sample(&mut self, index: u32) {
        let gap = self
            .next_sample
            .replace(index)
            .map_or(0, |expected| index.wrapping_sub(expected).cast_signed());
        self.counts.lost_samples += u64::try_from(gap).unwrap_or(0);
    }
}
