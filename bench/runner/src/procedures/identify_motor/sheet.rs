//! The motor at its own terminals, in a data sheet's terms.

use std::f64::consts::TAU;

use twinbench_analysis::Estimate;
use twinbench_analysis::motor::{Identification, Rating, Sheet};
use twinbench_analysis::uncertainty::Contribution;
use twinbench_files::rig::{Axis, BridgeLosses};
use twinbench_results::{Figure, Step, Stroke, significant};

use super::allowances::{RIPPLE, VAGUE_SHARE};
use crate::assess::motor::bridge::of_winding;
use crate::assess::{Measurand, measure};

pub const MEASURANDS: [Measurand; 5] = [
    ("no_load_speed", "rad/s"),
    ("no_load_current", "A"),
    ("stall_current", "A"),
    ("stall_torque", "N*m"),
    ("direction_difference", "%"),
];
const CURVE_POINTS: u32 = 100;

pub fn rating(axis: &Axis, voltage_v: f64) -> Rating {
    let mut rating = Rating::default();
    rating.voltage_v = voltage_v;
    rating.bridge_resistance_ohm = axis.bridge.resistance_ohm;
    rating.bridge_drop_v = axis.bridge.drop_v;
    rating.bridge_tolerance = axis.bridge.tolerance;
    rating
}

/// Takes the bridge's losses off the figures of the winding and the brushes.
pub fn take_bridge_off(found: &mut Identification, bridge: &BridgeLosses) {
    let whole_ohm = found.resistance.value();
    found.resistance = of_winding(&found.resistance, bridge);
    // Only the winding is copper at the given temperature.
    let to_20c = found
        .resistance_at_20c
        .value()
        .zip(whole_ohm)
        .map_or(1.0, |(at_20c, whole)| at_20c / whole);
    found.resistance_at_20c =
        of_winding(&found.resistance_at_20c.scaled(1.0 / to_20c), bridge).scaled(to_20c);
    let line = Contribution::rectangular("bridge drop", bridge.tolerance * bridge.drop_v);
    found.voltage_drop = found.voltage_drop.shifted(-bridge.drop_v).with(line);
}

/// Gives `figure` the lines that the bench has added to the budget of a constant, `slope` times as large.
/// At the rated voltage there is no ripple.
fn inherit(figure: &Estimate, constant: &Estimate, slope: Option<f64>) -> Estimate {
    let is_new = |line: &&Contribution| {
        line.name != RIPPLE && figure.budget().iter().all(|own| own.name != line.name)
    };
    constant.budget().iter().filter(is_new).fold(figure.clone(), |figure, line| {
        let sd = (line.sd * slope.unwrap_or(0.0)).abs();
        figure.with(Contribution::normal(line.name.clone(), sd, f64::INFINITY))
    })
}

pub fn measure_all(found: &Identification, axis: &Axis, voltage_v: f64, step: &mut Step) {
    let Some(sheet) = &found.sheet else { return };
    let by_resistance = |figure: &Estimate| {
        let slope = figure.value().zip(found.resistance.value()).map(|(own, ohm)| own / ohm);
        let figure = inherit(figure, &found.resistance, slope);
        match figure.sd().zip(figure.value()) {
            Some((sd, value)) if sd > VAGUE_SHARE * value => Estimate::undetermined(
                "the resistance is too uncertain to divide by; use steps, which draw more current",
            ),
            _ => figure,
        }
    };
    let per_newton_metre = found.torque_constant.value().map(f64::recip);
    let no_load_current =
        inherit(&sheet.no_load_current, &found.coulomb_friction, per_newton_metre);
    let before_gear = by_resistance(&sheet.stall_torque);
    let stall_torque = match axis.gear {
        Some(gear) => before_gear
            .scaled(gear.efficiency)
            .with_relative_tolerance("gear efficiency", gear.tolerance),
        None => before_gear,
    };
    let stall_current = by_resistance(&sheet.stall_current);
    measure(
        step,
        MEASURANDS,
        [
            &sheet.no_load_speed,
            &no_load_current,
            &stall_current,
            &stall_torque,
            &sheet.direction_difference,
        ],
    );

    let gear = match axis.gear {
        Some(gear) => {
            format!("allows for a gear efficiency of {} %", significant(100.0 * gear.efficiency, 3))
        }
        None => "is before the gear's losses".to_owned(),
    };
    step.notes.push(format!(
        "The no-load and stall figures follow from the fit, for {} V at the motor's terminals. The stall torque {gear}.",
        significant(voltage_v, 3)
    ));
    step.figures.extend(curves(sheet, &stall_torque, voltage_v));
}

/// Speed, current, power and efficiency against the torque, each as a share of its largest.
fn curves(sheet: &Sheet, stall_torque: &Estimate, voltage_v: f64) -> Option<Figure> {
    let (top_speed, stall_nm) = (sheet.no_load_speed.value()?, stall_torque.value()?);
    let (free_a, stall_a) = (sheet.no_load_current.value()?.max(0.0), sheet.stall_current.value()?);
    let amps = |share: f64| free_a + share * (stall_a - free_a);
    let watts = |share: f64| share * stall_nm * (1.0 - share) * top_speed;
    let curve = |percent: &dyn Fn(f64) -> f64| {
        let shares = (0..=CURVE_POINTS).map(|point| f64::from(point) / f64::from(CURVE_POINTS));
        Vec::from_iter(shares.map(|share| (share * stall_nm, 100.0 * percent(share))))
    };
    let label =
        |name: &str, most: f64, unit: &str| format!("{name}, of {} {unit}", significant(most, 3));
    let title = format!("The motor's curves at {} V", significant(voltage_v, 3));
    let efficiency =
        |share| if share > 0.0 { watts(share) / (voltage_v * amps(share)) } else { 0.0 };
    Some(
        Figure::new(&title, "torque (N·m)", "%")
            .with(
                &label("speed", top_speed * 60.0 / TAU, "rpm"),
                Stroke::Line,
                curve(&|share| 1.0 - share),
            )
            .with(
                &label("current", stall_a, "A"),
                Stroke::Line,
                curve(&|share| amps(share) / stall_a),
            )
            .with(
                &label("power", watts(0.5), "W"),
                Stroke::Line,
                curve(&|share| watts(share) / watts(0.5)),
            )
            .with("efficiency", Stroke::Line, curve(&efficiency)),
    )
}
