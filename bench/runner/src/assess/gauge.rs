//! A calibration's measurements, plots and tables.

use twinbench_analysis::Estimate;
use twinbench_analysis::calibration::{Calibration, Class, Direction, FittedPoint, Iso376};
use twinbench_results::{Figure, Step, Stroke, Table, significant};

use super::{Measurand, measure};

pub const COEFFICIENTS: [&str; 4] = ["offset", "sensitivity", "quadratic", "cubic"];
pub const RESIDUAL: &str = "residual_sd";
pub const LOWER_LIMIT: &str = "lower_limit_factor";
pub const FIGURES: [Measurand; 8] = [
    ("nonlinearity", "%"),
    ("hysteresis", "%"),
    ("repeatability", "%"),
    ("zero_return", "%"),
    ("creep", "%"),
    ("nonlinearity_end_point", "%"),
    ("nonlinearity_through_zero", "%"),
    ("combined_error", "%"),
];
/// A longer list of points belongs in its file. The bench's longest calibration has 8,040.
pub const MOST_LISTED: usize = 10_000;
/// With more runs than this, the plots show only the points.
const MOST_RUNS: usize = 40;

pub struct Units<'a> {
    pub load: &'a str,
    pub reading: &'a str,
    /// The unit in which readings are drawn, and how many of it make one of theirs.
    pub drawn: (&'a str, f64),
}

impl Units<'_> {
    pub const BRIDGE: Self = Self { load: "N", reading: "V/V", drawn: ("mV/V", 1e3) };
}

fn coefficients(found: &Calibration) -> impl Iterator<Item = &Estimate> {
    [&found.offset, &found.sensitivity].into_iter().chain(&found.quadratic).chain(&found.cubic)
}

pub fn assess(found: &Calibration, creep: &Estimate, units: &Units<'_>, step: &mut Step) {
    let Units { load, reading, .. } = units;
    let per = if load.contains('*') { format!("({load})") } else { (*load).to_owned() };
    for ((name, power), estimate) in COEFFICIENTS.into_iter().zip(0..).zip(coefficients(found)) {
        let unit = match power {
            0 => (*reading).to_owned(),
            1 => format!("{reading}/{per}"),
            _ => format!("{reading}/{per}^{power}"),
        };
        measure(step, [(name, &unit)], [estimate]);
    }
    measure(step, [(RESIDUAL, reading)], [&found.residual_sd]);
    let figures = [
        &found.nonlinearity,
        &found.hysteresis,
        &found.repeatability,
        &found.zero_return,
        creep,
        &found.nonlinearity_end_point,
        &found.nonlinearity_through_zero,
        &found.combined_error,
    ];
    measure(step, FIGURES, figures);
    measure(step, [(LOWER_LIMIT, load)], [&found.lower_limit_factor]);
    let units = &Units { load: &load.replace('*', "·"), ..*units };
    step.notes.push(format!(
        "{} points. Percentages are of full scale. Plain non-linearity is against the best-fit line of the rising readings.",
        found.points.len()
    ));
    step.figures.splice(0..0, draw(found, units));
    step.tables.extend(found.iso376.iter().map(|errors| classes(errors, units)));
    if let Some(errors) = &found.iso376 {
        let class = errors.class.map_or("no class".to_owned(), |class| format!("class {class}"));
        step.notes.push(format!(
            "In the manner of ISO 376, the whole range meets {class}. This claims no conformity."
        ));
    }
    if found.points.len() <= MOST_LISTED {
        step.tables.push(list(found, units));
    }
}

fn way(point: &FittedPoint) -> &'static str {
    match point.direction {
        Some(Direction::Rising) => "rising",
        Some(Direction::Falling) => "falling",
        None => "measured",
    }
}

fn draw(found: &Calibration, units: &Units<'_>) -> [Figure; 2] {
    let (load_label, (unit, factor)) = (format!("load ({})", units.load), units.drawn);
    let mut curve = Figure::new("Reading against load", &load_label, &format!("reading ({unit})"));
    let mut departure =
        Figure::new("Hysteresis loop: departure from the fit", &load_label, "% of full scale");
    let percent = |point: &FittedPoint| (point.load, 100.0 * point.residual / found.full_scale);
    let runs: Vec<_> = found.points.chunk_by(|a, b| a.run == b.run).take(MOST_RUNS + 1).collect();
    let runs = if runs.len() > MOST_RUNS { vec![&found.points[..]] } else { runs };
    let mut turn = None;
    for run in &runs {
        let is_ordered = run[0].run.is_some() && run[0].run == run[run.len() - 1].run;
        let (label, stroke) = if is_ordered {
            (way(&run[0]), Stroke::JoinedMarks)
        } else {
            ("measured", Stroke::Marks)
        };
        curve = curve.with(
            label,
            Stroke::Marks,
            run.iter().map(|point| (point.load, point.reading * factor)),
        );
        // The way down starts where the way up ended.
        let from = turn.filter(|_| label == "falling");
        departure = departure.with(
            label,
            stroke,
            from.into_iter().chain(*run).map(percent).collect::<Vec<_>>(),
        );
        turn = run.last().filter(|_| label == "rising");
    }
    let loads = || found.points.iter().map(|point| point.load);
    let (low, high) = (loads().fold(f64::MAX, f64::min), loads().fold(f64::MIN, f64::max));
    let line = (0..41).map(|k| low + (high - low) * f64::from(k) / 40.0);
    [
        curve.with("fit", Stroke::Dashed, line.map(|load| (load, found.reading_at(load) * factor))),
        departure,
    ]
}

fn list(found: &Calibration, units: &Units<'_>) -> Table {
    let (unit, factor) = units.drawn;
    let rows = found.points.iter().map(|point| {
        let departure = format!("{:.3}", 100.0 * point.residual / found.full_scale);
        vec![
            significant(point.load, 6),
            way(point).to_owned(),
            significant(point.reading * factor, 6),
            departure,
        ]
    });
    let (load, reading) = (format!("load ({})", units.load), format!("reading ({unit})"));
    Table::new("Points", &[&load, "direction", &reading, "from the fit (% of full scale)"], rows)
}

fn classes(errors: &Iso376, units: &Units<'_>) -> Table {
    let percent =
        |value: Option<f64>| value.map_or("–".to_owned(), |value| format!("{value:.3}"));
    let class = |class: Option<Class>| class.map_or("none".to_owned(), |class| class.to_string());
    let rows = errors.loads.iter().map(|at| {
        let relative =
            [at.reproducibility_percent, at.repeatability_percent, at.interpolation_percent]
                .map(Some);
        let relative = relative
            .into_iter()
            .chain([at.reversibility_percent, errors.zero_percent])
            .map(percent);
        [significant(at.load, 6)]
            .into_iter()
            .chain(relative)
            .chain([class(at.class), class(at.range_class)])
            .collect()
    });
    let load = format!("load ({})", units.load);
    let header =
        [&load, "b (%)", "b′ (%)", "fc (%)", "v (%)", "f₀ (%)", "class", "class from here up"];
    Table::new("Relative errors, in the manner of ISO 376", &header, rows)
}
