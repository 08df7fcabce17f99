//! What an axis with no current sensor still gives, from its voltage and its speed.

use twinbench_analysis::Estimate;
use twinbench_analysis::motor::{self, Identification, Input, Options, Recording, Tolerances};
use twinbench_analysis::uncertainty::Contribution;
use twinbench_files::rig::Axis;
use twinbench_results::Step;

use crate::assess::{Measurand, measure};
use crate::procedures::NEEDS_SENSOR;

const GIVEN: [&str; 7] = [
    "gain",
    "time_constant",
    "delay",
    "fit",
    "no_load_speed",
    "direction_difference",
    "start_voltage",
];
/// A first-order fit takes the winding's own lag partly for delay, and partly for inertia.
const LAG_SHARE: f64 = 0.3;
/// Under a ramp or a chirp, that lag also tilts the line of speed against voltage.
const UNSTEADY_SHARE: f64 = 0.04;

pub fn complete(
    found: &mut Identification,
    recordings: &[Recording<'_>],
    is_steady: bool,
    axis: &Axis,
    options: &Options,
) {
    // These came out in volts.
    found.gravity = None;
    found.weight = None;
    let lag_s = LAG_SHARE * found.delay.value().unwrap_or(0.0);
    let line = Contribution::normal("the winding's lag", lag_s, f64::INFINITY);
    found.time_constant = found.time_constant.clone().with(line);
    found.delay = found.delay.clone().with_note("it includes the winding's L / R");

    let (Some(sheet), Some(gain)) = (&mut found.sheet, found.gain.value()) else { return };
    // The bridge took some of the voltage, at a current between none and the continuous limit.
    let half = gain * axis.bridge.resistance_ohm * axis.continuous_current_a / 2.0;
    sheet.no_load_speed = sheet
        .no_load_speed
        .shifted(half)
        .with(Contribution::rectangular("bridge resistance", half));
    if !is_steady {
        sheet.no_load_speed =
            sheet.no_load_speed.clone().with_relative_tolerance("no steady speed", UNSTEADY_SHARE);
    }
    if let Some(difference) = direction_difference(recordings, options) {
        // A difference in friction slows the motor through the bridge's resistance too.
        let most_share = (axis.bridge.resistance_ohm / axis.assumed_ohm()).min(1.0);
        let line = Contribution::rectangular(
            "bridge resistance",
            difference.value().unwrap_or(0.0) * most_share / 2.0,
        );
        sheet.direction_difference = difference.scaled(1.0 - most_share / 2.0).with(line);
    }
}

/// From a fit to each direction alone. The instruments' errors are the same in both.
fn direction_difference(recordings: &[Recording<'_>], options: &Options) -> Option<Estimate> {
    let mut exact = *options;
    exact.tolerances = Tolerances::default();
    exact.rating.as_mut()?.bridge_tolerance = 0.0;
    let speed = |sign: f64| {
        let is_one_way = |recording: &&Recording<'_>| matches!(recording.input, Input::Voltage(volts) if volts.iter().all(|volts| volts * sign >= 0.0));
        let one_way = Vec::from_iter(recordings.iter().filter(is_one_way).copied());
        let speed = motor::identify(&one_way, &exact).ok()?.sheet?.no_load_speed;
        speed.value().zip(speed.sd())
    };
    let ((backward, backward_sd), (forward, forward_sd)) = (speed(-1.0)?, speed(1.0)?);
    let scatter =
        Contribution::normal("scatter", libm::hypot(forward_sd, backward_sd), f64::INFINITY);
    Some(
        Estimate::new((forward - backward).abs())
            .with(scatter)
            .scaled(200.0 / (forward + backward)),
    )
}

/// Gives every other measurement the same reason for having no value.
pub fn explain(measurands: &[Measurand], step: &mut Step) {
    for measurand in measurands.iter().filter(|(name, _)| !GIVEN.contains(name)) {
        step.measurements.retain(|measurement| measurement.name != measurand.0);
        measure(step, [*measurand], [&Estimate::undetermined(NEEDS_SENSOR)]);
    }
}
