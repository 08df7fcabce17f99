//! Identification of an assembled axis, which must stay inside its travel.
//!
//! The servo sweeps the axis to and fro at two speeds, which shows K, friction and gravity. A chirp
//! rides on the servo's voltage, which shows R, L and J. The controller's limits hold throughout.

use twinbench_files::quantity::Motion;
use twinbench_files::rig::Rig;
use twinbench_mechanics::path::{Path, QUINTIC_PEAK_SPEED};
use twinbench_protocol::Segment;
use twinbench_results::Step;

use crate::drive::bench::{Bench, Halt};
use crate::machine;
use crate::machine::trajectory::Trajectory;
use crate::procedures::move_alone;

/// The share of the free span that is used.
const SPAN_SHARE: f64 = 0.8;
/// The sweeps' top speeds, as shares of the speed limit.
const SPEED_SHARES: [f64; 2] = [0.35, 0.8];
const CHIRP_HZ: [f32; 2] = [3.0, 120.0];
/// The chirp may push the servo back by this share of the following error.
const PUSH_SHARE: f64 = 0.25;
/// The most that the chirp may draw, as a share of the peak current, judged by the nudge.
const CURRENT_SHARE: f64 = 0.25;
const SCAN_POINTS: u32 = 200;

pub struct Sweep {
    ends: [f64; 2],
    trajectories: Vec<Trajectory>,
    most_v: f64,
    repeats: usize,
}

impl Sweep {
    pub fn new(
        rig: &Rig,
        axis: usize,
        [low, high]: [f64; 2],
        voltages_v: &[f64],
        repeats: usize,
    ) -> Result<Self, String> {
        let linked = machine::linked_axes(rig, axis);
        let scan = (0..=SCAN_POINTS)
            .map(|point| low + (high - low) * f64::from(point) / f64::from(SCAN_POINTS));
        let is_free = |angle: &f64| {
            machine::check_poses(rig, &linked, &[machine::stance(rig, axis, *angle)]).is_ok()
        };
        let free: Vec<f64> = scan.filter(is_free).collect();
        let [first, .., last] = free[..] else {
            return Err("this axis has no room to move while the others stand still".to_owned());
        };
        let ends =
            [-1.0, 1.0].map(|side| (first + last + side * SPAN_SHARE * (last - first)) / 2.0);
        let [from, to] = ends.map(|end| [end, 0.0, 0.0]);
        let sweep = |share: f64| {
            let duration_s =
                2.0 * QUINTIC_PEAK_SPEED * (to[0] - from[0]) / (share * rig.axes[axis].max_speed);
            let path = Path::lines(from, &[to, from], duration_s.min(600.0));
            let trajectory = Trajectory::new(rig, &linked, path.duration_s(), |time_s| {
                machine::stance(rig, axis, path.at(time_s)[0])
            });
            trajectory.check(rig).map(|()| trajectory)
        };
        let most_v =
            voltages_v.iter().fold(rig.axes[axis].nudge_v, |most_v, volts| most_v.min(volts.abs()));
        Ok(Self {
            ends,
            trajectories: SPEED_SHARES.map(sweep).into_iter().collect::<Result<_, _>>()?,
            most_v,
            repeats,
        })
    }

    pub fn duration_s(&self) -> f64 {
        self.repeats as f64 * self.trajectories.iter().map(Trajectory::duration_s).sum::<f64>()
    }

    pub fn acquire(&self, bench: &mut Bench<'_, '_>, axis: usize) -> Result<(), Halt> {
        bench.prepare(axis)?;
        move_alone(bench, axis, self.ends[0])?;
        let own = &bench.rig.axes[axis];
        let stiffness = f64::from(bench.wiring.axes[axis].gains.kp);
        let by_current_v = CURRENT_SHARE * own.peak_current_a * bench.nudged_ohm(axis);
        let sine_v =
            self.most_v.min(PUSH_SHARE * stiffness * own.max_following_error).min(by_current_v);
        let bound = self.ends[1] - self.ends[0] + 2.0 * own.max_following_error;
        let sweeps = self.trajectories.iter().cycle().take(self.repeats * self.trajectories.len());
        for (index, trajectory) in sweeps.enumerate() {
            let ticks = (trajectory.duration_s() * 1e3) as u32;
            let chirp =
                Segment { ticks, sine_v: sine_v as f32, sweep_hz: CHIRP_HZ, ..Segment::default() };
            bench.in_part(index + 1, |bench| {
                bench.start_waveform(axis, &[chirp], bound)?;
                bench.follow(trajectory)
            })?;
        }
        Ok(())
    }

    /// Returns the recordings worth plotting, with their labels.
    pub fn describe(&self, motion: Motion, step: &mut Step) -> Vec<(usize, String)> {
        let [from, to] = self.ends.map(|end| motion.show(end));
        step.notes.push(format!(
            "To stay inside its travel, the axis was swept by its servo between {from} and {to}, with a chirp on top. Inertia and friction include the load's."
        ));
        vec![(0, "slow".to_owned()), (1, "fast".to_owned())]
    }
}
