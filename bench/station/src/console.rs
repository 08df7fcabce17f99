//! The station as a run sees it: an operator and a watcher that never make it wait.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use twinbench_files::rig::Rig;
use twinbench_job::Day;
use twinbench_results::{Run, Step};
use twinbench_runner::{Live, Operator, Reply, Task, Watcher};

use crate::hub::{Asked, Frame, Hub, Prompt, StepView, View, lock};

/// The 20 s that the plots show.
const RECENT_FRAMES: usize = 2000;

static PROMPTS: AtomicU64 = AtomicU64::new(1);

/// The browsers' side of one run.
pub struct Console(Arc<Hub>);

impl Console {
    pub(crate) fn new(hub: Arc<Hub>) -> Self {
        Self(hub)
    }

    /// The Stop button sets it.
    pub fn stop(&self) -> &AtomicBool {
        &self.0.stop
    }

    /// The count and the yield of today's runs of the suite.
    pub(crate) fn show_day(&self, day: &Day) {
        self.0.view.send_modify(|view| view.day = Some(day.to_string()));
    }

    /// Shows a run, given its steps with their expected seconds, and returns what attends to it.
    /// Those that a resumed run has finished may be among them.
    pub fn attend(
        &self,
        run: &Run,
        simulated: bool,
        rig: &Rig,
        steps: &[(String, f64)],
    ) -> (impl Operator + use<>, impl Watcher + use<>) {
        self.0.view.send_modify(|view| {
            (view.title, view.dut, view.simulated) =
                (run.title.clone(), run.dut.clone(), simulated);
            let finished =
                |name: &str| run.steps.iter().find(|it| it.name == name && !it.unfinished);
            let shown = |(name, _): &(String, f64)| StepView {
                name: name.clone(),
                running: false,
                verdict: finished(name).map(|step| step.verdict),
            };
            view.steps = steps.iter().map(shown).collect();
            view.percent = percent(view, steps, 0.0);
            view.is_retest = run.retest_of.is_some();
        });
        let display = Display {
            hub: Arc::clone(&self.0),
            rig: Arc::new(rig.clone()),
            steps: steps.to_vec(),
            current: 0,
        };
        (Hands { hub: Arc::clone(&self.0), simulated, prompt: 0, typed: String::new() }, display)
    }
}

/// Of the steps that have ended, and `within_s` of the one that runs.
fn percent(view: &View, steps: &[(String, f64)], within_s: f64) -> u32 {
    let ended = steps.iter().zip(&view.steps).filter(|(_, shown)| shown.verdict.is_some());
    let done_s: f64 = ended.map(|((_, seconds), _)| seconds).sum();
    (100.0 * (done_s + within_s) / steps.iter().map(|(_, seconds)| seconds).sum::<f64>()) as u32
}

struct Hands {
    hub: Arc<Hub>,
    simulated: bool,
    prompt: u64,
    typed: String,
}

impl Operator for Hands {
    fn ask(&mut self, task: &Task) -> Reply {
        self.prompt = PROMPTS.fetch_add(1, Relaxed);
        let prompt = Prompt {
            id: self.prompt,
            text: task.text.clone(),
            needs_hands: task.action.is_some(),
            watched: task.is_watched,
            doubt: task.is_doubt,
            starts_motion: task.starts_motion,
            redo: task.redo.clone(),
            can_try: self.simulated && task.with_force(0.0).is_some(),
            question: task.question.as_ref().map(Asked::new),
            task: task.clone(),
        };
        self.hub.view.send_modify(|view| view.prompt = Some(prompt));
        Reply::Waiting
    }

    fn answer(&mut self) -> Reply {
        let given = lock(&self.hub.reply).take();
        let Some((_, reply, typed)) = given.filter(|(id, ..)| *id == self.prompt) else {
            return Reply::Waiting;
        };
        self.typed = typed;
        reply
    }

    fn take_answer(&mut self) -> String {
        std::mem::take(&mut self.typed)
    }

    fn withdraw(&mut self) {
        self.hub.view.send_modify(|view| view.prompt = None);
    }

    fn is_paused(&self) -> bool {
        self.hub.paused.load(Relaxed)
    }

    fn note_motion(&mut self, may_move: bool) {
        self.hub.view.send_modify(|view| view.may_move = may_move);
    }
}

struct Display {
    hub: Arc<Hub>,
    rig: Arc<Rig>,
    steps: Vec<(String, f64)>,
    current: usize,
}

impl Display {
    fn mark(&self, running: bool, step: Option<&Step>) {
        self.hub.view.send_modify(|view| {
            view.last_point = None;
            if let Some(shown) = view.steps.get_mut(self.current) {
                (shown.running, shown.verdict) = (running, step.map(|step| step.verdict));
            }
        });
    }
}

impl Watcher for Display {
    fn step_started(&mut self, name: &str, _: f64) {
        self.current =
            self.steps.iter().position(|(own, _)| own == name).unwrap_or(self.steps.len());
        self.mark(true, None);
    }

    fn progress(&mut self, elapsed_s: f64) {
        let within_s =
            self.steps.get(self.current).map_or(0.0, |(_, seconds)| elapsed_s.min(*seconds));
        self.hub.view.send_if_modified(|view| {
            let now = percent(view, &self.steps, within_s);
            std::mem::replace(&mut view.percent, now) != now
        });
    }

    fn step_resumed(&mut self, kept_share: f64) {
        self.point_kept(&format!("{:.0} % of this step, from before", 100.0 * kept_share));
    }

    fn wants_live(&self) -> bool {
        true
    }

    fn live(&mut self, now: Live) {
        let frame = Arc::new(Frame { rig: Arc::clone(&self.rig), now });
        if let Ok(mut recent) = self.hub.recent.try_lock() {
            if recent.len() == RECENT_FRAMES {
                recent.pop_front();
            }
            recent.push_back(Arc::clone(&frame));
        }
        // It fails only while nobody follows the events.
        let _ = self.hub.frames.send(frame);
    }

    fn point_kept(&mut self, name: &str) {
        self.hub.view.send_modify(|view| view.last_point = Some(name.to_owned()));
    }

    fn warn(&mut self, message: &str) {
        self.hub.view.send_modify(|view| view.warning = Some(message.to_owned()));
    }

    fn step_ended(&mut self, step: &Step) {
        self.mark(false, Some(step));
    }
}
