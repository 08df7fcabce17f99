//! What each mechanism can reach.

use serde_json::json;
use twinbench_files::rig::{Mechanism, Rig, mechanism};
use twinbench_mechanics::five_bar::Status;
use twinbench_mechanics::planar::Pose;
use twinbench_results::{Figure, Stroke};

use super::Answer;
use crate::machine::{self, span, text};
use crate::pictures::{self, mm, to_scale};

const POSES: usize = 100_000;
const POSES_DRAWN: usize = 3000;
const GRID: u32 = 60;
/// The error map has a line for each of this many elbow angles.
const ERROR_LINES: u32 = 5;

fn across([low, high]: [f64; 2], steps: u32) -> impl Iterator<Item = f64> + Clone {
    (0..=steps).map(move |step| low + (high - low) * f64::from(step) / f64::from(steps))
}

pub fn draw(rig: &Rig, mechanism: &Mechanism) -> Result<Answer, String> {
    let mut answer = Answer { json: json!({}), ..Answer::default() };
    let points_m: Vec<Vec<f64>> = match mechanism {
        Mechanism::ParallelogramArm(own) => arm(rig, own, &mut answer),
        Mechanism::RedundantPlanar(own) => planar(rig, own, &mut answer),
        Mechanism::FiveBar(own) => {
            answer.figures.extend(pictures::five_bar(own, &[]));
            let [low, high] = own.bars.bounds_m();
            let grid = across([low[0], high[0]], 400)
                .flat_map(|x| across([low[1], high[1]], 400).map(move |y| [x, y]));
            grid.filter(|point_m| own.bars.status(*point_m, own.assembly, None) == Status::Valid)
                .map(Vec::from)
                .collect()
        }
        Mechanism::SerialChain(own) => {
            let cloud = own.chain.workspace(POSES, 1).map_err(text)?;
            for (title, [a, b]) in
                [("From above", [0, 1]), ("From the front", [0, 2]), ("From the side", [1, 2])]
            {
                let [x_label, y_label] = [a, b].map(|k| format!("{} (mm)", ["x", "y", "z"][k]));
                let drawn = cloud
                    .points_m
                    .iter()
                    .take(POSES_DRAWN)
                    .map(|point_m| mm([point_m[a], point_m[b]]));
                answer.figures.push(to_scale(title, &x_label, &y_label).with(
                    &format!("{POSES_DRAWN} of the poses"),
                    Stroke::Region,
                    drawn,
                ));
            }
            answer.json["poses"] = POSES.into();
            answer.lines.push(format!(
                "From {POSES} random poses, so the true workspace is a little larger."
            ));
            cloud.points_m.into_iter().map(Vec::from).collect()
        }
        _ => Vec::new(),
    };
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

fn arm(rig: &Rig, own: &mechanism::Arm, answer: &mut Answer) -> Vec<Vec<f64>> {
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

fn planar(rig: &Rig, own: &mechanism::Planar, answer: &mut Answer) -> Vec<Vec<f64>> {
    let guide_m = span(own.axes.iter().flat_map(|axis| rig.axes[*axis].travel.unwrap_or_default()));
    let level = |position_m| Pose { position_m, angle_rad: 0.0 };
    let is_allowed = |point_m: &[f64; 2]| {
        own.planar.movers_m(level(*point_m)).is_ok_and(|movers_m| {
            machine::check_poses(rig, &own.axes, &[movers_m.to_vec()]).is_ok()
        })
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
