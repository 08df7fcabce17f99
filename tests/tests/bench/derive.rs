//! Formulas, and the uncertainty that they carry.

use std::process::Command;

use serde_json::Value;
use twinbench_tests::{Desk, assert_near, measurement, value};

use crate::harness::step;

/// `a` and `b` come from one caliper, and `c` from elsewhere.
fn desk(formulas: &[&str]) -> Desk {
    let enter = |name, keys| step(name, "enter", &format!("question = '?'; {keys}"));
    let caliper = "unit = 'mm'; tool = 'caliper'; tolerance = '0.02 mm'; gain_tolerance = '1 %'";
    let mut steps = vec![
        enter("a", caliper),
        enter("b-2", caliper),
        enter("c", "unit = 'g'; tolerance = '2 %'"),
    ];
    let formulas = formulas.iter().enumerate();
    steps.extend(formulas.map(|(index, keys)| step(&format!("f{index}"), "derive", keys)));
    let desk = crate::desk().with_rig("end-of-line");
    desk.suite(&steps.concat()).edit(
        "twin.toml",
        "[answers]",
        "[answers]\na = 30\nb-2 = 12.5\nc = '28 g'",
    );
    desk
}

fn sd(step: &Value, name: &str) -> f64 {
    measurement(step, name)["sd"].as_f64().unwrap()
}

#[test]
fn an_error_that_two_inputs_share_cancels_in_their_ratio_and_adds_in_their_product() {
    let desk = desk(&[
        "formula = 'a.value / b-2.value'",
        "formula = 'a.value * b-2.value'; unit = 'mm^2'; limits.value = { max = '4 cm^2' }",
        "formula = 'f1.value / b-2.value - a.value'",
    ]);
    let run = desk.result(&["run", "suite.toml"], 0);
    let own = (0.02_f64 / 30.0).hypot(0.02 / 12.5);
    assert_near(&run["steps"][3], "value", 2.4, 1e-12);
    assert!((sd(&run["steps"][3], "value") / (2.4 * own / 3_f64.sqrt()) - 1.0).abs() < 1e-9);
    assert!(
        (sd(&run["steps"][4], "value") / (375e-6 * own.hypot(0.02) / 3_f64.sqrt()) - 1.0).abs()
            < 1e-9
    );
    assert!(sd(&run["steps"][5], "value") < 1e-15, "an input that comes by two ways counts once");
    let report = desk.read(format!("{}/report.txt", run["folder"].as_str().unwrap()));
    assert!(
        report.lines().any(|line| line.contains(" 375.0 ") && line.contains("mm²")),
        "{report}"
    );
}

#[test]
fn a_motors_figures_share_the_gains_of_its_sensors() {
    let desk = crate::desk().with_rig("end-of-line");
    desk.suite(
        &[
            step("m", "identify-motor", "axis = 'motor'; duration = '0.3 s'; repeats = 2"),
            step(
                "tau",
                "derive",
                "formula = 'm.inertia * m.resistance / m.torque_constant^2'; unit = 'ms'",
            ),
            step("power", "derive", "formula = 'm.stall_torque * m.no_load_speed / 4'; unit = 'W'"),
        ]
        .concat(),
    );
    let run = desk.result(&["run", "suite.toml", "--only", "tau"], 0);
    let (motor, tau) = (&run["steps"][0], &run["steps"][1]);
    // J goes as V·I, R as V/I and K as V, so both gains drop out of J·R/K².
    let budget = measurement(tau, "value")["budget"].as_array().unwrap();
    let of_gains = budget.iter().filter(|line| line["source"].as_str().unwrap().ends_with(" gain"));
    assert!(of_gains.map(|line| line["sd"].as_f64().unwrap()).sum::<f64>() < 1e-12, "{budget:?}");
    assert!(sd(motor, "resistance") > 0.02 * value(motor, "resistance"));
    assert_near(tau, "value", 0.0012 * 6.4 / 0.505_f64.powi(2), 0.003);
}

#[test]
fn check_refuses_a_formula_whose_dimensions_are_wrong() {
    for (keys, named) in [
        ("formula = 'a.value + c.value'", "adds or compares m and kg"),
        ("formula = 'a.value^2'; unit = 'mm'", "the formula gives m^2"),
        ("formula = 'f0.value'", "is not known here"),
        ("formula = 'a.valeu'", "did you mean `a.value`"),
        ("formula = 'w'; constants.w = '60 rpm'; unit = 'Hz'", "the formula gives rad/s"),
        (
            "formula = 'w'; constants.w = { value = '1 m', tolerance = '1 V' }",
            "another kind than its value",
        ),
    ] {
        let message = desk(&[keys]).refusal(&["check", "suite.toml", "--no-rehearsal"]);
        assert!(message.contains(named), "{message}");
    }
}

#[test]
fn a_formula_without_a_value_or_without_its_input_does_not_pass() {
    let desk = desk(&[
        "formula = 'sqrt((b-2.value - a.value) * a.value)'; limits.value = { max = '1 m' }",
        "formula = 'c.value'",
    ]);
    let run = desk.edit("twin.toml", "c = '28 g'", "").result(&["run", "suite.toml"], 3);
    assert_eq!(
        [&run["steps"][3]["verdict"], &run["steps"][4]["verdict"]],
        ["inconclusive", "skipped"]
    );
    let run = desk.result(&["resume", run["folder"].as_str().unwrap(), "--answer", "c=28"], 4);
    assert_near(&run["steps"][4], "value", 0.028, 1e-15);
}

#[test]
#[ignore = "needs Python with GTC"]
fn formulas_agree_with_gtc_on_independent_and_on_correlated_inputs() {
    let formulas = [
        "c / a^3",
        "4 * c / (pi * b^2 * a)",
        "a - b",
        "sqrt(a^2 + b^2) * sin(atan(b / a))^3",
        "-a^2 * exp(-b / a) * ln(a / b) * c",
        "log10(a / b) * acos(b / a) + asin(b / a) / tan(a / b) - cos(a / b)",
    ];
    let ours = formulas.map(|formula| {
        let named = regex::Regex::new(r"\b[abc]\b")
            .unwrap()
            .replace_all(formula, "$0.value")
            .replace("b.value", "b-2.value");
        format!("formula = '{named}'")
    });
    let run = desk(&ours.each_ref().map(String::as_str)).result(&["run", "suite.toml"], 0);
    // GTC is given the correlation as a coefficient, and not as a shared source.
    let script = format!(
        "from GTC import *\nfrom math import pi, hypot\nln = log\n\
         u = lambda x: hypot(2e-5, 0.01 * x) / 3**0.5\n\
         a, b = (ureal(x, u(x), independent=False) for x in (0.03, 0.0125))\n\
         set_correlation(0.03 * 0.0125 * 1e-4 / 3 / (a.u * b.u), a, b)\n\
         c = ureal(0.028, type_b.uniform(0.02 * 0.028))\n\
         for y in [{}]: print(y.x, y.u)",
        formulas.join(", ").replace('^', "**")
    );
    let output = Command::new("python3").args(["-c", &script]).output().unwrap();
    let theirs = String::from_utf8(output.stdout).unwrap();
    assert_eq!(
        theirs.lines().count(),
        formulas.len(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    for (line, step) in theirs.lines().zip(&run["steps"].as_array().unwrap()[3..]) {
        for (theirs, ours) in line.split(' ').zip([value(step, "value"), sd(step, "value")]) {
            assert!((ours / theirs.parse::<f64>().unwrap() - 1.0).abs() < 1e-9, "{line}: {step}");
        }
    }
}
