//! Times the arm's twin, its suite and the demo, and fails if one misses its target.
//!
//! `TWINBENCH_PEER_ARM` is a command that prints MuJoCo's simulated seconds for a second of CPU time.

use std::process::{Command, ExitCode};

use twinbench_controller::Device;
use twinbench_files::Document;
use twinbench_files::rig::Rig;
use twinbench_protocol::{self as protocol, Home, Knot, KnotPoint, Request, Set};
use twinbench_tests::Desk;
use twinbench_twin::{Truth, Twin};

const ROUNDS: usize = 5;
/// The peer prints the best of this many.
const PEERS_TRIES: usize = 3;
const STEPPED_S: u32 = 300;
const MOVE_TICKS: u16 = 500;

/// The CPU time of this thread, and that of the children that have ended, with all their threads.
fn cpu_s() -> [f64; 2] {
    let read = |name: &str| {
        std::fs::read_to_string(format!("/proc/self/{name}")).expect("this needs Linux")
    };
    let number = |text: &str| text.parse::<f64>().expect("a number");
    let children: f64 = read("stat")
        .rsplit(") ")
        .next()
        .unwrap_or_default()
        .split(' ')
        .skip(13)
        .take(2)
        .map(number)
        .sum();
    [read("schedstat").split(' ').next().map_or(0.0, number) * 1e-9, children / 100.0]
}

/// Like the peer, it sends the servos to a new random pose twice a second, and records nothing.
fn bare_speed() -> f64 {
    let files = twinbench_fixtures::find("parallelogram-arm").expect("the arm");
    let rig = Rig::parse(Document::new("rig.toml", files.rig)).expect("its rig");
    let truth = Truth::parse(&Document::new("twin.toml", files.twin), &rig).expect("its twin");
    let (mut twin, mut sequence, mut random) =
        (Twin::new(&truth, 1), 0_u16, fastrand::Rng::with_seed(0));
    let mut send = |twin: &mut Twin, command| {
        sequence = sequence.wrapping_add(1);
        let reply = twin.handle(&Request { sequence, command });
        assert!(
            matches!(reply, protocol::Message::Reply(reply) if reply.outcome.is_ok() && reply.status.fault.is_none()),
            "{reply:?}"
        );
    };
    let (wiring, axes) = (rig.wiring(Home::Nucleo).expect("its wiring"), Set(0b111));
    send(&mut twin, protocol::Command::Hello { session: 1 });
    send(&mut twin, protocol::Command::Configure(wiring.bench));
    wiring.axes.iter().for_each(|axis| send(&mut twin, protocol::Command::AddAxis(*axis)));
    twin.tick(&mut drop);
    send(&mut twin, protocol::Command::Hold { axes });
    let mut next_pose = || {
        let points = (0..3)
            .map(|_| KnotPoint { position: 0.5 * (random.f32() - 0.5), ..KnotPoint::default() });
        protocol::Command::Queue(Knot { ticks: MOVE_TICKS, axes, points: points.collect() })
    };
    send(&mut twin, next_pose());
    send(&mut twin, protocol::Command::Follow);
    let began_s = cpu_s()[0];
    for tick in 0..STEPPED_S * 1000 {
        if tick % u32::from(MOVE_TICKS) == 0 {
            send(&mut twin, next_pose());
        } else if tick % 10 == 0 {
            send(&mut twin, protocol::Command::Poll);
        }
        twin.tick(&mut drop);
    }
    std::thread::yield_now();
    f64::from(STEPPED_S) / (cpu_s()[0] - began_s)
}

/// The rig's seconds and the CPU's, for the whole program.
fn timed(desk: &Desk, arguments: &[&str]) -> [f64; 2] {
    let began_s = cpu_s()[1];
    let rig_s = desk.result(arguments, 0)["rig_time_s"].as_f64().expect("a time");
    [rig_s, cpu_s()[1] - began_s]
}

fn peer_speed() -> Option<f64> {
    let command = std::env::var("TWINBENCH_PEER_ARM").ok()?;
    let output = Command::new("sh").args(["-c", &command]).output().expect("a shell");
    Some(
        String::from_utf8_lossy(&output.stdout)
            .trim()
            .parse()
            .expect("the peer must print a number"),
    )
}

fn main() -> ExitCode {
    let desk = Desk::new(env!("CARGO_BIN_EXE_twinbench-under-test")).with_rig("parallelogram-arm");
    let (mut peer, mut bare, mut suite, mut demo_s) = (None, 0.0_f64, 0.0_f64, f64::INFINITY);
    // They take turns, since a shared machine's speed changes from second to second.
    for _ in 0..ROUNDS {
        peer = peer_speed().into_iter().chain(peer).reduce(f64::max);
        for _ in 0..PEERS_TRIES {
            let [rig_s, cpu_s] = timed(&desk, &["run", "suite.toml"]);
            (bare, suite) = (bare.max(bare_speed()), suite.max(rig_s / cpu_s));
        }
        demo_s = demo_s.min(timed(&desk, &["demo"])[1]);
    }
    println!("The arm's twin, with drivers and controller: {bare:.0} times real time");
    println!("Its suite, with traces and reports: {suite:.0} times real time");
    println!("The demo: {demo_s:.1} s, and it may take 10");
    let outruns = peer.is_none_or(|peer| {
        println!("MuJoCo: {peer:.0} times real time. The twin is {:.1} times as fast, and must be 5; the suite {:.1}, and must be 2", bare / peer, suite / peer);
        bare >= 5.0 * peer && suite >= 2.0 * peer
    });
    if outruns && demo_s < 10.0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
