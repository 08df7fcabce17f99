//! One description for each strain-gauge converter. This is for Twinbench's own crates, and grows.
//!
//! [`GaugeConfig`] is non-exhaustive, so a match on it elsewhere would need a wildcard, which would
//! hide a forgotten converter. They match on [`Converter`].

#![allow(missing_docs, reason = "the fields are named as in the data sheets")]

mod ads1115;
mod ads1220;
mod hx711;
mod nau7802;

pub use ads1115::Ads1115;
pub use ads1220::Ads1220;
pub use hx711::Hx711;
pub use nau7802::Nau7802;

use crate::config::{GaugeConfig, Port};

/// The list of converters.
#[derive(Clone, Copy, Debug)]
pub enum Converter {
    Hx711(Hx711),
    Ads1115(Ads1115),
    Nau7802(Nau7802),
    Ads1220(Ads1220),
}

impl GaugeConfig {
    #[doc(hidden)]
    pub fn converter(self) -> Converter {
        match self {
            Self::Hx711 { data, clock, gain, rate_sps } => {
                Converter::Hx711(Hx711 { data, clock, gain, rate_sps })
            }
            Self::Ads1115 { bus, address, mux, pga, rate } => {
                Converter::Ads1115(Ads1115 { bus, address, mux, pga, rate })
            }
            Self::Nau7802 { bus, gain, rate_sps } => {
                Converter::Nau7802(Nau7802 { bus, gain, rate_sps })
            }
            Self::Ads1220 { select, ready, gain, rate_sps } => {
                Converter::Ads1220(Ads1220 { select, ready, gain, rate_sps })
            }
        }
    }

    #[doc(hidden)]
    pub fn describe(self) -> Description {
        match self.converter() {
            Converter::Hx711(chip) => chip.describe(),
            Converter::Ads1115(chip) => chip.describe(),
            Converter::Nau7802(chip) => chip.describe(),
            Converter::Ads1220(chip) => chip.describe(),
        }
    }
}

/// What the host must know of a converter, to budget its bus and to name its troubles.
#[derive(Clone, Copy, Debug)]
pub struct Description {
    pub name: &'static str,
    pub connection: Connection,
    pub timing: Timing,
    /// The longest that one poll takes, apart from its I2C transfers.
    pub poll_us: f64,
    /// The most I2C transfers in one poll.
    pub i2c_transfers: u8,
    /// What to say after its name and place when it gives nothing.
    pub when_silent: &'static str,
    /// What to check when it gives only spoilt samples.
    pub when_spoilt: &'static str,
    /// What sets its rate, if the controller does not.
    pub rate_pin: Option<&'static str>,
    /// The coarser part that is often sold as it, and the step of that one's codes.
    pub lookalike: Option<(&'static str, u16)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connection {
    /// Two pins of its own.
    Pins {
        data: Port,
        clock: Port,
    },
    I2c {
        bus: Port,
        address: u8,
    },
    /// With a pin that falls when a conversion has ended.
    Spi {
        select: Port,
        ready: Port,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    /// It converts by its own clock, and one poll fetches a sample.
    FreeRunning,
    /// A conversion is fetched in the first tick after it ends, and the next starts a tick later.
    OnRequest,
}
