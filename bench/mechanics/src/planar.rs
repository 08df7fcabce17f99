//! The redundant planar mechanism: four movers on the x axis, whose rods carry one endplate.
//!
//! Rods 1 and 2 meet the left pin from left and right, and rods 3 and 4 the right pin. With uᵢ the
//! unit vector from mover to pin, fᵢ positive in compression, Fᵢ = fᵢ·uᵢ and e along the endplate:
//!
//! ```text
//! external force = −ΣFᵢ    moment = −Σ rᵢ × Fᵢ    internal = (F1 + F2 − F3 − F4)·e / 2
//! thrustᵢ = Fᵢ·x           constraintᵢ = Fᵢ·y
//! ```

use core::array::from_fn;

use crate::Invalid;
use crate::check::{finite, positive, require};
use crate::linear::{
    add, along, direction, dot, left_of, length, scale, solve, sub, times, transpose, wedge,
};

/// Which way each mover lies from its pin.
const SIDES: [f64; 4] = [-1.0, 1.0, -1.0, 1.0];
/// Below this measure, rod forces would be a million times the load.
const SINGULAR: f64 = 1e-6;

/// The dimensions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Planar {
    rods_m: [f64; 4],
    pins_m: [[f64; 2]; 4],
}

/// Where the endplate is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// Its centre.
    pub position_m: [f64; 2],
    /// Anticlockwise from the x axis.
    pub angle_rad: f64,
}

/// The pose that best explains four mover positions.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fit {
    /// The pose, with the endplate on the side of positive y.
    pub pose: Pose,
    /// The root mean square of what the rods would have to stretch.
    pub misfit_m: f64,
}

/// What acts on the endplate.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Load {
    /// From outside, along x and y.
    pub force_n: [f64; 2],
    /// From outside, anticlockwise about its centre.
    pub moment_nm: f64,
    /// Between its pins, positive in compression.
    pub internal_n: f64,
}

/// Every force in the mechanism at rest.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Forces {
    /// On the endplate.
    pub load: Load,
    /// Along each rod, positive in compression.
    pub rods_n: [f64; 4],
    /// From each motor, along x.
    pub thrusts_n: [f64; 4],
    /// From each guide, along y.
    pub constraints_n: [f64; 4],
}

/// Why there is no answer. Indices count from 0, and messages from 1.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number cannot be used.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// A pin is further from the guide than its rod is long.
    #[error("rod {} is {:.1} mm long, but its pin would be {:.1} mm from the guide", rod + 1, length_m * 1e3, needed_m * 1e3)]
    OutOfReach {
        /// Which rod.
        rod: usize,
        /// From the pin to the guide.
        needed_m: f64,
        /// The rod's length.
        length_m: f64,
    },
    /// Two movers are crossed, or too far apart or too close for their rods to meet.
    #[error("the rods of movers {} and {} cannot meet with the second {:.1} mm beyond the first", first + 1, first + 2, apart_m * 1e3)]
    CannotAssemble {
        /// The left mover of the pair.
        first: usize,
        /// From it to the right mover.
        apart_m: f64,
    },
    /// The rods cannot hold the endplate in every direction.
    #[error("the pose is singular: its measure is {measure:.1e}, and {SINGULAR:.0e} is the least")]
    Singular {
        /// See [`Planar::singularity_measure`].
        measure: f64,
    },
}

impl Planar {
    /// Each rod's length, and its pin's offset from the centre, along and across the endplate.
    pub fn new(rods_m: [f64; 4], pins_m: [[f64; 2]; 4]) -> Result<Self, Invalid> {
        positive("a rod's length", &rods_m)?;
        finite("a pin's offset", pins_m.as_flattened())?;
        let planar = Self { rods_m, pins_m };
        let span_m = planar.span_m()[0];
        require(span_m > 0.0, "the span from left pin to right pin", span_m, "above zero")?;
        Ok(planar)
    }

    /// Four equal rods, and two pins `pin_offset_m` either side of the centre.
    pub fn symmetric(rod_m: f64, pin_offset_m: f64) -> Result<Self, Invalid> {
        Self::new([rod_m; 4], [-1.0, -1.0, 1.0, 1.0].map(|side| [side * pin_offset_m, 0.0]))
    }

    /// Where each rod meets the endplate.
    pub fn pins_m(&self, pose: Pose) -> [[f64; 2]; 4] {
        self.levers_m(pose).map(|lever| add(pose.position_m, lever))
    }

    /// Where the movers stand.
    pub fn movers_m(&self, pose: Pose) -> Result<[f64; 4], Error> {
        let (pins_m, units) = (self.pins_m(pose), self.rod_directions(pose)?);
        Ok(from_fn(|rod| pins_m[rod][0] - units[rod][0] * self.rods_m[rod]))
    }

    /// The unit vector from each mover to its pin.
    pub fn rod_directions(&self, pose: Pose) -> Result<[[f64; 2]; 4], Error> {
        finite("the pose", &[pose.position_m[0], pose.position_m[1], pose.angle_rad])?;
        let mut units = [[0.0; 2]; 4];
        for (rod, [_, height_m]) in self.pins_m(pose).into_iter().enumerate() {
            let length_m = self.rods_m[rod];
            if height_m.abs() > length_m {
                return Err(Error::OutOfReach { rod, needed_m: height_m.abs(), length_m });
            }
            let rise = height_m / length_m;
            units[rod] = [-SIDES[rod] * (1.0 - rise * rise).sqrt(), rise];
        }
        Ok(units)
    }

    /// The pose that stretches the rods least, by Gauss–Newton from where each pair of rods meets.
    pub fn pose(&self, movers_m: [f64; 4]) -> Result<Fit, Error> {
        finite("a mover's position", &movers_m)?;
        let (left_m, right_m) = (self.apex_m(movers_m, 0)?, self.apex_m(movers_m, 2)?);
        let (chord_m, span_m) = (sub(right_m, left_m), self.span_m());
        let angle_rad = libm::atan2(wedge(span_m, chord_m), dot(span_m, chord_m));
        let mut pose = Pose { position_m: scale(add(left_m, right_m), 0.5), angle_rad };
        pose.position_m = self
            .levers_m(pose)
            .into_iter()
            .fold(pose.position_m, |sum, lever| along(sum, lever, -0.25));

        let mut best = Fit { pose, misfit_m: f64::INFINITY };
        for _ in 0..50 {
            let (levers_m, pins_m) = (self.levers_m(pose), self.pins_m(pose));
            let rods_m: [_; 4] = from_fn(|rod| sub(pins_m[rod], [movers_m[rod], 0.0]));
            let stretch_m = sub(rods_m.map(length), self.rods_m);
            let misfit_m = 0.5 * length(stretch_m);
            if misfit_m.is_nan() || misfit_m >= best.misfit_m {
                break;
            }
            best = Fit { pose, misfit_m };
            let slopes = transpose::<4, 3>(from_fn(|rod| {
                let unit = scale(rods_m[rod], 1.0 / length(rods_m[rod]));
                [unit[0], unit[1], wedge(levers_m[rod], unit)]
            }));
            let normal = slopes.map(|row| times(slopes, row));
            let Some(([x, y, angle], _)) = solve(normal, times(slopes, stretch_m)) else { break };
            pose = Pose {
                position_m: sub(pose.position_m, [x, y]),
                angle_rad: pose.angle_rad - angle,
            };
        }
        Ok(best)
    }

    /// Everything that follows from the four rod forces.
    pub fn forces(&self, pose: Pose, rods_n: [f64; 4]) -> Result<Forces, Error> {
        finite("a rod force", &rods_n)?;
        let units = self.rod_directions(pose)?;
        let [x, y, moment_nm, internal_n] = times(self.statics(pose, units), rods_n);
        Ok(Forces {
            load: Load { force_n: [x, y], moment_nm, internal_n },
            rods_n,
            thrusts_n: from_fn(|rod| rods_n[rod] * units[rod][0]),
            constraints_n: from_fn(|rod| rods_n[rod] * units[rod][1]),
        })
    }

    /// The rod forces and thrusts that hold a load.
    pub fn hold(&self, pose: Pose, load: Load) -> Result<Forces, Error> {
        let wanted = [load.force_n[0], load.force_n[1], load.moment_nm, load.internal_n];
        finite("the load", &wanted)?;
        let measure = self.singularity_measure(pose)?;
        match solve(self.statics(pose, self.rod_directions(pose)?), wanted) {
            Some((rods_n, _)) if measure >= SINGULAR => self.forces(pose, rods_n),
            _ => Err(Error::Singular { measure }),
        }
    }

    /// The determinant from rod forces to load, scaled to be 1 when both pairs of rods meet at right
    /// angles. It is 0 when a pair is in line. With shared pins it is the product of the two sines.
    pub fn singularity_measure(&self, pose: Pose) -> Result<f64, Error> {
        let statics = self.statics(pose, self.rod_directions(pose)?);
        Ok(solve(statics, [0.0; 4]).map_or(0.0, |(_, size)| size / length(self.span_m())))
    }

    /// Force, moment and internal force for one newton in each rod.
    fn statics(&self, pose: Pose, units: [[f64; 2]; 4]) -> [[f64; 4]; 4] {
        let (levers_m, axis) = (self.levers_m(pose), direction(pose.angle_rad));
        transpose(from_fn(|rod| {
            let (unit, share) = (units[rod], if rod < 2 { 0.5 } else { -0.5 });
            [-unit[0], -unit[1], -wedge(levers_m[rod], unit), share * dot(unit, axis)]
        }))
    }

    fn levers_m(&self, pose: Pose) -> [[f64; 2]; 4] {
        let axis = direction(pose.angle_rad);
        self.pins_m.map(|[on, across]| along(scale(axis, on), left_of(axis), across))
    }

    fn span_m(&self) -> [f64; 2] {
        let [a, b, c, d] = self.pins_m;
        scale(sub(add(c, d), add(a, b)), 0.5)
    }

    /// Roughly where the rods of mover `first` and the next one meet.
    fn apex_m(&self, movers_m: [f64; 4], first: usize) -> Result<[f64; 2], Error> {
        let apart_m = movers_m[first + 1] - movers_m[first];
        let pin_gap_m = self.pins_m[first + 1][0] - self.pins_m[first][0];
        let (base, left, right) = (apart_m - pin_gap_m, self.rods_m[first], self.rods_m[first + 1]);
        let foot = (base * base + left * left - right * right) / (2.0 * base);
        if base > 0.0 && foot.abs() <= left {
            Ok([movers_m[first] + foot + 0.5 * pin_gap_m, (left * left - foot * foot).sqrt()])
        } else {
            Err(Error::CannotAssemble { first, apart_m })
        }
    }
}
