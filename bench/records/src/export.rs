//! Stored runs for other programs: CSV, and OpenHTF's JSON record.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};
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
        let mut to = io::BufWriter::new(to);
        writeln!(to, "{},{}", RUN_COLUMNS.join(","), OWN_COLUMNS.join(","))?;
        self.read_each_as(|run| rows(&run), |rows| to.write_all(&rows?))?;
        to.flush()
    }

    /// Writes a line of JSON for each run, as OpenHTF 1.6 records a test.
    pub fn write_openhtf(&mut self, to: impl Write) -> io::Result<()> {
        let mut to = io::BufWriter::new(to);
        self.read_each_as(
            |run| serde_json::to_string(&record(&run)),
            |line| writeln!(to, "{}", line?),
        )?;
        to.flush()
    }
}

fn rows(run: &Run) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let number = |value: Option<f64>| {
        value.map(|it| zmij::Buffer::new().format(it).to_owned()).unwrap_or_default()
    };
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
        let mut row =
            |name: &str, numbers: [Option<f64>; 4], unit: &str, verdict: Verdict, text: &str| {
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
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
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

/// There are many measurements, so they are written straight from the run, beside the few other keys.
#[derive(Serialize)]
struct Record<'a> {
    #[serde(flatten)]
    rest: Value,
    phases: Vec<Phase<'a>>,
}

#[derive(Serialize)]
struct Phase<'a> {
    #[serde(flatten)]
    rest: Value,
    measurements: BTreeMap<&'a str, Measured<'a>>,
}

#[derive(Default, Serialize)]
struct Measured<'a> {
    name: &'a str,
    outcome: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    measured_value: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    units: Option<Units<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    docstring: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    validators: Option<[String; 1]>,
}

#[derive(Serialize)]
struct Units<'a> {
    name: &'a str,
    code: (),
    suffix: &'a str,
}

fn record(run: &Run) -> Record<'_> {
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
    let rest = json!({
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
        "subtests": [], "branches": [], "diagnosers": [], "diagnoses": [], "log_records": [],
    });
    Record { rest, phases: phases.collect() }
}

fn phase(step: &Step, number: usize, [start, end]: [i64; 2]) -> Phase<'_> {
    let measured = step.measurements.iter().map(|it| (it.name.as_str(), measurement(it)));
    let observed = step.observations.iter().map(|it| (it.subject.as_str(), observation(it)));
    let rest = json!({
        "descriptor_id": number,
        "name": step.name,
        "codeinfo": { "name": step.procedure, "docstring": null, "sourcecode": "" },
        "start_time_millis": start,
        "end_time_millis": end,
        "outcome": outcome(step.verdict, "SKIP"),
        "marginal": step.verdict == Verdict::Inconclusive,
        "result": { "phase_result": "CONTINUE" },
        "options": null, "subtest_name": null, "attachments": {}, "diagnosers": [], "diagnosis_results": [], "failure_diagnosis_results": [],
    });
    Phase { rest, measurements: measured.chain(observed).collect() }
}

fn measurement(it: &Measurement) -> Measured<'_> {
    let validator = || {
        let [min, max] =
            [it.min.map(|min| format!("{min} <= ")), it.max.map(|max| format!(" <= {max}"))]
                .map(Option::unwrap_or_default);
        [format!("{min}x{max}")]
    };
    Measured {
        name: &it.name,
        outcome: it.value.map_or("UNSET", |_| outcome(it.verdict, "PASS")),
        measured_value: it.value.map(Value::from),
        units: Some(Units { name: &it.unit, code: (), suffix: &it.unit }),
        // The record has no place for an uncertainty.
        docstring: it.uncertainty.map(|width| format!("± {width:e} at 95 %")),
        validators: it.is_limited().then(validator),
    }
}

fn observation(it: &Observation) -> Measured<'_> {
    Measured {
        name: &it.subject,
        outcome: outcome(it.verdict(), "PASS"),
        measured_value: Some(it.found.as_str().into()),
        ..Measured::default()
    }
}
