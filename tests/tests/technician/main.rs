//! A technician's day: prompts at a terminal and in a browser, and runs that are cut off.

#![cfg(unix)]

mod browser;
mod resume;
mod station;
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
