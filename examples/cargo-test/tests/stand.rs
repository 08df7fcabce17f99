//! The stand's suite, on its twin.

use twinbench_job::{Error, Job, Verdict};

#[test]
fn the_cell_meets_its_data_sheet() -> Result<(), Error> {
    let run = Job::open("stand/suite.toml")?.seed(7).run()?;
    assert!(run.passed(), "{run}");
    insta::assert_snapshot!(run.snapshot());

    let found = run.measurement("cell", "sensitivity")?;
    let true_v_per_v_n = 1.04e-3 / 98.0665;
    assert!((found.value.unwrap() / true_v_per_v_n - 1.0).abs() < 1e-3, "{found:?}");
    Ok(())
}

#[test]
fn the_suite_catches_a_binding_cell() -> Result<(), Error> {
    let run = Job::open("stand/suite.toml")?.fault("gauge-hysteresis,size=0.1%").run()?;
    assert_eq!(run.measurement("cell", "hysteresis")?.verdict, Verdict::Fail);
    Ok(())
}

#[test]
fn a_loose_wire_is_no_verdict_on_the_cell() -> Result<(), Error> {
    let run = Job::open("stand/suite.toml")?.fault("gauge-absent,start=20s").run()?;
    assert_eq!(run.verdict(), Verdict::Error);
    assert_eq!(run.step("cell")?.diagnoses[0].code, "gauge-not-responding");
    Ok(())
}
