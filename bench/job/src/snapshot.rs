//! A run as text that changes only when its findings do.
//!
//! Users commit this text, so its layout is fixed. Messages and notes stay out, as they may name a
//! path or a date, and columns are not aligned, so that one changed value changes one line.

use twinbench_results::{Diagnosis, Measurement, Observation, Run, Step, safe};

pub fn of(run: &Run) -> String {
    let simulated = if run.simulated { " (simulated)" } else { "" };
    let mut lines = vec![format!("{}{simulated}: {}", run.verdict, safe(&run.title))];
    lines.extend(run.variant.iter().map(|name| format!("variant: {}", safe(name))));
    lines.extend(run.faults.iter().map(|fault| format!("fault: {}", safe(fault))));
    for step in &run.steps {
        lines.push(String::new());
        lines.push(format!("{} ({}): {}", safe(&step.name), safe(&step.procedure), step.verdict));
        lines.extend(step.diagnoses.iter().map(|it| diagnosis("diagnosis", it)));
        lines.extend(step.warnings.iter().map(|it| diagnosis("warning", it)));
        lines.extend(step.observations.iter().map(observation));
        lines.extend(step.measurements.iter().map(|it| measurement(step, it)));
    }
    lines.join("\n") + "\n"
}

fn diagnosis(kind: &str, diagnosis: &Diagnosis) -> String {
    let device = diagnosis.device.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
    safe(&format!("  {kind}: {}{device}", diagnosis.code))
}

fn observation(it: &Observation) -> String {
    let verdict =
        if it.expected.is_empty() { String::new() } else { format!(": {}", it.verdict()) };
    safe(&format!("  {} = {}{verdict}", it.subject, it.found))
}

fn measurement(step: &Step, measurement: &Measurement) -> String {
    let value = match measurement.value {
        Some(_) => twinbench_report::phrase(step, measurement),
        None => "not determined".to_owned(),
    };
    let verdict =
        if measurement.is_limited() { format!(": {}", measurement.verdict) } else { String::new() };
    format!("  {} = {value}{verdict}", safe(&measurement.name))
}
