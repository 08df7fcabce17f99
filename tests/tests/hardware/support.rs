//! What the scenarios share: paths, and a configured session.

use std::path::{Path, PathBuf};
use std::time::Duration;

use twinbench_files::Document;
use twinbench_files::rig::Rig;
use twinbench_link::{Link, Session};
use twinbench_protocol::{
    self as protocol, FaultKind, GaugeError, Knot, KnotPoint, Message, MotionSample, Segment, Set,
};
use twinbench_tests::Desk;
pub use twinbench_tests::process::{Process, wait_until};

pub fn desk() -> Desk {
    Desk::new(env!("CARGO_BIN_EXE_twinbench-under-test"))
}

/// `twin serve` on the desk's rig, and its port.
pub fn serve(desk: &Desk, flags: &[&str]) -> (Process, String) {
    let arguments = [&["twin", "serve", "rig.toml"], flags].concat();
    let mut server = Process::start(&mut desk.command(&arguments));
    let port = server.line_where(|_| true);
    (server, port)
}

/// A path from the repository's root.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

/// A file or folder that `.ci/hardware` provides.
pub fn tool(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("set {variable}: see .ci/hardware")).into()
}

pub fn read_rig(path: &Path) -> Rig {
    Rig::parse(Document::read(path).unwrap()).unwrap()
}

/// Sends the rig's wiring for the firmware's board, and waits for a tick.
pub fn configure(link: impl Link + 'static, rig: &Rig) -> Session {
    configure_first([usize::MAX; 2], link, rig)
}

/// The same with only so many of its axes and of its gauges.
pub fn configure_first(
    [axes, gauges]: [usize; 2],
    link: impl Link + 'static,
    rig: &Rig,
) -> Session {
    use protocol::Command::{AddAxis, AddGauge, Configure};
    let mut session = Session::open(Box::new(link)).unwrap();
    let wiring = rig.wiring(session.identity().home).unwrap();
    let axes = wiring.axes.iter().copied().take(axes).map(AddAxis);
    let gauges = wiring.gauges.iter().copied().take(gauges).map(AddGauge);
    for command in [Configure(wiring.bench)].into_iter().chain(axes).chain(gauges) {
        session.command(command).unwrap();
    }
    attend(&mut session, 3);
    session
}

/// Keeps the controller company for `ms` of its own time.
pub fn attend(session: &mut Session, ms: u64) {
    let until_us = session.status().time_us + 1000 * ms;
    wait_until("the controller's time has passed", || {
        session.listen(Duration::from_millis(5)).unwrap();
        session.command(protocol::Command::Poll).unwrap();
        (session.status().time_us >= until_us).then_some(())
    });
}

/// A steady voltage, for far longer than any test.
pub fn spin(axis: u8, volts: f32) -> protocol::Command {
    let segment = Segment { ticks: 500_000, ramp_v: [volts; 2], ..Segment::default() };
    protocol::Command::Excite { axis, segments: [segment].into(), max_travel: 1e6 }
}

pub fn fault(session: &mut Session) -> Option<FaultKind> {
    session.command(protocol::Command::Poll).unwrap();
    session.status().fault.map(|fault| fault.kind)
}

pub fn last_motion(samples: &[Message]) -> &MotionSample {
    let last = samples.iter().rev().find_map(|message| match message {
        Message::Motion(sample) => Some(sample),
        _ => None,
    });
    last.unwrap()
}

pub fn last_reading(samples: &[Message], gauge: u8) -> Option<Result<i32, GaugeError>> {
    samples.iter().rev().find_map(|message| match message {
        Message::Gauge(sample) if sample.gauge == gauge => Some(sample.counts),
        _ => None,
    })
}

/// Starts the first axes on a move of half a second.
pub fn follow_path(session: &mut Session, targets_rad: &[f32]) {
    use protocol::Command;
    const KNOTS: u16 = 25;
    let axes = Set::from_iter(0..targets_rad.len());
    session.command(Command::Hold { axes }).unwrap();
    for knot in 1..=KNOTS {
        // Half a cosine, which starts and ends at rest.
        let (phase, duration_s) = (std::f32::consts::PI * f32::from(knot) / f32::from(KNOTS), 0.5);
        let slope = if knot == KNOTS { 0.0 } else { phase.sin() * std::f32::consts::FRAC_PI_2 };
        let points = targets_rad.iter().map(|target| KnotPoint {
            position: target * (1.0 - phase.cos()) / 2.0,
            speed: target * slope / duration_s,
            feed_forward_v: 0.0,
        });
        session
            .command(Command::Queue(Knot { ticks: 20, axes, points: points.collect() }))
            .unwrap();
        // The rest arrive during the move, as a real path's do.
        if knot == 15 {
            session.command(Command::Follow).unwrap();
        }
    }
}
