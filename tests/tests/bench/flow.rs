//! Stages, needs, retries and variants.

use serde_json::Value;
use twinbench_tests::{Desk, measurement};

use crate::desk;

/// Each step calibrates a link whose hysteresis is 1.2 %, and is given its name and further keys.
fn with_steps(steps: &[(&str, &str)]) -> Desk {
    let step = |(name, keys): &(&str, &str)| {
        format!(
            "[[step]]\nname = '{name}'\nprocedure = 'calibrate-gauge'\ngauge = 'link1'\nloads = ['1 N', '2 N', '2.9 N']\n{keys}\n"
        )
    };
    let desk = desk().with_rig("gauge-stand");
    desk.suite(&steps.iter().map(step).collect::<String>());
    desk
}

fn outcomes(run: &Value) -> String {
    let outcome = |step: &Value| format!("{}:{}", step["name"], step["verdict"]).replace('"', "");
    run["steps"].as_array().unwrap().iter().map(outcome).collect::<Vec<_>>().join(" ")
}

const FAILS: &str = "limits.hysteresis.max = '0.1 %'";

#[test]
fn a_step_waits_on_what_it_needs_and_brings_it_along() {
    let desk =
        with_steps(&[("a", FAILS), ("b", "needs = ['a']"), ("c", "needs = ['b']"), ("d", "")]);
    let run = desk.result(&["run", "suite.toml"], 1);
    assert_eq!(outcomes(&run), "a:fail b:skipped c:skipped d:pass");
    desk.edit("suite.toml", "0.1 %", "2 %");
    assert_eq!(
        outcomes(&desk.result(&["run", "suite.toml", "--only", "c"], 0)),
        "a:pass b:pass c:pass"
    );
    // Looser limits cannot pass the steps that never ran.
    desk.result(&["report", run["folder"].as_str().unwrap(), "--suite", "suite.toml"], 4);
    let refusal = desk.edit("suite.toml", "['a']", "['d']").refusal(&["check", "suite.toml"]);
    assert!(refusal.contains("earlier step") && refusal.contains("suite.toml:"), "{refusal}");
}

#[test]
fn teardown_follows_a_failed_set_up_but_not_a_stopped_rig() {
    let setup = format!("stage = 'setup'\n{FAILS}");
    let desk = with_steps(&[("up", &setup), ("a", ""), ("b", ""), ("down", "stage = 'teardown'")]);
    let run = desk.result(&["run", "suite.toml", "--only", "b"], 1);
    assert_eq!(outcomes(&run), "up:fail b:skipped down:pass");
    let disordered = with_steps(&[("a", ""), ("up", "stage = 'setup'")]);
    assert!(disordered.refusal(&["check", "suite.toml"]).contains("out of order"));

    let motors = crate::desk().with_rig("motor-stand");
    let step = "procedure = 'identify-motor'\naxis = 'joint1'";
    motors.suite(&format!("[[step]]\nname = 'a'\nretries = 2\n{step}\n[[step]]\nname = 'down'\nstage = 'teardown'\n{step}"));
    let run = motors.result(&["run", "suite.toml", "--fault", "encoder-reversed"], 3);
    assert_eq!(outcomes(&run), "a:error down:skipped");
    assert!(run["steps"][0]["attempts"].is_null());
}

#[test]
fn every_attempt_stays_on_the_record() {
    let desk = with_steps(&[("a", &format!("retries = 2\n{FAILS}")), ("b", "retries = 2")]);
    let run = desk.result(&["run", "suite.toml"], 1);
    let (folder, steps) = (run["folder"].as_str().unwrap(), &run["steps"]);
    let attempts = [&steps[0]["attempts"][0], &steps[0]["attempts"][1], &steps[0]];
    let traces = attempts.map(|attempt| attempt["traces"][0].as_str().unwrap());
    assert_eq!(traces, ["traces/a.csv", "traces/a+try2.csv", "traces/a+try3.csv"]);
    assert!(traces.iter().all(|trace| desk.path(folder).join(trace).exists()));
    assert!(steps[1]["attempts"].is_null());
    assert!(
        desk.read(format!("{folder}/report.html"))
            .contains("attempt 2 ended as `fail`, on hysteresis")
    );
    assert_eq!(desk.result(&["report", folder], 1)["steps"][0]["warnings"], steps[0]["warnings"]);
}

#[test]
fn a_variant_replaces_only_the_limits_that_it_names() {
    let limits = "limits.hysteresis.max = '2 %'\nlimits.nonlinearity.max = '3 %'\nvariant.precise.hysteresis.max = '0.1 %'";
    let desk = with_steps(&[("a", limits)]);
    desk.result(&["run", "suite.toml"], 0);
    let run = desk.result(&["run", "suite.toml", "--variant", "precise"], 1);
    assert_eq!(run["variant"], "precise");
    let most =
        ["hysteresis", "nonlinearity"].map(|name| &measurement(&run["steps"][0], name)["max"]);
    assert_eq!(most, [0.1, 3.0]);
    desk.result(&["report", run["folder"].as_str().unwrap()], 1);
    assert!(desk.refusal(&["run", "suite.toml", "--variant", "precis"]).contains("`precise`"));
}
