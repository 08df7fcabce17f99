//! The gauge stand with a NAU7802 and with an ADS1220.

use twinbench_tests::{Desk, assert_covers, assert_within};

use crate::desk;

const HX711: &str = r#"converter.hx711 = { gain = 128, rate = "80 Hz" }"#;
const NAU7802: &str = r#"converter.nau7802 = { gain = 128, rate = "80 Hz" }"#;
const ADS1220: &str = r#"converter.ads1220 = { gain = 128, rate = "90 Hz" }"#;

/// On a Pico, with this converter for `link1`.
fn stand(converter: &str) -> Desk {
    let desk = desk().with_rig("gauge-stand");
    let rig = desk.read("rig.toml").replacen(HX711, converter, 1);
    let (devices, wirings) = rig.split_once("[wiring.nucleo").unwrap();
    let pico = &wirings[wirings.find("[wiring.pico").unwrap()..];
    let pins = if converter.contains("ads1220") {
        "link1 = { select = 'GP17', ready = 'GP20' }"
    } else {
        ""
    };
    desk.write("rig.toml", format!("{devices}{pico}"));
    desk.edit("rig.toml", r#"link1 = { data = "GP2", clock = "GP3" }"#, pins);
    desk.edit("twin.toml", "\"nucleo\"", "\"pico\"");
    desk
}

#[test]
fn the_stand_passes_with_each_and_the_counts_are_the_data_sheets() {
    // Full scale is 2²³ counts, at 0.5 V/V over the gain on a NAU7802 and at 1 V/V over it on an ADS1220.
    for (converter, counts_per_v_v) in
        [(NAU7802, 128.0 * 16_777_216.0), (ADS1220, 128.0 * 8_388_608.0)]
    {
        let run = stand(converter).result(&["run", "suite.toml"], 0);
        let link = &run["steps"][0];
        assert_covers(link, "hysteresis", 1.2);
        assert_within(link, "counts_per_unit", counts_per_v_v * 0.605e-3 / 3.0, 0.01);
    }
}

#[test]
fn every_rate_is_kept_to() {
    let rates = [(NAU7802, "80 Hz", [10, 20, 40, 320]), (ADS1220, "90 Hz", [20, 45, 175, 330])];
    for (converter, usual, rates) in rates {
        for rate in rates {
            let run = stand(&converter.replace(usual, &format!("{rate} Hz")))
                .result(&["doctor", "rig.toml"], 0);
            let steps = run["steps"].as_array().unwrap();
            let link =
                steps.iter().find(|it| it["name"].as_str().unwrap().contains("link1")).unwrap();
            assert_within(link, "sample_rate", rate.into(), 0.01);
        }
    }
}

#[test]
fn an_absent_or_saturated_chip_is_named_with_its_wires_and_a_reset_is_counted() {
    for (converter, place) in [
        (NAU7802, "NAU7802 on I2C bus 1 at address 0x2a"),
        (ADS1220, "ADS1220 with CS on GP17 and DRDY on GP20"),
    ] {
        let desk = stand(converter);
        let step = |fault: &str, status| {
            let fault = format!("{fault}@link1");
            desk.result(&["run", "suite.toml", "--only", "link1", "--fault", &fault], status)["steps"][0].clone()
        };
        for (fault, code) in
            [("adc-absent", "gauge-not-responding"), ("gauge-saturated", "gauge-saturated")]
        {
            let found = &step(fault, 3)["diagnoses"][0];
            assert!(
                found["code"] == code && found["message"].as_str().unwrap().contains(place),
                "{found}"
            );
        }
        assert!(step("adc-reset", 0)["counts"]["converter_resets"].as_u64() > Some(3));
        assert_eq!(step("adc-slow", 0)["counts"]["converters_off_rate"], 1);
    }
}

#[test]
#[ignore = "slow"]
fn no_fault_escapes_with_either() {
    for converter in [NAU7802, ADS1220] {
        let found = stand(converter).result(&["coverage", "suite.toml", "--quick"], 0);
        let faults = found["faults"].as_array().unwrap();
        assert!(
            faults.iter().all(|it| it["outcome"] == "caught" || it["outcome"] == "ridden-through")
        );
        assert!(faults.len() > 55, "{}", faults.len());
    }
}

#[test]
fn a_wiring_that_cannot_be_names_the_mend() {
    for (converter, old, new, words) in [
        (NAU7802, HX711, NAU7802, "found by its I2C address"),
        (NAU7802, "GP4", "GP14", "I2C needs that pin"),
        (NAU7802, "gain = 128", "gain = 100", "choose from 1, 2, 4"),
        (ADS1220, "GP4", "GP18", "SPI needs that pin"),
        (ADS1220, "select =", "data =", "give `select` and `ready`"),
        (ADS1220, "90 Hz", "1000 Hz", "330 Hz"),
    ] {
        let desk = stand(converter);
        desk.write("rig.toml", desk.read("rig.toml").replacen(old, new, 1));
        let refusal = desk.refusal(&["check", "suite.toml"]);
        assert!(refusal.contains(words), "{refusal}");
    }
    let desk = desk().with_rig("gauge-stand");
    let rig = desk.read("rig.toml");
    let unwired = rig.split_once("[wiring").unwrap().0;
    desk.write("rig.toml", unwired.replacen(HX711, NAU7802, 2));
    assert!(desk.refusal(&["check", "suite.toml"]).contains("a rig can have only one"));
    let on_a_nucleo = rig
        .replacen(HX711, ADS1220, 1)
        .replace(r#"data = "PA6", clock"#, r#"select = "PA6", ready"#);
    assert!(
        desk.write("rig.toml", on_a_nucleo)
            .refusal(&["check", "suite.toml"])
            .contains("no SPI bus")
    );
}
