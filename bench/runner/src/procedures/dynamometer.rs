//! `dynamometer`: runs a motor against a second one as its load, and weighs the torque between them.

mod curves;
mod judge;

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_analysis::Error;
use twinbench_files::quantity::{Current, Positive, Time, Voltage};
use twinbench_files::rig::{Axis, Mechanism, Rig, mechanism};
use twinbench_files::{FileError, Spanned};
use twinbench_protocol::Action;
use twinbench_records::recording::Traces;
use twinbench_results::{Diagnosis, Step, significant};

use super::{Context, Planned, Planner, Procedure};
use crate::assess::Measurand;
use crate::drive::bench::{Bench, Halt, ramp};
use crate::drive::procedure::Outline;

/// Of the axis's limit. At the whole supply a bridge stops switching, and loses its dead time.
const VOLTAGE_SHARES: [f64; 2] = [0.5, 0.9];
const MOST_VOLTAGES: usize = 7;
/// By default, the heaviest point stays within this share of every limit.
const LIMIT_SHARE: f64 = 0.8;
/// The motor keeps at least this share of its no-load speed.
const LEAST_SPEED_SHARE: f64 = 0.2;
const RAMP_TICKS: u32 = 400;
const SETTLE_S: f64 = 0.5;
/// A point is held this much longer than it is read, since the host learns of time late.
const SPARE_S: f64 = 0.1;
const ROWS_APART: usize = 5;
const SPEED_MARGIN: f64 = 2.0;
const COUPLING_S: f64 = 0.3;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    voltages: Option<Spanned<Vec<Positive<Voltage>>>>,
    rated_voltage: Option<Positive<Voltage>>,
    max_current: Option<Spanned<Positive<Current>>>,
    points: Option<Spanned<u32>>,
    dwell: Option<Spanned<Positive<Time>>>,
}

struct Dynamometer {
    own: mechanism::Dynamometer,
    /// The voltages of the motor and of the load at each point. The drives take turns.
    points_v: Vec<[f64; 2]>,
    drives: usize,
    rated_v: f64,
    dwell_s: f64,
}

/// What the rig file's constants foretell of one point.
struct Forecast {
    speed: f64,
    torque_nm: f64,
    amps: [f64; 2],
    load_v: f64,
}

impl Forecast {
    fn new(rig: &Rig, own: &mechanism::Dynamometer, volts: f64, torque_nm: f64) -> Self {
        let ([motor, load], axes) = (own.motors, own.axes.map(|axis| &rig.axes[axis]));
        let efficiency = |axis: &Axis| axis.gear.map_or(1.0, |gear| gear.efficiency);
        let before_gear_nm = torque_nm / efficiency(axes[0]);
        let ohm = motor.resistance_ohm + axes[0].bridge.resistance_ohm;
        let drop_v = axes[0].bridge.drop_v
            + ohm * (before_gear_nm + motor.coulomb_friction) / motor.torque_constant;
        let speed = (volts - drop_v)
            / (motor.torque_constant + ohm * motor.viscous_friction / motor.torque_constant);
        let load_a = load.current_a(-torque_nm * efficiency(axes[1]), speed, 0.0);
        let load_v = load.torque_constant * speed
            + (load.resistance_ohm + axes[1].bridge.resistance_ohm) * load_a
            + axes[1].bridge.drop_v.copysign(load_a);
        Self {
            speed,
            torque_nm,
            amps: [motor.current_a(before_gear_nm, speed, 0.0), load_a],
            load_v,
        }
    }

    /// Whether it stays within this share of what the motors and the gauge bear.
    fn is_within(&self, rig: &Rig, own: &mechanism::Dynamometer, share: f64) -> bool {
        let is_cool = |(axis, amps): (&usize, f64)| {
            amps.abs() <= share * rig.axes[*axis].continuous_current_a
        };
        own.axes.iter().zip(self.amps).all(is_cool)
            && self.torque_nm / own.arm_m <= share * rig.gauges[own.gauge].capacity_n
            && self.load_v.abs() <= rig.axes[own.axes[1]].max_voltage_v
    }
}

/// The largest torque that keeps within the limits at this voltage.
fn heaviest_nm(
    rig: &Rig,
    own: &mechanism::Dynamometer,
    volts: f64,
    most_a: Option<f64>,
) -> Option<f64> {
    const STEPS: u32 = 1000;
    let at = |torque_nm| Forecast::new(rig, own, volts, torque_nm);
    let least_speed = LEAST_SPEED_SHARE * at(0.0).speed;
    let is_allowed = |torque_nm: &f64| {
        let point = at(*torque_nm);
        point.speed > least_speed
            && most_a.is_none_or(|most_a| point.amps[0] <= most_a)
            && point.is_within(rig, own, if most_a.is_some() { 1.0 } else { LIMIT_SHARE })
    };
    let stall_nm = own.motors[0].torque_constant * volts / own.motors[0].resistance_ohm;
    let torques_nm = (0..STEPS).map(|step| stall_nm * f64::from(step) / f64::from(STEPS));
    torques_nm.take_while(is_allowed).last().filter(|torque_nm| *torque_nm > 0.0)
}

fn voltages_v(
    planner: &Planner<'_>,
    settings: &Settings,
    most_v: f64,
) -> Result<Vec<f64>, FileError> {
    let Some(given) = &settings.voltages else {
        return Ok(VOLTAGE_SHARES.map(|share| share * most_v).to_vec());
    };
    let mut voltages_v = Vec::from_iter(given.get_ref().iter().map(|volts| volts.si()));
    voltages_v.sort_by(f64::total_cmp);
    voltages_v.dedup();
    if !(2..=MOST_VOLTAGES).contains(&voltages_v.len())
        || voltages_v.iter().any(|volts| *volts > most_v)
    {
        let message = format!(
            "give from 2 to {MOST_VOLTAGES} different voltages, up to the axis's {most_v} V"
        );
        return planner.refuse(given.span(), &message, "");
    }
    Ok(voltages_v)
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    let (settings, rig): (Settings, _) = (planner.settings()?, planner.rig);
    let Some(Mechanism::Dynamometer(own)) = &rig.mechanism else {
        let help = "add a [mechanism.dynamometer] table to the rig file";
        return planner.refuse(planner.table.span(), "the rig has no dynamometer", help);
    };
    let voltages_v = voltages_v(planner, &settings, rig.axes[own.axes[0]].max_voltage_v)?;
    let most_a = settings.max_current.as_ref().map(|amps| amps.get_ref().si());
    let mut drives = Vec::new();
    for &volts in &voltages_v {
        let Some(torque_nm) = heaviest_nm(rig, own, volts, most_a) else {
            let span = settings.max_current.as_ref().map_or(planner.table.span(), Spanned::span);
            let message = format!(
                "at {} V, the load cannot follow the motor and brake it within the limits",
                significant(volts, 3)
            );
            let help = "check `voltages`, `max_current`, and both axes' `motor` and `limits`";
            return planner.refuse(span, &message, help);
        };
        drives.push((volts, torque_nm));
    }
    let points = planner.count(&settings.points, 5, 4..=50)?;
    // In turns, since a winding that warms between two voltages would pass for the motor's curve.
    let points_v = (0..points).flat_map(|point| {
        let share = (point + 1) as f64 / points as f64;
        drives.iter().map(move |&(volts, torque_nm)| {
            [volts, Forecast::new(rig, own, volts, share * torque_nm).load_v]
        })
    });
    Ok(Box::new(Dynamometer {
        own: own.clone(),
        points_v: points_v.collect(),
        drives: drives.len(),
        rated_v: settings.rated_voltage.map_or(rig.supply_v, |volts| volts.si()),
        dwell_s: planner.seconds(&settings.dwell, 1.0, 0.2..=60.0)?,
    }))
}

impl Dynamometer {
    /// Two motors that are driven against each other would stall.
    fn check_coupling(&self, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let [motor, load] = self.own.axes.map(|axis| &bench.rig.axes[axis]);
        self.own.axes.iter().try_for_each(|axis| bench.prove(*axis))?;
        let before = bench.positions(&self.own.axes)?;
        bench.drive(self.own.axes[0], motor.nudge_v, COUPLING_S, motor.max_speed * COUPLING_S)?;
        let after = bench.positions(&self.own.axes)?;
        let [turned, followed] = [0, 1].map(|place| after[place] - before[place]);
        if followed > turned / 2.0 {
            return Ok(());
        }
        let mend = if followed < -turned / 2.0 {
            "both must count the same way, so swap the load's leads and turn its `encoder.reversed` over"
        } else {
            "tighten the coupling"
        };
        let [turned, followed] = [turned, followed].map(|angle| motor.motion.show(angle));
        let message = format!("the motor turned {turned} and the load {followed}; {mend}");
        Err(Halt::Rig(Diagnosis::new("coupling", message).of(&load.name)))
    }

    fn hold_s(&self) -> f64 {
        SETTLE_S + self.dwell_s + SPARE_S
    }
}

impl Procedure for Dynamometer {
    fn measurands(&self) -> Vec<Measurand> {
        curves::MEASURANDS.to_vec()
    }

    fn outline(&self) -> Outline {
        let point_s = self.hold_s() + 2.0 * f64::from(RAMP_TICKS) / 1e3;
        let duration_s = (self.points_v.len() + 1) as f64 * point_s;
        Outline::lasting(duration_s).moving(&self.own.axes).reading(&[self.own.gauge]).with_hands()
    }

    fn acquire(&self, context: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let (axes, gauge) = (self.own.axes, self.own.gauge);
        context.require_calibration(gauge)?;
        bench.hold_only(&[])?;
        let text = format!(
            "Set {} under the load's arm, and leave no torque on the shaft",
            bench.rig.gauges[gauge].name
        );
        bench.ask(Action::Park, text, |_| false)?;
        bench.record_every(ROWS_APART, &axes, &[gauge])?;
        // The zeros come first, since friction leaves the coupling wound up.
        bench.wait(SETTLE_S)?;
        bench.in_part(1, |bench| bench.wait(self.dwell_s))?;
        self.check_coupling(bench)?;

        let (hold_ticks, ramp_s) = ((self.hold_s() * 1e3) as u32, f64::from(RAMP_TICKS) / 1e3);
        let bound = SPEED_MARGIN * bench.rig.axes[axes[0]].max_speed * (self.hold_s() + ramp_s);
        for (part, point_v) in (2..).zip(&self.points_v) {
            let [motor, load] = point_v.map(|volts| {
                [
                    ramp([0.0, volts], RAMP_TICKS),
                    ramp([volts; 2], hold_ticks),
                    ramp([volts, 0.0], RAMP_TICKS),
                ]
            });
            bench.excite_together(&[(axes[0], &motor), (axes[1], &load)], bound, |bench| {
                bench.wait(ramp_s + SETTLE_S)?;
                bench.in_part(part, |bench| bench.wait(self.dwell_s))
            })?;
        }
        Ok(())
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        self.judge(context, &traces.samples, step)
    }
}
