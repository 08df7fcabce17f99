//! A curve run through as a quintic in time, as fast as the limits allow.
//!
//! Stretching a move to T seconds divides its speeds by T and every torque but gravity's by T². So
//! one pass over a move of one second gives the least T.

use super::{Curve, Dynamics, Error};
use crate::check::positive;
use crate::linear::{add, along, peak, scale, sub};
use crate::path::{quintic, quintic_rates};

/// Covers the peaks that fall between samples.
const SLACK: f64 = 1.002;

/// What the motors and the servo can do.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Limits {
    /// Each joint's top speed.
    pub speeds_rad_s: [f64; 2],
    /// Each joint's most torque, less what friction takes.
    pub torques_nm: [f64; 2],
    /// The servo joins knots this far apart by cubics: 20 ms unless changed.
    pub knot_period_s: f64,
    /// How far those cubics may stray from the path: 20 µrad unless changed.
    pub knot_error_rad: f64,
}

impl Limits {
    /// These limits, with the usual knots.
    pub fn new(speeds_rad_s: [f64; 2], torques_nm: [f64; 2]) -> Self {
        Self { speeds_rad_s, torques_nm, knot_period_s: 0.02, knot_error_rad: 2e-5 }
    }
}

/// The joints at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Motion {
    /// Unwrapped.
    pub angles_rad: [f64; 2],
    /// Their rates.
    pub speeds_rad_s: [f64; 2],
    /// The rates of the speeds.
    pub accelerations_rad_s2: [f64; 2],
}

/// A move from rest to rest whose acceleration never jumps.
#[derive(Clone, Debug, PartialEq)]
pub struct TimedPath {
    curve: Curve,
    duration_s: f64,
}

impl Curve {
    /// The quickest quintic along the curve within the limits. It lasts one knot period or more.
    pub fn timed(&self, dynamics: &Dynamics, limits: &Limits) -> Result<TimedPath, Error> {
        positive("a speed limit", &limits.speeds_rad_s)?;
        positive("a torque limit", &limits.torques_nm)?;
        positive("the knots' period or error", &[limits.knot_period_s, limits.knot_error_rad])?;
        let unit = TimedPath { curve: self.clone(), duration_s: 1.0 };
        let samples = (100.0 / self.finest_share()).clamp(1000.0, 200_000.0) as usize;
        let step_s = 1.0 / samples as f64;
        let (mut least_s, mut most_snap) = (limits.knot_period_s, 0f64);
        let mut earlier = [[0.0; 2]; 2];
        for sample in 0..=samples {
            let Motion { angles_rad, speeds_rad_s, accelerations_rad_s2 } =
                unit.motion(sample as f64 * step_s);
            let resting_nm = dynamics.terms(angles_rad, [0.0; 2], self.assembly)?.bias_nm;
            let moving_nm = sub(
                dynamics.torques(angles_rad, speeds_rad_s, accelerations_rad_s2, self.assembly)?,
                resting_nm,
            );
            for joint in 0..2 {
                let (needed_nm, limit_nm) = (resting_nm[joint].abs(), limits.torques_nm[joint]);
                if needed_nm >= limit_nm {
                    return Err(Error::TooHeavy { joint, angles_rad, needed_nm, limit_nm });
                }
                let spare_nm = limit_nm - resting_nm[joint] * moving_nm[joint].signum();
                least_s = peak([
                    least_s,
                    speeds_rad_s[joint] / limits.speeds_rad_s[joint],
                    (moving_nm[joint].abs() / spare_nm).sqrt(),
                ]);
            }
            if sample >= 2 {
                let second_difference =
                    along(add(earlier[0], accelerations_rad_s2), earlier[1], -2.0);
                most_snap = most_snap.max(peak(second_difference) / (step_s * step_s));
            }
            earlier = [earlier[1], accelerations_rad_s2];
        }
        // A cubic through knots h apart strays by at most h⁴/384 of the fourth derivative.
        let for_knots_s =
            limits.knot_period_s * (most_snap / (384.0 * limits.knot_error_rad)).sqrt().sqrt();
        let duration_s = SLACK * least_s.max(for_knots_s);
        positive("the move's duration", &[duration_s])?;
        Ok(TimedPath { duration_s, ..unit })
    }
}

impl TimedPath {
    /// How long the move takes.
    pub fn duration_s(&self) -> f64 {
        self.duration_s
    }

    /// The unwrapped joint angles. They stand still before the start and after the end.
    pub fn at(&self, time_s: f64) -> [f64; 2] {
        self.motion(time_s).angles_rad
    }

    /// The angles with their speeds and accelerations.
    pub fn motion(&self, time_s: f64) -> Motion {
        let share = time_s / self.duration_s;
        let [angles_rad, slope, bending] = self.curve.derivatives(quintic(share));
        let [pace, gain] = quintic_rates(share);
        let (pace, gain) = (pace / self.duration_s, gain / (self.duration_s * self.duration_s));
        Motion {
            angles_rad,
            speeds_rad_s: scale(slope, pace),
            accelerations_rad_s2: along(scale(slope, gain), bending, pace * pace),
        }
    }
}
