//! The five-bar's routes, curves and timed paths.

mod common;

use std::f64::consts::TAU;

use common::{MASSES, assert_near, five_bar, radians, rate, seeded};
use proptest::array::uniform2;
use proptest::prelude::*;
use twinbench_mechanics::five_bar::Side::{Left, Right};
use twinbench_mechanics::five_bar::{Dynamics, Error, FiveBar, Limits, Search, TimedPath};

/// Checks a path far more finely than the planner does.
fn check(bars: &FiveBar, dynamics: &Dynamics, path: &TimedPath, search: &Search, limits: &Limits) {
    for sample in 0..=5000 {
        let time_s = path.duration_s() * f64::from(sample) / 5000.0;
        let now = path.motion(time_s);
        let posture = bars.forward(now.angles_rad, Left).unwrap();
        bars.check_limits(now.angles_rad).unwrap();
        assert!(posture.forward_measure >= search.forward_margin);
        let torques_nm = dynamics
            .torques(now.angles_rad, now.speeds_rad_s, now.accelerations_rad_s2, Left)
            .unwrap();
        assert_near(now.speeds_rad_s, rate(|t| path.at(time_s + t)), 1e-6);
        assert_near(now.accelerations_rad_s2, rate(|t| path.motion(time_s + t).speeds_rad_s), 1e-3);
        let [before, after] = [-0.01, 0.01].map(|t| path.motion(time_s + t));
        for (joint, torque_nm) in torques_nm.into_iter().enumerate() {
            assert!(posture.inverse_measures[joint] >= search.inverse_margin);
            assert!(now.speeds_rad_s[joint].abs() <= limits.speeds_rad_s[joint]);
            assert!(torque_nm.abs() <= limits.torques_nm[joint]);
            let cubic_rad = (before.angles_rad[joint] + after.angles_rad[joint]) / 2.0
                + 0.02 / 8.0 * (before.speeds_rad_s[joint] - after.speeds_rad_s[joint]);
            let at_an_end = time_s < 0.01 || time_s + 0.01 > path.duration_s();
            assert!(
                at_an_end || (cubic_rad - now.angles_rad[joint]).abs() <= limits.knot_error_rad
            );
        }
    }
    for end in [0.0, path.duration_s()].map(|time_s| path.motion(time_s)) {
        assert_eq!([end.speeds_rad_s, end.accelerations_rad_s2], [[0.0; 2]; 2]);
    }
}

#[test]
fn the_reference_route_crosses_the_seam_unless_the_joint_has_limits() {
    let (from, to, search) =
        (radians([60.0, 150.0]), radians([60.0, -170.0]), Search::new(0.1, 0.0));
    let route = five_bar(0.13).route(from, to, Left, &search).unwrap();
    assert_near([route.length_rad().to_degrees()], [40.0], 1e-9);
    assert_near(route.smooth().at(1.0), radians([60.0, 190.0]), 1e-12);

    let limited = |distal_m| {
        five_bar(distal_m)
            .with_limits([None, Some(radians([-180.0, 180.0]))])
            .unwrap()
            .route(from, to, Left, &search)
    };
    assert!(limited(0.13).map_or_else(
        |error| matches!(error, Error::NoRoute { .. }),
        |route| route.length_rad() >= 320f64.to_radians()
    ));
    assert_near([limited(0.28).unwrap().smooth().at(1.0)[1]], [to[1]], 1e-12);
}

#[test]
fn a_route_goes_round_the_posture_where_the_elbows_meet() {
    let (bars, search, limits) =
        (five_bar(0.28), Search::new(0.2, 0.0), Limits::new([3.0; 2], [2.0; 2]));
    let route = bars.route(radians([90.0, 90.0]), radians([30.0, 150.0]), Left, &search).unwrap();
    assert!(route.corners_rad().len() > 2);
    let dynamics = Dynamics::new(&bars, &MASSES, [0.0; 2]).unwrap();
    check(&bars, &dynamics, &route.smooth().timed(&dynamics, &limits).unwrap(), &search, &limits);
}

#[test]
fn a_straight_move_takes_a_quintic_s_time_and_no_move_takes_one_knot() {
    let (bars, from) = (five_bar(0.28), radians([110.0, 60.0]));
    let dynamics = Dynamics::new(&bars, &MASSES, [0.0; 2]).unwrap();
    let duration_s = |to| {
        bars.route(from, to, Left, &Search::new(0.1, 0.1))
            .unwrap()
            .smooth()
            .timed(&dynamics, &Limits::new([0.1; 2], [9.0; 2]))
            .unwrap()
            .duration_s()
    };
    assert_near(
        [duration_s([from[0] + 0.2, from[1] + 0.1]) / 3.75, duration_s(from) / 0.02],
        [1.0; 2],
        0.003,
    );
}

#[test]
fn impossible_moves_are_refused_with_the_reason() {
    let (bars, from) = (five_bar(0.28), radians([110.0, 60.0]));
    let to =
        |degrees, inverse| bars.route(from, radians(degrees), Left, &Search::new(0.2, inverse));
    assert!(matches!(to([61.0, 119.0], 0.0), Err(Error::TooNear { .. })));
    assert!(matches!(to([180.0, 0.0], 0.0), Err(Error::CannotAssemble { .. })));
    let inwards = bars.inverse([0.05, 0.3], [Right, Right]).unwrap();
    assert!(matches!(
        to(inwards.angles_rad.map(f64::to_degrees), 0.1),
        Err(Error::OtherWorkingMode { leg: 0, .. })
    ));
    let fenced = bars
        .with_limits([[20.0, 100.0], [118.0, 122.0]].map(|limits| Some(radians(limits))))
        .unwrap();
    let across =
        |to| fenced.route(radians([25.0, 120.0]), radians(to), Left, &Search::new(0.2, 0.0));
    assert!(matches!(across([95.0, 120.0]), Err(Error::NoRoute { .. })));
    assert!(matches!(across([110.0, 120.0]), Err(Error::BeyondLimits { joint: 0, .. })));
    let upright = Dynamics::new(&bars, &MASSES, [0.0, -9.81]).unwrap();
    let weak =
        to([120.0, 50.0], 0.0).unwrap().smooth().timed(&upright, &Limits::new([1.0; 2], [0.01; 2]));
    assert!(matches!(weak, Err(Error::TooHeavy { .. })));
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn planned_paths_keep_their_margins_and_limits(from in uniform2(-3.1..3.1), to in uniform2(-3.1..3.1), distal_m in 0.13..0.3, margin in 0.05..0.4, limited: bool, keep_mode in prop::bool::weighted(0.3), cells in prop::sample::select(&[24, 360][..])) {
        let bars = five_bar(distal_m).with_limits([limited.then_some([-3.1, 3.1]), None]).unwrap();
        let mut search = Search::new(margin, if keep_mode { 0.1 } else { 0.0 });
        search.cells_per_turn = cells;
        let route = bars.route(from, to, Left, &search);
        prop_assume!(route.is_ok());
        let (dynamics, limits) = (Dynamics::new(&bars, &MASSES, [0.0, -0.5]).unwrap(), Limits::new([4.0, 3.0], [1.5, 2.0]));
        let path = route.unwrap().smooth().timed(&dynamics, &limits).unwrap();
        check(&bars, &dynamics, &path, &search, &limits);
        assert_eq!(path.at(-1.0), from);
        let turns = [0, 1].map(|joint| (path.at(1e9)[joint] - to[joint]) / TAU);
        assert_near(turns, [if limited { 0.0 } else { turns[0].round() }, turns[1].round()], 1e-9);
    }
}
