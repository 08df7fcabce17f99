//! Grids and lines for pictures of the workspace and of joint space.

use core::f64::consts::{PI, TAU};
use core::fmt;

use super::{FiveBar, Posture, Side, Status, meet};
use crate::linear::{along, direction, peak, sub, wrapped};

const MOST_CELLS: usize = 1024;
/// Points in one turn of a line. Two branches join steeply, and fewer would leave a visible gap.
const SWEEP: usize = 2880;

/// A kind of singularity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Singularity {
    /// The distal bars are in line, and the tool can move while the motors stand.
    Forward,
    /// A leg is straight or folded, and the tool is on the edge of the workspace.
    Inverse,
}

impl fmt::Display for Singularity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Forward => "a forward singularity",
            Self::Inverse => "an inverse singularity",
        })
    }
}

/// An unbroken line of singular postures.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Locus {
    /// Which singularity.
    pub kind: Singularity,
    /// The line in the workspace.
    pub points_m: Vec<[f64; 2]>,
    /// The same line in joint space, from −π to π. It never crosses the seam.
    pub angles_rad: Vec<[f64; 2]>,
}

impl FiveBar {
    /// The lowest and the highest corner of a box around the workspace.
    pub fn bounds_m(&self) -> [[f64; 2]; 2] {
        let edge = |leg: usize, axis: usize, sign: f64| {
            self.supports_m[leg][axis] + sign * self.reach_m()[leg][1]
        };
        [
            [0, 1].map(|axis| edge(0, axis, -1.0).max(edge(1, axis, -1.0))),
            [0, 1].map(|axis| edge(0, axis, 1.0).min(edge(1, axis, 1.0))),
        ]
    }

    /// The status at each cell's centre, as `[y][x]` over [`FiveBar::bounds_m`], with up to 1024 cells a side.
    pub fn workspace_grid(
        &self,
        assembly: Side,
        working: Option<[Side; 2]>,
        cells: usize,
    ) -> Vec<Vec<Status>> {
        grid(self.bounds_m(), cells, |point_m| self.status(point_m, assembly, working))
    }

    /// The forward measure at each cell's centre, as `[θ2][θ1]` from −π to π, with up to 1024 cells a
    /// side. It is the same in both assembly modes, and `None` where the bars or the limits forbid the cell.
    pub fn joint_grid(&self, cells: usize) -> Vec<Vec<Option<f64>>> {
        grid([[-PI; 2], [PI; 2]], cells, |angles_rad| {
            self.check_limits(
                [0, 1].map(|joint| self.turned_into_limits(joint, angles_rad[joint])),
            )
            .ok()?;
            Some(self.forward(angles_rad, Side::Left).ok()?.forward_measure)
        })
    }

    /// The singularities of one assembly mode, or else of both, whatever the limits.
    pub fn singularities(&self, assembly: Option<Side>) -> Vec<Locus> {
        let mut loci = Vec::new();
        for (side, sign) in Side::BOTH.into_iter().flat_map(|side| [(side, 1.0), (side, -1.0)]) {
            trace(&mut loci, Singularity::Forward, |sweep| {
                self.distal_bars_in_line(sweep, sign, side)
            });
            for leg in 0..2 {
                trace(&mut loci, Singularity::Inverse, |sweep| {
                    self.leg_in_line(leg, sweep, sign, side)
                        .filter(|posture| assembly.is_none_or(|mode| mode == posture.assembly))
                });
            }
        }
        loci
    }

    /// `sign` is 1 for bars that are stretched out, and −1 for folded ones.
    fn distal_bars_in_line(&self, sweep_rad: f64, sign: f64, side: Side) -> Option<Posture> {
        let apart_m = self.distal_m[0] + sign * self.distal_m[1];
        if apart_m == 0.0 {
            // Equal bars fold where the elbows coincide, and the tool swings freely about them.
            let elbow_m = meet(self.supports_m, self.driven_m, side)?;
            return Some(
                self.at_points(
                    [elbow_m; 2],
                    along(elbow_m, direction(sweep_rad), self.distal_m[0]),
                ),
            );
        }
        let first_m = self.elbow_m(0, sweep_rad);
        let second_m = meet([self.supports_m[1], first_m], [self.driven_m[1], apart_m], side)?;
        Some(self.at_points(
            [first_m, second_m],
            along(first_m, sub(second_m, first_m), self.distal_m[0] / apart_m),
        ))
    }

    fn leg_in_line(&self, leg: usize, sweep_rad: f64, sign: f64, side: Side) -> Option<Posture> {
        let mut elbows_m = [self.elbow_m(leg, sweep_rad); 2];
        let tool_m = along(elbows_m[leg], direction(sweep_rad), sign * self.distal_m[leg]);
        let other = 1 - leg;
        elbows_m[other] = meet(
            [self.supports_m[other], tool_m],
            [self.driven_m[other], self.distal_m[other]],
            side,
        )?;
        Some(self.at_points(elbows_m, tool_m))
    }

    fn at_points(&self, elbows_m: [[f64; 2]; 2], tool_m: [f64; 2]) -> Posture {
        self.posture([0, 1].map(|leg| self.angle_rad(leg, elbows_m[leg])), elbows_m, tool_m)
    }
}

fn grid<T>([low, high]: [[f64; 2]; 2], cells: usize, value: impl Fn([f64; 2]) -> T) -> Vec<Vec<T>> {
    let cells = cells.min(MOST_CELLS);
    let centre = |axis: usize, cell: usize| {
        low[axis] + (high[axis] - low[axis]) * (cell as f64 + 0.5) / cells as f64
    };
    (0..cells)
        .map(|row| (0..cells).map(|column| value([centre(0, column), centre(1, row)])).collect())
        .collect()
}

/// Follows a posture through one turn, and begins a new line after each gap or seam.
fn trace(loci: &mut Vec<Locus>, kind: Singularity, at: impl Fn(f64) -> Option<Posture>) {
    let sweep = (0..=SWEEP).map(|step| at(TAU * step as f64 / SWEEP as f64 - PI));
    let samples: Vec<_> = sweep
        .map(|found| found.map(|posture| (posture.tool_m, posture.angles_rad.map(wrapped))))
        .collect();
    let runs =
        samples.chunk_by(|a, b| a.zip(*b).is_some_and(|(a, b)| peak(sub(a.1, b.1)) < PI / 2.0));
    for run in runs.filter(|run| run.len() > 1) {
        let (points_m, angles_rad) = run.iter().flatten().copied().unzip();
        loci.push(Locus { kind, points_m, angles_rad });
    }
}
