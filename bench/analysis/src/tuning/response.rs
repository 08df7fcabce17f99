//! The frequency responses of the sampled motor and of the servo.

use std::f64::consts::TAU;

use super::Gains;
use crate::Error;
use crate::motor::{Identification, Model};

pub(super) type Complex = nalgebra::Complex<f64>;

/// These two are the controller's, and must change with it.
pub(super) const PERIOD_S: f64 = 1e-3;
const SPEED_FILTER_S: f64 = 2e-3;
/// Aliases on each side. They fall with the cube of their number.
const ALIASES: i32 = 24;
/// Beyond this, the phase turns too fast for the grid of frequencies.
const LONGEST_DELAY_S: f64 = 1.0;

/// From volts to position: gain·e^(−s·delay) / (s·(1 + lag·s + curvature·s²)).
#[derive(Debug, Clone, Copy)]
pub(super) struct Plant {
    pub gain: f64,
    pub lag_s: f64,
    curvature_s2: f64,
    pub delay_s: f64,
}

impl Plant {
    pub fn of(motor: &Identification) -> Result<Self, Error> {
        let plant = match motor.model {
            Model::Electrical => Self::electrical(motor),
            Model::FirstOrder => Self::first_order(motor),
            Model::Mechanical => {
                return Err(Error::NoSolution(
                    "the servo sets a voltage; record that as the input",
                ));
            }
        };
        if motor.gain.value().is_some_and(|gain| gain < 0.0) {
            return Err(Error::NoSolution(
                "the position runs against the voltage; reverse the motor or the encoder",
            ));
        }
        if plant.is_some_and(|plant| plant.delay_s > LONGEST_DELAY_S) {
            return Err(Error::NoSolution("the delay is over a second; check the unit of time"));
        }
        plant.filter(|plant| plant.gain > 0.0 && plant.lag_s > 0.0).ok_or(Error::NoSolution(
            "the motor is not known well enough to tune; record steps from rest to two voltages",
        ))
    }

    /// An inductance or a friction that the data does not show counts as none.
    fn electrical(motor: &Identification) -> Option<Self> {
        let (r, k) = (motor.resistance.value()?, motor.torque_constant.value()?);
        let (j, l) = (motor.inertia.value()?, motor.inductance.value().unwrap_or(0.0));
        let b = motor.viscous_friction.value().unwrap_or(0.0).max(0.0);
        let damping = r * b + k * k;
        // The stated delay is that of the earlier signal, and the loop has that of the motion.
        let lag_s = motor.current_lag.as_ref().and_then(|lag| lag.value()).unwrap_or(0.0);
        Some(Self {
            gain: k / damping,
            lag_s: (r * j + l * b) / damping,
            curvature_s2: l * j / damping,
            delay_s: motor.delay.value()? - lag_s.min(0.0),
        })
    }

    fn first_order(motor: &Identification) -> Option<Self> {
        Some(Self {
            gain: motor.gain.value()?,
            lag_s: motor.time_constant.value()?,
            curvature_s2: 0.0,
            delay_s: motor.delay.value()?,
        })
    }

    /// From the held voltage to the sampled position. Summing the aliases of the step response
    /// gives this for any delay, whole ticks or not.
    pub fn at(&self, rate_rad_s: f64) -> Complex {
        let alias = |k: i32| {
            let rate = rate_rad_s + f64::from(k) * TAU / PERIOD_S;
            let poles = Complex::new(1.0 - self.curvature_s2 * rate * rate, self.lag_s * rate);
            delayed(rate * self.delay_s) / (poles * (-rate * rate))
        };
        let sum: Complex = (-ALIASES..=ALIASES).map(alias).sum();
        sum * difference(rate_rad_s) * (self.gain / PERIOD_S)
    }
}

/// e^(−j·angle).
pub(super) fn delayed(angle_rad: f64) -> Complex {
    let (sin, cos) = libm::sincos(angle_rad);
    Complex::new(cos, -sin)
}

/// 1 − z⁻¹, in a form that keeps its digits at low rates.
fn difference(rate_rad_s: f64) -> Complex {
    let (sin, cos) = libm::sincos(0.5 * rate_rad_s * PERIOD_S);
    Complex::new(sin, cos) * (2.0 * sin)
}

/// From the position error to the voltage.
pub(super) fn servo(gains: &Gains, rate_rad_s: f64) -> Complex {
    let difference = difference(rate_rad_s);
    let speed = difference / (difference * SPEED_FILTER_S + PERIOD_S);
    difference.inv() * (gains.ki * PERIOD_S) + speed * gains.kd + gains.kp
}

/// The voltage with which the servo first answers a jump of one unit of position.
pub(super) fn kick_v(gains: &Gains) -> f64 {
    gains.kp + gains.ki * PERIOD_S + gains.kd / (SPEED_FILTER_S + PERIOD_S)
}
