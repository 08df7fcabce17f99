//! Carries one rig's progress from its thread to the watcher, which hears the rigs in their order.

use std::sync::mpsc::{self, Receiver, Sender};

use twinbench_results::{Run, Step};
use twinbench_runner::Watcher;

use crate::Error;

enum Event {
    StepStarted { name: String, expected_s: f64 },
    Progress { elapsed_s: f64 },
    PointKept(String),
    Warning(String),
    StepEnded(Box<Step>),
    Ended(Box<Result<Run, Error>>),
}

pub struct Relay(Sender<Event>);

pub struct Listener(Receiver<Event>);

pub fn open() -> (Relay, Listener) {
    let (sender, receiver) = mpsc::channel();
    (Relay(sender), Listener(receiver))
}

impl Relay {
    pub fn end(self, result: Result<Run, Error>) {
        self.send(Event::Ended(Box::new(result)));
    }

    fn send(&self, event: Event) {
        // Nobody listens once an earlier rig has ended in an error.
        let _ = self.0.send(event);
    }
}

impl Watcher for Relay {
    fn step_started(&mut self, name: &str, expected_s: f64) {
        self.send(Event::StepStarted { name: name.to_owned(), expected_s });
    }

    fn progress(&mut self, elapsed_s: f64) {
        self.send(Event::Progress { elapsed_s });
    }

    fn point_kept(&mut self, name: &str) {
        self.send(Event::PointKept(name.to_owned()));
    }

    fn warn(&mut self, message: &str) {
        self.send(Event::Warning(message.to_owned()));
    }

    fn step_ended(&mut self, step: &Step) {
        self.send(Event::StepEnded(Box::new(step.clone())));
    }
}

impl Listener {
    /// Tells the watcher all that the rig has done and does, until its suite ends.
    pub fn follow(self, watcher: &mut dyn Watcher) -> Result<Run, Error> {
        for event in self.0 {
            match event {
                Event::StepStarted { name, expected_s } => watcher.step_started(&name, expected_s),
                Event::Progress { elapsed_s } => watcher.progress(elapsed_s),
                Event::PointKept(name) => watcher.point_kept(&name),
                Event::Warning(message) => watcher.warn(&message),
                Event::StepEnded(step) => watcher.step_ended(&step),
                Event::Ended(result) => return *result,
            }
        }
        // Its thread has panicked, which the threads' scope passes on.
        Err(Error::Stopped)
    }
}
