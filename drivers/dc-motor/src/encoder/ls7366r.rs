use embedded_hal::spi::SpiDevice;
use twinbench_traits::Counter;

const WRITE_MDR0: u8 = 0x88;
const WRITE_MDR1: u8 = 0x90;
const READ_MDR0: u8 = 0x48;
const READ_CNTR: u8 = 0x60;
/// Four counts a line, free running, no index.
const MDR0_X4: u8 = 0x03;
/// Four bytes wide, counting enabled.
const MDR1_32_BITS: u8 = 0x00;
const READS_PER_CHECK: u8 = 64;

/// Why the LS7366R gave no count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Ls7366rError<E> {
    /// The transfer failed.
    #[error("the SPI transfer to the LS7366R failed: {0:?}")]
    Bus(E),
    /// The mode register does not hold what was written: the chip is absent or has lost power.
    #[error("the LS7366R's mode register reads {found:#04x}, not 0x03: it is absent or was reset")]
    ModeLost {
        /// What MDR0 read as.
        found: u8,
    },
}

/// The LS7366R quadrature counter, on SPI mode 0.
#[derive(Debug)]
pub struct Ls7366r<S> {
    spi: S,
    configured: bool,
    reads_until_check: u8,
}

impl<S: SpiDevice> Ls7366r<S> {
    /// Sends nothing: the chip is configured by the first count, and again after it has failed.
    pub fn new(spi: S) -> Self {
        Self { spi, configured: false, reads_until_check: 0 }
    }

    /// Gives back the SPI device.
    pub fn release(self) -> S {
        self.spi
    }

    fn check_mode(&mut self) -> Result<(), Ls7366rError<S::Error>> {
        if !self.configured {
            self.spi.write(&[WRITE_MDR0, MDR0_X4]).map_err(Ls7366rError::Bus)?;
            self.spi.write(&[WRITE_MDR1, MDR1_32_BITS]).map_err(Ls7366rError::Bus)?;
        }
        let mut bytes = [READ_MDR0, 0];
        self.spi.transfer_in_place(&mut bytes).map_err(Ls7366rError::Bus)?;
        self.configured = bytes[1] == MDR0_X4;
        if self.configured { Ok(()) } else { Err(Ls7366rError::ModeLost { found: bytes[1] }) }
    }
}

impl<S: SpiDevice> Counter for Ls7366r<S> {
    type Error = Ls7366rError<S::Error>;

    fn width_bits(&self) -> u32 {
        32
    }

    fn count(&mut self) -> Result<u32, Self::Error> {
        if self.reads_until_check == 0 {
            self.check_mode()?;
            self.reads_until_check = READS_PER_CHECK;
        }
        self.reads_until_check -= 1;
        let mut bytes = [READ_CNTR, 0, 0, 0, 0];
        self.spi.transfer_in_place(&mut bytes).map_err(Ls7366rError::Bus)?;
        let [_, count @ ..] = bytes;
        Ok(u32::from_be_bytes(count))
    }
}
