//! Prints the tables of `docs/accuracy.md`, and fails if a figure misses its target.
//!
//! `cargo run --release -p twinbench-tests --example accuracy -- [TWINS] [FIRST_SEED]`

use std::ops::Range;
use std::process::ExitCode;

use twinbench_tests::study::{
    Gains, Sensor, Tally, gauge_trial, motor_trial, real_motor_trial, study,
};

const HONEST: std::ops::RangeInclusive<f64> = 0.92..=0.98;
/// What 95 % of the runs must stay within, with ideal gains.
const ERRORS_ALLOWED: [(&str, f64); 5] = [
    ("resistance", 0.01),
    ("torque_constant", 0.005),
    ("inertia", 0.02),
    ("viscous_friction", 0.05),
    ("coulomb_friction", 0.05),
];

/// The budgets were sized on seeds below 1000.
const FIRST_FRESH_SEED: u64 = 200_000;

/// Prints their table, and returns how many of its cells miss the target.
fn real_motors(seeds: &Range<u64>) -> usize {
    let columns = std::thread::scope(|scope| {
        [Sensor::Analog, Sensor::Ina219, Sensor::Ina226, Sensor::None]
            .map(|sensor| scope.spawn(move || study(real_motor_trial, sensor, seeds.clone())))
            .map(|job| job.join().unwrap())
    });
    println!(
        "\n| Quantity | Analog | INA219 | INA226 | No sensor | Error, analog |\n|---|---|---|---|---|---|"
    );
    for (name, analog) in &columns[0] {
        let cell = |tally: &Tally| format!("{:.1} %", 100.0 * tally.coverage());
        let cells = columns.each_ref().map(|column| column.get(name).map_or(String::new(), cell));
        println!("| `{name}` | {} | {:.1} % |", cells.join(" | "), 100.0 * analog.error_95());
    }
    let tallies = columns.iter().flat_map(|column| column.values());
    tallies.filter(|tally| !HONEST.contains(&tally.coverage())).count()
}

fn main() -> ExitCode {
    let number_at = |place| std::env::args().nth(place).and_then(|text| text.parse().ok());
    let first_seed = number_at(2).unwrap_or(FIRST_FRESH_SEED);
    let seeds = &(first_seed..first_seed + number_at(1).unwrap_or(500));
    let mut misses = 0;
    for trial in [motor_trial, gauge_trial] {
        let [tolerated, ideal] = std::thread::scope(|scope| {
            [Gains::Tolerated, Gains::Ideal]
                .map(|gains| scope.spawn(move || study(trial, gains, seeds.clone())))
                .map(|job| job.join().unwrap())
        });
        println!(
            "\n| Quantity | Coverage | Error | Coverage, ideal gains | Error, ideal gains |\n|---|---|---|---|---|"
        );
        for ((name, tolerated), ideal) in tolerated.iter().zip(ideal.values()) {
            let cells = [tolerated, ideal].map(|tally| {
                format!("{:.1} % | {:.3} %", 100.0 * tally.coverage(), 100.0 * tally.error_95())
            });
            println!("| `{name}` | {} |", cells.join(" | "));
            let too_far = ERRORS_ALLOWED
                .iter()
                .any(|(own, allowed)| own == name && ideal.error_95() > *allowed);
            misses += usize::from(too_far || !HONEST.contains(&tolerated.coverage()));
        }
    }
    misses += real_motors(seeds);
    println!("\n{misses} quantities miss their targets.");
    ExitCode::from(u8::from(misses > 0))
}
