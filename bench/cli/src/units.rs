//! `run --units`: a batch of simulated units.

use std::process::ExitCode;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::json;
use twinbench_job::{Job, Verdict};
use twinbench_results::FORMAT;
use twinbench_runner::{Unwatched, VirtualOperator};

use crate::failure::Outcome;
use crate::signals::Signals;
use crate::terminal;

/// Some units of a batch are expected to fail, so their verdicts do not set the exit status.
pub fn play(job: &Job, units: u64, as_json: bool) -> Outcome {
    let (signals, mut runs, mut passed) = (Signals::catch()?, Vec::new(), 0);
    for number in (1..=units).take_while(|_| !signals.stop.load(Relaxed)) {
        let serial = format!("SIM-{number:04}");
        let ready = job.clone().unit(number).dut(&serial).connect()?;
        let run = ready.run(&mut VirtualOperator, &mut Unwatched, &signals.stop)?.into_result();
        passed += usize::from(run.verdict == Verdict::Pass);
        if !as_json {
            terminal::say(&format!(
                "{serial}  {}",
                terminal::paint(run.verdict, &run.verdict.to_string())
            ));
        }
        runs.push(json!({ "dut": serial, "verdict": run.verdict, "folder": run.folder }));
    }
    if as_json {
        terminal::say_json(&format!(
            "{:#}",
            json!({ "format": FORMAT, "simulated": true, "runs": runs })
        ));
    } else {
        terminal::say(&format!(
            "{passed} of {} passed (simulated). `twinbench stats` has the figures.",
            runs.len()
        ));
    }
    Ok(signals.exit_code().unwrap_or(ExitCode::SUCCESS))
}
