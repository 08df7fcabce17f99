//! What a certificate says besides its results.

use std::sync::Arc;

use crate::Measurement;

/// The particulars of a calibration. Like plots, they are worked out from a run's files again.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Particulars {
    /// Who calibrated.
    pub laboratory: Laboratory,
    /// The sensor's maker.
    pub manufacturer: Option<String>,
    /// Its type.
    pub model: Option<String>,
    /// Its rated load.
    pub capacity: Option<f64>,
    /// What fed its bridge.
    pub excitation_v: Option<f64>,
    /// What read it.
    pub readout: Option<String>,
    /// The reading for one count of that.
    pub reading_per_count: Option<f64>,
    /// In sentences.
    pub method: Vec<String>,
    /// What gave the loads.
    pub standards: Vec<Standard>,
    /// Besides the room's temperature and humidity, each with its name.
    pub conditions: Vec<(String, String)>,
    /// Whether the due date was asked for.
    pub shows_due: bool,
    /// The unit of the loads.
    pub load: Scale,
    /// The unit of the readings.
    pub reading: Scale,
    /// The larger error at the load where a measurement is least certain, with that load.
    pub least_certain: Option<(f64, Measurement)>,
}

/// Who issues a certificate.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named in full")]
pub struct Laboratory {
    pub name: Option<String>,
    pub street: Option<String>,
    pub post_code: Option<String>,
    pub city: Option<String>,
    pub country: Option<String>,
    /// Who authorises certificates.
    pub signatory: Option<String>,
    pub signatory_role: Option<String>,
    /// Its media type and its bytes.
    pub logo: Option<(&'static str, Arc<[u8]>)>,
}

/// A weight, a reference cell or an arm, in words.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named in full")]
pub struct Standard {
    pub name: String,
    pub value: Option<String>,
    pub uncertainty: Option<String>,
    pub certificate: Option<String>,
    pub due: Option<String>,
}

/// The unit of a calibration's loads or readings.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scale {
    /// The unit that people are shown, and how many of it make one of the calibration's.
    pub shown: (String, f64),
    /// Likewise for the unit of a digital certificate, in the notation of D-SI.
    pub digital: (&'static str, f64),
}

impl Default for Scale {
    /// Newtons.
    fn default() -> Self {
        Self::new(("N", 1.0), ("\\newton", 1.0))
    }
}

impl Scale {
    /// From both units.
    pub fn new((unit, factor): (&str, f64), digital: (&'static str, f64)) -> Self {
        Self { shown: (unit.to_owned(), factor), digital }
    }

    /// Newton-metres.
    pub fn torque() -> Self {
        Self::new(("N·m", 1.0), ("\\newton\\metre", 1.0))
    }

    /// A bridge's output in V/V.
    pub fn bridge() -> Self {
        Self::new(("mV/V", 1e3), ("\\volt\\volt\\tothe{-1}", 1.0))
    }
}
