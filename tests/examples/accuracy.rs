//! Prints the tables of `docs/accuracy.md`, and fails if a figure misses its target.
//!
//! `cargo run --release -p twinbench-tests --example accuracy`

use std::process::ExitCode;

use twinbench_tests::study::{Gains, gauge_trial, motor_trial, study};

/// What 95 % of the runs must stay within, with ideal gains.
const ERRORS_ALLOWED: [(&str, f64); 5] = [
    ("resistance", 0.01),
    ("torque_constant", 0.005),
    ("inertia", 0.02),
    ("viscous_friction", 0.05),
    ("coulomb_friction", 0.05),
];

fn main() -> ExitCode {
    let twins = std::env::args().nth(1).and_then(|count| count.parse().ok()).unwrap_or(500);
    let mut misses = 0;
    for trial in [motor_trial, gauge_trial] {
        let [tolerated, ideal] = std::thread::scope(|scope| {
            [Gains::Tolerated, Gains::Ideal]
                .map(|gains| scope.spawn(move || study(trial, gains, 0..twins)))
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
            misses += usize::from(too_far || !(0.92..=0.98).contains(&tolerated.coverage()));
        }
    }
    println!("\n{misses} quantities miss their targets.");
    ExitCode::from(u8::from(misses > 0))
}
