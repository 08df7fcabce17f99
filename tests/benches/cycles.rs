//! Runs 100,000 cycles of an endurance test on the twin, and fails if the memory or the folder grows too large.

use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use twinbench_tests::{Desk, memory};

const MOST_MEMORY_MB: f64 = 100.0;
const MOST_DISK_MB: f64 = 200.0;

const SUITE: &str = r#"
[[step]]
name = "life"
procedure = "endurance"
cycles = 100000
step = [
  { name = "close", procedure = "set", on = ["clamp"] },
  { name = "closed", procedure = "wait", input = "clamped", duration = "1 s", limits.time = { max = "0.3 s" } },
  { name = "heat", procedure = "read", analog = "housing", samples = 2, drift.value = { tolerance = "1 degC" } },
  { name = "rail", procedure = "read", instrument = "psu" },
  { name = "open", procedure = "set", off = ["clamp"] },
  { name = "opened", procedure = "wait", input = "clamped", until = "off", duration = "1 s", limits.time = { max = "0.3 s" } },
]
"#;

fn bytes_in(path: &Path) -> u64 {
    match path.read_dir() {
        Ok(entries) => entries.flatten().map(|entry| bytes_in(&entry.path())).sum(),
        Err(_) => path.metadata().map_or(0, |file| file.len()),
    }
}

fn main() -> ExitCode {
    if let Some(status) = memory::play_the_program() {
        return status;
    }
    let program = std::env::current_exe().expect("the benchmark's own path");
    let desk = Desk::new(&program.to_string_lossy()).with_rig("end-of-line");
    let began = Instant::now();
    let outcome = desk.suite(SUITE).run(&["run", "suite.toml"]);
    assert_eq!(outcome.status, 0, "{outcome:?}");
    let (memory_mb, disk_mb) =
        (memory::peak_mb(&outcome), bytes_in(&desk.path("results")) as f64 / 1e6);
    println!(
        "100,000 cycles: {memory_mb:.0} MB of memory, {disk_mb:.0} MB of disk, {:.0?}",
        began.elapsed()
    );
    if memory_mb < MOST_MEMORY_MB && disk_mb < MOST_DISK_MB {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
