use core::convert::Infallible;

use embedded_hal::delay::DelayNs;
use embedded_hal::digital::{InputPin, OutputPin};
use embedded_hal::i2c::I2c;
use embedded_hal::pwm::SetDutyCycle;
use embedded_hal::spi::{self, SpiDevice};
use twinbench_protocol::config::Port;
use twinbench_protocol::{Action, Home, PortError};
use twinbench_traits::{AnalogInput, Clock, Counter};

/// An input's resistor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pull {
    /// To the supply.
    Up,
    /// To ground.
    Down,
}

/// An edge queue overflowed, so the position is no longer known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EdgesLost;

/// The edges of an encoder's two pins, in the order in which they happened.
pub trait EdgeQueue {
    /// The levels of A and B after the next edge, or `None` when all have been taken. The very first
    /// call gives the levels at the start.
    fn next_levels(&mut self) -> Result<Option<(bool, bool)>, EdgesLost>;
}

/// A home of the controller: it hands out pins and buses by number.
pub trait Board {
    /// Every clock of a board reads the same time.
    type Clock: Clock;
    /// Must manage 1 µs without sleeping.
    type Delay: DelayNs;
    /// A digital output.
    type Output: OutputPin;
    /// A digital input.
    type Input: InputPin;
    /// A PWM channel.
    type Pwm: SetDutyCycle;
    /// A timer in encoder mode.
    type Counter: Counter;
    /// Two pins whose edges are queued.
    type Edges: EdgeQueue;
    /// An analog input.
    type Analog: AnalogInput;
    /// A share of an I2C bus at 400 kHz.
    type I2c: I2c;
    /// An SPI device.
    type Spi: SpiDevice;

    /// Whose port numbers this board uses.
    fn home(&self) -> Home;
    /// A number that differs after every restart.
    fn boot_id(&self) -> u32;
    /// Takes every port back. The controller has dropped them all.
    fn reclaim_ports(&mut self);

    /// The board's clock.
    fn clock(&self) -> Self::Clock;
    /// A busy wait.
    fn delay(&self) -> Self::Delay;
    /// An output that starts low.
    fn output(&mut self, pin: Port) -> Result<Self::Output, PortError>;
    /// An input.
    fn input(&mut self, pin: Port, pull: Pull) -> Result<Self::Input, PortError>;
    /// A PWM channel that starts at zero duty.
    fn pwm(&mut self, pin: Port) -> Result<Self::Pwm, PortError>;
    /// A timer in encoder mode.
    fn counter(&mut self, timer: Port) -> Result<Self::Counter, PortError>;
    /// The edges of two pins.
    fn edges(&mut self, a: Port, b: Port) -> Result<Self::Edges, PortError>;
    /// An analog input.
    fn analog(&mut self, pin: Port) -> Result<Self::Analog, PortError>;
    /// A share of a bus, which may be asked for many times.
    fn i2c(&mut self, bus: Port) -> Result<Self::I2c, PortError>;
    /// The SPI device that this pin selects, in mode 0.
    fn spi(&mut self, chip_select: Port) -> Result<Self::Spi, PortError>;

    /// The same in mode 1, which a board need not have.
    fn spi_in_mode_1(&mut self, _chip_select: Port) -> Result<Self::Spi, PortError> {
        Err(PortError::NoSuchPort)
    }

    /// Passed on to the host, so that it can mark its results. The controller never looks at it.
    fn is_simulated(&self) -> bool {
        false
    }

    /// If the board has lost its crystal: how far the clock that it runs on may be off, as a share.
    fn fallback_clock(&self) -> Option<f32> {
        None
    }

    /// Carries out an operator's action. Returns whether it could.
    fn act(&mut self, _action: Action) -> bool {
        false
    }
}

/// Stands for a kind of port that a board lacks. No value of it exists.
#[derive(Debug)]
pub enum Absent {}

impl EdgeQueue for Absent {
    fn next_levels(&mut self) -> Result<Option<(bool, bool)>, EdgesLost> {
        match *self {}
    }
}

impl Counter for Absent {
    type Error = Infallible;

    fn width_bits(&self) -> u32 {
        match *self {}
    }

    fn count(&mut self) -> Result<u32, Infallible> {
        match *self {}
    }
}

impl AnalogInput for Absent {
    type Error = Infallible;

    fn read_volts(&mut self) -> Result<f32, Infallible> {
        match *self {}
    }
}

impl spi::ErrorType for Absent {
    type Error = Infallible;
}

impl SpiDevice for Absent {
    fn transaction(&mut self, _: &mut [spi::Operation<'_, u8>]) -> Result<(), Infallible> {
        match *self {}
    }
}
