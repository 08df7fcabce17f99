//! A progress bar with the live reading on a terminal, and a line for each step anywhere.

use twinbench_files::plain;
use twinbench_job::Ready;
use twinbench_results::{Step, Verdict};
use twinbench_runner::{Live, Watcher};

use crate::screen::Screen;
use crate::terminal;

const SHOWN_EVERY_S: f64 = 0.2;

pub struct Progress {
    screen: Screen,
    /// Whether the run is slow enough for a person to follow its readings and its points.
    is_followed: bool,
    shows_verdicts: bool,
    step: String,
    total_s: f64,
    done_s: f64,
    expected_s: f64,
    shown_s: f64,
}

impl Progress {
    pub fn new(screen: &Screen, total_s: f64, is_followed: bool) -> Self {
        Self {
            screen: screen.clone(),
            is_followed,
            shows_verdicts: true,
            step: String::new(),
            total_s,
            done_s: 0.0,
            expected_s: 0.0,
            shown_s: 0.0,
        }
    }

    pub fn of(ready: &Ready, screen: &Screen) -> Self {
        let total_s = ready.durations_s().iter().map(|(_, duration_s)| duration_s).sum();
        Self::new(screen, total_s, ready.is_real_time())
    }

    /// For a run that is no test of anything.
    pub fn without_verdicts(self) -> Self {
        Self { shows_verdicts: false, ..self }
    }
}

impl Watcher for Progress {
    fn step_started(&mut self, name: &str, expected_s: f64) {
        (self.step, self.expected_s) = (plain(name), expected_s);
        self.screen.status(self.step.clone());
    }

    fn progress(&mut self, elapsed_s: f64) {
        self.screen.share((self.done_s + elapsed_s.min(self.expected_s)) / self.total_s);
    }

    fn step_resumed(&mut self, kept_share: f64) {
        let percent = 100.0 * kept_share;
        self.screen.line(format!("{} goes on from the {percent:.0} % that was kept.", self.step));
    }

    fn wants_live(&self) -> bool {
        self.is_followed
    }

    fn live(&mut self, now: Live) {
        if now.gauges.is_empty() || now.time_s < self.shown_s + SHOWN_EVERY_S {
            return;
        }
        self.shown_s = now.time_s;
        let loads = now.gauges.iter().filter(|gauge| gauge.load.is_finite()).map(|gauge| {
            if gauge.is_overloaded {
                return "  overload".to_owned();
            }
            let decimals = if gauge.unit.starts_with('g') { 1 } else { 3 };
            format!("  {:7.decimals$} {}", gauge.load, gauge.unit)
        });
        let state =
            now.settled.map_or("", |settled| if settled { "  steady" } else { "  settling" });
        self.screen.status(format!("{}{}{state}", self.step, loads.collect::<String>()));
    }

    fn point_kept(&mut self, name: &str) {
        if self.is_followed {
            self.screen.line(format!("{} {name}", terminal::paint(Verdict::Pass, "kept")));
        }
    }

    fn warn(&mut self, message: &str) {
        self.screen.line(format!("warning: {message}"));
    }

    fn step_ended(&mut self, step: &Step) {
        self.done_s += self.expected_s;
        let verdict = terminal::paint(step.verdict, &step.verdict.to_string());
        if self.shows_verdicts {
            self.screen.line(format!("{}: {verdict}", plain(&step.name)));
        }
    }
}
