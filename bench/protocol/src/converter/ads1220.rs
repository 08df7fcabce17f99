//! Texas Instruments' ADS1220.

use super::{Connection, Description, Timing};
use crate::config::Port;

/// As [`GaugeConfig::Ads1220`](crate::config::GaugeConfig::Ads1220).
#[derive(Clone, Copy, Debug)]
pub struct Ads1220 {
    pub select: Port,
    pub ready: Port,
    pub gain: u8,
    pub rate_sps: u16,
}

impl Ads1220 {
    pub(super) fn describe(self) -> Description {
        Description {
            name: "ADS1220",
            connection: Connection::Spi { select: self.select, ready: self.ready },
            timing: Timing::FreeRunning,
            poll_us: 80.0,
            i2c_transfers: 0,
            when_silent: "does not answer, or does not convert; check its power, SCLK, DIN and DOUT, and that its CLK pin is grounded",
            when_spoilt: "check its power, and that its DRDY wire is not shorted",
            rate_pin: None,
            lookalike: None,
        }
    }
}
