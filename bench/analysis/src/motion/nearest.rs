//! The nearest point of a path, sought within one part of its length.
//!
//! Segments are paired level by level. Each group keeps how far it strays from its chord, which
//! lets a search pass over most of them.

use super::vector::{self, Vector, length};
use crate::stats::square;

/// Only a point that is about equally far from a whole arc needs more, and then any will do.
const MOST_VISITS: usize = 200;

pub(super) struct Path {
    points: Vec<Vector>,
    /// The length travelled up to each row.
    travelled: Vec<f64>,
    /// `sags[level][k]` bounds how far the k-th group of 2^level segments strays from its chord.
    sags: Vec<Vec<f64>>,
}

/// A point of the path, seen from a point off it.
#[derive(Clone, Copy)]
pub(super) struct Foot {
    /// The first of the group that it lies on.
    pub segment: usize,
    pub along: f64,
    /// From the path to the point.
    pub offset: Vector,
    pub distance: f64,
}

impl Path {
    /// Needs two rows.
    pub fn new(columns: &[Vec<f64>]) -> Self {
        let points = Vec::from_iter((0..columns[0].len()).map(|row| vector::row(columns, row)));
        let mut travelled = vec![0.0; points.len()];
        for k in 1..travelled.len() {
            travelled[k] = travelled[k - 1] + length(points[k] - points[k - 1]);
        }
        let mut path = Self { points, travelled, sags: vec![Vec::new()] };
        let segments = path.segments();
        for level in 1..=segments.next_power_of_two().ilog2() as usize {
            let sag = |group: usize| {
                let middle = ((2 * group + 1) << (level - 1)).min(segments);
                let halves = [0, 1].map(|half| path.sag(level - 1, 2 * group + half));
                path.on_chord(level, group, path.points[middle]).distance + halves[0].max(halves[1])
            };
            let sags = (0..segments.div_ceil(1 << level)).map(sag).collect();
            path.sags.push(sags);
        }
        path
    }

    fn segments(&self) -> usize {
        self.travelled.len() - 1
    }

    pub fn length(&self) -> f64 {
        self.travelled[self.segments()]
    }

    fn sag(&self, level: usize, group: usize) -> f64 {
        self.sags[level].get(group).copied().unwrap_or(0.0)
    }

    #[inline(always)]
    fn on_chord(&self, level: usize, group: usize, point: Vector) -> Foot {
        let ends = self.ends(level, group);
        self.foot(ends, self.project(ends, point))
    }

    /// A group's first and last row.
    #[inline(always)]
    fn ends(&self, level: usize, group: usize) -> [usize; 2] {
        [group, group + 1].map(|group| (group << level).min(self.segments()))
    }

    /// The share of a chord at which `point` is nearest to it, and the offset from there.
    #[inline(always)]
    fn project(&self, [first, last]: [usize; 2], point: Vector) -> (f64, Vector) {
        let (chord, from_first) =
            (self.points[last] - self.points[first], point - self.points[first]);
        let (ahead, size) = (from_first.dot(&chord), chord.norm_squared());
        let part = match ahead {
            ..=0.0 => 0.0,
            _ if ahead >= size => 1.0,
            _ => ahead / size,
        };
        (part, from_first - chord * part)
    }

    #[inline(always)]
    fn foot(&self, [first, last]: [usize; 2], (part, offset): (f64, Vector)) -> Foot {
        let along = (1.0 - part) * self.travelled[first] + part * self.travelled[last];
        Foot { segment: first, along, offset, distance: length(offset) }
    }

    /// The nearest point to `point` within `reach` along the path of a place in one segment.
    ///
    /// The search is quickest if the segment `hint` is near the answer.
    pub fn nearest(
        &self,
        point: Vector,
        (segment, part): (usize, f64),
        reach: f64,
        hint: usize,
    ) -> Foot {
        let centre = (1.0 - part) * self.travelled[segment] + part * self.travelled[segment + 1];
        let window = (centre - reach, centre + reach);
        let (from, to) = self.span(0, hint);
        let segment = if to > from && to >= window.0 && from <= window.1 { hint } else { segment };
        let best = self.on_chord(0, segment, point);
        let mut search = Search { path: self, point, window, best, visits: 0 };
        // Climbs from the segment, so the cost depends on the reach and not on the whole length.
        for level in 0..self.sags.len() - 1 {
            let group = segment >> level;
            let (from, to) = self.span(level, group);
            if (from <= window.0 || from == 0.0) && (to >= window.1 || to == self.length()) {
                break;
            }
            if let Some(bound) = search.bound(level, group ^ 1) {
                search.descend(level, group ^ 1, bound);
            }
        }
        search.best
    }

    fn span(&self, level: usize, group: usize) -> (f64, f64) {
        self.ends(level, group).map(|row| self.travelled[row]).into()
    }
}

struct Search<'a> {
    path: &'a Path,
    point: Vector,
    window: (f64, f64),
    best: Foot,
    visits: usize,
}

impl Search<'_> {
    /// The foot on a group's chord, with the least distance that the group can have. There is none
    /// if the group cannot hold a nearer point than the best.
    #[inline(always)]
    fn bound(&self, level: usize, group: usize) -> Option<Foot> {
        let (path, ends) = (self.path, self.path.ends(level, group));
        let [from, to] = [path.travelled[ends[0]], path.travelled[ends[1]]];
        if to <= from || to < self.window.0 || from > self.window.1 {
            return None;
        }
        let (projected, sag) = (path.project(ends, self.point), path.sag(level, group));
        if projected.1.norm_squared() >= square(self.best.distance + sag) {
            return None;
        }
        let foot = path.foot(ends, projected);
        Some(Foot { distance: foot.distance - sag, ..foot })
    }

    fn descend(&mut self, level: usize, group: usize, bound: Foot) {
        if bound.distance >= self.best.distance || self.visits >= MOST_VISITS {
            return;
        }
        self.visits += 1;
        if level == 0 {
            self.best = bound;
            return;
        }
        let (left, right) = (2 * group, 2 * group + 1);
        let mut halves =
            [(left, self.bound(level - 1, left)), (right, self.bound(level - 1, right))];
        if halves[0].1.zip(halves[1].1).is_some_and(|(a, b)| b.distance < a.distance) {
            halves.swap(0, 1);
        }
        for (half, bound) in halves {
            if let Some(bound) = bound {
                self.descend(level - 1, half, bound);
            }
        }
    }
}
