//! The host's end of the line.

use std::collections::VecDeque;
use std::fmt::Display;
use std::io;
use std::time::{Duration, Instant};

use twinbench_link::{Link, LinkError};
use twinbench_protocol::{Message, Request, frame};

use crate::heard::Heard;
use crate::port::Port;
use crate::ports::explain_refusal;

/// A whole frame takes under 3 ms.
const WRITE_DEADLINE: Duration = Duration::from_secs(1);

/// A controller behind a serial port, which nobody else can open meanwhile.
pub struct SerialLink {
    stream: Port,
    port: String,
    opened: Instant,
    heard: Heard,
    messages: VecDeque<Message>,
}

impl SerialLink {
    /// Opens the port. Whether anything answers there shows in the handshake.
    pub fn open(port: &str) -> Result<Self, LinkError> {
        let stream = Port::open(port)
            .map_err(|error| LinkError::Unreachable(explain_refusal(port, &error)))?;
        Ok(Self {
            stream,
            port: port.to_owned(),
            opened: Instant::now(),
            heard: Heard::default(),
            messages: VecDeque::new(),
        })
    }

    fn gone(&self, cause: impl Display) -> LinkError {
        let port = &self.port;
        if self.heard.has_answered() {
            LinkError::Lost(format!(
                "{port} was unplugged or closed ({cause}); the controller stops its motors by \
                 itself: check the cable"
            ))
        } else {
            LinkError::Unreachable(format!(
                "{port} vanished just after it was opened ({cause}); check the cable, \
                 and that the board's supply holds up"
            ))
        }
    }
}

impl Link for SerialLink {
    fn send(&mut self, request: &Request) -> Result<(), LinkError> {
        let mut buffer = [0; frame::MAX_FRAME_BYTES];
        let bytes = frame::encode(request, &mut buffer)
            .map_err(|error| LinkError::Lost(format!("a request cannot be sent: {error}")))?;
        self.stream.write_all(bytes, WRITE_DEADLINE).map_err(|error| match error.kind() {
            io::ErrorKind::TimedOut => LinkError::Lost(format!(
                "{} takes no more bytes; unplug it and plug it in again",
                self.port
            )),
            _ => self.gone(error),
        })
    }

    fn receive(&mut self, deadline: Duration) -> Result<Option<Message>, LinkError> {
        let mut bytes = [0; 4096];
        while self.messages.is_empty() {
            let Some(patience) = deadline.checked_sub(self.now()) else { break };
            match self.stream.read(&mut bytes, patience) {
                Ok(0) => return Err(self.gone("it hung up")),
                Ok(length) => {
                    let now = self.now();
                    let heard = &mut self.heard;
                    self.messages
                        .extend(bytes[..length].iter().filter_map(|b| heard.push(*b, now)));
                }
                Err(error)
                    if matches!(
                        error.kind(),
                        io::ErrorKind::TimedOut | io::ErrorKind::Interrupted
                    ) => {}
                Err(error) => return Err(self.gone(error)),
            }
        }
        Ok(self.messages.pop_front())
    }

    fn now(&self) -> Duration {
        self.opened.elapsed()
    }

    fn explain_silence(&self) -> String {
        self.heard.explain_silence(&self.port)
    }

    fn notes(&self) -> Vec<String> {
        self.heard.notes(&self.port)
    }
}
