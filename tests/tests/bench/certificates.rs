//! What a customer gets: the uncertainty in use, constants for firmware, and both certificates.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use embedded_hal::delay::DelayNs;
use regex::Regex;
use serde_json::Value;
use twinbench_files::Document;
use twinbench_job::Job;
use twinbench_runner::Suite;
use twinbench_strain_gauge::hx711::{Gain, Hx711, Rate};
use twinbench_strain_gauge::{Calibration, Gauge};
use twinbench_tests::{AWKWARD, Desk, value};
use twinbench_twin::Truth;
use twinbench_twin::pins::Pins;

use crate::desk;

const RIG: &str = "format = 1\nname = 'scale'\nweights.tolerance = '0.02 %'\nsite.gravity = '9.81 m/s^2'\n\
    [[gauge]]\nname = 'cell'\ncapacity = '50 N'\nrated_output = '1 mV/V'\ngain_tolerance = '0.5 %'\n\
    converter.hx711 = { gain = 128, rate = '10 Hz' }";
const SUITE: &str = "format = 1\n[[step]]\nname = 'cell'\nprocedure = 'calibrate-gauge'\ngauge = 'cell'\n\
    loads = ['1 kgf', '2 kgf', '3 kgf', '4 kgf', '5 kgf']\nwarm_up = '6 s'\ncreep_time = '20 s'\n";

/// One conversion, after the load has been on for some time.
fn counts(pins: &Pins, converter: &mut impl Gauge, load_n: f64, wait_s: f64) -> i32 {
    pins.hang("cell", load_n).unwrap();
    let until_s = pins.elapsed().as_secs_f64() + wait_s;
    pins.set_time_limit(Duration::from_secs(20));
    let poll = |_| {
        pins.delay().delay_ms(20);
        converter.read().ok().filter(|_| pins.elapsed().as_secs_f64() > until_s)
    };
    (0..1000).find_map(poll).unwrap().counts
}

/// Calibrates a sensor of random quality, and then uses it as a customer would. Gives each error
/// as a share of the certificate's uncertainty.
fn errors_in_use(seed: u64) -> Vec<f64> {
    let mut dice = fastrand::Rng::with_seed(seed);
    let mut between = |low: f64, high: f64| low + (high - low) * dice.f64();
    let grade = 10_f64.powf(between(-2.0, 0.3));
    let sensor = format!(
        "[gauge.cell]\nrated_output = '{} mV/V'\nzero = '{} mV/V'\nend_point_nonlinearity = '{} %'\nhysteresis = '{} %'\n\
         creep = '{} %'\nnoise = '{} %'\ngain_error = '{} %'\n",
        between(0.85, 1.15),
        between(-0.1, 0.1),
        grade * between(-1.0, 1.0),
        grade * between(0.0, 1.0),
        between(-0.02, 0.02),
        between(0.001, 0.01),
        between(-0.5, 0.5)
    );
    let degree = if seed.is_multiple_of(3) { 2 } else { 1 };
    let suite = Document::new("suite.toml", &format!("{SUITE}degree = {degree}"));
    let suite = Suite::parse(suite, |_| Ok(Document::new("rig.toml", RIG))).unwrap();
    let truth = |weights: &str| {
        Truth::parse(
            &Document::new("twin.toml", &format!("format = 1\n{weights}\n{sensor}")),
            &suite.rig,
        )
        .unwrap()
    };
    let in_the_laboratory = truth(&format!(
        "weights = {{ error = '{} %', placement = '0.005 %' }}",
        between(-0.02, 0.02)
    ));
    let pins = Pins::new(&truth(""), seed + 1000);
    let run = Job::new(suite).truth(in_the_laboratory).seed(seed).run().unwrap().into_result();

    let (step, made) = (&run.steps[0], run.steps[0].calibration.as_ref().unwrap());
    let constant = |name: &str| step.measurement(name).unwrap().value.unwrap();
    let quadratic =
        made.load_coefficients.get(1).map_or(0.0, |it| it / made.load_coefficients[0].powi(2));
    let mut scale =
        Calibration::new(constant("counts_per_unit") as f32, constant("zero_counts") as i32)
            .with_curve(quadratic as f32, 0.0);
    let (data, clock) = (pins.input("cell.data").unwrap(), pins.output("cell.clock").unwrap());
    let mut converter =
        Hx711::new(data, clock, pins.delay(), pins.clock(), Gain::A128, Rate::Sps10);
    scale.tare(counts(&pins, &mut converter, 0.0, 1.0));
    let up_and_down = made.in_use[1..].iter().chain(made.in_use.iter().rev().skip(1));
    let error = |at: &twinbench_results::CertifiedLoad| {
        let measured_n = scale.newtons(counts(&pins, &mut converter, at.load, between(0.5, 10.0)));
        (f64::from(measured_n) - at.load).abs() / at.uncertainty
    };
    up_and_down.map(error).collect()
}

fn assert_honest(twins: u64) {
    let mut errors = Vec::from_iter((0..twins).flat_map(errors_in_use));
    errors.sort_by(f64::total_cmp);
    let within = errors.partition_point(|it| *it <= 1.0) as f64 / errors.len() as f64;
    let needed = errors[errors.len() * 95 / 100];
    println!(
        "{twins} twins: {:.1} % within, and {needed:.2} of the uncertainty would do",
        100.0 * within
    );
    assert!(within >= 0.95 && needed >= 0.5, "{within} within, {needed} needed");
}

#[test]
fn a_load_through_the_driver_is_within_the_certificates_uncertainty() {
    assert_honest(20);
}

#[test]
#[ignore = "slow"]
fn the_same_holds_over_500_twins() {
    assert_honest(500);
}

/// The path of one of the first step's certificates.
fn issued(desk: &Desk, run: &Value, key: &str) -> PathBuf {
    desk.path(run["folder"].as_str().unwrap()).join(run["steps"][0][key].as_str().unwrap())
}

fn as_text(html: &str) -> String {
    let body = &html[html.find("<body").unwrap()..];
    Regex::new("<[^>]*>")
        .unwrap()
        .replace_all(body, " ")
        .replace("&quot;", "\"")
        .replace("&amp;", "&")
}

const DETAILS: [&str; 10] = [
    "--serial",
    "bar=TAL-0003",
    "--customer",
    AWKWARD,
    "--operator",
    "Bench 2",
    "--temperature",
    "21.5",
    "--humidity",
    "44",
];

#[test]
fn a_certificate_has_what_iso_17025_lists_in_words() {
    let desk = desk().with_laboratory();
    let run = desk.result(&[&["run", "weights.toml"][..], &DETAILS].concat(), 0);
    let page = desk.read(issued(&desk, &run, "certificate"));
    let (text, number) =
        (as_text(&page), run["steps"][0]["calibration"]["number"].as_str().unwrap());
    assert!(Regex::new(r"^SIM-ECL-\d{8}-\d{6}-[0-9A-F]{6}$").unwrap().is_match(number), "{number}");
    for expected in [
        number,
        "Example Calibration Laboratory",
        "Braunschweig",
        "TAL220",
        "TAL-0003",
        "dead weights",
        "Weight 2D",
        "M-0977",
        "2036-03-31",
        "21.5 °C",
        "4.3 V",
        "95 %",
        "relate only to the item",
        "Bench 2",
        "Head of the laboratory",
        "Simulated",
        "Rated output",
        "End of certificate",
    ] {
        assert!(text.contains(expected), "no {expected} in {text}");
    }
    assert!(page.contains("src=\"data:image/svg+xml;base64,PHN2Zy") && !page.contains("<i>\"7\""));
    let prose = Regex::new("(?s)<pre.*?</pre>").unwrap().replace_all(&page, "");
    assert_eq!(
        Regex::new(r"\w+_\w+").unwrap().find(&as_text(&prose)).map(|it| it.as_str().to_owned()),
        None
    );
    let constants =
        Regex::new(r"Calibration::new\(([\d.]+), (\d+)\)").unwrap().captures(&text).unwrap();
    assert_eq!(
        constants[1].parse::<f32>().unwrap(),
        value(&run["steps"][0], "counts_per_unit") as f32
    );
    assert_eq!(
        constants[2].parse::<f64>().unwrap(),
        value(&run["steps"][0], "zero_counts").round()
    );
    assert!(
        desk.read(issued(&desk, &run, "digital_certificate"))
            .contains("not valid for any real sensor")
    );
    assert_eq!(
        desk.result(&["history", "--dut", "TAL-0003"], 0)["runs"].as_array().unwrap().len(),
        1
    );
}

#[test]
fn a_serial_number_for_no_gauge_or_for_two_is_refused() {
    let desk = desk().with_laboratory();
    let refusal = |serials: &[&str]| desk.refusal(&[&["run", "weights.toml"], serials].concat());
    assert!(refusal(&["--serial", "baz=1"]).contains("it has bar, large"));
    assert!(refusal(&["--serial", "bar= "]).contains("give bar a serial number"));
    assert!(
        refusal(&["--serial", "bar=1", "--serial", "large=1"])
            .contains("already the number of bar")
    );
}

/// Three series of a cell that gives 2 mV/V at 10 kN, and 0.004 mV/V more on the way down at 5 kN.
fn issue_from_a_log(desk: &Desk) -> Value {
    let series =
        "0,0.01\n2.5,0.51\n5,1.01\n7.5,1.51\n10,2.01\n7.5,1.513\n5,1.014\n2.5,0.513\n0,0.01\n";
    desk.write("log.csv", format!("load (kN),output (mV/V)\n{}", series.repeat(3)));
    let flags = "analyze calibration log.csv --certificate --out results --dut LC-9 --date 2026-03-31 --due 2027-03-31 \
        --weight-tolerance 0.05% --laboratory rig.toml --standard Machine-K2 --excitation 10V";
    desk.result(
        &[&Vec::from_iter(flags.split_whitespace())[..], &["--customer", AWKWARD]].concat(),
        0,
    )
}

#[test]
fn another_instruments_log_gets_both_certificates() {
    let desk = desk().with_laboratory();
    let run = issue_from_a_log(&desk);
    let middle = &run["steps"][0]["calibration"]["in_use"][2];
    let [rising, falling] = [0, 1].map(|way| middle["errors"][way].as_f64().unwrap());
    assert!((falling - rising - 0.02).abs() < 1e-4, "{middle}");
    // The loads' tolerance is 0.0025 kN, and 95 % of that is added to the larger error.
    assert!(
        (middle["uncertainty"].as_f64().unwrap() - falling - 0.95 * 0.0025).abs() < 1e-4,
        "{middle}"
    );
    let text = as_text(&desk.read(issued(&desk, &run, "certificate")));
    for expected in [
        "LC-9",
        "2026-03-31",
        "2027-03-31",
        "Machine-K2",
        "F in kN",
        "Example Calibration Laboratory",
    ] {
        assert!(text.contains(expected), "no {expected} in {text}");
    }
    assert!(!text.contains("Simulated"));
    let digital = desk.read(issued(&desk, &run, "digital_certificate"));
    assert!(digital.contains("<si:value>5e3</si:value>\n<si:unit>\\newton</si:unit>"), "{digital}");
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs the reference data and xmllint"]
fn digital_certificates_are_valid_by_ptbs_schema() {
    let (desk, bare) = (desk().with_laboratory(), desk().with_rig("gauge-stand"));
    let runs = [
        (&desk, desk.result(&[&["run", "weights.toml"][..], &DETAILS].concat(), 0)),
        (&desk, desk.result(&["run", "press.toml", "--dut", " \u{1}]]> "], 0)),
        (
            &desk,
            desk.edit("rig.toml", "\"DE\"", "\"Germany\"")
                .result(&["run", "torque.toml", "--customer", ""], 0),
        ),
        (&desk, issue_from_a_log(&desk)),
        (&bare, bare.result(&["run", "suite.toml", "--only", "link1"], 0)),
    ];
    let schemas = PathBuf::from(std::env::var("TWINBENCH_REFERENCE_DATA").unwrap()).join("dcc");
    for (desk, run) in runs {
        let mut xmllint = Command::new("xmllint");
        xmllint.current_dir(&schemas).env("XML_CATALOG_FILES", "cat.xml");
        output(xmllint.args(["--nonet", "--noout", "--schema", "dcc.xsd"]).arg(issued(
            desk,
            &run,
            "digital_certificate",
        )));
    }
}

#[test]
#[ignore = "needs Chromium and Poppler"]
fn every_printed_sheet_is_a4_and_numbered_and_no_point_is_dropped() {
    let desk = desk().with_laboratory();
    desk.edit("weights.toml", "valid_for", "series = 20\nvalid_for").edit(
        "rig.toml",
        "\"ECL-\"",
        r#"'E"</style>\-'"#,
    );
    let run = desk.result(&[&["run", "weights.toml"][..], &DETAILS].concat(), 0);
    let (pdf, profile) = (desk.path("printed.pdf"), desk.path("profile"));
    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--no-pdf-header-footer",
    ]);
    chromium.args([
        format!("--print-to-pdf={}", pdf.display()),
        format!("--user-data-dir={}", profile.display()),
    ]);
    output(chromium.arg(issued(&desk, &run, "certificate")));
    assert!(output(Command::new("pdfinfo").arg(&pdf)).contains("(A4)"));
    let text = output(Command::new("pdftotext").arg("-layout").arg(&pdf).arg("-"));
    let sheets = Vec::from_iter(text.trim_end_matches('\u{c}').split('\u{c}'));
    let number = run["steps"][0]["calibration"]["number"].as_str().unwrap();
    for (sheet, place) in sheets.iter().zip(1..) {
        let marks = [
            format!("Calibration certificate {number} (simulated)"),
            format!("page {place} of {}", sheets.len()),
        ];
        assert!(marks.iter().all(|mark| sheet.contains(mark)), "{sheet}");
    }
    assert_eq!(
        Regex::new(r"\d +(rising|falling) +-?\d").unwrap().find_iter(&text).count(),
        20 * 11
    );
    assert!(sheets[sheets.len() - 1].contains("End of certificate"));
}

#[test]
#[ignore = "needs a C compiler"]
fn the_snippet_in_c_compiles_and_gives_the_load() {
    let desk = desk().with_laboratory();
    let run = desk.result(&["run", "press.toml"], 0);
    let page = desk.read(issued(&desk, &run, "certificate"));
    let snippet =
        &Regex::new("(?s)<pre class=\"c\">(.*?)</pre>").unwrap().captures(&page).unwrap()[1];
    // The twin's cell at its capacity of 500 kgf, through an HX711.
    let counts = ((2.003e-3 - 0.012e-3) * 2_f64.powi(31)).round();
    desk.write(
        "use.c",
        format!(
            "#include <stdio.h>\n{snippet}\nint main(void) {{ printf(\"%f\", newtons({counts})); }}"
        ),
    );
    output(
        Command::new("cc")
            .args(["-Wall", "-Werror", "use.c", "-o", "use"])
            .current_dir(desk.path("")),
    );
    let load_n: f64 = output(&mut Command::new(desk.path("use"))).parse().unwrap();
    assert!((load_n - 500.0 * 9.80665).abs() < 1.0, "{load_n}");
}
