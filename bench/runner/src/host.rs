//! What a run needs from the program around it.

use std::sync::atomic::AtomicBool;

use twinbench_protocol::Action;
use twinbench_results::Step;

use crate::{RunFolder, Store};

/// The people and places of one run.
#[non_exhaustive]
pub struct Host<'a> {
    /// Lends hands.
    pub operator: &'a mut dyn Operator,
    /// Is told of progress.
    pub watcher: &'a mut dyn Watcher,
    /// Set it, from any thread, to stop the rig and abort the run.
    pub stop: &'a AtomicBool,
    /// Where the traces go, if they are kept.
    pub folder: Option<&'a RunFolder>,
    /// Where calibrations of real sensors are kept, if anywhere.
    pub store: Option<Store>,
}

impl<'a> Host<'a> {
    /// A host that keeps nothing.
    pub fn new(
        operator: &'a mut dyn Operator,
        watcher: &'a mut dyn Watcher,
        stop: &'a AtomicBool,
    ) -> Self {
        Self { operator, watcher, stop, folder: None, store: None }
    }
}

/// Something for the operator to do.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Task {
    /// For a machine.
    pub action: Action,
    /// For a person.
    pub text: String,
}

/// An operator's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reply {
    /// Not yet.
    Waiting,
    /// It is done.
    Done,
    /// Send the action to the controller, whose twin will carry it out.
    Simulate,
    /// There is nobody to do it.
    Nobody,
    /// End the run.
    Abort,
}

/// Whoever carries out tasks. No method may wait: the controller must keep hearing from the host.
pub trait Operator {
    /// Sets a new task, in place of any earlier one.
    fn ask(&mut self, task: &Task) -> Reply;

    /// Asked again and again while the answer is [`Reply::Waiting`].
    fn answer(&mut self) -> Reply {
        Reply::Done
    }
}

/// The twin's operator.
pub struct VirtualOperator;

impl Operator for VirtualOperator {
    fn ask(&mut self, _: &Task) -> Reply {
        Reply::Simulate
    }
}

/// No operator: a step that needs hands is an error.
pub struct Unattended;

impl Operator for Unattended {
    fn ask(&mut self, _: &Task) -> Reply {
        Reply::Nobody
    }
}

/// Follows a run. No method may wait.
pub trait Watcher {
    /// A step begins.
    fn step_started(&mut self, _name: &str, _expected_s: f64) {}
    /// The step has run for this long, on the controller's clock.
    fn progress(&mut self, _elapsed_s: f64) {}
    /// The step has been judged.
    fn step_ended(&mut self, _step: &Step) {}
}

/// Nobody follows the run.
pub struct Unwatched;

impl Watcher for Unwatched {}
