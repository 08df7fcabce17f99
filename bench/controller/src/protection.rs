//! Watches one motor's current for overload, heat and stall.

use twinbench_protocol::config::Limits;
use twinbench_protocol::{Fault, FaultKind};

/// A jammed motor still winds up its gears by a few counts.
const STALL_COUNTS: u64 = 8;

#[derive(Default)]
pub struct Protection {
    was_over_peak: bool,
    /// The low-passed square of the current, to which the winding's temperature rise is proportional.
    heat_a2: f32,
    stalled_s: f32,
    stalled_at_counts: i64,
}

impl Protection {
    /// Call it on every tick, driven or not, so that the winding cools.
    pub fn check(
        &mut self,
        limits: &Limits,
        current_a: f32,
        counts: i64,
        elapsed_s: f32,
    ) -> Result<(), Fault> {
        let size_a = current_a.abs();
        self.heat_a2 +=
            (size_a * size_a - self.heat_a2) * elapsed_s / (limits.thermal_time_s + elapsed_s);

        if size_a > limits.stall_current_a
            && counts.abs_diff(self.stalled_at_counts) <= STALL_COUNTS
        {
            self.stalled_s += elapsed_s;
        } else {
            (self.stalled_s, self.stalled_at_counts) = (0.0, counts);
        }

        // One sample may be a switching spike.
        let over_peak = size_a > limits.peak_current_a;
        if core::mem::replace(&mut self.was_over_peak, over_peak) && over_peak {
            Err(Fault::new(FaultKind::OverCurrent, size_a, limits.peak_current_a))
        } else if self.stalled_s >= limits.stall_time_s {
            Err(Fault::new(FaultKind::Stall, size_a, limits.stall_current_a))
        } else if self.heat_a2 > limits.continuous_current_a * limits.continuous_current_a {
            Err(Fault::new(
                FaultKind::Overheating,
                libm::sqrtf(self.heat_a2),
                limits.continuous_current_a,
            ))
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: Limits = Limits {
        voltage_v: 24.0,
        peak_current_a: 20.0,
        continuous_current_a: 2.0,
        thermal_time_s: 10.0,
        stall_current_a: 5.0,
        stall_time_s: 0.2,
        following_error: 0.1,
        travel: None,
        feedback: None,
    };

    fn first_fault(
        current_a: impl Fn(i64) -> f32,
        counts_per_tick: i64,
    ) -> Option<(i64, FaultKind)> {
        let mut protection = Protection::default();
        (0..100_000).find_map(|tick| {
            let fault =
                protection.check(&LIMITS, current_a(tick), tick * counts_per_tick, 0.001).err()?;
            Some((tick, fault.kind))
        })
    }

    #[test]
    fn twice_the_continuous_current_overheats_when_the_closed_form_says() {
        // 16·(1 − e^(−t/10)) = 4 at t = 10·ln(4/3) = 2.877 s.
        let (tick, kind) = first_fault(|_| -4.0, 1).unwrap();
        assert_eq!(kind, FaultKind::Overheating);
        assert!((2875..2880).contains(&tick));
        assert_eq!(first_fault(|_| 1.99, 1), None);
    }

    #[test]
    fn one_spike_and_a_normal_inrush_pass_but_two_spikes_and_a_stall_do_not() {
        assert_eq!(first_fault(|tick| if tick == 5 { 30.0 } else { 0.0 }, 0), None);
        assert_eq!(first_fault(|tick| if tick < 250 { 6.0 } else { 0.5 }, 1), None);
        assert_eq!(first_fault(|_| 30.0, 0), Some((1, FaultKind::OverCurrent)));
        assert!(matches!(first_fault(|_| 6.0, 0), Some((199 | 200, FaultKind::Stall))));
    }
}
