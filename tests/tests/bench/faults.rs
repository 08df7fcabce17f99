//! Each broken wire is named, by a suite and by the doctor.

use crate::desk;

/// The rig, the fault, the diagnosis, and the wire that its message names.
const BROKEN: [(&str, &str, &str, &str); 11] = [
    ("motor-stand", "encoder-reversed@joint1", "feedback-reversed", "A on PA8, B on PA9"),
    ("motor-stand", "encoder-dead@joint1", "no-feedback", "TIM1"),
    ("motor-stand", "motor-open@joint1", "motor-open", "PWM on PC6"),
    ("motor-stand", "motor-jam@joint1", "stall", "jam"),
    ("motor-stand", "current-dead@joint1", "no-current-signal", "PC0"),
    ("gauge-stand", "gauge-absent@link1", "gauge-not-responding", "DOUT on PA6"),
    ("gauge-stand", "gauge-stuck-low@link2", "gauge-not-responding", "short to ground"),
    ("gauge-stand", "gauge-saturated@endplate", "gauge-saturated", "four wires"),
    ("gauge-stand", "adc-absent@endplate", "gauge-not-responding", "bus 1 at address 0x48"),
    ("parallelogram-arm", "switch-stuck@joint1", "switch-never-released", "PB13"),
    ("parallelogram-arm", "switch-dead@joint3", "switch-not-found", "PB15"),
];

#[test]
fn suites_and_the_doctor_name_the_broken_wire() {
    for (rig, fault, code, wire) in BROKEN {
        let desk = desk().with_rig(rig);
        let device = fault.split_once('@').unwrap().1;
        let only =
            if rig == "parallelogram-arm" { format!("home-{device}") } else { device.to_owned() };
        for command in [&["run", "suite.toml", "--only", &only][..], &["doctor", "rig.toml"]] {
            let run = desk.result(&[command, &["--fault", fault]].concat(), 3);
            let found: Vec<_> = run["steps"]
                .as_array()
                .unwrap()
                .iter()
                .flat_map(|step| step["diagnoses"].as_array().unwrap())
                .collect();
            assert_eq!(found.len(), 1, "{fault}: {found:?}");
            assert_eq!([&found[0]["code"], &found[0]["device"]], [code, device], "{command:?}");
            assert!(found[0]["message"].as_str().unwrap().contains(wire), "{}", found[0]);
        }
    }
}

#[test]
fn after_a_safety_stop_nothing_else_runs_and_the_last_seconds_are_kept() {
    let desk = desk().with_rig("motor-stand");
    desk.edit("rig.toml", "\"22 A\"", "\"8 A\"");
    let run = desk.result(&["run", "suite.toml"], 3);
    assert_eq!(
        [0, 1, 2].map(|index| run["steps"][index]["verdict"].clone()),
        ["error", "skipped", "skipped"]
    );
    assert_eq!(run["steps"][0]["diagnoses"][0]["code"], "over-current");
    let last = desk.read(format!("{}/traces/joint1+last.csv", run["folder"].as_str().unwrap()));
    assert!(
        last.lines()
            .skip(1)
            .any(|row| row.split(',').nth(5).unwrap().parse::<f64>().unwrap() > 8.0)
    );
}

#[test]
fn the_doctor_passes_healthy_rigs_and_measures_their_rates() {
    for rig in twinbench_fixtures::ALL {
        let run = desk().with_rig(rig.name).result(&["doctor", "rig.toml"], 0);
        if rig.name == "gauge-stand" {
            twinbench_tests::assert_within(&run["steps"][1], "sample_rate", 80.0, 0.001);
            twinbench_tests::assert_within(&run["steps"][1], "noise", 0.003, 0.2);
        }
    }
}
