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
    for seed in [11_360, 11_416, 11_600, 13_609, 2507, 3878, 13_390] {
        holds(seed..seed + 1);
    }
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
