//! The page never shows a moving rig as still, and asks before it moves again. In headless Chromium.

use rustix::process::Signal;
use serde_json::{Value, json};
use twinbench_tests::process::wait_until;

use crate::station::Station;
use crate::webdriver::Browser;
use crate::{ENDLESS_HOMING, TWO_POSES, desk, homing, planar_calibrations};

/// How far the axis that moves most travels in the rig's next second, in radians or metres.
fn travel_in_a_second(station: &Station) -> f64 {
    let frames: Vec<Value> = station.frames().take(100).collect();
    let positions = |frame: &Value| -> Vec<f64> {
        let axes = frame["axes"].as_array().unwrap();
        axes.iter().map(|axis| axis["position"].as_f64().unwrap()).collect()
    };
    let first = positions(&frames[0]);
    let changes = frames.iter().flat_map(|frame| positions(frame).into_iter().zip(&first));
    changes.map(|(now, then)| (now - then).abs()).fold(0.0, f64::max)
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_pause_in_the_middle_of_homing_says_still_moving() {
    let desk = desk("parallelogram-arm");
    let station = Station::start(desk.suite(ENDLESS_HOMING), &[]);
    let page = Browser::open(&station.url);
    page.start("A-1");
    page.expect("#prompt-text", "will move").click("#done");
    page.expect("#values", "joint3").expect("#prompt-hint", "the rig may move");
    wait_until("the arm homes", || (travel_in_a_second(&station) > 0.01).then_some(()));
    page.click("#pause");
    page.expect("#prompt-text", "Still moving");
    wait_until("the arm moves on", || (travel_in_a_second(&station) > 0.01).then_some(()));
    assert!(!page.expect("#prompt-text", "Still moving").text("#running").contains("Paused"));
    page.assert_clean();
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn paused_means_at_rest_and_going_on_needs_a_confirmation() {
    let desk = desk("parallelogram-arm");
    let station = Station::start(desk.suite(&homing(200)), &[]);
    let page = Browser::open(&station.url);
    page.start("A-1");
    page.expect("#prompt-text", "will move").click("#done");
    page.expect("#prompt-hint", "the rig may move").click("#pause");
    page.expect("#prompt-text", "Paused");
    assert!(travel_in_a_second(&station) < 1e-3);

    page.click("#pause");
    page.expect("#prompt-text", "Take your hands off it");
    assert!(travel_in_a_second(&station) < 1e-3);
    page.click("#pause");
    page.expect("#prompt-hint", "Paused").expect_hidden("#done").click("#pause");
    page.expect("#done", "All clear: start").click("#done");
    wait_until("the arm moves", || (travel_in_a_second(&station) > 0.01).then_some(()));
    page.assert_clean();
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_page_that_hears_nothing_does_not_show_the_rig_as_paused() {
    let desk = desk("parallelogram-arm");
    let station = Station::start(desk.suite(&homing(200)), &[]);
    let page = Browser::open(&station.url);
    station.api("POST /api/start", &json!({ "suite": "suite.toml", "virtual_operator": true }));
    page.expect("#values", "joint3").click("#pause");
    page.expect("#prompt-text", "Paused");
    let assert_doubts = || {
        let shown = page.expect("#prompt", "may be moving").text("#running");
        assert!(!shown.contains("Paused") && page.text("#values").is_empty(), "{shown}");
    };

    // No connection breaks here: the answers only stop coming.
    station.process.signal(Signal::STOP);
    assert_doubts();
    station.process.signal(Signal::CONT);
    page.expect("#prompt-text", "Paused").expect_hidden("#offline");

    page.set_offline(true);
    station.api("POST /api/pause", &json!({ "paused": false }));
    assert_doubts();
    page.set_offline(false);
    page.expect("#prompt-hint", "the rig may move").assert_clean();
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn the_endplate_waits_after_the_last_weight_is_taken_off() {
    let desk = desk("redundant-planar");
    desk.write("suite.toml", planar_calibrations(&desk) + TWO_POSES);
    let station = Station::start(&desk, &["--speed", "20"]);
    station.api("POST /api/start", &json!({ "suite": "suite.toml" }));
    let last_weight = station.answer_until("with 200 gf");
    station.answer_done(&last_weight);
    let page = Browser::open(&station.url);
    page.expect("#prompt-text", "Take all weights off the mechanism")
        .type_in("#try input", "0 gf\n");
    page.expect("#prompt-text", "Take your hands off it");
    assert!(travel_in_a_second(&station) < 1e-4);
    let before = page.expect("#values", "mm").text("#values div:first-child");
    page.expect("#done", "All clear: start").click("#done");
    page.expect("#prompt-text", "towards the other movers").expect("#values", "mm");
    assert_ne!(page.text("#values div:first-child"), before);
    page.assert_clean();
}
