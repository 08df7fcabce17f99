//! The forces in a mechanism at rest.

use serde_json::json;
use twinbench_files::quantity::Motion;
use twinbench_files::rig::{Mechanism, Rig, mechanism};
use twinbench_files::units::Quantity;
use twinbench_mechanics::planar::{Load, Pose};

use super::{Answer, convert, joints};
use crate::machine::{self, array, text};
use crate::pictures;

pub fn answer(rig: &Rig, mechanism: &Mechanism, values: &[Quantity]) -> Result<Answer, String> {
    if let Mechanism::RedundantPlanar(own) = mechanism {
        return planar(rig, own, values);
    }
    let (axes, positions) = (mechanism.axes(), joints(rig, mechanism, values)?);
    match mechanism {
        Mechanism::ParallelogramArm(own) if own.dynamics.is_none() => {
            return Err("the rig file gives the arm no `masses`".to_owned());
        }
        Mechanism::FiveBar(own) => {
            own.dynamics.terms(array(&positions), [0.0; 2], own.assembly).map_err(text)?;
        }
        _ => {}
    }
    let still = vec![0.0; axes.len()];
    let efforts = machine::loads(rig, axes, [&positions, &still, &still]);
    let mut answer = Answer {
        lines: vec!["To hold the mechanism's weight there:".to_owned()],
        ..Answer::default()
    };
    let mut currents_a = Vec::new();
    for (axis, effort) in axes.iter().map(|axis| &rig.axes[*axis]).zip(&efforts) {
        let current_a = axis.motor.map(|motor| effort / motor.torque_constant);
        let (unit, current) = (
            if axis.motion == Motion::Turns { "N·m" } else { "N" },
            current_a.map(|amps| format!(", {amps:.3} A")),
        );
        answer.lines.push(format!(
            "  {}: {effort:.4} {unit}{}",
            axis.name,
            current.unwrap_or_default()
        ));
        currents_a.push(current_a);
    }
    answer.json = json!({ "efforts": efforts, "currents_a": currents_a });
    Ok(answer)
}

fn planar(rig: &Rig, own: &mechanism::Planar, values: &[Quantity]) -> Result<Answer, String> {
    let pose = |given: &[f64]| Pose { position_m: [given[0], given[1]], angle_rad: given[2] };
    let from_rods = convert(values, &["m", "m", "rad", "N", "N", "N", "N"]);
    let from_load = convert(values, &["m", "m", "rad", "N", "N", "N*m", "N"]);
    let (pose, forces) = match (from_rods, from_load) {
        (Some(given), _) => (pose(&given), own.planar.forces(pose(&given), array(&given[3..]))),
        (_, Some(given)) => (
            pose(&given),
            own.planar.hold(
                pose(&given),
                Load { force_n: [given[3], given[4]], moment_nm: given[5], internal_n: given[6] },
            ),
        ),
        _ => {
            return Err("give x, y and the angle, then either the four rod forces, as in 10mm 70mm 5deg 1N 0.5N 0.8N 1.2N, \
                        or the force along x and y, the moment and the internal force, as in 10mm 70mm 5deg 0N -2N 0.05Nm 1N"
                .to_owned());
        }
    };
    machine::check_above_guide(&own.planar, pose)?;
    let forces = forces.map_err(text)?;
    let overloads = own.axes.iter().zip(forces.thrusts_n).filter_map(|(axis, thrust_n)| {
        let axis = &rig.axes[*axis];
        let most_n = axis.motor?.torque_constant * axis.continuous_current_a;
        (thrust_n.abs() > most_n).then(|| format!("`{}` can hold only {most_n:.2} N.", axis.name))
    });
    let overloads: Vec<_> = overloads.collect();
    let Load { force_n, moment_nm, internal_n } = forces.load;
    let listed = |values: &[f64]| {
        values.iter().map(|value| format!("{value:.4}")).collect::<Vec<_>>().join(", ")
    };
    Ok(Answer {
        json: json!({
            "external_force_n": force_n, "external_moment_nm": moment_nm, "internal_force_n": internal_n,
            "rod_forces_n": forces.rods_n, "thrusts_n": forces.thrusts_n, "constraint_forces_n": forces.constraints_n,
            "within_limits": overloads.is_empty(),
        }),
        lines: [
            format!("External force:    {} N", listed(&force_n)),
            format!("External moment:   {moment_nm:.4} N·m"),
            format!("Internal force:    {internal_n:.4} N"),
            format!("Rod forces:        {} N", listed(&forces.rods_n)),
            format!("Thrusts:           {} N", listed(&forces.thrusts_n)),
            format!("Constraint forces: {} N", listed(&forces.constraints_n)),
        ]
        .into_iter()
        .chain(overloads)
        .collect(),
        figures: pictures::planar("Forces", &own.planar, pose, forces.rods_n).into_iter().collect(),
    })
}
