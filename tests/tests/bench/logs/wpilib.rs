//! SysId's four tests of a lift, in both of WPILib's formats.

use serde_json::json;

use super::motors::lift;
use super::*;

fn tests() -> [Vec<[f64; 4]>; 4] {
    [lift(|s| 1.2 + s, 4), lift(|s| 1.2 - s, 4), lift(|_| 7.0, 1), lift(|_| -4.0, 1)]
}

#[track_caller]
fn assert_is_the_lift(step: &Value) {
    for (name, volts) in [("ks", 0.4), ("kv", 1.0 / 0.25), ("ka", 0.05 / 0.25), ("kg", 1.2)] {
        assert_within(step, name, volts, 0.03);
    }
    assert_eq!(twinbench_tests::measurement(step, "ka")["unit"], "V*s^2/m");
}

#[test]
fn sysids_json() {
    let in_turns = |test: Vec<[f64; 4]>, start_s: f64| {
        Vec::from_iter(
            test.iter().map(|[s, v, m, speed]| [start_s + s, *v, m / 0.1524, speed / 0.1524]),
        )
    };
    let [slow_up, slow_down, fast_up, fast_down] = tests();
    let file = json!({
        "fast-backward": in_turns(fast_down, 90.0), "fast-forward": in_turns(fast_up, 70.0),
        "slow-backward": in_turns(slow_down, 40.0), "slow-forward": in_turns(slow_up, 10.0),
        "sysid": true, "test": "Elevator", "units": "Feet", "unitsPerRotation": 0.5,
    });
    let step = analyse(file.to_string(), "motor", 0);
    assert_is_the_lift(&step);
    // 4 V·s/m, and 0.3048 m to a foot.
    assert_notes(&step, "kV is 1.2");
}

/// A record with a one-byte entry, a two-byte size and a four-byte time.
fn record(entry: u8, time_s: f64, content: &[u8]) -> Vec<u8> {
    let (size, time_us) = (content.len() as u16, (time_s * 1e6).round() as u32);
    [&[0b0011_0100, entry][..], &size.to_le_bytes(), &time_us.to_le_bytes(), content].concat()
}

fn text(text: &str) -> Vec<u8> {
    [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat()
}

#[test]
fn a_wpilog_even_if_it_is_cut_off() {
    let mut file = [&b"WPILOG\x00\x01"[..], &text("")].concat();
    for (entry, texts) in (1_u32..).zip([
        ["sysid-test-state-lift", "string", ""],
        ["voltage-motor-lift", "double", "Volt"],
        ["position-motor-lift", "double", "Meter"],
        ["velocity-motor-lift", "double", "Meter per Second"],
        ["NT:/battery/voltage", "double", ""],
    ]) {
        file.extend(record(
            0,
            0.0,
            &[&[0][..], &entry.to_le_bytes(), &texts.map(text).concat()].concat(),
        ));
    }
    let states =
        ["quasistatic-forward", "quasistatic-reverse", "dynamic-forward", "dynamic-reverse"];
    for ((state, rows), start_s) in states.into_iter().zip(tests()).zip([10.0, 20.0, 30.0, 40.0]) {
        for [time_s, volts, height, speed] in rows {
            for (entry, value) in (2..).zip([volts, height, speed, 12.3]) {
                file.extend(record(entry, start_s + time_s, &value.to_le_bytes()));
            }
            file.extend(record(1, start_s + time_s + 1e-4, state.as_bytes()));
        }
        file.extend(record(1, start_s + 5.0, b"none"));
    }
    assert_is_the_lift(&analyse(&file, "motor", 0));
    assert_is_the_lift(&analyse(&file[..file.len() - 100], "motor", 0));
}
