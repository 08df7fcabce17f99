//! The published machines, and comparisons.

#![allow(dead_code, reason = "each test program uses its own part")]

use std::array::from_fn;

use proptest::test_runner::{Config, RngSeed};
use twinbench_mechanics::chain::{Chain, Convention, Joint, Kind};
use twinbench_mechanics::five_bar::{FiveBar, Masses};

pub const MASSES: Masses = Masses {
    driven_kg: [0.2, 0.25],
    distal_kg: [0.15, 0.1],
    payload_kg: 0.3,
    motors_kg_m2: [0.002, 0.003],
};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn radians<const N: usize>(degrees: [f64; N]) -> [f64; N] {
    degrees.map(f64::to_radians)
}

pub fn millimetres<const N: usize>(metres: [f64; N]) -> [f64; N] {
    metres.map(|value| value * 1e3)
}

pub fn near<const N: usize>(values: [f64; N], expected: [f64; N], tolerance: f64) -> bool {
    (0..N).all(|index| (values[index] - expected[index]).abs() < tolerance)
}

#[track_caller]
pub fn assert_near<const N: usize>(values: [f64; N], expected: [f64; N], tolerance: f64) {
    assert!(near(values, expected, tolerance), "{values:?} is not {expected:?}");
}

pub fn moved<const N: usize>(from: [f64; N], rates: [f64; N], time: f64) -> [f64; N] {
    from_fn(|i| from[i] + rates[i] * time)
}

pub fn times<const R: usize, const C: usize>(rows: [[f64; C]; R], x: [f64; C]) -> [f64; R] {
    rows.map(|row| (0..C).map(|i| row[i] * x[i]).sum())
}

/// The derivative at zero, by central differences.
pub fn rate<const N: usize>(at: impl Fn(f64) -> [f64; N]) -> [f64; N] {
    let (after, before) = (at(1e-6), at(-1e-6));
    from_fn(|i| (after[i] - before[i]) / 2e-6)
}

/// One step of fourth-order Runge–Kutta.
pub fn integrate<const N: usize>(
    y: [f64; N],
    step: f64,
    rates: impl Fn([f64; N]) -> [f64; N],
) -> [f64; N] {
    let k1 = rates(y);
    let k2 = rates(moved(y, k1, step / 2.0));
    let k3 = rates(moved(y, k2, step / 2.0));
    let k4 = rates(moved(y, k3, step));
    from_fn(|i| y[i] + step * (k1[i] + 2.0 * k2[i] + 2.0 * k3[i] + k4[i]) / 6.0)
}

/// The accelerations of two coupled joints with no torque.
pub fn unforced([[a, b], [c, d]]: [[f64; 2]; 2], [first, second]: [f64; 2]) -> [f64; 2] {
    [b * second - d * first, c * first - a * second].map(|value| value / (a * d - b * c))
}

pub fn five_bar(distal_m: f64) -> FiveBar {
    FiveBar::new([[-0.1, 0.0], [0.1, 0.0]], [0.2; 2], [distal_m; 2]).unwrap()
}

pub fn teat_cup() -> Chain {
    let slide = |alpha: f64, theta: f64, limits| Joint {
        kind: Kind::Prismatic,
        alpha_rad: alpha.to_radians(),
        a_m: 0.0,
        d_m: 0.0,
        theta_rad: theta.to_radians(),
        limits,
    };
    let turn = |alpha: f64, a_m, d_m, most: f64| Joint {
        kind: Kind::Revolute,
        alpha_rad: alpha.to_radians(),
        a_m,
        d_m,
        theta_rad: 0.0,
        limits: radians([-most, most]),
    };
    let joints = [
        slide(-90.0, 0.0, [0.0, 1.5]),
        slide(90.0, 90.0, [0.3, 1.5]),
        slide(90.0, 0.0, [0.0, 1.0]),
        turn(90.0, 0.0, 0.135, 175.0),
        turn(-90.0, 0.421, 0.0, 175.0),
        turn(0.0, 0.394, 0.0, 175.0),
        turn(0.0, 0.0, 0.092, 175.0),
        turn(-90.0, 0.0, 0.07, 175.0),
        turn(-90.0, 0.0, 0.0, 360.0),
    ];
    Chain::new(Convention::Modified, &joints).unwrap()
}
