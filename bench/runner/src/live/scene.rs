//! A line drawing of the mechanism as it stands.

use std::f64::consts::TAU;

use serde::Serialize;
use twinbench_files::rig::{Mechanism, Rig, mechanism};
use twinbench_mechanics::arm::joints_from_motors;

use super::Live;
use crate::machine::array;
use crate::pictures::ARROW_MM_PER_N;

/// The size of the symbol for a device that has no geometry.
const SYMBOL_MM: f64 = 40.0;

/// A drawing in millimetres, with y upwards.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Scene {
    /// Each is a chain of joints.
    bars: Vec<Vec<[f64; 2]>>,
    /// What does not move.
    guides: Vec<Vec<[f64; 2]>>,
    arrows: Vec<Arrow>,
    labels: Vec<(String, [f64; 2])>,
    /// Each with its name and its unit.
    values: Vec<(String, f64, &'static str)>,
}

#[derive(Clone, Debug, Serialize)]
struct Arrow {
    kind: &'static str,
    from: [f64; 2],
    to: [f64; 2],
}

fn mm(point_m: [f64; 2]) -> [f64; 2] {
    point_m.map(|m| (m * 1e5).round() / 100.0)
}

/// An isometric view, with z upwards.
fn flat([x, y, z]: [f64; 3]) -> [f64; 2] {
    mm([0.866 * (x - y), z + 0.5 * (x + y)])
}

impl Scene {
    /// The mechanism once its axes are homed, and until then a symbol for each device.
    pub fn new(rig: &Rig, now: &Live) -> Self {
        Self::of_mechanism(rig, now).unwrap_or_else(|| Self::of_devices(now))
    }

    fn of_mechanism(rig: &Rig, now: &Live) -> Option<Self> {
        let (mechanism, mut scene) = (rig.mechanism.as_ref()?, Self::default());
        let homed = |axis: &usize| now.axes.get(*axis).filter(|it| it.homed).map(|it| it.position);
        let positions = mechanism.axes().iter().map(homed).collect::<Option<Vec<_>>>()?;
        let in_space = match mechanism {
            Mechanism::RedundantPlanar(own) => {
                return Self::planar(rig, own, array(&positions), now);
            }
            Mechanism::FiveBar(own) => {
                let at = own.bars.forward(array(&positions), own.assembly).ok()?;
                let [first, second] = own.bars.supports_m();
                scene.bars.push(
                    [first, at.elbows_m[0], at.tool_m, at.elbows_m[1], second].map(mm).to_vec(),
                );
                scene.guides.push(vec![mm(first), mm(second)]);
                scene.note_tool(&at.tool_m);
                return Some(scene);
            }
            Mechanism::ParallelogramArm(own) => {
                own.arm.points_m(joints_from_motors(array(&positions))).to_vec()
            }
            Mechanism::SerialChain(own) => {
                let frames = own
                    .chain
                    .frames(&positions)
                    .ok()?
                    .into_iter()
                    .chain(own.chain.forward(&positions));
                frames.map(|frame| frame.position_m).collect()
            }
            _ => return None,
        };
        scene.note_tool(in_space.last()?);
        scene.bars.push([[0.0; 3]].into_iter().chain(in_space).map(flat).collect());
        for (name, end_m) in [("x", [0.2, 0.0, 0.0]), ("y", [0.0, 0.2, 0.0])] {
            scene.guides.push(vec![[0.0; 2], flat(end_m)]);
            scene.labels.push((name.to_owned(), flat(end_m)));
        }
        Some(scene)
    }

    fn note_tool(&mut self, tool_m: &[f64]) {
        let named = ["x", "y", "z"].into_iter().zip(tool_m);
        self.values.extend(named.map(|(name, m)| (name.to_owned(), m * 1e3, "mm")));
    }

    fn push(&mut self, kind: &'static str, at_m: [f64; 2], force_n: [f64; 2]) {
        let from = mm(at_m);
        let to = [0, 1].map(|k| from[k] + force_n[k] * ARROW_MM_PER_N);
        self.arrows.push(Arrow { kind, from, to });
    }

    fn planar(rig: &Rig, own: &mechanism::Planar, movers_m: [f64; 4], now: &Live) -> Option<Self> {
        let (pose, mut scene) = (own.planar.pose(movers_m).ok()?.pose, Self::default());
        let (pins_m, movers_m) = (own.planar.pins_m(pose), movers_m.map(|x| [x, 0.0]));
        scene.bars.extend((0..4).map(|rod| vec![mm(movers_m[rod]), mm(pins_m[rod])]));
        scene.bars.push(vec![mm(pins_m[0]), mm(pins_m[3])]);
        scene.guides.push(vec![mm([movers_m[0][0] - 0.03, 0.0]), mm([movers_m[3][0] + 0.03, 0.0])]);
        scene.note_tool(&pose.position_m);
        scene.values.push(("angle".to_owned(), pose.angle_rad.to_degrees(), "°"));
        let rods_n = own.gauges.map(|gauge| {
            let read = now.gauges.iter().find(|it| it.name == rig.gauges[gauge].name);
            read.map_or(f64::NAN, |it| it.load_n)
        });
        let Ok(forces) = own.planar.forces(pose, rods_n) else { return Some(scene) };
        let (load, [sin, cos]) = (forces.load, [libm::sin, libm::cos].map(|of| of(pose.angle_rad)));
        scene.push("external", pose.position_m, load.force_n);
        // The moment is drawn as the couple that it puts on the two pins.
        let across_n =
            load.moment_nm / libm::hypot(pins_m[3][0] - pins_m[0][0], pins_m[3][1] - pins_m[0][1]);
        for (pin_m, side) in [(pins_m[0], -1.0), (pins_m[3], 1.0)] {
            scene.push("internal", pin_m, [cos, sin].map(|part| side * load.internal_n * part));
            scene.push("moment", pin_m, [-sin, cos].map(|part| side * across_n * part));
        }
        for (name, value, unit) in [
            ("force x", load.force_n[0], "N"),
            ("force y", load.force_n[1], "N"),
            ("moment", load.moment_nm, "N·m"),
            ("internal force", load.internal_n, "N"),
        ] {
            scene.values.push((name.to_owned(), value, unit));
        }
        for (rod, mover_m) in movers_m.into_iter().enumerate() {
            scene.push("thrust", mover_m, [forces.thrusts_n[rod], 0.0]);
            scene.push("constraint", mover_m, [0.0, forces.constraints_n[rod]]);
        }
        for (name, each_n) in
            [("rod", rods_n), ("thrust", forces.thrusts_n), ("constraint", forces.constraints_n)]
        {
            scene
                .values
                .extend((1..).zip(each_n).map(|(rod, n)| (format!("{name} {rod}"), n, "N")));
        }
        Some(scene)
    }

    /// A dial for each axis, or a beam under its load for each gauge.
    fn of_devices(now: &Live) -> Self {
        let mut scene = Self::default();
        let centre = |place: usize| {
            [3.0 * SYMBOL_MM * (place % 5) as f64, -3.0 * SYMBOL_MM * (place / 5) as f64]
        };
        for (place, axis) in now.axes.iter().enumerate() {
            let [x, y] = centre(place);
            let rim = |angle_rad| {
                [x + SYMBOL_MM * libm::cos(angle_rad), y + SYMBOL_MM * libm::sin(angle_rad)]
            };
            let turns = axis.unit == "rad";
            scene.guides.push((0..=24).map(|step| rim(TAU * f64::from(step) / 24.0)).collect());
            // A slide's dial turns once in 100 mm.
            scene.bars.push(vec![
                [x, y],
                rim(if turns { axis.position } else { TAU * axis.position / 0.1 }),
            ]);
            scene.labels.push((axis.name.clone(), [x, y - 1.35 * SYMBOL_MM]));
            let (value, unit) = if turns {
                (axis.position.to_degrees(), "°")
            } else {
                (axis.position * 1e3, "mm")
            };
            scene.values.push((axis.name.clone(), value, unit));
        }
        for (place, gauge) in now.gauges.iter().enumerate().filter(|_| now.axes.is_empty()) {
            let [x, y] = centre(place);
            let tip = [x + 2.0 * SYMBOL_MM, y];
            scene.guides.push(vec![[x, y + SYMBOL_MM / 3.0], [x, y - 1.5 * SYMBOL_MM]]);
            scene.bars.push(vec![[x, y], tip]);
            let pull_mm = (gauge.load_n * ARROW_MM_PER_N).clamp(-2.0 * SYMBOL_MM, 2.0 * SYMBOL_MM);
            scene.arrows.push(Arrow { kind: "external", from: tip, to: [tip[0], y - pull_mm] });
            scene.labels.push((gauge.name.clone(), [x + SYMBOL_MM, y + SYMBOL_MM / 5.0]));
            scene.values.push((gauge.name.clone(), gauge.load_n, "N"));
        }
        scene
    }
}
