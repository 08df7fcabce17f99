//! Stretches in which the host and the controller did not talk, most often as the host was held up.

use std::time::Duration;

use twinbench_protocol::{Command, FaultKind, HOST_SILENCE_US};
use twinbench_results::Diagnosis;

use super::{Bench, Halt};

/// Replies that are further apart than this have an absence between them.
const LEAST_ABSENCE_S: f64 = 0.25;
/// The samples of an absence up to this long wait in the line's buffers.
const BUFFERED_S: f64 = 1.0;

#[derive(Default)]
pub struct Absences {
    /// The controller's time at its last reply. There is none before the rig is set up.
    replied_us: Option<u64>,
    /// The session's count at the last two replies, the older first. A reply that waited out a
    /// hold-up in a buffer still has the time from before it, so the absence shows in the next.
    held_up: [Duration; 2],
    /// How long the host had been held up, when the controller's fault was first seen.
    held_up_at_fault_s: Option<f64>,
    /// The last choice of what to record.
    recording: Option<Command>,
    total_s: f64,
}

/// `outcome` ends the sentence.
pub fn held_up(seconds: f64, outcome: &str) -> Diagnosis {
    let message = format!(
        "this computer was held up for {seconds:.2} s, so {outcome}; keep it from sleeping or swapping, and close busy programs"
    );
    Diagnosis::new("host-silent", message)
}

impl Absences {
    pub fn note_command(&mut self, command: &Command) {
        if let Command::Record { .. } = command {
            self.recording = Some(command.clone());
        }
    }
}

impl Bench<'_, '_> {
    /// How much of the controller's time has passed in absences.
    pub(crate) fn absent_s(&self) -> f64 {
        self.absences.total_s
    }

    /// Called after each reply. Takes the recording up again if that reply ended an absence.
    pub(super) fn bridge_absence(&mut self) -> Result<(), Halt> {
        let (status, held_up_so_far) = (*self.status(), self.session.counts().held_up);
        let absences = &mut self.absences;
        let held_up_s = held_up_so_far.saturating_sub(absences.held_up[0]).as_secs_f64();
        absences.held_up = [absences.held_up[1], held_up_so_far];
        let Some(before_us) = absences.replied_us.replace(status.time_us) else { return Ok(()) };
        absences.held_up_at_fault_s =
            status.fault.map(|_| absences.held_up_at_fault_s.unwrap_or(held_up_s));
        let absent_s = status.time_us.saturating_sub(before_us) as f64 / 1e6;
        if absent_s < LEAST_ABSENCE_S {
            return Ok(());
        }
        absences.total_s += absent_s;
        // A controller stops sending samples when nobody has listened for a while.
        if let Some(recording) = absences.recording.clone() {
            self.session.command(recording)?;
        }
        let now_s = self.now_s();
        self.gauges.iter_mut().for_each(|gauge| gauge.listen_afresh(now_s));
        let is_the_host = held_up_s > absent_s / 2.0;
        self.tally(if is_the_host { "host_pauses" } else { "link_pauses" });
        // A steady load can be read on, but a motion has passed unseen.
        let is_motion_lost = absent_s > BUFFERED_S && self.part > 0 && !self.is_recording_a_gauge();
        if is_the_host && is_motion_lost && status.fault.is_none() {
            return Err(Halt::Rig(held_up(held_up_s, "samples of the motion were lost")));
        }
        Ok(())
    }

    /// Names the host, if it was held up when the controller stopped for want of it.
    pub(super) fn blame_host(&self) -> Option<Halt> {
        use FaultKind::{HostSilent, LoopLate, PathStarved};
        self.status().fault.filter(|it| matches!(it.kind, HostSilent | LoopLate | PathStarved))?;
        let least_s = f64::from(HOST_SILENCE_US) / 1e6 / 2.0;
        let held_up_s = self.absences.held_up_at_fault_s.filter(|seconds| *seconds > least_s)?;
        Some(Halt::Rig(held_up(held_up_s, "the controller stopped the motors")))
    }
}
