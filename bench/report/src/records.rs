//! Comparisons and histories, for people.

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
    let marks = [(run.simulated, " (simulated)"), (run.judged_from.is_some(), " (judged again)")];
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

fn figure(trend: &Trend) -> Option<Figure> {
    let (_, last) = trend.points.last()?;
    let Shown { unit, factor, .. } = Shown::new(&Step::default(), last);
    let label = if unit.is_empty() { last.name.clone() } else { format!("{} ({unit})", last.name) };
    let line = |of: fn(&Measurement) -> Option<f64>| -> Vec<_> {
        let points = trend.points.iter();
        points.filter_map(|(place, it)| Some((*place as f64 + 1.0, of(it)? * factor))).collect()
    };
    let mut figure = Figure::new(&format!("{}: {}", trend.step, last.name), "run", &label).with(
        "value",
        Stroke::JoinedMarks,
        line(|it| it.value),
    );
    for (place, it) in &trend.points {
        let (value, width) = (it.value?, it.uncertainty.unwrap_or(0.0));
        let ends = it.interval.unwrap_or([value - width, value + width]);
        figure = figure.with(
            "95 % interval",
            Stroke::Line,
            ends.map(|end| (*place as f64 + 1.0, end * factor)),
        );
    }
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
    let groups = history.trends.chunk_by(|a, b| (&a.rig, a.simulated) == (&b.rig, b.simulated));
    let body = html! {
        h1 { "History" }
        p { (tally(history, MOST_ROWS)) }
        @for error in &history.unreadable { p.trouble.inconclusive { "Left out: " (error) } }
        div.wide { table.steps {
            thead { tr { @for column in COLUMNS { th { (column) } } } }
            tbody { @for (place, run) in newest(history, MOST_ROWS).rev() { tr {
                @for (column, cell) in COLUMNS.into_iter().zip(cells(place, run)) { td {
                    @match column {
                        "verdict" => { span class={ "badge " (run.verdict) } { (cell) } }
                        "started" => { a href=[link(run)] { (cell) } }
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
            div.figures { @for figure in trends.iter().filter_map(figure) { (plot::figure(&figure)) } }
        } }
    };
    page("History", body)
}
