#![doc = include_str!("../README.md")]
#![no_std]

#[doc(hidden)]
pub mod board;
mod command;
pub mod config;
#[doc(hidden)]
pub mod converter;
mod fault;
pub mod frame;
mod message;

#[doc(inline)]
pub use board::{Home, nucleo};
pub use command::{Action, Command, Knot, KnotPoint, MAX_SEGMENTS, Request, Segment};
pub use fault::{Fault, FaultKind, GaugeError, PortError, Refusal, Signal};
pub use message::{
    Answer, AxisSample, GaugeSample, Health, Identity, Message, MotionSample, PickOutcome, Picked,
    Reply, Status,
};
pub use twinbench_bud_roller::Settings as PickSettings;

/// The controller's period.
pub const TICK_US: u32 = 1000;
/// The frequency of every board's PWM.
pub const PWM_HZ: u32 = 20_000;
/// The share of a tick that bus transfers may take.
pub const BUS_BUDGET_US: u32 = 800;
/// A driven axis stops when the host has been silent this long.
pub const HOST_SILENCE_US: u32 = 80_000;
/// A driven axis stops within this long of its current sensor reading zero, or of its encoder
/// missing a back-EMF.
pub const SENSOR_SILENCE_US: u32 = 1_000_000;
/// The most axes that one controller serves.
pub const MAX_AXES: usize = 9;
/// The most gauges that one controller serves.
pub const MAX_GAUGES: usize = 8;
/// The most named outputs that one controller serves, and likewise inputs and analog inputs.
pub const MAX_LINES: usize = 8;
/// How many knots of a path the controller holds.
pub const KNOT_QUEUE: usize = 32;
/// The serial line's speed, with 8 data bits, no parity and one stop bit.
pub const BAUD: u32 = 1_000_000;

/// A set of axes or of gauges, by the order in which they were added.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Set(pub u16);

impl Set {
    /// No member.
    pub const EMPTY: Self = Self(0);

    /// Whether `index` is a member.
    pub fn contains(self, index: usize) -> bool {
        index < 16 && self.0 >> index & 1 == 1
    }

    /// The members, in rising order.
    pub fn iter(self) -> impl Iterator<Item = usize> {
        let mut left = self.0;
        core::iter::from_fn(move || {
            let index = (left != 0).then(|| left.trailing_zeros() as usize)?;
            left &= left - 1;
            Some(index)
        })
    }
}

impl FromIterator<usize> for Set {
    /// Indexes from 16 up are left out.
    fn from_iter<T: IntoIterator<Item = usize>>(indexes: T) -> Self {
        Self(
            indexes
                .into_iter()
                .filter(|index| *index < 16)
                .fold(0, |bits, index| bits | 1 << index),
        )
    }
}
