//! The ADS1115, by its registers, behind an amplifier. Only single-shot conversions are modelled.

use twinbench_protocol::config::{ADS1115_RANGES_V, ADS1115_RATES_SPS};

use crate::physics::Gauge;

const CONVERSION: usize = 0;
const CONFIG: usize = 1;
const RESET_VALUES: [u16; 4] = [0, 0x0583, 0x8000, 0x7FFF];
const START_OR_IDLE: u16 = 0x8000;
const WAKE_UP_NS: u64 = 20_000;

pub struct Ads1115 {
    wired_mux: u8,
    /// A conversion takes this many times its nominal period.
    pub slowness: f64,
    /// Volts at the input for 1 V/V at the bridge.
    volts_per_output: f64,
    registers: [u16; 4],
    /// When the running conversion ends, and the settings that it started with.
    converting: Option<(u64, u16)>,
}

fn period_ns(config: u16) -> u64 {
    1_000_000_000 / u64::from(ADS1115_RATES_SPS[usize::from(config >> 5 & 7)])
}

impl Ads1115 {
    pub fn new(wired_mux: u8, volts_per_output: f64) -> Self {
        Self {
            wired_mux,
            slowness: 1.0,
            volts_per_output,
            registers: RESET_VALUES,
            converting: None,
        }
    }

    pub fn reset(&mut self) {
        (self.registers, self.converting) = (RESET_VALUES, None);
    }

    fn finish_if_due(&mut self, now_ns: u64, gauge: &mut Gauge) {
        let Some((end_ns, config)) = self.converting.take_if(|(end_ns, _)| *end_ns <= now_ns)
        else {
            return;
        };
        let wired = config >> 12 & 7 == u16::from(self.wired_mux);
        let output = if wired { gauge.convert(end_ns - period_ns(config) / 2) } else { 0.0 };
        let range_v = ADS1115_RANGES_V[usize::from(config >> 9 & 7).min(5)];
        // The cast clips at the rails, as the chip does.
        let code = (output * self.volts_per_output / range_v * 32768.0).round() as i16;
        self.registers[CONVERSION] = code.cast_unsigned();
    }

    pub fn write(&mut self, register: u8, value: u16, now_ns: u64, gauge: &mut Gauge) {
        self.finish_if_due(now_ns, gauge);
        match usize::from(register & 3) {
            CONVERSION => {}
            CONFIG => {
                self.registers[CONFIG] = value & !START_OR_IDLE;
                if value & START_OR_IDLE != 0 && self.converting.is_none() {
                    let takes_ns = (self.slowness * period_ns(value) as f64) as u64;
                    self.converting = Some((now_ns + WAKE_UP_NS + takes_ns, value));
                }
            }
            threshold => self.registers[threshold] = value,
        }
    }

    pub fn read(&mut self, register: u8, now_ns: u64, gauge: &mut Gauge) -> u16 {
        self.finish_if_due(now_ns, gauge);
        let register = usize::from(register & 3);
        let idle = register == CONFIG && self.converting.is_none();
        self.registers[register] | if idle { START_OR_IDLE } else { 0 }
    }
}
