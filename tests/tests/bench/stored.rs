//! A run folder of each format, as a release wrote it. Never edit one; add another for a new format.

use std::fs;
use std::path::Path;

use twinbench_tests::{assert_near, assert_within, value};

use crate::desk;

const RUN: &str = "results/v1/20261226T091157Z";

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        let copy = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &copy);
        } else {
            fs::copy(entry.path(), copy).unwrap();
        }
    }
}

/// It was killed in the second of two calibrations, on a twin with 1.2 % of hysteresis.
#[test]
fn a_run_of_format_1_is_found_resumed_judged_again_and_fitted() {
    let desk = desk();
    copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("stored/format-1"), &desk.path(RUN));
    let stored: serde_json::Value =
        serde_json::from_str(&desk.read(format!("{RUN}/result.json"))).unwrap();
    assert_eq!(desk.result(&["history", "--dut", "SN-1"], 0)["runs"][0]["unfinished"], true);

    let resumed = desk.result(&["resume", RUN], 0);
    assert_eq!(resumed["steps"][0]["measurements"], stored["steps"][0]["measurements"]);
    assert_eq!(resumed["steps"][0]["calibration"], stored["steps"][0]["calibration"]);
    assert_near(&resumed["steps"][1], "hysteresis", 1.2, 0.05);
    // It is dated when it was measured, and not when its run began.
    assert!(resumed["steps"][1]["calibration"]["made"].as_str() != stored["started"].as_str());
    let kept = include_str!("../../stored/format-1/traces/second.csv");
    assert!(desk.read(format!("{RUN}/traces/second.csv")).starts_with(kept));

    let again = desk.result(&["report", RUN], 0);
    let sensitivity = value(&stored["steps"][0], "sensitivity");
    assert_within(&again["steps"][0], "sensitivity", sensitivity, 1e-6);
    desk.result(&["diff", RUN, again["folder"].as_str().unwrap()], 0);
    desk.result(&["twin", "fit", RUN, "--write", "fitted.toml"], 0);
    desk.result(&["run", &format!("{RUN}/suite.toml"), "--twin", "fitted.toml"], 0);
}
