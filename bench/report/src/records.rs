//! Comparisons and histories, for people.

use std::collections::{BTreeMap, BTreeSet};

use maud::html;
use twinbench_records::{Comparison, History, Trend};
use twinbench_results::{Figure, Measurement, Run, Step, Stroke, Verdict, counted};

use crate::html::page;
use crate::plot;
use crate::shown::{Shown, safe};
use crate::text::grid;

/// The newest runs that are listed in a terminal, and on a page.
const MOST_LINES: usize = 30;
const MOST_ROWS: usize = 200;
const COLUMNS: [&str; 6] = ["run", "started", "verdict", "unit", "build", "suite"];

/// What differs, with the outcome last. `paint` may colour a word.
pub fn comparison(found: &Comparison, paint: impl Fn(Verdict, &str) -> String) -> String {
    let remark = |regression| if regression { "regression" } else { "" }.to_owned();
    let verdicts = found.verdicts.iter().map(|it| {
        let [before, after] = [it.before, it.after].map(|verdict| match verdict {
            Verdict::Skipped => "not run".to_owned(),
            verdict => verdict.to_string(),
        });
        vec![safe(&it.step), "verdict".into(), before, after, String::new(), remark(it.regression)]
    });
    let differences = found.differences.iter().map(|it| {
        let mut step = Step::default();
        step.own_units = it.own_units;
        let [before, after] = [&it.before, &it.after].map(|side| Shown::new(&step, side));
        let limits = if after.limits.is_empty() {
            String::new()
        } else {
            format!("{} {}", after.limits, after.unit)
        };
        vec![
            safe(&it.step),
            safe(&it.name),
            before.phrase(),
            after.phrase(),
            limits,
            remark(it.regression),
        ]
    });
    let rows: Vec<_> = verdicts.chain(differences).collect();
    let mut lines = Vec::new();
    if !rows.is_empty() {
        let header = ["step", "what", "before", "after", "limits", ""].map(str::to_owned);
        lines.extend(grid(&header, rows, 0).into_iter().chain([String::new()]));
    }
    let word = if found.regression {
        paint(Verdict::Fail, "REGRESSION")
    } else {
        paint(Verdict::Pass, "NO REGRESSION")
    };
    let simulated = match found.simulated {
        [true, true] => " (simulated)",
        [true, false] => " (the first side is simulated)",
        [false, true] => " (the second side is simulated)",
        [false, false] => "",
    };
    lines.push(format!(
        "{word}{simulated}  {} of {}, and {}",
        counted(found.differences.len(), "difference"),
        counted(found.quantities_compared, "quantity"),
        counted(found.verdicts.len(), "changed verdict"),
    ));
    lines.join("\n")
}

fn cells(place: usize, run: &Run) -> Vec<String> {
    let marks = [
        (run.simulated, " (simulated)"),
        (run.retest_of.is_some(), " (retest)"),
        (run.judged_from.is_some(), " (judged again)"),
    ];
    let marks: String = marks.into_iter().filter(|(is, _)| *is).map(|(_, mark)| mark).collect();
    let [dut, build] = [&run.dut, &run.build].map(|text| safe(text.as_deref().unwrap_or("–")));
    let verdict = if run.unfinished { "unfinished".to_owned() } else { run.verdict.to_string() };
    vec![
        (place + 1).to_string(),
        safe(&run.started),
        verdict,
        dut,
        build,
        safe(&run.title) + &marks,
    ]
}

fn newest(history: &History, most: usize) -> impl DoubleEndedIterator<Item = (usize, &Run)> {
    history.runs.iter().enumerate().skip(history.runs.len().saturating_sub(most))
}

fn tally(history: &History, most: usize) -> String {
    let passed = history.runs.iter().filter(|run| run.verdict == Verdict::Pass).count();
    let cut = if history.runs.len() > most {
        format!("; the newest {most} are listed")
    } else {
        String::new()
    };
    format!("{}, of which {passed} passed{cut}.", counted(history.runs.len(), "run"))
}

/// The newest runs, as a table for the terminal.
pub fn history_text(history: &History) -> String {
    let rows = newest(history, MOST_LINES).map(|(place, run)| {
        [cells(place, run), vec![safe(run.folder.as_deref().unwrap_or_default())]].concat()
    });
    let header: Vec<_> = COLUMNS.into_iter().chain(["folder"]).map(str::to_owned).collect();
    grid(&header, rows, 0).join("\n") + "\n\n" + &tally(history, MOST_LINES)
}

/// Serial numbers and builds differ at their ends, so the start goes.
fn shortened(name: &str) -> String {
    const MOST_LETTERS: usize = 14;
    match name.chars().count().saturating_sub(MOST_LETTERS) {
        0 => name.to_owned(),
        surplus => ['…'].into_iter().chain(name.chars().skip(surplus + 1)).collect(),
    }
}

/// What tells a trend's runs apart: their units and their builds, or else their days.
fn names(trend: &Trend, runs: &[Run]) -> Vec<(f64, String)> {
    let differ = |of: &fn(&Run) -> &Option<String>| {
        let values = trend.points.iter().map(|(place, _)| of(&runs[*place]));
        values.collect::<BTreeSet<_>>().len() > 1
    };
    let facts: [fn(&Run) -> &Option<String>; 2] = [|run| &run.dut, |run| &run.build];
    let facts = Vec::from_iter(facts.into_iter().filter(differ));
    // Where there is no room for all, those that did not pass come first, and then the newest.
    let mut points = Vec::from_iter(trend.points.iter().rev());
    points.sort_by_key(|(_, it)| it.verdict <= Verdict::Pass);
    let name = |(place, _): &(usize, Measurement)| {
        let run = &runs[*place];
        let own = Vec::from_iter(facts.iter().filter_map(|of| of(run).as_deref()).map(shortened));
        let day = run.started.split('T').next().unwrap_or_default();
        let name = if own.is_empty() { day.to_owned() } else { own.join(", ") };
        (*place as f64 + 1.0, format!("{}: {name}", place + 1))
    };
    points.into_iter().map(name).collect()
}

fn figure(trend: &Trend, runs: &[Run]) -> Option<Figure> {
    const VALUE: &str = "value and 95 % interval";
    let (_, last) = trend.points.last()?;
    let Shown { unit, factor, .. } = Shown::new(&Step::default(), last);
    let label = if unit.is_empty() { last.name.clone() } else { format!("{} ({unit})", last.name) };
    let line = |of: fn(&Measurement) -> Option<f64>| -> Vec<_> {
        let points = trend.points.iter();
        points.filter_map(|(place, it)| Some((*place as f64 + 1.0, of(it)? * factor))).collect()
    };
    let mut figure = Figure::new(&format!("{}: {}", trend.step, last.name), "run", &label);
    figure.x_names = names(trend, runs);
    // A line joins the runs of one unit only.
    let mut by_unit = BTreeMap::<_, Vec<_>>::new();
    for (place, it) in &trend.points {
        let (x, value, width) = (*place as f64 + 1.0, it.value?, it.uncertainty.unwrap_or(0.0));
        let ends = it.interval.unwrap_or([value - width, value + width]);
        figure = figure.with(VALUE, Stroke::Line, ends.map(|end| (x, end * factor)));
        by_unit.entry(&runs[*place].dut).or_default().push((x, value * factor));
    }
    for points in by_unit.into_values() {
        figure = figure.with(VALUE, Stroke::JoinedMarks, points);
    }
    let missed = line(|it| it.value.filter(|_| it.verdict > Verdict::Pass));
    let figure = figure.with("did not pass", Stroke::Crosses, missed);
    // Each run had its own limits, so they are drawn as steps.
    let steps = |points: Vec<(f64, f64)>| -> Vec<_> {
        points.into_iter().flat_map(|(x, y)| [(x - 0.5, y), (x + 0.5, y)]).collect()
    };
    let limits = [line(|it| it.min), line(|it| it.max)].map(steps);
    Some(
        limits
            .into_iter()
            .fold(figure, |figure, points| figure.with("limit", Stroke::Dashed, points)),
    )
}

/// The runs and their trends, as a page that belongs in the folder of results.
pub fn history_page(history: &History) -> String {
    let link = |run: &Run| {
        let folder = std::path::Path::new(run.folder.as_deref()?);
        let [build, own] = [folder.parent()?, folder].map(|path| path.file_name()?.to_str());
        Some(format!("./{}/{}/report.html", build?, own?))
    };
    let title = safe(&format!("History of {}", history.filter));
    let groups = history.trends.chunk_by(|a, b| (&a.rig, a.simulated) == (&b.rig, b.simulated));
    let body = html! {
        h1 { (title) }
        p { (tally(history, MOST_ROWS)) }
        @for error in &history.unreadable { p.trouble.inconclusive { "Left out: " (error) } }
        div.wide { table.steps {
            thead { tr { @for column in COLUMNS { th { (column) } } } }
            tbody { @for (place, run) in newest(history, MOST_ROWS).rev() { tr {
                @for (column, cell) in COLUMNS.into_iter().zip(cells(place, run)) { td {
                    @match column {
                        "verdict" => { span class={ "badge " (run.verdict) } { (cell) } }
                        "unit" | "build" => { span.whole { (cell) } }
                        "started" => { a.whole href=[link(run)] { (cell) } }
                        _ => { (cell) }
                    }
                } }
            } } }
        } }
        @for trends in groups { section {
            h2 {
                (safe(trends[0].rig.as_deref().unwrap_or("Analyses")))
                @if trends[0].simulated { " " small { "simulated" } }
            }
            div.figures { @for figure in trends.iter().filter_map(|it| figure(it, &history.runs)) { (plot::figure(&figure)) } }
        } }
    };
    page(&title, body)
}
