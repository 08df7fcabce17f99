//! The parallelogram arm: homing, tracking, and the paths that it refuses.

use twinbench_tests::{assert_near, value};

use crate::desk;

#[test]
fn it_homes_and_tracks_the_circle_within_a_millimetre_with_either_wiring() {
    for wiring in ["nucleo", "pi"] {
        let desk = desk().with_rig("parallelogram-arm");
        desk.edit("twin.toml", "\"nucleo\"", &format!("\"{wiring}\""));
        let run = desk.result(&["run", "suite.toml", "--only", "circle"], 0);
        assert!(value(&run["steps"][0], "max_error") < 1e-3);
        assert_eq!(run["steps"][0]["position_source"], "mixed");

        // The shoulder's published range on that circle.
        let trace = desk.read(format!("{}/traces/circle.csv", run["folder"].as_str().unwrap()));
        let column = trace
            .lines()
            .next()
            .unwrap()
            .split(',')
            .position(|head| head == "joint2 position (rad)")
            .unwrap();
        let angles = || {
            trace
                .lines()
                .skip(1)
                .map(|row| row.split(',').nth(column).unwrap().parse::<f64>().unwrap().to_degrees())
        };
        assert!(
            (angles().fold(180.0, f64::min) - 85.3).abs() < 0.1
                && (angles().fold(0.0, f64::max) - 107.8).abs() < 0.1
        );
    }
}

#[test]
fn the_switches_and_the_reference_encoder_show_what_the_twin_was_given() {
    let desk = desk().with_rig("parallelogram-arm");
    desk.edit("twin.toml", "backlash = \"0.05 deg\"", "backlash = \"0.15 deg\"");

    let run = desk
        .result(&["run", "suite.toml", "--only", "home-joint1", "--only", "positioning-joint1"], 1);
    assert_near(
        &run["steps"][0],
        "switch_hysteresis",
        (0.3_f64 + 0.15).to_radians(),
        0.02_f64.to_radians(),
    );
    // The load can coast within the play, so the reversal is the backlash at most.
    let reversal_deg = value(&run["steps"][1], "reversal").to_degrees();
    assert!((0.1..0.16).contains(&reversal_deg), "{reversal_deg}");
    assert_eq!(run["steps"][1]["position_source"], "reference");
}

#[test]
fn a_payload_that_the_rig_file_lacks_shows_in_the_torque_and_one_too_heavy_is_refused() {
    let desk = desk().with_rig("parallelogram-arm");
    desk.edit("twin.toml", "turret_inertia", "payload = '300 g'\nturret_inertia");
    let step = &desk.result(&["run", "suite.toml", "--only", "torque"], 1)["steps"][0];
    // 300 g at the end of a forearm that is about 17° above the horizontal.
    assert_near(
        step,
        "current_error",
        0.3 * 9.80665 * 0.23 * 17_f64.to_radians().cos() / 3.4,
        0.02,
    );
    desk.edit(
        "rig.toml",
        "masses.turret_inertia",
        "masses.payload = '300 g'\nmasses.turret_inertia",
    );
    desk.result(&["run", "suite.toml", "--only", "torque"], 0);
    let refusal = desk.edit("rig.toml", "'300 g'", "'6 kg'").refusal(&["check", "suite.toml"]);
    assert!(refusal.contains("A RMS, and its limit is 3 A RMS"), "{refusal}");
}

#[test]
fn a_current_sensors_zero_is_no_error_of_torque() {
    let error_a = |offset: &str| {
        let desk = desk().with_rig("five-bar");
        desk.edit("twin.toml", "current = { ", &format!("current = {{ offset = '{offset}', "));
        let run = desk.result(&["run", "suite.toml", "--only", "five-bar-torque"], 0);
        value(&run["steps"][0], "current_error")
    };
    // Left in, 100 mA would be five times the error itself.
    let [plain_a, high_a, low_a] = ["0 mA", "100 mA", "-100 mA"].map(error_a);
    assert!(
        (high_a - plain_a).abs().max((low_a - plain_a).abs()) < 0.005,
        "{plain_a}, {high_a}, {low_a}"
    );
}

#[test]
fn it_homes_from_resting_on_its_stops_and_switches() {
    let desk = desk().with_rig("parallelogram-arm");
    desk.edit("twin.toml", "start = \"80 deg\"", "start = \"8 deg\"").edit(
        "twin.toml",
        "start = \"-10 deg\"",
        "start = \"-40 deg\"",
    );
    desk.edit("twin.toml", "start = \"20 deg\"", "start = \"-22 deg\"");
    assert!(
        value(&desk.result(&["run", "suite.toml", "--only", "circle"], 0)["steps"][0], "max_error")
            < 1e-3
    );
    assert_eq!(desk.result(&["doctor", "rig.toml"], 0)["verdict"], "pass");
}

#[test]
fn impossible_paths_are_refused_with_their_figures_before_anything_runs() {
    for (old, new, figures) in [
        (
            "\"400 mm\"], radius",
            "\"600 mm\"], radius",
            "needs 529 to 565 mm from the shoulder, and the links give 480 mm",
        ),
        (
            "\"150 mm\", \"150 mm\", \"400 mm\"",
            "\"150 mm\", \"-150 mm\", \"400 mm\"",
            "`joint1` would need -58.6° to -31.4°",
        ),
        ("duration = \"5 s\"", "duration = \"0.5 s\"", "its limit is 120°/s"),
    ] {
        let desk = desk().with_rig("parallelogram-arm");
        desk.edit("suite.toml", old, new);
        for command in ["check", "run"] {
            let refusal = desk.refusal(&[command, "suite.toml"]);
            assert!(refusal.contains(figures) && refusal.contains("path.circle"), "{refusal}");
        }
        assert!(!desk.path("results").exists());
    }
}
