//! A motor fit's measurements, warnings, plots and proposed gains.

pub mod bridge;

use twinbench_analysis::Estimate;
use twinbench_analysis::motor::{Identification, Model, Trace};
use twinbench_analysis::tuning;
use twinbench_results::{Diagnosis, Figure, Step, Stroke, significant};

use super::{Measurand, measure};

pub const ROTARY: [Measurand; 11] = [
    ("resistance", "ohm"),
    ("torque_constant", "N*m/A"),
    ("inductance", "H"),
    ("inertia", "kg*m^2"),
    ("viscous_friction", "N*m*s/rad"),
    ("coulomb_friction", "N*m"),
    ("force_offset", "N*m"),
    ("gain", "rad/s/V"),
    ("time_constant", "s"),
    ("delay", "s"),
    ("fit", "%"),
];
/// The units of [`ROTARY`]'s quantities on an axis that slides.
const LINEAR: [&str; 11] = ["ohm", "N/A", "H", "kg", "N*s/m", "N", "N", "m/s/V", "s", "s", "%"];
/// A model that explains less of the speed than this, in %, says nothing of the motor.
const LEAST_FIT: f64 = 50.0;
pub const DROP: Measurand = ("voltage_drop", "V");
pub const AT_20C: Measurand = ("resistance_at_20c", "ohm");
pub const GRAVITY: [Measurand; 2] = [("gravity_cos", "N*m"), ("gravity_sin", "N*m")];
pub const WEIGHT: Measurand = ("weight", "N");
/// A lone step is drawn for this many time constants, since the rest is flat.
const TIME_CONSTANTS_DRAWN: f64 = 12.0;
const MOST_ALIKE: usize = 4;
const RESIDUALS_DRAWN: usize = 300;

pub fn measurands(slides: bool) -> [Measurand; 11] {
    std::array::from_fn(|index| {
        (ROTARY[index].0, if slides { LINEAR[index] } else { ROTARY[index].1 })
    })
}

pub fn fits(found: &Identification) -> bool {
    found.fit.value().is_some_and(|fit| fit >= LEAST_FIT)
}

/// `measurands` are [`ROTARY`]'s, in the units that fit the data.
pub fn measure_all(found: &Identification, measurands: [(&str, &str); 11], step: &mut Step) {
    if fits(found) {
        return measure_fitted(found, measurands, step);
    }
    let unfit = Estimate::undetermined(
        "the model does not fit; check that the speed is signed, the position not wrapped, and the input the right one",
    );
    let unfit: [&Estimate; 11] =
        std::array::from_fn(|index| if index == 10 { &found.fit } else { &unfit });
    measure(step, measurands, unfit);
    // The fit's own limit, so that such a step cannot pass.
    step.measurements.last_mut().into_iter().for_each(|fit| fit.min = Some(LEAST_FIT));
}

/// The same, for a model that is known to fit.
pub fn measure_fitted(found: &Identification, measurands: [(&str, &str); 11], step: &mut Step) {
    let estimates = [
        &found.resistance,
        &found.torque_constant,
        &found.inductance,
        &found.inertia,
        &found.viscous_friction,
        &found.coulomb_friction,
        &found.force_offset,
        &found.gain,
        &found.time_constant,
        &found.delay,
        &found.fit,
    ];
    measure(step, measurands, estimates);
    if found.model != Model::Mechanical {
        step.measurements.retain(|measurement| measurement.name != "force_offset");
    }
    if found.resistance_at_20c.value().is_some() {
        measure(step, [(AT_20C.0, measurands[0].1)], [&found.resistance_at_20c]);
    }
    if let Some([cos, sin]) = &found.gravity {
        measure(step, GRAVITY, [cos, sin]);
    }
    if let Some(weight) = &found.weight {
        measure(step, [WEIGHT], [weight]);
    }
    step.notes
        .push("The fit is scored on the speed, at samples that were left out of it.".to_owned());
}

/// Adds the drop, and says what else the fit has found of a real motor. `unit` is the voltage's.
pub fn measure_effects(found: &Identification, unit: &str, step: &mut Step) {
    if found.model != Model::Electrical || !fits(found) {
        return;
    }
    measure(step, [(DROP.0, unit)], [&found.voltage_drop]);
    if let Some((difference, mean)) =
        found.friction_difference.value().zip(found.coulomb_friction.value())
        && difference != 0.0
    {
        let way = if difference > 0.0 { "forwards" } else { "backwards" };
        let percent = significant(100.0 * (difference / mean).abs(), 2);
        step.notes.push(format!("The dry friction is higher {way}, by {percent} % of its mean, which is the figure given."));
    }
    if found.current_filter.is_some() {
        step.notes.push(
            "The current seems to pass a low-pass filter, which the fit allows for.".to_owned(),
        );
    }
}

/// `place` says where some rows of a recording are.
pub fn warn(found: &Identification, place: &dyn Fn(usize, &[usize]) -> String, step: &mut Step) {
    for (index, warning) in found.warnings.iter().enumerate() {
        // The same doubt in every repeat is said only a few times.
        if found.warnings[..index].iter().filter(|earlier| earlier.kind == warning.kind).count()
            >= MOST_ALIKE
        {
            continue;
        }
        let message = match warning.recording.filter(|_| !warning.rows.is_empty()) {
            Some(recording) => format!("{}: {}", place(recording, &warning.rows), warning.kind),
            None => warning.kind.to_string(),
        };
        step.warnings.push(Diagnosis::new(warning.kind.code(), message));
    }
}

/// The rows from just before the model starts to move until it has become steady.
fn lively_rows(trace: &Trace, time_constant_s: f64) -> std::ops::Range<usize> {
    let speeds = &trace.fitted_speed;
    let visible = 0.02 * speeds.iter().fold(0.0, |most, speed| speed.abs().max(most));
    let differs = |from: f64| move |speed: &f64| (speed - from).abs() > visible;
    let ends = speeds.first().zip(speeds.last()).and_then(|(first, last)| {
        speeds.iter().position(differs(*first)).zip(speeds.iter().rposition(differs(*last)))
    });
    let Some((first, last)) = ends else { return 0..speeds.len() };
    let row_at = |time_s: f64| trace.time_s.partition_point(|own_s| *own_s < time_s);
    let end_s =
        trace.time_s[last].max(trace.time_s[first] + TIME_CONSTANTS_DRAWN * time_constant_s);
    row_at(trace.time_s[first] - 2.0 * time_constant_s)..row_at(end_s).max(last + 1)
}

/// Draws the `shown` recordings. `units` are those of time, speed and current.
pub fn draw(found: &Identification, shown: &[(usize, String)], units: [&str; 3], step: &mut Step) {
    type Signals = fn(&Trace) -> [&[f64]; 2];
    let signals: [(&str, &str, Signals); 2] = [
        ("speed", units[1], |trace| [&trace.speed, &trace.fitted_speed]),
        ("current", units[2], |trace| [&trace.current_a, &trace.fitted_current_a]),
    ];
    let time_constant_s = found.time_constant.value().unwrap_or(f64::INFINITY);
    // Single residuals show little but the encoder's steps.
    let block = found
        .traces
        .iter()
        .map(|trace| trace.time_s.len())
        .max()
        .unwrap_or(0)
        .div_ceil(RESIDUALS_DRAWN)
        .max(1);
    for (name, unit, columns) in signals {
        let (time, quantity) = (format!("time ({})", units[0]), format!("{name} ({unit})"));
        let mut both = Figure::new(&format!("Measured and fitted {name}"), &time, &quantity);
        let means =
            if block > 1 { format!(", in means of {block} samples") } else { String::new() };
        let mut residuals = Figure::new(&format!("Residual {name}{means}"), &time, &quantity);
        for (trace, label) in
            shown.iter().filter_map(|(index, label)| Some((found.traces.get(*index)?, label)))
        {
            let [measured, fitted] = columns(trace);
            let rows = if measured.is_empty() { 0..0 } else { lively_rows(trace, time_constant_s) };
            let at = |row: usize| trace.time_s[row] - trace.time_s[0];
            both = both
                .with(label, Stroke::Line, rows.clone().map(|row| (at(row), measured[row])))
                .with("fit", Stroke::Dashed, rows.map(|row| (at(row), fitted[row])));
            let blocks = measured.chunks(block).zip(fitted.chunks(block)).enumerate();
            let differences = blocks.map(|(index, (measured, fitted))| {
                let sum: f64 = measured.iter().zip(fitted).map(|(a, b)| a - b).sum();
                (at(index * block), sum / measured.len() as f64)
            });
            residuals = residuals.with(label, Stroke::Line, differences);
        }
        step.figures
            .extend([both, residuals].into_iter().filter(|figure| !figure.series.is_empty()));
    }
}

/// `unit` is that of the position.
pub fn propose(found: &Identification, options: &tuning::Options, unit: &str, step: &mut Step) {
    if !fits(found) {
        return;
    }
    let proposal = match tuning::propose(found, options) {
        Ok(proposal) => proposal,
        Err(error) => return step.notes.push(format!("No gains are proposed: {error}.")),
    };
    let (gains, margins) = (proposal.gains, proposal.margins);
    let mut text = format!(
        "# Crossover {:.1} Hz, phase margin {:.0}°, gain margin {:.1} times.\n",
        margins.crossover_hz, margins.phase_margin_deg, margins.gain_margin
    );
    for (key, value, rotary) in [
        ("kp", gains.kp, "V/rad"),
        ("ki", gains.ki, "V/(rad*s)"),
        ("kd", gains.kd, "V*s/rad"),
        ("kv", gains.kv, "V*s/rad"),
        ("ka", gains.ka, "V*s^2/rad"),
        ("friction", gains.friction_v, "V"),
    ] {
        text += &format!(
            "gains.{key} = \"{} {}\"\n",
            significant(value, 3),
            rotary.replace("rad", unit)
        );
    }
    step.proposal = Some(text);
}
