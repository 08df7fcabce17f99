//! `twin fit`, and how far the twin's figures depend on its step.

use serde_json::Value;
use twinbench_files::Document;
use twinbench_results::{Measurement, Step};
use twinbench_tests::study::{built_in, false_alarms, play};
use twinbench_tests::{Desk, assert_near, assert_within, value};
use twinbench_twin::Truth;

use crate::desk;

fn folder(run: &Value) -> &str {
    run["folder"].as_str().unwrap()
}

/// The number that a twin file gives a key of its first motor or gauge.
fn first_value(file: &str, key: &str) -> f64 {
    let mut lines =
        file.lines().skip_while(|it| !it.starts_with("[axis") && !it.starts_with("[gauge"));
    let line = lines.find_map(|line| line.strip_prefix(&format!("{key} = \""))).unwrap();
    line.split(' ').next().unwrap().parse().unwrap()
}

/// Fits a twin from the rig file alone, as for a run on hardware, and returns the comparison.
fn fit_afresh(desk: &Desk, run: &Value, flags: &[&str]) -> Value {
    let result = format!("{}/result.json", folder(run));
    let mut without_twin = run.clone();
    without_twin["checksums"].as_object_mut().unwrap().remove("twin.toml");
    desk.write(&result, without_twin.to_string());
    desk.result(&[&["twin", "fit", folder(run), "--write", "fitted.toml"], flags].concat(), 0)
}

#[test]
fn a_fitted_gauge_repeats_its_calibration_and_names_its_run() {
    let desk = desk().with_rig("gauge-stand");
    let calibrate =
        desk.read("suite.toml").split("[[step]]\nname = \"link2\"").next().unwrap().to_owned();
    desk.write("suite.toml", calibrate + "[[step]]\nname = 'check'\nprocedure = 'verify-gauge'\ngauge = 'link1'\nloads = ['70 gf', '220 gf']\n");
    let first = desk.result(&["run", "suite.toml"], 0);
    assert!(
        desk.read(format!("{}/report.txt", folder(&first))).contains("Twin:            nominal")
    );
    let compared = fit_afresh(&desk, &first, &["--within", "2%"]);
    assert!(
        compared["steps"][0]["name"] == "check, replayed"
            && value(&compared["steps"][0], "reading") < 0.1,
        "{compared}"
    );

    let origin = folder(&first).trim_start_matches("results/");
    let fitted = desk.read("fitted.toml");
    assert!(
        fitted.lines().any(|line| line.starts_with("hysteresis = \"1.") && line.contains(origin)),
        "{fitted}"
    );
    let again = desk.result(&["run", "suite.toml", "--twin", "fitted.toml"], 0);
    assert!(
        desk.read(format!("{}/report.html", folder(&again)))
            .contains(&format!("fitted to {origin} (simulated)"))
    );
    for (name, share) in [
        ("sensitivity", 0.001),
        ("nonlinearity", 0.03),
        ("hysteresis", 0.03),
        ("noise", 0.1),
        ("creep", 0.2),
    ] {
        assert_within(&again["steps"][0], name, value(&first["steps"][0], name), share);
    }
    assert!(
        desk.refusal(&["twin", "fit", folder(&first), "--write", "fitted.toml"])
            .contains("give a new file")
    );
    assert!(desk.refusal(&["twin", "fit", folder(&compared)]).contains("not the run of one suite"));
}

#[test]
fn a_fitted_arm_has_its_switches_and_its_motors_without_the_links() {
    let desk = desk().with_rig("parallelogram-arm");
    let identify = |joint| {
        format!(
            "[[step]]\nname = 'motor{joint}'\nprocedure = 'identify-motor'\naxis = 'joint{joint}'\nrepeats = 1\n"
        )
    };
    desk.write("suite.toml", desk.read("suite.toml") + &[1, 2, 3].map(identify).concat());
    let only = ["home-joint2", "circle", "motor1", "motor2", "motor3"]
        .map(|step| ["--only", step])
        .concat();
    let first = desk.result(&[&["run", "suite.toml"], &only[..]].concat(), 0);
    let compared = desk.result(&["twin", "fit", folder(&first), "--write", "fitted.toml"], 0);
    assert!(value(&compared["steps"][0], "joint2_position") < 0.1, "{compared}");
    let again =
        desk.result(&[&["run", "suite.toml", "--twin", "fitted.toml"], &only[..]].concat(), 0);
    assert_near(
        &again["steps"][0],
        "switch_hysteresis",
        value(&first["steps"][0], "switch_hysteresis"),
        0.06_f64.to_radians(),
    );
    for step in 2..5 {
        for name in ["resistance", "torque_constant", "inertia"] {
            assert_within(&again["steps"][step], name, value(&first["steps"][step], name), 0.03);
        }
    }
    // What the rig file does not know, such as the stops, stays as the run's twin had it.
    assert!(desk.read("fitted.toml").contains("stops = [\"8 deg\", \"115 deg\"]"));
}

#[test]
fn a_mechanism_gets_a_twin_from_its_rig_file_and_a_fit_without_a_spare_step_says_so() {
    for (rig, step, other) in [
        ("redundant-planar", "calibrate-rod1", "movers"),
        ("parallelogram-arm", "home-joint3", "torque"),
    ] {
        let desk = desk().with_rig(rig);
        let compared =
            fit_afresh(&desk, &desk.result(&["run", "suite.toml", "--only", step], 0), &[]);
        assert_eq!(compared["steps"][0]["warnings"][0]["code"], "used-for-the-fit");
        desk.result(&["run", "suite.toml", "--only", other, "--twin", "fitted.toml"], 0);
    }
}

#[test]
fn a_closed_chain_is_fitted_from_its_motor_check_and_stays_out_of_the_units_record() {
    let desk = desk().with_rig("five-bar");
    let nominal = desk.read("twin.toml");
    desk.edit("twin.toml", "2.24 ohm", "2.42 ohm").edit("twin.toml", "3.38 N", "3.28 N");
    let only = ["--only", "five-bar-circle", "--only", "five-bar-motors", "--dut", "SN-1"];
    let first = desk.result(&[&["run", "suite.toml"], &only[..]].concat(), 0);
    desk.write("twin.toml", nominal);
    desk.result(&["twin", "fit", folder(&first), "--twin", "twin.toml", "--write", "new.toml"], 0);
    for (key, truth) in [("resistance", 2.42), ("torque_constant", 3.28)] {
        assert!((first_value(&desk.read("new.toml"), key) / truth - 1.0).abs() < 0.015, "{key}");
    }
    for filter in [["--dut", "SN-1"], ["--build", "local"]] {
        assert!(desk.result(&["history", filter[0], filter[1]], 0)["runs"][1].is_null());
    }
}

#[test]
fn a_fit_tells_drift_from_creep_and_says_what_it_left_out() {
    let desk = desk().with_rig("gauge-stand");
    let run = desk.result(&["run", "suite.toml", "--only", "link1", "--fault", "gauge-drift"], 1);
    let notes =
        desk.result(&["twin", "fit", folder(&run), "--write", "new.toml"], 0)["notes"].to_string();
    assert!(notes.contains("link2, link3, link4, endplate") && notes.contains("gauge-drift@link1"));
    // The twin creeps by 0.03 %, and drifts by 0.15 % while that is watched.
    assert!((0.015..0.06).contains(&first_value(&desk.read("new.toml"), "creep")));
}

#[test]
fn the_twin_that_stands_for_the_truth_is_not_biased_by_its_converter() {
    let (suite, truth) = built_in(twinbench_fixtures::find("motor-stand").unwrap());
    let exact = truth.quiet().unrounded().with_exact_instruments();
    let step = &play(&suite.only("joint1").unwrap(), &exact, 1, None).steps[0];
    let friction = step.measurement("coulomb_friction").unwrap().value.unwrap();
    assert!((friction / 0.38822 - 1.0).abs() < 0.005, "{friction}");
}

/// Of `check-motors`, each axis's, since the worst may change between two that are off by as much.
fn figures(step: &Step, name: &str) -> Vec<f64> {
    let measurement = step.measurement(name).unwrap();
    if step.procedure != "check-motors" {
        return vec![measurement.value.unwrap_or(0.0)];
    }
    // A pass's case is named after its axis and a comma.
    let of_axes = measurement.cases.iter().filter(|case| !case.name.contains(','));
    of_axes.map(|case| case.value.unwrap_or(0.0)).collect()
}

fn mean_figures(runs: &[Step], name: &str) -> Vec<f64> {
    let each = Vec::from_iter(runs.iter().map(|step| figures(step, name)));
    let mean =
        |place: usize| each.iter().map(|figures| figures[place]).sum::<f64>() / each.len() as f64;
    (0..each[0].len()).map(mean).collect()
}

/// The figures that move by more than half their usual uncertainty when the physics' step is halved.
fn moved_by_the_step(files: &twinbench_fixtures::Fixture) -> Vec<String> {
    let (suite, truth) = built_in(files);
    let halved = files.twin.replace("format = 1\n", "format = 1\nstep = '0.25 ms'\n");
    let halved = Truth::parse(&Document::new("twin.toml", &halved), &suite.rig).unwrap();
    let [usual, coarse, fine] =
        [&truth, &truth.quiet(), &halved.quiet()].map(|truth| play(&suite, truth, 1, None).steps);
    let mut moved = Vec::new();
    for (index, step) in usual.iter().enumerate() {
        assert!(!step.measurements.is_empty());
        let noisy = std::cell::LazyCell::new(|| {
            let alone = suite.only(&step.name).unwrap();
            let seeded = |truth, seed| play(&alone, truth, seed, None).steps.remove(0);
            [&truth, &halved].map(|truth| Vec::from_iter((1..=12).map(|seed| seeded(truth, seed))))
        });
        for Measurement { name, uncertainty, .. } in &step.measurements {
            // Without noise, a score's residuals and a hunting servo follow the phase of the encoder's steps.
            // With noise, one run scatters by as much as is allowed here, so means are compared.
            let [before, after] = if name == "fit" || step.procedure == "check-motors" {
                noisy.each_ref().map(|runs| mean_figures(runs, name))
            } else {
                [&coarse, &fine].map(|steps| figures(&steps[index], name))
            };
            assert!(!before.is_empty() && before.len() == after.len(), "{}, {name}", step.name);
            // What noise leaves undetermined is held to the interval that it has without.
            let quiet_width = coarse[index].measurement(name).unwrap().uncertainty;
            let width = uncertainty.or(quiet_width).unwrap_or(0.0);
            if before.iter().zip(&after).any(|(a, b)| (a - b).abs() > width / 2.0) {
                moved.push(format!("{}, {name}: {before:?} to {after:?}, ± {width}", step.name));
            }
        }
    }
    moved
}

#[test]
#[ignore = "runs every suite on three more seeds"]
fn healthy_twins_raise_no_alarm() {
    let alarms = twinbench_fixtures::ALL.iter().flat_map(|files| false_alarms(files, 2..5));
    assert_eq!(Vec::from_iter(alarms), [""; 0]);
}

#[test]
#[ignore = "runs every suite four times"]
fn halving_the_step_moves_no_figure_by_half_its_uncertainty() {
    let moved: Vec<_> = twinbench_fixtures::ALL.iter().flat_map(moved_by_the_step).collect();
    assert!(moved.is_empty(), "{moved:#?}");
}
