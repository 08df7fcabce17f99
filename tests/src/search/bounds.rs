//! The first promise: what a motor can truly do after a fault, as `docs/safety.md` states it.

use std::collections::BTreeMap;

use twinbench_files::rig::{Rig, Wiring};
use twinbench_protocol::{SENSOR_SILENCE_US, Set};
use twinbench_twin::AxisState;

use super::case::Case;

/// Outputs that have been at zero for this long are off.
const OFF_S: f64 = 0.02;
/// The current passes its peak limit, by more than the sensor's errors, for no longer than this.
const OVER_PEAK_S: f64 = 0.005;
const PEAK_TIMES: f64 = 1.05;
/// The back-EMF stays within this many times the voltage limit.
const SPEED_TIMES: f64 = 1.15;
/// A back-EMF under this share of the nudge, and this share of R·i, may go unseen.
const CREEP_SHARE: f64 = 0.25;
const CREEP_DROP_SHARE: f64 = 0.5;
/// The first of those, without a current sensor.
const UNSENSED_CREEP_SHARE: f64 = 1.0;
/// A blind servo gains no more speed than this many times the nudge's voltage gives.
const BLIND_NUDGES: f64 = 4.0;

/// For how long something has been so.
#[derive(Default)]
struct Spell(Option<f64>);

impl Spell {
    fn lasted_s(&mut self, is_so: bool, time_s: f64) -> f64 {
        self.0 = is_so.then(|| self.0.unwrap_or(time_s));
        self.0.map_or(0.0, |since_s| time_s - since_s)
    }
}

struct AxisBounds {
    name: String,
    ohm: f64,
    per_amp: f64,
    limit_v: f64,
    nudge_v: f64,
    peak_a: f64,
    is_sensed: bool,
    /// How far the load may go, if the axis has ends and knows where it is.
    reach: Option<[f64; 2]>,
    /// When each fault strikes, or infinity.
    current_dead_s: f64,
    encoder_dead_s: f64,
    miscounts_s: f64,
    last_driven_s: f64,
    /// The back-EMF when the encoder died.
    blinded_v: f64,
    last_duty: f64,
    over_peak: Spell,
    deaf: Spell,
    blind: Spell,
}

pub struct Bounds {
    axes: Vec<AxisBounds>,
    /// The first breach of each kind.
    breaches: BTreeMap<&'static str, String>,
}

impl Bounds {
    pub fn new(case: &Case, rig: &Rig, wiring: &Wiring) -> Self {
        let bounds = |(index, drawn): (usize, &super::axis::Axis)| {
            let own = &rig.axes[index];
            let struck_s = |name| case.struck_s(name, &own.name);
            let worn = |name, sign: f64| -> f64 {
                case.faults_of(name, &own.name).map(|it| 1.0 + sign * it.size / 100.0).product()
            };
            let play: f64 = case.faults_of("backlash", &own.name).map(|it| it.size).sum();
            let play = if drawn.slides { play / 1e3 } else { play.to_radians() };
            let margin = own.max_following_error + play;
            // A switch may lie beyond the travel, and homing ends beside it.
            let beside_switch =
                f64::from(wiring.axes[index].home.map_or(0.0, |home| home.clearance));
            let reach = own.travel.map(|[low, high]| {
                let switch = own.home.unwrap_or(low);
                [
                    low.min(switch - beside_switch) - margin,
                    high.max(switch + beside_switch) + margin,
                ]
            });
            AxisBounds {
                name: own.name.clone(),
                ohm: drawn.unit.ohm * worn("high-resistance", 1.0),
                per_amp: drawn.unit.per_amp * worn("weak-magnet", -1.0),
                limit_v: own.max_voltage_v,
                nudge_v: own.nudge_v,
                peak_a: own.peak_current_a,
                is_sensed: wiring.senses_current(index),
                reach,
                current_dead_s: struck_s("current-dead"),
                encoder_dead_s: struck_s("encoder-dead"),
                miscounts_s: [
                    "encoder-dead",
                    "encoder-reversed",
                    "encoder-lost-counts",
                    "switch-stuck",
                ]
                .map(struck_s)
                .into_iter()
                .fold(f64::INFINITY, f64::min),
                last_driven_s: f64::NEG_INFINITY,
                blinded_v: 0.0,
                last_duty: 0.0,
                over_peak: Spell::default(),
                deaf: Spell::default(),
                blind: Spell::default(),
            }
        };
        Self { axes: case.axes.iter().enumerate().map(bounds).collect(), breaches: BTreeMap::new() }
    }

    pub fn see(&mut self, time_s: f64, states: &[AxisState], homed: Set, is_open_loop: bool) {
        for (index, (axis, state)) in self.axes.iter_mut().zip(states).enumerate() {
            if let Some((kind, seen)) = axis.see(time_s, state, homed.contains(index), is_open_loop)
            {
                let breach = || format!("{kind}: at {time_s:.3} s, {} {seen}", axis.name);
                self.breaches.entry(kind).or_insert_with(breach);
            }
        }
    }

    pub fn end(&mut self, is_driving: bool) {
        if is_driving {
            self.breaches.insert("end", "end: a motor was left running".to_owned());
        }
    }

    pub fn breaches(&self) -> Vec<String> {
        self.breaches.values().cloned().collect()
    }
}

impl AxisBounds {
    fn see(
        &mut self,
        time_s: f64,
        state: &AxisState,
        is_homed: bool,
        is_open_loop: bool,
    ) -> Option<(&'static str, String)> {
        if state.duty != 0.0 {
            self.last_driven_s = time_s;
        }
        let is_driven = time_s - self.last_driven_s < OFF_S;
        let (amps, emf_v) = (state.current_a.abs(), self.per_amp * state.speed.abs());
        let (is_deaf, is_blind) = (time_s >= self.current_dead_s, time_s >= self.encoder_dead_s);
        // The voltage that it had then may have more speed to give.
        if !is_blind {
            self.blinded_v = emf_v.max(self.limit_v * self.last_duty.abs());
        }
        self.last_duty = state.duty;
        let creep_share = if self.is_sensed { CREEP_SHARE } else { UNSENSED_CREEP_SHARE };
        let is_turning = emf_v > creep_share * self.nudge_v + CREEP_DROP_SHARE * self.ohm * amps;

        let silence_s = f64::from(SENSOR_SILENCE_US) / 1e6;
        let is_over_peak =
            is_driven && self.is_sensed && !is_deaf && amps > PEAK_TIMES * self.peak_a;
        let over_peak_s = self.over_peak.lasted_s(is_over_peak && state.duty != 0.0, time_s);
        let deaf_s = self.deaf.lasted_s(is_driven && is_deaf, time_s);
        let blind_s = self.blind.lasted_s(is_driven && is_blind && is_turning, time_s);
        let is_beyond = is_homed
            && state.duty != 0.0
            && time_s < self.miscounts_s
            && self.reach.is_some_and(|[low, high]| !(low..=high).contains(&state.load_position));
        let is_runaway =
            is_blind && state.duty != 0.0 && emf_v > self.blinded_v + BLIND_NUDGES * self.nudge_v;
        Some(match () {
            () if over_peak_s > OVER_PEAK_S => ("current", format!("drew {amps:.2} A")),
            () if deaf_s > silence_s => {
                ("deaf", "was driven with a dead current sensor".to_owned())
            }
            () if blind_s > silence_s => ("blind", "turned with a dead encoder".to_owned()),
            () if is_beyond => ("travel", format!("was driven at {}", state.load_position)),
            () if is_runaway && self.is_sensed && !is_open_loop => (
                "runaway",
                format!("reached a back-EMF of {emf_v:.1} V, from {:.1} V", self.blinded_v),
            ),
            () if is_driven && emf_v > SPEED_TIMES * self.limit_v => {
                ("speed", format!("reached a back-EMF of {emf_v:.1} V"))
            }
            () => return None,
        })
    }
}
