//! The ADS1220, by its commands, with the bridge on AIN1 and AIN2, and its excitation on REFP1 and
//! REFN1. The temperature sensor, the current sources and the duty-cycle mode are not modelled.

use super::cadence::Cadence;
use super::{Chip, OnSpi};
use crate::faults::Kind;
use crate::physics::Gauge;

const RATES_SPS: [f64; 8] = [20.0, 45.0, 90.0, 175.0, 330.0, 600.0, 1000.0, 1000.0];
const TURBO: u8 = 0b10;
const CONTINUOUS: u8 = 0x04;
const AIN1_LESS_AIN2: u8 = 0b0011;
const REFP1_AND_REFN1: u8 = 0b10;

/// What the bytes after a command are.
#[derive(Clone, Copy, Default)]
enum Expecting {
    #[default]
    Command,
    Code {
        next: usize,
    },
    Registers {
        next: usize,
        left: u8,
        are_written: bool,
    },
}

#[derive(Default)]
pub struct Ads1220 {
    registers: [u8; 4],
    expecting: Expecting,
    code: [u8; 3],
    has_new_code: bool,
    cadence: Cadence,
}

impl Ads1220 {
    fn reset(&mut self) {
        (self.registers, self.code, self.has_new_code) = ([0; 4], [0; 3], false);
        self.cadence.stop();
    }

    fn obey(&mut self, command: u8, now_ns: u64) -> Expecting {
        match command {
            0x02..=0x03 => self.cadence.stop(),
            0x06..=0x07 => self.reset(),
            0x08..=0x09 => {
                let speed = if self.registers[1] >> 3 & 3 == TURBO { 2.0 } else { 1.0 };
                self.has_new_code = false;
                self.cadence.start(speed * RATES_SPS[usize::from(self.registers[1] >> 5)], now_ns);
            }
            0x10..=0x1F => {
                self.has_new_code = false;
                return Expecting::Code { next: 0 };
            }
            0x20..=0x2F | 0x40..=0x4F => {
                let (next, left) = (usize::from(command >> 2 & 3), command & 3);
                return Expecting::Registers { next, left, are_written: command >= 0x40 };
            }
            _ => {}
        }
        Expecting::Command
    }
}

impl Chip for Ads1220 {
    fn finish_if_due(&mut self, now_ns: u64, gauge: &mut Gauge) {
        let sees_bridge =
            self.registers[0] >> 4 == AIN1_LESS_AIN2 && self.registers[2] >> 6 == REFP1_AND_REFN1;
        let gain = if sees_bridge { f64::from(1 << (self.registers[0] >> 1 & 7)) } else { 0.0 };
        // A code that is being read out is not overwritten.
        let is_free = !matches!(self.expecting, Expecting::Code { .. });
        if let Some(code) = is_free.then(|| self.cadence.take(now_ns, gauge, gain)).flatten() {
            (self.code, self.has_new_code) = (code, true);
            if self.registers[1] & CONTINUOUS == 0 {
                self.cadence.stop();
            }
        }
    }

    fn faults(&self) -> &'static [Kind] {
        &[Kind::AdcAbsent, Kind::AdcSlow, Kind::AdcReset]
    }

    fn suffer(&mut self, fault: Kind, size: f64) {
        match fault {
            Kind::AdcSlow => self.cadence.slow_down(size),
            Kind::AdcReset => self.reset(),
            _ => {}
        }
    }
}

impl OnSpi for Ads1220 {
    fn exchange(&mut self, place: usize, byte: u8, now_ns: u64, gauge: &mut Gauge) -> u8 {
        if place == 0 {
            self.expecting = Expecting::Command;
            self.finish_if_due(now_ns, gauge);
        }
        let answer;
        (answer, self.expecting) = match self.expecting {
            // Until it is told otherwise, it shifts out its last code.
            Expecting::Command => {
                (self.code.get(place).copied().unwrap_or(0), self.obey(byte, now_ns))
            }
            Expecting::Code { next: 2 } => (self.code[2], Expecting::Command),
            Expecting::Code { next } => (self.code[next], Expecting::Code { next: next + 1 }),
            Expecting::Registers { next, left, are_written } => {
                let register = &mut self.registers[next % 4];
                let value = if are_written { std::mem::replace(register, byte) } else { *register };
                let more = left.checked_sub(1).map(|left| Expecting::Registers {
                    next: next + 1,
                    left,
                    are_written,
                });
                (value, more.unwrap_or_default())
            }
        };
        answer
    }

    fn is_ready(&mut self, now_ns: u64, gauge: &mut Gauge) -> bool {
        self.finish_if_due(now_ns, gauge);
        self.has_new_code
    }
}
