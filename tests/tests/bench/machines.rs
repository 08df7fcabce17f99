//! The planar mechanism, the five-bar, serial chains and the bud roller, on their twins.

use twinbench_tests::{assert_near, assert_within, measurement, value};

use crate::desk;

#[test]
fn the_rods_give_the_weights_through_this_runs_calibrations_every_3_ms() {
    let desk = desk().with_rig("redundant-planar");
    // With exact dimensions and straight gauges, two independent statics must agree.
    desk.edit(
        "twin.toml",
        "\"100.3 mm\", \"99.8 mm\", \"100.2 mm\", \"99.7 mm\"",
        "'100 mm', '100 mm', '100 mm', '100 mm'",
    );
    desk.edit("twin.toml", "\"100.2 mm\", \"99.9 mm\"", "'100 mm', '100 mm'");
    let twin = desk.read("twin.toml");
    desk.write(
        "twin.toml",
        twin.lines()
            .filter(|line| !line.starts_with("end_point") && !line.starts_with("hysteresis"))
            .collect::<Vec<_>>()
            .join("\n"),
    );
    let run = desk.result(&["run", "suite.toml"], 0);
    let [external, internal] = [5, 6].map(|index| &run["steps"][index]);
    for end in ["lowest", "highest"] {
        assert_near(external, &format!("{end}_sensitivity"), 100.0, 0.1);
        assert_near(internal, &format!("{end}_deviation"), 0.0, 0.1);
    }
    assert_within(external, "sample_period", 0.003, 0.01);
    assert_eq!(external["calibrations_used"].as_array().unwrap().len(), 4);
    assert_eq!(
        desk.result(&["run", "suite.toml", "--only", "external"], 3)["steps"][0]["diagnoses"][0]["code"],
        "not-calibrated"
    );
}

#[test]
fn the_five_bar_keeps_its_margin_on_the_twin_and_crosses_the_seam() {
    let desk = desk().with_rig("five-bar");
    let run = desk.result(&["run", "suite.toml"], 0);
    let angles = |step: &str| -> Vec<[f64; 2]> {
        let trace = desk.read(format!("{}/traces/{step}.csv", run["folder"].as_str().unwrap()));
        trace
            .lines()
            .skip(1)
            .map(|row| [6, 9].map(|column| row.split(',').nth(column).unwrap().parse().unwrap()))
            .collect()
    };
    // The distal bars are 15° from a line when the elbows are 2·280·cos 7.5° apart.
    let apart_mm =
        |[a, b]: [f64; 2]| (200.0 + 200.0 * (b.cos() - a.cos())).hypot(200.0 * (b.sin() - a.sin()));
    let widest_mm = angles("round-a-singularity").into_iter().map(apart_mm).fold(0.0, f64::max);
    assert!((550.0..560.0 * 7.5_f64.to_radians().cos()).contains(&widest_mm), "{widest_mm}");
    let seam = angles("across-the-seam");
    assert!(((seam[seam.len() - 1][0] - seam[0][0]).to_degrees() - 60.0).abs() < 0.1);
}

#[test]
fn a_source_is_followed_as_late_as_it_is_and_a_noisy_one_fails() {
    let desk = desk().with_rig("teat-cup");
    desk.edit("suite.toml", "repeats = 10", "repeats = 5");
    let run = desk.result(&["run", "suite.toml", "--only", "moving-target"], 0);
    // The delay, and one and a half periods of smoothing.
    assert_within(&run["steps"][0], "lag", 0.5 + 1.5 * 0.2, 0.02);
    // Twenty successes in twenty: the lower bound p has p²⁰ = 0.025.
    let low = measurement(&run["steps"][0], "success_rate")["interval"][0].as_f64().unwrap();
    assert!((low - 100.0 * 0.025_f64.powf(1.0 / 20.0)).abs() < 1e-6);

    desk.write("suite.toml", desk.read("suite.toml").replace("\"1.2 mm\"", "'3.25 mm'"));
    // The median distance of a normal error in three dimensions is 1.538 standard deviations.
    assert_near(
        &desk.result(&["run", "suite.toml", "--only", "attachment"], 1)["steps"][0],
        "success_rate",
        50.0,
        15.0,
    );
}

#[test]
fn a_users_own_chain_needs_only_files() {
    let axis = |name: &str, [position, effort, mass]: [&str; 3], encoder: &str| {
        let rig = format!(
            "[[axis]]\nname = '{name}'\nstop = 'brake'\nencoder.{encoder}\nparked = '0.5 {position}'\n\
             gains = {{ kp = '600 V/{position}', ki = '6000 V/({position}*s)', kd = '5 V*s/{position}', kv = '10 V*s/{position}' }}\n\
             limits = {{ peak_current = '9 A', continuous_current = '3 A', thermal_time = '30 s', stall_current = '4 A', stall_time = '1 s', \
             speed = '1 {position}/s', following_error = '0.02 {position}', travel = ['0.1 {position}', '2 {position}'] }}\n"
        );
        let twin = format!(
            "[axis.{name}]\nresistance = '2 ohm'\ninductance = '2 mH'\ntorque_constant = '10 {effort}/A'\ninertia = '0.5 {mass}'\n\
             viscous_friction = '1 {effort}*s/{position}'\ncoulomb_friction = '0.5 {effort}'\ncurrent.noise = '10 mA'\n"
        );
        [rig, twin]
    };
    let turning = |name| axis(name, ["rad", "N*m", "kg*m^2"], "counts_per_turn = 100000");
    let axes = [
        turning("shoulder"),
        turning("elbow"),
        axis("lift", ["m", "N", "kg"], "resolution = '10 um'"),
    ];
    let [rig, twin] =
        [0, 1].map(|file| axes.iter().map(|both| both[file].as_str()).collect::<String>());
    let desk = desk();
    desk.write("rig.toml", format!(
        "format = 1\nname = 'scara'\nsupply = '24 V'\n[mechanism.serial-chain]\nconvention = 'classic'\n\
         joints = [{{ axis = 'shoulder', a = '300 mm' }}, {{ axis = 'elbow', a = '200 mm' }}, {{ axis = 'lift', mass = '100 g' }}]\n{rig}"
    ));
    desk.write(
        "twin.toml",
        format!("format = 1\nmechanism.serial-chain.masses = ['1 kg', '1 kg', '100 g']\n{twin}"),
    );
    let elbows = desk.result(&["kinematics", "rig.toml", "inverse", "300mm", "200mm", "0.4m"], 0);
    let mut elbows: Vec<_> = (elbows["solutions"].as_array().unwrap().iter())
        .map(|it| it["joints"][1].as_f64().unwrap().sin().round())
        .collect();
    elbows.sort_by(f64::total_cmp);
    assert_eq!(elbows, [-1.0, 1.0]);
    let position = &desk
        .result(&["kinematics", "rig.toml", "forward", "90deg", "90deg", "0.4m"], 0)["solutions"]
        [0]["position"];
    assert!(
        [-0.2, 0.3, 0.4].into_iter().enumerate().all(|(k, expected)| (position[k]
            .as_f64()
            .unwrap()
            - expected)
            .abs()
            < 1e-12)
    );

    desk.suite(
        "[[step]]\nname = 'circle'\nprocedure = 'track'\nduration = '6 s'\npath.circle = { centre = ['100 mm', '400 mm', '300 mm'], radius = '30 mm' }\n\
         [[step]]\nname = 'lift'\nprocedure = 'positioning'\naxis = 'lift'\ntargets = ['200 mm', '300 mm']\nrepeats = 2\nlimits.accuracy.max = '0.2 mm'",
    );
    let run = desk.result(&["run", "suite.toml"], 0);
    assert!(value(&run["steps"][0], "max_error") < 1e-3);
    assert_eq!(measurement(&run["steps"][1], "accuracy")["unit"], "m");
    assert!(
        desk.edit("suite.toml", "'200 mm', '300 mm'", "'20 deg', '30 deg'")
            .refusal(&["check", "suite.toml"])
            .contains("an axis that slides")
    );

    desk.edit("rig.toml", "'0.1 rad'", "'-2 rad'").edit("rig.toml", "'0.1 rad'", "'-2 rad'");
    let through_the_straight_elbow = "kinematics rig.toml plan 0deg 61deg 0.2m 0deg -60deg 0.2m";
    let refusal = desk.refusal(&through_the_straight_elbow.split(' ').collect::<Vec<_>>());
    assert!(refusal.contains("passes a singularity"), "{refusal}");
}

#[test]
fn the_weight_on_an_upright_slide_is_told_from_its_friction() {
    let desk = desk().with_rig("teat-cup");
    desk.suite("[[step]]\nname = 'lift'\nprocedure = 'identify-motor'\naxis = 'q2'");
    let step = &desk.result(&["run", "suite.toml"], 0)["steps"][0];
    let carried_kg = 10.2 + 6.1 + 3.1 + 2.0 + 1.55 + 0.8 + 0.6 + 0.52;
    let uncertainty_n = measurement(step, "weight")["uncertainty"].as_f64().unwrap();
    assert_near(step, "weight", carried_kg * 9.80665, uncertainty_n);
    assert_within(step, "weight", carried_kg * 9.80665, 0.05);
    assert_within(step, "coulomb_friction", 155.0 + 5.0, 0.05);
}

#[test]
fn what_a_machine_cannot_do_is_refused_before_it_moves() {
    let planar = desk().with_rig("redundant-planar");
    let mirrored = planar.refusal(&["kinematics", "rig.toml", "inverse", "0mm", "-70mm", "0deg"]);
    assert!(mirrored.contains("above the guide"), "{mirrored}");
    planar.edit("rig.toml", "\"-28.586 mm\"", "\"-38.586 mm\"");
    assert!(planar.refusal(&["check", "suite.toml"]).contains("the rods cannot join"));

    let arm = desk().with_rig("parallelogram-arm");
    arm.edit("rig.toml", "masses.turret_inertia", "masses.payload = '8 kg'\nmasses.turret_inertia");
    arm.suite("[[step]]\nname = 'poses'\nprocedure = 'pose'\npoints = [['250 mm', '150 mm', '350 mm'], ['300 mm', '100 mm', '300 mm']]");
    assert!(arm.refusal(&["check", "suite.toml"]).contains("its limit is"));
}

#[test]
fn doctor_passes_a_five_bar_that_sags() {
    let desk = desk().with_rig("five-bar");
    desk.edit("rig.toml", "assembly =", "upright = true\nassembly =");
    let run = desk.result(&["doctor", "rig.toml"], 0);
    assert_eq!(run["verdict"], "pass");
}

#[test]
fn the_roller_finds_the_buds_strength_and_the_housings_ring() {
    let desk = desk().with_rig("bud-roller");
    desk.edit("twin.toml", "\"0.0035 N*m\"", "'0 N*m'")
        .edit("suite.toml", "singles = 80", "singles = 12")
        .edit("suite.toml", "clusters = 12", "clusters = 4");
    let run = desk.result(&["run", "suite.toml"], 0);
    assert_within(&run["steps"][0], "parting_torque", 0.0178, 0.03);
    assert_near(&run["steps"][0], "success_rate", 100.0, 0.0);
    let moving_kg = 1.5_f64;
    assert_within(
        &run["steps"][1],
        "frequency",
        (3000.0 / moving_kg).sqrt() / std::f64::consts::TAU,
        1e-4,
    );
    assert_within(
        &run["steps"][1],
        "damping_ratio",
        100.0 * 0.3 / (2.0 * (3000.0 * moving_kg).sqrt()),
        0.01,
    );

    desk.edit("twin.toml", "grip = \"0.023 N*m\"", "grip = '0.015 N*m'");
    assert_near(
        &desk.result(&["run", "suite.toml", "--only", "picking"], 1)["steps"][0],
        "success_rate",
        0.0,
        0.0,
    );
    // A twig: it neither parts nor slips before the torque limit.
    desk.edit("twin.toml", "'0.015 N*m'", "'1 N*m'").edit(
        "twin.toml",
        "\"0.0178 N*m\"",
        "'0.5 N*m'",
    );
    let jam =
        &desk.result(&["run", "suite.toml", "--only", "picking"], 3)["steps"][0]["diagnoses"][0];
    assert!(
        jam["code"] == "stall" && jam["message"].as_str().unwrap().contains("jammed 3 times"),
        "{jam}"
    );
}
