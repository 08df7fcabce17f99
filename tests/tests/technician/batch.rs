//! A day of units, with a scanner.

use serde_json::json;
use twinbench_tests::Desk;
use twinbench_tests::process::{Process, wait_until};

use crate::station::Station;
use crate::webdriver::Browser;
use crate::{desk, newest_result};

fn inspection() -> Desk {
    let desk = desk("motor-stand");
    desk.write(
        "suite.toml",
        r#"format = 1
serial_pattern = 'M \d{2}'
step = [
  { name = "label", procedure = "ask", question = "Is the label straight?", expect = "yes" },
  { name = "motor", procedure = "identify-motor", axis = "joint1", voltages = ["12 V", "24 V"], duration = "0.5 s" },
]
"#,
    );
    desk
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn ten_units_with_a_scanner_alone() {
    let desk = inspection();
    let station = Station::start(&desk, &["suite.toml", "--speed", "20"]);
    let page = Browser::open(&station.url);
    page.expect("#order", "suite.toml").type_in("#order [name=operator]", "Bench 2");
    page.type_in("#order [name=lot]", "L-7");
    page.click("#order [name=batch]");

    // A scan that comes at once after a question is taken for a double reading, and ignored.
    let scan_until = |serial: &str, shown: &str, text: &str| {
        let is_asked = || page.text(shown).contains(text);
        wait_until(&format!("{text} is asked"), || is_asked().then_some(()));
        wait_until(&format!("{text} is answered"), || {
            std::thread::sleep(std::time::Duration::from_millis(1100));
            if !is_asked() {
                return Some(());
            }
            page.scan(serial);
            None
        });
    };
    let test = |serial: &str, label: &str, verdict: &str| {
        scan_until(serial, "#prompt-text", "will move for");
        page.expect("#prompt-text", "Is the label straight?").scan(label);
        scan_until(serial, "#prompt-text", "The rig will move");
        page.expect("#verdict", verdict).expect("#outcome-title", serial);
    };
    page.scan("4006381333931");
    page.expect("#notice", "not a serial number of this suite");
    for number in 1..=10 {
        let serial = format!("M {number:02}");
        let (label, verdict) =
            if [4, 7].contains(&number) { ("no", "FAIL") } else { ("yes", "PASS") };
        page.scan(&serial);
        test(&serial, label, verdict);
    }
    page.scan("M 04");
    scan_until("M 04", "#retest", "FAIL");
    test("M 04", "yes", "PASS");
    page.expect("#outcome-title", "retest");
    page.expect(
        "#day",
        "Today (simulated): 10 units, 9 passed. Yield 90.0 %, at first pass 80.0 %",
    );
    let last = newest_result(&desk);
    assert_eq!([&last["operator"], &last["lot"]], ["Bench 2", "L-7"]);

    page.click("a[href='#history']");
    page.expect("#count", "11 runs")
        .expect("#runs tr:first-child", "(retest)")
        .click("#statistics");
    page.expect_framed("80.0 %, 8 of 10 units").expect_framed("90.0 %, 9 of 10 units");
    let bars = "[...document.getElementById('file').contentDocument.querySelectorAll('.pareto tbody tr')].map(row => [0, 2].map(k => row.cells[k].innerText))";
    assert_eq!(page.evaluate(bars), json!([["label: Is the label straight?", "2"]]));
    page.assert_clean();
}

#[test]
fn a_batch_at_the_terminal_asks_for_the_details_once() {
    let desk = inspection();
    desk.edit("suite.toml", "  { name = \"motor\"", "# ");
    let mut terminal =
        Process::in_terminal(desk.command(&["run", "suite.toml", "--batch", "--prompt"]));
    terminal.expect("Today (simulated): 0 units").expect("Scan the next unit").type_line("M 1");
    terminal.expect("whose pattern is").expect("Scan the next unit").type_line(" M 01 ");
    for (question, answer) in
        [("The lot", "L-7"), ("Your name", "q"), ("temperature", "21"), ("humidity", "")]
    {
        terminal.expect(question).type_line(answer);
    }
    terminal.expect("label straight").type_line("no");
    terminal
        .expect("███")
        .expect("M 01: FAIL (simulated)")
        .expect("Scan the next unit")
        .type_line("M 02");
    terminal.expect("label straight").type_line("yes");
    terminal.expect("M 02: PASS").expect("Scan the next unit").type_line("M 02");
    terminal.expect("PASS. Scan it again for a retest").type_line("M 01");
    terminal.expect("FAIL. Scan it again for a retest").type_line("M 01");
    terminal.expect("label straight").type_line("yes");
    terminal
        .expect("M 01: PASS (retest)")
        .expect("2 units, 2 passed. Yield 100.0 %, at first pass 50.0 %");
    terminal.expect("Scan the next unit").type_line("");
    assert_eq!(terminal.finish().code(), Some(0));
    let last = newest_result(&desk);
    assert_eq!([&last["dut"], &last["lot"], &last["operator"]], ["M 01", "L-7", "q"]);
    assert!(last["retest_of"].is_string() && last["ambient_temperature_c"] == 21.0);
}

#[test]
fn a_serial_number_is_trimmed_and_held_to_the_pattern() {
    let desk = inspection();
    let run = ["run", "suite.toml", "--only", "label", "--answer", "label=yes", "--dut"];
    assert_eq!(desk.result(&[&run[..], &["M 01 "]].concat(), 0)["dut"], "M 01");
    for (serial, reason) in [(" ", "cannot be empty"), ("M 011", "whose pattern is M")] {
        assert!(desk.refusal(&[&run[..], &[serial]].concat()).contains(reason), "{serial}");
    }
    assert!(desk.refusal(&["run", "suite.toml", "--batch"]).contains("needs a terminal"));
    let refusal = desk.edit("suite.toml", "{2}", "{2})|(").refusal(&["check", "suite.toml"]);
    assert!(
        refusal.contains("suite.toml:2") && refusal.contains("regular expression"),
        "{refusal}"
    );
}
