//! What a motor's log hides: when it was switched, a weight, a filter and wraps.

use std::f64::consts::TAU;

use twinbench_tests::{assert_covers, assert_near, assert_within, measurement};

use super::*;

/// 9 V from `on_s` to `off_s`, logged as the speed alone. `way` is the encoder's sign.
fn pulse(on_s: f64, off_s: f64, way: f64) -> String {
    let mut noise = noise(2);
    let row = |row: u32| {
        let time_s = f64::from(row) / 100.0;
        // It coasts down more slowly than it was driven up.
        let share = risen(time_s - on_s, TIME_CONSTANT_S) - risen(time_s - off_s, 0.2);
        format!("{},{:.1}\n", 10 * row, way * 9.0 * RPM_PER_V * share + 2.0 * noise())
    };
    "time_ms,speed_rpm\n".to_owned() + &(0..900).map(row).collect::<String>()
}

#[test]
fn idle_rows_before_a_constant_voltage_are_no_delay() {
    for on_s in [0.06, 0.7, 7.5] {
        let step = analyse(pulse(on_s, 99.0, 1.0), "motor --voltage 9V", 0);
        assert_is_the_motor(&step);
        assert!(measurement(&step, "delay")["value"].is_null() && step["proposal"].is_null());
        assert_notes(&step, "taken as when the voltage was switched on");
    }
}

#[test]
fn only_the_rise_is_fitted_and_the_switch_off_is_named() {
    for (on_s, off_s, way) in [(0.4, 3.0, 1.0), (0.0, 0.9, 1.0), (5.0, 6.0, -1.0)] {
        let step = analyse(pulse(on_s, off_s, way), "motor --voltage 9V", 0);
        assert_within(&step, "gain", way * RPM_PER_V * TAU / 60.0, 0.01);
        assert_within(&step, "time_constant", TIME_CONSTANT_S, 0.04);
        let warning = warned(&step, "switched-off");
        let line: f64 = warning.split([' ', ':']).nth(2).unwrap().parse().unwrap();
        assert!((0.0..20.0).contains(&(100.0 * off_s + 2.0 - line)), "{warning}");
    }
}

#[test]
fn a_step_before_the_first_row_leaves_the_time_constant_in_its_interval() {
    let covers = |seed: &u64| {
        let mut noise = noise(*seed);
        let row = |row: u32| {
            let rpm = 600.0 * risen(f64::from(row) * 0.02, 0.25) + 15.0 * noise();
            format!("{},{rpm:.1}\n", 20 * row)
        };
        let log = "time_ms,speed_rpm\n".to_owned() + &(1..250).map(row).collect::<String>();
        let step = analyse(log, "motor --voltage 12V", 0);
        let [value, width] =
            ["value", "uncertainty"].map(|key| measurement(&step, "time_constant")[key].as_f64());
        (value.unwrap() - 0.25).abs() < width.unwrap()
    };
    // At 95 %, fewer than 17 of 20 come once in 60 tries.
    assert!((0..20).filter(covers).count() >= 17);
}

#[test]
fn a_long_noisy_plateau_does_not_hide_the_constants() {
    let mut noise = noise(3);
    let row = |row: u32| {
        let rpm = 480.0 * risen(f64::from(row) / 100.0, 0.04) + 20.0 * noise().min(row.into());
        format!("{},{}\n", 10 * row, 15.0 * (rpm / 15.0).round())
    };
    let log = "time_ms,speed_rpm\n".to_owned() + &(0..800).map(row).collect::<String>();
    let step = analyse(log, "motor --voltage 12V", 0);
    assert!(measurement(&step, "fit")["value"].as_f64().unwrap() < 50.0);
    assert_within(&step, "gain", 40.0 * TAU / 60.0, 0.01);
    assert_covers(&step, "time_constant", 0.04);
}

#[test]
fn an_averaged_speed_gets_a_warning_and_no_gains() {
    let raw = Vec::from_iter(two_steps().map(|row| row.2));
    let averaged = |rows: usize| {
        two_steps_as("time_ms,volts,rpm\n", |ms, volts, _| {
            let row = ms as usize / 10;
            let sum: f64 = raw[(row + 1).saturating_sub(rows)..=row].iter().sum();
            format!("{ms},{volts},{}", sum / rows as f64)
        })
    };
    let step = analyse(averaged(12), "motor", 0);
    assert!(warned(&step, "filtered-speed").contains("raw speed") && step["proposal"].is_null());
    let step = analyse(averaged(1), "motor", 0);
    assert!(step["warnings"] == serde_json::json!([]) && step["proposal"].is_string());
}

/// Seconds, volts, metres and m/s of a lift: 0.25 m/s/V and 50 ms, with 0.4 V for friction and 1.2 V
/// for its weight.
pub fn lift(volts: impl Fn(f64) -> f64, seconds: u32) -> Vec<[f64; 4]> {
    let (mut height, mut speed, mut noise) = (0.0, 0.0_f64, noise(4));
    let row = |row: u32| {
        let time_s = f64::from(row) / 200.0;
        let logged = [time_s, volts(time_s), height, speed + 0.004 * noise()];
        for _ in 0..500 {
            let pull = volts(time_s) - 1.2;
            let friction =
                if speed.abs() < 1e-4 { pull.clamp(-0.4, 0.4) } else { 0.4 * speed.signum() };
            speed += 1e-5 * (0.25 * (pull - friction) - speed) / 0.05;
            height += 1e-5 * speed;
        }
        logged
    };
    (0..200 * seconds).map(row).collect()
}

#[test]
fn a_weight_on_the_axis_is_allowed_for() {
    let rows = lift(|time_s| [1.2, 4.0, 7.0, -1.0, -4.0][(time_s / 0.6) as usize], 3);
    for (header, column, way) in
        [("speed (m/s)", 3, 1.0), ("position (m)", 2, 1.0), ("speed (m/s)", 3, -1.0)]
    {
        let row = |row: &[f64; 4]| format!("{},{},{:.5}\n", row[0], row[1], way * row[column]);
        let log =
            format!("time (s),voltage (V),{header}\n") + &rows.iter().map(row).collect::<String>();
        let step = analyse(log, "motor", 0);
        assert_within(&step, "gain", way * 0.25, 0.01);
        assert_within(&step, "time_constant", 0.05, 0.03);
        assert_within(&step, "friction_voltage", 0.4, 0.05);
        assert_within(&step, "weight_voltage", 1.2, 0.02);
    }
}

#[test]
fn a_supplys_voltage_is_no_pass_and_the_columns_are_named() {
    for (last_ms, sag) in [(1190, 0.02), (2190, 0.02), (2190, 0.4)] {
        let log =
            two_steps_as("Time (ms),ESC signal,Voltage (V),Speed (rpm)\n", |ms, volts, rpm| {
                let row = format!("{ms},{},{},{rpm}", 100.0 * volts, 12.4 - sag * volts);
                if ms <= last_ms { row } else { String::new() }
            });
        let shown = desk().write("log", log).run(&["analyze", "motor", "log"]);
        assert!([1, 4].contains(&shown.status), "{}", shown.stdout);
        for text in ["the voltage hardly changes", "--voltage is column 3", "No gains"] {
            assert!(shown.stdout.contains(text), "{}", shown.stdout);
        }
    }
}

#[test]
fn clocks_counters_and_angles_are_unwrapped() {
    let turns = |ms: u32| {
        let after = |step_s: f64| {
            let time_s = (f64::from(ms) / 1e3 - step_s).max(0.0);
            time_s - TIME_CONSTANT_S * risen(time_s, TIME_CONSTANT_S)
        };
        4.5 * RPM_PER_V / 60.0 * (after(0.3) + after(1.2))
    };
    let logged = |header, row: &dyn Fn(u32) -> String| {
        two_steps_as(header, |ms, volts, _| format!("{volts},{}", row(ms)))
    };
    let count = |ms| (4000.0 * turns(ms)) as u32;
    for (log, flags) in [
        (
            logged("volts,millis,angle (rad)\n", &|ms| {
                format!("{},{}", (ms + 64_000) as u16, TAU * turns(ms))
            }),
            "",
        ),
        (
            logged("volts,micros,angle (rad)\n", &|ms| {
                format!("{},{}", (1000 * ms).wrapping_sub(700_000), TAU * turns(ms))
            }),
            "",
        ),
        (
            logged("volts,ms,angle (deg)\n", &|ms| {
                format!("{ms},{:.2}", 360.0 * turns(ms).fract())
            }),
            "",
        ),
        (
            logged("volts,ms,encoder\n", &|ms| format!("{ms},{}", (count(ms) + 20_000) as i16)),
            "--position 3:360/4000deg",
        ),
    ] {
        let step = analyse(log, &format!("motor {flags}"), 0);
        assert_is_the_motor(&step);
        assert_notes(&step, "was unwrapped");
    }
}

#[test]
fn a_tracked_angle_is_unwrapped_but_a_real_step_is_not() {
    let log = |target: fn(f64) -> f64, actual: fn(f64) -> f64| {
        let row = |row| f64::from(row) / 100.0;
        let rows = (0..300).map(row).map(|t| format!("{t},{:.3},{:.3}\n", target(t), actual(t)));
        "time (s),target (deg),actual (deg)\n".to_owned() + &rows.collect::<String>()
    };
    let wrapped = |time_s: f64| (200.0 + 90.0 * time_s - 0.7) % 360.0;
    for target in [|time_s| (200.0 + 90.0 * time_s) % 360.0, |time_s| 200.0 + 90.0 * time_s] {
        let step = analyse(log(target, wrapped), "tracking", 0);
        assert_within(&step, "rms_error", 0.7_f64.to_radians(), 1e-3);
        assert_notes(&step, "was unwrapped");
    }
    let whole_turn = log(|t| if t < 0.5 { 0.0 } else { 360.0 }, |t| 360.0 * risen(t - 0.5, 0.1));
    assert_near(&analyse(whole_turn, "tracking", 0), "max_error", TAU, 1e-6);
}
