//! `kinematics` against values that were worked out independently.

use serde_json::Value;

use crate::desk;

fn ask(rig: &str, question: &str) -> Value {
    desk().with_rig(rig).result(
        &[&["kinematics", "rig.toml"], &question.split(' ').collect::<Vec<_>>()[..]].concat(),
        0,
    )
}

fn refusal(rig: &str, question: &str) -> String {
    desk().with_rig(rig).refusal(
        &[&["kinematics", "rig.toml"], &question.split(' ').collect::<Vec<_>>()[..]].concat(),
    )
}

fn matches(found: &Value, factor: f64, expected: &[f64]) -> bool {
    let found = found.as_array().unwrap();
    found.len() == expected.len()
        && found
            .iter()
            .zip(expected)
            .all(|(si, expected)| (si.as_f64().unwrap() * factor - expected).abs() < 1e-6)
}

/// The solution that has these values under `key`.
#[track_caller]
fn solution<'a>(answer: &'a Value, key: &str, factor: f64, expected: &[f64]) -> &'a Value {
    answer["solutions"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| matches(&it[key], factor, expected))
        .unwrap_or_else(|| panic!("{answer}"))
}

const MM: f64 = 1e3;
const DEG: f64 = 1.0_f64.to_degrees();

#[test]
fn the_arm() {
    solution(
        &ask("parallelogram-arm", "forward 30deg 60deg -70deg"),
        "position",
        MM,
        &[321.733_446, 185.752_892, 266.567_270],
    );
    let inverse = ask("parallelogram-arm", "inverse 200mm 150mm 400mm");
    assert_eq!(
        solution(&inverse, "joints", DEG, &[36.869_898, 88.166_545, -73.011_850])["within_limits"],
        true
    );
    let allowed: Vec<_> = inverse["solutions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["within_limits"] == true)
        .collect();
    assert_eq!((allowed.len(), allowed.iter().filter(|it| **it).count()), (4, 1));
    assert_eq!(
        ask("parallelogram-arm", "forward 0deg 45deg 0deg")["solutions"][0]["singular"],
        true
    );
    assert!(
        refusal("parallelogram-arm", "inverse 150mm 150mm 600mm")
            .contains("needs 545 mm from the shoulder, and the links give 480 mm")
    );
    assert!(refusal("parallelogram-arm", "forward 30 60 -70").contains("with its unit"));
}

#[test]
fn the_planar_mechanism() {
    solution(
        &ask("redundant-planar", "inverse 10mm 70mm 5deg"),
        "joints",
        MM,
        &[-168.639_842, -10.599_098, 47.944_042, 171.294_897],
    );
    let forward =
        ask("redundant-planar", "forward -168.639842mm -10.599098mm 47.944042mm 171.294897mm");
    solution(&forward, "position", 1.0, &[0.01, 0.07, 5.0 / DEG]);
    let forces = ask("redundant-planar", "forces 10mm 70mm 5deg 1N 0.5N 0.8N 1.2N");
    assert!(matches(&forces["external_force_n"], 1.0, &[-0.148_400, -2.493_578]));
    assert!(matches(&forces["thrusts_n"], 1.0, &[0.790_204, -0.395_102, 0.493_403, -0.740_105]));
    let held = ask(
        "redundant-planar",
        "forces 10mm 70mm 5deg -0.148400N -2.493578N -0.070849Nm 0.291135N",
    );
    assert!(matches(&held["rod_forces_n"], 0.1, &[0.1, 0.05, 0.08, 0.12]), "{held}");
    assert!(
        refusal("redundant-planar", "inverse 0mm 120mm 0deg").contains("120.0 mm from the guide")
    );
}

#[test]
fn the_five_bar() {
    let forward = ask("five-bar", "forward 110deg 60deg");
    assert_eq!(
        solution(&forward, "position", MM, &[24.219_679, 391.152_961])["in_rig_assembly"],
        true
    );
    assert_eq!(
        solution(&forward, "position", MM, &[7.376_293, -30.009_356])["in_rig_assembly"],
        false
    );
    let inverse = ask("five-bar", "inverse 50mm 300mm");
    for first in [119.909_399, 6.960_499] {
        for second in [163.058_223, 35.866_421] {
            solution(&inverse, "joints", DEG, &[first, second]);
        }
    }
    assert!(
        refusal("five-bar", "plan 110deg 60deg 170deg -50deg").contains("of a forward singularity")
    );
}

#[test]
fn a_five_bar_crosses_the_seam_unless_its_joint_has_limits() {
    let desk = desk().with_rig("five-bar");
    desk.edit("rig.toml", "[\"280 mm\", \"280 mm\"]", "['130 mm', '130 mm']")
        .edit("rig.toml", "\"60 deg\"", "'150 deg'")
        .edit("rig.toml", "\"110 deg\"", "'60 deg'");
    let plan = ["kinematics", "rig.toml", "plan", "60deg", "150deg", "60deg", "-170deg"];
    let answer = desk.edit("rig.toml", "\"15 deg\"", "'2 deg'").result(&plan, 0);
    assert!(
        (answer["joint_length"].as_f64().unwrap() * DEG - 40.0).abs() < 1e-6,
        "{}",
        answer["joint_length"]
    );
    assert!(desk.read(answer["picture"].as_str().unwrap()).contains("forward singularity"));
    desk.edit(
        "rig.toml",
        "parked = '150 deg'",
        "parked = '150 deg'\nlimits.travel = ['-175 deg', '175 deg']",
    );
    let limited = desk.run(&[&plan[..], &["--json"]].concat());
    let length = serde_json::from_str::<Value>(&limited.stdout)
        .map(|answer| answer["joint_length"].as_f64().unwrap() * DEG);
    assert!(
        length.map_or(limited.stderr.contains("no route"), |length| length >= 320.0),
        "{limited:?}"
    );
}

#[test]
fn the_teat_cup_chain() {
    let forward = ask("teat-cup", "forward 100mm 500mm 200mm 10deg 20deg 30deg 40deg 50deg 60deg");
    let found = solution(&forward, "position", MM, &[415.844_133, 794.306_021, 499.755_936]);
    assert!(matches(&found["rotation"][0], 1.0, &[-0.226_820, 0.740_159, -0.633_022]));
    let inverse = ask("teat-cup", "inverse -429.072mm 146.419mm 419.7mm 0deg 0deg 130deg");
    assert_eq!(
        solution(&inverse, "position", MM / 10.0, &[-42.9072, 14.6419, 41.97])["within_limits"],
        true
    );
    assert!(refusal("teat-cup", "inverse 5m 0m 0m").contains("misses by"));

    // A quintic through 0.21 rad at 0.105 rad/s takes 1.875 × 2 s.
    let plan = ask(
        "teat-cup",
        "plan 100mm 500mm 200mm 0rad 20deg 30deg 40deg 50deg 60deg 100mm 500mm 200mm 0.21rad 20deg 30deg 40deg 50deg 60deg",
    );
    assert!((3.75..3.85).contains(&plan["duration_s"].as_f64().unwrap()));
    let height_mm = ask("teat-cup", "workspace")["extent_m"][2][1].as_f64().unwrap() * MM;
    assert!((1821.0..1829.0).contains(&height_mm), "{height_mm}");
}
