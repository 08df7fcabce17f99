//! `analyze calibration`.

mod layout;

use std::collections::BTreeSet;

use twinbench_analysis::Estimate;
use twinbench_analysis::calibration::{self, Options, Point, calibrate};
use twinbench_results::{Diagnosis, Rule, Step};

use super::certificate::CertificateOrder;
use super::columns::Picker;
use super::units::flag_value;
use super::{LogError, Logs, barring};
use crate::assess::gauge::{self, Units};
use layout::Layout;

/// Fewer readings of one load cannot tell a glitch from scatter.
const FEWEST_TO_SCREEN: usize = 7;

/// What the user said of a calibration's logs. A column that is not given is found by its name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CalibrationColumns {
    /// The applied load.
    pub load: Option<String>,
    /// The readings: one column, rising and falling ones, or one for each trial.
    pub readings: Vec<String>,
    /// The polynomial's degree; 1 if absent.
    pub degree: Option<usize>,
    /// How far the loads may be off, such as `0.02%`.
    pub weight_tolerance: Option<String>,
    /// How far the readout's gain may be off.
    pub gain_tolerance: Option<String>,
    /// If a certificate is to be issued.
    pub certificate: Option<CertificateOrder>,
}

/// Fits one curve to all the files, in their own units.
pub fn calibration(logs: &Logs, columns: &CalibrationColumns) -> Result<Step, LogError> {
    let mut step = Step::new("calibration", "calibrate-gauge");
    let mut options = Options::default();
    options.degree = columns.degree.unwrap_or(1);
    options.weight_tolerance =
        flag_value("--weight-tolerance", columns.weight_tolerance.as_deref(), "1")?.unwrap_or(0.0);
    options.gain_tolerance =
        flag_value("--gain-tolerance", columns.gain_tolerance.as_deref(), "1")?.unwrap_or(0.0);

    let mut pickers = Picker::open_all(logs)?;
    let (mut points, mut units) = (Vec::new(), [None::<String>, None]);
    // Each point's file and line.
    let mut places: Vec<(u32, u32)> = Vec::new();
    for (file, picker) in (0..).zip(&mut pickers) {
        let layout = Layout::find(picker, columns.load.as_deref(), &columns.readings)?;
        let table = picker.read(&layout.wants(), &mut step)?;
        step.notes.extend(layout.note());
        for (index, numbers) in table.numbers.iter().enumerate() {
            match (&mut units[index.min(1)], &numbers.unit) {
                (Some(first), Some(unit)) if !unit.eq_ignore_ascii_case(first) => {
                    let (first, unit) =
                        (twinbench_files::plain(first), twinbench_files::plain(unit));
                    return Err(picker.error(&format!(
                        "one column is in {unit} and its fellow in {first}; convert one of them"
                    )));
                }
                (first @ None, unit) => first.clone_from(unit),
                _ => {}
            }
        }
        let values: Vec<&[f64]> = table.numbers.iter().map(|numbers| &numbers.values[..]).collect();
        let glitches =
            if let [loads, only] = values[..] { glitches(loads, only) } else { Vec::new() };
        if !glitches.is_empty() {
            let place = picker.place(&glitches, &table.lines);
            let message = format!("{place}: the reading is a glitch, and was left out");
            step.warnings.push(Diagnosis::new("glitch", message));
        }
        layout.each_point(&values, &mut |row, point| {
            if glitches.binary_search(&row).is_err() {
                points.push(point);
                places.push((file, table.lines[row]));
            }
        });
    }
    screen(&mut points, places, options.degree, &pickers, &mut step);
    let found = calibrate(&points, &options).map_err(|error| match &pickers[..] {
        [only] => only.analysis_error(&error, &[]),
        several => {
            let names: Vec<_> = several.iter().map(|picker| picker.log.name()).collect();
            LogError::new(format!("{}: {error}", names.join(", ")))
        }
    })?;
    // A long log takes much memory, and only a certificate still needs it.
    let certified = columns.certificate.as_ref().zip(Some(points));

    step.own_units = true;
    step.notes.push("Results are in the file's own units.".to_owned());
    let [load, reading] = [(&units[0], "load unit"), (&units[1], "reading unit")]
        .map(|(unit, own)| unit.as_deref().unwrap_or(own));
    let creep =
        Estimate::undetermined("creep needs readings over time; use the bench's `calibrate-gauge`");
    gauge::assess(&found, &creep, &Units { load, reading, drawn: (reading, 1.0) }, &mut step);
    if found
        .sensitivity
        .value()
        .zip(found.sensitivity.half_width_95())
        .is_some_and(|(value, width)| value.abs() <= width)
    {
        let message = "the reading does not follow the load; check the two columns";
        step.warnings.push(barring("poor-fit", message));
        step.measurements.retain(|measurement| measurement.unit != "%");
    } else if let Some((order, points)) = certified {
        order.issue(&points, &found, &options, &units, &mut step)?;
    }
    step.judge(Rule::default());
    Ok(step)
}

/// Leaves out the points on a rail, and names them and those far off the others.
fn screen(
    points: &mut Vec<Point>,
    mut places: Vec<(u32, u32)>,
    degree: usize,
    pickers: &[Picker],
    step: &mut Step,
) {
    let mut warn = |code, suspects: &[usize], places: &[(u32, u32)], problem| {
        for (file, picker) in (0..).zip(pickers) {
            let own = suspects.iter().map(|index| places[*index]).filter(|place| place.0 == file);
            let lines = Vec::from_iter(BTreeSet::from_iter(own.map(|place| place.1)));
            if !lines.is_empty() {
                let place = picker.place(&Vec::from_iter(0..lines.len()), &lines);
                step.warnings.push(Diagnosis::new(code, format!("{place}: {problem}")));
            }
        }
    };
    let railed = calibration::on_a_rail(points, degree);
    let problem = "the reading is on a rail, at the end of its range, and was left out; lower the gain or the load";
    warn("on-a-rail", &railed, &places, problem);
    remove(points, &railed);
    remove(&mut places, &railed);
    let problem = "the point is far off the others, and is still in the fit; correct it, or start its line with # to leave it out";
    warn("stray-point", &calibration::strays(points, degree), &places, problem);
}

/// `indices` are in order.
fn remove<T>(items: &mut Vec<T>, indices: &[usize]) {
    let mut each = 0..;
    items.retain(|_| each.next().is_some_and(|index| indices.binary_search(&index).is_err()));
}

/// The rows that stand far out among several readings of one load.
fn glitches(loads: &[f64], readings: &[f64]) -> Vec<usize> {
    let (mut found, mut start) = (Vec::new(), 0);
    for plateau in loads.chunk_by(|a, b| a == b) {
        if plateau.len() >= FEWEST_TO_SCREEN {
            let own = calibration::glitches(&readings[start..start + plateau.len()]);
            found.extend(own.into_iter().map(|row| start + row));
        }
        start += plateau.len();
    }
    found
}
