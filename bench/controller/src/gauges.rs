//! Builds the gauge driver that a configuration names.

use twinbench_protocol::config::GaugeConfig;
use twinbench_protocol::{GaugeError, Refusal, Signal};
use twinbench_strain_gauge::ads1115::{self, Address, Ads1115, Input, Range};
use twinbench_strain_gauge::hx711::{self, Gain, Hx711};
use twinbench_strain_gauge::{Error, Gauge, Sample};

use crate::{Board, Pull};

/// The longest that one poll of either converter holds the loop up.
pub const LONGEST_POLL_US: u64 = 250;

pub enum AnyGauge<B: Board> {
    Hx711(Hx711<B::Input, B::Output, B::Delay, B::Clock>),
    Ads1115(Ads1115<B::I2c, B::Clock>),
}

impl<B: Board> AnyGauge<B> {
    pub fn open(board: &mut B, config: GaugeConfig) -> Result<Self, Refusal> {
        let port = |error| Refusal::Port(Signal::Gauge, error);
        match config {
            GaugeConfig::Hx711 { data, clock, gain, rate_sps } => {
                let gain = look_up(gain, [(128, Gain::A128), (64, Gain::A64), (32, Gain::B32)])?;
                let rate = look_up(rate_sps, [(10, hx711::Rate::Sps10), (80, hx711::Rate::Sps80)])?;
                // Pulled up, a missing chip is never ready instead of always zero.
                let data = board.input(data, Pull::Up).map_err(port)?;
                let clock = board.output(clock).map_err(port)?;
                Ok(Self::Hx711(Hx711::new(data, clock, board.delay(), board.clock(), gain, rate)))
            }
            GaugeConfig::Ads1115 { bus, address, mux, pga, rate } => {
                use Input::{A0, A0MinusA1, A0MinusA3, A1, A1MinusA3, A2, A2MinusA3, A3};
                use Range::{
                    Within0_256V, Within0_512V, Within1_024V, Within2_048V, Within4_096V,
                    Within6_144V,
                };
                use ads1115::Rate::{Sps8, Sps16, Sps32, Sps64, Sps128, Sps250, Sps475, Sps860};
                let address = look_up(
                    address,
                    (0x48..).zip([Address::Gnd, Address::Vdd, Address::Sda, Address::Scl]),
                )?;
                let input = look_up(
                    mux,
                    (0..).zip([A0MinusA1, A0MinusA3, A1MinusA3, A2MinusA3, A0, A1, A2, A3]),
                )?;
                let ranges = [
                    Within6_144V,
                    Within4_096V,
                    Within2_048V,
                    Within1_024V,
                    Within0_512V,
                    Within0_256V,
                ];
                let range = look_up(pga, (0..).zip(ranges))?;
                let rate = look_up(
                    rate,
                    (0..).zip([Sps8, Sps16, Sps32, Sps64, Sps128, Sps250, Sps475, Sps860]),
                )?;
                Ok(Self::Ads1115(Ads1115::new(
                    board.i2c(bus).map_err(port)?,
                    board.clock(),
                    address,
                    input,
                    range,
                    rate,
                )))
            }
            _ => Err(Refusal::Unsupported),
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
