//! Hosts on the port of `twinbench twin serve`.

use std::time::Duration;

use rustix::process::Signal;
use serde_json::Value;
use twinbench_link::{Link, LinkError};
use twinbench_protocol::{Command, Message, Request, Set};
use twinbench_serial::SerialLink;
use twinbench_tests::process::until_undisturbed;
use twinbench_tests::{Desk, assert_within, value};

use crate::support::{Process, attend, configure, desk, read_rig, serve, spin};

const MOTOR_STEP: &str = r#"
[[step]]
name = "joint1"
procedure = "identify-motor"
axis = "joint1"
voltages = ["12 V", "24 V"]
repeats = 2
duration = "0.4 s"
limits.resistance = { min = "2.0 ohm", max = "2.5 ohm" }
"#;

/// Runs the suite on the port. There is no result if this machine held the host up, for which the
/// controller rightly stops its motors.
fn run_on(desk: &Desk, port: &str, status: i32) -> Option<Value> {
    let on = format!("serial:{port}");
    let outcome = desk.run(&["run", "suite.toml", "--on", &on, "--yes", "--json"]);
    if outcome.stdout.contains("\"host-silent\"") {
        return None;
    }
    assert_eq!(outcome.status, status, "{outcome:?}");
    Some(serde_json::from_str(&outcome.stdout).unwrap())
}

/// A new server, and a run on it that this machine did not disturb.
fn run_served(desk: &Desk, flags: &[&str], status: i32) -> (Process, Value) {
    until_undisturbed(|| {
        let (server, port) = serve(desk, flags);
        Some((server, run_on(desk, &port, status)?))
    })
}

#[test]
fn a_suite_passes_over_the_port_with_the_twins_own_figures() {
    let desk = desk().with_rig("motor-stand");
    desk.suite(MOTOR_STEP);
    let (mut server, served) = run_served(&desk, &[], 0);
    assert_eq!(served["simulated"], true);
    let direct = desk.result(&["run", "suite.toml"], 0);
    for name in ["resistance", "torque_constant", "inertia"] {
        assert_within(&served["steps"][0], name, value(&direct["steps"][0], name), 0.01);
    }

    server.signal(Signal::TERM);
    assert_eq!(server.finish().code(), Some(143));
    let changes: Vec<_> = server.seen.iter().filter(|line| line.starts_with("outputs")).collect();
    assert!(changes.len() >= 2, "{changes:?}");
    for pair in changes.chunks(2) {
        assert!(pair[0] == "outputs on" && pair[1].starts_with("outputs off: "), "{changes:?}");
    }
}

#[test]
fn the_virtual_operator_hangs_weights_over_the_port() {
    let desk = desk().with_rig("gauge-stand");
    desk.suite(
        r#"
[[step]]
name = "link1"
procedure = "calibrate-gauge"
gauge = "link1"
loads = ["100 gf", "200 gf", "300 gf"]
series = 1
preloads = 0
warm_up = "1 s"
dwell = "1 s"
limits.sensitivity = { min = "0.19 mV/V/N", max = "0.22 mV/V/N" }
"#,
    );
    let (_server, served) = run_served(&desk, &[], 0);
    let direct = desk.result(&["run", "suite.toml"], 0);
    assert_within(
        &served["steps"][0],
        "sensitivity",
        value(&direct["steps"][0], "sensitivity"),
        0.01,
    );
}

/// Never passes a stop on, so dropping its session only closes the port.
struct Abrupt(SerialLink);

impl Link for Abrupt {
    fn send(&mut self, request: &Request) -> Result<(), LinkError> {
        match request.command {
            Command::Stop => Err(LinkError::Lost("closed".to_owned())),
            _ => self.0.send(request),
        }
    }

    fn receive(&mut self, deadline: Duration) -> Result<Option<Message>, LinkError> {
        self.0.receive(deadline)
    }

    fn now(&self) -> Duration {
        self.0.now()
    }
}

#[test]
fn closing_the_port_stops_the_motor_and_the_next_host_finds_it_stopped() {
    let desk = desk().with_rig("motor-stand");
    let rig = read_rig(&desk.path("rig.toml"));
    let (mut server, port) = serve(&desk, &[]);
    let mut first = configure(Abrupt(SerialLink::open(&port).unwrap()), &rig);
    first.command(Command::Record { axes: Set(0b111), gauges: Set::EMPTY }).unwrap();
    first.command(spin(0, 12.0)).unwrap();
    attend(&mut first, 50);
    drop(first);

    assert_eq!(
        server.line_where(|line| line.starts_with("outputs off")),
        "outputs off: the host fell silent"
    );
    let time = &server.seen[server.seen.len() - 2];
    let silence_ms = time.split(", ").nth(1).and_then(|rest| rest.split(' ').next());
    assert!(silence_ms.unwrap().parse::<u32>().unwrap() <= 100, "{time}");

    let mut second = configure(SerialLink::open(&port).unwrap(), &rig);
    attend(&mut second, 300);
    server.signal(Signal::INT);
    assert_eq!(server.finish().code(), Some(130));
    assert_eq!(server.seen.iter().filter(|line| *line == "outputs on").count(), 1);
}

#[test]
fn a_host_whose_board_vanishes_exits_3() {
    let desk = desk().with_rig("motor-stand");
    let run = until_undisturbed(|| {
        let (mut server, port) = serve(&desk, &[]);
        std::thread::scope(|scope| {
            let host = scope.spawn(|| run_on(&desk, &port, 3));
            server.line_where(|line| line == "outputs on");
            drop(server);
            host.join().unwrap()
        })
    });
    assert!(run.to_string().contains("unplugged"), "{run}");
}

#[test]
fn a_served_twin_has_its_link_faults_and_stays_stopped_after_them() {
    let desk = desk().with_rig("motor-stand");
    // The first voltage is on from the end of the nudge until long after the fault, however slow the host.
    desk.suite(&MOTOR_STEP.replace("0.4 s", "8 s"));
    for (fault, code, cause) in [
        ("link-drop,start=4s", "link-lost", "the host fell silent"),
        ("controller-reboot,start=4s", "controller-restarted", "the controller restarted"),
    ] {
        let (mut server, run) = run_served(&desk, &["--fault", fault], 3);
        assert_eq!(run["steps"][0]["diagnoses"][0]["code"], code);
        let stopped = server.expect(&format!("outputs off: {cause}")).seen.len();
        server.signal(Signal::TERM);
        server.finish();
        assert!(!server.seen[stopped..].contains(&"outputs on".to_owned()));
    }
    let (_server, run) =
        run_served(desk.suite(MOTOR_STEP), &["--fault", "link-corrupt,size=0.02%"], 0);
    assert!(run["notes"].to_string().contains("damaged frames"), "{run}");
}

#[test]
fn a_lines_delay_is_not_taken_for_a_difference_of_twin_and_rig() {
    let desk = desk().with_rig("motor-stand");
    let (_server, run) = run_served(desk.suite(MOTOR_STEP), &[], 0);
    let fit = ["twin", "fit", run["folder"].as_str().unwrap(), "--twin", "twin.toml"];
    // The sensor's 20 mA of noise leave 0.1 % of the inrush in a mean of 20 samples.
    assert!(value(&desk.result(&fit, 0)["steps"][0], "joint1_current") < 0.3);
}

#[test]
fn a_twin_that_is_fitted_to_a_served_rig_matches_it_on_an_unseen_path() {
    let desk = desk().with_rig("motor-stand");
    let path = "[[step]]\nname = 'unseen'\nprocedure = 'track'\naxis = 'joint1'\npath.positions = ['0 deg', '90 deg', '-45 deg', '0 deg']\nduration = '3 s'\nrepeats = 2\n";
    desk.suite(&(MOTOR_STEP.replace("limits.", "# ") + path));
    let nominal = desk.read("twin.toml");
    // The first of each is joint1's. They are 30, 20, 30, 30, 30 and 25 % off.
    for (old, new) in [
        ("2.24725", "2.9214"),
        ("3.37849", "2.7028"),
        ("0.18831", "0.2448"),
        ("0.38822", "0.2718"),
        ("2.5 mH", "3.25 mH"),
        ("0.15 kg", "0.1875 kg"),
    ] {
        desk.edit("twin.toml", old, new);
    }
    desk.write("true.toml", desk.read("twin.toml")).write("twin.toml", nominal);
    let (_server, run) = run_served(&desk, &["--twin", "true.toml"], 0);
    let compared = desk.result(
        &[
            "twin",
            "fit",
            run["folder"].as_str().unwrap(),
            "--twin",
            "twin.toml",
            "--write",
            "fitted.toml",
            "--within",
            "2%",
        ],
        0,
    );
    let step = &compared["steps"][0];
    println!(
        "current {} %, position {} %",
        value(step, "joint1_current"),
        value(step, "joint1_position")
    );
    assert!(
        step["name"] == "unseen, replayed"
            && value(step, "joint1_current") < 2.0
            && value(step, "joint1_position") < 2.0
    );
    let peak_a = |twin: &str| {
        value(
            &desk.result(&["run", "suite.toml", "--only", "unseen", "--twin", twin], 0)["steps"][0],
            "peak_current",
        )
    };
    let on_the_rig_a = value(&run["steps"][1], "peak_current");
    assert!(
        (peak_a("fitted.toml") / on_the_rig_a - 1.0).abs() < 0.05
            && peak_a("twin.toml") / on_the_rig_a < 0.85
    );
}
