//! An axis with no current sensor.

use twinbench_tests::{Desk, assert_covers, assert_within, measurement};

use crate::desk;
use crate::real_motors::{COULOMB, OHM, PER_AMP, VISCOUS, gear_motor, identify};

const WIRING: &str = "
    [wiring.nucleo]\nsupply.analog = { pin = 'PA4', divider = 11, tolerance = '0.5 %' }
    [wiring.nucleo.axis.motor]\nencoder.timer = 'TIM1'
    bridge.pwm-in1-in2 = { pwm = 'PC6', in1 = 'PC10', in2 = 'PC11', zero_duty = 'brake' }";
const GAINS: &str =
    "gains = { kp = '20 V/rad', ki = '60 V/(rad*s)', kd = '0.5 V*s/rad', kv = '0.32 V*s/rad' }";
const INSPECTION: &str =
    "voltages = ['6 V', '12 V', '-6 V', '-12 V']\nrepeats = 3\nduration = '1 s'";
const SLOW_MOVE: &str = "[[step]]\nname = 't'\nprocedure = 'track'\naxis = 'motor'
    path.positions = ['0 deg', '720 deg']\nduration = '10 s'\nrepeats = 1";

fn unsensed(flaw: &str) -> Desk {
    let desk = gear_motor(GAINS, flaw);
    desk.write("rig.toml", desk.read("rig.toml") + WIRING);
    desk
}

#[test]
fn speed_alone_gives_the_no_load_speed_and_gains_and_says_what_it_lacks() {
    let run = identify(&unsensed("brush_drop = '0.6 V'\nfriction_asymmetry = '30 %'"), INSPECTION);
    let step = &run["steps"][0];
    let damping = PER_AMP * PER_AMP / OHM + VISCOUS;
    let speed = (PER_AMP * 11.4 / OHM - COULOMB) / damping;
    for (name, truth, share) in [
        ("no_load_speed", speed, 0.005),
        ("gain", PER_AMP / OHM / damping, 0.01),
        ("time_constant", 0.0015 / damping, 0.05),
        ("direction_difference", 100.0 * 0.3 * COULOMB / damping / speed, 0.1),
    ] {
        assert_within(step, name, truth, share);
    }
    assert_covers(step, "no_load_speed", speed);
    assert_covers(step, "start_voltage", 0.6 + OHM * 1.35 * COULOMB / PER_AMP);
    assert!(step["proposal"].as_str().unwrap().contains("gains.kp"));
    for name in ["resistance", "stall_current", "voltage_drop"] {
        assert_eq!(measurement(step, name)["note"], "it needs a current sensor");
    }
}

#[test]
fn a_limit_that_needs_the_current_is_no_pass() {
    let desk = unsensed("");
    desk.suite(&format!("{SLOW_MOVE}\nlimits.peak_current = {{ max = '5 A' }}"));
    desk.result(&["run", "suite.toml"], 4);
    let doctor = desk.result(&["doctor", "rig.toml"], 0);
    assert_eq!(doctor["steps"][3]["warnings"][0]["code"], "no-current-sensor");
}

#[test]
fn a_dead_encoder_a_jam_or_an_open_lead_stops_it_within_a_second_or_so() {
    let desk = unsensed("");
    let open_loop =
        format!("[[step]]\nname = 'm'\nprocedure = 'identify-motor'\naxis = 'motor'\n{INSPECTION}");
    for suite in [SLOW_MOVE, &open_loop] {
        desk.suite(suite).result(&["run", "suite.toml"], 0);
        for fault in ["encoder-dead", "motor-jam", "motor-open"] {
            for start_s in [0.0, 5.0] {
                let run = desk.result(
                    &["run", "suite.toml", "--fault", &format!("{fault},start={start_s}s")],
                    3,
                );
                let step = &run["steps"][0];
                assert_eq!(
                    step["diagnoses"][0]["code"], "no-motion",
                    "{fault}: {}",
                    step["diagnoses"]
                );
                // With its lead open it is not driven, and first coasts to a stop.
                let late_s = step["rig_time_s"].as_f64().unwrap() - start_s;
                assert!(late_s < 1.6 || fault == "motor-open", "{fault}: {late_s}");
            }
        }
    }
}

#[test]
fn a_magnet_that_weakens_between_repeats_is_no_pass() {
    let desk = unsensed("");
    desk.suite(&format!(
        "[[step]]\nname = 'm'\nprocedure = 'identify-motor'\naxis = 'motor'\n{INSPECTION}"
    ));
    let run = desk.result(&["run", "suite.toml", "--fault", "weak-magnet,size=10%,start=12s"], 4);
    assert!(run["steps"][0]["warnings"].to_string().contains("repeats-disagree"));
}

#[test]
fn an_arm_holds_its_weight_without_a_sensor_and_refuses_the_steps_that_need_one() {
    let desk = desk().with_rig("parallelogram-arm");
    let rig = desk.read("rig.toml");
    let kept = rig.lines().filter(|line| !line.starts_with("current."));
    desk.write("rig.toml", kept.collect::<Vec<_>>().join("\n"));
    desk.suite("[[step]]\nname = 'c'\nprocedure = 'check-motors'");
    assert!(desk.refusal(&["check", "suite.toml"]).contains("needs the current of `joint1`"));
    desk.suite("[[step]]\nname = 'p'\nprocedure = 'positioning'\naxis = 'joint2'\ntargets = ['50 deg', '80 deg']\nrepeats = 2\ndwell = '3 s'");
    desk.result(&["run", "suite.toml"], 0);
}
