//! The sine and cosine of an angle that changes little from one step to the next.

/// Within this of the anchor, the series' first missing terms are below the last bit.
const NEAR_RAD: f64 = 1.0 / 128.0;

#[derive(Clone, Debug)]
pub struct Turning {
    anchor_rad: f64,
    sin_cos: (f64, f64),
}

impl Default for Turning {
    fn default() -> Self {
        Self { anchor_rad: 0.0, sin_cos: (0.0, 1.0) }
    }
}

impl Turning {
    #[inline(always)]
    pub fn sincos(&mut self, angle_rad: f64) -> (f64, f64) {
        let x = angle_rad - self.anchor_rad;
        if x.abs() > NEAR_RAD {
            (self.anchor_rad, self.sin_cos) = (angle_rad, libm::sincos(angle_rad));
            return self.sin_cos;
        }
        let square = x * x;
        let sin_x = x + x * square * (-1.0 / 6.0 + square * (1.0 / 120.0));
        let cos_x = 1.0 + square * (-0.5 + square * (1.0 / 24.0 - square * (1.0 / 720.0)));
        let (sin, cos) = self.sin_cos;
        (sin * cos_x + cos * sin_x, cos * cos_x - sin * sin_x)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_is_as_exact_as_the_library() {
        let mut turning = super::Turning::default();
        for angle_rad in (-4000..4000).map(|step| f64::from(step) * 1.3e-3) {
            let ((sin, cos), exact) = (turning.sincos(angle_rad), libm::sincos(angle_rad));
            assert!((sin - exact.0).abs() + (cos - exact.1).abs() < 1e-15, "at {angle_rad}");
        }
    }
}
