//! A quadrature encoder, and the three things that may count it.

use super::ls7366r::Ls7366r;
use crate::physics::nearest_count;

/// A and B for each count, going forwards.
const LEVELS: [(bool, bool); 4] = [(false, false), (true, false), (true, true), (false, true)];

const NEAR_WRAP: f64 = 65_530.0;
/// A tremor takes the count this far beyond its start, for this long, this often.
const DITHER_COUNTS: f64 = 8.0;
const DITHER_PERIOD_NS: u64 = 4_000_000;
const DITHERS: u64 = 5;

/// What makes the count differ from the shaft's.
#[derive(Clone, Copy)]
enum Ailment {
    LosesEdges { share: f64, above_rad_s: f64, last: (f64, u64) },
    Dithers { since_ns: u64, by_counts: f64 },
}

pub struct Encoder {
    /// The count at `start_rad`.
    start_counts: f64,
    ailment: Option<Ailment>,
    is_read: bool,
    counts_per_rad: f64,
    start_rad: f64,
    /// The count whose levels the edge queue gave last.
    last_edge: Option<i64>,
    pub ls7366r: Ls7366r,
}

impl Encoder {
    pub fn new(counts_per_rad: f64, start_rad: f64) -> Self {
        Self {
            start_counts: 0.0,
            ailment: None,
            is_read: false,
            counts_per_rad,
            start_rad,
            last_edge: None,
            ls7366r: Ls7366r::default(),
        }
    }

    /// From here on it counts this many times as it did.
    pub fn rewire(&mut self, times: f64, angle_rad: f64) {
        (self.start_counts, self.start_rad) = (self.counts(angle_rad) as f64, angle_rad);
        self.counts_per_rad *= times;
    }

    pub fn lose_edges(&mut self, share: f64, above_rad_s: f64, angle_rad: f64, now_ns: u64) {
        self.ailment = Some(Ailment::LosesEdges { share, above_rad_s, last: (angle_rad, now_ns) });
    }

    /// A counter that has been read cannot jump, so it is then left where it is.
    pub fn start_near_wrap(&mut self, angle_rad: f64, now_ns: u64) {
        if self.counts(angle_rad) == 0 && !self.is_read {
            self.start_counts += NEAR_WRAP;
        }
        self.ailment = Some(Ailment::Dithers { since_ns: now_ns, by_counts: 0.0 });
    }

    /// Called before each reading.
    #[inline]
    pub fn suffer(&mut self, angle_rad: f64, now_ns: u64) {
        self.is_read = true;
        if self.ailment.is_some() {
            self.ail(angle_rad, now_ns);
        }
    }

    #[cold]
    fn ail(&mut self, angle_rad: f64, now_ns: u64) {
        match &mut self.ailment {
            None => {}
            Some(Ailment::LosesEdges { share, above_rad_s, last }) => {
                let (turned_rad, span_s) =
                    (angle_rad - last.0, now_ns.saturating_sub(last.1) as f64 * 1e-9);
                if turned_rad.abs() > *above_rad_s * span_s {
                    self.start_counts -= *share * turned_rad * self.counts_per_rad;
                }
                *last = (angle_rad, now_ns);
            }
            Some(Ailment::Dithers { since_ns, by_counts }) => {
                let half_periods = now_ns.saturating_sub(*since_ns) / (DITHER_PERIOD_NS / 2);
                let now_by = if half_periods < 2 * DITHERS && half_periods % 2 == 1 {
                    DITHER_COUNTS
                } else {
                    0.0
                };
                self.start_counts += now_by - std::mem::replace(by_counts, now_by);
            }
        }
    }

    pub fn counts(&self, angle_rad: f64) -> i64 {
        nearest_count((angle_rad - self.start_rad) * self.counts_per_rad + self.start_counts)
    }

    pub fn levels(&self, angle_rad: f64) -> (bool, bool) {
        LEVELS[self.counts(angle_rad).rem_euclid(4) as usize]
    }

    pub fn restart_edges(&mut self) {
        self.last_edge = None;
    }

    /// The physics never steps by edges: they are filled in between its angles.
    pub fn next_levels(&mut self, angle_rad: f64) -> Option<(bool, bool)> {
        let counts = self.counts(angle_rad);
        let edge = match self.last_edge {
            Some(last) if last == counts => return None,
            Some(last) => last + counts.saturating_sub(last).signum(),
            None => counts,
        };
        self.last_edge = Some(edge);
        Some(LEVELS[edge.rem_euclid(4) as usize])
    }
}
