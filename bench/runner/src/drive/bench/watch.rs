//! Tells the watcher how the rig stands.

use super::Bench;
use crate::drive::live::Live;
use crate::drive::live::LiveAxis;

const PERIOD_US: u64 = 10_000;

impl Bench<'_, '_> {
    /// Called for each sample, so that the period is the controller's and not the link's.
    pub(super) fn show_live(&mut self, time_us: u64) {
        if time_us / PERIOD_US <= self.shown_us / PERIOD_US {
            return;
        }
        self.shown_us = time_us;
        let newest =
            self.motion.recent.back().filter(|(_, sample)| sample.time_us + PERIOD_US > time_us);
        let samples = newest.iter().flat_map(|(_, sample)| &sample.axes);
        let axes =
            samples.zip(&self.rig.axes).enumerate().map(|(index, (sample, axis))| LiveAxis {
                name: axis.name.clone(),
                position: self.motion.position(index, sample),
                unit: axis.motion.unit(),
                homed: self.status().homed.contains(index),
                current_a: sample.current_a.into(),
            });
        let now = Live {
            time_s: time_us as f64 / 1e6,
            axes: axes.collect(),
            gauges: self.live_gauges(),
            settled: self.is_settled(),
        };
        self.host.watcher.live(now);
    }
}
