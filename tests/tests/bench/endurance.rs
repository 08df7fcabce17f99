//! Steps that are repeated for a count or a time.

use twinbench_tests::{Desk, assert_near, measurement, value};

use crate::harness::step;

const RUN: [&str; 2] = ["run", "suite.toml"];

fn inner(name: &str, procedure: &str, keys: &str) -> String {
    step(name, procedure, keys).replace("[[step]]", "[[step.step]]")
}

/// A gauge that drifts by 1 % of its 3 N in a minute, which a script reads in each cycle.
fn drifting(test: &str, keys: &str) -> Desk {
    let desk = crate::desk().with_rig("gauge-stand");
    desk.write("twin.toml", "format = 1\n[gauge.cell]\nrated_output = '1 mV/V'\nzero = '0.1 mV/V'\ndrift = '1 %/min'\nnoise = '0.0005 %'")
        .write("rig.toml", "format = 1\nname = 'one'\n[[gauge]]\nname = 'cell'\ncapacity = '3 N'\nrated_output = '1 mV/V'\nconverter.hx711 = { gain = 128, rate = '80 Hz' }")
        .write("zero.sh", r#"echo '{"call":"hello","protocol":1}'; read -r _
echo '{"call":"gauge","gauge":"cell","seconds":0.2}'; read -r reply
value=${reply#*\"value\":}
echo '{"call":"measure","name":"zero","unit":"V/V","sd":1e-9,"value":'"${value%%[,\}]*}}"; read -r _
echo '{"call":"done"}'; read -r _"#);
    let read = format!(
        "file = 'zero.sh'; interpreter = ['sh']; gauges = ['cell']; measures.zero = 'mV/V'; {keys}"
    );
    desk.suite(
        &[
            step("life", "endurance", test),
            inner("read", "script", &read),
            inner("rest", "wait", "duration = '5 s'"),
        ]
        .concat(),
    );
    desk
}

#[test]
#[cfg(unix)]
fn a_drift_is_found_and_limited_in_its_own_unit_or_as_a_share() {
    let run = drifting("cycles = 20", "drift.zero = { tolerance = '5 %' }").result(&RUN, 1);
    let life = &run["steps"][0];
    // The means of the first two cycles and of the last two are 18 cycles apart.
    let drift = 1e-5 / 60.0 * life["rig_time_s"].as_f64().unwrap() * 18.0 / 20.0;
    assert_near(life, "read.zero.drift", drift, 0.01 * drift);
    assert_near(life, "read.zero.relative_drift", 100.0 * drift / 1e-4, 0.3);
    assert_eq!((value(life, "cycles"), value(life, "failed_cycles")), (20.0, 0.0));
    drifting("cycles = 20", "drift.zero = { max = '0.03 mV/V' }").result(&RUN, 0);
}

#[test]
#[cfg(unix)]
fn it_stops_at_the_first_failure_and_wider_limits_do_not_pass_the_cycles_that_never_ran() {
    let limit = "limits.zero = { max = '0.105 mV/V' }";
    let desk = drifting("cycles = 20", limit);
    let run = desk.result(&RUN, 1);
    let life = &run["steps"][0];
    // The limit is reached after 30 s, and a cycle takes a little over 5 s.
    assert_eq!((value(life, "cycles"), value(life, "failed_cycles")), (7.0, 1.0));
    assert!(value(life, "read.zero") < 0.105e-3, "the mean hides it");
    assert!(life["attachments"][0].as_str().unwrap().contains("cycle-7-read"));
    desk.edit("suite.toml", "0.105", "0.2");
    let again =
        desk.result(&["report", run["folder"].as_str().unwrap(), "--suite", "suite.toml"], 4);
    assert_eq!(again["steps"][0]["warnings"][0]["code"], "ended-early");

    let run = drifting("duration = '1 min'; keep_going = true", limit).result(&RUN, 1);
    assert_eq!(
        (value(&run["steps"][0], "cycles"), value(&run["steps"][0], "failed_cycles")),
        (12.0, 6.0)
    );
}

#[test]
fn a_wrong_state_fails_a_cycle_and_a_formula_works_from_its_own_cycle() {
    let desk = crate::desk().with_rig("end-of-line");
    let cycle = |patience: &str| {
        [
            step("life", "endurance", "cycles = 5"),
            inner("close", "set", "on = ['clamp']"),
            inner(
                "closed",
                "wait",
                &format!(
                    "input = 'clamped'; duration = '{patience}'; limits.time = {{ max = '0.3 s' }}"
                ),
            ),
            inner("open", "set", "off = ['clamp']"),
            inner("opened", "wait", "input = 'clamped'; until = 'off'; duration = '1 s'"),
            inner("both", "derive", "formula = 'closed.time + opened.time'"),
        ]
        .concat()
    };
    let run = desk.suite(&cycle("1 s")).result(&RUN, 0);
    assert_near(&run["steps"][0], "both.value", 0.36, 0.03);
    let run = desk.suite(&cycle("0.1 s")).result(&RUN, 1);
    assert_eq!(value(&run["steps"][0], "cycles"), 1.0);
    assert_eq!(measurement(&run["steps"][0], "closed.time")["verdict"], "inconclusive");
}

#[test]
fn a_breakdown_keeps_the_trend_and_the_run_resumes_at_the_last_cycle() {
    let desk = crate::desk().with_rig("end-of-line");
    let spin =
        "axis = 'motor'; duration = '0.3 s'; repeats = 1; limits.resistance = { max = '8 ohm' }";
    desk.suite(&(step("life", "endurance", "cycles = 8") + &inner("spin", "identify-motor", spin)));
    let run = desk.result(&["run", "suite.toml", "--fault", "link-drop,start=9 s"], 3);
    let done = value(&run["steps"][0], "cycles");
    assert!((2.0..7.0).contains(&done), "{done}");
    assert_near(&run["steps"][0], "spin.resistance", 6.4, 0.6);

    let folder = run["folder"].as_str().unwrap();
    let before = desk.read(format!("{folder}/traces/life+events.csv"));
    let run = desk.result(&["resume", folder], 0);
    let after = desk.read(format!("{folder}/traces/life+events.csv"));
    assert!(after.starts_with(&before) && after.lines().count() == 9, "{after}");
    assert_eq!(
        desk.result(&["report", folder], 0)["steps"][0]["measurements"],
        run["steps"][0]["measurements"]
    );
}
