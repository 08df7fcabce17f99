//! The servo around a first-order motor.

use twinbench_dc_motor::servo::{Gains, Servo, SetPoint};

const PERIOD_S: f32 = 0.001;
const VOLTS_PER_SPEED: f32 = 3.4;
const TIME_CONSTANT_S: f32 = 0.03;

/// The following error at each tick, under a load worth `load_v`.
fn errors(gains: &Gains, limit_v: f32, load_v: f32, wanted: impl Fn(f32) -> SetPoint) -> Vec<f32> {
    let (mut servo, mut position, mut speed) = (Servo::default(), 0.0, 0.0);
    let tick = |index: u16| {
        let wanted = wanted(f32::from(index) * PERIOD_S);
        let error = wanted.position - position;
        let volts = servo.update(gains, wanted, position, speed, PERIOD_S, limit_v);
        assert!(volts.abs() <= limit_v);
        position += speed * PERIOD_S;
        speed += ((volts - load_v) / VOLTS_PER_SPEED - speed) / TIME_CONSTANT_S * PERIOD_S;
        error
    };
    (0..4000).map(tick).collect()
}

#[test]
fn the_integral_removes_the_error_that_a_load_leaves() {
    let last = |gains| errors(&gains, 24.0, 2.0, |_| SetPoint::at_rest(0.1))[3999];
    assert!((last(Gains::pid(100.0, 0.0, 1.0)) - 2.0 / 100.0).abs() < 1e-5);
    assert!(last(Gains::pid(100.0, 500.0, 1.0)).abs() < 1e-5);
}

#[test]
fn feed_forward_removes_the_lag_on_a_ramp() {
    let last = |gains| errors(&gains, 24.0, 0.3, |time_s| SetPoint::moving(time_s, 1.0, 0.0))[3999];
    let feedback = Gains::pid(100.0, 0.0, 1.0);
    assert!((last(feedback) - (VOLTS_PER_SPEED + 0.3) / 100.0).abs() < 1e-4);
    assert!(last(feedback.with_feed_forward(VOLTS_PER_SPEED, 0.0, 0.3)).abs() < 1e-4);
}

#[test]
fn seconds_of_saturation_do_not_wind_the_integral_up() {
    let errors = errors(&Gains::pid(100.0, 500.0, 1.0), 6.0, 0.0, |_| SetPoint::at_rest(4.0));
    let overshoot = -errors.iter().copied().fold(0.0, f32::min);
    assert!(overshoot < 0.02, "{overshoot}");
    assert!(errors[3999].abs() < 1e-3);
}
