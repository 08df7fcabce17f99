//! Times the motor fit on the problem of a SciPy baseline: a 12 V step logged for 3 s at 1 kHz,
//! with noise of 0.5 % of each signal's peak.
//!
//! `TWINBENCH_PEER_FIT` may name a Python script that prints the baseline's CPU milliseconds. The
//! benchmark then fails unless the fit is five times faster.

#[path = "../tests/common/mod.rs"]
mod common;

use std::hint::black_box;
use std::process::{Command, ExitCode};

use common::{JOINT, Log, Motor, Random, assert_within, even_times};
use cpu_time::ProcessTime;
use twinbench_analysis::motor::{Options, Recording, identify};

const LEAST_SPEED_UP: f64 = 5.0;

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

fn peer_milliseconds() -> Option<f64> {
    let script = std::env::var_os("TWINBENCH_PEER_FIT")?;
    // Idle BLAS threads spin, which would count against the peer's CPU time.
    let output = Command::new("python3").arg(script).env("OPENBLAS_NUM_THREADS", "1").output();
    let output = output.expect("python3 runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Some(String::from_utf8_lossy(&output.stdout).trim().parse().expect("the peer prints a number"))
}

fn main() -> ExitCode {
    let mut random = Random::new(0);
    let small =
        Motor { r: 2.0, l: 8e-3, k: 0.02, j: 4e-5, b: 1e-5, tc: 0.0, delay_s: 0.0, ..JOINT };
    let mut log = small.run(&even_times(3000, 1e-3), |_, _, _| 12.0);
    for signal in [&mut log.amps, &mut log.speed] {
        let noise = 0.005 * signal.iter().copied().fold(0.0, f64::max);
        signal.iter_mut().for_each(|x| *x += noise * random.normal());
    }
    let steps = [12.0, 24.0].map(|volts| JOINT.step(volts, 3000));
    let logs: Vec<Log> = (0..20).map(|k| steps[k / 10].measured(&mut random)).collect();
    let recordings: Vec<_> = logs.iter().map(Log::by_position).collect();
    println!("{:6.2} ms: twenty steps, 60000 rows", milliseconds(&recordings, &JOINT, 2));

    let own_ms = milliseconds(&[log.by_speed()], &small, 20);
    println!("{own_ms:6.2} ms: one step, 3000 rows");
    let Some(peer_ms) = peer_milliseconds() else {
        println!("not compared: TWINBENCH_PEER_FIT is not set");
        return ExitCode::SUCCESS;
    };
    let speed_up = peer_ms / own_ms;
    println!("{peer_ms:6.2} ms: the peer, {speed_up:.1} times as long; {LEAST_SPEED_UP} is needed");
    ExitCode::from(u8::from(speed_up < LEAST_SPEED_UP))
}
