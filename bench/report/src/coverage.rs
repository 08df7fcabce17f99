//! A suite's coverage, for people.

use maud::{Markup, html};
use twinbench_results::coverage::{Coverage, Outcome, Population, Rate, Trial};
use twinbench_results::{Verdict, significant};

use crate::html::{facts, page};
use crate::shown::{SIMULATED, safe, twin_origin};
use crate::text::grid;

/// Each outcome's word, and the verdict whose colour it takes.
const OUTCOMES: [(Outcome, &str, Verdict); 5] = [
    (Outcome::Escaped, "escaped", Verdict::Fail),
    (Outcome::FalseAlarm, "false alarm", Verdict::Error),
    (Outcome::BlindSpot, "blind spot", Verdict::Inconclusive),
    (Outcome::Caught, "caught", Verdict::Pass),
    (Outcome::RiddenThrough, "ridden through", Verdict::Skipped),
];
const COLUMNS: [&str; 6] = ["fault", "device", "size", "smallest caught", "step", "by"];
const NO_TOLERANCES: &str =
    "The twin file has no [tolerances], so only the noise and the instruments vary.";

fn of(coverage: &Coverage, outcome: Outcome) -> impl Iterator<Item = &Trial> + Clone {
    coverage.faults.iter().filter(move |trial| trial.outcome == outcome)
}

fn tally(coverage: &Coverage) -> String {
    let counts = OUTCOMES.map(|(outcome, word, _)| match of(coverage, outcome).count() {
        count if matches!(outcome, Outcome::FalseAlarm | Outcome::BlindSpot) => {
            twinbench_results::counted(count, word)
        }
        count => format!("{count} {word}"),
    });
    counts.join(", ")
}

fn cells(trial: &Trial) -> Vec<String> {
    let sized = |size: Option<f64>| {
        size.zip(trial.unit.as_ref()).map(|(size, unit)| format!("{size} {unit}"))
    };
    let doubt =
        if trial.step_verdict == Some(Verdict::Inconclusive) { " (inconclusive)" } else { "" };
    let why = trial.why.clone().map(|why| why + doubt);
    let cells = [
        Some(trial.fault.clone()),
        Some(trial.device.clone()),
        sized(trial.size),
        sized(trial.smallest_caught),
        trial.step.clone(),
        why,
    ];
    cells.map(|cell| safe(&cell.unwrap_or_default())).to_vec()
}

/// The header and the rows of one outcome, without the columns that are empty.
fn table(coverage: &Coverage, outcome: Outcome) -> (Vec<String>, Vec<Vec<String>>) {
    let rows: Vec<_> = of(coverage, outcome).map(cells).collect();
    let filled = |row: &[String]| {
        let columns = (0..COLUMNS.len()).filter(|k| rows.iter().any(|row| !row[*k].is_empty()));
        columns.map(|k| row[k].clone()).collect()
    };
    (filled(&COLUMNS.map(str::to_owned)), rows.iter().map(|row| filled(row)).collect())
}

fn rates(population: &Population) -> [(&'static str, Rate, String); 3] {
    [
        ("false passes", population.false_passes, "truly beyond a limit"),
        ("false failures", population.false_failures, "truly within the limits"),
        ("inconclusive", population.inconclusive, "in all"),
    ]
    .map(|(name, rate, among)| {
        let [low, high] = rate.interval_percent.map(|percent| significant(percent, 3));
        (
            name,
            rate,
            format!(
                "{} of {} twins {among}; the 95 % interval is {low} to {high} %",
                rate.count, rate.of
            ),
        )
    })
}

/// What the terminal shows, with the verdict last. `paint` may colour a word.
pub fn coverage_text(coverage: &Coverage, paint: impl Fn(Verdict, &str) -> String) -> String {
    let mut lines = Vec::new();
    for (outcome, word, colour) in OUTCOMES
        .into_iter()
        .rev()
        .skip(1)
        .filter(|(outcome, ..)| of(coverage, *outcome).count() > 0)
    {
        lines.push(paint(colour, &word.to_uppercase()));
        let (header, rows) = table(coverage, outcome);
        lines.extend(grid(&header, rows, 0));
        lines.push(String::new());
    }
    if let Some(population) = &coverage.population {
        lines.extend(
            rates(population).map(|(name, _, text)| format!("{:16}{text}", format!("{name}:"))),
        );
        lines.extend((!population.has_tolerances).then(|| NO_TOLERANCES.to_owned()));
    }
    let word = paint(coverage.verdict, &coverage.verdict.to_string().to_uppercase());
    lines.push(format!("{word} (simulated)  {}: {}", safe(&coverage.title), tally(coverage)));
    lines.join("\n")
}

/// Faults down the side and devices across, with each cell in its outcome's colour.
fn matrix(coverage: &Coverage) -> Markup {
    let distinct = |name: fn(&Trial) -> &str| {
        coverage.faults.iter().map(name).fold(Vec::new(), |mut names, name| {
            names.extend((!names.contains(&name)).then_some(name));
            names
        })
    };
    let (faults, devices) = (distinct(|trial| &trial.fault), distinct(|trial| &trial.device));
    let cell = |fault: &str, device: &str| {
        let trial =
            coverage.faults.iter().find(|trial| trial.fault == fault && trial.device == device)?;
        let (_, word, colour) =
            OUTCOMES.into_iter().find(|(outcome, ..)| *outcome == trial.outcome)?;
        let from = trial
            .smallest_caught
            .zip(trial.unit.as_ref())
            .map(|(size, unit)| format!("from {size} {unit}"));
        Some(
            html! { td class={ "cell " (colour) } title=[trial.step.as_deref().map(safe)] { (word) @if let Some(from) = from { small { (from) } } } },
        )
    };
    html! {
        div.wide { table.listed {
            thead { tr { th {} @for device in &devices { th { (safe(device)) } } } }
            tbody { @for fault in &faults { tr { td { (fault) } @for device in &devices { (cell(fault, device).unwrap_or(html! { td {} })) } } } }
        } }
    }
}

/// The coverage as one page, with no script and nothing fetched.
pub fn coverage_page(coverage: &Coverage) -> String {
    let title = format!("Coverage of {}", safe(&coverage.title));
    let body = html! {
        header class={ "verdict " (coverage.verdict) } { strong { (coverage.verdict) } div { h1 { (title) } p { (tally(coverage)) } } }
        p.simulated { b { "Simulated. " } (SIMULATED) }
        (facts(&[("Twin", safe(&twin_origin(coverage.twin_fitted_to.as_deref()))), ("Seed", coverage.seed.to_string())]))
        @if let Some(population) = &coverage.population {
            section {
                h2 { "A population of " (population.twins) " twins" }
                div.wide { table { @for (name, rate, text) in rates(population) {
                    @let [low, high] = rate.interval_percent;
                    tr { td { (name) } td { (text) } td {
                        svg.margin.error viewBox="-2 0 104 10" aria-hidden="true" {
                            rect.scale width="100" height="6" y="2" {}
                            line x1=(low) x2=(high) y1="5" y2="5" {}
                            @if rate.of > 0 { circle cx=(100 * rate.count / rate.of) cy="5" r="2.5" {} }
                        }
                    } }
                } } }
                p.quiet { "Each scale runs from 0 to 100 %. The truth about a twin is what the suite finds with no noise and exact instruments. "
                    @if !population.has_tolerances { (NO_TOLERANCES) } }
            }
        }
        section { h2 { "Each fault in each device" } (matrix(coverage)) }
        @for (outcome, word, colour) in OUTCOMES.into_iter().take(4).filter(|(outcome, ..)| of(coverage, *outcome).count() > 0) {
            section {
                h2 { span class={ "badge " (colour) } { (word) } }
                @let (header, rows) = table(coverage, outcome);
                div.wide { table.listed {
                    thead { tr { @for column in header { th { (column) } } } }
                    tbody { @for row in rows { tr { @for cell in row { td { (cell) } } } } }
                } }
            }
        }
    };
    page(&title, body)
}
