//! Two joints whose inertias act on one another.

use crate::physics::{Axis, Mesh};

/// How often they are solved in turn. The first time starts from the last step's answer.
const COUPLING_SWEEPS: usize = 2;

#[inline(always)]
pub fn solve_pair(
    [first, second]: [&mut Axis; 2],
    step_s: f64,
    mass_kg_m2: [[f64; 2]; 2],
    bias_nm: [f64; 2],
) {
    let meshes = [first.mesh(step_s, mass_kg_m2[0][0]), second.mesh(step_s, mass_kg_m2[1][1])];
    let coupling_kg_m2 = mass_kg_m2[0][1];
    if let Some(speeds) = both_onward([first, second], &meshes, step_s, coupling_kg_m2, bias_nm) {
        first.end_at(speeds[0]);
        second.end_at(speeds[1]);
        return;
    }
    for _ in 0..COUPLING_SWEEPS {
        let assumed_rad_s2 = second.load_rad_s2;
        first.bear(&meshes[0], -bias_nm[0] - coupling_kg_m2 * assumed_rad_s2);
        second.bear(&meshes[1], -bias_nm[1] - coupling_kg_m2 * first.load_rad_s2);
        if second.load_rad_s2 == assumed_rad_s2 {
            break;
        }
    }
}

/// The same sweeps in fewer operations, while neither joint stops: each is fed the other's end speed.
#[inline(always)]
fn both_onward(
    joints: [&Axis; 2],
    meshes: &[Mesh; 2],
    step_s: f64,
    coupling_kg_m2: f64,
    bias_nm: [f64; 2],
) -> Option<[(f64, f64); 2]> {
    let per_rad_s = coupling_kg_m2 * joints[0].gear.steps_per_s;
    let coupled = |own: usize| {
        let fixed_nm = joints[own].hung_nm - bias_nm[own] + per_rad_s * joints[1 - own].load_rad_s;
        Some(meshes[own].onward.as_ref()?.under(fixed_nm, -per_rad_s))
    };
    let (first, second) = (coupled(0)?, coupled(1)?);
    let mut second_rad_s = joints[1].load_rad_s + joints[1].load_rad_s2 * step_s;
    for _ in 1..COUPLING_SWEEPS {
        second_rad_s = second.hoped_speeds(first.hoped_speeds(second_rad_s).1).1;
    }
    let speeds = first.end_speeds(second_rad_s)?;
    Some([speeds, second.end_speeds(speeds.1)?])
}
