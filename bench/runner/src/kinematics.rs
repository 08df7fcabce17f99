//! A rig's mechanics without a run.

mod solutions;

use serde_json::json;
use twinbench_files::quantity::Motion;
use twinbench_files::rig::Rig;
use twinbench_files::units::Quantity;
use twinbench_results::{Figure, Stroke};

pub use crate::machine::Answer;
use crate::machine::trajectory::{FULL_SPEED, KNOT_S, Refusal, Trajectory};
use crate::machine::{self, Coordinates, Goal, Machine, array, convert, span};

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

/// Answers a question about the rig's mechanism. A refusal gives its reason and its figures.
pub fn answer(rig: &Rig, question: Question, values: &[Quantity]) -> Result<Answer, String> {
    let machine = machine::with_tool(rig)?;
    match question {
        Question::Forward => {
            let found = machine.forward(&joints(rig, machine, values)?)?;
            Ok(solutions::gather(rig, machine, found))
        }
        Question::Inverse => solutions::inverse(rig, machine, goal(machine, values)?),
        Question::Plan => plan(rig, machine, values),
        Question::Workspace if values.is_empty() => workspace(rig, machine),
        Question::Workspace => Err("`workspace` takes no values".to_owned()),
        Question::Forces => {
            machine.own_forces(rig, values).unwrap_or_else(|| holding_efforts(rig, machine, values))
        }
    }
}

fn motions(rig: &Rig, machine: &dyn Machine) -> Vec<Motion> {
    machine.axes().iter().map(|axis| rig.axes[*axis].motion).collect()
}

/// The axes' positions, from a value for each joint.
fn joints(rig: &Rig, machine: &dyn Machine, values: &[Quantity]) -> Result<Vec<f64>, String> {
    let motions = motions(rig, machine);
    let given = convert(values, &motions.iter().map(|motion| motion.unit()).collect::<Vec<_>>())
        .ok_or_else(|| {
            let example = machine.joints_at(&machine::at_rest(rig, machine.axes()));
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
    Ok(machine.positions_at(&given))
}

fn goal(machine: &dyn Machine, values: &[Quantity]) -> Result<Goal, String> {
    let (forms, usage): (&[&[&str]], _) = match machine.coordinates() {
        Coordinates::Plane => (&[&["m", "m"]], "x and y, as in 50mm 300mm"),
        Coordinates::PlaneAndAngle => {
            (&[&["m", "m", "rad"]], "x, y and the angle, as in 10mm 70mm 5deg")
        }
        Coordinates::Space => (&[&["m"; 3]], "x, y and z, as in 200mm 150mm 400mm"),
        Coordinates::SpaceAndOrientation => (
            &[&["m"; 3], &["m", "m", "m", "rad", "rad", "rad"]],
            "x, y and z, and perhaps roll, pitch and yaw",
        ),
    };
    let given =
        forms.iter().find_map(|units| convert(values, units)).ok_or(format!("give {usage}"))?;
    Ok(if machine.coordinates().is_flat() {
        let orientation_rad = given.get(2).map(|yaw| [0.0, 0.0, *yaw]);
        Goal { point_m: [given[0], given[1], 0.0], orientation_rad }
    } else {
        Goal { point_m: array(&given), orientation_rad: given.get(3..6).map(array) }
    })
}

/// A checked move between two ends, which are both poses of the tool or both joint positions.
pub(crate) fn plan_between(
    rig: &Rig,
    [from, to]: [&[Quantity]; 2],
    share: f64,
) -> Result<Trajectory, String> {
    let machine = machine::with_tool(rig)?;
    let goals = goal(machine, from).and_then(|from| Ok([from, goal(machine, to)?]));
    let (ends, with_rotation) = match (goals, joints(rig, machine, from), joints(rig, machine, to))
    {
        (Ok(goals), ..) => (machine::reach(rig, &goals)?, goals[0].orientation_rad.is_some()),
        (_, Ok(from), Ok(to)) => (vec![from, to], machine.axes().len() > 3),
        (Err(as_pose), Err(as_joints), _) | (Err(as_pose), _, Err(as_joints)) => {
            return Err(format!("for each end, {as_pose}; or {as_joints}"));
        }
    };
    ends.iter()
        .try_for_each(|end| machine::check_poses(rig, machine.axes(), std::slice::from_ref(end)))?;
    let mut share = share;
    loop {
        let trajectory = Trajectory::between(rig, machine.axes(), [&ends[0], &ends[1]], share)?;
        trajectory.check_singularities(machine, with_rotation)?;
        match trajectory.why_not(rig) {
            // What a motor cannot give at this speed, it may at a lower one.
            Err(Refusal::TooFast(_) | Refusal::TooHeavy(_)) if share > 0.05 => share *= 0.8,
            checked => return Ok(checked.map(|()| trajectory)?),
        }
    }
}

fn plan(rig: &Rig, machine: &dyn Machine, values: &[Quantity]) -> Result<Answer, String> {
    let (from, to) = values.split_at(values.len() / 2);
    let trajectory = plan_between(rig, [from, to], FULL_SPEED)?;
    let tool_m = |positions: &[f64]| machine.tool(positions).position_m;
    let distance =
        |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a - b).fold(0.0, libm::hypot);
    let legs = || trajectory.positions.windows(2);
    let joint_length: f64 = legs().map(|leg| distance(&leg[0], &leg[1])).sum();
    let tool_length_m: f64 = legs().map(|leg| distance(&tool_m(&leg[0]), &tool_m(&leg[1]))).sum();
    let sample = |(knot, positions): (usize, &Vec<f64>)| json!({ "time_s": (knot as f64 * KNOT_S * 1e3).round() / 1e3, "joints": machine.joints_at(positions), "position": machine.place(positions) });
    let path: Vec<_> = trajectory.positions.iter().enumerate().map(sample).collect();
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
        answer.lines.push(format!(
            "{name} {}",
            solutions::sentence(rig, machine, positions, &machine.place(positions))
        ));
    }
    answer.lines.extend(machine.path_remark(joint_length));
    answer.figures.extend(machine.path_figures(&trajectory.positions));
    let mut speeds = Figure::new("Speeds", "time (s)", "share of the limit (%)");
    for (place, axis) in machine.axes().iter().map(|axis| &rig.axes[*axis]).enumerate() {
        let points =
            trajectory.speeds.iter().enumerate().map(|(knot, speeds)| {
                (knot as f64 * KNOT_S, 100.0 * speeds[place] / axis.max_speed)
            });
        speeds = speeds.with(&axis.name, Stroke::Line, points);
    }
    answer.figures.push(speeds);
    Ok(answer)
}

fn workspace(rig: &Rig, machine: &dyn Machine) -> Result<Answer, String> {
    let mut answer = Answer { json: json!({}), ..Answer::default() };
    let points_m = machine.workspace(rig, &mut answer)?;
    let width = points_m.first().ok_or("the mechanism can reach nothing within its limits")?.len();
    let extent_m: Vec<_> =
        (0..width).map(|k| span(points_m.iter().map(|point_m| point_m[k]))).collect();
    let ranges = extent_m
        .iter()
        .zip(["x", "y", "z"])
        .map(|([low, high], name)| format!("{name} from {:.0} to {:.0} mm", low * 1e3, high * 1e3));
    answer.lines.insert(0, format!("The tool reaches {}.", ranges.collect::<Vec<_>>().join(", ")));
    answer.json["extent_m"] = json!(extent_m);
    Ok(answer)
}

fn holding_efforts(
    rig: &Rig,
    machine: &dyn Machine,
    values: &[Quantity],
) -> Result<Answer, String> {
    let positions = joints(rig, machine, values)?;
    let still = vec![0.0; positions.len()];
    let efforts = machine.loads([&positions, &still, &still])?;
    let mut lines = vec!["To hold the mechanism's weight there:".to_owned()];
    let mut currents_a = Vec::new();
    for (axis, effort) in machine.axes().iter().map(|axis| &rig.axes[*axis]).zip(&efforts) {
        let current_a = axis.motor.map(|motor| effort / motor.torque_constant);
        let unit = if axis.motion == Motion::Turns { "N·m" } else { "N" };
        let current = current_a.map(|amps| format!(", {amps:.3} A")).unwrap_or_default();
        lines.push(format!("  {}: {effort:.4} {unit}{current}", axis.name));
        currents_a.push(current_a);
    }
    let json = json!({ "efforts": efforts, "currents_a": currents_a });
    Ok(Answer { json, lines, figures: Vec::new() })
}
