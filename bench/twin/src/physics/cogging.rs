//! The magnets' pull towards each detent, as a sine of the rotor's angle.

use std::f64::consts::TAU;

use super::nearest_step;
use crate::bounded::Bounded;
use crate::schema;

pub struct Cogging {
    amplitude_nm: f64,
    pitches_per_rad: f64,
    half_step_s: f64,
}

impl Cogging {
    pub fn new(truth: schema::Cogging, step_s: f64) -> Self {
        Self {
            amplitude_nm: truth.amplitude.si(),
            pitches_per_rad: truth.pitch.si().recip(),
            half_step_s: step_s / 2.0,
        }
    }

    /// Its mean over the step, which is none once a whole pitch passes in one.
    #[inline]
    pub fn torque_nm(&self, angle_rad: f64, speed_rad_s: f64) -> f64 {
        let half_step = self.pitches_per_rad * self.half_step_s * speed_rad_s;
        if half_step.abs() >= 0.5 {
            return 0.0;
        }
        let midway = self.pitches_per_rad * angle_rad + half_step;
        let from_detent = midway - nearest_step(midway);
        // The sine is even about its peaks, and the series is best near zero.
        let phase_rad =
            TAU * from_detent.abs().at_most(0.5 - from_detent.abs()).copysign(from_detent);
        -self.amplitude_nm * sinc(TAU * half_step) * phase_rad * sinc(phase_rad)
    }
}

/// sin x / x, within 10⁻⁵ up to π and 10⁻⁹ up to half of it. The library's sine takes several times as long.
#[inline]
fn sinc(x: f64) -> f64 {
    let x2 = x * x;
    let x4 = x2 * x2;
    let first = (1.0 - x2 * (1.0 / 6.0)) + x4 * (1.0 / 120.0 - x2 * (1.0 / 5040.0));
    let rest = (1.0 / 362_880.0 - x2 * (1.0 / 39_916_800.0)) + x4 * (1.0 / 6_227_020_800.0);
    first + x4 * x4 * rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_the_mean_of_the_sine_over_the_step() {
        let cogging = Cogging { amplitude_nm: 2.0, pitches_per_rad: 5.0 / TAU, half_step_s: 0.5 };
        for (angle, speed) in
            (-300..300).map(|k| (f64::from(k) * 0.37, f64::from(k % 12) / 10.0 + 0.01))
        {
            let mean =
                2.0 * (libm::cos(5.0 * (angle + speed)) - libm::cos(5.0 * angle)) / (5.0 * speed);
            assert!((cogging.torque_nm(angle, speed) - mean).abs() < 1e-5, "{angle}, {speed}");
        }
    }
}
