//! The housing against reference values and closed forms.

mod common;

use common::{assert_near, millimetres};
use twinbench_mechanics::housing::{Housing, RollerLoad, State};

#[test]
fn a_step_gives_the_reference_response() {
    let housing = Housing::new(1.0, 0.3, 2000.0).unwrap();
    let start = housing.response(|_| 13.94, 0.1, 1e-6).unwrap();
    let peak = (0..start.len())
        .max_by(|&a, &b| start[a].displacement_m.total_cmp(&start[b].displacement_m))
        .unwrap();
    assert_near(
        [start[peak].displacement_m * 1e3, peak as f64 * 1e-6],
        [13.880_290, 0.086_036],
        1e-6,
    );
    assert_near([start[0].acceleration_m_s2], [13.94 / 1.5], 1e-12);
    let end = (0..2000).fold(State::default(), |state, _| housing.step(state, 13.94, 5e-4));
    assert_near(millimetres([end.displacement_m]), [4.609_362], 1e-6);
}

#[test]
fn the_published_values_are_lightly_damped_and_settle_within_seven_millimetres() {
    let ratio = |b, k| Housing::new(1.0, b, k).unwrap().damping_ratio();
    assert_eq!(millimetres([ratio(0.2, 4000.0), ratio(0.4, 2000.0)]).map(f64::round), [1.0, 4.0]);
    let housing = Housing::new(1.0, 0.4, 2000.0).unwrap();
    let settled = housing.response(|_| 13.94, 120.0, 1.0).unwrap()[120];
    assert_near(
        [settled.displacement_m * 1e3, housing.natural_frequency_hz()],
        [6.97, 5.811_517],
        1e-5,
    );
}

#[test]
fn a_ramp_without_damping_follows_its_closed_form() {
    let end =
        Housing::new(1.0, 0.0, 150.0).unwrap().response(|t| 150.0 * t, 1.0, 1e-3).unwrap()[1000];
    let (sin, cos) = 10f64.sin_cos();
    assert_near(
        [end.displacement_m, end.speed_m_s, end.acceleration_m_s2],
        [1.0 - sin / 10.0, 1.0 - cos, 10.0 * sin],
        1e-7,
    );
}

#[test]
fn the_roller_load_matches_a_sum_by_hand() {
    let load = RollerLoad {
        roller_kg: 0.02,
        roller_radius_m: 0.01,
        bud_radius_m: 0.012,
        bud_weight_n: 0.02,
        suction_n: 0.98,
        cone_angle_rad: 0.25f64.atan(),
        friction_angle_rad: 0.8f64.atan(),
        housing_radius_m: 0.05,
    };
    // 6 · 1e-6 · 100 + 0.002 · 1 · 0.2
    assert_near([load.moment_nm(100.0), load.housing_force_n(100.0)], [0.001, 0.02], 1e-12);
}
