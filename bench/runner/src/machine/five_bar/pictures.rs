//! The five-bar's workspace and joint space.

use std::f64::consts::PI;

use twinbench_files::rig::mechanism::FiveBar;
use twinbench_mechanics::five_bar::{Singularity, Status};
use twinbench_results::{Figure, Stroke};

use crate::machine::pictures::{mm, to_scale};
use crate::machine::{array, unwrapped};

/// Regions are drawn as dots on a grid of this many a side.
const CELLS: usize = 48;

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
pub fn spaces(own: &FiveBar, path_rad: &[Vec<f64>]) -> [Figure; 2] {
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
