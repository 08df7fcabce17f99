//! A motor's pass needs valid signals, and every axis and repeat within the limit.

use serde_json::Value;
use twinbench_tests::{Desk, assert_within, measurement, value};

use crate::desk;

/// A slide with 0.12 mm of backlash, no reference encoder, and its switch 2 mm below its travel.
fn slide() -> Desk {
    let desk = desk();
    desk.write(
        "rig.toml",
        r#"format = 1
        name = "slide"
        supply = "24 V"
        [[axis]]
        name = "x"
        stop = "brake"
        encoder.resolution = "2 um"
        gains = { kp = "6000 V/m", ki = "50000 V/(m*s)", kd = "40 V*s/m", kv = "101.6 V*s/m", ka = "1.22 V*s^2/m" }
        [axis.limits]
        peak_current = "8 A"
        continuous_current = "2 A"
        thermal_time = "30 s"
        stall_current = "3 A"
        stall_time = "0.2 s"
        speed = "150 mm/s"
        following_error = "2 mm"
        travel = ["0 mm", "300 mm"]
        [axis.home]
        output = "npn"
        contact = "normally-closed"
        position = "-2 mm"
        search_speed = "-20 mm/s"
        latch_speed = "2 mm/s"
        max_search = "320 mm"
        max_back_off = "10 mm"
        clearance = "1 mm""#,
    );
    desk.write(
        "twin.toml",
        r#"format = 1
        [axis.x]
        resistance = "4 ohm"
        inductance = "3 mH"
        torque_constant = "100 N/A"
        inertia = "30 kg"
        viscous_friction = "40 N*s/m"
        coulomb_friction = "15 N"
        load_inertia = "0.5 kg"
        load_friction = "8 N"
        backlash = "0.12 mm"
        start = "40 mm"
        stops = ["-8 mm", "308 mm"]
        current.noise = "10 mA"
        switch.hysteresis = "0.2 mm""#,
    );
    desk
}

/// A 22 mm coreless motor on its own, with 2048 counts a turn.
fn coreless_motor() -> Desk {
    let desk = desk();
    desk.write(
        "rig.toml",
        r#"format = 1
        name = "coreless"
        supply = "12 V"
        [[axis]]
        name = "motor"
        stop = "brake"
        encoder.counts_per_turn = 2048
        gains = { kp = "3 V/rad", ki = "30 V/(rad*s)", kv = "0.0235 V*s/rad", ka = "0.0001 V*s^2/rad" }
        [axis.limits]
        peak_current = "6 A"
        continuous_current = "1.2 A"
        thermal_time = "15 s"
        stall_current = "1.5 A"
        stall_time = "0.2 s"
        speed = "400 rad/s"
        following_error = "180 deg""#,
    );
    desk.write(
        "twin.toml",
        r#"format = 1
        [axis.motor]
        resistance = "2.32 ohm"
        inductance = "0.238 mH"
        torque_constant = "0.0234 N*m/A"
        inertia = "1.08e-6 kg*m^2"
        viscous_friction = "5e-7 N*m*s/rad"
        coulomb_friction = "0.0006 N*m"
        current.noise = "5 mA""#,
    );
    desk
}

fn code_of<'a>(step: &'a Value, list: &str) -> Vec<&'a str> {
    step[list].as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap()).collect()
}

#[test]
fn a_supply_that_is_too_high_or_too_low_ends_the_step_before_anything_moves() {
    for (volts, code, seen) in [
        (40, "supply-high", "end of its sensor's range"),
        (30, "supply-high", "instead of 24 V"),
        (13, "supply-low", "13.0 V"),
    ] {
        let desk = desk().with_rig("motor-stand");
        desk.edit("twin.toml", "[supply]", &format!("[supply]\nvoltage = \"{volts} V\""));
        let run = desk.result(&["run", "suite.toml"], 3);
        let found = &run["steps"][0]["diagnoses"][0];
        assert!(
            found["code"] == code && found["message"].as_str().unwrap().contains(seen),
            "{found}"
        );
        assert!(run["rig_time_s"].as_f64().unwrap() < 0.2);
    }
}

#[test]
fn a_voltage_that_the_supply_does_not_deliver_is_not_measured_at() {
    // The first is too low when idle, and the second only under the running motor's 0.5 A.
    for (old, new) in [("[supply]", "[supply]\nvoltage = \"21.5 V\""), ("\"30 mohm\"", "\"3 ohm\"")]
    {
        let desk = desk().with_rig("motor-stand");
        desk.edit("twin.toml", old, new).edit("suite.toml", "[\"12 V\", \"24 V\"]", "[\"24 V\"]");
        desk.edit("suite.toml", "repeats = 10", "repeats = 1\nwaveform = \"step\"");
        desk.edit("twin.toml", "\"0.15 kg*m^2\"", "\"0.001 kg*m^2\"");
        let run = desk.result(&["run", "suite.toml", "--only", "joint1"], 3);
        let found = &run["steps"][0]["diagnoses"][0];
        assert_eq!(found["code"], "supply-low", "{found}");
        assert!(found["message"].as_str().unwrap().contains("24"), "{found}");
    }
}

#[test]
fn clipped_swings_are_left_out_of_a_ring_down() {
    let desk = desk().with_rig("bud-roller");
    desk.edit("twin.toml", "0.3 N*s/m", "0.6 N*s/m").edit("rig.toml", "300 mV", "8 V");
    let run = desk.result(&["run", "suite.toml", "--only", "housing"], 1);
    let step = &run["steps"][0];
    // b / (2·√(k·m)), where the published equation has 1.5 times the housing's 1 kg.
    assert_within(step, "damping_ratio", 100.0 * 0.6 / (2.0 * 4500_f64.sqrt()), 0.02);
    assert_eq!(code_of(step, "warnings"), ["clipped"]);

    desk.edit(
        "rig.toml",
        "zero = \"1.65 V\", per_g = \"8 V\"",
        "zero = \"1.65 V\", per_g = \"100 V\"",
    );
    let run = desk.result(&["run", "suite.toml", "--only", "housing"], 3);
    assert_eq!(code_of(&run["steps"][0], "diagnoses"), ["sensor-saturated"]);
}

#[test]
fn a_limit_on_all_motors_holds_for_the_one_that_is_not_the_worst_in_size() {
    let desk = desk().with_rig("five-bar");
    desk.edit("twin.toml", "\"2.24 ohm\"", "\"1.958 ohm\"").edit(
        "twin.toml",
        "\"2.17 ohm\"",
        "\"2.552 ohm\"",
    );
    desk.edit("suite.toml", "tolerance = \"15 %\"", "min = \"-5 %\", max = \"25 %\"");
    let arguments = ["run", "suite.toml", "--only", "five-bar-motors"];
    let run = desk.result(&arguments, 1);
    let cases = measurement(&run["steps"][0], "resistance_error")["cases"].as_array().unwrap();
    for (name, percent) in [("left", -11.0), ("right", 16.0)] {
        let case = cases.iter().find(|case| case["name"] == name).unwrap();
        assert!((case["value"].as_f64().unwrap() - percent).abs() < 3.0, "{case}");
    }
    assert!(desk.run(&arguments).stdout.contains("resistance_error (left"));
}

#[test]
fn a_motor_that_changes_in_mid_step_is_named_and_does_not_pass() {
    let desk = desk().with_rig("motor-stand");
    let run = |fault, status| {
        desk.result(&["run", "suite.toml", "--only", "joint1", "--fault", fault], status)
    };
    let worn = run("high-resistance@joint1,start=55s", 1);
    let cases = measurement(&worn["steps"][0], "resistance")["cases"].as_array().unwrap();
    let last = cases.iter().find(|case| case["name"] == "repeat 10 of 24 V").unwrap();
    assert!((last["value"].as_f64().unwrap() / (1.3 * 2.24725) - 1.0).abs() < 0.05, "{last}");
    assert!(code_of(&worn["steps"][0], "warnings").contains(&"repeats-disagree"));

    // Each of these stays within its limits, and still is no sound motor.
    for fault in [
        "high-resistance,size=8%,start=40s",
        "weak-magnet,size=3%,start=20s",
        "high-friction,size=20%,start=60s",
    ] {
        assert!(
            code_of(&run(fault, 4)["steps"][0], "warnings").contains(&"repeats-disagree"),
            "{fault}"
        );
    }
}

#[test]
fn one_bad_pass_or_step_fails_a_limit_that_the_mean_meets() {
    let desk = desk().with_rig("motor-stand");
    desk.suite(
        r#"[[step]]
        name = "moves"
        procedure = "track"
        axis = "joint1"
        path.positions = ["0 deg", "90 deg"]
        duration = "1.5 s"
        repeats = 20
        limits.peak_current = { max = "0.7 A" }"#,
    );
    let healthy = desk.result(&["run", "suite.toml"], 0);
    let start_s = healthy["rig_time_s"].as_f64().unwrap() - 3.0;
    let fault = format!("high-friction,size=300%,start={start_s}s");
    let run = desk.result(&["run", "suite.toml", "--fault", &fault], 1);
    assert!(value(&run["steps"][0], "peak_current") < 0.7);
}

#[test]
fn a_limit_on_backlash_without_a_reference_encoder_gets_a_warning() {
    let desk = slide();
    desk.suite(
        r#"[[step]]
        name = "play"
        procedure = "positioning"
        axis = "x"
        targets = ["50 mm", "60 mm"]
        limits.reversal = { max = "0.05 mm" }"#,
    );
    for arguments in [["check", "suite.toml"], ["run", "suite.toml"]] {
        let said = desk.run(&arguments).stdout;
        assert!(
            said.contains("warning") && said.contains("cannot see all of `reversal`"),
            "{said}"
        );
    }
    desk.edit("rig.toml", "gains =", "reference.resolution = \"1 um\"\ngains =");
    assert!(!desk.run(&["check", "suite.toml"]).stdout.contains("cannot see"));
    let run = desk.result(&["run", "suite.toml"], 1);
    assert_within(&run["steps"][0], "reversal", 0.12e-3, 0.2);
}

#[test]
fn a_switch_beyond_the_travel_is_homed_after_an_excursion() {
    let desk = slide();
    desk.suite(
        r#"[[step]]
        name = "home"
        procedure = "home"
        axis = "x"
        excursion = ["10 mm", "200 mm"]
        limits.return_error = { min = "-0.02 mm", max = "0.02 mm" }"#,
    );
    desk.result(&["run", "suite.toml"], 0);
}

#[test]
fn a_search_that_points_away_from_its_switch_is_named() {
    for (old, new) in [("\"-30 deg/s\"", "\"30 deg/s\""), ("= \"30 deg/s\"", "= \"-30 deg/s\"")] {
        let desk = desk().with_rig("parallelogram-arm");
        desk.edit("rig.toml", old, new);
        let refusal = desk.refusal(&["check", "suite.toml"]);
        assert!(
            refusal.contains("the sign of `home.search_speed`") && refusal.contains(&new[2..]),
            "{refusal}"
        );
        let run = desk.result(&["run", "suite.toml", "--only", "circle"], 3);
        assert_eq!(code_of(&run["steps"][0], "diagnoses"), ["search-reversed"]);
    }
}

#[test]
fn a_free_motor_tracks_the_same_whatever_came_before() {
    let desk = coreless_motor();
    // With 2048 counts, where the shaft stands within a count moves the error by a sixth.
    desk.edit("rig.toml", "2048", "16384");
    desk.suite(
        r#"[[step]]
        name = "spin"
        procedure = "identify-motor"
        axis = "motor"
        voltages = ["12 V"]
        duration = "60 s"
        repeats = 2
        [[step]]
        name = "jump"
        procedure = "step-response"
        axis = "motor"
        size = "90 deg"
        duration = "0.2 s"
        [[step]]
        name = "moves"
        procedure = "track"
        axis = "motor"
        path.positions = ["0 deg", "360 deg"]
        duration = "1 s""#,
    );
    let alone = desk.result(&["run", "suite.toml", "--only", "moves"], 0);
    let after = desk.result(&["run", "suite.toml"], 0);
    for name in ["rms_error", "max_error"] {
        assert_within(&after["steps"][2], name, value(&alone["steps"][0], name), 0.15);
    }
}
