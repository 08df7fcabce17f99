//! `converter.ads1115`, behind an amplifier.

use std::ops::{Range, RangeInclusive};

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_protocol::config::{ADS1115_RANGES_V, ADS1115_RATES_SPS, GaugeConfig, Port};

use super::{Chip, Reach, setting};
use crate::quantity::{Frequency, NonNegative, Positive, Ratio, Voltage};
use crate::rig::pins::{I2C_BUS, Pins};
use crate::rig::values::from_one_up;
use crate::{Document, FileError, Spanned};

/// By its data sheet. No input may pass the supply, whatever the range.
const SUPPLY_V: RangeInclusive<f64> = 2.0..=5.5;
const ADDRESSES: Range<u8> = 0x48..0x4C;
const INPUTS: [&str; 8] = ["A0-A1", "A0-A3", "A1-A3", "A2-A3", "A0", "A1", "A2", "A3"];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct Ads1115 {
    address: Spanned<u32>,
    input: Spanned<String>,
    range: Spanned<Positive<Voltage>>,
    rate: Spanned<Positive<Frequency>>,
    amplifier_gain: Spanned<f64>,
    excitation: Positive<Voltage>,
    #[serde(default)]
    excitation_tolerance: NonNegative<Ratio>,
    supply: Option<Spanned<Positive<Voltage>>>,
}

impl Ads1115 {
    /// The codes of its range and its rate.
    fn codes(&self, document: &Document) -> Result<[u8; 2], FileError> {
        let Self { range, rate, .. } = self;
        Ok([
            setting(document, range.span(), range.get_ref().si(), &ADS1115_RANGES_V, " V")?,
            setting(document, rate.span(), rate.get_ref().si(), &ADS1115_RATES_SPS, " Hz")?,
        ])
    }
}

impl Chip for Ads1115 {
    fn reach(&self, document: &Document) -> Result<Reach, FileError> {
        self.codes(document)?;
        let range_v = self.range.get_ref().si();
        let supply_v = match &self.supply {
            Some(supply) if !SUPPLY_V.contains(&supply.get_ref().si()) => {
                let help = "give the voltage at its VDD pin";
                return Err(document.error(supply.span(), "an ADS1115 takes 2 to 5.5 V", help));
            }
            Some(supply) => supply.get_ref().si(),
            None => *SUPPLY_V.end(),
        };
        let bound = match self.supply {
            _ if range_v <= supply_v => format!("its range of {range_v} V"),
            Some(_) => format!("its supply of {supply_v} V"),
            None => format!("its highest supply of {supply_v} V"),
        };
        let volts_per_output = from_one_up(document, &self.amplifier_gain)? * self.excitation.si();
        Ok(Reach {
            per_count: range_v / volts_per_output / f64::from(1 << 15),
            rail: range_v.min(supply_v) / volts_per_output,
            bound,
            tolerance: self.excitation_tolerance.si(),
            excitation_v: Some(self.excitation.si()),
            rate_hz: self.rate.get_ref().si(),
        })
    }

    fn pin_keys(&self) -> Result<[&'static str; 2], &'static str> {
        Err("an ADS1115 is found by its I2C address")
    }

    fn configure(
        &self,
        document: &Document,
        pins: &mut Pins<'_>,
        _: [Port; 2],
    ) -> Result<GaugeConfig, FileError> {
        let address = pins.address(&self.address, ADDRESSES, false)?;
        let mux = document.find_name(&self.input, "input", INPUTS)? as u8;
        let [pga, rate] = self.codes(document)?;
        Ok(GaugeConfig::Ads1115 { bus: I2C_BUS, address, mux, pga, rate })
    }
}
