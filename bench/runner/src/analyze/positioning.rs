//! `analyze positioning`.

use twinbench_analysis::motion::Visit;
use twinbench_logs::{Chosen, Table, Want, Way, quoted};
use twinbench_results::{Diagnosis, Rule, Step};

use super::columns::Picker;
use super::motion::{ACTUAL_NAMES, Positions, TARGET_NAMES, positions, source};
use super::{LogError, Logs};
use crate::assess::motion::assess_positioning;
use crate::machine::unwrapped;

const DEVIATION_NAMES: &[&str] = &["deviation", "error", "dev"];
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

/// Where a log says which way the axis was moving.
enum Directions {
    Column(Chosen),
    /// Each run has a column, whose header says.
    Headers,
    /// The rows are in the order visited.
    Order,
}

/// The target's column and then those of the stops.
fn pick(
    picker: &mut Picker,
    columns: &PositioningColumns,
) -> Result<(Vec<Chosen>, Directions), LogError> {
    let target = picker.given("--target", columns.target.as_deref())?;
    let actual = picker.given("--actual", columns.actual.as_deref())?;
    let direction = picker.given("--direction", columns.direction.as_deref())?;
    let runs = Vec::from_iter(picker.free().filter(|it| it.way().is_some()).map(Chosen::from));
    if actual.is_none() && direction.is_none() && runs.len() > 1 {
        let runs = runs.into_iter().map(|run| picker.keep("--actual", run));
        let runs = runs.collect::<Result<Vec<_>, _>>()?;
        let target = picker.or_find(target, "--target", &[TARGET_NAMES, &["position"]].concat())?;
        return Ok(([vec![target], runs].concat(), Directions::Headers));
    }
    let target = picker.or_find(target, "--target", TARGET_NAMES)?;
    let actual = match actual {
        None => picker.find_optional("--actual", ACTUAL_NAMES)?,
        given => given,
    };
    let actual = picker.or_find(actual, "--actual", &[ACTUAL_NAMES, DEVIATION_NAMES].concat())?;
    let direction = match direction {
        None => picker.find_optional("--direction", DIRECTION_NAMES)?,
        given => given,
    };
    Ok((vec![target, actual], direction.map_or(Directions::Order, Directions::Column)))
}

fn is_forward(word: &str) -> Option<bool> {
    let lower = word.to_lowercase();
    let lower = lower.strip_suffix(".0").or(lower.strip_suffix(",0")).unwrap_or(&lower);
    (FORWARD.contains(&lower) || BACKWARD.contains(&lower)).then(|| FORWARD.contains(&lower))
}

fn written(picker: &Picker, table: &Table) -> Result<Vec<bool>, LogError> {
    let read = |(word, line): (&str, &u32)| {
        is_forward(word).ok_or_else(|| {
            picker.error(&format!(
                "line {line}: {} is not a direction; write up or down, + or -, or 1 or -1",
                quoted(word)
            ))
        })
    };
    table.texts[0].iter().zip(&table.lines).map(read).collect()
}

/// A target that comes twice is where the axis ran past, and came back.
fn from_order(picker: &Picker, table: &Table) -> Result<Vec<bool>, LogError> {
    let targets = &table.numbers[0].values;
    let mut forward = vec![targets.get(1).is_none_or(|next| *next > targets[0])];
    for (row, pair) in (1..).zip(targets.windows(2)) {
        if pair[0] == pair[1] && (row == 1 || targets[row - 2] == pair[0]) {
            return Err(picker.missing(
                &format!("line {}: the order does not show from which side this target was reached; give --direction a column", table.lines[row]),
                "--direction",
            ));
        }
        forward.push(if pair[0] == pair[1] { !forward[row - 1] } else { pair[1] > pair[0] });
    }
    Ok(forward)
}

/// Works out an axis's positioning figures from logged visits.
pub fn positioning(logs: &Logs, columns: &PositioningColumns) -> Result<Step, LogError> {
    let (mut step, mut picker) = (Step::new("positioning", "positioning"), Picker::open_one(logs)?);
    let (chosen, directions) = pick(&mut picker, columns)?;
    let mut wants = vec![Want::Numbers(&chosen[0])];
    match &directions {
        Directions::Column(own) => wants.extend([Want::Numbers(&chosen[1]), Want::Text(own)]),
        Directions::Headers => wants.extend(chosen[1..].iter().map(Want::NumbersWithGaps)),
        Directions::Order => wants.push(Want::Numbers(&chosen[1])),
    }
    let mut table = picker.read(&wants, &mut step)?;
    let by_row = match directions {
        Directions::Column(_) => Some(written(&picker, &table)?),
        Directions::Headers => {
            let unit = table.numbers[0].unit.clone();
            table
                .numbers
                .iter_mut()
                .filter(|it| it.unit.is_none())
                .for_each(|it| it.unit.clone_from(&unit));
            None
        }
        Directions::Order => {
            step.notes
                .push("Each visit's direction is taken from the order of the rows.".to_owned());
            Some(from_order(&picker, &table)?)
        }
    };
    let Positions { scale, options, .. } =
        positions(&picker, &chosen, &mut table.numbers, columns.tolerance.as_deref(), &mut step)?;

    let mut visits = Vec::new();
    for (Chosen { column, .. }, stops) in chosen.iter().zip(&table.numbers).skip(1) {
        let is_deviation =
            column.words().iter().any(|word| DEVIATION_NAMES.contains(&word.as_str()));
        if is_deviation {
            step.notes.push(format!("By its name, {column} holds deviations from the target."));
        }
        let rows = table.numbers[0].values.iter().zip(&stops.values).enumerate();
        for (row, (&target, &stop)) in rows.filter(|(_, (_, stop))| !stop.is_nan()) {
            let actual = match stop {
                deviation if is_deviation => target + deviation,
                // A rotary table may read 359.99° at 0°.
                angle if scale.unit == "rad" => unwrapped(angle, target),
                position => position,
            };
            let forward = by_row.as_ref().map_or(column.way() == Some(Way::Up), |all| all[row]);
            visits.push(Visit::new(target, actual, forward));
        }
    }
    assess_positioning(&visits, &options, 0.0, scale, &mut step)
        .map_err(|error| picker.analysis_error(&error, &table.lines))?;
    let peak = |of: fn(&Visit) -> f64| visits.iter().fold(0.0, |peak, it| of(it).abs().max(peak));
    if peak(|it| it.actual - it.target) > 0.5 * peak(|it| it.target) {
        step.warnings.push(Diagnosis::new(
            "poor-fit",
            "the stops are nowhere near their targets; if they are deviations, put `deviation` and their unit in their headers",
        ));
    }
    step.position_source = source(columns.own_encoders);
    step.judge(Rule::default());
    Ok(step)
}
