//! No motor is driven while a sensor says nothing, and the wire that broke is the one named.

use serde_json::Value;
use twinbench_protocol::config::{CurrentConfig, Monitor, MonitorChip};
use twinbench_protocol::{Command, FaultKind, Home};
use twinbench_tests::Desk;

use crate::desk;
use crate::harness::{Rigged, edited};

const SLOW_MOVE: &str = r#"[[step]]
name = "slow"
procedure = "track"
axis = "joint1"
path.positions = ["0 deg", "8 deg"]
duration = "60 s"
repeats = 1
limits.max_error = { max = "1 deg" }"#;

const LONG_DWELLS: &str = r#"[[step]]
name = "dwells"
procedure = "positioning"
axis = "joint1"
targets = ["0 deg", "30 deg"]
dwell = "20 s"
repeats = 2"#;

/// Runs a suite that must end in one diagnosis. Returns that, and the rig's time at the end.
#[track_caller]
fn stopped(desk: &Desk, only: Option<&str>, faults: &[&str]) -> (Value, f64) {
    let mut arguments = vec!["run", "suite.toml"];
    arguments.extend(only.iter().flat_map(|step| ["--only", step]));
    arguments.extend(faults.iter().flat_map(|fault| ["--fault", fault]));
    let run = desk.result(&arguments, 3);
    let steps = run["steps"].as_array().unwrap();
    let found: Vec<_> =
        steps.iter().flat_map(|step| step["diagnoses"].as_array().unwrap()).collect();
    assert_eq!(found.len(), 1, "{faults:?}: {found:?}");
    (found[0].clone(), run["rig_time_s"].as_f64().unwrap())
}

#[track_caller]
fn assert_named((found, ended_s): (Value, f64), code: &str, device: &str, by_s: f64) {
    assert!(found["code"] == code && found["device"] == device, "{found}");
    assert!(ended_s <= by_s, "{code} came after {ended_s} s");
}

#[test]
fn a_dead_encoder_is_named_in_a_move_shorter_than_the_following_error() {
    let desk = desk().with_rig("motor-stand");
    desk.suite(SLOW_MOVE);
    desk.result(&["run", "suite.toml"], 0);
    assert_named(stopped(&desk, None, &["encoder-dead,start=48s"]), "no-feedback", "joint1", 49.0);

    // With no integrator the voltage stays low, and the motor turns slowly for ever.
    desk.edit("rig.toml", "gains.ki = \"3000 V/(rad*s)\"\n", "").edit(
        "suite.toml",
        "8 deg",
        "0.4 deg",
    );
    desk.result(&["run", "suite.toml"], 0);
    assert_named(stopped(&desk, None, &["encoder-dead,start=20s"]), "no-feedback", "joint1", 40.0);
}

#[test]
fn an_encoder_that_dies_in_the_last_moments_of_a_step_spoils_it() {
    let desk = desk().with_rig("motor-stand");
    desk.suite(&SLOW_MOVE.replace("60 s", "2 s").replace("8 deg", "90 deg"));
    // The step holds on for a second after its last pass.
    let pass_ends_s = desk.result(&["run", "suite.toml"], 0)["rig_time_s"].as_f64().unwrap() - 1.0;
    let fault = format!("encoder-dead,start={}s", pass_ends_s - 0.15);
    assert_named(stopped(&desk, None, &[&fault]), "no-feedback", "joint1", pass_ends_s + 1.0);
}

#[test]
fn a_dead_current_sensor_is_named_within_a_second_in_every_procedure() {
    for (rig, step, axis, start_s) in [
        ("parallelogram-arm", Some("poses"), "joint2", 30.0),
        ("parallelogram-arm", Some("positioning-joint1"), "joint1", 30.0),
        ("parallelogram-arm", Some("positioning-joint1"), "joint2", 30.0),
        ("teat-cup", None, "q5", 100.0),
        ("bud-roller", Some("picking"), "rollers", 5.0),
    ] {
        let fault = format!("current-dead@{axis},start={start_s}s");
        // A roller is off between its cycles, for up to half a second.
        let by_s = start_s + if axis == "rollers" { 2.5 } else { 1.0 };
        assert_named(
            stopped(&desk().with_rig(rig), step, &[&fault]),
            "no-current-signal",
            axis,
            by_s,
        );
    }
}

#[test]
fn a_jam_behind_a_dead_current_sensor_is_not_driven_on() {
    let desk = desk().with_rig("motor-stand");
    desk.suite(LONG_DWELLS);
    let faults = ["current-dead,start=5s", "motor-jam,start=10s"];
    assert_named(stopped(&desk, None, &faults), "no-current-signal", "joint1", 6.0);

    // The other way round, nothing shows which of the two is broken, so the message names both.
    let (found, ended_s) = stopped(&desk, None, &["motor-jam,start=5s", "current-dead,start=10s"]);
    assert!(ended_s < 11.0 && found["message"].as_str().unwrap().contains("PC0"), "{found}");
}

#[test]
fn holding_a_weight_and_sticking_are_no_alarm_without_the_motors_constants() {
    let desk = desk().with_rig("parallelogram-arm");
    let bare = desk.read("rig.toml");
    desk.write(
        "rig.toml",
        Vec::from_iter(bare.lines().filter(|it| !it.starts_with("motor ="))).join("\n"),
    );
    // A payload that takes over 3 V to hold, and a shaft that takes three times its friction to start.
    desk.edit("twin.toml", "\"100 g\"]", "\"1200 g\"]");
    desk.edit("twin.toml", "[axis.joint2]", "[axis.joint2]\nstatic_friction = \"1.2 N*m\"");
    desk.suite(
        &LONG_DWELLS
            .replace("joint1", "joint2")
            .replace("\"0 deg\", \"30 deg\"", "\"40 deg\", \"50 deg\""),
    );
    desk.result(&["run", "suite.toml"], 0);
}

#[test]
#[ignore = "slow"]
fn a_mover_that_trips_in_a_fight_is_not_blamed_for_its_fellows_wire() {
    let desk = desk().with_rig("redundant-planar");
    let healthy = desk.result(&["run", "suite.toml"], 0);
    let calibrations = healthy["steps"].as_array().unwrap()[..5].iter();
    let calibrated_s: f64 = calibrations.map(|step| step["rig_time_s"].as_f64().unwrap()).sum();
    for (fault, code) in [("motor-open", "motor-open"), ("encoder-dead", "no-feedback")] {
        for into_s in [25.0, 70.0, 185.0] {
            let fault = format!("{fault}@mover2,start={}s", calibrated_s + into_s);
            assert_named(stopped(&desk, None, &[&fault]), code, "mover2", f64::INFINITY);
        }
    }
}

#[test]
fn a_jam_in_a_closed_chain_says_which_joints_it_may_be_in() {
    let desk = desk().with_rig("redundant-planar");
    let (found, _) = stopped(&desk, Some("movers"), &["motor-jam@mover2,start=4s"]);
    let mut named = found["other_suspects"].as_array().unwrap().clone();
    named.push(found["device"].clone());
    assert!(named.contains(&"mover2".into()), "{found}");
    assert!(found["message"].as_str().unwrap().contains("mover4") || found["device"] == "mover4");
}

#[test]
fn a_loop_whose_ticks_take_too_long_is_stopped() {
    let (files, truth) = edited("motor-stand", &[("wiring = \"nucleo\"", "wiring = \"pi\"")]);
    let mut rig = Rigged::new((files.clone(), truth));
    let wiring = files.wiring(Home::Pi).unwrap();
    // With these six, the ten reads of a monitor take 1.1 ms of the bus.
    let monitor = Monitor { chip: MonitorChip::Ina226, bus: 1, address: 0x42 };
    let mut extra = wiring.axes[2];
    extra.current = CurrentConfig::Monitor { monitor, shunt_ohm: 0.003 };
    (0..6).for_each(|_| rig.send(Command::AddAxis(extra)));
    assert!(rig.poll_for(0.1).is_none(), "an idle rig may be slow");
    rig.drive(0, 6.0, 5000);
    let (fault, after_s) = rig.poll_for(1.0).unwrap();
    assert!(fault.kind == FaultKind::LoopLate && after_s < 0.3, "{fault:?} after {after_s} s");
    assert!(!rig.probe.is_driving());
}

#[test]
fn the_controller_needs_no_word_from_its_host_to_watch_the_sensors() {
    for (fault, kind) in
        [("encoder-dead", FaultKind::NoFeedback), ("current-dead", FaultKind::NoCurrent)]
    {
        let (files, mut truth) = edited("motor-stand", &[]);
        truth.inject(&format!("{fault},start=1s")).unwrap();
        let mut rig = Rigged::new((files.clone(), truth));
        let wiring = files.wiring(Home::Nucleo).unwrap();
        let mut axis = wiring.axes[0];
        axis.limits.feedback = None;
        rig.send(Command::Configure(wiring.bench));
        rig.send(Command::AddAxis(axis));
        rig.poll_for(0.1);
        rig.drive(0, 12.0, 60_000);
        let (found, _) = rig.poll_for(3.0).unwrap();
        assert!(found.kind == kind && (1.0..2.0).contains(&rig.probe.time_s()), "{found:?}");
    }
}
