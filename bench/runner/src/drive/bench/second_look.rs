//! Names a wire that breaks after the nudge has proved it, from the last samples before a stop.

use twinbench_files::rig::Mechanism;
use twinbench_protocol::{AxisSample, Fault, FaultKind, MotionSample};
use twinbench_results::Diagnosis;

use super::nudge::Trouble;
use super::winding::{STRETCH_TICKS, Stretch};
use super::{Bench, Halt};
use crate::drive::diagnose;
use crate::machine;

/// A stretch in which an axis was driven is looked for this many ticks back.
const LOOKED_BACK_TICKS: usize = 500;
/// The winding's equation holds within this share of the nudge's voltage, and this share of its terms.
const NUDGE_SHARE: f64 = 1.0 / 3.0;
const TERMS_SHARE: f64 = 0.35;
/// An open winding misses it by this many times that.
const OPEN_MARGINS: f64 = 1.4;
/// A current within this many deviations of its noise, and this share of the peak, is none.
const NOISE_SDS: f64 = 3.0;
const NO_CURRENT_SHARE: f64 = 0.002;
/// Before the nudge has found the sensor's zero, this share is.
const UNPROVED_CURRENT_SHARE: f64 = 0.01;
/// Shares of the following error. Rods that fight a jam seldom stretch by the first, and never by the second.
const LIKELY_MISFIT_SHARE: f64 = 0.03;
const SURE_MISFIT_SHARE: f64 = 0.1;

impl Bench<'_, '_> {
    /// The newest samples, oldest first, up to the last in which the axis was driven.
    fn until_last_drive(&self, axis: usize, ticks: usize) -> Vec<&MotionSample> {
        let newest_first = self.motion.recent.iter().rev().map(|(_, sample)| sample);
        let driven = newest_first.skip_while(|sample| sample.axes[axis].duty == 0);
        let mut samples: Vec<_> = driven.take(ticks).collect();
        samples.reverse();
        samples
    }

    /// After an open-loop drive that ended with no motion, no current or the wrong sign, nudges again.
    pub(crate) fn recheck(&mut self, axis: usize) -> Result<(), Halt> {
        let last = self.until_last_drive(axis, 4 * STRETCH_TICKS);
        let is_sensed = self.wiring.senses_current(axis);
        let is_sound = |last: Stretch| {
            last.speed * last.volts > 0.0 && (!is_sensed || self.has_current(axis, &last))
        };
        if Stretch::of(self.rig, axis, &last).is_none_or(is_sound) {
            return Ok(());
        }
        self.come_to_rest(axis)?;
        self.nudge(axis).map(drop)
    }

    fn has_current(&self, axis: usize, stretch: &Stretch) -> bool {
        let zero_a = self.windings[axis].map_or(0.0, |winding| winding.zero_a);
        let least_a = NO_CURRENT_SHARE * self.rig.axes[axis].peak_current_a;
        (stretch.amps - zero_a).abs() > least_a.max(NOISE_SDS * stretch.noise_a)
    }

    /// A servo that hunts across one edge kicks each way in turn, and so does not try to turn the shaft.
    fn is_hunting(&self, axis: usize) -> bool {
        let volts = |it: &&MotionSample| {
            let share = f32::from(it.axes[axis].duty) / f32::from(AxisSample::FULL_DUTY);
            f64::from(it.supply_v * share)
        };
        let last = self.until_last_drive(axis, 4 * STRETCH_TICKS);
        let [lowest_v, highest_v] = machine::span(last.iter().map(volts));
        let [lowest, highest] =
            machine::span(last.iter().map(|it| f64::from(it.axes[axis].counts)));
        highest - lowest == 1.0 && highest_v.min(-lowest_v) > self.rig.axes[axis].nudge_v
    }

    /// What the winding's equation says of the last stretch in which the axis was driven in earnest.
    fn symptom(&self, axis: usize) -> Option<(Trouble, Stretch)> {
        let own = &self.rig.axes[axis];
        let samples = self.until_last_drive(axis, LOOKED_BACK_TICKS);
        let stretches =
            samples.rchunks(STRETCH_TICKS + 1).filter_map(|run| Stretch::of(self.rig, axis, run));
        let mut driven = stretches.filter(|stretch| stretch.volts.abs() > own.nudge_v / 2.0);
        let Some(winding) = self.windings[axis] else {
            // An axis that falls against its nudge must draw more than a stalled one.
            let opposed = driven.find(|stretch| stretch.volts * stretch.speed < 0.0)?;
            let is_open = opposed.amps.abs() < UNPROVED_CURRENT_SHARE * own.peak_current_a;
            return is_open.then_some((Trouble::Open, opposed));
        };
        let last = driven.next().filter(|_| !self.is_hunting(axis))?;
        // Every shaft stands still for a moment as it starts.
        let is_stuck = last.is_still && driven.next().is_some_and(|before| before.is_still);
        if !self.wiring.senses_current(axis) {
            return is_stuck.then_some((Trouble::NoMotion, last));
        }
        let drop_v = winding.drop_v(&last);
        let (emf_v, counted_v) = (last.volts - drop_v, winding.volts_per_speed * last.speed);
        let margin_v = NUDGE_SHARE * own.nudge_v + TERMS_SHARE * (drop_v.abs() + counted_v.abs());
        let trouble = match ((emf_v - counted_v).abs() < margin_v, last.is_still) {
            (true, _) if is_stuck => Trouble::Stall,
            (true, _) => return None,
            // Much of a small current may be lost in its noise, and the model is a rough one.
            _ if !self.has_current(axis, &last) => {
                ((emf_v - counted_v).abs() > OPEN_MARGINS * margin_v).then_some(Trouble::Open)?
            }
            // More current than the voltage can drive is no back-EMF.
            (false, true) if emf_v * last.volts < 0.0 => is_stuck.then_some(Trouble::Stall)?,
            (false, true) => Trouble::NoFeedback,
            (false, false) if emf_v * counted_v < 0.0 && counted_v.abs() > emf_v.abs() / 2.0 => {
                Trouble::Reversed
            }
            (false, false) => return None,
        };
        Some((trouble, last))
    }

    pub(super) fn name_symptom(&self, axis: usize, wanted: &[Trouble]) -> Option<Diagnosis> {
        let (trouble, last) = self.symptom(axis).filter(|(it, _)| wanted.contains(it))?;
        Some(self.name_trouble(axis, trouble, [last.volts, last.amps].map(f64::abs)))
    }

    /// Looks at the axis and then at its fellows, since the one that trips may only be fighting another.
    pub(crate) fn name_broken_wire(&self, axis: usize) -> Option<Diagnosis> {
        let broken = [Trouble::NoFeedback, Trouble::Open, Trouble::Reversed, Trouble::NoMotion];
        let of_fellow = |fellow| {
            let wire = self.name_symptom(fellow, &broken)?;
            // A jam holds the fellows still too, which a rough model may take for a dead count.
            let may_be_jam = self.name_symptom(axis, &[Trouble::Stall]).is_some();
            Some(if may_be_jam { diagnose::with_fellows(self.rig, fellow, wire) } else { wire })
        };
        let wire = (self.name_symptom(axis, &broken))
            .or_else(|| machine::linked_axes(self.rig, axis).into_iter().find_map(of_fellow));
        wire.or_else(|| self.name_frozen_mover())
    }

    /// The planar mechanism has one mover more than it needs, so a frozen count soon fits no pose.
    fn name_frozen_mover(&self) -> Option<Diagnosis> {
        let Some(Mechanism::RedundantPlanar(own)) = &self.rig.mechanism else { return None };
        let samples = self.until_last_drive(own.axes[0], usize::MAX);
        let misfit_m = |sample: &MotionSample| {
            let movers_m = own.axes.map(|axis| self.motion.position(axis, &sample.axes[axis]));
            own.planar.pose(movers_m).map_or(f64::INFINITY, |fit| fit.misfit_m)
        };
        let last = samples.last()?;
        let frozen_since = |axis: usize| {
            let is_other = |it: &&MotionSample| it.axes[axis].counts != last.axes[axis].counts;
            samples.iter().rposition(is_other).map_or(0, |changed| changed + 1)
        };
        let (since, axis) = own.axes.map(|axis| (frozen_since(axis), axis)).into_iter().min()?;
        let gained_m = misfit_m(last) - misfit_m(samples[since]);
        let share = gained_m / self.rig.axes[axis].max_following_error;
        let frozen = self.name_trouble(axis, Trouble::Frozen, [0.0; 2]);
        if share > SURE_MISFIT_SHARE {
            return Some(frozen);
        }
        (share > LIKELY_MISFIT_SHARE).then(|| diagnose::with_fellows(self.rig, axis, frozen))
    }

    /// An axis that lost its way may have lost a wire. The rig is stopped, so nothing is moved to find out.
    pub(super) fn explain_fault(&self, fault: &Fault) -> Diagnosis {
        use FaultKind::{FollowingError, OverCurrent, Overheating, Stall, SupplyLow, TravelLimit};
        let as_latched = diagnose::fault(self.rig, self.wiring, fault);
        let Some(axis) = fault.axis.map(usize::from).filter(|axis| *axis < self.rig.axes.len())
        else {
            // A soft supply gives way under a stalled motor.
            let stalled = |axis| self.name_symptom(axis, &[Trouble::Stall]);
            let axes = (0..self.rig.axes.len()).filter(|_| fault.kind == SupplyLow);
            return axes
                .filter(|axis| self.draws_stall_current(*axis))
                .find_map(stalled)
                .unwrap_or(as_latched);
        };
        match fault.kind {
            FollowingError | OverCurrent | Overheating | Stall | TravelLimit => {
                self.name_broken_wire(axis).unwrap_or_else(|| {
                    let may_be_jam = matches!(fault.kind, FollowingError | OverCurrent);
                    let jam = self.name_symptom(axis, &[Trouble::Stall]).filter(|_| may_be_jam);
                    diagnose::with_fellows(self.rig, axis, jam.unwrap_or(as_latched))
                })
            }
            _ => as_latched,
        }
    }

    fn draws_stall_current(&self, axis: usize) -> bool {
        let last = self.until_last_drive(axis, 1);
        let stall_a = self.wiring.axes[axis].limits.stall_current_a;
        last.iter().any(|sample| sample.axes[axis].current_a.abs() > stall_a)
    }
}
