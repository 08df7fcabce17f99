//! A progress bar on a terminal, and a line for each step anywhere.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use twinbench_files::plain;
use twinbench_results::Step;
use twinbench_runner::{Suite, Watcher};

use crate::terminal;

/// The bar counts tenths of a second of the rig's time.
const UNITS_PER_S: f64 = 10.0;

pub struct Progress {
    pub bar: ProgressBar,
    done_s: f64,
    expected_s: f64,
}

impl Progress {
    pub fn new<'a>(suites: impl IntoIterator<Item = &'a Suite>) -> Self {
        let steps = suites.into_iter().flat_map(|suite| &suite.steps);
        let total_s: f64 = steps.map(|step| step.outline().duration_s).sum();
        let style = ProgressStyle::with_template(
            "{bar:30.cyan/blue} {percent:>3} %  {elapsed:>4}  {wide_msg}",
        );
        let bar = ProgressBar::new((total_s * UNITS_PER_S) as u64)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Self { bar, done_s: 0.0, expected_s: 0.0 }
    }
}

impl Watcher for Progress {
    fn step_started(&mut self, name: &str, expected_s: f64) {
        self.expected_s = expected_s;
        self.bar.set_message(plain(name));
        // The bar's own thread then does the drawing, and a slow terminal does not delay the rig.
        if self.done_s == 0.0 && !self.bar.is_hidden() {
            self.bar.enable_steady_tick(Duration::from_millis(100));
        }
    }

    fn progress(&mut self, elapsed_s: f64) {
        self.bar
            .set_position(((self.done_s + elapsed_s.min(self.expected_s)) * UNITS_PER_S) as u64);
    }

    fn step_ended(&mut self, step: &Step) {
        self.done_s += self.expected_s;
        let verdict = terminal::paint(step.verdict, &step.verdict.to_string());
        self.bar.suspend(|| terminal::note(&format!("{}: {verdict}", plain(&step.name))));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
