//! Any serial chain of up to nine joints, from its Denavit–Hartenberg table.
//!
//! A joint's *position* is in radians if it turns and in metres if it slides. Its speed and its
//! effort follow suit: rad/s and N·m, or m/s and N.

mod inverse;
mod pose;
mod workspace;

use core::array::from_fn;

pub use inverse::Target;
pub use pose::{Pose, PoseError, Rotation};
pub use workspace::Workspace;

use crate::Invalid;
use crate::check::{self, finite, not_negative, positive, require};
use crate::linear::{along, cross, direction, dot, scale, singular_values, sub, transpose};
use crate::path::QUINTIC_PEAK_SPEED;

/// The most joints in a chain.
pub const MAX_JOINTS: usize = 9;

/// How a row of the table becomes a transform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    /// Craig's: Rx(α)·Tx(a)·Rz(θ)·Tz(d).
    Modified,
    /// Rz(θ)·Tz(d)·Tx(a)·Rx(α).
    Classic,
}

/// How a joint moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Its position is added to θ.
    Revolute,
    /// Its position is added to d.
    Prismatic,
}

/// One row of the table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Joint {
    /// How it moves.
    pub kind: Kind,
    /// The twist about x.
    pub alpha_rad: f64,
    /// The length along x.
    pub a_m: f64,
    /// The offset along z.
    pub d_m: f64,
    /// The angle about z.
    pub theta_rad: f64,
    /// Its lowest and highest position.
    pub limits: [f64; 2],
}

/// A mass that a link carries.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PointMass {
    /// The index of the joint that moves the link.
    pub link: usize,
    /// The mass.
    pub mass_kg: f64,
    /// In that link's frame.
    pub at_m: [f64; 3],
}

/// Why there is no answer. Indices count from 0, and messages from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number cannot be used.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// A list does not have one value for each joint.
    #[error("the chain has {joints} joints, but {found} values were given")]
    Count {
        /// The joints.
        joints: usize,
        /// The values.
        found: usize,
    },
    /// A joint would be outside its travel.
    #[error("joint {} would be at {}, outside its travel from {} to {}", joint + 1, kind.show(*position), kind.show(limits[0]), kind.show(limits[1]))]
    BeyondLimits {
        /// Which joint.
        joint: usize,
        /// Its kind, which gives the unit.
        kind: Kind,
        /// Where it would be.
        position: f64,
        /// Its travel.
        limits: [f64; 2],
    },
    /// No search reached the target.
    #[error("the target was not reached within the joint limits: the nearest pose found misses by {:.3} mm and {:.3}°", miss_m * 1e3, miss_rad.to_degrees())]
    OutOfReach {
        /// The distance left.
        miss_m: f64,
        /// The angle left; zero if only a position was asked for.
        miss_rad: f64,
        /// The joint positions that came nearest.
        nearest: Vec<f64>,
    },
}

impl Kind {
    fn show(self, position: f64) -> String {
        match self {
            Self::Revolute => format!("{:.2}°", position.to_degrees()),
            Self::Prismatic => format!("{:.2} mm", position * 1e3),
        }
    }
}

/// A serial chain.
#[derive(Clone, Debug, PartialEq)]
pub struct Chain {
    convention: Convention,
    joints: Vec<Joint>,
    /// The cosine and sine of each α and each θ.
    directions: Vec<[[f64; 2]; 2]>,
    tool_m: [f64; 3],
    mobility: Vec<f64>,
}

/// A frame as its axes, which a screw motion changes two at a time.
#[derive(Clone, Copy)]
struct Frame {
    axes: [[f64; 3]; 3],
    origin_m: [f64; 3],
}

impl Frame {
    fn screw<const AXIS: usize>(&mut self, [cos, sin]: [f64; 2], slide_m: f64) {
        let (a, b) = (self.axes[(AXIS + 1) % 3], self.axes[(AXIS + 2) % 3]);
        self.axes[(AXIS + 1) % 3] = along(scale(a, cos), b, sin);
        self.axes[(AXIS + 2) % 3] = along(scale(b, cos), a, -sin);
        self.origin_m = along(self.origin_m, self.axes[AXIS], slide_m);
    }

    fn pose(&self) -> Pose {
        Pose { position_m: self.origin_m, rotation: Rotation(transpose(self.axes)) }
    }
}

impl Chain {
    /// A chain with its tool at the origin of the last frame.
    pub fn new(convention: Convention, joints: &[Joint]) -> Result<Self, Invalid> {
        let count = joints.len();
        require(
            (1..=MAX_JOINTS).contains(&count),
            "the number of joints",
            count as f64,
            "from 1 to 9",
        )?;
        for joint in joints {
            finite(
                "an entry of the table",
                &[joint.alpha_rad, joint.a_m, joint.d_m, joint.theta_rad],
            )?;
            check::limits(joint.limits)?;
        }
        let directions =
            joints.iter().map(|joint| [joint.alpha_rad, joint.theta_rad].map(direction)).collect();
        Ok(Self {
            convention,
            joints: joints.to_vec(),
            directions,
            tool_m: [0.0; 3],
            mobility: vec![1.0; count],
        })
    }

    /// Moves the tool to a point of the last frame.
    pub fn with_tool(self, tool_m: [f64; 3]) -> Result<Self, Invalid> {
        finite("the tool's offset", &tool_m)?;
        Ok(Self { tool_m, ..self })
    }

    /// The table.
    pub fn joints(&self) -> &[Joint] {
        &self.joints
    }

    /// The tool's pose, whatever the limits.
    pub fn forward(&self, positions: &[f64]) -> Result<Pose, Error> {
        self.check_values("a joint position", positions)?;
        Ok(self.walk(positions, |_, _, _| {}))
    }

    /// Each link's frame.
    pub fn frames(&self, positions: &[f64]) -> Result<Vec<Pose>, Error> {
        self.check_values("a joint position", positions)?;
        let mut frames = Vec::with_capacity(positions.len());
        self.walk(positions, |_, _, link| frames.push(link.pose()));
        Ok(frames)
    }

    /// Refuses positions beyond the joint limits.
    pub fn check_limits(&self, positions: &[f64]) -> Result<(), Error> {
        self.check_values("a joint position", positions)?;
        for (joint, (&Joint { kind, limits, .. }, &position)) in
            self.joints.iter().zip(positions).enumerate()
        {
            if !(limits[0]..=limits[1]).contains(&position) {
                return Err(Error::BeyondLimits { joint, kind, position, limits });
            }
        }
        Ok(())
    }

    /// For each joint, the tool's speed and then its angular speed at unit joint speed, in the base frame.
    pub fn jacobian(&self, positions: &[f64]) -> Result<Vec<[f64; 6]>, Error> {
        self.check_values("a joint position", positions)?;
        Ok(self.pose_and_columns(positions).1[..positions.len()].to_vec())
    }

    /// The Jacobian's least singular value, with a metre counting as a radian; 0 at a singularity.
    ///
    /// Directions that the chain lacks in every pose, as a planar one does, are left out.
    pub fn singularity_measure(
        &self,
        positions: &[f64],
        with_rotation: bool,
    ) -> Result<f64, Error> {
        self.check_values("a joint position", positions)?;
        let values = |positions: &[f64]| {
            let rows = transpose(self.pose_and_columns(positions).1);
            singular_values::<MAX_JOINTS>(from_fn(|row| {
                if row < 3 || with_rotation { rows[row] } else { [0.0; MAX_JOINTS] }
            }))
        };
        let mut random = workspace::Random::new(0);
        let ordinary = values(&from_fn::<_, MAX_JOINTS, _>(|_| random.between([0.2, 1.4])));
        let rank = ordinary.iter().filter(|&&value| value > 1e-9 * ordinary[0]).count();
        Ok(rank.checked_sub(1).map_or(0.0, |last| values(positions)[last]))
    }

    /// The torque or force with which each joint holds the masses still. Gravity is in the base frame.
    pub fn gravity_efforts(
        &self,
        positions: &[f64],
        masses: &[PointMass],
        gravity_m_s2: [f64; 3],
    ) -> Result<Vec<f64>, Error> {
        finite("gravity", &gravity_m_s2)?;
        self.check_values("a joint position", positions)?;
        let mut frames = Vec::with_capacity(positions.len());
        self.walk(positions, |_, joint, link| frames.push((*joint, link.pose())));
        let mut efforts = vec![0.0; positions.len()];
        for mass in masses {
            require(
                mass.link < frames.len(),
                "a mass's link",
                mass.link as f64,
                "the index of a joint",
            )?;
            not_negative("a mass", &[mass.mass_kg])?;
            finite("a mass's position", &mass.at_m)?;
            let point_m = frames[mass.link].1.point_m(mass.at_m);
            for (joint, effort) in efforts.iter_mut().enumerate().take(mass.link + 1) {
                *effort -= mass.mass_kg
                    * dot(gravity_m_s2, self.twist(joint, &frames[joint].0, point_m)[0]);
            }
        }
        Ok(efforts)
    }

    /// The least time of a quintic move of all joints together. Both ends must be within the limits.
    pub fn least_time_s(&self, from: &[f64], to: &[f64], top_speeds: &[f64]) -> Result<f64, Error> {
        self.check_limits(from)?;
        self.check_limits(to)?;
        self.check_values("a speed limit", top_speeds)?;
        positive("a speed limit", top_speeds)?;
        let times_s =
            from.iter().zip(to).zip(top_speeds).map(|((from, to), speed)| (to - from) / speed);
        Ok(QUINTIC_PEAK_SPEED * crate::linear::peak(times_s))
    }

    fn check_values(&self, name: &'static str, values: &[f64]) -> Result<(), Error> {
        if values.len() != self.joints.len() {
            return Err(Error::Count { joints: self.joints.len(), found: values.len() });
        }
        Ok(finite(name, values)?)
    }

    /// Visits each joint with a frame whose z is its axis, and with its link's frame.
    fn walk(&self, positions: &[f64], mut visit: impl FnMut(usize, &Frame, &Frame)) -> Pose {
        let mut frame = Frame { axes: Rotation::IDENTITY.0, origin_m: [0.0; 3] };
        for (index, ((joint, &[alpha, theta]), position)) in
            self.joints.iter().zip(&self.directions).zip(positions).enumerate()
        {
            if self.convention == Convention::Modified {
                frame.screw::<0>(alpha, joint.a_m);
            }
            match joint.kind {
                Kind::Revolute => {
                    frame.screw::<2>(direction(joint.theta_rad + position), joint.d_m)
                }
                Kind::Prismatic => frame.screw::<2>(theta, joint.d_m + position),
            }
            let on_axis = frame;
            if self.convention == Convention::Classic {
                frame.screw::<0>(alpha, joint.a_m);
            }
            visit(index, &on_axis, &frame);
        }
        let last = frame.pose();
        Pose { position_m: last.point_m(self.tool_m), ..last }
    }

    /// A point's speed and angular speed for unit speed of one joint.
    fn twist(&self, joint: usize, on_axis: &Frame, point_m: [f64; 3]) -> [[f64; 3]; 2] {
        let axis = on_axis.axes[2];
        match self.joints[joint].kind {
            Kind::Revolute => [cross(axis, sub(point_m, on_axis.origin_m)), axis],
            Kind::Prismatic => [axis, [0.0; 3]],
        }
    }

    fn pose_and_columns(&self, positions: &[f64]) -> (Pose, [[f64; 6]; MAX_JOINTS]) {
        let mut frames = [None; MAX_JOINTS];
        let pose = self.walk(positions, |joint, on_axis, _| frames[joint] = Some(*on_axis));
        let column = |joint: usize| {
            frames[joint]
                .map_or([0.0; 6], |frame| stacked(self.twist(joint, &frame, pose.position_m)))
        };
        (pose, from_fn(column))
    }
}

fn stacked([[x, y, z], [a, b, c]]: [[f64; 3]; 2]) -> [f64; 6] {
    [x, y, z, a, b, c]
}
