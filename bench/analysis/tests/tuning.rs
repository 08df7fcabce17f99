//! Proposed gains and margins, against the loop simulated tick by tick.

mod common;

use std::f64::consts::TAU;

use common::{JOINT, Motor, Random, assert_within, even_times};
use twinbench_analysis::motor::{self, Identification, Input, Motion, Recording};
use twinbench_analysis::tuning::{Gains, Limit, Options, margins, propose};

/// A light, quick motor whose delay is not a whole number of ticks.
const SMALL: Motor =
    Motor { r: 4.0, l: 2e-3, k: 0.01, j: 1e-6, b: 1e-6, tc: 5e-4, delay_s: 3.4e-3, ..JOINT };
/// With next to no inductance, a first-order model is exact.
const PLAIN: Motor = Motor { l: 1e-4, delay_s: 0.02, ..JOINT };

fn identified(motor: &Motor, with_current: bool) -> Identification {
    let mut random = Random::new(0);
    let logs = [12.0, 24.0].map(|volts| motor.step(volts, 800).measured(&mut random));
    let recordings = logs
        .each_ref()
        .map(|log| if with_current { log.by_position() } else { log.without_current() });
    motor::identify(&recordings, &motor::Options::default()).unwrap()
}

/// The position error at each tick, under the servo's law. `wanted` gives position and rates.
fn errors(motor: &Motor, gains: &Gains, rows: usize, wanted: impl Fn(f64) -> [f64; 3]) -> Vec<f64> {
    let (mut last, mut speed, mut integral_v, mut errors) = (0.0, 0.0, 0.0, Vec::new());
    motor.run(&even_times(rows, 1e-3), |time_s, angle, _| {
        let [target, target_speed, acceleration] = wanted(time_s);
        speed = (2e-3 * speed + angle - last) / 3e-3;
        last = angle;
        integral_v += gains.ki * (target - angle) * 1e-3;
        errors.push(target - angle);
        let friction_v = if target_speed == 0.0 { 0.0 } else { target_speed.signum() };
        gains.kp * (target - angle)
            + integral_v
            + gains.kd * (target_speed - speed)
            + gains.kv * target_speed
            + gains.ka * acceleration
            + gains.friction_v * friction_v
    });
    errors
}

fn largest(errors: &[f64]) -> f64 {
    errors.iter().fold(0.0, |most, error| error.abs().max(most))
}

/// Whether the frictionless loop swings ever wider after a step, with its gains times `factor`.
fn diverges(motor: &Motor, gains: &Gains, factor: f64) -> bool {
    let gains = Gains::pid(factor * gains.kp, factor * gains.ki, factor * gains.kd);
    let errors = errors(&Motor { tc: 0.0, ..*motor }, &gains, 12_000, |_| [1.0, 0.0, 0.0]);
    let (early, late) = (largest(&errors[4000..8000]), largest(&errors[8000..]));
    errors.iter().any(|error| !error.is_finite()) || (late > early && late > 1e-6)
}

#[test]
fn the_loop_goes_unstable_at_the_stated_margins() {
    for (motor, with_current) in [(JOINT, true), (SMALL, true), (PLAIN, false)] {
        let found = propose(&identified(&motor, with_current), &Options::default()).unwrap();
        let (gains, margins) = (found.gains, found.margins);
        assert!(margins.stable && margins.gain_margin >= 3.0 && margins.phase_margin_deg >= 60.0);
        assert!(!diverges(&motor, &gains, 1.0));
        assert!(!diverges(&motor, &gains, 0.98 * margins.gain_margin), "{found:?}");
        assert!(diverges(&motor, &gains, 1.02 * margins.gain_margin), "{found:?}");

        // The phase margin is the share of a cycle by which the loop may be later still.
        let spare_s = margins.phase_margin_deg / 360.0 / margins.crossover_hz;
        let later = |share: f64| Motor { delay_s: motor.delay_s + share * spare_s, ..motor };
        assert!(!diverges(&later(0.98), &gains, 1.0), "{found:?}");
        assert!(diverges(&later(1.02), &gains, 1.0), "{found:?}");
    }
}

#[test]
fn given_gains_are_judged_as_the_simulation_judges_them() {
    let (found, mut random, mut stable) = (identified(&JOINT, true), Random::new(1), 0);
    for _ in 0..40 {
        let [kp, ki, kd] = [(1.0, 4.0), (2.0, 6.0), (-1.0, 2.3)]
            .map(|(low, high)| libm::exp10(random.between(low, high)));
        let gains = Gains::pid(kp, ki, kd);
        let margins = margins(&found, &gains).unwrap();
        assert_eq!(margins.stable, !diverges(&JOINT, &gains, 1.0), "{gains:?} {margins:?}");
        assert_eq!(margins.stable, margins.gain_margin > 1.0 && margins.phase_margin_deg > 0.0);
        stable += u32::from(margins.stable);
    }
    assert!((10..=30).contains(&stable), "both kinds must be tried");
}

#[test]
fn feed_forward_inverts_the_motor() {
    let Motor { r, k, j, b, tc, .. } = JOINT;
    for with_current in [true, false] {
        let found = identified(&JOINT, with_current);
        assert_within(&found.friction_voltage, r * tc / k, 0.05);
        let gains = propose(&found, &Options::default()).unwrap().gains;
        assert!((gains.kv / (k + r * b / k) - 1.0).abs() < 0.005);
        assert!((gains.ka / (r * j / k) - 1.0).abs() < 0.05);

        let swing = |time_s: f64| {
            let (sin, cos) = libm::sincos(TAU * time_s);
            [0.5 * (1.0 - cos), 0.5 * TAU * sin, 0.5 * TAU * TAU * cos]
        };
        let without = Gains::pid(gains.kp, gains.ki, gains.kd);
        let [with, without] = [gains, without].map(|g| largest(&errors(&JOINT, &g, 2000, swing)));
        assert!(with < 0.25 * without, "{with} {without}");
    }
}

#[test]
fn a_coarse_encoder_caps_the_gains() {
    let found = identified(&JOINT, true);
    let mut options = Options::default();
    let free = propose(&found, &options).unwrap();
    assert_eq!(free.limit, Limit::Crossover);
    assert!((free.margins.crossover_hz - 20.0).abs() < 1e-6);

    (options.resolution_rad, options.voltage_limit_v) = (TAU / 2000.0, 24.0);
    let capped = propose(&found, &options).unwrap();
    let kick_v = (capped.gains.kp + capped.gains.kd / 3e-3) * options.resolution_rad;
    assert_eq!(capped.limit, Limit::Noise);
    assert!((1.0..=0.05 * 24.0).contains(&kick_v), "{kick_v}");
    assert_eq!(margins(&found, &capped.gains), Ok(capped.margins));
}

#[test]
fn motors_that_cannot_be_tuned_say_why() {
    let log = JOINT.step(12.0, 500);
    let backwards: Vec<f64> = log.speed.iter().map(|speed| -speed).collect();
    for (input, speed, advice) in [
        (Input::Force(&log.volts), &log.speed, "sets a voltage"),
        (Input::Voltage(&log.volts), &backwards, "reverse"),
    ] {
        let recording = Recording::new(&log.time_s, input, Motion::Speed(speed));
        let found = motor::identify(&[recording], &motor::Options::default()).unwrap();
        assert!(propose(&found, &Options::default()).unwrap_err().to_string().contains(advice));
    }
}
