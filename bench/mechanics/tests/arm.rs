//! The parallelogram arm against independently computed values and closed forms.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use twinbench_mechanics::arm::{Arm, Dynamics, Linkage, Masses};
use twinbench_mechanics::path::{Path, QUINTIC_PEAK_SPEED, quintic};

const LINKAGE: Linkage =
    Linkage { crank_m: 0.076, first_offset: (0.08, 0.52), second_offset: (0.06, 0.19) };

fn arm() -> Arm {
    Arm::new(0.09, 0.25, 0.23, 0.02)
}

fn assert_near(values: [f64; 3], expected: [f64; 3], tolerance: f64) {
    assert!(
        (0..3).all(|index| (values[index] - expected[index]).abs() < tolerance),
        "{values:?} is not {expected:?}"
    );
}

#[test]
fn kinematics_give_the_reference_values() {
    let position_mm =
        arm().forward([30.0, 60.0, -70.0].map(f64::to_radians)).map(|metres| metres * 1e3);
    assert_near(position_mm, [321.733_446, 185.752_892, 266.567_270], 1e-6);
    let joints_deg = arm().inverse([0.2, 0.15, 0.4]).unwrap().map(f64::to_degrees);
    assert_near(joints_deg, [36.869_898, 88.166_545, -73.011_850], 1e-6);
}

#[test]
fn the_published_circle_is_out_of_reach_and_the_lowered_one_is_not() {
    let range = |height_m, figure: &dyn Fn([f64; 3]) -> f64| {
        let circle = Path::circle([0.15, 0.15, height_m], 0.05, 5.0);
        let figures = (0..5000).map(|tick| figure(circle.at(f64::from(tick) * 1e-3)));
        figures
            .fold([f64::MAX, f64::MIN], |[low, high], figure| [low.min(figure), high.max(figure)])
    };
    let needed_mm = range(0.6, &|point| arm().inverse(point).unwrap_err().needed_m * 1e3);
    assert_eq!(needed_mm.map(f64::round), [529.0, 565.0]);
    let shoulder_tenths = range(0.4, &|point| arm().inverse(point).unwrap()[1].to_degrees() * 10.0);
    assert_eq!(shoulder_tenths.map(f64::round), [853.0, 1078.0]);
}

#[test]
fn lines_stop_at_each_corner_and_a_quintic_peaks_at_fifteen_eighths() {
    let path = Path::lines([0.0; 3], &[[3.0, 0.0, 0.0], [3.0, 0.0, 0.0], [3.0, 1.0, 0.0]], 4.0);
    for (time_s, expected) in
        [(-1.0, [0.0; 3]), (1.5, [1.5, 0.0, 0.0]), (3.001, [3.0, 0.0, 0.0]), (9.0, [3.0, 1.0, 0.0])]
    {
        assert_near(path.at(time_s), expected, 1e-7);
    }
    assert!(((quintic(0.5001) - quintic(0.4999)) / 0.0002 - QUINTIC_PEAK_SPEED).abs() < 1e-6);
}

#[test]
fn a_payload_on_level_links_needs_its_weight_times_each_length() {
    let masses = Masses { turret_kg_m2: 0.0, links_kg: [0.0; 8], payload_kg: 2.0 };
    let terms = Dynamics::new(&arm(), &LINKAGE, &masses, 10.0).terms([0.0; 3], [0.0; 3]);
    assert_near(terms.bias_nm, [0.0, 20.0 * 0.25, 20.0 * 0.23], 1e-12);
    assert!((terms.mass_kg_m2[0][0] - 2.0 * 0.5 * 0.5).abs() < 1e-12);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn inverse_undoes_forward(turret in -3.1..3.1, shoulder in 0.0..1.5, elbow in -1.5..-0.1) {
        let joints = [turret, shoulder, elbow];
        assert_near(arm().inverse(arm().forward(joints)).unwrap(), joints, 1e-9);
    }

    /// Newton's law for a lone payload, by differences of the forward kinematics: τ = Jᵀ·m·(p'' + g).
    #[test]
    fn a_moving_payload_obeys_newton(angles in [-2.0..2.0, 0.2..2.0, -1.0..1.0], speeds in [-2.0..2.0, -2.0..2.0, -2.0..2.0], accelerations in [-5.0..5.0, -5.0..5.0, -5.0..5.0]) {
        const STEP: f64 = 1e-4;
        let tool = |[q1, q2, q3]: [f64; 3]| arm().forward([q1, q2, q3 - q2]);
        let at = |t: f64| tool(std::array::from_fn(|i| angles[i] + speeds[i] * t + accelerations[i] * t * t / 2.0));
        let mut force: [f64; 3] = std::array::from_fn(|i| 2.0 * (at(STEP)[i] - 2.0 * at(0.0)[i] + at(-STEP)[i]) / (STEP * STEP));
        force[2] += 2.0 * 9.81;
        let expected = std::array::from_fn(|motor| {
            let nudged = |by: f64| tool(std::array::from_fn(|i| angles[i] + if i == motor { by } else { 0.0 }));
            (0..3).map(|i| force[i] * (nudged(STEP)[i] - nudged(-STEP)[i]) / (2.0 * STEP)).sum()
        });

        let masses = Masses { turret_kg_m2: 0.0, links_kg: [0.0; 8], payload_kg: 2.0 };
        let terms = Dynamics::new(&arm(), &LINKAGE, &masses, 9.81).terms(angles, speeds);
        let inertial = |row: [f64; 3]| (0..3).map(|i| row[i] * accelerations[i]).sum::<f64>();
        assert_near(std::array::from_fn(|i| inertial(terms.mass_kg_m2[i]) + terms.bias_nm[i]), expected, 1e-5);
    }
}
