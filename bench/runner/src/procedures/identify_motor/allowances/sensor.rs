//! The lines that come from the current sensor: its zero, its lag, and the moment of its samples.

use twinbench_analysis::Estimate;
use twinbench_analysis::motor::Identification;
use twinbench_analysis::uncertainty::Contribution;
use twinbench_protocol::config::MonitorChip;

use super::widen;
use crate::machine::span;

/// On average, an INA219's reading is of a current this long ago. An INA226 converts more often.
const INA219_AGE_S: f64 = 0.8e-3;
const INA226_AGE_S: f64 = 0.6e-3;
/// The share of that age, over the time constant, by which K is off beside a drop.
const MONITOR_DROP_SHARE: f64 = 0.075;
/// A drop that the fit did not find there may be hidden by this many times as much.
const HIDDEN_DROP_TIMES: f64 = 2.5;
/// It makes L / R seem longer by about the square of the age, over this time.
const MONITOR_RISE_S: f64 = 4.4e-3;
/// The inertia rests on the current's area, which a lag leaves, so it is off by less than R.
const MONITOR_INERTIA_SHARE: f64 = 0.6;
/// How far a declared filter's time constant is off, as a share.
const FILTER_SHARE: f64 = 0.06;
const BENT_RISE_S: f64 = 0.28e-3;
/// How far the mean of the firmware's two samples is taken to be from the middle of the ripple.
const SAMPLING_ERROR_S: f64 = 0.2e-6;
/// The share of that error that the dry friction gets. The fitted zero takes up the rest.
const RIPPLE_IN_FRICTION: f64 = 0.75;
pub const RIPPLE: &str = "the current's ripple";
/// The least L / R that the samples resolve, and that a monitor's conversions do.
const SHORTEST_RISE_S: f64 = 0.25e-3;
const MONITOR_SHORTEST_RISE_S: f64 = 0.8e-3;

/// Coulomb friction and the current sensor's zero trade against each other, and a coarse encoder can
/// pull the fitted zero away from what the sensor read at rest.
/// With voltages of both signs, the zero also tilts the line through their currents. If each has its
/// opposite, it acts only as a difference between the directions.
/// The ripple moves the fitted zero too, by up to `ripple_nm`, for which [`for_ripple`] has allowed.
pub fn for_zero(found: &mut Identification, at_rest_a: &[f64], voltages_v: &[f64], ripple_nm: f64) {
    let at_rest = Estimate::mean_of(at_rest_a);
    if let [Some(read_a), Some(fitted_a), Some(constant)] =
        [&at_rest, &found.current_offset, &found.torque_constant].map(Estimate::value)
    {
        let apart = (constant * (fitted_a - read_a)).abs() - ripple_nm;
        let line = Contribution::normal("current zero", apart.max(0.0), f64::INFINITY);
        if voltages_v.iter().all(|volts| voltages_v.contains(&-volts)) {
            if let Some(sheet) = &mut found.sheet {
                // The truth is between the two zeros.
                let sd =
                    200.0 * (line.sd / 2.0) / sheet.stall_torque.value().unwrap_or(f64::INFINITY);
                let line = Contribution::normal("current zero", sd, f64::INFINITY);
                sheet.direction_difference = sheet.direction_difference.clone().with(line);
            }
            return;
        }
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

pub fn monitor_age_s(chip: MonitorChip) -> f64 {
    if chip == MonitorChip::Ina226 { INA226_AGE_S } else { INA219_AGE_S }
}

/// A current that is read late seems to lead the back-EMF by less, as a lower resistance would make it.
pub fn for_monitor(found: &mut Identification, age_s: f64, is_lag_fitted: bool, peak_v: f64) {
    let Some(time_constant_s) = found.time_constant.value() else { return };
    // A fitted lag leaves the part of the age that changes from reading to reading.
    let share = age_s / time_constant_s / if is_lag_fitted { 6.0 } else { 2.0 };
    let source = "the monitor's conversion time";
    widen(&mut [&mut found.resistance, &mut found.resistance_at_20c], source, share);
    widen(&mut [&mut found.inertia], source, MONITOR_INERTIA_SHARE * share);
    let line = |sd| Contribution::normal(source, sd, f64::INFINITY);
    let sd = age_s * age_s / MONITOR_RISE_S * found.resistance.value().unwrap_or(0.0);
    found.inductance = found.inductance.clone().with(line(sd));
    // A drop is told from the back-EMF by the first few samples of each start.
    if let Some(drop_v) = found.voltage_drop.value() {
        let times = if drop_v == 0.0 { HIDDEN_DROP_TIMES } else { 1.0 };
        let share = times * MONITOR_DROP_SHARE * age_s / time_constant_s;
        widen(&mut [&mut found.torque_constant], source, share);
        found.voltage_drop = found.voltage_drop.clone().with(line(share * peak_v));
    }
}

/// A current that has risen before its first sample shows only that sample's timing.
pub fn for_quick_winding(found: &mut Identification, is_monitor: bool, filter_s: f64) {
    let Some((henry, ohm)) = found.inductance.value().zip(found.resistance.value()) else { return };
    if henry / ohm < if is_monitor { MONITOR_SHORTEST_RISE_S } else { SHORTEST_RISE_S } {
        found.inductance =
            Estimate::undetermined("the current rises within a sample; use an LCR meter");
    } else if filter_s > 0.0 {
        found.inductance =
            Estimate::undetermined("the current sensor's filter hides it; use an LCR meter");
    }
}

/// What is left of a declared filter, or taken off too much, acts as a monitor's age does.
pub fn for_filter(found: &mut Identification, filter_s: f64) {
    let Some(time_constant_s) = found.time_constant.value() else { return };
    // Undoing it also bends the first rise of the current, which matters more to the inertia.
    let (left_s, bent_s) = (FILTER_SHARE * filter_s, (filter_s / 2.0).min(BENT_RISE_S));
    let share = |bent_s: f64| libm::hypot(left_s, bent_s) / time_constant_s;
    let source = "the sensor's filter";
    widen(&mut [&mut found.resistance, &mut found.resistance_at_20c], source, share(bent_s / 2.0));
    widen(&mut [&mut found.inertia], source, share(bent_s));
}

/// A sample that misses the middle of the ripple is off by an amount that falls to none at full duty.
/// Returns the largest torque that this stands for.
pub fn for_ripple(found: &mut Identification, [least_h, most_h]: [f64; 2], supply_v: f64) -> f64 {
    let Some(per_amp) = found.torque_constant.value() else { return 0.0 };
    let torque = per_amp * supply_v * SAMPLING_ERROR_S / ((least_h + most_h) / 2.0);
    let line = |tolerance| Contribution::rectangular(RIPPLE, tolerance);
    found.coulomb_friction = found.coulomb_friction.clone().with(line(RIPPLE_IN_FRICTION * torque));
    found.viscous_friction = found.viscous_friction.clone().with(line(torque * per_amp / supply_v));
    torque
}
