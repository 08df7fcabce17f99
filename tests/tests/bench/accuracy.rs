//! A quick version of the study in `docs/accuracy.md`.

use twinbench_tests::study::{Gains, Sensor, gauge_trial, motor_trial, real_motor_trial, study};

const TWINS: u64 = 30;

#[test]
fn intervals_cover_the_truth() {
    for trial in [motor_trial, gauge_trial] {
        let tallies = study(trial, Gains::Tolerated, 0..TWINS);
        // At 92 % coverage, eight or more misses in 30 come twice in 1000 times.
        for (name, tally) in &tallies {
            assert!(tally.coverage() > 0.75, "{name}: {}", tally.coverage());
        }
        let mean =
            tallies.values().map(|tally| tally.coverage()).sum::<f64>() / tallies.len() as f64;
        assert!((0.90..0.99).contains(&mean), "{mean}");
    }
}

#[test]
#[ignore = "slow"]
fn with_ideal_gains_the_motor_is_found_closely() {
    let tallies = study(motor_trial, Gains::Ideal, 0..20);
    for (name, allowed) in [
        ("resistance", 0.01),
        ("torque_constant", 0.005),
        ("inertia", 0.02),
        ("viscous_friction", 0.05),
        ("coulomb_friction", 0.05),
    ] {
        assert!(tallies[name].error_95() < allowed, "{name}: {}", tallies[name].error_95());
    }
}

#[test]
#[ignore = "slow"]
fn on_real_motors_intervals_cover_the_truth_with_each_kind_of_sensor() {
    for sensor in [Sensor::Analog, Sensor::Ina219, Sensor::Ina226, Sensor::None] {
        let tallies = study(real_motor_trial, sensor, 1000..1000 + TWINS);
        for (name, tally) in &tallies {
            assert!(tally.coverage() > 0.7, "{sensor:?}, {name}: {}", tally.coverage());
        }
        let mean =
            tallies.values().map(|tally| tally.coverage()).sum::<f64>() / tallies.len() as f64;
        assert!(mean > 0.9, "{sensor:?}: {mean}");
    }
}
