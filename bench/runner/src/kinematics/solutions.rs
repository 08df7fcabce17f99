//! Every geometric solution, forwards and backwards, with what is wrong with each.

use serde_json::{Value, json};
use twinbench_files::quantity::Motion;
use twinbench_files::rig::{Mechanism, Rig, mechanism};
use twinbench_mechanics::arm::motors_from_joints;
use twinbench_mechanics::five_bar::{Posture, Side};

use super::{Answer, joints_of, motions};
use crate::machine::{self, CHAIN_MARGIN, Goal, array, text};

/// A sine, or a like measure, below which a solution is flagged.
const SINGULAR: f64 = 1e-3;

struct Solution {
    positions: Vec<f64>,
    position: Vec<f64>,
    singular: bool,
    /// Further keys, and the same in words.
    extra: Value,
    remark: String,
}

/// The tool's coordinates: x, y and z; x and y for the five-bar; x, y and φ for the planar mechanism.
pub fn position(mechanism: &Mechanism, positions: &[f64]) -> Vec<f64> {
    let pose = machine::tool(mechanism, positions);
    let [x, y, z] = pose.position_m;
    match mechanism {
        Mechanism::FiveBar(_) => vec![x, y],
        Mechanism::RedundantPlanar(_) => vec![x, y, pose.rotation.roll_pitch_yaw_rad()[2]],
        _ => vec![x, y, z],
    }
}

fn listed(motions: impl IntoIterator<Item = Motion>, values: &[f64]) -> String {
    let show = |(motion, value): (Motion, &f64)| match motion {
        Motion::Turns => format!("{:.3}°", (value.to_degrees() * 1e3).round() / 1e3 + 0.0),
        Motion::Slides => format!("{:.3} mm", (value * 1e6).round() / 1e3 + 0.0),
    };
    format!("({})", motions.into_iter().zip(values).map(show).collect::<Vec<_>>().join(", "))
}

fn sentence(
    motions: &[Motion],
    mechanism: &Mechanism,
    positions: &[f64],
    position: &[f64],
) -> String {
    let last = if matches!(mechanism, Mechanism::RedundantPlanar(_)) {
        Motion::Turns
    } else {
        Motion::Slides
    };
    let joints = listed(motions.iter().copied(), &joints_of(mechanism, positions));
    format!("joints {joints}, tool {}", listed([Motion::Slides, Motion::Slides, last], position))
}

pub fn describe(motions: &[Motion], mechanism: &Mechanism, positions: &[f64]) -> String {
    sentence(motions, mechanism, positions, &position(mechanism, positions))
}

fn side(side: Side) -> &'static str {
    if side == Side::Left { "left" } else { "right" }
}

fn from_posture(own: &mechanism::FiveBar, posture: &Posture) -> Solution {
    let (assembly, working) = (side(posture.assembly), posture.working.map(side));
    let least = posture
        .inverse_measures
        .iter()
        .fold(posture.forward_measure.abs(), |least, measure| least.min(measure.abs()));
    let other = if posture.assembly == own.assembly { "" } else { ", which is not the rig's" };
    Solution {
        positions: posture.angles_rad.to_vec(),
        position: posture.tool_m.to_vec(),
        singular: least < SINGULAR,
        extra: json!({ "assembly": assembly, "working": working, "in_rig_assembly": other.is_empty(), "forward_measure": posture.forward_measure, "inverse_measures": posture.inverse_measures }),
        remark: format!("elbows {} and {}, assembly {assembly}{other}", working[0], working[1]),
    }
}

/// The one solution of a mechanism whose tool follows from its joints.
fn only(mechanism: &Mechanism, positions: &[f64]) -> Result<Solution, String> {
    let (singular, extra, remark) = match mechanism {
        Mechanism::ParallelogramArm(own) => {
            let [x, y, _] = machine::tool(mechanism, positions).position_m;
            let elbow_sine = libm::sin(positions[2] - positions[1]);
            let singular =
                elbow_sine.abs().min(libm::hypot(x, y) / own.arm.reach_m()[1]) < SINGULAR;
            (
                singular,
                json!({ "motors": positions }),
                format!("elbow {}", if elbow_sine <= 0.0 { "up" } else { "down" }),
            )
        }
        Mechanism::RedundantPlanar(own) => {
            let fit = own.planar.pose(array(positions)).map_err(text)?;
            mechanism::Planar::check_misfit(fit.misfit_m)?;
            let singular = own.planar.singularity_measure(fit.pose).map_err(text)?.abs() < SINGULAR;
            (
                singular,
                json!({ "misfit_m": fit.misfit_m }),
                format!("the rods misfit by {:.3} mm", fit.misfit_m * 1e3),
            )
        }
        Mechanism::SerialChain(own) => {
            let rotation = own.chain.forward(positions).map_err(text)?.rotation;
            let angles_rad = rotation.roll_pitch_yaw_rad();
            let singular =
                own.chain.singularity_measure(positions, positions.len() > 3).map_err(text)?
                    < CHAIN_MARGIN;
            let remark = format!("roll, pitch and yaw {}", listed([Motion::Turns; 3], &angles_rad));
            (singular, json!({ "orientation": angles_rad, "rotation": rotation.rows() }), remark)
        }
        _ => return Err("this mechanism has no single solution".to_owned()),
    };
    Ok(Solution {
        positions: positions.to_vec(),
        position: position(mechanism, positions),
        singular,
        extra,
        remark,
    })
}

fn gather(rig: &Rig, mechanism: &Mechanism, solutions: Vec<Solution>) -> Answer {
    let (motions, mut answer, mut listed) =
        (motions(rig, mechanism), Answer::default(), Vec::new());
    for Solution { positions, position, singular, mut extra, remark } in solutions {
        let beyond =
            machine::check_travel(rig, mechanism.axes(), std::slice::from_ref(&positions)).err();
        let flags = singular
            .then(|| "singular".to_owned())
            .into_iter()
            .chain(beyond.as_ref().map(|reason| format!("outside the limits: {reason}")));
        let parts =
            [sentence(&motions, mechanism, &positions, &position), remark].into_iter().chain(flags);
        answer.lines.push(parts.collect::<Vec<_>>().join("; "));
        (extra["joints"], extra["position"]) =
            (json!(joints_of(mechanism, &positions)), json!(position));
        (extra["singular"], extra["within_limits"]) = (json!(singular), json!(beyond.is_none()));
        listed.push(extra);
    }
    answer.json = json!({ "solutions": listed });
    answer
}

pub fn forward(rig: &Rig, mechanism: &Mechanism, positions: &[f64]) -> Result<Answer, String> {
    let solutions = match mechanism {
        Mechanism::FiveBar(own) => {
            let solve = |side| {
                own.bars
                    .forward(array(positions), side)
                    .map(|posture| from_posture(own, &posture))
                    .map_err(text)
            };
            Side::BOTH.into_iter().map(solve).collect::<Result<_, _>>()?
        }
        _ => vec![only(mechanism, positions)?],
    };
    Ok(gather(rig, mechanism, solutions))
}

pub fn inverse(rig: &Rig, mechanism: &Mechanism, goal: Goal) -> Result<Answer, String> {
    let [x, y, _] = goal.point_m;
    let mut is_complete = true;
    let solutions = match mechanism {
        Mechanism::FiveBar(own) => own
            .bars
            .solutions([x, y])
            .map_err(text)?
            .iter()
            .map(|posture| from_posture(own, posture))
            .collect(),
        Mechanism::ParallelogramArm(own) => {
            let found =
                own.arm.solutions(goal.point_m).map_err(|_| machine::out_of_reach(own, &[goal]))?;
            let solve = |found: &twinbench_mechanics::arm::Solution| {
                let solution = only(mechanism, &motors_from_joints(found.joints_rad))?;
                let remark = format!(
                    "elbow {}{}",
                    if found.elbow_up { "up" } else { "down" },
                    if found.reversed { ", reaching back" } else { "" }
                );
                Ok(Solution { remark, singular: solution.singular || found.singular, ..solution })
            };
            found.iter().map(solve).collect::<Result<_, String>>()?
        }
        Mechanism::SerialChain(own) => {
            let all = own.chain.solutions(&goal.target()).filter(|all| !all.is_empty());
            is_complete = all.is_some();
            let all = all.map_or_else(|| machine::reach(rig, &[goal]), Ok)?;
            all.iter().map(|positions| only(mechanism, positions)).collect::<Result<_, _>>()?
        }
        _ => vec![only(mechanism, &machine::reach(rig, &[goal])?[0])?],
    };
    let mut answer = gather(rig, mechanism, solutions);
    answer.json["complete"] = is_complete.into();
    if !is_complete {
        answer.lines.push("Of endlessly many solutions, this is the nearest to rest.".to_owned());
    }
    if let Mechanism::FiveBar(own) = mechanism {
        let status = match own.bars.status([x, y], own.assembly, None) {
            twinbench_mechanics::five_bar::Status::Valid => "valid",
            twinbench_mechanics::five_bar::Status::BeyondLimits => "beyond the joint limits",
            _ => "unreachable in this assembly mode",
        };
        answer.json["status"] = status.into();
        answer.lines.push(format!("As an end point it is {status}."));
    }
    Ok(answer)
}
