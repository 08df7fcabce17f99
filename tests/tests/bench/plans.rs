//! A test plan of one's own: loops, limits, questions, and named outputs and inputs.

use serde_json::{Value, json};
use twinbench_job::Job;
use twinbench_protocol::{Command, FaultKind};
use twinbench_results::Verdict;
use twinbench_tests::{AWKWARD, Desk, assert_covers, assert_near, measurement};

use crate::harness::{Rigged, edited, run_probed, step};

const RUN: [&str; 2] = ["run", "suite.toml"];

fn desk(steps: &[String]) -> Desk {
    let desk = crate::desk().with_rig("end-of-line");
    desk.suite(&steps.concat());
    desk
}

fn names(run: &Value) -> Vec<&str> {
    run["steps"].as_array().unwrap().iter().map(|step| step["name"].as_str().unwrap()).collect()
}

#[test]
fn for_each_makes_a_step_of_each_value_each_combination_and_each_table() {
    let desk = desk(&[
        step("pause", "wait", "for_each.duration = ['10 ms', '30 ms']"),
        step(
            "{side} {n}",
            "ask",
            "question = 'Is the {side} screw {n} tight?'; for_each = { side = ['left', 'right'], n = [1, 2] }",
        ),
        step(
            "turn-{axis}",
            "identify-motor",
            "for_each.axis = 'all'; duration = '0.3 s'; repeats = 1; needs = ['left 1']",
        ),
        step(
            "hold",
            "wait",
            "limits.time = { min = '5 ms' }; for_each = [{ name = 'short', duration = '20 ms', limits.time.max = '50 ms' }]",
        ),
    ]);
    desk.edit(
        "twin.toml",
        "[answers]",
        "[answers]\n'left 1' = 'y'\n'LEFT 2' = true\n'right 1' = 'yes'\n'right 2' = 'no'",
    );
    let run = desk.result(&RUN, 0);
    assert_eq!(
        names(&run),
        [
            "pause-10 ms",
            "pause-30 ms",
            "left 1",
            "left 2",
            "right 1",
            "right 2",
            "turn-motor",
            "short"
        ]
    );
    assert_near(&run["steps"][1], "time", 0.03, 0.001);
    assert_eq!(
        run["steps"][5]["observations"],
        json!([{ "subject": "Is the right screw 2 tight?", "found": "no" }])
    );
    let time = measurement(&run["steps"][7], "time");
    assert_eq!([&time["min"], &time["max"]], [0.005, 0.05]);
}

#[test]
fn a_tolerance_is_in_the_unit_of_its_nominal_value_or_a_share_of_it() {
    for (unit, limit, expected) in [
        ("mm", "nominal = '6 mm', tolerance = '50 um'", [0.00595, 0.00605]),
        ("V", "nominal = '-6 V', tolerance = '5 %'", [-6.3, -5.7]),
        ("%", "nominal = '6 %', tolerance = '1 %'", [5.0, 7.0]),
        ("mV/V", "nominal = '6 mV/V', tolerance = '5 %'", [0.0057, 0.0063]),
        ("V", "tolerance = '7 V'", [-7.0, 7.0]),
        ("", "min = '5', max = '7'", [5.0, 7.0]),
    ] {
        let desk = desk(&[step(
            "a",
            "enter",
            &format!("question = '?'; unit = '{unit}'; limits.value = {{ {limit} }}"),
        )]);
        let outcome = Job::open(desk.path("suite.toml")).unwrap().answer("a", "6").run().unwrap();
        let found = &outcome.result().steps[0].measurements[0];
        assert_eq!([found.min, found.max], expected.map(Some), "{limit}");
    }
}

#[test]
fn a_mistake_in_a_plan_is_named_with_its_mend() {
    let enter = |keys: &str| step("a", "enter", &format!("question = '?'; unit = 'mm'; {keys}"));
    for (table, named) in [
        (enter("limits.value = { nominal = '6 mm' }"), "`nominal` and `tolerance`"),
        (enter("limits.value = { min = '5 mm', tolerance = '1 mm' }"), "in two ways"),
        (enter("limits.value = { tolerance = '1 %' }"), "is measured in m"),
        (enter("tolerance = '1 V'"), "another kind than `unit`"),
        (enter("picture = 'gone.png'"), "cannot read `gone.png`"),
        (enter("for_each.tol = ['a', 'b']"), "did you mean `tool`"),
        (enter("for_each.tool = []"), "gives no values"),
        (enter("for_each.tool = ['a', 'A']"), "an earlier step has this name"),
        (step("a", "ask", "question = '?'; expect = 'blue'"), "give `choices`"),
        (step("a", "ask", "question = '?'; choices = ['a', 'A']"), "different choices"),
        (step("a", "set", "on = ['clmap']"), "did you mean `clamp`"),
        (step("a", "read", "instrument = 'dmm'; function = 'curent'"), "did you mean `current`"),
        (step("a", "read", "analog = 'housing'; unit = 'V'"), "is in degC"),
        (step("a", "supply", "instrument = 'psu'; voltage = '24 V'"), "13.8 V at most"),
        (step("a", "supply", "instrument = 'dmm'; voltage = '5 V'"), "is no supply"),
        (step("a", "endurance", "cycles = 3"), "has no steps"),
    ] {
        let message = desk(&[table]).refusal(&["check", "suite.toml"]);
        assert!(message.contains(named) && message.contains("suite.toml:"), "{message}");
    }
}

fn questions() -> Desk {
    desk(&[
        step(
            "label",
            "ask",
            "question = 'Is the label straight?'; expect = 'yes'; picture = 'label.svg'",
        ),
        step(
            "shaft",
            "enter",
            "question = '?'; unit = 'mm'; tolerance = '0.02 mm'; limits.value = { min = '5.9 mm', max = '6.1 mm' }",
        ),
        step("remark", "ask", "question = 'Anything else?'; text = true"),
    ])
}

#[test]
fn an_answer_given_beforehand_outranks_the_twins_and_a_wrong_one_fails() {
    let desk = questions();
    let remark = format!("remark={AWKWARD}");
    let run = desk.result(
        &[
            "run",
            "suite.toml",
            "--answer",
            "Label=N",
            "--answer",
            "shaft=0,2362 in",
            "--answer",
            &remark,
        ],
        1,
    );
    assert_eq!([&run["steps"][0]["verdict"], &run["steps"][1]["verdict"]], ["fail", "pass"]);
    assert_near(&run["steps"][1], "value", 0.2362 * 0.0254, 1e-12);
    // A rectangular tolerance is covered by 95 % of its width.
    assert!(
        (measurement(&run["steps"][1], "value")["uncertainty"].as_f64().unwrap() - 19e-6).abs()
            < 1e-8
    );
    let folder = run["folder"].as_str().unwrap();
    assert!(
        desk.read(format!("{folder}/report.txt"))
            .contains("Is the label straight? no, and must be yes")
    );
    assert!(
        ["report.html", "junit.xml"]
            .iter()
            .all(|page| !desk.read(format!("{folder}/{page}")).contains("<i>"))
    );

    std::fs::remove_file(desk.path("label.svg")).unwrap();
    assert_eq!(desk.result(&["report", folder], 1)["steps"], run["steps"]);
}

#[test]
fn an_answer_that_cannot_be_is_refused_before_the_run_and_a_missing_one_can_be_given_on_resuming() {
    let desk = questions();
    for (answer, named) in [
        ("lable=yes", "did you mean `label`"),
        ("shaft=6 V", "a number of mm"),
        ("shaft=1,250", "1250 or 1.250"),
        ("label=maybe", "yes or no"),
    ] {
        assert!(
            desk.refusal(&["run", "suite.toml", "--answer", answer]).contains(named),
            "{answer}"
        );
    }
    let run = desk.result(&RUN, 3);
    assert_eq!(run["steps"][2]["diagnoses"][0]["code"], "needs-operator");
    desk.result(&["resume", run["folder"].as_str().unwrap(), "--answer", "remark=none"], 0);
}

#[test]
fn the_plan_that_the_manual_sets_beside_openhtfs_passes() {
    let page = include_str!("../../../docs/openhtf.md");
    let desk = desk(&[]);
    desk.write("suite.toml", page.split("```toml").nth(1).unwrap().split("```").next().unwrap());
    assert_near(
        &desk.result(&RUN, 0)["steps"][3],
        "value",
        std::f64::consts::PI * 0.00598_f64.powi(2) / 4.0,
        1e-12,
    );
}

#[test]
fn inputs_are_read_on_every_home() {
    let steps = [
        step("open", "read", "input = 'clamped'; expect = 'off'"),
        step("clamp", "set", "on = ['clamp']"),
        step("closing", "wait", "input = 'clamped'; duration = '1 s'"),
        step("heat", "read", "analog = 'housing'"),
        step("stuck", "wait", "input = 'clamped'; until = 'off'; duration = '0.5 s'"),
    ];
    for home in ["nucleo", "pi", ""] {
        let desk = desk(&steps);
        if home.is_empty() {
            desk.write("rig.toml", desk.read("rig.toml").split("[wiring.").next().unwrap()).edit(
                "twin.toml",
                "wiring = \"nucleo\"",
                "",
            );
        } else {
            desk.edit("twin.toml", "nucleo", home);
        }
        let run = desk.result(&RUN, 1);
        assert_eq!(
            Vec::from_iter((0..5).map(|index| &run["steps"][index]["verdict"])),
            ["pass", "pass", "pass", "pass", "fail"]
        );
        assert_near(&run["steps"][2], "time", 0.18, 0.025);
        // 0.74 V from a sensor of 10 mV a degree, with 0.5 V at zero.
        assert_near(&run["steps"][3], "value", 24.0, 0.5);
        assert_covers(&run["steps"][3], "value", 24.0);
    }
}

#[test]
fn an_analog_input_on_its_rail_is_no_value() {
    let desk = desk(&[step("heat", "read", "analog = 'housing'")]);
    let run = desk.edit("twin.toml", "0.74 V", "5 V").result(&RUN, 3);
    assert_eq!(
        (&run["steps"][0]["diagnoses"][0]["code"], &run["steps"][0]["measurements"]),
        (&json!("input-saturated"), &json!([]))
    );
}

#[test]
fn an_output_outlasts_moves_and_a_steps_error_and_is_safe_after_any_ending() {
    let steps = [
        step("clamp", "set", "on = ['clamp']; off = ['lamp']"),
        step("turn", "identify-motor", "axis = 'motor'; duration = '0.3 s'; repeats = 1"),
        step("unanswered", "ask", "question = '?'"),
        step("after", "wait", "duration = '5 s'"),
    ];
    let desk = desk(&steps);
    desk.edit("rig.toml", "harmless = true", "safe = 'on'");
    let mut seen = Vec::new();
    let (_, probe) = run_probed(&desk, &[], |probe, _| seen.push(probe.outputs()));
    assert_eq!(seen, [[true, false], [true, false], [false, true], [true, false]]);
    assert_eq!((probe.outputs(), probe.supplies()), (vec![false, true], vec![false; 3]));

    for fault in ["link-drop,start=1.5 s", "controller-reboot,start=1.5 s", "encoder-dead"] {
        let (run, probe) = run_probed(&desk, &[fault], |_, _| {});
        assert_eq!(run.steps[1].verdict, Verdict::Error, "{fault}");
        assert_eq!(
            (probe.outputs(), probe.supplies()),
            (vec![false, true], vec![false; 3]),
            "{fault}"
        );
    }
}

#[test]
fn a_silent_host_drops_an_output_though_no_motor_runs() {
    let (rig, truth) = edited("end-of-line", &[]);
    let pin = rig.wiring(truth.home()).unwrap().lines.outputs[0];
    let mut rigged = Rigged::new((rig, truth));
    rigged.send(Command::AddOutput { pin });
    rigged.send(Command::SetOutput { output: 0, high: true });
    rigged.send(Command::Rest);
    rigged.fall_silent(0.075);
    assert!(rigged.probe.outputs()[0]);
    rigged.fall_silent(0.01);
    assert!(!rigged.probe.outputs()[0]);
    assert_eq!(rigged.poll_for(0.01).map(|(fault, _)| fault.kind), Some(FaultKind::HostSilent));
    assert!(rigged.session.command(Command::SetOutput { output: 0, high: true }).is_err());
}
