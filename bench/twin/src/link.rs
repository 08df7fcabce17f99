use std::collections::VecDeque;
use std::time::Duration;

use twinbench_controller::Device;
use twinbench_link::{Link, LinkError};
use twinbench_protocol::{Message, Request};

use crate::Twin;

/// A link to a twin in this process. Time passes only while the host waits, as fast as it can.
pub struct TwinLink {
    twin: Twin,
    inbox: VecDeque<Message>,
}

impl TwinLink {
    /// Takes the twin over.
    pub fn new(twin: Twin) -> Self {
        Self { twin, inbox: VecDeque::new() }
    }
}

impl Link for TwinLink {
    fn send(&mut self, request: &Request) -> Result<(), LinkError> {
        self.inbox.push_back(self.twin.handle(request));
        Ok(())
    }

    fn receive(&mut self, deadline: Duration) -> Result<Option<Message>, LinkError> {
        let deadline_ns = deadline.as_nanos() as u64;
        while self.inbox.is_empty() {
            if self.twin.next_tick_ns > deadline_ns {
                self.twin.world.wait_until(deadline_ns);
                break;
            }
            self.twin.tick(&mut |message| self.inbox.push_back(message));
        }
        Ok(self.inbox.pop_front())
    }

    fn now(&self) -> Duration {
        Duration::from_nanos(self.twin.world.now_ns())
    }

    fn is_real_time(&self) -> bool {
        false
    }
}
