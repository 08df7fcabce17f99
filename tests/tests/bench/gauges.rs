//! `calibrate-gauge` against what the twin was given.

use twinbench_tests::{assert_near, assert_within, measurement, value};

use crate::desk;

const GRAM_N: f64 = 9.80665e-3;

#[test]
fn the_measured_errors_are_those_of_the_twin() {
    let run = desk().with_rig("gauge-stand").result(&["run", "suite.toml"], 0);
    // Bow and hysteresis in %, the largest load over the capacity, and the number of steps up to it.
    let links = [(1.1, 1.2), (-0.8, 0.9), (1.4, 1.5), (0.6, 1.0)]
        .map(|(bow, lens)| (bow, lens, 100.0 * GRAM_N, 6));
    for (step, (bow, lens, top, steps)) in run["steps"]
        .as_array()
        .unwrap()
        .iter()
        .zip(links.into_iter().chain([(2.2, 2.1, 100.0 * GRAM_N, 5)]))
    {
        // A parabola of height 1 at n + 1 equal steps is 1 high in the middle, or 0.96 beside it, and
        // its ends lie 2(n − 1)/3n below its least-squares line.
        let (middle, ends) = if steps == 6 { (1.0, 10.0 / 18.0) } else { (0.96, 8.0 / 15.0) };
        assert_near(step, "nonlinearity_end_point", f64::abs(bow) * top * middle, 0.03);
        assert_near(step, "nonlinearity", f64::abs(bow) * top * ends, 0.03);
        assert_near(step, "hysteresis", lens * middle, 0.03);
        assert!(
            value(step, "nonlinearity") < 1.5
                && measurement(step, "hysteresis")["verdict"] == "pass"
        );
    }
}

const CUBIC: &str = "[[step]]\nname = 'link1'\nprocedure = 'calibrate-gauge'\ngauge = 'link1'\nseries = 2\n\
    loads = ['0 gf', '100 gf', '200 gf', '300 gf', '-100 gf', '-200 gf', '-300 gf']\ndegree = 3";

#[test]
fn both_signs_and_a_cubic_and_local_gravity() {
    let desk = desk().with_rig("gauge-stand");
    desk.edit("twin.toml", "\"1.1 %\"", "\"0 %\"").edit("twin.toml", "\"1.2 %\"", "\"0 %\"");
    desk.edit("rig.toml", "[weights]", "[site]\nlatitude = '0 deg'\n[weights]").suite(CUBIC);
    let run = desk.result(&["run", "suite.toml"], 0);
    let step = &run["steps"][0];
    assert_within(step, "sensitivity", 0.605e-3 / 3.0, 0.001);
    assert_near(step, "cubic", 0.0, 2e-8);
    assert!(value(step, "as_left_error") < 0.05);
    // 605 against a rated 611.8 µV/V.
    assert_near(step, "as_found_error", 100.0 * (1.0 - 0.605 / 0.6118), 0.1);
    assert_eq!(measurement(step, "creep")["value"], serde_json::Value::Null);
    // Gravity at the equator is 9.780327 m/s², and air lifts 0.015 %.
    let range_n = &step["calibration"]["range_n"];
    assert!(
        (range_n[0].as_f64().unwrap() / (-0.3 * 9.780_327 * 0.999_85) - 1.0).abs() < 1e-6,
        "{range_n}"
    );
}

#[test]
fn a_poor_gauge_fails_and_gets_no_certificate() {
    let desk = desk().with_rig("gauge-stand");
    desk.edit("twin.toml", "hysteresis = \"1.2 %\"", "hysteresis = \"2.4 %\"");
    let run = desk.result(&["run", "suite.toml", "--only", "link1", "--only", "LINK2"], 1);
    let [poor, sound] = [0, 1].map(|index| &run["steps"][index]);
    assert_eq!([&poor["verdict"], &sound["verdict"]], ["fail", "pass"]);
    assert!(poor["certificate"].is_null() && poor["calibration"].is_null());
    let page = desk.read(format!(
        "{}/{}",
        run["folder"].as_str().unwrap(),
        sound["certificate"].as_str().unwrap()
    ));
    assert!(page.contains("LINK-002") && page.contains("class=\"stamp\">Simulated"));
}

#[test]
fn a_weight_that_swings_for_seconds_is_waited_for() {
    let desk = desk().with_rig("gauge-stand");
    let calm = desk.result(&["run", "suite.toml", "--only", "link1"], 0);
    desk.edit("twin.toml", "swing = \"5 %\"", "swing = '30 %'\nswing_time = '2 s'");
    let swinging = desk.result(&["run", "suite.toml", "--only", "link1"], 0);
    assert!(
        swinging["rig_time_s"].as_f64() > calm["rig_time_s"].as_f64().map(|seconds| 2.0 * seconds)
    );
    assert_near(&swinging["steps"][0], "hysteresis", 1.2, 0.04);
}
