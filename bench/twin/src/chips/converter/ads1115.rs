//! The ADS1115, by its registers, behind an amplifier. The comparator is not modelled, since
//! no rig file wires its pin.

use twinbench_files::rig;
use twinbench_protocol::config::{ADS1115_RANGES_V, ADS1115_RATES_SPS};
use twinbench_protocol::converter;

use super::{Chip, OnI2c};
use crate::faults::Kind;
use crate::physics::Gauge;

const CONVERSION: usize = 0;
const CONFIG: usize = 1;
const RESET_VALUES: [u16; 4] = [0, 0x0583, 0x8000, 0x7FFF];
const START_OR_IDLE: u16 = 0x8000;
const SINGLE_SHOT: u16 = 0x0100;
const WAKE_UP_NS: u64 = 20_000;

pub struct Ads1115 {
    wired_mux: u8,
    /// A conversion takes this many times its nominal period.
    slowness: f64,
    /// Volts at the input for 1 V/V at the bridge.
    volts_per_output: f64,
    /// The register that reads and writes go to.
    pointer: u8,
    /// The register's value on its way in or out.
    word: [u8; 2],
    registers: [u16; 4],
    /// When the running conversion ends, and the settings that it started with.
    converting: Option<(u64, u16)>,
}

fn period_ns(config: u16) -> u64 {
    1_000_000_000 / u64::from(ADS1115_RATES_SPS[usize::from(config >> 5 & 7)])
}

impl Ads1115 {
    pub fn new(config: converter::Ads1115, gauge: &rig::Gauge) -> Self {
        let volts_per_count = ADS1115_RANGES_V[usize::from(config.pga)] / 32768.0;
        Self {
            wired_mux: config.mux,
            slowness: 1.0,
            volts_per_output: volts_per_count / gauge.output_per_count,
            pointer: 0,
            word: [0; 2],
            registers: RESET_VALUES,
            converting: None,
        }
    }

    fn reset(&mut self) {
        self.pointer = 0;
        self.registers = RESET_VALUES;
        self.converting = None;
    }

    fn conversion_ns(&self, config: u16) -> u64 {
        (self.slowness * period_ns(config) as f64) as u64
    }

    fn write(&mut self, value: u16, now_ns: u64, gauge: &mut Gauge) {
        self.finish_if_due(now_ns, gauge);
        match usize::from(self.pointer & 3) {
            CONVERSION => {}
            CONFIG => {
                self.registers[CONFIG] = value & !START_OR_IDLE;
                let starts = value & START_OR_IDLE != 0 || value & SINGLE_SHOT == 0;
                if starts && self.converting.is_none() {
                    let takes_ns = self.conversion_ns(value);
                    self.converting = Some((now_ns + WAKE_UP_NS + takes_ns, value));
                }
            }
            threshold => self.registers[threshold] = value,
        }
    }

    fn read(&mut self, now_ns: u64, gauge: &mut Gauge) -> u16 {
        self.finish_if_due(now_ns, gauge);
        let register = usize::from(self.pointer & 3);
        let idle = register == CONFIG && self.converting.is_none();
        self.registers[register] | if idle { START_OR_IDLE } else { 0 }
    }
}

impl Chip for Ads1115 {
    fn finish_if_due(&mut self, now_ns: u64, gauge: &mut Gauge) {
        let Some((mut end_ns, mut config)) =
            self.converting.take_if(|(end_ns, _)| *end_ns <= now_ns)
        else {
            return;
        };
        let newest = self.registers[CONFIG];
        if newest & SINGLE_SHOT == 0 {
            // Only the conversion that was under way keeps the old settings.
            let takes_ns = self.conversion_ns(newest);
            let later_ones = (now_ns - end_ns) / takes_ns;
            if later_ones > 0 {
                end_ns += later_ones * takes_ns;
                config = newest;
            }
            self.converting = Some((end_ns + takes_ns, newest));
        }
        let wired = config >> 12 & 7 == u16::from(self.wired_mux);
        let output = if wired {
            gauge.convert(end_ns - period_ns(config) / 2, period_ns(config))
        } else {
            0.0
        };
        let range_v = ADS1115_RANGES_V[usize::from(config >> 9 & 7).min(5)];
        // The cast clips at the rails, as the chip does.
        let code = (output * self.volts_per_output / range_v * 32768.0).round() as i16;
        self.registers[CONVERSION] = code.cast_unsigned();
    }

    fn faults(&self) -> &'static [Kind] {
        &[Kind::AdcAbsent, Kind::AdcSlow, Kind::AdcReset]
    }

    fn suffer(&mut self, fault: Kind, size: f64) {
        match fault {
            Kind::AdcSlow => self.slowness = 1.0 + size,
            Kind::AdcReset => self.reset(),
            _ => {}
        }
    }
}

impl OnI2c for Ads1115 {
    fn receive(&mut self, place: usize, byte: u8, now_ns: u64, gauge: &mut Gauge) {
        match place {
            0 => self.pointer = byte,
            1 => self.word[0] = byte,
            2 => self.write(u16::from_be_bytes([self.word[0], byte]), now_ns, gauge),
            _ => {}
        }
    }

    fn send(&mut self, place: usize, now_ns: u64, gauge: &mut Gauge) -> u8 {
        if place == 0 {
            self.word = self.read(now_ns, gauge).to_be_bytes();
        }
        // Beyond the register, the line is left to its pull-up.
        self.word.get(place).copied().unwrap_or(0xFF)
    }

    fn hear_general_call(&mut self, resets: bool) -> bool {
        if resets {
            self.reset();
        }
        true
    }
}
