//! Every geometric solution, forwards and backwards, with what is wrong with each.

use serde_json::json;
use twinbench_files::quantity::Motion;
use twinbench_files::rig::Rig;

use super::{Answer, motions};
use crate::machine::{self, Coordinates, Goal, Machine, Solution, Solutions, listed};

/// The joints at these positions, and the tool's `place`.
pub fn sentence(rig: &Rig, machine: &dyn Machine, positions: &[f64], place: &[f64]) -> String {
    let has_angle = machine.coordinates() == Coordinates::PlaneAndAngle;
    let last = if has_angle { Motion::Turns } else { Motion::Slides };
    let joints = listed(motions(rig, machine), &machine.joints_at(positions));
    format!("joints {joints}, tool {}", listed([Motion::Slides, Motion::Slides, last], place))
}

pub fn gather(rig: &Rig, machine: &dyn Machine, solutions: Vec<Solution>) -> Answer {
    let mut answer = Answer::default();
    let mut described = Vec::new();
    for Solution { positions, place, singular, mut extra, remark } in solutions {
        let beyond =
            machine::check_travel(rig, machine.axes(), std::slice::from_ref(&positions)).err();
        let mut parts = vec![sentence(rig, machine, &positions, &place), remark];
        parts.extend(singular.then(|| "singular".to_owned()));
        parts.extend(beyond.as_ref().map(|reason| format!("outside the limits: {reason}")));
        answer.lines.push(parts.join("; "));
        extra["joints"] = json!(machine.joints_at(&positions));
        extra["position"] = json!(place);
        extra["singular"] = json!(singular);
        extra["within_limits"] = json!(beyond.is_none());
        described.push(extra);
    }
    answer.json = json!({ "solutions": described });
    answer
}

pub fn inverse(rig: &Rig, machine: &dyn Machine, goal: Goal) -> Result<Answer, String> {
    let Solutions { found, is_complete, status } = machine.inverse(rig, goal)?;
    let mut answer = gather(rig, machine, found);
    answer.json["complete"] = is_complete.into();
    if !is_complete {
        answer.lines.push("Of endlessly many solutions, this is the nearest to rest.".to_owned());
    }
    if let Some(status) = status {
        answer.json["status"] = status.into();
        answer.lines.push(format!("As an end point it is {status}."));
    }
    Ok(answer)
}
