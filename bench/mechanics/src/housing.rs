//! The bud roller's housing, 1.5·m·x'' + b·x' + k·x = F(t), and the load that its rollers put on it.

use core::f64::consts::TAU;

use crate::Invalid;
use crate::check::{not_negative, positive, require};
use crate::linear::{add, along};

/// The published model adds half the mass again, as for a rolling cylinder.
const MOVING_MASS_FACTOR: f64 = 1.5;
/// The most of its fastest motion that one Runge–Kutta step may span.
const LONGEST_STEP_RAD: f64 = 0.1;
const MOST_SUBSTEPS: f64 = 1000.0;
const MOST_SAMPLES: f64 = 1e7;

/// A mass on a spring and a damper.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Housing {
    moving_kg: f64,
    damping_n_s_m: f64,
    stiffness_n_m: f64,
}

/// The housing's motion at one moment. The default is rest.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct State {
    /// From where it rests with no force.
    pub displacement_m: f64,
    /// The rate of the displacement.
    pub speed_m_s: f64,
    /// What an accelerometer reads. It follows from the others, so a step ignores it.
    pub acceleration_m_s2: f64,
}

impl Housing {
    /// A housing of mass m, damping b and stiffness k.
    pub fn new(mass_kg: f64, damping_n_s_m: f64, stiffness_n_m: f64) -> Result<Self, Invalid> {
        positive("the housing's mass", &[mass_kg])?;
        not_negative("the housing's damping", &[damping_n_s_m])?;
        positive("the housing's stiffness", &[stiffness_n_m])?;
        Ok(Self { moving_kg: MOVING_MASS_FACTOR * mass_kg, damping_n_s_m, stiffness_n_m })
    }

    /// The frequency at which it would ring with no damping.
    pub fn natural_frequency_hz(&self) -> f64 {
        (self.stiffness_n_m / self.moving_kg).sqrt() / TAU
    }

    /// The damping as a share of critical damping.
    pub fn damping_ratio(&self) -> f64 {
        self.damping_n_s_m / (2.0 * (self.stiffness_n_m * self.moving_kg).sqrt())
    }

    /// The state after `step_s` under a steady force. A long step is split into up to a thousand,
    /// which keeps it accurate for fifteen periods.
    pub fn step(&self, state: State, force_n: f64, step_s: f64) -> State {
        self.advance(state, &|_| force_n, 0.0, step_s)
    }

    /// The motion from rest under a force that depends on time, at 0, `step_s`, 2·`step_s` and so on.
    pub fn response(
        &self,
        force_n: impl Fn(f64) -> f64,
        duration_s: f64,
        step_s: f64,
    ) -> Result<Vec<State>, Invalid> {
        not_negative("the duration", &[duration_s])?;
        positive("the time step", &[step_s])?;
        let steps = libm::round(duration_s / step_s);
        require(steps <= MOST_SAMPLES, "the number of steps", steps, "ten million at most")?;
        let mut state = self.advance(State::default(), &force_n, 0.0, 0.0);
        let mut states = vec![state];
        for index in 0..steps as usize {
            state = self.advance(state, &force_n, index as f64 * step_s, step_s);
            states.push(state);
        }
        Ok(states)
    }

    /// Fourth-order Runge–Kutta.
    fn advance(
        &self,
        state: State,
        force_n: &impl Fn(f64) -> f64,
        from_s: f64,
        step_s: f64,
    ) -> State {
        let rate = |time_s: f64, [x, v]: [f64; 2]| {
            [
                v,
                (force_n(time_s) - self.damping_n_s_m * v - self.stiffness_n_m * x)
                    / self.moving_kg,
            ]
        };
        let fastest_rad_s = TAU * self.natural_frequency_hz() + self.damping_n_s_m / self.moving_kg;
        let parts =
            libm::ceil(fastest_rad_s * step_s.abs() / LONGEST_STEP_RAD).clamp(1.0, MOST_SUBSTEPS);
        let h = step_s / parts;
        let mut y = [state.displacement_m, state.speed_m_s];
        for part in 0..parts as usize {
            let t = from_s + part as f64 * h;
            let k1 = rate(t, y);
            let k2 = rate(t + h / 2.0, along(y, k1, h / 2.0));
            let k3 = rate(t + h / 2.0, along(y, k2, h / 2.0));
            let k4 = rate(t + h, along(y, k3, h));
            y = along(y, along(add(k1, k4), add(k2, k3), 2.0), h / 6.0);
        }
        State {
            displacement_m: y[0],
            speed_m_s: y[1],
            acceleration_m_s2: rate(from_s + step_s, y)[1],
        }
    }
}

/// The published load on six conical rollers: Mf = 6·Jr·ω' + (r/6)·(m·g + suction)·tan θ·tan α.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RollerLoad {
    /// One roller's mass. It is a solid cylinder, so Jr = ½·mr·rr².
    pub roller_kg: f64,
    /// rr.
    pub roller_radius_m: f64,
    /// r.
    pub bud_radius_m: f64,
    /// m·g.
    pub bud_weight_n: f64,
    /// What pulls the bud into the rollers.
    pub suction_n: f64,
    /// θ.
    pub cone_angle_rad: f64,
    /// α.
    pub friction_angle_rad: f64,
    /// R, the housing's inner radius.
    pub housing_radius_m: f64,
}

impl RollerLoad {
    /// Mf, while the rollers gain speed at this rate.
    pub fn moment_nm(&self, acceleration_rad_s2: f64) -> f64 {
        let roller_kg_m2 = 0.5 * self.roller_kg * self.roller_radius_m * self.roller_radius_m;
        let grip = libm::tan(self.cone_angle_rad) * libm::tan(self.friction_angle_rad);
        6.0 * roller_kg_m2 * acceleration_rad_s2
            + self.bud_radius_m / 6.0 * (self.bud_weight_n + self.suction_n) * grip
    }

    /// F = Mf / R, which the housing feels.
    pub fn housing_force_n(&self, acceleration_rad_s2: f64) -> f64 {
        self.moment_nm(acceleration_rad_s2) / self.housing_radius_m
    }
}
