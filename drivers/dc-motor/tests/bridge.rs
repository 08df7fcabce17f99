//! Pin traffic against the truth tables in the bridges' data sheets.

use embedded_hal_mock::eh1::digital::{Mock as Pin, State, Transaction as Level};
use embedded_hal_mock::eh1::{MockError, pwm};
use twinbench_dc_motor::bridge::{Bridge, Error, HalfBridges, In1In2, PwmDir, PwmIn1In2, Stop};

fn channel(duties: &[u16]) -> pwm::Mock {
    let set =
        |&duty| [pwm::Transaction::max_duty_cycle(1000), pwm::Transaction::set_duty_cycle(duty)];
    pwm::Mock::new(&duties.iter().flat_map(set).collect::<Vec<_>>())
}

fn pin(levels: &[u8]) -> Pin {
    let set = |&level| Level::set(if level == 1 { State::High } else { State::Low });
    Pin::new(&levels.iter().map(set).collect::<Vec<_>>())
}

fn finish(bridge: PwmDir<pwm::Mock, Pin>) {
    let (mut pwm, mut direction, enable) = bridge.release();
    pwm.done();
    direction.done();
    if let Some(mut enable) = enable {
        enable.done();
    }
}

#[test]
fn pwm_dir_zeroes_the_duty_before_it_reverses() {
    let duties = channel(&[0, 250, 1000, 0, 500, 0, 0]);
    let mut bridge = PwmDir::new(duties, pin(&[1, 0]), Some(pin(&[1, 0])), Stop::Brake);
    for duty in [0.25, 7.0, -0.5] {
        bridge.drive(duty).unwrap();
    }
    bridge.stop(Stop::Brake).unwrap();
    bridge.stop(Stop::Coast).unwrap();
    finish(bridge);
}

#[test]
fn pwm_dir_stops_anyway_when_it_cannot_coast_or_gets_nan() {
    let mut bridge = PwmDir::new(channel(&[0, 0]), pin(&[]), None, Stop::Brake);
    assert_eq!(bridge.stop(Stop::Coast), Err(Error::Unsupported(Stop::Coast)));
    assert_eq!(bridge.drive(f32::NAN), Err(Error::DutyNotANumber));
    finish(bridge);
}

#[test]
fn a_stuck_duty_disables_the_bridge_instead_of_braking() {
    let failing = pwm::Mock::new(&[
        pwm::Transaction::max_duty_cycle(1000),
        pwm::Transaction::set_duty_cycle(0).with_error(MockError::Io(std::io::ErrorKind::Other)),
    ]);
    let mut bridge = PwmDir::new(failing, pin(&[]), Some(pin(&[0])), Stop::Brake);
    assert!(matches!(bridge.stop(Stop::Brake), Err(Error::Pwm(_))));
    finish(bridge);
}

/// Forward at 30 %, reverse at 30 %, brake, coast.
fn exercise(bridge: &mut impl Bridge) {
    bridge.drive(0.3).unwrap();
    bridge.drive(-0.3).unwrap();
    bridge.stop(Stop::Brake).unwrap();
    bridge.stop(Stop::Coast).unwrap();
}

#[test]
fn in1_in2_follows_the_drv8833_and_the_dfr0601() {
    for (both_low, in1, in2) in [
        (Stop::Coast, [1000, 700, 1000, 0], [700, 1000, 1000, 0]),
        (Stop::Brake, [300, 0, 0, 1000], [0, 300, 0, 1000]),
    ] {
        let mut bridge = In1In2::new(channel(&in1), channel(&in2), both_low);
        exercise(&mut bridge);
        let (mut in1, mut in2) = bridge.release();
        in1.done();
        in2.done();
    }
}

#[test]
fn half_bridges_brake_enabled_and_coast_disabled() {
    let mut bridge =
        HalfBridges::new(channel(&[300, 0, 0, 0]), channel(&[0, 300, 0, 0]), pin(&[1, 0]));
    exercise(&mut bridge);
    let (mut forward, mut reverse, mut enable) = bridge.release();
    forward.done();
    reverse.done();
    enable.done();
}

#[test]
fn pwm_in1_in2_follows_the_tables_of_the_tb6612_and_the_l298() {
    // A TB6612 brakes at 11, and is off at 00 with PWM high. An L298 brakes there, and is off with its enable low.
    for (pwm_low, duties, in1, in2) in [
        (Stop::Brake, [0, 300, 0, 300, 0, 0, 0, 1000], &[1, 0, 1, 0][..], &[0, 1, 0][..]),
        (Stop::Coast, [0, 300, 0, 300, 0, 1000, 0, 0], &[1, 0, 1], &[0, 1, 0, 1]),
    ] {
        let mut bridge = PwmIn1In2::new(channel(&duties), pin(in1), pin(in2), pwm_low);
        exercise(&mut bridge);
        let (mut pwm, mut in1, mut in2) = bridge.release();
        pwm.done();
        in1.done();
        in2.done();
    }
}
