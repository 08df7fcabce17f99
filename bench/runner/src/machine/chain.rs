//! A serial chain from a Denavit-Hartenberg table.

use serde_json::json;
use twinbench_files::quantity::Motion;
use twinbench_files::rig::Rig;
use twinbench_files::rig::mechanism::Chain;
use twinbench_files::units::STANDARD_GRAVITY_M_S2;
use twinbench_mechanics::chain::Pose;
use twinbench_results::Stroke;

use super::pictures::{mm, to_scale};
use super::trajectory::PASSING_MARGIN;
use super::{
    Answer, Coordinates, Goal, Machine, Route, Scene, Solution, Solutions, listed, reach, text,
};

const POSES: usize = 100_000;
const POSES_DRAWN: usize = 3000;

impl Machine for Chain {
    fn axes(&self) -> &[usize] {
        &self.axes
    }

    fn coordinates(&self) -> Coordinates {
        Coordinates::SpaceAndOrientation
    }

    fn is_closed_chain(&self) -> bool {
        false
    }

    fn locks_when_let_go(&self) -> bool {
        false
    }

    fn find_tool(&self, positions: &[f64]) -> Option<Pose> {
        self.chain.forward(positions).ok()
    }

    fn solve(&self, goal: &Goal, near: &[f64], _: &[Goal]) -> Result<Vec<f64>, String> {
        self.chain.inverse(&goal.target(), near).map_err(text)
    }

    fn check_joints(&self, _: &[Vec<f64>]) -> Result<(), String> {
        Ok(())
    }

    fn check_pose(&self, _: &Rig, _: &[f64]) -> Result<(), String> {
        Ok(())
    }

    fn passing_measure(&self, positions: &[f64], with_rotation: bool) -> Option<f64> {
        Some(self.chain.singularity_measure(positions, with_rotation).unwrap_or(0.0))
    }

    fn route<'a>(
        &'a self,
        _: &Rig,
        ends: [&'a [f64]; 2],
        straight_s: f64,
        _: f64,
    ) -> Result<Route<'a>, String> {
        Ok(Route::straight(ends, straight_s))
    }

    fn has_masses(&self) -> bool {
        true
    }

    /// Only their weight: the links' inertia is in each axis's `motor`.
    fn loads(&self, [positions, ..]: [&[f64]; 3]) -> Result<Vec<f64>, String> {
        let gravity_m_s2 = [0.0, 0.0, -STANDARD_GRAVITY_M_S2];
        self.chain.gravity_efforts(positions, &self.masses, gravity_m_s2).map_err(text)
    }

    fn forward(&self, positions: &[f64]) -> Result<Vec<Solution>, String> {
        Ok(vec![solution(self, positions)?])
    }

    fn inverse(&self, rig: &Rig, goal: Goal) -> Result<Solutions, String> {
        let all = self.chain.solutions(&goal.target()).filter(|all| !all.is_empty());
        let is_complete = all.is_some();
        let poses = all.map_or_else(|| reach(rig, &[goal]), Ok)?;
        let found = poses.iter().map(|positions| solution(self, positions));
        Ok(Solutions { found: found.collect::<Result<_, _>>()?, is_complete, status: None })
    }

    fn workspace(&self, _: &Rig, answer: &mut Answer) -> Result<Vec<Vec<f64>>, String> {
        let cloud = self.chain.workspace(POSES, 1).map_err(text)?;
        let views = [("From above", [0, 1]), ("From the front", [0, 2]), ("From the side", [1, 2])];
        for (title, [a, b]) in views {
            let [x_label, y_label] = [a, b].map(|k| format!("{} (mm)", ["x", "y", "z"][k]));
            let drawn = cloud.points_m.iter().take(POSES_DRAWN);
            answer.figures.push(to_scale(title, &x_label, &y_label).with(
                &format!("{POSES_DRAWN} of the poses"),
                Stroke::Region,
                drawn.map(|point_m| mm([point_m[a], point_m[b]])),
            ));
        }
        answer.json["poses"] = POSES.into();
        answer
            .lines
            .push(format!("From {POSES} random poses, so the true workspace is a little larger."));
        Ok(cloud.points_m.into_iter().map(Vec::from).collect())
    }

    fn draw(&self, positions: &[f64], _: &dyn Fn(usize) -> f64) -> Option<Scene> {
        let frames =
            self.chain.frames(positions).ok()?.into_iter().chain(self.find_tool(positions));
        Scene::in_space(&Vec::from_iter(frames.map(|frame| frame.position_m)))
    }
}

fn solution(own: &Chain, positions: &[f64]) -> Result<Solution, String> {
    let rotation = own.chain.forward(positions).map_err(text)?.rotation;
    let angles_rad = rotation.roll_pitch_yaw_rad();
    let measure = own.chain.singularity_measure(positions, positions.len() > 3).map_err(text)?;
    Ok(Solution {
        positions: positions.to_vec(),
        place: own.place(positions),
        singular: measure < PASSING_MARGIN,
        extra: json!({ "orientation": angles_rad, "rotation": rotation.rows() }),
        remark: format!("roll, pitch and yaw {}", listed([Motion::Turns; 3], &angles_rad)),
    })
}
