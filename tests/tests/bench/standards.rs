//! Where a calibration's loads come from: certified weights, forces, a reference cell and an arm.

use std::sync::atomic::AtomicBool;

use serde_json::Value;
use twinbench_job::Job;
use twinbench_runner::{Operator, Reply, Task, Unwatched};
use twinbench_tests::{Desk, assert_covers, assert_near, assert_within, measurement, value};

use crate::harness::step;

const GRAVITY_M_S2: f64 = 9.81252;
const STEEL_IN_AIR: f64 = 1.0 - 1.2 / 8000.0;

fn laboratory() -> Desk {
    crate::desk().with_laboratory()
}

fn calibrate(desk: &Desk, keys: &str) -> Value {
    let desk = desk.suite(&step("it", "calibrate-gauge", &format!("warm_up = '2 s'; {keys}")));
    desk.result(&["run", "suite.toml"], 0)["steps"][0].take()
}

fn range(step: &Value) -> f64 {
    step["calibration"]["range_n"][1].as_f64().unwrap()
}

fn budget_line(step: &Value, name: &str, source: &str) -> f64 {
    let lines = measurement(step, name)["budget"].as_array().unwrap();
    let line = lines.iter().find(|it| it["source"] == source);
    line.unwrap_or_else(|| panic!("no {source} in {lines:?}"))["sd"].as_f64().unwrap()
        / value(step, name)
}

fn prompts(desk: &Desk) -> Vec<String> {
    struct Listener(Vec<String>);
    impl Operator for Listener {
        fn ask(&mut self, task: &Task) -> Reply {
            self.0.push(task.text.clone());
            Reply::Simulate
        }
    }
    let (ready, mut listener) =
        (Job::open(desk.path("suite.toml")).unwrap().connect().unwrap(), Listener(Vec::new()));
    ready.run(&mut listener, &mut Unwatched, &AtomicBool::new(false)).unwrap();
    listener.0
}

#[test]
fn certified_weights_make_the_load_and_are_asked_for_by_name() {
    let desk = laboratory();
    desk.edit("rig.toml", "[site]", "[site]\nair_density = '0.95 kg/m^3'");
    let found =
        calibrate(&desk, "gauge = 'bar'; loads = ['3 kgf', '10 kgf']; series = 1; preloads = 0");
    // A conventional mass balances steel in air of 1.2 kg/m³, and the iron weight is the larger for it.
    let iron_kg = 2.00001 * STEEL_IN_AIR / (1.0 - 1.2 / 7200.0);
    let pull_n =
        GRAVITY_M_S2 * (8.000063 * (1.0 - 0.95 / 8000.0) + iron_kg * (1.0 - 0.95 / 7200.0));
    assert!((range(&found) - pull_n).abs() < 1e-7, "{} is not {pull_n}", range(&found));
    assert!(
        (budget_line(&found, "sensitivity", "standards' certificates") / (46e-6 / 3.000062 / 2.0)
            - 1.0)
            .abs()
            < 1e-3
    );
    assert_eq!(
        prompts(&desk),
        [
            "Take all weights off bar",
            "Add 2C, 1A to bar, so that it carries 3 kgf",
            "Add 2A, 2D, 2B, 1B to bar, so that it carries 10 kgf",
            "Take 2A, 2D, 2B, 1B off bar, so that 3 kgf is left",
            "Take all weights off bar",
        ]
    );
}

#[test]
fn an_overdue_weight_and_loads_that_need_a_swap_are_warned_of() {
    let desk = laboratory();
    desk.edit("rig.toml", "id = \"1A\",", "id = \"1A\", due = 2020-01-31,");
    let found = calibrate(&desk, "gauge = 'bar'; loads = ['1 kgf', '2 kgf', '3 kgf']; series = 1");
    let warnings = found["warnings"].to_string();
    assert!(
        warnings.contains("1A ran out on 2020-01-31") && warnings.contains("weights-swapped"),
        "{warnings}"
    );
    assert!(
        prompts(&desk)
            .iter()
            .any(|it| it == "Take 1A off bar and add 2C, so that it carries 2 kgf")
    );
}

#[test]
fn a_kilonewton_is_a_weight_unless_the_suite_says_that_it_is_a_force() {
    let desk = laboratory();
    let rig = desk.read("rig.toml");
    let (before, after) =
        (rig.split("[site]").next().unwrap(), &rig[rig.find("[[gauge]]").unwrap()..]);
    desk.write("rig.toml", format!("{before}[site]\nlatitude = '0 deg'\n{after}"));
    let keys = "gauge = 'large'; loads = ['1 kN']; series = 1";
    let weight = calibrate(&desk, keys);
    assert!((range(&weight) - 1e3 * 9.78033 / 9.80665 * STEEL_IN_AIR).abs() < 2e-3);
    assert!(weight["notes"].to_string().contains("Set `loads_are`"));
    let force = calibrate(&desk, &format!("{keys}; loads_are = 'forces'"));
    assert_eq!(range(&force), 1e3);
    assert!(!measurement(&force, "sensitivity")["budget"].to_string().contains("gravity"));
}

#[test]
fn a_reference_gives_the_hysteresis_though_the_press_misses_each_load() {
    let desk = laboratory();
    let keys = "gauge = 'large'; reference = 'master'; loads = ['125 kgf', '250 kgf', '375 kgf', '500 kgf']";
    let found = calibrate(&desk, keys);
    assert_covers(&found, "hysteresis", 0.03);
    assert!(measurement(&found, "hysteresis")["uncertainty"].as_f64().unwrap() < 0.007);
    assert_covers(&found, "nonlinearity_end_point", 0.02);
    assert_near(&found, "nonlinearity_end_point", 0.02, 0.003);
    assert_within(&found, "rated_output", 2.003e-3, 5e-5);
    assert!((budget_line(&found, "rated_output", "standards' certificates") - 1e-4).abs() < 1e-7);
    assert!(
        prompts(&desk)
            .iter()
            .any(|it| it.starts_with("Ease the load on large until master shows 250 kgf"))
    );

    // The loads are the certificate's, whatever the reference truly does.
    desk.edit("twin.toml", "2.002 mV/V", "2.006004 mV/V");
    assert_within(&calibrate(&desk, keys), "rated_output", 2.003e-3 / 1.002, 5e-5);
    desk.edit("twin.toml", "2.006004 mV/V", "0.2 mV/V");
    let dead = desk.result(&["run", "suite.toml"], 3);
    assert_eq!(
        [&dead["steps"][0]["diagnoses"][0]["code"], &dead["steps"][0]["diagnoses"][0]["device"]],
        ["reference-off-load", "master"]
    );
}

#[test]
fn rotations_give_the_reproducibility_and_a_long_hold_the_creep_of_iso_376() {
    let desk = laboratory();
    desk.edit("twin.toml", "rotation_error = \"0.02 %\"", "rotation_error = '0.2 %'");
    let run = desk.edit("press.toml", "0.5 %", "2 %").result(&["run", "press.toml"], 0);
    let found = &run["steps"][0];
    // sin 120° − sin 240° is √3.
    assert_near(found, "reproducibility", 0.2 * 3_f64.sqrt(), 0.005);
    assert_near(found, "hysteresis", 0.03, 0.005);
    assert!(
        (budget_line(found, "sensitivity", "mounting") / (0.002 * 0.75_f64.sqrt() / 3_f64.sqrt())
            - 1.0)
            .abs()
            < 0.02
    );
    assert_near(found, "repeatability", 0.0, 0.005);
    assert_near(found, "creep_30_to_300_s", 0.0, 0.002);
    let again = desk.result(&["report", run["folder"].as_str().unwrap()], 0);
    assert_eq!(again["steps"][0]["measurements"], found["measurements"]);

    // It has been under load for about 2 s when it has settled.
    let crept = calibrate(
        &desk,
        "gauge = 'bar'; loads = ['10 kgf']; series = 1; preloads = 0; creep_time = '300 s'",
    );
    assert_near(
        &crept,
        "creep_30_to_300_s",
        0.02 * ((-32.0_f64 / 90.0).exp() - (-301.0_f64 / 90.0).exp()),
        0.0015,
    );
}

#[test]
fn weights_on_an_arm_give_a_torque_sensors_sensitivity() {
    let desk = laboratory();
    let found = desk.result(&["run", "torque.toml"], 0)["steps"][0].take();
    assert_eq!(measurement(&found, "sensitivity")["unit"], "V/V/(N*m)");
    assert_within(&found, "sensitivity", 1.512e-3 / 10.0, 1e-3);
    assert_covers(&found, "rated_output", 1.512e-3);
    // An HX711 at a gain of 128 has 2^31 counts for 1 V/V.
    assert_within(&found, "counts_per_unit", 1.512e-4 * 2_f64.powi(31), 1e-3);
    assert_within(&found, "zero_counts", 0.02e-3 * 2_f64.powi(31), 1e-3);
    assert!((range(&found) - 5.0 * GRAVITY_M_S2 * STEEL_IN_AIR * 0.2).abs() < 3e-4);
    assert!(
        (budget_line(&found, "sensitivity", "arm's length") - 5e-4 / 3_f64.sqrt()).abs() < 1e-7
    );
}

#[test]
fn a_rated_output_outside_the_data_sheets_range_fails() {
    let desk = laboratory();
    desk.edit("twin.toml", "1.04 mV/V", "1.17 mV/V");
    assert_eq!(
        measurement(&desk.result(&["run", "weights.toml"], 1)["steps"][0], "rated_output")["verdict"],
        "fail"
    );
}

#[test]
fn mistakes_are_refused_at_their_place() {
    let desk = laboratory();
    for (keys, expected) in [
        ("gauge = 'bar'; loads = ['2.5 kgf']", "do not make this load"),
        ("gauge = 'bar'; loads = ['2 N*m']", "this is a torque"),
        ("gauge = 'shaft'; loads = ['2 kgf']", "needs an arm"),
        (
            "gauge = 'shaft'; loads = ['6 kgf']; arm = { length = '0.2 m', tolerance = '1 mm' }",
            "capacity is 10 N*m",
        ),
        (
            "gauge = 'bar'; loads = ['2 kgf']; arm = { length = '1 m', tolerance = '1 mm' }",
            "on a torque sensor",
        ),
        ("gauge = 'large'; loads = ['2 kN']; reference = 'bar'", "has no certificate"),
        ("gauge = 'master'; loads = ['2 kN']; reference = 'master'", "its own reference"),
        ("gauge = 'large'; loads = ['-2 kN']; reference = 'master'", "beyond the points"),
        (
            "gauge = 'bar'; loads = ['2 kgf']; series = 3; rotations = ['90 deg', '180 deg']",
            "remove `series`",
        ),
    ] {
        let message =
            desk.suite(&step("it", "calibrate-gauge", keys)).refusal(&["check", "suite.toml"]);
        assert!(message.contains(expected) && message.contains("suite.toml:"), "{message}");
    }
    for (old, new, expected) in [
        ("\"1B\"", "\"1A\"", "its own `id`"),
        ("16 mg", "160 g", "over a tenth"),
        ("0.80118 mV/V", "80.118 mV/V", "far from what"),
        ("\"2 kN\", output = \"0.80118", "\"1 kN\", output = \"0.40118", "make no curve"),
        ("logo.svg", "logo.pdf", "PNG, JPEG or SVG"),
    ] {
        let message = laboratory().edit("rig.toml", old, new).refusal(&["check", "weights.toml"]);
        assert!(message.contains(expected) && message.contains("rig.toml:"), "{message}");
    }
}

#[test]
fn a_turned_gauge_in_a_press_is_resumed_and_fitted() {
    let desk = laboratory();
    let cut_off = desk.result(&["run", "press.toml", "--fault", "link-drop,start=130s"], 3);
    let folder = cut_off["folder"].as_str().unwrap();
    let resumed = desk.result(&["resume", folder], 0);
    assert_covers(&resumed["steps"][0], "hysteresis", 0.03);
    assert_near(&resumed["steps"][0], "reproducibility", 0.02 * 3_f64.sqrt(), 0.005);
    assert!(!resumed["notes"].to_string().contains("could strike"));
    desk.result(&["twin", "fit", folder, "--write", "fitted.toml"], 0);
    assert!(desk.read("fitted.toml").contains("rated_output = \"2.003"));
}
