//! Motors and bridges with the flaws of real ones.

use std::f64::consts::TAU;

use serde_json::Value;
use twinbench_tests::{Desk, assert_covers, assert_within, measurement, value};

use crate::desk;

pub const OHM: f64 = 2.2;
pub const PER_AMP: f64 = 0.32;
pub const COULOMB: f64 = 0.04;
pub const VISCOUS: f64 = 4e-4;

/// A 12 V gear motor with 64 counts and 30 to 1, whose rig and twin files get these further keys.
pub fn gear_motor(declared: &str, flaw: &str) -> Desk {
    let desk = desk();
    desk.write(
        "rig.toml",
        format!(
            "format = 1\nname = 'gear motor'\nsupply = '12 V'
            [[axis]]\nname = 'motor'\nstop = 'brake'\nencoder.counts_per_turn = 1920\nnudge = '4 V'\n{declared}
            [axis.limits]\npeak_current = '10 A'\ncontinuous_current = '2 A'\nthermal_time = '30 s'
            stall_current = '3 A'\nstall_time = '0.3 s'\nspeed = '400 rpm'\nfollowing_error = '20 deg'"
        ),
    );
    desk.write(
        "twin.toml",
        format!(
            "format = 1\nsupply.noise = '5 mV'\n[axis.motor]\nresistance = '{OHM} ohm'\ninductance = '2.3 mH'
            torque_constant = '{PER_AMP} N*m/A'\ninertia = '0.0015 kg*m^2'\ndelay = '30 us'
            viscous_friction = '{VISCOUS} N*m*s/rad'\ncoulomb_friction = '{COULOMB} N*m'
            current.noise = '10 mA'\ncurrent.offset = '15 mA'\n{flaw}"
        ),
    );
    desk
}

pub fn identify(desk: &Desk, settings: &str) -> Value {
    identify_with_status(desk, settings, 0)
}

fn identify_with_status(desk: &Desk, settings: &str, status: i32) -> Value {
    desk.suite(&format!(
        "[[step]]\nname = 'm'\nprocedure = 'identify-motor'\naxis = 'motor'\n{settings}"
    ));
    desk.result(&["run", "suite.toml"], status)
}

#[test]
fn a_staircase_log_with_any_one_flaw_gives_r_and_k_with_nothing_declared() {
    for flaw in [
        "",
        "brush_drop = '0.4 V'",
        "brush_drop = '1 V'",
        "bridge.drop = '2.5 V'",
        "bridge.dead_time = '0.5 us'",
        "current.filter = '0.3 ms'",
        "current.filter = '1.5 ms'",
        "current.sampled_after = '3 us'",
        "friction_asymmetry = '30 %'",
        "cogging = { amplitude = '0.01 N*m', pitch = '2 deg' }",
        "warming = { rise = '25 %', current = '1.2 A', time = '30 s' }",
    ] {
        let desk = gear_motor("", flaw);
        let stairs = "waveform = 'staircase'\nrepeats = 1\nduration = '0.48 s'
            voltages = ['4 V', '8 V', '11 V', '-4 V', '-8 V', '-11 V']";
        let trace = format!("{}/traces/m.csv", identify(&desk, stairs)["folder"].as_str().unwrap());
        let columns = [
            "--voltage",
            "motor voltage",
            "--current",
            "motor current",
            "--position",
            "motor position",
        ];
        let found = desk.result(&[&["analyze", "motor", &trace], &columns[..]].concat(), 0);
        println!("{flaw}");
        assert_within(&found["steps"][0], "resistance", OHM, 0.03);
        assert_within(&found["steps"][0], "torque_constant", PER_AMP, 0.01);
    }
}

#[test]
fn the_figures_of_a_data_sheet_hold_at_the_terminals_behind_a_declared_bridge() {
    let bridge = "bridge = { resistance = '0.5 ohm', drop = '1.5 V' }";
    let desk = gear_motor(
        "bridge = { resistance = '0.5 ohm', drop = '1.5 V', tolerance = '5 %' }\ngear.efficiency = '70 %'",
        &format!("{bridge}\nbrush_drop = '0.6 V'\nfriction_asymmetry = '20 %'"),
    );
    let run = identify(
        &desk,
        "voltages = ['6 V', '12 V', '-6 V', '-12 V']\nrepeats = 3\nduration = '1 s'\nrated_voltage = '9 V'",
    );
    let step = &run["steps"][0];
    let stall_a = (9.0 - 0.6) / OHM;
    let speed = |coulomb: f64| (PER_AMP * stall_a - coulomb) / (PER_AMP * PER_AMP / OHM + VISCOUS);
    for (name, truth) in [
        ("resistance", OHM),
        ("torque_constant", PER_AMP),
        ("voltage_drop", 0.6),
        ("stall_current", stall_a),
        ("stall_torque", 0.7 * (PER_AMP * stall_a - COULOMB)),
        ("no_load_speed", speed(COULOMB)),
        ("no_load_current", (COULOMB + VISCOUS * speed(COULOMB)) / PER_AMP),
        (
            "direction_difference",
            100.0 * (speed(0.9 * COULOMB) - speed(1.1 * COULOMB)) / speed(COULOMB),
        ),
    ] {
        assert_covers(step, name, truth);
        assert_within(step, name, truth, 0.05);
    }
    assert!(measurement(step, "two_voltage_resistance")["value"].is_null());
    let page = desk.read(format!("{}/report.html", run["folder"].as_str().unwrap()));
    assert!(
        page.contains(&format!("speed, of {:.0} rpm", value(step, "no_load_speed") * 60.0 / TAU))
    );
    assert!(page.contains("gear efficiency of 70"));
}

#[test]
fn one_voltage_and_one_direction_leave_the_drop_and_the_difference_open() {
    let run = identify(&gear_motor("", ""), "voltages = ['12 V']\nrepeats = 2\nduration = '1 s'");
    for (name, advice) in
        [("voltage_drop", "two or more voltages"), ("direction_difference", "both signs")]
    {
        let found = measurement(&run["steps"][0], name);
        assert!(
            found["value"].is_null() && found["note"].as_str().unwrap().contains(advice),
            "{found}"
        );
    }
}

#[test]
fn a_supply_at_its_current_limit_is_named() {
    let desk = gear_motor("", "");
    desk.edit("twin.toml", "supply.noise", "supply.current_limit = '1 A'\nsupply.noise");
    desk.suite("[[step]]\nname = 'm'\nprocedure = 'identify-motor'\naxis = 'motor'");
    let found = &desk.result(&["run", "suite.toml"], 3)["steps"][0]["diagnoses"][0];
    assert!(
        found["code"] == "supply-low"
            && found["message"].as_str().unwrap().contains("current limit"),
        "{found}"
    );
}

#[test]
fn mains_hum_adds_to_the_noise_at_80_samples_a_second() {
    let noise = |hum: &str| {
        let desk = desk().with_rig("gauge-stand");
        desk.edit("twin.toml", "[gauge.link1]", &format!("[gauge.link1]\n{hum}"));
        desk.suite("[[step]]\nname = 'g'\nprocedure = 'calibrate-gauge'\ngauge = 'link1'\nloads = ['150 gf', '300 gf']\nseries = 1");
        let step = &desk.result(&["run", "suite.toml"], 0)["steps"][0];
        value(step, "noise") / 100.0 * value(step, "sensitivity") * 2.942
    };
    // A conversion of 12.5 ms leaves sin(x) / x of 50 Hz, with x = 5π / 8.
    let expected = 2e-6 * 0.4705 / 2_f64.sqrt();
    let added = (noise("hum = { amplitude = '2 uV/V', frequency = '50 Hz' }").powi(2)
        - noise("").powi(2))
    .sqrt();
    assert!((added / expected - 1.0).abs() < 0.05, "{added} against {expected}");
}

#[test]
fn the_start_voltage_is_that_of_the_stiffer_direction_at_the_terminals() {
    let bridge = "bridge = { resistance = '0.5 ohm', drop = '1 V' }";
    let flaws = format!(
        "{bridge}\nbrush_drop = '0.6 V'\nstatic_friction = '0.1 N*m'\nfriction_asymmetry = '40 %'"
    );
    let desk = gear_motor(&bridge.replace(" }", ", tolerance = '1 %' }"), &flaws);
    let step = &identify(&desk, "repeats = 2\nduration = '1 s'")["steps"][0];
    let truth = 0.6 + OHM * (0.1 + 0.2 * COULOMB) / PER_AMP;
    assert_covers(step, "start_voltage", truth);
    assert_within(step, "start_voltage", truth, 0.1);
    assert_eq!(measurement(step, "start_voltage")["cases"].as_array().unwrap().len(), 2);
}

#[test]
fn a_declared_dead_time_and_largest_duty_are_taken_off_the_voltage() {
    for bridge in ["bridge.dead_time = '1 us'", "bridge.max_duty = '90 %'"] {
        let run = identify(&gear_motor(bridge, bridge), "repeats = 3\nduration = '1 s'");
        for (name, truth) in [("resistance", OHM), ("torque_constant", PER_AMP)] {
            assert_covers(&run["steps"][0], name, truth);
            assert_within(&run["steps"][0], name, truth, 0.01);
        }
    }
}

#[test]
fn a_winding_that_warms_is_given_as_it_was_at_the_start() {
    let desk = gear_motor("", "warming = { rise = '25 %', current = '1.2 A', time = '200 s' }");
    let step = &identify(&desk, "duration = '0.5 s'")["steps"][0];
    assert!(step["notes"].to_string().contains("resistance rose by"), "{}", step["notes"]);
    assert_within(step, "resistance", OHM, 0.003);
}

#[test]
fn an_inductance_that_no_sample_resolves_is_not_determined() {
    let desk = gear_motor("", "");
    desk.edit("twin.toml", "2.3 mH", "0.1 mH");
    let step = &identify(&desk, "repeats = 2\nduration = '1 s'")["steps"][0];
    assert!(measurement(step, "inductance")["value"].is_null());
    assert_within(step, "resistance", OHM, 0.01);
}

#[test]
fn check_says_that_a_bridge_which_coasts_spoils_identification() {
    let desk = desk().with_rig("motor-stand");
    desk.edit("rig.toml", "\"PC10\", zero_duty = \"brake\"", "\"PC10\", zero_duty = \"coast\"");
    desk.edit("rig.toml", "stop = \"brake\"", "stop = \"coast\"");
    desk.edit("rig.toml", "\"GPIO5\", zero_duty = \"brake\"", "\"GPIO5\", zero_duty = \"coast\"");
    desk.edit("rig.toml", "\"GP1\", zero_duty = \"brake\"", "\"GP1\", zero_duty = \"coast\"");
    let steps = &desk.result(&["check", "suite.toml", "--no-rehearsal"], 0)["steps"];
    assert_eq!(steps[0]["warnings"][0]["code"], "bridge-coasts");
    assert_eq!(steps[1]["warnings"], Value::Array(Vec::new()));
}

#[test]
fn a_declared_filter_is_not_taken_for_the_winding() {
    let desk = gear_motor("", "current.filter = '2 ms'");
    let wiring = "
        [wiring.nucleo]\nsupply.analog = { pin = 'PA4', divider = 11 }
        [wiring.nucleo.axis.motor]\nencoder.timer = 'TIM1'\nbridge.in1-in2 = { in1 = 'PC6', in2 = 'PC7', zero_duty = 'brake' }
        current.analog = { pin = 'PC0', zero = '1.65 V', sensitivity = '150 mV/A', filter = '2 ms' }";
    desk.write("rig.toml", desk.read("rig.toml") + wiring).edit("twin.toml", "2.3 mH", "0.3 mH");
    let step = &identify(&desk, "repeats = 2\nduration = '1 s'")["steps"][0];
    assert_within(step, "resistance", OHM, 0.015);
    assert!(measurement(step, "inductance")["value"].is_null());
}

#[test]
fn the_steps_of_a_coarse_encoder_are_no_glitches() {
    // At 4.02 counts in a tick, one tick in fifty has one more.
    let run = identify(&gear_motor("", ""), "voltages = ['4.52 V', '9 V']\nrepeats = 2");
    assert_eq!(run["steps"][0]["warnings"], Value::Array(Vec::new()));
}

#[test]
fn a_largest_duty_that_nobody_declared_is_named_from_the_residuals() {
    let desk = gear_motor("", "bridge.max_duty = '85 %'");
    // The two voltages disagree on K by a fifth, so the step is inconclusive.
    let run = identify_with_status(&desk, "repeats = 2\nduration = '1 s'", 4);
    let warnings = run["steps"][0]["warnings"].to_string();
    assert!(
        warnings.contains("speed-not-linear") && warnings.contains("largest duty"),
        "{warnings}"
    );
}

#[test]
fn an_undeclared_filter_and_a_load_behind_play_are_named_from_the_residuals() {
    for (flaw, inductance, cause) in [
        ("current.filter = '1.5 ms'", "0.5 mH", "most likely the current sensor has a filter"),
        (
            "load_inertia = '0.003 kg*m^2'\nbacklash = '5 deg'",
            "2.3 mH",
            "most likely a load behind",
        ),
    ] {
        let desk = gear_motor("", &format!("brush_drop = '0.6 V'\n{flaw}"));
        desk.edit("twin.toml", "2.3 mH", inductance);
        let step = &identify(&desk, "repeats = 2\nduration = '1 s'")["steps"][0];
        let warnings = step["warnings"].to_string();
        assert!(warnings.contains("shaft-leads-fit") && warnings.contains(cause), "{warnings}");
        assert_covers(step, "resistance", OHM);
    }
}

#[test]
fn check_motors_finds_the_winding_behind_brushes_and_a_bridge() {
    let desk = desk().with_rig("five-bar");
    desk.edit("twin.toml", "\"0.3 V\"", "'1 V'").edit("twin.toml", "2.24 ohm", "2.42 ohm");
    let step = &desk.result(&["run", "suite.toml", "--only", "five-bar-motors"], 0)["steps"][0];
    // Against the rig file's 2.2 Ω.
    assert_covers(step, "resistance_error", 10.0);
    assert_within(step, "resistance_error", 10.0, 0.2);
}
