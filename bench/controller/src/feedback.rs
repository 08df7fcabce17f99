//! Stops a servo whose count stands still while its current says that it cannot be stalled.
//!
//! Such a servo sees its error grow only as fast as its set point moves, so it would be at full speed
//! long before the following error tripped.

use twinbench_protocol::config::FeedbackCheck;
use twinbench_protocol::{Fault, FaultKind};

/// A stalled winding leaves this share of its voltage unexplained only at twice its resistance.
const BACK_EMF_SHARE: f32 = 0.5;

#[derive(Default)]
pub struct Feedback {
    /// The count, and the voltage when it came. An axis may rest under any voltage that bears its load.
    last_seen: Option<(i32, f32)>,
    unseen_s: f32,
}

impl Feedback {
    #[inline]
    pub fn check(
        &mut self,
        check: &FeedbackCheck,
        counts: i32,
        [volts, amps]: [f32; 2],
        elapsed_s: f32,
    ) -> Result<(), Fault> {
        let held_v =
            self.last_seen.filter(|(then, _)| *then == counts).map_or(volts, |seen| seen.1);
        self.last_seen = Some((counts, held_v));
        let back_emf_v = (volts - check.resistance_ohm * amps) * volts.signum();
        let should_turn = (volts - held_v).abs() > check.least_v
            && back_emf_v > (BACK_EMF_SHARE * volts.abs()).max(check.least_v);
        self.unseen_s = if should_turn { self.unseen_s + elapsed_s } else { 0.0 };
        if self.unseen_s < check.time_s {
            Ok(())
        } else {
            Err(Fault::new(FaultKind::NoFeedback, volts.abs(), check.least_v))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tick on which it trips, as the voltage rises from `from_v` by 10 V a second.
    fn trips(from_v: f32, amps_per_volt: f32, counts_per_tick: i32) -> Option<i32> {
        let check = FeedbackCheck { resistance_ohm: 2.0, least_v: 3.0, time_s: 0.04 };
        let mut feedback = Feedback::default();
        (0..2000).find(|tick| {
            let volts = from_v + 0.01 * *tick as f32;
            feedback
                .check(&check, tick * counts_per_tick, [volts, amps_per_volt * volts], 0.001)
                .is_err()
        })
    }

    #[test]
    fn a_free_motor_trips_it_only_if_its_count_stands_still() {
        // 3 V are reached after 300 ticks, and then 40 must pass.
        assert!(matches!(trips(0.0, 0.0, 0), Some(339..=342)));
        assert!(matches!(trips(8.0, 0.0, 0), Some(339..=342)));
        assert_eq!(trips(0.0, 0.0, 1), None);
    }

    #[test]
    fn a_blocked_motor_does_not_trip_it_whether_hot_or_cold() {
        for resistance_ohm in [1.0, 2.0, 3.5] {
            assert_eq!(trips(0.0, 1.0 / resistance_ohm, 0), None);
        }
    }
}
