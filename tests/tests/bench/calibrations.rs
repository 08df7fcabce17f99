//! Stored calibrations. Only real sensors' are stored, so these tests hide that the twin is one.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use twinbench_files::Document;
use twinbench_link::{Link, LinkError, Session};
use twinbench_protocol::{Answer, Message, Reply, Request};
use twinbench_results::{Run, Verdict};
use twinbench_runner::{
    Host, Operator, RunFolder, Store, Suite, Unattended, Unwatched, VirtualOperator,
};
use twinbench_twin::{Twin, TwinLink};

use crate::harness::edited;
use crate::instruments::{COMPARE, IDENTIFY};

const CALIBRATE: &str = "[[step]]\nname = 'calibrate'\nprocedure = 'calibrate-gauge'\ngauge = 'link1'\n\
    loads = ['100 gf', '200 gf', '300 gf']\nseries = 1\nwarm_up = '2 s'\nvalid_for = '30 days'\n";
const VERIFY: &str = "[[step]]\nname = 'verify'\nprocedure = 'verify-gauge'\ngauge = 'link1'\n\
    loads = ['100 gf', '200 gf', '300 gf']\nwarm_up = '2 s'\n";

struct Disguised(TwinLink, bool);

impl Link for Disguised {
    fn send(&mut self, request: &Request) -> Result<(), LinkError> {
        self.0.send(request)
    }

    fn receive(&mut self, deadline: Duration) -> Result<Option<Message>, LinkError> {
        let mut message = self.0.receive(deadline)?;
        if let Some(Message::Reply(Reply { outcome: Ok(Answer::Identity(identity)), .. })) =
            &mut message
        {
            identity.simulated = self.1;
        }
        Ok(message)
    }

    fn now(&self) -> Duration {
        self.0.now()
    }

    fn surroundings(&self) -> Option<std::rc::Rc<dyn twinbench_link::Surroundings>> {
        self.0.surroundings()
    }

    fn is_real_time(&self) -> bool {
        false
    }
}

struct Day<'a> {
    date: &'a str,
    store: &'a Path,
    simulated: bool,
    edits: &'a [(&'a str, &'a str)],
}

impl Day<'_> {
    fn run(&self, steps: &str) -> Run {
        self.run_with(steps, &mut VirtualOperator)
    }

    fn run_with(&self, steps: &str, operator: &mut dyn Operator) -> Run {
        self.run_on("gauge-stand", steps, operator)
    }

    fn run_on(&self, rig: &str, steps: &str, operator: &mut dyn Operator) -> Run {
        self.run_as(rig, steps, operator, |_| {})
    }

    fn run_as(
        &self,
        rig: &str,
        steps: &str,
        operator: &mut dyn Operator,
        name: impl FnOnce(&mut Run),
    ) -> Run {
        let (rig, truth) = edited(rig, self.edits);
        let suite =
            Suite::parse(Document::new("suite.toml", &format!("format = 1\n{steps}")), |_| {
                Ok(rig.document)
            })
            .unwrap();
        let link = Disguised(TwinLink::new(Twin::new(&truth, 1)), self.simulated);
        let (mut watcher, stop) = (Unwatched, AtomicBool::new(false));
        let mut host = Host::new(operator, &mut watcher, &stop);
        host.store = Some(Store::new(self.store));
        let mut run = Run::new("", &format!("{}T09:00:00Z", self.date));
        name(&mut run);
        suite.run(&mut Session::open(Box::new(link)).unwrap(), &mut host, &mut run).unwrap();
        run
    }
}

fn codes(run: &Run) -> Vec<&str> {
    run.steps
        .iter()
        .flat_map(|step| step.diagnoses.iter().chain(&step.warnings))
        .map(|it| it.code.as_str())
        .collect()
}

#[test]
fn a_later_run_uses_and_names_the_stored_calibration_and_warns_when_it_is_overdue() {
    let store = tempfile::tempdir().unwrap();
    let ideal = [("\"1.1 %\"", "\"0 %\""), ("\"1.2 %\"", "\"0 %\"")];
    let first = Day { date: "2026-01-01", store: store.path(), simulated: false, edits: &ideal };
    assert_eq!(codes(&first.run(VERIFY)), ["not-calibrated"]);
    assert_eq!(first.run(CALIBRATE).verdict, Verdict::Pass);
    assert!(store.path().join("LINK-001/0001.json").exists());

    // The sensor has since gained 1 %, and its zero has moved.
    let aged = [
        ideal[0],
        ideal[1],
        ("0.605 mV/V", "0.61105 mV/V"),
        ("0.021 mV/V", "0.03 mV/V"),
        ("[weights]\ntol", "[weights]\ndue = 2026-01-31\ntol"),
    ];
    let in_time = Day { date: "2026-01-31", edits: &aged, ..first }.run(VERIFY);
    assert!(codes(&in_time).is_empty());
    assert_eq!(in_time.steps[0].calibrations_used[0].id, "2026-01-01T09:00:00Z calibrate");
    assert!(
        (in_time.steps[0].measurement("as_found_error").unwrap().value.unwrap() - 1.0).abs() < 0.05
    );

    let late = Day { date: "2026-02-01", edits: &aged, ..first };
    assert_eq!(codes(&late.run(CALIBRATE)), ["weights-overdue", "calibration-overdue"]);
    assert_eq!(codes(&late.run(VERIFY)), ["weights-overdue"]);
    assert_eq!(store.path().join("LINK-001").read_dir().unwrap().count(), 2);
}

#[test]
fn a_simulated_calibration_lasts_for_its_run_and_never_reaches_hardware() {
    let store = tempfile::tempdir().unwrap();
    let twin = Day { date: "2026-01-01", store: store.path(), simulated: true, edits: &[] };
    let both = twin.run(&format!("{CALIBRATE}{VERIFY}"));
    assert_eq!(both.verdict, Verdict::Pass);
    assert_eq!(store.path().read_dir().unwrap().count(), 0);
    assert_eq!(codes(&twin.run(VERIFY)), ["not-calibrated"]);

    let file = store.path().join("LINK-001/0001.json");
    std::fs::create_dir(file.parent().unwrap()).unwrap();
    std::fs::write(&file, serde_json::to_string(&both.steps[0].calibration).unwrap()).unwrap();
    let real = Day { simulated: false, ..twin };
    assert_eq!(codes(&real.run(VERIFY)), ["not-calibrated"]);
    std::fs::write(&file, "{").unwrap();
    assert_eq!(codes(&real.run(VERIFY)), ["calibration-unreadable"]);
}

#[test]
fn a_failed_calibration_is_not_stored_and_an_unattended_one_is_an_error() {
    let store = tempfile::tempdir().unwrap();
    let day = Day { date: "2026-01-01", store: store.path(), simulated: false, edits: &[] };
    assert_eq!(
        day.run(&format!("{CALIBRATE}limits.hysteresis.max = '0.5 %'")).verdict,
        Verdict::Fail
    );
    assert_eq!(codes(&day.run_with(CALIBRATE, &mut Unattended)), ["needs-operator"]);
    assert_eq!(store.path().read_dir().unwrap().count(), 0);
}

#[test]
fn later_runs_use_a_sensors_correction_until_it_is_rewired() {
    let store = tempfile::tempdir().unwrap();
    let run = |date, simulated, edits, steps| {
        Day { date, store: store.path(), simulated, edits }.run_on(
            "end-of-line",
            steps,
            &mut VirtualOperator,
        )
    };
    assert_eq!(run("2027-01-04", false, &[], COMPARE).verdict, Verdict::Pass);
    let later = &run("2027-02-01", false, &[], IDENTIFY).steps[0];
    assert_eq!((later.corrections_used.len(), later.warnings.len()), (2, 0));
    assert!((later.measurement("resistance").unwrap().value.unwrap() - 6.4).abs() < 0.07);

    assert_eq!(
        run("2028-02-01", false, &[], IDENTIFY).steps[0].warnings[0].code,
        "calibration-overdue"
    );
    assert_eq!(
        run("2027-02-01", false, &[("600 mV/A", "500 mV/A")], IDENTIFY).steps[0]
            .corrections_used
            .len(),
        1
    );
    assert!(run("2027-02-01", true, &[], IDENTIFY).steps[0].corrections_used.is_empty());
}

#[test]
fn twenty_sensors_in_a_row_are_each_stored_and_found_under_their_own_number() {
    let desk = crate::desk();
    let (store, mut numbers) = (desk.path("calibrations"), BTreeSet::new());
    let sensors = Vec::from_iter(
        (1..=20).map(|k| (format!("TAL-{k:04}"), format!("0.{} mV/V", 580 + 2 * k))),
    );
    let take = |steps: &str, (serial, output): &(String, String)| {
        let edits =
            [("0.605 mV/V", output.as_str()), ("\"1.1 %\"", "\"0 %\""), ("\"1.2 %\"", "\"0 %\"")];
        let day = Day { date: "2026-01-01", store: &store, simulated: false, edits: &edits };
        day.run_as("gauge-stand", steps, &mut VirtualOperator, |run| {
            drop(run.serials.insert("link1".into(), serial.clone()))
        })
    };
    for sensor in &sensors {
        let run = take(CALIBRATE, sensor);
        numbers.extend(run.steps[0].calibration.as_ref().unwrap().number.clone());
        RunFolder::create(&desk.path("results"), "local", &run.started)
            .unwrap()
            .write_result(&run)
            .unwrap();
    }
    assert_eq!((numbers.len(), store.read_dir().unwrap().count()), (20, 20));
    for sensor in &sensors {
        // Its neighbour's calibration would put it 0.3 % off.
        assert!(
            take(VERIFY, sensor).steps[0].measurement("as_found_error").unwrap().value.unwrap()
                < 0.1
        );
        assert_eq!(
            desk.result(&["history", "--dut", &sensor.0], 0)["runs"].as_array().unwrap().len(),
            1
        );
    }
}

#[test]
fn gauges_without_a_number_are_filed_under_the_units_and_kept_apart() {
    let store = tempfile::tempdir().unwrap();
    let edits = [("serial = \"LINK-001\"", ""), ("serial = \"LINK-002\"", "")];
    let day = Day { date: "2026-01-01", store: store.path(), simulated: false, edits: &edits };
    let take = |steps: &str| {
        day.run_as("gauge-stand", steps, &mut VirtualOperator, |run| run.dut = Some("ARM-7".into()))
    };
    take(CALIBRATE);
    take(&CALIBRATE.replace("link1", "link2"));
    assert_eq!(store.path().join("ARM-7").read_dir().unwrap().count(), 2);
    assert_eq!(take(VERIFY).steps[0].calibrations_used[0].gauge, "link1");
}

#[test]
fn a_calibration_that_format_1_stored_is_still_used() {
    let store = tempfile::tempdir().unwrap();
    let run: serde_json::Value =
        serde_json::from_str(include_str!("../../stored/format-1/result.json")).unwrap();
    let stored = run["steps"][0]["calibration"]
        .to_string()
        .replace("\"simulated\":true", "\"simulated\":false");
    std::fs::create_dir(store.path().join("LINK-001")).unwrap();
    std::fs::write(store.path().join("LINK-001/0001.json"), stored).unwrap();
    let verified =
        Day { date: "2027-01-01", store: store.path(), simulated: false, edits: &[] }.run(VERIFY);
    assert_eq!(verified.verdict, Verdict::Pass);
    assert_eq!(verified.steps[0].calibrations_used[0].id, "2026-12-26T09:11:57Z first");
}
