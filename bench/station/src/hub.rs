//! What the run's thread and the browsers share. All of it lives here, so a page can be reloaded.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use serde::{Deserialize, Serialize};
use tokio::sync::{broadcast, watch};
use twinbench_files::Companion;
use twinbench_files::quantity::{Force, Signed};
use twinbench_files::rig::Rig;
use twinbench_results::{Run, Step, Verdict};
use twinbench_runner::{Form, Live, Question, Reply, Scene, Task};

use crate::answers::Refusal;
use crate::{Console, Workshop, archive};

/// An event stream that is further behind than this skips frames.
const MOST_UNSENT_FRAMES: usize = 128;
/// More frames than this are thinned before they are sent together.
const MOST_FRAMES_AT_ONCE: usize = 500;

/// The newest run, as the page shows it.
#[derive(Clone, Default, Serialize)]
pub struct View {
    /// Counts the runs from 1.
    pub run: u32,
    pub running: bool,
    /// Whether a pause has been asked for. The rig is still only once `may_move` is false too.
    pub paused: bool,
    /// Whether the rig moves, or may start to without a confirmation.
    pub may_move: bool,
    pub simulated: bool,
    pub title: String,
    pub dut: Option<String>,
    pub is_retest: bool,
    /// Today's count and yield, as a sentence.
    pub day: Option<String>,
    pub percent: u32,
    pub steps: Vec<StepView>,
    pub prompt: Option<Prompt>,
    pub last_point: Option<String>,
    pub warning: Option<String>,
    pub outcome: Option<Outcome>,
    pub error: Option<String>,
}

#[derive(Clone, Serialize)]
pub struct StepView {
    pub name: String,
    pub running: bool,
    pub verdict: Option<Verdict>,
}

#[derive(Clone, Serialize)]
pub struct Prompt {
    /// An answer names it, so that a late or doubled one cannot answer the next.
    pub id: u64,
    pub text: String,
    pub needs_hands: bool,
    pub watched: bool,
    pub doubt: bool,
    pub starts_motion: bool,
    pub redo: Option<String>,
    pub can_try: bool,
    pub question: Option<Asked>,
    #[serde(skip)]
    pub task: Task,
}

/// A question, whose answer is one of the choices or else typed.
#[derive(Clone, Serialize)]
pub struct Asked {
    choices: Vec<String>,
    /// There if the answer is a number.
    unit: Option<String>,
    has_picture: bool,
    complaint: Option<String>,
}

impl Asked {
    pub fn new(question: &Question) -> Self {
        Self {
            choices: question.choices(),
            unit: if let Form::Number { unit, .. } = &question.form {
                Some(unit.clone())
            } else {
                None
            },
            has_picture: question.picture.is_some(),
            complaint: question.complaint.clone(),
        }
    }
}

#[derive(Clone, Serialize)]
pub struct Outcome {
    verdict: Verdict,
    unfinished: bool,
    folder: Option<String>,
    /// Why it did not pass.
    causes: Vec<String>,
    summary: String,
    /// Each with its step, and its path in the folder.
    certificates: Vec<(String, String)>,
}

#[derive(Deserialize)]
pub struct Answer {
    prompt: u64,
    #[serde(flatten)]
    word: Word,
}

#[derive(Deserialize)]
#[serde(tag = "answer", rename_all = "lowercase")]
enum Word {
    Done,
    Redo,
    Try { load: String },
    Text { text: String },
}

pub struct Frame {
    pub rig: Arc<Rig>,
    pub now: Live,
}

/// A frame with its picture.
#[derive(Serialize)]
pub struct Drawn<'a> {
    #[serde(flatten)]
    now: &'a Live,
    scene: Scene,
}

impl Frame {
    pub fn drawn(&self) -> Drawn<'_> {
        Drawn { now: &self.now, scene: Scene::new(&self.rig, &self.now) }
    }
}

pub struct Hub {
    pub view: watch::Sender<View>,
    pub frames: broadcast::Sender<Arc<Frame>>,
    /// Enough of the last frames to draw the plots afresh.
    pub recent: Mutex<VecDeque<Arc<Frame>>>,
    /// With its prompt's number, and the text of an answer.
    pub reply: Mutex<Option<(u64, Reply, String)>>,
    pub stop: AtomicBool,
    pub paused: AtomicBool,
    /// Held by whoever is connected to the controller: a run, or the Rig page.
    pub rig: Mutex<()>,
    runner: Mutex<Option<JoinHandle<()>>>,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Default for Hub {
    fn default() -> Self {
        Self {
            view: watch::Sender::default(),
            frames: broadcast::Sender::new(MOST_UNSENT_FRAMES),
            recent: Mutex::default(),
            reply: Mutex::default(),
            stop: AtomicBool::default(),
            paused: AtomicBool::default(),
            rig: Mutex::default(),
            runner: Mutex::default(),
        }
    }
}

impl Hub {
    /// Starts a run on its own thread, unless one is going on.
    pub fn launch(
        self: &Arc<Self>,
        workshop: Arc<dyn Workshop>,
        job: impl FnOnce(&dyn Workshop, &Console) -> Result<Option<Run>, String> + Send + 'static,
    ) -> Result<(), Refusal> {
        let mut runner = lock(&self.runner);
        if self.view.borrow().running {
            return Err(Refusal::conflict("a run is using the rig; stop it, or wait for its end"));
        }
        self.stop.store(false, Relaxed);
        self.paused.store(false, Relaxed);
        lock(&self.recent).clear();
        self.view.send_modify(|view| {
            *view = View { run: view.run + 1, running: true, ..View::default() }
        });
        let hub = Arc::clone(self);
        let work = move || {
            let _rig = lock(&hub.rig);
            // Unwinding drops the session, which stops the motors.
            let ended = catch_unwind(AssertUnwindSafe(|| {
                job(workshop.as_ref(), &Console::new(Arc::clone(&hub)))
            }));
            hub.end(
                ended.unwrap_or_else(|_| Err("the run ended on a defect in twinbench".to_owned())),
            );
        };
        *runner = thread::Builder::new()
            .spawn(work)
            .map_err(|error| self.end(Err(error.to_string())))
            .ok();
        Ok(())
    }

    fn end(&self, ended: Result<Option<Run>, String>) {
        let causes = |step: &Step| -> Vec<_> {
            let causes = twinbench_report::causes(step).into_iter();
            causes.map(|cause| format!("{}: {cause}", step.name)).collect()
        };
        let outcome = |run: Run| Outcome {
            verdict: run.verdict,
            unfinished: run.unfinished,
            folder: archive::folder_of(&run),
            causes: run.steps.iter().flat_map(causes).collect(),
            summary: twinbench_report::summary(&run, |_, word| word.to_owned()),
            certificates: run
                .steps
                .into_iter()
                .filter_map(|step| Some((step.name, step.certificate?)))
                .collect(),
        };
        let (outcome, error) =
            ended.map_or_else(|error| (None, Some(error)), |run| (run.map(outcome), None));
        self.view.send_modify(|view| {
            view.running = false;
            view.paused = false;
            view.may_move = false;
            view.prompt = None;
            view.outcome = outcome;
            view.error = error;
        });
    }

    /// The recent frames that are later than `after_s`, in order. The newest is never thinned out.
    pub fn frames_after(&self, after_s: f64) -> Vec<Arc<Frame>> {
        let recent = lock(&self.recent);
        let later = recent.range(recent.partition_point(|frame| frame.now.time_s <= after_s)..);
        let apart = later.len().div_ceil(MOST_FRAMES_AT_ONCE).max(1);
        later.rev().step_by(apart).rev().cloned().collect()
    }

    pub fn answer(&self, Answer { prompt: id, word }: Answer) -> Result<(), Refusal> {
        let view = self.view.borrow();
        let prompt = view.prompt.as_ref().filter(|prompt| prompt.id == id);
        let prompt = prompt.ok_or_else(|| Refusal::conflict("that prompt is over"))?;
        if view.paused && prompt.starts_motion && matches!(word, Word::Done) {
            return Err(Refusal::conflict(
                "the run is paused, and this would move the rig; go on first",
            ));
        }
        let mut typed = String::new();
        let reply = match word {
            Word::Text { text } => {
                typed = text;
                prompt.question.as_ref().map(|_| Reply::Answered)
            }
            _ if prompt.question.is_some() => None,
            Word::Done if view.simulated && !prompt.doubt => Some(Reply::Simulate),
            Word::Done => Some(Reply::Done),
            Word::Redo => prompt.redo.as_ref().map(|_| Reply::Redo),
            Word::Try { load } => {
                let load: Signed<Force> = load.parse().map_err(|_| {
                    Refusal::bad("a load is a number with its unit, such as 280 gf or 2.5 N")
                })?;
                prompt.task.with_force(load.si() as f32).filter(|_| prompt.can_try).map(Reply::Try)
            }
        };
        let reply =
            reply.ok_or_else(|| Refusal::conflict("this prompt does not take that answer"))?;
        drop(view);
        *lock(&self.reply) = Some((id, reply, typed));
        Ok(())
    }

    /// The picture of the question that is open.
    pub fn picture(&self) -> Option<Companion> {
        self.view.borrow().prompt.as_ref()?.task.question.as_ref()?.picture.clone()
    }

    pub fn pause(&self, paused: bool) {
        self.paused.store(paused, Relaxed);
        self.view.send_modify(|view| view.paused = paused && view.running);
    }

    pub fn stop(&self) {
        self.stop.store(true, Relaxed);
    }

    pub fn stop_and_wait(&self) {
        self.stop();
        let _ = lock(&self.runner).take().map(JoinHandle::join);
    }
}
