//! The real host is stopped, or loses its folder, in mid-calibration.

use std::time::Duration;

use rustix::process::Signal;
use twinbench_tests::Desk;

use crate::support::{Process, desk, serve, wait_until};

/// A desk, its served twin, and a host that has kept the first of five points and is now stopped.
fn stopped_in_a_calibration() -> (Desk, Process, Process) {
    let desk = desk().with_rig("gauge-stand");
    desk.suite(
        "[[step]]\nname = 'link1'\nprocedure = 'calibrate-gauge'\ngauge = 'link1'\nseries = 1\n\
         loads = ['150 gf', '300 gf']\npreloads = 0\nwarm_up = '1 s'\nlimits.hysteresis.max = '1.3 %'",
    );
    let (server, port) = serve(&desk, &[]);
    let on = format!("serial:{port}");
    let mut host = Process::in_terminal(desk.command(&["run", "suite.toml", "--on", &on]));
    host.expect("kept point 1").signal(Signal::STOP);
    (desk, server, host)
}

#[test]
fn a_host_that_is_stopped_for_seconds_rides_that_through() {
    let (_desk, _server, mut host) = stopped_in_a_calibration();
    std::thread::sleep(Duration::from_millis(2500));
    host.signal(Signal::CONT);
    assert!(host.finish().success(), "{}", host.seen.join("\n"));
}

#[test]
fn a_host_whose_results_are_deleted_says_so_and_leaves_no_half_folder() {
    let (desk, _server, mut host) = stopped_in_a_calibration();
    // A write that was under way may put a file back while the folder is being emptied.
    wait_until("it is deleted", || std::fs::remove_dir_all(desk.path("results")).ok());
    host.signal(Signal::CONT);
    assert_eq!(host.finish().code(), Some(3));
    let shown = host.seen.join("\n");
    assert!(shown.contains("cannot-write") && shown.contains("was deleted"), "{shown}");
    assert!(!shown.contains("twinbench resume") && !desk.path("results").exists(), "{shown}");
}
