//! `analyze motor`.

mod doubts;
mod feedforward;
mod loads;
mod read;
mod switching;

pub use read::MotorColumns;
use twinbench_analysis::motor::{
    Identification, Input, Model, Motion, Options, Recording, Tolerances,
};
use twinbench_analysis::{Error, Estimate, tuning};
use twinbench_results::{Diagnosis, Rule, Step, significant};

use super::columns::Picker;
use super::units::{OWN_UNITS, flag_value};
use super::{LogError, Logs, clock};
use crate::assess::motor as assess;
use feedforward::Load;
use read::{Data, Kind, Part};

const MOST_DRAWN: usize = 4;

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
    let files = pickers.iter_mut().map(|picker| read::read(picker, columns, &mut step));
    let mut files = files.collect::<Result<Vec<_>, _>>()?;
    let kind = files[0].kind;
    if let Some(other) = files.iter().position(|file| file.kind != kind) {
        return Err(pickers[other].error(
            "its columns or units differ from the first file's; name each column with its unit",
        ));
    }
    let mut idle_s = Vec::new();
    for (file, picker) in files.iter_mut().zip(&pickers).filter(|_| kind.is_constant) {
        idle_s.extend(switch(file, picker, &mut step));
    }
    let (mut recordings, mut places) = (Vec::new(), Vec::new());
    for (file, picker) in files.iter().zip(&pickers) {
        for part in &file.parts {
            recordings.push(recording(file, part));
            places.push((picker, &file.lines[part.rows.clone()]));
        }
    }
    let is_angle = kind.by_position && kind.motion == Some("rad");
    let mut found = loads::fit(&recordings, &options, is_angle).map_err(|error| {
        let index = if let Error::InRecording { recording, .. } = error { recording } else { 0 };
        let mend = clock::mend_bursts(recordings[index].time_s).filter(|_| kind.time.is_some());
        places[index].0.analysis_error(&error, places[index].1).or_mend(mend)
    })?;

    let steady =
        (!kind.is_constant && !kind.by_force).then(|| doubts::steady_voltage(&found, &recordings));
    let filtered = doubts::filtered_speed(&found, &recordings);
    let doubts = Vec::from_iter(
        [steady.flatten(), filtered, doubts::nothing_determined(&found)].into_iter().flatten(),
    );
    if kind.is_constant {
        count_delay_from_first_row(&mut found, &idle_s, kind, &mut step);
    }
    measure(&mut found, &files[0], pickers[0].log.is_from_wpilib(), &mut step);
    let place =
        |recording: usize, rows: &[usize]| places[recording].0.place(rows, places[recording].1);
    assess::warn(&found, &place, &mut step);
    draw(&found, kind, &mut step);
    let speed = kind.speed_unit().filter(|_| found.model != Model::Mechanical);
    match speed.filter(|_| kind.time.and(kind.input).is_some()) {
        Some(speed) if doubts.is_empty() && !doubts::is_weak(&found) => {
            let unit = speed.trim_end_matches("/s");
            assess::propose(&found, &tuning::Options::default(), unit, &mut step);
        }
        Some(_) => step.notes.push("No gains are proposed, since the fit is in doubt.".to_owned()),
        None => {}
    }
    step.warnings.extend(doubts);
    step.judge(Rule::default());
    Ok(step)
}

/// Makes a constant voltage begin and end where the speed shows. Returns how long each part idled.
fn switch(file: &mut Data, picker: &Picker, step: &mut Step) -> Vec<f64> {
    let mut idle_s = Vec::new();
    for part in &mut file.parts {
        let (rows, first) = (part.rows.clone(), part.rows.start);
        let found =
            switching::find(&file.time_s[rows.clone()], &file.motion[rows], file.kind.by_position);
        let Some(found) = found else {
            idle_s.push(0.0);
            continue;
        };
        file.input[first..first + found.on].fill(0.0);
        part.under_way = found.under_way;
        idle_s.push(file.time_s[first + found.on] - file.time_s[first]);
        if let Some(off) = found.off {
            part.rows.end = first + off;
            let place = picker.place(&[first + off], &file.lines);
            let message = format!(
                "{place}: the voltage seems to be switched off soon after, so only the rows before were fitted"
            );
            step.warnings.push(Diagnosis::new("switched-off", message));
        }
    }
    idle_s
}

/// The delay is what the motor waits after the first row, unless that is too long to be its own.
fn count_delay_from_first_row(
    found: &mut Identification,
    idle_s: &[f64],
    kind: Kind,
    step: &mut Step,
) {
    let Some(fitted_s) = found.delay.value() else { return };
    let wait_s = fitted_s + idle_s.iter().fold(0.0, |longest, own| own.max(longest));
    found.delay = if doubts::is_late(wait_s, found) || idle_s.iter().any(|own| *own != idle_s[0]) {
        let wait = format!("{} {}", significant(wait_s, 3), kind.time.unwrap_or(OWN_UNITS));
        step.notes.push(format!("The motor starts {wait} after the first row, which is taken as when the voltage was switched on."));
        Estimate::undetermined("the log does not say when the voltage came; log it as a column")
    } else {
        found.delay.shifted(idle_s[0])
    };
}

fn recording<'a>(file: &'a Data, part: &Part) -> Recording<'a> {
    let [time_s, input, motion] =
        [&file.time_s, &file.input, &file.motion].map(|column| &column[part.rows.clone()]);
    let input = if file.kind.by_force { Input::Force(input) } else { Input::Voltage(input) };
    let motion =
        if file.kind.by_position { Motion::Position(motion) } else { Motion::Speed(motion) };
    let mut recording = Recording::new(time_s, input, motion);
    recording.current_a = file.current_a.as_ref().map(|column| &column[part.rows.clone()]);
    recording.under_way = part.under_way;
    recording
}

fn measure(found: &mut Identification, file: &Data, is_from_wpilib: bool, step: &mut Step) {
    let load = Load::take(found);
    // A long, noisy plateau scores low however well the model follows it.
    let is_down_to_noise = !doubts::is_weak(found) && found.time_constant.value().is_some();
    if !assess::fits(found) && !is_down_to_noise {
        return assess::measure_all(found, file.kind.measurands(), step);
    }
    assess::measure_fitted(found, file.kind.measurands(), step);
    assess::measure_effects(found, file.kind.input.unwrap_or(OWN_UNITS), step);
    load.measure(found, file, step);
    if is_from_wpilib {
        load.measure_as_sysid(found, file, step);
    }
}

fn draw(found: &Identification, kind: Kind, step: &mut Step) {
    let count = found.traces.len();
    let label = |index: usize| match count {
        1 => "measured".to_owned(),
        _ => format!("recording {}", index + 1),
    };
    let shown = (0..count).step_by(count.div_ceil(MOST_DRAWN)).map(|index| (index, label(index)));
    let units = [kind.time, kind.speed_unit(), kind.current.flatten()];
    assess::draw(found, &Vec::from_iter(shown), units.map(|it| it.unwrap_or(OWN_UNITS)), step);
}
