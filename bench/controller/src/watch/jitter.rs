//! Tells a count that moves from one that only goes to and fro across one edge.
//!
//! An encoder with one of its two wires broken still does the latter.

/// The counts since the last real move.
#[derive(Default)]
pub struct Jitter {
    offset_counts: i32,
    /// The side to which the count first went, or zero.
    side: i32,
}

impl Jitter {
    /// Returns whether the count has crossed a second edge, and then begins afresh.
    #[inline]
    pub fn has_moved(&mut self, moved_counts: i32) -> bool {
        self.offset_counts = self.offset_counts.saturating_add(moved_counts);
        if self.side == 0 {
            self.side = self.offset_counts.signum();
        }
        let has_moved = self.offset_counts != 0 && self.offset_counts != self.side;
        if has_moved {
            *self = Self::default();
        }
        has_moved
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moves<const N: usize>(steps: [i32; N]) -> [bool; N] {
        let mut jitter = Jitter::default();
        steps.map(|step| jitter.has_moved(step))
    }

    #[test]
    fn one_edge_is_no_move_however_often_it_is_crossed() {
        assert_eq!(moves([0, 1, 0, -1, 1, -1]), [false; 6]);
        assert_eq!(moves([-1, 1, -1, 0, 1]), [false; 5]);
    }

    #[test]
    fn a_second_edge_is_a_move_on_either_side_of_the_start() {
        assert_eq!(moves([1, 1, 1]), [false, true, false]);
        assert_eq!(moves([1, -1, -1]), [false, false, true]);
        assert_eq!(moves([i32::MIN]), [true]);
    }
}
