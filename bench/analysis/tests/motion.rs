//! Positioning, pose and step figures against arithmetic and closed forms.

mod common;

use std::f64::consts::PI;

use common::{Coverage, Random, assert_near, assert_within, even_times};
use twinbench_analysis::motion::{Options, StepResponse, Visit, pose, positioning, step_response};

/// Target, direction, mean deviation and standard deviation.
const CELLS: [(f64, bool, f64, f64); 4] = [
    (0.0, true, 0.1, 0.01),
    (0.0, false, 0.4, 0.02),
    (10.0, true, -0.2, 0.05),
    (10.0, false, -0.3, 0.03),
];

fn visits(spread: &[f64]) -> Vec<Visit> {
    let round = |z: f64| CELLS.map(|(at, up, mean, sd)| Visit::new(at, at + mean + z * sd, up));
    spread.iter().copied().flat_map(round).collect()
}

#[test]
fn positioning_follows_the_formulas() {
    let found = positioning(&visits(&[-1.0, 0.0, 1.0]), &Options::default()).unwrap();
    for (estimate, expected) in [
        (&found.reversal, 0.3),
        (&found.mean_reversal, (-0.3 + 0.1) / 2.0),
        (&found.repeatability, 0.02 + 0.04 + 0.3),
        (&found.systematic_error, 0.4 + 0.3),
        (&found.mean_two_way_error, 0.25 + 0.25),
        (&found.accuracy, 0.44 + 0.36),
        (&found.forward.accuracy, 0.12 + 0.3),
        (&found.forward.repeatability, 0.2),
        (&found.backward.repeatability, 0.12),
        (&found.backward.systematic_error, 0.7),
    ] {
        assert_near(estimate, expected, 1e-12);
    }
    let last = found.targets[1].backward.unwrap();
    assert_eq!((found.targets.len(), found.targets[1].position, last.visits), (2, 10.0, 3));
    assert!((last.mean + 0.3).abs() < 1e-12 && (last.sd.unwrap() - 0.03).abs() < 1e-12);
}

#[test]
fn one_direction_or_one_visit_leaves_notes() {
    let mut forward = visits(&[-1.0, 0.0, 1.0]);
    forward.retain(|visit| visit.forward);
    let found = positioning(&forward, &Options::default()).unwrap();
    assert_near(&found.forward.repeatability, 0.2, 1e-12);
    for missing in [found.reversal, found.accuracy, found.backward.accuracy] {
        assert!(missing.value().is_none() && missing.note().unwrap().contains("both directions"));
    }
    let found = positioning(&visits(&[0.0]), &Options::default()).unwrap();
    assert_near(&found.reversal, 0.3, 1e-12);
    assert!(found.reversal.note().unwrap().contains("leaves out the scatter"));
    for missing in [found.accuracy, found.repeatability] {
        assert!(missing.value().is_none() && missing.note().unwrap().contains("twice"));
    }
}

#[test]
fn positioning_intervals_hold_the_truth() {
    let (mut random, mut coverage) = (Random::new(3), Coverage::default());
    let (sd, backlash, pitch_error) = (0.01, 0.03, 0.01);
    for _ in 0..300 {
        let visit = |k: u32| {
            let (at, up) = (f64::from(k % 5), k.is_multiple_of(2));
            let error = pitch_error * at - backlash * f64::from(up) + sd * random.normal();
            Visit::new(at, at + error, up)
        };
        let found = positioning(&(0..50).map(visit).collect::<Vec<_>>(), &Options::default());
        let (found, systematic) = (found.unwrap(), 4.0 * pitch_error + backlash);
        coverage.count("B", &found.reversal, backlash);
        coverage.count("mean B", &found.mean_reversal, -backlash);
        coverage.count("E", &found.systematic_error, systematic);
        coverage.count("A", &found.accuracy, systematic + 4.0 * sd);
        coverage.count("R", &found.repeatability, backlash + 4.0 * sd);
        coverage.count("R up", &found.forward.repeatability, 4.0 * sd);
    }
    coverage.assert_between(0.92, 1.0);
}

#[test]
fn pose_follows_the_formulas() {
    let attained = [[5.0, 6.0, 3.0], [3.0, 6.0, 3.0], [4.0, 6.0, 6.0], [4.0, 6.0, 0.0]];
    let found = pose([1.0, 2.0, 3.0], &attained, &Options::default()).unwrap();
    assert_near(&found.accuracy, 5.0, 1e-12);
    // The distances from the centre are 1, 1, 3 and 3.
    assert_near(&found.repeatability, 2.0 + 3.0 * f64::sqrt(4.0 / 3.0), 1e-12);
    let once = pose([0.0; 3], &attained[..1], &Options::default()).unwrap();
    assert!(once.accuracy.note().is_some() && once.repeatability.value().is_none());
}

#[test]
fn pose_intervals_hold_the_truth() {
    let (mut random, mut coverage) = (Random::new(4), Coverage::default());
    // Distances in a normal cloud follow Maxwell's distribution.
    let repeatability = (8.0 / PI).sqrt() + 3.0 * (3.0 - 8.0 / PI).sqrt();
    for _ in 0..500 {
        let attained = [0; 30].map(|_| [2.0, 0.0, 0.0].map(|centre| centre + random.normal()));
        let found = pose([0.0; 3], &attained, &Options::default()).unwrap();
        coverage.count("AP", &found.accuracy, 2.0);
        coverage.count("RP", &found.repeatability, repeatability);
    }
    coverage.assert_between(0.92, 0.98);
}

/// A step from 3 down to 1, logged from 0.1 s before it.
fn step(repeats: usize, options: &Options, mut share: impl FnMut(f64) -> f64) -> StepResponse {
    let time_s: Vec<f64> = even_times(1101, 1e-3).iter().map(|t| t - 0.1).collect();
    let logs: Vec<Vec<f64>> = (0..repeats)
        .map(|_| time_s.iter().map(|t| 3.0 - 2.0 * share(t.max(0.0))).collect())
        .collect();
    let positions: Vec<&[f64]> = logs.iter().map(Vec::as_slice).collect();
    step_response(&time_s, &positions, 3.0, 1.0, 0.02, options).unwrap()
}

fn first_order(time_s: f64) -> f64 {
    1.0 - libm::exp(-time_s / 0.04)
}

/// A damping ratio of 0.6 at 25 rad/s.
fn second_order(time_s: f64) -> f64 {
    1.0 - libm::exp(-15.0 * time_s) * (libm::cos(20.0 * time_s) + 0.75 * libm::sin(20.0 * time_s))
}

#[test]
fn steps_match_their_closed_forms() {
    let mut options = Options::default();
    options.tolerance = 2e-4;
    let found = step(1, &options, first_order);
    assert_within(&found.rise_time, 0.04 * libm::log(9.0), 1e-4);
    assert_within(&found.settling_time, 0.04 * libm::log(50.0), 1e-4);
    assert_near(&found.overshoot, 0.0, 0.0);
    // The tolerance is 1e-4 of the step, and the band's edge is crossed at 0.02/τ.
    let expected_s = 1e-4 / (0.02 / 0.04) / 3f64.sqrt();
    assert!((found.settling_time.sd().unwrap() / expected_s - 1.0).abs() < 0.03);

    let found = step(2, &options, second_order);
    assert_within(&found.overshoot, 100.0 * libm::exp(-0.75 * PI), 1e-4);
    assert_near(&found.steady_error, 0.0, 1e-5);
}

#[test]
fn a_step_that_falls_short_or_rings_on_has_no_times() {
    let short = step(1, &Options::default(), |t| 0.8 * first_order(t));
    assert_near(&short.steady_error, 0.4, 1e-9);
    assert_eq!((short.rise_time.value(), short.settling_time.value()), (None, None));
    // This one passes through the target just as the log ends.
    let ringing = step(1, &Options::default(), |t| 1.0 - libm::cos(10.5 * PI * t));
    assert_eq!(ringing.settling_time.value(), None);
}

#[test]
fn step_intervals_hold_the_truth() {
    let mut random = Random::new(5);
    for repeats in [1, 4] {
        let mut coverage = Coverage::default();
        for _ in 0..100 {
            let found =
                step(repeats, &Options::default(), |t| first_order(t) + 5e-4 * random.normal());
            coverage.count("rise", &found.rise_time, 0.04 * libm::log(9.0));
            coverage.count("settling", &found.settling_time, 0.04 * libm::log(50.0));
            coverage.count("overshoot", &found.overshoot, 0.0);
            coverage.count("steady", &found.steady_error, 0.0);
        }
        coverage.assert_between(0.88, 1.0);
    }
}
