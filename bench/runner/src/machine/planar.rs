//! The redundant planar mechanism: four movers on one guide, whose rods carry an endplate.

mod forces;

pub use forces::force_figure;
use serde_json::json;
use twinbench_files::rig::Rig;
use twinbench_files::rig::mechanism::Planar;
use twinbench_files::units::Quantity;
use twinbench_mechanics::chain;
use twinbench_mechanics::path::quintic;
use twinbench_mechanics::planar::{self, Pose};
use twinbench_results::Stroke;

use super::answer::SINGULAR;
use super::numbers::blend;
use super::pictures::{GRID, across, mm, to_scale};
use super::{
    Answer, CANNOT_TURN, Coordinates, Goal, Machine, Route, Scene, Solution, Solutions, array,
    check_poses, reach, span, text,
};

/// This near a singularity, the rods bear many times the endplate's load.
const MARGIN: f64 = 0.1;
/// The guide is drawn this far beyond the outer movers.
const GUIDE_OVERHANG_M: f64 = 0.03;

impl Machine for Planar {
    fn axes(&self) -> &[usize] {
        &self.axes
    }

    fn coordinates(&self) -> Coordinates {
        Coordinates::PlaneAndAngle
    }

    fn is_closed_chain(&self) -> bool {
        true
    }

    fn locks_when_let_go(&self) -> bool {
        false
    }

    fn find_tool(&self, positions: &[f64]) -> Option<chain::Pose> {
        let Pose { position_m: [x, y], angle_rad } = self.planar.pose(array(positions)).ok()?.pose;
        Some(chain::Pose::new([x, y, 0.0], [0.0, 0.0, angle_rad]))
    }

    fn solve(&self, goal: &Goal, _: &[f64], _: &[Goal]) -> Result<Vec<f64>, String> {
        let [0.0, 0.0, angle_rad] = goal.orientation_rad.unwrap_or_default() else {
            return Err(CANNOT_TURN.to_owned());
        };
        let pose = Pose { position_m: array(&goal.point_m), angle_rad };
        check_above_guide(&self.planar, pose)?;
        self.planar.movers_m(pose).map(Vec::from).map_err(text)
    }

    fn check_joints(&self, _: &[Vec<f64>]) -> Result<(), String> {
        Ok(())
    }

    fn check_pose(&self, rig: &Rig, positions: &[f64]) -> Result<(), String> {
        let fit = self.planar.pose(array(positions)).map_err(text)?;
        let measure = self.planar.singularity_measure(fit.pose).map_err(text)?.abs();
        if fit.misfit_m > rig.axes[self.axes[0]].max_following_error / 100.0 {
            Err("a mover cannot move alone, as the four are tied by their rods".to_owned())
        } else if measure < MARGIN {
            Err(format!(
                "it comes too near a singularity: the measure is {measure:.3}, and {MARGIN} is the least"
            ))
        } else {
            Ok(())
        }
    }

    fn passing_measure(&self, _: &[f64], _: bool) -> Option<f64> {
        None
    }

    /// The movers are tied together, so it is the endplate that moves in a line.
    fn route<'a>(
        &'a self,
        _: &Rig,
        [from, to]: [&'a [f64]; 2],
        duration_s: f64,
        _: f64,
    ) -> Result<Route<'a>, String> {
        let endplate = |movers_m| {
            let Pose { position_m: [x, y], angle_rad } =
                self.planar.pose(array(movers_m)).map_err(text)?.pose;
            Ok::<_, String>([x, y, angle_rad])
        };
        let (from, to) = (endplate(from)?, endplate(to)?);
        let at = move |time_s: f64| {
            let [x, y, angle_rad] = array(&blend(&from, &to, quintic(time_s / duration_s)));
            self.planar
                .movers_m(Pose { position_m: [x, y], angle_rad })
                .map(Vec::from)
                .map_err(text)
        };
        Ok(Route { duration_s, at: Box::new(at) })
    }

    fn has_masses(&self) -> bool {
        true
    }

    /// It lies flat, and its rods and endplate are light beside the movers.
    fn loads(&self, _: [&[f64]; 3]) -> Result<Vec<f64>, String> {
        Ok(vec![0.0; self.axes.len()])
    }

    fn forward(&self, positions: &[f64]) -> Result<Vec<Solution>, String> {
        let fit = self.planar.pose(array(positions)).map_err(text)?;
        Self::check_misfit(fit.misfit_m)?;
        Ok(vec![Solution {
            positions: positions.to_vec(),
            place: self.place(positions),
            singular: self.planar.singularity_measure(fit.pose).map_err(text)?.abs() < SINGULAR,
            extra: json!({ "misfit_m": fit.misfit_m }),
            remark: format!("the rods misfit by {:.3} mm", fit.misfit_m * 1e3),
        }])
    }

    fn inverse(&self, rig: &Rig, goal: Goal) -> Result<Solutions, String> {
        self.forward(&reach(rig, &[goal])?[0]).map(Solutions::complete)
    }

    fn workspace(&self, rig: &Rig, answer: &mut Answer) -> Result<Vec<Vec<f64>>, String> {
        Ok(map_workspace(rig, self, answer))
    }

    fn draw(&self, positions: &[f64], load_n: &dyn Fn(usize) -> f64) -> Option<Scene> {
        let pose = self.planar.pose(array(positions)).ok()?.pose;
        let (pins_m, movers_m) = (self.planar.pins_m(pose), array(positions).map(|x| [x, 0.0]));
        let mut scene = Scene::default();
        for (mover_m, pin_m) in movers_m.into_iter().zip(pins_m) {
            scene.add_bars(&[mover_m, pin_m]);
        }
        scene.add_bars(&[pins_m[0], pins_m[3]]);
        scene.add_guide(&[
            [positions[0] - GUIDE_OVERHANG_M, 0.0],
            [positions[3] + GUIDE_OVERHANG_M, 0.0],
        ]);
        scene.note_tool(&pose.position_m);
        scene.note("angle", pose.angle_rad.to_degrees(), "°");
        forces::draw(&mut scene, &self.planar, pose, movers_m, self.gauges.map(load_n));
        Some(scene)
    }

    fn own_forces(&self, rig: &Rig, values: &[Quantity]) -> Option<Result<Answer, String>> {
        Some(forces::answer(rig, self, values))
    }
}

/// The movers would stand the same for the mirrored pose, and the endplate cannot cross the guide.
fn check_above_guide(own: &planar::Planar, pose: Pose) -> Result<(), String> {
    let [lowest_mm, _] = span(own.pins_m(pose).into_iter().map(|[_, y]| y * 1e3));
    if lowest_mm > 0.0 {
        return Ok(());
    }
    Err(format!("a pin would be at y = {lowest_mm:.1} mm, and must stay above the guide at y = 0"))
}

fn map_workspace(rig: &Rig, own: &Planar, answer: &mut Answer) -> Vec<Vec<f64>> {
    let guide_m = span(own.axes.iter().flat_map(|axis| rig.axes[*axis].travel.unwrap_or_default()));
    let level = |position_m| Pose { position_m, angle_rad: 0.0 };
    let is_allowed = |point_m: &[f64; 2]| {
        own.planar
            .movers_m(level(*point_m))
            .is_ok_and(|movers_m| check_poses(rig, &own.axes, &[movers_m.to_vec()]).is_ok())
    };
    let heights_m = [0.0, (guide_m[1] - guide_m[0]) / 2.0];
    let points_m: Vec<_> = across(guide_m, 4 * GRID)
        .flat_map(|x| across(heights_m, 2 * GRID).map(move |y| [x, y]))
        .filter(is_allowed)
        .collect();
    answer.figures.push(
        to_scale("The endplate's centre, when it is level", "x (mm)", "y (mm)").with(
            "reachable",
            Stroke::Region,
            points_m.iter().copied().map(mm),
        ),
    );
    points_m.into_iter().map(Vec::from).collect()
}
