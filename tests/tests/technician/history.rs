//! Stored runs at the station: finding, reading and printing them. In headless Chromium.

use serde_json::json;

use crate::station::Station;
use crate::webdriver::Browser;
use crate::{SHORT, desk};

const FRAMED: &str = "document.getElementById('file').contentDocument";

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
    page.expect_framed("History of serial numbers with 1041").assert_clean();
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_trend_names_its_points_marks_failures_and_joins_no_two_units() {
    let desk = desk("gauge-stand");
    desk.suite(SHORT);
    let run = |unit, build, status| {
        desk.result(&["run", "suite.toml", "--dut", unit, "--build", build], status)
    };
    let first = run("SN-1", "v1", 0);
    desk.result(&["report", first["folder"].as_str().unwrap()], 0);
    desk.suite(&SHORT.replace("2 %", "1 %"));
    run("SN-2", "v2", 1);
    let station = Station::start(&desk, &[]);
    let page = Browser::open(&format!("{}#file/history.html", station.url));
    page.expect_framed("did not pass");
    let texts = page.evaluate(&format!("[...{FRAMED}.querySelectorAll('svg text')].map(it => it.textContent.trim()).flatMap(it => it.split(': ').slice(1))"));
    assert_eq!(texts, json!(["SN-2, v2", "SN-1, v1"]));
    let joins = format!(
        "[...{FRAMED}.querySelectorAll('polyline[stroke=\"#0072B2\"]')].map(it => new Set([...it.points].map(at => at.x)).size)"
    );
    assert_eq!(page.evaluate(&format!("Math.max(...{joins})")), 1);
    assert_eq!(page.evaluate(&format!("{FRAMED}.querySelectorAll('circle').length")), 2);
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn the_browsers_menu_prints_whole_documents() {
    let desk = desk("gauge-stand");
    let station = Station::start(desk.suite(SHORT), &["--speed", "100"]);
    let page = Browser::open(&station.url);
    page.click("#order [name=virtual_operator]");
    page.start("LC-1").expect("#verdict", "PASS").click("#certificates a");
    let sheets = page.expect_framed("Calibration certificate").print();
    let last = format!("page {0} of {0}", sheets.len());
    assert!(sheets.len() > 1 && sheets[sheets.len() - 1].contains(&last), "{sheets:#?}");
    assert!(sheets.iter().all(|sheet| !sheet.contains("STOP") && !sheet.contains("History")));

    page.expect("#stop", "STOP").click("a[href='#run']");
    page.click("#open-report");
    let sheets = page.expect_framed("Hysteresis loop").print();
    assert!(sheets.len() > 1 && sheets.concat().contains("Uncertainty budget"), "{sheets:#?}");
    page.evaluate("void (document.querySelector('#file').contentWindow.print = () => { document.title = 'printed'; })");
    page.click("#print");
    assert_eq!(page.evaluate("document.title"), "printed");
    page.assert_clean();
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn small_screens_keep_numbers_whole_and_show_the_failure_first() {
    let desk = desk("gauge-stand");
    let flags =
        ["run", "suite.toml", "--dut", "TAL220-2026-001042", "--build", "v1.2.3-14-g0123abc"];
    desk.suite(&SHORT.replace("2 %", "1 %")).result(&flags, 1);
    let station = Station::start(&desk, &[]);
    let page = Browser::open(&format!("{}#history", station.url));
    page.expect("#runs", "TAL220").set_width(768);
    let lines = "[3, 4].map(place => { const text = new Range(); text.selectNodeContents(document.querySelector(`#runs td:nth-child(${place})`)); return text.getClientRects().length })";
    assert_eq!(page.evaluate(lines), json!([1, 1]));

    page.set_width(390);
    for name in ["run", "rig", "explorer", "history"] {
        page.click(&format!("a[href='#{name}']"));
        assert_eq!(
            page.evaluate("document.body.scrollWidth - document.body.clientWidth"),
            0,
            "{name}"
        );
    }
    page.click("#runs a");
    page.expect_framed("must be ≤ 1 %");
    let bottom = page
        .evaluate(&format!("{FRAMED}.querySelector('.trouble').getBoundingClientRect().bottom"));
    assert!(bottom.as_f64().unwrap() < 300.0, "{bottom}");
}
