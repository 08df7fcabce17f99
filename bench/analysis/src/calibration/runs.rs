//! Sorts points into levels of load, rising and falling runs, and cycles.

use super::{Direction, Point};
use crate::stats::{Line, peak, quantile, range};

/// Loads within this share of the whole range count as one level.
const SAME_LOAD: f64 = 0.002;
/// Loads within this share of the largest count as no load.
const NO_LOAD: f64 = 0.01;

pub(super) struct Run {
    pub direction: Direction,
    /// Indices, in the order given. A rising run may begin with the end of the run before it.
    pub points: Vec<usize>,
}

pub(super) struct Survey<'a> {
    pub points: &'a [Point],
    /// Each point's level; levels are numbered in order of load.
    pub levels: Vec<usize>,
    pub level_count: usize,
    /// In order of their first own point; empty when the loads are scattered.
    pub runs: Vec<Run>,
    /// The line through all points, which carries a reading to a nearby load.
    pub line: Line,
    no_load: f64,
}

/// The lowest load of each level, in order.
fn level_floors(loads: &[f64]) -> Vec<f64> {
    let width = SAME_LOAD * range(loads.iter().copied());
    let mut floors = loads.to_vec();
    floors.sort_unstable_by(f64::total_cmp);
    floors.dedup_by(|load, floor| *load - *floor <= width);
    floors.shrink_to_fit();
    floors
}

impl<'a> Survey<'a> {
    pub fn new(points: &'a [Point]) -> Self {
        let (loads, readings): (Vec<f64>, Vec<f64>) =
            points.iter().map(|p| (p.load, p.reading)).unzip();
        let floors = level_floors(&loads);
        let level = |load: &f64| floors.partition_point(|floor| floor <= load) - 1;
        let (levels, level_count) = (loads.iter().map(level).collect(), floors.len());
        let line = Line::fit(&loads, &readings);
        let no_load = NO_LOAD * peak(loads);
        let mut survey = Self { points, levels, level_count, runs: Vec::new(), line, no_load };
        survey.runs = survey.find_runs();
        survey
    }

    pub fn unloaded(&self, point: usize) -> bool {
        self.points[point].load.abs() <= self.no_load
    }

    /// The reading less the line, so that slightly different loads can be compared.
    pub fn departure(&self, point: usize) -> f64 {
        self.points[point].reading - self.line.at(self.points[point].load)
    }

    pub fn level_span(&self, run: &Run) -> usize {
        run.points.chunk_by(|&a, &b| self.levels[a] == self.levels[b]).count()
    }

    /// The sign of the run's largest load.
    pub fn side(&self, run: &Run) -> f64 {
        run.points.iter().map(|&k| self.points[k].load).sum::<f64>().signum()
    }

    /// Each falling run, with the rising run that it undoes.
    pub fn cycles(&self) -> impl Iterator<Item = (&Run, &Run)> {
        let rises = |run: &Run| run.direction == Direction::Rising && self.level_span(run) > 1;
        self.runs.iter().enumerate().filter_map(move |(index, down)| {
            // Two files may be given with the falling one first.
            let up = self.runs.get(index.checked_sub(1).unwrap_or(1))?;
            let at_zero = down.points.iter().all(|&k| self.unloaded(k));
            let same_side = at_zero || self.side(up) == self.side(down);
            (down.direction == Direction::Falling && rises(up) && same_side).then_some((up, down))
        })
    }

    /// The growth in the size of the load from one point to another; zero within a level.
    fn growth(&self, from: usize, to: usize) -> f64 {
        let growth = self.points[to].load.abs() - self.points[from].load.abs();
        if self.levels[from] == self.levels[to] { 0.0 } else { growth }
    }

    fn crosses_zero(&self, a: usize, b: usize) -> bool {
        self.points[a].load * self.points[b].load < 0.0 && !self.unloaded(a) && !self.unloaded(b)
    }

    fn directions(&self) -> Vec<Direction> {
        let count = self.points.len();
        let step = |k: usize| {
            let joined = (1..count).contains(&k)
                && self.points[k - 1].series == self.points[k].series
                && !self.crosses_zero(k - 1, k);
            joined.then(|| self.growth(k - 1, k))
        };
        let mut sizes: Vec<f64> = (1..count).filter_map(step).map(f64::abs).collect();
        sizes.retain(|&size| size > 0.0);
        let small = 0.25 * quantile(&mut sizes, 0.5);
        let of = |growth: f64| if growth < 0.0 { Direction::Falling } else { Direction::Rising };

        // The first real step after each point, for points that have none before them.
        let mut ahead = vec![0.0; count];
        for k in (1..count).rev() {
            ahead[k - 1] =
                step(k).map_or(0.0, |growth| if growth == 0.0 { ahead[k] } else { growth });
        }
        let mut directions: Vec<Direction> = Vec::with_capacity(count);
        for k in 0..count {
            let leaving = step(k + 1).filter(|growth| growth.abs() > small);
            let inferred = match (step(k), leaving) {
                (None, _) => of(ahead[k]),
                // A load that is read again at a turn begins the next run.
                (Some(growth), Some(next)) if growth.abs() <= small => of(next),
                (Some(0.0), _) => directions[k - 1],
                (Some(growth), _) => of(growth),
            };
            directions.push(self.points[k].direction.unwrap_or(inferred));
        }
        directions
    }

    fn find_runs(&self) -> Vec<Run> {
        let directions = self.directions();
        let mut runs: Vec<Run> = Vec::new();
        // Both directions stay open, since a table may give them side by side.
        let mut open: [Option<(usize, f64)>; 2] = [None; 2];
        for (k, &direction) in directions.iter().enumerate() {
            let slot = &mut open[direction as usize];
            if let Some((index, trend)) = *slot {
                let last = runs[index].points[runs[index].points.len() - 1];
                let growth = self.growth(last, k);
                let unbroken =
                    last + 1 == k || (self.points[k].direction.is_some() && growth != 0.0);
                if unbroken
                    && growth * trend >= 0.0
                    && self.points[last].series == self.points[k].series
                    && !self.crosses_zero(last, k)
                {
                    runs[index].points.push(k);
                    *slot = Some((index, if growth == 0.0 { trend } else { growth }));
                    continue;
                }
            }
            let shares_start = direction == Direction::Rising
                && k > 0
                && directions[k - 1] == Direction::Falling
                && !self.unloaded(k)
                && !self.crosses_zero(k - 1, k)
                && self.growth(k - 1, k) > 0.0;
            *slot = Some((runs.len(), 0.0));
            runs.push(Run {
                direction,
                points: if shares_start { vec![k - 1, k] } else { vec![k] },
            });
        }
        // Scattered loads make many short runs, none of which visits much of the range.
        let length = self.points.len() as f64 / runs.len() as f64;
        let inferred = self.points.iter().all(|p| p.direction.is_none());
        if inferred && runs.len() > 3 && length < 4.0 && self.level_count as f64 > 3.0 * length {
            runs.clear();
        }
        runs
    }
}
