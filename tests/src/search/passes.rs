//! The second promise: no step passes whose true value is beyond a limit by twice its uncertainty.
//!
//! A drawn limit would seldom fall where it matters. So a suite runs without limits, and each
//! measurement is then given the very limit that would break the promise, on either side.

use std::fmt;

use twinbench_files::quantity::Motion;
use twinbench_files::rig::{Mechanism, Rig};
use twinbench_mechanics::arm::joints_from_motors;
use twinbench_results::{Rule, Step, Verdict};

use super::axis::{MOST_LOAD_SHARE, Motor};
use super::case::Case;
use super::motions::{Path, StepMotions, Tick};

/// The bench waits this long before each pass, and not before a move between them.
const PAUSE_S: f64 = 0.45;
/// It reads a position for this many ticks.
const READING_TICKS: u32 = 50;

/// What a step measures.
pub enum Kind {
    Identify {
        axis: usize,
        repeats: usize,
    },
    Sweep {
        axis: usize,
    },
    CheckMotors,
    /// Of one axis, or else of the tool.
    Track {
        axis: Option<usize>,
        ticks: u32,
    },
    Positioning {
        axis: usize,
        dwell_s: f64,
    },
    Pose {
        dwell_s: f64,
    },
    Jump {
        axis: usize,
        size: f64,
    },
    Ring {
        frequency_hz: f64,
        damping_percent: f64,
    },
    Calibration {
        gauge: usize,
        loads: Vec<f64>,
    },
    /// Only the bounds and the blame are judged.
    Unjudged,
}

/// A measurement's true value is known to lie between two numbers.
pub struct TrueValue {
    name: &'static str,
    /// Of a measurement that has a case for each axis.
    axis: Option<String>,
    low: f64,
    high: f64,
}

impl TrueValue {
    pub fn between(name: &'static str, low: f64, high: f64) -> Self {
        Self { name, axis: None, low, high }
    }

    pub fn at_least(name: &'static str, low: f64) -> Self {
        Self::between(name, low, f64::INFINITY)
    }

    fn exactly(name: &'static str, value: f64) -> Self {
        Self::between(name, value, value)
    }
}

/// A limit that passes, though it should not.
pub struct FalsePass {
    /// For the suite file.
    pub line: String,
    story: String,
}

impl fmt::Display for FalsePass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, and `{}` passes", self.story, self.line)
    }
}

pub fn false_pass(step: &Step, truth: &TrueValue) -> Option<FalsePass> {
    // A model that does not fit gives no figure of a data sheet.
    let is_unfit = step.measurement("resistance").is_some_and(|it| it.value.is_none());
    let measurement = step.measurement(truth.name);
    assert!(measurement.is_some() || is_unfit, "no {}", truth.name);
    let measurement = measurement?;
    let is_own =
        |name: &str| truth.axis.as_ref().is_none_or(|it| name.split(',').next() == Some(it));
    let cases = measurement.cases.iter().filter(|case| is_own(&case.name));
    let has_own = truth.axis.is_some() && cases.clone().next().is_some();
    let whole = measurement.value.zip(measurement.uncertainty).filter(|_| !has_own);
    let stated = cases.map(|case| case.value.zip(case.uncertainty)).chain([whole]).flatten();
    // The statement that comes nearest to the truth is the one that speaks of it.
    let miss = |(value, _): &(f64, f64)| (value - truth.low).abs();
    let (value, width) = stated.min_by(|a, b| miss(a).total_cmp(&miss(b)))?;
    let sides = [
        ("max", truth.low, truth.low - 2.0 * width),
        ("min", truth.high, truth.high + 2.0 * width),
    ];
    sides.into_iter().filter(|(.., limit)| limit.is_finite()).find_map(
        |(side, true_value, limit)| {
            let mut limited = measurement.clone();
            *(if side == "max" { &mut limited.max } else { &mut limited.min }) = Some(limit);
            let (name, unit) = (truth.name, &measurement.unit);
            (limited.judge(Rule::Guarded) == Verdict::Pass).then(|| FalsePass {
                line: format!("limits.{name} = {{ {side} = \"{limit:.6e} {unit}\" }}"),
                story: format!(
                    "{} {name} is {value:.4e} ± {width:.1e}, and truly {true_value:.4e}",
                    step.procedure
                ),
            })
        },
    )
}

fn data_sheet(motor: &Motor, volts: f64) -> [TrueValue; 4] {
    let stall_torque = motor.per_amp * volts / motor.ohm - motor.coulomb;
    let speed = stall_torque / (motor.per_amp * motor.per_amp / motor.ohm + motor.viscous);
    [
        TrueValue::exactly("stall_current", volts / motor.ohm),
        TrueValue::exactly("stall_torque", stall_torque),
        TrueValue::exactly("no_load_speed", speed),
        TrueValue::exactly("no_load_current", (volts - motor.per_amp * speed) / motor.ohm),
    ]
}

/// The true values of a step that ran to its end.
pub fn truths(case: &Case, rig: &Rig, index: usize, seen: &StepMotions) -> Vec<TrueValue> {
    // No sensor shows lost counts, unless a reference encoder does.
    let miscounts =
        |axis: usize| case.struck_s("encoder-lost-counts", &rig.axes[axis].name) < seen.ended_s;
    let is_unseen = |axis: usize| miscounts(axis) && rig.axes[axis].reference_per_count.is_none();
    let is_supply_read =
        rig.homes().any(|home| rig.wiring(home).is_ok_and(|it| it.supply_range_v().is_some()));
    let sags_unseen = !is_supply_read && case.struck_s("supply-sag", "supply") < seen.ended_s;
    let all_axes = || 0..rig.axes.len();
    match &case.steps[index].kind {
        Kind::Identify { axis, .. } | Kind::Sweep { axis } | Kind::Jump { axis, .. }
            if miscounts(*axis) =>
        {
            Vec::new()
        }
        // The manual's blind spot: nothing reads a supply that is far off.
        Kind::Identify { .. } | Kind::Sweep { .. } | Kind::CheckMotors if sags_unseen => Vec::new(),
        Kind::Track { axis: Some(axis), .. } | Kind::Positioning { axis, .. }
            if is_unseen(*axis) =>
        {
            Vec::new()
        }
        Kind::Track { axis: None, .. } | Kind::Pose { .. } if all_axes().any(is_unseen) => {
            Vec::new()
        }
        Kind::CheckMotors if all_axes().any(miscounts) => Vec::new(),
        Kind::Identify { axis, .. } | Kind::Sweep { axis } => {
            let constants = |motor: Motor| {
                [
                    TrueValue::exactly("resistance", motor.ohm),
                    TrueValue::exactly("torque_constant", motor.per_amp),
                    TrueValue::exactly("inertia", motor.inertia),
                    TrueValue::exactly("viscous_friction", motor.viscous),
                    TrueValue::exactly("coulomb_friction", motor.coulomb),
                ]
            };
            let motors = motors_during(case, *axis, &seen.drives_s);
            let mut truths: Vec<_> = motors.iter().copied().flat_map(constants).collect();
            if rig.axes[*axis].travel.is_none() && rig.axes[*axis].motion == Motion::Turns {
                truths.extend(
                    motors.iter().flat_map(|motor| {
                        data_sheet(motor, rig.supply_v - case.axes[*axis].brush_v)
                    }),
                );
            }
            // A step in one direction gives that direction's friction.
            let (share, efficiency) =
                (case.axes[*axis].asymmetry.abs() / 2.0, case.axes[*axis].efficiency);
            for truth in &mut truths {
                let [least, most] = match truth.name {
                    "coulomb_friction" | "no_load_current" => [1.0 - share, 1.0 + share],
                    "stall_torque" => [efficiency; 2],
                    // Through a gear that loses, a load is heavier to speed up and lighter to slow down.
                    "inertia" if rig.axes[*axis].travel.is_some() => {
                        [efficiency, efficiency.recip()]
                            .map(|times| 1.0 + MOST_LOAD_SHARE * (times - 1.0))
                    }
                    _ => [1.0; 2],
                };
                (truth.low, truth.high) = (least * truth.low, most * truth.high);
            }
            // With one repeat at each voltage, friction that changes between them passes for viscous.
            let changed_s = case.struck_s("high-friction", &rig.axes[*axis].name);
            if matches!(case.steps[index].kind, Kind::Identify { repeats: 1, .. })
                && (seen.began_s..seen.ended_s).contains(&changed_s)
            {
                truths.retain(|truth| {
                    !truth.name.ends_with("friction") && !truth.name.starts_with("no_load")
                });
            }
            truths
        }
        Kind::CheckMotors => {
            let passes_s: Vec<_> =
                seen.paths[1..].iter().map(|path| [path.began_s, path.ended_s]).collect();
            let errors = |axis: usize| {
                let nominal = case.axes[axis].nominal;
                motors_during(case, axis, &passes_s).into_iter().flat_map(move |motor| {
                    [
                        TrueValue::exactly(
                            "resistance_error",
                            100.0 * (motor.ohm / nominal.ohm - 1.0),
                        ),
                        TrueValue::exactly(
                            "torque_constant_error",
                            100.0 * (motor.per_amp / nominal.per_amp - 1.0),
                        ),
                    ]
                })
            };
            let named = |axis: usize| {
                errors(axis)
                    .map(move |it| TrueValue { axis: Some(rig.axes[axis].name.clone()), ..it })
            };
            all_axes().flat_map(named).collect()
        }
        Kind::Track { axis, ticks } => {
            let is_pass = |path: &&Path| path.planned_ticks() == *ticks && path.waited_s > PAUSE_S;
            seen.paths.iter().filter(is_pass).flat_map(|pass| tracking(rig, *axis, pass)).collect()
        }
        Kind::Positioning { axis, dwell_s } => reversals(*axis, *dwell_s, seen),
        Kind::Pose { dwell_s } => {
            let miss = |path: &Path| {
                let reached = tool_m(rig, None, &reading(path, *dwell_s)?);
                let wanted = tool_m(rig, None, &wanted_at(rig, path, path.knots.len() - 1));
                let largest_m = (0..3).map(|k| (reached[k] - wanted[k]).abs()).fold(0.0, f64::max);
                Some(TrueValue::at_least("largest_axis_error", largest_m))
            };
            seen.paths[1..].iter().filter_map(miss).collect()
        }
        Kind::Jump { axis, size } => {
            let overshoot = |jump: &Path| {
                let to = jump.wanted(0, *axis).unwrap();
                let beyond =
                    jump.ticks.iter().map(|tick| (tick.motor_positions[*axis] - to) / size);
                TrueValue::at_least("overshoot", 100.0 * beyond.fold(0.0, f64::max))
            };
            seen.paths.iter().filter(|path| path.knots[0].ticks == 0).map(overshoot).collect()
        }
        Kind::Ring { frequency_hz, damping_percent } => vec![
            TrueValue::exactly("frequency", *frequency_hz),
            TrueValue::exactly("damping_ratio", *damping_percent),
        ],
        Kind::Calibration { gauge, loads } => {
            case.gauges[*gauge].truths(case, loads, [seen.began_s, seen.ended_s])
        }
        Kind::Unjudged => Vec::new(),
    }
}

/// Each state in which a motor was for the whole of a repeat.
fn motors_during(case: &Case, axis: usize, repeats_s: &[[f64; 2]]) -> Vec<Motor> {
    let drawn = &case.axes[axis];
    let shares = |time_s: f64| {
        [("high-resistance", 1.0), ("weak-magnet", -1.0), ("high-friction", 1.0)].map(
            |(name, sign)| {
                let struck =
                    case.faults_of(name, &drawn.name).filter(|fault| fault.start_s <= time_s);
                struck.map(|fault| 1.0 + sign * fault.size / 100.0).product::<f64>()
            },
        )
    };
    let whole = repeats_s.iter().filter(|[from_s, to_s]| shares(*from_s) == shares(*to_s));
    let mut states: Vec<_> = whole.map(|[from_s, _]| shares(*from_s)).collect();
    states.dedup();
    let worn = |[resistance, constant, friction]: [f64; 3]| Motor {
        ohm: drawn.unit.ohm * resistance,
        per_amp: drawn.unit.per_amp * constant,
        viscous: drawn.unit.viscous * friction,
        coulomb: drawn.unit.coulomb * friction,
        ..drawn.unit
    };
    states.into_iter().map(worn).collect()
}

/// One axis's position as a point, or else the tool's.
fn tool_m(rig: &Rig, axis: Option<usize>, at: &[f64]) -> [f64; 3] {
    let flat = |[x, y]: [f64; 2]| [x, y, 0.0];
    match (axis, &rig.mechanism) {
        (Some(axis), _) => [at[axis], 0.0, 0.0],
        (_, Some(Mechanism::ParallelogramArm(own))) => {
            own.arm.forward(joints_from_motors([at[0], at[1], at[2]]))
        }
        (_, Some(Mechanism::FiveBar(own))) => {
            flat(own.bars.forward([at[0], at[1]], own.assembly).unwrap().tool_m)
        }
        (_, Some(Mechanism::SerialChain(own))) => own.chain.forward(at).unwrap().position_m,
        (_, Some(Mechanism::RedundantPlanar(own))) => {
            flat(own.planar.pose([at[0], at[1], at[2], at[3]]).unwrap().pose.position_m)
        }
        _ => panic!("the rig has no tool"),
    }
}

fn wanted_at(rig: &Rig, path: &Path, knot: usize) -> Vec<f64> {
    (0..rig.axes.len()).map(|axis| path.wanted(knot, axis).unwrap_or(0.0)).collect()
}

/// The errors at the knots, where the wanted position is known without the controller's cubics.
fn tracking(rig: &Rig, axis: Option<usize>, pass: &Path) -> Vec<TrueValue> {
    let knot_ticks = u32::from(pass.knots[0].ticks);
    let at_knots = pass.ticks.iter().filter(|tick| tick.count > 0 && tick.count % knot_ticks == 0);
    let error = |tick: &Tick| {
        let wanted = wanted_at(rig, pass, (tick.count / knot_ticks) as usize - 1);
        let (wanted, reached) = (tool_m(rig, axis, &wanted), tool_m(rig, axis, &tick.positions));
        (0..3).map(|k| (wanted[k] - reached[k]).powi(2)).sum::<f64>().sqrt()
    };
    let errors: Vec<f64> = at_knots.map(error).collect();
    let rms = (errors.iter().map(|error| error * error).sum::<f64>() / errors.len() as f64).sqrt();
    let currents_a = pass.ticks.iter().flat_map(|tick| match axis {
        Some(axis) => &tick.currents_a[axis..=axis],
        None => &tick.currents_a[..],
    });
    vec![
        TrueValue::at_least("max_error", errors.iter().copied().fold(0.0, f64::max)),
        // The knots are a sample of the ticks, and their RMS may be off by this much.
        TrueValue::at_least("rms_error", rms * (1.0 - 2.0 / (errors.len() as f64).sqrt())),
        TrueValue::at_least(
            "peak_current",
            currents_a.fold(0.0, |most, amps| amps.abs().max(most)),
        ),
    ]
}

/// The mean true positions while the bench read them, if it dwelt after this path.
fn reading(path: &Path, dwell_s: f64) -> Option<Vec<f64>> {
    // The bench notices the path's end, and then the dwell's, at its next poll.
    let from = (dwell_s * 1e3) as u32 + 10;
    let read: Vec<_> =
        path.rest.iter().filter(|it| (from..from + READING_TICKS).contains(&it.count)).collect();
    let mean = |axis| read.iter().map(|tick| tick.positions[axis]).sum::<f64>() / read.len() as f64;
    Some((0..read.first()?.positions.len()).map(mean).collect())
}

fn reversals(axis: usize, dwell_s: f64, seen: &StepMotions) -> Vec<TrueValue> {
    let end = |path: &Path| path.wanted(path.knots.len() - 1, axis).unwrap();
    let visit = |pair: &[Path]| {
        Some((end(&pair[1]), end(&pair[1]) > end(&pair[0]), reading(&pair[1], dwell_s)?[axis]))
    };
    let visits: Vec<_> = seen.paths.windows(2).filter_map(visit).collect();
    let mean = |target: f64, is_forward: bool| {
        let reached =
            visits.iter().filter(|it| it.0 == target && it.1 == is_forward).map(|it| it.2);
        reached.clone().sum::<f64>() / reached.count() as f64
    };
    let reversals =
        visits.iter().map(|(target, ..)| (mean(*target, true) - mean(*target, false)).abs());
    vec![TrueValue::at_least("reversal", reversals.fold(0.0, f64::max))]
}
