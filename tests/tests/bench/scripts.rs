//! Scripts. Those in the shell speak the lines themselves, and need nothing installed.

#![cfg(unix)]

use std::fs;

use serde_json::json;
use twinbench_job::Job;
use twinbench_tests::{Desk, assert_covers, assert_near, assert_within, measurement};

use crate::harness::{run_probed, step};

const RUN: [&str; 2] = ["run", "suite.toml"];
const PRELUDE: &str = r#"call() { echo "{\"call\":$1}"; read -r reply || exit 9; }
touch started
call '"hello","protocol":1'
"#;

fn desk(script: &str) -> Desk {
    let desk = crate::desk().with_rig("end-of-line");
    let keys = "file = 'own.sh'; interpreter = ['sh']; axes = ['motor']; outputs = ['clamp']; measures.gap = 'mm'; timeout = '30 s'";
    desk.suite(&(step("own", "script", keys) + &step("after", "wait", "duration = '10 ms'")));
    desk.write("own.sh", format!("{PRELUDE}{script}"));
    desk
}

const SOUND: &str =
    r#"call '"measure","name":"gap","value":0.1,"unit":"in","tolerance":0.001'; call '"done"'"#;

#[test]
fn a_script_that_hangs_crashes_or_prints_nonsense_stops_the_rig_and_is_named() {
    let driving = r#"call '"set","output":"clamp","on":true'; call '"start","axis":"motor","volts":6,"seconds":20'; call '"wait","seconds":0.2'"#;
    for (then, code, named) in [
        ("sleep 600", "script-hung", "made no call"),
        ("echo 'the end' >&2; exit 3", "script-crashed", "the end"),
        ("echo hello world", "script-garbled", "hello world"),
        ("head -c 30000000 /dev/zero", "script-garbled", "no call"),
        (r#"call '"wait","seconds":1e300'"#, "script-overran", "`timeout`"),
        (r#"call '"wait","seconds":-1'"#, "script-refused", "no time"),
        (r#"call '"done"'"#, "script-refused", "still driven"),
        (r#"call '"set","output":"lamp","on":true'"#, "script-refused", "`outputs`"),
        (r#"call '"supply","instrument":"psu","volts":5'"#, "script-refused", "`supplies`"),
        (r#"call '"measure","name":"gap","value":1,"unit":"V"'"#, "script-refused", "another kind"),
        (
            r#"for _ in 1 2; do call '"measure","name":"gap","value":1'; done"#,
            "script-refused",
            "twice",
        ),
        (
            r#"call '"finish"'; call '"drive","axis":"motor","volts":13,"seconds":1'"#,
            "script-refused",
            "up to 12 V",
        ),
        (r#"call '"finish"'; call '"done"'; exit 4"#, "script-crashed", "4"),
    ] {
        let desk = desk(&format!("{driving}\n{then}"));
        if code == "script-hung" {
            desk.edit("suite.toml", "timeout", "patience = '2 s'\ntimeout");
        }
        let (run, probe) = run_probed(&desk, &[], |_, _| {});
        let found = &run.steps[0].diagnoses[0];
        assert!(
            found.code == code
                && found.message.starts_with("own.sh")
                && found.message.contains(named),
            "{then}: {found:?}"
        );
        assert!(
            run.steps.iter().all(|step| step.unfinished && step.measurements.is_empty()),
            "{then}"
        );
        assert!(!probe.is_driving() && !probe.outputs()[0] && !probe.supplies()[0], "{then}");
    }
}

#[test]
fn only_run_resume_and_coverage_start_a_script_and_only_the_suites_own() {
    let desk = desk("exit 1");
    desk.edit(
        "suite.toml",
        "[[step]]",
        &(step("m", "identify-motor", "axis = 'motor'; duration = '0.3 s'; repeats = 1")
            + "[[step]]"),
    );
    let was_started = || fs::remove_file(desk.path("started")).is_ok();
    assert!(desk.run(&["check", "suite.toml"]).stdout.contains("start scripts") && !was_started());
    let run = desk.result(&RUN, 3);
    assert!(was_started());
    let folder = run["folder"].as_str().unwrap();

    // A result that names itself as the suite's folder brings its own code.
    let (result, planted) = (format!("{folder}/result.json"), desk.path(folder).join("suite.toml"));
    desk.write(&format!("{folder}/own.sh"), format!("{PRELUDE}{SOUND}"));
    desk.edit(&result, run["suite_file"].as_str().unwrap(), planted.to_str().unwrap());
    assert!(desk.refusal(&["resume", folder]).contains("--suite"));
    assert!(!desk.path(folder).join("started").exists());

    desk.write("own.sh", format!("{PRELUDE}{SOUND}"));
    let run = desk.result(&["resume", folder, "--suite", "suite.toml"], 0);
    assert_near(&run["steps"][1], "gap", 0.00254, 1e-12);
    assert!(
        was_started() && desk.read(format!("{folder}/attachments/own/own.sh")).ends_with(SOUND)
    );

    desk.result(&["twin", "fit", folder], 0);
    assert!(!was_started());
    fs::remove_file(desk.path("own.sh")).unwrap();
    assert_eq!(desk.result(&["report", folder], 0)["steps"][1], run["steps"][1]);
}

#[test]
fn a_measurement_that_a_script_leaves_out_does_not_pass_its_limit() {
    let desk = desk(r#"call '"done"'"#);
    let run = desk
        .edit("suite.toml", "timeout", "limits.gap = { max = '1 mm' }\ntimeout")
        .result(&RUN, 4);
    assert_eq!(measurement(&run["steps"][0], "gap")["note"], "the script did not measure it");
    let run = desk.edit("suite.toml", "['sh']", "['no-such-shell']").result(&RUN, 3);
    assert_eq!(run["steps"][0]["diagnoses"][0]["code"], "script-not-started");
}

#[test]
#[ignore = "needs Python"]
fn the_end_of_line_suite_is_repeatable_and_finds_the_twins_motor() {
    let [first, second] = [(); 2].map(|()| Job::built_in("end-of-line").unwrap().run().unwrap());
    assert!(first.passed(), "{first}");
    for (first, second) in first.result().steps.iter().zip(&second.result().steps) {
        assert_eq!(first.measurements, second.measurements);
    }
    insta::assert_snapshot!("end-of-line", first.snapshot());

    let run = json!(first.result());
    let named = |name: &str| {
        run["steps"].as_array().unwrap().iter().find(|step| step["name"] == name).unwrap()
    };
    // The steady state at 11 V, from the twin's file. Its supply sensor reads 1.2 % high, so less is applied.
    let (ohm, constant, viscous, coulomb, volts) = (6.4, 0.505, 0.002, 0.06, 11.0 / 1.012 - 0.4);
    let speed = (volts - ohm * coulomb / constant) / (constant + ohm * viscous / constant);
    assert_within(named("speed-line"), "top_speed", speed, 0.005);
    assert_covers(named("motor-constant"), "value", constant * constant / ohm);
}

#[test]
#[ignore = "needs Python"]
fn the_python_module_makes_every_call() {
    let desk = crate::desk().with_rig("parallelogram-arm");
    let keys = "file = 'a b.py'; axes = ['joint1']; measures = { angle = 'deg', typed = 'mm' }";
    desk.suite(&step("own", "script", keys)).write("a b.py", "import twinbench\nprint('early')\n\
        with twinbench.connect() as bench:\n  bench.move('joint1', 0.5)\n  bench.wait(0.5)\n  print('ü')\n  \
        bench.measure('angle', bench.position('joint1'))\n  assert bench.confirm('ok', 'Still?', expect=True)\n  \
        bench.note(bench.ask('hue', 'Which?', ['red', 'green']) + bench.dut)\n  \
        bench.measure('typed', bench.enter('gap', 'Gap', 'mm', 0.1))\n  bench.attach('../b.bin', bytes([0, 255]))\n  assert bench.time() > 0.5");
    let run = desk.result(
        &[
            "run",
            "suite.toml",
            "--dut",
            "7",
            "--answer",
            "own.ok=y",
            "--answer",
            "own.hue=2",
            "--answer",
            "own.gap=3",
        ],
        0,
    );
    let (own, folder) = (&run["steps"][0], desk.path(run["folder"].as_str().unwrap()));
    assert_near(own, "angle", 0.5, 0.001);
    assert_near(own, "typed", 0.003, 1e-12);
    assert!(own["notes"].as_array().unwrap().contains(&json!("green7")));
    assert_eq!(fs::read(folder.join("attachments/own/_.._b.bin")).unwrap(), [0, 255]);
    assert_eq!(desk.read(folder.join("attachments/own/output.txt")), "early\nü\n");

    let desk = crate::desk().with_rig("end-of-line");
    let keys = "file = 'a.py'; outputs = ['clamp']; supplies = ['psu']; measures = { heat = 'degC', rail = 'V' }";
    desk.suite(&step("own", "script", keys)).write("a.py", "import twinbench\nwith twinbench.connect() as bench:\n  \
        bench.set('clamp', True)\n  bench.supply('psu', 9)\n  assert bench.input('clamped')\n  \
        bench.measure('heat', bench.analog('housing'))\n  bench.measure('rail', bench.read('dmm'))\n  bench.supply('psu', None)");
    let run = desk.result(&RUN, 0);
    assert_covers(&run["steps"][0], "rail", 9.0);
    assert_covers(&run["steps"][0], "heat", 24.0);

    let desk = crate::desk().with_rig("gauge-stand");
    let calibrate = step(
        "cal",
        "calibrate-gauge",
        "gauge = 'link1'; loads = ['100 gf', '200 gf']; series = 1; warm_up = '2 s'",
    );
    desk.suite(
        &(calibrate
            + &step("own", "script", "file = 'a.py'; gauges = ['link1']; measures.load = 'gf'")),
    );
    desk.write("a.py", "import twinbench\nwith twinbench.connect() as bench:\n  bench.tare('link1')\n  bench.measure('load', bench.gauge('link1').load)");
    assert_near(&desk.result(&RUN, 0)["steps"][1], "load", 0.0, 0.005);
}
