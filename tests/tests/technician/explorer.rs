//! The five-bar explorer, in headless Chromium. Its bars are 200 and 280 mm, on supports 200 mm apart.

use twinbench_tests::Desk;
use twinbench_tests::process::wait_until;

use crate::desk;
use crate::station::Station;
use crate::webdriver::Browser;

const TAB: &str = "\u{e004}";

fn open() -> (Desk, Station, Browser) {
    let desk = desk("five-bar");
    let station = Station::start(&desk, &[]);
    let page = Browser::open(&format!("{}#explorer", station.url));
    page.expect("#posture", "θ1");
    (desk, station, page)
}

fn answered(page: &Browser) -> &Browser {
    page.expect_hidden("#explorer-page[aria-busy=true]")
}

/// Types into this field and those after it, without waiting for an answer.
fn type_from(page: &Browser, name: &str, values: &[i32]) {
    let keys: String = values.iter().map(|value| format!("{value}{TAB}")).collect();
    page.type_in(&format!("[name={name}]"), &keys);
    answered(page);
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
    page.expect("#posture", "θ1");
    assert!(
        page.evaluate("document.querySelectorAll('#joints .forward').length").as_u64().unwrap() > 0
    );
    changes(2, &|| page.drag("#tool", [30, 10]));
    changes(1, &|| page.drag("#angles", [10, 0]));
    changes(1, &|| page.drag("#support0", [-10, 0]));
    changes(1, &|| page.type_in("[name=distal0]", "300\t"));
    changes(2, &|| page.choose("[name=working0] option:not(:checked)"));
    changes(1, &|| page.choose("[name=assembly] option:not(:checked)"));
    await_answers().type_in("[name=distal0]", "0\t");
    page.expect("#explorer-note", "from 1 mm to 10 m").click("#reset");

    await_answers().expect("#posture", "θ1").click("#mark");
    assert_eq!(page.value("[name=support0x]"), "-100");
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
fn a_goal_that_cannot_be_reached_is_named_and_never_planned_to() {
    let (_desk, _station, page) = open();
    page.click("#mark");
    type_from(&page, "x", &[0, 55]);
    page.expect("#explorer-note", "(0, 55) mm is unreachable in this assembly");
    assert_eq!(
        (page.value("[name=assembly]"), page.count("#workspace .start")),
        ("left".into(), 1)
    );

    type_from(&page, "x", &[50, 400]);
    page.expect("#posture", "50, 400").drag("#tool", [0, -70]);
    answered(&page).click("#plan");
    page.expect("#explorer-note", "No plan can end there").expect("#explorer-note", "from support");
    assert_eq!((page.count("#workspace .refused"), page.count("#play:disabled")), (2, 1));
    page.assert_clean();
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn only_this_modes_singularities_are_drawn_in_colour() {
    let (_desk, _station, page) = open();
    let points = |kind: &str| -> Vec<[f64; 2]> {
        let all = format!(
            "[...document.querySelectorAll('#workspace .{kind}')].flatMap(it => [...it.points].map(at => [at.x, -at.y]))"
        );
        serde_json::from_value(page.evaluate(&all)).unwrap()
    };
    // With both elbows outwards, the distal bars are in line where the elbows are 560 mm apart, or meet.
    let elbow = |[x, y]: [f64; 2], support_x: f64| {
        let (reach, bearing) = ((x - support_x).hypot(y), y.atan2(x - support_x));
        let turn =
            ((0.2_f64.powi(2) + reach * reach - 0.28_f64.powi(2)) / (0.4 * reach)).clamp(-1.0, 1.0);
        let angle = bearing - support_x.signum() * turn.acos();
        [support_x + 0.2 * angle.cos(), 0.2 * angle.sin()]
    };
    assert_eq!([page.value("[name=working0]"), page.value("[name=working1]")], ["left", "right"]);
    let own = points("forward");
    assert!(own.len() > 20 && points("foreign").len() > own.len());
    for at in own {
        let [first, second] = [-0.1, 0.1].map(|support_x| elbow(at, support_x));
        let apart_m = (first[0] - second[0]).hypot(first[1] - second[1]);
        assert!(!(0.002..0.558).contains(&apart_m), "{at:?}: {apart_m}");
    }
    assert!(
        page.text("#explorer-page").contains("-200") && page.text("#explorer-page").contains("90°")
    );
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn the_elbows_follow_a_path_and_reset_forgets_it() {
    let (_desk, _station, page) = open();
    let map = || page.evaluate("document.querySelector('#workspace .reachable').getAttribute('d')");
    let first_map = map();
    page.click("#mark");
    type_from(&page, "angle0", &[20, 20]);
    assert_eq!(page.value("[name=working0]"), "right");
    page.click("#plan");
    page.expect("#explorer-note", "The move takes");
    let begun = "(document.getElementById('play').click(), document.querySelector('[name=working0]').value)";
    assert_eq!(page.evaluate(begun), "left");
    page.expect("#posture", "20.0°\nθ2\n20.0°");
    wait_until("the map follows", || (map() != first_map).then_some(()));
    assert_eq!(page.value("[name=working0]"), "right");
    page.click("#reset");
    wait_until("the path is gone", || (page.count("#joints .path, .start") == 0).then_some(()));
    assert_eq!(map(), first_map);
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn bars_are_taken_as_they_are_typed_and_the_margin_is_in_degrees() {
    let (_desk, _station, page) = open();
    type_from(&page, "driven0", &[200, 200, 180, 180]);
    assert_eq!(["distal0", "distal1"].map(|it| page.value(&format!("[name={it}]"))), ["180"; 2]);
    type_from(&page, "angle0", &[90, 90]);
    // 200 + √(180² − 100²)
    page.expect("#posture", "0, 350");
    type_from(&page, "margin", &[-10]);
    page.expect("#explorer-note", "from 0° to 80°").assert_clean();
}
