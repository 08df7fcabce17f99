//! The five-bar: two driven bars on fixed supports, and two distal bars that meet at the tool.
//!
//! Angles are anticlockwise from +x. The *working mode* says on which [`Side`] each elbow lies, seen
//! from its support towards the tool. The *assembly mode* says on which side the tool lies, seen from
//! the first elbow towards the second.
//!
//! A move is planned in three steps: [`FiveBar::route`], [`Route::smooth`] and [`Curve::timed`].

mod curve;
mod drawing;
mod dynamics;
mod error;
mod grid;
mod route;
mod timing;

use core::f64::consts::TAU;

pub use curve::Curve;
pub use drawing::{Locus, Singularity};
pub use dynamics::{Dynamics, Masses, Terms};
pub use error::Error;
pub use route::{Route, Search};
pub use timing::{Limits, Motion, TimedPath};

use crate::Invalid;
use crate::check::{self, finite, positive};
use crate::linear::{along, direction, dot, left_of, length, scale, sub, transpose, wedge};

/// Below this sine between the distal bars, the motors do not hold the tool.
const SINGULAR: f64 = 1e-6;

/// One side of a directed line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Anticlockwise from it.
    Left,
    /// Clockwise from it.
    Right,
}

impl Side {
    /// Both sides.
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    fn of(wedge: f64) -> Self {
        if wedge >= 0.0 { Self::Left } else { Self::Right }
    }

    fn sign(self) -> f64 {
        if self == Self::Left { 1.0 } else { -1.0 }
    }
}

/// The dimensions and the joint limits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FiveBar {
    supports_m: [[f64; 2]; 2],
    driven_m: [f64; 2],
    distal_m: [f64; 2],
    limits_rad: [Option<[f64; 2]>; 2],
}

/// The whole mechanism in one position.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Posture {
    /// The driven joints.
    pub angles_rad: [f64; 2],
    /// Where each driven bar meets its distal bar.
    pub elbows_m: [[f64; 2]; 2],
    /// Where the distal bars meet.
    pub tool_m: [f64; 2],
    /// The side of each elbow.
    pub working: [Side; 2],
    /// The side of the tool.
    pub assembly: Side,
    /// The sine of the angle between the distal bars. At 0 the motors cannot hold the tool.
    pub forward_measure: f64,
    /// The sine of the angle at each elbow. At 0 the leg is straight or folded.
    pub inverse_measures: [f64; 2],
}

/// Whether a point can be the end of a move. Better outcomes sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Status {
    /// It can be reached.
    Valid,
    /// It can be reached in this assembly mode, but not within the joint limits.
    BeyondLimits,
    /// It can be reached only in the other assembly mode.
    OtherAssembly,
    /// A leg cannot span it.
    OutOfWorkspace,
}

impl FiveBar {
    /// A mechanism whose joints turn without end.
    pub fn new(
        supports_m: [[f64; 2]; 2],
        driven_m: [f64; 2],
        distal_m: [f64; 2],
    ) -> Result<Self, Invalid> {
        finite("a support's position", supports_m.as_flattened())?;
        positive("a driven bar's length", &driven_m)?;
        positive("a distal bar's length", &distal_m)?;
        Ok(Self { supports_m, driven_m, distal_m, limits_rad: [None; 2] })
    }

    /// Sets each joint's lowest and highest angle. A joint with limits does not wrap.
    pub fn with_limits(self, limits_rad: [Option<[f64; 2]>; 2]) -> Result<Self, Invalid> {
        limits_rad.into_iter().flatten().try_for_each(check::limits)?;
        Ok(Self { limits_rad, ..self })
    }

    /// Where the driven joints are.
    pub fn supports_m(&self) -> [[f64; 2]; 2] {
        self.supports_m
    }

    /// The lengths of the driven bars, and of the distal ones.
    pub fn lengths_m(&self) -> [[f64; 2]; 2] {
        [self.driven_m, self.distal_m]
    }

    /// The inner and outer radius of each leg's annulus. The workspace is where the two overlap.
    pub fn reach_m(&self) -> [[f64; 2]; 2] {
        [0, 1].map(|leg| {
            [
                (self.driven_m[leg] - self.distal_m[leg]).abs(),
                self.driven_m[leg] + self.distal_m[leg],
            ]
        })
    }

    /// The posture at these angles, whatever the limits.
    pub fn forward(&self, angles_rad: [f64; 2], assembly: Side) -> Result<Posture, Error> {
        finite("a joint angle", &angles_rad)?;
        let elbows_m = [0, 1].map(|leg| self.elbow_m(leg, angles_rad[leg]));
        let tool_m = meet(elbows_m, self.distal_m, assembly).ok_or_else(|| {
            let [a, b] = self.distal_m;
            Error::CannotAssemble {
                apart_m: length(sub(elbows_m[1], elbows_m[0])),
                span_m: [(a - b).abs(), a + b],
            }
        })?;
        Ok(Posture { assembly, ..self.posture(angles_rad, elbows_m, tool_m) })
    }

    /// The posture that reaches a point in one working mode. Angles run from −π to π, unless whole
    /// turns bring them within the limits; see [`FiveBar::check_limits`] for those that stay outside.
    pub fn inverse(&self, tool_m: [f64; 2], working: [Side; 2]) -> Result<Posture, Error> {
        finite("the tool's position", &tool_m)?;
        let elbow_m = |leg: usize| {
            let support_m = self.supports_m[leg];
            meet([support_m, tool_m], [self.driven_m[leg], self.distal_m[leg]], working[leg])
                .ok_or_else(|| Error::OutOfReach {
                    leg,
                    needed_m: length(sub(tool_m, support_m)),
                    reach_m: self.reach_m()[leg],
                })
        };
        let elbows_m = [elbow_m(0)?, elbow_m(1)?];
        let angles_rad =
            [0, 1].map(|leg| self.turned_into_limits(leg, self.angle_rad(leg, elbows_m[leg])));
        Ok(Posture { working, ..self.posture(angles_rad, elbows_m, tool_m) })
    }

    /// All four postures that reach a point: left-left, left-right, right-left and right-right.
    pub fn solutions(&self, tool_m: [f64; 2]) -> Result<[Posture; 4], Error> {
        let with = |first, second| self.inverse(tool_m, [first, second]);
        let [left, right] = Side::BOTH;
        Ok([with(left, left)?, with(left, right)?, with(right, left)?, with(right, right)?])
    }

    /// Whether a point can be reached in an assembly mode, in one working mode or else in any.
    pub fn status(&self, tool_m: [f64; 2], assembly: Side, working: Option<[Side; 2]>) -> Status {
        let postures = self.solutions(tool_m).into_iter().flatten();
        let judge = |posture: Posture| match self.check_limits(posture.angles_rad) {
            _ if posture.assembly != assembly => Status::OtherAssembly,
            Ok(()) => Status::Valid,
            Err(_) => Status::BeyondLimits,
        };
        postures
            .filter(|posture| working.is_none_or(|mode| mode == posture.working))
            .map(judge)
            .min()
            .unwrap_or(Status::OutOfWorkspace)
    }

    /// Refuses angles beyond the joint limits by more than rounding.
    pub fn check_limits(&self, angles_rad: [f64; 2]) -> Result<(), Error> {
        for (joint, angle_rad) in angles_rad.into_iter().enumerate() {
            if let Some(limits_rad @ [low, high]) = self.limits_rad[joint]
                && !(low - 1e-12..=high + 1e-12).contains(&angle_rad)
            {
                return Err(Error::BeyondLimits { joint, angle_rad, limits_rad });
            }
        }
        Ok(())
    }

    /// Tool speed over joint speed, in m/rad. Rows are x and y.
    pub fn jacobian(&self, posture: &Posture) -> Result<[[f64; 2]; 2], Error> {
        let distal_m = posture.elbows_m.map(|elbow_m| sub(posture.tool_m, elbow_m));
        if posture.forward_measure < SINGULAR {
            return Err(Error::TooNear {
                kind: Singularity::Forward,
                angles_rad: posture.angles_rad,
                measure: posture.forward_measure,
                margin: SINGULAR,
            });
        }
        // A distal bar does not stretch, so both its ends move alike along it.
        let push =
            |leg: usize| wedge(sub(posture.elbows_m[leg], self.supports_m[leg]), distal_m[leg]);
        Ok(transpose([[push(0), 0.0], [0.0, push(1)]].map(|dots| with_dots(distal_m, dots))))
    }

    fn elbow_m(&self, leg: usize, angle_rad: f64) -> [f64; 2] {
        along(self.supports_m[leg], direction(angle_rad), self.driven_m[leg])
    }

    fn angle_rad(&self, leg: usize, elbow_m: [f64; 2]) -> f64 {
        let [x, y] = sub(elbow_m, self.supports_m[leg]);
        libm::atan2(y, x)
    }

    fn turned_into_limits(&self, joint: usize, angle_rad: f64) -> f64 {
        let Some([low, high]) = self.limits_rad[joint] else { return angle_rad };
        let (fewest, most) =
            (libm::ceil((low - angle_rad) / TAU), libm::floor((high - angle_rad) / TAU));
        if fewest <= most { angle_rad + TAU * 0f64.clamp(fewest, most) } else { angle_rad }
    }

    /// The sines between the distal bars and at each elbow, positive for [`Side::Left`].
    fn sines(&self, elbows_m: [[f64; 2]; 2], tool_m: [f64; 2]) -> (f64, [f64; 2]) {
        let distal_m = elbows_m.map(|elbow_m| sub(tool_m, elbow_m));
        let at_elbow = |leg: usize| {
            wedge(distal_m[leg], sub(elbows_m[leg], self.supports_m[leg]))
                / (self.driven_m[leg] * self.distal_m[leg])
        };
        (
            wedge(distal_m[0], distal_m[1]) / (self.distal_m[0] * self.distal_m[1]),
            [at_elbow(0), at_elbow(1)],
        )
    }

    fn posture(&self, angles_rad: [f64; 2], elbows_m: [[f64; 2]; 2], tool_m: [f64; 2]) -> Posture {
        let (between, at_elbows) = self.sines(elbows_m, tool_m);
        Posture {
            angles_rad,
            elbows_m,
            tool_m,
            working: at_elbows.map(Side::of),
            assembly: Side::of(between),
            forward_measure: between.abs(),
            inverse_measures: at_elbows.map(f64::abs),
        }
    }
}

/// Where two circles cross, on one side of the line from the first centre to the second.
fn meet(centres_m: [[f64; 2]; 2], [first_m, second_m]: [f64; 2], side: Side) -> Option<[f64; 2]> {
    let chord_m = sub(centres_m[1], centres_m[0]);
    let per_m2 = 1.0 / dot(chord_m, chord_m);
    let foot = 0.5 + 0.5 * (first_m * first_m - second_m * second_m) * per_m2;
    let rise_squared = first_m * first_m * per_m2 - foot * foot;
    // Circles that touch must not be parted by rounding.
    (rise_squared > -1e-12 && rise_squared.is_finite()).then(|| {
        along(
            along(centres_m[0], chord_m, foot),
            left_of(chord_m),
            side.sign() * rise_squared.max(0.0).sqrt(),
        )
    })
}

/// The vector that has these dot products with two others.
fn with_dots([a, b]: [[f64; 2]; 2], dots: [f64; 2]) -> [f64; 2] {
    scale(along(scale(left_of(a), dots[1]), left_of(b), -dots[0]), 1.0 / wedge(a, b))
}
