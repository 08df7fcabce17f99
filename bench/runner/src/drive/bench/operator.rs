//! Waits for the operator, while the rig goes on being watched.

use twinbench_protocol::{Action, Command, Status};
use twinbench_results::Diagnosis;

use super::{Bench, Halt};
use crate::drive::host::Reply;
use crate::drive::host::Task;
use crate::drive::stops::Stop;
use twinbench_records::recording::Entry;

/// Long enough for lunch.
const PATIENCE_S: f64 = 4.0 * 3600.0;

/// How a task came to be done.
pub enum Ending {
    /// The operator said so.
    Done,
    /// The operator had the twin do it.
    Simulated,
    /// The sensors showed it, and the operator has said nothing.
    Seen,
    /// The operator typed or chose this.
    Answered(String),
}

fn nobody(text: &str) -> Halt {
    let message = format!(
        "nobody was there to do this: {text}. It needs someone at a terminal or the station, and no --yes"
    );
    Halt::Device(Diagnosis::new(Stop::NeedsOperator.code(), message))
}

impl Bench<'_, '_> {
    /// Has the operator do something. `seen` may end the wait before they say that it is done.
    pub fn ask(
        &mut self,
        action: Action,
        text: String,
        seen: impl Fn(&Status) -> bool,
    ) -> Result<(), Halt> {
        // A parked mechanism may sag and a bud may drop, so these cannot wait for a second prompt.
        let starts_motion = matches!(action, Action::Park | Action::OfferBuds { .. });
        let task = Task { action: Some(action), text, starts_motion, ..Task::default() };
        self.set_task(task, |bench| seen(bench.status()))
    }

    /// Sets a task, and offers to redo the last point instead.
    pub(crate) fn set_task(
        &mut self,
        mut task: Task,
        seen: impl FnMut(&Self) -> bool,
    ) -> Result<(), Halt> {
        task.redo = self.last_point.as_ref().map(|(_, name)| name.clone());
        self.put_to_operator(task, seen)
    }

    pub(super) fn put_to_operator(
        &mut self,
        task: Task,
        seen: impl FnMut(&Self) -> bool,
    ) -> Result<(), Halt> {
        self.await_ending(task, seen).map(drop)
    }

    pub(super) fn await_ending(
        &mut self,
        task: Task,
        seen: impl FnMut(&Self) -> bool,
    ) -> Result<Ending, Halt> {
        let ending = self.off_the_clock(|bench| bench.await_answer(&task, seen));
        let is_answered = matches!(ending, Ok(Ending::Done | Ending::Simulated));
        if task.starts_motion && is_answered && !self.host.operator.is_paused() {
            self.clearance.is_needed = false;
        }
        self.tell_motion();
        self.host.operator.withdraw();
        let word = match &ending {
            Ok(Ending::Done) => "done",
            Ok(Ending::Simulated) => "simulated",
            Ok(Ending::Seen) => "seen",
            Ok(Ending::Answered(typed)) => typed,
            Err(Halt::Redo) => "redo",
            Err(Halt::Aborted) => "abort",
            Err(_) => "none",
        };
        let entry = Entry::Answer {
            step: self.step_name.clone(),
            asked: task.text,
            answer: word.to_owned(),
        };
        let noted = self.note(&entry);
        ending.and_then(|ending| Ok(noted.map(|_| ending)?))
    }

    fn await_answer(
        &mut self,
        task: &Task,
        mut seen: impl FnMut(&Self) -> bool,
    ) -> Result<Ending, Halt> {
        let deadline_s = self.now_s() + PATIENCE_S;
        let mut reply = self.host.operator.ask(task);
        // An unattended run has no hands to wait for, and goes on with its other steps.
        self.clearance.is_needed |= reply != Reply::Nobody;
        loop {
            match (reply, task.action) {
                (Reply::Simulate, Some(action)) => {
                    return self.command(Command::Act(action)).map(|_| Ending::Simulated);
                }
                (Reply::Answered, _) if task.question.is_some() => {
                    return Ok(Ending::Answered(self.host.operator.take_answer()));
                }
                (Reply::Simulate, _) if task.question.is_some() => return Ok(Ending::Simulated),
                (Reply::Done | Reply::Simulate, _) => return Ok(Ending::Done),
                (Reply::Try(action), _) => self.command(Command::Act(action)).map(drop)?,
                (Reply::Redo, _) if task.redo.is_some() => return Err(Halt::Redo),
                (Reply::Abort, _) => return Err(Halt::Aborted),
                (Reply::Nobody, _) if task.question.is_some() => {
                    return Err(nobody(&format!(
                        "answer \"{}\", which --answer also does",
                        task.text
                    )));
                }
                (Reply::Nobody, _) => return Err(nobody(&task.text)),
                _ if seen(self) && !self.host.operator.is_paused() => return Ok(Ending::Seen),
                _ if self.now_s() >= deadline_s => return Err(nobody(&task.text)),
                _ => self.poll_through_faults()?,
            }
            reply = self.host.operator.answer();
        }
    }

    /// Holds everything as it is, for as long as the operator has paused.
    pub(crate) fn wait_out_pause(&mut self) -> Result<(), Halt> {
        let goes_on = |bench: &mut Self| !bench.host.operator.is_paused();
        if goes_on(self) {
            return Ok(());
        }
        // People pause in order to reach into the rig.
        self.clearance.is_needed = true;
        if self.off_the_clock(|bench| bench.wait_for(PATIENCE_S, goes_on))? {
            return Ok(());
        }
        Err(nobody("end the pause"))
    }

    /// The step's time so far, without the operator's.
    pub(crate) fn working_s(&self) -> f64 {
        self.now_s() - self.operator_s
    }

    /// The operator's time is no progress.
    fn off_the_clock<T>(&mut self, job: impl FnOnce(&mut Self) -> T) -> T {
        let began_s = self.now_s();
        self.is_off_the_clock = true;
        let outcome = job(self);
        self.is_off_the_clock = false;
        self.operator_s += self.now_s() - began_s;
        outcome
    }
}
