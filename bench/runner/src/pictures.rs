//! Drawings of the mechanisms, for reports and for `kinematics`.

use std::f64::consts::PI;

use twinbench_files::rig::mechanism::FiveBar;
use twinbench_mechanics::five_bar::{Singularity, Status};
use twinbench_mechanics::planar::{Planar, Pose};
use twinbench_results::{Figure, Stroke};

use twinbench_files::rig::Rig;

use crate::bench::{CURRENT, POSITION, VOLTAGE};
use crate::machine::{array, unwrapped};
use crate::trace::{TIME, Trace};

/// Regions are drawn as dots on a grid of this many a side.
const CELLS: usize = 48;
pub const ARROW_MM_PER_N: f64 = 15.0;

pub fn to_scale(title: &str, x_label: &str, y_label: &str) -> Figure {
    let mut figure = Figure::new(title, x_label, y_label);
    figure.true_shape = true;
    figure
}

pub fn mm([x, y]: [f64; 2]) -> (f64, f64) {
    (x * 1e3, y * 1e3)
}

fn degrees([a, b]: [f64; 2]) -> (f64, f64) {
    (a.to_degrees(), b.to_degrees())
}

/// The centres of a grid's chosen cells, between two corners.
fn cells<T>(
    grid: &[Vec<T>],
    [low, high]: [[f64; 2]; 2],
    chosen: impl Fn(&T) -> bool,
) -> Vec<[f64; 2]> {
    let centre = |k: usize, cell: usize| {
        low[k] + (high[k] - low[k]) * (cell as f64 + 0.5) / grid.len() as f64
    };
    let all = grid.iter().enumerate().flat_map(|(row, cells)| {
        cells.iter().enumerate().map(move |(column, cell)| (row, column, cell))
    });
    all.filter(|(.., cell)| chosen(cell))
        .map(|(row, column, _)| [centre(0, column), centre(1, row)])
        .collect()
}

/// The workspace and the joint space, with their singularities and a path, which may be empty.
pub fn five_bar(own: &FiveBar, path_rad: &[Vec<f64>]) -> [Figure; 2] {
    let reachable =
        cells(&own.bars.workspace_grid(own.assembly, None, CELLS), own.bars.bounds_m(), |status| {
            *status == Status::Valid
        });
    let mut workspace = to_scale("Workspace", "x (mm)", "y (mm)").with(
        "reachable",
        Stroke::Region,
        reachable.into_iter().map(mm),
    );
    let assemblable = cells(&own.bars.joint_grid(CELLS), [[-PI; 2], [PI; 2]], Option::is_some);
    let mut joints = to_scale("Joint space", "θ1 (deg)", "θ2 (deg)").with(
        "can be assembled",
        Stroke::Region,
        assemblable.into_iter().map(degrees),
    );
    let loci = own.bars.singularities(Some(own.assembly));
    for (kind, label) in [
        (Singularity::Inverse, "inverse singularity"),
        (Singularity::Forward, "forward singularity"),
    ] {
        for locus in loci.iter().filter(|locus| locus.kind == kind) {
            workspace = workspace.with(label, Stroke::Line, locus.points_m.iter().copied().map(mm));
            joints =
                joints.with(label, Stroke::Line, locus.angles_rad.iter().copied().map(degrees));
        }
    }

    let postures: Vec<_> = path_rad
        .iter()
        .filter_map(|angles| own.bars.forward(array(angles), own.assembly).ok())
        .collect();
    workspace =
        workspace.with("path", Stroke::Bold, postures.iter().map(|posture| mm(posture.tool_m)));
    let [first, second] = own.bars.supports_m();
    for posture in postures.first().into_iter().chain(postures.last()) {
        let bars = [first, posture.elbows_m[0], posture.tool_m, posture.elbows_m[1], second];
        workspace = workspace.with("the bars at its ends", Stroke::Dashed, bars.map(mm));
    }
    let wrapped: Vec<_> = postures
        .iter()
        .map(|posture| posture.angles_rad.map(|angle| unwrapped(angle, 0.0)))
        .collect();
    for stretch in wrapped.chunk_by(|a, b| (a[0] - b[0]).abs() < PI && (a[1] - b[1]).abs() < PI) {
        joints = joints.with("path", Stroke::Bold, stretch.iter().copied().map(degrees));
    }
    [
        workspace.with("start", Stroke::Marks, postures.first().map(|at| mm(at.tool_m))),
        joints.with("start", Stroke::Marks, wrapped.first().copied().map(degrees)),
    ]
}

/// Each axis's last seconds, as evidence for a diagnosis.
pub fn before_the_stop(rig: &Rig, trace: &Trace) -> Vec<Figure> {
    let time_s = trace.column(TIME);
    let figure = |signal: &str, unit: &str| {
        let figure = Figure::new(
            &format!("The {signal} before the stop"),
            "time (s)",
            &format!("{signal} ({unit})"),
        );
        rig.axes.iter().fold(figure, |figure, axis| {
            figure.with(
                &axis.name,
                Stroke::Line,
                time_s.iter().copied().zip(trace.signal(&axis.name, signal).iter().copied()),
            )
        })
    };
    let figures = [figure(VOLTAGE, "V"), figure(CURRENT, "A"), figure(POSITION, "rad or m")];
    figures.into_iter().filter(|figure| !figure.series.is_empty()).collect()
}

fn arrow(figure: Figure, label: &str, from_m: [f64; 2], [x_n, y_n]: [f64; 2]) -> Figure {
    let ((x, y), dx, dy) = (mm(from_m), x_n * ARROW_MM_PER_N, y_n * ARROW_MM_PER_N);
    let (tip, head) = ((x + dx, y + dy), (5.0 / libm::hypot(dx, dy)).min(0.4));
    let barb =
        |side: f64| (tip.0 - head * (dx + side * dy / 2.0), tip.1 - head * (dy - side * dx / 2.0));
    figure.with(label, Stroke::Bold, [(x, y), tip, barb(1.0), tip, barb(-1.0)])
}

/// The planar mechanism with its forces as arrows.
pub fn planar(title: &str, planar: &Planar, pose: Pose, rods_n: [f64; 4]) -> Option<Figure> {
    let (movers_m, pins_m, forces) =
        (planar.movers_m(pose).ok()?, planar.pins_m(pose), planar.forces(pose, rods_n).ok()?);
    let mover = |rod: usize| [movers_m[rod], 0.0];
    let outline =
        [mover(0), pins_m[0], mover(1), pins_m[1], pins_m[2], mover(2), pins_m[3], mover(3)];
    let title = format!("{title}, with 1 N drawn as {ARROW_MM_PER_N} mm");
    let mut figure =
        to_scale(&title, "x (mm)", "y (mm)").with("mechanism", Stroke::Line, outline.map(mm));
    figure = arrow(figure, "external force", pose.position_m, forces.load.force_n);
    for rod in 0..4 {
        figure = arrow(figure, "thrust", mover(rod), [forces.thrusts_n[rod], 0.0]);
        figure = arrow(figure, "constraint", mover(rod), [0.0, forces.constraints_n[rod]]);
    }
    Some(figure)
}
