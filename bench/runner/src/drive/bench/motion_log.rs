//! Turns the controller's motion samples into rows, and remembers the last few seconds.

use std::collections::VecDeque;

use twinbench_files::rig::{Rig, Wiring};
use twinbench_protocol::{AxisSample, MotionSample, Set};

use twinbench_records::recording::Recorder;
use twinbench_records::recording::{PART, TIME, rounded};

/// The column of the time along the path that is being followed.
pub const PATH_TIME: &str = "path time";
/// The column of the motor supply's voltage.
pub const SUPPLY: &str = "supply";
pub const AUXILIARY: &str = "auxiliary";
/// An axis's signal: the voltage on its winding.
pub const VOLTAGE: &str = "voltage";
/// An axis's signal: the current through its winding, if it has a sensor.
pub const CURRENT: &str = "current";
/// An axis's signal: its position by its own encoder.
pub const POSITION: &str = "position";
/// An axis's signal: its position by its reference encoder.
pub const REFERENCE: &str = "reference";

const REMEMBERED_TICKS: usize = 3000;
/// The supply has sagged when it falls below the first share of its idle voltage, until it is back above the second.
const SAGGED_SHARES: [f32; 2] = [0.95, 0.98];
const OFF_BELOW_SHARE: f64 = 0.2;

pub struct MotionLog<'a> {
    rig: &'a Rig,
    /// The newest samples, each with its part.
    pub recent: VecDeque<(usize, MotionSample)>,
    /// For each axis, what turns its two encoders' angles into the rig's.
    offsets: Vec<[f64; 2]>,
    /// A row is written for one sample in this many.
    pub rows_apart: usize,
    taken: usize,
    pub sags: u64,
    has_sagged: bool,
    idle_v: Option<f32>,
    has_auxiliary: bool,
    /// The axes that have a current sensor.
    sensed: Set,
    selected: Vec<usize>,
    row: Vec<f64>,
}

impl<'a> MotionLog<'a> {
    pub fn new(rig: &'a Rig, wiring: &Wiring) -> Self {
        let offsets = vec![[0.0; 2]; rig.axes.len()];
        Self {
            rig,
            recent: VecDeque::new(),
            offsets,
            rows_apart: 1,
            taken: 0,
            sags: 0,
            has_sagged: false,
            idle_v: None,
            has_auxiliary: wiring.bench.auxiliary.is_some(),
            sensed: (0..rig.axes.len()).filter(|axis| wiring.senses_current(*axis)).collect(),
            selected: Vec::new(),
            row: Vec::new(),
        }
    }

    /// Chooses the axes that make up a row, and returns the heads of its columns.
    pub fn select(&mut self, axes: &[usize]) -> Vec<(String, &'static str)> {
        (self.selected, self.rows_apart) = (axes.to_vec(), 1);
        let shared = [(TIME, "s"), (PART, ""), (PATH_TIME, "s"), (SUPPLY, "V")];
        let mut heads = shared.map(|(name, unit)| (name.to_owned(), unit)).to_vec();
        heads.extend(self.has_auxiliary.then(|| (AUXILIARY.to_owned(), "V")));
        for &index in axes {
            let axis = &self.rig.axes[index];
            let signals = [(VOLTAGE, "V")]
                .into_iter()
                .chain(self.sensed.contains(index).then_some((CURRENT, "A")))
                .chain([(POSITION, axis.motion.unit())])
                .chain(axis.reference_per_count.map(|_| (REFERENCE, axis.motion.unit())))
                .chain(axis.home.map(|_| ("switch", "")));
            heads.extend(signals.map(|(signal, unit)| (format!("{} {signal}", axis.name), unit)));
        }
        heads
    }

    pub fn position(&self, axis: usize, sample: &AxisSample) -> f64 {
        f64::from(sample.counts) * self.rig.axes[axis].per_count + self.offsets[axis][0]
    }

    /// From now on, both encoders' counts in this sample mean `position`.
    pub fn align(&mut self, axis: usize, sample: &AxisSample, position: f64) {
        self.offsets[axis] = [0.0; 2];
        self.offsets[axis] = [
            position - self.position(axis, sample),
            position - self.reference(axis, sample).unwrap_or(0.0),
        ];
    }

    pub fn reference(&self, axis: usize, sample: &AxisSample) -> Option<f64> {
        let counts = f64::from(sample.reference_counts?);
        Some(counts * self.rig.axes[axis].reference_per_count? + self.offsets[axis][1])
    }

    /// A row is written one sample late: its voltage lasts until the next, so it takes both supplies.
    pub fn take(
        &mut self,
        sample: &MotionSample,
        readings: impl Iterator<Item = f64>,
        (began_us, part): (i64, usize),
        recorder: &mut Recorder,
    ) {
        if sample.axes.len() != self.rig.axes.len() {
            return;
        }
        if self.recent.len() == REMEMBERED_TICKS {
            self.recent.pop_front();
        }
        self.taken += 1;
        // A supply on the bench that is switched off has not sagged.
        let is_on = f64::from(sample.supply_v) > OFF_BELOW_SHARE * self.rig.supply_v;
        self.idle_v = self.idle_v.or(Some(sample.supply_v)).filter(|_| is_on);
        let least_v =
            self.idle_v.map_or(f32::MIN, |it| it * SAGGED_SHARES[usize::from(self.has_sagged)]);
        let had_sagged = std::mem::replace(&mut self.has_sagged, sample.supply_v < least_v);
        self.sags += u64::from(self.has_sagged && !had_sagged);
        let is_due = !self.selected.is_empty() && self.taken.is_multiple_of(self.rows_apart);
        if is_due && self.recent.back().is_some_and(|(part, _)| *part > 0) {
            self.write(self.recent.len() - 1, sample.supply_v, readings, began_us, recorder);
        }
        self.recent.push_back((part, sample.clone()));
    }

    /// Writes all that it remembers of every axis, as the evidence for a stop.
    pub fn replay(&mut self, began_us: i64, recorder: &mut Recorder) {
        recorder.begin(self.select(&Vec::from_iter(0..self.rig.axes.len())));
        for next in 1..self.recent.len() {
            self.write(
                next - 1,
                self.recent[next].1.supply_v,
                std::iter::empty(),
                began_us,
                recorder,
            );
        }
    }

    fn write(
        &mut self,
        index: usize,
        next_supply_v: f32,
        readings: impl Iterator<Item = f64>,
        began_us: i64,
        recorder: &mut Recorder,
    ) {
        let (part, sample) = &self.recent[index];
        let Some(time_us) = Some(sample.time_us.cast_signed() - began_us).filter(|us| *us >= 0)
        else {
            return;
        };
        let mut row = std::mem::take(&mut self.row);
        row.clear();
        let path_s = sample.path_ticks.map_or(f64::NAN, |ticks| f64::from(ticks) / 1e3);
        row.extend([
            time_us as f64 / 1e6,
            *part as f64,
            path_s,
            rounded(sample.supply_v.into(), 3),
        ]);
        row.extend(
            self.has_auxiliary.then(|| rounded(sample.auxiliary_v.unwrap_or(f32::NAN).into(), 5)),
        );
        let volts_per_duty =
            f64::from(sample.supply_v + next_supply_v) / 2.0 / f64::from(AxisSample::FULL_DUTY);
        for &index in &self.selected {
            let (axis, own) = (&self.rig.axes[index], &sample.axes[index]);
            row.push(rounded(f64::from(own.duty) * volts_per_duty, 4));
            if self.sensed.contains(index) {
                row.push(rounded(own.current_a.into(), 5));
            }
            row.push(rounded(self.position(index, own), 8));
            let reference = || rounded(self.reference(index, own).unwrap_or(f64::NAN), 8);
            row.extend(axis.reference_per_count.map(|_| reference()));
            row.extend(axis.home.map(|_| f64::from(sample.tripped.contains(index))));
        }
        row.extend(readings);
        recorder.push(&row);
        self.row = row;
    }
}
