//! The dynamometer, on a pair of motors that is not the built-in one.

use twinbench_tests::{Desk, assert_covers, assert_within};

use crate::desk;

const SUITE: &str = "[[step]]\nname = 'cell'\nprocedure = 'calibrate-gauge'\ngauge = 'cell'\nloads = ['1 kgf', '2 kgf']
    series = 1\nwarm_up = '2 s'\n[[step]]\nname = 'd'\nprocedure = 'dynamometer'";

/// A 24 V gear motor of 60 % against a larger one, on an arm that pulls its gauge.
fn pair() -> Desk {
    let axis = |name: &str, ohm: f64, per_amp: f64| {
        format!(
            "[[axis]]\nname = '{name}'\nstop = 'coast'\nencoder.counts_per_turn = 2000\nnudge = '4 V'
            motor = {{ resistance = '{ohm} ohm', torque_constant = '{per_amp} N*m/A', inertia = '0.01 kg*m^2', viscous_friction = '0.002 N*m*s/rad', coulomb_friction = '0.1 N*m' }}
            [axis.limits]\npeak_current = '12 A'\ncontinuous_current = '2.5 A'\nthermal_time = '30 s'
            stall_current = '4 A'\nstall_time = '0.3 s'\nspeed = '250 rpm'\nfollowing_error = '30 deg'\n"
        )
    };
    let truth = |name: &str, ohm: f64, per_amp: f64, percent: u32| {
        format!(
            "[axis.{name}]\nresistance = '{ohm} ohm'\ninductance = '3 mH'\ntorque_constant = '{per_amp} N*m/A'
            inertia = '0.01 kg*m^2'\nviscous_friction = '0.002 N*m*s/rad'\ncoulomb_friction = '0.1 N*m'
            gear_efficiency = '{percent} %'\nbrush_drop = '0.8 V'\ncurrent = {{ noise = '15 mA', offset = '40 mA' }}\n"
        )
    };
    let desk = desk();
    let rig = format!(
        "format = 1\nname = 'pair'\nsupply = '24 V'
        [mechanism.dynamometer]\nmotor = 'unit'\nload = 'brake'\ngauge = 'cell'\narm = '120 mm'\n{}{}
        [[gauge]]\nname = 'cell'\ncapacity = '2 kgf'\nrated_output = '-2 mV/V'\nconverter.hx711 = {{ gain = 128, rate = '10 Hz' }}",
        axis("unit", 3.0, 1.0),
        axis("brake", 2.0, 0.9)
    );
    let twin = format!(
        "format = 1\nmechanism.dynamometer.arm = '120 mm'\n{}{}[gauge.cell]\nrated_output = '-2 mV/V'\nzero = '0.1 mV/V'\nnoise = '0.002 %'",
        truth("unit", 3.2, 1.05, 60),
        truth("brake", 2.0, 0.9, 85)
    );
    desk.write("rig.toml", rig).write("twin.toml", twin).suite(SUITE);
    desk
}

#[test]
fn the_gauge_separates_the_gears_losses_from_the_torque_constant() {
    let step = &pair().result(&["run", "suite.toml"], 0)["steps"][1];
    let before_gear_nm = 1.05 * (24.0 - 0.8) / 3.2 - 0.1;
    for (name, truth) in [
        ("torque_constant", 0.6 * 1.05),
        ("back_emf_constant", 1.05),
        ("gear_efficiency", 60.0),
        ("resistance", 3.2),
        ("stall_torque", 0.6 * before_gear_nm),
        ("no_load_speed", before_gear_nm / (1.05 * 1.05 / 3.2 + 0.002)),
    ] {
        assert_covers(step, name, truth);
        assert_within(step, name, truth, 0.01);
    }
}

#[test]
fn an_arm_of_another_length_is_no_verdict_on_the_motor() {
    let desk = pair();
    desk.edit("twin.toml", "120 mm", "50 mm").edit("rig.toml", "'2 kgf'", "'5 kgf'");
    let step = &desk.result(&["run", "suite.toml"], 3)["steps"][1];
    assert_eq!(step["diagnoses"][0]["code"], "gauge-no-response");
}

#[test]
fn a_load_that_cannot_follow_is_refused() {
    let desk = pair();
    desk.edit("rig.toml", "'0.9 N*m/A'", "'2 N*m/A'");
    assert!(desk.refusal(&["check", "suite.toml"]).contains("the load cannot follow"));
}
