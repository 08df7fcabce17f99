//! I2C at 400 kHz and SPI at 4 MHz. Their traffic takes time on the twin's clock.

use std::convert::Infallible;
use std::rc::Rc;

use embedded_hal::i2c::{self, ErrorKind, NoAcknowledgeSource};
use embedded_hal::spi;
use twinbench_protocol::config::GaugeConfig;

use super::pins::Quadrature;
use crate::world::{Converter, World};

/// Eight bits and the acknowledge.
const I2C_BYTE_NS: u64 = 22_500;
const SPI_BYTE_NS: u64 = 2000;
const MONITOR_CONFIG: u8 = 0;
const MONITOR_SHUNT: u8 = 1;
const MONITOR_BUS: u8 = 2;

pub struct I2cBus {
    world: Rc<World>,
    /// The register that was last pointed at.
    pointer: u8,
}

impl I2cBus {
    pub fn new(world: Rc<World>) -> Self {
        Self { world, pointer: 0 }
    }

    /// Writes the pointed register if there is a `value`, and reads it. `None` if no chip answers.
    fn access(&self, address: u8, value: Option<u16>) -> Option<u16> {
        self.access_monitor(address, value).or_else(|| self.access_converter(address, value))
    }

    fn access_converter(&self, wanted: u8, value: Option<u16>) -> Option<u16> {
        let index = self.world.wiring.gauges.iter().position(
            |gauge| matches!(gauge, GaugeConfig::Ads1115 { address, .. } if *address == wanted),
        )?;
        let (Converter::Ads1115(chip), gauge) = &mut *self.world.gauge(index) else {
            return None;
        };
        if let Some(value) = value {
            chip.write(self.pointer, value, self.world.now_ns(), gauge);
        }
        Some(chip.read(self.pointer, self.world.now_ns(), gauge))
    }

    fn access_monitor(&self, address: u8, value: Option<u16>) -> Option<u16> {
        let world = &self.world;
        let monitor = world.monitors.iter().find(|chip| chip.borrow().place.address == address)?;
        let supply_v = world.machine().supply_v();
        let mut monitor = monitor.borrow_mut();
        Some(match (self.pointer, value) {
            (MONITOR_CONFIG, Some(config)) => {
                monitor.chip.configure(config, world.now_ns());
                config
            }
            (MONITOR_CONFIG, None) => monitor.chip.config(),
            (MONITOR_SHUNT, None) => monitor.axis.map_or(0, |axis| {
                let sensed_a =
                    world.axes[axis].borrow_mut().current.read(monitor.chip.converted_a());
                monitor.chip.shunt_register(sensed_a)
            }),
            (MONITOR_BUS, None) => {
                monitor.chip.bus_register(world.supply_sensor.borrow_mut().read(supply_v))
            }
            // Current and power read zero until the chip is calibrated, which no driver does.
            _ => 0,
        })
    }
}

impl i2c::ErrorType for I2cBus {
    type Error = ErrorKind;
}

impl i2c::I2c for I2cBus {
    fn transaction(
        &mut self,
        address: u8,
        operations: &mut [i2c::Operation<'_>],
    ) -> Result<(), ErrorKind> {
        let silent = ErrorKind::NoAcknowledge(NoAcknowledgeSource::Address);
        for operation in operations {
            self.world.spend(I2C_BYTE_NS);
            match operation {
                i2c::Operation::Write(bytes) => {
                    self.world.spend(I2C_BYTE_NS * bytes.len() as u64);
                    self.pointer = bytes.first().copied().unwrap_or(self.pointer);
                    if let [_, high, low] = **bytes {
                        self.access(address, Some(u16::from_be_bytes([high, low])))
                            .ok_or(silent)?;
                    }
                }
                i2c::Operation::Read(bytes) => {
                    let value = self.access(address, None).ok_or(silent)?;
                    bytes.iter_mut().zip(value.to_be_bytes()).for_each(|(byte, read)| *byte = read);
                    self.world.spend(I2C_BYTE_NS * bytes.len() as u64);
                }
            }
        }
        Ok(())
    }
}

/// An LS7366R on an encoder's wires.
pub struct Spi(pub Quadrature);

impl Spi {
    fn exchange(&self, bytes: &mut [u8]) {
        if self.0.with(|encoder, angle_rad| encoder.ls7366r(bytes, angle_rad)).is_none() {
            bytes.fill(0);
        }
        self.0.world.spend(SPI_BYTE_NS * bytes.len() as u64);
    }
}

impl spi::ErrorType for Spi {
    type Error = Infallible;
}

impl spi::SpiDevice for Spi {
    fn transaction(&mut self, operations: &mut [spi::Operation<'_, u8>]) -> Result<(), Infallible> {
        for operation in operations {
            match operation {
                spi::Operation::Write(bytes) => self.exchange(&mut bytes.to_vec()),
                spi::Operation::TransferInPlace(bytes) => self.exchange(bytes),
                spi::Operation::Transfer(read, written) => {
                    let mut bytes = written.to_vec();
                    bytes.resize(bytes.len().max(read.len()), 0);
                    self.exchange(&mut bytes);
                    read.copy_from_slice(&bytes[..read.len()]);
                }
                spi::Operation::Read(bytes) => bytes.fill(0),
                spi::Operation::DelayNs(ns) => self.0.world.spend((*ns).into()),
            }
        }
        Ok(())
    }
}
