//! A line drawing of the mechanism as it stands.

use std::f64::consts::TAU;

use serde::Serialize;
use twinbench_files::quantity::Motion;

use super::pictures::ARROW_MM_PER_N;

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

/// The middle of the symbol of one device among several.
fn centre(place: usize) -> [f64; 2] {
    [3.0 * SYMBOL_MM * (place % 5) as f64, -3.0 * SYMBOL_MM * (place / 5) as f64]
}

impl Scene {
    /// An open chain from the origin through these points, of which the last is the tool.
    pub(super) fn in_space(points_m: &[[f64; 3]]) -> Option<Self> {
        let mut scene = Self::default();
        scene.note_tool(points_m.last()?);
        scene.bars.push([[0.0; 3]].iter().chain(points_m).copied().map(flat).collect());
        for (name, end_m) in [("x", [0.2, 0.0, 0.0]), ("y", [0.0, 0.2, 0.0])] {
            scene.guides.push(vec![[0.0; 2], flat(end_m)]);
            scene.labels.push((name.to_owned(), flat(end_m)));
        }
        Some(scene)
    }

    pub(super) fn add_bars(&mut self, joints_m: &[[f64; 2]]) {
        self.bars.push(joints_m.iter().copied().map(mm).collect());
    }

    pub(super) fn add_guide(&mut self, points_m: &[[f64; 2]]) {
        self.guides.push(points_m.iter().copied().map(mm).collect());
    }

    pub(super) fn add_force(&mut self, kind: &'static str, at_m: [f64; 2], force_n: [f64; 2]) {
        let from = mm(at_m);
        let to = [0, 1].map(|k| from[k] + force_n[k] * ARROW_MM_PER_N);
        self.arrows.push(Arrow { kind, from, to });
    }

    pub(super) fn note(&mut self, name: &str, value: f64, unit: &'static str) {
        self.values.push((name.to_owned(), value, unit));
    }

    pub(super) fn note_tool(&mut self, tool_m: &[f64]) {
        for (name, metres) in ["x", "y", "z"].into_iter().zip(tool_m) {
            self.note(name, metres * 1e3, "mm");
        }
    }

    /// The symbol of an axis that has no geometry.
    pub(crate) fn add_dial(&mut self, place: usize, name: &str, motion: Motion, position: f64) {
        let [x, y] = centre(place);
        let rim = |angle_rad| {
            [x + SYMBOL_MM * libm::cos(angle_rad), y + SYMBOL_MM * libm::sin(angle_rad)]
        };
        let (hand_rad, value, unit) = match motion {
            Motion::Turns => (position, position.to_degrees(), "°"),
            // A slide's dial turns once in 100 mm.
            Motion::Slides => (TAU * position / 0.1, position * 1e3, "mm"),
        };
        self.guides.push((0..=24).map(|step| rim(TAU * f64::from(step) / 24.0)).collect());
        self.bars.push(vec![[x, y], rim(hand_rad)]);
        self.labels.push((name.to_owned(), [x, y - 1.35 * SYMBOL_MM]));
        self.note(name, value, unit);
    }

    /// The symbol of a gauge: a beam under its load.
    pub(crate) fn add_beam(&mut self, place: usize, name: &str, load_n: f64) {
        let [x, y] = centre(place);
        let tip = [x + 2.0 * SYMBOL_MM, y];
        self.guides.push(vec![[x, y + SYMBOL_MM / 3.0], [x, y - 1.5 * SYMBOL_MM]]);
        self.bars.push(vec![[x, y], tip]);
        let pull_mm = (load_n * ARROW_MM_PER_N).clamp(-2.0 * SYMBOL_MM, 2.0 * SYMBOL_MM);
        self.arrows.push(Arrow { kind: "external", from: tip, to: [tip[0], y - pull_mm] });
        self.labels.push((name.to_owned(), [x + SYMBOL_MM, y + SYMBOL_MM / 5.0]));
        self.note(name, load_n, "N");
    }
}
