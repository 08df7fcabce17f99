//! After a prompt or a pause, hands may be on the rig. Nothing then moves until the operator agrees.

use std::sync::atomic::Ordering;

use twinbench_protocol::{Command, Set};

use super::{Bench, Halt};
use crate::drive::host::Task;

const CONFIRMATION: &str = "The rig will move. Take your hands off it, and stand clear";
/// An axis is at rest if, for this long, it has kept below this share of its top speed.
const REST_US: u64 = 200_000;
const REST_SPEED_SHARE: f64 = 0.005;
/// A servo that holds still may hunt by this much.
const HUNTING_COUNTS: f64 = 2.0;
/// Rest is checked at every poll, so only one sample in this many is looked at.
const SAMPLES_APART: usize = 10;

#[derive(Default)]
pub struct Clearance {
    /// Whether motion must wait for a confirmation.
    pub is_needed: bool,
    /// What [`crate::Operator::note_motion`] was last told.
    told_may_move: Option<bool>,
}

/// The harmless commands are the ones listed, so that a new one waits until it is known to be harmless.
fn may_start_motion(command: &Command) -> bool {
    !matches!(
        command,
        Command::Poll
            | Command::Stop
            | Command::Hold { axes: Set::EMPTY }
            | Command::Configure(_)
            | Command::AddAxis(_)
            | Command::AddGauge(_)
            | Command::AddEndSwitch(_)
            | Command::EndSwitch { .. }
            | Command::FallbackClock
            | Command::Rest
            | Command::ReadInput { .. }
            | Command::ReadAnalog { .. }
            // `set_output` asks for clearance itself, since it knows which outputs are harmless.
            | Command::SetOutput { .. }
            | Command::Record { .. }
            | Command::ClearFault
            | Command::Health
            | Command::Act(_)
            | Command::Place { .. }
            | Command::LastHome { .. }
            | Command::LastPick { .. }
    )
}

impl Bench<'_, '_> {
    /// Returns once `command` may be sent. Every command comes through here, so no procedure can forget it.
    pub(super) fn await_clearance(&mut self, command: &Command) -> Result<(), Halt> {
        if may_start_motion(command) {
            self.clear_to_move()?;
        }
        self.tell_motion();
        Ok(())
    }

    pub(super) fn clear_to_move(&mut self) -> Result<(), Halt> {
        // What the rig does under the operator's hands is no part of a measurement.
        let part = std::mem::take(&mut self.part);
        while self.clearance.is_needed {
            self.wait_out_pause()?;
            self.put_to_operator(Task::confirmation(CONFIRMATION.to_owned()), |_| false)?;
        }
        self.part = part;
        if self.host.stop.load(Ordering::Relaxed) {
            return Err(Halt::Aborted);
        }
        Ok(())
    }

    pub(super) fn tell_motion(&mut self) {
        let rig = self.rig;
        let is_inert = rig.axes.is_empty()
            && rig.outputs.iter().all(|output| output.is_harmless)
            && rig.instruments.iter().all(|it| it.model.supply.is_none());
        let is_still = is_inert || (self.clearance.is_needed && self.is_at_rest());
        let may_move = !is_still;
        if self.clearance.told_may_move.replace(may_move) != Some(may_move) {
            self.host.operator.note_motion(may_move);
        }
    }

    /// The samples count as well as the status, since a motor coasts after its drive has ended.
    fn is_at_rest(&self) -> bool {
        let since_us = self.status().time_us.saturating_sub(REST_US);
        let newest_first = self.motion.recent.iter().rev().step_by(SAMPLES_APART);
        let mut samples =
            newest_first.map(|(_, sample)| sample).take_while(|sample| sample.time_us >= since_us);
        let is_idle = self.status().busy == Set::EMPTY;
        let Some(newest) = samples.next() else { return is_idle };
        is_idle
            && samples.all(|earlier| {
                let pairs = newest.axes.iter().zip(&earlier.axes);
                pairs.zip(&self.rig.axes).all(|((now, then), axis)| {
                    let moved_counts = f64::from(now.counts.wrapping_sub(then.counts)).abs();
                    let creep = REST_SPEED_SHARE * axis.max_speed * REST_US as f64 / 1e6;
                    moved_counts <= HUNTING_COUNTS.max(creep / axis.per_count.abs())
                })
            })
    }
}
