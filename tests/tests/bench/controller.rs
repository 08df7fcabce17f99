//! Every way in which the controller stops by itself, and the twin's physics against closed forms.

use twinbench_link::LinkError;
use twinbench_protocol::{Action, Command, FaultKind, Knot, KnotPoint, Refusal, Set};

use crate::harness::{Rigged, edited};

/// Of the built-in twins.
const BRIDGE_OHM: f64 = 0.022;
/// The first motor of the published stand: R, K, B and Tc.
const MOTOR: [f64; 4] = [2.24725, 3.37849, 0.18831, 0.38822];

fn stand(edits: &[(&str, &str)]) -> Rigged {
    Rigged::new(edited("motor-stand", edits))
}

/// Waits for the fault, and checks that it holds the outputs off until it is cleared, and after.
#[track_caller]
fn latches(mut rig: Rigged, kind: FaultKind, within_s: f64) -> f64 {
    let (fault, after_s) = rig.poll_for(within_s).expect("no fault");
    assert_eq!(fault.kind, kind);
    assert!(!rig.probe.is_driving());
    assert_eq!(
        rig.session.command(Command::Hold { axes: Set(1) }),
        Err(LinkError::Refused(Refusal::Faulted))
    );
    rig.send(Command::Act(Action::EmergencyStop { pressed: false }));
    rig.fall_silent(0.01);
    rig.send(Command::ClearFault);
    assert!(rig.poll_for(0.2).is_none() && !rig.probe.is_driving());
    after_s
}

#[test]
fn over_current() {
    let mut rig = stand(&[("\"22 A\"", "\"6 A\"")]);
    rig.drive(0, 24.0, 1000);
    latches(rig, FaultKind::OverCurrent, 0.004);
}

#[test]
fn overheating_comes_when_the_closed_form_says() {
    let (rig, mut truth) =
        edited("motor-stand", &[("continuous_current = \"3 A\"", "continuous_current = \"1 A\"")]);
    truth.inject("motor-jam").unwrap();
    let mut rig = Rigged::new((rig, truth));
    rig.drive(0, 2.0 * MOTOR[0] as f32, 20_000);
    // 2 A against a limit of 1 A: 4·(1 − e^(−t/30 s)) = 1.
    assert!(
        (latches(rig, FaultKind::Overheating, 10.0) / (30.0 * (4.0_f64 / 3.0).ln()) - 1.0).abs()
            < 0.05
    );
}

#[test]
fn a_jam_is_a_stall_and_an_inrush_is_not() {
    let mut healthy = stand(&[]);
    healthy.drive(0, 24.0, 1000);
    assert!(healthy.poll_for(1.2).is_none());

    let (rig, mut truth) = edited("motor-stand", &[]);
    truth.inject("motor-jam").unwrap();
    let mut jammed = Rigged::new((rig, truth));
    jammed.drive(0, 24.0, 1000);
    assert!(latches(jammed, FaultKind::Stall, 0.205) > 0.2);
}

fn knot(ticks: u16, position: f32, speed: f32) -> Command {
    Command::Queue(Knot {
        ticks,
        axes: Set(1),
        points: [KnotPoint { position, speed, feed_forward_v: 0.0 }].into(),
    })
}

#[test]
fn following_error_and_a_starved_path() {
    for (first, kind) in [
        (knot(100, 3.0, 0.0), FaultKind::FollowingError),
        (knot(100, 0.05, 1.0), FaultKind::PathStarved),
    ] {
        let mut rig = stand(&[]);
        [Command::Hold { axes: Set(1) }, first, Command::Follow]
            .into_iter()
            .for_each(|command| rig.send(command));
        latches(rig, kind, 0.11);
    }
}

#[test]
fn the_emergency_stop_acts_within_a_tick() {
    let mut rig = stand(&[]);
    rig.drive(0, 12.0, 1000);
    assert!(rig.poll_for(0.1).is_none() && rig.probe.is_driving());
    rig.send(Command::Act(Action::EmergencyStop { pressed: true }));
    latches(rig, FaultKind::EmergencyStop, 0.001);
}

#[test]
fn silence_stops_the_motor_within_100_ms() {
    let mut rig = stand(&[]);
    rig.drive(0, 12.0, 5000);
    rig.fall_silent(0.07);
    assert!(rig.probe.is_driving());
    rig.fall_silent(0.03);
    assert!(!rig.probe.is_driving());
    latches(rig, FaultKind::HostSilent, 0.001);
}

#[test]
fn a_homed_axis_stops_at_its_travel_limit() {
    let mut rig = Rigged::new(edited("parallelogram-arm", &[]));
    rig.send(Command::Home { axis: 0 });
    assert!(rig.poll_for(6.0).is_none() && rig.session.status().homed.contains(0));
    assert_eq!(
        rig.session.command(knot(1000, 2.2, 0.0)),
        Err(LinkError::Refused(Refusal::BeyondTravel))
    );
    rig.send(Command::Stop);
    rig.drive(0, 3.0, 10_000);
    let probe = rig.probe.clone();
    latches(rig, FaultKind::TravelLimit, 5.0);
    assert!((120.0..121.5).contains(&probe.angles_rad()[0].to_degrees()));
}

#[test]
fn a_braked_and_a_coasting_motor_run_on_as_far_as_their_equations_say() {
    let [r, k, b, tc] = MOTOR;
    let coasts = [
        ("stop = \"brake\"", "stop = \"coast\""),
        ("zero_duty = \"brake\"", "zero_duty = \"coast\""),
    ];
    for (edits, damping) in [(&[][..], b + k * k / (r + BRIDGE_OHM)), (&coasts[..], b)] {
        let mut rig = stand(edits);
        rig.drive(0, 12.0, 2000);
        rig.poll_for(1.0);
        let before_rad = rig.probe.angles_rad()[0];
        rig.poll_for(0.4995);
        let stopped_rad = rig.probe.angles_rad()[0];
        // The published steady speed at 12 V, within the twin's error of supply measurement.
        let speed = (stopped_rad - before_rad) / 0.5;
        assert!((speed / 3.3512 - 1.0).abs() < 0.003, "{speed}");
        rig.send(Command::Stop);
        rig.poll_for(3.0);
        // J·ω' = −D·ω − Tc, integrated until ω is zero.
        let expected =
            0.1501 / damping * (speed - tc / damping * (1.0 + damping * speed / tc).ln());
        let ran_on = rig.probe.angles_rad()[0] - stopped_rad;
        assert!((ran_on / expected - 1.0).abs() < 0.02, "{ran_on} {expected}");
    }
}

#[test]
fn a_shaft_sticks_below_its_static_friction_and_does_not_creep() {
    let [r, k, _, tc] = MOTOR;
    for (share, turns) in [(1.1, false), (1.3, true)] {
        let mut rig = stand(&[]);
        rig.drive(0, (share * tc / k * r) as f32, 5000);
        rig.poll_for(5.0);
        assert_eq!(rig.probe.angles_rad()[0] != 0.0, turns);
    }
}

/// `docs/hardware.md` states this figure.
#[test]
fn the_braked_arm_sags_at_the_speed_where_braking_balances_gravity() {
    let mut rig =
        Rigged::new(edited("parallelogram-arm", &[("start = \"80 deg\"", "start = \"30 deg\"")]));
    rig.send(Command::Hold { axes: Set(7) });
    assert!(rig.poll_for(1.0).is_none());
    let held_rad = rig.probe.angles_rad();
    rig.fall_silent(1.08);
    let sag_deg: Vec<f64> = rig
        .probe
        .angles_rad()
        .iter()
        .zip(&held_rad)
        .map(|(now, then)| (then - now).to_degrees())
        .collect();
    // The shoulder lifts half of three rods, 490 g, and all of 500 g at the elbow, at about 26.5°.
    let gravity_nm = 9.80665 * 0.25 * (0.49 / 2.0 + 0.5) * 26.5_f64.to_radians().cos();
    let expected_deg = ((gravity_nm - 0.39617 - 0.02)
        / (0.19973 + 3.35108_f64.powi(2) / (1.2755 + BRIDGE_OHM)))
        .to_degrees();
    assert!((sag_deg[1] / expected_deg - 1.0).abs() < 0.04, "{sag_deg:?} {expected_deg}");
    assert_eq!(
        format!("{:.1} {:.1} {:.1}", sag_deg[0].abs(), sag_deg[1], sag_deg[2]),
        "0.0 7.7 1.5"
    );
}
