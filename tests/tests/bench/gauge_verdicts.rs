//! A gauge's limits hold for every sign and series, and for the whole step.

use serde_json::Value;
use twinbench_tests::{Desk, measurement, value};

use crate::desk;

/// The gauge stand, with a suite of one calibration that has these further keys.
fn calibrating(keys: &str) -> Desk {
    let desk = desk().with_rig("gauge-stand");
    desk.suite(&format!(
        "[[step]]\nname = 'link1'\nprocedure = 'calibrate-gauge'\ngauge = 'link1'\n{keys}"
    ));
    desk
}

const ONE_SIGN: &str = "loads = ['50 gf', '100 gf', '150 gf', '200 gf', '250 gf', '300 gf']";
const BOTH_SIGNS: &str = "loads = ['100 gf', '200 gf', '300 gf', '-100 gf', '-200 gf', '-300 gf']";

fn step_with(desk: &Desk, fault: &str, status: i32) -> Value {
    let arguments = ["run", "suite.toml", "--only", "link1", "--fault", fault];
    desk.result(&arguments, status)["steps"][0].clone()
}

fn cases(step: &Value, name: &str) -> Vec<f64> {
    let cases = measurement(step, name)["cases"].as_array().unwrap();
    cases.iter().map(|case| case["value"].as_f64().unwrap()).collect()
}

/// When the reading of one part of the healthy step begins.
fn start_of_part_s(desk: &Desk, part: usize) -> f64 {
    let run = desk.result(&["run", "suite.toml", "--only", "link1"], 0);
    let trace = desk.read(format!("{}/traces/link1.csv", run["folder"].as_str().unwrap()));
    let row = trace.lines().find(|row| row.split(',').nth(1) == Some(&part.to_string()));
    row.unwrap().split(',').next().unwrap().parse().unwrap()
}

/// After the warm-up and a preload's two parts, each series of `ONE_SIGN` has 13 points.
const THIRD_SERIES_PART: usize = 4 + 2 * 13;

#[test]
fn zeros_that_miss_on_both_sides_do_not_cancel() {
    let limit = "limits.zero_return = { min = '-0.05 %', max = '0.05 %' }";
    let desk = calibrating(&format!("{BOTH_SIGNS}\n{limit}"));
    desk.edit("twin.toml", "\"0.03 %\"", "'1.5 %'").edit("twin.toml", "\"20 s\"", "'60 s'");
    let step = &desk.result(&["run", "suite.toml"], 1)["steps"][0];
    let zeros = cases(step, "zero_return");
    assert!(zeros.len() == 6 && zeros[0] > 0.05 && zeros[3] < -0.05, "{zeros:?}");
    assert!(measurement(step, "zero_return")["verdict"] == "fail" && step["certificate"].is_null());
}

#[test]
fn noise_that_sets_in_at_any_moment_fails() {
    let desk = desk().with_rig("gauge-stand");
    let creep_s = start_of_part_s(&desk, THIRD_SERIES_PART + 13);
    for start_s in [25.0, creep_s - 4.0, creep_s + 28.5] {
        let step = step_with(&desk, &format!("gauge-noisy,start={start_s}s"), 1);
        // The fault's size is 0.1 %.
        let worst = cases(&step, "noise").into_iter().fold(0.0, f64::max);
        assert!((0.08..0.14).contains(&worst), "{start_s} s: {worst}");
    }
}

#[test]
fn a_swinging_weight_is_not_taken_for_noise_at_either_rate() {
    for rate in ["'80 Hz'", "'10 Hz'"] {
        // The twin's noise is 0.003 %, and a weight may still swing by 0.02 % when it is read.
        let desk = calibrating(&format!("{ONE_SIGN}\nlimits.noise.max = '0.005 %'"));
        desk.edit("rig.toml", "\"80 Hz\"", rate).result(&["run", "suite.toml"], 0);
    }
}

#[test]
fn a_fault_in_the_last_series_is_not_averaged_away() {
    // Over three series, a third of each fault would stay within its limit.
    for (fault, name, most) in [
        ("gauge-hysteresis,size=1.5%", "hysteresis", "2 %"),
        ("gauge-nonlinear,size=2%", "nonlinearity_end_point", "2.2 %"),
        ("gauge-nonlinear,size=2%", "nonlinearity", "1.2 %"),
        ("gauge-hysteresis,size=3%", "combined_error", "3.8 %"),
        ("gauge-nonlinear,size=8%", "sensitivity", "0.212 mV/V/N"),
        ("gauge-drift", "drift", "0.1 %/min"),
    ] {
        let desk = calibrating(&format!("{ONE_SIGN}\nlimits.{name}.max = '{most}'"));
        let start_s = start_of_part_s(&desk, THIRD_SERIES_PART);
        let fault = format!("{fault},start={start_s}s");
        let outcome = desk.run(&["run", "suite.toml", "--json", "--fault", &fault]);
        let step = &serde_json::from_str::<Value>(&outcome.stdout).unwrap()["steps"][0];
        let found = measurement(step, name);
        assert!(value(step, name) < found["max"].as_f64().unwrap(), "{found}");
        assert!([1, 4].contains(&outcome.status) && found["verdict"] != "pass", "{found}");
    }
}

#[test]
fn series_that_disagree_are_named_though_no_limit_sees_it() {
    let desk = calibrating(ONE_SIGN);
    let start_s = start_of_part_s(&desk, THIRD_SERIES_PART);
    let step = step_with(&desk, &format!("gauge-hysteresis,size=0.5%,start={start_s}s"), 4);
    let doubt = &step["warnings"][0];
    assert_eq!([&doubt["code"], &doubt["device"]], ["repeats-disagree", "link1"]);
    assert!(doubt["message"].as_str().unwrap().contains("series 3"), "{doubt}");
    assert!(step["certificate"].is_null());
}

#[test]
fn a_zero_that_moves_during_an_interruption_is_not_taken_for_drift() {
    // A resumed twin starts afresh, so the drift that it had gathered is a step in its zero.
    let limit = "limits.drift = { min = '0.02 %/min', max = '0.2 %/min' }";
    let desk = calibrating(&format!("{ONE_SIGN}\nwarm_up = '100 s'\n{limit}"));
    desk.edit("twin.toml", "0.002 %/min", "0.1 %/min");
    let fault = format!("gauge-absent,start={}s", start_of_part_s(&desk, THIRD_SERIES_PART + 2));
    let first = desk.result(&["run", "suite.toml", "--fault", &fault], 3);
    let run = desk.result(&["resume", first["folder"].as_str().unwrap()], 0);
    let drifts = cases(&run["steps"][0], "drift");
    assert!(drifts.len() == 1 && (60.0 * drifts[0] - 0.1).abs() < 0.01, "{drifts:?}");
}

#[test]
fn creep_is_held_to_its_limit_under_each_sign() {
    let keys = "series = 1\ncreep_time = '30 s'\nlimits.creep.max = '0.1 %'";
    let desk = calibrating(&format!("{BOTH_SIGNS}\n{keys}"));
    // Each sign has a preload's two parts and seven points. The first hold and its rest follow.
    let rest_s = start_of_part_s(&desk, 1 + 2 * 9 + 2);
    let step = step_with(&desk, &format!("gauge-creep,start={rest_s}s"), 1);
    // 0.53 % with a time constant of 20 s gives 0.41 % in 30 s, less what the settling took.
    let creeps = cases(&step, "creep");
    assert!(creeps[0] < 0.05 && (0.3..0.42).contains(&creeps[1]), "{creeps:?}");
}

#[test]
fn a_rod_that_is_reversed_or_gives_a_tenth_fails_the_released_suite() {
    for (output, code) in
        [("'-0.618 mV/V'", "gauge-reversed"), ("'0.0618 mV/V'", "gauge-off-rating")]
    {
        let desk = desk().with_rig("redundant-planar");
        let run =
            desk.edit("twin.toml", "\"0.618 mV/V\"", output).result(&["run", "suite.toml"], 1);
        let (rod, external) = (&run["steps"][1], &run["steps"][5]);
        assert!(rod["verdict"] == "fail" && rod["certificate"].is_null(), "{rod}");
        assert_eq!([&rod["warnings"][0]["code"], &rod["warnings"][0]["device"]], [code, "rod2"]);
        assert_eq!(external["notes"][0], "Not run, because `calibrate-rod2` did not pass.");
        assert!(external["verdict"] == "skipped" && run["unfinished"].is_null());
    }
}

#[test]
fn a_bridge_that_the_rig_file_says_is_reversed_passes() {
    let desk = calibrating(ONE_SIGN);
    desk.edit("rig.toml", "\"0.6118", "\"-0.6118").edit("twin.toml", "\"0.605", "\"-0.605");
    desk.result(&["run", "suite.toml"], 0);
}
