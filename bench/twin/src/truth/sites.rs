//! Where each fault fits, and how a user names it.

use twinbench_files::closest;
use twinbench_files::quantity::{Motion, NonNegative, Time};
use twinbench_files::rig::Mechanism;
use twinbench_protocol::config::EncoderConfig;

use super::Truth;
use crate::chips::Converter;
use crate::faults::{CATALOGUE, Fault, FaultError, Fits, Injection, Kind, Site};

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
        let is_in_converter = |index: usize| {
            let mut model = Converter::new(&self.rig, &self.wiring, index, 0);
            model.chip().is_some_and(|chip| chip.faults().contains(&fault.kind))
        };
        let is_on_timer =
            |index: usize| matches!(self.wiring.axes[index].encoder, EncoderConfig::Timer { .. });
        let is_roller = |index: usize| matches!(&self.rig.mechanism, Some(Mechanism::BudRoller(own)) if own.axes == [index]);
        let devices: Vec<_> = match fault.fits {
            Fits::Axis if fault.kind == Kind::CurrentDead => {
                axes.filter(|(k, _)| self.wiring.senses_current(*k)).collect()
            }
            Fits::Axis => axes.collect(),
            Fits::Timer => axes.filter(|(k, _)| is_on_timer(*k)).collect(),
            Fits::Switch => axes.filter(|(k, _)| self.wiring.axes[*k].home.is_some()).collect(),
            Fits::Roller => axes.filter(|(k, _)| is_roller(*k)).collect(),
            Fits::Gauge => gauges.collect(),
            Fits::Converter => gauges.filter(|(k, _)| is_in_converter(*k)).collect(),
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
