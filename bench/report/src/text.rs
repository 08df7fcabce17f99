//! The summary for the terminal, and `report.txt`.

use comfy_table::{CellAlignment, Table, presets};
use twinbench_results::{Measurement, Run, Step, Verdict, significant};

use crate::shown::{self, SIMULATED, Shown, safe};

/// The first column and those from `left_from` on are set to the left, and the others to the right.
pub fn grid(
    header: &[String],
    rows: impl IntoIterator<Item = Vec<String>>,
    left_from: usize,
) -> Vec<String> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header).add_rows(rows);
    for column in table.column_iter_mut().take(left_from).skip(1) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    table.lines().map(|line| format!(" {}", line.trim_end())).collect()
}

fn measurements<'a>(step: &Step, chosen: impl Iterator<Item = &'a Measurement>) -> Vec<String> {
    let row = |measurement: Measurement| {
        let measurement = &measurement;
        let Shown { value, uncertainty, unit, limits, .. } = Shown::new(step, measurement);
        vec![
            safe(&measurement.name),
            value,
            uncertainty,
            unit,
            limits,
            shown::verdict_word(measurement),
        ]
    };
    let rows: Vec<_> = chosen.flat_map(shown::with_deciding_case).map(row).collect();
    let limited = step.measurements.iter().any(Measurement::is_limited);
    let [limits, verdict] = if limited { ["limits", "verdict"] } else { [""; 2] };
    let header = ["measurement", "value", "95 %", "unit", limits, verdict].map(str::to_owned);
    if rows.is_empty() { Vec::new() } else { grid(&header, rows, 2) }
}

fn heading(step: &Step, verdict: &str) -> String {
    format!("{verdict}  {}  ({})", safe(&step.name), step.procedure)
}

fn troubles(step: &Step) -> impl Iterator<Item = String> {
    let warnings = shown::warnings(step).map(|warning| format!("  warning: {warning}"));
    let causes = shown::causes(step).into_iter().map(|cause| format!("  ! {cause}"));
    shown::observations(step).map(|line| format!("  {line}")).chain(causes).chain(warnings)
}

/// Why some values are missing, and the remarks on others.
fn undetermined(step: &Step) -> impl Iterator<Item = String> {
    let determined = step.measurements.iter().filter(|measurement| measurement.value.is_some());
    let remarks =
        determined.filter_map(|it| Some(format!("  {}: {}", it.name, safe(it.note.as_deref()?))));
    let absent =
        step.measurements.iter().filter(|measurement| measurement.verdict == Verdict::Skipped);
    absent
        .map(|it| {
            format!(
                "  {} is not determined: {}",
                it.name,
                safe(it.note.as_deref().unwrap_or_default())
            )
        })
        .chain(remarks)
}

fn proposal(step: &Step) -> Vec<String> {
    let lines =
        step.proposal.iter().flat_map(|text| text.lines()).map(|line| format!("    {line}"));
    step.proposal
        .iter()
        .map(|_| "  Proposed gains, to replace the axis's in the rig file:".to_owned())
        .chain(lines)
        .collect()
}

/// What the terminal shows: each step's limits, or all its figures if it has none, and the verdict
/// last. `paint` may colour a verdict's word.
pub fn summary(run: &Run, paint: impl Fn(Verdict, &str) -> String) -> String {
    let word = |verdict: Verdict| paint(verdict, &verdict.to_string().to_uppercase());
    let mut lines = Vec::new();
    for step in &run.steps {
        lines.push(heading(step, &word(step.verdict)));
        let limited = step.measurements.iter().any(Measurement::is_limited);
        let wanted = |it: &&Measurement| if limited { it.is_limited() } else { it.value.is_some() };
        lines.extend(measurements(step, step.measurements.iter().filter(wanted)));
        let remarks = shown::remarks(step).into_iter().map(|remark| format!("  {remark}"));
        if !limited && step.verdict != Verdict::Skipped {
            lines.extend(undetermined(step).chain(remarks).chain(proposal(step)));
        } else if run.on.is_none() {
            // An analysis says which columns it took, whatever came of them.
            lines.extend(remarks);
        }
        lines.extend(troubles(step));
        lines.extend((step.verdict != Verdict::Skipped).then(String::new));
    }
    lines.extend(lines.last().filter(|last| !last.is_empty()).map(|_| String::new()));
    lines.extend(run.notes.iter().map(|note| safe(note)));
    lines.extend(shown::unfinished(run));
    let simulated = if run.simulated { " (simulated)" } else { "" };
    lines.push(format!(
        "{}{simulated}  {}: {}",
        word(run.verdict),
        safe(&run.title),
        shown::tally(run)
    ));
    lines.join("\n") + "\n"
}

/// `report.txt`.
pub fn text(run: &Run) -> String {
    let word = |verdict: Verdict| verdict.to_string().to_uppercase();
    let mut lines = vec![format!("{}  {}", word(run.verdict), safe(&run.title)), shown::tally(run)];
    lines.extend(run.simulated.then(|| format!("SIMULATED. {SIMULATED}")));
    lines.extend(shown::unfinished(run));
    lines.push(String::new());
    lines.extend(
        shown::facts(run)
            .into_iter()
            .map(|(name, fact)| format!("{:17}{fact}", format!("{name}:"))),
    );
    lines.push(format!("{:17}{}", "Decision rule:", run.decision_rule.statement()));
    lines.extend(run.notes.iter().map(|note| safe(note)));
    for step in &run.steps {
        lines.extend([String::new(), heading(step, &word(step.verdict))]);
        lines.extend(troubles(step));
        lines.extend(measurements(
            step,
            step.measurements.iter().filter(|it| it.verdict != Verdict::Skipped),
        ));
        lines.extend(undetermined(step));
        lines.extend(shown::remarks(step).into_iter().map(|remark| format!("  {remark}")));
        lines.extend(proposal(step));
        lines.extend(budgets(step));
    }
    lines.join("\n") + "\n"
}

fn budgets(step: &Step) -> Vec<String> {
    let limited = step.measurements.iter().any(Measurement::is_limited);
    let line = |measurement: &Measurement| {
        let shown = Shown::new(step, measurement);
        let sources = measurement.budget.iter().map(|line| {
            format!("{} {}", safe(&line.source), significant(line.sd * shown.factor, 2))
        });
        format!(
            "    {} ({}): {}",
            measurement.name,
            shown.unit,
            sources.collect::<Vec<_>>().join(", ")
        )
    };
    let chosen = step
        .measurements
        .iter()
        .filter(|it| !it.budget.is_empty() && (it.is_limited() || !limited));
    let mut lines: Vec<_> = chosen.map(line).collect();
    if !lines.is_empty() {
        lines.insert(0, "  Standard uncertainties, by source:".to_owned());
    }
    lines
}
