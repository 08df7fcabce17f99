//! Measures the program's peak memory, for benchmarks that start themselves again as the program.

use std::process::ExitCode;

use crate::Outcome;

/// If this process was started with a command, runs it as the program, and then tells its peak.
pub fn play_the_program() -> Option<ExitCode> {
    std::env::args().nth(1).filter(|command| !command.starts_with('-'))?;
    let status = twinbench::main();
    let memory = std::fs::read_to_string("/proc/self/status").expect("this needs Linux");
    eprintln!("{}", memory.lines().find(|line| line.starts_with("VmHWM:")).expect("a peak"));
    Some(status)
}

/// The peak that such a run has told.
pub fn peak_mb(outcome: &Outcome) -> f64 {
    let peak_kib =
        outcome.stderr.split_whitespace().rev().nth(1).and_then(|it| it.parse::<f64>().ok());
    peak_kib.expect("a peak") * 1024e-6
}
