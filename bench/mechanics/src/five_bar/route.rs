//! The shortest way through joint space that keeps its distance from singularities.

use super::grid::Grid;
use super::{Error, FiveBar, Posture, Side, Singularity, meet};
use crate::check::require;
use crate::linear::{along, length, sub};

/// The search keeps this much more than the margins, which leaves room to round the corners.
const RESERVE: f64 = 0.02;
/// Lines and curves are checked at points this far apart.
pub(super) const CHECK_STEP_RAD: f64 = 0.004;
/// How often to search again after a step between two free cells proves not to be free.
const MOST_SEARCHES: usize = 64;

/// How to search. Margins are sines, as are the measures of a [`Posture`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Search {
    /// The least forward measure, above 0 and below 1.
    pub forward_margin: f64,
    /// The least inverse measure. Zero lets the working mode change, which is harmless to a machine
    /// that is controlled by its joint angles.
    pub inverse_margin: f64,
    /// The grid's fineness: 360 unless changed.
    pub cells_per_turn: usize,
}

impl Search {
    /// A search with these margins on a grid of one degree.
    pub fn new(forward_margin: f64, inverse_margin: f64) -> Self {
        Self { forward_margin, inverse_margin, cells_per_turn: 360 }
    }
}

/// The postures that a move may pass through.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Region {
    pub bars: FiveBar,
    pub assembly: Side,
    pub search: Search,
    pub reserve: f64,
    working: [Side; 2],
}

impl Region {
    /// By how much the nearest margin is kept; negative if it is not.
    pub fn clearance(&self, elbows_m: [[f64; 2]; 2]) -> f64 {
        let Some(tool_m) = meet(elbows_m, self.bars.distal_m, self.assembly) else { return -1.0 };
        let (between, at_elbows) = self.bars.sines(elbows_m, tool_m);
        let mut clearance = between.abs() - self.search.forward_margin;
        if self.search.inverse_margin > 0.0 {
            // Signed, so that no step can jump across a singularity into another working mode.
            for (sine, side) in at_elbows.into_iter().zip(self.working) {
                clearance = clearance.min(sine * side.sign() - self.search.inverse_margin);
            }
        }
        clearance
    }

    /// Whether these angles keep the limits, the margins and a share of the reserve.
    pub fn holds(&self, angles_rad: [f64; 2], share: f64) -> bool {
        let elbows_m = [0, 1].map(|leg| self.bars.elbow_m(leg, angles_rad[leg]));
        self.clearance(elbows_m) >= share * self.reserve
            && self.bars.check_limits(angles_rad).is_ok()
    }

    pub fn holds_line(&self, from_rad: [f64; 2], to_rad: [f64; 2]) -> bool {
        let line_rad = sub(to_rad, from_rad);
        let steps = (length(line_rad) / CHECK_STEP_RAD) as usize + 1;
        (1..=steps)
            .all(|step| self.holds(along(from_rad, line_rad, step as f64 / steps as f64), 0.5))
    }

    fn check_end(&self, end: &Posture) -> Result<(), Error> {
        self.bars.check_limits(end.angles_rad)?;
        let Search { forward_margin, inverse_margin, .. } = self.search;
        for (kind, measure, margin) in [
            (Singularity::Forward, end.forward_measure, forward_margin),
            (
                Singularity::Inverse,
                end.inverse_measures[0].min(end.inverse_measures[1]),
                inverse_margin,
            ),
        ] {
            if measure < margin {
                return Err(Error::TooNear { kind, angles_rad: end.angles_rad, measure, margin });
            }
        }
        match (0..2).find(|&leg| end.working[leg] != self.working[leg]) {
            Some(leg) if inverse_margin > 0.0 => {
                Err(Error::OtherWorkingMode { leg, margin: inverse_margin })
            }
            _ => Ok(()),
        }
    }
}

/// Straight lines through joint space.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub(super) region: Region,
    corners_rad: Vec<[f64; 2]>,
}

impl FiveBar {
    /// The shortest route on the grid, by A*, pulled taut.
    ///
    /// It starts at `from_rad` exactly and does not jump at the seam, so a joint without limits may
    /// end whole turns away from `to_rad`. A passage must be 0.02 clearer than the margins to be
    /// found, unless an end is itself nearer than that.
    pub fn route(
        &self,
        from_rad: [f64; 2],
        to_rad: [f64; 2],
        assembly: Side,
        search: &Search,
    ) -> Result<Route, Error> {
        let Search { forward_margin: forward, inverse_margin: inverse, .. } = *search;
        require(forward > 0.0 && forward < 1.0, "the forward margin", forward, "between 0 and 1")?;
        require((0.0..1.0).contains(&inverse), "the inverse margin", inverse, "from 0 to below 1")?;
        let ends = [self.forward(from_rad, assembly)?, self.forward(to_rad, assembly)?];
        let mut region = Region {
            bars: *self,
            assembly,
            search: *search,
            reserve: RESERVE,
            working: ends[0].working,
        };
        for end in &ends {
            region.check_end(end)?;
            region.reserve = region.reserve.min(region.clearance(end.elbows_m));
        }
        let mut grid = Grid::new(&region, from_rad, to_rad)?;
        let mut searches = 0;
        loop {
            let (cells, points_rad) = grid.shortest()?;
            searches += 1;
            match taut(&region, &points_rad) {
                Ok(corners_rad) => return Ok(Route { region, corners_rad }),
                // The start cannot be given up, so give up the cell after it.
                Err(stuck) => match cells.get(stuck.max(1)) {
                    Some(&cell) if searches < MOST_SEARCHES => grid.block(cell),
                    _ => return Err(grid.no_route()),
                },
            }
        }
    }
}

impl Route {
    /// The start, each corner and the end.
    pub fn corners_rad(&self) -> &[[f64; 2]] {
        &self.corners_rad
    }

    /// The length in joint space.
    pub fn length_rad(&self) -> f64 {
        self.corners_rad.windows(2).map(|pair| length(sub(pair[1], pair[0]))).sum()
    }
}

/// Skips the points that a free line can pass by, or gives the index from which no line leads on.
fn taut(region: &Region, points_rad: &[[f64; 2]]) -> Result<Vec<[f64; 2]>, usize> {
    let mut corners_rad = vec![points_rad[0]];
    let mut anchor = 0;
    while anchor + 1 < points_rad.len() {
        let (mut seen, mut hidden) = (anchor, points_rad.len());
        let mut trial = hidden - 1;
        while trial > seen {
            if region.holds_line(points_rad[anchor], points_rad[trial]) {
                seen = trial
            } else {
                hidden = trial
            }
            trial = usize::midpoint(seen, hidden);
        }
        if seen == anchor {
            return Err(anchor);
        }
        anchor = seen;
        corners_rad.push(points_rad[anchor]);
    }
    Ok(corners_rad)
}
