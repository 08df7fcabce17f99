//! Stops an axis that is driven while its encoder or its current sensor says nothing.
//!
//! A silent sensor may be sound: a shaft sticks before it slips, and a free one draws less than its
//! sensor's noise. So where the other signals do not settle the matter, the watch asks. It adds a
//! small voltage with no mean, and stops the axis if the sensor does not answer that either.
//!
//! It needs no constant of the motor, since it learns the winding while the axis moves.

mod block;
mod count;
mod count_only;
mod current;
mod jitter;
mod probe;
mod winding;

use block::Block;
use count::CountWatch;
use count_only::CountOnly;
use current::CurrentWatch;
use probe::{Probe, Progress};
use twinbench_protocol::config::{AxisConfig, CurrentConfig, FeedbackCheck, Limits};
use twinbench_protocol::{Fault, FaultKind};
use winding::Winding;

#[expect(clippy::large_enum_variant, reason = "there is no heap to box it in")]
pub enum AnyWatch {
    Both(Watch),
    CountOnly(CountOnly),
}

pub fn feedback_check(limits: &Limits) -> FeedbackCheck {
    limits.feedback.unwrap_or_else(|| {
        let least_v = FeedbackCheck::USUAL_SHARE * limits.voltage_v;
        FeedbackCheck::of_unknown_motor(limits.voltage_v, limits.peak_current_a, least_v)
    })
}

impl AnyWatch {
    pub fn new(config: &AxisConfig) -> Self {
        let check = feedback_check(&config.limits);
        match config.current {
            CurrentConfig::Absent => Self::CountOnly(CountOnly::new(check, &config.limits)),
            _ => Self::Both(Watch::new(check, &config.limits)),
        }
    }

    /// Takes one tick's current, and the counts since the last. Call it driven or not. Returns the
    /// current that the winding is to be protected from.
    #[inline]
    pub fn observe(&mut self, current_a: f32, moved_counts: i32) -> f32 {
        match self {
            Self::Both(watch) => {
                watch.observe(current_a, moved_counts);
                current_a
            }
            Self::CountOnly(watch) => watch.observe(moved_counts),
        }
    }

    /// The voltage to apply in place of `asked_v`, within ±`limit_v`.
    #[inline]
    pub fn permit(&mut self, asked_v: f32, limit_v: f32) -> Result<f32, Fault> {
        match self {
            Self::Both(watch) => watch.permit(asked_v, limit_v),
            Self::CountOnly(watch) => watch.permit(asked_v, limit_v),
        }
    }

    /// The outputs are off. What it has learnt of the winding stays.
    pub fn rest(&mut self) {
        match self {
            Self::Both(watch) => watch.rest(),
            Self::CountOnly(watch) => watch.rest(),
        }
    }
}

pub struct Watch {
    check: FeedbackCheck,
    block: Block,
    winding: Winding,
    current: CurrentWatch,
    count: CountWatch,
    probe: Option<Probe>,
    /// The rung at which the current last answered a probe.
    answered_rung: usize,
    /// Whether it has done so since the count was found to stand still under a large back-EMF.
    is_current_proven: bool,
    verdict: Option<FaultKind>,
    /// Since the last tick, with the probe's share.
    applied_v: f32,
    last_a: f32,
}

impl Watch {
    fn new(check: FeedbackCheck, limits: &Limits) -> Self {
        Self {
            check,
            block: Block::default(),
            winding: Winding::new(check.resistance_ohm),
            current: CurrentWatch::new(limits.peak_current_a),
            count: CountWatch::default(),
            probe: None,
            answered_rung: 0,
            is_current_proven: false,
            verdict: None,
            applied_v: 0.0,
            last_a: 0.0,
        }
    }

    #[inline]
    fn observe(&mut self, current_a: f32, moved_counts: i32) {
        self.winding.solve_if_due();
        let amps = current_a - self.current.zero_a();
        let last_a = core::mem::replace(&mut self.last_a, current_a) - self.current.zero_a();
        let has_moved =
            self.count.observe(&self.check, &self.winding, self.applied_v, amps, moved_counts);
        self.block.add(self.applied_v, [last_a, amps], moved_counts, has_moved);
        if self.probe.is_some() {
            self.listen_to_probe(amps, moved_counts, has_moved);
        }
        if self.block.is_full() {
            self.end_block();
        }
        if self.count.is_surely_blind(&self.check, &self.winding) {
            self.judge_count();
        } else {
            self.is_current_proven = false;
        }
    }

    #[inline]
    fn permit(&mut self, asked_v: f32, limit_v: f32) -> Result<f32, Fault> {
        if let Some(kind) = self.verdict {
            return Err(Fault::new(kind, self.applied_v.abs(), self.check.least_v));
        }
        self.block.is_asked_for |= asked_v != 0.0;
        let mut volts = self.count.hold_back(
            &self.check,
            &self.winding,
            asked_v.clamp(-limit_v, limit_v),
            self.probe.is_some(),
        );
        if let Some(probe) = &mut self.probe {
            volts = (volts + probe.next_share() * self.check.least_v).clamp(-limit_v, limit_v);
        }
        self.applied_v = volts;
        Ok(volts)
    }

    fn rest(&mut self) {
        self.applied_v = 0.0;
        self.probe = None;
        self.verdict = None;
        self.count.rest();
        self.current.trust();
    }

    /// An open winding leaves as much of the voltage unexplained as a shaft that turns unseen.
    fn judge_count(&mut self) {
        match &self.probe {
            Some(probe) if probe.awaits_current() && !self.is_current_proven => {
                self.verdict = probe.is_rocking().then_some(FaultKind::NoDrive).or(self.verdict);
            }
            None if self.current.is_near_zero() && !self.is_current_proven => {
                self.start_probe(true, false);
            }
            _ => self.verdict = Some(FaultKind::NoFeedback),
        }
    }

    fn start_probe(&mut self, asks_current: bool, asks_count: bool) {
        let first_rung = asks_current.then(|| self.answered_rung.saturating_sub(1));
        self.probe = Some(Probe::new(first_rung, asks_count, self.current.silence()));
    }

    fn listen_to_probe(&mut self, amps: f32, moved_counts: i32, has_moved: bool) {
        let Some(probe) = &mut self.probe else { return };
        self.block.is_probed = true;
        if has_moved && probe.hear_count() {
            self.count.accept_residual(&self.check);
        }
        match probe.listen(amps, moved_counts) {
            Progress::Asking => {}
            Progress::Answered { current_rung } => {
                self.probe = None;
                if let Some(rung) = current_rung {
                    self.answered_rung = rung;
                    self.is_current_proven = true;
                    self.current.trust();
                }
            }
            Progress::Unanswered(kind) => self.verdict = Some(kind),
        }
    }

    fn end_block(&mut self) {
        let block = core::mem::take(&mut self.block);
        self.current.end_block(&block);
        self.winding.learn(&block, self.current.mean_noise_a());
        self.count.end_block(&self.check, &self.winding, &block, self.current.mean_noise_a());
        if !block.is_asked_for {
            self.probe = None;
            return;
        }
        let doubts_count = self.count.is_in_doubt(&self.winding);
        // A dead current sensor makes a stuck shaft look like a turning one.
        let doubts_current = self.current.is_in_doubt(self.check.least_v)
            || (doubts_count && self.current.is_near_zero());
        if self.probe.is_none() && (doubts_count || doubts_current) {
            self.start_probe(doubts_current, doubts_count);
        }
    }
}
