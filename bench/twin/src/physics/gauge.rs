//! A strain-gauge sensor under hanging weights. Loads are shares of its capacity.

use std::f64::consts::TAU;

use crate::faults::Fault;
use crate::noise::{Noise, Source};
use crate::{Truth, schema};

const DEFAULT_CREEP_TIME_S: f64 = 20.0;
/// An open bridge pulls one input to the excitation.
const OPEN_BRIDGE_OUTPUT: f64 = 0.5;

pub struct Gauge {
    truth: schema::Gauge,
    weights: schema::Weights,
    capacity_n: f64,
    open: bool,
    noise: Noise,
    placement: Noise,

    /// Whether it has been taken out of its mechanism to be calibrated.
    pub on_the_stand: bool,
    load: f64,
    /// The largest size of load since it was last at zero.
    peak: f64,
    /// What the guide's friction holds back.
    held: f64,
    changed_s: f64,
    creep_at_change: f64,
    swing: f64,
}

impl Gauge {
    pub fn new(truth: &Truth, index: usize, seed: u64) -> Self {
        let own = truth.gauges[index].clone();
        Self {
            weights: truth.weights.clone(),
            capacity_n: truth.rig.gauges[index].capacity_n,
            open: truth.faults.has(Fault::GaugeSaturated, index),
            noise: Noise::new(seed, Source::Converter, index, own.noise.si()),
            placement: Noise::new(seed, Source::Placement, index, truth.weights.placement.si()),
            truth: own,
            on_the_stand: false,
            load: 0.0,
            peak: 0.0,
            held: 0.0,
            changed_s: 0.0,
            creep_at_change: 0.0,
            swing: 0.0,
        }
    }

    /// The operator changes the weights.
    pub fn hang(&mut self, nominal_n: f64, now_ns: u64) {
        let (before, error) = (self.load, self.weights.error.si() + self.placement.draw());
        self.bear(nominal_n * (1.0 + error), now_ns);
        self.swing = self.weights.swing.si() * (self.load - before);
        self.on_the_stand = true;
    }

    /// The force on it changes, with no swing.
    pub fn bear(&mut self, force_n: f64, now_ns: u64) {
        let (now_s, load) = (now_ns as f64 * 1e-9, force_n / self.capacity_n);
        let (size, size_before) = (load.abs(), self.load.abs());
        if load * self.load <= 0.0 || size >= self.peak {
            (self.peak, self.held) = (size, 0.0);
        } else if size < size_before {
            // The way down is a lens between the peak and zero, widest in the middle.
            self.held = 4.0 * self.truth.hysteresis.si() * load * (1.0 - size / self.peak);
        } else if size > size_before {
            self.held *= (self.peak - size) / (self.peak - size_before);
        }
        self.creep_at_change = self.creep(now_s);
        self.swing = 0.0;
        (self.load, self.changed_s) = (load, now_s);
    }

    fn creep(&self, time_s: f64) -> f64 {
        let final_creep = self.truth.creep.si() * self.load;
        let constant_s = self.truth.creep_time.map_or(DEFAULT_CREEP_TIME_S, |time| time.si());
        let left = libm::exp((self.changed_s - time_s).min(0.0) / constant_s);
        final_creep + (self.creep_at_change - final_creep) * left
    }

    /// What a conversion at this time finds, in V/V.
    pub fn convert(&mut self, time_ns: u64) -> f64 {
        if self.open {
            return OPEN_BRIDGE_OUTPUT;
        }
        let time_s = time_ns as f64 * 1e-9;
        let since_s = (time_s - self.changed_s).max(0.0);
        let swing = self.swing
            * libm::exp(-since_s / self.weights.swing_time.si())
            * libm::cos(TAU * self.weights.swing_frequency.si() * since_s);
        let load = self.load + swing;
        let bow = 4.0 * self.truth.end_point_nonlinearity.si() * load * (1.0 - load.abs());
        let drift = self.truth.drift.si() * time_s;
        let share = load + bow + self.held + self.creep(time_s) + drift + self.noise.draw();
        (self.truth.zero.si() + self.truth.rated_output.si() * share)
            * (1.0 + self.truth.gain_error.si())
    }
}
