//! Notices a count that stands still while the back-EMF, V − R·i, says that the shaft turns.

use twinbench_protocol::config::FeedbackCheck;

use super::block::{BLOCK_TICKS, Block};
use super::jitter::Jitter;
use super::winding::Winding;
use crate::TICK_S;

/// The back-EMF must amount to this many counts, since a coarse encoder stands still between two.
const UNSEEN_COUNTS: f32 = 8.0;
/// A large back-EMF must last this long, which outlasts the winding's time constant.
const SURE_TICKS: u32 = 40;
/// A small one must last this many blocks, or the second number before the winding is known. That
/// outlasts the host's nudge, which names a wrong wire better.
const DOUBTFUL_BLOCKS: u32 = 3;
const DOUBTFUL_BLOCKS_AT_FIRST: u32 = 18;
/// How far R·i may be off before the rest counts as a large back-EMF, and as a small one.
const SURE_SHARE: f32 = 0.3;
const DOUBTFUL_SHARE: f32 = 0.15;
/// The first of those, for a resistance that can only be too high.
const SURE_SHARE_WITH_DROP: f32 = 0.1;
/// A back-EMF under this share of `least_v`, or this many deviations of its noise, is none.
const LEAST_SHARE: f32 = 1.0 / 128.0;
const NOISE_SDS: f32 = 3.0;
/// A back-EMF that grows this many times in a block will soon be large.
const GROWING_TIMES: f32 = 1.15;
/// While its count is in doubt, a motor may reach a back-EMF of this many times `least_v`.
const ROOM_TIMES: f32 = 1.5;
/// The share of a new tick that enters the voltages.
const SMOOTHING: f32 = 0.25;

/// The time since the count last changed.
#[derive(Default)]
struct Stillness {
    jitter: Jitter,
    ticks: u32,
    /// The back-EMF and R·i as it began.
    from_emf_v: f32,
    from_drop_v: f32,
    /// Whether the shaft turned briskly just before, by its count and its back-EMF alike.
    is_sudden: bool,
    sure: Evidence,
    doubtful: Evidence,
    /// The sign of the back-EMF against which the servo is being held back.
    held_way: Option<f32>,
}

/// For how many ticks or blocks a back-EMF has lasted, and the counts that it amounts to.
#[derive(Default)]
struct Evidence {
    lasted: u32,
    unseen_counts: f32,
}

impl Evidence {
    fn add(&mut self, volt_ticks: f32, winding: &Winding) {
        self.lasted = self.lasted.saturating_add(1);
        self.unseen_counts += winding.counts_in(volt_ticks).unwrap_or(0.0);
    }

    /// Takes back one tick's share.
    fn fade(&mut self) {
        if self.lasted > 0 {
            self.unseen_counts -= self.unseen_counts / self.lasted as f32;
            self.lasted -= 1;
        }
    }
}

#[derive(Default)]
pub struct CountWatch {
    still: Stillness,
    emf_v: f32,
    drop_v: f32,
    turned_briskly: bool,
    residual_v: f32,
    is_growing: bool,
    /// What a shaft has left unexplained that then proved to be stuck, such as the brushes' drop:
    /// with the current, and against it.
    accepted_v: [f32; 2],
    is_against_current: bool,
}

impl CountWatch {
    /// Returns whether the count has changed by more than a jitter.
    #[inline]
    pub fn observe(
        &mut self,
        check: &FeedbackCheck,
        winding: &Winding,
        applied_v: f32,
        amps: f32,
        moved_counts: i32,
    ) -> bool {
        let drop_v = winding.least_ohm() * amps;
        self.drop_v += (drop_v - self.drop_v) * SMOOTHING;
        self.emf_v += (applied_v - drop_v - self.emf_v) * SMOOTHING;
        if self.still.jitter.has_moved(moved_counts) {
            self.still = Stillness {
                from_emf_v: self.emf_v,
                from_drop_v: self.drop_v,
                is_sudden: self.turned_briskly,
                ..Stillness::default()
            };
            return true;
        }
        self.still.ticks = self.still.ticks.saturating_add(1);

        // An axis may rest under any voltage that bears its load, so that alone is never enough.
        let change_v = applied_v - self.still.from_emf_v - self.still.from_drop_v;
        let share = if winding.holds_drop() { SURE_SHARE_WITH_DROP } else { SURE_SHARE };
        let is_sure = self.emf_v * applied_v > 0.0
            && self.emf_v.abs() > check.least_v + share * self.drop_v.abs()
            && (self.still.is_sudden || change_v.abs() > check.least_v / 2.0);
        if is_sure {
            self.still.sure.add(self.emf_v, winding);
        } else {
            // A chirp or a probe may dip under the threshold for a moment.
            self.still.sure.fade();
        }
        false
    }

    pub fn end_block(
        &mut self,
        check: &FeedbackCheck,
        winding: &Winding,
        block: &Block,
        noise_a: f32,
    ) {
        let ticks = BLOCK_TICKS as f32;
        let drop_v = winding.resistance_ohm() * block.driven.amps / ticks;
        let emf_v = block.driven.volts / ticks - drop_v;
        let counted = block.driven.counts.unsigned_abs() as f32;
        let is_as_counted = |counts: f32| (counted / counts - 1.0).abs() < 0.5;
        self.turned_briskly = emf_v.abs() > check.least_v / 2.0
            && winding.counts_in(ticks * emf_v).is_some_and(is_as_counted);
        if block.is_probed {
            return;
        }
        self.is_growing = emf_v.abs() > GROWING_TIMES * self.residual_v;
        (self.residual_v, self.is_against_current) = (emf_v.abs(), emf_v * drop_v < 0.0);
        let allowed_v = DOUBTFUL_SHARE * drop_v.abs()
            + NOISE_SDS * winding.resistance_ohm() * noise_a
            + LEAST_SHARE * check.least_v;
        let accepted_v = self.accepted_v[usize::from(self.is_against_current)];
        let excess_v = self.residual_v - allowed_v.max(accepted_v);
        if excess_v > 0.0 && !block.has_moved {
            self.still.doubtful.add(ticks * excess_v, winding);
        } else {
            self.still.doubtful = Evidence::default();
        }
    }

    /// Keeps a servo from speeding a shaft up that may be turning unseen. It sees only its error grow.
    #[inline]
    pub fn hold_back(
        &mut self,
        check: &FeedbackCheck,
        winding: &Winding,
        volts: f32,
        is_probed: bool,
    ) -> f32 {
        let still = &mut self.still;
        // At the start of a move, the winding's inductance looks like a back-EMF.
        let is_early = !still.is_sudden && still.ticks < BLOCK_TICKS;
        let is_evident = !is_early
            && match winding.knows_speed() {
                true => still.sure.unseen_counts >= UNSEEN_COUNTS / 2.0,
                // Before the first move the resistance is a guess, and a jam would look the same.
                false => winding.has_moved() && still.sure.lasted >= SURE_TICKS / 2,
            };
        // The held voltage and a probe's troughs let the evidence fade, and the servo would then give all
        // that it has wound up. So it is let go only once the back-EMF has gone.
        still.held_way =
            still.held_way.filter(|way| is_probed || way * self.emf_v > check.least_v / 2.0);
        if is_evident {
            still.held_way = Some(self.emf_v.signum());
        }
        let Some(way) = still.held_way else { return volts };
        let room_v = ROOM_TIMES * check.least_v;
        let most_v = way * still.from_drop_v + (way * still.from_emf_v).max(room_v);
        // If the count stopped under braking, no voltage would be left to gather evidence with.
        way * (way * volts).min(most_v.max(room_v))
    }

    pub fn is_surely_blind(&self, check: &FeedbackCheck, winding: &Winding) -> bool {
        let Evidence { lasted, unseen_counts } = self.still.sure;
        lasted >= SURE_TICKS
            && if winding.knows_speed() {
                unseen_counts >= UNSEEN_COUNTS
            } else {
                lasted as f32 * TICK_S >= check.time_s
            }
    }

    pub fn is_in_doubt(&self, winding: &Winding) -> bool {
        let Evidence { lasted, unseen_counts } = self.still.doubtful;
        // The servo is then putting the question itself, and a probe would only blur the answer.
        if self.is_growing || self.still.sure.lasted > 0 {
            false
        } else if winding.knows_speed() {
            lasted >= DOUBTFUL_BLOCKS && unseen_counts >= UNSEEN_COUNTS
        } else {
            lasted >= DOUBTFUL_BLOCKS_AT_FIRST
        }
    }

    /// The count has answered a probe, so what raised the doubt was no back-EMF.
    pub fn accept_residual(&mut self, check: &FeedbackCheck) {
        let accepted_v = &mut self.accepted_v[usize::from(self.is_against_current)];
        *accepted_v = (ROOM_TIMES * self.residual_v).max(*accepted_v).min(check.least_v);
    }

    pub fn rest(&mut self) {
        self.still = Stillness::default();
    }
}
