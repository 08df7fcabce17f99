//! The arm's solutions, Jacobians and energy.

mod common;

use common::{assert_near, integrate, moved, near, radians, rate, seeded, times, unforced};
use proptest::array::uniform3;
use proptest::prelude::*;
use twinbench_mechanics::arm::{Arm, Dynamics, Linkage, Masses, joints_from_motors};

fn arm() -> Arm {
    Arm::new(0.09, 0.25, 0.23, 0.02)
}

#[test]
fn the_reference_point_has_four_solutions() {
    let found = arm().solutions([0.2, 0.15, 0.4]).unwrap();
    let flags: Vec<_> = found.iter().map(|s| (s.reversed, s.elbow_up, s.singular)).collect();
    assert_eq!(
        flags,
        [(false, true, false), (false, false, false), (true, true, false), (true, false, false)]
    );
    assert_near(found[0].joints_rad, radians([36.869_898, 88.166_545, -73.011_850]), 1e-7);
    let elbow_height = |index: usize| found[index].joints_rad[1].sin();
    assert!(elbow_height(0) > elbow_height(1) && elbow_height(2) > elbow_height(3));
}

#[test]
fn full_stretch_and_the_turret_axis_are_singular() {
    for (point_m, count) in [([0.5, 0.0, 0.09], 2), ([0.0, 0.0, 0.4], 4)] {
        let found = arm().solutions(point_m).unwrap();
        assert!(found.len() == count && found.iter().all(|solution| solution.singular));
    }
    assert_near([arm().solutions([0.6, 0.0, 0.09]).unwrap_err().needed_m], [0.58], 1e-12);
}

#[test]
fn resolution_errors_are_the_levers_times_the_steps() {
    // The upper arm stands upright and the forearm is level, so each motor has its own axis.
    let error = arm().position_error(radians([0.0, 90.0, -90.0]), [1e-3, 2e-3, 3e-3]);
    assert_near(error.axes_m, [0.5e-3, 0.25e-3, 0.69e-3], 1e-12);
    assert_near([error.distance_m], [0.7886f64.sqrt() * 1e-3], 1e-12);
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn every_solution_reaches_the_point_and_one_is_the_original(joints in uniform3(-3.1..3.1)) {
        let point_m = arm().forward(joints);
        let found = arm().solutions(point_m).unwrap();
        prop_assert!(found.iter().all(|s| near(arm().forward(s.joints_rad), point_m, 1e-9)));
        prop_assert!(found.iter().any(|s| near(s.joints_rad, joints, 1e-6)));
    }

    #[test]
    fn jacobians_match_differences(q in uniform3(-3.0..3.0), w in uniform3(-2.0..2.0), x in uniform3(-1.0..1.0)) {
        let (arm, at) = (arm(), |t| moved(q, w, t));
        assert_near(times(arm.jacobian(q), w), rate(|t| arm.forward(at(t))), 1e-8);
        assert_near(times(arm.motor_jacobian(q), w), rate(|t| arm.forward(joints_from_motors(at(t)))), 1e-8);
        assert_near(times(arm.jacobian_rate(q, w), x), rate(|t| times(arm.jacobian(at(t)), x)), 1e-8);
        assert_near(times(arm.motor_jacobian_rate(q, w), x), rate(|t| times(arm.motor_jacobian(at(t)), x)), 1e-8);
    }

    #[test]
    fn a_falling_arm_keeps_its_energy(q in uniform3(-3.0..3.0), w in uniform3(-2.0..2.0)) {
        let linkage = Linkage { crank_m: 0.076, first_offset: (0.08, 0.52), second_offset: (0.06, 0.19) };
        let masses = Masses { turret_kg_m2: 0.01, links_kg: [0.4, 0.1, 0.2, 0.3, 0.1, 0.1, 0.1, 0.2], payload_kg: 0.5 };
        let dynamics = Dynamics::new(&arm(), &linkage, &masses, 9.81);
        let energy_j = |[a, b, c, d, e, f]: [f64; 6]| dynamics.kinetic_energy_j([a, b, c], [d, e, f]) + dynamics.potential_energy_j([a, b, c]);
        let rates = |[a, b, c, d, e, f]: [f64; 6]| {
            let terms = dynamics.terms([a, b, c], [d, e, f]);
            let (m, bias) = (terms.mass_kg_m2, terms.bias_nm);
            let [second, third] = unforced([[m[1][1], m[1][2]], [m[2][1], m[2][2]]], [bias[1], bias[2]]);
            let accelerations = [-bias[0] / m[0][0], second, third];
            assert_near(dynamics.torques([a, b, c], [d, e, f], accelerations), [0.0; 3], 1e-9);
            [d, e, f, accelerations[0], second, third]
        };
        let start = [q[0], q[1], q[2], w[0], w[1], w[2]];
        let end = (0..2000).fold(start, |state, _| integrate(state, 2.5e-4, rates));
        assert_near([energy_j(end)], [energy_j(start)], 1e-6);
    }
}
