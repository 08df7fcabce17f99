//! The station's page, in headless Chromium.

use twinbench_tests::process::wait_until;
use twinbench_tests::{AWKWARD, assert_near};

use crate::station::Station;
use crate::webdriver::Browser;
use crate::{HYSTERESIS_PERCENT, SHORT, desk, newest_result};

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_calibration_by_hand_outlasts_a_reload() {
    let desk = desk("gauge-stand");
    let station = Station::start(
        desk.suite(SHORT),
        &["--speed", "5", "--build", AWKWARD, "--token", "open-sesame"],
    );
    let page = Browser::open(&station.url);
    page.expect("#order", "suite.toml").type_in("#order [name=dut]", &format!("{AWKWARD}\n"));
    page.type_in("#order [name=operator]", "Bench 2");
    page.type_in("#order [name=temperature]", "warm");
    page.click("#start");
    page.expect("#notice", "not a room's temperature").reload();
    page.expect("#order", "suite.toml").type_in("#order [name=temperature]", "21,5");
    page.type_in("#gauge-fields input", "TAL-0003\n");
    page.click("#start");

    let done = |prompt: &str| page.expect("#prompt-text", prompt).click("#done");
    let hang = |prompt: &str, load: &str| {
        page.expect("#prompt-text", prompt).type_in("#try input", &format!("{load}\n"))
    };
    done("Take all weights off link1");
    hang("until it carries 100 gf", "100 gf");
    hang("until it carries 200 gf", "280 gf");
    page.expect("#prompt-text", "not 200 gf").reload();
    page.expect("#reading", "27")
        .expect("#dut", AWKWARD)
        .expect("#simulated", "Simulated")
        .expect("#plots", "Load (gf)");
    hang("not 200 gf", "200 gf");
    done("to keep the loading direction");
    done("until it carries 200 gf");
    done("until it carries 300 gf");
    done("until 200 gf is left");
    page.expect("#prompt-text", "until 100 gf is left")
        .expect("#redo", "point 5 of 7")
        .click("#redo");
    done("300 gf, to keep the loading direction");

    page.expect("#prompt-text", "until 200 gf is left").click("#pause");
    page.expect("#prompt-hint", "Paused").click("#pause");
    done("until 200 gf is left");
    done("until 100 gf is left");
    done("Take all weights off");
    page.expect("#verdict", "PASS").expect("#outcome-title", AWKWARD);
    let run = newest_result(&desk);
    assert_eq!([&run["dut"], &run["operator"]], [AWKWARD, "Bench 2"]);
    assert_eq!(run["steps"][0]["calibration"]["serial"], "TAL-0003");
    assert_eq!(page.evaluate("document.querySelector('#gauge-fields input').value"), "");
    assert_near(&run["steps"][0], "hysteresis", HYSTERESIS_PERCENT, 0.06);

    page.click("a[href='#history']");
    page.expect("#runs td:nth-child(3)", AWKWARD)
        .expect("#runs td:nth-child(4)", AWKWARD)
        .click("#runs a");
    page.expect_framed("Hysteresis loop").expect_framed(AWKWARD);
    page.expect("#stop", "STOP").click("a[href='#history']");
    page.click("#trends");
    page.expect_framed("link1: hysteresis").expect_framed(AWKWARD).assert_clean();
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_new_station_offers_the_run_that_was_cut_off() {
    let desk = desk("gauge-stand");
    let flags = [
        "--dut",
        AWKWARD,
        "--serial",
        "link1=1",
        "--operator",
        "A",
        "--temperature",
        "20",
        "--humidity",
        "40",
    ];
    // With prompts, the run cannot end before it is killed.
    let mut first = crate::terminal::practise(desk.suite(SHORT), &flags);
    first.expect("Take all weights off").type_line("");
    first.expect("until it carries 100 gf").type_line("");
    first.expect("kept point 2").signal(rustix::process::Signal::KILL);
    first.finish();
    let station = Station::start(&desk, &[]);
    let page = Browser::open(&station.url);
    page.expect("#cut-off", AWKWARD).click("#cut-off-resume");
    page.expect("#prompt-text", "Take all weights off").assert_clean();
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn stop_turns_a_moving_axis_off_from_any_page() {
    let desk = desk("motor-stand");
    desk.suite("[[step]]\nname = 'spin'\nprocedure = 'identify-motor'\naxis = 'joint1'\nvoltages = ['12 V']\nduration = '200 s'\n");
    let station = Station::start(&desk, &[]);
    let page = Browser::open(&station.url);
    page.start("M-1");
    page.expect("#prompt-text", "joint1 will move for about 2006 s").click("#done");
    wait_until("the shaft has turned", || {
        let shown = page.text("#values div:first-child dd");
        shown.trim_end_matches(['°', ' ']).parse().ok().filter(|degrees: &f64| *degrees > 180.0)
    });
    page.click("a[href='#history']");
    page.click("#stop");
    page.click("a[href='#run']");
    page.expect("#outcome-title", "unfinished").expect("#verdict", "ABORTED").assert_clean();
    let last = desk.read(crate::newest_run(&desk).join("traces/spin+last.csv"));
    let volts = |row: &str| row.split(',').nth(4).unwrap().parse::<f64>().unwrap();
    assert!(last.lines().rev().take(100).any(|row| volts(row) > 11.0));
}
