//! Faults that can be injected into the chips and the physics.

use twinbench_files::{closest, plain};
use twinbench_protocol::config::GaugeConfig;

use crate::Truth;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    EncoderReversed,
    EncoderDead,
    MotorOpen,
    MotorJam,
    CurrentDead,
    GaugeAbsent,
    GaugeStuckLow,
    GaugeSaturated,
    AdcAbsent,
    SwitchStuck,
    SwitchDead,
}

/// The kind of device that a fault fits.
#[derive(Clone, Copy)]
enum Fits {
    Axis,
    Switch,
    Gauge,
    Hx711,
    Ads1115,
}

#[rustfmt::skip]
const CATALOGUE: &[(&str, Fault, Fits, &str)] = &[
    ("encoder-reversed", Fault::EncoderReversed, Fits::Axis, "the encoder's A and B are swapped"),
    ("encoder-dead", Fault::EncoderDead, Fits::Axis, "the count stands still while the motor turns"),
    ("motor-open", Fault::MotorOpen, Fits::Axis, "a motor lead is broken"),
    ("motor-jam", Fault::MotorJam, Fits::Axis, "the shaft cannot turn"),
    ("current-dead", Fault::CurrentDead, Fits::Axis, "the current sensor reads 0 A"),
    ("gauge-absent", Fault::GaugeAbsent, Fits::Hx711, "the HX711's DOUT stays high"),
    ("gauge-stuck-low", Fault::GaugeStuckLow, Fits::Hx711, "the HX711's DOUT stays low"),
    ("gauge-saturated", Fault::GaugeSaturated, Fits::Gauge, "the bridge is open, so the reading is on a rail"),
    ("adc-absent", Fault::AdcAbsent, Fits::Ads1115, "the ADS1115 does not acknowledge its address"),
    ("switch-stuck", Fault::SwitchStuck, Fits::Switch, "the home switch never releases"),
    ("switch-dead", Fault::SwitchDead, Fits::Switch, "the home switch never trips"),
];

/// Each fault's name, and what it does.
pub fn fault_names() -> impl Iterator<Item = (&'static str, &'static str)> {
    CATALOGUE.iter().map(|(name, _, _, effect)| (*name, *effect))
}

/// Faults, each with the index of its axis or gauge.
#[derive(Clone, Debug, Default)]
pub struct Injected(Vec<(Fault, usize)>);

impl Injected {
    pub fn has(&self, fault: Fault, device: usize) -> bool {
        self.0.contains(&(fault, device))
    }
}

impl Truth {
    /// Injects `NAME` into the first device that it fits, or `NAME@DEVICE` into that one. Returns
    /// the latter form, or else a message for the user.
    pub fn inject(&mut self, fault: &str) -> Result<String, String> {
        let (name, device) =
            fault.split_once('@').map_or((fault, None), |(name, device)| (name, Some(device)));
        let known = CATALOGUE.iter().find(|(known, ..)| known.eq_ignore_ascii_case(name.trim()));
        let &(name, fault, fits, _) = known.ok_or_else(|| {
            let help = match closest(name, fault_names().map(|(name, _)| name)) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => "`twinbench twin faults` lists them".to_owned(),
            };
            format!("there is no fault called `{}`; {help}", plain(name))
        })?;
        let candidates = self.devices(fits);
        let wanted = |known: &str| {
            device.is_none_or(|device| device.trim().to_lowercase() == known.to_lowercase())
        };
        let Some(&(index, hit)) = candidates.iter().find(|(_, known)| wanted(known)) else {
            let names: Vec<_> = candidates.iter().map(|(_, name)| *name).collect();
            return Err(match names[..] {
                [] => format!("`{name}` fits no device of this rig"),
                _ => format!("`{name}` fits only these devices: {}", names.join(", ")),
            });
        };
        let injected = format!("{name}@{hit}");
        self.faults.0.push((fault, index));
        Ok(injected)
    }

    fn devices(&self, fits: Fits) -> Vec<(usize, &str)> {
        let axes = self.rig.axes.iter().map(|axis| axis.name.as_str()).enumerate();
        let gauges = self.rig.gauges.iter().map(|gauge| gauge.name.as_str()).enumerate();
        let is_hx711 =
            |index: usize| matches!(self.wiring.gauges[index], GaugeConfig::Hx711 { .. });
        match fits {
            Fits::Axis => axes.collect(),
            Fits::Switch => axes.filter(|(k, _)| self.wiring.axes[*k].home.is_some()).collect(),
            Fits::Gauge => gauges.collect(),
            Fits::Hx711 => gauges.filter(|(k, _)| is_hx711(*k)).collect(),
            Fits::Ads1115 => gauges.filter(|(k, _)| !is_hx711(*k)).collect(),
        }
    }
}
