//! Motors, gears and loads, stepped together on a fixed grid.
//!
//! The winding and the rotor are linear, and are stepped exactly. Dry friction, the gear's contact
//! and the hard stops act as torques that are constant over a step. They are found from the speeds
//! at its end, so a stuck shaft stands perfectly still.
//!
//! Names are those of a shaft. For an axis that slides, read metres, newtons and kilograms.

mod changes;
mod cogging;
mod ends;
mod flaws;
mod gauge;
mod gear;
pub mod linkage;
mod motor;
mod pulses;
mod rounding;
mod turning;

pub use gauge::Gauge;
pub use linkage::Linkage;
pub use motor::Motor;
pub use rounding::{nearest_count, nearest_step};

use crate::bounded::Bounded;
use crate::schema;
use flaws::Flaws;
use gear::{Body, Gear, Onward};

/// A motor or a grip keeps at least this share of itself.
pub const LEAST_LEFT: f64 = 0.01;
/// The default static friction, over the Coulomb friction.
const STICTION: f64 = 1.2;
/// The output shaft's own inertia, over the motor's.
const BARE_SHAFT: f64 = 1e-6;

pub struct Axis {
    pub motor: Motor,
    gear: Gear,
    /// The load's angle less the motor's.
    gap_rad: f64,
    load_rad_s: f64,
    load_rad_s2: f64,
    load_kg_m2: f64,
    start_rad: f64,
    /// The answer for the step under way, once there is one.
    outcome: Option<Outcome>,
    /// From weights that hang on the load.
    pub hung_nm: f64,
    /// What a filter and the ripple add to the current at its sensor.
    sensor_error_a: f64,
}

/// What a step does to an axis.
#[derive(Clone, Copy)]
struct Outcome {
    motor_rad_s: f64,
    load_rad_s: f64,
}

/// All of an axis's step that does not depend on a mechanism's torque.
struct Mesh {
    /// The load's.
    give: f64,
    onward: Option<Onward>,
}

impl Axis {
    fn new(truth: &schema::Axis, step_ns: u64) -> Self {
        let sliding_nm = truth.coulomb_friction.si();
        let static_nm = truth.static_friction.map_or(STICTION * sliding_nm, |nm| nm.si());
        let stops_rad = truth.stops.map(|stops| stops.map(|stop| stop.si()));
        Self {
            motor: Motor::new(truth, step_ns),
            gear: Gear {
                steps_per_s: 1e9 / step_ns as f64,
                half_play_rad: truth.backlash.si() / 2.0,
                sliding_nm,
                static_nm,
                teeth_nm: 0.0,
                load_friction_nm: truth.load_friction.si(),
                pressed_friction_nm: 0.0,
                stops_rad: stops_rad.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]),
            },
            start_rad: truth.start(),
            outcome: None,
            hung_nm: 0.0,
            sensor_error_a: 0.0,
            gap_rad: 0.0,
            load_rad_s: 0.0,
            load_rad_s2: 0.0,
            load_kg_m2: truth.load_inertia.si() + BARE_SHAFT * truth.inertia.si(),
        }
    }

    pub fn load_rad(&self) -> f64 {
        self.motor.angle_rad() + self.gap_rad
    }

    pub fn sensed_a(&self) -> f64 {
        self.motor.current_a() + self.sensor_error_a
    }

    pub fn load_rad_s(&self) -> f64 {
        self.load_rad_s
    }

    /// The mechanism has locked, and stops the axis dead.
    fn bind(&mut self) {
        self.outcome = Some(Outcome { motor_rad_s: 0.0, load_rad_s: 0.0 });
    }

    pub fn jam(&mut self) {
        self.place(self.motor.angle_rad());
        (self.gear.half_play_rad, self.gear.stops_rad) = (0.0, [self.load_rad(); 2]);
    }

    pub fn loosen(&mut self, play_rad: f64) {
        self.gear.half_play_rad += play_rad / 2.0;
    }

    /// Multiplies the resistance, the torque constant and the motor's friction.
    pub fn wear(&mut self, times @ [.., friction]: [f64; 3]) {
        self.motor.wear(times);
        self.gear.sliding_nm *= friction;
        self.gear.static_nm *= friction;
    }

    pub fn park(&mut self) {
        self.place(self.start_rad);
    }

    /// As a hand would, which cannot move it past its stops.
    pub fn place(&mut self, angle_rad: f64) {
        self.motor.place(angle_rad.max(self.gear.stops_rad[0]).min(self.gear.stops_rad[1]));
        (self.gap_rad, self.load_rad_s, self.load_rad_s2) = (0.0, 0.0, 0.0);
    }

    /// The step under way, with a mechanism's inertia on the load.
    #[inline(always)]
    fn mesh(&self, step_s: f64, added_kg_m2: f64) -> Mesh {
        let give = step_s / (self.load_kg_m2 + added_kg_m2);
        let onward = (!self.motor.is_at_rest()).then(|| {
            let load = Body { free_rad_s: self.load_rad_s, give };
            let way = 1.0_f64.copysign(self.motor.speed_rad_s());
            self.gear.onward(self.motor.body(), load, way, [self.gap_rad, self.load_rad()])
        });
        Mesh { give, onward }
    }

    /// Finds the speeds at the end of the step, with a mechanism's torque on the load.
    #[inline(always)]
    fn bear(&mut self, mesh: &Mesh, torque_nm: f64) -> Outcome {
        let torque_nm = torque_nm + self.hung_nm;
        let onward = mesh.onward.as_ref().and_then(|onward| onward.end_speeds(torque_nm));
        self.end_at(onward.unwrap_or_else(|| self.sticking_speeds(mesh.give, torque_nm)))
    }

    #[inline(always)]
    fn end_at(&mut self, (motor_rad_s, load_rad_s): (f64, f64)) -> Outcome {
        self.load_rad_s2 = (load_rad_s - self.load_rad_s) * self.gear.steps_per_s;
        *self.outcome.insert(Outcome { motor_rad_s, load_rad_s })
    }

    #[inline(never)]
    fn sticking_speeds(&self, give: f64, torque_nm: f64) -> (f64, f64) {
        let load = Body { free_rad_s: self.load_rad_s + give * torque_nm, give };
        let angles_rad = [self.gap_rad, self.load_rad()];
        self.gear.end_speeds(self.motor.body(), load, self.motor.is_at_rest(), angles_rad)
    }

    #[inline(always)]
    fn solve(&mut self, step_s: f64, added_kg_m2: f64, torque_nm: f64) -> Outcome {
        self.bear(&self.mesh(step_s, added_kg_m2), torque_nm)
    }

    /// Where the load is half-way through the step, if it keeps its speed.
    fn midway_rad(&self, step_s: f64) -> f64 {
        self.load_rad() + self.load_rad_s * step_s / 2.0
    }

    #[inline(always)]
    fn finish(&mut self, step_s: f64) {
        let Outcome { motor_rad_s, load_rad_s } =
            self.outcome.unwrap_or_else(|| self.solve(step_s, 0.0, 0.0));
        self.motor.finish_step(motor_rad_s);
        self.gap_rad += (load_rad_s - motor_rad_s) * step_s;
        self.load_rad_s = load_rad_s;
    }
}

pub struct Machine {
    pub axes: Vec<Axis>,
    pub time_ns: u64,
    pub step_ns: u64,
    /// False while the emergency stop cuts the motors' power.
    pub powered: bool,
    pub linkage: Option<Box<dyn Linkage>>,
    idle_supply_v: f64,
    pub supply_ohm: f64,
    pub supply_limit_a: Option<f64>,
    /// The most that the supply gave in the last step, within that limit.
    limited_v: f64,
    /// Each with its axis.
    flaws: Vec<(usize, Flaws)>,
    /// By all the bridges, at the end of the last step.
    drawn_a: f64,
}

impl Machine {
    pub fn new(axes: &[schema::Axis], step_ns: u64, idle_supply_v: f64) -> Self {
        Self {
            axes: axes.iter().map(|axis| Axis::new(axis, step_ns)).collect(),
            time_ns: 0,
            step_ns,
            powered: true,
            linkage: None,
            idle_supply_v,
            supply_ohm: 0.0,
            supply_limit_a: None,
            limited_v: f64::INFINITY,
            flaws: (axes.iter().enumerate())
                .filter_map(|(index, axis)| Some((index, Flaws::new(axis, step_ns as f64 * 1e-9)?)))
                .collect(),
            drawn_a: 0.0,
        }
    }

    /// Sets the voltage and the current limit of a supply on the bench, or switches it off.
    pub fn set_supply(&mut self, setting: Option<[f64; 2]>) {
        self.idle_supply_v = setting.map_or(0.0, |[volts, _]| volts);
        self.supply_limit_a = setting.map(|[_, amps]| amps);
        self.limited_v = f64::INFINITY;
    }

    pub fn supply_v(&self) -> f64 {
        self.sagged_v(self.drawn_a).at_most(self.limited_v)
    }

    fn sagged_v(&self, drawn_a: f64) -> f64 {
        if self.powered {
            (self.idle_supply_v - self.supply_ohm * drawn_a).at_least(0.0)
        } else {
            0.0
        }
    }

    #[inline]
    pub fn step(&mut self) {
        let (start_v, step_s) = (self.supply_v(), self.step_ns as f64 * 1e-9);
        self.time_ns += self.step_ns;
        // The step uses the supply's mean sag over it, or the sag would seem to lag.
        let begin = |axis: &mut Axis| axis.motor.begin_step(self.time_ns, start_v);
        let end_a: f64 = self.axes.iter_mut().map(begin).sum();
        let mut supply_v = (start_v + self.sagged_v(end_a)) / 2.0;
        if let Some(limit_a) = self.supply_limit_a {
            self.limited_v = self.voltage_within(limit_a, start_v, end_a);
            supply_v = self.sagged_v(end_a.at_most(limit_a)).at_most(self.limited_v);
        }
        for axis in &mut self.axes {
            axis.motor.apply_supply(supply_v);
            axis.outcome = None;
        }
        for (index, flaws) in &mut self.flaws {
            flaws.begin_step(&mut self.axes[*index], supply_v);
        }
        if let Some(linkage) = &mut self.linkage {
            linkage.solve(&mut self.axes, step_s);
        }
        self.drawn_a = 0.0;
        for axis in &mut self.axes {
            axis.finish(step_s);
            self.drawn_a += axis.motor.supply_current_a();
        }
        for (index, flaws) in &mut self.flaws {
            flaws.finish_step(&mut self.axes[*index]);
        }
    }

    /// The voltage at which the bridges draw `limit_a`, if they would draw `drawn_a` at `supply_v`.
    fn voltage_within(&self, limit_a: f64, supply_v: f64, drawn_a: f64) -> f64 {
        let amps_per_volt: f64 =
            self.axes.iter().map(|axis| axis.motor.supply_amps_per_volt()).sum();
        if amps_per_volt <= 0.0 {
            return f64::INFINITY;
        }
        (supply_v + (limit_a - drawn_a) / amps_per_volt).at_least(0.0)
    }
}

#[cfg(test)]
mod flaw_tests;
#[cfg(test)]
mod tests;
