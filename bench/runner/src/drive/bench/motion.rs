//! Moves: each proves the wiring before it closes a loop, and each has a bound.

use twinbench_files::quantity::Motion;
use twinbench_protocol::config::HomeConfig;
use twinbench_protocol::{
    Action, Answer, AxisSample, Command, FaultKind, Knot, MAX_SEGMENTS, PickSettings, Picked,
    Segment, Set,
};
use twinbench_results::Diagnosis;

use super::{Bench, Halt, READING};
use crate::drive::diagnose;
use crate::machine;
use crate::machine::trajectory::{CRUISE, Trajectory};

/// What a move may take beyond its plan.
const SPARE_S: f64 = 2.0;
/// A shaft that has not moved for this many samples is at rest.
const REST_TICKS: usize = 100;
const REST_PATIENCE_S: f64 = 60.0;
const FREE_REST_S: f64 = 0.3;

fn overdue(what: &str) -> Halt {
    Halt::Rig(Diagnosis::new(
        "timed-out",
        format!("{what} in time; check the axis and the controller"),
    ))
}

fn check_waveform(segments: &[Segment]) -> Result<(), Halt> {
    if segments.len() > MAX_SEGMENTS {
        return Err(Halt::misuse(&format!("a waveform has at most {MAX_SEGMENTS} segments")));
    }
    let volts = |it: &Segment| [it.ramp_v[0], it.ramp_v[1], it.sine_v];
    match segments.iter().flat_map(volts).find(|volts| !volts.is_finite()) {
        Some(volts) => Err(Halt::misuse(&format!("a motor cannot be given {volts} V"))),
        None => Ok(()),
    }
}

pub fn length_s(segments: &[Segment]) -> f64 {
    segments.iter().map(|segment| f64::from(segment.ticks) / 1e3).sum()
}

/// A voltage that goes evenly from one value to another.
pub fn ramp(ramp_v: [f64; 2], ticks: u32) -> Segment {
    Segment { ticks, ramp_v: ramp_v.map(|volts| volts as f32), ..Segment::default() }
}

impl Bench<'_, '_> {
    /// Chooses the axes whose samples make up the step's trace.
    pub fn record_axes(&mut self, axes: &[usize]) {
        self.samples.begin(self.motion.select(axes));
    }

    /// Records the samples that come during `job` under a part's number, which counts from 1.
    pub fn in_part(
        &mut self,
        part: usize,
        job: impl FnOnce(&mut Self) -> Result<(), Halt>,
    ) -> Result<(), Halt> {
        self.samples.separate(part);
        self.part = part;
        self.with_full_supply(job).inspect(|()| self.part = 0)
    }

    /// Like [`Bench::record_axes`] with a row only every so many milliseconds, and with the newest
    /// reading of some gauges in each.
    pub fn record_every(
        &mut self,
        ticks: usize,
        axes: &[usize],
        gauges: &[usize],
    ) -> Result<(), Halt> {
        let mut heads = self.motion.select(axes);
        heads.extend(
            gauges
                .iter()
                .map(|gauge| (format!("{} {READING}", self.rig.gauges[*gauge].name), "V/V")),
        );
        self.samples.begin(heads);
        self.motion.rows_apart = ticks;
        self.listen_to(gauges, (0..self.rig.axes.len()).collect())
    }

    /// Every axis, as sampled after all commands so far.
    pub(super) fn fresh_samples(&mut self) -> Result<Vec<AxisSample>, Halt> {
        let asked_us = self.status().time_us;
        let newest = |bench: &Self| {
            bench
                .motion
                .recent
                .back()
                .filter(|(_, sample)| sample.time_us > asked_us)
                .map(|(_, sample)| sample.axes.to_vec())
        };
        self.wait_for(SPARE_S, |bench| newest(bench).is_some())?;
        newest(self).ok_or_else(|| overdue("no sample came"))
    }

    /// Where these axes stand by their own encoders, in rad or m.
    pub fn positions(&mut self, axes: &[usize]) -> Result<Vec<f64>, Halt> {
        let samples = self.fresh_samples()?;
        Ok(axes.iter().map(|axis| self.motion.position(*axis, &samples[*axis])).collect())
    }

    /// The voltages on an axis since this time on the controller's clock, for a few seconds at most.
    pub(crate) fn volts_since(&self, axis: usize, since_us: u64) -> Vec<f64> {
        let samples = self.motion.recent.iter().filter(|(_, sample)| sample.time_us >= since_us);
        let share = |own: &AxisSample| f64::from(own.duty) / f64::from(AxisSample::FULL_DUTY);
        samples.map(|(_, it)| share(&it.axes[axis]) * f64::from(it.supply_v)).collect()
    }

    fn wait_until_idle(&mut self, planned_s: f64) -> Result<(), Halt> {
        let idle = self.wait_for(planned_s + SPARE_S, |bench| bench.status().busy == Set::EMPTY)?;
        if idle { Ok(()) } else { Err(overdue("a move did not end")) }
    }

    /// Starts a waveform. Turning further than `bound` is a fault.
    pub(crate) fn start_waveform(
        &mut self,
        axis: usize,
        segments: &[Segment],
        bound: f64,
    ) -> Result<(), Halt> {
        let segments = segments.iter().copied().take(MAX_SEGMENTS).collect();
        self.command(Command::Excite { axis: axis as u8, segments, max_travel: bound as f32 })
            .map(drop)
    }

    /// Plays a waveform of voltages to its end, on top of the servo's if that holds the axis. Moving
    /// further than `bound` is a fault.
    pub fn excite(&mut self, axis: usize, segments: &[Segment], bound: f64) -> Result<(), Halt> {
        check_waveform(segments)?;
        self.prove(axis)?;
        self.play(axis, segments, bound)
    }

    /// The same for several axes, which start within a few milliseconds of each other. `meanwhile`
    /// runs while they play, and may wait and record.
    pub fn excite_together(
        &mut self,
        waveforms: &[(usize, &[Segment])],
        bound: f64,
        meanwhile: impl FnOnce(&mut Self) -> Result<(), Halt>,
    ) -> Result<(), Halt> {
        for (axis, segments) in waveforms {
            check_waveform(segments)?;
            self.prove(*axis)?;
        }
        for (axis, segments) in waveforms {
            self.start_waveform(*axis, segments, bound)?;
        }
        meanwhile(self)?;
        let each_s = waveforms.iter().map(|(_, segments)| length_s(segments));
        self.wait_until_idle(each_s.fold(0.0, f64::max))
    }

    /// The same on wiring that may not have been proved.
    pub(super) fn play(
        &mut self,
        axis: usize,
        segments: &[Segment],
        bound: f64,
    ) -> Result<(), Halt> {
        let peak_v = |it: &Segment| it.ramp_v[0].abs().max(it.ramp_v[1].abs()) + it.sine_v.abs();
        let peak_v = segments.iter().map(peak_v).fold(0.0, f32::max);
        let longest_ticks = segments.iter().map(|segment| segment.ticks).max().unwrap_or(0);
        self.with_supply_for(axis, peak_v.into(), longest_ticks, |bench| {
            bench.start_waveform(axis, segments, bound)?;
            bench.wait_until_idle(length_s(segments))
        })
    }

    /// Turns every output off, and waits until this axis stands still.
    pub fn come_to_rest(&mut self, axis: usize) -> Result<(), Halt> {
        if self.status().driving.contains(axis) {
            self.command(Command::Stop)?;
        }
        if self.wait_for(REST_PATIENCE_S, |bench| bench.stays_within(axis, 1))? {
            Ok(())
        } else {
            Err(overdue("the motor did not stop"))
        }
    }

    /// Whether the newest counts are all within so many of each other.
    fn stays_within(&self, axis: usize, most_counts: u32) -> bool {
        let newest = self.motion.recent.iter().rev().take(REST_TICKS);
        let counts: Vec<_> = newest.map(|(_, sample)| sample.axes[axis].counts).collect();
        counts.len() == REST_TICKS && counts.iter().all(|it| it.abs_diff(counts[0]) <= most_counts)
    }

    /// Starts a free shaft's servo and its position anew, so that nothing of an earlier move is left.
    pub(crate) fn start_afresh(&mut self, axis: usize) -> Result<(), Halt> {
        self.prove(axis)?;
        let driving = self.status().driving;
        if driving.contains(axis) {
            self.hold_only(&Vec::from_iter(driving.iter().filter(|other| *other != axis)))?;
        }
        // One that a load keeps turning must be held again soon, and keeps its position.
        if self.rests_soon(axis)? {
            self.place(axis, 0.0)?;
        }
        self.engage(axis)
    }

    /// Waits briefly for an axis to stand still, and returns whether it does.
    pub(crate) fn rests_soon(&mut self, axis: usize) -> Result<bool, Halt> {
        self.wait_for(FREE_REST_S, |bench| bench.stays_within(axis, 0))
    }

    /// From now on, where an axis at rest stands is called `position`.
    pub(crate) fn place(&mut self, axis: usize, position: f64) -> Result<(), Halt> {
        let sample = self.fresh_samples()?[axis];
        self.command(Command::Place { axis: axis as u8, position: position as f32 })?;
        self.motion.align(axis, &sample, position);
        Ok(())
    }

    /// Has the operator move an axis to the middle of its travel, and returns that position.
    pub(crate) fn centre_by_hand(&mut self, axis: usize) -> Result<f64, Halt> {
        let own = &self.rig.axes[axis];
        let middle = own.travel.map_or(0.0, |[low, high]| (low + high) / 2.0);
        self.hold_only(&[])?;
        let text = format!(
            "Move {} by hand to the middle of its travel, at about {}",
            own.name,
            own.motion.show(middle)
        );
        self.ask(Action::MoveAxis { axis: axis as u8, position: middle as f32 }, text, |_| false)?;
        Ok(middle)
    }

    /// Turns every output off, and then holds these axes where they stand.
    pub(crate) fn hold_only(&mut self, axes: &[usize]) -> Result<(), Halt> {
        self.command(Command::Stop)?;
        self.command(Command::Hold { axes: axes.iter().copied().collect() }).map(drop)
    }

    /// Has the operator set the axes that have no switch on their marks.
    pub(crate) fn park(&mut self, axes: &[usize]) -> Result<(), Halt> {
        let rig = self.rig;
        let parked: Vec<(usize, f64)> =
            axes.iter().filter_map(|axis| Some((*axis, rig.axes[*axis].parked?))).collect();
        let marks = parked.iter().map(|(axis, at)| {
            format!("{} at {}", rig.axes[*axis].name, rig.axes[*axis].motion.show(*at))
        });
        self.hold_only(&[])?;
        self.ask(
            Action::Park,
            format!("Assemble the mechanism and park it: {}", marks.collect::<Vec<_>>().join(", ")),
            |_| false,
        )?;
        let samples = self.fresh_samples()?;
        for (axis, position) in parked {
            self.command(Command::Place { axis: axis as u8, position: position as f32 })?;
            self.motion.align(axis, &samples[axis], position);
        }
        Ok(())
    }

    /// Closes the loops of this axis and of those that share its mechanism, lest they sag.
    pub(crate) fn engage(&mut self, axis: usize) -> Result<(), Halt> {
        let linked = machine::linked_axes(self.rig, axis);
        if linked.iter().any(|axis| {
            self.rig.axes[*axis].parked.is_some() && !self.status().homed.contains(*axis)
        }) {
            self.park(&linked)?;
        }
        // All before any is held, since one joint of a closed chain cannot move against the others.
        linked.iter().try_for_each(|axis| self.prove(*axis))?;
        self.command(Command::Hold { axes: linked.into_iter().collect() }).map(drop)
    }

    /// Proves the wiring of this axis and of those that share its mechanism, closes their loops, and
    /// homes those that are not homed yet.
    pub fn prepare(&mut self, axis: usize) -> Result<(), Halt> {
        self.engage(axis)?;
        for axis in machine::linked_axes(self.rig, axis).into_iter().rev() {
            if self.rig.axes[axis].home.is_some() && !self.status().homed.contains(axis) {
                self.home(axis)?;
            }
        }
        Ok(())
    }

    /// Homes a prepared axis. Returns the encoder's own positions where the switch tripped and released.
    pub fn home(&mut self, axis: usize) -> Result<[f64; 2], Halt> {
        let longest_s = |home: HomeConfig| {
            let back_off = home.max_back_off + home.clearance;
            // The controller allows each of its four moves twice its time, and a second more.
            2.0 * ((back_off + home.max_search) / home.search_speed.abs()
                + 2.0 * back_off / home.latch_speed)
                + 5.0
        };
        if self.status().tripped.contains(axis) && !self.status().homed.contains(axis) {
            self.tally("starts_on_switch");
        }
        self.command(Command::Home { axis: axis as u8 })?;
        let began_us = self.status().time_us;
        self.wait_until_idle(self.wiring.axes[axis].home.map_or(0.0, longest_s).into())
            .map_err(|halt| self.blame_switch(axis, began_us, halt))?;
        let Answer::Homed { tripped_counts, released_counts } =
            self.command(Command::LastHome { axis: axis as u8 })?
        else {
            return Err(overdue("homing gave no answer"));
        };
        let own = &self.rig.axes[axis];
        let edges =
            [tripped_counts, released_counts].map(|counts| f64::from(counts) * own.per_count);
        // The gear is still pressed as it was at the switch, so both encoders mean the same position now.
        let sample = self.fresh_samples()?[axis];
        let position = own.home.unwrap_or(0.0)
            + f64::from(sample.counts.wrapping_sub(tripped_counts)) * own.per_count;
        self.motion.align(axis, &sample, position);
        Ok(edges)
    }

    /// An axis that is stopped dead while its switch has not changed has most likely run past it.
    fn blame_switch(&self, axis: usize, began_us: u64, halt: Halt) -> Halt {
        use FaultKind::{FollowingError, OverCurrent, Stall, SwitchNeverReleased, SwitchNotFound};
        let Some(fault) = self.status().fault.filter(|fault| fault.axis == Some(axis as u8)) else {
            return halt;
        };
        let tripped = self.status().tripped.contains(axis);
        let mut since = self.motion.recent.iter().filter(|(_, sample)| sample.time_us >= began_us);
        // A broken wire of the motor explains more than a guess at the switch.
        let is_blocked = matches!(fault.kind, FollowingError | Stall | OverCurrent)
            && since.all(|(_, sample)| sample.tripped.contains(axis) == tripped)
            && self.name_broken_wire(axis).is_none();
        if !is_blocked && !matches!(fault.kind, SwitchNotFound | SwitchNeverReleased) {
            return halt;
        }
        match diagnose::wrong_search_sign(self.rig, self.wiring, axis) {
            Some(diagnosis) => Halt::Rig(diagnosis),
            None if is_blocked => {
                Halt::Rig(diagnose::blocked_while_homing(self.rig, self.wiring, axis, tripped))
            }
            None => halt,
        }
    }

    /// Plans something while the axes stay held. A refusal stops the rig.
    pub(crate) fn plan<T: Send>(
        &mut self,
        job: impl FnOnce() -> Result<T, String> + Send,
    ) -> Result<T, Halt> {
        let refused = |reason| {
            Halt::Rig(Diagnosis::new(
                "no-route",
                format!("the next move is refused, {reason}; check where the mechanism stands"),
            ))
        };
        self.meanwhile(job)?.map_err(refused)
    }

    /// Moves prepared axes at half their speed limits, clear of the mechanism's limits.
    pub fn move_to(&mut self, axes: &[usize], to: &[f64]) -> Result<(), Halt> {
        self.move_at(axes, to, CRUISE)
    }

    /// The same at this share of their speed limits.
    pub fn move_at(&mut self, axes: &[usize], to: &[f64], share: f64) -> Result<(), Halt> {
        let (rig, from) = (self.rig, self.positions(axes)?);
        let trajectory = self.plan(|| Trajectory::between(rig, axes, [&from, to], share))?;
        self.follow(&trajectory)
    }

    /// Follows a trajectory from its start. A joint without ends may stand whole turns from there.
    pub(crate) fn follow(&mut self, trajectory: &Trajectory) -> Result<(), Halt> {
        let (rig, newest) = (self.rig, self.motion.recent.back().map(|(_, sample)| &sample.axes));
        let turns = |(axis, start): (&usize, &f64)| match newest
            .filter(|_| rig.axes[*axis].travel.is_none() && rig.axes[*axis].parked.is_some())
        {
            Some(samples) if rig.axes[*axis].motion == Motion::Turns => {
                machine::unwrapped(*start, self.motion.position(*axis, &samples[*axis])) - start
            }
            _ => 0.0,
        };
        let shifts: Vec<f64> = trajectory.axes.iter().zip(trajectory.start()).map(turns).collect();
        self.follow_knots(trajectory.knots(rig, &shifts), trajectory.duration_s())
    }

    /// Runs one cycle of the bud roller.
    pub fn pick(&mut self, axis: usize, settings: PickSettings) -> Result<(), Halt> {
        self.command(Command::Pick { axis: axis as u8, settings })?;
        self.wait_until_idle(settings.timeout_s.into())
    }

    /// What the roller found in that cycle, for each parting in turn.
    pub fn last_pick(&mut self, axis: usize, parting: u8) -> Result<Picked, Halt> {
        match self.command(Command::LastPick { axis: axis as u8, parting })? {
            Answer::Picked(picked) => Ok(picked),
            _ => Err(overdue("the roller gave no answer")),
        }
    }

    /// Streams knots to the controller, and waits for the end of the path.
    pub(crate) fn follow_knots(
        &mut self,
        knots: impl Iterator<Item = Knot>,
        planned_s: f64,
    ) -> Result<(), Halt> {
        let mut started = false;
        for knot in knots {
            if self.status().free_knots == 0 {
                if !std::mem::replace(&mut started, true) {
                    self.command(Command::Follow)?;
                }
                if !self.wait_for(SPARE_S, |bench| bench.status().free_knots > 0)? {
                    return Err(overdue("the path did not go on"));
                }
            }
            self.command(Command::Queue(knot))?;
        }
        if !started {
            self.command(Command::Follow)?;
        }
        self.wait_until_idle(planned_s)
    }
}
