//! The electronics between the controller's pins and the physics.

mod ads1115;
mod bridge;
mod encoder;
mod hx711;
mod ina2xx;
mod switch;

pub use ads1115::Ads1115;
pub use bridge::Bridge;
pub use encoder::Encoder;
pub use hx711::Hx711;
pub use ina2xx::Ina2xx;
pub use switch::Switch;

use crate::noise::Noise;

/// An analog sensor's errors.
pub struct Sensor {
    pub gain: f64,
    pub offset: f64,
    pub noise: Noise,
}

impl Sensor {
    pub fn read(&mut self, true_value: f64) -> f64 {
        self.gain * true_value + self.offset + self.noise.draw()
    }
}
