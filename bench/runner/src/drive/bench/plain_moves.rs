//! Moves that take one call: a steady voltage, and a path that is given as a function of time.

use super::{Bench, Halt, ramp};
use crate::machine::trajectory::Trajectory;

/// As long as a step that moves may take.
const LONGEST_S: f64 = 3600.0;

fn check_duration(seconds: f64) -> Result<(), Halt> {
    if (0.001..=LONGEST_S).contains(&seconds) {
        return Ok(());
    }
    Err(Halt::misuse(&format!("a move takes from 1 ms to {LONGEST_S} s, and not {seconds} s")))
}

impl Bench<'_, '_> {
    /// Puts a steady voltage on an axis for a time. Moving further than `bound` is a fault.
    pub fn drive(&mut self, axis: usize, volts: f64, seconds: f64, bound: f64) -> Result<(), Halt> {
        check_duration(seconds)?;
        let ticks = (seconds * 1e3).round() as u32;
        self.excite(axis, &[ramp([volts; 2], ticks)], bound)
    }

    /// Takes prepared axes along a path, which gives their positions at each time in seconds.
    ///
    /// They are first moved to its start. A path beyond the rig's travel, speed or current is refused.
    pub fn follow_path(
        &mut self,
        axes: &[usize],
        seconds: f64,
        path: impl Fn(f64) -> Vec<f64> + Send,
    ) -> Result<(), Halt> {
        check_duration(seconds)?;
        let rig = self.rig;
        let trajectory = self.plan(move || {
            let trajectory = Trajectory::new(rig, axes, seconds, path);
            trajectory.check(rig).map(|()| trajectory)
        })?;
        self.move_to(axes, trajectory.start())?;
        self.follow(&trajectory)
    }
}
