//! `identify-motor`, and the loops that close on its gains.

use twinbench_tests::{assert_near, assert_within, measurement, value};

use crate::desk;

/// R, K, B and Tc of the three joints, from the published steady states.
const REFERENCE: [[f64; 4]; 3] = [
    [2.24725, 3.37849, 0.18831, 0.38822],
    [1.27550, 3.35108, 0.19973, 0.39617],
    [1.86361, 3.40067, 0.31120, 0.21570],
];
const IDENTIFY: &str =
    "[[step]]\nname = 'joint1'\nprocedure = 'identify-motor'\naxis = 'joint1'\nrepeats = 2\n";

#[test]
fn every_seed_finds_the_reference_motors_with_either_wiring() {
    for (seed, wiring) in
        [("0", "nucleo"), ("7", "nucleo"), ("18446744073709551615", "nucleo"), ("2", "pi")]
    {
        let desk = desk().with_rig("motor-stand");
        desk.edit("twin.toml", "\"nucleo\"", &format!("\"{wiring}\""));
        let run = desk.result(&["run", "suite.toml", "--seed", seed], 0);
        for (step, [r, k, b, tc]) in run["steps"].as_array().unwrap().iter().zip(REFERENCE) {
            assert_within(step, "resistance", r, 0.02);
            assert_within(step, "torque_constant", k, 0.01);
            assert_within(step, "viscous_friction", b, 0.05);
            assert_within(step, "coulomb_friction", tc, 0.05);
            assert_within(step, "two_voltage_torque_constant", k, 0.01);
            assert_eq!(step["warnings"].as_array().unwrap().len(), 0, "{}", step["warnings"]);
        }
    }
}

#[test]
fn every_waveform_and_bridge_and_counter_finds_the_same_motor() {
    let pwm_dir =
        "bridge.pwm-dir = { pwm = \"GPIO12\", direction = \"GPIO5\", zero_duty = \"brake\" }";
    for (waveform, bridge) in [
        ("staircase", "bridge.in1-in2 = { in1 = 'GPIO12', in2 = 'GPIO19', zero_duty = 'coast' }"),
        (
            "ramp",
            "bridge.half-bridges = { forward = 'GPIO12', reverse = 'GPIO19', enable = 'GPIO5' }",
        ),
        (
            "step",
            "bridge.pwm-in1-in2 = { pwm = 'GPIO12', in1 = 'GPIO5', in2 = 'GPIO19', zero_duty = 'brake' }",
        ),
        ("chirp", "bridge.in1-in2 = { in1 = 'GPIO12', in2 = 'GPIO19', zero_duty = 'brake' }"),
    ] {
        let desk = desk().with_rig("motor-stand");
        desk.edit("twin.toml", "\"nucleo\"", "\"pi\"").edit("rig.toml", pwm_dir, bridge);
        desk.suite(&format!(
            "{IDENTIFY}waveform = '{waveform}'\nvoltages = ['-10 V', '20 V']\nduration = '0.6 s'"
        ));
        let step = &desk.result(&["run", "suite.toml"], 0)["steps"][0];
        assert_within(step, "torque_constant", REFERENCE[0][1], 0.01);
        assert_within(
            step,
            "resistance",
            REFERENCE[0][0],
            if waveform == "ramp" { 0.1 } else { 0.02 },
        );
    }
}

#[test]
fn a_coarse_encoder_on_gpio_edges_is_counted_in_software() {
    let desk = desk().with_rig("motor-stand");
    desk.edit("twin.toml", "\"nucleo\"", "\"pi\"").edit("rig.toml", "= 40000", "= 2000");
    desk.edit("rig.toml", "encoder.ls7366r = \"GPIO22\"", "encoder.edges = ['GPIO22', 'GPIO25']")
        .suite(IDENTIFY);
    assert_within(
        &desk.result(&["run", "suite.toml"], 0)["steps"][0],
        "torque_constant",
        REFERENCE[0][1],
        0.01,
    );
}

#[test]
fn a_drive_that_ends_before_the_speed_is_steady_gives_no_two_voltage_solution() {
    let desk = desk().with_rig("motor-stand");
    desk.suite(&format!(
        "{IDENTIFY}duration = '0.1 s'\nlimits.two_voltage_resistance.max = '3 ohm'"
    ));
    let step = &desk.result(&["run", "suite.toml"], 4)["steps"][0];
    assert!(
        measurement(step, "two_voltage_resistance")["note"]
            .as_str()
            .unwrap()
            .contains("lengthen `duration`")
    );
    assert_within(step, "resistance", REFERENCE[0][0], 0.02);
}

#[test]
fn resistance_is_also_stated_at_20_degrees() {
    let desk = desk().with_rig("motor-stand");
    desk.suite(&format!("{IDENTIFY}temperature = '60 °C'"));
    let step = &desk.result(&["run", "suite.toml"], 0)["steps"][0];
    assert_within(
        step,
        "resistance_at_20c",
        value(step, "resistance") * (234.5 + 20.0) / (234.5 + 60.0),
        0.001,
    );
}

#[test]
fn limits_give_fail_and_inconclusive_and_the_rule_can_be_changed() {
    let desk = desk().with_rig("motor-stand");
    let run = |head: &str, max: &str, status| {
        desk.suite(&format!("{head}\n{IDENTIFY}limits.resistance = {{ max = '{max}' }}"));
        desk.result(&["run", "suite.toml"], status)
    };
    assert_eq!(run("", "2100 mohm", 1)["verdict"], "fail");
    let guarded = run("", "2.25 ohm", 4);
    assert_eq!(measurement(&guarded["steps"][0], "resistance")["verdict"], "inconclusive");
    let simple = run("decision_rule = 'simple'", "2.25 ohm", 0);
    assert!(
        desk.read(format!("{}/report.html", simple["folder"].as_str().unwrap()))
            .contains("simple acceptance")
    );
}

#[test]
fn an_assembled_axis_is_identified_inside_its_travel_with_its_weight() {
    let desk = desk().with_rig("parallelogram-arm");
    desk.suite("[[step]]\nname = 'shoulder'\nprocedure = 'identify-motor'\naxis = 'joint2'\nvoltages = ['12 V', '24 V']");
    let run = desk.result(&["run", "suite.toml"], 0);
    let step = &run["steps"][0];
    assert_within(step, "resistance", REFERENCE[1][0], 0.02);
    assert_within(step, "torque_constant", REFERENCE[1][1], 0.01);
    // Three rods of 490 g in all turn with the shoulder, and 500 g sit at the elbow.
    assert_within(step, "gravity_cos", 9.80665 * 0.25 * (0.49 / 2.0 + 0.5), 0.03);
    assert_within(step, "inertia", 0.15 + 0.25 * 0.25 * (0.49 / 3.0 + 0.5), 0.15);
    let trace = desk.read(format!("{}/traces/shoulder.csv", run["folder"].as_str().unwrap()));
    for row in trace.lines().skip(1) {
        let cells: Vec<f64> = row.split(',').skip(5).map(|cell| cell.parse().unwrap()).collect();
        assert!(cells[0].abs() < 12.0 && (10.0..113.0).contains(&cells[1].to_degrees()), "{row}");
    }
}

#[test]
fn the_proposed_gains_paste_into_the_rig_file_and_close_a_good_loop() {
    let desk = desk().with_rig("motor-stand");
    let proposal =
        desk.suite(IDENTIFY).result(&["run", "suite.toml"], 0)["steps"][0]["proposal"].clone();
    let old: String = desk
        .read("rig.toml")
        .split_inclusive('\n')
        .filter(|line| line.starts_with("gains"))
        .take(6)
        .collect();
    desk.edit("rig.toml", &old, proposal.as_str().unwrap());
    desk.suite(
        "[[step]]\nname = 'step'\nprocedure = 'step-response'\naxis = 'joint1'\nsize = '2 deg'\n\
         [[step]]\nname = 'turn'\nprocedure = 'track'\naxis = 'joint1'\npath.positions = ['0 deg', '180 deg', '0 deg']\nduration = '4 s'",
    );
    let run = desk.result(&["run", "suite.toml"], 0);
    assert!(
        value(&run["steps"][0], "overshoot") < 30.0
            && value(&run["steps"][0], "settling_time") < 0.3
    );
    assert_near(&run["steps"][1], "max_error", 0.0, 0.05_f64.to_radians());
    assert_eq!(run["steps"][1]["position_source"], "encoders");
}

#[test]
fn a_runs_own_trace_gives_the_same_motor_to_analyze_and_stays_marked_as_simulated() {
    let desk = desk().with_rig("motor-stand");
    let run = desk.suite(IDENTIFY).result(&["run", "suite.toml"], 0);
    let again = desk.result(
        &["analyze", "motor", &format!("{}/traces/joint1.csv", run["folder"].as_str().unwrap())],
        0,
    );
    // A log does not say that the rig file declares a bridge of 20 mΩ.
    let whole_ohm = value(&run["steps"][0], "resistance") + 0.02;
    assert_within(&again["steps"][0], "resistance", whole_ohm, 0.001);
    assert_eq!(again["simulated"], true);
}
