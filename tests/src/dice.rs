//! The random choices of the search and the studies.

use std::ops::Range;

pub struct Dice(fastrand::Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn within(&mut self, range: Range<f64>) -> f64 {
        range.start + (range.end - range.start) * self.0.f64()
    }

    /// Each decade of the range is as likely as any other.
    pub fn scale(&mut self, range: Range<f64>) -> f64 {
        self.within(range.start.ln()..range.end.ln()).exp()
    }

    /// A factor within ±`share` of one.
    pub fn about(&mut self, share: f64) -> f64 {
        1.0 + self.within(-share..share)
    }

    pub fn sign(&mut self) -> f64 {
        self.pick(&[-1.0, 1.0])
    }

    pub fn chance(&mut self, share: f64) -> bool {
        self.0.f64() < share
    }

    pub fn count(&mut self, least: usize, most: usize) -> usize {
        self.0.u32(least as u32..=most as u32) as usize
    }

    pub fn pick<T: Clone>(&mut self, from: &[T]) -> T {
        from[self.count(0, from.len() - 1)].clone()
    }

    /// The text, or as often as not nothing, for an optional key.
    pub fn optional(&mut self, text: String) -> String {
        if self.chance(0.5) { text } else { String::new() }
    }
}
