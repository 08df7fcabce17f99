//! Moves: each proves the wiring before it closes a loop, and each has a bound.

use twinbench_protocol::config::HomeConfig;
use twinbench_protocol::{
    Answer, AxisSample, Command, FaultKind, Knot, MAX_SEGMENTS, Segment, Set,
};
use twinbench_results::Diagnosis;

use super::{Bench, Halt};
use crate::diagnose;
use crate::trajectory::{self, Trajectory};

/// What a move may take beyond its plan.
const SPARE_S: f64 = 2.0;
/// A shaft that has not moved for this many samples is at rest.
const REST_TICKS: usize = 100;
const REST_PATIENCE_S: f64 = 60.0;

fn overdue(what: &str) -> Halt {
    Halt::Rig(Diagnosis::new(
        "timed-out",
        format!("{what} in time; check the axis and the controller"),
    ))
}

impl Bench<'_, '_> {
    /// Chooses the axes whose samples make up the step's trace.
    pub fn record_axes(&mut self, axes: &[usize]) {
        self.samples.begin(self.motion.select(axes));
    }

    /// Records the samples that come during `job` under a part's number.
    pub fn in_part(
        &mut self,
        part: usize,
        job: impl FnOnce(&mut Self) -> Result<(), Halt>,
    ) -> Result<(), Halt> {
        self.part = part;
        job(self).inspect(|()| self.part = 0)
    }

    /// A sample that was taken after every command so far.
    fn fresh_sample(&mut self, axis: usize) -> Result<AxisSample, Halt> {
        let asked_us = self.status().time_us;
        let newest = |bench: &Self| {
            let (_, sample) = bench.motion.recent.back()?;
            (sample.time_us > asked_us).then(|| sample.axes[axis])
        };
        self.wait_for(SPARE_S, |bench| newest(bench).is_some())?;
        newest(self).ok_or_else(|| overdue("no sample came"))
    }

    pub fn angle_rad(&mut self, axis: usize) -> Result<f64, Halt> {
        let sample = self.fresh_sample(axis)?;
        Ok(self.motion.angle_rad(axis, &sample))
    }

    fn wait_until_idle(&mut self, planned_s: f64) -> Result<(), Halt> {
        let idle = self.wait_for(planned_s + SPARE_S, |bench| bench.status().busy == Set::EMPTY)?;
        if idle { Ok(()) } else { Err(overdue("a move did not end")) }
    }

    /// Starts a waveform. Turning further than `bound_rad` is a fault.
    pub fn start_waveform(
        &mut self,
        axis: usize,
        segments: &[Segment],
        bound_rad: f64,
    ) -> Result<(), Halt> {
        let segments = segments.iter().copied().take(MAX_SEGMENTS).collect();
        self.command(Command::Excite { axis: axis as u8, segments, max_travel: bound_rad as f32 })
            .map(drop)
    }

    /// Plays a waveform to its end.
    pub fn excite(
        &mut self,
        axis: usize,
        segments: &[Segment],
        bound_rad: f64,
    ) -> Result<(), Halt> {
        self.start_waveform(axis, segments, bound_rad)?;
        self.wait_until_idle(segments.iter().map(|segment| f64::from(segment.ticks) / 1e3).sum())
    }

    /// Turns every output off, and waits until this axis stands still.
    pub fn come_to_rest(&mut self, axis: usize) -> Result<(), Halt> {
        if self.status().driving.contains(axis) {
            self.command(Command::Stop)?;
        }
        let at_rest = |bench: &mut Self| {
            let newest = bench.motion.recent.iter().rev().take(REST_TICKS);
            let counts: Vec<_> = newest.map(|(_, sample)| sample.axes[axis].counts).collect();
            counts.len() == REST_TICKS && counts.iter().all(|count| count.abs_diff(counts[0]) <= 1)
        };
        if self.wait_for(REST_PATIENCE_S, at_rest)? {
            Ok(())
        } else {
            Err(overdue("the motor did not stop"))
        }
    }

    /// Closes the loops of this axis and of those that share its mechanism, lest they sag.
    pub fn engage(&mut self, axis: usize) -> Result<(), Halt> {
        for axis in trajectory::linked_axes(self.rig, axis) {
            self.prove(axis)?;
            self.command(Command::Hold { axes: Set::from_iter([axis]) })?;
        }
        Ok(())
    }

    /// Engages the axis and its fellows, and homes those with a switch that are not homed yet.
    pub fn prepare(&mut self, axis: usize) -> Result<(), Halt> {
        self.engage(axis)?;
        for axis in trajectory::linked_axes(self.rig, axis).into_iter().rev() {
            if self.rig.axes[axis].home_rad.is_some() && !self.status().homed.contains(axis) {
                self.home(axis)?;
            }
        }
        Ok(())
    }

    /// Returns the encoder's own angles where the switch tripped and where it released.
    pub fn home(&mut self, axis: usize) -> Result<[f64; 2], Halt> {
        let longest_s = |home: HomeConfig| {
            let back_off = home.max_back_off + home.clearance;
            // The controller allows each of its four moves twice its time, and a second more.
            2.0 * ((back_off + home.max_search) / home.search_speed.abs()
                + 2.0 * back_off / home.latch_speed)
                + 5.0
        };
        self.command(Command::Home { axis: axis as u8 })?;
        let began_us = self.status().time_us;
        self.wait_until_idle(self.wiring.axes[axis].home.map_or(0.0, longest_s).into())
            .map_err(|halt| self.blame_switch(axis, began_us).unwrap_or(halt))?;
        let Answer::Homed { tripped_counts, released_counts } =
            self.command(Command::LastHome { axis: axis as u8 })?
        else {
            return Err(overdue("homing gave no answer"));
        };
        let own = &self.rig.axes[axis];
        let edges_rad =
            [tripped_counts, released_counts].map(|counts| f64::from(counts) * own.rad_per_count);
        self.motion.offsets_rad[axis] = [own.home_rad.unwrap_or(0.0) - edges_rad[0], 0.0];
        // The gear is still pressed as it was at the switch, so both encoders mean the same angle now.
        let sample = self.fresh_sample(axis)?;
        if let Some(reference_rad) = self.motion.reference_rad(axis, &sample) {
            self.motion.offsets_rad[axis][1] = self.motion.angle_rad(axis, &sample) - reference_rad;
        }
        Ok(edges_rad)
    }

    /// An axis that is stopped dead while its switch has not changed has most likely run past it.
    fn blame_switch(&self, axis: usize, began_us: u64) -> Option<Halt> {
        let fault = self.status().fault.filter(|fault| fault.axis == Some(axis as u8))?;
        let is_blocked = matches!(
            fault.kind,
            FaultKind::FollowingError | FaultKind::Stall | FaultKind::OverCurrent
        );
        let tripped = self.status().tripped.contains(axis);
        let mut since = self.motion.recent.iter().filter(|(_, sample)| sample.time_us >= began_us);
        (is_blocked && since.all(|(_, sample)| sample.tripped.contains(axis) == tripped)).then(
            || Halt::Rig(diagnose::blocked_while_homing(self.rig, self.wiring, axis, tripped)),
        )
    }

    /// A quintic move of engaged axes, at half their speed limits.
    pub fn move_to(&mut self, axes: &[usize], to_rad: &[f64]) -> Result<(), Halt> {
        let from_rad =
            axes.iter().map(|axis| self.angle_rad(*axis)).collect::<Result<Vec<_>, _>>()?;
        self.follow(&Trajectory::between(self.rig, axes, &from_rad, to_rad))
    }

    pub fn follow(&mut self, trajectory: &Trajectory) -> Result<(), Halt> {
        self.follow_knots(trajectory.knots(), trajectory.duration_s())
    }

    /// Streams knots to the controller, and waits for the end of the path.
    pub fn follow_knots(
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
