//! A* over joint space. The grid passes through the start, and wraps where a joint has no limits.

use core::cmp::Reverse;
use core::f64::consts::TAU;
use std::collections::BinaryHeap;

use super::Error;
use super::route::Region;
use crate::check::require;
use crate::linear::wrapped;

/// The costs of a step. Their ratio is √2 to five digits.
const STRAIGHT: u32 = 169;
const DIAGONAL: u32 = 239;
/// With more cells, a winding route's cost could overflow.
const MOST_CELLS: f64 = 1e7;

#[derive(Clone, Copy, PartialEq)]
enum Cell {
    Unseen,
    Free,
    Blocked,
}

/// One joint's side of the grid.
struct Axis {
    wraps: bool,
    start: usize,
    goal_rad: f64,
    angles_rad: Vec<f64>,
    elbows_m: Vec<[f64; 2]>,
    /// From each index to the one nearest the goal.
    steps_left: Vec<u32>,
}

impl Axis {
    fn around(&self, index: usize) -> [Option<usize>; 3] {
        let last = self.angles_rad.len() - 1;
        let below = index.checked_sub(1).or(self.wraps.then_some(last));
        let above = if index < last { Some(index + 1) } else { self.wraps.then_some(0) };
        [Some(index), below, above]
    }

    /// The form of an angle that continues from `last_rad`.
    fn continued(&self, last_rad: f64, angle_rad: f64) -> f64 {
        if self.wraps {
            angle_rad + TAU * libm::round((last_rad - angle_rad) / TAU)
        } else {
            angle_rad
        }
    }
}

pub(super) struct Grid<'a> {
    region: &'a Region,
    axes: [Axis; 2],
    cells: Vec<Cell>,
    costs: Vec<u32>,
}

impl<'a> Grid<'a> {
    pub fn new(region: &'a Region, from_rad: [f64; 2], to_rad: [f64; 2]) -> Result<Self, Error> {
        let per_turn = region.search.cells_per_turn as f64;
        require(
            (8.0..=3000.0).contains(&per_turn),
            "the cells in a turn",
            per_turn,
            "from 8 to 3000",
        )?;
        let step_rad = TAU / per_turn;
        let below_and_above = [0, 1].map(|joint| match region.bars.limits_rad[joint] {
            Some([low, high]) => [from_rad[joint] - low, high - from_rad[joint]]
                .map(|room| libm::floor(room / step_rad).max(0.0)),
            None => [0.0, per_turn - 1.0],
        });
        let counts = below_and_above.map(|[below, above]| below + above + 1.0);
        let cells = counts[0] * counts[1];
        require(cells <= MOST_CELLS, "the number of grid cells", cells, "ten million at most")?;
        let axes = [0, 1].map(|joint| {
            let (wraps, start) =
                (region.bars.limits_rad[joint].is_none(), below_and_above[joint][0]);
            let angles_rad: Vec<_> = (0..counts[joint] as usize)
                .map(|index| from_rad[joint] + (index as f64 - start) * step_rad)
                .collect();
            let steps_left = |angle_rad: &f64| {
                let way_rad = to_rad[joint] - angle_rad;
                libm::round(if wraps { wrapped(way_rad) } else { way_rad }.abs() / step_rad) as u32
            };
            Axis {
                wraps,
                start: start as usize,
                goal_rad: to_rad[joint],
                elbows_m: angles_rad
                    .iter()
                    .map(|&angle_rad| region.bars.elbow_m(joint, angle_rad))
                    .collect(),
                steps_left: angles_rad.iter().map(steps_left).collect(),
                angles_rad,
            }
        });
        Ok(Self { region, axes, cells: vec![Cell::Unseen; cells as usize], costs: Vec::new() })
    }

    pub fn block(&mut self, cell: usize) {
        self.cells[cell] = Cell::Blocked;
    }

    pub fn no_route(&self) -> Error {
        Error::NoRoute {
            reached_cells: self.costs.iter().filter(|&&cost| cost < u32::MAX).count(),
            cells: self.cells.len(),
        }
    }

    /// The cells from the start to beside the goal, and their unwrapped angles followed by the goal's.
    pub fn shortest(&mut self) -> Result<(Vec<usize>, Vec<[f64; 2]>), Error> {
        let [first, second] = &self.axes;
        let width = first.angles_rad.len();
        let start = second.start * width + first.start;
        let estimate = |i: usize, j: usize| {
            let (a, b) = (first.steps_left[i], second.steps_left[j]);
            STRAIGHT * a.abs_diff(b) + DIAGONAL * a.min(b)
        };
        let key = |total: u32, cell: usize| Reverse(u64::from(total) << 32 | cell as u64);
        self.costs = vec![u32::MAX; self.cells.len()];
        self.costs[start] = 0;
        let mut parents = vec![0u32; self.cells.len()];
        let mut open = BinaryHeap::from([key(estimate(first.start, second.start), start)]);
        while let Some(popped) = open.pop() {
            let cell = (popped.0 & u64::from(u32::MAX)) as usize;
            let (i, j, cost) = (cell % width, cell / width, self.costs[cell]);
            if popped != key(cost.saturating_add(estimate(i, j)), cell) {
                continue;
            }
            let here_rad = [first.angles_rad[i], second.angles_rad[j]];
            if estimate(i, j) <= DIAGONAL
                && self.region.holds_line(here_rad, self.goal_from(here_rad))
            {
                return Ok(self.trace_back(start, cell, &parents));
            }
            let columns = first.around(i);
            for row in second.around(j).into_iter().flatten() {
                for column in columns.into_iter().flatten() {
                    let next = row * width + column;
                    let reached = cost + if row != j && column != i { DIAGONAL } else { STRAIGHT };
                    if reached >= self.costs[next] {
                        continue;
                    }
                    if self.cells[next] == Cell::Unseen {
                        let clearance =
                            self.region.clearance([first.elbows_m[column], second.elbows_m[row]]);
                        self.cells[next] = if clearance >= self.region.reserve {
                            Cell::Free
                        } else {
                            Cell::Blocked
                        };
                    }
                    if self.cells[next] == Cell::Free {
                        (self.costs[next], parents[next]) = (reached, cell as u32);
                        open.push(key(reached.saturating_add(estimate(column, row)), next));
                    }
                }
            }
        }
        Err(self.no_route())
    }

    fn goal_from(&self, last_rad: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|joint| self.axes[joint].continued(last_rad[joint], self.axes[joint].goal_rad))
    }

    fn trace_back(&self, start: usize, end: usize, parents: &[u32]) -> (Vec<usize>, Vec<[f64; 2]>) {
        let parent = |&cell: &usize| (cell != start).then(|| parents[cell] as usize);
        let mut cells: Vec<_> = core::iter::successors(Some(end), parent).collect();
        cells.reverse();
        let width = self.axes[0].angles_rad.len();
        let mut last_rad = self.axes.each_ref().map(|axis| axis.angles_rad[axis.start]);
        let mut points_rad = Vec::with_capacity(cells.len() + 1);
        for cell in &cells {
            for (joint, index) in [cell % width, cell / width].into_iter().enumerate() {
                let axis = &self.axes[joint];
                last_rad[joint] = axis.continued(last_rad[joint], axis.angles_rad[index]);
            }
            points_rad.push(last_rad);
        }
        points_rad.push(self.goal_from(last_rad));
        (cells, points_rad)
    }
}
