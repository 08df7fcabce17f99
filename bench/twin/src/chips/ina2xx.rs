//! The INA226 and INA219, by their registers. They convert shunt and bus in turn, without pause.

use std::collections::VecDeque;

use twinbench_protocol::config::MonitorChip;

/// The INA226's conversion times, by their code in the configuration.
const INA226_TIMES_US: [u64; 8] = [140, 204, 332, 588, 1100, 2116, 4156, 8244];
/// The INA219's at 12 bits.
const INA219_TIME_US: u64 = 532;
/// Enough for the last whole conversion at the reset settings.
const MEMORY_NS: u64 = 4_000_000;
/// Points at which the current is averaged over a conversion.
const POINTS: u64 = 4;

pub struct Ina2xx {
    chip: MonitorChip,
    shunt_ohm: f64,
    config: u16,
    configured_ns: u64,
    /// The current at the last few steps of the physics.
    history: VecDeque<(u64, f64)>,
}

impl Ina2xx {
    pub fn new(chip: MonitorChip, shunt_ohm: f64) -> Self {
        let config = if chip == MonitorChip::Ina219 { 0x399F } else { 0x4127 };
        Self { chip, shunt_ohm, config, configured_ns: 0, history: VecDeque::from([(0, 0.0)]) }
    }

    pub fn feel(&mut self, time_ns: u64, current_a: f64) {
        self.history.pop_front_if(|(then_ns, _)| *then_ns + MEMORY_NS < time_ns);
        self.history.push_back((time_ns, current_a));
    }

    pub fn config(&self) -> u16 {
        self.config
    }

    pub fn configure(&mut self, config: u16, now_ns: u64) {
        (self.config, self.configured_ns) = (config, now_ns);
    }

    /// The mean current over the last shunt conversion that has ended.
    pub fn converted_a(&self) -> f64 {
        let [shunt_ns, bus_ns] = match self.chip {
            MonitorChip::Ina219 => [INA219_TIME_US; 2],
            _ => [3, 6].map(|shift| INA226_TIMES_US[usize::from(self.config >> shift & 7)]),
        }
        .map(|us| us * 1000);
        let now_ns = self.history.back().map_or(0, |(time_ns, _)| *time_ns);
        let since_end_ns =
            now_ns.saturating_sub(self.configured_ns + shunt_ns) % (shunt_ns + bus_ns);
        let back_ns = |point| since_end_ns + shunt_ns * (2 * point + 1) / (2 * POINTS);
        let at = |point| self.current_at(now_ns.saturating_sub(back_ns(point)));
        (0..POINTS).map(at).sum::<f64>() / POINTS as f64
    }

    fn current_at(&self, time_ns: u64) -> f64 {
        let next = self.history.partition_point(|(then_ns, _)| *then_ns <= time_ns);
        let (from_ns, from_a) = self.history[next.saturating_sub(1)];
        match self.history.get(next).filter(|_| next > 0) {
            Some((to_ns, to_a)) => {
                from_a + (to_a - from_a) * (time_ns - from_ns) as f64 / (to_ns - from_ns) as f64
            }
            None => from_a,
        }
    }

    pub fn shunt_register(&self, current_a: f64) -> u16 {
        let volts = current_a * self.shunt_ohm;
        let steps = match self.chip {
            MonitorChip::Ina219 => (volts / 10e-6).clamp(-32_000.0, 32_000.0),
            _ => volts / 2.5e-6,
        };
        (steps.round() as i16).cast_unsigned()
    }

    pub fn bus_register(&self, volts: f64) -> u16 {
        match self.chip {
            MonitorChip::Ina219 => ((volts / 4e-3).round() as u16).min(0x1FFF) << 3,
            _ => ((volts / 1.25e-3).round() as u16).min(0x7FFF),
        }
    }
}
