//! Records four axes for an hour on the twin, and fails if the memory or the report grows too large.

use std::process::ExitCode;

use twinbench_tests::{Desk, memory};

const MOST_MEMORY_MB: f64 = 100.0;
const MOST_REPORT_MB: f64 = 5.0;

fn main() -> ExitCode {
    if let Some(status) = memory::play_the_program() {
        return status;
    }
    let program = std::env::current_exe().expect("the benchmark's own path");
    let mut fits = true;
    for (passes, seconds) in [(100, 35.45), (6, 599.0)] {
        let desk = Desk::new(&program.to_string_lossy()).with_rig("redundant-planar");
        desk.suite(&format!(
            "[[step]]\nname = 'hour'\nprocedure = 'track'\nrepeats = {passes}\nduration = '{seconds} s'\n\
             path.circle = {{ centre = ['0 mm', '68 mm'], radius = '3 mm' }}\n"
        ));
        let outcome = desk.run(&["run", "suite.toml", "--json"]);
        assert_eq!(outcome.status, 0, "{outcome:?}");
        let run: serde_json::Value = serde_json::from_str(&outcome.stdout).expect("a result");
        let folder = desk.path(run["folder"].as_str().expect("a folder"));
        let [report_mb, trace_mb] = ["report.html", "traces/hour.csv"]
            .map(|name| folder.join(name).metadata().expect(name).len() as f64 / 1e6);
        let memory_mb = memory::peak_mb(&outcome);
        println!(
            "{passes} passes, {} s: {memory_mb:.0} MB of memory, a report of {report_mb:.2} MB, a trace of {trace_mb:.0} MB",
            run["rig_time_s"]
        );
        fits &= memory_mb < MOST_MEMORY_MB && report_mb < MOST_REPORT_MB;
    }
    if fits { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
