//! The real host is sent a signal in mid-run. The twin is served from inside the test, so that the
//! signal and the bridges are timed by one clock: the controller's.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::Signal;
use twinbench_controller::Device;
use twinbench_files::Document;
use twinbench_protocol::{Message, Request, Status};
use twinbench_serial::Event;
use twinbench_twin::{Truth, Twin};

use crate::support::{Process, desk, read_rig};

const DRIVEN_TICKS_BEFORE_SIGNAL: u32 = 200;
const WATCH_S: f64 = 1.5;
const GIVE_UP_S: f64 = 120.0;
/// The twin's clock waits for a living host that is this late, so a busy machine is no silence.
const MOST_TICKS_UNHEARD: u32 = 20;
const MOST_TICKS_WAITED: u32 = 60_000;

struct Watched<'a> {
    twin: Twin,
    host: &'a OnceCell<Process>,
    signal: Signal,
    driven_ticks: u32,
    unheard_ticks: u32,
    signalled_s: Option<f64>,
    last_driven_s: f64,
    done: &'a AtomicBool,
}

impl Device for Watched<'_> {
    fn tick(&mut self, emit: &mut dyn FnMut(Message)) {
        self.unheard_ticks += 1;
        let is_killed = self.signal == Signal::KILL && self.signalled_s.is_some();
        let is_late = (MOST_TICKS_UNHEARD..MOST_TICKS_WAITED).contains(&self.unheard_ticks);
        if is_late && !is_killed && self.twin.probe().is_driving() {
            return;
        }
        self.twin.tick(emit);
        let probe = self.twin.probe();
        let now_s = probe.time_s();
        if probe.is_driving() {
            self.last_driven_s = now_s;
            self.driven_ticks += 1;
            if self.driven_ticks == DRIVEN_TICKS_BEFORE_SIGNAL {
                self.host.get().unwrap().signal(self.signal);
                self.signalled_s = Some(now_s);
            }
        }
        let end_s = self.signalled_s.map_or(GIVE_UP_S, |signalled_s| signalled_s + WATCH_S);
        self.done.store(now_s > end_s, Ordering::Relaxed);
    }

    fn handle(&mut self, request: &Request) -> Message {
        self.twin.handle(request)
    }

    fn receive(&mut self, byte: u8) -> Option<Message> {
        self.twin.receive(byte).inspect(|_| self.unheard_ticks = 0)
    }

    fn stop(&mut self) {
        self.twin.stop();
    }

    fn status(&mut self) -> Status {
        self.twin.status()
    }
}

/// `exit_code` is the host's, if it lives to give one.
fn assert_stops(signal: Signal, exit_code: Option<i32>) {
    let desk = desk().with_rig("motor-stand");
    let rig = read_rig(&desk.path("rig.toml"));
    let truth = Truth::parse(&Document::read(&desk.path("twin.toml")).unwrap(), &rig).unwrap();
    let (mut host, done) = (OnceCell::new(), AtomicBool::new(false));
    let mut watched = Watched {
        twin: Twin::new(&truth, 1),
        host: &host,
        signal,
        driven_ticks: 0,
        unheard_ticks: 0,
        signalled_s: None,
        last_driven_s: 0.0,
        done: &done,
    };
    let start_host = |event| {
        if let Event::Listening(port) = event {
            let arguments = ["run", "suite.toml", "--on", &format!("serial:{port}"), "--yes"];
            host.get_or_init(|| Process::start(&mut desk.command(&arguments)));
        }
    };
    twinbench_serial::serve(&mut watched, &done, start_host).unwrap();

    // This is the last drive in the whole watch, so it also shows that nothing resumed.
    let off_after_s =
        watched.last_driven_s + 0.001 - watched.signalled_s.expect("the motor never ran");
    println!("{signal:?}: outputs off after {:.0} ms", off_after_s * 1e3);
    assert!(off_after_s <= 0.1, "{off_after_s}");
    assert_eq!(host.get_mut().unwrap().finish().code(), exit_code);
}

#[test]
fn ctrl_c() {
    assert_stops(Signal::INT, Some(130));
}

#[test]
fn sigterm() {
    assert_stops(Signal::TERM, Some(143));
}

#[test]
fn sighup() {
    assert_stops(Signal::HUP, Some(143));
}

#[test]
fn kill_9() {
    assert_stops(Signal::KILL, None);
}
