//! I2C, and SPI at 4 MHz. Their traffic takes time on the twin's clock.

use std::convert::Infallible;
use std::rc::Rc;

use embedded_hal::i2c::{self, ErrorKind, NoAcknowledgeSource};
use embedded_hal::spi;
use twinbench_protocol::converter::Connection;

use super::pins::Quadrature;
use crate::chips::{Converter, Selection};
use crate::world::World;

const SPI_BYTE_NS: u64 = 2000;
const GENERAL_CALL: u8 = 0;
const GENERAL_RESET: u8 = 6;
/// What is read when no chip drives the line.
const PULLED_UP: u8 = 0xFF;
const SILENT: ErrorKind = ErrorKind::NoAcknowledge(NoAcknowledgeSource::Address);

pub struct I2cBus(pub Rc<World>);

/// A chip that answers, by its place in the world.
#[derive(Clone, Copy)]
enum Chip {
    /// It has a pointer and registers of 16 bits. `word` is the one on its way in or out.
    Monitor {
        index: usize,
        word: [u8; 2],
    },
    Converter(usize),
}

impl Chip {
    fn at(world: &World, wanted: u8) -> Option<Self> {
        let monitor = world.monitors.iter().position(|chip| chip.borrow().place.address == wanted);
        monitor.map(|index| Self::Monitor { index, word: [0; 2] }).or_else(|| {
            let is_there = |connection| matches!(connection, Connection::I2c { address, .. } if address == wanted);
            let index = world.find_converter(is_there)?;
            let is_fitted = matches!(world.gauges[index].borrow().0, Converter::OnI2c(_));
            is_fitted.then_some(Self::Converter(index))
        })
    }

    /// `place` counts the bytes since the address.
    fn receive(&mut self, world: &World, place: usize, byte: u8) {
        match self {
            Self::Monitor { index, word } => {
                let chip = &mut world.monitors[*index].borrow_mut().chip;
                match place {
                    0 => chip.pointer = byte,
                    1 => word[0] = byte,
                    2 => chip.write(u16::from_be_bytes([word[0], byte]), world.now_ns()),
                    _ => {}
                }
            }
            Self::Converter(index) => {
                // The first byte only points at a register, so the chip need not feel its load.
                let mut own = if place == 0 {
                    world.gauges[*index].borrow_mut()
                } else {
                    world.gauge(*index)
                };
                if let (Converter::OnI2c(chip), gauge) = &mut *own {
                    chip.receive(place, byte, world.now_ns(), gauge);
                }
            }
        }
    }

    fn send(&mut self, world: &World, place: usize) -> u8 {
        match self {
            Self::Monitor { index, word } => {
                if place == 0 {
                    *word = read_monitor(world, *index).to_be_bytes();
                }
                word.get(place).copied().unwrap_or(PULLED_UP)
            }
            Self::Converter(index) => match &mut *world.gauge(*index) {
                (Converter::OnI2c(chip), gauge) => chip.send(place, world.now_ns(), gauge),
                _ => PULLED_UP,
            },
        }
    }
}

fn read_monitor(world: &World, index: usize) -> u16 {
    let supply_v = world.machine().supply_v();
    let monitor = &mut *world.monitors[index].borrow_mut();
    let axis = monitor.axis;
    let sense_a =
        |true_a| axis.map_or(0.0, |axis| world.axes[axis].borrow_mut().current.read(true_a));
    let analog = monitor.analog;
    let sense_v = || match analog {
        Some(index) => world.bench.sense_analog_v(world, index),
        None => world.supply_sensor.borrow_mut().read(supply_v),
    };
    monitor.chip.read(world.now_ns(), sense_a, sense_v)
}

impl I2cBus {
    /// Every chip answers the general call, and one byte of it resets them.
    fn call_all(&self, operations: &[i2c::Operation<'_>]) -> Result<(), ErrorKind> {
        let world = &self.0;
        world.spend(2 * world.i2c_byte_ns);
        let [i2c::Operation::Write(bytes)] = operations else { return Err(SILENT) };
        let resets = **bytes == [GENERAL_RESET];
        let mut is_answered = !world.monitors.is_empty();
        for monitor in world.monitors.iter().filter(|_| resets) {
            monitor.borrow_mut().chip.reset(world.now_ns());
        }
        for gauge in &world.gauges {
            if let Converter::OnI2c(chip) = &mut gauge.borrow_mut().0 {
                is_answered |= chip.hear_general_call(resets);
            }
        }
        if is_answered { Ok(()) } else { Err(SILENT) }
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
        if address == GENERAL_CALL {
            return self.call_all(operations);
        }
        let world = &*self.0;
        let mut chip = Chip::at(world, address);
        let mut was_reading = None;
        let mut bytes_passed = 0;
        for operation in operations {
            // Neighbours of one direction run together, with no new start between them.
            let is_reading = matches!(operation, i2c::Operation::Read(_));
            if was_reading.replace(is_reading) != Some(is_reading) {
                world.spend(world.i2c_byte_ns);
                bytes_passed = 0;
            }
            match operation {
                i2c::Operation::Write(bytes) => {
                    world.spend(world.i2c_byte_ns * bytes.len() as u64);
                    let Some(chip) = &mut chip else { continue };
                    for byte in bytes.iter().copied() {
                        chip.receive(world, bytes_passed, byte);
                        bytes_passed += 1;
                    }
                }
                i2c::Operation::Read(bytes) => {
                    let chip = chip.as_mut().ok_or(SILENT)?;
                    for byte in bytes.iter_mut() {
                        *byte = chip.send(world, bytes_passed);
                        bytes_passed += 1;
                    }
                    world.spend(world.i2c_byte_ns * bytes.len() as u64);
                }
            }
        }
        chip.map(drop).ok_or(SILENT)
    }
}

pub enum Spi {
    /// An LS7366R on an encoder's wires.
    Counter(Quadrature),
    /// A gauge's converter, if one has that select.
    Converter(Rc<World>, Option<usize>),
}

/// What has passed since a chip was selected.
#[derive(Default)]
struct Selected {
    counter: Selection,
    bytes: usize,
}

impl Spi {
    fn world(&self) -> &World {
        match self {
            Self::Counter(wires) => &wires.world,
            Self::Converter(world, _) => world,
        }
    }

    fn exchange(&self, selected: &mut Selected, bytes: &mut [u8]) {
        let answered = match self {
            Self::Counter(wires) => wires.with(|encoder, angle_rad| {
                let edges = encoder.counts(angle_rad);
                for byte in bytes.iter_mut() {
                    *byte = encoder.ls7366r.exchange(&mut selected.counter, *byte, edges);
                }
            }),
            Self::Converter(world, index) => index.and_then(|index| {
                let (Converter::OnSpi(chip), gauge) = &mut *world.gauge(index) else { return None };
                for (place, byte) in (selected.bytes..).zip(bytes.iter_mut()) {
                    *byte = chip.exchange(place, *byte, world.now_ns(), gauge);
                }
                Some(())
            }),
        };
        if answered.is_none() {
            bytes.fill(0);
        }
        selected.bytes += bytes.len();
        self.world().spend(SPI_BYTE_NS * bytes.len() as u64);
    }
}

impl spi::ErrorType for Spi {
    type Error = Infallible;
}

impl spi::SpiDevice for Spi {
    fn transaction(&mut self, operations: &mut [spi::Operation<'_, u8>]) -> Result<(), Infallible> {
        let selection = &mut Selected::default();
        for operation in operations {
            match operation {
                spi::Operation::Write(bytes) => self.exchange(selection, &mut bytes.to_vec()),
                spi::Operation::TransferInPlace(bytes) => self.exchange(selection, bytes),
                spi::Operation::Transfer(read, written) => {
                    let mut bytes = written.to_vec();
                    bytes.resize(bytes.len().max(read.len()), 0);
                    self.exchange(selection, &mut bytes);
                    read.copy_from_slice(&bytes[..read.len()]);
                }
                spi::Operation::Read(bytes) => {
                    bytes.fill(0);
                    self.exchange(selection, bytes);
                }
                spi::Operation::DelayNs(ns) => self.world().spend((*ns).into()),
            }
        }
        Ok(())
    }
}
