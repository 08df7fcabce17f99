//! I2C and SPI. `rppal`'s own adapters lose the repeated start and the cause of a failure.

use std::io;
use std::sync::atomic::{AtomicU8, Ordering};

use embedded_hal::delay::DelayNs;
use embedded_hal::i2c::{self, NoAcknowledgeSource};
use embedded_hal::spi;
use rppal::gpio::{OutputPin, Pin};
use rppal::spi::{Bus, Mode, SlaveSelect, Spi};
use rustix::io::Errno;

use super::pins::Spin;

pub const I2C_HZ: u32 = 400_000;
/// The kernel's shortest. Its default of a second would freeze the loop on a stuck bus.
const I2C_TIMEOUT_MS: u32 = 10;
/// What an LS7366R manages at 3.3 V.
const SPI_HZ: u32 = 4_000_000;

/// One chip's handle on a bus. The kernel keeps transfers apart.
pub struct I2cShare {
    bus: rppal::i2c::I2c,
    address: Option<u8>,
}

impl I2cShare {
    pub fn open(bus: u8) -> io::Result<Self> {
        let bus = rppal::i2c::I2c::with_bus(bus).map_err(i2c_cause)?;
        bus.set_timeout(I2C_TIMEOUT_MS).map_err(i2c_cause)?;
        Ok(Self { bus, address: None })
    }

    fn transfer(
        &mut self,
        address: u8,
        operations: &mut [i2c::Operation<'_>],
    ) -> rppal::i2c::Result<()> {
        use i2c::Operation::{Read, Write};
        if self.address != Some(address) {
            self.bus.set_slave_address(address.into())?;
            self.address = Some(address);
        }
        match operations {
            [] => Ok(()),
            [Write(bytes)] => self.bus.write(bytes).map(drop),
            [Read(buffer)] => self.bus.read(buffer).map(drop),
            [Write(bytes), Read(buffer)] => self.bus.write_read(bytes, buffer),
            // The Pi's controller cannot hold the bus through a longer chain.
            _ => Err(rppal::i2c::Error::FeatureNotSupported),
        }
    }
}

/// The bus's clock, as the device tree set it.
pub fn i2c_clock_hz(bus: u8) -> Option<u32> {
    let bytes = std::fs::read(format!("/sys/bus/i2c/devices/i2c-{bus}/of_node/clock-frequency"));
    Some(u32::from_be_bytes(bytes.ok()?.try_into().ok()?))
}

fn i2c_cause(error: rppal::i2c::Error) -> io::Error {
    match error {
        rppal::i2c::Error::Io(error) => error,
        error => io::Error::other(error),
    }
}

fn i2c_kind(error: rppal::i2c::Error) -> i2c::ErrorKind {
    let rppal::i2c::Error::Io(error) = error else { return i2c::ErrorKind::Other };
    match Errno::from_io_error(&error) {
        Some(Errno::REMOTEIO) => i2c::ErrorKind::NoAcknowledge(NoAcknowledgeSource::Unknown),
        Some(Errno::NXIO) => i2c::ErrorKind::NoAcknowledge(NoAcknowledgeSource::Address),
        Some(Errno::AGAIN) => i2c::ErrorKind::ArbitrationLoss,
        Some(Errno::TIMEDOUT | Errno::IO) => i2c::ErrorKind::Bus,
        _ => i2c::ErrorKind::Other,
    }
}

impl i2c::ErrorType for I2cShare {
    type Error = i2c::ErrorKind;
}

impl i2c::I2c for I2cShare {
    fn transaction(
        &mut self,
        address: u8,
        operations: &mut [i2c::Operation<'_>],
    ) -> Result<(), i2c::ErrorKind> {
        self.transfer(address, operations).map_err(i2c_kind)
    }
}

/// A chip on SPI0, selected by a GPIO pin. The bus's own CE0 toggles too, and stays unconnected.
pub struct SpiChip {
    bus: Spi,
    select: OutputPin,
    mode: Mode,
}

/// The kernel keeps one mode for the bus, which its chips must take turns to set.
static MODE_IN_FORCE: AtomicU8 = AtomicU8::new(0);

impl SpiChip {
    pub fn open(select: Pin, mode: Mode) -> io::Result<Self> {
        let mut select = select.into_output_high();
        select.set_reset_on_drop(false);
        match Spi::new(Bus::Spi0, SlaveSelect::Ss0, SPI_HZ, mode) {
            Ok(bus) => {
                MODE_IN_FORCE.store(mode as u8, Ordering::Relaxed);
                Ok(Self { bus, select, mode })
            }
            Err(rppal::spi::Error::Io(error)) => Err(error),
            Err(error) => Err(io::Error::other(error)),
        }
    }

    fn operate(&mut self, operation: &mut spi::Operation<'_, u8>) -> rppal::spi::Result<()> {
        match operation {
            spi::Operation::Read(buffer) => _ = self.bus.read(buffer)?,
            spi::Operation::Write(bytes) => _ = self.bus.write(bytes)?,
            spi::Operation::Transfer(buffer, bytes) => {
                let both = self.bus.transfer(buffer, bytes)?;
                match (&mut buffer[both..], &bytes[both..]) {
                    ([], []) => {}
                    ([], rest) => _ = self.bus.write(rest)?,
                    (rest, _) => _ = self.bus.read(rest)?,
                }
            }
            spi::Operation::TransferInPlace(bytes) => {
                let mut copy = [0; 32];
                for chunk in bytes.chunks_mut(copy.len()) {
                    let sent = &mut copy[..chunk.len()];
                    sent.copy_from_slice(chunk);
                    self.bus.transfer(chunk, sent)?;
                }
            }
            spi::Operation::DelayNs(ns) => Spin.delay_ns(*ns),
        }
        Ok(())
    }
}

impl spi::ErrorType for SpiChip {
    type Error = spi::ErrorKind;
}

impl spi::SpiDevice for SpiChip {
    fn transaction(
        &mut self,
        operations: &mut [spi::Operation<'_, u8>],
    ) -> Result<(), spi::ErrorKind> {
        if MODE_IN_FORCE.load(Ordering::Relaxed) != self.mode as u8 {
            self.bus.set_mode(self.mode).or(Err(spi::ErrorKind::Other))?;
            MODE_IN_FORCE.store(self.mode as u8, Ordering::Relaxed);
        }
        self.select.set_low();
        let outcome = operations.iter_mut().try_for_each(|operation| self.operate(operation));
        self.select.set_high();
        outcome.or(Err(spi::ErrorKind::Other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errno_121_is_an_absent_chip_and_a_timeout_is_not() {
        let kind = |errno| i2c_kind(io::Error::from_raw_os_error(errno).into());
        assert!(matches!(kind(121), i2c::ErrorKind::NoAcknowledge(_)));
        assert_eq!(kind(110), i2c::ErrorKind::Bus);
    }
}
