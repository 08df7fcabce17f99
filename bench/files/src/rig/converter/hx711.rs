//! `converter.hx711`.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_protocol::config::{GaugeConfig, Port};

use super::{Chip, Reach, setting};
use crate::quantity::{Frequency, Positive};
use crate::rig::pins::Pins;
use crate::{Document, FileError, Spanned};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct Hx711 {
    gain: Spanned<u32>,
    rate: Spanned<Positive<Frequency>>,
}

impl Chip for Hx711 {
    fn reach(&self, document: &Document) -> Result<Reach, FileError> {
        let (gain, rate_hz) = (*self.gain.get_ref(), self.rate.get_ref().si());
        setting(document, self.gain.span(), gain.into(), &[128_u8, 64, 32], "")?;
        setting(document, self.rate.span(), rate_hz, &[10_u8, 80], " Hz")?;
        Ok(Reach::ratiometric(0.5, gain, rate_hz))
    }

    fn pin_keys(&self) -> Result<[&'static str; 2], &'static str> {
        Ok(["data", "clock"])
    }

    fn configure(
        &self,
        _: &Document,
        _: &mut Pins<'_>,
        [data, clock]: [Port; 2],
    ) -> Result<GaugeConfig, FileError> {
        let rate_sps = self.rate.get_ref().si().round() as u8;
        Ok(GaugeConfig::Hx711 { data, clock, gain: *self.gain.get_ref() as u8, rate_sps })
    }
}
