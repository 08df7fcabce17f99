//! The station's page, in headless Chromium.

use twinbench_tests::process::{Process, wait_until};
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
    assert_near(&run["steps"][0], "hysteresis", HYSTERESIS_PERCENT, 0.06);

    page.click("a[href='#history']");
    page.expect("#runs td:nth-child(3)", AWKWARD)
        .expect("#runs td:nth-child(4)", AWKWARD)
        .click("#runs a");
    let framed = |text: &str| {
        let shown = || {
            page.evaluate("document.getElementById('file').contentDocument?.body?.innerText ?? ''")
        };
        wait_until(text, || {
            shown()
                .as_str()
                .filter(|shown| shown.contains(text) && shown.contains(AWKWARD))
                .map(drop)
        });
    };
    framed("Hysteresis loop");
    page.expect("#stop", "STOP").click("a[href='#history']");
    page.click("#trends");
    framed("link1: hysteresis");
    page.assert_clean();
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_new_station_offers_the_run_that_was_cut_off() {
    let desk = desk("gauge-stand");
    let run = ["run", "suite.toml", "--speed", "20", "--dut", AWKWARD];
    let mut first = Process::in_terminal(desk.suite(SHORT).command(&run));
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
    // Behind a port the twin itself says when its bridges are driven. A busy machine may starve it of
    // the host, and then the controller stops first, which is not what is being tried here.
    for _ in 0..3 {
        let mut twin = Process::start(&mut desk.command(&["twin", "serve", "rig.toml"]));
        let station =
            Station::start(&desk, &["--on", &format!("serial:{}", twin.line_where(|_| true))]);
        let page = Browser::open(&station.url);
        page.expect("#order", "suite.toml").click("#start");
        page.expect("#prompt-text", "joint1 will move for about 2004 s").click("#done");
        let degrees = || {
            page.text("#values div:first-child dd")
                .trim_end_matches(['°', ' '])
                .parse()
                .unwrap_or(0.0)
        };
        wait_until("the shaft has turned", || {
            (degrees() > 180.0 || !page.text("#verdict").is_empty()).then_some(())
        });
        page.click("a[href='#history']");
        page.click("#stop");
        page.click("a[href='#run']");
        page.expect("#outcome-title", "unfinished").assert_clean();
        if page.text("#verdict") == "ABORTED" {
            twin.expect("outputs off: stopped by the host");
            let last = desk.read(crate::newest_run(&desk).join("traces/spin+last.csv"));
            assert!(
                last.lines().rev().take(100).any(|row| row
                    .split(',')
                    .nth(4)
                    .unwrap()
                    .parse::<f64>()
                    .unwrap()
                    > 11.0)
            );
            return;
        }
        assert_eq!(newest_result(&desk)["steps"][0]["diagnoses"][0]["code"], "host-silent");
    }
    panic!("the controller never heard the host for long enough");
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn the_five_bar_is_dragged_changed_and_played() {
    let desk = desk("five-bar");
    let station = Station::start(&desk, &[]);
    let page = Browser::open(&format!("{}#explorer", station.url));
    let value = |place: usize| page.text(&format!("#posture div:nth-child({place}) dd"));
    let changes = |place: usize, action: &dyn Fn()| {
        let before = value(place);
        action();
        wait_until(&format!("{before} changes"), || Some(value(place)).filter(|now| *now != before))
    };
    page.expect("#posture", "-100, 0");
    assert!(
        page.evaluate("document.querySelectorAll('#joints .forward').length").as_u64().unwrap() > 0
    );
    changes(2, &|| page.drag("#tool", [30, 10]));
    changes(1, &|| page.drag("#angles", [10, 0]));
    changes(6, &|| page.drag("#support0", [-10, 0]));
    changes(1, &|| page.type_in("[name=distal0]", "300\t"));
    changes(2, &|| page.click("[name=working0] option:not(:checked)"));
    changes(1, &|| page.click("[name=assembly] option:not(:checked)"));
    page.type_in("[name=distal0]", "0\t");
    page.expect("#explorer-note", "from 1 mm to 10 m").click("#reset");

    page.expect("#posture", "-100, 0").click("#mark");
    changes(1, &|| page.drag("#tool", [-60, 10]));
    page.click("#plan");
    let goal = page.expect("#explorer-note", "The move takes").text("#posture");
    let moved = "new Promise(seen => { document.getElementById('play').click(); seen(document.getElementById('posture').innerText) })";
    assert_ne!(page.evaluate(moved), goal.as_str());
    page.expect("#posture", &goal).reload();
    page.expect("#posture", &goal).assert_clean();
}
