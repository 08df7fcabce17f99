//! What every kind of mechanism is asked: where its tool is, how to reach a goal, and what that takes.
//!
//! Positions are in the order of the mechanism's axes, and errors are sentences with their figures.

use std::f64::consts::TAU;

use twinbench_files::quantity::Motion;
use twinbench_files::rig::mechanism::{Arm, FiveBar};
use twinbench_files::rig::{Axis, Mechanism, Rig};
use twinbench_files::units::STANDARD_GRAVITY_M_S2;
use twinbench_mechanics::arm::{joints_from_motors, motors_from_joints};
use twinbench_mechanics::chain::{Pose, Target};
use twinbench_mechanics::{five_bar, planar};

/// A planar mechanism this near a singularity needs rod forces of many times its load.
const PLANAR_MARGIN: f64 = 0.1;
/// Below this least singular value, a chain's joints move a thousand times as far as its tool.
pub const CHAIN_MARGIN: f64 = 1e-3;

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

/// The movers would stand the same for the mirrored pose, and the endplate cannot cross the guide.
pub fn check_above_guide(own: &planar::Planar, pose: planar::Pose) -> Result<(), String> {
    let [lowest_mm, _] = span(own.pins_m(pose).into_iter().map(|[_, y]| y * 1e3));
    if lowest_mm > 0.0 {
        return Ok(());
    }
    Err(format!("a pin would be at y = {lowest_mm:.1} mm, and must stay above the guide at y = 0"))
}

/// The mechanism, if it carries a tool about.
pub fn with_tool(rig: &Rig) -> Result<&Mechanism, String> {
    let moving =
        rig.mechanism.as_ref().filter(|mechanism| !matches!(mechanism, Mechanism::BudRoller(_)));
    moving.ok_or("the rig has no mechanism that moves a tool".to_owned())
}

/// The axes that share a mechanism with `axis`, from the base outwards, or that axis alone.
pub fn linked_axes(rig: &Rig, axis: usize) -> Vec<usize> {
    let linked = rig.mechanism.as_ref().map(Mechanism::axes).filter(|axes| axes.contains(&axis));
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

pub fn array<const N: usize>(values: &[f64]) -> [f64; N] {
    std::array::from_fn(|place| values[place])
}

pub fn span(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], value| {
        [low.min(value), high.max(value)]
    })
}

/// The form of an angle that is nearest to `near_rad`.
pub fn unwrapped(angle_rad: f64, near_rad: f64) -> f64 {
    angle_rad + TAU * ((near_rad - angle_rad) / TAU).round()
}

pub fn text(error: impl ToString) -> String {
    error.to_string()
}

/// Checks poses against each axis's travel, and the arm's elbow.
pub fn check_travel(rig: &Rig, axes: &[usize], poses: &[Vec<f64>]) -> Result<(), String> {
    let within = |what: &str, motion: Motion, needed: [f64; 2], allowed: [f64; 2]| {
        let ([low, high], [least, most]) =
            (needed.map(|at| motion.show(at)), allowed.map(|at| motion.show(at)));
        let range = if low == high { low } else { format!("{low} to {high}") };
        let fits = allowed[0] <= needed[0] && needed[1] <= allowed[1];
        if fits {
            Ok(())
        } else {
            Err(format!("{what} would need {range}, and its travel is {least} to {most}"))
        }
    };
    for (place, axis) in axes.iter().map(|axis| &rig.axes[*axis]).enumerate() {
        let needed = span(poses.iter().map(|pose| pose[place]));
        axis.travel.map_or(Ok(()), |travel| {
            within(&format!("`{}`", axis.name), axis.motion, needed, travel)
        })?;
    }
    match rig.mechanism.as_ref().filter(|mechanism| mechanism.axes() == axes) {
        Some(Mechanism::ParallelogramArm(arm)) => within(
            "the elbow",
            Motion::Turns,
            span(poses.iter().map(|pose| pose[2] - pose[1])),
            arm.elbow_rad,
        ),
        _ => Ok(()),
    }
}

/// Checks the travel, and that a closed chain can stand there, clear of its singularities.
pub fn check_poses(rig: &Rig, axes: &[usize], poses: &[Vec<f64>]) -> Result<(), String> {
    check_travel(rig, axes, poses)?;
    match rig.mechanism.as_ref().filter(|mechanism| mechanism.axes() == axes) {
        Some(Mechanism::FiveBar(own)) => poses.iter().try_for_each(|pose| check_posture(own, array(pose))),
        Some(Mechanism::RedundantPlanar(own)) => poses.iter().try_for_each(|movers_m| {
            let fit = own.planar.pose(array(movers_m)).map_err(text)?;
            let measure = own.planar.singularity_measure(fit.pose).map_err(text)?.abs();
            if fit.misfit_m > rig.axes[axes[0]].max_following_error / 100.0 {
                Err("a mover cannot move alone, as the four are tied by their rods".to_owned())
            } else if measure < PLANAR_MARGIN {
                Err(format!("it comes too near a singularity: the measure is {measure:.3}, and {PLANAR_MARGIN} is the least"))
            } else {
                Ok(())
            }
        }),
        _ => Ok(()),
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

/// Where the tool is. It is NaN where the mechanism cannot be assembled.
pub fn tool(mechanism: &Mechanism, positions: &[f64]) -> Pose {
    let flat = |[x, y]: [f64; 2], yaw| Pose::new([x, y, 0.0], [0.0, 0.0, yaw]);
    let found = match mechanism {
        Mechanism::ParallelogramArm(own) => Some(Pose::new(
            own.arm.forward(joints_from_motors(array(positions))),
            [0.0, 0.0, positions[0]],
        )),
        Mechanism::RedundantPlanar(own) => own
            .planar
            .pose(array(positions))
            .ok()
            .map(|fit| flat(fit.pose.position_m, fit.pose.angle_rad)),
        Mechanism::FiveBar(own) => {
            own.bars.forward(array(positions), own.assembly).ok().map(|at| flat(at.tool_m, 0.0))
        }
        Mechanism::SerialChain(own) => own.chain.forward(positions).ok(),
        _ => None,
    };
    found.unwrap_or_else(|| Pose::new([f64::NAN; 3], [0.0; 3]))
}

/// The positions at each goal. Each is the solution nearest to the one before, starting from rest.
pub fn reach(rig: &Rig, goals: &[Goal]) -> Result<Vec<Vec<f64>>, String> {
    let mechanism = with_tool(rig)?;
    let is_flat = matches!(mechanism, Mechanism::RedundantPlanar(_) | Mechanism::FiveBar(_));
    if is_flat && goals.iter().any(|goal| goal.point_m[2] != 0.0) {
        return Err("this mechanism stays in the plane z = 0".to_owned());
    }
    let mut last = at_rest(rig, mechanism.axes());
    let mut solve = |goal: &Goal| {
        let [x, y, _] = goal.point_m;
        last = match (mechanism, goal.orientation_rad) {
            (Mechanism::ParallelogramArm(own), None) => {
                let [turret, shoulder, forearm] = motors_from_joints(
                    own.arm.inverse(goal.point_m).map_err(|_| out_of_reach(own, goals))?,
                );
                vec![unwrapped(turret, last[0]), shoulder, forearm]
            }
            (Mechanism::RedundantPlanar(own), None | Some([0.0, 0.0, _])) => {
                let pose = planar::Pose {
                    position_m: [x, y],
                    angle_rad: goal.orientation_rad.map_or(0.0, |angles| angles[2]),
                };
                check_above_guide(&own.planar, pose)?;
                own.planar.movers_m(pose).map_err(text)?.to_vec()
            }
            (Mechanism::FiveBar(own), None) => nearest_posture(own, [x, y], array(&last))?.to_vec(),
            (Mechanism::SerialChain(own), _) => {
                own.chain.inverse(&goal.target(), &last).map_err(text)?
            }
            _ => return Err("this mechanism cannot turn its tool that way".to_owned()),
        };
        Ok(last.clone())
    };
    goals.iter().map(&mut solve).collect()
}

pub fn out_of_reach(own: &Arm, goals: &[Goal]) -> String {
    let [low, high] = span(goals.iter().map(|goal| own.arm.reach_needed_m(goal.point_m) * 1e3));
    let [least, most] = own.arm.reach_m().map(|reach_m| reach_m * 1e3);
    let gives =
        if high > most { format!("{most:.0} mm") } else { format!("no less than {least:.0} mm") };
    let needs =
        if high - low < 0.5 { format!("{high:.0}") } else { format!("{low:.0} to {high:.0}") };
    format!("out of reach: it needs {needs} mm from the shoulder, and the links give {gives}")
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

/// What the mechanism's nominal masses put on each axis in this motion. Without masses it is zero.
pub fn loads(
    rig: &Rig,
    axes: &[usize],
    [positions, speeds, accelerations]: [&[f64]; 3],
) -> Vec<f64> {
    let found = match rig.mechanism.as_ref().filter(|mechanism| mechanism.axes() == axes) {
        Some(Mechanism::ParallelogramArm(own)) => own.dynamics.map(|dynamics| {
            dynamics.torques(array(positions), array(speeds), array(accelerations)).to_vec()
        }),
        Some(Mechanism::FiveBar(own)) => own
            .dynamics
            .torques(array(positions), array(speeds), array(accelerations), own.assembly)
            .ok()
            .map(Vec::from),
        Some(Mechanism::SerialChain(own)) => own
            .chain
            .gravity_efforts(positions, &own.masses, [0.0, 0.0, -STANDARD_GRAVITY_M_S2])
            .ok(),
        _ => None,
    };
    found.unwrap_or_else(|| vec![0.0; axes.len()])
}

/// The quickest smooth move of a five-bar that keeps its margins, at a share of its speed limits.
pub fn plan_five_bar(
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
