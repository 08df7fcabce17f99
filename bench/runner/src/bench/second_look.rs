//! Names a wire that breaks after the nudge has proved it, from the last samples before a stop.

use std::ops::Range;

use twinbench_protocol::{AxisSample, FaultKind};

use super::nudge::Trouble;
use super::{Bench, Halt};
use crate::machine;
use crate::trajectory::{CRUISE, KNOT_S, Trajectory};

/// How many of the last driven samples are looked at.
const LOOKED_AT: usize = 12;
/// A fall is looked for in this many, which hold a nudge's pulses both ways.
const FALL_TICKS: usize = 300;
/// Shares of the current that a stalled motor would draw: below the first there is none, and below
/// the second a back-EMF must be at work.
const NO_CURRENT_SHARE: f64 = 0.02;
const TURNING_SHARE: f64 = 0.8;
/// Neither a sensor's zero nor a hot winding gives these.
const SURELY_TURNING_SHARES: Range<f64> = 0.04..0.6;

/// The current along a path is looked at in means over this many samples, and at least this many of them.
const BLOCK: usize = 100;
const FEWEST_BLOCKS: usize = 10;
const MOVING_SHARE: f64 = 0.02;
/// Means of pure noise span less than the first number of their standard deviations. A current that
/// should have spanned the second cannot hide in that, even if the rig file's friction is far too high.
const SPANS: [f64; 2] = [7.0, 70.0];
/// A sensor without noise may still not show less than this share of the peak current.
const LEAST_SWING_SHARE: f64 = 0.01;

/// Means over the last moments in which an axis was driven.
struct Last {
    volts: f64,
    amps: f64,
    noise_a: f64,
    turned: f64,
}

fn volts(supply_v: f32, own: &AxisSample) -> f64 {
    f64::from(supply_v) * f64::from(own.duty) / f64::from(AxisSample::FULL_DUTY)
}

impl Bench<'_, '_> {
    fn last_driven(&self, axis: usize, count: usize) -> Option<Last> {
        let driven =
            self.motion.recent.iter().rev().map(|(_, sample)| (sample.supply_v, sample.axes[axis]));
        let last: Vec<_> = driven.skip_while(|(_, own)| own.duty == 0).take(count).collect();
        let mean = |of: &dyn Fn(&(f32, AxisSample)) -> f64| {
            last.iter().map(of).sum::<f64>() / last.len() as f64
        };
        let steps_a2 = last
            .windows(2)
            .map(|pair| f64::from(pair[1].1.current_a - pair[0].1.current_a))
            .map(|step_a| step_a * step_a);
        Some(Last {
            turned: self.motion.position(axis, &last.first()?.1)
                - self.motion.position(axis, &last.last()?.1),
            volts: mean(&|(supply_v, own)| volts(*supply_v, own)),
            amps: mean(&|(_, own)| own.current_a.into()),
            noise_a: (steps_a2.sum::<f64>() / 2.0 / last.len() as f64).sqrt(),
        })
    }

    /// After an open-loop drive that ended with no motion, no current or the wrong sign, nudges again.
    pub fn recheck(&mut self, axis: usize) -> Result<(), Halt> {
        let is_sound =
            |last: Last| last.turned * last.volts > 0.0 && last.amps.abs() > 3.0 * last.noise_a;
        if self.last_driven(axis, 4 * LOOKED_AT).is_none_or(is_sound) {
            return Ok(());
        }
        self.come_to_rest(axis)?;
        self.nudge(axis).map(drop)
    }

    /// A servo follows its path just as well with a dead current sensor, but no current limit holds then.
    pub(super) fn check_currents_along(&self, trajectory: &Trajectory) -> Result<(), Halt> {
        let ticks = ((trajectory.duration_s() * 1e3) as usize).min(self.motion.recent.len());
        let recent = || {
            self.motion.recent.range(self.motion.recent.len() - ticks..).map(|(_, sample)| sample)
        };
        for (place, &axis) in
            trajectory.axes.iter().enumerate().filter(|_| ticks >= FEWEST_BLOCKS * BLOCK)
        {
            let amps: Vec<f64> =
                recent().map(|sample| sample.axes[axis].current_a.into()).collect();
            let steps_a2: f64 =
                amps.windows(2).map(|pair| (pair[1] - pair[0]) * (pair[1] - pair[0])).sum();
            let noise_a = (steps_a2 / 2.0 / (ticks * BLOCK) as f64).sqrt();
            let [low_a, high_a] = machine::span(
                amps.chunks_exact(BLOCK).map(|block| block.iter().sum::<f64>() / BLOCK as f64),
            );
            if high_a - low_a > SPANS[0] * noise_a {
                continue;
            }
            let model_a = trajectory.currents_a(self.rig, place).unwrap_or_default();
            // At rest the servo may go on pushing against friction, so the model holds only in motion.
            let knots = model_a
                .iter()
                .zip(&trajectory.speeds)
                .rev()
                .take((ticks as f64 / 1e3 / KNOT_S) as usize);
            let is_moving =
                |speeds: &[f64]| speeds[place].abs() > MOVING_SHARE * self.rig.axes[axis].max_speed;
            let [least_a, most_a] =
                machine::span(knots.filter(|(_, speeds)| is_moving(speeds)).map(|(amps, _)| *amps));
            if most_a - least_a
                > (SPANS[1] * noise_a).max(LEAST_SWING_SHARE * self.rig.axes[axis].peak_current_a)
            {
                let no_current = || self.name_trouble(axis, Trouble::NoCurrent, [0.0; 2]);
                return Err(self.explain_stillness(axis).unwrap_or_else(no_current));
            }
        }
        Ok(())
    }

    /// An axis that moves against its drive must draw more than a stalled one, unless its winding is open.
    fn explain_fall(&self, axis: usize) -> Option<Halt> {
        let recent = self.motion.recent.iter().rev().take(FALL_TICKS).map(|(_, sample)| sample);
        let position = |own| self.motion.position(axis, own);
        let opposed = recent.clone().zip(recent.skip(1)).filter_map(|(now, before)| {
            let (own, earlier) = (&now.axes[axis], &before.axes[axis]);
            let volts = volts(now.supply_v, own);
            (volts * (position(own) - position(earlier)) < 0.0)
                .then(|| [volts.abs(), f64::from(own.current_a) * volts.signum()])
        });
        let opposed: Vec<_> = opposed.collect();
        let [volts, amps] =
            [0, 1].map(|k| opposed.iter().map(|pair| pair[k]).sum::<f64>() / opposed.len() as f64);
        let own = &self.rig.axes[axis];
        let is_open = opposed.len() >= LOOKED_AT
            && volts > own.nudge_v / 2.0
            && amps.abs() < LEAST_SWING_SHARE * own.peak_current_a;
        is_open.then(|| self.name_trouble(axis, Trouble::Open, [volts, 0.0]))
    }

    /// What the current says of an axis that has been driven since its count last changed.
    fn why_still(&self, axis: usize) -> Option<(Trouble, [f64; 2])> {
        let (ohm, least_v) = (self.nudged_ohm[axis]?, self.rig.axes[axis].nudge_v);
        let recent = self.motion.recent.iter().rev().map(|(_, it)| (it.supply_v, &it.axes[axis]));
        let counts = recent.clone().next()?.1.counts;
        let still: Vec<_> = recent.take_while(|(_, own)| own.counts == counts).collect();
        let means = still.chunks_exact(LOOKED_AT).map(|block| {
            let sum = |[sum_v, sum_a]: [f64; 2], (supply_v, own): &(f32, &AxisSample)| {
                [sum_v + volts(*supply_v, own), sum_a + f64::from(own.current_a)]
            };
            block.iter().fold([0.0; 2], sum).map(|sum| sum / LOOKED_AT as f64)
        });
        let driven: Vec<_> = means.filter(|[volts, _]| volts.abs() > least_v).collect();
        let blocks_within = |shares: Range<f64>| {
            driven.iter().filter(|[volts, amps]| shares.contains(&(amps * ohm / volts))).count()
        };
        let trouble = match driven.len() {
            ..2 => return None,
            _ if blocks_within(SURELY_TURNING_SHARES) >= 2 => Trouble::NoFeedback,
            all if blocks_within(-NO_CURRENT_SHARE..NO_CURRENT_SHARE) == all => Trouble::Open,
            all if blocks_within(TURNING_SHARE..f64::INFINITY) == all => Trouble::Stall,
            _ => return None,
        };
        Some((trouble, driven[0].map(f64::abs)))
    }

    fn explain_stillness_as(&self, axis: usize, wanted: &[Trouble]) -> Option<Halt> {
        let (trouble, seen) = self.why_still(axis).filter(|(it, _)| wanted.contains(it))?;
        Some(self.name_trouble(axis, trouble, seen))
    }

    /// Names a broken wire that makes an axis look as if it stood still.
    pub fn explain_stillness(&self, axis: usize) -> Option<Halt> {
        self.explain_stillness_as(axis, &[Trouble::NoFeedback, Trouble::Open])
    }

    /// An axis that lost its way may have lost a wire. The rig is stopped, so nothing is moved to find out.
    pub(super) fn explain_fault(&self) -> Option<Halt> {
        use FaultKind::{FollowingError, NoFeedback, OverCurrent, Stall, TravelLimit};
        let fault = self.status().fault;
        let fault = fault.filter(|it| {
            matches!(it.kind, FollowingError | NoFeedback | OverCurrent | Stall | TravelLimit)
        })?;
        let axis = fault.axis.map(usize::from).filter(|axis| *axis < self.rig.axes.len())?;
        // In a closed chain, the axis that trips may only be fighting the broken one.
        let linked = machine::linked_axes(self.rig, axis).into_iter();
        let as_blind = |axis| self.explain_stillness_as(axis, &[Trouble::NoFeedback]);
        [axis].into_iter().chain(linked).find_map(as_blind).or_else(|| match fault.kind {
            FollowingError => self.explain_following_error(axis),
            NoFeedback => self.explain_stillness(axis),
            OverCurrent => self.explain_stillness_as(axis, &[Trouble::Stall]),
            TravelLimit => self.explain_fall(axis),
            _ => None,
        })
    }

    fn explain_following_error(&self, axis: usize) -> Option<Halt> {
        let last = self.last_driven(axis, LOOKED_AT)?;
        let share = last.amps * (*self.nudged_ohm.get(axis)?)? / last.volts;
        let slow = CRUISE * self.rig.axes[axis].max_speed * LOOKED_AT as f64 / 1e3;
        let trouble = match last.turned * last.volts {
            0.0 if (NO_CURRENT_SHARE..TURNING_SHARE).contains(&share) => Trouble::NoFeedback,
            // Near its top speed a sound motor draws little too.
            _ if share.abs() < NO_CURRENT_SHARE && last.turned.abs() < slow => Trouble::Open,
            0.0 => Trouble::Stall,
            ..0.0 if (NO_CURRENT_SHARE..TURNING_SHARE).contains(&share) => Trouble::Reversed,
            _ => return None,
        };
        Some(self.name_trouble(axis, trouble, [last.volts, last.amps].map(f64::abs)))
    }
}
