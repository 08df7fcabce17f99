//! R, K and friction from two steady states.

use super::Tolerances;
use super::results::Dimension;
use crate::stats::square;
use crate::uncertainty::{Contribution, Pooled, Shape};
use crate::{Error, Estimate};

/// The means of a motor running steadily, each with its own scatter.
///
/// Gain errors are common to both states: leave them out of these budgets, and give them as
/// [`Tolerances`].
#[derive(Debug, Clone, PartialEq)]
pub struct SteadyState {
    /// The voltage.
    pub voltage_v: Estimate,
    /// The speed.
    pub speed_rad_s: Estimate,
    /// The current.
    pub current_a: Estimate,
}

impl SteadyState {
    /// A state whose values have no scatter.
    pub fn exact(voltage_v: f64, speed_rad_s: f64, current_a: f64) -> Self {
        Self {
            voltage_v: Estimate::new(voltage_v),
            speed_rad_s: Estimate::new(speed_rad_s),
            current_a: Estimate::new(current_a),
        }
    }
}

/// The solution of R·I + K·ω = V and Tc + B·ω = K·I at two voltages.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct TwoVoltage {
    /// R, in Ω.
    pub resistance: Estimate,
    /// K, in N·m/A.
    pub torque_constant: Estimate,
    /// B, in N·m·s/rad.
    pub viscous_friction: Estimate,
    /// Tc, in N·m.
    pub coulomb_friction: Estimate,
}

/// Solves for R, K, B and Tc, and propagates the scatter and the tolerances.
///
/// The system is ill-conditioned: 0.1 % in one speed can move R by 10 %. The speeds are taken to
/// come from an encoder and the clock.
///
/// # Errors
///
/// Refuses undetermined means, and states that do not differ enough to have a solution.
pub fn two_voltage(
    low: &SteadyState,
    high: &SteadyState,
    tolerances: &Tolerances,
) -> Result<TwoVoltage, Error> {
    tolerances.check()?;
    let inputs = [low, high].map(|s| [&s.voltage_v, &s.speed_rad_s, &s.current_a]);
    let inputs = inputs.as_flattened();
    let means: [f64; 6] = std::array::from_fn(|k| inputs[k].value().unwrap_or(f64::NAN));
    let solution = solve(means).ok_or(Error::NoSolution(
        "the two steady states have no solution; measure two voltages that both turn the motor",
    ))?;

    let estimate = |quantity: usize, dimension: Dimension| {
        let mut estimate = Estimate::new(solution[quantity]);
        for (offset, name) in
            ["voltage scatter", "speed scatter", "current scatter"].iter().enumerate()
        {
            let mut scatter = Pooled::default();
            for k in [offset, offset + 3] {
                let mut moved = means;
                moved[k] += 1e-8 * (means[offset].abs() + means[offset + 3].abs());
                let change = solve(moved).map_or(f64::NAN, |s| s[quantity] - solution[quantity]);
                let slope = change / (moved[k] - means[k]);
                for line in inputs[k].budget() {
                    match line.shape {
                        Shape::Normal { dof } => scatter.add(square(slope * line.sd), dof),
                        Shape::Rectangular => {
                            let sd = (slope * line.sd).abs();
                            estimate = estimate.with(Contribution { sd, ..line.clone() });
                        }
                    }
                }
            }
            estimate = estimate.with(scatter.contribution(name));
        }
        dimension.add_tolerances(estimate, tolerances, "voltage gain", true)
    };
    Ok(TwoVoltage {
        resistance: estimate(0, Dimension::RESISTANCE),
        torque_constant: estimate(1, Dimension::TORQUE_CONSTANT),
        viscous_friction: estimate(2, Dimension::TORQUE.per_speed()),
        coulomb_friction: estimate(3, Dimension::TORQUE),
    })
}

fn solve([v1, w1, i1, v2, w2, i2]: [f64; 6]) -> Option<[f64; 4]> {
    // A state in reverse obeys the same equations once all its signs are changed.
    let forwards = |v: f64, w: f64, i: f64| (v * w.signum(), w.abs(), i * w.signum());
    let ((v1, w1, i1), (v2, w2, i2)) = (forwards(v1, w1, i1), forwards(v2, w2, i2));
    let determinant = i1 * w2 - i2 * w1;
    let r = (v1 * w2 - v2 * w1) / determinant;
    let k = (i1 * v2 - i2 * v1) / determinant;
    let b = k * (i2 - i1) / (w2 - w1);
    let solution = [r, k, b, k * i1 - b * w1];
    let regular = w1 > 0.0 && w2 > 0.0 && determinant.abs() > 1e-12 * (i1 * w2).abs();
    (regular && solution.iter().all(|x| x.is_finite())).then_some(solution)
}
