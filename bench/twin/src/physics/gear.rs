//! Dry friction on both sides of a gear with play, and the load's hard stops.

use crate::bounded::Bounded;

/// A shaft as one step sees it: its end speed is `free_rad_s + give · torque`.
#[derive(Clone, Copy)]
pub struct Body {
    pub free_rad_s: f64,
    pub give: f64,
}

impl Body {
    /// The end speed under dry friction, which is zero if the friction can hold it.
    fn rubbing(self, friction_nm: f64) -> f64 {
        let most = self.give * friction_nm;
        self.free_rad_s - self.free_rad_s.at_least(-most).at_most(most)
    }
}

pub struct Gear {
    pub steps_per_s: f64,
    pub half_play_rad: f64,
    pub sliding_nm: f64,
    pub static_nm: f64,
    /// What the teeth add to both, as they bear a load.
    pub teeth_nm: f64,
    pub load_friction_nm: f64,
    /// What a mechanism adds to that by pressing the load on its guide.
    pub pressed_friction_nm: f64,
    pub stops_rad: [f64; 2],
}

/// A short way through a step. In most, both parts go on the way that they went, so their frictions are known.
pub struct Onward {
    /// The sign of the motor's speed.
    way: f64,
    /// The motor's end speed, if the teeth do not meet.
    motor_rad_s: f64,
    /// The load's end speed less the motor's, likewise.
    apart: Body,
    /// How much of a difference in speed the motor takes up, if they do.
    share: f64,
    slips: [f64; 2],
    /// The load's speed that would take it to the stop ahead, in its way.
    stop_rad_s: f64,
}

impl Onward {
    /// The same under a torque of `fixed_nm + factor · x`. It then takes x in place of the torque.
    #[inline(always)]
    pub fn under(&self, fixed_nm: f64, factor: f64) -> Self {
        let Body { free_rad_s, give } = self.apart;
        let apart = Body { free_rad_s: free_rad_s + give * fixed_nm, give: give * factor };
        Self { apart, ..*self }
    }

    /// The motor's and the load's end speed, if both do go on.
    #[inline(always)]
    pub fn hoped_speeds(&self, torque_nm: f64) -> (f64, f64) {
        let apart = self.apart.free_rad_s + self.apart.give * torque_nm;
        let slip = apart.at_least(self.slips[0]).at_most(self.slips[1]);
        let motor_rad_s = self.motor_rad_s + self.share * (apart - slip);
        let load_rad_s = (self.motor_rad_s + self.share * apart) + (1.0 - self.share) * slip;
        (motor_rad_s, load_rad_s)
    }

    /// As [`Gear::end_speeds`], unless a part stops or turns round.
    #[inline(always)]
    pub fn end_speeds(&self, torque_nm: f64) -> Option<(f64, f64)> {
        let (motor_rad_s, load_rad_s) = self.hoped_speeds(torque_nm);
        let ahead = self.way * load_rad_s;
        let least = (self.way * motor_rad_s).at_most(ahead).at_most(self.stop_rad_s - ahead);
        (least > 0.0).then_some((motor_rad_s, load_rad_s))
    }
}

impl Gear {
    /// `way` is 1 or −1. `load` is without the torque that is yet to be found.
    #[inline(always)]
    pub fn onward(
        &self,
        motor: Body,
        load: Body,
        way: f64,
        [gap_rad, load_rad]: [f64; 2],
    ) -> Onward {
        let load_friction_nm = self.load_friction_nm + self.pressed_friction_nm;
        let stop_rad = self.stops_rad[usize::from(way > 0.0)];
        let motor_rad_s = motor.free_rad_s - way * motor.give * (self.sliding_nm + self.teeth_nm);
        let load_rad_s = load.free_rad_s - way * load.give * load_friction_nm;
        Onward {
            way,
            motor_rad_s,
            apart: Body { free_rad_s: load_rad_s - motor_rad_s, give: load.give },
            share: motor.give / (motor.give + load.give),
            slips: self.slips(gap_rad),
            stop_rad_s: way * (stop_rad - load_rad) * self.steps_per_s,
        }
    }

    #[inline(always)]
    fn slips(&self, gap_rad: f64) -> [f64; 2] {
        [-self.half_play_rad, self.half_play_rad].map(|end| (end - gap_rad) * self.steps_per_s)
    }

    /// The motor's and the load's speed at the end of a step.
    #[inline(always)]
    pub fn end_speeds(
        &self,
        motor: Body,
        load: Body,
        at_rest: bool,
        [gap_rad, load_rad]: [f64; 2],
    ) -> (f64, f64) {
        let per_s = self.steps_per_s;
        let slips = self.slips(gap_rad);
        // A load that has sunk into a stop is held, and not thrown back.
        let [low, high] = self.stops_rad.map(|stop| (stop - load_rad) * per_s);
        let stops = [low.at_most(0.0), high.at_least(0.0)];
        let static_nm = self.static_nm + self.teeth_nm;
        if at_rest && let stuck @ (0.0, _) = self.solve(motor, load, static_nm, slips, stops) {
            return stuck;
        }
        self.solve(motor, load, self.sliding_nm + self.teeth_nm, slips, stops)
    }

    /// `slips` bounds the load's speed less the motor's, and `stops` the load's own.
    #[inline(always)]
    fn solve(
        &self,
        motor: Body,
        load: Body,
        friction_nm: f64,
        slips: [f64; 2],
        stops: [f64; 2],
    ) -> (f64, f64) {
        let load_friction_nm = self.load_friction_nm + self.pressed_friction_nm;
        let apart = (
            motor.rubbing(friction_nm),
            load.rubbing(load_friction_nm).at_least(stops[0]).at_most(stops[1]),
        );
        // A branch and not a clamp, so that the processor need not wait for `apart` to go on.
        match apart.1 - apart.0 {
            slip if slip > slips[1] => self.touching(motor, load, friction_nm, slips[1], stops),
            slip if slip < slips[0] => self.touching(motor, load, friction_nm, slips[0], stops),
            _ => apart,
        }
    }

    /// In contact they are one body, with a step in its friction where either part stands still.
    #[inline(always)]
    fn touching(
        &self,
        motor: Body,
        load: Body,
        friction_nm: f64,
        slip: f64,
        stops: [f64; 2],
    ) -> (f64, f64) {
        let load_friction_nm = self.load_friction_nm + self.pressed_friction_nm;
        let share = motor.give / (motor.give + load.give);
        let free = motor.free_rad_s + share * (load.free_rad_s - slip - motor.free_rad_s);
        let give = share * load.give;
        let (of_motor, of_load) = ((0.0, give * friction_nm), (-slip, give * load_friction_nm));
        let ((lower, first), (upper, second)) =
            if slip > 0.0 { (of_load, of_motor) } else { (of_motor, of_load) };
        let speed = (free + first + second)
            .at_most(lower)
            .at_least(free - first + second)
            .at_most(upper)
            .at_least(free - first - second);
        let speed = speed.at_least(stops[0] - slip).at_most(stops[1] - slip);
        (speed, speed + slip)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_short_way_agrees_with_the_general_one(
            [motor, load, gap] in prop::array::uniform3(-1.0..1.0_f64),
            [give, sliding_nm, load_friction_nm] in prop::array::uniform3(0.01..0.5),
        ) {
            let gear = Gear {
                steps_per_s: 0.3,
                half_play_rad: 1.0,
                sliding_nm,
                static_nm: sliding_nm,
                teeth_nm: 0.0,
                load_friction_nm,
                pressed_friction_nm: 0.0,
                stops_rad: [-2.0, 2.0],
            };
            let load = Body { free_rad_s: load, give: 0.2 };
            let (way, motor) = (motor.signum(), Body { free_rad_s: motor, give });
            let general = gear.end_speeds(motor, load, false, [gap, 0.0]);
            match gear.onward(motor, load, way, [gap, 0.0]).end_speeds(0.0) {
                Some(short) => prop_assert!((short.0 - general.0).abs() + (short.1 - general.1).abs() < 1e-12),
                None => prop_assert!((way * general.0).min(way * general.1) < 1e-12 || general.1.abs() > 0.599),
            }
        }
    }
}
