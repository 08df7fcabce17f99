//! Dry friction on both sides of a gear with play, and the load's hard stops.

/// `max` and `min` without their care for NaN, which makes each several instructions.
trait Bounded {
    fn at_least(self, least: f64) -> f64;
    fn at_most(self, most: f64) -> f64;
}

impl Bounded for f64 {
    #[inline]
    fn at_least(self, least: f64) -> f64 {
        if self > least { self } else { least }
    }

    #[inline]
    fn at_most(self, most: f64) -> f64 {
        if self < most { self } else { most }
    }
}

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
    pub load_friction_nm: f64,
    /// What a mechanism adds to that by pressing the load on its guide.
    pub pressed_friction_nm: f64,
    pub stops_rad: [f64; 2],
}

impl Gear {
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
        let slips = [-self.half_play_rad, self.half_play_rad].map(|end| (end - gap_rad) * per_s);
        // A load that has sunk into a stop is held, and not thrown back.
        let [low, high] = self.stops_rad.map(|stop| (stop - load_rad) * per_s);
        let stops = [low.at_most(0.0), high.at_least(0.0)];
        if at_rest && let stuck @ (0.0, _) = self.solve(motor, load, self.static_nm, slips, stops) {
            return stuck;
        }
        self.solve(motor, load, self.sliding_nm, slips, stops)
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
