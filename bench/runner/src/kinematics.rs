//! A rig's mechanics without a run.

mod forces;
mod solutions;
mod workspace;

use serde_json::{Value, json};
use twinbench_files::quantity::Motion;
use twinbench_files::rig::{Mechanism, Rig};
use twinbench_files::units::{Quantity, Unit};
use twinbench_mechanics::arm::{joints_from_motors, motors_from_joints};
use twinbench_results::{Figure, Stroke, significant};

use crate::machine::{self, Goal, array};
use crate::pictures;
use crate::trajectory::{FULL_SPEED, KNOT_S, Refusal, Trajectory};

/// What can be asked of a mechanism.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Question {
    /// Where the tool is, at given joint positions.
    Forward,
    /// The joint positions that reach a pose.
    Inverse,
    /// A timed move between two poses.
    Plan,
    /// What the tool can reach.
    Workspace,
    /// The forces in a pose.
    Forces,
}

/// The answer, for machines and for people.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Answer {
    /// In SI.
    pub json: Value,
    /// Lines for a terminal.
    pub lines: Vec<String>,
    /// Pictures, where they help.
    pub figures: Vec<Figure>,
}

/// Answers a question about the rig's mechanism. A refusal gives its reason and its figures.
pub fn answer(rig: &Rig, question: Question, values: &[Quantity]) -> Result<Answer, String> {
    let mechanism = machine::with_tool(rig)?;
    match question {
        Question::Forward => solutions::forward(rig, mechanism, &joints(rig, mechanism, values)?),
        Question::Inverse => solutions::inverse(rig, mechanism, goal(mechanism, values)?),
        Question::Plan => plan(rig, mechanism, values),
        Question::Workspace if values.is_empty() => workspace::draw(rig, mechanism),
        Question::Workspace => Err("`workspace` takes no values".to_owned()),
        Question::Forces => forces::answer(rig, mechanism, values),
    }
}

/// The values in these units, if they fit them one for one.
fn convert(values: &[Quantity], units: &[&str]) -> Option<Vec<f64>> {
    let converted = values
        .iter()
        .zip(units)
        .map(|(value, unit)| value.to(&Unit::si(unit)).filter(|si| si.abs() < 1e9));
    converted.collect::<Option<_>>().filter(|_| values.len() == units.len())
}

fn motions(rig: &Rig, mechanism: &Mechanism) -> Vec<Motion> {
    mechanism.axes().iter().map(|axis| rig.axes[*axis].motion).collect()
}

/// The arm's joints are θ1, θ2 and θ3, and its third motor stands at θ2 + θ3.
fn joints_of(mechanism: &Mechanism, positions: &[f64]) -> Vec<f64> {
    if matches!(mechanism, Mechanism::ParallelogramArm(_)) {
        joints_from_motors(array(positions)).to_vec()
    } else {
        positions.to_vec()
    }
}

/// The axes' positions, from a value for each joint.
fn joints(rig: &Rig, mechanism: &Mechanism, values: &[Quantity]) -> Result<Vec<f64>, String> {
    let motions = motions(rig, mechanism);
    let given = convert(values, &motions.iter().map(|motion| motion.unit()).collect::<Vec<_>>())
        .ok_or_else(|| {
            let example = joints_of(mechanism, &machine::at_rest(rig, mechanism.axes()));
            let example = motions
                .iter()
                .zip(example)
                .map(|(motion, at)| motion.show(at).replace(' ', "").replace('°', "deg"));
            format!(
                "give a value with its unit for each of the {} joints, as in {}",
                motions.len(),
                example.collect::<Vec<_>>().join(" ")
            )
        })?;
    Ok(if matches!(mechanism, Mechanism::ParallelogramArm(_)) {
        motors_from_joints(array(&given)).to_vec()
    } else {
        given
    })
}

fn goal(mechanism: &Mechanism, values: &[Quantity]) -> Result<Goal, String> {
    let (forms, usage): (&[&[&str]], _) = match mechanism {
        Mechanism::FiveBar(_) => (&[&["m", "m"]], "x and y, as in 50mm 300mm"),
        Mechanism::RedundantPlanar(_) => {
            (&[&["m", "m", "rad"]], "x, y and the angle, as in 10mm 70mm 5deg")
        }
        Mechanism::SerialChain(_) => (
            &[&["m"; 3], &["m", "m", "m", "rad", "rad", "rad"]],
            "x, y and z, and perhaps roll, pitch and yaw",
        ),
        _ => (&[&["m"; 3]], "x, y and z, as in 200mm 150mm 400mm"),
    };
    let given =
        forms.iter().find_map(|units| convert(values, units)).ok_or(format!("give {usage}"))?;
    Ok(match (mechanism, &given[..]) {
        (Mechanism::RedundantPlanar(_), &[x, y, yaw]) => {
            Goal { point_m: [x, y, 0.0], orientation_rad: Some([0.0, 0.0, yaw]) }
        }
        (_, &[x, y]) => Goal { point_m: [x, y, 0.0], orientation_rad: None },
        _ => Goal { point_m: array(&given), orientation_rad: given.get(3..6).map(array) },
    })
}

/// A checked move between two ends, which are both poses of the tool or both joint positions.
pub(crate) fn plan_between(
    rig: &Rig,
    [from, to]: [&[Quantity]; 2],
    share: f64,
) -> Result<Trajectory, String> {
    let mechanism = machine::with_tool(rig)?;
    let goals = goal(mechanism, from).and_then(|from| Ok([from, goal(mechanism, to)?]));
    let (ends, with_rotation) =
        match (goals, joints(rig, mechanism, from), joints(rig, mechanism, to)) {
            (Ok(goals), ..) => (machine::reach(rig, &goals)?, goals[0].orientation_rad.is_some()),
            (_, Ok(from), Ok(to)) => (vec![from, to], mechanism.axes().len() > 3),
            (Err(as_pose), Err(as_joints), _) | (Err(as_pose), _, Err(as_joints)) => {
                return Err(format!("for each end, {as_pose}; or {as_joints}"));
            }
        };
    ends.iter().try_for_each(|end| {
        machine::check_poses(rig, mechanism.axes(), std::slice::from_ref(end))
    })?;
    let mut share = share;
    loop {
        let trajectory = Trajectory::between(rig, mechanism.axes(), [&ends[0], &ends[1]], share)?;
        trajectory.check_singularities(mechanism, with_rotation)?;
        match trajectory.why_not(rig) {
            // What a motor cannot give at this speed, it may at a lower one.
            Err(Refusal::TooFast(_) | Refusal::TooHeavy(_)) if share > 0.05 => share *= 0.8,
            checked => return Ok(checked.map(|()| trajectory)?),
        }
    }
}

fn plan(rig: &Rig, mechanism: &Mechanism, values: &[Quantity]) -> Result<Answer, String> {
    let (from, to) = values.split_at(values.len() / 2);
    let trajectory = plan_between(rig, [from, to], FULL_SPEED)?;
    let tool_m = |positions: &[f64]| machine::tool(mechanism, positions).position_m;
    let distance =
        |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a - b).fold(0.0, libm::hypot);
    let legs = || trajectory.positions.windows(2);
    let joint_length: f64 = legs().map(|leg| distance(&leg[0], &leg[1])).sum();
    let tool_length_m: f64 = legs().map(|leg| distance(&tool_m(&leg[0]), &tool_m(&leg[1]))).sum();
    let sample = |(knot, positions): (usize, &Vec<f64>)| json!({ "time_s": (knot as f64 * KNOT_S * 1e3).round() / 1e3, "joints": joints_of(mechanism, positions), "position": solutions::position(mechanism, positions) });
    let path: Vec<_> = trajectory.positions.iter().enumerate().map(sample).collect();
    let motions = motions(rig, mechanism);
    let mut answer = Answer {
        json: json!({ "duration_s": trajectory.duration_s(), "joint_length": joint_length, "tool_length_m": tool_length_m, "path": path }),
        lines: vec![format!(
            "The move takes {:.2} s, and the tool travels {:.1} mm.",
            trajectory.duration_s(),
            tool_length_m * 1e3
        )],
        figures: Vec::new(),
    };
    for (name, positions) in [("From", trajectory.start()), ("To", &trajectory.at(f64::INFINITY))] {
        answer
            .lines
            .push(format!("{name} {}", solutions::describe(&motions, mechanism, positions)));
    }
    if let Mechanism::FiveBar(own) = mechanism {
        answer.lines.push(format!(
            "It is {}° long in joint space.",
            significant(joint_length.to_degrees(), 4)
        ));
        answer.figures.extend(pictures::five_bar(own, &trajectory.positions));
    }
    let mut speeds = Figure::new("Speeds", "time (s)", "share of the limit (%)");
    for (place, axis) in mechanism.axes().iter().map(|axis| &rig.axes[*axis]).enumerate() {
        let points =
            trajectory.speeds.iter().enumerate().map(|(knot, speeds)| {
                (knot as f64 * KNOT_S, 100.0 * speeds[place] / axis.max_speed)
            });
        speeds = speeds.with(&axis.name, Stroke::Line, points);
    }
    answer.figures.push(speeds);
    Ok(answer)
}
