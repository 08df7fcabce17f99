//! A motor's log as columns in SI units.

use std::ops::Range;

use twinbench_files::units::{Quantity, Unit};
use twinbench_logs::{Chosen, Want};
use twinbench_records::recording::PART;
use twinbench_results::Step;

use crate::analyze::clock::Clock;
use crate::analyze::columns::Picker;
use crate::analyze::units::OWN_UNITS;
use crate::analyze::{LogError, wraps};
use crate::assess::motor as assess;

const VOLTAGE_NAMES: &[&str] = &["voltage", "volts", "u", "v"];
const FORCE_NAMES: &[&str] = &["force", "torque", "thrust"];
const SPEED_NAMES: &[&str] = &["speed", "velocity", "omega", "rpm"];
const POSITION_NAMES: &[&str] = &["position", "angle", "theta", "encoder"];
const CURRENT_NAMES: &[&str] = &["current", "amps", "i"];
/// Of a speed, and of a position.
const MOTION_UNITS: [&[&str]; 2] = [&["rad/s", "m/s"], &["rad", "m"]];
/// Of a voltage, and of a force.
const INPUT_UNITS: [&[&str]; 2] = [&["V"], &["N", "N*m"]];

/// What the user said of a motor's logs. A column that is not given is found by its name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the flag of that name")]
pub struct MotorColumns {
    pub time: Option<String>,
    /// The time between rows, such as `10ms`, in place of a column of times.
    pub period: Option<String>,
    /// A column, or a constant such as `9V`.
    pub voltage: Option<String>,
    pub force: Option<String>,
    pub speed: Option<String>,
    pub position: Option<String>,
    pub current: Option<String>,
    pub temperature: Option<String>,
    pub input_tolerance: Option<String>,
    pub current_tolerance: Option<String>,
}

/// What a file's columns are, and their SI units where those are known.
#[derive(Clone, Copy, PartialEq)]
pub struct Kind {
    pub by_force: bool,
    pub by_position: bool,
    /// Whether the voltage is the user's word, and no column.
    pub is_constant: bool,
    pub time: Option<&'static str>,
    pub input: Option<&'static str>,
    pub motion: Option<&'static str>,
    pub current: Option<Option<&'static str>>,
}

pub struct Data {
    pub kind: Kind,
    pub lines: Vec<u32>,
    pub time_s: Vec<f64>,
    pub input: Vec<f64>,
    pub motion: Vec<f64>,
    /// The motion's unit in the file, and its size in SI.
    pub motion_unit: Option<(String, f64)>,
    pub current_a: Option<Vec<f64>>,
    /// The unbroken recordings. The bench's own traces and SysId's logs hold several.
    pub parts: Vec<Part>,
}

pub struct Part {
    pub rows: Range<usize>,
    /// Whether the motor may have been driven before the first of them.
    pub under_way: bool,
}

impl Kind {
    fn is_linear(&self) -> bool {
        matches!(self.motion, Some("m" | "m/s")) || self.input == Some("N")
    }

    pub fn speed_unit(&self) -> Option<&'static str> {
        let known = self.motion.is_some() && (self.time.is_some() || !self.by_position);
        known.then_some(if matches!(self.motion, Some("m" | "m/s")) { "m/s" } else { "rad/s" })
    }

    /// Each quantity's SI unit, if every column that it rests on has one.
    pub fn measurands(&self) -> [(&'static str, &'static str); 11] {
        let (time, input, speed) =
            (self.time.is_some(), self.input.is_some(), self.speed_unit().is_some());
        let current = self.current != Some(None);
        let torque = input && current && (speed || self.by_force);
        let known = [
            input && current,
            input && speed,
            input && current && time,
            torque && speed && time,
            torque && speed,
            torque,
            input,
            input && speed,
            time,
            time,
            true,
        ];
        std::array::from_fn(|index| {
            let (name, usual) = assess::measurands(self.is_linear())[index];
            let unit = match (name, self.by_force, self.is_linear()) {
                ("gain", true, true) => "m/s/N",
                ("gain", true, false) => "rad/s/(N*m)",
                _ => usual,
            };
            (name, if known[index] { unit } else { OWN_UNITS })
        })
    }
}

/// One of two columns that say the same thing in different ways, and whether it is the second.
fn either(
    picker: &mut Picker,
    given: [Option<Chosen>; 2],
    flags: [&'static str; 2],
    names: [&[&str]; 2],
    units: [&[&str]; 2],
) -> Result<(Chosen, bool), LogError> {
    let [first, second] = given;
    if let Some(given) = first.map(|first| (first, false)).or(second.map(|second| (second, true))) {
        return Ok(given);
    }
    for (index, (flag, names)) in flags.into_iter().zip(names).enumerate() {
        if let Some(found) = picker.find_optional(flag, names)? {
            return Ok((found, index == 1));
        }
    }
    for (index, (flag, units)) in flags.into_iter().zip(units).enumerate() {
        if let Some(found) = picker.find_by_unit(flag, units) {
            return Ok((found, index == 1));
        }
    }
    let problem = format!(
        "no column is plainly the {} or the {}; give {} or {}",
        names[0][0], names[1][0], flags[0], flags[1]
    );
    Err(picker.missing(&problem, flags[0]))
}

struct Picked {
    clock: Clock,
    /// Absent for a constant voltage.
    input: Option<Chosen>,
    by_force: bool,
    motion: Chosen,
    by_position: bool,
    current: Option<Chosen>,
}

fn pick(
    picker: &mut Picker,
    columns: &MotorColumns,
    is_constant: bool,
) -> Result<Picked, LogError> {
    let time = picker.given("--time", columns.time.as_deref())?;
    let voltage = picker.given("--voltage", columns.voltage.as_deref().filter(|_| !is_constant));
    let voltage = voltage.map_err(|error| {
        let number = columns.voltage.as_ref().filter(|text| text.parse::<f64>().is_ok());
        LogError::new(format!("{error}. A constant voltage needs its unit, as in 9V"))
            .or_mend(number.map(|volts| ["--voltage".to_owned(), format!("{volts}V")]))
            .or_mend(error.mend().cloned())
    })?;
    let inputs = [voltage, picker.given("--force", columns.force.as_deref())?];
    let motions = [
        picker.given("--speed", columns.speed.as_deref())?,
        picker.given("--position", columns.position.as_deref())?,
    ];
    let current = picker.given("--current", columns.current.as_deref())?;
    // Someone who names the motion's column and no current means to do without it.
    let seek_current = motions.iter().all(Option::is_none);

    let clock = Clock::find(picker, time, columns.period.as_deref())?;
    let (motion, by_position) = either(
        picker,
        motions,
        ["--speed", "--position"],
        [SPEED_NAMES, POSITION_NAMES],
        MOTION_UNITS,
    )?;
    let input = (!is_constant).then(|| {
        either(picker, inputs, ["--voltage", "--force"], [VOLTAGE_NAMES, FORCE_NAMES], INPUT_UNITS)
    });
    let (input, by_force) = input.transpose()?.unzip();
    let by_force = by_force.unwrap_or(false);
    let current = match current {
        None if seek_current && !by_force => picker.find_optional("--current", CURRENT_NAMES)?,
        given => given,
    };
    Ok(Picked { clock, input, by_force, motion, by_position, current })
}

pub fn read(
    picker: &mut Picker,
    columns: &MotorColumns,
    step: &mut Step,
) -> Result<Data, LogError> {
    let constant_v =
        columns.voltage.as_ref().and_then(|text| text.parse::<Quantity>().ok()?.to(&Unit::si("V")));
    let Picked { clock, input, by_force, motion, by_position, current } =
        pick(picker, columns, constant_v.is_some())?;
    let part = picker.free().find(|column| column.header == PART).map(Chosen::from);
    let chosen = [&motion].into_iter().chain(&input).chain(&current).chain(&part);
    let mut table =
        picker.read(&Vec::from_iter(chosen.map(Want::Numbers).chain(clock.want())), step)?;
    let (time_s, is_in_seconds) = clock.take(picker, &mut table, step)?;

    let mut numbers = table.numbers.into_iter();
    let mut next = |chosen: &Chosen, units| {
        let mut column = numbers.next().unwrap_or_default();
        picker.to_si(chosen, &mut column, units, step).map(|converted| (column, converted))
    };
    let (mut travel, converted) = next(&motion, MOTION_UNITS[usize::from(by_position)])?;
    let input = input.map(|it| next(&it, INPUT_UNITS[usize::from(by_force)])).transpose()?;
    let current = current.map(|it| next(&it, &["A"])).transpose()?;
    let wraps = if by_position { wraps::of_position(converted) } else { Vec::new() };
    if let Some((_, rows)) = wraps::unwrap(&mut travel.values, &wraps) {
        step.notes.push(wraps::note(&picker.place(&rows, &table.lines), &motion));
    }

    let rows = table.lines.len();
    let numbered = numbers.next().map(|parts| parts.values).unwrap_or_default();
    let changes = (1..numbered.len()).filter(|row| numbered[*row] != numbered[row - 1]);
    let edges = Vec::from_iter([0].into_iter().chain(changes).chain([rows]));
    let kind = Kind {
        by_force,
        by_position,
        is_constant: input.is_none(),
        time: is_in_seconds.then_some("s"),
        input: input.as_ref().map_or(Some("V"), |(_, converted)| converted.map(|it| it.unit)),
        motion: converted.map(|it| it.unit),
        current: current.as_ref().map(|(_, converted)| converted.map(|it| it.unit)),
    };
    Ok(Data {
        kind,
        lines: table.lines,
        time_s,
        input: input.map_or_else(|| vec![constant_v.unwrap_or(0.0); rows], |(own, _)| own.values),
        motion: travel.values,
        motion_unit: travel.unit.zip(converted.map(|it| it.factor)),
        current_a: current.map(|(own, _)| own.values),
        parts: edges.windows(2).map(|it| Part { rows: it[0]..it[1], under_way: false }).collect(),
    })
}
