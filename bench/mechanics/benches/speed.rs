//! CPU time of planning, of the Monte Carlo workspace and of the five-bar's dynamics.
//!
//! Fails when a figure is over its limit.

#[path = "../tests/common/mod.rs"]
mod common;

use std::hint::black_box;
use std::process::ExitCode;

use common::{MASSES, five_bar, radians, teat_cup};
use cpu_time::ProcessTime;
use twinbench_mechanics::five_bar::{Dynamics, Error, FiveBar, Limits, Search, Side};

/// The best of five runs.
fn milliseconds<T>(work: impl Fn() -> T) -> f64 {
    let time = |_| {
        let start = ProcessTime::now();
        black_box(work());
        1e3 * start.elapsed().as_secs_f64()
    };
    (0..5).map(time).fold(f64::INFINITY, f64::min)
}

fn main() -> ExitCode {
    let (mut planned_ms, mut refused_ms, mut plans) = (0f64, 0f64, 0);
    let limits = Limits::new([3.0; 2], [2.0; 2]);
    let ends = [
        [110.0, 60.0],
        [20.0, 150.0],
        [-100.0, -70.0],
        [60.0, -170.0],
        [170.0, 100.0],
        [-30.0, 160.0],
        [70.0, 110.0],
        [-80.0, 60.0],
    ]
    .map(radians);
    // Limits force detours.
    let fenced =
        |bars: FiveBar| bars.with_limits([Some(radians([-180.0, 180.0])); 2]).expect("limits");
    for bars in [0.13, 0.2, 0.28].map(five_bar).into_iter().flat_map(|bars| [bars, fenced(bars)]) {
        let dynamics = Dynamics::new(&bars, &MASSES, [0.0; 2]).expect("usable masses");
        for (from, to) in ends.into_iter().flat_map(|from| ends.map(|to| (from, to))) {
            let plan = || {
                bars.route(from, to, Side::Left, &Search::new(0.2, 0.0))?
                    .smooth()
                    .timed(&dynamics, &limits)
            };
            let worst_ms = if plan().is_ok() { &mut planned_ms } else { &mut refused_ms };
            *worst_ms = worst_ms.max(milliseconds(plan));
            plans += 1;
        }
    }
    // The worst case: a singularity cuts off the goal's corner, so every other cell is searched.
    let cornered = five_bar(0.28)
        .with_limits([[40.0, 399.0], [100.0, 459.0]].map(|limits| Some(radians(limits))))
        .expect("limits");
    let flood = || {
        cornered.route(
            radians([200.0; 2]),
            radians([40.0, 100.0]),
            Side::Left,
            &Search::new(0.23, 0.0),
        )
    };
    assert!(
        matches!(flood(), Err(Error::NoRoute { reached_cells: 100_000.., .. })),
        "{:?}",
        flood()
    );
    refused_ms = refused_ms.max(milliseconds(flood));
    let (chain, bars) = (teat_cup(), five_bar(0.28));
    let dynamics = Dynamics::new(&bars, &MASSES, [0.0, -9.81]).expect("usable masses");
    let terms = || {
        for _ in 0..2000 {
            black_box(dynamics.terms(black_box(ends[0]), [1.0, -1.0], Side::Left).expect("terms"));
        }
    };
    let figures = [
        (
            format!("search, smoothing and timing on 360 × 360 cells, worst of {plans}"),
            planned_ms,
            20.0,
        ),
        ("the slowest refusal, after searching the whole grid".into(), refused_ms, 20.0),
        ("workspace of 100,000 poses".into(), milliseconds(|| chain.workspace(100_000, 1)), 50.0),
        ("one second of five-bar dynamics at 2 kHz".into(), milliseconds(terms), 10.0),
    ];
    for (name, ms, limit_ms) in &figures {
        println!("{ms:6.2} ms of {limit_ms}: {name}");
    }
    ExitCode::from(u8::from(figures.iter().any(|(_, ms, limit_ms)| ms >= limit_ms)))
}
