//! The nearest point of a path, sought within one part of its length.
//!
//! Segments are paired level by level. Each group keeps how far it strays from its chord, which
//! lets a search pass over most of them.

use super::vector::{self, Vector, length};

/// Only a point that is about equally far from a whole arc needs more, and then any will do.
const MOST_VISITS: usize = 200;

pub(super) struct Path<'a> {
    columns: &'a [Vec<f64>],
    /// The length travelled up to each row.
    travelled: Vec<f64>,
    /// `sags[level][k]` bounds how far the k-th group of 2^level segments strays from its chord.
    sags: Vec<Vec<f64>>,
}

/// A point of the path, seen from a point off it.
#[derive(Clone, Copy)]
pub(super) struct Foot {
    pub along: f64,
    /// From the path to the point.
    pub offset: Vector,
    pub distance: f64,
}

impl<'a> Path<'a> {
    /// Needs two rows.
    pub fn new(columns: &'a [Vec<f64>]) -> Self {
        let mut travelled = vec![0.0; columns[0].len()];
        for k in 1..travelled.len() {
            let step = vector::row(columns, k) - vector::row(columns, k - 1);
            travelled[k] = travelled[k - 1] + length(step);
        }
        let mut path = Self { columns, travelled, sags: vec![Vec::new()] };
        let segments = path.segments();
        for level in 1..=segments.next_power_of_two().ilog2() as usize {
            let sag = |group: usize| {
                let middle = ((2 * group + 1) << (level - 1)).min(segments);
                let halves = [0, 1].map(|half| path.sag(level - 1, 2 * group + half));
                path.on_chord(level, group, vector::row(columns, middle)).distance
                    + halves[0].max(halves[1])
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
        let (first, last) = (group << level, ((group + 1) << level).min(self.segments()));
        let from = vector::row(self.columns, first);
        let chord = vector::row(self.columns, last) - from;
        let size = chord.norm_squared();
        let part =
            if size > 0.0 { ((point - from).dot(&chord) / size).clamp(0.0, 1.0) } else { 0.0 };
        let offset = point - from - chord * part;
        let along = (1.0 - part) * self.travelled[first] + part * self.travelled[last];
        Foot { along, offset, distance: length(offset) }
    }

    /// The nearest point to `point` within `reach` along the path of a place in one segment.
    pub fn nearest(&self, point: Vector, segment: usize, part: f64, reach: f64) -> Foot {
        let centre = (1.0 - part) * self.travelled[segment] + part * self.travelled[segment + 1];
        let window = (centre - reach, centre + reach);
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
        let at = |group: usize| self.travelled[(group << level).min(self.segments())];
        (at(group), at(group + 1))
    }
}

struct Search<'a> {
    path: &'a Path<'a>,
    point: Vector,
    window: (f64, f64),
    best: Foot,
    visits: usize,
}

impl Search<'_> {
    /// The foot on a group's chord, with the least distance that the group can have.
    fn bound(&self, level: usize, group: usize) -> Option<Foot> {
        let (from, to) = self.path.span(level, group);
        (to > from && to >= self.window.0 && from <= self.window.1).then(|| {
            let foot = self.path.on_chord(level, group, self.point);
            Foot { distance: foot.distance - self.path.sag(level, group), ..foot }
        })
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
        let mut halves = [2 * group, 2 * group + 1].map(|half| (half, self.bound(level - 1, half)));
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
