//! The parallelogram arm: a turret, an upper arm and a forearm, with a tool that stays level.
//!
//! *Joint* angles are θ1, θ2 from the horizontal, and θ3 from the upper arm. The forearm is driven
//! from the base, so the *motor* angles are θ1, θ2 and θ2 + θ3.

mod dynamics;
mod jacobian;
mod solutions;

pub use dynamics::{Dynamics, Linkage, Masses, Terms};
pub use jacobian::PositionError;
use libm::{acos, atan2, hypot, sincos};
pub use solutions::Solution;

/// The lengths that place the tool.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Arm {
    /// From the base to the shoulder axis.
    pub shoulder_height_m: f64,
    /// From shoulder to elbow.
    pub upper_arm_m: f64,
    /// From elbow to wrist.
    pub forearm_m: f64,
    /// From the wrist outwards to the tool.
    pub tool_offset_m: f64,
}

/// A point that the links cannot span.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("the point needs a reach of {:.0} mm", needed_m * 1e3)]
#[non_exhaustive]
pub struct OutOfReach {
    /// From the shoulder to where the wrist would be.
    pub needed_m: f64,
}

impl Arm {
    /// An arm with these lengths.
    pub fn new(
        shoulder_height_m: f64,
        upper_arm_m: f64,
        forearm_m: f64,
        tool_offset_m: f64,
    ) -> Self {
        Self { shoulder_height_m, upper_arm_m, forearm_m, tool_offset_m }
    }

    /// The shoulder, the elbow, the wrist and the tool.
    pub fn points_m(&self, joints_rad: [f64; 3]) -> [[f64; 3]; 4] {
        let lengths_m = [self.upper_arm_m, self.forearm_m, self.tool_offset_m];
        [0, 1, 2, 3].map(|links| {
            let [upper_m, fore_m, tool_m] =
                [0, 1, 2].map(|link| if link < links { lengths_m[link] } else { 0.0 });
            Self::new(self.shoulder_height_m, upper_m, fore_m, tool_m).forward(joints_rad)
        })
    }

    /// The tool's position.
    pub fn forward(&self, [turret, shoulder, elbow]: [f64; 3]) -> [f64; 3] {
        let (upper_sin, upper_cos) = sincos(shoulder);
        let (fore_sin, fore_cos) = sincos(shoulder + elbow);
        let radius_m =
            self.upper_arm_m * upper_cos + self.forearm_m * fore_cos + self.tool_offset_m;
        let height_m =
            self.shoulder_height_m + self.upper_arm_m * upper_sin + self.forearm_m * fore_sin;
        let (turret_sin, turret_cos) = sincos(turret);
        [radius_m * turret_cos, radius_m * turret_sin, height_m]
    }

    /// The joint angles that face the point with the elbow up.
    pub fn inverse(&self, point_m: [f64; 3]) -> Result<[f64; 3], OutOfReach> {
        let needed_m = self.reach_needed_m(point_m);
        let [least_m, most_m] = self.reach_m();
        if !(least_m..=most_m).contains(&needed_m) {
            return Err(OutOfReach { needed_m });
        }
        let (upper_m, fore_m) = (self.upper_arm_m, self.forearm_m);
        let elbow_cos =
            (needed_m * needed_m - upper_m * upper_m - fore_m * fore_m) / (2.0 * upper_m * fore_m);
        let elbow = -acos(elbow_cos.clamp(-1.0, 1.0));
        let (elbow_sin, elbow_cos) = sincos(elbow);
        let [out_m, up_m] = self.wrist_m(point_m);
        let shoulder = atan2(up_m, out_m) - atan2(fore_m * elbow_sin, upper_m + fore_m * elbow_cos);
        Ok([atan2(point_m[1], point_m[0]), shoulder, elbow])
    }

    /// The least and the most distance from shoulder to wrist.
    pub fn reach_m(&self) -> [f64; 2] {
        [(self.upper_arm_m - self.forearm_m).abs(), self.upper_arm_m + self.forearm_m]
    }

    /// The distance from shoulder to wrist that a point asks for.
    pub fn reach_needed_m(&self, point_m: [f64; 3]) -> f64 {
        let [out_m, up_m] = self.wrist_m(point_m);
        hypot(out_m, up_m)
    }

    fn wrist_m(&self, [x, y, z]: [f64; 3]) -> [f64; 2] {
        [hypot(x, y) - self.tool_offset_m, z - self.shoulder_height_m]
    }
}

/// Motor angles from joint angles.
pub fn motors_from_joints([turret, shoulder, elbow]: [f64; 3]) -> [f64; 3] {
    [turret, shoulder, shoulder + elbow]
}

/// Joint angles from motor angles.
pub fn joints_from_motors([turret, shoulder, forearm]: [f64; 3]) -> [f64; 3] {
    [turret, shoulder, forearm - shoulder]
}
