//! `check-motors`: rocks a whole mechanism, and compares each motor with its constants in the rig file.
//!
//! It needs no axis to move alone, so it also serves closed chains.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_analysis::regression::regress;
use twinbench_analysis::uncertainty::Contribution;
use twinbench_analysis::{Error, Estimate};
use twinbench_files::Spanned;
use twinbench_files::quantity::{Motion, Positive, Time};
use twinbench_files::rig::Motor;
use twinbench_mechanics::path::{QUINTIC_PEAK_SPEED, quintic};
use twinbench_results::{Diagnosis, Step, Table};

use super::track::passes;
use super::{Context, Planned, Planner, Procedure};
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
/// Means over this many samples leave little of the current's noise, and of the inductance's voltage.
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
    /// Resistance, torque constant and friction, each in % above its nominal value.
    fn errors(
        &self,
        context: &Context<'_>,
        trace: &Trace,
        passes: &[Vec<usize>],
        place: usize,
    ) -> Result<[Estimate; 3], Error> {
        let (index, motor) = (self.trajectory.axes[place], self.motors[place]);
        let [volts, amps, positions] = [VOLTAGE, CURRENT, POSITION]
            .map(|signal| trace.signal(&context.rig.axes[index].name, signal));
        let (time_s, speeds) = (trace.column(TIME), &self.trajectory.speeds);
        let model_a = self.trajectory.currents_a(context.rig, place).unwrap_or_default();
        let top_speed = speeds.iter().fold(0.0, |top, speeds| speeds[place].abs().max(top));
        let rows = |length: usize| {
            let (mut electrical, mut mechanical) = (Vec::new(), Vec::new());
            for block in passes.iter().flat_map(|rows| rows.windows(length + 1).step_by(length)) {
                let mean = |column: &[f64]| {
                    block[..length].iter().map(|row| column[*row]).sum::<f64>() / length as f64
                };
                let speed = (positions[block[length]] - positions[block[0]])
                    / (time_s[block[length]] - time_s[block[0]]);
                let knot = (mean(trace.column(PATH_TIME)) / KNOT_S).round() as usize;
                let knot = knot.min(model_a.len() - 1);
                if speeds[knot][place].abs() > MOVING_SHARE * top_speed {
                    // The constants take up the current sensor's zero.
                    electrical.push(([mean(amps), speed, 1.0], mean(volts)));
                    let friction_a = motor.current_a(0.0, speeds[knot][place], 0.0);
                    mechanical.push(([friction_a, 1.0], mean(amps) - model_a[knot] + friction_a));
                }
            }
            (electrical, mechanical)
        };
        let (electrical, mechanical) = rows(BLOCK);
        let [mut resistance, mut constant, _] = regress(&electrical)?;
        // A coarse encoder's steps bend the regression, and less so in longer means.
        if let Ok([longer_resistance, longer_constant, _]) = regress(&rows(2 * BLOCK).0) {
            for (own, longer) in
                [(&mut resistance, longer_resistance), (&mut constant, longer_constant)]
            {
                let apart =
                    own.value().zip(longer.value()).map_or(0.0, |(own, longer)| own - longer);
                *own = own.clone().with(Contribution::normal(
                    "the encoder's steps",
                    apart,
                    f64::INFINITY,
                ));
            }
        }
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
        let by_current = |share: Estimate| {
            share.with_relative_tolerance("current gain", wiring.current_tolerances[index])
        };
        Ok([
            above(by_current(by_voltage(resistance.scaled(1.0 / motor.resistance_ohm)))),
            above(by_voltage(constant.scaled(1.0 / motor.torque_constant))),
            above(by_current(by_voltage(friction))),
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
        let duration_s = (self.repeats + 1) as f64 * self.trajectory.duration_s();
        Outline { axes: self.trajectory.axes.clone(), duration_s, ..Outline::default() }
    }

    fn acquire(&self, _: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let axes = &self.trajectory.axes;
        bench.prepare(axes[0])?;
        bench.record_axes(axes);
        bench.move_to(axes, self.trajectory.start())?;
        (1..=self.repeats)
            .try_for_each(|part| bench.in_part(part, |bench| bench.follow(&self.trajectory)))
    }

    fn learn(&self, context: &Context<'_>, traces: &Traces, findings: &mut Findings<'_>) {
        for (place, motor) in self.motors.iter().enumerate() {
            let axis = &context.rig.axes[self.trajectory.axes[place]];
            let key = |name: &str| format!("axis.{}.{name}", axis.name);
            let errors = self.errors(context, &traces.samples, &passes(&traces.samples), place);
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
            findings.add(key("current.gain_error"), 0.0, None, "%");
        }
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let (trace, passes) = (&traces.samples, passes(&traces.samples));
        let names = self.trajectory.axes.iter().map(|axis| &context.rig.axes[*axis].name);
        let mut each = Vec::new();
        for (place, name) in names.enumerate() {
            match self.errors(context, trace, &passes, place) {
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
            let alone = |(k, pass): (usize, &[Vec<usize>])| {
                Some((format!("{axis}, pass {k}"), self.errors(context, trace, pass, place).ok()?))
            };
            let by_pass: Vec<_> = (1..).zip(passes.chunks(1)).filter_map(alone).collect();
            for (which, (name, _)) in MEASURANDS.into_iter().enumerate() {
                hold_each(step, name, [((*axis).clone(), &errors[which])]);
                let by_pass = by_pass.iter().map(|(pass, it)| (pass.clone(), it[which].clone()));
                let by_pass: Vec<_> = by_pass.filter(|_| passes.len() > 1).collect();
                if by_pass.iter().any(|(_, pass)| stands_out(pass, &errors[which], passes.len())) {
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
