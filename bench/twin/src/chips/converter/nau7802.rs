//! The NAU7802, by its registers, with the bridge on channel 1 and fed by the chip's regulator.
//! A calibration takes its time and changes nothing, since the model has no offset of its own.

use super::cadence::Cadence;
use super::{Chip, OnI2c};
use crate::faults::Kind;
use crate::physics::Gauge;

const PU_CTRL: usize = 0x00;
const CTRL1: usize = 0x01;
const CTRL2: usize = 0x02;
const RESULT: std::ops::Range<usize> = 0x12..0x15;
const REVISION: usize = 0x1F;

const REGISTER_RESET: u8 = 0x01;
const DIGITAL_ON: u8 = 0x02;
const ANALOG_ON: u8 = 0x04;
const POWER_READY: u8 = 0x08;
const CYCLE_READY: u8 = 0x20;
const REGULATOR_ON: u8 = 0x80;
const CALIBRATING: u8 = 0x04;
const CHANNEL_2: u8 = 0x80;
/// The codes between 80 and 320 are not defined.
const RATES_SPS: [f64; 8] = [10.0, 20.0, 40.0, 80.0, 80.0, 80.0, 80.0, 320.0];
const WAKE_UP_NS: u64 = 200_000;
const CALIBRATION_PERIODS: f64 = 4.0;

#[derive(Default)]
pub struct Nau7802 {
    registers: [u8; 32],
    pointer: usize,
    awake_ns: u64,
    calibrated_ns: u64,
    cadence: Cadence,
}

impl Nau7802 {
    fn reset(&mut self) {
        self.registers = [0; 32];
        self.cadence.stop();
    }

    fn write(&mut self, register: usize, value: u8, now_ns: u64) {
        if register == PU_CTRL && value & REGISTER_RESET != 0 {
            self.reset();
            self.registers[PU_CTRL] = REGISTER_RESET;
            return;
        } else if register == PU_CTRL && self.registers[PU_CTRL] & DIGITAL_ON == 0 {
            self.awake_ns = now_ns + WAKE_UP_NS;
        }
        self.registers[register] = value;
        if [PU_CTRL, CTRL2].contains(&register) {
            let rate_sps = RATES_SPS[usize::from(self.registers[CTRL2] >> 4 & 7)];
            let periods =
                if self.registers[CTRL2] & CALIBRATING == 0 { 0.0 } else { CALIBRATION_PERIODS };
            self.calibrated_ns = now_ns + (1e9 * periods / rate_sps) as u64;
            self.registers[PU_CTRL] &= !(POWER_READY | CYCLE_READY);
            match !self.registers[PU_CTRL] & (DIGITAL_ON | ANALOG_ON) {
                0 => self.cadence.start(rate_sps, self.calibrated_ns),
                _ => self.cadence.stop(),
            }
        }
    }

    fn read(&mut self, register: usize, now_ns: u64) -> u8 {
        if self.registers[PU_CTRL] & DIGITAL_ON != 0 && now_ns >= self.awake_ns {
            self.registers[PU_CTRL] |= POWER_READY;
        }
        if now_ns >= self.calibrated_ns {
            self.registers[CTRL2] &= !CALIBRATING;
        }
        if RESULT.contains(&register) {
            self.registers[PU_CTRL] &= !CYCLE_READY;
        }
        if register == REVISION { 0x0F } else { self.registers[register] }
    }

    fn advance_pointer(&mut self) -> usize {
        let next = (self.pointer + 1) % self.registers.len();
        std::mem::replace(&mut self.pointer, next)
    }
}

impl Chip for Nau7802 {
    fn finish_if_due(&mut self, now_ns: u64, gauge: &mut Gauge) {
        let sees_bridge =
            self.registers[CTRL2] & CHANNEL_2 == 0 && self.registers[PU_CTRL] & REGULATOR_ON != 0;
        let gain = if sees_bridge { f64::from(1 << (self.registers[CTRL1] & 7)) } else { 0.0 };
        if let Some(bytes) = self.cadence.take(now_ns, gauge, 2.0 * gain) {
            self.registers[RESULT].copy_from_slice(&bytes);
            self.registers[PU_CTRL] |= CYCLE_READY;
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

impl OnI2c for Nau7802 {
    fn receive(&mut self, place: usize, byte: u8, now_ns: u64, _: &mut Gauge) {
        if place == 0 {
            self.pointer = usize::from(byte) % self.registers.len();
        } else {
            let register = self.advance_pointer();
            self.write(register, byte, now_ns);
        }
    }

    fn send(&mut self, place: usize, now_ns: u64, gauge: &mut Gauge) -> u8 {
        // A burst reads one conversion whole.
        if place == 0 {
            self.finish_if_due(now_ns, gauge);
        }
        let register = self.advance_pointer();
        self.read(register, now_ns)
    }

    fn hear_general_call(&mut self, _: bool) -> bool {
        false
    }
}
