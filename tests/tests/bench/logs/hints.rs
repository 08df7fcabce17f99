//! Following the program's advice leads to the right answer.

use twinbench_tests::measurement;

use super::*;

/// The command that a refusal ends with, and what comes of it.
#[track_caller]
fn follow(log: &str, words: &str) -> (String, Value) {
    let desk = desk();
    let refusal = desk.write("log", log).refusal(&Vec::from_iter(words.split(' ')));
    let command = refusal.trim_end().rsplit_once("\n  twinbench ").expect(&refusal).1;
    let run = desk.result(&Vec::from_iter(command.split(' ')), 0);
    (command.strip_prefix(words).unwrap_or(command).trim().to_owned(), run["steps"][0].clone())
}

#[test]
fn a_name_that_is_a_unit_gives_the_unit() {
    for header in [
        "time_ms,voltage (V),rpm",
        "millis,volts,RPM",
        "ms,motorVolts,left_rpm",
        "Zeit (ms),Spannung (V),Drehzahl (rpm)",
    ] {
        assert_is_the_motor(&analyse(two_steps_csv(header), "motor", 0));
    }
    let scaled = analyse(two_steps_csv("ms,volts,rpm_x10"), "motor", 0);
    assert_eq!(measurement(&scaled, "gain")["unit"], "file units");
}

#[test]
fn a_flag_that_contradicts_the_header_gets_a_warning() {
    for header in ["time_ms,voltage (V),rpm", "time_ms,voltage (V),speed (rpm)"] {
        let step = analyse(two_steps_csv(header), "motor --speed 3:rad/s --time 1:ms", 0);
        let warning = warned(&step, "unit-conflict");
        assert!(warning.contains("the file says rpm") && !warning.contains("--time"), "{step}");
    }
    let step = analyse("load (g),mV\n0,0\n1,2\n2,4\n", "calibration --load 1:kg", 0);
    assert!(warned(&step, "unit-conflict").contains("the file says g"));
}

#[test]
fn a_pwm_count_is_asked_for_a_scale() {
    let log = two_steps_as("time_ms,pwm,speed_rpm\n", |ms, volts, rpm| {
        format!("{ms},{},{rpm}", (volts * 255.0 / 12.0).round())
    });
    assert_notes(&analyse(&log, "motor --voltage pwm", 0), "--voltage 2:12/255V");
    for scale in ["12/255V", "12V/255", "0.04706V"] {
        assert_is_the_motor(&analyse(&log, &format!("motor --voltage pwm:{scale}"), 0));
    }
    let desk = desk();
    let refusal =
        desk.write("log", log).refusal(&["analyze", "motor", "log", "--voltage", "pwm:12/0V"]);
    assert!(refusal.contains("is no scale"), "{refusal}");
}

#[test]
fn a_refusal_prints_a_whole_command_that_works() {
    let motor = "analyze motor log";
    let (added, step) = follow(&two_steps_csv(""), motor);
    assert_eq!(added, "--time 1 --speed 3 --voltage 2");
    assert_within(&step, "gain", RPM_PER_V, 0.01);
    assert_notes(&step, "such as --speed 3:rpm or");

    let untimed =
        two_steps_as("voltage (V),speed (rpm)\n", |_, volts, rpm| format!("{volts},{rpm}"));
    assert_eq!(follow(&untimed, motor).0, "--period 10ms");
    let bursts = two_steps_as("", |ms, volts, rpm| {
        let stamp_ms = (ms + 20) / 40 * 40;
        format!("10:00:0{}.{:03} -> volts:{volts},rpm:{rpm}", stamp_ms / 1000, stamp_ms % 1000)
    });
    assert_is_the_motor(&follow(&bursts, motor).1);

    let misspelt = follow(&two_steps_csv("ms,volts,rpm"), "analyze motor log --speed rmp");
    assert_eq!(misspelt.0, "analyze motor log --speed 3");

    let spoiled = two_steps_csv("ms,volts,rpm").replacen("0,0,", "0,nan,", 1);
    let (added, step) = follow(&spoiled, motor);
    assert_eq!(added, "--rows 3-");
    assert_is_the_motor(&step);
    let speedless = two_steps_as("ms,volts\n", |ms, volts, _| format!("{ms},{volts}"));
    let refusal = desk().write("log", speedless).refusal(&["analyze", "motor", "log"]);
    assert!(!refusal.contains("most likely"), "{refusal}");

    let table = "load (g),reading\n0,1\n10,21\n20,41\n";
    let (added, step) =
        follow(&format!("{table}\nsecond cell\n{table}"), "analyze calibration log");
    assert_eq!(added, "--rows 1-4");
    assert_within(&step, "sensitivity", 2.0, 1e-9);
}
