//! The bench's own trouble is named as that, and costs no point that was kept.

use std::collections::VecDeque;
use std::fs;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde_json::Value;
use twinbench_files::Document;
use twinbench_files::rig::Rig;
use twinbench_link::{Link, LinkError, Session};
use twinbench_protocol::{Answer, Message, Reply, Request};
use twinbench_results::{Run, Verdict};
use twinbench_runner::{Host, RunFolder, Suite, Unwatched, VirtualOperator, Watcher};
use twinbench_tests::{Desk, assert_near};
use twinbench_twin::{Twin, TwinLink};

use crate::desk;
use crate::harness::edited;

/// Seven points, which take about 20 s.
fn calibration(gauge: &str) -> String {
    format!(
        "[[step]]\nname = '{gauge}'\nprocedure = 'calibrate-gauge'\ngauge = '{gauge}'\nseries = 1\n\
         loads = ['100 gf', '200 gf', '300 gf']\npreloads = 0\nwarm_up = '2 s'\n"
    )
}

/// The twin's lens is 4·h·x·(1 − x) wide, with an h of 1.2 % and an x of a third.
const HYSTERESIS_PERCENT: f64 = 1.2 * 4.0 * 2.0 / 9.0;

pub fn suite_on(rig: Rig, steps: &str) -> Suite {
    let document = Document::new("suite.toml", &format!("format = 1\n{steps}"));
    Suite::parse(document, |_| Ok(rig.document)).unwrap()
}

fn run_through(
    link: impl Link + 'static,
    suite: &Suite,
    watcher: &mut dyn Watcher,
    folder: Option<&RunFolder>,
) -> Run {
    let (stop, operator, mut run) = (AtomicBool::new(false), &mut VirtualOperator, Run::default());
    let mut host = Host::new(operator, watcher, &stop);
    host.folder = folder;
    suite.run(&mut Session::open(Box::new(link)).unwrap(), &mut host, &mut run).unwrap();
    run
}

/// A twin's link that misbehaves in one of these ways.
struct Troubled {
    link: TwinLink,
    /// From when, and for how long, the twin runs on while the host stands still.
    pause_s: Option<(f64, f64)>,
    /// Whether that begins while a reply is on its way, or else between two requests.
    pauses_before_reply: bool,
    unread: VecDeque<Message>,
    longest_tick_us: Option<u32>,
}

impl Troubled {
    fn new(twin: Twin) -> Self {
        Self {
            link: TwinLink::new(twin),
            pause_s: None,
            pauses_before_reply: false,
            unread: VecDeque::new(),
            longest_tick_us: None,
        }
    }

    fn pause_if_due(&mut self) -> Result<(), LinkError> {
        let now = self.link.now();
        let Some((_, span_s)) = self.pause_s.take_if(|(from_s, _)| now.as_secs_f64() >= *from_s)
        else {
            return Ok(());
        };
        while let Some(message) = self.link.receive(now + Duration::from_secs_f64(span_s))? {
            self.unread.push_back(message);
        }
        Ok(())
    }
}

impl Link for Troubled {
    fn send(&mut self, request: &Request) -> Result<(), LinkError> {
        self.link.send(request)?;
        if self.pauses_before_reply { self.pause_if_due() } else { Ok(()) }
    }

    fn receive(&mut self, deadline: Duration) -> Result<Option<Message>, LinkError> {
        // A real port gives nothing once the deadline has passed, whatever waits in it.
        if !self.unread.is_empty() {
            return Ok(if self.now() < deadline { self.unread.pop_front() } else { None });
        }
        let mut message = self.link.receive(deadline)?;
        match &mut message {
            None if !self.pauses_before_reply => self.pause_if_due()?,
            Some(Message::Reply(Reply { outcome: Ok(Answer::Health(health)), .. })) => {
                health.longest_tick_us = self.longest_tick_us.unwrap_or(health.longest_tick_us);
            }
            _ => {}
        }
        Ok(message)
    }

    fn now(&self) -> Duration {
        self.link.now()
    }

    fn is_real_time(&self) -> bool {
        false
    }
}

/// The step, with the host paused between two requests, and then before a reply.
fn paused(rig: &str, step: &str, from_s: f64, span_s: f64) -> [twinbench_results::Step; 2] {
    [false, true].map(|pauses_before_reply| {
        let (rig, truth) = edited(rig, &[]);
        let sound = Troubled::new(Twin::new(&truth, 1));
        let link = Troubled { pause_s: Some((from_s, span_s)), pauses_before_reply, ..sound };
        run_through(link, &suite_on(rig, step), &mut Unwatched, None).steps.remove(0)
    })
}

#[test]
fn a_calibration_rides_through_a_paused_host_at_any_moment() {
    for (moment, span_s) in (1..40).zip([2.5, 1.5, 70.0].into_iter().cycle()) {
        let from_s = 0.47 * f64::from(moment);
        for step in paused("gauge-stand", &calibration("link1"), from_s, span_s) {
            assert_eq!(step.verdict, Verdict::Pass, "at {from_s} s: {:?}", step.diagnoses);
            assert_eq!(step.counts.get("host_pauses"), Some(&1), "at {from_s} s");
            let hysteresis = step.measurement("hysteresis").unwrap().value.unwrap();
            assert!((hysteresis - HYSTERESIS_PERCENT).abs() < 0.06, "at {from_s} s: {hysteresis}");
        }
    }
}

#[test]
fn a_motor_that_stops_for_a_paused_host_names_the_host_and_can_be_resumed() {
    let step =
        "[[step]]\nname = 'a'\nprocedure = 'identify-motor'\naxis = 'joint1'\nduration = '5 s'";
    for span_s in [0.15, 2.5] {
        for step in paused("motor-stand", step, 3.0, span_s) {
            let found = &step.diagnoses[0];
            assert!(found.code == "host-silent" && step.unfinished, "{found:?}");
            assert!(found.message.starts_with("this computer was held up"), "{found:?}");
        }
    }
}

#[test]
fn the_doctor_refuses_a_tick_that_outlasts_its_period() {
    for (longest_tick_us, codes) in [(1000, &[][..]), (1001, &["loop-late"])] {
        let (rig, truth) = edited("gauge-stand", &[]);
        let sound = Troubled::new(Twin::new(&truth, 1));
        let link = Troubled { longest_tick_us: Some(longest_tick_us), ..sound };
        let run = run_through(link, &Suite::doctor(rig), &mut Unwatched, None);
        let found = run.steps.iter().flat_map(|step| &step.diagnoses).map(|it| it.code.as_str());
        assert_eq!(Vec::from_iter(found), codes);
    }
}

/// Does its harm when the second step has kept two points, and counts the points that follow.
struct Meddler<'a> {
    harm: &'a dyn Fn(),
    kept: usize,
}

const POINTS_BEFORE_HARM: usize = 7 + 2;

impl Watcher for Meddler<'_> {
    fn point_kept(&mut self, _: &str) {
        self.kept += 1;
        if self.kept == POINTS_BEFORE_HARM {
            (self.harm)();
        }
    }
}

fn delete(path: &Path) {
    fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)).unwrap();
}

fn replace(path: &Path) {
    let is_folder = path.is_dir();
    fs::rename(path, path.with_extension("old")).unwrap();
    if is_folder { fs::create_dir(path) } else { fs::write(path, "other\n") }.unwrap();
}

#[test]
fn no_point_is_kept_once_any_part_of_the_record_has_gone() {
    let folders = ["results", "results/b", "results/b/run", "results/b/run/traces"];
    let files =
        ["journal.jsonl", "result.json", "rig.toml", "traces/link1.csv", "traces/link2.csv"];
    let files = files.map(|name| format!("results/b/run/{name}"));
    for name in folders.into_iter().chain(files.iter().map(String::as_str)) {
        for harm in [delete, replace] {
            let (desk, (rig, truth)) = (desk(), edited("gauge-stand", &[]));
            let folder = RunFolder::create(&desk.path("results"), "b", "run").unwrap();
            folder.write("rig.toml", rig.document.text()).unwrap();
            let suite = suite_on(rig, &["link1", "link2", "link3"].map(calibration).concat());
            let mut meddler = Meddler { harm: &|| harm(&desk.path(name)), kept: 0 };
            let link = TwinLink::new(Twin::new(&truth, 1));
            let run = run_through(link, &suite, &mut meddler, Some(&folder));
            assert_eq!(meddler.kept, POINTS_BEFORE_HARM, "{name}");
            assert_eq!(run.steps[1].diagnoses[0].code, "cannot-write", "{name}");
            assert_eq!(run.steps[2].verdict, Verdict::Skipped, "{name}");
        }
    }
}

fn folder(run: &Value) -> &str {
    run["folder"].as_str().unwrap()
}

#[test]
fn a_lost_gauge_is_resumed_from_its_points_after_later_steps_have_run() {
    for fault in ["gauge-absent", "gauge-stuck-low", "gauge-saturated"] {
        let desk = desk().with_rig("gauge-stand");
        let verify = calibration("link1").replace("calibrate", "verify").replacen("link1", "v", 1);
        desk.suite(&(calibration("link1") + &calibration("link2") + &verify));
        let fault = format!("{fault}@link1,start=14s");
        let first = desk.result(&["run", "suite.toml", "--fault", &fault], 3);
        let verdicts = [0, 1, 2].map(|index| &first["steps"][index]["verdict"]);
        assert_eq!(verdicts, ["error", "pass", "skipped"]);

        let second = desk.run(&["resume", folder(&first), "--speed", "5000", "--json"]);
        assert_eq!(second.status, 0, "{second:?}");
        // Three points take under 14 s, so only the verification takes a third one now.
        assert_eq!(second.stderr.matches("kept point 3").count(), 1, "{}", second.stderr);
        let run: Value = serde_json::from_str(&second.stdout).unwrap();
        assert_near(&run["steps"][0], "hysteresis", HYSTERESIS_PERCENT, 0.06);
        assert_eq!(run["steps"][1], first["steps"][1]);
        desk.result(&["report", folder(&run)], 0);
    }
}

#[test]
fn a_broken_wire_can_be_resumed_and_a_stall_cannot() {
    let desk = desk().with_rig("motor-stand");
    let run_with =
        |fault| desk.result(&["run", "suite.toml", "--only", "joint1", "--fault", fault], 3);
    for fault in ["motor-open", "encoder-dead", "current-dead", "link-drop"] {
        let run = desk.result(&["resume", folder(&run_with(fault))], 0);
        assert!(run["notes"].to_string().contains("taken as mended"), "{run}");
    }
    assert!(desk.refusal(&["resume", folder(&run_with("motor-jam"))]).contains("is finished"));
}

#[test]
fn a_step_with_retries_uses_them_before_it_is_left_to_be_resumed() {
    let desk = desk().with_rig("gauge-stand");
    desk.suite(&(calibration("link1") + "retries = 1"));
    let first = desk.result(&["run", "suite.toml", "--fault", "gauge-absent,start=9s"], 3);
    let step = &first["steps"][0];
    assert!(step["unfinished"] == true && step["attempts"][0]["unfinished"].is_null(), "{step}");
    let run = desk.result(&["resume", folder(&first)], 0);
    assert_eq!(run["steps"][0]["traces"][0], "traces/link1+try2.csv");
}

/// Makes a run look as if the clock had been far ahead, which is the same as setting it back now.
fn move_to_the_future(desk: &Desk, run: &Value) {
    let result = format!("{}/result.json", folder(run));
    desk.edit(&result, run["started"].as_str().unwrap(), "2999-01-01T00:00:00Z");
    let own = desk.path(folder(run));
    fs::rename(&own, own.with_file_name("29990101T000000Z")).unwrap();
}

#[test]
fn the_later_run_counts_when_the_clock_was_set_back() {
    let desk = desk().with_rig("gauge-stand");
    desk.suite(&(calibration("link1") + "limits.hysteresis.max = '2 %'"));
    let run = |build, dut, faults: &[&str], status| {
        desk.result(
            &[&["run", "suite.toml", "--build", build, "--dut", dut], faults].concat(),
            status,
        )
    };
    run("v1", "a", &[], 0);
    move_to_the_future(&desk, &run("v2", "b", &[], 0));
    let failed = run("v2", "c", &["--fault", "gauge-hysteresis"], 1);
    assert_eq!(desk.result(&["diff", "v1", "v2"], 1)["verdicts"][0]["after"], "fail");

    run("v2", "d", &[], 0);
    run("v3", "e", &[], 0);
    // Judging an earlier run again does not make it the newest.
    desk.result(&["report", folder(&failed)], 1);
    desk.result(&["diff", "v1", "v2"], 0);
    let history = desk.result(&["history"], 0);
    let units = history["runs"].as_array().unwrap().iter().map(|run| run["dut"].as_str().unwrap());
    assert_eq!(String::from_iter(units), "abccde");
}
