//! Gauge figures against closed forms.

mod common;

use common::{Coverage, Random, assert_near, assert_within};
use twinbench_analysis::Error;
use twinbench_analysis::calibration::{
    Calibration, Class, Direction, Options, Point, Zero, calibrate, indication_error,
    load_from_reading, local_gravity_m_s2, noise_under_load, repeats,
};

/// From no load to 1 in quarters, and back. `reading` is told whether the load is falling.
fn cycle(mut reading: impl FnMut(f64, bool) -> f64) -> Vec<Point> {
    let loads = [0.0, 0.25, 0.5, 0.75, 1.0, 0.75, 0.5, 0.25, 0.0];
    loads.iter().enumerate().map(|(k, &load)| Point::new(load, reading(load, k > 4))).collect()
}

/// One at half load, and zero at both ends.
fn bow(load: f64) -> f64 {
    4.0 * load * (1.0 - load)
}

/// A full scale of 1000, bowed by 0.4 %, with 0.3 % of hysteresis.
fn gauge(load: f64, falling: bool) -> f64 {
    50.0 + 1000.0 * load + (4.0 + 3.0 * f64::from(falling)) * bow(load)
}

fn fit(points: &[Point], degree: usize) -> Calibration {
    let mut options = Options::default();
    options.degree = degree;
    calibrate(points, &options).unwrap()
}

#[test]
fn a_cubic_is_recovered_under_large_loads_of_both_signs() {
    let truth = [3.0, -2e-3, 4e-11, -5e-18];
    let reading = |x: f64| truth.iter().rfold(0.0, |sum, factor| sum * x + factor);
    let points: Vec<Point> =
        (-4..=6).map(|k| f64::from(k) * 5e5).map(|x| Point::new(x, reading(x))).collect();
    let found = fit(&points, 3);
    for (found, truth) in found.coefficients().iter().zip(truth) {
        assert!((found / truth - 1.0).abs() < 1e-10);
    }
    for Point { load, reading, .. } in points {
        assert!((found.reading_at(load) - reading).abs() < 1e-9);
        assert!((load_from_reading(&truth, reading).unwrap() - load).abs() < 1e-8);
    }
}

#[test]
fn a_line_has_the_standard_errors_of_a_regression() {
    let points = [(0.0, 0.0), (1.0, 2.0), (2.0, 1.0), (3.0, 3.0)].map(|(x, y)| Point::new(x, y));
    let found = fit(&points, 1);
    assert_near(&found.sensitivity, 0.8, 1e-14);
    assert_near(&found.offset, 0.3, 1e-14);
    assert_near(&found.residual_sd, 0.9f64.sqrt(), 1e-14);
    assert!((found.sensitivity.sd().unwrap() - f64::sqrt(0.9 / 5.0)).abs() < 1e-14);
}

#[test]
fn data_sheet_figures_of_a_bowed_gauge_whatever_the_signs() {
    for (load_sign, reading_sign) in [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0)] {
        let flip = |p: &Point| Point::new(load_sign * p.load, reading_sign * p.reading);
        let found = fit(&cycle(gauge).iter().map(flip).collect::<Vec<_>>(), 1);
        // The bow is 0, 3, 4, 3, 0. Its mean is 2, and its slope through zero 5/1.875.
        assert_near(&found.nonlinearity, 0.2, 1e-12);
        assert_near(&found.nonlinearity_end_point, 0.4, 1e-12);
        assert_near(&found.nonlinearity_through_zero, 0.5 / 1.875, 1e-12);
        assert_near(&found.hysteresis, 0.3, 1e-12);
        assert_near(&found.combined_error, 0.7, 1e-12);
        assert_near(&found.zero_return, 0.0, 1e-12);
        assert_eq!(found.repeatability.value(), None);
        assert_eq!(found.points[6].direction, Some(Direction::Falling));
    }
}

#[test]
fn a_second_cycle_shows_repeatability_and_a_set_shows_in_the_zero() {
    let again = cycle(|load, falling| gauge(load, falling) + 1.5 * bow(load));
    assert_near(&fit(&[cycle(gauge), again].concat(), 1).repeatability, 0.15, 1e-12);
    let set = cycle(|load, falling| 1000.0 * load - 2.0 * f64::from(falling));
    assert_near(&fit(&set, 1).zero_return, -0.2, 1e-12);
}

#[test]
fn intervals_hold_the_truth() {
    let (mut random, mut coverage) = (Random::new(0), Coverage::default());
    for trial in 0..600 {
        let mut options = Options::default();
        let tolerance = if trial % 2 == 0 { 0.001 } else { 0.0 };
        (options.degree, options.weight_tolerance) = (2, tolerance);
        let weights = 1.0 + random.between(-tolerance, tolerance);
        let mut read =
            |load, falling| weights * (gauge(load, falling) - 50.0) + 0.1 * random.normal();
        let points = [0; 3].map(|_| cycle(&mut read)).concat();
        let points: Vec<Point> = points.iter().map(|p| p.with_standard_error(0.1)).collect();
        let found = calibrate(&points, &options).unwrap();
        // Both directions together have the mean of their bows, 5.5.
        coverage.count("sensitivity", &found.sensitivity, 1022.0);
        coverage.count("offset", &found.offset, 0.0);
        coverage.count("nonlinearity", &found.nonlinearity, 0.2);
        coverage.count("end point", &found.nonlinearity_end_point, 0.4);
        coverage.count("hysteresis", &found.hysteresis, 0.3);
        coverage.count("zero return", &found.zero_return, 0.0);
    }
    coverage.assert_between(0.92, 0.98);
}

/// The six series of ISO 376, each with its own gain. Falling readings are 0.12 % high.
fn iso_series(gains: [f64; 4], last_zero: f64) -> Vec<Point> {
    let mut points = Vec::new();
    for (series, gain) in (0..).zip(gains) {
        let point = |load: u32, factor: f64| {
            Point::new(f64::from(load), 7.0 + 100.0 * factor * f64::from(load)).in_series(series)
        };
        points.extend((0..=10).map(|load| point(load, gain)));
        if series >= 2 {
            points.extend((1..10).rev().map(|load| point(load, 1.0012 * gain)));
            points.push(Point::new(0.0, 7.0 + last_zero).in_series(series));
        }
    }
    points
}

#[test]
fn relative_errors_and_class_follow_the_table() {
    let points = iso_series([1.0, 1.0002, 1.0002, 0.9998], 0.1);
    let found = fit(&points, 1).iso376.unwrap();
    assert_eq!((found.loads.len(), found.class), (10, Some(Class::Half)));
    assert!((found.zero_percent.unwrap() - 0.01).abs() < 1e-9);
    for load in &found.loads[..9] {
        assert!((load.reproducibility_percent - 0.04).abs() < 1e-9);
        assert!((load.repeatability_percent - 0.02 / 1.0001).abs() < 1e-9);
        assert!((load.reversibility_percent.unwrap() - 0.12).abs() < 1e-9);
        assert!(load.interpolation_percent.abs() < 1e-9);
    }
    // The largest load is never approached from above, so reversibility does not spoil it.
    assert_eq!(found.loads[9].class, Some(Class::DoubleZero));

    let mut options = Options::default();
    options.resolution = 0.25;
    let coarse = calibrate(&points, &options).unwrap().iso376.unwrap();
    let classes: Vec<_> = coarse.loads[..3].iter().map(|load| load.range_class).collect();
    assert_eq!(classes, [None, Some(Class::Two), Some(Class::One)]);
    assert_eq!(fit(&iso_series([1.0, 1.0, 1.005, 1.0], 0.0), 1).iso376.unwrap().class, None);
    assert_eq!(fit(&cycle(gauge), 1).iso376, None);
}

#[test]
fn the_inverse_stays_on_the_branch_through_no_load() {
    // x − x²/4 turns at a load of 2, and 3x − x³ at ±1.
    assert!((load_from_reading(&[0.0, 1.0, -0.25], 0.75).unwrap() - 1.0).abs() < 1e-14);
    assert!((load_from_reading(&[0.0, 1.0, -0.25], -24.0).unwrap() + 8.0).abs() < 1e-14);
    assert!((load_from_reading(&[0.0, 3.0, 0.0, -1.0], -1.375).unwrap() + 0.5).abs() < 1e-14);
    assert_eq!(load_from_reading(&[5.0, -2.0], 1.0), Ok(2.0));
    assert!(matches!(load_from_reading(&[0.0, 3.0, 0.0, -1.0], 2.1), Err(Error::NoSolution(_))));
    assert!(matches!(load_from_reading(&[1.0, 0.0], 1.0), Err(Error::Setting { .. })));
}

#[test]
fn as_found_and_as_left() {
    let points = cycle(|load, _| 30.0 + 1020.0 * load + 4.0 * bow(load));
    let mut options = Options::default();
    options.weight_tolerance = 1e-3;
    let error = |curve: &[f64], zero| indication_error(&points, curve, zero, &options).unwrap();
    assert_near(&error(&[0.0, 1000.0], Zero::Offset), 5.0, 1e-12);
    assert_near(&error(&[0.0, 1000.0], Zero::Tared), 2.0, 1e-12);
    let as_left = error(&fit(&points, 2).coefficients(), Zero::Offset);
    assert_near(&as_left, 0.0, 1e-12);
    assert!((as_left.half_width_95().unwrap() - 0.095).abs() < 1e-4);
    assert_eq!(error(&[0.0, 1000.0, -500.0], Zero::Offset).value(), None);
}

#[test]
fn the_as_found_interval_holds_the_truth() {
    let (mut random, mut coverage) = (Random::new(1), Coverage::default());
    for _ in 0..500 {
        let points = cycle(|load, _| 1020.0 * load + 0.5 * random.normal());
        let points: Vec<Point> = points.iter().map(|p| p.with_standard_error(0.5)).collect();
        for (name, zero) in [("offset", Zero::Offset), ("tared", Zero::Tared)] {
            let found = indication_error(&points, &[0.0, 1000.0], zero, &Options::default());
            coverage.count(name, &found.unwrap(), 2.0);
        }
    }
    coverage.assert_between(0.92, 0.98);
}

#[test]
fn too_few_loads_are_refused() {
    let points = [(0.0, 1.0), (1.0, 2.0), (1.0, 2.1)].map(|(x, y)| Point::new(x, y));
    let mut options = Options::default();
    assert_within(&calibrate(&points, &options).unwrap().sensitivity, 1.05, 1e-14);
    options.degree = 2;
    let expected = Error::TooFew { what: "different loads", found: 2, needed: 3 };
    assert_eq!(calibrate(&points, &options), Err(expected));
}

#[test]
fn gravity_matches_the_reference_ellipsoid() {
    // GRS 80 at the equator, at 45° and at the poles.
    for (latitude_deg, expected) in [(0.0, 9.780_326_8), (45.0, 9.806_199_2), (-90.0, 9.832_186_4)]
    {
        let found = local_gravity_m_s2(f64::to_radians(latitude_deg), 0.0).unwrap();
        assert!((found - expected).abs() < 2e-6);
    }
    let by_inverse_square = 9.780_326_8 * (6378.0 / 6379.0) * (6378.0 / 6379.0);
    assert!((local_gravity_m_s2(0.0, 1000.0).unwrap() - by_inverse_square).abs() < 5e-5);
    assert!(local_gravity_m_s2(45.0, 0.0).is_err());
}

fn numbered(series: impl IntoIterator<Item = Vec<Point>>) -> Vec<Point> {
    let number = |(points, series): (Vec<Point>, u32)| {
        points.into_iter().map(move |point| point.in_series(series))
    };
    series.into_iter().zip(1..).flat_map(number).collect()
}

#[test]
fn each_sign_has_its_own_sensitivity_and_zero_return() {
    let pulled = cycle(|load, _| 1000.0 * load);
    let pushed = cycle(|load, _| -1100.0 * load);
    let mut points =
        numbered([pulled, pushed.iter().map(|p| Point::new(-p.load, p.reading)).collect()]);
    let found = repeats(&points, &Options::default()).unwrap();
    assert_within(&found.cycles[0].sensitivity, 1000.0, 1e-12);
    assert_within(&found.cycles[1].sensitivity, 1100.0, 1e-12);

    // Each keeps a set the way that it was loaded, and the mean shows none.
    points[8].reading += 2.0;
    points[17].reading -= 2.0;
    assert_near(&fit(&points, 1).zero_return, 0.0, 1e-12);
    let found = repeats(&points, &Options::default()).unwrap();
    assert_near(&found.cycles[0].zero_return, 0.2, 1e-12);
    assert_near(&found.cycles[1].zero_return, -0.2, 1e-12);
}

#[test]
fn a_series_that_changes_is_found_and_the_placing_of_weights_is_not() {
    let worn = |load, falling| gauge(load, falling) + 6.0 * f64::from(falling) * bow(load);
    let points = numbered([cycle(gauge), cycle(gauge), cycle(worn)]);
    let found = repeats(&points, &Options::default()).unwrap();
    assert_near(&found.cycles[2].hysteresis, 0.9, 1e-12);
    assert_near(&found.rounds[2].combined_error, 1.3, 1e-12);
    let change = found.change.unwrap();
    assert!(change.cycle == 2 && change.load == 0.5 && (change.percent - 0.6).abs() < 1e-12);

    let mut random = Random::new(2);
    let alarms = (0..1000).filter(|_| {
        let mut read = |load, falling| gauge(load, falling) + 3.0 * load * random.normal();
        let points = numbered([0; 3].map(|_| cycle(&mut read)));
        repeats(&points, &Options::default()).unwrap().change.is_some()
    });
    assert!(alarms.count() <= 5);
}

#[test]
fn noise_under_load_is_not_swing_or_creep() {
    let (mut random, mut coverage) = (Random::new(3), Coverage::default());
    for _ in 0..500 {
        let swing = |time_s: f64| 20.0 * (std::f64::consts::TAU * 2.0 * time_s).sin();
        let times_s = (0..160).map(|k| f64::from(k) / 80.0);
        let readings: Vec<f64> = times_s.map(|t| swing(t) + 30.0 * t + random.normal()).collect();
        coverage.count("noise", &noise_under_load(&[&readings], 14.2, 80.0), 1.0);
    }
    coverage.assert_between(0.92, 0.98);
}
