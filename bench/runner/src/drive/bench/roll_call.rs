//! Ends a step by proving that its axes' sensors still live, and so have lived throughout.
//!
//! A sensor that died in a step's last moments has not been missed by the controller yet. Nor is a
//! dead encoder ever missed on an axis that only creeps.

use twinbench_protocol::SENSOR_SILENCE_US;
use twinbench_results::Diagnosis;

use super::nudge::Trouble;
use super::{Bench, Halt, ramp};
use crate::drive::diagnose;

/// Each pulse is a share of the nudge's voltage and its ticks. The first that moves the count is the last.
const PULSES: [(f64, u32); 8] =
    [(0.5, 2), (1.0, 2), (1.0, 4), (1.0, 8), (1.0, 16), (1.0, 40), (1.0, 120), (2.0, 250)];
/// A pulse may push the servo back by this share of the following error.
const PUSH_SHARE: f64 = 0.5;

impl Bench<'_, '_> {
    pub(crate) fn call_the_roll(&mut self, axes: &[usize]) -> Result<(), Halt> {
        let held: Vec<_> =
            axes.iter().filter(|axis| self.status().driving.contains(**axis)).collect();
        if held.is_empty() {
            return Ok(());
        }
        let since_us = self.status().time_us;
        self.wait(f64::from(SENSOR_SILENCE_US) / 1e6)?;
        let silent: Vec<_> =
            held.into_iter().filter(|axis| !self.has_counted(**axis, since_us)).collect();
        silent.into_iter().try_for_each(|axis| self.prove_encoder(*axis))
    }

    /// With one of its wires broken, an encoder still goes to and fro by a count.
    fn has_counted(&self, axis: usize, since_us: u64) -> bool {
        let newest_first = self.motion.recent.iter().rev().map(|(_, sample)| sample);
        let counts =
            newest_first.take_while(|it| it.time_us >= since_us).map(|it| it.axes[axis].counts);
        let [lowest, highest] = crate::machine::span(counts.map(f64::from));
        highest - lowest > 1.0
    }

    fn prove_encoder(&mut self, axis: usize) -> Result<(), Halt> {
        let (own, since_us) = (&self.rig.axes[axis], self.status().time_us);
        let position = self.positions(&[axis])?[0];
        let inwards =
            own.travel.map_or(1.0, |[low, high]| ((low + high) / 2.0 - position).signum());
        let most_v =
            PUSH_SHARE * f64::from(self.wiring.axes[axis].gains.kp) * own.max_following_error;
        for (share, ticks) in PULSES {
            for way in [inwards, -inwards] {
                let volts = way * (share * own.nudge_v).min(most_v);
                self.play(axis, &[ramp([volts; 2], ticks)], 2.0 * own.max_following_error)?;
                if self.has_counted(axis, since_us) {
                    return Ok(());
                }
            }
        }
        Err(Halt::Rig(self.name_silence(axis)))
    }

    fn name_silence(&self, axis: usize) -> Diagnosis {
        if !self.wiring.senses_current(axis) {
            return self.name_trouble(axis, Trouble::NoMotion, [self.rig.axes[axis].nudge_v, 0.0]);
        }
        let troubles = [Trouble::NoFeedback, Trouble::Open, Trouble::Stall];
        let found = self.name_symptom(axis, &troubles);
        diagnose::with_fellows(
            self.rig,
            axis,
            found.unwrap_or_else(|| self.name_trouble(axis, Trouble::NoFeedback, [0.0; 2])),
        )
    }
}
