//! Rotations, poses, and the difference between two poses.

use core::array::from_fn;

use libm::{atan2, hypot, sincos};

use crate::linear::{add, length, peak, scale, sub, times, wrapped};

/// A rotation matrix. It can only be built from angles, so it is always orthonormal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rotation(pub(super) [[f64; 3]; 3]);

impl Rotation {
    /// No rotation.
    pub const IDENTITY: Self = Self([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);

    /// Rz(yaw)·Ry(pitch)·Rx(roll): about the fixed x, y and z axes in turn.
    pub fn from_roll_pitch_yaw(angles_rad: [f64; 3]) -> Self {
        let [(sr, cr), (sp, cp), (sy, cy)] = angles_rad.map(sincos);
        Self([
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
            [-sp, cp * sr, cp * cr],
        ])
    }

    /// The angles, with the pitch within ±90°. At exactly ±90° the yaw is given as zero.
    pub fn roll_pitch_yaw_rad(&self) -> [f64; 3] {
        let [x, y, z] = self.0;
        let level = hypot(x[0], y[0]);
        let yaw = if level > 1e-12 { atan2(y[0], x[0]) } else { 0.0 };
        // Taking the yaw out first keeps the roll right however steep the pitch.
        let (sin, cos) = sincos(yaw);
        [atan2(sin * x[2] - cos * y[2], cos * y[1] - sin * x[1]), atan2(-z[0], level), yaw]
    }

    /// The matrix.
    pub fn rows(&self) -> [[f64; 3]; 3] {
        self.0
    }

    /// The angle of the one turn that leads to `other`, from 0 to π.
    pub fn angle_to_rad(&self, other: &Self) -> f64 {
        length(self.turn_to_rad(other))
    }

    /// That turn as its axis in the base frame, times its angle.
    pub(super) fn turn_to_rad(&self, other: &Self) -> [f64; 3] {
        let r = other.0.map(|row| times(self.0, row));
        let cos = 0.5 * (r[0][0] + r[1][1] + r[2][2] - 1.0);
        let skew = scale([r[2][1] - r[1][2], r[0][2] - r[2][0], r[1][0] - r[0][1]], 0.5);
        let angle_rad = atan2(length(skew), cos);
        let mut axis = skew;
        if cos < -0.5 {
            // Towards half a turn the skew part vanishes, but the symmetric part holds the axis.
            let k = (1..3).fold(0, |k, i| if r[i][i] > r[k][k] { i } else { k });
            axis = from_fn(|i| 0.5 * (r[i][k] + r[k][i]) - if i == k { cos } else { 0.0 });
            axis = scale(axis, if skew[k] < 0.0 { -1.0 } else { 1.0 });
        }
        if length(axis) == 0.0 { axis } else { scale(axis, angle_rad / length(axis)) }
    }
}

/// A position and an orientation in the base frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// The origin.
    pub position_m: [f64; 3],
    /// Its columns are the frame's axes.
    pub rotation: Rotation,
}

impl Pose {
    /// A pose from its position and its roll, pitch and yaw.
    pub fn new(position_m: [f64; 3], roll_pitch_yaw_rad: [f64; 3]) -> Self {
        Self { position_m, rotation: Rotation::from_roll_pitch_yaw(roll_pitch_yaw_rad) }
    }

    /// Where a point of this frame is in the base frame.
    pub fn point_m(&self, local_m: [f64; 3]) -> [f64; 3] {
        add(self.position_m, times(self.rotation.0, local_m))
    }
}

/// How far a pose is from the wanted one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PoseError {
    /// The largest of the errors along x, y and z.
    pub largest_axis_m: f64,
    /// The straight distance.
    pub distance_m: f64,
    /// The largest of the errors in roll, pitch and yaw. It overstates the error at a steep pitch.
    pub largest_axis_rad: f64,
    /// The angle between the two orientations.
    pub angle_rad: f64,
}

impl PoseError {
    /// Between two poses.
    pub fn between(wanted: &Pose, reached: &Pose) -> Self {
        let [wanted, reached] =
            [wanted, reached].map(|pose| (pose.position_m, pose.rotation.roll_pitch_yaw_rad()));
        Self::between_readings(wanted, reached)
    }

    /// Between two readings of position and roll, pitch and yaw, whose angles are compared as given.
    pub fn between_readings(wanted: ([f64; 3], [f64; 3]), reached: ([f64; 3], [f64; 3])) -> Self {
        let error_m = sub(reached.0, wanted.0);
        let [from, to] = [wanted.1, reached.1].map(Rotation::from_roll_pitch_yaw);
        Self {
            largest_axis_m: peak(error_m),
            distance_m: length(error_m),
            largest_axis_rad: peak(sub(reached.1, wanted.1).map(wrapped)),
            angle_rad: from.angle_to_rad(&to),
        }
    }
}
