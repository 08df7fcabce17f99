//! A rough model of a winding, V = R·i + L·di/dt + K·ω, that tells a jam from a broken wire.

use twinbench_analysis::regression::regress;
use twinbench_files::rig::Rig;
use twinbench_protocol::{AxisSample, MotionSample};

/// The ticks in a stretch. They leave little of the current's noise and the encoder's steps.
pub const STRETCH_TICKS: usize = 12;
/// A current has swung back if it is this many deviations of its noise below zero.
const RINGING_SDS: f64 = 4.0;

/// One axis's means over some ticks.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub volts: f64,
    pub amps: f64,
    /// The standard deviation of `amps`.
    pub noise_a: f64,
    amps_per_s: f64,
    pub speed: f64,
    /// Whether the count stayed within one step.
    pub is_still: bool,
}

impl Stretch {
    /// From the first of these samples to the last. Each one's voltage lasts until the next.
    pub fn of(rig: &Rig, axis: usize, samples: &[&MotionSample]) -> Option<Self> {
        let [first, .., last] = samples else { return None };
        let ticks = (samples.len() - 1) as f64;
        let span_s = last.time_us.saturating_sub(first.time_us).max(1) as f64 / 1e6;
        let mean = |of: &dyn Fn(f32, &AxisSample, &AxisSample) -> f32| {
            let tick = |pair: &[&MotionSample]| {
                f64::from(of(pair[0].supply_v, &pair[0].axes[axis], &pair[1].axes[axis]))
            };
            samples.windows(2).map(tick).sum::<f64>() / ticks
        };
        let (from, to) = (&first.axes[axis], &last.axes[axis]);
        let counts = |sample: &AxisSample| sample.counts.wrapping_sub(from.counts);
        let full_duty = f32::from(AxisSample::FULL_DUTY);
        let steps_a2 = mean(&|_, now, next| (next.current_a - now.current_a).powi(2));
        Some(Self {
            volts: mean(&|supply_v, now, _| supply_v * f32::from(now.duty) / full_duty),
            amps: mean(&|_, now, next| (now.current_a + next.current_a) / 2.0),
            noise_a: (steps_a2 / 2.0 / ticks).sqrt(),
            amps_per_s: f64::from(to.current_a - from.current_a) / span_s,
            speed: f64::from(counts(to)) * rig.axes[axis].per_count / span_s,
            is_still: samples.iter().all(|sample| counts(&sample.axes[axis]).unsigned_abs() <= 1),
        })
    }
}

#[derive(Clone, Copy)]
pub struct Winding {
    pub resistance_ohm: f64,
    pub inductance_h: f64,
    pub volts_per_speed: f64,
    /// What the sensor reads with no current.
    pub zero_a: f64,
    pub ringing: Option<Ringing>,
}

/// A light rotor behind a slow winding overshoots the speed that its voltage gives.
#[derive(Clone, Copy)]
pub struct Ringing {
    /// As a share of the change in speed.
    pub overshoot: f64,
    pub period_ticks: u32,
}

impl Ringing {
    /// From the current after a step from rest. It swings back by the share by which the speed overshoots.
    pub fn of(amps: &[f64], noise_a: f64) -> Option<Self> {
        let (trough, lowest_a) = amps.iter().enumerate().min_by(|a, b| a.1.total_cmp(b.1))?;
        let (peak, highest_a) =
            amps[..trough].iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
        (*highest_a > 0.0 && -lowest_a > RINGING_SDS * noise_a).then(|| Self {
            overshoot: (amps[amps.len() - 1] - lowest_a) / highest_a,
            period_ticks: 2 * (trough - peak) as u32,
        })
    }
}

impl Winding {
    /// From a nudge's samples. `peak_ohm` is its voltage over its peak current, which is an upper bound.
    pub fn of_nudge(rig: &Rig, axis: usize, samples: &[&MotionSample], peak_ohm: f64) -> Self {
        let is_driven = |sample: &MotionSample| sample.axes[axis].duty != 0;
        let pulses = samples.chunk_by(|a, b| is_driven(a) == is_driven(b));
        let stretches: Vec<Stretch> = pulses
            .filter(|pulse| is_driven(pulse[0]))
            .flat_map(|pulse| pulse.windows(STRETCH_TICKS + 1).step_by(STRETCH_TICKS / 2))
            .filter_map(|run| Stretch::of(rig, axis, run))
            .collect();
        let row = |it: &Stretch| ([it.amps, it.amps_per_s, it.speed, 1.0], it.volts);
        let fitted = regress(&Vec::from_iter(stretches.iter().map(row)));
        let fitted = fitted.map(|terms| terms.map(|term| term.value().unwrap_or(f64::NAN)));
        match fitted {
            Ok([ohm, henry, volts_per_speed, rest_v]) if ohm > 0.0 && volts_per_speed > 0.0 => {
                Self {
                    resistance_ohm: ohm.min(peak_ohm),
                    inductance_h: henry.max(0.0),
                    volts_per_speed,
                    zero_a: -rest_v / ohm,
                    ringing: None,
                }
            }
            // A shaft that barely moved has no back-EMF to speak of.
            _ => Self::of_resistance(peak_ohm),
        }
    }

    pub fn of_resistance(resistance_ohm: f64) -> Self {
        Self { resistance_ohm, inductance_h: 0.0, volts_per_speed: 0.0, zero_a: 0.0, ringing: None }
    }

    /// The voltage that the current accounts for.
    pub fn drop_v(&self, stretch: &Stretch) -> f64 {
        self.resistance_ohm * (stretch.amps - self.zero_a) + self.inductance_h * stretch.amps_per_s
    }
}
