//! Streams of gauge readings: plateaus, glitches, creep and settling.

mod common;

use std::f64::consts::TAU;

use common::{Coverage, Random, assert_near, assert_within, even_times};
use twinbench_analysis::calibration::{Settling, SettlingRule, creep, glitches, plateau};

const PERIOD_S: f64 = 0.0125;

fn stream(rows: usize, reading: impl FnMut(f64) -> f64) -> (Vec<f64>, Vec<f64>) {
    let time_s = even_times(rows, PERIOD_S);
    let readings = time_s.iter().copied().map(reading).collect();
    (time_s, readings)
}

#[test]
fn a_plateau_has_its_mean_noise_and_drift_despite_glitches() {
    let mut random = Random::new(0);
    let (time_s, mut readings) = stream(801, |t| 1000.0 + 2.0 * (t - 5.0) + 3.0 * random.normal());
    for (row, glitch) in [(0, -1.0), (400, 8_388_607.0), (401, 8_388_607.0), (800, 0.0)] {
        readings[row] = glitch;
    }
    let found = plateau(&time_s, &readings).unwrap();
    assert_eq!(found.glitches, [0, 400, 401, 800]);
    assert_near(&found.mean, 1000.0, 0.4);
    assert_within(&found.noise, 3.0, 0.1);
    assert_near(&found.drift_per_s, 2.0, 0.15);
}

#[test]
fn steps_flicker_and_noise_are_not_glitches() {
    let mut random = Random::new(1);
    let step = stream(200, |t| 1e4 * f64::from(t > 1.0) + random.normal()).1;
    let flicker = stream(200, |_| f64::from(random.normal() > 2.0)).1;
    for readings in [step, flicker, vec![5.0; 50]] {
        assert_eq!(glitches(&readings), []);
    }
    assert_eq!(glitches(&[1.0, 1.1, f64::NAN, 0.9, 1.0]), [2]);
}

#[test]
fn intervals_hold_the_truth_in_white_and_filtered_noise() {
    let mut random = Random::new(2);
    for memory in [0.0, 0.8] {
        let mut coverage = Coverage::default();
        for _ in 0..500 {
            let mut noise = 0.0;
            let (time_s, readings) = stream(800, |_| {
                noise = memory * noise + random.normal();
                noise
            });
            let found = plateau(&time_s, &readings).unwrap();
            coverage.count("mean", &found.mean, 0.0);
            coverage.count("drift", &found.drift_per_s, 0.0);
            coverage.count("noise", &found.noise, 1.0 / f64::sqrt(1.0 - memory * memory));
            coverage.count("creep", &creep(&time_s, &readings, 4.0, 100.0).unwrap(), 0.0);
        }
        coverage.assert_between(0.92, 0.98);
    }
}

#[test]
fn creep_runs_between_the_means_of_two_windows() {
    let (time_s, mut readings) = stream(4801, |t| -2000.0 - 4.0 * (1.0 - libm::exp(-t / 20.0)));
    readings[40] = 0.0;
    // The mean of e^(−t/20) over the first 2 s, less that over the last.
    let decay = 10.0 * (1.0 - libm::exp(-0.1)) * (1.0 - libm::exp(-58.0 / 20.0));
    assert_within(&creep(&time_s, &readings, 2.0, -2000.0).unwrap(), 0.2 * decay, 1e-3);
    assert!(creep(&time_s, &readings, 31.0, -2000.0).is_err());
}

/// When a stream with a noise of 0.1 first counts as settled.
fn settled_s(reading: impl Fn(f64) -> f64) -> Option<f64> {
    let mut random = Random::new(3);
    let mut watch = Settling::new(SettlingRule::new(1.0, 1.0, 2.0)).unwrap();
    even_times(1600, PERIOD_S)
        .into_iter()
        .find(|&t| watch.push(t, reading(t) + 0.1 * random.normal()))
}

#[test]
fn settling_waits_for_a_swing_to_die() {
    // Its RMS over the last second is 100·e^(−t)·√((e² − 1)/4), which is one at 4.84 s.
    let found_s = settled_s(|t| 100.0 * libm::exp(-t) * libm::sin(3.0 * TAU * t)).unwrap();
    assert!((4.7..5.0).contains(&found_s), "{found_s}");
    assert_eq!(settled_s(|t| 3.0 * libm::sin(3.0 * TAU * t)), None);
}

#[test]
fn settling_passes_slow_creep_and_a_glitch_but_not_a_ramp() {
    let glitch = |t: f64| 1e6 * f64::from((0.49..0.51).contains(&t));
    assert!(settled_s(|t| 1.5 * t + glitch(t)).is_some_and(|t| (1.0..1.02).contains(&t)));
    assert_eq!(settled_s(|t| 2.5 * t), None);
}
