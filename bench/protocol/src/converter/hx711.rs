//! Avia's HX711.

use super::{Connection, Description, Timing};
use crate::config::Port;

/// As [`GaugeConfig::Hx711`](crate::config::GaugeConfig::Hx711).
#[derive(Clone, Copy, Debug)]
pub struct Hx711 {
    pub data: Port,
    pub clock: Port,
    pub gain: u8,
    pub rate_sps: u8,
}

impl Hx711 {
    pub(super) fn describe(self) -> Description {
        Description {
            name: "HX711",
            connection: Connection::Pins { data: self.data, clock: self.clock },
            timing: Timing::FreeRunning,
            poll_us: 60.0,
            i2c_transfers: 0,
            when_silent: "is never ready; check its power and the DOUT wire",
            when_spoilt: "check its power, and that `rate` matches its RATE pin",
            rate_pin: Some("its RATE pin must be low for 10 and high for 80"),
            lookalike: None,
        }
    }
}
