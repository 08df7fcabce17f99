//! Lines for the budgets, for what the bench knows of its own rig and the fit does not.

use twinbench_analysis::Estimate;
use twinbench_analysis::motor::Identification;
use twinbench_analysis::uncertainty::Contribution;
use twinbench_protocol::TICK_US;

use crate::machine::span;

/// On average, a monitor's reading is of a current this long ago.
const MONITOR_AGE_S: f64 = 0.75e-3;
/// A drive shows the resistance well if it draws this share of the stall current at its voltage.
const STRONG_DRIVE: f64 = 0.4;
/// The share of the voltage that the model may miss, at the moment when a shaft breaks free.
const UNMODELLED_SHARE: f64 = 0.015;

/// The supply is read once a tick, but it sags along with the current, within the tick. That bends
/// the first few samples of each step, which is where L and the delay are read from.
pub fn allow_for_sag(found: &mut Identification, supply_v: &[f64]) {
    let [Some(ohm), Some(henry)] = [&found.resistance, &found.inductance].map(Estimate::value)
    else {
        return;
    };
    let mean_v = supply_v.iter().sum::<f64>() / supply_v.len() as f64;
    let sag = 1.0 - supply_v.iter().copied().fold(mean_v, f64::min) / mean_v;
    let tick_s = f64::from(TICK_US) * 1e-6;
    // How much of its rise the current makes in a tick.
    let rise = (tick_s * ohm / henry).min(2.0);
    // These are the errors' usual sizes, not their bounds.
    let line = |sd| Contribution::normal("supply between samples", sd, f64::INFINITY);
    found.inductance = found.inductance.clone().with(line(henry * sag * rise * rise / 3.0));
    found.delay = found.delay.clone().with(line(tick_s * sag * rise / 4.0));
    // The score is of the residuals against the speed's own swing, and a sag changes that swing.
    let unexplained = found.fit.value().map_or(0.0, |fit| 100.0 - fit);
    found.fit = found.fit.clone().with(Contribution::rectangular("supply sag", unexplained * sag));
}

/// Coulomb friction and the current sensor's zero trade against each other, and a coarse encoder can
/// pull the fitted zero away from what the sensor read at rest.
/// With voltages of both signs, the zero also tilts the line through their currents.
pub fn allow_for_zero(found: &mut Identification, at_rest_a: &[f64], voltages_v: &[f64]) {
    let at_rest = Estimate::mean_of(at_rest_a);
    if let [Some(read_a), Some(fitted_a), Some(constant)] =
        [&at_rest, &found.current_offset, &found.torque_constant].map(Estimate::value)
    {
        let line =
            Contribution::normal("current zero", constant * (fitted_a - read_a), f64::INFINITY);
        let [lowest_v, highest_v] = span(voltages_v.iter().copied());
        let [least_v, most_v] = span(voltages_v.iter().map(|volts| volts.abs()));
        if lowest_v * highest_v < 0.0 && most_v > least_v {
            let sd = 2.0 * line.sd * constant / (most_v - least_v);
            let tilt = Contribution::normal("current zero", sd, f64::INFINITY);
            found.viscous_friction = found.viscous_friction.clone().with(tilt);
        }
        found.coulomb_friction = found.coulomb_friction.clone().with(line);
    }
}

fn widen(estimates: &mut [&mut Estimate], source: &str, share: f64) {
    for estimate in estimates {
        let sd = share * estimate.value().unwrap_or(0.0);
        **estimate = estimate.clone().with(Contribution::normal(source, sd, f64::INFINITY));
    }
}

/// A current that is read late seems to lead the back-EMF by less, as a lower resistance would make it.
pub fn allow_for_monitor(found: &mut Identification) {
    let Some(time_constant_s) = found.time_constant.value() else { return };
    let share = MONITOR_AGE_S / time_constant_s / 2.0;
    let Identification { resistance, resistance_at_20c, inertia, .. } = found;
    widen(&mut [resistance, resistance_at_20c, inertia], "the monitor's conversion time", share);
}

/// A slow ramp draws little current, so R·i is a small part of the voltage and takes up its errors.
pub fn allow_for_weak_drive(found: &mut Identification, peak_v: f64) {
    let currents_a = found.traces.iter().flat_map(|trace| &trace.fitted_current_a);
    let peak_a = currents_a.fold(0.0, |most_a, amps| amps.abs().max(most_a));
    let drive = found.resistance.value().unwrap_or(f64::INFINITY) * peak_a / peak_v;
    if drive >= STRONG_DRIVE {
        return;
    }
    let (source, share) = ("little current", UNMODELLED_SHARE * (1.0 / drive - 1.0 / STRONG_DRIVE));
    widen(&mut [&mut found.resistance, &mut found.resistance_at_20c], source, share);
    let Identification { torque_constant, inertia, viscous_friction, coulomb_friction, .. } = found;
    widen(&mut [torque_constant, inertia, viscous_friction, coulomb_friction], source, share * drive);
}
