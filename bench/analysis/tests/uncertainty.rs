//! Intervals against statistical tables and closed forms.

mod common;

use common::assert_near;
use twinbench_analysis::uncertainty::{Contribution, Estimate};

fn half_width(lines: impl IntoIterator<Item = Contribution>) -> f64 {
    lines.into_iter().fold(Estimate::new(0.0), Estimate::with).half_width_95().unwrap()
}

#[test]
fn one_normal_line_gives_students_factor() {
    let table =
        [(1.0, 12.7062), (2.0, 4.3027), (5.0, 2.5706), (30.0, 2.0423), (f64::INFINITY, 1.96)];
    for (dof, factor) in table {
        let found = half_width([Contribution::normal("scatter", 0.5, dof)]);
        assert!((found / 0.5 - factor).abs() < 1e-4, "{dof}: {found}");
    }
}

#[test]
fn normal_lines_pool_their_degrees_of_freedom() {
    // Two equal variances with five degrees each have ten, whose factor is 2.2281.
    let found = half_width(["a", "b"].map(|name| Contribution::normal(name, 1.0, 5.0)));
    assert!((found / 2f64.sqrt() - 2.2281).abs() < 1e-4);
}

#[test]
fn tolerances_are_convolved() {
    let of = |tolerances: &[f64]| {
        half_width(tolerances.iter().map(|&width| Contribution::rectangular("gain", width)))
    };
    assert!((of(&[3.0]) - 2.85).abs() < 1e-3);
    // Two make a trapezoid, whose tails beyond x hold (a + b − x)² / 4ab.
    assert!((of(&[1.0, 1.0]) - (2.0 - 0.2f64.sqrt())).abs() < 1e-3);
    assert!((of(&[1.0, 0.25]) - (1.25 - 0.05f64.sqrt())).abs() < 1e-3);
}

#[test]
fn a_tolerance_with_scatter_leaves_five_percent_outside() {
    let lines =
        [Contribution::normal("a", 1.0, f64::INFINITY), Contribution::rectangular("b", 3.0)];
    let limit = half_width(lines);
    let beyond = |k: u32| libm::erfc((limit - 3.0 + 0.006 * (f64::from(k) + 0.5)) / 2f64.sqrt());
    assert!(((0..1000).map(beyond).sum::<f64>() / 1000.0 - 0.05).abs() < 1e-4);
}

#[test]
fn repeats_give_a_mean_and_a_standard_deviation() {
    let repeats = [1.0, 2.0, 3.0, 4.0, 5.0];
    let mean = Estimate::mean_of(&repeats);
    assert_near(&mean, 3.0, 0.0);
    assert!((mean.half_width_95().unwrap() - 2.7764 * 0.5f64.sqrt()).abs() < 1e-4);
    assert_near(&Estimate::sd_of(&repeats), 2.5f64.sqrt(), 1e-15);
    assert_eq!((Estimate::mean_of(&[1.0]).value(), Estimate::sd_of(&[1.0]).value()), (None, None));
}

#[test]
fn a_change_of_unit_carries_the_budget() {
    let volts = Estimate::new(2.0).with(Contribution::normal("scatter", 0.3, 4.0)).with_note("hot");
    let moved = volts.scaled(-10.0).shifted(1.0);
    assert_eq!((moved.value(), moved.sd(), moved.note()), (Some(-19.0), Some(3.0), Some("hot")));
}

#[test]
fn nothing_infinite_gets_out() {
    let unbounded = Estimate::new(1.0).with(Contribution::normal("scatter", f64::NAN, 3.0));
    for estimate in [Estimate::new(f64::NAN), Estimate::new(1e300).scaled(1e300), unbounded] {
        assert_eq!((estimate.value(), estimate.sd(), estimate.half_width_95()), (None, None, None));
        assert!(estimate.note().is_some());
    }
}
