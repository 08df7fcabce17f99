//! What a bridge has been told, on its way to the winding.

use std::collections::VecDeque;

#[derive(Clone, Copy)]
pub struct Change {
    pub at_ns: u64,
    pub duty: f64,
    pub is_open: bool,
}

/// A queue that is quick while it holds one, as it does unless the delay is over a tick.
#[derive(Default)]
pub struct Changes {
    first: Option<Change>,
    later: VecDeque<Change>,
}

impl Changes {
    /// It takes the place of one at the same moment.
    #[inline(always)]
    pub fn push(&mut self, change: Change) {
        if self.first.is_none_or(|first| first.at_ns == change.at_ns) {
            self.first = Some(change);
        } else {
            self.push_later(change.at_ns, change.duty, change.is_open);
        }
    }

    /// A whole `Change` would be passed through memory, and the processor waits to read that back.
    #[inline(never)]
    fn push_later(&mut self, at_ns: u64, duty: f64, is_open: bool) {
        self.later.pop_back_if(|last| last.at_ns == at_ns);
        self.later.push_back(Change { at_ns, duty, is_open });
    }

    #[inline(always)]
    pub fn take_before(&mut self, end_ns: u64) -> Option<Change> {
        let due = self.first.take_if(|first| first.at_ns < end_ns)?;
        self.first = self.later.pop_front();
        Some(due)
    }

    pub fn last(&self) -> Option<&Change> {
        self.later.back().or(self.first.as_ref())
    }
}
