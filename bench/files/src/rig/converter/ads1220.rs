//! `converter.ads1220`.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_protocol::config::{GaugeConfig, Port};

use super::{Chip, POWERS_OF_TWO, Reach, setting};
use crate::quantity::{Frequency, Positive};
use crate::rig::pins::Pins;
use crate::{Document, FileError, Spanned};

/// The chip is quicker still, but a tick could then miss a conversion.
const RATES_SPS: [u16; 5] = [20, 45, 90, 175, 330];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct Ads1220 {
    gain: Spanned<u32>,
    rate: Spanned<Positive<Frequency>>,
}

impl Chip for Ads1220 {
    fn reach(&self, document: &Document) -> Result<Reach, FileError> {
        let (gain, rate_hz) = (*self.gain.get_ref(), self.rate.get_ref().si());
        setting(document, self.gain.span(), gain.into(), &POWERS_OF_TWO, "")?;
        setting(document, self.rate.span(), rate_hz, &RATES_SPS, " Hz")?;
        Ok(Reach::ratiometric(1.0, gain, rate_hz))
    }

    fn pin_keys(&self) -> Result<[&'static str; 2], &'static str> {
        Ok(["select", "ready"])
    }

    fn configure(
        &self,
        _: &Document,
        pins: &mut Pins<'_>,
        [select, ready]: [Port; 2],
    ) -> Result<GaugeConfig, FileError> {
        let (gain, rate_sps) =
            (*self.gain.get_ref() as u8, self.rate.get_ref().si().round() as u16);
        pins.spi(self.gain.span())?;
        Ok(GaugeConfig::Ads1220 { select, ready, gain, rate_sps })
    }
}
