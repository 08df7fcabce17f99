//! `analyze calibration`.

use twinbench_analysis::Estimate;
use twinbench_analysis::calibration::{self, Direction, Options, Point, calibrate};
use twinbench_logs::{Chosen, Want};
use twinbench_results::{Diagnosis, Rule, Step, Verdict};

use super::certificate::CertificateOrder;
use super::columns::{Picker, flag_value};
use super::{LogError, Logs};
use crate::assess::gauge::{self, Units};

/// Fewer readings of one load cannot tell a glitch from scatter.
const FEWEST_TO_SCREEN: usize = 7;
const LOAD_NAMES: &[&str] = &["load", "force", "weight", "mass", "applied", "torque"];
const READING_NAMES: &[&str] = &[
    "reading",
    "output",
    "counts",
    "count",
    "raw",
    "signal",
    "voltage",
    "volts",
    "deflection",
    "adc",
];

/// What the user said of a calibration's logs. A column that is not given is found by its name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CalibrationColumns {
    /// The applied load.
    pub load: Option<String>,
    /// The readings: one column, or the rising and the falling one.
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
    for picker in &mut pickers {
        let (load, readings) = pick(picker, columns)?;
        let wants = match &readings[..] {
            [reading] => vec![Want::Numbers(&load), Want::Numbers(reading)],
            both => [Want::Numbers(&load)]
                .into_iter()
                .chain(both.iter().map(Want::NumbersWithGaps))
                .collect(),
        };
        let table = picker.read(&wants, &mut step)?;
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
        match values[..] {
            [loads, rising, falling] => points.extend(loop_points(loads, rising, falling)),
            _ => {
                let glitches = glitches(values[0], values[1]);
                if !glitches.is_empty() {
                    let message = format!(
                        "{}: the reading is a glitch, and was left out",
                        picker.place(&glitches, &table.lines)
                    );
                    step.warnings.push(Diagnosis::new("glitch", message));
                }
                let sound =
                    (0..table.lines.len()).filter(|row| glitches.binary_search(row).is_err());
                points.extend(sound.map(|row| Point::new(values[0][row], values[1][row])));
            }
        }
    }
    let found = calibrate(&points, &options).map_err(|error| {
        let names: Vec<_> = pickers.iter().map(|picker| picker.log.name()).collect();
        LogError(format!("{}: {error}", names.join(", ")))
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
    step.judge(Rule::default());
    if found
        .sensitivity
        .value()
        .zip(found.sensitivity.half_width_95())
        .is_some_and(|(value, width)| value.abs() <= width)
    {
        step.warnings.push(Diagnosis::new(
            "poor-fit",
            "the reading does not follow the load; check the two columns",
        ));
        step.measurements.retain(|measurement| measurement.unit != "%");
        step.verdict = Verdict::Inconclusive;
    } else if let Some((order, points)) = certified {
        order.issue(&points, &found, &options, &units, &mut step)?;
    }
    Ok(step)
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

fn pick(
    picker: &mut Picker,
    columns: &CalibrationColumns,
) -> Result<(Chosen, Vec<Chosen>), LogError> {
    if columns.readings.len() > 2 {
        return Err(LogError(
            "give --reading one column, or two: the rising and the falling".to_owned(),
        ));
    }
    let load = picker.given("--load", columns.load.as_deref())?;
    let mut readings = Vec::new();
    for choice in &columns.readings {
        readings.extend(picker.given("--reading", Some(choice))?);
    }
    if readings.is_empty()
        && let Some(pair) = picker.log.find_pair("--reading", &picker.taken())?
    {
        readings =
            vec![picker.keep("--reading", pair.rising)?, picker.keep("--reading", pair.falling)?];
    }
    let load = picker.or_find(load, "--load", LOAD_NAMES)?;
    if readings.is_empty() {
        // Beside the load, a table's only other column can be nothing else.
        let mut others = picker
            .log
            .columns()
            .iter()
            .filter(|column| column.is_numeric && column.number != load.column.number);
        let only = others.next().filter(|_| others.next().is_none()).map(Chosen::from);
        let only = only.map(|only| picker.keep("--reading", only)).transpose()?;
        readings.push(picker.or_find(only, "--reading", READING_NAMES)?);
    }
    Ok((load, readings))
}

/// The rows of a table with a column for each direction, in the order in which they were measured.
fn loop_points(loads: &[f64], rising: &[f64], falling: &[f64]) -> Vec<Point> {
    let mut rows: Vec<usize> = (0..loads.len()).collect();
    if loads[0].abs() > loads[loads.len() - 1].abs()
        && loads.iter().all(|load| load * loads[0] >= 0.0)
    {
        rows.reverse();
    }
    // A load that comes again, or changes its sign, starts another loop.
    let same_loop =
        |a: &usize, b: &usize| loads[*a] * loads[*b] >= 0.0 && loads[*b].abs() > loads[*a].abs();
    let mut loops: Vec<Vec<usize>> = rows.chunk_by(same_loop).map(<[usize]>::to_vec).collect();
    if loops.iter().any(|rows| rows.len() == 1) {
        rows.sort_by(|a, b| loads[*a].abs().total_cmp(&loads[*b].abs()));
        let side = |sign: f64| {
            rows.iter().copied().filter(|row| loads[*row] * sign >= 0.0).collect::<Vec<_>>()
        };
        loops = [1.0, -1.0]
            .map(side)
            .into_iter()
            .filter(|rows| rows.iter().any(|row| loads[*row] != 0.0))
            .collect();
    }
    let mut points = Vec::new();
    for rows in loops {
        let up = rows.iter().map(|row| (loads[*row], rising[*row], Direction::Rising));
        // The reading at the top is often written in both columns, and is one reading.
        let top = rows.last().filter(|top| rising[**top] == falling[**top]);
        let down = rows
            .iter()
            .rev()
            .filter(|row| Some(*row) != top)
            .map(|row| (loads[*row], falling[*row], Direction::Falling));
        let read = up.chain(down).filter(|(_, reading, _)| !reading.is_nan());
        points.extend(
            read.map(|(load, reading, direction)| {
                Point::new(load, reading).with_direction(direction)
            }),
        );
    }
    points
}
