//! `twinbench-job`, as a user's test calls it.

use std::num::NonZero;
use std::process::Command;
use std::sync::atomic::AtomicBool;

use serde_json::json;
use twinbench_job::{Demo, Error, Job, Keeping, Unusable, Verdict};
use twinbench_runner::Unwatched;

use crate::desk;

#[test]
fn a_job_gives_what_the_program_gives_and_writes_nothing() {
    let desk = desk().with_rig("gauge-stand");
    let job = Job::open(desk.path("suite.toml")).unwrap();
    let run = job.only("link1").seed(7).fault("gauge-creep").run().unwrap();
    assert_eq!(std::fs::read_dir(desk.path("")).unwrap().count(), 3);
    assert_eq!((run.verdict(), run.folder()), (Verdict::Fail, None));

    let flags = ["run", "suite.toml", "--only", "link1", "--seed", "7", "--fault", "gauge-creep"];
    let program = desk.result(&flags, 1);
    assert_eq!(json!(run.step("LINK1").unwrap().measurements), program["steps"][0]["measurements"]);
}

#[test]
fn a_snapshot_is_the_same_wherever_and_whenever_the_job_ran() {
    let desk = desk().with_rig("motor-stand");
    let kept = Job::open(desk.path("suite.toml")).unwrap().out(desk.path("out")).build("b-17");
    let kept = kept.dut("SN-9").only("joint1").run().unwrap();
    let bare = Job::built_in("motor-stand").unwrap().only("joint1").run().unwrap();
    let snapshot = kept.snapshot();
    assert_eq!(snapshot, bare.snapshot());
    let result = kept.result();
    for passing in [&result.started, &result.version, "b-17", "SN-9", "suite.toml"] {
        assert!(!snapshot.contains(passing), "{passing} in {snapshot}");
    }

    // Such as "resistance = 2.243 ± 0.027 ohm: pass".
    let line = snapshot.lines().find(|line| line.starts_with("  resistance")).unwrap();
    let words: Vec<_> = line.split_whitespace().collect();
    let decimals = |number: &str| number.split_once('.').unwrap().1.len();
    assert_eq!(decimals(words[2]), decimals(words[4]), "{line}");
    assert_eq!(words[4].trim_start_matches(['0', '.']).len(), 2, "{line}");
}

#[test]
fn a_wrong_name_is_an_error_that_offers_the_right_one() {
    let job = || Job::built_in("gauge-stand").unwrap();
    assert!(matches!(Job::built_in("gauge"), Err(Error::UnknownRig(_))));
    assert!(matches!(Job::open("no/suite.toml"), Err(Error::File(_))));
    assert!(matches!(job().only("lnk1").run(), Err(Error::UnknownStep(_))));
    assert!(matches!(job().fault("gauge-crep").run(), Err(Error::BadFault(_))));
    assert!(matches!(job().variant("long").run(), Err(Error::UnknownVariant(_))));
    let run = job().only("link1").run().unwrap();
    let error = run.value("link1", "histeresis").unwrap_err();
    assert!(error.to_string().ends_with("did you mean `hysteresis`?"), "{error}");
}

#[test]
fn a_job_is_resumed_judged_again_and_fitted() {
    let desk = desk().with_rig("motor-stand");
    let job = Job::open(desk.path("suite.toml")).unwrap().only("joint1").out(desk.path("out"));
    let cut = job.fault("link-drop").run().unwrap();
    assert_eq!(cut.step("joint1").unwrap().diagnoses[0].code, "link-lost");
    let folder = cut.folder().unwrap();
    let whole = Job::resume(folder).unwrap().run().unwrap();
    assert!(whole.passed(), "{whole}");
    assert!(matches!(Job::resume(folder), Err(Error::Unusable { reason: Unusable::Finished, .. })));

    desk.suite(
        "[[step]]\nname = 'joint1'\nprocedure = 'identify-motor'\naxis = 'joint1'\nlimits.resistance.max = '1 ohm'",
    );
    let strict = Job::judge_again(folder).unwrap().suite(desk.path("suite.toml")).run().unwrap();
    assert_eq!(strict.verdict(), Verdict::Fail);
    assert_eq!(
        strict.value("joint1", "resistance").unwrap(),
        whole.value("joint1", "resistance").unwrap()
    );

    let fitted = Job::fit_twin(folder, None).unwrap();
    let line = fitted.text().lines().find(|line| line.starts_with("resistance")).unwrap();
    assert!(line.contains("from `joint1`"), "{line}");
}

#[test]
fn a_rehearsal_finds_what_the_suite_asks_of_each_axis() {
    let job = Job::built_in("motor-stand").unwrap().only("joint1");
    let rehearsal = job.rehearse(&mut Unwatched, &AtomicBool::new(false)).unwrap();
    let [demand] = &rehearsal.axes[..] else { panic!("{:?}", rehearsal.axes) };
    assert_eq!(demand.axis.name, "joint1");
    assert!((0.1..demand.axis.peak_current_a).contains(&demand.peak_current_a));
}

#[test]
#[ignore = "it runs every built-in suite twice"]
fn the_demo_does_not_depend_on_its_threads() {
    let snapshots = [1, 3].map(|threads| {
        let demo =
            Demo::new(1, Keeping::default()).unwrap().threads(NonZero::new(threads).unwrap());
        demo.run(&mut Unwatched, &AtomicBool::new(false)).unwrap().snapshot()
    });
    assert_eq!(snapshots[0], snapshots[1]);
}

#[test]
#[ignore = "it runs Cargo"]
fn the_crate_brings_no_server_probe_or_argument_parser() {
    let arguments = ["tree", "--package", "twinbench-job", "--edges", "normal", "--prefix", "none"];
    let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
    let tree = String::from_utf8(output.stdout).unwrap();
    let has = |name: &str| tree.lines().any(|line| line.starts_with(&format!("{name} ")));
    assert!(has("twinbench-twin"), "{tree}");
    for heavy in ["tokio", "axum", "hyper", "probe-rs", "clap"] {
        assert!(!has(heavy), "{heavy}");
    }
}
