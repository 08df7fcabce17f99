//! `--traces`, which decides whose raw samples a run keeps.

use serde_json::Value;
use twinbench_tests::Desk;

use crate::desk;

const TWO_MOTORS: &str = "
[[step]]
name = 'good'
procedure = 'identify-motor'
axis = 'joint1'

[[step]]
name = 'bad'
procedure = 'identify-motor'
axis = 'joint2'
limits.resistance.max = '1 ohm'
";

fn folder(run: &Value) -> &str {
    run["folder"].as_str().unwrap()
}

fn traces(desk: &Desk, run: &Value) -> Vec<String> {
    let files = std::fs::read_dir(desk.path(folder(run)).join("traces")).into_iter().flatten();
    let mut names = Vec::from_iter(files.map(|it| it.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn only_the_traces_that_were_asked_for_are_kept_and_no_figure_changes() {
    let desk = desk().with_rig("motor-stand");
    desk.suite(TWO_MOTORS);
    let [all, failed, none] = ["all", "failed", "none"]
        .map(|kept| desk.result(&["run", "suite.toml", "--traces", kept], 1));
    assert_eq!(traces(&desk, &all), ["bad.csv", "good.csv"]);
    assert_eq!(traces(&desk, &failed), ["bad.csv"]);
    assert_eq!(traces(&desk, &none), [""; 0]);
    let plots = |run| desk.read(format!("{}/report.html", folder(run))).matches("<svg").count();
    for run in [&failed, &none] {
        for step in 0..2 {
            assert_eq!(run["steps"][step]["measurements"], all["steps"][step]["measurements"]);
        }
        assert_eq!(plots(run), plots(&all));
        let refusal = desk.refusal(&["report", folder(run)]);
        assert!(refusal.contains("`good`") && refusal.contains("--traces all"), "{refusal}");
    }
    assert_eq!(desk.run(&["diff", folder(&all), folder(&none)]).status, 0);
}

#[test]
fn a_run_that_keeps_no_traces_is_still_resumed_at_its_last_point() {
    let desk = desk().with_rig("gauge-stand");
    let flags = ["--only", "link1", "--traces", "none", "--fault", "link-drop,start=60s"];
    let cut = desk.result(&[&["run", "suite.toml"], &flags[..]].concat(), 3);
    assert!(!traces(&desk, &cut).is_empty());
    let whole = desk.result(&["resume", folder(&cut)], 0);
    assert_eq!(whole["steps"][0]["counts"]["resumed_runs"], 1);
    assert!(desk.path(folder(&whole)).join("certificates/link1.html").exists());
    assert_eq!(traces(&desk, &whole), [""; 0]);
}
