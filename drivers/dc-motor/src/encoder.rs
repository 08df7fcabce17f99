//! Position and speed from incremental encoders.

mod ls7366r;
mod quadrature;

pub use ls7366r::{Ls7366r, Ls7366rError};
pub use quadrature::QuadratureDecoder;
use twinbench_traits::Counter;

/// Extends a wrapping counter to a position that does not wrap.
#[derive(Debug)]
pub struct Encoder<C> {
    counter: C,
    last_count: Option<u32>,
    position_counts: i64,
    wraps: u32,
}

impl<C: Counter> Encoder<C> {
    /// The position is zero at the first read.
    pub fn new(counter: C) -> Self {
        Self { counter, last_count: None, position_counts: 0, wraps: 0 }
    }

    /// Reads the counter. Call it before the counter can move half its range: 32,767 counts on a
    /// 16-bit timer.
    #[inline(always)]
    pub fn position_counts(&mut self) -> Result<i64, C::Error> {
        let count = self.counter.count()?;
        let last = self.last_count.replace(count).unwrap_or(count);
        // Shifting up and back sign-extends the difference from the counter's width.
        let spare_bits = 32 - self.counter.width_bits().clamp(2, 32);
        let moved = (count.wrapping_sub(last) << spare_bits).cast_signed() >> spare_bits;
        self.position_counts += i64::from(moved);
        let has_wrapped = i64::from(count) - i64::from(last) != i64::from(moved);
        self.wraps = self.wraps.saturating_add(has_wrapped.into());
        Ok(self.position_counts)
    }

    /// How often the counter has passed its end, either way.
    pub fn wraps(&self) -> u32 {
        self.wraps
    }

    /// The counter, for instance to feed a [`QuadratureDecoder`].
    pub fn counter_mut(&mut self) -> &mut C {
        &mut self.counter
    }

    /// Gives back the counter.
    pub fn release(self) -> C {
        self.counter
    }
}

/// Speed as a low-pass filtered difference of positions.
#[derive(Clone, Copy, Debug)]
pub struct SpeedEstimator {
    time_constant_s: f32,
    last_counts: Option<i64>,
    counts_per_s: f32,
}

impl SpeedEstimator {
    /// A longer time constant hides more quantisation and lags more. Zero turns the filter off.
    pub fn new(time_constant_s: f32) -> Self {
        Self { time_constant_s: time_constant_s.max(0.0), last_counts: None, counts_per_s: 0.0 }
    }

    /// Takes a position read `elapsed_s` after the last, and returns counts a second.
    #[inline]
    pub fn update(&mut self, position_counts: i64, elapsed_s: f32) -> f32 {
        let last = *self.last_counts.get_or_insert(position_counts);
        if elapsed_s > 0.0 {
            // Backward Euler on τ·v' + v = x', which is stable for any step.
            let moved = position_counts.wrapping_sub(last) as i32 as f32;
            // The division need not wait for the count.
            let per_s = (self.time_constant_s + elapsed_s).recip();
            self.counts_per_s = (self.time_constant_s * self.counts_per_s + moved) * per_s;
            // Decaying for ever would end in subnormal numbers, which are slow.
            if self.counts_per_s.abs() < 1e-9 {
                self.counts_per_s = 0.0;
            }
            self.last_counts = Some(position_counts);
        }
        self.counts_per_s
    }
}
