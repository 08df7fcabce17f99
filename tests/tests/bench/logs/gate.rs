//! `--limits`.

use twinbench_tests::measurement;

use super::*;

fn gated(limits: &str, flags: &str) -> twinbench_tests::Outcome {
    let desk = desk();
    desk.suite(&format!("[[step]]\nname = 'left'\nprocedure = 'identify-motor'\n{limits}"));
    let command = format!("analyze motor log --limits suite.toml {flags}");
    desk.write("log", two_steps_csv("ms,volts,rpm"))
        .run(&Vec::from_iter(command.split_whitespace()))
}

#[test]
fn a_log_gets_the_usual_exit_statuses() {
    let gain = "limits.gain = { nominal = '40 rpm/V', tolerance = '2 %' }";
    let other =
        "[[step]]\nname = 'right'\nprocedure = 'identify-motor'\nlimits.gain = { max = '1 rpm/V' }";
    for (limits, flags, status, text) in [
        (gain, "", 0, "limits are those of step `left`"),
        ("limits.time_constant = { max = '70 ms' }", "", 1, "--speed is column 3"),
        ("limits.resistance = { max = '3 ohm' }", "", 4, "current"),
        ("limits.no_load_speed = { min = '300 rpm' }", "", 4, "no_load_speed"),
        ("limits.gain = { min = '1 rpm/V' }", "--speed 3:rad/s", 4, "the file says rpm"),
        ("limits.gian = { min = '1 rpm/V' }", "", 2, "did you mean `gain`"),
        ("limits.gain = { min = '1 ohm' }", "", 2, "suite.toml"),
        ("", "", 2, "no `identify-motor` step has limits"),
        (&format!("{gain}\n{other}"), "", 2, "choose one with --step: `left`, `right`"),
        (&format!("{gain}\n{other}"), "--step right", 1, "step `right`"),
        (&format!("{gain}\nfor_each.axis = 'all'"), "", 0, "PASS"),
    ] {
        let outcome = gated(limits, flags);
        let shown = outcome.stdout + &outcome.stderr;
        assert!(outcome.status == status && shown.contains(text), "{limits}\n{shown}");
    }
}

#[test]
fn a_calibration_that_misses_its_limit_gets_no_certificate_and_keeps_the_limits() {
    let desk = desk();
    desk.write("log", "load (kg),reading (mV)\n0,0\n5,10\n10,20\n5,10.1\n0,0\n");
    for (most, status) in [("2 %", 0), ("0.1 %", 1)] {
        let limits = format!("limits.hysteresis = {{ max = '{most}' }}");
        desk.suite(&format!(
            "decision_rule = 'simple'\n[[step]]\nname = 'cell'\nprocedure = 'calibrate-gauge'\n{limits}"
        ));
        let command = "analyze calibration log --limits suite.toml --out kept --certificate --dut 7 \
            --date 2026-03-31 --weight-tolerance 0.1%";
        let run = desk.result(&Vec::from_iter(command.split_whitespace()), status);
        let folder = desk.path(run["folder"].as_str().unwrap());
        assert_eq!(folder.join("certificates").exists(), status == 0);
        assert!(desk.read(folder.join("inputs/limits.toml")).contains(&limits));
        assert_eq!(run["decision_rule"], "simple");
        assert!(measurement(&run["steps"][0], "hysteresis")["max"].is_number());
    }
}
