//! What a run needs from the program around it.

use std::sync::atomic::AtomicBool;

use twinbench_protocol::Action;
use twinbench_results::Step;

use crate::drive::live::Live;
use crate::drive::question::Question;
use twinbench_records::RunFolder;
use twinbench_records::Store;

/// The people and places of one run.
#[non_exhaustive]
pub struct Host<'a> {
    /// Lends hands.
    pub operator: &'a mut dyn Operator,
    /// Is told of progress.
    pub watcher: &'a mut dyn Watcher,
    /// Set it, from any thread, to stop the rig and abort the run.
    pub stop: &'a AtomicBool,
    /// Where the traces, the journal and the result so far go, if they are kept.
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
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Task {
    /// For a machine. There is none when the operator only has to agree.
    pub action: Option<Action>,
    /// For a person.
    pub text: String,
    /// Whether the run goes on by itself when the reading settles at the right value.
    pub is_watched: bool,
    /// Whether it questions what was just done.
    pub is_doubt: bool,
    /// The point that [`Reply::Redo`] would measure again.
    pub redo: Option<String>,
    /// Whether the rig moves as soon as this is answered. The operator must be told so, because the
    /// answer counts as their word that they stand clear.
    pub starts_motion: bool,
    /// If this is a question. It is then ended by [`Reply::Answered`].
    pub question: Option<Question>,
}

impl Task {
    /// Something to agree to before the rig moves.
    pub fn confirmation(text: String) -> Self {
        Self { text, starts_motion: true, ..Self::default() }
    }

    /// The action with another force, for practising on a twin. Not every action has one.
    pub fn with_force(&self, force_n: f32) -> Option<Action> {
        match self.action? {
            Action::Load { gauge, .. } => Some(Action::Load { gauge, force_n }),
            Action::Twist { gauge, arm_m, .. } => Some(Action::Twist { gauge, force_n, arm_m }),
            Action::Press { gauge, reference, .. } => {
                Some(Action::Press { gauge, reference, load: force_n })
            }
            // The weights pull against the axis's direction.
            Action::LoadAxis { axis, .. } => Some(Action::LoadAxis { axis, force_n: -force_n }),
            Action::LoadEndplate { force_n: along, moment_nm } if along != [0.0; 2] => {
                let force_n = along.map(|part| if part == 0.0 { 0.0 } else { force_n });
                Some(Action::LoadEndplate { force_n, moment_nm })
            }
            _ => None,
        }
    }
}

/// An operator's answer.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Reply {
    /// Not yet.
    Waiting,
    /// It is done.
    Done,
    /// Send the action to the controller, whose twin will carry it out.
    Simulate,
    /// Have the twin do this instead, and go on waiting.
    Try(Action),
    /// Measure the last point again, if the task offers that.
    Redo,
    /// There is nobody to do it.
    Nobody,
    /// End the run.
    Abort,
    /// The question has an answer, which [`Operator::take_answer`] gives.
    Answered,
}

/// Whoever carries out tasks. No method may wait: the controller must keep hearing from the host.
pub trait Operator {
    /// Sets a new task, in place of any earlier one.
    fn ask(&mut self, task: &Task) -> Reply;

    /// Asked again and again while the task is open.
    fn answer(&mut self) -> Reply {
        Reply::Done
    }

    /// What was typed or chosen, after [`Reply::Answered`]. If it will not do, the question comes again.
    fn take_answer(&mut self) -> String {
        String::new()
    }

    /// The task is over, whether or not it was answered.
    fn withdraw(&mut self) {}

    /// While this is true, no task ends by itself, and no point or step begins. What is under way
    /// goes on, so the rig is not still until [`Operator::note_motion`] says so.
    fn is_paused(&self) -> bool {
        false
    }

    /// Told whenever it changes. While `may_move` is false the axes are at rest, and are not moved
    /// until a task that [starts motion](Task::starts_motion) has been answered.
    fn note_motion(&mut self, _may_move: bool) {}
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

    /// The step goes on from an earlier run of it, which kept about this share.
    fn step_resumed(&mut self, _kept_share: f64) {}

    /// The step has run for this long, on the controller's clock and without the operator's time.
    fn progress(&mut self, _elapsed_s: f64) {}

    /// Whether to call [`Watcher::live`].
    fn wants_live(&self) -> bool {
        false
    }

    /// The rig as it is now, every 10 ms of the controller's clock.
    fn live(&mut self, _now: Live) {}

    /// A point that took hands is on the disk, and a resumed run will not ask for it again.
    fn point_kept(&mut self, _name: &str) {}

    /// Something that the operator should know at once.
    fn warn(&mut self, _message: &str) {}

    /// The step has been judged.
    fn step_ended(&mut self, _step: &Step) {}
}

/// Nobody follows the run.
pub struct Unwatched;

impl Watcher for Unwatched {}
