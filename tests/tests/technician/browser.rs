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
    page.expect("#order", "suite.toml").click("#start");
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

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn the_five_bar_is_dragged_changed_and_played() {
    let desk = desk("five-bar");
    let station = Station::start(&desk, &[]);
    let page = Browser::open(&format!("{}#explorer", station.url));
    let value = |place: usize| page.text(&format!("#posture div:nth-child({place}) dd"));
    // A late answer would refill the form under the next action.
    let await_answers = || page.expect_hidden("#explorer-page[aria-busy=true]");
    let changes = |place: usize, action: &dyn Fn()| {
        await_answers();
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
    changes(2, &|| page.choose("[name=working0] option:not(:checked)"));
    changes(1, &|| page.choose("[name=assembly] option:not(:checked)"));
    await_answers().type_in("[name=distal0]", "0\t");
    page.expect("#explorer-note", "from 1 mm to 10 m").click("#reset");

    await_answers().expect("#posture", "-100, 0").click("#mark");
    changes(1, &|| page.drag("#tool", [-60, 10]));
    await_answers().click("#plan");
    let goal = page.expect("#explorer-note", "The move takes").text("#posture");
    let moved = "new Promise(seen => { document.getElementById('play').click(); seen(document.getElementById('posture').innerText) })";
    assert_ne!(page.evaluate(moved), goal.as_str());
    page.expect("#posture", &goal).reload();
    page.expect("#posture", &goal).assert_clean();
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn history_finds_part_of_a_number_names_what_it_cannot_read_and_leads_to_the_figures() {
    let desk = desk("gauge-stand");
    desk.suite(&SHORT.replace("2 %", "1 %"));
    let runs = ["SN-1041", "SN-1042 ", "SN-1043"]
        .map(|unit| desk.result(&["run", "suite.toml", "--dut", unit], 1));
    desk.write(&format!("{}/result.json", runs[2]["folder"].as_str().unwrap()), "");
    let station = Station::start(&desk, &[]);
    let page = Browser::open(&station.url);
    page.click("a[href='#history']");
    page.expect("#count", "2 runs").expect("#unreadable", "result.json").click("#statistics");
    page.expect_framed("0.0 %, 0 of 2 units")
        .expect_framed("link1: hysteresis")
        .click("a[href='#history']");
    page.type_in("#search [name=dut]", "sn-1042\n");
    page.expect("#count", "1 run.").type_in("#search [name=dut]", "1041");
    let table = page
        .evaluate("fetch(document.querySelector('#export-csv').href).then((it) => it.text())")
        .to_string();
    assert!(table.contains("SN-1041") && !table.contains("SN-1042"), "{table}");
    page.click("#trends");
    page.expect_framed("SN-1041").assert_clean();
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_forgotten_scan_is_asked_about_and_the_certificate_prints_by_itself() {
    let desk = desk("gauge-stand");
    let station = Station::start(desk.suite(SHORT), &["--speed", "50"]);
    let page = Browser::open(&station.url);
    page.expect("#order", "suite.toml").type_in("#order [name=dut]", "M-10");
    page.click("#order [name=virtual_operator]");
    page.type_in("#order [name=humidity]", "455\n");
    page.expect("#notice", "not a humidity");
    assert_eq!(page.evaluate("document.activeElement.name"), "humidity");
    page.type_in("#order [name=humidity]", "45\n");
    page.expect("#verdict", "PASS").expect_hidden("#notice").click("#start");
    page.expect("#retest", "M-10 has just been tested").click("#certificates a");
    page.expect_framed("Calibration certificate");
    page.evaluate("void (document.querySelector('#file').contentWindow.print = () => { document.title = 'printed'; })");
    page.click("#print");
    assert_eq!(page.evaluate("document.title"), "printed");
    assert_eq!(desk.result(&["history"], 0)["runs"].as_array().unwrap().len(), 1);
}
