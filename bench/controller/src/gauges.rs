//! Builds the gauge driver that a configuration names.

mod ads1115;
mod hx711;

use twinbench_protocol::config::GaugeConfig;
use twinbench_protocol::converter::Converter;
use twinbench_protocol::{GaugeError, PortError, Refusal, Signal};
use twinbench_strain_gauge::{Error, Gauge, Sample};

use crate::Board;

/// The longest that one poll of any converter holds the loop up.
pub const LONGEST_POLL_US: u64 = 250;

pub enum AnyGauge<B: Board> {
    Hx711(hx711::Driver<B>),
    Ads1115(ads1115::Driver<B>),
}

impl<B: Board> AnyGauge<B> {
    pub fn open(board: &mut B, config: GaugeConfig) -> Result<Self, Refusal> {
        match config.converter() {
            Converter::Hx711(chip) => hx711::open(board, chip).map(Self::Hx711),
            Converter::Ads1115(chip) => ads1115::open(board, chip).map(Self::Ads1115),
        }
    }

    pub fn poll(&mut self) -> Option<Result<Sample, GaugeError>> {
        let outcome = match self {
            Self::Hx711(gauge) => gauge.read(),
            Self::Ads1115(gauge) => gauge.read(),
        };
        match outcome {
            Ok(sample) => Some(Ok(sample)),
            Err(nb::Error::WouldBlock) => None,
            Err(nb::Error::Other(error)) => Some(Err(match error {
                Error::NotResponding => GaugeError::NotResponding,
                Error::DataStuckLow => GaugeError::DataStuckLow,
                Error::ClockPulseTooLong => GaugeError::ClockPulseTooLong,
                Error::ChipReset => GaugeError::ChipReset,
                Error::Saturated => GaugeError::Saturated,
                Error::Unsettled => GaugeError::Unsettled,
                _ => GaugeError::Bus,
            })),
        }
    }
}

fn look_up<T>(code: u8, table: impl IntoIterator<Item = (u8, T)>) -> Result<T, Refusal> {
    table
        .into_iter()
        .find(|(known, _)| *known == code)
        .map(|(_, setting)| setting)
        .ok_or(Refusal::BadValue)
}

fn no_port(error: PortError) -> Refusal {
    Refusal::Port(Signal::Gauge, error)
}
