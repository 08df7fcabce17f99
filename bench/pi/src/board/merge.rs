//! Puts the edges of an encoder's two pins back in order. The kernel queues each pin apart.

use std::time::Duration;

use heapless::Deque;
use twinbench_controller::EdgesLost;

/// An edge is stamped in the interrupt and queued later by a thread. Newer ones than this wait, in
/// case an older edge of the other pin is still on its way.
const IN_FLIGHT: Duration = Duration::from_micros(250);
const QUEUE: usize = 256;

#[derive(Clone, Copy)]
pub struct Edge {
    pub time: Duration,
    /// Counts the pin's edges from 1.
    pub number: u32,
    pub high: bool,
}

pub struct Merge {
    queues: [Deque<Edge, QUEUE>; 2],
    last_edges: [Option<Edge>; 2],
    levels: [bool; 2],
    released_until: Duration,
    started: bool,
    lost: bool,
}

impl Merge {
    pub fn new(levels: [bool; 2]) -> Self {
        Self {
            queues: Default::default(),
            last_edges: [None; 2],
            levels,
            released_until: Duration::ZERO,
            started: false,
            lost: false,
        }
    }

    /// `pin` is 0 for A and 1 for B.
    pub fn push(&mut self, pin: usize, edge: Edge) {
        // The same level twice means that the hardware merged two close edges.
        let follows = match self.last_edges[pin].replace(edge) {
            Some(last) => edge.number == last.number.wrapping_add(1) && edge.high != last.high,
            None => edge.number == 1,
        };
        let queued = self.queues[pin].push_back(edge).is_ok();
        self.lost |= !follows || !queued || edge.time < self.released_until;
    }

    pub fn mark_lost(&mut self) {
        self.lost = true;
    }

    /// `read_at` is when the kernel's queues were last emptied. A loss is reported once.
    pub fn next_levels(&mut self, read_at: Duration) -> Result<Option<(bool, bool)>, EdgesLost> {
        if std::mem::take(&mut self.lost) {
            return Err(EdgesLost);
        }
        if std::mem::replace(&mut self.started, true) {
            let first = |pin: usize| Some((*self.queues[pin].front()?, pin));
            let oldest = [0, 1].into_iter().filter_map(first).min_by_key(|(edge, _)| edge.time);
            let Some((edge, pin)) = oldest.filter(|(edge, _)| edge.time + IN_FLIGHT <= read_at)
            else {
                return Ok(None);
            };
            self.queues[pin].pop_front();
            (self.levels[pin], self.released_until) = (edge.high, edge.time);
        }
        Ok(Some(self.levels.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edge(time_us: u64, number: u32, high: bool) -> Edge {
        Edge { time: Duration::from_micros(time_us), number, high }
    }

    fn levels(merge: &mut Merge, read_at_us: u64) -> Result<Vec<(bool, bool)>, EdgesLost> {
        std::iter::from_fn(|| merge.next_levels(Duration::from_micros(read_at_us)).transpose())
            .collect()
    }

    #[test]
    fn edges_come_out_by_time_whichever_pin_was_read_first() {
        let mut merge = Merge::new([false, false]);
        merge.push(1, edge(200, 1, true));
        merge.push(1, edge(950, 2, false));
        merge.push(0, edge(100, 1, true));
        assert_eq!(levels(&mut merge, 1000), Ok(vec![(false, false), (true, false), (true, true)]));
        merge.push(0, edge(900, 2, false));
        assert_eq!(levels(&mut merge, 2000), Ok(vec![(false, true), (false, false)]));
    }

    #[test]
    fn a_gap_a_repeated_level_and_a_straggler_are_each_reported_once() {
        for (pin, spoiler) in
            [(0, edge(1500, 4, false)), (0, edge(1500, 2, true)), (1, edge(50, 1, true))]
        {
            let mut merge = Merge::new([false, false]);
            merge.push(0, edge(100, 1, true));
            assert!(levels(&mut merge, 1000).is_ok());
            merge.push(pin, spoiler);
            assert_eq!(levels(&mut merge, 2000), Err(EdgesLost));
            assert!(levels(&mut merge, 3000).is_ok());
        }
    }

    #[test]
    fn an_overflow_is_a_loss() {
        let mut merge = Merge::new([false, false]);
        (1..=300).for_each(|number| merge.push(0, edge(number.into(), number, number % 2 == 1)));
        assert_eq!(levels(&mut merge, 1000), Err(EdgesLost));
    }
}
