//! One description for each board. Apart from [`Home`], this is for Twinbench's own crates, and grows.

pub mod nucleo;
mod pi;
pub mod pico;
mod virtual_board;

use core::fmt;

use serde::{Deserialize, Serialize};

use crate::config::Port;

/// Where a controller runs, which decides what its port numbers mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Home {
    /// The firmware, on a NUCLEO-F446RE.
    Nucleo,
    /// A Raspberry Pi.
    Pi,
    /// A board that only a twin can be, with as many ports as the rig needs.
    Virtual,
    /// The firmware, on a Raspberry Pi Pico.
    Pico,
}

impl Home {
    /// As written in rig files.
    pub fn name(self) -> &'static str {
        self.board().name
    }

    /// Its description. This is the list of boards.
    #[doc(hidden)]
    pub fn board(self) -> &'static Board {
        match self {
            Self::Nucleo => &nucleo::BOARD,
            Self::Pi => &pi::BOARD,
            Self::Virtual => &virtual_board::BOARD,
            Self::Pico => &pico::BOARD,
        }
    }

    /// Every home, in the order of the wire's numbers.
    #[doc(hidden)]
    pub fn all() -> impl Iterator<Item = Self> {
        use serde::de::value::{Error, U32Deserializer};
        (0..).map_while(|number| Self::deserialize(U32Deserializer::<Error>::new(number)).ok())
    }
}

/// What the host must know of a board, to check a wiring and to name a wire.
#[derive(Debug)]
pub struct Board {
    /// For people.
    pub name: &'static str,
    /// Under `[wiring]`. A board without one wires itself.
    pub key: Option<&'static str>,
    /// Writes a pin as it is printed on the board.
    pub pin_name: fn(Port, &mut fmt::Formatter<'_>) -> fmt::Result,
    /// Free to be any digital input or output.
    pub digital_pins: &'static [Port],
    /// With hardware PWM.
    pub pwm_pins: &'static [Port],
    /// If pins that are this many apart share a PWM channel.
    pub pwm_repeats_after: Option<u8>,
    /// The digital pins that I2C takes if a chip needs it.
    pub i2c_pins: &'static [Port],
    /// The same for SPI.
    pub spi_pins: &'static [Port],
    /// Each with its channel of the ADC.
    pub analog_pins: &'static [(Port, u8)],
    /// The top of the analog inputs' range.
    pub analog_full_scale_v: f32,
    /// The ADC's reading there.
    pub analog_top_code: u16,
    /// Each timer that counts an encoder, with its A and B pins.
    pub encoder_timers: &'static [(Port, [Port; 2])],
    /// How many encoders it counts on any two neighbouring pins. Such a counter has its A pin's number.
    pub pin_pair_counters: u8,
    /// Whether it has an SPI bus.
    pub has_spi: bool,
    /// The edges a second that it decodes from pins without loss, over all encoders, if it does that.
    pub most_edges_per_s: Option<f64>,
    /// What its system adds to an I2C transfer.
    pub i2c_call_us: f64,
    /// What its system adds to an SPI transfer or a change of duty.
    pub other_call_us: f64,
    /// What its processor takes of each tick, where that matters.
    pub computing: Option<Computing>,
    /// Whether the host reaches it through a serial line.
    pub has_serial_line: bool,
    /// Whether its PWM keeps running when the controller dies.
    pub needs_watchdog: bool,
    /// Its `model` key, if it has one.
    pub models: Option<Models>,
}

/// The processor's time in the busiest tick, with its samples sent.
#[derive(Debug)]
pub struct Computing {
    /// With no axis and no gauge.
    pub base_us: f64,
    /// For each servo that follows a path.
    pub axis_us: f64,
    /// For the one gauge that is always polled, beyond its bus time.
    pub gauge_us: f64,
}

/// The models of a board, of which the older ones have fewer PWM channels.
#[derive(Debug)]
pub struct Models {
    /// What its makers call it, before the model's number.
    pub family: &'static str,
    /// The first model on which each PWM pin has its own channel, and the default.
    pub newest: u32,
    /// The pins that share a channel before that.
    pub shared_pwm: &'static [[Port; 2]],
    /// What the system may add to an I2C transfer on the newest model, in place of the board's figure.
    pub newest_i2c_call_us: f64,
}

impl Board {
    /// A pin as it is written in rig files and on the board.
    pub fn pin(&self, pin: Port) -> impl fmt::Display + use<> {
        let write = self.pin_name;
        fmt::from_fn(move |f| write(pin, f))
    }
}
