//! Every way for the arm to reach a point.

use core::f64::consts::PI;

use libm::{acos, atan2, hypot, sincos};

use super::{Arm, OutOfReach};
use crate::linear::wrapped;

/// Rounding alone bends a straight elbow by 1e-8 rad, so the test must be wider than that.
const SINGULAR: f64 = 1e-6;

/// One set of joint angles that reaches a point.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Solution {
    /// Each from −π to π.
    pub joints_rad: [f64; 3],
    /// The turret faces away from the point, and the arm reaches back over it.
    pub reversed: bool,
    /// θ3 is negative when facing the point, or positive when reversed.
    pub elbow_up: bool,
    /// The elbow is straight or folded, or the tool is on the turret's axis.
    pub singular: bool,
}

impl Arm {
    /// Up to four solutions: facing before reversed, and elbow up before down. Where the elbow is
    /// straight or folded, up and down coincide and both are listed.
    pub fn solutions(&self, point_m: [f64; 3]) -> Result<Vec<Solution>, OutOfReach> {
        let [x, y, z] = point_m;
        let (upper_m, fore_m) = (self.upper_arm_m, self.forearm_m);
        let (radius_m, up_m) = (hypot(x, y), z - self.shoulder_height_m);
        let mut found = Vec::new();
        for (reversed, sign, turn_rad) in [(false, 1.0, 0.0), (true, -1.0, PI)] {
            let out_m = sign * radius_m - self.tool_offset_m;
            let elbow_cos = (out_m * out_m + up_m * up_m - upper_m * upper_m - fore_m * fore_m)
                / (2.0 * upper_m * fore_m);
            if elbow_cos.abs() <= 1.0 + 1e-12 {
                let bend = sign * acos(elbow_cos.clamp(-1.0, 1.0));
                for (elbow_up, elbow) in [(true, -bend), (false, bend)] {
                    let (sin, cos) = sincos(elbow);
                    let shoulder = atan2(up_m, out_m) - atan2(fore_m * sin, upper_m + fore_m * cos);
                    found.push(Solution {
                        joints_rad: [atan2(y, x) + turn_rad, shoulder, elbow].map(wrapped),
                        reversed,
                        elbow_up,
                        singular: sin.abs() < SINGULAR || radius_m < SINGULAR * (upper_m + fore_m),
                    });
                }
            }
        }
        if found.is_empty() {
            Err(OutOfReach { needed_m: self.reach_needed_m(point_m) })
        } else {
            Ok(found)
        }
    }
}
