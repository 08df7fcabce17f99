//! Notices a current reading that has stopped changing.

use super::block::{BLOCK_TICKS, Block};
use super::probe::Silence;

/// How many blocks a steady reading is trusted for.
const PATIENCE_BLOCKS: u32 = 6;
/// A mean has changed when it moves by this many of its standard deviations.
const CHANGE_SDS: f32 = 8.0;
/// A reading that is this many times as restless as it ever was at its quietest is alive.
const LIVELY_TIMES: f32 = 4.0;
/// Shares of the peak current: less than the first is zero, and less than the second is no change.
const ZERO_SHARE: f32 = 0.002;
const CHANGE_SHARE: f32 = 0.0005;
/// The zero is a mean over about this many idle blocks.
const ZERO_BLOCKS: u32 = 32;
/// The share of a new block that enters the noise.
const SMOOTHING: f32 = 0.25;

pub struct CurrentWatch {
    peak_a: f32,
    /// What the sensor reads with no current. The other currents here count from it.
    zero_a: f32,
    mean_a: f32,
    /// The mean when it last changed.
    changed_to_a: f32,
    /// The voltage in the last block, and when the reading was last known to follow it.
    volts: f32,
    trusted_v: f32,
    noise_a2: Option<f32>,
    noise_a: f32,
    least_noise_a: f32,
    silent_blocks: u32,
    idle_blocks: u32,
    zero_blocks: u32,
}

impl CurrentWatch {
    pub fn new(peak_a: f32) -> Self {
        Self {
            peak_a,
            zero_a: 0.0,
            mean_a: 0.0,
            changed_to_a: 0.0,
            volts: 0.0,
            trusted_v: 0.0,
            noise_a2: None,
            noise_a: 0.0,
            least_noise_a: f32::INFINITY,
            silent_blocks: 0,
            idle_blocks: 0,
            zero_blocks: 0,
        }
    }

    pub fn zero_a(&self) -> f32 {
        self.zero_a
    }

    /// The standard deviation of a block's mean.
    pub fn mean_noise_a(&self) -> f32 {
        (self.noise_a / libm::sqrtf(BLOCK_TICKS as f32)).max(CHANGE_SHARE * self.peak_a / 2.0)
    }

    pub fn is_near_zero(&self) -> bool {
        let noise_a = self.noise_a.min(LIVELY_TIMES * self.least_noise_a);
        // An idle axis that sags under a weight draws a current, which may have been taken for the zero.
        let size_a = self.mean_a.abs().min((self.mean_a + self.zero_a).abs());
        size_a < (2.0 * noise_a).max(ZERO_SHARE * self.peak_a)
    }

    /// A dead sensor most often reads zero. Any other reading may well be steady while the voltage is.
    pub fn is_in_doubt(&self, least_v: f32) -> bool {
        let should_change = (self.volts - self.trusted_v).abs() > least_v / 2.0;
        self.silent_blocks >= PATIENCE_BLOCKS && (self.is_near_zero() || should_change)
    }

    /// What the sensor goes on reading if it is dead.
    pub fn silence(&self) -> Silence {
        let noise_a = self.noise_a.max(CHANGE_SHARE * self.peak_a / 2.0);
        Silence { mean_a: self.mean_a, noise_a }
    }

    pub fn trust(&mut self) {
        self.silent_blocks = 0;
        self.trusted_v = self.volts;
    }

    pub fn end_block(&mut self, block: &Block) {
        self.mean_a = block.mean_a();
        if block.is_probed {
            return;
        }
        self.volts = block.driven.volts / BLOCK_TICKS as f32;
        let noise_a2 = self.noise_a2.get_or_insert(block.noise_a2());
        // A jump in the reading must not pass for noise for long.
        *noise_a2 += (block.noise_a2() - *noise_a2) * SMOOTHING;
        *noise_a2 = noise_a2.min(LIVELY_TIMES * block.noise_a2());
        self.noise_a = libm::sqrtf(*noise_a2);
        self.least_noise_a = self.least_noise_a.min(self.noise_a);

        let has_changed =
            (self.mean_a - self.changed_to_a).abs() > CHANGE_SDS * self.mean_noise_a();
        let is_lively = self.noise_a > LIVELY_TIMES * self.least_noise_a + ZERO_SHARE * self.peak_a;
        if has_changed || is_lively || !block.is_asked_for {
            self.changed_to_a = self.mean_a;
            self.trust();
        } else {
            self.silent_blocks = self.silent_blocks.saturating_add(1);
        }

        // The first idle block may still hold the winding's decay.
        let is_idle = !block.is_asked_for && !block.has_moved;
        self.idle_blocks = if is_idle { self.idle_blocks.saturating_add(1) } else { 0 };
        if self.idle_blocks > 1 {
            self.zero_blocks = (self.zero_blocks + 1).min(ZERO_BLOCKS);
            self.zero_a += self.mean_a / self.zero_blocks as f32;
        }
    }
}
