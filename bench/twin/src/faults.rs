//! Faults that can be injected into the chips, the physics and the cable.

mod catalogue;
mod error;
mod strike;

pub(crate) use catalogue::Kind;
use catalogue::{CATALOGUE, Fits};
pub use catalogue::{Expected, Fault};
pub use error::FaultError;
pub(crate) use strike::Schedule;
use twinbench_files::closest;
use twinbench_files::quantity::{Motion, NonNegative, Time};
use twinbench_files::rig::Mechanism;
use twinbench_files::units::{Quantity, Unit};
use twinbench_protocol::config::GaugeConfig;

use crate::Truth;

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
    index: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Injection {
    kind: Kind,
    /// The axis or the gauge.
    index: usize,
    /// In SI.
    size: f64,
    start_ns: u64,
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
    fn read_size(&self, text: Option<&str>) -> Result<f64, FaultError> {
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

impl Truth {
    /// Every fault, in every device that it fits.
    pub fn sites(&self) -> Vec<Site> {
        CATALOGUE.iter().flat_map(|fault| self.sites_of(fault)).collect()
    }

    /// As [`Truth::sites_named`], with the error as a message for the user.
    pub fn find_sites(&self, wanted: &str) -> Result<Vec<Site>, String> {
        self.sites_named(wanted).map_err(|error| error.to_string())
    }

    /// The sites that `NAME` or `NAME@DEVICE` means. There is at least one.
    pub fn sites_named(&self, wanted: &str) -> Result<Vec<Site>, FaultError> {
        if wanted.contains([',', '=']) {
            return Err(FaultError::TakesNoSettings);
        }
        let (name, device) =
            wanted.split_once('@').map_or((wanted, None), |(name, device)| (name, Some(device)));
        let fault = CATALOGUE
            .iter()
            .find(|fault| fault.name.eq_ignore_ascii_case(name.trim()))
            .ok_or_else(|| FaultError::UnknownFault {
                name: name.to_owned(),
                meant: closest(name, CATALOGUE.iter().map(|fault| fault.name)),
            })?;
        let (mut sites, name) = (self.sites_of(fault), fault.name);
        let fitting: Vec<_> = sites.iter().map(|site| site.device.clone()).collect();
        sites.retain(|site| {
            device.is_none_or(|device| device.trim().to_lowercase() == site.device.to_lowercase())
        });
        match (&sites[..], &fitting[..]) {
            (_, []) => Err(FaultError::FitsNoDevice { fault: name }),
            ([], _) => Err(FaultError::WrongDevice { fault: name, fitting }),
            _ => Ok(sites),
        }
    }

    /// As [`Truth::add_fault`], with the error as a message for the user.
    pub fn inject(&mut self, fault: &str) -> Result<String, String> {
        self.add_fault(fault).map_err(|error| error.to_string())
    }

    /// Injects `NAME[@DEVICE][,size=SIZE][,start=TIME]`, by default into the first device that it fits.
    /// Returns it with that device.
    pub fn add_fault(&mut self, fault: &str) -> Result<String, FaultError> {
        let (injection, named) = self.read_fault(fault)?;
        self.faults.push(injection);
        Ok(named)
    }

    pub(crate) fn read_fault(&self, fault: &str) -> Result<(Injection, String), FaultError> {
        // A comma within a number is a decimal one.
        let breaks: Vec<_> = fault
            .match_indices(',')
            .map(|(at, _)| at)
            .filter(|at| !fault[at + 1..].starts_with(|next: char| next.is_ascii_digit()))
            .collect();
        let ends = breaks.iter().copied().chain([fault.len()]);
        let mut parts = [0]
            .into_iter()
            .chain(breaks.iter().map(|at| at + 1))
            .zip(ends)
            .map(|(from, to)| &fault[from..to]);
        let site = self.sites_named(parts.next().unwrap_or_default())?.swap_remove(0);
        let (mut size, mut start_s, mut named) =
            (None, site.fault.start_s, format!("{}@{}", site.fault.name, site.device));
        for setting in parts {
            let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
            let (key, value) = (key.trim().to_lowercase(), value.trim());
            match key.as_str() {
                "size" => size = Some(value),
                "start" => {
                    let unreadable = |reason| FaultError::Unreadable { setting: "start", reason };
                    start_s = value.parse::<NonNegative<Time>>().map_err(unreadable)?.si();
                }
                _ => return Err(FaultError::UnknownSetting { key }),
            }
            named += &format!(",{key}={value}");
        }
        let injection = Injection {
            kind: site.fault.kind,
            index: site.index,
            size: site.read_size(size)?,
            start_ns: (start_s * 1e9) as u64,
        };
        Ok((injection, named))
    }

    /// When each injected fault strikes, in the order of their injection.
    pub fn fault_starts_s(&self) -> Vec<f64> {
        self.faults.iter().map(|fault| fault.start_ns as f64 / 1e9).collect()
    }

    fn sites_of(&self, fault: &'static Fault) -> Vec<Site> {
        let axes = self.rig.axes.iter().map(|axis| axis.name.as_str()).enumerate();
        let gauges = self.rig.gauges.iter().map(|gauge| gauge.name.as_str()).enumerate();
        let is_hx711 =
            |index: usize| matches!(self.wiring.gauges[index], GaugeConfig::Hx711 { .. });
        let is_ads1115 =
            |index: usize| matches!(self.wiring.gauges[index], GaugeConfig::Ads1115 { .. });
        let devices: Vec<_> = match fault.fits {
            Fits::Axis => axes.collect(),
            Fits::Timer => axes.filter(|(k, _)| matches!(self.wiring.axes[*k].encoder, twinbench_protocol::config::EncoderConfig::Timer { .. })).collect(),
            Fits::Switch => axes.filter(|(k, _)| self.wiring.axes[*k].home.is_some()).collect(),
            Fits::Roller => axes.filter(|(k, _)| matches!(&self.rig.mechanism, Some(Mechanism::BudRoller(own)) if own.axes == [*k])).collect(),
            Fits::Gauge => gauges.collect(),
            Fits::Hx711 => gauges.filter(|(k, _)| is_hx711(*k)).collect(),
            Fits::Ads1115 => gauges.filter(|(k, _)| is_ads1115(*k)).collect(),
            Fits::Supply => axes.take(1).map(|_| (0, "supply")).collect(),
            Fits::Link => vec![(0, "link")],
            Fits::Controller => vec![(0, "controller")],
        };
        let site = |(index, device): (usize, &str)| {
            let slides =
                fault.kind == Kind::Backlash && self.rig.axes[index].motion == Motion::Slides;
            let size = fault.size.map(|(number, unit)| (number, if slides { "mm" } else { unit }));
            Site { fault, device: device.to_owned(), size, index }
        };
        devices.into_iter().map(site).collect()
    }
}
