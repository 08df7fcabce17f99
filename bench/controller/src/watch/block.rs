//! Sums over a few ticks, in which the current's noise and the encoder's steps average out.

pub const BLOCK_TICKS: u32 = 16;

/// The terms of V = R·i + L·di/dt + K·ω + Vd·sign i, each summed over the ticks that had a voltage. In the
/// others the bridge may have left the winding open.
#[derive(Clone, Copy, Default)]
pub struct Terms {
    pub volts: f32,
    pub amps: f32,
    pub rise_a: f32,
    pub counts: i32,
    pub signs: i32,
}

#[derive(Default)]
pub struct Block {
    pub driven: Terms,
    /// Whether a servo or a waveform wanted any voltage.
    pub is_asked_for: bool,
    pub is_probed: bool,
    /// Whether the count changed by more than a jitter.
    pub has_moved: bool,
    ticks: u32,
    sum_a: f32,
    steps_a2: f32,
}

impl Block {
    /// Adds a tick, with the currents at its start and its end.
    #[inline]
    pub fn add(&mut self, volts: f32, [from_a, to_a]: [f32; 2], counts: i32, has_moved: bool) {
        let step_a = to_a - from_a;
        self.ticks += 1;
        self.sum_a += to_a;
        self.steps_a2 += step_a * step_a;
        self.has_moved |= has_moved;
        if volts != 0.0 {
            self.driven.volts += volts;
            self.driven.amps += from_a + step_a / 2.0;
            self.driven.rise_a += step_a;
            self.driven.counts = self.driven.counts.wrapping_add(counts);
            self.driven.signs += if to_a.is_sign_negative() { -1 } else { 1 };
        }
    }

    pub fn is_full(&self) -> bool {
        self.ticks == BLOCK_TICKS
    }

    pub fn mean_a(&self) -> f32 {
        self.sum_a / BLOCK_TICKS as f32
    }

    /// The variance of one reading, if the current itself was steady.
    pub fn noise_a2(&self) -> f32 {
        self.steps_a2 / (2 * BLOCK_TICKS) as f32
    }
}
