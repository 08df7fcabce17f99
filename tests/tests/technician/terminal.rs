//! Guided runs, through a pseudo-terminal.

use twinbench_tests::process::Process;
use twinbench_tests::{AWKWARD, Desk, assert_near};

use crate::{ENDLESS_HOMING, HYSTERESIS_PERCENT, SHORT, desk, homing, newest_result, newest_run};

pub fn practise(desk: &Desk, flags: &[&str]) -> Process {
    Process::in_terminal(
        desk.command(&[&["run", "suite.toml", "--prompt", "--speed", "20"], flags].concat()),
    )
}

const KNOWN: [&str; 8] =
    ["--dut", "SN-1", "--operator", "A", "--temperature", "20", "--humidity", "40"];

fn known_gauge() -> Vec<&'static str> {
    [&KNOWN[..], &["--serial", "link1=LINK-001"]].concat()
}

#[test]
fn a_calibration_with_a_wrong_weight_a_pause_and_a_redo() {
    let desk = desk("gauge-stand");
    let mut terminal = practise(desk.suite(SHORT), &["--build", AWKWARD]);
    terminal.expect("serial number").type_line(AWKWARD);
    terminal.expect("of link1 (Enter keeps LINK-001)").type_line("TAL-0003 ");
    terminal.expect("Your name").type_line("q");
    terminal.expect("temperature").type_line("295");
    terminal.expect("not a room's temperature").expect("temperature").type_line("21,5 °C");
    terminal.expect("humidity").type_line("");
    terminal.expect("Take all weights off link1").type_line("");

    // The right weight needs no Enter, and shows while it settles.
    terminal.expect("until it carries 100 gf").type_line("p");
    terminal.expect("Paused").type_line("");
    terminal.expect("Going on").type_line("100 gf");
    terminal.expect("kept point 2 of 7 (100 gf, rising)");

    terminal.expect("until it carries 200 gf").type_line("280 gf");
    terminal.expect("not 200 gf");
    terminal.line_where(|line| {
        line.contains("link1") && line.contains(" 27") && line.contains("gf  steady")
    });
    terminal.type_line("200 gf");
    terminal.expect("Take all weights off link1, to keep the loading direction").type_line("");
    terminal.expect("until it carries 200 gf").type_line("");
    terminal.expect("until it carries 300 gf").type_line("");
    terminal.expect("until 200 gf is left").type_line("");
    terminal.expect("r redoes point 5 of 7 (200 gf, falling)").type_line("r");
    terminal.expect("until it carries 300 gf, to keep the loading direction").type_line("");
    terminal.expect("until 200 gf is left").type_line("");
    terminal.expect("until 100 gf is left").type_line("");
    terminal.expect("Take all weights off").type_line("");
    assert_eq!(terminal.finish().code(), Some(0), "{:#?}", terminal.seen);
    assert!(terminal.seen.iter().all(|line| !line.contains("[32m")), "NO_COLOR was set");
    assert_eq!(newest_result(&desk)["steps"][0]["calibration"]["serial"], "TAL-0003");

    let (run, folder) = (newest_result(&desk), newest_run(&desk));
    assert_eq!([&run["dut"], &run["build"], &run["operator"]], [AWKWARD, AWKWARD, "q"]);
    assert_eq!(run["ambient_temperature_c"], 21.5);
    let step = &run["steps"][0];
    assert_eq!(step["counts"], serde_json::json!({ "redone_points": 1, "wrong_weights": 1 }));
    assert_near(step, "hysteresis", HYSTERESIS_PERCENT, 0.06);
    assert!(desk.read(folder.join("journal.jsonl")).contains(r#""answer":"redo""#));

    assert_eq!(folder.parent().unwrap(), desk.path("results/_1_1__i__7___i__.._ü_"));
    for page in ["report.html", "certificates/link1.html", "junit.xml"] {
        let text = desk.read(folder.join(page));
        assert!(
            text.contains("=1+1 &lt;i&gt;&quot;7&quot;&lt;/i&gt; ../ü&amp;")
                && !text.contains("<i>"),
            "{page}"
        );
    }
    assert!(desk.read(folder.join("report.txt")).contains(AWKWARD));
    assert!(!desk.read(folder.join("traces/link1.csv")).contains('='));
}

#[test]
fn too_much_weight_is_noticed_between_close_loads_and_can_be_confirmed() {
    let desk = desk("gauge-stand");
    let mut terminal = practise(desk.suite(&SHORT.replace("200 gf", "104 gf")), &known_gauge());
    terminal.expect("Take all weights off").type_line("");
    terminal.expect("until it carries 100 gf").type_line("100");
    terminal.expect("needs its unit").type_line("100 gf");
    terminal.expect("until it carries 104 gf").type_line("250 gf");
    terminal.expect("not 104 gf").type_line("104 gf");
    terminal.line_where(|line| line.contains("link1    10") && line.contains("steady"));
    terminal.type_line("");
    terminal.expect("to keep the loading direction").type_line("");
    terminal.expect("until it carries 104 gf").type_line("150 gf");
    terminal.expect("not 104 gf").type_line("");
    terminal.expect("until it carries 300 gf").type_line("q");
    assert_eq!(terminal.finish().code(), Some(130));
    let counts = serde_json::json!({ "doubtful_weights": 1, "wrong_weights": 1 });
    assert_eq!(newest_result(&desk)["steps"][0]["counts"], counts);
}

#[test]
fn an_aborted_run_goes_on_after_a_new_preload() {
    let desk = desk("gauge-stand");
    let mut terminal =
        practise(desk.suite(&SHORT.replace("preloads = 0", "preloads = 1")), &known_gauge());
    for prompt in
        ["all weights off", "300 gf", "all weights off", "100 gf", "200 gf", "300 gf", "200 gf"]
    {
        terminal.line_where(|line| line.contains("> ") && line.contains(prompt));
        terminal.type_line("");
    }
    terminal.expect("until 100 gf is left").type_line("q");
    assert_eq!(terminal.expect("twinbench resume results/").finish().code(), Some(130));
    assert_eq!(newest_result(&desk)["unfinished"], true);

    let folder = newest_run(&desk);
    let mut terminal = Process::in_terminal(desk.command(&[
        "resume",
        folder.to_str().unwrap(),
        "--prompt",
        "--speed",
        "20",
    ]));
    for prompt in [
        "all weights off",
        "to preload it again",
        "all weights off",
        "to keep the loading",
        "100 gf is left",
        "all weights off",
    ] {
        terminal.expect(prompt).type_line("");
    }
    assert_eq!(terminal.finish().code(), Some(0));
    let run = newest_result(&desk);
    assert!(run["unfinished"].is_null() && run["dut"] == "SN-1");
    assert_near(&run["steps"][0], "hysteresis", HYSTERESIS_PERCENT, 0.06);
}

#[test]
fn nothing_moves_until_the_operator_has_been_told_what_will() {
    let desk = desk("motor-stand");
    let mut terminal = practise(&desk, &KNOWN);
    terminal.expect("joint1, joint2, joint3 will move for about 202 s").type_line("no");
    assert_eq!(terminal.finish().code(), Some(130));
    assert!(!desk.path("results").exists());
}

#[test]
fn a_pause_in_the_middle_of_homing_says_still_moving() {
    let desk = desk("parallelogram-arm");
    // At this speed the step outlasts any wait of the test.
    let run = [&["run", "suite.toml", "--prompt", "--speed", "3"], &KNOWN[..]].concat();
    let mut terminal = Process::in_terminal(desk.suite(ENDLESS_HOMING).command(&run));
    terminal.expect("the rig moves when you press Enter").type_line("");
    terminal.expect("1 %").type_line("p");
    terminal.expect("Still moving").type_line("p");
    terminal.expect("Still moving").type_line("q");
    assert_eq!(terminal.finish().code(), Some(130));
    assert!(!terminal.seen.iter().any(|line| line.contains("Paused") || line.contains("Going on")));
}

#[test]
fn after_a_pause_the_arm_waits_for_a_confirmation_even_if_the_keyboard_has_gone() {
    let desk = desk("parallelogram-arm");
    let run = [&["run", "suite.toml", "--prompt", "--speed", "3"], &KNOWN[..]].concat();
    let mut terminal = Process::in_terminal(desk.suite(&homing(200)).command(&run));
    terminal.expect("will move for about").type_line("");
    terminal.expect("h1: ").type_line("p");
    terminal.expect("Paused").type_line("");
    terminal.expect("Take your hands off it").type_line("");
    terminal.expect(": pass").type_line("p");
    // Ctrl-D ends the input, and with it the pause.
    terminal.expect("Paused").type_line("\u{4}");
    assert_eq!(terminal.finish().code(), Some(3));
    let run = newest_result(&desk);
    let last = run["steps"].as_array().unwrap().last().unwrap();
    assert_eq!(last["diagnoses"][0]["code"], "needs-operator");
}

#[test]
fn a_prompt_without_a_terminal_is_an_error() {
    assert!(
        desk("gauge-stand")
            .refusal(&["run", "suite.toml", "--prompt"])
            .contains("needs a terminal")
    );
}

#[test]
fn an_empty_gauge_is_not_questioned_after_a_wrong_weight_that_was_confirmed() {
    let desk = desk("gauge-stand");
    let mut terminal = practise(desk.suite(SHORT), &known_gauge());
    terminal.expect("Take all weights off link1").type_line("");
    terminal.expect("until it carries 100 gf").type_line("280 gf");
    terminal.expect("not 100 gf").type_line("");
    terminal.expect("r redoes point 2 of 7").type_line("r");
    terminal.expect("Take all weights off link1").type_line("");
    let next =
        terminal.line_where(|it| it.contains("until it carries 100") || it.contains("not 0 gf"));
    assert!(next.contains("until it carries"), "{next}");
}
