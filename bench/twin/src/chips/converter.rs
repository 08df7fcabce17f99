//! The strain-gauge converters: a trait for each way of wiring one, and one file for each chip.

mod ads1115;
mod ads1220;
mod cadence;
mod hx711;
mod nau7802;

use twinbench_files::rig::{Rig, Wiring};
use twinbench_protocol::converter;

use crate::faults::Kind;
use crate::noise::{Noise, Source};
use crate::physics::Gauge;

pub enum Converter {
    OnPins(Box<dyn OnPins>),
    OnI2c(Box<dyn OnI2c>),
    OnSpi(Box<dyn OnSpi>),
    Absent,
}

impl Converter {
    /// The model of one gauge's converter. This is the twin's list of converters.
    pub fn new(rig: &Rig, wiring: &Wiring, index: usize, seed: u64) -> Self {
        match wiring.gauges[index].converter() {
            converter::Converter::Hx711(chip) => {
                let chance = Noise::new(seed, Source::Pauses, index, 0.0);
                Self::OnPins(Box::new(hx711::Hx711::new(chip, chance)))
            }
            converter::Converter::Ads1115(chip) => {
                Self::OnI2c(Box::new(ads1115::Ads1115::new(chip, &rig.gauges[index])))
            }
            converter::Converter::Nau7802(_) => Self::OnI2c(Box::<nau7802::Nau7802>::default()),
            converter::Converter::Ads1220(_) => Self::OnSpi(Box::<ads1220::Ads1220>::default()),
        }
    }

    pub fn chip(&mut self) -> Option<&mut dyn Chip> {
        match self {
            Self::OnPins(chip) => Some(&mut **chip),
            Self::OnI2c(chip) => Some(&mut **chip),
            Self::OnSpi(chip) => Some(&mut **chip),
            Self::Absent => None,
        }
    }
}

pub trait Chip {
    /// Takes a conversion that has ended while nobody looked.
    fn finish_if_due(&mut self, now_ns: u64, gauge: &mut Gauge);

    /// The faults that fit it.
    fn faults(&self) -> &'static [Kind];

    /// One of them strikes.
    fn suffer(&mut self, fault: Kind, size: f64);
}

pub trait OnPins: Chip {
    /// Returns how long the controller is held up just after this edge.
    fn set_clock(&mut self, high: bool, now_ns: u64) -> u64;

    fn data_is_high(&mut self, now_ns: u64, gauge: &mut Gauge) -> bool;
}

/// `place` counts the bytes since the address.
pub trait OnI2c: Chip {
    fn receive(&mut self, place: usize, byte: u8, now_ns: u64, gauge: &mut Gauge);

    fn send(&mut self, place: usize, now_ns: u64, gauge: &mut Gauge) -> u8;

    /// Returns whether it answers the general call, which may ask for a reset.
    fn hear_general_call(&mut self, resets: bool) -> bool;
}

pub trait OnSpi: Chip {
    /// `place` counts the bytes since it was selected.
    fn exchange(&mut self, place: usize, byte: u8, now_ns: u64, gauge: &mut Gauge) -> u8;

    fn is_ready(&mut self, now_ns: u64, gauge: &mut Gauge) -> bool;
}
