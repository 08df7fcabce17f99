//! Times the motor fit. The first line is the problem of the SciPy baseline: a 12 V step logged
//! for 3 s at 1 kHz, with noise of 0.5 % of each signal's peak.
//!
//! `cargo bench -p twinbench-analysis -- long` adds logs of 100,000 and 1,000,000 rows.

#[path = "../tests/common/mod.rs"]
mod common;

use std::hint::black_box;

use common::{JOINT, Log, Motor, Random, assert_within, even_times};
use cpu_time::ProcessTime;
use twinbench_analysis::motor::{Options, Recording, identify};

/// CPU milliseconds for one fit, as the best of three batches.
fn milliseconds(recordings: &[Recording<'_>], motor: &Motor, batch: u32) -> f64 {
    let time = |_| {
        let start = ProcessTime::now();
        for _ in 0..batch {
            let found = identify(black_box(recordings), &Options::default()).expect("a fit");
            assert_within(&found.resistance, motor.r, 0.02);
        }
        1e3 * start.elapsed().as_secs_f64() / f64::from(batch)
    };
    (0..3).map(time).fold(f64::INFINITY, f64::min)
}

fn main() {
    let mut random = Random::new(0);
    let small =
        Motor { r: 2.0, l: 8e-3, k: 0.02, j: 4e-5, b: 1e-5, tc: 0.0, delay_s: 0.0, ..JOINT };
    let mut log = small.run(&even_times(3000, 1e-3), |_, _, _| 12.0);
    for signal in [&mut log.amps, &mut log.speed] {
        let noise = 0.005 * signal.iter().copied().fold(0.0, f64::max);
        signal.iter_mut().for_each(|x| *x += noise * random.normal());
    }
    println!("{:.2} ms: one step, 3000 rows", milliseconds(&[log.by_speed()], &small, 20));

    let steps = [12.0, 24.0].map(|volts| JOINT.step(volts, 3000));
    let logs: Vec<Log> = (0..20).map(|k| steps[k / 10].measured(&mut random)).collect();
    let recordings: Vec<_> = logs.iter().map(Log::by_position).collect();
    println!("{:.2} ms: twenty steps, 60000 rows", milliseconds(&recordings, &JOINT, 2));

    if std::env::args().any(|argument| argument == "long") {
        for rows in [100_000, 1_000_000] {
            let stairs = |t: f64, _, _| [0.0, 12.0, 24.0, -12.0][t as usize % 4];
            let log = JOINT.run(&even_times(rows, 1e-3), stairs).measured(&mut random);
            let cost = milliseconds(&[log.by_position()], &JOINT, 1);
            println!("{cost:.2} ms: a staircase, {rows} rows");
        }
    }
}
