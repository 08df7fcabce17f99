//! The closed chain's equations of motion at the two motors.
//!
//! A uniform bar whose ends move at a and b has the kinetic energy m·(a² + a·b + b²)/6. Every mass
//! can therefore be put at the elbows and the tool, with a coupling of m/6 along each distal bar.

use super::{Error, FiveBar, Side, with_dots};
use crate::Invalid;
use crate::check::{finite, not_negative};
use crate::linear::{add, along, dot, left_of, scale, sub, times, transpose};

/// The bars are uniform rods, and the payload is a point at the tool.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Masses {
    /// Each driven bar.
    pub driven_kg: [f64; 2],
    /// Each distal bar.
    pub distal_kg: [f64; 2],
    /// At the tool.
    pub payload_kg: f64,
    /// Each motor and its gears, at the joint. Zero if the caller adds them.
    pub motors_kg_m2: [f64; 2],
}

/// A five-bar with its masses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dynamics {
    bars: FiveBar,
    masses: Masses,
    gravity_m_s2: [f64; 2],
}

/// `torque = mass · acceleration + bias`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Terms {
    /// The mass matrix.
    pub mass_kg_m2: [[f64; 2]; 2],
    /// Gravity, centrifugal and Coriolis torques.
    pub bias_nm: [f64; 2],
}

impl Dynamics {
    /// Gravity is its part in the plane: zero on a table, and `[0.0, -9.81]` on a wall.
    pub fn new(bars: &FiveBar, masses: &Masses, gravity_m_s2: [f64; 2]) -> Result<Self, Invalid> {
        not_negative("a bar's mass", [masses.driven_kg, masses.distal_kg].as_flattened())?;
        not_negative("the payload", &[masses.payload_kg])?;
        not_negative("a motor's inertia", &masses.motors_kg_m2)?;
        finite("gravity", &gravity_m_s2)?;
        Ok(Self { bars: *bars, masses: *masses, gravity_m_s2 })
    }

    /// The terms in this state. They grow without bound towards a forward singularity, which is refused.
    pub fn terms(
        &self,
        angles_rad: [f64; 2],
        speeds_rad_s: [f64; 2],
        assembly: Side,
    ) -> Result<Terms, Error> {
        finite("a joint speed", &speeds_rad_s)?;
        let Masses { driven_kg, distal_kg, payload_kg, motors_kg_m2 } = self.masses;
        let posture = self.bars.forward(angles_rad, assembly)?;
        let jacobian = self.bars.jacobian(&posture)?;
        let driven_m = [0, 1].map(|leg| sub(posture.elbows_m[leg], self.bars.supports_m[leg]));
        let distal_m = posture.elbows_m.map(|elbow_m| sub(posture.tool_m, elbow_m));
        // How the tool and each elbow move for one radian of each joint.
        let (tool_by, elbow_by) = (transpose(jacobian), driven_m.map(left_of));

        // The accelerations at steady joint speeds. A rigid bar d obeys d·d'' = −d'·d'.
        let elbows_m_s2 =
            [0, 1].map(|leg| scale(driven_m[leg], -speeds_rad_s[leg] * speeds_rad_s[leg]));
        let tool_m_s = times(jacobian, speeds_rad_s);
        let tool_m_s2 = with_dots(
            distal_m,
            [0, 1].map(|leg| {
                let swing_m_s = along(tool_m_s, elbow_by[leg], -speeds_rad_s[leg]);
                dot(distal_m[leg], elbows_m_s2[leg]) - dot(swing_m_s, swing_m_s)
            }),
        );

        let tool_kg = payload_kg + (distal_kg[0] + distal_kg[1]) / 3.0;
        let coupling_kg = scale(distal_kg, 1.0 / 6.0);
        let (elbows_weigh_kg, tool_weighs_kg) = self.weights_kg();
        let own_n = along(scale(tool_m_s2, tool_kg), self.gravity_m_s2, -tool_weighs_kg);
        let tool_n = (0..2).fold(own_n, |sum, leg| along(sum, elbows_m_s2[leg], coupling_kg[leg]));
        let mass = |i: usize, j: usize| {
            let own = motors_kg_m2[i]
                + (driven_kg[i] + distal_kg[i]) / 3.0 * dot(driven_m[i], driven_m[i]);
            let coupled = coupling_kg[i] * dot(elbow_by[i], tool_by[j])
                + coupling_kg[j] * dot(elbow_by[j], tool_by[i]);
            tool_kg * dot(tool_by[i], tool_by[j]) + coupled + if i == j { own } else { 0.0 }
        };
        Ok(Terms {
            mass_kg_m2: [[mass(0, 0), mass(0, 1)], [mass(0, 1), mass(1, 1)]],
            bias_nm: [0, 1].map(|leg| {
                // An elbow's own acceleration points at its support, and so needs no torque.
                let elbow_n = along(
                    scale(tool_m_s2, coupling_kg[leg]),
                    self.gravity_m_s2,
                    -elbows_weigh_kg[leg],
                );
                dot(tool_by[leg], tool_n) + dot(elbow_by[leg], elbow_n)
            }),
        })
    }

    /// The torques that this motion needs.
    pub fn torques(
        &self,
        angles_rad: [f64; 2],
        speeds_rad_s: [f64; 2],
        accelerations_rad_s2: [f64; 2],
        assembly: Side,
    ) -> Result<[f64; 2], Error> {
        finite("a joint's acceleration", &accelerations_rad_s2)?;
        let terms = self.terms(angles_rad, speeds_rad_s, assembly)?;
        Ok(add(times(terms.mass_kg_m2, accelerations_rad_s2), terms.bias_nm))
    }

    /// Kinetic plus potential energy. Only its changes mean anything.
    pub fn energy_j(
        &self,
        angles_rad: [f64; 2],
        speeds_rad_s: [f64; 2],
        assembly: Side,
    ) -> Result<f64, Error> {
        let mass_kg_m2 = self.terms(angles_rad, speeds_rad_s, assembly)?.mass_kg_m2;
        let posture = self.bars.forward(angles_rad, assembly)?;
        let (elbows_kg, tool_kg) = self.weights_kg();
        let moment_kg_m =
            along(times(transpose(posture.elbows_m), elbows_kg), posture.tool_m, tool_kg);
        Ok(0.5 * dot(speeds_rad_s, times(mass_kg_m2, speeds_rad_s))
            - dot(self.gravity_m_s2, moment_kg_m))
    }

    /// Half of each bar's weight rests on each of its ends.
    fn weights_kg(&self) -> ([f64; 2], f64) {
        let Masses { driven_kg, distal_kg, payload_kg, .. } = self.masses;
        (scale(add(driven_kg, distal_kg), 0.5), payload_kg + 0.5 * (distal_kg[0] + distal_kg[1]))
    }
}
