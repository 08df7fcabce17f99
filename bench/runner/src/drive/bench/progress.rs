//! How far a step has come. A resumed step's clock holds the operator's earlier time, so cannot say.

use super::Bench;

#[derive(Default)]
pub struct Progress {
    pub expected_s: f64,
    /// Added to the step's working time.
    pub shift_s: f64,
}

impl Bench<'_, '_> {
    pub(super) fn tell_progress(&mut self) {
        self.host.watcher.progress((self.working_s() + self.progress.shift_s).max(0.0));
    }

    /// Progress counts on from this much of the step's expected time.
    pub(super) fn set_progress(&mut self, done_s: f64) {
        self.progress.shift_s = done_s - self.working_s();
        self.tell_progress();
    }

    /// The same for a step that goes on from what an earlier run kept.
    pub(crate) fn resume_progress(&mut self, kept_s: f64) {
        self.host.watcher.step_resumed((kept_s / self.progress.expected_s).min(1.0));
        self.set_progress(kept_s);
    }
}
