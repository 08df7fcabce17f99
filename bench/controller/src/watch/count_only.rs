//! The watch on an axis with no current sensor, which has only its voltage and its count to go by.

use twinbench_protocol::config::{FeedbackCheck, Limits};
use twinbench_protocol::{Fault, FaultKind};

use super::jitter::Jitter;
use super::probe::{Probe, Progress, Silence};
use crate::TICK_S;

/// Shares of `least_v`. A standstill is in doubt above the first, unless the count has answered a
/// probe within the second of that voltage.
const DOUBTFUL_SHARE: f32 = 0.9;
const PROVEN_SHARE: f32 = 0.5;
/// The shortest and longest that a doubt lasts before the probe.
const PATIENCE_S: [f32; 2] = [0.1, 0.25];
/// After so long without a count, the winding is taken to have no back-EMF.
const STALLED_TICKS: u32 = 20;

pub struct CountOnly {
    check: FeedbackCheck,
    peak_a: f32,
    jitter: Jitter,
    still_ticks: u32,
    doubtful_ticks: u32,
    /// The voltage of the last of those, and whether the count has jittered since.
    doubted_v: f32,
    has_jittered: bool,
    /// Since the last tick, without the probe's share.
    asked_v: f32,
    /// What the axis has been shown to rest under, as it does when it bears a weight.
    proven_v: f32,
    probe: Option<Probe>,
    is_silent: bool,
}

impl CountOnly {
    pub fn new(check: FeedbackCheck, limits: &Limits) -> Self {
        Self {
            check,
            peak_a: limits.peak_current_a,
            jitter: Jitter::default(),
            still_ticks: 0,
            doubtful_ticks: 0,
            doubted_v: 0.0,
            has_jittered: false,
            asked_v: 0.0,
            proven_v: 0.0,
            probe: None,
            is_silent: false,
        }
    }

    /// Returns the current of a shaft that stands still, and zero for one that turns.
    pub fn observe(&mut self, moved_counts: i32) -> f32 {
        if self.jitter.has_moved(moved_counts) {
            (self.still_ticks, self.doubtful_ticks) = (0, 0);
            if self.probe.take().is_some() {
                self.proven_v = self.asked_v;
            }
            return 0.0;
        }
        self.has_jittered |= moved_counts != 0;
        self.still_ticks = self.still_ticks.saturating_add(1);
        match &mut self.probe {
            Some(probe) => {
                self.is_silent |= matches!(probe.listen(0.0, 0), Progress::Unanswered(_));
            }
            None => self.weigh_standstill(),
        }
        let stalled_a = (self.asked_v.abs() / self.check.resistance_ohm).min(self.peak_a);
        if self.still_ticks < STALLED_TICKS { 0.0 } else { stalled_a }
    }

    fn weigh_standstill(&mut self) {
        let least_v = self.check.least_v;
        if self.asked_v.abs() > DOUBTFUL_SHARE * least_v
            && (self.asked_v - self.proven_v).abs() > PROVEN_SHARE * least_v
        {
            // A servo that hunts across one edge kicks each way in turn, which drives the shaft nowhere.
            let is_hunting = self.has_jittered && self.asked_v * self.doubted_v < 0.0;
            self.doubtful_ticks = if is_hunting { 0 } else { self.doubtful_ticks + 1 };
            (self.doubted_v, self.has_jittered) = (self.asked_v, false);
        } else {
            // A sine dips under the threshold twice in each period.
            self.doubtful_ticks = self.doubtful_ticks.saturating_sub(1);
        }
        let patience_s = self.check.time_s.clamp(PATIENCE_S[0], PATIENCE_S[1]);
        if self.doubtful_ticks as f32 * TICK_S >= patience_s {
            self.probe = Some(Probe::new(None, true, Silence { mean_a: 0.0, noise_a: 0.0 }));
        }
    }

    pub fn permit(&mut self, asked_v: f32, limit_v: f32) -> Result<f32, Fault> {
        if self.is_silent {
            return Err(Fault::new(FaultKind::NoMotion, self.asked_v.abs(), self.check.least_v));
        }
        self.asked_v = asked_v.clamp(-limit_v, limit_v);
        let probe_v = self.probe.as_mut().map_or(0.0, Probe::next_share) * self.check.least_v;
        Ok((self.asked_v + probe_v).clamp(-limit_v, limit_v))
    }

    pub fn rest(&mut self) {
        (self.asked_v, self.proven_v, self.doubtful_ticks) = (0.0, 0.0, 0);
        (self.probe, self.is_silent) = (None, false);
    }
}
