//! The keys of `converter.…`: one trait, and one file for each chip.

mod ads1115;
mod hx711;

use std::fmt::Display;
use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_protocol::config::{GaugeConfig, Port};

use super::pins::Pins;
use crate::{Document, FileError};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub enum Converter {
    Hx711(hx711::Hx711),
    Ads1115(ads1115::Ads1115),
}

impl Converter {
    pub fn chip(&self) -> &dyn Chip {
        match self {
            Self::Hx711(chip) => chip,
            Self::Ads1115(chip) => chip,
        }
    }
}

/// A converter's table.
pub trait Chip {
    /// Checks its settings.
    fn reach(&self, document: &Document) -> Result<Reach, FileError>;

    /// Why it takes no `data` and `clock` in a wiring, if it takes none.
    fn why_no_pins(&self) -> Option<&'static str>;

    /// What the controller is told. `own_pins` are `data` and `clock`, if it takes them.
    fn configure(
        &self,
        document: &Document,
        pins: &mut Pins<'_>,
        own_pins: [Port; 2],
    ) -> Result<GaugeConfig, FileError>;
}

/// What a converter can read, in V/V at the bridge.
pub struct Reach {
    pub per_count: f64,
    /// Where it clips.
    pub rail: f64,
    /// What sets that, in words.
    pub bound: String,
    pub rate_hz: f64,
    /// What an excitation adds to the doubt in its gain, unless that is its reference too.
    pub tolerance: f64,
    /// If its table has that.
    pub excitation_v: Option<f64>,
}

/// The place of `value` among a chip's `settings`.
fn setting<T: Copy + Display + Into<f64>>(
    document: &Document,
    span: Range<usize>,
    value: f64,
    settings: &[T],
    unit: &str,
) -> Result<u8, FileError> {
    (0..)
        .zip(settings)
        .find(|(_, known)| ((**known).into() / value - 1.0).abs() < 1e-9)
        .map(|(code, _)| code)
        .ok_or_else(|| {
            let settings: Vec<_> = settings.iter().map(|known| format!("{known}{unit}")).collect();
            document.error(
                span,
                "the chip has no such setting",
                &format!("choose from {}", settings.join(", ")),
            )
        })
}
