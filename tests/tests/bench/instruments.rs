//! The twin's supplies and meters, and the corrections that a meter gives the rig's own sensors.

use twinbench_files::instrument::BUILT_IN;
use twinbench_tests::{Desk, assert_covers, assert_near, measurement};

use crate::harness::{run_probed, step};

const RUN: [&str; 2] = ["run", "suite.toml"];

/// A rig of instruments alone. The supply feeds 10 Ω, and the meter is across it.
fn bench(supply: &str, meter: &str) -> Desk {
    let desk = crate::desk();
    let instrument = |name, model: &str| {
        let address = if model.contains("korad") {
            "serial:COM3".to_owned()
        } else {
            format!("tcp:{name}.invalid")
        };
        format!("[[instrument]]\nname = '{name}'\nmodel = '{model}'\naddress = '{address}'\n")
    };
    desk.write("rig.toml", format!("format = 1\nname = 'bench'\n{}{}", instrument("dmm", meter), instrument("psu", supply)))
        .write("twin.toml", "format = 1\n[instrument.psu]\nload = '10 ohm'\n[instrument.dmm]\nreads = { voltage = 'psu', resistance = '470 ohm' }\n")
        .suite(&[
            step("on", "supply", "instrument = 'psu'; voltage = '5 V'; current = '1 A'"),
            step("volts", "read", "instrument = 'dmm'"),
            step("ohms", "read", "instrument = 'dmm'; function = 'resistance'; samples = 3"),
            step("again", "read", "instrument = 'dmm'"),
        ].concat());
    desk
}

#[test]
fn the_twin_plays_every_built_in_model() {
    let (supplies, meters): (Vec<_>, Vec<_>) =
        BUILT_IN.iter().partition(|(_, text)| text.contains("[supply]"));
    for ((supply, _), (meter, _)) in supplies.iter().zip(meters.iter().cycle()) {
        let run = bench(supply, meter).result(&RUN, 0);
        for (index, name, truth) in [
            (0, "voltage", 5.0),
            (0, "current", 0.5),
            (1, "value", 5.0),
            (2, "value", 470.0),
            (3, "value", 5.0),
        ] {
            assert_covers(&run["steps"][index], name, truth);
        }
        assert!(run["steps"][1]["instruments"]["dmm"].as_str().unwrap().ends_with("simulated"));
    }
}

#[test]
fn a_reading_carries_the_accuracy_of_its_range() {
    let run = bench("rigol-dp832", "keysight-34461a").result(&RUN, 0);
    // The data sheet's 0.0035 % of the reading and 0.0005 % of the 10 V range.
    let sd = measurement(&run["steps"][1], "value")["sd"].as_f64().unwrap();
    assert!((sd / ((35e-6_f64 * 5.0).hypot(50e-6) / 3_f64.sqrt()) - 1.0).abs() < 1e-3, "{sd}");
}

#[test]
fn two_channels_share_one_connection_and_a_supply_at_its_limit_fails() {
    let desk = bench("siglent-spd3303x", "scpi-meter");
    desk.write("rig.toml", desk.read("rig.toml") + "[[instrument]]\nname = 'second'\nmodel = 'siglent-spd3303x'\naddress = 'tcp:psu.invalid'\nchannel = 2");
    desk.edit(
        "twin.toml",
        "[instrument.psu]",
        "[instrument.second]\nload = '1 ohm'\n[instrument.psu]",
    );
    desk.write(
        "suite.toml",
        desk.read("suite.toml")
            + &step("short", "supply", "instrument = 'second'; voltage = '12 V'; current = '2 A'"),
    );
    let mut seen = Vec::new();
    let (run, probe) = run_probed(&desk, &[], |probe, _| seen = probe.supplies());
    assert_eq!((seen, probe.supplies()), (vec![false, true, true], vec![false; 3]));
    assert_eq!(run.steps[4].observations[0].found, "at its current limit");
    assert_near(&serde_json::json!(run.steps[4]), "voltage", 2.0, 0.03);
}

#[test]
fn an_overload_and_a_late_answer_are_never_values() {
    for (old, new, code) in [
        ("470 ohm", "5 megohm", "instrument-overload"),
        ("reads =", "delay = '6 s'\nreads =", "instrument-silent"),
    ] {
        let run = bench("scpi-supply", "scpi-meter").edit("twin.toml", old, new).result(&RUN, 3);
        let ohms = &run["steps"][2];
        assert_eq!(
            (ohms["diagnoses"][0]["code"].as_str(), ohms["measurements"].as_array().map(Vec::len)),
            (Some(code), Some(0))
        );
    }
}

#[test]
fn a_users_own_model_is_checked_played_and_kept_with_the_run() {
    let desk = bench("scpi-supply", "models/mine.toml");
    std::fs::create_dir(desk.path("models")).unwrap();
    desk.write(
        "models/mine.toml",
        desk.run(&["show", "scpi-meter"]).stdout.replace("MEAS:VOLT:DC?", "V?"),
    );
    let run = desk.result(&RUN, 0);
    desk.edit("models/mine.toml", "\"V?\"", "\"V{chanel}?\"");
    assert!(desk.refusal(&["check", "suite.toml"]).contains("mine.toml:"));
    std::fs::remove_dir_all(desk.path("models")).unwrap();
    assert_eq!(desk.result(&["report", run["folder"].as_str().unwrap()], 0)["steps"], run["steps"]);
}

pub const COMPARE: &str = "[[step]]\nname = 'sensor-{sensor}'\nprocedure = 'compare-sensor'\n\
    for_each = [{ sensor = 'supply', instrument = 'dmm' }, { sensor = 'motor', instrument = 'ammeter' }]\n";
pub const IDENTIFY: &str = "[[step]]\nname = 'm'\nprocedure = 'identify-motor'\naxis = 'motor'\nvoltages = ['5 V', '10 V']\nduration = '0.4 s'\nrepeats = 2\n";

#[test]
fn a_meter_finds_the_gains_of_the_rigs_sensors_and_later_steps_are_corrected() {
    let desk = crate::desk().with_rig("end-of-line");
    let run = desk
        .suite(&format!("{}{COMPARE}{IDENTIFY}", IDENTIFY.replace("'m'", "'before'")))
        .result(&RUN, 0);
    assert_covers(&run["steps"][1], "gain_error", 1.2);
    assert_covers(&run["steps"][2], "gain_error", -2.0);
    assert_near(&run["steps"][2], "offset", 0.006, 0.001);
    assert_near(&run["steps"][0], "resistance", 6.4 * 1.012 / 0.98, 0.07);
    assert_near(&run["steps"][3], "resistance", 6.4, 0.07);
    let width = |index: usize| {
        measurement(&run["steps"][index], "resistance")["uncertainty"].as_f64().unwrap()
    };
    assert!(width(3) < width(0) / 2.0);
    let again = desk.result(&["report", run["folder"].as_str().unwrap()], 0);
    assert_eq!(again["steps"][3]["measurements"], run["steps"][3]["measurements"]);

    let run = desk
        .edit("twin.toml", "reads.voltage = \"supply\"", "reads.voltage = '5 V'")
        .result(&RUN, 3);
    assert_eq!(run["steps"][1]["diagnoses"][0]["code"], "meter-disagrees");
    assert_eq!(run["steps"][3]["corrections_used"].as_array().unwrap().len(), 1);
}
