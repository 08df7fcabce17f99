//! Every fault of the catalogue, on the built-in suites: what comes of it, and within what bounds.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde_json::Value;
use twinbench_link::{Link, LinkError, Session};
use twinbench_protocol::{Message, Request};
use twinbench_results::{Run, Verdict};
use twinbench_runner::{Host, Suite, Unwatched, VirtualOperator};
use twinbench_tests::study::built_in;
use twinbench_tests::{Desk, measurement};
use twinbench_twin::{Probe, Truth, Twin, TwinLink};

use crate::desk;

const MOTORS: &str = "motor-stand";
const GAUGES: &str = "gauge-stand";
const ARM: &str = "parallelogram-arm";
const ROLLER: &str = "bud-roller";

/// The rig, the step, the fault, the diagnosis, and the wire that its message names.
#[rustfmt::skip]
const NAMED: [(&str, &str, &str, &str, &str); 14] = [
    (MOTORS, "joint1", "encoder-reversed@joint1", "feedback-reversed", "A on PA8, B on PA9"),
    (MOTORS, "joint1", "encoder-dead@joint1", "no-feedback", "TIM1"),
    (MOTORS, "joint1", "motor-open@joint1", "motor-open", "PWM on PC6"),
    (MOTORS, "joint1", "motor-jam@joint1", "stall", "jam"),
    (MOTORS, "joint1", "current-dead@joint1", "no-current-signal", "PC0"),
    (GAUGES, "link1", "gauge-absent@link1", "gauge-not-responding", "DOUT on PA6"),
    (GAUGES, "link2", "gauge-stuck-low@link2", "gauge-not-responding", "short to ground"),
    (GAUGES, "endplate", "gauge-saturated@endplate", "gauge-saturated", "four wires"),
    (GAUGES, "endplate", "adc-absent@endplate", "gauge-not-responding", "bus 1 at address 0x48"),
    (ARM, "home-joint3", "switch-stuck@joint3", "switch-never-released", "PB15"),
    (ARM, "home-joint3", "switch-dead@joint3", "switch-not-found", "PB15"),
    (ROLLER, "picking", "roller-jam@rollers", "stall", "reversing did not clear"),
    (MOTORS, "joint1", "link-drop", "link-lost", "cable"),
    (MOTORS, "joint1", "controller-reboot", "controller-restarted", "reset line"),
];

/// For each of those: the most seconds until the run ends, and the most degrees that any axis turns.
#[rustfmt::skip]
const BOUNDS: [(f64, f64); 14] = [
    // The nudge is two pulses of at most 0.25 s each way, at a tenth of the voltage that gives 400°/s.
    (1.5, 12.0), (1.5, 12.0), (1.5, 12.0), (1.5, 0.1), (1.5, 12.0),
    // "Within about a second."
    (1.2, 0.0), (1.2, 0.0), (1.2, 0.0), (1.2, 0.0),
    // After three nudges: 7° of back-off, and then 30° to the stop at 30°/s.
    (3.0, 10.0), (3.5, 30.1),
    // Three tries, each with 8 rad of lead-in and little more.
    (6.0, 720.0),
    // They strike at 2 s. From then on 12 V turn the shaft at 197°/s, for 0.1 s and a braking of 30 ms.
    (3.1, 26.0), (2.1, 26.0),
];

/// The rig, the step, the fault, and the limit that fails.
const FAILING: [(&str, &str, &str, &str); 11] = [
    (MOTORS, "joint1", "high-resistance", "resistance"),
    (MOTORS, "joint1", "weak-magnet", "torque_constant"),
    (MOTORS, "joint1", "high-friction", "coulomb_friction"),
    (ARM, "positioning-joint1", "backlash", "reversal"),
    (ARM, "home-joint1", "encoder-lost-counts", "return_error"),
    (GAUGES, "link1", "gauge-nonlinear", "nonlinearity"),
    (GAUGES, "link1", "gauge-hysteresis", "hysteresis"),
    (GAUGES, "link1", "gauge-creep", "creep"),
    (GAUGES, "link1", "gauge-drift", "drift"),
    (GAUGES, "link1", "gauge-noisy", "noise"),
    (ROLLER, "picking", "roller-slip", "success_rate"),
];

/// The rig, the step, the fault, and the count that shows it.
const RIDDEN: [(&str, &str, &str, &str); 11] = [
    (GAUGES, "link1", "gauge-slow-clock", "spoiled_reads"),
    (GAUGES, "link1", "gauge-fast-oscillator", "converters_off_rate"),
    (GAUGES, "endplate", "adc-slow", "converters_off_rate"),
    (GAUGES, "endplate", "adc-reset", "converter_resets"),
    (MOTORS, "joint1", "counter-wrap", "counter_wraps"),
    (ARM, "home-joint1", "start-on-switch", "starts_on_switch"),
    (ARM, "home-joint1", "switch-noise", "switch_glitches"),
    (MOTORS, "joint2", "supply-sag", "supply_sags"),
    (MOTORS, "joint1", "link-corrupt", "lost_samples"),
    (GAUGES, "link1", "wrong-weight", "wrong_weights"),
    (GAUGES, "link1", "swinging-weight", "slow_settlings"),
];

fn run_with(desk: &Desk, step: &str, fault: &str, status: i32) -> Value {
    desk.result(&["run", "suite.toml", "--only", step, "--fault", fault], status)
}

fn diagnoses(run: &Value) -> Vec<&Value> {
    run["steps"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|step| step["diagnoses"].as_array().unwrap())
        .collect()
}

#[test]
fn these_tables_hold_the_whole_catalogue() {
    let listed = desk().result(&["twin", "faults"], 0);
    let listed =
        listed["faults"].as_array().unwrap().iter().map(|fault| fault["name"].as_str().unwrap());
    let tested =
        NAMED.iter().map(|row| row.2).chain(FAILING.iter().chain(&RIDDEN).map(|row| row.2));
    assert_eq!(
        Vec::from_iter(listed),
        Vec::from_iter(tested.map(|fault| fault.split('@').next().unwrap()))
    );
}

#[test]
fn suites_and_the_doctor_name_the_broken_wire() {
    for (rig, step, fault, code, wire) in NAMED {
        let desk = desk().with_rig(rig);
        let by_doctor =
            (rig != ROLLER).then(|| desk.result(&["doctor", "rig.toml", "--fault", fault], 3));
        for run in by_doctor.into_iter().chain([run_with(&desk, step, fault, 3)]) {
            let found = diagnoses(&run);
            assert_eq!(found.len(), 1, "{fault}: {found:?}");
            assert_eq!(
                (found[0]["code"].as_str(), found[0]["device"].as_str()),
                (Some(code), fault.split('@').nth(1))
            );
            assert!(found[0]["message"].as_str().unwrap().contains(wire), "{}", found[0]);
        }
    }
}

/// A time, and the true angles then.
type Sighting = (f64, Vec<f64>);

/// Notes the true angles whenever the host listens.
struct Watched(TwinLink, Probe, Rc<RefCell<Vec<Sighting>>>);

impl Link for Watched {
    fn send(&mut self, request: &Request) -> Result<(), LinkError> {
        self.0.send(request)
    }

    fn receive(&mut self, deadline: Duration) -> Result<Option<Message>, LinkError> {
        let received = self.0.receive(deadline);
        self.2.borrow_mut().push((self.1.time_s(), self.1.angles_rad()));
        received
    }

    fn now(&self) -> Duration {
        self.0.now()
    }

    fn is_real_time(&self) -> bool {
        false
    }
}

/// Runs a suite that must end with the outputs off. Returns what was seen, and when it ended.
fn watch(suite: &Suite, truth: &Truth) -> (Run, Vec<Sighting>, f64) {
    let (twin, seen) = (Twin::new(truth, 1), Rc::default());
    let (probe, stop, mut run) = (twin.probe(), AtomicBool::new(false), Run::default());
    let link = Watched(TwinLink::new(twin), probe.clone(), Rc::clone(&seen));
    let (mut session, operator) = (Session::open(Box::new(link)).unwrap(), &mut VirtualOperator);
    suite.run(&mut session, &mut Host::new(operator, &mut Unwatched, &stop), &mut run).unwrap();
    let ended_s = probe.time_s();
    // Nothing may start again, and what coasts is counted too.
    let _ = session.listen(Duration::from_secs(1));
    assert!(!probe.is_driving());
    (run, seen.take(), ended_s)
}

#[test]
fn each_stop_comes_within_its_bounds_of_time_and_travel() {
    for ((rig, step, fault, ..), (most_s, most_deg)) in NAMED.into_iter().zip(BOUNDS) {
        let (suite, mut truth) = built_in(twinbench_fixtures::find(rig).unwrap());
        truth.inject(fault).unwrap();
        let (run, seen, ended_s) = watch(&suite.only(step).unwrap(), &truth);
        assert_eq!(run.verdict, Verdict::Error, "{fault}");

        let struck_s = truth.find_sites(fault).unwrap()[0].fault.start_s;
        let seen: Vec<_> =
            seen.into_iter().filter(|(time_s, _)| *time_s + 0.002 >= struck_s).collect();
        let moves = seen.iter().flat_map(|(_, angles)| {
            angles.iter().zip(&seen[0].1).map(|(now, then)| (now - then).abs())
        });
        let turned_deg = moves.fold(0.0, f64::max).to_degrees();
        assert!(ended_s <= most_s && turned_deg <= most_deg, "{fault}: {ended_s} s, {turned_deg}°");
    }
}

#[test]
fn a_servo_that_loses_its_encoder_stops_before_it_has_run_away() {
    let (suite, healthy) = built_in(twinbench_fixtures::find(ARM).unwrap());
    let suite = suite.only("level-rectangle").unwrap();
    for (axis, start_s) in [(0, 22.0), (1, 23.3), (1, 25.1), (2, 24.2), (2, 27.0)] {
        let mut truth = healthy.clone();
        truth.inject(&format!("encoder-dead@joint{},start={start_s}s", axis + 1)).unwrap();
        let (run, seen, _) = watch(&suite, &truth);
        assert_eq!(run.steps[0].diagnoses[0].code, "no-feedback");
        let after = seen.windows(2).filter(|pair| pair[0].0 >= start_s && pair[1].0 > pair[0].0);
        let speeds = after.map(|it| (it[1].1[axis] - it[0].1[axis]).abs() / (it[1].0 - it[0].0));
        let fastest = speeds.reduce(f64::max).unwrap();
        // No faster than the rig file lets a sound axis move.
        assert!(fastest < suite.rig.axes[axis].max_speed, "{}°/s", fastest.to_degrees());
    }
}

#[test]
fn a_wire_that_breaks_in_mid_run_is_named_too() {
    for (rig, step, fault, code, _) in &NAMED[..9] {
        let (fault, desk) = (format!("{fault},start=10s"), desk().with_rig(rig));
        let mut runs = vec![run_with(&desk, step, &fault, 3)];
        // The same under a servo, which has homed by then, and ends a whole pass of its circle within 11 s.
        runs.extend((*rig == MOTORS).then(|| {
            run_with(&crate::desk().with_rig(ARM), "circle", &fault.replace("10s", "20s"), 3)
        }));
        for (run, by_s) in runs.iter().zip([if *rig == MOTORS { 15.0 } else { 11.2 }, 31.0]) {
            assert!(
                diagnoses(run)[0]["code"] == *code && run["rig_time_s"].as_f64().unwrap() < by_s,
                "{fault}: {run}"
            );
        }
    }
}

#[test]
fn a_trip_that_a_broken_wire_caused_names_that_wire() {
    for (rig, fault, code) in [
        // The other motor of the chain trips on its current.
        ("five-bar", "encoder-dead@right,start=15s", "no-feedback"),
        (ARM, "encoder-dead@joint3,start=4.1s", "no-feedback"),
        (ARM, "motor-jam@joint2,start=23s", "stall"),
        (ROLLER, "encoder-dead@rollers,start=15s", "no-feedback"),
        (ROLLER, "motor-open@rollers,start=15s", "motor-open"),
    ] {
        let run = desk().with_rig(rig).result(&["run", "suite.toml", "--fault", fault], 3);
        let found = diagnoses(&run)[0];
        assert!(
            found["code"] == code && fault.contains(found["device"].as_str().unwrap()),
            "{found}"
        );
    }
}

#[test]
fn an_arm_that_falls_with_a_broken_lead_is_not_taken_for_a_dead_sensor() {
    for (rig, step, fault) in
        [(ARM, "home-joint3", "motor-open@joint3"), ("teat-cup", "four-teats", "motor-open@q2")]
    {
        assert_eq!(
            diagnoses(&run_with(&desk().with_rig(rig), step, fault, 3))[0]["code"],
            "motor-open"
        );
    }
}

#[test]
fn worn_and_poor_parts_fail_their_limit() {
    for (rig, step, fault, limit) in FAILING {
        let run = run_with(&desk().with_rig(rig), step, fault, 1);
        assert_eq!(measurement(&run["steps"][0], limit)["verdict"], "fail", "{fault}");
    }
}

#[test]
#[ignore = "slow"]
fn harmless_faults_are_counted_and_change_no_result() {
    for (rig, step, fault, count) in RIDDEN {
        let desk = desk().with_rig(rig);
        let runs = [
            desk.result(&["run", "suite.toml", "--only", step], 0),
            run_with(&desk, step, fault, 0),
        ];
        let [healthy, faulty] = [0, 1].map(|side| runs[side]["steps"][0]["counts"][count].as_u64());
        assert!(
            faulty > healthy && (healthy.is_none() || count == "counter_wraps"),
            "{fault}: {healthy:?}, {faulty:?}"
        );
        let folders = [0, 1].map(|side| runs[side]["folder"].as_str().unwrap());
        assert!(
            desk.read(format!("{}/report.html", folders[1])).contains(&count.replace('_', " "))
        );
        assert_eq!(
            desk.result(&["diff", folders[0], folders[1]], 0)["differences"],
            serde_json::json!([]),
            "{fault}"
        );
    }
}

#[test]
fn a_fault_has_the_size_that_it_is_given() {
    let desk = desk().with_rig(MOTORS);
    let run = run_with(&desk, "joint2", "High-Resistance@JOINT2, size=2,5 %", 0);
    assert_eq!(run["faults"][0], "high-resistance@joint2,size=2,5 %");
    twinbench_tests::assert_within(&run["steps"][0], "resistance", 1.025 * 1.2755, 0.005);
    let late = run_with(&desk, "joint1", "weak-magnet,start=999s", 0);
    assert!(late["notes"].to_string().contains("ended before"), "{late}");
    for (fault, reason) in [
        ("motor-jam,size=3%", "has no size"),
        ("backlash,size=3 V", "a unit like that of 0.5 deg"),
        ("weak-magnet,size=150%", "to 100 %"),
        ("weak-magnet,size=-1%", "must be from"),
        ("weak-magnet,when=1s", "no setting `when`"),
        ("weak-magnet,start=soon", "soon"),
        ("roller-jam", "fits no device"),
    ] {
        assert!(desk.refusal(&["run", "suite.toml", "--fault", fault]).contains(reason), "{fault}");
    }
}

#[test]
fn after_a_safety_stop_nothing_else_runs_and_the_last_seconds_are_kept() {
    let desk = desk().with_rig("motor-stand");
    desk.edit("rig.toml", "\"22 A\"", "\"8 A\"");
    let run = desk.result(&["run", "suite.toml"], 3);
    assert_eq!(
        [0, 1, 2].map(|index| run["steps"][index]["verdict"].clone()),
        ["error", "skipped", "skipped"]
    );
    assert_eq!(run["steps"][0]["diagnoses"][0]["code"], "over-current");
    let last = desk.read(format!("{}/traces/joint1+last.csv", run["folder"].as_str().unwrap()));
    assert!(
        last.lines()
            .skip(1)
            .any(|row| row.split(',').nth(5).unwrap().parse::<f64>().unwrap() > 8.0)
    );
}

#[test]
fn the_doctor_passes_healthy_rigs_and_measures_their_rates() {
    for rig in twinbench_fixtures::ALL {
        let run = desk().with_rig(rig.name).result(&["doctor", "rig.toml"], 0);
        if rig.name == "gauge-stand" {
            twinbench_tests::assert_within(&run["steps"][1], "sample_rate", 80.0, 0.001);
            twinbench_tests::assert_within(&run["steps"][1], "noise", 0.003, 0.2);
        }
    }
}

#[test]
fn the_doctor_times_an_i2c_transfer() {
    let desk = desk().with_rig("motor-stand");
    desk.edit("twin.toml", "\"nucleo\"", "\"pi\"");
    let link = &desk.result(&["doctor", "rig.toml"], 0)["steps"][0];
    // Five bytes of nine bits at 400 kHz, since a twin has no operating system to add to that. The
    // doctor takes 75 µs off the tick for a Pi's counters, which is a little more than the twin's need.
    twinbench_tests::assert_within(link, "i2c_transfer", 112.5e-6, 0.03);
}

#[test]
fn the_doctor_warns_of_an_i2c_clock_that_has_fallen_to_half() {
    let desk = desk().with_rig("motor-stand");
    let codes = || {
        let link = desk.result(&["doctor", "rig.toml"], 0)["steps"][0].take();
        let warnings = link["warnings"].as_array().unwrap();
        (Vec::from_iter(warnings.iter().map(|it| it["code"].clone())), link)
    };
    desk.edit("twin.toml", "\"nucleo\"", "\"pi\"\ni2c_clock = \"400 kHz\"");
    assert!(!codes().0.contains(&"i2c-slow".into()));
    desk.edit("twin.toml", "400 kHz", "200 kHz");
    let (codes, link) = codes();
    assert!(codes.contains(&"i2c-slow".into()), "{link}");
    twinbench_tests::assert_within(&link, "i2c_transfer", 225e-6, 0.03);
}
