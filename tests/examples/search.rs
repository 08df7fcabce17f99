//! Searches drawn rigs for false passes, blind motors and wrong blame.
//!
//! `cargo run --release -p twinbench-tests --example search -- [FIRST_SEED [CASES]]`
//!
//! With no cases, it only prints that seed's files.

use std::process::ExitCode;

use twinbench_tests::search::{describe, search};

fn main() -> ExitCode {
    let number = |place, default| {
        std::env::args().nth(place).map_or(default, |text| text.parse().expect("a whole number"))
    };
    let (first, cases) = (number(1, 0), number(2, 5000));
    if cases == 0 {
        println!("{}", describe(first));
    }
    let findings = search(first..first + cases);
    findings.failures.iter().for_each(|(seed, failure)| println!("== seed {seed}\n{failure}"));
    findings.counts.iter().for_each(|(what, count)| println!("{count:7}  {what}"));
    println!("{:7}  cases that broke a promise", findings.failures.len());
    ExitCode::from(u8::from(!findings.failures.is_empty()))
}
