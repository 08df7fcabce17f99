//! `report.html`: one file, with no script and nothing fetched.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use twinbench_results::{Figure, Measurement, Run, Step, Table, Verdict, significant};

use crate::plot;
use crate::shown::{self, SIMULATED, Shown, safe};

/// So many reasons stand right under the verdict, where a phone shows them first.
const MOST_CAUSES_FIRST: usize = 5;

pub fn page(title: &str, body: Markup) -> String {
    styled_page(title, "", body)
}

/// `style` is added as it is, so it must hold no text of a user's unescaped.
pub fn styled_page(title: &str, style: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:";
                title { (title) }
                style { (PreEscaped(include_str!("style.css"))) (PreEscaped(style)) }
            }
            body { (body) }
        }
    };
    page.into_string()
}

pub fn badge(verdict: Verdict) -> Markup {
    html! { span class={ "badge " (verdict) } { (verdict) } }
}

pub fn facts(facts: &[(&str, String)]) -> Markup {
    html! { dl.facts { @for (name, fact) in facts { div { dt { (name) } dd { (fact) } } } } }
}

/// The whole run: its verdict and why first, then each step's limits and plots.
pub fn html(run: &Run) -> String {
    let title = safe(&run.title);
    let several_rigs = run.steps.iter().any(|step| step.rig != run.steps[0].rig);
    let causes = run.steps.iter().enumerate().flat_map(|(index, step)| {
        shown::causes(step).into_iter().map(move |cause| (index, step, cause))
    });
    let body = html! {
        header class={ "verdict " (run.verdict) } {
            strong { (run.verdict) }
            div { h1 { (title) } p { (shown::tally(run)) } }
        }
        @for (index, step, cause) in causes.take(MOST_CAUSES_FIRST) {
            p class={ "trouble " (step.verdict) } { a href={ "#step-" (index + 1) } { (safe(&step.name)) } ": " (cause) }
        }
        @if run.simulated { p.simulated { b { "Simulated. " } (SIMULATED) } }
        @if let Some(text) = shown::unfinished(run) { p.trouble.aborted { (text) } }
        (facts(&shown::facts(run)))
        p.quiet { "Decision rule: " (run.decision_rule.statement()) "." }
        @for note in &run.notes { p.quiet { (safe(note)) } }
        @if run.steps.len() > 1 {
            div.wide { table.steps {
                thead { tr { th { "Verdict" } th { "Step" } @if several_rigs { th { "Rig" } } th { "Procedure" } th { "Findings" } } }
                tbody { @for (index, step) in run.steps.iter().enumerate() { tr {
                    td { (badge(step.verdict)) }
                    td { a href={ "#step-" (index + 1) } { (safe(&step.name)) } }
                    @if several_rigs { td { (safe(step.rig.as_deref().unwrap_or_default())) } }
                    td { (step.procedure) }
                    td { @for finding in findings(step) { div { (finding) } } }
                } } }
            } }
        }
        @for (index, step) in run.steps.iter().enumerate() {
            @if step.verdict != Verdict::Skipped { (section(index, step, run.simulated)) }
        }
    };
    let simulated = if run.simulated { " (simulated)" } else { "" };
    page(&format!("{}: {title}{simulated}", run.verdict.to_string().to_uppercase()), body)
}

/// A page of pictures, under some lines of text.
pub fn pictures(title: &str, lines: &[String], figures: &[Figure]) -> String {
    let body = html! {
        h1 { (safe(title)) }
        @for line in lines { p { (safe(line)) } }
        div.figures { @for figure in figures { (plot::figure(figure)) } }
    };
    page(&safe(title), body)
}

fn findings(step: &Step) -> Vec<String> {
    let mut findings = shown::causes(step);
    let limits = shown::limit_count(step);
    if step.verdict == Verdict::Skipped {
        findings.extend(shown::remarks(step));
    } else if step.verdict == Verdict::Pass && step.measurements.is_empty() {
        findings.extend(shown::observations(step));
    } else if step.verdict == Verdict::Pass {
        findings.push(match limits {
            0 => "no limits set".to_owned(),
            1 => "its limit is met".to_owned(),
            _ => format!("all {limits} limits are met"),
        });
    }
    let warnings = step.warnings.iter().filter(|warning| !warning.prevents_pass);
    findings.extend(warnings.map(|warning| format!("warning: {}", warning.code)));
    findings
}

fn section(index: usize, step: &Step, simulated: bool) -> Markup {
    let (limited, free): (Vec<_>, Vec<_>) =
        step.measurements.iter().partition(|it| it.is_limited());
    let (stated, absent): (Vec<_>, Vec<_>) = free.into_iter().partition(|it| it.value.is_some());
    html! {
        section id={ "step-" (index + 1) } {
            h2 {
                (badge(step.verdict)) " " (safe(&step.name)) " "
                small { (step.procedure) @if step.rig_time_s > 0.0 { ", " (shown::duration(step.rig_time_s)) } @if simulated { ", simulated" } }
            }
            @for cause in shown::causes(step) { p class={ "trouble " (step.verdict) } { (cause) } }
            @for warning in shown::warnings(step) { p.trouble.inconclusive { "Warning, " (warning) } }
            @for observed in shown::observations(step) { p { (observed) } }
            (measurements(step, &[limited, stated].concat()))
            ul.quiet {
                @for remark in shown::remarks(step) { li { (remark) } }
                @for it in absent { li { (it.name) " is not determined: " (safe(it.note.as_deref().unwrap_or_default())) "." } }
            }
            div.figures { @for figure in &step.figures { (plot::figure(figure)) } }
            @if let Some(proposal) = &step.proposal {
                h3 { "Proposed gains, to replace the axis's in the rig file" }
                pre { (proposal) }
            }
            @if step.measurements.iter().any(|it| !it.budget.is_empty()) {
                details { summary { "Uncertainty budget" } (budget(step, &Vec::from_iter(&step.measurements))) }
            }
            @for listed in &step.tables { details { summary { (listed.title) } (table(listed)) } }
            p.quiet.files { @for file in step.certificate.iter().chain(&step.digital_certificate).chain(&step.attachments).chain(&step.traces) { a href=(file) { (safe(file)) } " " } }
        }
    }
}

pub fn measurements(step: &Step, chosen: &[&Measurement]) -> Markup {
    let limited = chosen.iter().any(|measurement| measurement.is_limited());
    let rows: Vec<_> = chosen.iter().copied().flat_map(shown::with_deciding_case).collect();
    html! {
        @if !chosen.is_empty() { div.wide { table.measurements {
            thead { tr {
                th { "Measurement" } th.number { "Value" } th { "95 %" } th { "Unit" }
                @if limited { th { "Limits" } th.picture {} th { "Verdict" } }
            } }
            tbody { @for measurement in &rows {
                @let shown = Shown::new(step, measurement);
                tr.stated[limited && !measurement.is_limited()] {
                    td {
                        (measurement.name)
                        @if let Some(note) = measurement.note.as_ref().filter(|_| measurement.value.is_some()) { small { (safe(note)) } }
                    }
                    td.number { (shown.value) } td { (shown.uncertainty) } td { (shown.unit) }
                    @if limited {
                        td { (shown.limits) }
                        td.picture { (margin(measurement)) }
                        td { @if measurement.is_limited() { (badge(measurement.verdict)) } }
                    }
                }
            } }
        } } }
    }
}

/// A small picture of the 95 % interval against the allowed range.
fn margin(measurement: &Measurement) -> Markup {
    let Some(value) = measurement.value.filter(|_| measurement.is_limited()) else {
        return html! {};
    };
    let width = measurement.uncertainty.unwrap_or(0.0);
    let [least, most] = measurement.interval.unwrap_or([value - width, value + width]);
    // A lone upper limit is seen from zero.
    let marks = [measurement.min.or(Some(0.0)), measurement.max, Some(least), Some(most)];
    let (low, high) = marks
        .into_iter()
        .flatten()
        .fold((f64::MAX, f64::MIN), |(low, high), at| (low.min(at), high.max(at)));
    let x = |at: f64| (12.0 + 116.0 * (at - low) / (high - low).max(f64::MIN_POSITIVE)).round();
    let (from, to) = (measurement.min.map_or(0.0, x), measurement.max.map_or(140.0, x));
    html! {
        svg class={ "margin " (measurement.verdict) } viewBox="0 0 140 14" aria-hidden="true" {
            rect.outside width="140" height="10" y="2" {}
            rect.allowed x=(from) width=(to - from) height="10" y="2" {}
            line x1=(x(least)) x2=(x(most)) y1="7" y2="7" {}
            circle cx=(x(value)) cy="7" r="3.5" {}
        }
    }
}

pub fn budget(step: &Step, chosen: &[&Measurement]) -> Markup {
    html! {
        div.wide { table.budget {
            thead { tr { th { "Measurement" } th { "Source" } th { "Distribution" } th.number { "Standard uncertainty" } th.number { "Share of variance" } } }
            @for measurement in chosen.iter().filter(|it| !it.budget.is_empty()) {
                @let (shown, sd) = (Shown::new(step, measurement), measurement.sd.unwrap_or(f64::NAN));
                tbody { @for (index, line) in measurement.budget.iter().enumerate() { tr {
                    td { @if index == 0 { (measurement.name) } }
                    td { (line.source) } td { (line.distribution) }
                    td.number { (significant(line.sd * shown.factor, 2)) " " (shown.unit) }
                    td.number { (format!("{:.0} %", 100.0 * (line.sd / sd).powi(2))) }
                } } }
            }
        } }
    }
}

pub fn table(table: &Table) -> Markup {
    html! {
        div.wide { table.listed {
            thead { tr { @for cell in &table.header { th.number { (safe(cell)) } } } }
            tbody { @for row in &table.rows { tr { @for cell in row { td.number { (safe(cell)) } } } } }
        } }
    }
}
