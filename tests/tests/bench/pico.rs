//! What a Pico can serve, on its twin.

use std::path::Path;

use crate::desk;

#[test]
fn the_first_rig_passes_as_its_page_says() {
    let (desk, example) =
        (desk(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/pico-rig"));
    for name in ["rig.toml", "twin.toml", "suite.toml"] {
        desk.write(name, std::fs::read(example.join(name)).unwrap());
    }
    desk.result(&["doctor", "rig.toml"], 0);
    let run = desk.result(&["run", "suite.toml"], 0);
    assert_eq!((&run["home"], run["steps"].as_array().unwrap().len()), (&"pico".into(), 2));
    twinbench_tests::assert_within(
        &run["steps"][0],
        "no_load_speed",
        310.0 * std::f64::consts::TAU / 60.0,
        0.02,
    );

    let (rig, picture) = (desk.read("rig.toml"), include_str!("../../../docs/first-rig.svg"));
    let pins = Vec::from_iter(rig.split('"').filter(|word| word.starts_with("GP")));
    assert!(pins.len() == 9 && pins.iter().all(|pin| picture.contains(&format!(">{pin}<"))));
}

#[test]
fn the_motor_stand_passes() {
    let desk = desk().with_rig("motor-stand");
    desk.edit("twin.toml", "\"nucleo\"", "\"pico\"");
    assert_eq!(desk.result(&["run", "suite.toml"], 0)["home"], "pico");
}

#[test]
fn what_it_cannot_serve_is_refused_with_the_figures() {
    let monitors = "current.ina226 = { address = 0x4N, shunt = '3 mohm' } #";
    let desk = desk().with_rig("motor-stand");
    for k in 0..3 {
        let analog = format!(r#"current.analog = {{ pin = "GP{}""#, 26 + k);
        desk.edit("rig.toml", &analog, &monitors.replace('N', &k.to_string()));
    }
    let refusal = desk.refusal(&["check", "suite.toml"]);
    assert!(refusal.contains("busy for 1080 µs of each tick (105 for each of 3 axes"), "{refusal}");
    // The Nucleo can still serve it.
    desk.result(&["check", "suite.toml", "--on", "serial:", "--no-rehearsal"], 0);

    for (old, new, words) in [
        (r#"["GP2", "GP3"]"#, r#"["GP3", "GP2"]"#, "only if B is the pin after A"),
        (r#"pwm = "GP4""#, r#"pwm = "GP16""#, "the PWM channel of GP0 and GP16 is also used"),
        (r#"encoder.edges = ["GP2", "GP3"]"#, r#"encoder.timer = "TIM1""#, "with `edges`"),
        (r#""GP22""#, r#""GP25""#, "not a free digital pin of the pico"),
    ] {
        let desk = crate::desk().with_rig("motor-stand");
        let refusal = desk.edit("rig.toml", old, new).refusal(&["check", "suite.toml"]);
        assert!(refusal.contains(words), "{refusal}");
    }
}
