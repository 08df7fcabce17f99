//! Times a search of 10,000 runs, and fails if it takes a second.

use std::fs;
use std::time::Instant;

use twinbench_records::{Filter, History};
use twinbench_results::{BudgetLine, Measurement, Run, Step};

const RUNS: usize = 10_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut measurement = Measurement::new("", "ohm");
    (measurement.value, measurement.max) = (Some(2.246_123_456), Some(2.5));
    measurement.budget = vec![BudgetLine::new("current gain", 0.013_123_456, "rectangular"); 3];
    let mut run = Run::new("A suite", "2026-01-01T00:00:00Z");
    for name in 0..5 {
        let mut step = Step::new(&format!("joint{name}"), "identify-motor");
        for name in 0..15 {
            measurement.name = format!("quantity{name}");
            step.measurements.push(measurement.clone());
        }
        run.steps.push(step);
    }
    let out = tempfile::tempdir()?;
    for index in 0..RUNS {
        run.dut = Some(format!("SN-{}", index % 100));
        let folder = out.path().join(format!("build{}/run{index}", index / 10));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("result.json"), serde_json::to_string_pretty(&run)?)?;
    }
    for (dut, expected) in [(None, RUNS), (Some("SN-7".to_owned()), RUNS / 100)] {
        let mut filter = Filter::default();
        filter.dut = dut;
        let began = Instant::now();
        let found = History::find(out.path(), &filter)?.runs.len();
        let seconds = began.elapsed().as_secs_f64();
        println!("{found} of {RUNS} runs, with their trends: {seconds:.2} s");
        assert!(found == expected && seconds < 1.0);
    }
    Ok(())
}
