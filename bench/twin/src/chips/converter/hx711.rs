//! The HX711, by its two pins.

use twinbench_protocol::converter;

use super::{Chip, OnPins};
use crate::faults::Kind;
use crate::noise::Noise;
use crate::physics::Gauge;

const POWER_DOWN_NS: u64 = 60_000;
/// The first conversion after waking takes this many periods.
const SETTLING_PERIODS: u64 = 4;
const DATA_PULSES: u32 = 24;
const PAUSE_NS: u64 = 130_000;
/// No pulse for this long means that a frame is over, and no further pulse will choose a gain.
const FRAME_GAP_NS: u64 = 1_000_000;

pub struct Hx711 {
    period_ns: u64,
    /// The gain of the channel that the bridge is wired to: 32 is channel B.
    wired_gain: u8,
    is_stuck_low: bool,
    /// The share of the reads in which the controller is held up with SCK high.
    paused_share: f64,
    chance: Noise,
    high_since_ns: Option<u64>,
    last_pulse_ns: u64,
    next_conversion_ns: u64,
    /// The conversion that waits to be read, or is being read.
    code: Option<i32>,
    pulses: u32,
    gain: u8,
}

impl Hx711 {
    pub fn new(config: converter::Hx711, chance: Noise) -> Self {
        let period_ns = 1_000_000_000 / u64::from(config.rate_sps);
        Self {
            period_ns,
            wired_gain: config.gain,
            is_stuck_low: false,
            paused_share: 0.0,
            chance,
            high_since_ns: None,
            last_pulse_ns: 0,
            next_conversion_ns: SETTLING_PERIODS * period_ns,
            code: None,
            pulses: 0,
            gain: 128,
        }
    }

    fn is_powered_down(&self, now_ns: u64) -> bool {
        self.high_since_ns.is_some_and(|since_ns| now_ns - since_ns > POWER_DOWN_NS)
    }

    fn convert_if_due(&mut self, now_ns: u64, gauge: &mut Gauge) {
        let mid_frame = (1..=DATA_PULSES).contains(&self.pulses);
        if now_ns < self.next_conversion_ns || mid_frame {
            return;
        }
        let ended_ns = now_ns - (now_ns - self.next_conversion_ns) % self.period_ns;
        self.next_conversion_ns = ended_ns + self.period_ns;
        self.gain = match std::mem::take(&mut self.pulses) {
            0 => self.gain,
            26 => 32,
            27 => 64,
            _ => 128,
        };
        let on_wired_channel = (self.gain == 32) == (self.wired_gain == 32);
        let output = if on_wired_channel {
            gauge.convert(ended_ns - self.period_ns / 2, self.period_ns)
        } else {
            0.0
        };
        let code = (output * f64::from(self.gain) * f64::from(1 << 24)).round() as i32;
        self.code = Some(code.clamp(-0x80_0000, 0x7F_FFFF));
    }
}

impl Chip for Hx711 {
    fn finish_if_due(&mut self, now_ns: u64, gauge: &mut Gauge) {
        if !self.is_powered_down(now_ns) && now_ns - self.last_pulse_ns > FRAME_GAP_NS {
            self.convert_if_due(now_ns, gauge);
        }
    }

    fn faults(&self) -> &'static [Kind] {
        &[Kind::GaugeAbsent, Kind::GaugeStuckLow, Kind::GaugeSlowClock, Kind::GaugeFastOscillator]
    }

    fn suffer(&mut self, fault: Kind, size: f64) {
        match fault {
            Kind::GaugeStuckLow => self.is_stuck_low = true,
            Kind::GaugeSlowClock => self.paused_share = size,
            Kind::GaugeFastOscillator => {
                self.period_ns = (self.period_ns as f64 / (1.0 + size)) as u64
            }
            _ => {}
        }
    }
}

impl OnPins for Hx711 {
    fn set_clock(&mut self, high: bool, now_ns: u64) -> u64 {
        if high && self.high_since_ns.is_none() {
            self.high_since_ns = Some(now_ns);
            self.last_pulse_ns = now_ns;
            self.pulses = self.pulses.saturating_add(self.code.is_some().into());
        } else if !high {
            if self.is_powered_down(now_ns) {
                (self.code, self.pulses, self.gain) = (None, 0, 128);
                self.next_conversion_ns = now_ns + SETTLING_PERIODS * self.period_ns;
            }
            self.high_since_ns = None;
        }
        let is_paused = high
            && self.paused_share > 0.0
            && self.chance.share() < self.paused_share / f64::from(DATA_PULSES + 1);
        if is_paused { PAUSE_NS } else { 0 }
    }

    fn data_is_high(&mut self, now_ns: u64, gauge: &mut Gauge) -> bool {
        if self.is_stuck_low || self.is_powered_down(now_ns) {
            return !self.is_stuck_low;
        }
        self.convert_if_due(now_ns, gauge);
        match (self.code, self.pulses) {
            (Some(_), 0) => false,
            (Some(code), 1..=DATA_PULSES) => code >> (DATA_PULSES - self.pulses) & 1 == 1,
            _ => true,
        }
    }
}
