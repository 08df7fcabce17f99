//! `report`, `diff` and `history`, and the build that a run belongs to.

use std::fs;

use serde_json::Value;
use twinbench_tests::{AWKWARD, Desk, measurement};

use crate::desk;

fn folder(run: &Value) -> &str {
    run["folder"].as_str().unwrap()
}

fn run_link1(desk: &Desk, flags: &[&str], status: i32) -> Value {
    desk.result(&[&["run", "suite.toml", "--only", "link1"], flags].concat(), status)
}

#[test]
#[ignore = "slow"]
fn the_stored_samples_give_every_figure_of_the_demo_again() {
    let desk = desk();
    let first = desk.result(&["demo"], 0);
    let again = desk.result(&["report", folder(&first)], 0);
    assert_ne!(folder(&first), folder(&again));
    let [first, again] = [&first, &again].map(|run| run["steps"].as_array().unwrap());
    assert_eq!(first.len(), again.len());
    for (first, again) in first.iter().zip(again) {
        assert_eq!(first["measurements"], again["measurements"], "{}", first["name"]);
    }
}

#[test]
fn new_limits_give_a_new_verdict_and_leave_the_run_as_it_was() {
    let desk = desk().with_rig("gauge-stand");
    let first = run_link1(&desk, &[], 0);
    let before = desk.read(format!("{}/result.json", folder(&first)));
    desk.edit("suite.toml", "\"2.0 %\"", "\"0.1 %\"");
    let tighter = desk.result(&["report", folder(&first), "--suite", "suite.toml"], 1);
    assert_eq!(measurement(&tighter["steps"][0], "hysteresis")["verdict"], "fail");
    assert_eq!(tighter["judged_from"], first["folder"]);
    desk.result(&["report", folder(&tighter)], 1);
    assert_eq!(desk.read(format!("{}/result.json", folder(&first))), before);

    desk.write(&format!("{}/traces/link1.csv", folder(&first)), "time (s),part\n0,99\n");
    assert!(desk.refusal(&["report", folder(&first)]).contains("link1.csv: it has changed"));
}

#[test]
fn diff_names_a_gauge_whose_hysteresis_doubled() {
    let desk = desk().with_rig("gauge-stand");
    desk.result(&["run", "suite.toml", "--build", "v1", "--seed", "1"], 0);
    desk.result(&["run", "suite.toml", "--build", "v2", "--seed", "2"], 0);
    assert_eq!(desk.result(&["diff", "v1", "v2"], 0)["steps_compared"], 5);

    desk.edit("twin.toml", "hysteresis = \"0.9 %\"", "hysteresis = \"1.8 %\"");
    let worse = desk.result(&["run", "suite.toml", "--build", "v3", "--seed", "3"], 0);
    let found = desk.result(&["diff", "v1", folder(&worse)], 1);
    let differences = found["differences"].as_array().unwrap();
    let regressions: Vec<_> = differences.iter().filter(|it| it["regression"] == true).collect();
    assert!(regressions.len() == 1 && regressions[0]["name"] == "hysteresis", "{found}");
    assert!(differences.iter().all(|it| it["step"] == regressions[0]["step"]), "{found}");
    desk.result(&["diff", "v3", "v1"], 0);
    assert!(desk.refusal(&["diff", "v1", "v9"]).contains("neither a folder nor a build"));
}

#[test]
#[ignore = "runs a suite 200 times"]
fn diff_passes_two_seeds_of_one_suite() {
    let desk = desk().with_rig("gauge-stand");
    let has_no_difference = |pair: &u32| {
        let runs = [0, 1].map(|side| {
            let seed = (2 * pair + side).to_string();
            desk.result(&["run", "suite.toml", "--seed", &seed], 0)
        });
        let outcome = desk.run(&["diff", folder(&runs[0]), folder(&runs[1])]);
        fs::remove_dir_all(desk.path("results")).unwrap();
        outcome.status == 0 && outcome.stdout.contains(" 0 differences")
    };
    let passed = (0..100).filter(has_no_difference).count();
    println!("{passed} of 100 pairs show no difference");
    assert!(passed >= 90, "{passed}");
}

#[test]
fn history_finds_awkward_names_and_survives_damaged_runs() {
    let desk = desk().with_rig("gauge-stand");
    let odd = run_link1(&desk, &["--dut", AWKWARD, "--build", AWKWARD], 0);
    run_link1(&desk, &["--dut", "SN-2", "--build", "v2"], 0);
    let damaged = run_link1(&desk, &["--dut", "SN-3"], 0);
    desk.write(&format!("{}/result.json", folder(&damaged)), "{ \"format\": 2, \"steps\": 7 }");
    fs::create_dir(desk.path("results/v2/cut-off")).unwrap();

    let all = desk.run(&["history"]);
    assert!(all.stdout.contains("2 runs, of which 2 passed"), "{}", all.stdout);
    assert!(all.stderr.contains("it has format 2") && all.stderr.contains("has not finished"));
    for flag in ["--dut", "--build"] {
        let runs = &desk.result(&["history", flag, AWKWARD], 0)["runs"];
        assert!(runs[0]["folder"] == odd["folder"] && runs[1].is_null(), "{runs}");
    }
    let page = desk.read("results/history.html");
    assert!(page.contains("&lt;i&gt;") && !page.contains("<i>"));
    assert!(page.contains("link1: hysteresis"));
    desk.result(&["diff", AWKWARD, "v2"], 0);
}

#[test]
fn the_build_comes_from_the_flag_then_ci_then_git() {
    let desk = desk().with_rig("gauge-stand");
    let build = |flags: &[&str], commit: &str| {
        let arguments = [&["run", "suite.toml", "--only", "link1", "--json"], flags].concat();
        let mut command = desk.command(&arguments);
        command.env_remove("TWINBENCH_BUILD").env("GITHUB_SHA", commit);
        for name in [
            "CI_COMMIT_SHA",
            "GIT_COMMIT",
            "BUILD_SOURCEVERSION",
            "CIRCLE_SHA1",
            "BUILDKITE_COMMIT",
        ] {
            command.env_remove(name);
        }
        // A stand-in, so that the test needs no Git.
        let output = command.env("PATH", desk.path("")).output().unwrap();
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["build"].clone()
    };
    assert_eq!(build(&[], ""), "local");
    desk.write("git", "#!/bin/sh\n[ \"$1\" = describe ] && echo v1.2-3-gabc\n");
    let executable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    fs::set_permissions(desk.path("git"), executable).unwrap();
    assert_eq!(build(&[], "0123456789abcdef"), "0123456789ab");
    assert_eq!(build(&["--build", "mine"], "0123456789abcdef"), "mine");
    assert_eq!(build(&[], ""), "v1.2-3-gabc");
}

#[test]
fn completions_know_the_commands() {
    assert!(desk().run(&["completions", "bash"]).stdout.contains("kinematics"));
}
