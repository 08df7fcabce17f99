//! The voltage at which a shaft at rest starts, by bisection with short pulses each way.
//!
//! A slow ramp would not do: it draws no current below the brushes' drop, and the controller would
//! then probe the silent sensor, and so shake the shaft free.

use std::ops::Range;

use twinbench_analysis::Estimate;
use twinbench_analysis::motor::Identification;
use twinbench_analysis::uncertainty::Contribution;
use twinbench_files::rig::Axis;
use twinbench_records::recording::Trace;
use twinbench_results::{Diagnosis, Step, significant};

use crate::assess::motor::bridge::{dead_time_v, fixed_loss_v};
use crate::assess::{Measurand, hold_each, measure};
use crate::drive::bench::{Bench, Halt, POSITION, VOLTAGE, ramp};
use crate::drive::procedure::Context;
use crate::machine::span;

pub const MEASURAND: Measurand = ("start_voltage", "V");
pub const DURATION_S: f64 = 2.0 * PULSES as f64 * 0.2;
const PULSES: usize = 6;
const PULSE_TICKS: u32 = 60;
const WAYS: [(f64, &str); 2] = [(1.0, "forwards"), (-1.0, "backwards")];
/// A shaft that stands on an edge may give one count without having started.
const STARTED_COUNTS: f64 = 2.0;
/// The friction falls as a shaft starts, which leaves the voltage this share of the work.
const UNAIDED_SHARE: f64 = 0.75;
/// A pulse that varies by this share of the nudge's voltage has a probe on it.
const PROBE_SHARE: f64 = 0.05;
/// The share of the supply by which a sound motor's fitted friction may exceed its start voltage.
const HARMLESS_EXCESS_SHARE: f64 = 0.02;

fn has_started(axis: &Axis, moved: f64) -> bool {
    (moved / axis.per_count).abs().round() >= STARTED_COUNTS
}

/// None if the controller probed the shaft, which it does until it has learnt a large drop.
fn level_v(axis: &Axis, volts: &[f64]) -> Option<f64> {
    let [lowest_v, highest_v] = span(volts.iter().copied().filter(|volts| *volts != 0.0));
    (0.0..PROBE_SHARE * axis.nudge_v)
        .contains(&(highest_v - lowest_v))
        .then(|| (lowest_v + highest_v).abs() / 2.0)
}

/// Each pulse is a part after `last_part`. The nudge has shown that its voltage starts the shaft.
pub fn acquire(bench: &mut Bench<'_, '_>, axis: usize, last_part: usize) -> Result<(), Halt> {
    let (own, mut parts) = (&bench.rig.axes[axis], last_part + 1..);
    for (sign, _) in WAYS {
        let [mut low_v, mut high_v] = [0.0, own.nudge_v];
        for part in parts.by_ref().take(PULSES) {
            let volts = (low_v + high_v) / 2.0;
            bench.rests_soon(axis)?;
            let from = bench.positions(&[axis])?[0];
            let began_us = bench.status().time_us;
            let pulse = ramp([sign * volts; 2], PULSE_TICKS);
            bench
                .in_part(part, |bench| bench.excite(axis, &[pulse], own.max_speed * DURATION_S))?;
            let has_started = has_started(own, bench.positions(&[axis])?[0] - from);
            match level_v(own, &bench.volts_since(axis, began_us)) {
                Some(_) if has_started => high_v = volts,
                Some(_) => low_v = volts,
                None => {}
            }
            bench.come_to_rest(axis)?;
        }
    }
    Ok(())
}

/// How far a pulse may be above the start voltage, and still end before the counts have come.
fn unseen_v(axis: &Axis, found: &Identification) -> Option<f64> {
    let time_s = f64::from(PULSE_TICKS) / 1e3 - found.delay.value().unwrap_or(0.0);
    let time_constant_s = found.time_constant.value()?;
    let per_volt =
        found.gain.value()? * (time_s + time_constant_s * libm::expm1(-time_s / time_constant_s));
    Some(UNAIDED_SHARE * STARTED_COUNTS * axis.per_count.abs() / per_volt)
}

/// Before the bridge: between the highest pulse that moved nothing, and the lowest that did.
fn bracket(
    axis: &Axis,
    trace: &Trace,
    pulses: &[(usize, Range<usize>)],
    unseen_v: f64,
) -> Estimate {
    let [mut low_v, mut high_v] = [0.0_f64, axis.nudge_v];
    for (_, rows) in pulses {
        let [volts, positions] =
            [VOLTAGE, POSITION].map(|it| &trace.signal(&axis.name, it)[rows.clone()]);
        let Some(level_v) = level_v(axis, volts) else { continue };
        let [lowest, highest] = span(positions.iter().copied());
        if has_started(axis, highest - lowest) {
            high_v = high_v.min(level_v);
        } else {
            low_v = low_v.max(level_v - unseen_v);
        }
    }
    let line = Contribution::rectangular("between two pulses", (high_v - low_v) / 2.0);
    Estimate::new((low_v + high_v) / 2.0).with(line)
}

fn at_terminals(whole: &Estimate, axis: &Axis, supply_v: f64, found: &Identification) -> Estimate {
    let (bridge, whole_v) = (&axis.bridge, whole.value().unwrap_or(0.0));
    let fixed_v = fixed_loss_v(bridge, supply_v);
    let ohmic_v = |drop_v: f64, ohm: f64| bridge.resistance_ohm * (whole_v - drop_v).max(0.0) / ohm;
    let (ohmic_v, unknown_v) = match found.resistance.value() {
        Some(ohm) => (ohmic_v(found.voltage_drop.value().unwrap_or(fixed_v), ohm), 0.0),
        // The current is between none and the most that the limits allow.
        None => [ohmic_v(fixed_v, axis.assumed_ohm().max(bridge.resistance_ohm)) / 2.0; 2].into(),
    };
    let doubts_v = [
        ("bridge drop", bridge.tolerance * bridge.drop_v),
        ("dead time", bridge.tolerance * dead_time_v(bridge, supply_v)),
        ("bridge resistance", bridge.tolerance * ohmic_v + unknown_v),
    ];
    let lines = doubts_v.into_iter().map(|(name, volts)| Contribution::rectangular(name, volts));
    lines.fold(whole.shifted(-fixed_v - ohmic_v), Estimate::with)
}

/// A shaft needs at least as much voltage to start as to keep turning. A fit that says otherwise has
/// taken a change between two voltages for friction.
fn doubt_easy_start(starts: &[Estimate], running: &Estimate, supply_v: f64, step: &mut Step) {
    let interval_v = |it: &Estimate| it.value().zip(it.half_width_95());
    let highest_v = starts.iter().filter_map(interval_v).map(|(volts, width)| volts + width);
    let (Some(start_v), Some((running_v, width_v))) =
        (highest_v.reduce(f64::max), interval_v(running))
    else {
        return;
    };
    if running_v - width_v > start_v + HARMLESS_EXCESS_SHARE * supply_v {
        let message = format!(
            "the fit needs {} V to keep the shaft turning, yet it starts below {} V; something changed between the voltages, so look for a loose contact or a slipping part, and run it again",
            significant(running_v, 2),
            significant(start_v, 2),
        );
        step.doubt(Diagnosis::new("repeats-disagree", message));
    }
}

/// The measurement is the higher direction's, and its limits hold for both.
pub fn measure_voltage(
    context: &Context<'_>,
    index: usize,
    trace: &Trace,
    last_part: usize,
    found: &Identification,
    step: &mut Step,
) {
    let axis = &context.rig.axes[index];
    let Some(unseen_v) = unseen_v(axis, found) else { return };
    let pulses = Vec::from_iter(trace.parts().into_iter().filter(|(part, _)| *part > last_part));
    let of_way = |pulses| {
        bracket(axis, trace, pulses, unseen_v)
            .with_relative_tolerance("voltage gain", context.wiring.voltage_tolerance)
    };
    let wholes = Vec::from_iter(pulses.chunks(PULSES).map(of_way));
    doubt_easy_start(&wholes, &found.friction_voltage, context.rig.supply_v, step);
    let each = wholes.iter().map(|whole| at_terminals(whole, axis, context.rig.supply_v, found));
    let each = Vec::from_iter(each);
    let size_v = |it: &&Estimate| it.value().unwrap_or(f64::INFINITY);
    // A run that was stored without these pulses has no such figure.
    let Some(highest) = each.iter().max_by(|a, b| size_v(a).total_cmp(&size_v(b))) else { return };
    measure(step, [MEASURAND], [highest]);
    hold_each(step, MEASURAND.0, WAYS.iter().map(|(_, way)| (*way).to_owned()).zip(&each));
}
