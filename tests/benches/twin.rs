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
const TARGETS: [(&str, Option<f64>); 5] = [
    ("The arm's twin with ideal motors, with drivers and controller", Some(8.0)),
    ("The same with every effect on", Some(5.0)),
    ("Its suite with ideal motors, with reports and no traces", Some(4.0)),
    ("The built-in twin's suite, with reports and no traces", None),
    ("The same with traces", Some(2.0)),
];
/// Every flaw of an axis but a bridge that coasts, behind which these servos would not follow.
const AXIS_FLAWS: &str = "brush_drop = '0.5 V'
friction_asymmetry = '10 %'
cogging = { amplitude = '0.03 N*m', pitch = '0.3 deg' }
warming = { rise = '25 %', current = '3 A', time = '300 s' }
gear_efficiency = '80 %'
bridge = { resistance = '50 mohm', drop = '0.2 V', dead_time = '0.3 us', max_duty = '98 %' }
";
const LONGEST_DEMO_S: f64 = 10.0;
const ROUNDS: usize = 5;
/// The peer prints the best of this many.
const PEERS_TRIES: usize = 3;
const STEPPED_S: u32 = 300;
const MOVE_TICKS: u16 = 500;

fn with_ideal_motors(twin: &str) -> String {
    let keys = Vec::from_iter(AXIS_FLAWS.lines().filter_map(|line| line.split(' ').next()));
    let kept = twin.lines().filter(|line| !keys.iter().any(|key| line.starts_with(key)));
    String::from_iter(kept.map(|line| format!("{line}\n")))
}

fn with_every_effect(twin: &str) -> String {
    let sensor = format!("{AXIS_FLAWS}current = {{ filter = '0.2 ms', sampled_after = '1 us',");
    let supply = "adc_reference_error = '0.2 %'\n[supply]\ncurrent_limit = '20 A'";
    let twin = with_ideal_motors(twin).replace("current = {", &sensor).replace("[supply]", supply);
    assert!(twin.matches(AXIS_FLAWS).count() == 3 && twin.contains(supply));
    twin
}

/// Like the peer, it sends the servos to a new random pose twice a second, and records nothing.
fn bare_speed(rig: &str, twin: &str) -> f64 {
    let rig = Rig::parse(Document::new("rig.toml", rig)).expect("its rig");
    let truth = Truth::parse(&Document::new("twin.toml", twin), &rig).expect("its twin");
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
    let (rig, built_in) = (desk.read("rig.toml"), desk.read("twin.toml"));
    let (ideal, flawed) = (with_ideal_motors(&built_in), with_every_effect(&built_in));
    desk.write("ideal.toml", &ideal);
    let suite_speed = |twin, traces| {
        let [rig_s, cpu_s] =
            timed(&desk, &["run", "suite.toml", "--twin", twin, "--traces", traces]);
        rig_s / cpu_s
    };
    let mut peer = None;
    let mut best = [0.0_f64; TARGETS.len()];
    let mut demo_s = f64::INFINITY;
    // They take turns, since a shared machine's speed changes from second to second.
    for _ in 0..ROUNDS {
        peer = peer_speed().into_iter().chain(peer).reduce(f64::max);
        for _ in 0..PEERS_TRIES {
            let speeds = [
                bare_speed(&rig, &ideal),
                bare_speed(&rig, &flawed),
                suite_speed("ideal.toml", "none"),
                suite_speed("twin.toml", "none"),
                suite_speed("twin.toml", "all"),
            ];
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
            let needed = target.map_or(String::new(), |target| format!(", and must be {target}"));
            println!("  That is {:.1} times MuJoCo{needed}", speed / peer);
            is_met &= target.is_none_or(|target| speed >= target * peer);
        }
    }
    if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
