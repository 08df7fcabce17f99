//! Motors, gears and loads, stepped together on a fixed grid.
//!
//! The winding and the rotor are linear, and are stepped exactly. Dry friction, the gear's contact
//! and the hard stops act as torques that are constant over a step. They are found from the speeds
//! at its end, so a stuck shaft stands perfectly still.

mod gauge;
mod gear;
mod motor;

pub use gauge::Gauge;
pub use motor::Motor;
use twinbench_mechanics::arm::Dynamics;

use crate::faults::Fault;
use crate::{Truth, schema};
use gear::{Body, Gear};

/// The default static friction, over the Coulomb friction.
const STICTION: f64 = 1.2;
/// The output shaft's own inertia, over the motor's.
const BARE_SHAFT: f64 = 1e-6;
/// How often the arm's coupled joints are solved in turn. Each starts from the last step's answer.
const COUPLING_SWEEPS: usize = 2;

pub struct Axis {
    pub motor: Motor,
    gear: Gear,
    /// The load's angle less the motor's.
    gap_rad: f64,
    load_rad_s: f64,
    load_rad_s2: f64,
    load_kg_m2: f64,
}

/// What a step does to an axis.
#[derive(Clone, Copy)]
struct Outcome {
    motor_rad_s: f64,
    load_rad_s: f64,
}

impl Axis {
    fn new(truth: &schema::Axis, step_ns: u64, open: bool, jammed: bool) -> Self {
        let sliding_nm = truth.coulomb_friction.si();
        let static_nm = truth.static_friction.map_or(STICTION * sliding_nm, |nm| nm.si());
        let stops_rad = truth.stops.map(|stops| stops.map(|stop| stop.si()));
        Self {
            motor: Motor::new(truth, step_ns, open),
            gear: Gear {
                half_play_rad: if jammed { 0.0 } else { truth.backlash.si() / 2.0 },
                sliding_nm,
                static_nm,
                load_friction_nm: truth.load_friction.si(),
                stops_rad: if jammed {
                    [truth.start.si(); 2]
                } else {
                    stops_rad.unwrap_or([f64::NEG_INFINITY, f64::INFINITY])
                },
            },
            gap_rad: 0.0,
            load_rad_s: 0.0,
            load_rad_s2: 0.0,
            load_kg_m2: truth.load_inertia.si() + BARE_SHAFT * truth.inertia.si(),
        }
    }

    pub fn load_rad(&self) -> f64 {
        self.motor.angle_rad() + self.gap_rad
    }

    /// The speeds at the end of the step, with a mechanism's inertia and torque on the load.
    fn solve(&mut self, step_s: f64, added_kg_m2: f64, torque_nm: f64) -> Outcome {
        let give = step_s / (self.load_kg_m2 + added_kg_m2);
        let load = Body { free_rad_s: self.load_rad_s + give * torque_nm, give };
        let (motor_rad_s, load_rad_s) = self.gear.end_speeds(
            self.motor.body(),
            load,
            self.motor.is_at_rest(),
            [self.gap_rad, self.load_rad()],
            step_s,
        );
        self.load_rad_s2 = (load_rad_s - self.load_rad_s) / step_s;
        Outcome { motor_rad_s, load_rad_s }
    }

    fn finish(&mut self, step_s: f64, Outcome { motor_rad_s, load_rad_s }: Outcome) {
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
    arm: Option<([usize; 3], Dynamics)>,
    idle_supply_v: f64,

    supply_ohm: f64,
}

impl Machine {
    pub fn new(truth: &Truth) -> Self {
        let axis = |(index, axis)| {
            let has = |fault| truth.faults.has(fault, index);
            Axis::new(axis, truth.step_ns, has(Fault::MotorOpen), has(Fault::MotorJam))
        };
        let idle_supply_v = truth.supply.voltage.map_or(truth.rig.supply_v, |volts| volts.si());
        Self {
            axes: truth.axes.iter().enumerate().map(axis).collect(),
            time_ns: 0,
            step_ns: truth.step_ns,
            powered: true,
            arm: truth.arm,
            idle_supply_v,

            supply_ohm: truth.supply.resistance.si(),
        }
    }

    pub fn supply_v(&self) -> f64 {
        self.sagged_v(self.axes.iter().map(|axis| axis.motor.supply_current_a()).sum())
    }

    fn sagged_v(&self, drawn_a: f64) -> f64 {
        if self.powered { (self.idle_supply_v - self.supply_ohm * drawn_a).max(0.0) } else { 0.0 }
    }

    pub fn step(&mut self) {
        let (start_v, step_s) = (self.supply_v(), self.step_ns as f64 * 1e-9);
        self.time_ns += self.step_ns;
        // The step uses the supply's mean sag over it, or the sag would seem to lag.
        let begin = |axis: &mut Axis| axis.motor.begin_step(self.time_ns, start_v);
        let end_a: f64 = self.axes.iter_mut().map(begin).sum();
        let supply_v = (start_v + self.sagged_v(end_a)) / 2.0;
        for (index, axis) in self.axes.iter_mut().enumerate() {
            axis.motor.apply_supply(supply_v);
            if !self.arm.as_ref().is_some_and(|(joints, _)| joints.contains(&index)) {
                let outcome = axis.solve(step_s, 0.0, 0.0);
                axis.finish(step_s, outcome);
            }
        }
        if let Some((joints, dynamics)) = &self.arm {
            step_arm(&mut self.axes, *joints, dynamics, step_s);
        }
    }
}

fn step_arm(axes: &mut [Axis], joints: [usize; 3], dynamics: &Dynamics, step_s: f64) {
    let speeds = joints.map(|joint| axes[joint].load_rad_s);
    let midway_rad =
        joints.map(|joint| axes[joint].load_rad() + axes[joint].load_rad_s * step_s / 2.0);
    let terms = dynamics.terms(midway_rad, speeds);
    let mut solve = |place: usize| {
        let row = terms.mass_kg_m2[place];
        let others = (0..3).filter(|other| *other != place);
        let coupled_nm: f64 =
            others.map(|other| row[other] * axes[joints[other]].load_rad_s2).sum();
        axes[joints[place]].solve(step_s, row[place], -terms.bias_nm[place] - coupled_nm)
    };
    let mut outcomes = [0, 1, 2].map(&mut solve);
    for _ in 1..COUPLING_SWEEPS {
        (outcomes[1], outcomes[2]) = (solve(1), solve(2));
    }
    for (joint, outcome) in joints.into_iter().zip(outcomes) {
        axes[joint].finish(step_s, outcome);
    }
}
