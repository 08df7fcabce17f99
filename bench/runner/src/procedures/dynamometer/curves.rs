//! A loaded motor's two equations, V = Vd + R·i + Ke·ω and T = Kt·i − B·ω − Tc, and what follows from them.

use twinbench_analysis::Error;
use twinbench_analysis::regression::regress;

use crate::assess::Measurand;

pub const MEASURANDS: [Measurand; 8] = [
    ("torque_constant", "N*m/A"),
    ("back_emf_constant", "V*s/rad"),
    ("gear_efficiency", "%"),
    ("resistance", "ohm"),
    ("no_load_speed", "rad/s"),
    ("no_load_current", "A"),
    ("stall_torque", "N*m"),
    ("peak_efficiency", "%"),
];
const CURVE_POINTS: u32 = 200;

/// A steady state, at the motor's terminals and its shaft.
#[derive(Clone, Copy)]
pub struct Point {
    pub volts: f64,
    pub amps: f64,
    pub speed: f64,
    pub torque_nm: f64,
}

impl Point {
    /// In %.
    pub fn efficiency(&self) -> f64 {
        100.0 * self.torque_nm * self.speed / (self.volts * self.amps)
    }
}

/// Each has the factors of the current and the speed, and a constant.
pub struct Curves {
    volts: [f64; 3],
    torque: [f64; 3],
}

impl Curves {
    pub fn through(points: &[Point]) -> Result<Self, Error> {
        let fit = |of: fn(&Point) -> f64| {
            let rows = Vec::from_iter(points.iter().map(|it| ([it.amps, it.speed, 1.0], of(it))));
            regress(&rows).map(|factors| factors.map(|factor| factor.value().unwrap_or(f64::NAN)))
        };
        Ok(Self { volts: fit(|it| it.volts)?, torque: fit(|it| it.torque_nm)? })
    }

    fn at_speed(&self, volts: f64, speed: f64) -> Point {
        let ([ohm, volts_per_speed, drop_v], [per_amp, per_speed, rest_nm]) =
            (self.volts, self.torque);
        let amps = (volts - drop_v - volts_per_speed * speed) / ohm;
        Point { volts, amps, speed, torque_nm: per_amp * amps + per_speed * speed + rest_nm }
    }

    fn unloaded(&self, volts: f64) -> Point {
        let [stall_nm, turning_nm] = [0.0, 1.0].map(|speed| self.at_speed(volts, speed).torque_nm);
        self.at_speed(volts, stall_nm / (stall_nm - turning_nm))
    }

    /// From no load to a stall.
    pub fn line(&self, volts: f64) -> Vec<Point> {
        let top_speed = self.unloaded(volts).speed;
        let shares =
            (0..=CURVE_POINTS).rev().map(|point| f64::from(point) / f64::from(CURVE_POINTS));
        shares.map(|share| self.at_speed(volts, share * top_speed)).collect()
    }

    /// Those of [`MEASURANDS`].
    pub fn figures(&self, rated_v: f64) -> [f64; MEASURANDS.len()] {
        let ([ohm, volts_per_speed, _], [per_amp, ..]) = (self.volts, self.torque);
        let unloaded = self.unloaded(rated_v);
        [
            per_amp,
            volts_per_speed,
            100.0 * per_amp / volts_per_speed,
            ohm,
            unloaded.speed,
            unloaded.amps,
            self.at_speed(rated_v, 0.0).torque_nm,
            self.line(rated_v).iter().map(Point::efficiency).fold(f64::NAN, f64::max),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dry_friction_alone_gives_the_textbook_peak_of_efficiency() {
        // 2 Ω and 0.5 V·s/rad behind a gear of 80 %, and 0.24 A for the friction: (1 − √(0.24 / 6))² = 0.64.
        let point = |(volts, amps): (f64, f64)| Point {
            volts,
            amps,
            speed: (volts - 2.0 * amps) / 0.5,
            torque_nm: 0.4 * (amps - 0.24),
        };
        let points = [(6.0, 0.3), (6.0, 1.0), (10.0, 0.5), (10.0, 1.5)].map(point);
        let found = Curves::through(&points).unwrap().figures(12.0);
        let expected = [0.4, 0.5, 80.0, 2.0, 23.04, 0.24, 2.304, 0.8 * 64.0];
        assert!(
            found.iter().zip(expected).all(|(found, it)| (found / it - 1.0).abs() < 1e-4),
            "{found:?}"
        );
    }
}
