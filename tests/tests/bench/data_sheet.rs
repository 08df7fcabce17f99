//! `init` from a data sheet, and the guide that starts with it.

use std::f64::consts::TAU;

use twinbench_tests::{assert_within, value};

use crate::desk;

const GUIDE: &str = include_str!("../../../docs/data-sheet.md");
const FLAGS: [&str; 6] = [
    "--voltage",
    "--no-load-speed",
    "--no-load-current",
    "--stall-current",
    "--stall-torque",
    "--counts-per-turn",
];

fn init<'a>(figures: [&'a str; 6], more: &[&'a str]) -> Vec<&'a str> {
    let flags = FLAGS.into_iter().zip(figures).flat_map(<[_; 2]>::from);
    ["init", "."].into_iter().chain(flags).chain(more.iter().copied()).collect()
}

#[test]
fn the_guide_takes_a_37d_to_a_passed_inspection_and_a_tuned_servo() {
    let (desk, mut runs) = (desk(), Vec::new());
    for block in GUIDE.split("```").skip(1).step_by(2) {
        let (language, text) = block.split_once('\n').unwrap();
        let text = text.replace("\\\n", "");
        if language == "toml" && text.contains("[[step]]") {
            desk.write("motor/suite.toml", desk.read("motor/suite.toml") + &text);
        } else if language == "toml" {
            let proposed: &serde_json::Value = runs.last().unwrap();
            assert_eq!(proposed["steps"][0]["proposal"], text);
            desk.edit("motor/rig.toml", "limits.voltage", &format!("{text}limits.voltage"));
        }
        for command in text.lines().filter(|line| language == "sh" && !line.contains("--on serial"))
        {
            let arguments = Vec::from_iter(command.split_whitespace().skip(1));
            runs.push(desk.result(&arguments, 0));
        }
    }
    let steps = &runs.last().unwrap()["steps"];
    for (name, on_the_sheet) in [
        ("no_load_speed", 200.0 * TAU / 60.0),
        ("no_load_current", 0.2),
        ("stall_current", 5.5),
        ("stall_torque", 21.0 * 0.098_066_5),
    ] {
        assert_within(&steps[0], name, on_the_sheet, 0.02);
    }
    assert!(value(&steps[1], "max_error") < 1_f64.to_radians());
}

#[test]
fn motors_from_an_n20_to_a_24_v_one_pass_their_own_inspection_behind_each_bridge() {
    let n20 = ["6 V", "310 rpm", "70 mA", "1.6 A", "24 oz-in", "1200"];
    let pololu_25d = ["12V", "220rpm", "0.25A", "5A", "11 kg⋅cm", "2248.86"];
    let large = ["24 V", "120 rpm", "0.5 A", "13 A", "16 N*m", "2000"];
    for (figures, rpm, more) in [
        (n20, 310.0, &["--bridge", "TB6612"][..]),
        (n20, 310.0, &["--bridge", "tb6612", "--no-current-sensor"]),
        (pololu_25d, 220.0, &["--bridge", "l298n"]),
        (pololu_25d, 220.0, &["--bridge", "drv8871"]),
        (large, 120.0, &["--bridge", "bts7960"]),
        (large, 120.0, &[]),
    ] {
        let desk = desk();
        desk.result(&init(figures, more), 0);
        for wiring in ["nucleo", "pi"] {
            desk.edit("twin.toml", "\"nucleo\"", &format!("\"{wiring}\""));
            println!("{figures:?} {more:?} {wiring}");
            let run = desk.result(&["run", "suite.toml"], 0);
            assert_within(&run["steps"][0], "no_load_speed", rpm * TAU / 60.0, 0.03);
        }
    }
}

#[test]
fn figures_that_do_not_belong_together_are_refused() {
    let desk = desk();
    for (figures, more, cause) in [
        (["12V", "10000rpm", "0.2A", "5.5A", "21kgcm", "3200"], &[][..], "output shaft"),
        (["12V", "200rpm", "200A", "5.5A", "21kgcm", "3200"], &[], "no-load current"),
        (
            ["24V", "200rpm", "0.1A", "3A", "21kgcm", "3200"],
            &["--bridge", "tb6612"],
            "2.5 to 13.5 V",
        ),
        (["12V", "200rpm", "0.2A", "5.5A", "21kg", "3200"], &[], "is not a torque"),
        (["12V", "200rpm", "0.2A", "5.5A", "21kgcm", "0"], &[], "more than zero"),
        (
            ["12V", "200rpm", "0.2A", "5.5A", "21kgcm", "3200"],
            &["--rig", "five-bar"],
            "cannot be used with",
        ),
    ] {
        let message = desk.refusal(&init(figures, more));
        assert!(message.contains(cause), "{message}");
    }
    assert!(desk.refusal(&["init", ".", "--bridge", "l298n"]).contains("--stall-current"));
    assert!(!desk.path("rig.toml").exists());
}
