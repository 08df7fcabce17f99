//! `analyze tracking` and `analyze positioning`.

use twinbench_analysis::motion::{Options, Run, Visit};
use twinbench_logs::{Chosen, Numbers, Want, quoted};
use twinbench_results::{PositionSource, Rule, Step};

use super::columns::{OWN_UNITS, Picker, TIME_NAMES, flag_value};
use super::{LogError, Logs};
use crate::assess::motion::{Scale, assess_positioning, assess_tracking};
use crate::machine::unwrapped;

const TARGET_NAMES: &[&str] =
    &["target", "reference", "set point", "setpoint", "command", "commanded", "nominal"];
const ACTUAL_NAMES: &[&str] = &["actual", "measured", "position", "attained"];
const DIRECTION_NAMES: &[&str] = &["direction", "dir", "approach"];
const FORWARD: &[&str] = &[
    "up", "forward", "forwards", "fwd", "f", "positive", "pos", "+", "+1", "1", "rising", "cw", "↑",
];
const BACKWARD: &[&str] = &[
    "down",
    "backward",
    "backwards",
    "back",
    "bwd",
    "b",
    "reverse",
    "rev",
    "r",
    "negative",
    "neg",
    "-",
    "−",
    "-1",
    "−1",
    "0",
    "falling",
    "ccw",
    "↓",
];

/// What the user said of a path's log. A column that is not given is found by its name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TrackingColumns {
    /// The time stamps.
    pub time: Option<String>,
    /// The commanded position, as up to three columns.
    pub target: Vec<String>,
    /// The measured position, in as many.
    pub actual: Vec<String>,
    /// How far the instrument may be off, such as `5um`.
    pub tolerance: Option<String>,
    /// Whether the log is from the rig's own encoders, and not from an outside instrument.
    pub own_encoders: bool,
}

/// What the user said of a positioning log. A column that is not given is found by its name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PositioningColumns {
    /// The commanded position.
    pub target: Option<String>,
    /// Where the axis stopped.
    pub actual: Option<String>,
    /// The side from which it came.
    pub direction: Option<String>,
    /// How far the instrument may be off, such as `5um`.
    pub tolerance: Option<String>,
    /// Whether the log is from the rig's own encoders, and not from an outside instrument.
    pub own_encoders: bool,
}

fn open(logs: &Logs) -> Result<Picker, LogError> {
    let mut pickers = Picker::open_all(logs)?;
    pickers.pop().filter(|_| pickers.is_empty()).ok_or_else(|| LogError("give one file".to_owned()))
}

fn source(own_encoders: bool) -> Option<PositionSource> {
    Some(if own_encoders { PositionSource::Encoders } else { PositionSource::Reference })
}

/// Converts positions to one unit, and reads the instrument's tolerance in it.
fn positions(
    picker: &Picker,
    chosen: &[Chosen],
    numbers: &mut [Numbers],
    tolerance: Option<&str>,
    step: &mut Step,
) -> Result<(Scale<'static>, Options), LogError> {
    let mut units = Vec::new();
    for (chosen, numbers) in chosen.iter().zip(numbers) {
        units.push(picker.to_si(chosen, numbers, &["m", "rad"], step)?);
    }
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
    Ok((scale, options))
}

/// Measures how closely a logged path was followed.
pub fn tracking(logs: &Logs, columns: &TrackingColumns) -> Result<Step, LogError> {
    let (mut step, mut picker) = (Step::new("tracking", "track"), open(logs)?);
    let width = columns.target.len().max(1);
    if width > 3 || columns.actual.len().max(1) != width {
        return Err(LogError(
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
    let time = picker.or_find(time, "--time", TIME_NAMES)?;
    let chosen = given.into_iter().map(|(given, flag, names)| picker.or_find(given, flag, names));
    let chosen = chosen.collect::<Result<Vec<_>, _>>()?;

    let mut table = picker
        .read(&chosen.iter().chain([&time]).map(Want::Numbers).collect::<Vec<_>>(), &mut step)?;
    let mut time_s = table.numbers.pop().unwrap_or_default();
    let time_unit = picker.to_si(&time, &mut time_s, &["s"], &mut step)?;
    let (scale, options) =
        positions(&picker, &chosen, &mut table.numbers, columns.tolerance.as_deref(), &mut step)?;
    let values: Vec<Vec<f64>> = table.numbers.into_iter().map(|numbers| numbers.values).collect();
    let run = Run::new(&time_s.values, &values[..width], &values[width..]);
    assess_tracking(&[run], &options, 0.0, scale, &mut step)
        .map_err(|error| picker.analysis_error(&error, &table.lines))?;
    if let Some(lag) = step.measurements.last_mut().filter(|_| time_unit.is_none()) {
        OWN_UNITS.clone_into(&mut lag.unit);
    }
    step.position_source = source(columns.own_encoders);
    step.judge(Rule::default());
    Ok(step)
}

/// Works out an axis's positioning figures from logged visits.
pub fn positioning(logs: &Logs, columns: &PositioningColumns) -> Result<Step, LogError> {
    let (mut step, mut picker) = (Step::new("positioning", "positioning"), open(logs)?);
    let target = picker.given("--target", columns.target.as_deref())?;
    let actual = picker.given("--actual", columns.actual.as_deref())?;
    let direction = picker.given("--direction", columns.direction.as_deref())?;
    let chosen = [
        picker.or_find(target, "--target", TARGET_NAMES)?,
        picker.or_find(actual, "--actual", ACTUAL_NAMES)?,
    ];
    let direction = picker.or_find(direction, "--direction", DIRECTION_NAMES)?;

    let wants = [Want::Numbers(&chosen[0]), Want::Numbers(&chosen[1]), Want::Text(&direction)];
    let mut table = picker.read(&wants, &mut step)?;
    let (scale, options) =
        positions(&picker, &chosen, &mut table.numbers, columns.tolerance.as_deref(), &mut step)?;
    let mut visits = Vec::new();
    for (row, word) in table.texts[0].iter().enumerate() {
        let lower = word.to_lowercase();
        let lower = lower.strip_suffix(".0").or(lower.strip_suffix(",0")).unwrap_or(&lower);
        let forward = FORWARD.contains(&lower);
        if !forward && !BACKWARD.contains(&lower) {
            let line = table.lines[row];
            return Err(picker.error(&format!(
                "line {line}: {} is not a direction; write up or down, + or -, or 1 or -1",
                quoted(word)
            )));
        }
        let [target, actual] = [0, 1].map(|column| table.numbers[column].values[row]);
        // A rotary table may read 359.99° at 0°.
        visits.push(Visit::new(
            target,
            if scale.unit == "rad" { unwrapped(actual, target) } else { actual },
            forward,
        ));
    }
    assess_positioning(&visits, &options, 0.0, scale, &mut step)
        .map_err(|error| picker.analysis_error(&error, &table.lines))?;
    step.position_source = source(columns.own_encoders);
    step.judge(Rule::default());
    Ok(step)
}
