//! A converter at another rate than the rig file's, or on a rail, gives no measurement.

use std::sync::atomic::AtomicBool;

use twinbench_link::Session;
use twinbench_results::{Run, Step};
use twinbench_runner::{Host, Operator, Reply, Suite, Task, Unwatched};
use twinbench_tests::measurement;
use twinbench_tests::study::play;
use twinbench_twin::{Twin, TwinLink};

use crate::desk;
use crate::harness::edited;
use crate::trouble::suite_on;

/// The gauge stand's rig file and its twin, with every HX711 at this rate and gain.
fn at(rate_hz: u32, gain: u32) -> (twinbench_files::rig::Rig, twinbench_twin::Truth) {
    let converter = format!("gain = {gain}, rate = '{rate_hz} Hz'");
    edited("gauge-stand", &[("gain = 128, rate = \"80 Hz\"", &converter)])
}

/// What the rig file says, what the chip does, and its gain.
const MISMATCHES: [(u32, u32, u32); 3] = [(80, 10, 128), (10, 80, 128), (80, 10, 64)];

#[track_caller]
fn assert_names_the_pin(step: &Step, true_hz: u32) {
    let found = &step.diagnoses[0];
    assert_eq!((found.code.as_str(), found.device.as_deref()), ("gauge-rate", Some("link1")));
    let says = |words: &str| found.message.contains(words);
    assert!(says("RATE pin") && says(&format!("gives {true_hz} samples")), "{found:?}");
}

#[test]
fn the_doctor_measures_the_true_rate_and_names_the_pin() {
    for (said_hz, true_hz, gain) in MISMATCHES {
        let run = play(&Suite::doctor(at(said_hz, gain).0), &at(true_hz, gain).1, 1, None);
        assert_names_the_pin(&run.steps[1], true_hz);
        let rate = run.steps[1].measurement("sample_rate").unwrap();
        let (hz, width_hz) = (rate.value.unwrap(), rate.uncertainty.unwrap());
        assert!((hz - f64::from(true_hz)).abs() <= width_hz, "{rate:?}");
        // Two seconds are timed to a tick, which is 0.05 % of them.
        assert!((2e-4..1e-3).contains(&(width_hz / hz)), "{rate:?}");
    }
}

struct Idle;

impl Operator for Idle {
    fn ask(&mut self, task: &Task) -> Reply {
        panic!("the operator was asked to do this: {}", task.text)
    }
}

#[test]
fn a_run_names_the_pin_before_the_first_weight() {
    let step =
        "[[step]]\nname = 'a'\nprocedure = 'calibrate-gauge'\ngauge = 'link1'\nloads = ['2 N']";
    for (said_hz, true_hz, gain) in MISMATCHES {
        let link = TwinLink::new(Twin::new(&at(true_hz, gain).1, 1));
        let (mut session, mut run) = (Session::open(Box::new(link)).unwrap(), Run::default());
        let (stop, operator, watcher) = (AtomicBool::new(false), &mut Idle, &mut Unwatched);
        let mut host = Host::new(operator, watcher, &stop);
        suite_on(at(said_hz, gain).0, step).run(&mut session, &mut host, &mut run).unwrap();
        assert_names_the_pin(&run.steps[0], true_hz);
    }
}

#[test]
fn a_rate_that_changes_in_mid_step_is_named() {
    let desk = desk().with_rig("gauge-stand");
    desk.edit("rig.toml", "\"80 Hz\"", "'10 Hz'");
    let fault = "gauge-fast-oscillator,size=100%,start=40s";
    let thrice = ["--fault", fault].repeat(3);
    let run = desk.result(&[&["run", "suite.toml", "--only", "link1"], &thrice[..]].concat(), 3);
    assert_eq!(run["steps"][0]["diagnoses"][0]["code"], "gauge-rate");
}

#[test]
fn a_point_that_is_clipped_in_part_is_never_kept() {
    // The HX711 clips at 3.906 mV/V, and 300 gf add 0.593 mV/V to the zero. The first two cases have
    // their noise cross the last percent of that range, and the third lies within it.
    for (zero, noise) in [("3.27", "1 %"), ("3.25", "3 %"), ("3.29", "0.003 %")] {
        let desk = desk().with_rig("gauge-stand");
        desk.edit("twin.toml", "\"0.021", &format!("\"{zero}"));
        desk.edit("twin.toml", "0.003 %", noise);
        let run = desk.result(&["run", "suite.toml", "--only", "link1"], 3);
        assert_eq!(run["steps"][0]["diagnoses"][0]["code"], "gauge-saturated", "{zero}");
        assert!(run["rig_time_s"].as_f64() < Some(30.0), "{zero}: {run}");
    }
}

#[test]
fn a_rod_that_saturates_is_not_read_as_its_last_sound_value() {
    let desk = desk().with_rig("redundant-planar");
    let healthy = desk.result(&["run", "suite.toml"], 0);
    let times_s = healthy["steps"].as_array().unwrap()[..6].iter().map(|it| &it["rig_time_s"]);
    let end_s: f64 = times_s.map(|time_s| time_s.as_f64().unwrap()).sum();
    let fault = format!("gauge-saturated@rod3,start={}s", end_s - 20.0);
    let run = desk.result(&["run", "suite.toml", "--fault", &fault], 3);
    let found = &run["steps"][5]["diagnoses"][0];
    assert_eq!([&found["code"], &found["device"]], ["gauge-saturated", "rod3"]);

    // A converter that slows down late in the step is not hidden by its earlier samples.
    let fault = format!("adc-slow@rod3,size=100%,start={}s", end_s - 3.0);
    let run = desk.result(&["run", "suite.toml", "--fault", &fault], 1);
    assert_eq!(measurement(&run["steps"][5], "sample_period")["verdict"], "fail");
}

#[test]
fn check_refuses_a_signal_that_the_converter_cannot_take() {
    let amplified = |settings: &str| {
        let desk = desk().with_rig("gauge-stand");
        desk.edit("rig.toml", "1.0197 mV/V", "2 mV/V");
        desk.edit("rig.toml", "range = \"2.048 V\", ", "");
        desk.edit("rig.toml", "amplifier_gain = 400", settings);
        desk
    };
    // 2 mV/V of 3.3 V are 5.94 V at a gain of 900, and 3.96 V at 600.
    for (settings, bound) in [
        ("range = '6.144 V', amplifier_gain = 900", "highest supply of 5.5 V"),
        ("range = '4.096 V', amplifier_gain = 600, supply = '3.3 V'", "supply of 3.3 V"),
        ("range = '2.048 V', amplifier_gain = 600, supply = '5 V'", "range of 2.048 V"),
        ("range = '4.096 V', amplifier_gain = 600, supply = '12 V'", "2 to 5.5 V"),
    ] {
        let refusal = amplified(settings).refusal(&["check", "suite.toml"]);
        assert!(refusal.contains("rig.toml:") && refusal.contains(bound), "{refusal}");
    }
    amplified("range = '4.096 V', amplifier_gain = 600, supply = '5 V'")
        .result(&["check", "suite.toml"], 0);
    let desk = desk().with_rig("gauge-stand");
    let refusal = desk.edit("rig.toml", "0.6118", "3.9").refusal(&["check", "suite.toml"]);
    assert!(refusal.contains("range at a gain of 128"), "{refusal}");
}
