//! Reads end switches, and backs an axis off one that it stands on.

use twinbench_protocol::config::End;
use twinbench_protocol::{Answer, Command, Signal};
use twinbench_results::Diagnosis;

use super::nudge::{MOVED_COUNTS, PAUSE_TICKS, PULSES_TICKS};
use super::{Bench, Halt, ramp};
use crate::drive::wires::place;

/// Longer than any debounce that a rig file may give an end switch.
const STEADY_S: f64 = 0.06;
const MOST_PULSES: usize = 200;
/// A switch that has not released within this share of the travel is faulty.
const MOST_SPAN_SHARE: f64 = 0.15;
/// Pulses go on after the release, so that a nudge does not trip the switch again.
const CLEARING_PULSES: usize = 3;

impl Bench<'_, '_> {
    pub(crate) fn is_on_end_switch(&mut self, axis: usize, end: End) -> Result<bool, Halt> {
        let answer = self.command(Command::EndSwitch { axis: axis as u8, end })?;
        Ok(matches!(answer, Answer::EndSwitch { tripped: true }))
    }

    /// Uses no servo, since the wiring has not been proved yet.
    pub(super) fn back_off_end_switches(&mut self, axis: usize) -> Result<(), Halt> {
        for &(end, _) in &self.rig.axes[axis].end_switches {
            self.wait(STEADY_S)?;
            if self.is_on_end_switch(axis, end)? {
                self.back_off(axis, end)?;
                self.tally("starts_on_end_switch");
            }
        }
        Ok(())
    }

    fn back_off(&mut self, axis: usize, end: End) -> Result<(), Halt> {
        let own = &self.rig.axes[axis];
        let most = own.travel.map_or(0.0, |[low, high]| MOST_SPAN_SHARE * (high - low));
        let away_v = -f64::from(end.sign()) * own.nudge_v;
        let start = self.positions(&[axis])?[0];
        let [mut ticks, longest_ticks] = PULSES_TICKS;
        let (mut position, mut clear_pulses) = (start, 0);
        for _ in 0..MOST_PULSES {
            self.play(axis, &[ramp([away_v; 2], ticks), ramp([0.0; 2], PAUSE_TICKS)], 2.0 * most)?;
            let before = std::mem::replace(&mut position, self.positions(&[axis])?[0]);
            clear_pulses += usize::from(!self.is_on_end_switch(axis, end)?);
            let is_stuck = ((position - before) / own.per_count).abs() < MOVED_COUNTS;
            if clear_pulses == CLEARING_PULSES
                || (position - start).abs() > most
                || (is_stuck && ticks == longest_ticks)
            {
                break;
            }
            if is_stuck {
                ticks = longest_ticks;
            }
        }
        if clear_pulses > 0 {
            return Ok(());
        }
        let signal = Signal::EndSwitch(end);
        let message = format!(
            "the {signal} was still tripped after backing off {}; check its power, its wire to {}, its `contact` setting, and that the motor's leads are not swapped",
            own.motion.show((position - start).abs()),
            place(self.wiring, signal, axis)
        );
        Err(Halt::Rig(Diagnosis::new("end-switch", message).of(&own.name)))
    }
}
