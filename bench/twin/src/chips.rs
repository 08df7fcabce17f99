//! The electronics between the controller's pins and the physics.

mod bridge;
mod converter;
mod encoder;
mod ina2xx;
mod ls7366r;
mod switch;

pub use bridge::Bridge;
pub use converter::Converter;
pub use encoder::Encoder;
pub use ina2xx::{Ina2xx, InaModel};
pub use ls7366r::Selection;
pub use switch::{EndSwitch, Switch};

use crate::noise::BlockNoise;

/// The nearest whole number, for sizes up to 2⁵¹. On x86-64, `round` is a call into the C library.
#[inline]
pub fn nearest_step(steps: f64) -> f64 {
    /// A sum of this size has no bits left for a fraction.
    const LARGE: f64 = (3_u64 << 51) as f64;
    (steps + LARGE) - LARGE
}

/// An analog sensor's errors.
pub struct Sensor {
    pub gain: f64,
    pub offset: f64,
    pub noise: BlockNoise,
}

impl Sensor {
    #[inline]
    pub fn read(&mut self, true_value: f64) -> f64 {
        self.gain * true_value + self.offset + self.noise.draw()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_nearest_step_is_that_of_ordinary_rounding() {
        for steps in [0.0, 0.49, 0.51, -0.51, 2.5, -3.5, 4094.7, -65_535.2, 1e12 + 0.75] {
            assert_eq!(super::nearest_step(steps), f64::round_ties_even(steps));
        }
    }
}
