//! `analyze motor`.

use twinbench_analysis::motor::{Input, Model, Motion, Options, Recording, Tolerances, identify};
use twinbench_analysis::{Error, tuning};
use twinbench_files::units::{Quantity, Unit};
use twinbench_logs::{Chosen, Want};
use twinbench_results::{Rule, Step};

use super::columns::{OWN_UNITS, Picker, TIME_NAMES, flag_value};
use super::{LogError, Logs};
use crate::assess::motor as assess;
use twinbench_records::recording::PART;

const VOLTAGE_NAMES: &[&str] = &["voltage", "volts", "u", "v"];
const FORCE_NAMES: &[&str] = &["force", "torque", "thrust"];
const SPEED_NAMES: &[&str] = &["speed", "velocity", "omega", "rpm"];
const POSITION_NAMES: &[&str] = &["position", "angle", "theta", "encoder"];
const CURRENT_NAMES: &[&str] = &["current", "amps", "i"];

const MOST_DRAWN: usize = 4;

/// What the user said of a motor's logs. A column that is not given is found by its name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the flag of that name")]
pub struct MotorColumns {
    pub time: Option<String>,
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
struct Kind {
    by_force: bool,
    by_position: bool,
    time: Option<&'static str>,
    input: Option<&'static str>,
    motion: Option<&'static str>,
    current: Option<Option<&'static str>>,
}

struct Data {
    kind: Kind,
    lines: Vec<u32>,
    time_s: Vec<f64>,
    input: Vec<f64>,
    motion: Vec<f64>,
    current_a: Option<Vec<f64>>,
    /// Where each unbroken recording ends. The bench's own traces hold several.
    ends: Vec<usize>,
}

/// Fits one motor to all the files.
pub fn motor(logs: &Logs, columns: &MotorColumns) -> Result<Step, LogError> {
    let mut step = Step::new("motor", "identify-motor");
    let share = |flag, text: &Option<String>| {
        flag_value(flag, text.as_deref(), "1").map(|share| share.unwrap_or(0.0))
    };
    let mut options = Options::default();
    let (input, current) = (
        share("--input-tolerance", &columns.input_tolerance)?,
        share("--current-tolerance", &columns.current_tolerance)?,
    );
    options.tolerances = Tolerances::new(input, current, 0.0, 0.0);
    options.winding_temperature_c =
        flag_value("--temperature", columns.temperature.as_deref(), "degC")?;

    let mut pickers = Picker::open_all(logs)?;
    let files = pickers
        .iter_mut()
        .map(|picker| read(picker, columns, &mut step))
        .collect::<Result<Vec<_>, _>>()?;
    let kind = files[0].kind;
    if let Some(other) = files.iter().position(|file| file.kind != kind) {
        return Err(pickers[other].error(
            "its columns or units differ from the first file's; name each column with its unit",
        ));
    }
    let (mut recordings, mut places) = (Vec::new(), Vec::new());
    for (file, picker) in files.iter().zip(&pickers) {
        for (start, end) in [0].iter().chain(&file.ends).zip(&file.ends) {
            let [time_s, input, motion] =
                [&file.time_s, &file.input, &file.motion].map(|column| &column[*start..*end]);
            let input = if kind.by_force { Input::Force(input) } else { Input::Voltage(input) };
            let motion =
                if kind.by_position { Motion::Position(motion) } else { Motion::Speed(motion) };
            let mut recording = Recording::new(time_s, input, motion);
            recording.current_a = file.current_a.as_ref().map(|column| &column[*start..*end]);
            recordings.push(recording);
            places.push((picker, &file.lines[*start..*end]));
        }
    }
    let found = identify(&recordings, &options).map_err(|error| {
        let (picker, lines) =
            places[if let Error::InRecording { recording, .. } = error { recording } else { 0 }];
        picker.analysis_error(&error, lines)
    })?;

    assess::measure_all(&found, kind.measurands(), &mut step);
    assess::measure_effects(&found, kind.input.unwrap_or(OWN_UNITS), &mut step);
    let place =
        |recording: usize, rows: &[usize]| places[recording].0.place(rows, places[recording].1);
    assess::warn(&found, &place, &mut step);
    let label = |index: usize| {
        if recordings.len() == 1 {
            "measured".to_owned()
        } else {
            format!("recording {}", index + 1)
        }
    };
    let shown: Vec<_> = (0..recordings.len())
        .step_by(recordings.len().div_ceil(MOST_DRAWN))
        .map(|k| (k, label(k)))
        .collect();
    let speed = kind.speed_unit().unwrap_or(OWN_UNITS);
    assess::draw(
        &found,
        &shown,
        [kind.time.unwrap_or(OWN_UNITS), speed, kind.current.flatten().unwrap_or(OWN_UNITS)],
        &mut step,
    );
    if found.model != Model::Mechanical && speed != OWN_UNITS && kind.time.and(kind.input).is_some()
    {
        assess::propose(
            &found,
            &tuning::Options::default(),
            speed.trim_end_matches("/s"),
            &mut step,
        );
    }
    step.judge(Rule::default());
    Ok(step)
}

impl Kind {
    fn is_linear(&self) -> bool {
        matches!(self.motion, Some("m" | "m/s")) || self.input == Some("N")
    }

    fn speed_unit(&self) -> Option<&'static str> {
        let known = self.motion.is_some() && (self.time.is_some() || !self.by_position);
        known.then_some(if matches!(self.motion, Some("m" | "m/s")) { "m/s" } else { "rad/s" })
    }

    /// Each quantity's SI unit, if every column that it rests on has one.
    fn measurands(&self) -> [(&'static str, &'static str); 11] {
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
    let columns = picker.log.column_list();
    Err(picker.error(&format!(
        "no column is plainly the {} or the {}; give {} or {}. The columns are {columns}",
        names[0][0], names[1][0], flags[0], flags[1]
    )))
}

fn read(picker: &mut Picker, columns: &MotorColumns, step: &mut Step) -> Result<Data, LogError> {
    let constant_v =
        columns.voltage.as_ref().and_then(|text| text.parse::<Quantity>().ok()?.to(&Unit::si("V")));
    let time = picker.given("--time", columns.time.as_deref())?;
    let voltage =
        picker.given("--voltage", columns.voltage.as_deref().filter(|_| constant_v.is_none()));
    let voltage = voltage.map_err(|error| {
        LogError(format!("{error}. A constant voltage needs its unit, as in 9V"))
    })?;
    let inputs = [voltage, picker.given("--force", columns.force.as_deref())?];
    let motions = [
        picker.given("--speed", columns.speed.as_deref())?,
        picker.given("--position", columns.position.as_deref())?,
    ];
    let current = picker.given("--current", columns.current.as_deref())?;
    // Someone who names the motion's column and no current means to do without it.
    let seek_current = motions.iter().all(Option::is_none);

    let time = picker.or_find(time, "--time", TIME_NAMES)?;
    let (motion, by_position) =
        either(picker, motions, ["--speed", "--position"], [SPEED_NAMES, POSITION_NAMES])?;
    let input = match constant_v {
        Some(_) => None,
        None => {
            Some(either(picker, inputs, ["--voltage", "--force"], [VOLTAGE_NAMES, FORCE_NAMES])?)
        }
    };
    let by_force = input.as_ref().is_some_and(|(_, by_force)| *by_force);
    let current = match current {
        None if seek_current && !by_force => picker.find_optional("--current", CURRENT_NAMES)?,
        given => given,
    };
    let part = picker
        .log
        .columns()
        .iter()
        .find(|column| column.header == PART && column.is_numeric)
        .map(Chosen::from);

    let motion_units: &[_] = if by_position { &["rad", "m"] } else { &["rad/s", "m/s"] };
    let input_units: &[_] = if by_force { &["N", "N*m"] } else { &["V"] };
    let wanted = [
        Some((&time, &["s"][..])),
        Some((&motion, motion_units)),
        input.as_ref().map(|(input, _)| (input, input_units)),
        current.as_ref().map(|current| (current, &["A"][..])),
    ];
    let chosen = wanted.iter().flatten().map(|(chosen, _)| *chosen).chain(&part);
    let table = picker.read(&chosen.map(Want::Numbers).collect::<Vec<_>>(), step)?;
    let mut numbers = table.numbers.into_iter();
    let mut read = [const { None }; 4];
    for (slot, wanted) in read.iter_mut().zip(wanted) {
        if let Some(((chosen, units), mut column)) =
            wanted.and_then(|wanted| Some((wanted, numbers.next()?)))
        {
            let unit = picker.to_si(chosen, &mut column, units, step)?;
            *slot = Some((column.values, unit));
        }
    }
    let rows = table.lines.len();
    let parts = numbers.next().map(|parts| parts.values).unwrap_or_default();
    let ends = (1..parts.len()).filter(|row| parts[*row] != parts[row - 1]).chain([rows]).collect();
    let [time, motion, input, current] = read;
    let ((time_s, time), (motion_values, motion)) =
        (time.unwrap_or_default(), motion.unwrap_or_default());
    let (input_values, input) =
        input.unwrap_or_else(|| (vec![constant_v.unwrap_or(0.0); rows], Some("V")));
    let (current_a, current) = current.unzip();
    let kind = Kind { by_force, by_position, time, input, motion, current };
    Ok(Data {
        kind,
        lines: table.lines,
        time_s,
        input: input_values,
        motion: motion_values,
        current_a,
        ends,
    })
}
