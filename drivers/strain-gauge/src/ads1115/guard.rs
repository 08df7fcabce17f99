use embedded_hal::i2c::{self, ErrorKind, ErrorType, I2c, Operation};

use crate::Error;

const CONFIG_REGISTER: u8 = 1;
/// All but the OS bit, which reads differently from how it is written.
const SETTINGS_MASK: u16 = 0x7FFF;

/// Watches the crate's traffic. The crate reads the configuration before every step but keeps only
/// one bit of it, so checking the rest here finds a chip reset with no extra transfer.
#[derive(Debug)]
pub(super) struct GuardedBus<I> {
    i2c: I,
    written: Option<u16>,
}

/// Carries our error through the crate.
#[derive(Debug)]
pub(super) struct Escape(pub Error);

impl i2c::Error for Escape {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Other
    }
}

fn bus_failure(error: impl i2c::Error) -> Escape {
    Escape(Error::of_i2c(error))
}

impl<I> GuardedBus<I> {
    pub fn new(i2c: I) -> Self {
        Self { i2c, written: None }
    }

    pub fn release(self) -> I {
        self.i2c
    }
}

impl<I> ErrorType for GuardedBus<I> {
    type Error = Escape;
}

impl<I: I2c> I2c for GuardedBus<I> {
    fn write(&mut self, address: u8, bytes: &[u8]) -> Result<(), Escape> {
        self.i2c.write(address, bytes).map_err(bus_failure)?;
        if let [CONFIG_REGISTER, high, low] = *bytes {
            self.written = Some(u16::from_be_bytes([high, low]) & SETTINGS_MASK);
        }
        Ok(())
    }

    fn write_read(&mut self, address: u8, pointer: &[u8], read: &mut [u8]) -> Result<(), Escape> {
        self.i2c.write_read(address, pointer, read).map_err(bus_failure)?;
        match (pointer, &*read, self.written) {
            ([CONFIG_REGISTER], &[high, low], Some(written))
                if u16::from_be_bytes([high, low]) & SETTINGS_MASK != written =>
            {
                Err(Escape(Error::ChipReset))
            }
            _ => Ok(()),
        }
    }

    fn transaction(&mut self, address: u8, operations: &mut [Operation<'_>]) -> Result<(), Escape> {
        self.i2c.transaction(address, operations).map_err(bus_failure)
    }
}
