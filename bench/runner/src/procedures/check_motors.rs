//! `check-motors`: rocks a whole mechanism, and compares each motor with its constants in the rig file.
//!
//! It needs no axis to move alone, so it also serves closed chains.

mod pulses;
mod winding;

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_analysis::regression::regress;
use twinbench_analysis::{Error, Estimate};
use twinbench_files::Spanned;
use twinbench_files::quantity::{Motion, Positive, Time};
use twinbench_files::rig::Motor;
use twinbench_mechanics::path::{QUINTIC_PEAK_SPEED, quintic};
use twinbench_results::{Diagnosis, Step, Table};

use winding::{Loss, Signals};

use super::track::passes;
use super::{Context, Planned, Planner, Procedure};
use crate::assess::motor::bridge::of_winding;
use crate::assess::{Measurand, doubt_outliers, hold_each, measure};
use crate::drive::bench::{Bench, CURRENT, Halt, PATH_TIME, POSITION, VOLTAGE};
use crate::drive::diagnose;
use crate::drive::findings::Findings;
use crate::drive::procedure::Outline;
use crate::drive::stops::Stop;
use crate::machine;
use crate::machine::trajectory::{KNOT_S, Trajectory};
use twinbench_records::recording::{TIME, Trace, Traces};

const MEASURANDS: [Measurand; 3] =
    [("resistance_error", "%"), ("torque_constant_error", "%"), ("friction_error", "%")];
/// How far each of those may change between passes, as the motor warms.
const HARMLESS_PERCENT: [f64; 3] = [5.0, 2.0, 15.0];
/// The stroke that gives half the speed limit is tried first, and then shorter ones.
const SPEED_SHARES: [f64; 5] = [0.5, 0.3, 0.15, 0.07, 0.03];
/// Means over this many samples leave little of the current's noise.
const BLOCK: usize = 40;
/// Below this share of its top speed an axis may be sticking.
const MOVING_SHARE: f64 = 0.2;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    duration: Option<Spanned<Positive<Time>>>,
    repeats: Option<Spanned<u32>>,
}

struct CheckMotors {
    trajectory: Trajectory,
    motors: Vec<Motor>,
    repeats: usize,
}

/// Some of a step's parts, each as its rows.
#[derive(Clone, Copy)]
struct Parts<'a> {
    passes: &'a [Vec<usize>],
    bursts: &'a [Vec<usize>],
}

impl<'a> Parts<'a> {
    /// Each pass with the burst before it, and the last one with the burst after it too.
    fn each(self) -> impl Iterator<Item = (String, Parts<'a>)> {
        (0..self.passes.len().max(self.bursts.len())).map(move |k| {
            let pass = k.min(self.passes.len().saturating_sub(1));
            let name =
                if pass < k { "after the last pass".to_owned() } else { format!("pass {}", k + 1) };
            let [passes, bursts] = [self.passes.get(pass..=pass), self.bursts.get(k..=k)]
                .map(Option::unwrap_or_default);
            (name, Parts { passes, bursts })
        })
    }
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    let (settings, rig, axes): (Settings, _, _) =
        (planner.settings()?, planner.rig, planner.tool_axes()?);
    planner.require_current(&axes)?;
    let Some(motors) = axes.iter().map(|axis| rig.axes[*axis].motor).collect() else {
        let help = "give each axis a `motor` in the rig file";
        return planner.refuse(
            planner.table.span(),
            "there are no constants to compare the motors with",
            help,
        );
    };
    let (move_s, rest) =
        (planner.seconds(&settings.duration, 1.0, 0.3..=60.0)?, machine::at_rest(rig, &axes));
    let rock = |share: f64| {
        let trajectory = Trajectory::new(rig, &axes, 2.0 * move_s, |time_s| {
            let along = quintic(time_s / move_s) - quintic(time_s / move_s - 1.0) - 0.5;
            let stroke =
                |axis: &usize| share * rig.axes[*axis].max_speed * move_s / QUINTIC_PEAK_SPEED;
            axes.iter().zip(&rest).map(|(axis, rest)| rest + along * stroke(axis)).collect()
        });
        trajectory
            .check(rig)
            .and_then(|()| Trajectory::check_approach(rig, &axes, trajectory.start()))
            .map(|()| trajectory)
    };
    let [first, others @ ..] = SPEED_SHARES;
    let trajectory = others
        .into_iter()
        .fold(rock(first), |found, share| found.or_else(|_| rock(share)))
        .or_else(|reason| {
            planner.refuse(
                planner.table.span(),
                &format!("the mechanism cannot be rocked, {reason}"),
                "park it nearer the middle of its travel",
            )
        })?;
    Ok(Box::new(CheckMotors {
        trajectory,
        motors,
        repeats: planner.count(&settings.repeats, 2, 1..=100)?,
    }))
}

impl CheckMotors {
    /// The rows of each pass, and of each burst of pulses.
    fn rows(&self, trace: &Trace) -> [Vec<Vec<usize>>; 2] {
        let bursts = trace.parts().into_iter().filter(|(part, _)| *part > self.repeats);
        let passes = passes(trace).into_iter().filter(|rows| !rows.is_empty());
        [passes.collect(), bursts.map(|(_, rows)| rows.collect()).collect()]
    }

    /// Resistance, torque constant and friction, each in % above its nominal value.
    fn errors(
        &self,
        context: &Context<'_>,
        trace: &Trace,
        Parts { passes, bursts }: Parts<'_>,
        place: usize,
    ) -> Result<[Estimate; 3], Error> {
        let (index, motor) = (self.trajectory.axes[place], self.motors[place]);
        let [volts, amps, positions] = [VOLTAGE, CURRENT, POSITION]
            .map(|signal| trace.signal(&context.rig.axes[index].name, signal));
        let (path_time_s, speeds) = (trace.column(PATH_TIME), &self.trajectory.speeds);
        let model_a = self.trajectory.currents_a(context.rig, place).unwrap_or_default();
        let top_speed = speeds.iter().fold(0.0, |top, speeds| speeds[place].abs().max(top));
        let knot_at =
            |row: usize| ((path_time_s[row] / KNOT_S).round() as usize).min(model_a.len() - 1);
        let is_moving = |row: usize| speeds[knot_at(row)][place].abs() > MOVING_SHARE * top_speed;
        let signals = Signals { time_s: trace.column(TIME), volts, amps, positions };
        // A run that was stored without pulses has only its passes.
        let pulsed = (!bursts.is_empty()).then(|| signals.pulsed(bursts)).transpose()?;
        let drop = pulsed.as_ref().map_or(Loss::Unseen { most_v: 0.0 }, |it| it.drop);
        let [constant, resistance] = signals.rocked(passes, &is_moving, drop)?;
        let resistance = pulsed.map_or(resistance, |it| it.resistance);
        let resistance = of_winding(&resistance, &context.rig.axes[index].bridge);
        let blocks = passes.iter().flat_map(|rows| rows.chunks_exact(BLOCK));
        let mechanical = blocks.filter(|block| is_moving(block[BLOCK / 2])).map(|block| {
            let mean_a = block.iter().map(|row| amps[*row]).sum::<f64>() / BLOCK as f64;
            let knot = knot_at(block[BLOCK / 2]);
            let friction_a = motor.current_a(0.0, speeds[knot][place], 0.0);
            // The constant takes up the current sensor's zero.
            ([friction_a, 1.0], mean_a - model_a[knot] + friction_a)
        });
        let mechanical = Vec::from_iter(mechanical);
        // A weak magnet raises every current, which is no fault of the gears.
        let strength = constant.value().map_or(1.0, |constant| constant / motor.torque_constant);
        let friction = regress(&mechanical).map_or_else(
            |_| Estimate::undetermined("the rig file gives this motor no friction"),
            |[friction, _]| friction.scaled(strength),
        );
        let (wiring, above) =
            (context.wiring, |share: Estimate| share.scaled(100.0).shifted(-100.0));
        let by_voltage = |share: Estimate| {
            share.with_relative_tolerance("voltage gain", wiring.voltage_tolerance)
        };
        let by_current = |share: Estimate, power: f64| {
            share.with_relative_tolerance("current gain", power * wiring.current_tolerances[index])
        };
        Ok([
            above(by_current(by_voltage(resistance.scaled(1.0 / motor.resistance_ohm)), -1.0)),
            above(by_voltage(constant.scaled(1.0 / motor.torque_constant))),
            above(by_current(by_voltage(friction), 1.0)),
        ])
    }
}

/// Passes that differ only by their noise are one motor, which all of them together show best.
fn stands_out(pass: &Estimate, whole: &Estimate, passes: usize) -> bool {
    const STANDING_OUT_SDS: f64 = 3.5;
    let scatter = pass.budget().iter().find(|line| line.name == "scatter");
    let sd = scatter.map_or(0.0, |line| line.sd) * (1.0 - 1.0 / passes as f64).sqrt();
    pass.value()
        .zip(whole.value())
        .is_some_and(|(own, all)| (own - all).abs() > STANDING_OUT_SDS * sd)
}

impl Procedure for CheckMotors {
    fn measurands(&self) -> Vec<Measurand> {
        MEASURANDS.to_vec()
    }

    fn outline(&self) -> Outline {
        let duration_s =
            (self.repeats + 1) as f64 * (self.trajectory.duration_s() + pulses::BURST_S);
        Outline { axes: self.trajectory.axes.clone(), duration_s, ..Outline::default() }
    }

    fn acquire(&self, _: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let axes = &self.trajectory.axes;
        bench.prepare(axes[0])?;
        bench.record_axes(axes);
        bench.move_to(axes, self.trajectory.start())?;
        // Before and after each pass, so that the motor of any whole pass has been pulsed too.
        let pulse = |bench: &mut Bench<'_, '_>, after: usize| {
            let start = self.trajectory.start();
            bench.in_part(self.repeats + 1 + after, |bench| pulses::burst(bench, axes, start))
        };
        pulse(bench, 0)?;
        (1..=self.repeats).try_for_each(|part| {
            bench.in_part(part, |bench| bench.follow(&self.trajectory))?;
            pulse(bench, part)
        })
    }

    fn learn(&self, context: &Context<'_>, traces: &Traces, findings: &mut Findings<'_>) {
        let [passes, bursts] = &self.rows(&traces.samples);
        for (place, motor) in self.motors.iter().enumerate() {
            let axis = &context.rig.axes[self.trajectory.axes[place]];
            let key = |name: &str| format!("axis.{}.{name}", axis.name);
            let errors = self.errors(context, &traces.samples, Parts { passes, bursts }, place);
            // `identify-motor` knows better.
            let Some(errors) = errors.ok().filter(|_| !findings.has(&key("inductance"))) else {
                continue;
            };
            let [resistance, constant, friction] = errors.map(|it| it.scaled(0.01).shifted(1.0));
            let [per_amp, viscous, torque] = match axis.motion {
                Motion::Turns => ["N*m/A", "N*m*s/rad", "N*m"],
                _ => ["N/A", "N*s/m", "N"],
            };
            for (name, share, nominal, unit) in [
                ("resistance", &resistance, motor.resistance_ohm, "ohm"),
                ("torque_constant", &constant, motor.torque_constant, per_amp),
                ("viscous_friction", &friction, motor.viscous_friction, viscous),
                ("coulomb_friction", &friction, motor.coulomb_friction, torque),
                // What was measured holds the load's share.
                ("load_friction", &friction, 0.0, torque),
            ] {
                if share.value().is_some_and(|share| share > 0.0) {
                    findings.estimate(key(name), &share.clone().scaled(nominal), unit);
                }
            }
            if axis.bridge.resistance_ohm > 0.0 {
                findings.add(key("bridge.resistance"), axis.bridge.resistance_ohm, None, "ohm");
            }
            findings.add(key("current.gain_error"), 0.0, None, "%");
        }
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let (trace, [passes, bursts]) = (&traces.samples, &self.rows(&traces.samples));
        let parts = Parts { passes, bursts };
        let names = self.trajectory.axes.iter().map(|axis| &context.rig.axes[*axis].name);
        let mut each = Vec::new();
        for (place, name) in names.enumerate() {
            match self.errors(context, trace, parts, place) {
                Ok(errors) => each.push((name, errors)),
                Err(error) => {
                    let found =
                        Diagnosis::new(Stop::CannotAnalyse.code(), error.to_string()).of(name);
                    let axis = self.trajectory.axes[place];
                    step.diagnoses.push(diagnose::with_fellows(context.rig, axis, found));
                    return Ok(());
                }
            }
        }
        for (which, measurand) in MEASURANDS.into_iter().enumerate() {
            let size = |errors: &[Estimate; 3]| errors[which].value().map_or(-1.0, f64::abs);
            if let Some((name, errors)) =
                each.iter().max_by(|a, b| size(&a.1).total_cmp(&size(&b.1)))
            {
                let note =
                    errors[which].note().map_or(format!("of {name}, the worst"), str::to_owned);
                measure(step, [measurand], [&errors[which].clone().with_note(note)]);
            }
        }
        for (place, (axis, errors)) in each.iter().enumerate() {
            let alone = |(name, part)| {
                Some((format!("{axis}, {name}"), self.errors(context, trace, part, place).ok()?))
            };
            let by_part: Vec<_> = parts.each().filter_map(alone).collect();
            for (which, (name, _)) in MEASURANDS.into_iter().enumerate() {
                hold_each(step, name, [((*axis).clone(), &errors[which])]);
                // Only the resistance is measured once more after the last pass.
                let count = if which == 0 { by_part.len() } else { passes.len() };
                let by_pass = by_part.iter().map(|(pass, it)| (pass.clone(), it[which].clone()));
                let by_pass: Vec<_> = by_pass.take(count).filter(|_| count > 1).collect();
                if by_pass.iter().any(|(_, pass)| stands_out(pass, &errors[which], count)) {
                    hold_each(
                        step,
                        name,
                        by_pass.iter().map(|(pass, error)| (pass.clone(), error)),
                    );
                }
                doubt_outliers(step, name, &by_pass, HARMLESS_PERCENT[which]);
            }
        }
        let cell = |error: &Estimate| {
            error.value().map_or("–".to_owned(), |percent| format!("{percent:+.1}"))
        };
        let rows = each.iter().map(|(name, errors)| {
            [(*name).clone()].into_iter().chain(errors.iter().map(cell)).collect()
        });
        step.tables.push(Table::new(
            "Each motor against the rig file",
            &["axis", "resistance (%)", "torque constant (%)", "friction (%)"],
            rows,
        ));
        Ok(())
    }
}
