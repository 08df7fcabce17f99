//! Stands on the link between the host and the twin, and notes the true state at every tick.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use twinbench_link::{Link, LinkError};
use twinbench_protocol::{Message, Request};
use twinbench_runner::{Suite, Watcher};
use twinbench_twin::{Probe, Truth, Twin, TwinLink};

use super::bounds::Bounds;
use super::case::Case;
use super::motions::{Motions, StepMotions};

/// What was truly so in a run.
pub struct Seen {
    pub bounds: Bounds,
    pub steps: Vec<StepMotions>,
    pub ended_s: f64,
}

struct Notes {
    probe: Option<Probe>,
    bounds: Bounds,
    motions: Motions,
}

#[derive(Clone)]
pub struct Witness(Rc<RefCell<Option<Notes>>>);

impl Witness {
    pub fn new(case: &Case, suite: &Suite, truth: &Truth) -> Self {
        let bounds = Bounds::new(case, &suite.rig, suite.rig.wiring(truth.home()).unwrap());
        let notes =
            Notes { probe: None, bounds, motions: Motions::new(&suite.rig, suite.steps.len()) };
        Self(Rc::new(RefCell::new(Some(notes))))
    }

    pub fn link(&self, truth: &Truth, seed: u64) -> impl Link + use<> {
        let twin = Twin::new(truth, seed);
        self.note(|notes| notes.probe = Some(twin.probe()));
        Witnessed { probe: twin.probe(), link: TwinLink::new(twin), witness: self.clone() }
    }

    pub fn finish(self) -> Seen {
        let Notes { probe, mut bounds, motions } = self.0.take().unwrap();
        let probe = probe.unwrap();
        bounds.end(probe.is_driving());
        Seen { bounds, steps: motions.steps, ended_s: probe.time_s() }
    }

    fn note(&self, job: impl FnOnce(&mut Notes)) {
        if let Some(notes) = self.0.borrow_mut().as_mut() {
            job(notes);
        }
    }
}

impl Watcher for Witness {
    fn step_started(&mut self, name: &str, _: f64) {
        let number: usize = name.trim_start_matches("step").parse().unwrap();
        self.note(|notes| notes.motions.begin_step(number - 1));
    }
}

struct Witnessed {
    link: TwinLink,
    probe: Probe,
    witness: Witness,
}

impl Link for Witnessed {
    fn send(&mut self, request: &Request) -> Result<(), LinkError> {
        self.witness.note(|notes| notes.motions.hear_request(request, self.probe.time_s()));
        self.link.send(request)
    }

    fn receive(&mut self, deadline: Duration) -> Result<Option<Message>, LinkError> {
        let message = self.link.receive(deadline)?;
        self.witness.note(|notes| match &message {
            Some(Message::Motion(sample)) => {
                let (time_s, axes) = (self.probe.time_s(), self.probe.axes());
                notes.bounds.see(time_s, &axes, notes.motions.homed, notes.motions.is_open_loop);
                notes.motions.see(time_s, sample, axes);
            }
            Some(Message::Reply(reply)) => notes.motions.hear_reply(reply),
            _ => {}
        });
        Ok(message)
    }

    fn now(&self) -> Duration {
        self.link.now()
    }

    fn is_real_time(&self) -> bool {
        false
    }
}
