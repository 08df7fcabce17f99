//! Prints an arm and its motor torques along three paths, as JSON for `scripts/check_dynamics.py`.

use std::array::from_fn;

use twinbench_mechanics::arm::{Arm, Dynamics, Linkage, Masses, OutOfReach, motors_from_joints};
use twinbench_mechanics::path::Path;

const GRAVITY_M_S2: f64 = 9.806_65;
const STEP_S: f64 = 1e-4;

fn main() -> Result<(), OutOfReach> {
    let arm = Arm::new(0.09, 0.25, 0.23, 0.02);
    let linkage = Linkage {
        crank_m: 0.076,
        first_offset: (0.08, 30f64.to_radians()),
        second_offset: (0.06, 11f64.to_radians()),
    };
    // No two masses are alike, so that links which were mixed up would show.
    let masses = Masses {
        turret_kg_m2: 0.004,
        links_kg: [0.45, 0.12, 0.16, 0.38, 0.14, 0.09, 0.11, 0.2],
        payload_kg: 0.5,
    };
    let dynamics = Dynamics::new(&arm, &linkage, &masses, GRAVITY_M_S2);
    // Gravity rules the slow circle. The fast paths show up the inertia.
    let paths = [
        ("circle in 5 s", Path::circle([0.15, 0.15, 0.4], 0.05, 5.0)),
        ("circle in 0.5 s", Path::circle([0.15, 0.15, 0.4], 0.05, 0.5)),
        (
            "lines in 1 s",
            Path::lines([0.3, -0.2, 0.1], &[[0.1, 0.25, 0.45], [-0.2, 0.3, 0.0]], 1.0),
        ),
    ];
    let mut runs = Vec::new();
    for (name, path) in paths {
        let motors = |time_s| arm.inverse(path.at(time_s)).map(motors_from_joints);
        let mut rows = Vec::new();
        for sample in 0..=200 {
            let time_s = path.duration_s() * f64::from(sample) / 200.0;
            let (before, now, after) =
                (motors(time_s - STEP_S)?, motors(time_s)?, motors(time_s + STEP_S)?);
            let speeds = from_fn(|i| (after[i] - before[i]) / (2.0 * STEP_S));
            let accelerations =
                from_fn(|i| (after[i] - 2.0 * now[i] + before[i]) / (STEP_S * STEP_S));
            rows.push([now, speeds, accelerations, dynamics.torques(now, speeds, accelerations)]);
        }
        runs.push(format!("{name:?}: {rows:?}"));
    }
    let sizes = [
        ("shoulder_height_m", arm.shoulder_height_m),
        ("upper_arm_m", arm.upper_arm_m),
        ("forearm_m", arm.forearm_m),
        ("tool_offset_m", arm.tool_offset_m),
        ("crank_m", linkage.crank_m),
        ("first_offset_m", linkage.first_offset.0),
        ("first_offset_rad", linkage.first_offset.1),
        ("second_offset_m", linkage.second_offset.0),
        ("second_offset_rad", linkage.second_offset.1),
        ("turret_kg_m2", masses.turret_kg_m2),
        ("payload_kg", masses.payload_kg),
        ("gravity_m_s2", GRAVITY_M_S2),
    ];
    let sizes = sizes.map(|(name, value)| format!("{name:?}: {value:?}")).join(", ");
    println!(
        r#"{{"sizes": {{{sizes}}}, "links_kg": {:?}, "paths": {{{}}}}}"#,
        masses.links_kg,
        runs.join(", ")
    );
    Ok(())
}
