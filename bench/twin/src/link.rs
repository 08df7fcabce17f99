use std::collections::VecDeque;
use std::time::{Duration, Instant};

use twinbench_controller::Device;
use twinbench_link::{Link, LinkError};
use twinbench_protocol::{Message, Request};

use crate::Twin;

/// A paced twin never makes up more than this, so it does not race after the host was held up.
const MOST_BACKLOG: Duration = Duration::from_millis(50);

/// A link to a twin in this process. Time passes only while the host waits.
pub struct TwinLink {
    twin: Twin,
    inbox: VecDeque<Message>,
    pace: Option<Pace>,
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
        Self { twin, inbox: VecDeque::new(), pace: None }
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
                self.pace.iter_mut().for_each(|pace| pace.wait_until(deadline));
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
        self.pace.is_some()
    }
}
