//! The measurements, plots and tables of a capability study and of a gauge study.

use twinbench_analysis::Estimate;
use twinbench_analysis::quality::{Capability, ChartPoint, GaugeStudy, Index};
use twinbench_results::{
    Diagnosis, Figure, Measurement, Step, Stroke, Table, counted, significant,
};

use super::{measure, measurement_of};

const MOST_NAMED: usize = 10;

/// What was studied.
pub struct Studied<'a> {
    pub values: &'a [f64],
    /// Of each group, or of each value.
    pub names: &'a [&'a str],
    pub limits: [Option<f64>; 2],
    pub unit: &'a str,
    /// What a point of the chart is, such as "unit".
    pub point: &'a str,
}

fn index(name: &str, found: Option<Index>, needs: &str) -> Measurement {
    let Some(Index { value, interval, .. }) = found else {
        return measurement_of(name, "1", &Estimate::undetermined(format!("it needs {needs}")));
    };
    let mut index = Measurement::new(name, "1");
    (index.value, index.interval) = (Some(value), Some(interval));
    index.uncertainty = Some((interval[1] - interval[0]) / 2.0);
    index
}

pub fn capability(found: &Capability, studied: &Studied<'_>, step: &mut Step) {
    let [both, one] = ["both limits", "a limit"];
    let indices = [
        ("cp", found.cp, both),
        ("cpk", found.cpk, one),
        ("pp", found.pp, both),
        ("ppk", found.ppk, one),
    ];
    step.measurements.extend(indices.map(|(name, found, needs)| index(name, found, needs)));
    let figures = [
        Estimate::mean_of(studied.values),
        Estimate::new(found.within_sd),
        Estimate::sd_of(studied.values),
    ];
    measure(
        step,
        ["mean", "within_sd", "overall_sd"].map(|name| (name, studied.unit)),
        figures.each_ref(),
    );
    step.notes.push(format!(
        "From {}. The indices and their intervals take them to be normal.",
        counted(studied.values.len(), "value")
    ));
    let out = Vec::from_iter(
        found
            .chart
            .iter()
            .zip(studied.names)
            .filter(|(it, _)| it.is_out_of_control())
            .map(|(_, name)| *name),
    );
    if !out.is_empty() {
        let more = if out.len() > MOST_NAMED { ", and more" } else { "" };
        let message = format!(
            "the control chart has {} of {} beyond its limits: {}{more}. By chance, 3 in 1000 are",
            out.len(),
            found.chart.len(),
            out[..out.len().min(MOST_NAMED)].join(", ")
        );
        step.warnings.push(Diagnosis::new("out-of-control", message));
    }
    let label = if ["", "1"].contains(&studied.unit) {
        "value".to_owned()
    } else {
        format!("value ({})", studied.unit)
    };
    step.figures.extend([histogram(studied, &label), chart(found, studied.point, &label)]);
}

fn histogram(studied: &Studied<'_>, label: &str) -> Figure {
    let values = studied.values;
    let (low, high) =
        values.iter().fold((f64::MAX, f64::MIN), |(low, high), it| (it.min(low), it.max(high)));
    let bins = (values.len() as f64).sqrt().ceil().min(40.0) as usize;
    let (width, mut counts) = ((high - low) / bins as f64, vec![0.0; bins]);
    for value in values {
        counts[(((value - low) / width) as usize).min(bins - 1)] += 1.0;
    }
    let bars = counts.iter().enumerate().flat_map(|(bin, &count)| {
        let [from, to] = [bin, bin + 1].map(|edge| low + width * edge as f64);
        [(from, 0.0), (from, count), (to, count), (to, 0.0)]
    });
    let tallest = counts.iter().copied().fold(0.0, f64::max);
    let figure =
        Figure::new("Histogram", label, "count").with("values", Stroke::Line, Vec::from_iter(bars));
    studied.limits.into_iter().flatten().fold(figure, |figure, limit| {
        figure.with("limit", Stroke::Dashed, [(limit, 0.0), (limit, tallest)])
    })
}

fn chart(found: &Capability, point: &str, label: &str) -> Figure {
    let placed = || found.chart.iter().enumerate().map(|(place, it)| (place as f64 + 1.0, it));
    let line = |of: fn(&ChartPoint) -> f64| Vec::from_iter(placed().map(|(x, it)| (x, of(it))));
    let out = Vec::from_iter(
        placed().filter(|(_, it)| it.is_out_of_control()).map(|(x, it)| (x, it.mean)),
    );
    Figure::new("Control chart", &format!("{point}, in order"), label)
        .with(point, Stroke::JoinedMarks, line(|it| it.mean))
        .with("control limit", Stroke::Dashed, line(|it| it.limits[0]))
        .with("control limit", Stroke::Dashed, line(|it| it.limits[1]))
        .with("out of control", Stroke::Crosses, out)
}

pub fn gauge_study(found: &GaugeStudy, unit: &str, step: &mut Step) {
    let names = ["gauge_rr", "repeatability", "reproducibility", "part_variation"];
    measure(
        step,
        names.map(|name| (name, "%")),
        [&found.gauge_rr, &found.repeatability, &found.reproducibility, &found.parts],
    );
    let categories = found
        .distinct_categories
        .map_or(Estimate::undetermined("the readings of each part never differ"), Estimate::new);
    measure(
        step,
        [("distinct_categories", "1"), ("gauge_sd", unit)],
        [&categories, &Estimate::new(found.gauge_sd)],
    );
    step.notes.push(format!(
        "Percentages are of the study's standard deviation. The interaction of parts and operators has p = {}, so it counts as {}.",
        significant(found.interaction_chance, 3),
        if found.is_pooled { "repeatability" } else { "reproducibility" }
    ));
    let rows = found.sources.iter().map(|it| {
        vec![
            it.name.to_owned(),
            it.dof.to_string(),
            significant(it.squares, 6),
            significant(it.squares / it.dof, 6),
        ]
    });
    step.tables.push(Table::new(
        "Analysis of variance",
        &["source", "degrees of freedom", "sum of squares", "mean square"],
        rows,
    ));
}
