//! Draws a figure as inline SVG.

use std::ops::Range;

use maud::{Markup, PreEscaped, html};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use twinbench_results::{Figure, Stroke, significant};

use crate::shown::safe;

/// Twice the size at which it is shown, since plotters draws on whole pixels.
const SIZE: (u32, u32) = (1000, 640);
const MARGIN: u32 = 24;
/// For names that stand upright under the axis.
const LETTER_WIDTH: u32 = 15;
const NAMES_APART: i32 = 28;
const MOST_NAME_LETTERS: usize = 40;
const LABEL_ROOM: (u32, u32) = (130, 84);
/// Told apart also by people with colour blindness.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];
const TEXT: RGBColor = RGBColor(0x44, 0x4b, 0x55);
const REGION: RGBColor = RGBColor(0xb4, 0xc6, 0xd8);
const WRONG: RGBColor = RGBColor(0xc4, 0x21, 0x1a);
/// The style sheet dashes every line of this colour.
const DASHED: RGBColor = RGBColor(0x22, 0x22, 0x22);

fn padded(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) =
        values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
    let size = low.abs().max(high.abs());
    // plotters cannot find ticks in a span near the rounding error.
    let pad = if high - low > 1e-9 * size && size > 1e-100 {
        0.04 * (high - low)
    } else {
        (0.05 * size).max(1e-3)
    };
    low - pad..high + pad
}

fn ranges(figure: &Figure) -> [Range<f64>; 2] {
    let points = || figure.series.iter().flat_map(|series| &series.points);
    let ranges = [padded(points().map(|point| point.0)), padded(points().map(|point| point.1))];
    if !figure.true_shape {
        return ranges;
    }
    let pixels =
        [SIZE.0 - LABEL_ROOM.0, SIZE.1 - LABEL_ROOM.1].map(|side| f64::from(side - 2 * MARGIN));
    let per_pixel =
        (0..2).map(|k| (ranges[k].end - ranges[k].start) / pixels[k]).fold(0.0, f64::max);
    [0, 1].map(|k| {
        let (middle, half) = ((ranges[k].start + ranges[k].end) / 2.0, per_pixel * pixels[k] / 2.0);
        middle - half..middle + half
    })
}

/// Each label, in order, with its colour.
fn legend(figure: &Figure) -> Vec<(&str, RGBColor)> {
    let mut colours = COLOURS.into_iter().cycle();
    let mut legend: Vec<(&str, RGBColor)> = Vec::new();
    for series in &figure.series {
        if legend.iter().all(|(label, _)| *label != series.label) {
            let colour = match series.stroke {
                Stroke::Dashed => None,
                Stroke::Region => Some(REGION),
                Stroke::Crosses => Some(WRONG),
                _ => colours.next(),
            };
            legend.push((&series.label, colour.unwrap_or(DASHED)));
        }
    }
    legend.sort_by_key(|(_, colour)| *colour == DASHED);
    legend
}

fn svg(figure: &Figure) -> Option<String> {
    let [x, y] = ranges(figure);
    if ![&x, &y]
        .iter()
        .all(|range| (range.end - range.start).is_normal() && range.end > range.start)
    {
        return None;
    }
    let tick = |range: &Range<f64>| {
        let span = range.end - range.start;
        move |value: &f64| significant(if value.abs() < 1e-6 * span { 0.0 } else { *value }, 10)
    };
    let (x_tick, y_tick, legend) = (tick(&x), tick(&y), legend(figure));
    let mut text = String::new();
    {
        let is_named = !figure.x_names.is_empty();
        let letters = figure.x_names.iter().map(|(_, name)| name.chars().count()).max();
        let x_room =
            LABEL_ROOM.1 + LETTER_WIDTH * letters.unwrap_or(0).min(MOST_NAME_LETTERS) as u32;
        let size = (SIZE.0, SIZE.1 - LABEL_ROOM.1 + x_room);
        let area = SVGBackend::with_string(&mut text, size).into_drawing_area();
        let mut builder = ChartBuilder::on(&area);
        builder.margin(MARGIN).y_label_area_size(LABEL_ROOM.0).x_label_area_size(x_room);
        let mut chart = builder.build_cartesian_2d(x, y.clone()).ok()?;
        let font = ("sans-serif", 30).into_font().color(&TEXT);
        let mut mesh = chart.configure_mesh();
        mesh.x_labels(if is_named { 0 } else { 8 })
            .y_labels(8)
            .max_light_lines(0)
            .bold_line_style(RGBColor(0xe3, 0xe6, 0xea).stroke_width(2));
        mesh.axis_style(RGBColor(0x9a, 0xa1, 0xab).stroke_width(2))
            .label_style(font.clone())
            .axis_desc_style(font);
        mesh.x_label_formatter(&x_tick).y_label_formatter(&y_tick);
        mesh.x_desc(safe(&figure.x_label)).y_desc(safe(&figure.y_label)).draw().ok()?;
        let upright = ("sans-serif", 25).into_font().transform(FontTransform::Rotate270);
        let upright = upright.color(&TEXT).pos(Pos::new(HPos::Right, VPos::Center));
        let mut taken = Vec::new();
        for (place, name) in &figure.x_names {
            let (left, bottom) = chart.backend_coord(&(*place, y.start));
            if taken.iter().all(|other: &i32| (other - left).abs() >= NAMES_APART) {
                taken.push(left);
                area.draw_text(&safe(name), &upright, (left, bottom + 10)).ok()?;
            }
        }
        for series in &figure.series {
            let colour = legend.iter().find(|(label, _)| *label == series.label)?.1;
            let points = || series.points.iter().copied();
            if series.stroke == Stroke::Region {
                chart
                    .draw_series(points().map(|point| Circle::new(point, 3, colour.filled())))
                    .ok()?;
            } else if series.stroke == Stroke::Crosses {
                chart
                    .draw_series(points().map(|at| Cross::new(at, 12, colour.stroke_width(5))))
                    .ok()?;
            } else if series.stroke != Stroke::Marks {
                let width = match series.stroke {
                    Stroke::Bold => 7,
                    Stroke::Line if series.points.len() > 500 => 2,
                    _ => 3,
                };
                chart.draw_series(LineSeries::new(points(), colour.stroke_width(width))).ok()?;
            }
            if matches!(series.stroke, Stroke::Marks | Stroke::JoinedMarks) {
                chart
                    .draw_series(points().map(|point| Circle::new(point, 6, colour.filled())))
                    .ok()?;
            }
        }
        area.present().ok()?;
    }
    Some(text)
}

pub fn figure(figure: &Figure) -> Markup {
    let Some(svg) = svg(figure) else { return html! {} };
    html! {
        figure {
            figcaption { (safe(&figure.title)) }
            div.legend {
                @for (label, colour @ RGBColor(red, green, blue)) in legend(figure) {
                    span { i.dashed[colour == DASHED] style=(format!("border-color:rgb({red},{green},{blue})")) {} (safe(label)) }
                }
            }
            // plotters escapes the text that it draws.
            div role="img" aria-label=(safe(&figure.title)) { (PreEscaped(svg)) }
        }
    }
}
