//! `coverage`, and the rehearsal in `check`.

use serde_json::{Value, json};
use twinbench_tests::{AWKWARD, Desk};

use crate::desk;

/// The gauge stand's first step, on a rig that still has all five gauges.
fn first_gauge() -> Desk {
    let desk = desk().with_rig("gauge-stand");
    let suite = desk
        .read("suite.toml")
        .replace("series = 3", "series = 2")
        .replace("\"30 s\"", "\"10 s\"\nwarm_up = \"8 s\"");
    let suite = suite.replace(", \"link2\", \"link3\", \"link4\"", "");
    desk.write(
        "suite.toml",
        suite
            .split(
                "[[step]]
name = \"endplate\"",
            )
            .next()
            .unwrap(),
    );
    desk
}

fn cover(desk: &Desk, flags: &[&str], status: i32) -> Value {
    desk.result(&[&["coverage", "suite.toml"], flags].concat(), status)
}

#[test]
fn a_missing_limit_lets_its_fault_escape_until_it_is_declared() {
    let (desk, flags) = (first_gauge(), ["--fault", "gauge-hysteresis@link1", "--twins", "0"]);
    let caught = &cover(&desk, &flags, 0)["faults"][0];
    assert_eq!(
        [&caught["outcome"], &caught["step"], &caught["why"]],
        ["caught", "link1", "hysteresis"]
    );
    // The gauge has 1.2 %, and its limit is 2 %. The search ends within 14 %, and rounds to two digits.
    assert!((0.77..0.95).contains(&caught["smallest_caught"].as_f64().unwrap()), "{caught}");

    desk.edit("suite.toml", "limits.hysteresis = { max = \"2.0 %\" }", "");
    let found = cover(&desk, &flags, 1);
    assert!(found["verdict"] == "fail" && found["faults"][0]["outcome"] == "escaped", "{found}");
    assert!(desk.read(found["page"].as_str().unwrap()).contains("1 escaped"));
    cover(&desk, &[&flags[..], &["--quick", "--report-only"]].concat(), 0);

    let declared = format!(
        "{}\n[[blind_spot]]\nfault = 'gauge-hysteresis'\nreason = '{AWKWARD}'\n",
        desk.read("suite.toml")
    );
    let found = cover(desk.write("suite.toml", declared), &flags, 0);
    assert_eq!(
        [&found["faults"][0]["outcome"], &found["faults"][0]["why"]],
        ["blind-spot", AWKWARD]
    );
    assert!(!desk.read(found["page"].as_str().unwrap()).contains("<i>"));
    desk.edit("suite.toml", "'gauge-hysteresis'", "'gauge-hysterisis'");
    for command in ["check", "coverage"] {
        let refusal = desk.refusal(&[command, "suite.toml"]);
        assert!(
            refusal.contains("suite.toml:") && refusal.contains("did you mean `gauge-hysteresis`"),
            "{refusal}"
        );
    }
}

#[test]
fn the_smallest_size_is_that_of_the_keenest_step_and_not_of_the_first() {
    let step = |name: &str, most: &str| {
        format!(
            "[[step]]\nname = '{name}'\nprocedure = 'identify-motor'\naxis = 'joint1'\nrepeats = 2\n\
             duration = '0.5 s'\nlimits.resistance.max = '{most} ohm'\n"
        )
    };
    let desk = desk().with_rig("motor-stand");
    desk.suite(&format!("decision_rule = 'simple'\n{}{}", step("a", "2.8"), step("b", "2.47")));
    let trial =
        &cover(&desk, &["--fault", "high-resistance@joint1", "--twins", "0"], 0)["faults"][0];
    // The motor has 2.247 Ω, so the two limits are 25 % and 10 % above it.
    let smallest = trial["smallest_caught"].as_f64().unwrap();
    assert!(trial["step"] == "a" && (9.5..12.0).contains(&smallest), "{trial}");
}

#[test]
fn a_suite_that_fails_when_healthy_is_refused() {
    let refusal = first_gauge()
        .edit("suite.toml", "\"2.0 %\"", "\"1.0 %\"")
        .refusal(&["coverage", "suite.toml"]);
    assert!(refusal.contains("does not pass `link1` (hysteresis)"), "{refusal}");
}

#[test]
#[ignore = "slow"]
fn a_population_gives_the_rates_that_its_tolerances_imply_on_any_number_of_cores() {
    let desk = desk().with_rig("gauge-stand");
    // The output is within ± 10 %, and the converter's gain within ± 10 % too. The limit lies just above the
    // nominal slope, which the bow raises to 0.2027, so a quarter of the twins on each side of it are seen on the other.
    desk.edit("twin.toml", "rated_output = \"6 %\"", "rated_output = \"10 %\"").edit(
        "rig.toml",
        "\"0.1 %\"",
        "\"10 %\"",
    );
    let step = "[[step]]\nname = 'a'\nprocedure = 'calibrate-gauge'\ngauge = 'link1'\nloads = ['1.5 N', '3 N']\nseries = 1\n\
        preloads = 0\nwarm_up = '1 s'\ndwell = '0.2 s'\nlimits.sensitivity.max = '0.2030 mV/V/N'";
    let flags = ["--fault", "gauge-absent@link1", "--twins", "200"];
    let found = cover(
        desk.suite(&format!("decision_rule = 'simple'\n{step}")),
        &[&flags[..], &["--jobs", "1"]].concat(),
        0,
    );
    assert_eq!(found, cover(&desk, &[&flags[..], &["--jobs", "5"]].concat(), 0));
    for rate in ["false_passes", "false_failures"].map(|name| &found["population"][name]) {
        let [low, high] = [0, 1].map(|end| rate["interval_percent"][end].as_f64().unwrap());
        assert!(low < 25.0 && 25.0 < high && high - low < 22.0, "{rate}");
    }
    assert_eq!(found["population"]["inconclusive"]["count"], 0);

    // Guarding turns nearly all of those mistakes into doubts.
    let guarded = &cover(
        desk.suite(&step.replace("0.2030", "0.2270")),
        &["--fault", "gauge-absent@link1", "--twins", "40"],
        0,
    )["population"];
    assert!(
        guarded["false_failures"]["count"] == 0
            && guarded["inconclusive"]["count"].as_u64() > Some(10),
        "{guarded}"
    );
}

#[test]
#[ignore = "runs two suites 80 times"]
fn nothing_escapes_the_quicker_built_in_suites() {
    for rig in ["five-bar", "parallelogram-arm"] {
        assert_eq!(cover(&desk().with_rig(rig), &["--quick"], 0)["verdict"], "pass");
    }
}

#[test]
fn check_rehearses_time_travel_current_and_weights() {
    let desk = desk().with_rig("motor-stand");
    desk.suite("[[step]]\nname = 'a'\nprocedure = 'identify-motor'\naxis = 'joint1'\nvoltages = ['12 V']\nrepeats = 2\nduration = '2 s'\n");
    let rehearsal = &desk.result(&["check", "suite.toml"], 0)["rehearsal"];
    let [travel_rad, peak_a] =
        ["travel", "peak_current_a"].map(|key| rehearsal["axes"][0][key].as_f64().unwrap());
    // (K·V − R·Tc) / (K² + R·B) is 3.35 rad/s, and the inrush is a little under V/R, which is 5.34 A.
    assert!(
        (travel_rad / (4.0 * 3.35) - 1.0).abs() < 0.02 && (4.6..5.34).contains(&peak_a),
        "{rehearsal}"
    );
    // Two drives of 2.1 s, twelve pulses of at least 0.15 s for the start voltage, and the stops.
    assert!(
        rehearsal["axes"][1].is_null()
            && (6.0..8.4).contains(&rehearsal["rig_time_s"].as_f64().unwrap())
    );
    assert!(!desk.path("results").exists());
    let shown = desk.edit("rig.toml", "\"22 A\"", "\"4 A\"").run(&["check", "suite.toml"]).stdout;
    assert!(
        shown.contains("(simulated)") && shown.contains("`a` ends as error: over-current"),
        "{shown}"
    );

    let found = first_gauge().result(&["check", "suite.toml"], 0);
    assert_eq!(
        found["weights"],
        json!(["50 gf", "100 gf", "150 gf", "200 gf", "250 gf", "300 gf"])
    );
    // No load, a preload on and off, two series of twelve changes, and the creep's load on and off.
    assert_eq!(found["rehearsal"]["prompts"], 1 + 2 + 24 + 2);
}
