//! `converter.nau7802`.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_protocol::config::{GaugeConfig, Port};
use twinbench_protocol::converter;

use super::{Chip, POWERS_OF_TWO, Reach, setting};
use crate::quantity::{Frequency, Positive};
use crate::rig::pins::{I2C_BUS, Pins};
use crate::{Document, FileError, Spanned};

const RATES_SPS: [u16; 5] = [10, 20, 40, 80, 320];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct Nau7802 {
    gain: Spanned<u32>,
    rate: Spanned<Positive<Frequency>>,
}

impl Chip for Nau7802 {
    fn reach(&self, document: &Document) -> Result<Reach, FileError> {
        let (gain, rate_hz) = (*self.gain.get_ref(), self.rate.get_ref().si());
        setting(document, self.gain.span(), gain.into(), &POWERS_OF_TWO, "")?;
        setting(document, self.rate.span(), rate_hz, &RATES_SPS, " Hz")?;
        Ok(Reach::ratiometric(0.5, gain, rate_hz))
    }

    fn pin_keys(&self) -> Result<[&'static str; 2], &'static str> {
        Err("a NAU7802 is found by its I2C address")
    }

    fn configure(
        &self,
        _: &Document,
        pins: &mut Pins<'_>,
        _: [Port; 2],
    ) -> Result<GaugeConfig, FileError> {
        let (gain, rate_sps) =
            (*self.gain.get_ref() as u8, self.rate.get_ref().si().round() as u16);
        pins.fixed_address(converter::Nau7802::ADDRESS, self.gain.span())?;
        Ok(GaugeConfig::Nau7802 { bus: I2C_BUS, gain, rate_sps })
    }
}
