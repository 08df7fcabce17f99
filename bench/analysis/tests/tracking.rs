//! Tracking errors against the geometry of circles and squares.

mod common;

use std::f64::consts::TAU;

use common::{Coverage, Random, assert_near, assert_within, even_times, value};
use twinbench_analysis::Error;
use twinbench_analysis::motion::{Options, Run, Tracking, tracking};

struct Log {
    time_s: Vec<f64>,
    target: Vec<Vec<f64>>,
    actual: Vec<Vec<f64>>,
}

impl Log {
    fn new<const N: usize>(
        time_s: Vec<f64>,
        target: impl Fn(f64) -> [f64; N],
        actual: impl FnMut(f64) -> [f64; N],
    ) -> Self {
        let columns = |rows: Vec<[f64; N]>| -> Vec<Vec<f64>> {
            (0..N).map(|axis| rows.iter().map(|row| row[axis]).collect()).collect()
        };
        let target = columns(time_s.iter().copied().map(target).collect());
        Self { target, actual: columns(time_s.iter().copied().map(actual).collect()), time_s }
    }

    fn run(&self) -> Run<'_> {
        Run::new(&self.time_s, &self.target, &self.actual)
    }
}

fn analyse(logs: &[Log]) -> Tracking {
    tracking(&logs.iter().map(Log::run).collect::<Vec<_>>(), &Options::default()).unwrap()
}

/// One lap each second.
fn circle(radius: f64, time_s: f64) -> [f64; 2] {
    [radius * libm::cos(TAU * time_s), radius * libm::sin(TAU * time_s)]
}

/// The unit square, one side each second, of which `stop_s` is spent at the corner.
fn square(stop_s: f64, time_s: f64) -> [f64; 2] {
    let side = |k: f64| ((time_s - k - stop_s) / (1.0 - stop_s)).clamp(0.0, 1.0);
    [side(0.0) - side(2.0), side(1.0) - side(3.0)]
}

#[test]
fn a_late_and_shrunken_circle_over_three_laps() {
    let lag_s = 0.0123;
    let found = analyse(&[Log::new(
        even_times(3000, 1e-3),
        |t| circle(1.0, t),
        |t| circle(0.99, t - lag_s),
    )]);
    let by_cosines = (1.0 + 0.99 * 0.99 - 2.0 * 0.99 * libm::cos(TAU * lag_s)).sqrt();
    assert_within(&found.rms_error, by_cosines, 1e-12);
    assert_within(&found.max_error, by_cosines, 1e-12);
    // Chords of 1/1000 of a lap fall 5e-6 inside the circle.
    assert_near(&found.path_accuracy, 0.01, 1e-5);
    assert_near(&found.lag, lag_s, 1e-6);
}

#[test]
fn lag_and_lead_do_not_count_round_corners_and_stops() {
    let mut random = Random::new(1);
    for (stop_s, lag_s) in [(0.0, 0.0377), (0.25, 0.3), (0.25, -0.02)] {
        // Uneven, but with a row at every corner.
        let uneven =
            (0..4500).map(|k| k as f64 + f64::from(k % 50 != 0) * random.between(0.0, 0.5));
        let time_s = uneven.map(|ms| ms * 1e-3).collect();
        let found =
            analyse(&[Log::new(time_s, |t| square(stop_s, t), |t| square(stop_s, t - lag_s))]);
        assert_near(&found.path_accuracy, 0.0, 1e-12);
        assert_near(&found.lag, lag_s, 1e-6);
        assert_within(&found.max_error, lag_s.abs() / (1.0 - stop_s), 1e-9);
    }
}

#[test]
fn lag_that_varies_does_not_count_either() {
    let late = |t: f64| square(0.0, t - 0.05 - 0.04 * libm::sin(5.0 * t));
    let found = analyse(&[Log::new(even_times(4200, 1e-3), |t| square(0.0, t), late)]);
    assert_near(&found.path_accuracy, 0.0, 1e-12);
}

#[test]
fn a_cut_corner_counts_by_its_depth() {
    // Blending two delays 0.1 apart cuts a corner diagonally, 0.025 from both sides at most.
    let blended = |t: f64| [0, 1].map(|k| 0.5 * (square(0.0, t)[k] + square(0.0, t - 0.1)[k]));
    let found = analyse(&[Log::new(even_times(4200, 1e-3), |t| square(0.0, t), blended)]);
    assert_near(&found.path_accuracy, 0.025, 1e-9);
}

#[test]
fn a_neighbouring_pass_does_not_hide_an_error() {
    // A helix that is followed one whole turn too high lies on its own next turn.
    let helix = |lift: f64, t: f64| [circle(1.0, t)[0], circle(1.0, t)[1], 0.01 * t + lift];
    let found = analyse(&[Log::new(even_times(5000, 1e-3), |t| helix(0.0, t), |t| helix(0.01, t))]);
    assert_within(&found.path_accuracy, 0.01, 1e-3);
}

#[test]
fn one_bad_row_in_a_long_run_is_seen() {
    let mut log = Log::new(even_times(50_000, 1e-3), |t| [t, 0.0], |t| [t - 0.01, 0.0]);
    log.actual[1][31_234] = 0.002;
    assert_near(&analyse(&[log]).path_accuracy, 0.002, 1e-12);
}

#[test]
fn repeats_are_averaged_before_the_distance_is_taken() {
    let log = |rows: usize, radius: f64| {
        Log::new(even_times(rows + 1, 1.0 / rows as f64), |t| circle(1.0, t), |t| circle(radius, t))
    };
    let found = analyse(&[log(1000, 1.03), log(1500, 0.99)]);
    assert_near(&found.path_accuracy, 0.01, 2e-5);
    assert_within(&found.max_error, 0.03, 1e-9);
    assert_within(&found.rms_error, f64::sqrt(0.5 * (0.03 * 0.03 + 0.01 * 0.01)), 1e-9);

    let half = Log::new(even_times(500, 1e-3), |t| circle(1.0, t), |t| circle(1.0, t));
    assert!(analyse(&[log(1000, 1.0), half]).path_accuracy.note().unwrap().contains("different"));
}

#[test]
fn one_axis_has_a_lag_but_no_path_accuracy() {
    let step = |t: f64| [f64::from(t > 0.9995)];
    let log = Log::new(even_times(3000, 1e-3), step, |t| step(t - 0.2));
    let mut options = Options::default();
    options.tolerance = 0.03;
    let found = tracking(&[log.run()], &options).unwrap();
    assert_near(&found.lag, 0.2, 1e-5);
    assert!(found.path_accuracy.value().is_none() && found.path_accuracy.note().is_some());
    assert_eq!(found.max_error.budget().last().unwrap().sd, 0.03 / 3f64.sqrt());
}

#[test]
fn a_target_at_rest_has_only_errors() {
    let found = analyse(&[Log::new(even_times(100, 1e-3), |_| [0.0; 2], |t| circle(0.5, t))]);
    assert_near(&found.rms_error, 0.5, 1e-12);
    assert_eq!((found.lag.value(), found.path_accuracy.value()), (None, None));
}

#[test]
fn intervals_allow_for_correlated_errors() {
    let (mut random, sd, lag_s) = (Random::new(2), 0.002, 0.001);
    let mut noisy = || {
        let mut noise = [0; 2].map(|_| sd * random.normal());
        let actual = |t: f64| {
            noise = noise.map(|last| 0.8 * last + 0.6 * sd * random.normal());
            [0, 1].map(|k| circle(0.98, t - lag_s)[k] + noise[k])
        };
        Log::new(even_times(1000, 1e-3), |t| circle(1.0, t), actual)
    };
    let rms = (1.0 + 0.98 * 0.98 - 1.96 * libm::cos(TAU * lag_s) + 2.0 * sd * sd).sqrt();
    for runs in [1, 4] {
        let (mut exact, mut cautious) = (Coverage::default(), Coverage::default());
        for _ in 0..200 {
            let found = analyse(&(0..runs).map(|_| noisy()).collect::<Vec<_>>());
            exact.count("rms", &found.rms_error, rms);
            exact.count("lag", &found.lag, lag_s);
            cautious.count("path", &found.path_accuracy, 0.02);
            assert!(value(&found.path_accuracy) < 0.02 + 6.0 * sd);
        }
        exact.assert_between(0.90, 0.99);
        cautious.assert_between(0.90, 1.0);
    }
}

#[test]
fn many_laps_in_one_run_are_not_taken_for_noise() {
    let log = Log::new(even_times(40_000, 1e-3), |t| circle(1.0, t), |t| circle(0.99, t - 0.01));
    let found = analyse(&[log]);
    for figure in [found.rms_error, found.max_error, found.path_accuracy, found.lag] {
        assert!(figure.half_width_95().unwrap() < 0.01 * value(&figure), "{figure:?}");
    }
}

#[test]
fn the_interval_of_a_path_that_only_jitters_reaches_zero() {
    let (mut random, mut coverage) = (Random::new(3), Coverage::default());
    for _ in 0..100 {
        let log = Log::new(even_times(1000, 1e-3), |t| [t, 0.0], |t| [t, 1e-4 * random.normal()]);
        coverage.count("path", &analyse(&[log]).path_accuracy, 0.0);
    }
    coverage.assert_between(0.92, 1.0);
}

#[test]
fn a_faulty_run_is_named() {
    let log = || Log::new(even_times(10, 1e-3), |t| [t], |t| [t]);
    let (good, mut bad) = (log(), log());
    bad.actual[0][4] = f64::NAN;
    let cause = Box::new(Error::NotANumber { column: "actual position", row: 4 });
    let found = tracking(&[good.run(), bad.run()], &Options::default());
    assert_eq!(found, Err(Error::InRecording { recording: 1, cause }));
}
