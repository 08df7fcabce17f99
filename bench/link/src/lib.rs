#![doc = include_str!("../README.md")]

mod session;

use std::io;
use std::rc::Rc;
use std::time::Duration;

pub use session::{Counts, Session};
use twinbench_protocol::{Message, Refusal, Reply, Request};

/// A way to a controller. It may lose messages, but never changes or reorders them.
pub trait Link {
    /// Sends a request without waiting for its reply.
    fn send(&mut self, request: &Request) -> Result<(), LinkError>;

    /// The next message, or `None` once [`Link::now`] has reached `deadline`.
    fn receive(&mut self, deadline: Duration) -> Result<Option<Message>, LinkError>;

    /// As [`Link::receive`], until a reply comes. What comes before it is added to `samples`.
    fn receive_reply(
        &mut self,
        deadline: Duration,
        samples: &mut Vec<Message>,
    ) -> Result<Option<Reply>, LinkError> {
        loop {
            match self.receive(deadline)? {
                Some(Message::Reply(reply)) => return Ok(Some(reply)),
                Some(sample) => samples.push(sample),
                None => return Ok(None),
            }
        }
    }

    /// The time by which waits are measured: the wall's, or a twin's own.
    fn now(&self) -> Duration;

    /// Whether that time passes by itself, and not only while the host waits.
    fn is_real_time(&self) -> bool {
        true
    }

    /// Whether the rig stands still while the host does something else, such as wait for its disk.
    fn waits_for_host(&self) -> bool {
        !self.is_real_time()
    }

    /// Why nothing has answered the handshake, as far as the link can tell.
    fn explain_silence(&self) -> String {
        "the controller does not answer".to_owned()
    }

    /// What the run's record should say of how the link and its home behaved.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    /// What a simulation plays besides the controller. A link that wraps another passes this on.
    fn surroundings(&self) -> Option<Rc<dyn Surroundings>> {
        None
    }
}

/// What stands around a simulated rig.
pub trait Surroundings {
    /// The way to an instrument, by its place in the rig file.
    fn instrument(&self, index: usize) -> Option<Box<dyn Line>>;

    /// What the simulated operator answers to the question of this name.
    fn answer(&self, name: &str) -> Option<String>;
}

/// A stream of bytes to a bench instrument. No method may wait.
pub trait Line {
    /// Whether it is ready for bytes. An error says why it never will be.
    fn is_open(&mut self) -> io::Result<bool>;

    /// Sends one message.
    fn send(&mut self, bytes: &[u8]) -> io::Result<()>;

    /// Adds what has come since the last call.
    fn receive(&mut self, bytes: &mut Vec<u8>) -> io::Result<()>;

    /// Begins anew, so that a late answer is not taken for the next.
    fn reopen(&mut self);
}

/// The wire beneath a link, for a simulation that can damage it.
pub trait Cable {
    /// Adds to `arrived` what comes out of the other end.
    fn carry(&mut self, sent: &[u8], arrived: &mut Vec<u8>) {
        arrived.extend(sent);
    }

    /// Whether it has been pulled out since the last call.
    fn parts(&mut self) -> bool {
        false
    }
}

/// Why the conversation cannot go on. The texts say what to do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LinkError {
    /// The controller could not be reached in the first place.
    #[error("{0}")]
    Unreachable(String),
    /// It was reached, and is gone.
    #[error("{0}")]
    Lost(String),
    /// It has restarted, and forgotten its configuration and its positions.
    #[error("the controller restarted; check its power and its reset line")]
    Restarted,
    /// It would not run a command.
    #[error("the controller refused a command: {0}")]
    Refused(Refusal),
}
