//! The keys of `converter.…`: one trait, and one file for each chip.

mod ads1115;
mod ads1220;
mod hx711;
mod nau7802;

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
    Nau7802(nau7802::Nau7802),
    Ads1220(ads1220::Ads1220),
}

impl Converter {
    pub fn chip(&self) -> &dyn Chip {
        match self {
            Self::Hx711(chip) => chip,
            Self::Ads1115(chip) => chip,
            Self::Nau7802(chip) => chip,
            Self::Ads1220(chip) => chip,
        }
    }
}

/// A converter's table.
pub trait Chip {
    /// Checks its settings.
    fn reach(&self, document: &Document) -> Result<Reach, FileError>;

    /// The keys of its two pins in a wiring, or why it takes none.
    fn pin_keys(&self) -> Result<[&'static str; 2], &'static str>;

    /// What the controller is told. `own_pins` are those of its keys, if it takes any.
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

impl Reach {
    /// Of a 24-bit chip whose reference is the excitation, and which clips at `span` V/V over its gain.
    fn ratiometric(span: f64, gain: u32, rate_hz: f64) -> Self {
        let rail = span / f64::from(gain);
        Self {
            per_count: rail / f64::from(1 << 23),
            rail,
            bound: format!("its range at a gain of {gain}"),
            rate_hz,
            tolerance: 0.0,
            excitation_v: None,
        }
    }
}

const POWERS_OF_TWO: [u8; 8] = [1, 2, 4, 8, 16, 32, 64, 128];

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
