//! The statistics of many runs, for people.

use maud::{Markup, html};
use twinbench_results::{Production, Step, counted};

use crate::html::{facts, measurements, page, table};
use crate::plot;
use crate::shown::{self, SIMULATED, Shown, safe};
use crate::text::grid;

const NO_STUDY: &str =
    "A gauge study needs five units, each tested twice by each of two operators.";
const COLUMNS: [&str; 5] = ["cp", "cpk", "pp", "ppk", "gauge_rr"];

fn heading(production: &Production) -> String {
    let variant = production.variant.as_ref().map(|it| format!(", {it}")).unwrap_or_default();
    safe(&format!(
        "{}{variant}{}",
        production.title,
        if production.simulated { " (simulated)" } else { "" }
    ))
}

fn yields(production: &Production) -> [(&'static str, String); 3] {
    let share = |passed: usize| match production.units {
        0 => "no unit was judged".to_owned(),
        units => format!(
            "{:.1} %, {passed} of {}",
            100.0 * passed as f64 / units as f64,
            counted(units, "unit")
        ),
    };
    [
        ("First-pass yield", share(production.passed_first)),
        ("Final yield", share(production.passed_finally)),
        (
            "Runs",
            format!(
                "{}, of which {} judged no unit",
                production.runs, production.runs_without_verdict
            ),
        ),
    ]
}

fn lacks_study(production: &Production) -> bool {
    production.measurements.iter().all(|it| it.measurement("gauge_rr").is_none())
}

/// Each suite's yield, causes and indices, for the terminal.
pub fn production_text(productions: &[Production]) -> String {
    let mut lines = Vec::new();
    for production in productions {
        lines.push(heading(production));
        lines.extend(yields(production).map(|(name, fact)| format!("  {name}: {fact}")));
        let causes = production.causes.iter().map(|it| vec![safe(&it.name), it.runs.to_string()]);
        if !production.causes.is_empty() {
            lines.extend([String::new()].into_iter().chain(grid(
                &["cause", "runs"].map(str::to_owned),
                causes,
                2,
            )));
        }
        let (studied, too_few): (Vec<_>, Vec<_>) =
            production.measurements.iter().partition(|it| !it.measurements.is_empty());
        let row = |step: &&Step| {
            let shown = |name| {
                step.measurement(name).map_or("–".to_owned(), |it| Shown::new(step, it).phrase())
            };
            let warnings =
                Vec::from_iter(step.warnings.iter().map(|it| it.code.as_str())).join(", ");
            [safe(&step.name)].into_iter().chain(COLUMNS.map(shown)).chain([warnings]).collect()
        };
        if !studied.is_empty() {
            let header = Vec::from_iter(
                ["measurement"].into_iter().chain(COLUMNS).chain([""]).map(str::to_owned),
            );
            lines.extend([String::new()].into_iter().chain(grid(
                &header,
                studied.iter().map(row),
                0,
            )));
        }
        lines.push(String::new());
        for alike in too_few.chunk_by(|a, b| a.notes == b.notes) {
            let more = if alike.len() > 1 {
                format!(" and {} more", alike.len() - 1)
            } else {
                String::new()
            };
            lines.push(safe(&format!("  {}{more}: {}", alike[0].name, alike[0].notes.join(" "))));
        }
        lines.extend(lacks_study(production).then(|| format!("  {NO_STUDY}")));
        lines.push(String::new());
    }
    lines.join("\n")
}

fn pareto(production: &Production) -> Markup {
    let (most, all) =
        production.causes.iter().fold((1, 0), |(most, all), it| (it.runs.max(most), all + it.runs));
    let so_far = production.causes.iter().scan(0, |sum, it| {
        *sum += it.runs;
        Some((it, 100.0 * *sum as f64 / all as f64))
    });
    html! { @if all > 0 {
        h3 { "Why runs did not pass" }
        table.pareto {
            thead { tr { th { "Cause" } th {} th.number { "Runs" } th.number { "Cumulative" } } }
            tbody { @for (cause, percent) in so_far { tr {
                td { (safe(&cause.name)) }
                td { i style={ "width: " (100 * cause.runs / most) "%" } {} }
                td.number { (cause.runs) } td.number { (format!("{percent:.0} %")) }
            } } }
        }
    } }
}

/// The same as a page, with each measurement's histogram and control chart. `left_out` names what
/// could not be read.
pub fn production_page(productions: &[Production], left_out: &[impl ToString]) -> String {
    let body = html! {
        h1 { "Statistics" }
        @if productions.is_empty() { p { "No run matches." } }
        @for error in left_out { p.trouble.inconclusive { "Left out: " (safe(&error.to_string())) } }
        @for production in productions { section {
            h2 { (heading(production)) }
            @if production.simulated { p.simulated { b { "Simulated. " } (SIMULATED) } }
            (facts(&yields(production)))
            (pareto(production))
            @if lacks_study(production) { p.quiet { (NO_STUDY) } }
            @for step in &production.measurements {
                h3 { (safe(&step.name)) }
                @for warning in shown::warnings(step) { p.trouble.inconclusive { "Warning, " (warning) } }
                (measurements(step, &Vec::from_iter(step.measurements.iter().filter(|it| it.value.is_some()))))
                p.quiet { (shown::remarks(step).join(" ")) }
                div.figures { @for figure in &step.figures { (plot::figure(figure)) } }
                @for listed in &step.tables { details { summary { (listed.title) } (table(listed)) } }
            }
        } }
    };
    page("Statistics", body)
}
