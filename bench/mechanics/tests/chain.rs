//! Serial chains against the teat-cup robot's reference values and closed forms.

mod common;

use std::array::from_fn;
use std::f64::consts::{FRAC_PI_2, PI};

use common::{assert_near, millimetres, moved, radians, rate, seeded, teat_cup};
use proptest::array::{uniform3, uniform9};
use proptest::prelude::*;
use twinbench_mechanics::chain::{
    Chain, Convention, Error, Joint, Kind, PointMass, Pose, PoseError, Rotation, Target,
};

fn reference() -> [f64; 9] {
    let [a, b, c, d, e, f] = radians([10.0, 20.0, 30.0, 40.0, 50.0, 60.0]);
    [0.1, 0.5, 0.2, a, b, c, d, e, f]
}

fn within_travel(shares: [f64; 9]) -> [f64; 9] {
    let chain = teat_cup();
    from_fn(|i| {
        let [low, high] = chain.joints()[i].limits;
        low + shares[i] * (high - low)
    })
}

/// Two links of 0.3 and 0.2 m in the xy plane.
fn two_links() -> Chain {
    let link = |a_m| Joint {
        kind: Kind::Revolute,
        alpha_rad: 0.0,
        a_m,
        d_m: 0.0,
        theta_rad: 0.0,
        limits: [-3.0, 3.0],
    };
    Chain::new(Convention::Classic, &[link(0.3), link(0.2)]).unwrap()
}

#[test]
fn forward_gives_the_reference_pose() {
    let pose = teat_cup().forward(&reference()).unwrap();
    assert_near(millimetres(pose.position_m), [415.844_133, 794.306_021, 499.755_936], 1e-6);
    let rows = [
        [-0.226_820, 0.740_159, -0.633_022],
        [0.919_380, 0.377_203, 0.111_619],
        [0.321_394, -0.556_670, -0.766_044],
    ];
    (0..3).for_each(|row| assert_near(pose.rotation.rows()[row], rows[row], 1e-6));
}

#[test]
fn the_workspace_s_usual_extent_is_within_the_reference_ranges() {
    // The ranges are the extremes of 20 seeds, which one more seed may pass; a median will not.
    let ranges_mm = [
        [-886.0, -844.0],
        [1857.0, 1884.0],
        [-883.0, -838.0],
        [2352.0, 2378.0],
        [-298.0, -290.0],
        [1821.0, 1828.0],
    ];
    let extents = [1, 2, 3, 4, 5].map(|seed| teat_cup().workspace(100_000, seed).unwrap().extent_m);
    for (edge, [low, high]) in ranges_mm.into_iter().enumerate() {
        let mut edges_mm = extents.map(|extent| extent.as_flattened()[edge] * 1e3);
        edges_mm.sort_by(f64::total_cmp);
        assert!((low..=high).contains(&edges_mm[2]), "{edges_mm:?}");
    }
    assert_eq!(teat_cup().workspace(10, 7), teat_cup().workspace(10, 7));
}

#[test]
fn the_teat_table_gives_its_errors() {
    let error = |[wanted, reached]: [[f64; 6]; 2]| {
        let reading =
            |[x, y, z, a, b, c]: [f64; 6]| ([x, y, z].map(|mm| mm / 1e3), radians([a, b, c]));
        let error = PoseError::between_readings(reading(wanted), reading(reached));
        [error.largest_axis_m * 1e3, error.largest_axis_rad.to_degrees(), error.distance_m * 1e3]
    };
    #[rustfmt::skip]
    let teats = [
        ([[-429.072, 146.419, 419.700, 39.381, -86.562, 131.546],
          [-429.537, 146.921, 420.655, 39.542, -85.935, 131.904]], [0.955, 0.627, 1.175]),
        // The taught Ry lost its minus sign in print.
        ([[-421.632, 156.815, 419.301, 54.385, -73.251, 143.704],
          [-422.792, 156.987, 420.352, 55.236, -72.914, 142.807]], [1.160, 0.897, 1.575]),
        ([[-429.225, 147.105, 420.427, 63.508, -69.724, 120.463],
          [-430.850, 146.234, 421.059, 63.932, -70.318, 119.832]], [1.625, 0.631, 1.949]),
        ([[-430.354, 155.250, 420.708, 35.564, -93.552, 152.107],
          [-431.106, 156.021, 419.589, 36.781, -94.534, 151.863]], [1.119, 1.217, 1.553]),
    ];
    for (poses, expected) in teats {
        assert_near(error(poses), expected, 5e-4);
    }
    let followed = [
        [50.0, 0.0, 50.725, 0.725],
        [100.0, 0.0, 100.189, 1.811],
        [100.0, 50.0, 102.016, 53.675],
        [100.0, 100.0, 101.507, 99.206],
    ];
    let errors = followed
        .map(|[x, y, u, v]| error([[x, y, 0.0, 0.0, 0.0, 0.0], [u, v, 0.0, 0.0, 0.0, 0.0]]));
    assert_near(
        [0, 2].map(|k| errors.iter().map(|error| error[k]).fold(0.0, f64::max)),
        [3.675, 4.192],
        5e-4,
    );
}

#[test]
fn rotations_turn_about_x_then_y_then_z() {
    let rows = Rotation::from_roll_pitch_yaw([FRAC_PI_2, 0.0, FRAC_PI_2]).rows();
    (0..3).for_each(|row| {
        assert_near(rows[row], [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]][row], 1e-15)
    });
    for angle in [0.0, 1e-9, 1.0, 3.0, PI] {
        let error = PoseError::between(
            &Pose::new([0.0; 3], [0.3, 0.4, 0.0]),
            &Pose::new([0.0; 3], [0.3, 0.4, angle]),
        );
        assert_near([error.angle_rad, error.largest_axis_rad], [angle; 2], 1e-14);
    }
}

#[test]
fn two_links_match_their_closed_forms() {
    let chain = two_links();
    assert_near(chain.forward(&[0.0, FRAC_PI_2]).unwrap().position_m, [0.3, 0.2, 0.0], 1e-15);
    // J·Jᵀ has the trace 0.17 and the determinant 0.06².
    let least = (0.085 - (0.085f64.powi(2) - 0.0036).sqrt()).sqrt();
    assert_near(
        [FRAC_PI_2, 0.0].map(|elbow| chain.singularity_measure(&[0.4, elbow], false).unwrap()),
        [least, 0.0],
        1e-12,
    );
    assert_near(
        [chain.least_time_s(&[0.0, 0.0], &[0.21, -0.42], &[0.105; 2]).unwrap()],
        [7.5],
        1e-12,
    );
    let beyond = chain.least_time_s(&[0.0, 0.0], &[0.0, PI], &[0.105; 2]).unwrap_err();
    assert_eq!(
        beyond.to_string(),
        "joint 2 would be at 180.00°, outside its travel from -171.89° to 171.89°"
    );
    let Err(Error::OutOfReach { miss_m, .. }) =
        chain.inverse(&Target::Position([0.0, 0.7, 0.0]), &[0.0, 1.0])
    else {
        panic!("the point is out of reach")
    };
    assert_near([miss_m], [0.2], 1e-6);
    // Straight out and asked to pull in, the first search has no slope to follow.
    let found = chain.inverse(&Target::Position([0.3, 0.0, 0.0]), &[0.0, 0.0]).unwrap();
    assert_near(chain.forward(&found).unwrap().position_m, [0.3, 0.0, 0.0], 1e-9);
}

#[test]
fn joints_without_mobility_stay_still() {
    let chain = teat_cup().with_mobility(&[1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]).unwrap();
    let found = chain.inverse(&Target::Position([0.5, 0.9, 0.6]), &reference()).unwrap();
    assert_eq!(found[3..], reference()[3..]);
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn angles_come_back_from_a_rotation(angles in [-3.1..3.1, -1.5..1.5, -3.1..3.1]) {
        assert_near(Rotation::from_roll_pitch_yaw(angles).roll_pitch_yaw_rad(), angles, 1e-12);
        let locked = Rotation::from_roll_pitch_yaw([angles[0], FRAC_PI_2.copysign(angles[1]), angles[2]]);
        prop_assert!(Rotation::from_roll_pitch_yaw(locked.roll_pitch_yaw_rad()).angle_to_rad(&locked) < 1e-12);
    }

    #[test]
    fn any_reachable_pose_is_found_within_the_limits(goal in uniform9(0.0..1.0), seed in uniform9(0.0..1.0)) {
        let chain = teat_cup();
        let wanted = chain.forward(&within_travel(goal)).unwrap();
        let found = chain.inverse(&Target::Pose(wanted), &within_travel(seed)).unwrap();
        chain.check_limits(&found).unwrap();
        let error = PoseError::between(&wanted, &chain.forward(&found).unwrap());
        prop_assert!(error.distance_m < 2e-9 && error.angle_rad < 2e-9);
    }

    #[test]
    fn a_near_target_has_a_near_answer(shares in uniform9(0.1..0.9), nudge in uniform9(-0.02..0.02)) {
        let (chain, seed) = (teat_cup(), within_travel(shares));
        let wanted = chain.forward(&moved(seed, nudge, 1.0)).unwrap();
        assert_near(chain.inverse(&Target::Pose(wanted), &seed).unwrap().try_into().unwrap(), seed, 0.06);
    }

    #[test]
    fn the_jacobian_and_gravity_match_differences(shares in uniform9(0.0..1.0), at_m in uniform3(-0.2..0.2), link in 0..9usize, classic: bool) {
        let convention = if classic { Convention::Classic } else { Convention::Modified };
        let chain = Chain::new(convention, teat_cup().joints()).unwrap().with_tool(at_m).unwrap();
        let q = within_travel(shares);
        let efforts = chain.gravity_efforts(&q, &[PointMass { link, mass_kg: 2.0, at_m }], [0.0, 0.0, -10.0]).unwrap();
        for (joint, [x, y, z, a, b, c]) in chain.jacobian(&q).unwrap().into_iter().enumerate() {
            let at = |t| moved(q, from_fn(|i| f64::from(i == joint)), t);
            assert_near([x, y, z], rate(|t| chain.forward(&at(t)).unwrap().position_m), 1e-8);
            for column in 0..3 {
                let axis = |t| chain.forward(&at(t)).unwrap().rotation.rows().map(|row| row[column]);
                let [u, v, w] = axis(0.0);
                assert_near([b * w - c * v, c * u - a * w, a * v - b * u], rate(axis), 1e-8);
            }
            assert_near([efforts[joint]], rate(|t| [20.0 * chain.frames(&at(t)).unwrap()[link].point_m(at_m)[2]]), 1e-7);
        }
    }
}
