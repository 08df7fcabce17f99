//! An axis with ends: its end switches, and its first gains.

use twinbench_tests::{Desk, assert_within};

use crate::desk;

const GAINS: &str =
    "gains = { kp = '3000 V/m', ki = '10000 V/(m*s)', kd = '40 V*s/m', kv = '40 V*s/m' }";
const HOME: &str = "[[step]]\nname = 'h'\nprocedure = 'home'\naxis = 'slide'\nrepeats = 2";

/// A slide of 300 mm, which homes downwards and starts at `start`.
fn slide(gains: &str, start: &str) -> Desk {
    let desk = desk();
    desk.write(
        "rig.toml",
        format!(
            "format = 1\nname = 'slide'\nsupply = '12 V'
            [[axis]]\nname = 'slide'\nstop = 'brake'\nencoder.resolution = '5 um'\nnudge = '2 V'\n{gains}
            end_switches = {{ low = '-15 mm', high = '315 mm', output = 'npn', contact = 'normally-closed' }}
            [axis.home]\noutput = 'npn'\ncontact = 'normally-open'\nposition = '0 mm'\nsearch_speed = '-60 mm/s'
            latch_speed = '5 mm/s'\nmax_search = '400 mm'\nmax_back_off = '30 mm'\nclearance = '2 mm'
            [axis.limits]\npeak_current = '6 A'\ncontinuous_current = '2 A'\nthermal_time = '30 s'\nstall_current = '3 A'
            stall_time = '0.3 s'\nspeed = '200 mm/s'\nfollowing_error = '5 mm'\ntravel = ['0 mm', '300 mm']"
        ),
    );
    desk.write(
        "twin.toml",
        format!(
            "format = 1\n[axis.slide]\nresistance = '3 ohm'\ninductance = '3 mH'\ntorque_constant = '40 N/A'
            inertia = '15 kg'\nviscous_friction = '20 N*s/m'\ncoulomb_friction = '8 N'\ncurrent.noise = '8 mA'
            start = '{start}'\nstops = ['-25 mm', '325 mm']"
        ),
    );
    desk
}

#[test]
fn homing_past_a_dead_switch_ends_at_the_end_switch() {
    let desk = slide(GAINS, "100 mm");
    let run = desk.suite(HOME).result(&["run", "suite.toml", "--fault", "switch-dead"], 3);
    let found = &run["steps"][0]["diagnoses"][0];
    assert!(
        found["code"] == "end-switch"
            && found["message"].as_str().unwrap().contains("low end switch"),
        "{found}"
    );
    let last = desk.read(format!("{}/traces/h+last.csv", run["folder"].as_str().unwrap()));
    let position = |row: &str| row.split(',').nth(6)?.parse::<f64>().ok();
    // It counts from its start, and so the switch is at −115 mm and the hard stop at −125 mm.
    let lowest = last.lines().filter_map(position).fold(0.0, f64::min);
    assert!((-0.118..-0.115).contains(&lowest), "{lowest}");
}

#[test]
fn an_axis_that_stands_on_an_end_switch_backs_off_and_goes_on() {
    for start in ["-20 mm", "320 mm"] {
        let run = slide(GAINS, start).suite(HOME).result(&["run", "suite.toml"], 0);
        assert_eq!(run["steps"][0]["counts"]["starts_on_end_switch"], 1);
    }
}

#[test]
fn one_that_cannot_back_off_is_stopped() {
    let run = slide(GAINS, "320 mm")
        .suite(HOME)
        .result(&["run", "suite.toml", "--fault", "motor-open,start=0s"], 3);
    assert!(run["steps"][0]["diagnoses"][0]["message"].as_str().unwrap().contains("still tripped"));
}

#[test]
fn the_doctor_tries_each_end_switch_also_before_there_are_gains() {
    let run = slide("", "-5 mm").result(&["doctor", "rig.toml"], 0);
    let names = Vec::from_iter(run["steps"].as_array().unwrap().iter().map(|step| &step["name"]));
    assert_eq!(names[4..], ["slide switch", "slide low end switch", "slide high end switch"]);
}

#[test]
fn an_axis_without_gains_gets_ones_that_home_it() {
    let desk = slide("", "290 mm");
    assert!(
        desk.suite(HOME).refusal(&["run", "suite.toml"]).contains("`identify-motor` proposes some")
    );
    desk.suite("[[step]]\nname = 'm'\nprocedure = 'identify-motor'\naxis = 'slide'");
    let step = &desk.result(&["run", "suite.toml"], 0)["steps"][0];
    for (name, truth) in [("resistance", 3.0), ("torque_constant", 40.0), ("inertia", 15.0)] {
        assert_within(step, name, truth, 0.02);
    }
    let tuned = slide(step["proposal"].as_str().unwrap(), "290 mm");
    let track = "[[step]]\nname = 't'\nprocedure = 'track'\naxis = 'slide'\npath.positions = ['20 mm', '280 mm']
        duration = '4 s'\nlimits.max_error = { max = '0.2 mm' }";
    tuned.suite(&format!("{HOME}\n{track}")).result(&["run", "suite.toml"], 0);
}
