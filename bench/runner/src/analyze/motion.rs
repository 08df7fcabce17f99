//! `analyze tracking`, and what `analyze positioning` shares with it.

use twinbench_analysis::motion::{Options, Run};
use twinbench_logs::{Chosen, Numbers, Want};
use twinbench_results::{PositionSource, Rule, Step};

use super::clock::{self, Clock};
use super::columns::Picker;
use super::units::{Converted, OWN_UNITS, flag_value};
use super::{LogError, Logs, wraps};
use crate::assess::motion::{Scale, assess_tracking};

pub const TARGET_NAMES: &[&str] =
    &["target", "reference", "set point", "setpoint", "command", "commanded", "nominal"];
pub const ACTUAL_NAMES: &[&str] = &["actual", "measured", "position", "attained"];

/// What the user said of a path's log. A column that is not given is found by its name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TrackingColumns {
    /// The time stamps.
    pub time: Option<String>,
    /// The time between rows, such as `10ms`, in their place.
    pub period: Option<String>,
    /// The commanded position, as up to three columns.
    pub target: Vec<String>,
    /// The measured position, in as many.
    pub actual: Vec<String>,
    /// How far the instrument may be off, such as `5um`.
    pub tolerance: Option<String>,
    /// Whether the log is from the rig's own encoders, and not from an outside instrument.
    pub own_encoders: bool,
}

pub fn source(own_encoders: bool) -> Option<PositionSource> {
    Some(if own_encoders { PositionSource::Encoders } else { PositionSource::Reference })
}

pub struct Positions {
    pub scale: Scale<'static>,
    pub options: Options,
    converted: Vec<Option<Converted>>,
}

/// Converts positions to one unit, and reads the instrument's tolerance in it.
pub fn positions(
    picker: &Picker,
    chosen: &[Chosen],
    numbers: &mut [Numbers],
    tolerance: Option<&str>,
    step: &mut Step,
) -> Result<Positions, LogError> {
    let mut converted = Vec::new();
    for (chosen, numbers) in chosen.iter().zip(numbers) {
        converted.push(picker.to_si(chosen, numbers, &["m", "rad"], step)?);
    }
    let units = Vec::from_iter(converted.iter().map(|it| it.map(|it| it.unit)));
    if units.iter().any(|unit| *unit != units[0]) {
        return Err(picker.error("the positions' units are not all known and of one kind; give each after a colon, as in --actual 3:mm"));
    }
    let mut options = Options::default();
    if tolerance.is_some() {
        let unit = units[0].ok_or_else(|| {
            picker.error("--tolerance needs the positions' unit; give it as in --actual 3:mm")
        })?;
        options.tolerance = flag_value("--tolerance", tolerance, unit)?.unwrap_or(0.0);
    }
    let scale = match units[0] {
        Some("m") => Scale::LENGTH,
        Some(_) => Scale::ANGLE,
        None => Scale::own(OWN_UNITS),
    };
    Ok(Positions { scale, options, converted })
}

/// Measures how closely a logged path was followed.
pub fn tracking(logs: &Logs, columns: &TrackingColumns) -> Result<Step, LogError> {
    let (mut step, mut picker) = (Step::new("tracking", "track"), Picker::open_one(logs)?);
    let width = columns.target.len().max(1);
    if width > 3 || columns.actual.len().max(1) != width {
        return Err(LogError::new(
            "give --target and --actual the same number of columns, from 1 to 3".to_owned(),
        ));
    }
    let time = picker.given("--time", columns.time.as_deref())?;
    let sides =
        [("--target", &columns.target, TARGET_NAMES), ("--actual", &columns.actual, ACTUAL_NAMES)];
    let mut given = Vec::new();
    for (flag, choices, names) in sides {
        for index in 0..width {
            given.push((picker.given(flag, choices.get(index).map(String::as_str))?, flag, names));
        }
    }
    let clock = Clock::find(&mut picker, time, columns.period.as_deref())?;
    let chosen = given.into_iter().map(|(given, flag, names)| picker.or_find(given, flag, names));
    let chosen = chosen.collect::<Result<Vec<_>, _>>()?;

    let wants = Vec::from_iter(chosen.iter().map(Want::Numbers).chain(clock.want()));
    let mut table = picker.read(&wants, &mut step)?;
    let (time_s, is_in_seconds) = clock.take(&picker, &mut table, &mut step)?;
    let Positions { scale, options, converted } =
        positions(&picker, &chosen, &mut table.numbers, columns.tolerance.as_deref(), &mut step)?;
    let mut values = Vec::from_iter(table.numbers.into_iter().map(|numbers| numbers.values));
    let (targets, actuals) = values.split_at_mut(width);
    for (axis, (target, actual)) in targets.iter_mut().zip(actuals.iter_mut()).enumerate() {
        let both = [axis, width + axis];
        for (side, rows) in unwrap_pair([target, actual], both.map(|side| converted[side])) {
            step.notes.push(wraps::note(&picker.place(&rows, &table.lines), &chosen[both[side]]));
        }
    }
    let run = Run::new(&time_s, &values[..width], &values[width..]);
    assess_tracking(&[run], &options, 0.0, scale, &mut step).map_err(|error| {
        let mend = clock::mend_bursts(&time_s).filter(|_| is_in_seconds);
        picker.analysis_error(&error, &table.lines).or_mend(mend)
    })?;
    if let Some(lag) = step.measurements.last_mut().filter(|_| !is_in_seconds) {
        OWN_UNITS.clone_into(&mut lag.unit);
    }
    step.position_source = source(columns.own_encoders);
    step.judge(Rule::default());
    Ok(step)
}

/// Unwraps a target and its actual position, and returns which had jumps at which rows.
fn unwrap_pair(
    pair: [&mut Vec<f64>; 2],
    converted: [Option<Converted>; 2],
) -> Vec<(usize, Vec<usize>)> {
    let mut unwrapped = [pair[0].clone(), pair[1].clone()];
    let found = [0, 1].map(|k| wraps::unwrap(&mut unwrapped[k], &wraps::of_position(converted[k])));
    let Some((wrap, _)) = found.iter().flatten().next() else { return Vec::new() };
    let apart = wrap.range * ((unwrapped[1][0] - unwrapped[0][0]) / wrap.range).round();
    unwrapped[1].iter_mut().for_each(|actual| *actual -= apart);
    let error = |[target, actual]: [&[f64]; 2]| -> f64 {
        target.iter().zip(actual).map(|(target, actual)| (target - actual).abs()).sum()
    };
    // A target that really steps by a whole turn is followed better as it stands.
    if error([&unwrapped[0], &unwrapped[1]]) > 1.001 * error([pair[0], pair[1]]) {
        return Vec::new();
    }
    pair.into_iter().zip(unwrapped).for_each(|(own, unwrapped)| *own = unwrapped);
    found.into_iter().enumerate().filter_map(|(side, it)| Some((side, it?.1))).collect()
}
