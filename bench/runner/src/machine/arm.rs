//! The parallelogram arm. Its joints are θ1, θ2 and θ3, and its third motor stands at θ2 + θ3.

use serde_json::json;
use twinbench_files::quantity::Motion;
use twinbench_files::rig::Rig;
use twinbench_files::rig::mechanism::Arm;
use twinbench_mechanics::arm::{self, joints_from_motors, motors_from_joints};
use twinbench_mechanics::chain::Pose;
use twinbench_results::{Figure, Stroke};

use super::answer::SINGULAR;
use super::pictures::{GRID, across, mm, to_scale};
use super::{
    Answer, CANNOT_TURN, Coordinates, Goal, Machine, Route, Scene, Solution, Solutions, array,
    check_within, span, unwrapped,
};

/// The error map has a line for each of this many elbow angles.
const ERROR_LINES: u32 = 5;

impl Machine for Arm {
    fn axes(&self) -> &[usize] {
        &self.axes
    }

    fn coordinates(&self) -> Coordinates {
        Coordinates::Space
    }

    fn is_closed_chain(&self) -> bool {
        false
    }

    fn locks_when_let_go(&self) -> bool {
        false
    }

    fn find_tool(&self, positions: &[f64]) -> Option<Pose> {
        let point_m = self.arm.forward(joints_from_motors(array(positions)));
        Some(Pose::new(point_m, [0.0, 0.0, positions[0]]))
    }

    fn solve(&self, goal: &Goal, near: &[f64], path: &[Goal]) -> Result<Vec<f64>, String> {
        if goal.orientation_rad.is_some() {
            return Err(CANNOT_TURN.to_owned());
        }
        let joints = self.arm.inverse(goal.point_m).map_err(|_| out_of_reach(self, path))?;
        let [turret, shoulder, forearm] = motors_from_joints(joints);
        Ok(vec![unwrapped(turret, near[0]), shoulder, forearm])
    }

    fn check_joints(&self, poses: &[Vec<f64>]) -> Result<(), String> {
        let needed = span(poses.iter().map(|pose| pose[2] - pose[1]));
        check_within("the elbow", Motion::Turns, needed, self.elbow_rad)
    }

    fn check_pose(&self, _: &Rig, _: &[f64]) -> Result<(), String> {
        Ok(())
    }

    fn passing_measure(&self, _: &[f64], _: bool) -> Option<f64> {
        None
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
        self.dynamics.is_some()
    }

    fn loads(&self, state: [&[f64]; 3]) -> Result<Vec<f64>, String> {
        let dynamics = self.dynamics.as_ref().ok_or("the rig file gives the arm no `masses`")?;
        let [positions, speeds, accelerations] = state.map(array);
        Ok(dynamics.torques(positions, speeds, accelerations).to_vec())
    }

    fn forward(&self, positions: &[f64]) -> Result<Vec<Solution>, String> {
        Ok(vec![solution(self, positions)])
    }

    fn inverse(&self, _: &Rig, goal: Goal) -> Result<Solutions, String> {
        let found = self.arm.solutions(goal.point_m).map_err(|_| out_of_reach(self, &[goal]))?;
        let describe = |found: &arm::Solution| {
            let plain = solution(self, &motors_from_joints(found.joints_rad));
            let remark = format!(
                "elbow {}{}",
                if found.elbow_up { "up" } else { "down" },
                if found.reversed { ", reaching back" } else { "" }
            );
            Solution { remark, singular: plain.singular || found.singular, ..plain }
        };
        Ok(Solutions::complete(found.iter().map(describe).collect()))
    }

    fn workspace(&self, rig: &Rig, answer: &mut Answer) -> Result<Vec<Vec<f64>>, String> {
        Ok(map_workspace(rig, self, answer))
    }

    fn draw(&self, positions: &[f64], _: &dyn Fn(usize) -> f64) -> Option<Scene> {
        Scene::in_space(&self.arm.points_m(joints_from_motors(array(positions))))
    }

    fn joints_at(&self, positions: &[f64]) -> Vec<f64> {
        joints_from_motors(array(positions)).to_vec()
    }

    fn positions_at(&self, joints: &[f64]) -> Vec<f64> {
        motors_from_joints(array(joints)).to_vec()
    }
}

fn out_of_reach(own: &Arm, goals: &[Goal]) -> String {
    let [low, high] = span(goals.iter().map(|goal| own.arm.reach_needed_m(goal.point_m) * 1e3));
    let [least, most] = own.arm.reach_m().map(|reach_m| reach_m * 1e3);
    let gives =
        if high > most { format!("{most:.0} mm") } else { format!("no less than {least:.0} mm") };
    let needs =
        if high - low < 0.5 { format!("{high:.0}") } else { format!("{low:.0} to {high:.0}") };
    format!("out of reach: it needs {needs} mm from the shoulder, and the links give {gives}")
}

fn solution(own: &Arm, positions: &[f64]) -> Solution {
    let place = own.place(positions);
    let elbow_sine = libm::sin(positions[2] - positions[1]);
    let off_the_turret = libm::hypot(place[0], place[1]) / own.arm.reach_m()[1];
    Solution {
        positions: positions.to_vec(),
        place,
        singular: elbow_sine.abs().min(off_the_turret) < SINGULAR,
        extra: json!({ "motors": positions }),
        remark: format!("elbow {}", if elbow_sine <= 0.0 { "up" } else { "down" }),
    }
}

fn map_workspace(rig: &Rig, own: &Arm, answer: &mut Answer) -> Vec<Vec<f64>> {
    let [turret, shoulder, forearm] =
        own.axes.map(|axis| rig.axes[axis].travel.unwrap_or_default());
    let counts_rad = own.axes.map(|axis| rig.axes[axis].per_count.abs());
    let allowed =
        |[shoulder, elbow]: &[f64; 2]| (forearm[0]..=forearm[1]).contains(&(shoulder + elbow));
    let at_elbow =
        |elbow: f64| across(shoulder, GRID).map(move |shoulder| [shoulder, elbow]).filter(allowed);
    let poses: Vec<_> = across(own.elbow_rad, GRID).flat_map(at_elbow).collect();
    let tool_m =
        |turret: f64, [shoulder, elbow]: [f64; 2]| own.arm.forward([turret, shoulder, elbow]);
    let side =
        poses.iter().map(|pose| tool_m(0.0, *pose)).map(|[out_m, _, up_m]| mm([out_m, up_m]));
    answer.figures.push(
        to_scale("From the side", "distance from the turret's axis (mm)", "z (mm)").with(
            "reachable",
            Stroke::Region,
            side,
        ),
    );

    let error_m = |[shoulder, elbow]: [f64; 2]| {
        own.arm.position_error([0.0, shoulder, elbow], counts_rad).distance_m
    };
    let mut map =
        Figure::new("Position error from one count of each encoder", "θ2 (deg)", "error (mm)");
    for elbow in across(own.elbow_rad, ERROR_LINES - 1) {
        let points: Vec<_> =
            at_elbow(elbow).map(|pose| (pose[0].to_degrees(), error_m(pose) * 1e3)).collect();
        let stroke = if points.len() > 2 { Stroke::Line } else { Stroke::Marks };
        map = map.with(&format!("θ3 = {:.0}°", elbow.to_degrees()), stroke, points);
    }
    answer.figures.push(map);
    let errors_m = span(poses.iter().copied().map(error_m));
    answer.lines.push(format!(
        "One count of each encoder moves the tool by {:.3} to {:.3} mm.",
        errors_m[0] * 1e3,
        errors_m[1] * 1e3
    ));
    answer.json["resolution_error_m"] = json!(errors_m);
    across(turret, GRID)
        .flat_map(|turret| poses.iter().map(move |pose| tool_m(turret, *pose).to_vec()))
        .collect()
}
