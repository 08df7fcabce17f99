//! The mechanisms that carry a tool about: one trait, and one file for each.
//!
//! Positions are in the order of the mechanism's axes, and errors are sentences with their figures.

mod answer;
mod arm;
mod chain;
mod five_bar;
mod numbers;
mod pictures;
pub mod planar;
mod scene;
pub mod trajectory;

pub use answer::{Answer, Solution, Solutions, convert, listed};
pub use numbers::{array, span, text, unwrapped};
pub use scene::Scene;
use twinbench_files::quantity::Motion;
use twinbench_files::rig::mechanism::Kind;
use twinbench_files::rig::{Axis, Rig};
use twinbench_files::units::Quantity;
use twinbench_mechanics::chain::{Pose, Target};
use twinbench_mechanics::path::quintic;
use twinbench_results::Figure;

/// The rig's mechanism, if it carries a tool about. This is the runner's list of mechanisms.
pub fn of(rig: &Rig) -> Option<&dyn Machine> {
    match rig.mechanism.as_ref()?.as_kind() {
        Kind::ParallelogramArm(own) => Some(own),
        Kind::RedundantPlanar(own) => Some(own),
        Kind::FiveBar(own) => Some(own),
        Kind::SerialChain(own) => Some(own),
        Kind::BudRoller(_) | Kind::Dynamometer(_) => None,
    }
}

/// A kind of mechanism. What bears on safety or on a result has no default.
pub trait Machine {
    /// Its axes' places in the rig.
    fn axes(&self) -> &[usize];

    fn coordinates(&self) -> Coordinates;

    /// Whether its joints are tied together, so that whatever holds one back strains them all.
    fn is_closed_chain(&self) -> bool;

    /// Whether it may sag to where it locks while its motors are off.
    fn locks_when_let_go(&self) -> bool;

    /// Where the tool is, unless the mechanism cannot be assembled there.
    fn find_tool(&self, positions: &[f64]) -> Option<Pose>;

    /// The positions at `goal` that are nearest to `near`. A refusal may speak of the whole `path`.
    fn solve(&self, goal: &Goal, near: &[f64], path: &[Goal]) -> Result<Vec<f64>, String>;

    /// Checks the limits that lie between its joints, beyond each axis's own travel.
    fn check_joints(&self, poses: &[Vec<f64>]) -> Result<(), String>;

    /// Checks that it can stand there, clear of its singularities.
    fn check_pose(&self, rig: &Rig, positions: &[f64]) -> Result<(), String>;

    /// How far it is from a singularity that it may stand at, but that a path must not pass.
    fn passing_measure(&self, positions: &[f64], with_rotation: bool) -> Option<f64>;

    /// A move from rest to rest. A straight one at `share` of the speed limits takes `straight_s`.
    fn route<'a>(
        &'a self,
        rig: &Rig,
        ends: [&'a [f64]; 2],
        straight_s: f64,
        share: f64,
    ) -> Result<Route<'a>, String>;

    /// Whether the rig file says enough for [`Machine::loads`].
    fn has_masses(&self) -> bool;

    /// What its nominal masses put on each axis at these positions, speeds and accelerations.
    fn loads(&self, state: [&[f64]; 3]) -> Result<Vec<f64>, String>;

    /// Every way that it can be assembled at these positions.
    fn forward(&self, positions: &[f64]) -> Result<Vec<Solution>, String>;

    /// Every way that it can reach a goal.
    fn inverse(&self, rig: &Rig, goal: Goal) -> Result<Solutions, String>;

    /// Points that the tool can reach. Its pictures and remarks go into `answer`.
    fn workspace(&self, rig: &Rig, answer: &mut Answer) -> Result<Vec<Vec<f64>>, String>;

    /// How it stands. `load_n` gives a gauge's reading, or NaN.
    fn draw(&self, positions: &[f64], load_n: &dyn Fn(usize) -> f64) -> Option<Scene>;

    /// The joints as its users count them, where those are not its motors' positions.
    fn joints_at(&self, positions: &[f64]) -> Vec<f64> {
        positions.to_vec()
    }

    /// The inverse of [`Machine::joints_at`].
    fn positions_at(&self, joints: &[f64]) -> Vec<f64> {
        joints.to_vec()
    }

    /// Its answer to `kinematics forces`, if that is more than what holds its weight.
    fn own_forces(&self, _rig: &Rig, _values: &[Quantity]) -> Option<Result<Answer, String>> {
        None
    }

    /// Pictures of a path through these positions.
    fn path_figures(&self, _path: &[Vec<f64>]) -> Vec<Figure> {
        Vec::new()
    }

    /// What there is to say of a path of this length in joint space.
    fn path_remark(&self, _joint_length: f64) -> Option<String> {
        None
    }

    /// Where the tool is. It is NaN where the mechanism cannot be assembled.
    fn tool(&self, positions: &[f64]) -> Pose {
        self.find_tool(positions).unwrap_or_else(|| Pose::new([f64::NAN; 3], [0.0; 3]))
    }

    /// The tool's place, in its [`Coordinates`].
    fn place(&self, positions: &[f64]) -> Vec<f64> {
        let pose = self.tool(positions);
        let [x, y, z] = pose.position_m;
        match self.coordinates() {
            Coordinates::Plane => vec![x, y],
            Coordinates::PlaneAndAngle => vec![x, y, pose.rotation.roll_pitch_yaw_rad()[2]],
            Coordinates::Space | Coordinates::SpaceAndOrientation => vec![x, y, z],
        }
    }
}

/// What a goal for the tool may say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coordinates {
    Plane,
    PlaneAndAngle,
    Space,
    SpaceAndOrientation,
}

impl Coordinates {
    pub fn is_flat(self) -> bool {
        matches!(self, Self::Plane | Self::PlaneAndAngle)
    }
}

/// Where the tool should be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Goal {
    pub point_m: [f64; 3],
    /// Roll, pitch and yaw. A planar endplate takes the yaw, and a chain is free without it.
    pub orientation_rad: Option<[f64; 3]>,
}

impl Goal {
    pub fn target(&self) -> Target {
        self.orientation_rad.map_or(Target::Position(self.point_m), |angles| {
            Target::Pose(Pose::new(self.point_m, angles))
        })
    }
}

/// The positions at each time from the start of a move.
type Course<'a> = dyn Fn(f64) -> Result<Vec<f64>, String> + 'a;

/// A move from rest to rest.
pub struct Route<'a> {
    duration_s: f64,
    at: Box<Course<'a>>,
}

impl<'a> Route<'a> {
    /// A line in joint space. Where the limits are convex in the axes, it is safe if its ends are.
    fn straight([from, to]: [&'a [f64]; 2], duration_s: f64) -> Self {
        let at = move |time_s| Ok(numbers::blend(from, to, quintic(time_s / duration_s)));
        Self { duration_s, at: Box::new(at) }
    }
}

const CANNOT_TURN: &str = "this mechanism cannot turn its tool that way";

/// As [`of`], with the reason if there is none.
pub fn with_tool(rig: &Rig) -> Result<&dyn Machine, String> {
    of(rig).ok_or("the rig has no mechanism that moves a tool".to_owned())
}

/// The machine that has exactly these axes.
fn made_of<'a>(rig: &'a Rig, axes: &[usize]) -> Option<&'a dyn Machine> {
    of(rig).filter(|machine| machine.axes() == axes)
}

/// The axes that carry a tool together with `axis`, from the base outwards, or that axis alone.
pub fn linked_axes(rig: &Rig, axis: usize) -> Vec<usize> {
    let linked = of(rig).map(Machine::axes).filter(|axes| axes.contains(&axis));
    linked.map_or(vec![axis], <[usize]>::to_vec)
}

/// Where an axis waits: parked, or else in mid-travel.
pub fn resting(axis: &Axis) -> f64 {
    axis.parked.or(axis.travel.map(|[low, high]| (low + high) / 2.0)).unwrap_or(0.0)
}

pub fn at_rest(rig: &Rig, axes: &[usize]) -> Vec<f64> {
    axes.iter().map(|axis| resting(&rig.axes[*axis])).collect()
}

/// The positions of [`linked_axes`] while `axis` is tested alone.
pub fn stance(rig: &Rig, axis: usize, position: f64) -> Vec<f64> {
    linked_axes(rig, axis)
        .into_iter()
        .map(|own| if own == axis { position } else { resting(&rig.axes[own]) })
        .collect()
}

fn check_within(
    what: &str,
    motion: Motion,
    needed: [f64; 2],
    allowed: [f64; 2],
) -> Result<(), String> {
    if allowed[0] <= needed[0] && needed[1] <= allowed[1] {
        return Ok(());
    }
    let [low, high] = needed.map(|at| motion.show(at));
    let [least, most] = allowed.map(|at| motion.show(at));
    let range = if low == high { low } else { format!("{low} to {high}") };
    Err(format!("{what} would need {range}, and its travel is {least} to {most}"))
}

/// Checks poses against each axis's travel, and the limits between the joints.
pub fn check_travel(rig: &Rig, axes: &[usize], poses: &[Vec<f64>]) -> Result<(), String> {
    for (place, axis) in axes.iter().map(|axis| &rig.axes[*axis]).enumerate() {
        if let Some(travel) = axis.travel {
            let needed = span(poses.iter().map(|pose| pose[place]));
            check_within(&format!("`{}`", axis.name), axis.motion, needed, travel)?;
        }
    }
    made_of(rig, axes).map_or(Ok(()), |machine| machine.check_joints(poses))
}

/// Checks the travel, and that the mechanism can stand there, clear of its singularities.
pub fn check_poses(rig: &Rig, axes: &[usize], poses: &[Vec<f64>]) -> Result<(), String> {
    check_travel(rig, axes, poses)?;
    let Some(machine) = made_of(rig, axes) else { return Ok(()) };
    poses.iter().try_for_each(|pose| machine.check_pose(rig, pose))
}

/// The positions at each goal. Each is the solution nearest to the one before, starting from rest.
pub fn reach(rig: &Rig, goals: &[Goal]) -> Result<Vec<Vec<f64>>, String> {
    let machine = with_tool(rig)?;
    if machine.coordinates().is_flat() && goals.iter().any(|goal| goal.point_m[2] != 0.0) {
        return Err("this mechanism stays in the plane z = 0".to_owned());
    }
    let rest = at_rest(rig, machine.axes());
    let mut poses: Vec<Vec<f64>> = Vec::with_capacity(goals.len());
    for goal in goals {
        poses.push(machine.solve(goal, poses.last().unwrap_or(&rest), goals)?);
    }
    Ok(poses)
}

/// What the mechanism's nominal masses put on each axis in this motion. Without masses it is zero.
pub fn loads(rig: &Rig, axes: &[usize], state: [&[f64]; 3]) -> Vec<f64> {
    let found = made_of(rig, axes).and_then(|machine| machine.loads(state).ok());
    found.unwrap_or_else(|| vec![0.0; axes.len()])
}
