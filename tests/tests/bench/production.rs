//! `export`, `stats`, and the same figures from any table.

use serde_json::{Value, json};
use twinbench_tests::{AWKWARD, Desk, assert_near, assert_within, value};

use crate::harness::step;

/// A plan in which the operator types one size, and answers one question.
fn inspection() -> Desk {
    let desk = crate::desk().with_rig("gauge-stand");
    let size = "question = 'Size'; unit = 'mm'; tolerance = '0.02 mm'; limits.value = { min = '5.9 mm', max = '6.1 mm' }";
    desk.suite(
        &(step("shaft", "enter", size)
            + &step("label", "ask", "question = 'Straight?'; expect = 'yes'")),
    );
    desk
}

fn inspect(desk: &Desk, unit: &str, size_mm: f64, flags: &[&str]) -> Value {
    let size = format!("shaft={size_mm}");
    let arguments =
        ["run", "suite.toml", "--json", "--dut", unit, "--answer", &size, "--answer", "label=yes"];
    serde_json::from_str(&desk.run(&[&arguments, flags].concat()).stdout).unwrap()
}

fn stats(desk: &Desk, flags: &[&str]) -> Value {
    desk.result(&[&["stats"], flags].concat(), 0)["suites"].take()
}

#[test]
fn yield_counts_units_and_capability_their_first_readings() {
    let desk = inspection();
    for number in 0..9 {
        inspect(&desk, &format!("U{number}"), [5.99, 6.01][number % 2], &["--lot", "A"]);
    }
    assert!(
        desk.run(&["stats"])
            .stdout
            .contains("Capability needs 10 units, and so far this has 9 units")
    );
    let failed = inspect(&desk, "U9", 6.2, &["--lot", "B"]);
    desk.result(&["report", failed["folder"].as_str().unwrap()], 1);
    inspect(&desk, "U9", 6.0, &["--lot", "B"]);
    inspect(&desk, "U10", 6.0, &["--answer", "label=no"]);

    let found = &stats(&desk, &[])[0];
    assert_eq!(
        ["runs", "units", "passed_first", "passed_finally"].map(|key| &found[key]),
        [12, 11, 9, 10]
    );
    assert_eq!(
        found["causes"],
        json!([{ "name": "label: Straight?", "runs": 1 }, { "name": "shaft: value", "runs": 1 }])
    );
    let moving_range_mm = (8.0 * 0.02 + 0.21 + 0.2) / 10.0;
    assert_within(&found["measurements"][0], "cp", 0.2 / (6.0 * moving_range_mm / 1.128), 1e-9);
    assert!(
        found["measurements"][0]["warnings"][0]["message"]
            .as_str()
            .unwrap()
            .contains("limits: U9.")
    );
    assert_eq!(stats(&desk, &["--lot", "B"])[0]["runs"], 2);
    assert_eq!(
        [stats(&desk, &["--until", "2001-01-01"]), stats(&desk, &["--suite", "Another"])],
        [json!([]), json!([])]
    );

    let real =
        format!("{}/result.json", inspect(&desk, "R1", 6.0, &[])["folder"].as_str().unwrap());
    desk.edit(&real, "\"simulated\": true", "\"simulated\": false");
    let both = stats(&desk, &["--since", "2001-01-01"]);
    assert_eq!([&both[0]["units"], &both[1]["units"]], [1, 11]);
    assert_eq!([&both[0]["simulated"], &both[1]["simulated"]], [false, true]);
}

#[test]
fn a_gauge_study_is_set_beside_what_the_bench_claimed() {
    let desk = inspection();
    for (part, operator, trial) in (0..20).map(|k| (k / 4, k / 2 % 2, k % 2)) {
        let size_mm = 5.96 + 0.02 * f64::from(part) + 0.002 * f64::from(trial);
        inspect(
            &desk,
            &format!("U{part}"),
            size_mm,
            &["--operator", ["Ann", "Bo"][operator as usize]],
        );
    }
    let found = &stats(&desk, &[])[0]["measurements"][0];
    // Twenty squares of 1 µm, over the 14 degrees of freedom that are left once the interaction is pooled.
    assert_within(found, "gauge_sd", 1e-6 * (20.0_f64 / 14.0).sqrt(), 1e-6);
    assert_within(found, "claimed_sd", 20e-6 / 3_f64.sqrt(), 0.02);
}

#[test]
fn export_keeps_a_users_text_from_becoming_a_formula() {
    let desk = inspection();
    inspect(&desk, AWKWARD, 6.25, &["--operator", "@A", "--build=-1"]);
    inspect(&desk, "U2", 6.0, &[]);
    let table = desk.run(&["export", "--dut", AWKWARD]).stdout;
    let rows = Vec::from_iter(table.lines());
    assert_eq!(rows.len(), 3);
    assert!(
        rows[1].starts_with("\"'=1+1 <i>\"\"7\"\"</i> ../ü&\",'-1,")
            && rows[1].contains(",'@A,fail,shaft,value,0.00625,"),
        "{table}"
    );
    assert!(
        rows[1].contains(",m,0.0059,0.0061,fail,")
            && rows[2].ends_with("label,Straight?,,,,,,pass,yes"),
        "{table}"
    );

    let lines = desk.run(&["export", "--format", "openhtf"]).stdout;
    let records =
        Vec::from_iter(lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    let failed = records.iter().find(|it| it["dut_id"] == AWKWARD).unwrap();
    let size = &failed["phases"][0]["measurements"]["value"];
    assert_eq!((records.len(), &failed["metadata"]["simulated"]), (2, &json!(true)));
    assert_eq!(
        [&failed["outcome"], &size["outcome"], &size["validators"][0]],
        ["FAIL", "FAIL", "0.0059 <= x <= 0.0061"]
    );
}

#[test]
fn a_batch_of_units_is_drawn_from_the_twins_tolerances() {
    let desk = crate::desk().with_rig("gauge-stand");
    let keys = "gauge = 'link1'; loads = ['300 gf']; series = 1; warm_up = '2 s'; limits.rated_output = { min = '0.5 mV/V' }";
    desk.suite(&step("link1", "calibrate-gauge", keys));
    let batch = desk.result(&["run", "suite.toml", "--units", "30", "--traces", "none"], 0);
    assert_eq!(batch["runs"][29]["dut"], "SIM-0030");
    let found = &stats(&desk, &[])[0]["measurements"][0];
    // The twin's 0.605 mV/V may be 6 % off.
    assert_within(found, "mean", 0.605e-3, 0.02);
    assert!((0.01..0.06).contains(&(value(found, "overall_sd") / 0.605e-3)), "{found}");
    let twin = desk.read("twin.toml");
    desk.write("twin.toml", twin.split("[tolerances]").next().unwrap());
    assert!(desk.refusal(&["run", "suite.toml", "--units", "2"]).contains("add [tolerances]"));
}

#[test]
fn a_study_with_a_reading_missing_names_it() {
    let desk = crate::desk();
    desk.write(
        "study.csv",
        "part,operator,value\n1,A,1\n1,A,2\n1,B,1\n1,B,2\n2,A,5\n2,A,6\n2,B,5\n",
    );
    assert!(
        desk.refusal(&["analyze", "gauge-rr", "study.csv"])
            .contains("`B` has 1 of the 2 readings of part `2`")
    );
}

fn published(name: &str) -> String {
    std::fs::read_to_string(format!(
        "{}/quality/{name}",
        std::env::var("TWINBENCH_REFERENCE_DATA").unwrap()
    ))
    .unwrap()
}

#[test]
#[ignore = "needs the reference data"]
fn the_gauge_study_of_the_aiag_manual() {
    let desk = crate::desk();
    let run = desk
        .write("study.csv", published("aiag_grr.csv"))
        .result(&["analyze", "gauge-rr", "study.csv"], 0);
    for (name, figure) in [
        ("repeatability", 18.42),
        ("reproducibility", 20.90),
        ("gauge_rr", 27.86),
        ("part_variation", 96.04),
        ("distinct_categories", 4.0),
    ] {
        assert_near(&run["steps"][0], name, figure, 0.005);
    }
    assert!(run["steps"][0]["notes"].to_string().contains("p = 0.974"));
}

#[test]
#[ignore = "needs the reference data"]
fn montgomerys_piston_rings() {
    let desk = crate::desk();
    desk.write(
        "rings.txt",
        Vec::from_iter(published("pistonrings.txt").lines().take(126)).join("\n"),
    );
    let flags =
        "analyze capability rings.txt --value diameter --group sample --min 73.95 --max 74.05";
    let step = &desk.result(&Vec::from_iter(flags.split(' ')), 0)["steps"][0];
    assert!(step["warnings"].as_array().unwrap().is_empty(), "{step}");
    assert_near(step, "within_sd", 0.009_785_039, 1e-9);
    assert_near(step, "ppk", 1.616, 5e-4);
    for (name, figure, interval) in [("cp", 1.703, [1.491, 1.915]), ("cpk", 1.663, [1.448, 1.878])]
    {
        assert_near(step, name, figure, 5e-4);
        let own = &twinbench_tests::measurement(step, name)["interval"];
        assert!(
            (0..2).all(|end| (own[end].as_f64().unwrap() - interval[end]).abs() < 6e-4),
            "{own}"
        );
    }
}

#[test]
#[ignore = "needs the reference data"]
fn the_later_piston_rings_are_out_of_control() {
    let desk = crate::desk();
    desk.write("rings.txt", published("pistonrings.txt"));
    let flags = "analyze capability rings.txt --value diameter --group sample --max 74.05";
    let run = desk.result(&Vec::from_iter(flags.split(' ')), 0);
    // All 40 groups give an upper limit of 74.0171, which group 37's 74.0166 keeps.
    assert!(run["steps"][0]["warnings"].to_string().contains("limits: 38, 39."), "{run}");
}
