//! Turns queued knots into a set point for every tick.

use heapless::{Deque, Vec};
use twinbench_dc_motor::servo::SetPoint;
use twinbench_protocol::{FaultKind, KNOT_QUEUE, Knot, KnotPoint, MAX_AXES, Refusal, Set};

use crate::TICK_S;

#[derive(Default)]
pub struct Path {
    knots: Deque<Knot, KNOT_QUEUE>,
    following: Option<Progress>,
}

struct Progress {
    axes: Set,
    /// The knot that was passed last.
    from: Vec<KnotPoint, MAX_AXES>,
    /// From there to the next.
    cubics: Vec<Cubic, MAX_AXES>,
    ticks_since_knot: u16,
    ticks_since_start: u32,
}

impl Path {
    pub fn clear(&mut self) {
        self.knots.clear();
        self.following = None;
    }

    pub fn free_knots(&self) -> usize {
        KNOT_QUEUE - self.knots.len()
    }

    pub fn moving_axes(&self) -> Set {
        self.following.as_ref().map_or(Set::EMPTY, |progress| progress.axes)
    }

    pub fn queued_axes(&self) -> Option<Set> {
        self.knots.front().map(|knot| knot.axes)
    }

    pub fn queue(&mut self, knot: Knot) -> Result<(), Refusal> {
        let axes = self.following.as_ref().map(|progress| progress.axes).or(self.queued_axes());
        if axes.is_some_and(|axes| axes != knot.axes) {
            return Err(Refusal::BadValue);
        }
        self.knots.push_back(knot).or(Err(Refusal::Full))
    }

    /// `from` holds the present set point of each of `axes`.
    pub fn start(&mut self, axes: Set, from: Vec<KnotPoint, MAX_AXES>) {
        let cubics = Vec::new();
        self.following =
            Some(Progress { axes, from, cubics, ticks_since_knot: 0, ticks_since_start: 0 });
    }

    /// Hands each moving axis its set point, and returns how many ticks into the path they are.
    pub fn advance(
        &mut self,
        mut set: impl FnMut(usize, SetPoint),
    ) -> Result<Option<u32>, FaultKind> {
        let Some(progress) = &mut self.following else { return Ok(None) };
        while let Some(passed) =
            self.knots.pop_front_if(|knot| progress.ticks_since_knot >= knot.ticks)
        {
            progress.from = passed.points;
            progress.ticks_since_knot = 0;
        }
        let ticks = progress.ticks_since_start;
        if let Some(knot) = self.knots.front() {
            let span_s = f32::from(knot.ticks) * TICK_S;
            if progress.ticks_since_knot == 0 {
                let ends = progress.from.iter().zip(&knot.points);
                progress.cubics.clear();
                progress.cubics.extend(ends.map(|(from, to)| Cubic::new(from, to, span_s)));
            }
            let share = f32::from(progress.ticks_since_knot) / f32::from(knot.ticks);
            for (axis, cubic) in progress.axes.iter().zip(&progress.cubics) {
                set(axis, cubic.at(share));
            }
            progress.ticks_since_knot += 1;
            progress.ticks_since_start = ticks.wrapping_add(1);
        } else if progress.from.iter().any(|point| point.speed != 0.0) {
            return Err(FaultKind::PathStarved);
        } else {
            for (axis, last) in progress.axes.iter().zip(&progress.from) {
                set(axis, Cubic::new(last, last, TICK_S).at(0.0));
            }
            self.following = None;
        }
        Ok(Some(ticks))
    }
}

/// The cubic that has both knots' positions and speeds.
struct Cubic {
    from: KnotPoint,
    span_s: f32,
    per_s: f32,
    /// The factors of the mean speed since the first knot, in the share of the span.
    square: f32,
    cube: f32,
    feed_forward_rise_v: f32,
}

impl Cubic {
    fn new(from: &KnotPoint, to: &KnotPoint, span_s: f32) -> Self {
        let mean_speed = (to.position - from.position) / span_s;
        Self {
            from: *from,
            span_s,
            per_s: span_s.recip(),
            square: 3.0 * mean_speed - 2.0 * from.speed - to.speed,
            cube: from.speed + to.speed - 2.0 * mean_speed,
            feed_forward_rise_v: to.feed_forward_v - from.feed_forward_v,
        }
    }

    #[inline]
    fn at(&self, share: f32) -> SetPoint {
        let Self { from, span_s, per_s, square, cube, feed_forward_rise_v } = *self;
        let mut wanted = SetPoint::moving(
            from.position + span_s * share * (from.speed + share * (square + share * cube)),
            from.speed + share * (2.0 * square + 3.0 * share * cube),
            (2.0 * square + 6.0 * share * cube) * per_s,
        );
        wanted.feed_forward_v = from.feed_forward_v + feed_forward_rise_v * share;
        wanted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_cubic(time_s: f32) -> KnotPoint {
        KnotPoint {
            position: time_s * time_s * time_s,
            speed: 3.0 * time_s * time_s,
            feed_forward_v: time_s,
        }
    }

    #[test]
    fn a_cubic_is_followed_exactly_and_running_out_in_mid_move_is_a_fault() {
        let mut path = Path::default();
        for time_s in [0.5, 1.0] {
            path.queue(Knot { ticks: 500, axes: Set(0b100), points: [on_cubic(time_s)].into() })
                .unwrap();
        }
        path.start(Set(0b100), [on_cubic(0.0)].into());
        for tick in 0..1000 {
            let time_s = tick as f32 * TICK_S;
            let mut given = None;
            assert_eq!(path.advance(|axis, wanted| given = Some((axis, wanted))), Ok(Some(tick)));
            let (axis, wanted) = given.unwrap();
            assert_eq!(axis, 2);
            assert!((wanted.position - on_cubic(time_s).position).abs() < 1e-6);
            assert!((wanted.speed - on_cubic(time_s).speed).abs() < 1e-5);
            assert!((wanted.acceleration - 6.0 * time_s).abs() < 1e-4);
            assert!((wanted.feed_forward_v - time_s).abs() < 1e-6);
        }
        assert_eq!(path.advance(|_, _| {}), Err(FaultKind::PathStarved));
    }
}
