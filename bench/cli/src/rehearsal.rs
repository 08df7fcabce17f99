//! Shows what a suite asks of the rig and of the operator.

use serde_json::{Value, json};
use twinbench_files::plain;
use twinbench_job::{AxisDemand, Error, Job, Rehearsal};
use twinbench_results::{Verdict, counted};

use crate::progress::Progress;
use crate::screen::Screen;
use crate::signals::Signals;

pub fn play(job: Job, signals: &Signals) -> Result<Rehearsal, Error> {
    let screen = Screen::open();
    let mut progress = Progress::new(&screen, job.suite().duration_s(), false).without_verdicts();
    let played = job.rehearse(&mut progress, &signals.stop);
    screen.clear();
    played
}

pub fn json(rehearsal: &Rehearsal) -> Value {
    let axes = rehearsal.axes.iter().map(|AxisDemand { axis, travel, peak_current_a, .. }| {
        json!({ "name": axis.name, "travel": travel, "unit": axis.motion.unit(), "peak_current_a": peak_current_a })
        });
    let steps = rehearsal.result.steps.iter().map(
        |step| json!({ "name": step.name, "verdict": step.verdict, "rig_time_s": step.rig_time_s }),
    );
    json!({ "simulated": true, "verdict": rehearsal.result.verdict, "rig_time_s": rehearsal.result.rig_time_s, "prompts": rehearsal.prompts,
        "axes": Vec::from_iter(axes), "steps": Vec::from_iter(steps) })
}

pub fn lines(rehearsal: &Rehearsal) -> Vec<String> {
    let prompts = if rehearsal.prompts > 0 {
        format!(", and the operator's time for {}", counted(rehearsal.prompts, "prompt"))
    } else {
        String::new()
    };
    let mut lines = vec![format!(
        "Rehearsed on the twin (simulated), it takes {}{prompts}.",
        twinbench_report::duration(rehearsal.result.rig_time_s)
    )];
    lines
        .extend(rehearsal.axes.iter().map(|AxisDemand { axis, travel, peak_current_a, .. }| {
        let turns = travel / std::f64::consts::TAU;
        let travel = if axis.motion.unit() == "rad" && turns > 2.0 {
            format!("{turns:.1} turns")
        } else {
            axis.motion.show(*travel)
        };
        if peak_current_a.is_nan() {
            return format!("  {}: travels {travel}, with no sensor on its current", axis.name);
        }
        format!(
            "  {}: travels {travel}, and draws up to {peak_current_a:.2} A of its limit of {} A",
            axis.name, axis.peak_current_a
        )
    }));
    for step in rehearsal.result.steps.iter().filter(|step| step.verdict == Verdict::Skipped) {
        lines.push(format!("  `{}`: {}", plain(&step.name), step.notes.join(" ")));
    }
    for step in rehearsal.result.steps.iter().filter(|step| step.verdict > Verdict::Pass) {
        let causes = twinbench_report::causes(step).join("; ");
        lines.push(format!(
            "  warning: there, `{}` ends as {}: {causes}",
            plain(&step.name),
            step.verdict
        ));
    }
    lines
}
