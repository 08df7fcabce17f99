//! What the scenarios share: paths, and a configured session.

use std::path::{Path, PathBuf};
use std::time::Duration;

use twinbench_files::Document;
use twinbench_files::rig::Rig;
use twinbench_link::{Link, Session};
use twinbench_protocol::{self as protocol, Home, Segment};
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
    use protocol::Command::{AddAxis, AddGauge, Configure};
    let mut session = Session::open(Box::new(link)).unwrap();
    let wiring = rig.wiring(Home::Nucleo).unwrap();
    let axes = wiring.axes.iter().copied().map(AddAxis);
    let gauges = wiring.gauges.iter().copied().map(AddGauge);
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
