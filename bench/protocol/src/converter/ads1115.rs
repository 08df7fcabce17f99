//! Texas Instruments' ADS1115.

use super::{Connection, Description, Timing};
use crate::config::Port;

/// As [`GaugeConfig::Ads1115`](crate::config::GaugeConfig::Ads1115).
#[derive(Clone, Copy, Debug)]
pub struct Ads1115 {
    pub bus: Port,
    pub address: u8,
    pub mux: u8,
    pub pga: u8,
    pub rate: u8,
}

impl Ads1115 {
    pub(super) fn describe(self) -> Description {
        Description {
            name: "ADS1115",
            connection: Connection::I2c { bus: self.bus, address: self.address },
            timing: Timing::OnRequest,
            poll_us: 0.0,
            i2c_transfers: 2,
            when_silent: "does not answer; check its power, SDA, SCL and its ADDR pin",
            when_spoilt: "check its power, and the capacitor at its VDD pin",
            rate_pin: None,
            lookalike: Some(("12-bit ADS1015", 16)),
        }
    }
}
