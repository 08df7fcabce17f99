//! The search for false passes, blind motors and wrong blame, on a few of its cases.

use std::ops::Range;
use std::process::Command;

use twinbench_tests::search::{describe, search};

use crate::desk;

fn holds(seeds: Range<u64>) {
    let findings = search(seeds.clone());
    assert_eq!(findings.counts["cases"], seeds.end - seeds.start);
    if let Some((seed, failure)) = findings.failures.first_key_value() {
        panic!("seed {seed} breaks a promise:\n{failure}");
    }
}

#[test]
fn no_promise_is_broken_in_ten_drawn_cases() {
    holds(0..10);
}

#[test]
#[ignore = "slow"]
fn the_rarest_cases_hold() {
    // Knocks as friction, a ramp's inertia, a twig in a wound bud, a change within one of four repeats,
    // a drop in a sweep, an encoder that dies under braking, and a stall current from a vague resistance.
    each_holds(&[11_360, 11_416, 11_600, 13_609, 2507, 3878, 13_390]);
}

fn each_holds(seeds: &[u64]) {
    seeds.iter().for_each(|seed| holds(*seed..seed + 1));
}

#[test]
fn a_blind_servo_stays_held_back_under_a_probe_and_behind_a_drop() {
    each_holds(&[22_800, 13_343, 10_335, 53_619]);
}

#[test]
#[ignore = "slow"]
fn neither_a_hunting_servo_nor_a_probe_in_the_nudge_is_taken_for_a_dead_encoder() {
    each_holds(&[23_426, 14_366]);
}

#[test]
fn a_servo_that_hunts_or_fights_a_jam_is_not_blamed_for_another_axis() {
    each_holds(&[324_133, 330_517]);
}

#[test]
fn mains_hum_in_a_quick_converter_is_not_taken_for_a_swing() {
    each_holds(&[322_964]);
}

#[test]
fn a_sweep_allows_for_a_drop_that_noise_hides_and_for_friction_that_shaking_smooths() {
    each_holds(&[332_401, 332_713]);
}

#[test]
fn a_blind_servo_is_held_back_before_its_speed_has_been_learnt() {
    each_holds(&[32_690]);
}

#[test]
fn a_current_sensor_that_dies_on_a_slide_leaves_no_pass() {
    each_holds(&[31_461]);
}

#[test]
#[ignore = "slow"]
fn the_inertia_and_the_no_load_speed_allow_for_one_voltage_each_way_and_for_a_ramp() {
    each_holds(&[33_142, 32_782, 32_774, 313_993]);
}

#[test]
fn a_motor_that_rings_is_not_started_beyond_its_speed() {
    each_holds(&[3417]);
}

#[test]
#[ignore = "slow"]
fn the_torque_constant_allows_for_a_drop_that_the_fit_cannot_tell() {
    // Too small to adopt, hidden by a bias, a dead time in the ripple, and a change between two voltages.
    each_holds(&[22_998, 23_338, 23_222, 3349]);
}

#[test]
#[ignore = "slow"]
fn a_change_of_friction_in_one_repeat_holds_for_the_no_load_figures() {
    each_holds(&[22_498, 41_592]);
}

#[test]
#[ignore = "slow"]
fn check_motors_holds_behind_coarse_encoders_in_a_closed_chain() {
    each_holds(&[22_012, 23_501]);
}

#[test]
fn a_blind_servo_is_held_back_though_a_drop_made_its_resistance_seem_high() {
    each_holds(&[51_898, 100_611]);
}

#[test]
fn a_lift_with_a_dead_encoder_is_probed_as_it_creeps_down() {
    each_holds(&[110_734, 114_471]);
}

#[test]
fn a_change_of_friction_between_the_pulses_for_first_gains_is_not_taken_for_viscous() {
    each_holds(&[112_276, 313_185]);
}

#[test]
fn a_lift_that_sinks_under_both_pulses_of_its_nudge_is_sound() {
    each_holds(&[40_007]);
}

#[test]
#[ignore = "slow"]
fn a_drop_is_not_taken_for_resistance_under_a_ramp_or_behind_a_coarse_encoder() {
    each_holds(&[50_775, 70_308]);
}

#[test]
fn a_magnet_that_weakens_in_mid_step_leaves_no_false_pass() {
    each_holds(&[54_224, 103_692, 123_198, 309_022]);
}

#[test]
fn friction_that_doubles_after_the_first_repeat_leaves_no_false_pass() {
    each_holds(&[301_351, 334_418]);
}

#[test]
fn a_resistance_that_rises_half_way_through_chirps_leaves_no_false_pass() {
    each_holds(&[51_374]);
}

#[test]
fn a_heavy_load_that_turns_late_in_its_nudge_is_sound() {
    // Behind a coarse encoder, and with a reference beyond a gear's play.
    each_holds(&[351_060, 353_219]);
}

#[test]
fn a_servo_that_hunts_across_two_edges_has_answered_its_probe() {
    each_holds(&[340_147, 354_966]);
}

#[test]
fn a_peak_current_allows_for_its_sensors_filter() {
    each_holds(&[71_441]);
}

#[test]
fn a_wire_that_breaks_under_the_pulses_for_first_gains_is_named() {
    each_holds(&[73_665, 74_897, 76_532]);
}

#[test]
#[ignore = "slow"]
fn no_promise_is_broken_in_a_hundred_more() {
    holds(10..110);
}

#[cfg(unix)]
#[test]
fn a_case_is_shown_as_a_script_that_runs_it() {
    let desk = desk();
    let script = describe(3).replace("\ntwinbench ", "\n\"$0\" ");
    let program = desk.command(&[]).get_program().to_owned();
    let ran =
        Command::new("sh").args(["-c", &script]).arg(program).current_dir(desk.path("")).output();
    let said = String::from_utf8(ran.unwrap().stdout).unwrap();
    assert!(said.contains("step1") && said.contains("(simulated)"), "{said}");
}
