//! Stored runs for other programs: CSV, and OpenHTF's JSON record.

use std::io::{self, Write};

use serde_json::{Map, Value, json};
use twinbench_results::{Measurement, Observation, Run, Step, Verdict, safe};

use crate::Selection;

const RUN_COLUMNS: [&str; 9] =
    ["dut", "build", "started", "simulated", "suite", "variant", "lot", "operator", "run_verdict"];
const OWN_COLUMNS: [&str; 9] =
    ["step", "measurement", "value", "uncertainty", "unit", "min", "max", "verdict", "text"];

/// A user's text, which a spreadsheet will not take for a formula.
fn cell(text: &str) -> String {
    let text = safe(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

impl Selection {
    /// Writes a row for each measurement, answer and diagnosis.
    pub fn write_csv(&mut self, to: impl Write) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(to);
        writer.write_record(RUN_COLUMNS.iter().chain(&OWN_COLUMNS))?;
        let number = |value: Option<f64>| {
            value.map(|it| zmij::Buffer::new().format(it).to_owned()).unwrap_or_default()
        };
        self.read_each(|run| {
            let given = |text: &Option<String>| cell(text.as_deref().unwrap_or_default());
            let of_run = [
                given(&run.dut),
                given(&run.build),
                cell(&run.started),
                run.simulated.to_string(),
                cell(&run.title),
                given(&run.variant),
                given(&run.lot),
                given(&run.operator),
                run.verdict.to_string(),
            ];
            for step in &run.steps {
                let step_name = cell(&step.name);
                let mut row = |name: &str,
                               numbers: [Option<f64>; 4],
                               unit: &str,
                               verdict: Verdict,
                               text: &str| {
                    let [value, uncertainty, min, max] = numbers.map(number);
                    let own = [
                        cell(name),
                        value,
                        uncertainty,
                        cell(unit),
                        min,
                        max,
                        verdict.to_string(),
                        cell(text),
                    ];
                    writer.write_record(of_run.iter().chain([&step_name]).chain(&own))
                };
                for it in &step.measurements {
                    row(
                        &it.name,
                        [it.value, it.uncertainty, it.min, it.max],
                        &it.unit,
                        it.verdict,
                        it.note.as_deref().unwrap_or_default(),
                    )?;
                }
                for it in &step.observations {
                    row(&it.subject, [None; 4], "", it.verdict(), &it.found)?;
                }
                for it in &step.diagnoses {
                    row(&it.code, [None; 4], "", Verdict::Error, &it.message)?;
                }
            }
            Ok(())
        })
        // Only so does the caller see a closed pipe as that.
        .map_err(|error: csv::Error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        })?;
        writer.flush()
    }

    /// Writes a line of JSON for each run, as OpenHTF 1.6 records a test.
    pub fn write_openhtf(&mut self, to: impl Write) -> io::Result<()> {
        let mut to = io::BufWriter::new(to);
        self.read_each(|run| writeln!(to, "{}", record(&run)))?;
        to.flush()
    }
}

/// OpenHTF has no word for inconclusive. That is a failure, marked as marginal.
fn outcome(verdict: Verdict, not_run: &'static str) -> &'static str {
    match verdict {
        Verdict::Pass => "PASS",
        Verdict::Inconclusive | Verdict::Fail => "FAIL",
        Verdict::Error | Verdict::Aborted => "ERROR",
        Verdict::Skipped => not_run,
    }
}

fn millis(seconds: f64) -> i64 {
    (seconds * 1e3).round() as i64
}

fn record(run: &Run) -> Value {
    let start = run.started.parse().map_or(0, jiff::Timestamp::as_millisecond);
    let phases = run.steps.iter().zip(1..).scan(start, |now, (step, number)| {
        let began = std::mem::replace(now, now.saturating_add(millis(step.rig_time_s)));
        Some(phase(step, number, [began, *now]))
    });
    let details = run
        .steps
        .iter()
        .flat_map(|step| &step.diagnoses)
        .map(|it| json!({ "code": it.code, "description": it.message }));
    json!({
        "dut_id": run.dut.as_deref().unwrap_or("UNKNOWN_DUT"),
        "station_id": run.rig.as_deref().unwrap_or("twinbench"),
        "start_time_millis": start,
        "end_time_millis": start.saturating_add(millis(run.rig_time_s)),
        "outcome": if run.verdict == Verdict::Aborted { "ABORTED" } else { outcome(run.verdict, "ERROR") },
        "outcome_details": Vec::from_iter(details),
        "marginal": run.verdict == Verdict::Inconclusive,
        "code_info": { "name": run.title, "docstring": null, "sourcecode": "" },
        "metadata": {
            "test_name": run.title, "config": {}, "simulated": run.simulated, "build": run.build, "variant": run.variant,
            "lot": run.lot, "operator": run.operator, "serials": run.serials, "twinbench_version": run.version,
        },
        "phases": Vec::from_iter(phases),
        "subtests": [], "branches": [], "diagnosers": [], "diagnoses": [], "log_records": [],
    })
}

fn phase(step: &Step, number: usize, [start, end]: [i64; 2]) -> Value {
    let measured = step.measurements.iter().map(|it| (it.name.clone(), measurement(it)));
    let observed = step.observations.iter().map(|it| (it.subject.clone(), observation(it)));
    json!({
        "descriptor_id": number,
        "name": step.name,
        "codeinfo": { "name": step.procedure, "docstring": null, "sourcecode": "" },
        "measurements": Map::from_iter(measured.chain(observed)),
        "start_time_millis": start,
        "end_time_millis": end,
        "outcome": outcome(step.verdict, "SKIP"),
        "marginal": step.verdict == Verdict::Inconclusive,
        "result": { "phase_result": "CONTINUE" },
        "options": null, "subtest_name": null, "attachments": {}, "diagnosers": [], "diagnosis_results": [], "failure_diagnosis_results": [],
    })
}

fn measurement(it: &Measurement) -> Value {
    let mut own = json!({ "name": it.name, "outcome": "UNSET", "units": { "name": it.unit, "code": null, "suffix": it.unit } });
    if let Some(value) = it.value {
        (own["measured_value"], own["outcome"]) =
            (value.into(), outcome(it.verdict, "PASS").into());
    }
    // The record has no place for an uncertainty.
    if let Some(width) = it.uncertainty {
        own["docstring"] = format!("± {width:e} at 95 %").into();
    }
    if it.is_limited() {
        let [min, max] =
            [it.min.map(|min| format!("{min} <= ")), it.max.map(|max| format!(" <= {max}"))]
                .map(Option::unwrap_or_default);
        own["validators"] = json!([format!("{min}x{max}")]);
    }
    own
}

fn observation(it: &Observation) -> Value {
    json!({ "name": it.subject, "outcome": outcome(it.verdict(), "PASS"), "measured_value": it.found })
}
