//! Ring-downs of known oscillators.

mod common;

use std::f64::consts::TAU;

use common::{Coverage, Random, assert_within};
use twinbench_analysis::vibration::ring_down;

/// The acceleration of a mass let go at `start_s`, as a share of its first value.
fn released(frequency_hz: f64, ratio: f64, start_s: f64, time_s: f64) -> f64 {
    let (angle, rest) = (TAU * frequency_hz * (time_s - start_s), (1.0 - ratio * ratio).sqrt());
    if angle < 0.0 {
        0.0
    } else {
        (-ratio * angle).exp() * ((rest * angle).cos() - ratio / rest * (rest * angle).sin())
    }
}

#[test]
fn a_clean_decay_is_recovered_from_uneven_samples_after_a_rest() {
    let mut random = Random::new(1);
    let time_s: Vec<f64> =
        (0..3000).map(|k| 1e-3 * (f64::from(k) + random.between(-0.3, 0.3))).collect();
    for (frequency_hz, ratio) in
        [(5.81, 0.001), (5.81, 0.3), (180.0, 0.3), (300.0, 0.002), (0.9, 0.05)]
    {
        let signal: Vec<f64> =
            time_s.iter().map(|&t| 9.81 + 4.0 * released(frequency_hz, ratio, 0.2, t)).collect();
        let found = ring_down(&time_s, &signal).unwrap();
        assert_within(&found.frequency_hz, frequency_hz, 1e-7);
        assert_within(
            &found.damped_frequency_hz,
            frequency_hz * (1.0 - ratio * ratio).sqrt(),
            1e-7,
        );
        assert_within(&found.damping_ratio, ratio, 1e-6);
        assert!((found.first_row..3000).all(|row| (found.fitted[row] - signal[row]).abs() < 1e-6));
    }
}

#[test]
fn intervals_hold_the_truth_through_noise_and_quantisation() {
    let mut random = Random::new(2);
    let time_s: Vec<f64> = (0..1500).map(|k| 2e-3 * f64::from(k)).collect();
    for (noise, step, most) in [(0.03, 0.01, 0.99), (0.002, 0.01, 1.0)] {
        let mut coverage = Coverage::default();
        for _ in 0..150 {
            let (frequency_hz, ratio) =
                (random.between(4.0, 30.0), 0.001 * 300f64.powf(random.between(0.0, 1.0)));
            let offset = random.between(-2.0, 2.0);
            let read = |&t: &f64| {
                ((offset + released(frequency_hz, ratio, 0.0, t) + noise * random.normal()) / step)
                    .round()
                    * step
            };
            let found = ring_down(&time_s, &time_s.iter().map(read).collect::<Vec<_>>()).unwrap();
            assert_within(&found.damping_ratio, ratio, 0.25);
            coverage.count("frequency", &found.frequency_hz, frequency_hz);
            coverage.count("damping", &found.damping_ratio, ratio);
        }
        coverage.assert_between(0.9, most);
    }
}

#[test]
fn records_without_an_oscillation_are_refused() {
    let mut random = Random::new(3);
    let time_s: Vec<f64> = (0..500).map(f64::from).collect();
    let noise: Vec<f64> = time_s.iter().map(|_| random.normal()).collect();
    let shapes: [fn(f64) -> f64; 5] =
        [|_| 1.0, |t| t, |t| (-t / 40.0).exp(), |_| f64::NAN, |t| f64::from(t == 7.0)];
    for shape in shapes {
        let found = ring_down(&time_s, &time_s.iter().map(|&t| shape(t)).collect::<Vec<_>>());
        assert!(found.is_err(), "{:?}", found.map(|found| found.damping_ratio));
    }
    assert!(
        ring_down(&time_s, &noise).is_err()
            && ring_down(&time_s, &noise[1..]).is_err()
            && ring_down(&[], &[]).is_err()
    );
}
