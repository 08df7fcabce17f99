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
