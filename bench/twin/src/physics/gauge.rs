//! A strain-gauge sensor under hanging weights. Loads are shares of its capacity.

use std::f64::consts::TAU;

use twinbench_files::quantity::{NonNegative, Signed};

use crate::faults::Kind;
use crate::noise::{Noise, Source};
use crate::schema;

const DEFAULT_CREEP_TIME_S: f64 = 20.0;
/// An open bridge pulls one input to the excitation.
const OPEN_BRIDGE_OUTPUT: f64 = 0.5;

/// The operator's mishap comes with this weight, counted from 1.
const MISHAP_AT: u32 = 3;
/// A weight that is let go carelessly swings by this share of the change.
const CARELESS_SWING: f64 = 0.2;

pub struct Gauge {
    /// The operator's mishaps to come, each with its size and the number of weights until then.
    mishaps: Vec<(Kind, f64, u32)>,
    swing_time_s: f64,
    /// What the zero had drifted less before a fault set in.
    drift_offset: f64,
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
    /// The share of the load that its mounting adds.
    off_axis: f64,
}

impl Gauge {
    pub fn new(
        own: &schema::Gauge,
        weights: &schema::Weights,
        capacity_n: f64,
        index: usize,
        seed: u64,
    ) -> Self {
        Self {
            weights: weights.clone(),
            capacity_n,
            open: false,
            mishaps: Vec::new(),
            swing_time_s: weights.swing_time.si(),
            drift_offset: 0.0,
            noise: Noise::new(seed, Source::Converter, index, own.noise.si()),
            placement: Noise::new(seed, Source::Placement, index, weights.placement.si()),
            truth: own.clone(),
            on_the_stand: false,
            load: 0.0,
            peak: 0.0,
            held: 0.0,
            changed_s: 0.0,
            creep_at_change: 0.0,
            swing: 0.0,
            off_axis: 0.0,
        }
    }

    pub fn spoil(&mut self, kind: Kind, size: f64, now_ns: u64) {
        let truth = &mut self.truth;
        match kind {
            Kind::GaugeSaturated => self.open = true,
            Kind::GaugeNonlinear => {
                let bow = truth.end_point_nonlinearity.si();
                truth.end_point_nonlinearity = Signed::new(bow + size.copysign(bow));
            }
            Kind::GaugeHysteresis => {
                truth.hysteresis = NonNegative::new(truth.hysteresis.si() + size)
            }
            Kind::GaugeCreep => truth.creep = Signed::new(truth.creep.si() + size),
            Kind::GaugeDrift => {
                truth.drift = Signed::new(truth.drift.si() + size);
                self.drift_offset -= size * now_ns as f64 * 1e-9;
            }
            Kind::GaugeNoisy => self.noise.widen(size),
            _ => self.mishaps.push((kind, size, MISHAP_AT)),
        }
    }

    /// The operator changes the weights.
    pub fn hang(&mut self, nominal_n: f64, now_ns: u64) {
        let (before, error) = (self.load, self.weights.error.si() + self.placement.draw());
        let (mut force_n, mut swing) = (nominal_n * (1.0 + error), self.weights.swing.si());
        self.swing_time_s = self.weights.swing_time.si();
        self.mishaps.iter_mut().for_each(|(.., until)| *until -= u32::from(nominal_n != 0.0));
        for (kind, size, _) in self.mishaps.extract_if(.., |(.., until)| *until == 0) {
            if kind == Kind::WrongWeight {
                force_n += (size * self.capacity_n).copysign(nominal_n);
            } else {
                (swing, self.swing_time_s) = (CARELESS_SWING, size);
            }
        }
        self.bear(force_n, now_ns);
        self.swing = swing * (self.load - before);
        self.on_the_stand = true;
    }

    /// The operator works a press, in which `reference` bears the same load.
    pub fn press_with(&mut self, reference: &mut Self, nominal_n: f64, now_ns: u64) {
        let miss = self.weights.press_miss.si() * (2.0 * self.placement.share() - 1.0);
        for gauge in [self, reference] {
            gauge.bear(nominal_n * (1.0 + miss), now_ns);
            gauge.on_the_stand = true;
        }
    }

    /// A load that is off its axis reads high on one side and low on the other.
    pub fn turn(&mut self, angle_rad: f64) {
        self.off_axis = self.truth.rotation_error.si() * libm::sin(angle_rad);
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

    pub fn force_n(&self) -> f64 {
        self.load * self.capacity_n
    }

    fn creep(&self, time_s: f64) -> f64 {
        let final_creep = self.truth.creep.si() * self.load;
        let constant_s = self.truth.creep_time.map_or(DEFAULT_CREEP_TIME_S, |time| time.si());
        let left = libm::exp((self.changed_s - time_s).min(0.0) / constant_s);
        final_creep + (self.creep_at_change - final_creep) * left
    }

    /// What a conversion finds, in V/V, that takes `span_ns` and is half done at `time_ns`.
    pub fn convert(&mut self, time_ns: u64, span_ns: u64) -> f64 {
        if self.open {
            return OPEN_BRIDGE_OUTPUT;
        }
        let time_s = time_ns as f64 * 1e-9;
        let since_s = (time_s - self.changed_s).max(0.0);
        let swing = self.swing
            * libm::exp(-since_s / self.swing_time_s)
            * libm::cos(TAU * self.weights.swing_frequency.si() * since_s);
        let load = (self.load + swing) * (1.0 + self.off_axis);
        let bow = 4.0 * self.truth.end_point_nonlinearity.si() * load * (1.0 - load.abs());
        let drift = self.truth.drift.si() * time_s + self.drift_offset;
        let share = load + bow + self.held + self.creep(time_s) + drift + self.noise.draw();
        let hum = self.truth.hum.map_or(0.0, |hum| mean_hum(hum, time_s, span_ns as f64 * 1e-9));
        (self.truth.zero.si() + self.truth.rated_output.si() * share + hum)
            * (1.0 + self.truth.gain_error.si())
    }
}

/// A conversion averages over its span, so one of whole periods, as at 10 Hz, has none of it.
fn mean_hum(hum: schema::Hum, middle_s: f64, span_s: f64) -> f64 {
    let rad_s = TAU * hum.frequency.si();
    let half_rad = rad_s * span_s / 2.0;
    hum.amplitude.si() * libm::sin(rad_s * middle_s) * libm::sin(half_rad) / half_rad
}
