//! Slips of the hand and restarts at the station.

use rustix::process::Signal;
use serde_json::json;
use twinbench_tests::process::{Process, wait_until};

use crate::station::Station;
use crate::webdriver::Browser;
use crate::{SHORT, desk, newest_result, newest_run};

const NOTHING: &str = "[[step]]\nname = 'rest'\nprocedure = 'wait'\nduration = '0.1 s'\n";

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_forgotten_scan_is_asked_about() {
    let desk = desk("gauge-stand");
    let station = Station::start(desk.suite(NOTHING), &[]);
    let page = Browser::open(&station.url);
    page.start("").expect("#retest", "There is no serial number");
    page.start("M-10").expect("#verdict", "PASS").reload();
    page.start("M-10").expect("#retest", "M-10 was tested on");
    assert_eq!(station.state()["run"], 1);
    wait_until("a second press starts the retest", || {
        page.evaluate(
            "document.getElementById('order').hidden || document.getElementById('start').click()",
        );
        page.text("#outcome-title").contains("retest").then_some(())
    });
    page.assert_clean();
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_refusal_stays_with_its_field_and_its_page_until_it_is_mended() {
    let desk = desk("gauge-stand");
    let station = Station::start(desk.suite(&SHORT.replace("series", "serie")), &[]);
    let page = Browser::open(&station.url);
    page.expect("#suite-error", "serie");
    desk.suite(SHORT);
    page.expect_hidden("#suite-error").type_in("#order [name=dut]", "SG-77");
    page.type_in("#order [name=humidity]", "455\n");
    page.expect("#notice", "not a humidity").press("45");
    page.expect_hidden("#notice");
    assert_eq!(
        ["dut", "humidity"].map(|it| page.value(&format!("#order [name={it}]"))),
        ["SG-77", "45"]
    );

    let first = page.open_window(&station.url);
    page.expect("#order", "suite.toml").expect_hidden("#notice").switch_to(&first);
    page.evaluate("[1, 2].forEach(() => document.getElementById('start').click())");
    page.expect("#prompt-text", "Take all weights off").expect_hidden("#notice").assert_clean();
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_prompt_takes_enter_and_names_an_overload_and_a_load_without_its_unit() {
    let desk = desk("gauge-stand");
    let station = Station::start(desk.suite(SHORT), &["--speed", "5"]);
    let page = Browser::open(&station.url);
    page.start("LC-1").expect("#prompt-text", "Take all weights off").scan("LC-2");
    page.expect("#notice", "not the unit under test").scan("");
    page.expect("#prompt-text", "until it carries 100 gf").type_in("#try input", "280\n");
    page.expect("#notice", "A load is a number with its unit").type_in("#try input", "50 kgf\n");
    page.expect("#reading", "overload").type_in("#try input", "100 gf\n");
    page.expect("#prompt-text", "until it carries 200 gf").expect("#reading", "gf").assert_clean();
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_killed_run_shows_its_steps_is_offered_until_it_goes_on_and_has_true_progress() {
    let desk = desk("gauge-stand");
    let mut first = Station::start(desk.suite(&format!("{NOTHING}{SHORT}")), &["--speed", "20"]);
    first.api("POST /api/start", &json!({ "suite": "suite.toml" }));
    first.answer_until("until 200 gf is left");
    first.process.signal(Signal::KILL);
    first.process.finish();

    let station = Station::start(&desk, &["--speed", "20"]);
    let page = Browser::open(&format!("{}#history", station.url));
    page.click("#runs a");
    page.expect_framed("the steps so far").expect_framed("link1").click("a[href='#run']");
    let rig = newest_run(&desk).join("rig.toml");
    let sound = desk.read(&rig);
    std::fs::write(&rig, "").unwrap();
    page.click("#cut-off-resume");
    page.expect("#notice", "rig.toml").expect("#cut-off", "unfinished");
    std::fs::write(&rig, sound).unwrap();
    page.click("#cut-off-resume");

    // The warm-up and four of the seven points are five of eight parts.
    page.expect("#last-point", "62 % of this step").expect("#steps", "rest: pass");
    let percent = || page.value("#progress").parse::<u32>().unwrap();
    assert!((60..=70).contains(&percent()), "{}", percent());
    station.answer_until("until 100 gf is left");
    wait_until("it is at six of eight", || (74..=85).contains(&percent()).then_some(()));
    page.click("a[href='#history']");
    page.click("#runs a");
    page.expect_framed("the steps so far").assert_clean();
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_page_that_is_logged_out_asks_for_the_token() {
    let desk = desk("gauge-stand");
    let station = Station::start(desk.suite(NOTHING), &["--token", "open-sesame"]);
    let page = Browser::open(station.url.split('?').next().unwrap());
    page.expect("h1", "Twinbench").type_in("[name=token]", "open-barley\n");
    page.expect("#wrong", "not the station's token").type_in("[name=token]", "open-sesame \n");
    page.expect("#order", "suite.toml").forget_cookies();
    page.expect("#offline", "logged out").type_in("#log-in input", "open-sesame\n");
    page.expect_hidden("#offline").start("M-1").expect("#verdict", "PASS").assert_clean();
    assert_eq!(newest_result(&desk)["dut"], "M-1");
}

#[test]
fn a_token_that_was_made_lasts_across_restarts() {
    let desk = desk("gauge-stand");
    let token = || {
        let mut command = desk.command(&["station", "--listen", "0.0.0.0", "--port", "0"]);
        let url = Process::start(command.env("HOME", desk.path(""))).line_where(|_| true);
        url.split_once("?token=").unwrap().1.to_owned()
    };
    let first = token();
    assert_eq!(token(), first);
    std::fs::remove_file(desk.path(".twinbench/station-token.json")).unwrap();
    assert_ne!(token(), first);
}
