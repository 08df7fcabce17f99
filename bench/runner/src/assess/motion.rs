//! The measurements and plots of tracking and positioning.

use twinbench_analysis::motion::{self, Approach, Options, Run, Target, Visit};
use twinbench_analysis::uncertainty::Contribution;
use twinbench_analysis::{Error, Estimate};
use twinbench_files::quantity::Motion;
use twinbench_results::{Figure, Step, Stroke, Table, significant};

use super::{compare_repeats, counted, hold_each, measure};

const MOST_PASSES_DRAWN: usize = 5;
/// Friction makes one pass's error differ from another's by up to this many times the least, and by
/// this many counts.
const HARMLESS_TIMES: f64 = 1.0;
const HARMLESS_COUNTS: f64 = 2.0;
const COORDINATES: [&str; 3] = ["x", "y", "z"];

/// The unit of the positions, and the one in which they are drawn.
#[derive(Clone, Copy)]
pub struct Scale<'a> {
    pub unit: &'a str,
    drawn: &'a str,
    pub factor: f64,
}

impl<'a> Scale<'a> {
    pub const LENGTH: Self = Self { unit: "m", drawn: "mm", factor: 1e3 };
    pub const ANGLE: Self = Self { unit: "rad", drawn: "deg", factor: 1.0_f64.to_degrees() };

    pub fn of(motion: Motion) -> Self {
        if motion == Motion::Turns { Self::ANGLE } else { Self::LENGTH }
    }

    pub fn own(unit: &'a str) -> Self {
        Self { unit, drawn: unit, factor: 1.0 }
    }

    pub fn label(&self, what: &str) -> String {
        format!("{what} ({})", self.drawn)
    }
}

pub fn tracking_measurands(unit: &str) -> [(&'static str, &str); 4] {
    [("rms_error", unit), ("max_error", unit), ("path_accuracy", unit), ("lag", "s")]
}

/// `servo_count` is how far one count of each servo's encoder moves the tool, where that is known.
pub fn assess_tracking(
    runs: &[Run<'_>],
    options: &Options,
    servo_count: f64,
    scale: Scale<'_>,
    step: &mut Step,
) -> Result<(), Error> {
    let mut found = motion::tracking(runs, options)?;
    // A servo comes to rest a count to either side. That moves a largest error as much, even where
    // every pass of one run happens to agree.
    if servo_count > 0.0 {
        let last_count = || Contribution::rectangular("the servos' last count", servo_count);
        found.max_error = found.max_error.with(last_count());
        found.path_accuracy = found.path_accuracy.with(last_count());
    }
    measure(
        step,
        tracking_measurands(scale.unit),
        [&found.rms_error, &found.max_error, &found.path_accuracy, &found.lag],
    );
    if runs.len() > 1 {
        hold_passes(&found, servo_count + options.tolerance, step);
    }
    let mut errors = Figure::new("Distance from the target", "time (s)", &scale.label("error"));
    for (index, run) in runs.iter().take(MOST_PASSES_DRAWN).enumerate() {
        let error = |row: usize| {
            run.target.iter().zip(run.actual).map(|(a, b)| a[row] - b[row]).fold(0.0, libm::hypot)
        };
        let points = (0..run.time_s.len()).map(|row| (run.time_s[row], error(row) * scale.factor));
        errors = errors.with(&format!("pass {}", index + 1), Stroke::Line, points);
    }
    step.figures
        .extend([path_figure(&runs[0], found.max_error.value().unwrap_or(0.0), scale), errors]);
    Ok(())
}

/// `count` is the least change of position that the rig can tell.
fn hold_passes(found: &motion::Tracking, count: f64, step: &mut Step) {
    let names = || (1..).map(|k| format!("pass {k}"));
    hold_each(step, "rms_error", names().zip(&found.rms_error_of_runs));
    hold_each(step, "lag", names().zip(&found.lag_of_runs));
    let errors = found.rms_error_of_runs.iter();
    let least = errors.clone().filter_map(Estimate::value).fold(f64::MAX, f64::min);
    let harmless = HARMLESS_TIMES * least + HARMLESS_COUNTS * count;
    compare_repeats(step, "rms_error", &Vec::from_iter(names().zip(errors.cloned())), harmless);
}

/// The path in the plane where it is widest, with its error enlarged until it can be seen.
fn path_figure(run: &Run<'_>, max_error: f64, scale: Scale<'_>) -> Figure {
    let rows = || 0..run.time_s.len();
    let width = |k: usize| {
        let column = || run.target[k].iter().copied();
        column().fold(f64::MIN, f64::max) - column().fold(f64::MAX, f64::min)
    };
    let mut plane: Vec<usize> = (0..run.target.len()).collect();
    plane.sort_by(|a, b| width(*b).total_cmp(&width(*a)));
    plane.truncate(2);
    plane.sort_unstable();
    let [across, up] = plane[..] else {
        let over_time = |column: &[f64]| {
            rows().map(|row| (run.time_s[row], column[row] * scale.factor)).collect::<Vec<_>>()
        };
        return Figure::new("Position", "time (s)", &scale.label("position"))
            .with("measured", Stroke::Line, over_time(&run.actual[0]))
            .with("target", Stroke::Dashed, over_time(&run.target[0]));
    };
    let room = 0.1 * width(across).max(width(up)) / max_error;
    let times = [500.0, 200.0, 100.0, 50.0, 20.0, 10.0, 5.0, 2.0]
        .into_iter()
        .find(|times| *times <= room)
        .unwrap_or(1.0);
    let point = |row: usize, times: f64| {
        let at = |k: usize| {
            (run.target[k][row] + times * (run.actual[k][row] - run.target[k][row])) * scale.factor
        };
        (at(across), at(up))
    };
    let mut figure = Figure::new(
        "Path, first pass",
        &scale.label(COORDINATES[across]),
        &scale.label(COORDINATES[up]),
    );
    figure.true_shape = true;
    figure
        .with(
            &format!("measured, error × {times}"),
            Stroke::Line,
            rows().map(|row| point(row, times)),
        )
        .with("target", Stroke::Dashed, rows().map(|row| point(row, 0.0)))
}

pub fn positioning_measurands(unit: &str) -> [(&'static str, &str); 10] {
    [
        "accuracy",
        "repeatability",
        "reversal",
        "systematic_error",
        "mean_reversal",
        "mean_two_way_error",
        "forward_accuracy",
        "backward_accuracy",
        "forward_repeatability",
        "backward_repeatability",
    ]
    .map(|name| (name, unit))
}

pub fn assess_positioning(
    visits: &[Visit],
    options: &Options,
    servo_count: f64,
    scale: Scale<'_>,
    step: &mut Step,
) -> Result<(), Error> {
    let mut found = motion::positioning(visits, options)?;
    // Visits that all end on one count may yet scatter by half of one, and these figures are 4 s.
    for figure in [
        &mut found.repeatability,
        &mut found.forward.repeatability,
        &mut found.backward.repeatability,
    ] {
        *figure = figure
            .clone()
            .with(Contribution::rectangular("the servo's last count", 2.0 * servo_count));
    }
    let figures = [
        &found.accuracy,
        &found.repeatability,
        &found.reversal,
        &found.systematic_error,
        &found.mean_reversal,
        &found.mean_two_way_error,
        &found.forward.accuracy,
        &found.backward.accuracy,
        &found.forward.repeatability,
        &found.backward.repeatability,
    ];
    measure(step, positioning_measurands(scale.unit), figures);
    step.notes.push(format!(
        "{} to {}, in the manner of ISO 230-2.",
        counted(visits.len(), "visit"),
        counted(found.targets.len(), "target")
    ));

    let side =
        |target: &Target, forward: bool| if forward { target.forward } else { target.backward };
    let mut figure =
        Figure::new("Deviation from the target", &scale.label("target"), &scale.label("deviation"));
    for (label, forward) in [("forward", true), ("backward", false)] {
        let each = visits
            .iter()
            .filter(|visit| visit.forward == forward)
            .map(|visit| (visit.target, visit.actual - visit.target));
        let means = found
            .targets
            .iter()
            .filter_map(|target| Some((target.position, side(target, forward)?.mean)));
        let scaled = |(x, y): (f64, f64)| (x * scale.factor, y * scale.factor);
        figure = figure.with(label, Stroke::Marks, each.map(scaled).collect::<Vec<_>>()).with(
            label,
            Stroke::Line,
            means.map(scaled).collect::<Vec<_>>(),
        );
    }
    step.figures.push(figure);

    let cell = |value: Option<f64>| {
        value.map_or("–".to_owned(), |value| significant(value * scale.factor, 3))
    };
    let cells = |approach: Option<Approach>| {
        [cell(approach.map(|at| at.mean)), cell(approach.and_then(|at| at.sd))]
    };
    let rows = found.targets.iter().take(200).map(|target| {
        let position = [significant(target.position * scale.factor, 7)];
        position.into_iter().chain(cells(target.forward)).chain(cells(target.backward)).collect()
    });
    let header = ["target", "forward mean", "forward sd", "backward mean", "backward sd"]
        .map(|what| scale.label(what));
    step.tables.push(Table::new("Each target", &header.each_ref().map(String::as_str), rows));
    Ok(())
}
