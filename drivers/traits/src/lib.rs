#![doc = include_str!("../README.md")]
#![no_std]

/// A monotonic clock.
pub trait Clock {
    /// Microseconds since any fixed moment. The value never falls and never wraps, so an
    /// implementation on a narrow timer must extend it. Reading does not wait.
    fn now_us(&mut self) -> u64;
}

/// An up/down counter that wraps, such as a timer in encoder mode.
pub trait Counter {
    /// Why a count could not be read.
    type Error: core::fmt::Debug;

    /// The counter wraps at two to this power, from 2 to 32. The value never changes.
    fn width_bits(&self) -> u32;

    /// The present count. It may start anywhere: only differences mean anything, and they are
    /// right only while the counter moves less than half its range between two reads.
    fn count(&mut self) -> Result<u32, Self::Error>;
}

/// One channel of an analog-to-digital converter.
pub trait AnalogInput {
    /// Why a conversion failed.
    type Error: core::fmt::Debug;

    /// The voltage at the pin, converted during this call. It clips at the converter's rails.
    fn read_volts(&mut self) -> Result<f32, Self::Error>;
}

impl<T: Clock + ?Sized> Clock for &mut T {
    fn now_us(&mut self) -> u64 {
        T::now_us(self)
    }
}
