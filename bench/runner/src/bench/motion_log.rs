//! Turns the controller's motion samples into rows, and remembers the last few seconds.

use std::collections::VecDeque;

use twinbench_files::rig::Rig;
use twinbench_protocol::{AxisSample, MotionSample};

use crate::recorder::Recorder;
use crate::trace::{PART, TIME, rounded};

pub const PATH_TIME: &str = "path time";
pub const SUPPLY: &str = "supply";
pub const VOLTAGE: &str = "voltage";
pub const CURRENT: &str = "current";
pub const ANGLE: &str = "angle";
pub const REFERENCE: &str = "reference";

const REMEMBERED_TICKS: usize = 3000;

pub struct MotionLog<'a> {
    rig: &'a Rig,
    /// The newest samples, each with its part.
    pub recent: VecDeque<(usize, MotionSample)>,
    /// For each axis, what turns its two encoders' angles into the rig's.
    pub offsets_rad: Vec<[f64; 2]>,
    selected: Vec<usize>,
    row: Vec<f64>,
}

impl<'a> MotionLog<'a> {
    pub fn new(rig: &'a Rig) -> Self {
        let offsets_rad = vec![[0.0; 2]; rig.axes.len()];
        Self { rig, recent: VecDeque::new(), offsets_rad, selected: Vec::new(), row: Vec::new() }
    }

    /// Chooses the axes that make up a row, and returns the heads of its columns.
    pub fn select(&mut self, axes: &[usize]) -> Vec<(String, &'static str)> {
        self.selected = axes.to_vec();
        let shared = [(TIME, "s"), (PART, ""), (PATH_TIME, "s"), (SUPPLY, "V")];
        let mut heads = shared.map(|(name, unit)| (name.to_owned(), unit)).to_vec();
        for axis in axes.iter().map(|axis| &self.rig.axes[*axis]) {
            let signals = [(VOLTAGE, "V"), (CURRENT, "A"), (ANGLE, "rad")].into_iter();
            let signals = signals
                .chain(axis.reference_rad_per_count.map(|_| (REFERENCE, "rad")))
                .chain(axis.home_rad.map(|_| ("switch", "")));
            heads.extend(signals.map(|(signal, unit)| (format!("{} {signal}", axis.name), unit)));
        }
        heads
    }

    pub fn angle_rad(&self, axis: usize, sample: &AxisSample) -> f64 {
        f64::from(sample.counts) * self.rig.axes[axis].rad_per_count + self.offsets_rad[axis][0]
    }

    pub fn reference_rad(&self, axis: usize, sample: &AxisSample) -> Option<f64> {
        let counts = f64::from(sample.reference_counts?);
        Some(counts * self.rig.axes[axis].reference_rad_per_count? + self.offsets_rad[axis][1])
    }

    /// A row is written one sample late: its voltage lasts until the next, so it takes both supplies.
    pub fn take(
        &mut self,
        sample: MotionSample,
        began_us: u64,
        part: usize,
        recorder: &mut Recorder,
    ) {
        if sample.axes.len() != self.rig.axes.len() {
            return;
        }
        if self.recent.len() == REMEMBERED_TICKS {
            self.recent.pop_front();
        }
        if !self.selected.is_empty() && self.recent.back().is_some_and(|(part, _)| *part > 0) {
            self.write(self.recent.len() - 1, sample.supply_v, began_us, recorder);
        }
        self.recent.push_back((part, sample));
    }

    /// Writes all that it remembers of every axis, as the evidence for a stop.
    pub fn replay(&mut self, began_us: u64, recorder: &mut Recorder) {
        recorder.begin(self.select(&Vec::from_iter(0..self.rig.axes.len())));
        for next in 1..self.recent.len() {
            self.write(next - 1, self.recent[next].1.supply_v, began_us, recorder);
        }
    }

    fn write(&mut self, index: usize, next_supply_v: f32, began_us: u64, recorder: &mut Recorder) {
        let (part, sample) = &self.recent[index];
        let Some(time_us) = sample.time_us.checked_sub(began_us) else { return };
        let mut row = std::mem::take(&mut self.row);
        row.clear();
        let path_s = sample.path_ticks.map_or(f64::NAN, |ticks| f64::from(ticks) / 1e3);
        row.extend([
            time_us as f64 / 1e6,
            *part as f64,
            path_s,
            rounded(sample.supply_v.into(), 3),
        ]);
        let volts_per_duty =
            f64::from(sample.supply_v + next_supply_v) / 2.0 / f64::from(AxisSample::FULL_DUTY);
        for &index in &self.selected {
            let (axis, own) = (&self.rig.axes[index], &sample.axes[index]);
            row.extend([
                rounded(f64::from(own.duty) * volts_per_duty, 4),
                rounded(own.current_a.into(), 5),
                rounded(self.angle_rad(index, own), 8),
            ]);
            let reference_rad = || rounded(self.reference_rad(index, own).unwrap_or(f64::NAN), 8);
            row.extend(axis.reference_rad_per_count.map(|_| reference_rad()));
            row.extend(axis.home_rad.map(|_| f64::from(sample.tripped.contains(index))));
        }
        recorder.push(&row);
        self.row = row;
    }
}
