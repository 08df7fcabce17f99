//! Checks a motor's wiring with a gentle pulse each way, before any loop closes on it.

use twinbench_protocol::{AxisSample, MAX_SEGMENTS, Segment, Signal, TICK_US};
use twinbench_results::{Diagnosis, significant};

use super::winding::{Ringing, Winding};
use super::{Bench, Halt, ramp};
use crate::drive::diagnose;
use crate::drive::stops::Stop;
use crate::drive::wires::place;
use crate::machine::{linked_axes, span};

/// A longer pulse is tried only if the shorter moved nothing.
pub(super) const PULSES_TICKS: [u32; 2] = [60, 250];
pub(super) const PAUSE_TICKS: u32 = 100;
/// A jammed gear still winds up by a few counts.
pub(super) const MOVED_COUNTS: f64 = 8.0;
/// An encoder may still go over this many counts as one of its wires breaks.
const BROKEN_SPAN_COUNTS: f64 = 2.0;
/// A current below this share of the peak limit, or within its noise, is none.
const LEAST_CURRENT_SHARE: f64 = 0.001;
/// Back-EMF shows as a current that falls below this share of its peak.
const TURNING_CURRENT_SHARE: f64 = 0.8;
/// The current's peak is that of its mean over this many samples.
const SMOOTHING: usize = 4;
/// A waveform's jump may carry the back-EMF to this many times the axis's voltage limit.
const MOST_OVERSHOT_TIMES: f64 = 1.05;
/// A ramp over this many periods of the ringing leaves a tenth of the overshoot at most.
const EDGE_PERIODS: u32 = 3;

/// What the forward pulse did, less what the backward one did, so that gravity and offsets cancel.
struct Response {
    turned: f64,
    went_both_ways: bool,
    /// From the lowest count to the highest. A heavy load does most of its turning in the pauses.
    span_counts: f64,
    is_reference_reversed: bool,
    current_a: f64,
    least_current_a: f64,
    back_emf: bool,
    winding: Winding,
}

/// What can be wrong with a motor's wiring.
#[derive(PartialEq)]
pub enum Trouble {
    Open,
    NoFeedback,
    /// The count stands still while a mechanism's other joints move.
    Frozen,
    Stall,
    /// Any of those, on an axis with no current sensor to tell them apart.
    NoMotion,
    NoCurrent,
    Reversed,
    CurrentReversed,
    ReferenceReversed,
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

/// By their covariance, since a load that coasts through a gear's play lags behind each pulse.
fn are_opposed(positions: &[f64], references: &[f64]) -> bool {
    let (middle, first) = (mean(positions), references.first().copied().unwrap_or(0.0));
    let products = positions.iter().zip(references).map(|(a, b)| (a - middle) * (b - first));
    products.sum::<f64>() < 0.0
}

impl Bench<'_, '_> {
    pub(crate) fn prove(&mut self, axis: usize) -> Result<(), Halt> {
        if self.windings[axis].is_none() {
            self.nudge(axis)?;
        }
        Ok(())
    }

    /// A rough resistance, which is zero until the axis has been nudged.
    pub(crate) fn nudged_ohm(&self, axis: usize) -> f64 {
        self.windings[axis].map_or(0.0, |winding| winding.resistance_ohm)
    }

    /// Turns each jump into a short ramp, where the nudge has shown that the motor would overshoot
    /// the speed of its voltage limit. A waveform has room for only so many segments.
    pub(crate) fn without_overshoot(&self, axis: usize, segments: &[Segment]) -> Vec<Segment> {
        let Some(ringing) = self.windings[axis].and_then(|winding| winding.ringing) else {
            return segments.to_vec();
        };
        let most_v = MOST_OVERSHOT_TIMES * self.rig.axes[axis].max_voltage_v;
        let (mut gentle, mut from_v) = (Vec::new(), 0.0);
        for (done, segment) in segments.iter().enumerate() {
            let to_v = f64::from(segment.ramp_v[0]);
            let has_room = gentle.len() + segments.len() - done < MAX_SEGMENTS;
            if has_room && (to_v + ringing.overshoot * (to_v - from_v)).abs() > most_v {
                gentle.push(ramp([from_v, to_v], EDGE_PERIODS * ringing.period_ticks));
            }
            gentle.push(*segment);
            from_v = segment.ramp_v[1].into();
        }
        gentle
    }

    /// Returns how far the axis turned, and the current that it drew.
    pub(crate) fn nudge(&mut self, axis: usize) -> Result<[f64; 2], Halt> {
        self.check_supply()?;
        self.back_off_end_switches(axis)?;
        let (own, is_sensed) = (&self.rig.axes[axis], self.wiring.senses_current(axis));
        let counts = |seen: &Response| (seen.turned / own.per_count).abs();
        let mut seen = self.pulse(axis, PULSES_TICKS[0])?;
        // An axis with ends must not be driven further while it may be turning unseen.
        let is_silent = counts(&seen) < 1.0 && seen.span_counts <= BROKEN_SPAN_COUNTS;
        let blind = (seen.back_emf || !is_sensed) && is_silent && own.travel.is_some();
        if counts(&seen) < MOVED_COUNTS && !blind {
            seen = self.pulse(axis, PULSES_TICKS[1])?;
        }
        let moved = counts(&seen) >= if seen.back_emf { 1.0 } else { MOVED_COUNTS };
        let trouble = match (moved, !is_sensed || seen.current_a.abs() > seen.least_current_a) {
            (false, _) if !is_sensed => Trouble::NoMotion,
            (false, false) => Trouble::Open,
            // With its winding open, an arm falls whichever way it is driven.
            (true, false) if !seen.went_both_ways => Trouble::Open,
            (false, true) if seen.back_emf => Trouble::NoFeedback,
            (false, true) => Trouble::Stall,
            (true, false) => Trouble::NoCurrent,
            _ if seen.turned < 0.0 => Trouble::Reversed,
            _ if seen.current_a < 0.0 => Trouble::CurrentReversed,
            _ if seen.is_reference_reversed => Trouble::ReferenceReversed,
            _ => {
                self.windings[axis] = Some(seen.winding);
                // Its fellows rest meanwhile, and are held from then on.
                linked_axes(self.rig, axis).into_iter().for_each(|it| self.read_idle_current(it));
                return Ok([seen.turned, seen.current_a]);
            }
        };
        Err(Halt::Rig(self.name_trouble(axis, trouble, [own.nudge_v, seen.current_a.abs()])))
    }

    pub(super) fn name_trouble(
        &self,
        axis: usize,
        trouble: Trouble,
        [volts, amps]: [f64; 2],
    ) -> Diagnosis {
        let (at, volts) = (|signal| place(self.wiring, signal, axis), significant(volts, 3));
        let (code, message) = match trouble {
            Trouble::Open => ("motor-open", diagnose::no_drive(self.wiring, axis, &volts)),
            Trouble::NoFeedback => (
                "no-feedback",
                format!(
                    "back-EMF shows that the motor turns, but the count stands still; check the encoder's power and wires ({})",
                    at(Signal::Encoder)
                ),
            ),
            Trouble::Stall => (
                Stop::Stall.code(),
                format!(
                    "at {volts} V the motor drew {amps:.2} A without turning; look for a jam or a brake{}",
                    if self.windings[axis].is_none() {
                        ", or raise the axis's `nudge` if its friction is high"
                    } else {
                        ". If it did turn, check its encoder"
                    }
                ),
            ),
            Trouble::NoMotion => {
                (Stop::NoMotion.code(), diagnose::no_motion(self.wiring, axis, &volts))
            }
            Trouble::NoCurrent => ("no-current-signal", diagnose::no_current(self.wiring, axis)),
            Trouble::Frozen => (
                "no-feedback",
                format!(
                    "the count stood still while the other joints moved further than the links allow; check the encoder's power and wires ({}), then look for a jam",
                    at(Signal::Encoder)
                ),
            ),
            Trouble::Reversed => (
                "feedback-reversed",
                format!(
                    "the encoder counts down as the motor is driven forward, so a servo would run away; swap A and B ({}) or the motor's leads, or set `encoder.reversed`",
                    at(Signal::Encoder)
                ),
            ),
            Trouble::CurrentReversed => (
                "current-reversed",
                format!(
                    "the current reads negative as the motor is driven forward; turn the sensor round ({})",
                    at(Signal::Current)
                ),
            ),
            Trouble::ReferenceReversed => (
                "reference-reversed",
                format!(
                    "the reference encoder counts against the motor's; swap its A and B ({}), or set `reference.reversed`",
                    at(Signal::Reference)
                ),
            ),
        };
        Diagnosis::new(code, message).of(&self.rig.axes[axis].name)
    }

    fn pulse(&mut self, axis: usize, ticks: u32) -> Result<Response, Halt> {
        let own = &self.rig.axes[axis];
        let level = |volts: f64, ticks| ramp([volts; 2], ticks);
        let pause = level(0.0, PAUSE_TICKS);
        let began_us = self.status().time_us;
        let bound = own.max_speed * f64::from(ticks + PAUSE_TICKS) / 1e3;
        // Each has its own bound, since a weight may draw the axis one way under both.
        for volts in [own.nudge_v, -own.nudge_v] {
            self.play(axis, &[level(volts, ticks), pause], bound)?;
        }

        let since = self.motion.recent.iter().filter(|(_, sample)| sample.time_us >= began_us);
        let since: Vec<_> = since.map(|(_, sample)| sample).collect();
        // A probe may add either sign to a pulse's end, so the middle of the pause parts the two.
        let first = since.iter().find(|sample| sample.axes[axis].duty != 0);
        let middle_us = first.map_or(began_us, |it| it.time_us)
            + u64::from((ticks + PAUSE_TICKS / 2) * TICK_US);
        let (before, after) = since.split_at(since.partition_point(|it| it.time_us < middle_us));
        let [forward, backward] = [(before, 1), (after, -1)].map(|(samples, sign)| {
            let own = samples.iter().map(|sample| sample.axes[axis]);
            Vec::from_iter(own.filter(|sample| sample.duty.signum() == sign))
        });
        let position = |sample: &AxisSample| self.motion.position(axis, sample);
        let turned = |pulse: &[AxisSample]| {
            let ends = pulse.first().zip(pulse.last());
            ends.map_or(0.0, |(first, last)| position(last) - position(first))
        };
        let whole = || since.iter().map(|sample| &sample.axes[axis]);
        let positions = Vec::from_iter(whole().map(position));
        let references = Vec::from_iter(whole().filter_map(|it| self.motion.reference(axis, it)));
        let [lowest, highest] = span(positions.iter().copied());
        let amps = |pulse: &[AxisSample]| -> Vec<f64> {
            pulse.iter().map(|sample| sample.current_a.into()).collect()
        };
        let (forward_a, backward_a) = (amps(&forward), amps(&backward));
        let swing_a: Vec<f64> =
            forward_a.iter().zip(&backward_a).map(|(a, b)| (a - b) / 2.0).collect();
        let late_a = &swing_a[swing_a.len() * 3 / 4..];
        let steps_a2: Vec<f64> =
            late_a.windows(2).map(|pair| (pair[1] - pair[0]) * (pair[1] - pair[0])).collect();
        let noise_a = (mean(&steps_a2) / 2.0).sqrt();
        let peak_a =
            swing_a.windows(SMOOTHING).map(|window| mean(window).abs()).fold(0.0, f64::max);
        let least_current_a = (6.0 * noise_a / (swing_a.len().max(1) as f64).sqrt())
            .max(LEAST_CURRENT_SHARE * own.peak_current_a);
        let counts = |pulse: &[AxisSample]| {
            pulse
                .first()
                .zip(pulse.last())
                .map_or(0, |(first, last)| last.counts.wrapping_sub(first.counts).signum())
        };
        Ok(Response {
            went_both_ways: counts(&forward) * counts(&backward) < 0,
            turned: (turned(&forward) - turned(&backward)) / 2.0,
            span_counts: ((highest - lowest) / own.per_count.abs()).round(),
            is_reference_reversed: are_opposed(&positions, &references),
            current_a: mean(&swing_a),
            winding: match self.wiring.senses_current(axis) {
                true => Winding {
                    ringing: Ringing::of(&swing_a, noise_a),
                    ..Winding::of_nudge(self.rig, axis, &since, own.nudge_v / peak_a)
                },
                false => Winding::of_resistance(own.assumed_ohm()),
            },
            least_current_a,
            back_emf: mean(late_a).abs() + 2.0 * noise_a + least_current_a
                < TURNING_CURRENT_SHARE * peak_a,
        })
    }
}
