//! Holds the loop to its rate. Paths and waveforms count ticks, so a slow loop would slow the rig.

use twinbench_protocol::TICK_US;

/// A servo that has lost this much time, at once or tick by tick, cannot be trusted to carry on.
pub const MOST_BEHIND_US: u64 = 24_000;
/// Each tick makes up this much, so a loop may lose one tick in a hundred for ever.
const FORGIVEN_US: u64 = 10;

#[derive(Default)]
pub struct Pace {
    behind_us: u64,
}

impl Pace {
    /// Takes the time since the last tick, and returns how far the loop is behind.
    pub fn tick(&mut self, period_us: u64) -> u64 {
        let allowed_us = u64::from(TICK_US) + FORGIVEN_US;
        self.behind_us = self.behind_us.saturating_add(period_us).saturating_sub(allowed_us);
        self.behind_us
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trips_at(period_us: impl Fn(u64) -> u64) -> Option<u64> {
        let mut pace = Pace::default();
        (1..100_000).find(|tick| pace.tick(period_us(*tick)) > MOST_BEHIND_US)
    }

    #[test]
    fn a_loop_at_half_its_rate_is_late_and_one_that_jitters_is_not() {
        assert_eq!(trips_at(|_| 2000), Some(25));
        assert_eq!(trips_at(|tick| if tick == 7 { 26_000 } else { 1000 }), Some(7));
        assert_eq!(trips_at(|tick| if tick % 2 == 0 { 1900 } else { 100 }), None);
        assert_eq!(trips_at(|tick| if tick % 200 == 0 { 2000 } else { 1000 }), None);
    }
}
