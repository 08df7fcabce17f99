//! The twin's pins, for your own firmware logic or anyone's driver.
//!
//! [`Pins`] is a rig with no controller. It hands out its pins and buses as embedded-hal 1.0 types, plays
//! the operator, injects faults, and shows the true state.
//!
//! ```
//! use embedded_hal::{delay::DelayNs, digital::OutputPin, pwm::SetDutyCycle};
//! use twinbench_files::{Document, rig::Rig};
//! use twinbench_twin::{Truth, pins::Pins};
//!
//! let files = twinbench_fixtures::find("motor-stand").unwrap();
//! let rig = Rig::parse(Document::new("rig.toml", files.rig))?;
//! let pins = Pins::new(&Truth::parse(&Document::new("twin.toml", files.twin), &rig)?, 1);
//!
//! pins.output("joint1.direction")?.set_high()?;
//! pins.pwm("PC6")?.set_duty_cycle_percent(50)?;
//! pins.delay().delay_ms(500);
//! assert!(pins.axis("joint1")?.speed > 3.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Time
//!
//! Everything shares one virtual time. A delay moves it on, and so does every call of a pin, a bus or the
//! clock, by 1 µs plus its traffic, so a busy wait sees the rig change. After the
//! [time limit](Pins::set_time_limit) every pin and bus answers [`HalError::TimeIsUp`].

mod error;
mod hal;
mod signals;
mod timeline;

use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

pub use error::{Error, HalError};
pub use hal::{Analog, Clock, Counter, Delay, I2c, Input, Output, Pwm, Spi};
use twinbench_controller::{Board, Pull};
use twinbench_files::rig::Rig;
use twinbench_files::{Document, FileError};
pub use twinbench_protocol::Action;

use crate::board::{self, TwinBoard};
use crate::world::World;
use crate::{AxisState, Truth};
use hal::Level;
use signals::{Signals, Wire};
use timeline::Timeline;

const DEFAULT_SEED: u64 = 1;

/// A simulated rig whose pins are yours.
///
/// A signal is named after its device and its key in the rig file, as in `joint1.pwm` or `link1.data`, or
/// else as on the board, as in `PC6`. Letter case does not matter.
pub struct Pins {
    truth: Truth,
    signals: Signals,
    time: Rc<Timeline>,
}

impl Pins {
    /// Reads a rig file and its twin file, and switches the rig on with seed 1.
    pub fn open(rig: impl AsRef<Path>, twin: impl AsRef<Path>) -> Result<Self, FileError> {
        let rig = Rig::parse(Document::read(rig.as_ref())?)?;
        let truth = Truth::parse(&Document::read(twin.as_ref())?, &rig)?;
        Ok(Self::new(&truth, DEFAULT_SEED))
    }

    /// A rig that has just been switched on. The seed changes the noise, never the truth.
    ///
    /// The faults of `truth` count their start from now. Those of the link and the controller do nothing.
    pub fn new(truth: &Truth, seed: u64) -> Self {
        let world = Rc::new(World::new(truth, seed));
        // Sets each bridge to what its pull-downs give it, which for some is to coast.
        world.restart();
        world.faults.begin(&world);
        Self {
            truth: truth.clone(),
            signals: Signals::new(&truth.rig, &truth.wiring),
            time: Rc::new(Timeline::new(world)),
        }
    }

    /// Allows this much more virtual time. At first it is 60 s.
    ///
    /// Then the rig stands still, and every pin and bus answers [`HalError::TimeIsUp`]. The clock runs on.
    pub fn set_time_limit(&self, from_now: Duration) {
        self.time.set_limit(from_now);
    }

    /// The virtual time since the rig was switched on. Asking takes none.
    pub fn elapsed(&self) -> Duration {
        Duration::from_nanos(self.time.now_ns())
    }

    fn world(&self) -> &Rc<World> {
        &self.time.world
    }

    fn board(&self) -> TwinBoard {
        TwinBoard::new(Rc::clone(self.world()))
    }

    fn time(&self) -> Rc<Timeline> {
        Rc::clone(&self.time)
    }
}

/// Pins and buses. Each may be taken more than once.
impl Pins {
    /// A digital output, which starts low. A PWM pin can be one too.
    pub fn output(&self, name: &str) -> Result<Output, Error> {
        let pin = self.signals.find(name, "digital output", |wire| match wire {
            Wire::Output(pin) | Wire::Pwm(pin) => Some(pin),
            _ => None,
        })?;
        Ok(Output::new(self.time(), self.board().sink(pin)))
    }

    /// A PWM channel, which starts at zero duty.
    pub fn pwm(&self, name: &str) -> Result<Pwm, Error> {
        let pin = self.signals.find(name, "PWM output", |wire| match wire {
            Wire::Pwm(pin) => Some(pin),
            _ => None,
        })?;
        Ok(Pwm { time: self.time(), pin: self.board().sink(pin) })
    }

    /// A digital input. It is high while nothing drives it.
    pub fn input(&self, name: &str) -> Result<Input, Error> {
        let board = self.board();
        let level = self.signals.find(name, "digital input", |wire| match wire {
            Wire::Input(pin) => Some(Level::Pin(board.source(pin, Pull::Up))),
            Wire::PhaseA(encoder) => Some(Level::PhaseA(board.polled_quadrature(encoder))),
            Wire::PhaseB(encoder) => Some(Level::PhaseB(board.polled_quadrature(encoder))),
            _ => None,
        })?;
        Ok(Input { time: self.time(), level })
    }

    /// A 16-bit timer that counts an encoder.
    pub fn counter(&self, name: &str) -> Result<Counter, Error> {
        let encoder = self.signals.find(name, "encoder timer", |wire| match wire {
            Wire::Timer(encoder) => Some(encoder),
            _ => None,
        })?;
        Ok(Counter { time: self.time(), timer: self.board().polled_quadrature(encoder) })
    }

    /// An analog input of 12 bits, from 0 to 3.3 V.
    pub fn analog(&self, name: &str) -> Result<Analog, Error> {
        let pin = self.signals.find(name, "analog input", |wire| match wire {
            Wire::Analog(pin) => Some(pin),
            _ => None,
        })?;
        Ok(Analog { time: self.time(), pin: self.board().analog_source(pin) })
    }

    /// An LS7366R by its encoder's name, an ADS1220 as `GAUGE.select`, or either by its chip select.
    pub fn spi(&self, name: &str) -> Result<Spi, Error> {
        let board = self.board();
        let device = self.signals.find(name, "SPI device", |wire| match wire {
            Wire::Spi(encoder) => Some(board::Spi::Counter(board.polled_quadrature(encoder))),
            Wire::Select(pin) => Some(board.spi_converter(pin)),
            _ => None,
        })?;
        Ok(Spi { time: self.time(), device })
    }

    /// A share of the I2C bus, on which each chip has its address from the rig file.
    pub fn i2c(&self) -> I2c {
        I2c { time: self.time(), bus: board::I2cBus(Rc::clone(self.world())) }
    }

    /// A delay, which moves the virtual time on and returns at once.
    pub fn delay(&self) -> Delay {
        Delay(self.time())
    }

    /// The virtual time's clock.
    pub fn clock(&self) -> Clock {
        Clock(self.time())
    }
}

/// The operator, and what goes wrong.
impl Pins {
    /// Changes the weights on a gauge until they pull with this nominal force.
    ///
    /// They swing and are off as the twin file's `[weights]` says.
    pub fn hang(&self, gauge: &str, force_n: f64) -> Result<(), Error> {
        self.act(Action::Load { gauge: self.gauge_index(gauge)? as u8, force_n: force_n as f32 })
    }

    /// Holds metal to an axis's home switch, or takes it away.
    pub fn cover_switch(&self, axis: &str, covered: bool) -> Result<(), Error> {
        self.act(Action::CoverSwitch { axis: self.axis_index(axis)? as u8, covered })
    }

    /// Carries out any action of the operator. Axes and gauges count from 0, in the rig file's order.
    pub fn act(&self, action: Action) -> Result<(), Error> {
        self.world().finish_conversions();
        if self.board().act(action) { Ok(()) } else { Err(Error::CannotAct(action)) }
    }

    /// Injects `NAME[@DEVICE][,size=SIZE][,start=TIME]` from [the catalogue](crate::faults()). Its start
    /// counts from now.
    pub fn inject(&self, fault: &str) -> Result<(), Error> {
        let (injection, named) = self.truth.read_fault(fault)?;
        if injection.needs_controller() {
            return Err(Error::NeedsController { fault: named });
        }
        self.world().finish_conversions();
        self.world().faults.add(injection, self.world());
        Ok(())
    }
}

/// The true state, which no sensor shows. Asking takes no virtual time.
impl Pins {
    /// An axis as it truly is, at the last step of the physics.
    pub fn axis(&self, name: &str) -> Result<AxisState, Error> {
        let index = self.axis_index(name)?;
        Ok(AxisState::of(&self.world().machine().axes[index]))
    }

    /// The force that a gauge truly bears, less any swing of its weights.
    pub fn force_n(&self, gauge: &str) -> Result<f64, Error> {
        Ok(self.world().gauge_force_n(self.gauge_index(gauge)?))
    }

    fn axis_index(&self, name: &str) -> Result<usize, Error> {
        signals::position(name, "axis", self.truth.rig.axes.iter().map(|axis| &axis.name))
    }

    fn gauge_index(&self, name: &str) -> Result<usize, Error> {
        signals::position(name, "gauge", self.truth.rig.gauges.iter().map(|gauge| &gauge.name))
    }
}
