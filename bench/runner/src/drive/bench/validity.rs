//! Ends a step whose clock, supply or reference encoder cannot be trusted, since its figures could not be.

use twinbench_files::quantity::Motion;
use twinbench_files::rig::Rig;
use twinbench_link::LinkError;
use twinbench_protocol::{Answer, AxisSample, Command, MotionSample, Refusal, Set, Signal};
use twinbench_results::{Diagnosis, significant};

use super::{Bench, Halt};
use crate::drive::diagnose;
use crate::drive::wires::place;

/// How far the supply may be from its nominal voltage.
pub const SUPPLY_SHARE: f64 = 0.15;
/// A reading above this share of its sensor's range may be clipped.
pub const RAIL_SHARE: f64 = 0.995;
/// The supply is judged by this many samples, which a spike from braking does not outlast.
const SUPPLY_TICKS: usize = 10;
/// A voltage counts as delivered if this share of it is.
const DELIVERED_SHARE: f64 = 0.95;
/// A servo may want more than the supply gives for this long, which an inrush does not outlast.
const STARVED_SERVO_TICKS: u32 = 100;
/// No gear has this much play, unless its following error is larger still.
const MOST_PLAY_RAD: f64 = 0.2;
const MOST_PLAY_M: f64 = 0.01;
/// A reference encoder must move after this many of its own counts, too.
const UNSEEN_COUNTS: f64 = 8.0;

/// What one axis's samples have shown so far.
#[derive(Clone, Default)]
pub struct Showing {
    /// The most that is asked of the bridge: a waveform's peak, or else the axis's limit.
    wanted_v: Option<f64>,
    /// The ticks at full duty on too low a supply, and the best supply among them.
    starved_ticks: u32,
    starved_v: f64,
    /// The reference's count, and the motor's when that came.
    reference: Option<[i32; 2]>,
}

impl Showing {
    pub fn take(showings: &mut [Self], rig: &Rig, sample: &MotionSample) {
        let supply_v = f64::from(sample.supply_v);
        for ((showing, own), axis) in showings.iter_mut().zip(&sample.axes).zip(&rig.axes) {
            if own.duty.saturating_abs() == AxisSample::FULL_DUTY
                && supply_v < DELIVERED_SHARE * showing.wanted_v.unwrap_or(axis.max_voltage_v)
            {
                showing.starved_ticks += 1;
                showing.starved_v = showing.starved_v.max(supply_v);
            }
            if let Some(counts) = own.reference_counts
                && showing.reference.is_none_or(|[then, _]| then.abs_diff(counts) > 1)
            {
                showing.reference = Some([counts, own.counts]);
            }
        }
    }
}

impl Bench<'_, '_> {
    /// Every speed and time rests on the controller's clock.
    pub(super) fn check_clock(&mut self) -> Result<(), Halt> {
        let identity = self.session.identity();
        if identity.simulated || !identity.home.board().has_serial_line {
            return Ok(());
        }
        let tolerance = match self.session.command(Command::FallbackClock) {
            Ok(Answer::FallbackClock { tolerance }) => tolerance.unwrap_or(0.0),
            // Firmware that is too old to know is given the benefit of the doubt.
            Ok(_) | Err(LinkError::Refused(Refusal::Unsupported)) => 0.0,
            Err(error) => return Err(error.into()),
        };
        if tolerance <= self.rig.clock_tolerance as f32 {
            return Ok(());
        }
        let percent = significant(100.0 * f64::from(tolerance), 2);
        let message = format!(
            "the board gets no clock from its crystal, and runs on an internal one that is good to {percent} %; check its solder bridges, or set `clock_tolerance = \"{percent} %\"` in the rig file"
        );
        Err(Halt::Rig(Diagnosis::new("clock-fallback", message)))
    }

    /// The lowest and the highest of the newest readings.
    fn supply_v(&self) -> [f64; 2] {
        let newest = self.motion.recent.iter().rev().take(SUPPLY_TICKS);
        crate::machine::span(newest.map(|(_, sample)| sample.supply_v.into()))
    }

    /// Before a motor is first driven.
    pub(super) fn check_supply(&mut self) -> Result<(), Halt> {
        self.fresh_samples()?;
        let [_, highest_v] = self.supply_v();
        if highest_v < (1.0 - SUPPLY_SHARE) * self.rig.supply_v {
            let message = diagnose::supply_low(self.wiring, highest_v, self.rig.supply_v);
            return Err(Halt::Rig(Diagnosis::new("supply-low", message)));
        }
        self.check_supply_is_not_high()
    }

    fn check_supply_is_not_high(&self) -> Result<(), Halt> {
        let ([lowest_v, highest_v], nominal_v) = (self.supply_v(), self.rig.supply_v);
        let is_clipped = self.wiring.supply_range_v().is_some_and(|v| highest_v > RAIL_SHARE * v);
        let seen = match lowest_v > (1.0 + SUPPLY_SHARE) * nominal_v {
            _ if lowest_v.is_infinite() => return Ok(()),
            _ if is_clipped => format!("{highest_v:.1} V or more, the end of its sensor's range,"),
            true => format!("{lowest_v:.1} V"),
            false => return Ok(()),
        };
        let message = format!(
            "the motor supply reads {seen} instead of {nominal_v} V; turn it down, then check the sensor ({}), and `supply` in the rig file",
            place(self.wiring, Signal::Supply, 0)
        );
        Err(Halt::Rig(Diagnosis::new("supply-high", message)))
    }

    /// At each poll.
    pub(super) fn check_signals(&self) -> Result<(), Halt> {
        let driving = self.status().driving;
        if driving == Set::EMPTY {
            return Ok(());
        }
        self.check_supply_is_not_high()?;
        driving.iter().try_for_each(|axis| self.check_reference(axis))
    }

    fn check_reference(&self, axis: usize) -> Result<(), Halt> {
        let (Some([_, then]), Some((_, newest))) =
            (self.showings.get(axis).and_then(|it| it.reference), self.motion.recent.back())
        else {
            return Ok(());
        };
        let own = &self.rig.axes[axis];
        let moved = (f64::from(newest.axes[axis].counts.wrapping_sub(then)) * own.per_count).abs();
        let play = if own.motion == Motion::Turns { MOST_PLAY_RAD } else { MOST_PLAY_M };
        let play = play.max(own.max_following_error);
        if moved < play + UNSEEN_COUNTS * own.reference_per_count.unwrap_or(0.0).abs() {
            return Ok(());
        }
        let message = format!(
            "the motor moved {} and the reference encoder did not; check its power and wires ({}), and the coupling to the load",
            own.motion.show(moved),
            place(self.wiring, Signal::Reference, axis)
        );
        Err(Halt::Rig(Diagnosis::new("no-reference", message).of(&own.name)))
    }

    /// Runs a job whose voltages the supply must deliver, but for an inrush.
    pub(super) fn with_full_supply(
        &mut self,
        job: impl FnOnce(&mut Self) -> Result<(), Halt>,
    ) -> Result<(), Halt> {
        for showing in &mut self.showings {
            showing.starved_ticks = 0;
            showing.starved_v = 0.0;
        }
        job(self)?;
        (0..self.showings.len()).try_for_each(|axis| self.check_delivery(axis, STARVED_SERVO_TICKS))
    }

    /// Runs a waveform of so many ticks. The supply must deliver its peak for most of them.
    pub(super) fn with_supply_for(
        &mut self,
        axis: usize,
        peak_v: f64,
        ticks: u32,
        job: impl FnOnce(&mut Self) -> Result<(), Halt>,
    ) -> Result<(), Halt> {
        let [_, idle_v] = self.supply_v();
        if idle_v.is_finite() && idle_v < DELIVERED_SHARE * peak_v {
            return Err(self.not_delivered(axis, peak_v, idle_v));
        }
        self.showings[axis].wanted_v = Some(peak_v);
        let outcome = job(self).and_then(|()| self.check_delivery(axis, ticks / 2));
        self.showings[axis].wanted_v = None;
        self.showings[axis].starved_ticks = 0;
        outcome
    }

    fn check_delivery(&self, axis: usize, most_ticks: u32) -> Result<(), Halt> {
        let Showing { wanted_v, starved_ticks, starved_v, .. } = self.showings[axis];
        if starved_ticks <= most_ticks {
            return Ok(());
        }
        let wanted_v = wanted_v.unwrap_or(self.rig.axes[axis].max_voltage_v);
        Err(self.not_delivered(axis, wanted_v, starved_v))
    }

    fn not_delivered(&self, axis: usize, wanted_v: f64, given_v: f64) -> Halt {
        let message = format!(
            "{} was to get {} V, and the motor supply gave {given_v:.1} V at most; check its setting, its current limit and its leads, or ask for less",
            self.rig.axes[axis].name,
            significant(wanted_v, 3),
        );
        Halt::Rig(Diagnosis::new("supply-low", message))
    }
}
