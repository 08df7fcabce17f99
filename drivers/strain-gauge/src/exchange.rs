//! A chip's protocol apart from its bus, so that one source serves blocking and async code.

use crate::{Error, Sample};

const RAILS: [i32; 2] = [-0x80_0000, 0x7F_FFFF];
/// A missing chip is not asked on every call, to leave the bus to the others.
pub const RETRY_US: u64 = 20_000;
/// Half of the quickest chip's period.
#[cfg(feature = "async")]
const NAP_US: u32 = 500;

/// Bytes to write, and then room for those to read.
#[derive(Debug)]
pub struct Transfer {
    bytes: [u8; 5],
    written: usize,
    read: usize,
}

impl Transfer {
    pub fn new(written: &[u8], read: usize) -> Self {
        let mut bytes = [0; 5];
        bytes[..written.len()].copy_from_slice(written);
        Self { bytes, written: written.len(), read }
    }

    pub fn parts(&mut self) -> (&[u8], &mut [u8]) {
        let (written, rest) = self.bytes.split_at_mut(self.written);
        (written, &mut rest[..self.read])
    }

    pub fn answer(&self) -> &[u8] {
        &self.bytes[self.written..][..self.read]
    }
}

/// What comes of a transfer.
pub enum Next {
    /// Another, within the same call.
    Transfer,
    Return(nb::Result<Sample, Error>),
}

impl Next {
    pub const WAIT: Self = Self::Return(Err(nb::Error::WouldBlock));
}

/// A signed code, from its three bytes with the highest first.
pub fn code(bytes: [u8; 3]) -> i32 {
    i32::from_be_bytes([bytes[0], bytes[1], bytes[2], 0]) >> 8
}

pub fn sample_of_24_bits(counts: i32, time_us: u64) -> Result<Sample, Error> {
    if RAILS.contains(&counts) { Err(Error::Saturated) } else { Ok(Sample { counts, time_us }) }
}

/// Ends, since no driver's `WouldBlock` lasts.
#[cfg(feature = "async")]
pub async fn wait(
    delay: &mut impl embedded_hal_async::delay::DelayNs,
    mut poll: impl AsyncFnMut() -> nb::Result<Sample, Error>,
) -> Result<Sample, Error> {
    loop {
        match poll().await {
            Ok(sample) => return Ok(sample),
            Err(nb::Error::Other(error)) => return Err(error),
            Err(nb::Error::WouldBlock) => delay.delay_us(NAP_US).await,
        }
    }
}
