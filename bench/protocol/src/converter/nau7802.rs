//! Nuvoton's NAU7802.

use super::{Connection, Description, Timing};
use crate::config::Port;

/// As [`GaugeConfig::Nau7802`](crate::config::GaugeConfig::Nau7802).
#[derive(Clone, Copy, Debug)]
pub struct Nau7802 {
    pub bus: Port,
    pub gain: u8,
    pub rate_sps: u16,
}

impl Nau7802 {
    pub const ADDRESS: u8 = 0x2A;

    pub(super) fn describe(self) -> Description {
        Description {
            name: "NAU7802",
            connection: Connection::I2c { bus: self.bus, address: Self::ADDRESS },
            timing: Timing::FreeRunning,
            poll_us: 0.0,
            i2c_transfers: 2,
            when_silent: "does not answer, or does not convert; check its power, SDA and SCL",
            when_spoilt: "check its power, and the capacitors at its DVDD and AVDD pins",
            rate_pin: None,
            lookalike: None,
        }
    }
}
