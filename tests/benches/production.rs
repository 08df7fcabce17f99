//! Times `stats` and `export` over 10,000 runs of a whole test plan, and fails if one is slow or large.

use std::process::{ExitCode, Stdio};
use std::time::Instant;

use twinbench_tests::{Desk, Outcome, memory};

const RUNS: usize = 10_000;
const UNITS: usize = 20;
const MOST_S: f64 = 3.0;
const MOST_MEMORY_MB: f64 = 200.0;

/// Copies of a few simulated units' results, each under a serial number of its own.
fn fill(desk: &Desk) {
    let flags = ["run", "suite.toml", "--out", "drawn", "--traces", "none", "--units"];
    let batch = desk.result(&[&flags[..], &[&UNITS.to_string()]].concat(), 0);
    let read = |run: &serde_json::Value| {
        desk.read(format!("{}/result.json", run["folder"].as_str().unwrap_or_default()))
    };
    let results = Vec::from_iter(batch["runs"].as_array().into_iter().flatten().map(read));
    println!("each result has {} kB", results[0].len() / 1000);
    for (index, result) in results.iter().cycle().take(RUNS).enumerate() {
        let folder = format!("results/build{}/run{index}", index / 100);
        std::fs::create_dir_all(desk.path(&folder)).expect("room for the runs");
        desk.write(&format!("{folder}/result.json"), result.replace("SIM-", &format!("{index}-")));
    }
}

fn main() -> ExitCode {
    if let Some(status) = memory::play_the_program() {
        return status;
    }
    let program = std::env::current_exe().expect("the benchmark's own path");
    let desk = Desk::new(&program.to_string_lossy()).with_rig("end-of-line");
    fill(&desk);
    let mut is_met = true;
    for command in [&["stats"][..], &["export"], &["export", "--format", "openhtf"]] {
        let began = Instant::now();
        let output = desk.command(command).stdout(Stdio::null()).output().expect("the program");
        let seconds = began.elapsed().as_secs_f64();
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(output.status.success() && stderr.lines().count() == 1, "{stderr}");
        let memory_mb = memory::peak_mb(&Outcome { status: 0, stdout: String::new(), stderr });
        println!("{}: {seconds:.2} s, {memory_mb:.0} MB", command.join(" "));
        is_met &= seconds < MOST_S && memory_mb < MOST_MEMORY_MB;
    }
    if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
