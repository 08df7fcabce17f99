//! Means of the rig's own sensors over the last moments, and their corrections.

use twinbench_analysis::Estimate;
use twinbench_files::rig::{Rig, Wiring};
use twinbench_protocol::MotionSample;
use twinbench_results::Correction;

use super::Bench;

/// As a correction and a step's `sensor` call the motors' supply.
pub const SUPPLY_SENSOR: &str = "supply";
/// A mean's scatter is judged from so many stretches, since ripple ties neighbouring samples.
const STRETCHES: usize = 8;

/// How an axis's current sensor, or else the supply's, is wired and scaled.
pub fn wiring_of_sensor(wiring: &Wiring, axis: Option<usize>) -> String {
    let config = axis.map_or(serde_json::to_string(&wiring.bench.supply), |axis| {
        serde_json::to_string(&wiring.axes[axis].current)
    });
    format!("{} {}", wiring.home.name(), config.unwrap_or_default())
}

/// What the supply's readings and each axis's current are multiplied by.
pub struct Factors {
    supply: f32,
    currents: Vec<f32>,
}

impl Factors {
    pub fn of(rig: &Rig, corrections: &[Correction]) -> Option<Self> {
        let factor = |name: &str| {
            corrections.iter().find(|it| it.sensor == name).map_or(1.0, |it| it.factor as f32)
        };
        let currents = rig.axes.iter().map(|axis| factor(&axis.name));
        (!corrections.is_empty())
            .then(|| Self { supply: factor(SUPPLY_SENSOR), currents: currents.collect() })
    }

    pub fn apply(&self, sample: &mut MotionSample) {
        sample.supply_v *= self.supply;
        sample
            .axes
            .iter_mut()
            .zip(&self.currents)
            .for_each(|(axis, factor)| axis.current_a *= factor);
    }
}

impl Bench<'_, '_> {
    /// The rig's own sensors are read through these from now on. The controller's guards are not.
    pub(crate) fn correct_by(&mut self, corrections: &[Correction]) {
        self.factors = Factors::of(self.rig, corrections);
    }

    fn samples_in(&self, [from_us, to_us]: [u64; 2]) -> Vec<&MotionSample> {
        let newest_first = self.motion.recent.iter().rev().map(|(_, sample)| sample);
        newest_first
            .skip_while(|it| it.time_us > to_us)
            .take_while(|it| it.time_us >= from_us)
            .collect()
    }

    /// The mean of a signal between two times on the controller's clock, within the last 3 s.
    pub(crate) fn mean_in(
        &self,
        window_us: [u64; 2],
        signal: impl Fn(&MotionSample) -> f32,
    ) -> Estimate {
        let samples = self.samples_in(window_us);
        let mean = |stretch: &[&MotionSample]| {
            stretch.iter().map(|sample| f64::from(signal(sample))).sum::<f64>()
                / stretch.len() as f64
        };
        Estimate::mean_of(&Vec::from_iter(
            samples.chunks_exact((samples.len() / STRETCHES).max(1)).map(mean),
        ))
    }

    /// Likewise an axis's speed, and the time that it was taken over.
    pub(crate) fn speed_in(&self, window_us: [u64; 2], axis: usize) -> (Estimate, f64) {
        let samples = self.samples_in(window_us);
        let between = |newer: &MotionSample, older: &MotionSample| {
            let counts = newer.axes[axis].counts.wrapping_sub(older.axes[axis].counts);
            f64::from(counts) * self.rig.axes[axis].per_count
                / ((newer.time_us - older.time_us) as f64 / 1e6)
        };
        let ends = Vec::from_iter(samples.iter().step_by((samples.len() / STRETCHES).max(1)));
        let speeds = Vec::from_iter(ends.windows(2).map(|pair| between(pair[0], pair[1])));
        let span_us = ends
            .first()
            .zip(ends.last())
            .map_or(0, |(newest, oldest)| newest.time_us - oldest.time_us);
        (Estimate::mean_of(&speeds), span_us as f64 / 1e6)
    }
}
