//! The five-bar: two driven bars and two distal ones, in one assembly mode.

mod pictures;

use serde_json::json;
use twinbench_files::rig::Rig;
use twinbench_files::rig::mechanism::FiveBar;
use twinbench_mechanics::chain::Pose;
use twinbench_mechanics::five_bar::{self, Posture, Side, Status};
use twinbench_results::{Figure, significant};

use super::answer::SINGULAR;
use super::pictures::across;
use super::trajectory::{LONGEST_MOVE_S, SHORTEST_MOVE_S};
use super::{
    Answer, CANNOT_TURN, Coordinates, Goal, Machine, Route, Scene, Solution, Solutions, array,
    text, unwrapped,
};

/// The workspace's extent is found on a grid of this many steps a side.
const EXTENT_STEPS: u32 = 400;

impl Machine for FiveBar {
    fn axes(&self) -> &[usize] {
        &self.axes
    }

    fn coordinates(&self) -> Coordinates {
        Coordinates::Plane
    }

    fn is_closed_chain(&self) -> bool {
        true
    }

    fn locks_when_let_go(&self) -> bool {
        self.gravity_m_s2 != [0.0; 2]
    }

    fn find_tool(&self, positions: &[f64]) -> Option<Pose> {
        let [x, y] = self.bars.forward(array(positions), self.assembly).ok()?.tool_m;
        Some(Pose::new([x, y, 0.0], [0.0; 3]))
    }

    fn solve(&self, goal: &Goal, near: &[f64], _: &[Goal]) -> Result<Vec<f64>, String> {
        if goal.orientation_rad.is_some() {
            return Err(CANNOT_TURN.to_owned());
        }
        Ok(nearest_posture(self, array(&goal.point_m), array(near))?.to_vec())
    }

    fn check_joints(&self, _: &[Vec<f64>]) -> Result<(), String> {
        Ok(())
    }

    fn check_pose(&self, _: &Rig, positions: &[f64]) -> Result<(), String> {
        check_posture(self, array(positions))
    }

    fn passing_measure(&self, _: &[f64], _: bool) -> Option<f64> {
        None
    }

    fn route<'a>(
        &'a self,
        rig: &Rig,
        ends: [&'a [f64]; 2],
        _: f64,
        share: f64,
    ) -> Result<Route<'a>, String> {
        let path = plan_move(rig, self, ends, share)?;
        let stretch = (SHORTEST_MOVE_S / path.duration_s()).max(1.0);
        let duration_s = (stretch * path.duration_s()).min(LONGEST_MOVE_S);
        let at = move |time_s| Ok(path.at(time_s / duration_s * path.duration_s()).to_vec());
        Ok(Route { duration_s, at: Box::new(at) })
    }

    fn has_masses(&self) -> bool {
        true
    }

    fn loads(&self, state: [&[f64]; 3]) -> Result<Vec<f64>, String> {
        let [positions, speeds, accelerations] = state.map(array);
        let torques_nm = self.dynamics.torques(positions, speeds, accelerations, self.assembly);
        torques_nm.map(Vec::from).map_err(text)
    }

    fn forward(&self, positions: &[f64]) -> Result<Vec<Solution>, String> {
        let assemble = |side| {
            let posture = self.bars.forward(array(positions), side).map_err(text)?;
            Ok(solution(self, &posture))
        };
        Side::BOTH.into_iter().map(assemble).collect()
    }

    fn inverse(&self, _: &Rig, goal: Goal) -> Result<Solutions, String> {
        let point_m = array(&goal.point_m);
        let postures = self.bars.solutions(point_m).map_err(text)?;
        let status = match self.bars.status(point_m, self.assembly, None) {
            Status::Valid => "valid",
            Status::BeyondLimits => "beyond the joint limits",
            _ => "unreachable in this assembly mode",
        };
        let found = postures.iter().map(|posture| solution(self, posture)).collect();
        Ok(Solutions { found, is_complete: true, status: Some(status) })
    }

    fn workspace(&self, _: &Rig, answer: &mut Answer) -> Result<Vec<Vec<f64>>, String> {
        answer.figures.extend(self.path_figures(&[]));
        let [low, high] = self.bars.bounds_m();
        let along = |k: usize| across([low[k], high[k]], EXTENT_STEPS);
        let grid = along(0).flat_map(|x| along(1).map(move |y| [x, y]));
        let is_valid =
            |at_m: &[f64; 2]| self.bars.status(*at_m, self.assembly, None) == Status::Valid;
        Ok(grid.filter(is_valid).map(Vec::from).collect())
    }

    fn draw(&self, positions: &[f64], _: &dyn Fn(usize) -> f64) -> Option<Scene> {
        let at = self.bars.forward(array(positions), self.assembly).ok()?;
        let [first, second] = self.bars.supports_m();
        let mut scene = Scene::default();
        scene.add_bars(&[first, at.elbows_m[0], at.tool_m, at.elbows_m[1], second]);
        scene.add_guide(&[first, second]);
        scene.note_tool(&at.tool_m);
        Some(scene)
    }

    fn path_figures(&self, path: &[Vec<f64>]) -> Vec<Figure> {
        pictures::spaces(self, path).into()
    }

    fn path_remark(&self, joint_length: f64) -> Option<String> {
        Some(format!("It is {}° long in joint space.", significant(joint_length.to_degrees(), 4)))
    }
}

fn check_posture(own: &FiveBar, angles_rad: [f64; 2]) -> Result<(), String> {
    let posture = own.bars.forward(angles_rad, own.assembly).map_err(text)?;
    let [first, second] = posture.inverse_measures.map(f64::abs);
    let measures = [
        ("forward", posture.forward_measure.abs(), own.search.forward_margin),
        ("inverse", first.min(second), own.search.inverse_margin),
    ];
    // A planned path may touch its margin.
    measures.into_iter().find(|(_, measure, margin)| *measure < 0.999 * margin).map_or(Ok(()), |(kind, measure, margin)| {
        let ([a, b], [measure, margin]) = (angles_rad.map(f64::to_degrees), [measure, margin].map(|sine| libm::asin(sine).to_degrees()));
        Err(format!("at ({a:.1}°, {b:.1}°) it comes within {measure:.1}° of a {kind} singularity, and the margin is {margin:.1}°"))
    })
}

/// The angles at a point in the rig's assembly mode. It keeps the working mode if that can reach it.
fn nearest_posture(
    own: &FiveBar,
    point_m: [f64; 2],
    near_rad: [f64; 2],
) -> Result<[f64; 2], String> {
    let working = own.bars.forward(near_rad, own.assembly).map(|posture| posture.working).ok();
    let near = |posture: &five_bar::Posture| {
        let turned = [0, 1].map(|joint| unwrapped(posture.angles_rad[joint], near_rad[joint]));
        if own.bars.check_limits(turned).is_ok() { turned } else { posture.angles_rad }
    };
    let rank = |posture: &five_bar::Posture| {
        let [a, b] = near(posture);
        let is_allowed = own.bars.check_limits([a, b]).is_ok();
        (
            !is_allowed,
            Some(posture.working) != working,
            (1e6 * libm::hypot(a - near_rad[0], b - near_rad[1])) as u64,
        )
    };
    let postures = own.bars.solutions(point_m).map_err(text)?;
    let best = postures
        .iter()
        .filter(|posture| posture.assembly == own.assembly)
        .min_by_key(|posture| rank(posture));
    let [x, y] = point_m.map(|m| m * 1e3);
    best.map(near)
        .ok_or(format!("({x:.1}, {y:.1}) mm can be reached only in the other assembly mode"))
}

/// The quickest smooth move of a five-bar that keeps its margins, at a share of its speed limits.
fn plan_move(
    rig: &Rig,
    own: &FiveBar,
    [from, to]: [&[f64]; 2],
    share: f64,
) -> Result<five_bar::TimedPath, String> {
    let axes = own.axes.map(|axis| &rig.axes[axis]);
    let speeds = axes.map(|axis| share * axis.max_speed);
    let torques_nm = [0, 1].map(|joint| {
        let spare_nm = |motor: twinbench_files::rig::Motor| {
            let by_voltage_a = (axes[joint].max_voltage_v - motor.torque_constant * speeds[joint])
                / motor.resistance_ohm;
            motor.torque_constant
                * (axes[joint].continuous_current_a.min(by_voltage_a)
                    - motor.current_a(0.0, speeds[joint], 0.0))
        };
        axes[joint].motor.map_or(1e9, spare_nm)
    });
    if torques_nm.iter().any(|torque_nm| *torque_nm <= 0.0) {
        return Err(
            "at its speed limit a motor has no torque to spare; lower `limits.speed`".to_owned()
        );
    }
    let route = own.bars.route(array(from), array(to), own.assembly, &own.search).map_err(text)?;
    route
        .smooth()
        .timed(&own.driven_dynamics, &five_bar::Limits::new(speeds, torques_nm))
        .map_err(text)
}

fn side(side: Side) -> &'static str {
    if side == Side::Left { "left" } else { "right" }
}

fn solution(own: &FiveBar, posture: &Posture) -> Solution {
    let (assembly, working) = (side(posture.assembly), posture.working.map(side));
    let least = posture
        .inverse_measures
        .iter()
        .fold(posture.forward_measure.abs(), |least, measure| least.min(measure.abs()));
    let other = if posture.assembly == own.assembly { "" } else { ", which is not the rig's" };
    Solution {
        positions: posture.angles_rad.to_vec(),
        place: posture.tool_m.to_vec(),
        singular: least < SINGULAR,
        extra: json!({ "assembly": assembly, "working": working, "in_rig_assembly": other.is_empty(), "forward_measure": posture.forward_measure, "inverse_measures": posture.inverse_measures }),
        remark: format!("elbows {} and {}, assembly {assembly}{other}", working[0], working[1]),
    }
}
