//! Seeded noise, comparisons, and a motor that is richer than the fitted model.

#![allow(dead_code, reason = "each test program uses its own part")]

use std::f64::consts::TAU;

use twinbench_analysis::Estimate;
use twinbench_analysis::motor::{Input, Motion, Recording};

pub struct Random(fastrand::Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.0.f64()
    }

    pub fn normal(&mut self) -> f64 {
        (-2.0 * libm::log(1.0 - self.0.f64())).sqrt() * libm::cos(TAU * self.0.f64())
    }
}

#[track_caller]
pub fn value(estimate: &Estimate) -> f64 {
    estimate.value().unwrap_or_else(|| panic!("undetermined: {:?}", estimate.note()))
}

#[track_caller]
pub fn assert_near(estimate: &Estimate, expected: f64, margin: f64) {
    let found = value(estimate);
    assert!((found - expected).abs() <= margin, "{found} is not {expected} ± {margin}");
}

#[track_caller]
pub fn assert_within(estimate: &Estimate, expected: f64, fraction: f64) {
    assert_near(estimate, expected, fraction * expected.abs());
}

/// How often the 95 % intervals of named quantities held the truth.
#[derive(Default)]
pub struct Coverage(std::collections::BTreeMap<&'static str, (u32, u32)>);

impl Coverage {
    #[track_caller]
    pub fn count(&mut self, name: &'static str, estimate: &Estimate, truth: f64) {
        let held = (value(estimate) - truth).abs() <= estimate.half_width_95().unwrap();
        let (hits, trials) = self.0.entry(name).or_default();
        (*hits, *trials) = (*hits + u32::from(held), *trials + 1);
    }

    #[track_caller]
    pub fn assert_between(&self, low: f64, high: f64) {
        let rate = |&(hits, trials): &(u32, u32)| f64::from(hits) / f64::from(trials);
        let rates: Vec<_> = self.0.iter().map(|(name, counts)| (name, rate(counts))).collect();
        assert!(rates.iter().all(|(_, rate)| (low..=high).contains(rate)), "{rates:.3?}");
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Motor {
    pub r: f64,
    pub l: f64,
    pub k: f64,
    pub j: f64,
    pub b: f64,
    pub tc: f64,
    pub stiction: f64,
    pub delay_s: f64,
    pub gravity: [f64; 2],
}

/// Joint 1 of the motor stand.
pub const JOINT: Motor = Motor {
    r: 2.24725,
    l: 2.5e-3,
    k: 3.37849,
    j: 0.15,
    b: 0.18831,
    tc: 0.38822,
    stiction: 1.2,
    delay_s: 1e-4,
    gravity: [0.0; 2],
};

#[derive(Debug, Clone, Default)]
pub struct Log {
    pub time_s: Vec<f64>,
    pub volts: Vec<f64>,
    pub amps: Vec<f64>,
    pub speed: Vec<f64>,
    pub angle: Vec<f64>,
}

pub fn even_times(rows: usize, step_s: f64) -> Vec<f64> {
    (0..rows).map(|row| row as f64 * step_s).collect()
}

impl Motor {
    /// Integrates by the midpoint rule. `control` maps time, angle and speed to a voltage.
    pub fn run(&self, time_s: &[f64], mut control: impl FnMut(f64, f64, f64) -> f64) -> Log {
        let mut log = Log { time_s: time_s.to_vec(), ..Log::default() };
        let (mut state, mut volts, mut applied) = ([0.0; 3], 0.0, 0);
        for (row, &now_s) in time_s.iter().enumerate() {
            log.volts.push(control(now_s, state[2], state[1]));
            log.amps.push(state[0]);
            log.speed.push(state[1]);
            log.angle.push(state[2]);
            let Some(&end_s) = time_s.get(row + 1) else { break };
            let mut reached_s = now_s;
            while applied <= row && time_s[applied] + self.delay_s < end_s {
                self.advance(&mut state, volts, time_s[applied] + self.delay_s - reached_s);
                (reached_s, volts) = (time_s[applied] + self.delay_s, log.volts[applied]);
                applied += 1;
            }
            self.advance(&mut state, volts, end_s - reached_s);
        }
        log
    }

    fn advance(&self, state: &mut [f64; 3], volts: f64, span_s: f64) {
        let steps = (span_s / 2e-5).ceil().max(1.0);
        let h = span_s / steps;
        let (sin, cos) = libm::sincos(state[2] + 0.5 * span_s * state[1]);
        let load = self.gravity[0] * cos + self.gravity[1] * sin;
        for _ in 0..steps as usize {
            let [i, w, angle] = *state;
            let middle_i = i + 0.5 * h * (volts - self.r * i - self.k * w) / self.l;
            let drive = self.k * middle_i - load;
            let held = drive.abs() <= self.stiction * self.tc;
            let stuck = w == 0.0 && held;
            let direction = if w == 0.0 { drive.signum() } else { w.signum() };
            let push = |w: f64| {
                if stuck { 0.0 } else { (drive - self.b * w - self.tc * direction) / self.j }
            };
            let middle_w = w + 0.5 * h * push(w);
            let next_w = w + h * push(middle_w);
            *state = [
                i + h * (volts - self.r * middle_i - self.k * middle_w) / self.l,
                if next_w * direction < 0.0 && held { 0.0 } else { next_w },
                angle + h * middle_w,
            ];
        }
    }

    /// The published protocol: 0.1 s at rest, then a step.
    pub fn step(&self, volts: f64, rows: usize) -> Log {
        self.run(&even_times(rows, 1e-3), |t, _, _| if t > 0.0995 { volts } else { 0.0 })
    }
}

impl Log {
    /// As the bench's sensors would log it.
    pub fn measured(&self, random: &mut Random) -> Self {
        let count = TAU / 30_000.0;
        let phase = random.between(0.0, 1.0);
        let amps = |i: &f64| ((i + 0.03 + 0.02 * random.normal()) / 0.012).round() * 0.012;
        Self {
            amps: self.amps.iter().map(amps).collect(),
            angle: self.angle.iter().map(|x| (x / count + phase).floor() * count).collect(),
            speed: self.speed.iter().map(|w| w + 0.02 * random.normal()).collect(),
            ..self.clone()
        }
    }

    pub fn by_position(&self) -> Recording<'_> {
        Recording::new(&self.time_s, Input::Voltage(&self.volts), Motion::Position(&self.angle))
            .with_current(&self.amps)
    }

    pub fn by_speed(&self) -> Recording<'_> {
        self.without_current().with_current(&self.amps)
    }

    pub fn without_current(&self) -> Recording<'_> {
        Recording::new(&self.time_s, Input::Voltage(&self.volts), Motion::Speed(&self.speed))
    }
}
