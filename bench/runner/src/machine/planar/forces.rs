//! The forces in the planar mechanism, as figures and as arrows.

use serde_json::json;
use twinbench_files::rig::Rig;
use twinbench_files::rig::mechanism::Planar;
use twinbench_files::units::Quantity;
use twinbench_mechanics::planar::{self, Load, Pose};
use twinbench_results::{Figure, Stroke};

use super::check_above_guide;
use crate::machine::pictures::{ARROW_MM_PER_N, mm, to_scale};
use crate::machine::{Answer, Scene, array, convert, text};

pub fn answer(rig: &Rig, own: &Planar, values: &[Quantity]) -> Result<Answer, String> {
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
    check_above_guide(&own.planar, pose)?;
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
        figures: force_figure("Forces", &own.planar, pose, forces.rods_n).into_iter().collect(),
    })
}

fn arrow(figure: Figure, label: &str, from_m: [f64; 2], [x_n, y_n]: [f64; 2]) -> Figure {
    let ((x, y), dx, dy) = (mm(from_m), x_n * ARROW_MM_PER_N, y_n * ARROW_MM_PER_N);
    let (tip, head) = ((x + dx, y + dy), (5.0 / libm::hypot(dx, dy)).min(0.4));
    let barb =
        |side: f64| (tip.0 - head * (dx + side * dy / 2.0), tip.1 - head * (dy - side * dx / 2.0));
    figure.with(label, Stroke::Bold, [(x, y), tip, barb(1.0), tip, barb(-1.0)])
}

/// The planar mechanism with its forces as arrows.
pub fn force_figure(
    title: &str,
    planar: &planar::Planar,
    pose: Pose,
    rods_n: [f64; 4],
) -> Option<Figure> {
    let (movers_m, pins_m, forces) =
        (planar.movers_m(pose).ok()?, planar.pins_m(pose), planar.forces(pose, rods_n).ok()?);
    let mover = |rod: usize| [movers_m[rod], 0.0];
    let outline =
        [mover(0), pins_m[0], mover(1), pins_m[1], pins_m[2], mover(2), pins_m[3], mover(3)];
    let title = format!("{title}, with 1 N drawn as {ARROW_MM_PER_N} mm");
    let mut figure =
        to_scale(&title, "x (mm)", "y (mm)").with("mechanism", Stroke::Line, outline.map(mm));
    figure = arrow(figure, "external force", pose.position_m, forces.load.force_n);
    for rod in 0..4 {
        figure = arrow(figure, "thrust", mover(rod), [forces.thrusts_n[rod], 0.0]);
        figure = arrow(figure, "constraint", mover(rod), [0.0, forces.constraints_n[rod]]);
    }
    Some(figure)
}

/// Adds the forces that these readings of the rods imply, if they imply any.
pub fn draw(
    scene: &mut Scene,
    planar: &planar::Planar,
    pose: Pose,
    movers_m: [[f64; 2]; 4],
    rods_n: [f64; 4],
) {
    let Ok(forces) = planar.forces(pose, rods_n) else { return };
    let (load, pins_m) = (forces.load, planar.pins_m(pose));
    let (sin, cos) = (libm::sin(pose.angle_rad), libm::cos(pose.angle_rad));
    scene.add_force("external", pose.position_m, load.force_n);
    // The moment is drawn as the couple that it puts on the two pins.
    let across_n =
        load.moment_nm / libm::hypot(pins_m[3][0] - pins_m[0][0], pins_m[3][1] - pins_m[0][1]);
    for (pin_m, side) in [(pins_m[0], -1.0), (pins_m[3], 1.0)] {
        scene.add_force("internal", pin_m, [cos, sin].map(|part| side * load.internal_n * part));
        scene.add_force("moment", pin_m, [-sin, cos].map(|part| side * across_n * part));
    }
    scene.note("force x", load.force_n[0], "N");
    scene.note("force y", load.force_n[1], "N");
    scene.note("moment", load.moment_nm, "N·m");
    scene.note("internal force", load.internal_n, "N");
    for (rod, mover_m) in movers_m.into_iter().enumerate() {
        scene.add_force("thrust", mover_m, [forces.thrusts_n[rod], 0.0]);
        scene.add_force("constraint", mover_m, [0.0, forces.constraints_n[rod]]);
    }
    for (name, each_n) in
        [("rod", rods_n), ("thrust", forces.thrusts_n), ("constraint", forces.constraints_n)]
    {
        for (rod, force_n) in (1..).zip(each_n) {
            scene.note(&format!("{name} {rod}"), force_n, "N");
        }
    }
}
