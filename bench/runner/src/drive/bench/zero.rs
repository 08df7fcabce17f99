//! Finds a current sensor's zero, from an axis that stands still with no voltage.

use twinbench_analysis::Estimate;
use twinbench_protocol::AxisSample;

use super::Bench;

/// A winding's current has decayed after this long.
const DECAY_TICKS: usize = 30;
/// A shaft that sinks while braked draws a current, and gives a count within so many more.
const LEAST_TICKS: usize = 20;

impl Bench<'_, '_> {
    /// From the longest rest among the recent samples. Without one, an earlier reading stays.
    pub(super) fn read_idle_current(&mut self, axis: usize) {
        let own = Vec::from_iter(self.motion.recent.iter().map(|(_, sample)| sample.axes[axis]));
        let rests = own.chunk_by(|a, b| a.duty == 0 && b.duty == 0 && a.counts == b.counts);
        let longest = rests.max_by_key(|rest| rest.len()).and_then(|rest| rest.get(DECAY_TICKS..));
        let Some(rest) = longest.filter(|rest| rest.len() >= LEAST_TICKS) else { return };
        let amps = |sample: &AxisSample| f64::from(sample.current_a);
        let mean = Estimate::mean_of(&Vec::from_iter(rest.iter().map(amps)));
        self.idle_currents_a[axis] = mean.value().zip(mean.sd()).map(Into::into);
    }

    /// The sensor's zero, and its standard deviation.
    pub(crate) fn idle_current_a(&self, axis: usize) -> Option<[f64; 2]> {
        self.idle_currents_a[axis]
    }
}
