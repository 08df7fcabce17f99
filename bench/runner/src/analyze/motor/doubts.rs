//! Reasons not to believe a motor's fit that the fit itself does not see.

use twinbench_analysis::motor::{Identification, Input, Motion, Recording, WarningKind};
use twinbench_results::Diagnosis;

use crate::analyze::barring;

/// A change of the input by this share of its peak is a step.
const STEP_SHARE: f64 = 0.1;
const DEEPEST_SAG: f64 = 0.5;
const MOST_STEPS: usize = 200;
/// Running ahead of the model by this share of a step goes with a filter a tenth as slow as the motor.
const LEAST_LEAD: f64 = 0.015;
/// A wait of more than this share of the time constant is hardly a motor's own.
const LONGEST_DELAY: f64 = 0.25;
/// One wild row must not decide, so residuals count up to this share of the top speed.
const LARGEST_RESIDUAL: f64 = 0.25;

/// The variance of the speed's residuals.
pub struct Residuals {
    pub all: f64,
    /// The part that is new in each row.
    pub noise: f64,
}

impl Residuals {
    pub fn of(found: &Identification) -> Self {
        let fitted = found.traces.iter().flat_map(|trace| &trace.fitted_speed);
        let bound = LARGEST_RESIDUAL * fitted.fold(0.0, |top, speed| speed.abs().max(top));
        let (mut all, mut noise, mut rows, mut before) = (0.0, 0.0, 0.0, 0.0);
        for (speed, fitted) in
            found.traces.iter().flat_map(|it| it.speed.iter().zip(&it.fitted_speed))
        {
            let residual = (speed - fitted).min(bound).max(-bound);
            all += residual * residual;
            noise += 0.5 * (residual - before) * (residual - before);
            (rows, before) = (rows + 1.0, residual);
        }
        Self { all: all / rows, noise: noise / rows }
    }
}

fn input<'a>(recording: &Recording<'a>) -> &'a [f64] {
    let (Input::Voltage(values) | Input::Force(values)) = recording.input;
    values
}

fn peak(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |peak, value| value.abs().max(peak))
}

/// Whether the fit has warned of itself.
pub fn is_weak(found: &Identification) -> bool {
    let kinds = [WarningKind::PoorFit, WarningKind::LittleExcitation];
    found.warnings.iter().any(|warning| kinds.contains(&warning.kind))
}

/// Whether a motor that starts after this long was more likely switched on late.
pub fn is_late(wait_s: f64, found: &Identification) -> bool {
    let row_s = found.traces.first().map_or(0.0, |trace| trace.time_s[1] - trace.time_s[0]);
    wait_s > (LONGEST_DELAY * found.time_constant.value().unwrap_or(0.0)).max(1.5 * row_s)
}

pub fn nothing_determined(found: &Identification) -> Option<Diagnosis> {
    let constants = [&found.gain, &found.time_constant, &found.resistance, &found.inertia];
    constants.iter().all(|it| it.value().is_none()).then(|| {
        let message = "the log determines none of the motor's constants; check the columns, and record a step from rest";
        barring("nothing-determined", message)
    })
}

/// Whether the voltage stays as it is, or only sags while the motor runs.
pub fn is_like_a_supply(recording: &Recording<'_>) -> bool {
    let volts = input(recording);
    let top = peak(volts);
    let is_within = |share: f64| volts.iter().all(|own| (own - volts[0]).abs() < share * top);
    let speed = |row: usize| match recording.motion {
        Motion::Speed(speed) => speed[row].abs(),
        Motion::Position(position) => (position[row] - position[row.max(1) - 1]).abs(),
    };
    let mean = volts.iter().sum::<f64>() / volts.len() as f64;
    let rise_with_speed =
        volts.iter().enumerate().map(|(row, own)| (own.abs() - mean.abs()) * speed(row));
    is_within(STEP_SHARE) || (is_within(DEEPEST_SAG) && rise_with_speed.sum::<f64>() < 0.0)
}

/// A column of such voltages, while the motor starts, stops or changes its speed.
pub fn steady_voltage(found: &Identification, recordings: &[Recording<'_>]) -> Option<Diagnosis> {
    let is_unexplained = is_weak(found) || found.delay.value().is_some_and(|it| is_late(it, found));
    (is_unexplained && recordings.iter().all(is_like_a_supply)).then(|| {
        let message = "the voltage hardly changes, so it may be the supply's and not the motor's; give --voltage the column that drives the motor, with a scale as in pwm:12/255V, or a constant such as 12V";
        barring("steady-voltage", message)
    })
}

/// A filter rounds off the start of each rise. The model can only wait and then start at once, so
/// the measured speed runs ahead of it while it waits.
pub fn filtered_speed(found: &Identification, recordings: &[Recording<'_>]) -> Option<Diagnosis> {
    let lag_s = found.current_lag.as_ref().and_then(|lag| lag.value()).unwrap_or(0.0);
    let (gain, delay_s) = (found.gain.value()?, found.delay.value()? - lag_s.min(0.0));
    let window_s = delay_s.min(0.5 * found.time_constant.value()?);
    let (mut lead, mut change, mut rows) = (0.0, 0.0, 0.0_f64);
    for (recording, trace) in recordings.iter().zip(&found.traces) {
        let volts = input(recording);
        let first = if recording.under_way { volts[0] } else { 0.0 };
        let changes =
            [first].into_iter().chain(volts.iter().copied()).zip(volts).map(|(a, b)| b - a);
        let least = STEP_SHARE * peak(volts);
        let steps = recording.time_s.iter().zip(changes).filter(|(_, size)| size.abs() > least);
        for (time_s, size) in steps.take(MOST_STEPS) {
            let row_after = |time_s: f64| trace.time_s.partition_point(|own_s| *own_s <= time_s);
            for row in row_after(time_s + (delay_s - window_s))..row_after(time_s + delay_s) {
                lead += (trace.speed[row] - trace.fitted_speed[row]) * (gain * size).signum();
                (change, rows) = (change + (gain * size).abs(), rows + 1.0);
            }
        }
    }
    let is_clear = lead > 4.0 * (Residuals::of(found).all * rows).sqrt();
    (is_clear && lead > LEAST_LEAD * change).then(|| {
        Diagnosis::new(
            "filtered-speed",
            "the speed rises in an S, as a filtered or averaged one does, so the time constant and the delay hold the filter's too; log the raw speed or the position",
        )
    })
}
