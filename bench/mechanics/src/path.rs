//! Timed paths that start and end at rest.

use core::f64::consts::TAU;

/// A quintic's top speed over its mean speed.
pub const QUINTIC_PEAK_SPEED: f64 = 1.875;

/// The share of a move that is done at `share` of its time, with no speed or acceleration at either end.
pub fn quintic(share: f64) -> f64 {
    let t = share.clamp(0.0, 1.0);
    t * t * t * (10.0 + t * (6.0 * t - 15.0))
}

/// The first and second derivatives of [`quintic`].
pub fn quintic_rates(share: f64) -> [f64; 2] {
    let t = share.clamp(0.0, 1.0);
    let hump = t * (1.0 - t);
    [30.0 * hump * hump, 60.0 * hump * (1.0 - 2.0 * t)]
}

/// A path in space.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    shape: Shape,
    duration_s: f64,
}

#[derive(Clone, Debug, PartialEq)]
enum Shape {
    Circle {
        centre_m: [f64; 3],
        radius_m: f64,
    },
    /// Each corner, with the share of the time at which it is reached.
    Lines(Vec<([f64; 3], f64)>),
}

impl Path {
    /// One anticlockwise turn of a horizontal circle, from its point of greatest x.
    pub fn circle(centre_m: [f64; 3], radius_m: f64, duration_s: f64) -> Self {
        Self { shape: Shape::Circle { centre_m, radius_m }, duration_s }
    }

    /// Straight quintic moves, stopping at each point. A move's share of the time is its share of the length.
    pub fn lines(first_m: [f64; 3], others_m: &[[f64; 3]], duration_s: f64) -> Self {
        let mut corners = vec![(first_m, 0.0)];
        let (mut last_m, mut length_m) = (first_m, 0.0);
        for &point_m in others_m {
            let leg_m = (0..3).map(|axis| point_m[axis] - last_m[axis]).fold(0.0, libm::hypot);
            if leg_m > 0.0 {
                (last_m, length_m) = (point_m, length_m + leg_m);
                corners.push((point_m, length_m));
            }
        }
        corners.iter_mut().skip(1).for_each(|(_, share)| *share /= length_m);
        Self { shape: Shape::Lines(corners), duration_s }
    }

    /// How long the path takes.
    pub fn duration_s(&self) -> f64 {
        self.duration_s
    }

    /// The point at `time_s`. It stands still before the start and after the end.
    pub fn at(&self, time_s: f64) -> [f64; 3] {
        let share = time_s / self.duration_s;
        match &self.shape {
            Shape::Circle { centre_m: [x, y, z], radius_m } => {
                let (sin, cos) = libm::sincos(TAU * quintic(share));
                [x + radius_m * cos, y + radius_m * sin, *z]
            }
            Shape::Lines(corners) => {
                let next = corners.partition_point(|(_, reached)| *reached <= share).max(1);
                let (from_m, left) = corners[next - 1];
                let Some((to_m, reached)) = corners.get(next) else { return from_m };
                let done = quintic((share - left) / (reached - left));
                core::array::from_fn(|axis| from_m[axis] + (to_m[axis] - from_m[axis]) * done)
            }
        }
    }
}
