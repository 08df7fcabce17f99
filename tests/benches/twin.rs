//! Times the arm's twin, its suite and the demo, and fails if one misses its target.
//!
//! `TWINBENCH_PEER_ARM` is a command that prints MuJoCo's simulated seconds for a second of CPU time.

use std::process::{Command, ExitCode};

use twinbench_controller::Device;
use twinbench_files::Document;
use twinbench_files::rig::Rig;
use twinbench_protocol::{self as protocol, Home, Knot, KnotPoint, Request, Set};
use twinbench_tests::{Desk, cpu};
use twinbench_twin::{Truth, Twin};

/// How many times as fast as the peer each must be.
const TARGETS: [(&str, f64); 3] = [
    ("The arm's twin, with drivers and controller", 8.0),
    ("Its suite, with reports and no traces", 4.0),
    ("Its suite, with reports and traces", 2.0),
];
const LONGEST_DEMO_S: f64 = 10.0;
const ROUNDS: usize = 5;
/// The peer prints the best of this many.
const PEERS_TRIES: usize = 3;
const STEPPED_S: u32 = 300;
const MOVE_TICKS: u16 = 500;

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
    let began_s = cpu::own_s();
    for tick in 0..STEPPED_S * 1000 {
        if tick % u32::from(MOVE_TICKS) == 0 {
            send(&mut twin, next_pose());
        } else if tick % 10 == 0 {
            send(&mut twin, protocol::Command::Poll);
        }
        twin.tick(&mut drop);
    }
    f64::from(STEPPED_S) / (cpu::own_s() - began_s)
}

/// The rig's seconds and the CPU's, for the whole program.
fn timed(desk: &Desk, arguments: &[&str]) -> [f64; 2] {
    let began_s = cpu::children_s();
    let rig_s = desk.result(arguments, 0)["rig_time_s"].as_f64().expect("a time");
    [rig_s, cpu::children_s() - began_s]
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
    let suite_speed = |traces| {
        let [rig_s, cpu_s] = timed(&desk, &["run", "suite.toml", "--traces", traces]);
        rig_s / cpu_s
    };
    let mut peer = None;
    let mut best = [0.0_f64; TARGETS.len()];
    let mut demo_s = f64::INFINITY;
    // They take turns, since a shared machine's speed changes from second to second.
    for _ in 0..ROUNDS {
        peer = peer_speed().into_iter().chain(peer).reduce(f64::max);
        for _ in 0..PEERS_TRIES {
            let speeds = [bare_speed(), suite_speed("none"), suite_speed("all")];
            best.iter_mut().zip(speeds).for_each(|(best, speed)| *best = best.max(speed));
        }
        demo_s = demo_s.min(timed(&desk, &["demo"])[1]);
    }
    let mut is_met = demo_s < LONGEST_DEMO_S;
    println!("The demo: {demo_s:.1} s, and it may take {LONGEST_DEMO_S}");
    peer.inspect(|peer| println!("MuJoCo: {peer:.0} times real time"));
    for ((name, target), speed) in TARGETS.into_iter().zip(best) {
        println!("{name}: {speed:.0} times real time");
        if let Some(peer) = peer {
            println!("  That is {:.1} times MuJoCo, and must be {target}", speed / peer);
            is_met &= speed >= target * peer;
        }
    }
    if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
