//! The host's end of the line.

use std::collections::VecDeque;
use std::fmt::Display;
use std::io;
use std::time::{Duration, Instant};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::runtime::{Builder, Runtime};
use tokio::time::timeout;
use tokio_serial::{ClearBuffer, SerialPort, SerialStream};
use twinbench_link::{Link, LinkError};
use twinbench_protocol::{BAUD, Message, Request, frame};

use crate::heard::Heard;
use crate::ports::explain_refusal;

/// A whole frame takes under 3 ms.
const WRITE_DEADLINE: Duration = Duration::from_secs(1);

/// A controller behind a serial port, which nobody else can open meanwhile.
pub struct SerialLink {
    // Before the runtime, with which it is registered.
    stream: SerialStream,
    runtime: Runtime,
    port: String,
    opened: Instant,
    heard: Heard,
    messages: VecDeque<Message>,
}

impl SerialLink {
    /// Opens the port. Whether anything answers there shows in the handshake.
    pub fn open(port: &str) -> Result<Self, LinkError> {
        let runtime = Builder::new_current_thread().enable_all().build().map_err(|error| {
            LinkError::Unreachable(format!("cannot wait on {port}: {error}; close other programs"))
        })?;
        // macOS refuses to set a speed on a pseudo-terminal.
        let baud =
            if cfg!(target_os = "macos") && port.starts_with("/dev/ttys") { 0 } else { BAUD };
        let opened = {
            let _context = runtime.enter();
            SerialStream::open(&tokio_serial::new(port, baud))
        };
        let stream = opened
            .and_then(|stream| stream.clear(ClearBuffer::Input).map(|()| stream))
            .map_err(|error| LinkError::Unreachable(explain_refusal(port, &error)))?;
        Ok(Self {
            stream,
            runtime,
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
        let write = async { timeout(WRITE_DEADLINE, self.stream.write_all(bytes)).await };
        match self.runtime.block_on(write) {
            Ok(written) => written.map_err(|error| self.gone(error)),
            Err(_) => Err(LinkError::Lost(format!(
                "{} takes no more bytes; unplug it and plug it in again",
                self.port
            ))),
        }
    }

    fn receive(&mut self, deadline: Duration) -> Result<Option<Message>, LinkError> {
        let mut bytes = [0; 4096];
        while self.messages.is_empty() {
            let Some(patience) = deadline.checked_sub(self.now()) else { break };
            let read = async { timeout(patience, self.stream.read(&mut bytes)).await };
            match self.runtime.block_on(read) {
                Ok(Ok(0)) => return Err(self.gone("it hung up")),
                Ok(Ok(length)) => {
                    let now = self.now();
                    let heard = &mut self.heard;
                    self.messages
                        .extend(bytes[..length].iter().filter_map(|b| heard.push(*b, now)));
                }
                Ok(Err(error)) if error.kind() != io::ErrorKind::Interrupted => {
                    return Err(self.gone(error));
                }
                Ok(Err(_)) | Err(_) => {}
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
