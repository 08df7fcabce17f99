//! A plan's questions at the terminal and in the browser, and a kill in each new kind of step.

use std::fs;

use rustix::process::Signal;
use serde_json::Value;
use twinbench_tests::process::{Process, until_undisturbed, wait_until};
use twinbench_tests::{AWKWARD, Desk, assert_near, value};

use crate::station::Station;
use crate::webdriver::Browser;
use crate::{desk, newest_result, newest_run};

const QUESTIONS: &str = r#"
[[step]]
name = "label"
procedure = "ask"
question = "Is the label <b>straight</b>?"
picture = "label.svg"
expect = "yes"

[[step]]
name = "shaft"
procedure = "enter"
question = "The shaft's diameter"
unit = "mm"
plausible = ["5 mm", "7 mm"]

[[step]]
name = "sound"
procedure = "ask"
question = "How did it sound?"
choices = ["smooth", "grinding"]
expect = "smooth"

[[step]]
name = "remark"
procedure = "ask"
question = "Anything else?"
text = true

[[step]]
name = "lamp"
procedure = "set"
on = ["lamp"]

[[step]]
name = "clamp"
procedure = "set"
on = ["clamp"]
"#;

fn assert_answered(desk: &Desk) {
    let run = newest_result(desk);
    let found = |index: usize| run["steps"][index]["observations"][0]["found"].clone();
    assert_eq!([0, 2, 3, 5].map(found), ["yes", "grinding", AWKWARD, "on"]);
    assert_near(&run["steps"][1], "value", 0.00598, 1e-12);
    assert_eq!(run["verdict"], "fail");
}

#[test]
fn a_mistyped_answer_is_asked_again_and_no_clamp_closes_on_the_hands_that_typed_it() {
    let desk = desk("end-of-line");
    desk.suite(QUESTIONS);
    let mut terminal = Process::in_terminal(desk.command(&["run", "suite.toml", "--prompt"]));
    for detail in
        ["serial number", "Your name", "temperature", "humidity", "clamp will be switched"]
    {
        terminal.expect(detail).type_line("");
    }
    terminal.expect("(yes / no; see label.svg)").type_line("");
    terminal.expect("answer yes or no").expect("(yes / no").type_line("Y");
    terminal.expect("a number, in mm").type_line("59.8");
    terminal.expect("59.8 is not from 5 to 7 mm").expect("a number").type_line("5..98");
    terminal.expect("does not start with a number").expect("a number").type_line("5,98");
    terminal.expect("1 smooth / 2 grinding").type_line("2");
    terminal.expect("type it").type_line(AWKWARD);
    terminal.expect("lamp: pass").expect("Take your hands off it").type_line("");
    assert_eq!(terminal.finish().code(), Some(1), "{:#?}", terminal.seen);
    assert_answered(&desk);
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn the_station_asks_with_a_picture_buttons_and_a_field() {
    let desk = desk("end-of-line");
    let station = Station::start(desk.suite(QUESTIONS), &[]);
    let page = Browser::open(&station.url);
    page.expect("#order", "suite.toml").type_in("#order [name=dut]", "M-1");
    page.click("#start");
    page.expect("#prompt-text", "will be switched").click("#done");
    page.expect("#prompt-text", "<b>straight</b>").reload();
    wait_until("the picture is shown", || {
        (page.evaluate("document.querySelector('#picture').naturalWidth") == 420).then_some(())
    });
    page.expect("#choices", "yes").click("#choices button");
    page.expect("#typed-unit", "mm").type_in("#typed-text", "59.8\n");
    page.expect("#complaint", "not from 5 to 7 mm").type_in("#typed-text", "5.98\n");
    page.expect("#choices", "grinding").click("#choices button:last-child");
    page.expect("#prompt-text", "Anything else?").type_in("#typed-text", &format!("{AWKWARD}\n"));
    page.expect("#prompt-text", "Take your hands off it").click("#done");
    page.expect("#verdict", "FAIL").expect("#causes", "grinding, and must be smooth");
    assert_answered(&desk);
    page.assert_clean();
}

/// `result.json` names the step under way, since it is written before each.
fn is_in(desk: &Desk, step: &str) -> Option<bool> {
    let folder = desk.path("results/local").read_dir().ok()?.next()?.ok()?.path();
    let run: Value =
        serde_json::from_str(&fs::read_to_string(folder.join("result.json")).ok()?).ok()?;
    let own = run["steps"].as_array()?.iter().find(|it| it["name"] == step)?;
    (own["verdict"] != "skipped").then(|| own["verdict"] == "aborted")
}

#[test]
#[ignore = "needs Python"]
fn the_end_of_line_suite_is_killed_in_each_kind_of_step_resumed_and_judged_again_without_its_files()
{
    for step in [
        "clamp",
        "clamped",
        "power",
        "label",
        "shaft",
        "rail",
        "sensor-motor",
        "motor-constant",
        "speed-line",
        "run-in",
    ] {
        let desk = desk("end-of-line");
        desk.edit("suite.toml", "cycles = 20", "cycles = 8");
        let is_long = ["sensor-motor", "speed-line", "run-in"].contains(&step);
        let cycles = || {
            fs::read_to_string(newest_run(&desk).join("journal.jsonl"))
                .unwrap_or_default()
                .matches("\"point\"")
                .count()
        };
        until_undisturbed(|| {
            let _ = fs::remove_dir_all(desk.path("results"));
            // A step that takes 10 ms of the rig's time must be met at a slow pace, with few before it.
            let flags = if is_long {
                ["--speed", "30"].to_vec()
            } else {
                ["--speed", "0.1", "--only", step].to_vec()
            };
            let flags = if step == "motor-constant" {
                ["--speed", "4", "--only", step].to_vec()
            } else {
                flags
            };
            let mut run =
                Process::in_terminal(desk.command(&[&["run", "suite.toml"], &flags[..]].concat()));
            if step == "motor-constant" {
                run.expect("motor: pass");
            }
            wait_until("the step has begun", || {
                is_in(&desk, step).filter(|_| step != "run-in" || cycles() >= 2)
            });
            run.signal(Signal::KILL);
            run.finish();
            is_in(&desk, step).filter(|is_cut_off| *is_cut_off)
        });
        let (folder, kept) = (newest_run(&desk), cycles());
        let run = desk.result(&["resume", folder.to_str().unwrap()], 0);
        if step == "run-in" {
            assert_eq!(
                (value(&run["steps"][12], "cycles"), cycles()),
                (8.0, 8),
                "{kept} were kept"
            );
            assert_eq!(
                run["steps"][12]["left_on"]["outputs"],
                serde_json::json!(["clamp", "lamp"])
            );
        }
        for file in ["speed_line.py", "label.svg", "rig.toml", "twin.toml", "suite.toml"] {
            fs::remove_file(desk.path(file)).unwrap();
        }
        let again = desk.result(&["report", folder.to_str().unwrap()], 0);
        for (again, first) in
            again["steps"].as_array().unwrap().iter().zip(run["steps"].as_array().unwrap())
        {
            assert_eq!(
                [&again["measurements"], &again["observations"]],
                [&first["measurements"], &first["observations"]],
                "{step}"
            );
        }
    }
}
