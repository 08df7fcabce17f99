//! Analyses logs of 100,000 and 1,000,000 rows. Fails if the longer takes more than twelve times
//! the CPU time or 200 MB, the log included. Arguments pick cases by part of their name.
//!
//! Each analysis has a process of its own, as it does from the command line. Both sizes therefore
//! pay for fresh memory, and Linux can report the peak.

#[path = "../tests/common/mod.rs"]
mod common;

use std::f64::consts::TAU;
use std::hint::black_box;
use std::process::{Command, ExitCode};

use common::{JOINT, Log, Random, assert_within, even_times};
use cpu_time::ProcessTime;
use twinbench_analysis::calibration::{self, Point};
use twinbench_analysis::motion::{self, Run, Visit};
use twinbench_analysis::motor::{self, Input, Motion, Recording};

const ROWS: usize = 1_000_000;
const ROUNDS: usize = 5;
const MOST_GROWTH: f64 = 12.0;
const MOST_MB: f64 = 200.0;

/// Makes a log with so many rows, and returns the CPU milliseconds of its analysis.
type Case = fn(usize, &mut Random) -> f64;

const CASES: [(&str, Case); 8] = [
    ("motor", |rows, random| motor(rows, 0.0, random)),
    ("motor, uneven stamps", |rows, random| motor(rows, 2e-4, random)),
    ("tracking, one axis", |rows, random| tracking(rows, 1, random)),
    ("tracking, three axes", |rows, random| tracking(rows, 3, random)),
    ("positioning", positioning),
    ("step response", step_response),
    ("plateau", plateau),
    ("calibration", calibration),
];

fn timed<T, E: std::fmt::Debug>(analyse: impl FnOnce() -> Result<T, E>) -> (T, f64) {
    let start = ProcessTime::now();
    let found = black_box(analyse()).expect("a result");
    (found, 1e3 * start.elapsed().as_secs_f64())
}

fn motor(rows: usize, jitter_s: f64, random: &mut Random) -> f64 {
    let stamps = (0..rows).map(|k| 1e-3 * k as f64 + random.between(0.0, jitter_s));
    let stairs = |t: f64, _, _| [0.0, 12.0, 24.0, -12.0][t as usize % 4];
    let Log { time_s, volts, mut amps, mut angle, .. } =
        JOINT.run(&stamps.collect::<Vec<_>>(), stairs);
    amps.iter_mut().for_each(|x| *x += 0.02 * random.normal());
    angle.iter_mut().for_each(|x| *x = (*x / 2e-4).floor() * 2e-4);
    let recording = Recording::new(&time_s, Input::Voltage(&volts), Motion::Position(&angle));
    let (found, ms) =
        timed(|| motor::identify(&[recording.with_current(&amps)], &Default::default()));
    assert_within(&found.resistance, JOINT.r, 0.01);
    ms
}

fn tracking(rows: usize, axes: usize, random: &mut Random) -> f64 {
    let time_s = even_times(rows, 1e-3);
    let [target, actual] = [(0.0, 0.0), (0.01, 1e-3)].map(|(lag_s, noise)| {
        let mut at = |axis, t| libm::sin(0.2 * TAU * (t - lag_s) + axis) + noise * random.normal();
        let column = |axis: usize| time_s.iter().map(|t| at(axis as f64, t)).collect();
        (0..axes).map(column).collect::<Vec<Vec<f64>>>()
    });
    let run = Run::new(&time_s, &target, &actual);
    let (found, ms) = timed(|| motion::tracking(&[run], &Default::default()));
    assert_within(&found.lag, 0.01, 0.01);
    ms
}

fn positioning(rows: usize, random: &mut Random) -> f64 {
    let visit =
        |k: usize| Visit::new((k % 11) as f64, (k % 11) as f64 + random.normal(), k % 22 < 11);
    let visits: Vec<Visit> = (0..rows).map(visit).collect();
    let (found, ms) = timed(|| motion::positioning(&visits, &Default::default()));
    assert_within(&found.repeatability, 4.0, 0.05);
    ms
}

fn step_response(rows: usize, random: &mut Random) -> f64 {
    let time_s = even_times(rows, 1e-3);
    let positions: Vec<f64> = time_s.iter().map(|t| t.min(1.0) + 1e-3 * random.normal()).collect();
    let (found, ms) = timed(|| {
        motion::step_response(&time_s, &[&positions], 0.0, 1.0, 0.02, &Default::default())
    });
    assert_within(&found.rise_time, 0.8, 0.01);
    ms
}

fn plateau(rows: usize, random: &mut Random) -> f64 {
    let time_s = even_times(rows, 1e-3);
    let readings: Vec<f64> = (0..rows).map(|_| random.normal()).collect();
    let (found, ms) = timed(|| calibration::plateau(&time_s, &readings));
    assert_within(&found.noise, 1.0, 0.01);
    ms
}

fn calibration(rows: usize, random: &mut Random) -> f64 {
    let loads = (0..rows).map(|k| ((k + 100) % 200).abs_diff(100) as f64);
    let points: Vec<Point> = loads.map(|x| Point::new(x, 5.0 * x + random.normal())).collect();
    let mut options = calibration::Options::default();
    options.degree = 3;
    let (found, ms) = timed(|| calibration::calibrate(&points, &options));
    assert_within(&found.sensitivity, 5.0, 0.01);
    ms
}

fn peak_mb() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("this needs Linux");
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).expect("a peak");
    line.trim_end_matches("kB").trim().parse::<f64>().expect("a number") * 1024e-6
}

/// Milliseconds and megabytes.
fn in_own_process(case: usize, rows: usize) -> [f64; 2] {
    let mut command = Command::new(std::env::current_exe().expect("the benchmark's own path"));
    let output = command.args(["--once", &case.to_string(), &rows.to_string()]).output();
    let output = output.expect("the benchmark runs itself");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8_lossy(&output.stdout);
    let (ms, mb) = text.trim().split_once(' ').expect("two numbers");
    [ms, mb].map(|number| number.parse().expect("a number"))
}

fn meets_limits(case: usize) -> bool {
    // The sizes take turns, and the round with the median growth counts: a busy machine slows
    // both alike, where the best of each would favour the short one.
    let round = |_| [ROWS / 10, ROWS].map(|rows| in_own_process(case, rows));
    let mut rounds: Vec<_> = (0..ROUNDS).map(round).collect();
    rounds.sort_by(|a, b| f64::total_cmp(&(a[1][0] / a[0][0]), &(b[1][0] / b[0][0])));
    let [[short_ms, _], [long_ms, mb]] = rounds[ROUNDS / 2];
    let (name, growth) = (CASES[case].0, long_ms / short_ms);
    let met = growth <= MOST_GROWTH && mb < MOST_MB;
    let verdict = if met { "ok" } else { "FAILED" };
    println!(
        "{name:22} {short_ms:7.1} ms {long_ms:7.1} ms {growth:5.1} times {mb:4.0} MB {verdict}"
    );
    met
}

fn main() -> ExitCode {
    let mut words: Vec<String> = std::env::args().skip(1).collect();
    if words.first().is_some_and(|word| word == "--once") {
        let [case, rows] = [1, 2].map(|k| words[k].parse::<usize>().expect("a number"));
        println!("{} {}", CASES[case].1(rows, &mut Random::new(0)), peak_mb());
        return ExitCode::SUCCESS;
    }
    words.retain(|word| !word.starts_with('-'));
    let picked =
        |&case: &usize| words.is_empty() || words.iter().any(|w| CASES[case].0.contains(w));
    let failures = (0..CASES.len()).filter(picked).filter(|&case| !meets_limits(case)).count();
    ExitCode::from(u8::from(failures > 0))
}
