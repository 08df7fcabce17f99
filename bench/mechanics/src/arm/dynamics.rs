//! The nine links' equations of motion, in motor angles q1, q2 and q3.
//!
//! Every link's centre lies at `a·e(q2) + b·e(q3) + c` in the arm's plane, and the link turns with
//! q2, with q3 or not at all. Summing over the links leaves
//!
//! ```text
//! T = ½·I1(q2, q3)·q1'² + ½·M22·q2'² + ½·M33·q3'² + M23·cos(q2 − q3)·q2'·q3'
//! V = g·(G2·sin q2 + G3·sin q3)
//! ```

use libm::{cos, sincos};

use super::Arm;
use crate::linear::{add, dot, times};

/// The short links, which matter to the dynamics but do not move the tool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Linkage {
    /// The crank that drives the forearm, pointing away from the wrist.
    pub crank_m: f64,
    /// How far the first levelling rod stands from the upper arm, and at what angle above the
    /// backward horizontal.
    pub first_offset: (f64, f64),
    /// How far the second stands from the forearm, and at what angle behind the vertical.
    pub second_offset: (f64, f64),
}

/// Links 2 to 6 and 8 are uniform rods; 7, 9 and the payload are points.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Masses {
    /// Link 1, about its own axis.
    pub turret_kg_m2: f64,
    /// Links 2 to 9: upper arm, crank, crank rod, forearm, first levelling rod, elbow plate, second
    /// levelling rod, tool holder.
    pub links_kg: [f64; 8],
    /// At the tool.
    pub payload_kg: f64,
}

/// The sums over the links.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Dynamics {
    fixed_kg_m2: f64,
    m22: f64,
    m33: f64,
    m23: f64,
    /// Σ m·a·c and Σ m·b·c, with c measured outwards.
    offset_kg_m2: [f64; 2],
    /// g·G2 and g·G3.
    weight_nm: [f64; 2],
}

/// `torque = mass · acceleration + bias`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Terms {
    /// The mass matrix. The turret is coupled to the others only through the bias.
    pub mass_kg_m2: [[f64; 3]; 3],
    /// Gravity, centrifugal and Coriolis torques.
    pub bias_nm: [f64; 3],
}

impl Dynamics {
    /// Sums the links up.
    pub fn new(arm: &Arm, linkage: &Linkage, masses: &Masses, gravity_m_s2: f64) -> Self {
        let (upper, fore, crank) = (arm.upper_arm_m, arm.forearm_m, linkage.crank_m);
        let first = -linkage.first_offset.0 * cos(linkage.first_offset.1);
        let second = -linkage.second_offset.0 * libm::sin(linkage.second_offset.1);
        // a, b, c, then the link's own length along q2 and along q3.
        let shapes = [
            [upper / 2.0, 0.0, 0.0, upper, 0.0],
            [0.0, -crank / 2.0, 0.0, 0.0, crank],
            [upper / 2.0, -crank, 0.0, upper, 0.0],
            [upper, (fore - crank) / 2.0, 0.0, 0.0, fore + crank],
            [upper / 2.0, 0.0, first, upper, 0.0],
            [upper, 0.0, (first + second) / 3.0, 0.0, 0.0],
            [upper, fore / 2.0, second, 0.0, fore],
            [upper, fore, arm.tool_offset_m / 2.0, 0.0, 0.0],
            [upper, fore, arm.tool_offset_m, 0.0, 0.0],
        ];
        let mut sums = Self { fixed_kg_m2: masses.turret_kg_m2, ..Self::default() };
        for (kg, [a, b, c, along_upper, along_fore]) in
            masses.links_kg.into_iter().chain([masses.payload_kg]).zip(shapes)
        {
            sums.fixed_kg_m2 += kg * c * c;
            sums.m22 += kg * (a * a + along_upper * along_upper / 12.0);
            sums.m33 += kg * (b * b + along_fore * along_fore / 12.0);
            sums.m23 += kg * a * b;
            for (index, lever) in [a, b].into_iter().enumerate() {
                sums.offset_kg_m2[index] += kg * lever * c;
                sums.weight_nm[index] += kg * lever * gravity_m_s2;
            }
        }
        sums
    }

    /// The terms at these motor angles and speeds.
    #[inline]
    pub fn terms(&self, angles_rad: [f64; 3], speeds_rad_s: [f64; 3]) -> Terms {
        self.terms_by_sines([sincos(angles_rad[1]), sincos(angles_rad[2])], speeds_rad_s)
    }

    /// The same, for a caller that has the sine and the cosine of q2 and of q3.
    #[doc(hidden)]
    #[inline]
    pub fn terms_by_sines(&self, sines: [(f64, f64); 2], [w1, w2, w3]: [f64; 3]) -> Terms {
        let Self { fixed_kg_m2, m22, m33, m23, offset_kg_m2: [offset2, offset3], weight_nm } =
            *self;
        let [(sin2, cos2), (sin3, cos3)] = sines;
        let (between_sin, between_cos) = (sin2 * cos3 - cos2 * sin3, cos2 * cos3 + sin2 * sin3);

        let (lever2, lever3) =
            (m22 * cos2 + m23 * cos3 + offset2, m33 * cos3 + m23 * cos2 + offset3);
        let turret = fixed_kg_m2 + cos2 * (lever2 + offset2) + cos3 * (lever3 + offset3);
        // ∂I1/∂q2 and ∂I1/∂q3.
        let (slope2, slope3) = (-2.0 * sin2 * lever2, -2.0 * sin3 * lever3);
        let coupling = m23 * between_cos;
        Terms {
            mass_kg_m2: [[turret, 0.0, 0.0], [0.0, m22, coupling], [0.0, coupling, m33]],
            bias_nm: [
                (slope2 * w2 + slope3 * w3) * w1,
                m23 * between_sin * w3 * w3 - slope2 * w1 * w1 / 2.0 + weight_nm[0] * cos2,
                -m23 * between_sin * w2 * w2 - slope3 * w1 * w1 / 2.0 + weight_nm[1] * cos3,
            ],
        }
    }

    /// The torques at the motors that this motion of the motors needs.
    pub fn torques(
        &self,
        angles_rad: [f64; 3],
        speeds_rad_s: [f64; 3],
        accelerations_rad_s2: [f64; 3],
    ) -> [f64; 3] {
        let terms = self.terms(angles_rad, speeds_rad_s);
        add(times(terms.mass_kg_m2, accelerations_rad_s2), terms.bias_nm)
    }

    /// The energy of motion at these motor angles and speeds.
    pub fn kinetic_energy_j(&self, angles_rad: [f64; 3], speeds_rad_s: [f64; 3]) -> f64 {
        0.5 * dot(
            speeds_rad_s,
            times(self.terms(angles_rad, speeds_rad_s).mass_kg_m2, speeds_rad_s),
        )
    }

    /// The energy of height, which is zero with the upper arm and the forearm level.
    pub fn potential_energy_j(&self, [_, upper, fore]: [f64; 3]) -> f64 {
        dot(self.weight_nm, [upper, fore].map(libm::sin))
    }
}
