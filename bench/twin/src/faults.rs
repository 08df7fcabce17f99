//! Faults that can be injected into the chips, the physics and the cable.

mod catalogue;
mod error;

pub(crate) use catalogue::{CATALOGUE, Fits, Kind};
pub use catalogue::{Expected, Fault};
pub use error::FaultError;
use twinbench_files::units::{Quantity, Unit};

/// A size may be from this share of the default to this many times it.
const SIZES: std::ops::RangeInclusive<f64> = 0.001..=100.0;

/// Every fault that can be injected.
pub fn faults() -> &'static [Fault] {
    CATALOGUE
}

/// A fault in one device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Site {
    /// Which fault.
    pub fault: &'static Fault,
    /// The name of an axis or a gauge, or `supply`, `link` or `controller`.
    pub device: String,
    /// Its default size there, with its unit, if it has one.
    pub size: Option<(f64, &'static str)>,
    pub(crate) index: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Injection {
    pub kind: Kind,
    /// The axis or the gauge.
    pub index: usize,
    /// In SI.
    pub size: f64,
    pub start_ns: u64,
}

impl Site {
    /// The largest size that it takes, in the unit of its default.
    pub fn largest_size(&self) -> Option<f64> {
        let is_a_loss = matches!(
            self.fault.kind,
            Kind::WeakMagnet | Kind::RollerSlip | Kind::EncoderLostCounts
        );
        self.size.map(|(number, _)| if is_a_loss { 100.0 } else { SIZES.end() * number })
    }

    /// A size in SI.
    pub(crate) fn read_size(&self, text: Option<&str>) -> Result<f64, FaultError> {
        let fault = self.fault.name;
        let Some((number, unit)) = self.size else {
            return text.map_or(Ok(0.0), |_| Err(FaultError::HasNoSize { fault }));
        };
        let unreadable = |reason| FaultError::Unreadable { setting: "size", reason };
        let own: Unit = unit.parse().map_err(unreadable)?;
        let given = text
            .map(str::parse::<Quantity>)
            .transpose()
            .map_err(unreadable)?
            .map_or(Some(number), |size| size.to(&own))
            .ok_or(FaultError::WrongUnit { fault, default: number, unit })?;
        let (least, most) = (SIZES.start() * number, self.largest_size().unwrap_or(number));
        // Another unit may have rounded it.
        if !(0.999_999 * least..=1.000_001 * most).contains(&given) {
            return Err(FaultError::OutOfRange { fault, least, most, unit });
        }
        let si = ["1", "1/s", "s", "ohm", "rad", "m"]
            .into_iter()
            .find_map(|si| format!("1 {unit}").parse::<Quantity>().ok()?.to(&Unit::si(si)));
        Ok(given * si.unwrap_or(1.0))
    }
}
