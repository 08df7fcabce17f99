//! The operator at the terminal.

mod details;

use std::io::{BufRead, stdin};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use twinbench_files::quantity::{Force, Signed};
use twinbench_results::safe;
use twinbench_runner::{Form, Operator, Question, Reply, Task};

use crate::screen::Screen;

/// A scanner may read a label twice, and the second reading must not start the rig.
const SCANS_APART: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Keys {
    /// Whether `p` and `q` are commands, and not somebody's initial.
    are_heeded: AtomicBool,
    /// Each line about it is sent under this lock, so the last one on the screen is the true one.
    pause: Mutex<Pause>,
}

impl Keys {
    fn pause(&self) -> MutexGuard<'_, Pause> {
        self.pause.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
struct Pause {
    is_wanted: bool,
    rig_may_move: bool,
}

impl Pause {
    fn show(&self, screen: &Screen) {
        let text = match (self.is_wanted, self.rig_may_move) {
            (true, true) => "Still moving: stand clear until it has paused. q stops it at once.",
            (true, false) => "Paused: no new point or step will begin. Press Enter to go on.",
            (false, _) => "Going on.",
        };
        screen.line(text.to_owned());
    }
}

pub struct TerminalOperator {
    lines: Receiver<String>,
    keys: Arc<Keys>,
    screen: Screen,
    stop: Arc<AtomicBool>,
    /// Whether a twin does what the operator confirms.
    is_practice: bool,
    task: Task,
    /// The line that answered the last question.
    typed: String,
    /// The unit's serial number, whose scan stands for Enter, and when it was given.
    unit: Option<(String, Instant)>,
}

/// Acts on the keys that work at any time, and returns whether the line was one.
fn heed(line: &str, keys: &Keys, stop: &AtomicBool, screen: &Screen) -> bool {
    let mut pause = keys.pause();
    match line.trim().to_lowercase().as_str() {
        "q" | "quit" => stop.store(true, Relaxed),
        // A second `p`, from someone who sees the rig still moving, must not undo the first.
        "p" | "pause" => {
            pause.is_wanted = true;
            pause.show(screen);
        }
        _ if pause.is_wanted => {
            pause.is_wanted = false;
            pause.show(screen);
        }
        _ => return false,
    }
    true
}

impl TerminalOperator {
    pub fn new(screen: &Screen, stop: &Arc<AtomicBool>, is_practice: bool) -> Self {
        let ((sender, lines), keys) = (mpsc::channel(), Arc::new(Keys::default()));
        let shared = (Arc::clone(&keys), Arc::clone(stop), screen.clone());
        thread::spawn(move || {
            let (keys, stop, screen) = shared;
            for bytes in stdin().lock().split(b'\n').map_while(Result::ok) {
                let line = String::from_utf8_lossy(&bytes).into_owned();
                if !(keys.are_heeded.load(Relaxed) && heed(&line, &keys, &stop, &screen)) {
                    let _ = sender.send(line);
                }
            }
            // Nobody is left to end a pause, nor to confirm the motion after it.
            keys.pause().is_wanted = false;
        });
        Self {
            lines,
            keys,
            screen: screen.clone(),
            stop: Arc::clone(stop),
            is_practice,
            task: Task::default(),
            typed: String::new(),
            unit: None,
        }
    }

    /// From now on, `p` and `q` work at any time.
    pub fn begin_guiding(&mut self, unit: Option<String>) {
        self.unit = unit.map(|serial| (serial, Instant::now()));
        self.keys.are_heeded.store(true, Relaxed);
        self.screen.line("At any time: p pauses and q aborts, each followed by Enter.".to_owned());
    }

    /// What was typed or scanned during a test is not taken for the next one.
    pub fn end_guiding(&mut self) {
        self.keys.are_heeded.store(false, Relaxed);
        *self.keys.pause() = Pause::default();
        self.lines.try_iter().for_each(drop);
    }

    fn show_question(&self, question: &Question) {
        if let Some(complaint) = &question.complaint {
            self.screen.line(format!("That will not do: {}.", safe(complaint)));
        }
        let numbered = question.choices().into_iter().zip(1..).map(|(choice, place)| {
            if question.takes_places() { format!("{place} {choice}") } else { choice }
        });
        let hint = match &question.form {
            Form::Number { unit, .. } if !unit.is_empty() => format!("a number, in {unit}"),
            Form::Number { .. } => "a number".to_owned(),
            Form::Text => "type it".to_owned(),
            _ => Vec::from_iter(numbered).join(" / "),
        };
        let picture = question.picture.as_ref().map(|picture| {
            let place = picture
                .path
                .as_ref()
                .map_or(picture.name.clone(), |path| path.display().to_string());
            format!("; see {place}")
        });
        self.screen.line(format!(
            "? {}\n  ({})",
            safe(&question.text),
            safe(&(hint + &picture.unwrap_or_default()))
        ));
    }

    fn show_task(&self) -> Reply {
        let task = &self.task;
        if let Some(question) = &task.question {
            self.show_question(question);
            return Reply::Waiting;
        }
        let mut keys = vec![match (task.is_watched && !self.is_practice, task.is_doubt) {
            (_, true) => "Enter confirms".to_owned(),
            (true, _) => "it goes on when the reading settles, or on Enter".to_owned(),
            (false, _) if task.starts_motion => "the rig moves when you press Enter".to_owned(),
            (false, _) => "then press Enter".to_owned(),
        }];
        let may_try = self.is_practice && task.with_force(0.0).is_some();
        keys.extend(may_try.then(|| "or type a load to hang on the twin".to_owned()));
        keys.extend(task.redo.as_ref().map(|point| format!("r redoes {point}")));
        let mark = if task.is_doubt { '!' } else { '>' };
        self.screen.line(format!("{mark} {}.\n  ({})", task.text, keys.join("; ")));
        Reply::Waiting
    }
}

impl Operator for TerminalOperator {
    fn ask(&mut self, task: &Task) -> Reply {
        // An Enter that was pressed too early must not answer this question.
        self.lines.try_iter().for_each(drop);
        self.task = task.clone();
        self.show_task()
    }

    fn answer(&mut self) -> Reply {
        let line = match self.lines.try_recv() {
            Ok(line) => line,
            Err(TryRecvError::Empty) => return Reply::Waiting,
            Err(TryRecvError::Disconnected) => return Reply::Nobody,
        };
        if self.task.question.is_some() {
            self.typed = line;
            return Reply::Answered;
        }
        let line = match &self.unit {
            Some((serial, given)) if serial == line.trim() && given.elapsed() < SCANS_APART => {
                return Reply::Waiting;
            }
            Some((serial, _)) if serial == line.trim() => String::new(),
            _ => line,
        };
        let load = line.parse::<Signed<Force>>().ok().filter(|_| self.is_practice);
        match line.trim().to_lowercase().as_str() {
            "" | "y" | "yes" if self.is_practice && !self.task.is_doubt => Reply::Simulate,
            "" | "y" | "yes" => Reply::Done,
            "n" | "no" if self.task.action.is_none() => Reply::Abort,
            "r" | "redo" if self.task.redo.is_some() => Reply::Redo,
            _ => load.and_then(|load| self.task.with_force(load.si() as f32)).map_or_else(
                || {
                    let lacks_unit = self.is_practice && line.trim().parse::<f64>().is_ok();
                    let hint =
                        if lacks_unit { " A load needs its unit, as in 100 gf." } else { "" };
                    self.screen.line(format!("That is not an answer here.{hint}"));
                    self.show_task()
                },
                Reply::Try,
            ),
        }
    }

    fn take_answer(&mut self) -> String {
        std::mem::take(&mut self.typed)
    }

    fn is_paused(&self) -> bool {
        self.keys.pause().is_wanted
    }

    fn note_motion(&mut self, may_move: bool) {
        let mut pause = self.keys.pause();
        let has_changed = std::mem::replace(&mut pause.rig_may_move, may_move) != may_move;
        if has_changed && pause.is_wanted {
            pause.show(&self.screen);
        }
    }
}
