//! Lines for the budgets, for what the bench knows of its own rig and the fit does not.

mod sensor;

pub use sensor::{
    RIPPLE, for_filter, for_monitor, for_quick_winding, for_ripple, for_zero, monitor_age_s,
};
use twinbench_analysis::Estimate;
use twinbench_analysis::motor::{Identification, Motion, Recording};
use twinbench_analysis::regression::regress;
use twinbench_analysis::uncertainty::Contribution;
use twinbench_files::rig::Axis;
use twinbench_protocol::TICK_US;

/// How far the two directions' dry frictions usually differ, as a share of their mean.
const USUAL_ASYMMETRY: f64 = 0.1;
/// How far static friction may exceed the dry friction with no sign of it in a ramp, as a share.
const HIDDEN_STATIC_SHARE: f64 = 0.1;
/// Of the supply, at the brushes.
const USUAL_DROP_SHARE: f64 = 0.03;
const UNEVEN_DROP_SHARE: f64 = 0.04;
/// What R is off by in a sweep, if a count in a tick stands for as much back-EMF as the nudge.
const COARSE_SHARE: f64 = 0.01;
/// What knocks put R off by, for a motor whose time constant is one tick.
const KNOCK_SHARE: f64 = 0.2;
/// With a larger deviation, an interval is too lopsided to state as a ±.
pub const VAGUE_SHARE: f64 = 0.2;
/// With this deviation, an interval reaches zero.
const MOST_DOUBT_SHARE: f64 = 0.5;
pub const TICK_S: f64 = TICK_US as f64 * 1e-6;
/// The score is of speeds over this many ticks.
const SCORED_TICKS: f64 = 10.0;
const OVERLAP_TIMES: f64 = 3.0;
/// Over this many samples, a chirp leaves little and the load moves with its motor.
const SLOW_TICKS: usize = 100;
/// A drive shows the resistance well if it draws this share of the stall current at its voltage.
const STRONG_DRIVE: f64 = 0.4;
/// The share of the voltage that the model may miss, at the moment when a shaft breaks free.
const UNMODELLED_SHARE: f64 = 0.015;

/// The supply is read once a tick, but it sags along with the current, within the tick. That bends
/// the first few samples of each step, which is where L and the delay are read from.
pub fn for_sag(found: &mut Identification, supply_v: &[f64]) {
    let [Some(ohm), Some(henry)] = [&found.resistance, &found.inductance].map(Estimate::value)
    else {
        return;
    };
    let mean_v = supply_v.iter().sum::<f64>() / supply_v.len() as f64;
    let sag = 1.0 - supply_v.iter().copied().fold(mean_v, f64::min) / mean_v;
    // How much of its rise the current makes in a tick.
    let rise = (TICK_S * ohm / henry).min(2.0);
    // These are the errors' usual sizes, not their bounds.
    let line = |sd| Contribution::normal("supply between samples", sd, f64::INFINITY);
    found.inductance = found.inductance.clone().with(line(henry * sag * rise * rise / 3.0));
    found.delay = found.delay.clone().with(line(TICK_S * sag * rise / 4.0));
    // The score is of the residuals against the speed's own swing, and a sag changes that swing.
    let unexplained = found.fit.value().map_or(0.0, |fit| 100.0 - fit);
    found.fit = found.fit.clone().with(Contribution::rectangular("supply sag", unexplained * sag));
}

/// At a steady speed, what the encoder's rounding takes from the score depends on how near that speed
/// is to a whole number of counts.
pub fn for_rounded_counts(found: &mut Identification, per_count: f64) {
    let speeds = found.traces.iter().flat_map(|trace| &trace.fitted_speed).copied();
    let swing = Estimate::sd_of(&Vec::from_iter(speeds)).value();
    let Some((fit, swing)) = found.fit.value().zip(swing) else { return };
    // Of the difference of two rounded counts.
    let rounding = 100.0 * per_count / 6_f64.sqrt() / (SCORED_TICKS * TICK_S) / swing;
    let line = Contribution::rectangular("the encoder's steps", rounding.min(100.0 - fit) / 2.0);
    found.fit = found.fit.clone().with(line);
}

/// One voltage each way cannot tell friction that differs by direction from viscous friction.
pub fn for_lone_directions(found: &mut Identification, voltages_v: &[f64], rated_v: Option<f64>) {
    let (&[first_v, second_v], Some(per_amp), Some(coulomb)) =
        (voltages_v, found.torque_constant.value(), found.coulomb_friction.value())
    else {
        return;
    };
    if first_v * second_v > 0.0 || first_v == -second_v {
        return;
    }
    let fitted = found.friction_difference.value().unwrap_or(0.0);
    let (source, mean_v) = ("friction by direction", (first_v - second_v).abs() / 2.0);
    // The difference may have moved much of the dry friction into the viscous one.
    let viscous = found.viscous_friction.value().unwrap_or(0.0).max(0.0) * mean_v / per_amp;
    let most_dry = coulomb + viscous / 2.0;
    let per_volt = libm::hypot(fitted, USUAL_ASYMMETRY * most_dry) / (first_v + second_v).abs();
    let line = |sd| Contribution::normal(source, sd, f64::INFINITY);
    found.viscous_friction = found.viscous_friction.clone().with(line(per_volt * per_amp));
    found.coulomb_friction = found.coulomb_friction.clone().with(line(per_volt * mean_v));
    // The friction is right only at those two speeds, and so wrong during a start and at the rated voltage.
    let Some(ohm) = found.resistance.value() else { return };
    let stall_share = per_volt * ohm / per_amp;
    widen(&mut [&mut found.inertia], source, stall_share);
    if let Some((sheet, rated_v)) = found.sheet.as_mut().zip(rated_v) {
        widen(&mut [&mut sheet.no_load_speed], source, stall_share * (1.0 - mean_v / rated_v));
    }
}

fn widen(estimates: &mut [&mut Estimate], source: &str, share: f64) {
    for estimate in estimates {
        let sd = share * estimate.value().unwrap_or(0.0);
        **estimate = estimate.clone().with(Contribution::normal(source, sd, f64::INFINITY));
    }
}

/// The brushes' drop is not quite constant, and the fit takes what it lacks from the winding and the back-EMF.
pub fn for_brushes(found: &mut Identification, bridge_drop_v: f64, peak_v: f64) {
    let Some(drop_v) = found.voltage_drop.value().filter(|volts| *volts > bridge_drop_v) else {
        return;
    };
    let (source, sd_v) = ("an uneven drop", UNEVEN_DROP_SHARE * (drop_v - bridge_drop_v));
    widen(&mut [&mut found.voltage_drop], source, sd_v / drop_v);
    let share = sd_v / (peak_v - drop_v);
    let Identification { resistance, resistance_at_20c, inductance, .. } = found;
    widen(&mut [resistance, resistance_at_20c, inductance], source, 2.0 * share);
    widen(&mut [&mut found.torque_constant, &mut found.inertia], source, share);
    // It sets in with the current, and so bends the first samples as a sag does.
    let rise = found
        .resistance
        .value()
        .zip(found.inductance.value())
        .map_or(0.0, |(ohm, henry)| (TICK_S * ohm / henry).min(2.0));
    widen(&mut [&mut found.inductance], "the drop between samples", drop_v / peak_v * rise / 10.0);
    found.sheet.iter_mut().for_each(|sheet| widen(&mut [&mut sheet.no_load_speed], source, share));
}

/// With one repeat, a change in the motor between two voltages passes for a drop. It leaves only
/// inrushes that disagree on the resistance, by about the share that changed: `disagreement`.
pub fn for_single_repeats(found: &mut Identification, disagreement: f64) {
    if found.voltage_drop.value().is_none_or(|volts| volts == 0.0) {
        return;
    }
    let source = "a change between voltages";
    let Identification { resistance, resistance_at_20c, torque_constant, inertia, gain, .. } =
        found;
    widen(
        &mut [resistance, resistance_at_20c, torque_constant, inertia, gain],
        source,
        disagreement,
    );
    found.sheet.iter_mut().for_each(|it| widen(&mut [&mut it.no_load_speed], source, disagreement));
}

/// A shaft that is ahead of the fit by a share of its time constant has put R high by that share.
pub fn for_lead(found: &mut Identification, share: f64) {
    let Identification { resistance, resistance_at_20c, time_constant, .. } = found;
    widen(&mut [resistance, resistance_at_20c, time_constant], "the shaft's lead", share);
}

/// Under a weight the fit has no drop, and takes a usual one for resistance and back-EMF.
pub fn for_unfitted_drop(
    found: &mut Identification,
    bridge_drop_v: f64,
    supply_v: f64,
    peak_v: f64,
) {
    let share = (USUAL_DROP_SHARE * supply_v + bridge_drop_v) / peak_v;
    let Identification {
        resistance,
        resistance_at_20c,
        torque_constant,
        inertia,
        viscous_friction,
        coulomb_friction,
        ..
    } = found;
    widen(
        &mut [
            resistance,
            resistance_at_20c,
            torque_constant,
            inertia,
            viscous_friction,
            coulomb_friction,
        ],
        "a drop",
        share,
    );
}

/// A pulse ends before its speed is steady, so viscous friction takes up any error in the rise's shape.
pub fn for_short_pulses(found: &mut Identification) {
    let Some((per_amp, ohm)) = found.torque_constant.value().zip(found.resistance.value()) else {
        return;
    };
    let sd = UNMODELLED_SHARE * per_amp * per_amp / ohm;
    let line = Contribution::normal("no steady speed", sd, f64::INFINITY);
    found.viscous_friction = found.viscous_friction.clone().with(line);
}

/// A servo turns each step of a coarse encoder into a voltage, which the fit then ties to that step.
pub fn for_coarse_counts(found: &mut Identification, axis: &Axis) {
    let Some(constant) = found.torque_constant.value() else { return };
    let step_v = constant * axis.per_count.abs() / TICK_S;
    let Identification { resistance, resistance_at_20c, inertia, .. } = found;
    let share = COARSE_SHARE * step_v / axis.nudge_v;
    widen(&mut [resistance, resistance_at_20c, inertia], "the encoder's steps", share);
}

/// A slow ramp draws little current, so R·i is a small part of the voltage and takes up its errors.
pub fn for_weak_drive(found: &mut Identification, peak_v: f64) {
    let currents_a = found.traces.iter().flat_map(|trace| &trace.fitted_current_a);
    let peak_a = currents_a.fold(0.0, |most_a, amps| amps.abs().max(most_a));
    let drive = found.resistance.value().unwrap_or(f64::INFINITY) * peak_a / peak_v;
    if drive >= STRONG_DRIVE {
        return;
    }
    let (source, share) = ("little current", UNMODELLED_SHARE * (1.0 / drive - 1.0 / STRONG_DRIVE));
    widen(&mut [&mut found.resistance, &mut found.resistance_at_20c], source, share);
    let Identification { torque_constant, inertia, viscous_friction, coulomb_friction, .. } = found;
    widen(
        &mut [torque_constant, inertia, viscous_friction, coulomb_friction],
        source,
        share * drive,
    );
}

/// A ramp shows little but the sum of the delay and the time constant, and its steady acceleration
/// draws current as dry friction does.
pub fn for_ramp(found: &mut Identification, duration_s: f64, peak_v: f64) {
    let [Some(delay_s), Some(time_constant_s), Some(inertia)] =
        [&found.delay, &found.time_constant, &found.inertia].map(Estimate::value)
    else {
        return;
    };
    let (source, share) = ("delay or inertia", delay_s / time_constant_s);
    widen(&mut [&mut found.inertia, &mut found.time_constant], source, share);
    if let Some(drop_v) = found.voltage_drop.value().filter(|volts| *volts != 0.0) {
        // R then rests on the little current that flows until the shaft breaks free, and J rests on R.
        let ohmic_v = found.friction_voltage.value().map_or(0.0, |volts| volts - drop_v);
        let share = (UNMODELLED_SHARE * peak_v / ohmic_v.abs()).min(MOST_DOUBT_SHARE);
        let Identification { resistance, resistance_at_20c, inertia, time_constant, .. } = found;
        widen(
            &mut [resistance, resistance_at_20c, inertia, time_constant],
            "drop or resistance",
            share,
        );
    }
    let speeds = found.traces.iter().flat_map(|trace| &trace.fitted_speed);
    let rate = speeds.fold(0.0, |top, speed| speed.abs().max(top)) / duration_s;
    let line = |sd| Contribution::normal(source, sd, f64::INFINITY);
    found.coulomb_friction = found.coulomb_friction.clone().with(line(share * inertia * rate));
    found.delay = found.delay.clone().with(line(delay_s));
    // A shaft that breaks free with torque to spare catches up with the ramp as a lighter one would.
    let spare = HIDDEN_STATIC_SHARE * found.coulomb_friction.value().unwrap_or(0.0);
    let share = (spare / (inertia * rate)).min(MOST_DOUBT_SHARE);
    widen(&mut [&mut found.inertia, &mut found.time_constant], "static friction", share);
}

/// Where a ramp leaves the inertia vague, the truth may be several times the fitted value.
pub fn for_vague_ramp(found: &mut Identification) {
    if found.inertia.sd().zip(found.inertia.value()).is_some_and(|(sd, it)| sd > VAGUE_SHARE * it) {
        found.inertia = Estimate::undetermined("a ramp this slow does not show it; use steps");
        found.time_constant = found.inertia.clone();
    }
}

/// A chirp may shake the motor within the gear's play, and so leave the load out of the inertia, or
/// take its knocks for friction.
/// The sweep's slow accelerations carry the load along, so they bound the doubt.
pub fn for_play(found: &mut Identification, recordings: &[Recording<'_>], slides: bool) {
    let Some(constant) = found.torque_constant.value() else { return };
    let rows: Vec<_> = recordings.iter().flat_map(slow_rows).collect();
    let slow = if slides {
        let level = |&([rate, speed, way, one, ..], amps): &([f64; 6], f64)| {
            ([rate, speed, way, one], amps)
        };
        regress(&Vec::from_iter(rows.iter().map(level))).map(|[j, b, tc, _]| [j, b, tc])
    } else {
        regress(&rows).map(|[j, b, tc, ..]| [j, b, tc])
    };
    if let Ok(slow) = slow {
        let apart = |fitted: &Estimate, slow: &Estimate| {
            let (own, slow, sd) = (fitted.value()?, slow.value()?, slow.sd()?);
            // The rows overlap, so the regression understates its own scatter.
            Some(libm::hypot(constant * slow - own, OVERLAP_TIMES * constant * sd))
        };
        let fitted = [&mut found.inertia, &mut found.viscous_friction, &mut found.coulomb_friction];
        let [inertia, viscous, dry] = [0, 1, 2].map(|it| apart(fitted[it], &slow[it]));
        // Shaking turns dry friction into viscous, also in the slow rows. Only their sum is sure.
        let speed = rows.iter().map(|(terms, _)| terms[1].abs()).sum::<f64>() / rows.len() as f64;
        let dry = dry.map(|dry| dry.max(speed * viscous.unwrap_or(0.0)));
        for (fitted, apart) in fitted.into_iter().zip([inertia, viscous, dry]) {
            let line = apart.map(|it| Contribution::rectangular("the load behind the play", it));
            *fitted = line.into_iter().fold(fitted.clone(), Estimate::with);
        }
    }
    // The load knocks between two samples, which matters as far as the motor is quick.
    let ticks = found.time_constant.value().map_or(f64::INFINITY, |it| it / TICK_S);
    let Identification { resistance, resistance_at_20c, inertia, .. } = found;
    widen(&mut [resistance, resistance_at_20c, inertia], "knocks in the play", KNOCK_SHARE / ticks);
}

/// The acceleration, the speed, its sign, one, and the angle's cosine and sine, with their current.
fn slow_rows(recording: &Recording<'_>) -> Vec<([f64; 6], f64)> {
    let (Motion::Position(at), Some(amps)) = (recording.motion, recording.current_a) else {
        return Vec::new();
    };
    let row = |middle: usize| {
        let [first, last] = [middle - SLOW_TICKS, middle + SLOW_TICKS];
        let speed = |from: usize, to: usize| {
            (at[to] - at[from]) / (recording.time_s[to] - recording.time_s[from])
        };
        let (before, after) = (speed(first, middle), speed(middle, last));
        let half_s = (recording.time_s[last] - recording.time_s[first]) / 2.0;
        // A second difference weighs the acceleration by a triangle, so the current is weighed alike.
        let weighed = (first..last).map(|k| amps[k] * (SLOW_TICKS - k.abs_diff(middle)) as f64);
        let mean_a = weighed.sum::<f64>() / (SLOW_TICKS * SLOW_TICKS) as f64;
        let (sin, cos) = libm::sincos(at[middle]);
        let terms =
            [(after - before) / half_s, (before + after) / 2.0, after.signum(), 1.0, cos, sin];
        // Near a turn the shaft may be sticking.
        (before * after > 0.0 && before.abs().min(after.abs()) > (after - before).abs())
            .then_some((terms, mean_a))
    };
    (SLOW_TICKS..at.len().saturating_sub(SLOW_TICKS))
        .step_by(SLOW_TICKS / 4)
        .filter_map(row)
        .collect()
}
