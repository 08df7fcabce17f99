//! Stop reaches a moving rig from the page, whatever else has gone wrong. In headless Chromium.

use serde_json::json;
use twinbench_tests::Desk;

use crate::station::Station;
use crate::webdriver::Browser;
use crate::{ENDLESS_HOMING, desk, homing, newest_result};

/// Has the twin's own operator start the arm, and returns once it is being driven.
fn start_moving(station: &Station) {
    station.api("POST /api/start", &json!({ "suite": "suite.toml", "virtual_operator": true }));
    station.await_state("the arm moves", |state| state["may_move"] == true);
}

fn moving_arm(flags: &[&str]) -> (Desk, Station, Browser) {
    let desk = desk("parallelogram-arm");
    let station = Station::start(desk.suite(ENDLESS_HOMING), flags);
    let page = Browser::open(&station.url);
    start_moving(&station);
    page.expect("#prompt-hint", "the rig may move");
    (desk, station, page)
}

#[track_caller]
fn assert_stopped(desk: &Desk, station: &Station) {
    let state = station.await_state("the run ends", |state| state["running"] == false);
    assert_eq!(state["outcome"]["verdict"], "aborted", "{state}");
    assert_eq!(newest_result(desk)["steps"][0]["verdict"], "aborted");
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn stop_arrives_with_more_pages_open_than_a_browser_has_connections() {
    let (desk, station, page) = moving_arm(&[]);
    for _ in 0..7 {
        page.open_window(&station.url);
        page.expect("#prompt-hint", "the rig may move");
    }
    page.click("#stop");
    assert_stopped(&desk, &station);
    page.expect("#verdict", "ABORTED").assert_clean();
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn stop_is_sent_until_it_is_acknowledged() {
    let (desk, station, page) = moving_arm(&[]);
    page.set_offline(true);
    page.expect("#offline", "The rig may be moving").click("#stop");
    page.expect("#stopping", "until the station acknowledges it");
    assert_eq!(station.state()["running"], true);
    page.set_offline(false);
    assert_stopped(&desk, &station);
    page.expect("#verdict", "ABORTED").expect_hidden("#stopping").assert_clean();
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_stop_that_has_not_arrived_outlasts_a_reload() {
    let (desk, station, page) = moving_arm(&[]);
    page.block(&["*/api/stop"]);
    page.click("#stop");
    page.expect("#stopping", "until the station acknowledges it").reload();
    page.expect("#stopping", "until the station acknowledges it");
    assert_eq!(station.state()["running"], true);
    page.block(&[]);
    assert_stopped(&desk, &station);
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn stop_works_on_a_page_whose_other_parts_did_not_load() {
    let (desk, station, page) = moving_arm(&[]);
    page.block(&["*/explorer.js", "*/api/live*"]);
    page.reload();
    page.click("#stop");
    assert_stopped(&desk, &station);
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn escape_stops_wherever_the_focus_is() {
    let desk = desk("parallelogram-arm");
    let stored = desk.suite(&homing(1)).result(&["run", "suite.toml", "--build", "earlier"], 0);
    let folder = stored["folder"].as_str().unwrap().trim_start_matches("results/");
    let station = Station::start(desk.suite(ENDLESS_HOMING), &[]);
    let page = Browser::open(&station.url);
    let enter_frame = |address: &str, text: &str| {
        page.evaluate(&format!("location.hash = 'file/{address}'"));
        page.expect_framed(text).point_at("#file");
        assert_eq!(page.evaluate("document.activeElement.id"), "file");
    };
    let places: [&dyn Fn(); 5] = [
        &|| enter_frame(&format!("{folder}/report.html"), "repeatability"),
        &|| enter_frame("history.html", "earlier"),
        &|| enter_frame("no/such/report.html", "there is nothing at this address"),
        &|| {
            page.click("a[href='#history']");
            page.type_in("#search [name=dut]", "SN");
        },
        &|| {
            page.click("a[href='#explorer']");
            page.expect("#posture", "θ1").point_at("[name=assembly]");
        },
    ];
    for focus in places {
        start_moving(&station);
        focus();
        page.press_escape();
        let state = station.await_state("the run ends", |state| state["running"] == false);
        assert_eq!(state["outcome"]["verdict"], "aborted");
        // The release of the key is a Stop too, and must not be left to end the next run.
        page.expect_hidden("#stopping");
    }
    page.assert_clean();
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_second_station_on_the_host_leaves_the_first_logged_in() {
    let (desk, first, page) = moving_arm(&["--token", "first-token"]);
    let second = Station::start(&desk, &["--token", "second-token"]);
    let first_window = page.open_window(&second.url);
    page.expect("#order", "suite.toml").switch_to(&first_window);
    // A reload forgets all but the cookie.
    page.reload();
    page.expect("#prompt-hint", "the rig may move").click("#stop");
    assert_stopped(&desk, &first);
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_page_that_has_lost_its_login_says_so_and_still_stops() {
    let (desk, station, page) = moving_arm(&["--token", "open-sesame"]);
    page.forget_cookies();
    page.expect("#offline", "logged out").expect("#prompt", "may be moving").click("#stop");
    assert_stopped(&desk, &station);
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn stop_gets_past_1100_idle_connections() {
    let (desk, station, page) = moving_arm(&[]);
    let idle = station.hold_connections(1100, "");
    page.click("#stop");
    assert_stopped(&desk, &station);
    assert!(crate::station::count_open(&idle) <= 64);
}
