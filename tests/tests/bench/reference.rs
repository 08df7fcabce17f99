//! The program on other people's measurements, in the folder that `TWINBENCH_REFERENCE_DATA` names.

use serde_json::Value;
use twinbench_tests::{assert_near, assert_within, measurement, value};

use crate::desk;

fn path(name: &str) -> String {
    format!(
        "{}/{name}",
        std::env::var("TWINBENCH_REFERENCE_DATA").expect("TWINBENCH_REFERENCE_DATA")
    )
}

#[track_caller]
fn analyse(kind: &str, files: &[&str], flags: &str) -> Value {
    let paths: Vec<_> = files.iter().map(|name| path(name)).collect();
    let arguments = ["analyze", kind]
        .into_iter()
        .chain(paths.iter().map(String::as_str))
        .chain(flags.split_whitespace());
    desk().result(&arguments.collect::<Vec<_>>(), 0)["steps"][0].clone()
}

#[test]
#[ignore = "needs the reference data"]
fn the_lower_limit_factor_of_pontius_load_cell() {
    let step =
        analyse("calibration", &["calibration/Pontius.dat"], "--skip 60 --load 2 --reading 1");
    twinbench_tests::assert_near(&step, "lower_limit_factor", 676.5, 0.05);
}

#[test]
#[ignore = "needs the reference data"]
fn nist_certified_values_to_nine_digits() {
    for (name, degree) in [("calibration/Pontius.dat", 2), ("calibration/Norris.dat", 1)] {
        let step = analyse(
            "calibration",
            &[name],
            &format!("--skip 60 --load 2 --reading 1 --degree {degree}"),
        );
        let head = std::fs::read_to_string(path(name)).unwrap();
        let certified = |label: &str| -> Vec<f64> {
            let rests = head.lines().filter_map(|line| line.trim().strip_prefix(label));
            rests.flat_map(str::split_whitespace).filter_map(|word| word.parse().ok()).collect()
        };
        for (power, term) in
            ["offset", "sensitivity", "quadratic"].into_iter().take(degree + 1).enumerate()
        {
            let expected = certified(&format!("B{power}"));
            assert_within(&step, term, expected[0], 1e-9);
            assert!(
                (measurement(&step, term)["sd"].as_f64().unwrap() / expected[1] - 1.0).abs() < 1e-9
            );
        }
        assert_within(&step, "residual_sd", certified("Standard Deviation")[0], 1e-9);
    }
}

#[test]
#[ignore = "needs the reference data"]
fn calibrations() {
    for (side, sensitivity, percents) in [
        ("left", 1.346_110_47e-6, [0.143, 0.687, 0.055]),
        ("right", 1.346_971_22e-6, [0.072, 0.241, 0.150]),
    ] {
        let files =
            ["ascending", "descending"].map(|way| format!("calibration/drag_{side}_{way}.csv"));
        let step = analyse(
            "calibration",
            &[&files[0], &files[1]],
            "--load mean_force_newtons --reading mean_volts_per_volt",
        );
        assert_near(&step, "sensitivity", sensitivity, 0.5e-14);
        for (name, percent) in
            ["nonlinearity", "hysteresis", "zero_return"].into_iter().zip(percents)
        {
            assert_near(&step, name, percent, 0.0005);
        }
    }
    for (beam, counts_per_gram) in
        [("tal220", 1787.6527), ("degraw", 2517.4445), ("czl635", 3033.7259)]
    {
        let step =
            analyse("calibration", &["calibration/three_beams.csv"], &format!("--reading {beam}"));
        assert_near(&step, "sensitivity", counts_per_gram, 0.00005);
    }
    assert!(
        value(
            &analyse("calibration", &["calibration/test_stand.xlsx"], "--load 1 --reading 4"),
            "sensitivity"
        )
        .is_normal()
    );
}

#[test]
#[ignore = "needs the reference data"]
fn motors() {
    for (side, [r, k, j]) in [(0, [3.739, 9.366e-3, 9.56e-7]), (1, [4.195, 9.361e-3, 9.05e-7])] {
        let flags = format!(
            "--time 1 --voltage {} --current {} --speed {}:322.67rad/s",
            2 + side,
            4 + side,
            6 + side
        );
        let step = analyse("motor", &["motor/regbot_3_6V.txt"], &flags);
        assert_within(&step, "resistance", r, 0.1);
        assert_within(&step, "torque_constant", k, 0.03);
        assert_within(&step, "inertia", j, 0.1);
    }
    let emps = analyse("motor", &["motor/emps.csv"], "");
    for (name, published) in [
        ("inertia", 95.1089),
        ("viscous_friction", 203.5034),
        ("coulomb_friction", 20.3935),
        ("force_offset", -3.1648),
    ] {
        assert_within(&emps, name, published, 0.02);
    }
    assert_eq!(measurement(&emps, "inertia")["unit"], "kg");

    let ufjf = analyse(
        "motor",
        &["motor/ufjf_step.csv"],
        "--time Tempo --voltage Degrau --speed Velocidade",
    );
    assert_within(&ufjf, "gain", 24.45, 0.05);
    assert_within(&ufjf, "time_constant", 0.152, 0.15);
    assert_within(&ufjf, "delay", 0.059, 0.15);

    let mouse = analyse(
        "motor",
        &["motor/micromouse.csv"],
        "--time time:ms --voltage 4:0.25V --position leftEncoder",
    );
    assert_within(&mouse, "gain", -2350.0, 0.05);
    assert_within(&mouse, "time_constant", 0.174, 0.15);

    let faulty = analyse("motor", &["motor/ga25_faulty.csv"], "--time t --voltage u --speed omega");
    assert_within(&faulty, "gain", 81.3, 0.05);
    let warnings = faulty["warnings"].to_string();
    assert!(
        warnings.contains("line 2: the time is stale")
            && warnings.contains("lines 501, 502: the speed"),
        "{warnings}"
    );
}

#[test]
#[ignore = "needs the reference data"]
fn motion() {
    // To the last digit of the files, which are rounded more coarsely than some of the answers.
    let emps = analyse("tracking", &["motor/emps.csv"], "");
    assert_near(&emps, "rms_error", 0.577_759e-3, 1e-9);
    assert_near(&emps, "max_error", 0.852_248e-3, 1e-8);
    let axis = analyse("positioning", &["positioning/axis_x.csv"], "");
    for (name, mm) in [
        ("reversal", 0.03505),
        ("accuracy", 0.20114),
        ("repeatability", 0.20115),
        ("systematic_error", 0.05703),
    ] {
        assert_near(&axis, name, mm * 1e-3, 1e-8);
    }
}
