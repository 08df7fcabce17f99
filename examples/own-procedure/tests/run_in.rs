//! The procedure, from a test.

use twinbench_example_own_procedure::procedures;
use twinbench_job::{Job, Verdict};

fn job() -> Job {
    Job::open_with("stand/suite.toml", &procedures()).unwrap()
}

#[test]
fn the_motor_runs_as_its_data_sheet_says() {
    let run = job().run().unwrap();
    assert!(run.passed());
    let rpm = run.value("run-in", "no_load_speed").unwrap() * 60.0 / std::f64::consts::TAU;
    assert!((rpm - 330.0).abs() < 2.0, "{rpm}");
    assert!((run.value("run-in", "no_load_current").unwrap() - 0.2).abs() < 0.004);
}

#[test]
fn a_stiff_gear_fails() {
    assert_eq!(job().fault("high-friction,size=60%").run().unwrap().verdict(), Verdict::Fail);
}

#[test]
fn a_wire_that_breaks_is_named_and_the_run_resumes_once_it_is_mended() {
    let out = tempfile::tempdir().unwrap();
    let cut = job().fault("encoder-dead,start=8s").out(out.path()).run().unwrap();
    assert_eq!(cut.step("run-in").unwrap().diagnoses[0].code, "no-feedback");

    let resumed = Job::resume_with(cut.folder().unwrap(), &procedures()).unwrap().run().unwrap();
    assert!(resumed.passed());
    assert_eq!(resumed.step("run-in").unwrap().counts["resumed_runs"], 1);
}

#[test]
fn a_stored_run_is_judged_again_to_the_same_figures() {
    let out = tempfile::tempdir().unwrap();
    let first = job().out(out.path()).run().unwrap();
    let again = Job::judge_again_with(first.folder().unwrap(), &procedures()).unwrap();
    assert_eq!(again.out(out.path()).run().unwrap().snapshot(), first.snapshot());
}
