//! How the tool moves with the angles. Rows are x, y and z, and columns are joints or motors.

use super::{Arm, motors_from_joints};
use crate::linear::{add, direction, length, peak, scale, times};

/// How far the tool may be from where the encoders say that it is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PositionError {
    /// The most along each of x, y and z.
    pub axes_m: [f64; 3],
    /// The most in any direction.
    pub distance_m: f64,
}

impl Arm {
    /// Tool speed over motor speed, in m/rad.
    pub fn motor_jacobian(&self, motors_rad: [f64; 3]) -> [[f64; 3]; 3] {
        let ([cos, sin], upper, fore, radius) = self.spans_m(motors_rad);
        [
            [-radius * sin, -upper[1] * cos, -fore[1] * cos],
            [radius * cos, -upper[1] * sin, -fore[1] * sin],
            [0.0, upper[0], fore[0]],
        ]
    }

    /// The time derivative of [`Arm::motor_jacobian`] at these motor speeds.
    pub fn motor_jacobian_rate(
        &self,
        motors_rad: [f64; 3],
        speeds_rad_s: [f64; 3],
    ) -> [[f64; 3]; 3] {
        let ([cos, sin], upper, fore, radius) = self.spans_m(motors_rad);
        let [w1, w2, w3] = speeds_rad_s;
        let outwards = -upper[1] * w2 - fore[1] * w3;
        let link = |[out, up]: [f64; 2], w: f64| {
            [up * sin * w1 - out * w * cos, -up * cos * w1 - out * w * sin, -up * w]
        };
        let turret = [-outwards * sin - radius * cos * w1, outwards * cos - radius * sin * w1, 0.0];
        crate::linear::transpose([turret, link(upper, w2), link(fore, w3)])
    }

    /// Tool speed over joint speed, in m/rad.
    pub fn jacobian(&self, joints_rad: [f64; 3]) -> [[f64; 3]; 3] {
        self.motor_jacobian(motors_from_joints(joints_rad)).map(by_joints)
    }

    /// The time derivative of [`Arm::jacobian`] at these joint speeds.
    pub fn jacobian_rate(&self, joints_rad: [f64; 3], speeds_rad_s: [f64; 3]) -> [[f64; 3]; 3] {
        self.motor_jacobian_rate(motors_from_joints(joints_rad), motors_from_joints(speeds_rad_s))
            .map(by_joints)
    }

    /// The worst of dp = J·dq when each motor's angle may be wrong by its `resolution_rad` either way.
    pub fn position_error(&self, joints_rad: [f64; 3], resolution_rad: [f64; 3]) -> PositionError {
        let jacobian = self.motor_jacobian(motors_from_joints(joints_rad));
        let [a, b, c] = resolution_rad;
        // The worst case is a corner of the box, and opposite corners are equally bad.
        let corners_m =
            [[a, b, c], [a, b, -c], [a, -b, c], [a, -b, -c]].map(|dq| times(jacobian, dq));
        PositionError {
            axes_m: [0, 1, 2].map(|axis| peak(corners_m.map(|corner| corner[axis]))),
            distance_m: peak(corners_m.map(length)),
        }
    }

    /// The turret's heading, the upper arm and forearm as outward and upward spans, and the radius.
    fn spans_m(&self, motors_rad: [f64; 3]) -> ([f64; 2], [f64; 2], [f64; 2], f64) {
        let [heading, upper, fore] = motors_rad.map(direction);
        let (upper, fore) = (scale(upper, self.upper_arm_m), scale(fore, self.forearm_m));
        (heading, upper, fore, add(upper, fore)[0] + self.tool_offset_m)
    }
}

/// The shoulder joint turns the second motor and the third.
fn by_joints([turret, upper, fore]: [f64; 3]) -> [f64; 3] {
    [turret, upper + fore, fore]
}
