//! `analyze`, on logs made from closed forms.

use twinbench_tests::{assert_near, assert_within, measurement};

use crate::desk;

/// A reading of 2 a unit of load, and 0.1 more half-way down: 0.5 % of full scale.
const UP: &str = "load (kg),reading (mV)\n0,0\n5,10\n10,20\n";
const DOWN: &str = "load (kg),reading (mV)\n10,20\n5,10.1\n0,0\n";

#[test]
fn a_calibration_that_cannot_be_fitted_names_all_its_files() {
    let desk = desk();
    desk.write("up.csv", UP).write("down.csv", DOWN);
    let arguments = ["analyze", "calibration", "up.csv", "down.csv", "--degree", "3"];
    let shown = desk.run(&arguments).stderr;
    assert!(shown.contains("up.csv, down.csv: "), "{shown}");
}

#[test]
fn rising_and_falling_readings_may_come_in_one_column_two_columns_or_two_files() {
    let desk = desk();
    desk.write("up.csv", UP).write("down.csv", DOWN).write("one.csv", format!("{UP}5,10.1\n0,0\n"));
    desk.write("two.csv", "Gauge 7\n\nLoad [kg];Up;Down\n0;0;0\n5;10;10,1\n10;20;\n");
    desk.write("bare.txt", "10 20 20\n5 10 10.1\n0 0 0\n");
    for arguments in [
        &["one.csv"][..],
        &["two.csv"],
        &["up.csv", "down.csv"],
        &["bare.txt", "--load", "1", "--reading", "2", "--reading", "3"],
    ] {
        let run = desk.result(&[&["analyze", "calibration"], arguments].concat(), 0);
        assert_near(&run["steps"][0], "hysteresis", 0.5, 1e-9);
        assert_near(&run["steps"][0], "nonlinearity", 0.0, 1e-9);
    }
    assert!(!desk.path("results").exists());
    let shown = desk.run(&["analyze", "calibration", "one.csv", "--out", "kept"]).stdout;
    assert!(
        shown.contains("--load is column 1 \"load (kg)\"")
            && shown.contains("mV/kg")
            && shown.contains("Report: kept"),
        "{shown}"
    );
}

#[test]
fn what_is_unclear_names_the_place_and_the_flag() {
    let desk = desk();
    for (content, expected) in [
        (
            "load,a,b\n0,0,0\n1,1,1\n2,2,2\n",
            "give --reading a column's name or number. The columns are 1 \"load\", 2 \"a\", 3 \"b\"",
        ),
        ("load,reading\n0,0\n1,one\n2,2\n", "line 3"),
        ("load,reading\n1,0\n1,1\n1,2\n", "the load never changes"),
        ("load,reading\n(2),(2)\n(1),(1)\n0,0\n1,1\n2,2\n3,3\n", "line 2"),
        ("load,reading\nn/a,n/a\n1,1\n2,2\n3,3\n", "line 2"),
    ] {
        let refusal =
            desk.write("log.csv", content).refusal(&["analyze", "calibration", "log.csv"]);
        assert!(refusal.contains("log.csv") && refusal.contains(expected), "{refusal}");
    }
}

#[test]
fn a_step_with_no_current_gives_gain_and_time_constant_in_si_or_in_the_files_units() {
    let speed_rpm = |ms: f64| 900.0 * (1.0 - (-(ms - 20.0).max(0.0) / 150.0).exp());
    let rows: String = (0..500)
        .map(|row| f64::from(row) * 2.0)
        .map(|ms| format!("{ms}\t{:.1}\n", speed_rpm(ms)))
        .collect();
    let desk = desk();
    desk.write("step.tsv", rows);
    let analyse = |speed| {
        desk.result(
            &[
                "analyze",
                "motor",
                "step.tsv",
                "--time",
                "1:ms",
                "--voltage",
                "9V",
                "--speed",
                speed,
            ],
            0,
        )
    };
    let (si, own) = (&analyse("2:rpm")["steps"][0], &analyse("2")["steps"][0]);
    assert_within(si, "gain", 100.0 * std::f64::consts::TAU / 60.0, 0.001);
    assert_within(si, "time_constant", 0.15, 0.005);
    assert_within(si, "delay", 0.02, 0.02);
    assert!(
        measurement(si, "resistance")["value"].is_null()
            && measurement(si, "resistance")["note"].as_str().unwrap().contains("current")
    );
    assert_within(own, "gain", 100.0, 0.001);
    assert_eq!(
        [&measurement(si, "gain")["unit"], &measurement(own, "gain")["unit"]],
        ["rad/s/V", "file units"]
    );
    assert!(
        desk.refusal(&[
            "analyze",
            "motor",
            "step.tsv",
            "--time",
            "1:mm",
            "--voltage",
            "9V",
            "--speed",
            "2"
        ])
        .contains("--time")
    );
}

#[test]
fn a_glitch_among_readings_of_one_load_is_left_out_and_named() {
    let reading = |row: i32| if row == 30 { 8_388_607 } else { 1000 * (row / 20) + row % 2 };
    let desk = desk();
    desk.write(
        "log.csv",
        "load,reading\n".to_owned()
            + &(0..80).map(|row| format!("{},{}\n", row / 20, reading(row))).collect::<String>(),
    );
    let step = &desk.result(&["analyze", "calibration", "log.csv"], 0)["steps"][0];
    assert_within(step, "sensitivity", 1000.0, 1e-4);
    assert!(step["warnings"][0]["message"].as_str().unwrap().contains("line 32"));
}

#[test]
fn a_model_that_does_not_fit_never_passes_and_proposes_no_gains() {
    let mut dice = fastrand::Rng::with_seed(1);
    let rows: String =
        (0..2000).map(|ms| format!("{ms},{},{}\n", 6 + 6 * (ms / 1000), dice.f64())).collect();
    let desk = desk();
    desk.write("noise.csv", format!("time (ms),voltage (V),speed (rad/s)\n{rows}"));
    let step = &desk.result(&["analyze", "motor", "noise.csv"], 1)["steps"][0];
    assert!(step["proposal"].is_null() && measurement(step, "gain")["value"].is_null());
}

#[test]
fn a_late_and_shrunken_circle_separates_lag_from_path_error() {
    let row = |tick: i32| {
        let (time_s, late) = (f64::from(tick) / 500.0, f64::from(tick) / 500.0 - 0.01);
        format!(
            "{time_s},{},{},{},{}\n",
            50.0 * time_s.cos(),
            50.0 * time_s.sin(),
            49.9 * late.cos(),
            49.9 * late.sin()
        )
    };
    let desk = desk();
    desk.write(
        "path.csv",
        "t (s),x (mm),y (mm),xm (mm),ym (mm)\n".to_owned()
            + &(0..3000).map(row).collect::<String>(),
    );
    let step = &desk.result(
        &["analyze", "tracking", "path.csv", "--target", "x", "y", "--actual", "xm", "ym"],
        0,
    )["steps"][0];
    assert_within(step, "lag", 0.01, 0.01);
    assert_within(step, "path_accuracy", 1e-4, 0.01);
    assert_within(step, "rms_error", 0.5_f64.hypot(0.1) * 1e-3, 0.01);
    assert_eq!(step["position_source"], "reference");
}
