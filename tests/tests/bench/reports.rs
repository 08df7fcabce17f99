//! Run folders, and the snapshots that guard each built-in suite.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use twinbench_job::Job;

use crate::desk;

fn folder(run: &Value) -> &str {
    run["folder"].as_str().unwrap()
}

/// A report without what changes from run to run, or from release to release.
fn timeless(report: &str, run: &Value) -> String {
    ["started", "version"].iter().fold(report.to_owned(), |report, key| {
        report.replace(run[key].as_str().unwrap(), &format!("[{key}]"))
    })
}

#[test]
fn each_built_in_suite_reports_as_before() {
    for rig in twinbench_fixtures::ALL {
        let desk = desk().with_rig(rig.name);
        let job = Job::open(desk.path("suite.toml")).unwrap();
        let outcome = job.out(desk.path("results")).build("snapshot").run().unwrap();
        assert!(outcome.passed(), "{outcome}");
        let run = json!(outcome.result());
        let read = |name: &str| desk.read(format!("{}/{name}", folder(&run)));
        let page = read("report.html");
        let captions =
            page.split("<figcaption>").skip(1).map(|rest| rest.split('<').next().unwrap());
        let plots = captions.collect::<Vec<_>>().join("\n");
        insta::assert_snapshot!(
            rig.name,
            format!("{}\nPlots in report.html:\n{plots}", timeless(&read("report.txt"), &run))
        );

        assert_eq!(serde_json::from_str::<Value>(&read("result.json")).unwrap(), run);
        assert_eq!(
            [read("rig.toml"), read("twin.toml"), read("suite.toml")],
            [rig.rig, rig.twin, rig.suite]
        );
        assert!(
            page.contains("Simulated.") && !page.contains("<script") && !page.contains(" src=")
        );
        for trace in
            run["steps"].as_array().unwrap().iter().map(|step| step["traces"][0].as_str().unwrap())
        {
            assert!(read(trace).starts_with("time (s),part,"));
        }
    }
}

#[test]
fn the_demo_passes_from_an_empty_folder_and_every_number_has_its_uncertainty() {
    let run = desk().result(&["demo"], 0);
    assert_eq!(
        (&run["format"], &run["verdict"], &run["simulated"]),
        (&1.into(), &"pass".into(), &true.into())
    );
    let steps = run["steps"].as_array().unwrap();
    let distinct = |key: &str| {
        steps.iter().map(|step| step[key].as_str().unwrap()).collect::<BTreeSet<_>>().len()
    };
    // Steps share a folder of traces, so their names must differ.
    assert_eq!((distinct("rig"), distinct("name")), (8, steps.len()));
    for step in steps {
        assert_eq!(step["diagnoses"], Value::Array(Vec::new()));
        for measurement in step["measurements"].as_array().unwrap() {
            let needed: &[_] =
                if measurement["value"].is_null() { &["note"] } else { &["sd", "uncertainty"] };
            assert!(needed.iter().all(|key| !measurement[key].is_null()), "{measurement}");
        }
    }
}

/// One step of a built-in suite, with what it needs.
fn built_in_step(rig: &str, name: &str) -> twinbench_results::Step {
    let desk = desk().with_rig(rig);
    let job = Job::open(desk.path("suite.toml")).unwrap().out(desk.path("results"));
    job.run().unwrap().result().steps.iter().find(|step| step.name == name).unwrap().clone()
}

#[test]
fn the_plot_of_currents_reaches_the_tables_peak() {
    let step = built_in_step("parallelogram-arm", "torque");
    let points = step.figures.iter().flat_map(|it| &it.series).flat_map(|it| &it.points);
    let drawn_a = points.fold(0.0, |peak, point| point.1.abs().max(peak));
    assert!(drawn_a >= step.measurement("peak_current").unwrap().value.unwrap() - 1e-9);
}

#[test]
fn the_plot_of_internal_forces_has_the_tables_slopes() {
    let step = built_in_step("redundant-planar", "internal");
    let range = ["lowest_deviation", "highest_deviation"].map(|it| step.measurement(it).unwrap());
    let [lowest, highest] = range.map(|it| it.value.unwrap());
    let plot = step.figures.iter().find(|it| it.title.contains("the rods less")).unwrap();
    assert_eq!(plot.series.len(), 4);
    for points in plot.series.iter().map(|it| &it.points) {
        let mean_n = points.iter().map(|it| it.0).sum::<f64>() / points.len() as f64;
        let moment = |of: fn(&(f64, f64)) -> f64| {
            points.iter().map(|it| (it.0 - mean_n) * of(it)).sum::<f64>()
        };
        let percent = 100.0 * moment(|it| it.1) / moment(|it| it.0);
        assert!((lowest - 0.1..highest + 0.1).contains(&percent), "{percent}");
    }
}

#[test]
fn a_seed_gives_the_same_figures_and_its_own_folder_each_time() {
    let desk = desk().with_rig("motor-stand");
    let [first, again, other] = ["5", "5", "6"]
        .map(|seed| desk.result(&["run", "suite.toml", "--only", "joint1", "--seed", seed], 0));
    assert_eq!(first["steps"], again["steps"]);
    assert_ne!(first["steps"], other["steps"]);
    assert_ne!(folder(&first), folder(&again));
    let stored = desk.read(format!("{}/result.json", folder(&first)));
    assert_eq!(serde_json::from_str::<Value>(&stored).unwrap(), first);
}

#[test]
fn junit_tells_failures_from_errors() {
    let desk = desk().with_rig("motor-stand");
    desk.edit("suite.toml", "max = \"2.5 ohm\"", "max = \"2.1 ohm\"");
    let run = desk
        .result(&["run", "suite.toml", "--fault", "motor-open@joint2", "--build", "snapshot"], 3);
    insta::assert_snapshot!(
        "junit",
        timeless(&desk.read(format!("{}/junit.xml", folder(&run))), &run)
    );
}

#[test]
fn users_text_stays_text() {
    let text = "=1+1 <i>\"7\"</i> ../ü&\u{1b}[2J";
    let desk = desk().with_rig("gauge-stand");
    let quoted = serde_json::to_string(text).unwrap();
    desk.edit("suite.toml", "\"endplate\"", &quoted).edit(
        "suite.toml",
        "\"Force sensors, calibration\"",
        &quoted,
    );
    desk.edit("rig.toml", "\"PLATE-001\"", &quoted);
    let arguments = ["run", "suite.toml", "--only", text, "--dut", text, "--build", text];
    let run = desk.result(&arguments, 0);
    assert_eq!([&run["dut"], &run["build"], &run["steps"][0]["name"]], [text; 3]);
    assert_eq!(std::path::Path::new(folder(&run)).components().count(), 3);
    let certificates =
        ["certificate", "digital_certificate"].map(|key| run["steps"][0][key].as_str().unwrap());
    for name in ["report.html", "junit.xml"].into_iter().chain(certificates) {
        let page = desk.read(format!("{}/{name}", folder(&run)));
        assert!(
            page.contains("&lt;i&gt;") && !page.contains("<i>") && !page.contains('\u{1b}'),
            "{name}"
        );
    }
    let shown = desk.run(&arguments);
    assert!(shown.stdout.contains("<i>") && !(shown.stdout + &shown.stderr).contains('\u{1b}'));
}
