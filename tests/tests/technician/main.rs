//! A technician's day: prompts at a terminal and in a browser, and runs that are cut off.

#![cfg(unix)]

mod batch;
mod browser;
mod clearance;
mod explorer;
mod history;
mod mishaps;
mod plans;
mod resume;
mod rig;
mod station;
mod stillness;
mod stopping;
mod terminal;
mod webdriver;

use std::path::PathBuf;

use serde_json::Value;
use twinbench_tests::Desk;

/// Seven points on a gauge whose twin has 1.2 % of hysteresis, which is 1.07 % at these loads.
const SHORT: &str = r#"
[[step]]
name = "link1"
procedure = "calibrate-gauge"
gauge = "link1"
loads = ["100 gf", "200 gf", "300 gf"]
series = 1
preloads = 0
warm_up = "2 s"
limits.hysteresis = { max = "2 %" }
"#;

/// The twin's lens is 4·h·x·(1 − x) wide, and here x is a third of the 300 gf, of a capacity of 3 N.
const HYSTERESIS_PERCENT: f64 = 1.2 * 4.0 * 2.0 / 9.0;

/// One step that keeps the arm moving for far longer than any test waits.
const ENDLESS_HOMING: &str =
    "[[step]]\nname = 'home'\nprocedure = 'home'\naxis = 'joint3'\nrepeats = 1000\n";

/// Two weights on the planar rig, at each of two poses.
const TWO_POSES: &str = r#"
[[step]]
name = "internal"
procedure = "internal-force"
poses = [{ x = "0 mm", y = "70 mm" }, { x = "20 mm", y = "72 mm" }]
forces = ["100 gf", "200 gf"]
"#;

/// Short steps for the arm, so that a pause can hold between any two.
fn homing(steps: usize) -> String {
    let step = |number| {
        format!("[[step]]\nname = 'h{number}'\nprocedure = 'home'\naxis = 'joint3'\nrepeats = 2\n")
    };
    (1..=steps).map(step).collect()
}

/// The planar rig's suite, cut down to a short calibration of each gauge.
fn planar_calibrations(desk: &Desk) -> String {
    let suite = desk.read("suite.toml").replace("series = 2", "series = 1\npreloads = 0");
    suite.split("[[step]]\nname = \"external\"").next().unwrap().to_owned()
}

fn desk(rig: &str) -> Desk {
    Desk::new(env!("CARGO_BIN_EXE_twinbench-under-test")).with_rig(rig)
}

/// The folder of the desk's newest run.
fn newest_run(desk: &Desk) -> PathBuf {
    let last = |folder: PathBuf| {
        folder
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.is_dir())
            .max()
    };
    last(desk.path("results")).and_then(last).unwrap()
}

fn newest_result(desk: &Desk) -> Value {
    serde_json::from_str(&desk.read(newest_run(desk).join("result.json"))).unwrap()
}
