//! Builds the gauge driver that a configuration names.

mod ads1115;
mod ads1220;
mod hx711;
mod nau7802;

use twinbench_protocol::config::GaugeConfig;
use twinbench_protocol::converter::Converter;
use twinbench_protocol::{GaugeError, PortError, Refusal, Signal};
use twinbench_strain_gauge::nau7802::Gain;
use twinbench_strain_gauge::{Error, Gauge, Sample};

use crate::Board;

/// The longest that one poll of any converter holds the loop up.
pub const LONGEST_POLL_US: u64 = 250;

pub enum AnyGauge<B: Board> {
    Hx711(hx711::Driver<B>),
    Ads1115(ads1115::Driver<B>),
    Nau7802(nau7802::Driver<B>),
    Ads1220(ads1220::Driver<B>),
}

impl<B: Board> AnyGauge<B> {
    pub fn open(board: &mut B, config: GaugeConfig) -> Result<Self, Refusal> {
        match config.converter() {
            Converter::Hx711(chip) => hx711::open(board, chip).map(Self::Hx711),
            Converter::Ads1115(chip) => ads1115::open(board, chip).map(Self::Ads1115),
            Converter::Nau7802(chip) => nau7802::open(board, chip).map(Self::Nau7802),
            Converter::Ads1220(chip) => ads1220::open(board, chip).map(Self::Ads1220),
        }
    }

    pub fn poll(&mut self) -> Option<Result<Sample, GaugeError>> {
        let outcome = match self {
            Self::Hx711(gauge) => gauge.read(),
            Self::Ads1115(gauge) => gauge.read(),
            Self::Nau7802(gauge) => gauge.read(),
            Self::Ads1220(gauge) => gauge.read(),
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

fn look_up<C: PartialEq, T>(
    code: C,
    table: impl IntoIterator<Item = (C, T)>,
) -> Result<T, Refusal> {
    table
        .into_iter()
        .find(|(known, _)| *known == code)
        .map(|(_, setting)| setting)
        .ok_or(Refusal::BadValue)
}

fn power_of_two(gain: u8) -> Result<Gain, Refusal> {
    use Gain::{X1, X2, X4, X8, X16, X32, X64, X128};
    look_up(gain, (0..8).map(|power| 1 << power).zip([X1, X2, X4, X8, X16, X32, X64, X128]))
}

fn no_port(error: PortError) -> Refusal {
    Refusal::Port(Signal::Gauge, error)
}
