use heapless::Vec;
use serde::{Deserialize, Serialize};

use crate::{Fault, GaugeError, Home, MAX_AXES, Refusal, Set};

/// From controller to host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Message {
    /// The answer to a request.
    Reply(Reply),
    /// One tick of the recorded axes.
    Motion(MotionSample),
    /// One outcome of a recorded gauge.
    Gauge(GaugeSample),
}

/// Every reply carries the whole status, so no event can be lost on the line.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// The request's.
    pub sequence: u16,
    /// Differs after every restart.
    pub boot_id: u32,
    /// What came of the command.
    pub outcome: Result<Answer, Refusal>,
    /// As it is now.
    pub status: Status,
}

/// What a command gives back.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Answer {
    /// Nothing more to say.
    Done,
    /// To `Hello`.
    Identity(Identity),
    /// To `LastHome`: the encoder's counts at the switch's two edges.
    Homed { tripped_counts: i32, released_counts: i32 },
    /// To `Health`.
    Health(Health),
    /// To `LastPick`.
    Picked(Picked),
    /// To `EndSwitch`.
    EndSwitch { tripped: bool },
    /// To `FallbackClock`: if it has, how far that clock may be off, as a share.
    FallbackClock { tolerance: Option<f32> },
    /// To `ReadInput`. There is no level if the pin cannot be read.
    Input { high: Option<bool> },
    /// To `ReadAnalog`. There is no voltage if its converter does not respond.
    Analog { volts: Option<f32> },
}

/// A bud roller's cycle.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Picked {
    /// How it ended.
    pub outcome: PickOutcome,
    /// How long it took.
    pub duration_s: f32,
    /// How often it reversed out of a jam.
    pub jams: u8,
    /// How many buds came off.
    pub partings: u8,
    /// The torque at the parting that was asked about, if there was one.
    pub parting_nm: Option<f32>,
}

/// How a bud roller's cycle ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum PickOutcome {
    /// One bud or more came off, and the rollers are free.
    Parted,
    /// The rollers met nothing.
    NoContact,
    /// They met something that did not part.
    NeverParted,
    /// They jammed, and reversing did not clear it.
    Jammed,
}

/// Who is answering.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    /// Whose wiring the controller expects.
    pub home: Home,
    /// Whether a twin plays that home.
    pub simulated: bool,
    /// The controller's major, minor and patch version.
    pub version: [u16; 3],
}

/// The controller's state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    /// The controller's clock.
    pub time_us: u64,
    /// The index that the next sample will carry.
    pub next_sample: u32,
    /// The latched fault.
    pub fault: Option<Fault>,
    /// The axes whose outputs are on.
    pub driving: Set,
    /// The axes in the middle of an excitation, a path or homing.
    pub busy: Set,
    /// The axes that know their position.
    pub homed: Set,
    /// The axes whose home switch is tripped.
    pub tripped: Set,
    /// Whether the emergency stop's circuit is open.
    pub emergency_stop: bool,
    /// How many more knots fit in the queue.
    pub free_knots: u8,
}

/// Counted since the last `Configure`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Health {
    /// The longest that a tick took, bus transfers included.
    pub longest_tick_us: u32,
    /// The longest from the start of one tick to the start of the next.
    pub longest_period_us: u32,
    /// Pulses on home switches that were too short to believe.
    pub switch_glitches: u32,
    /// How often the motors' timers have passed the end of their count.
    pub counter_wraps: u32,
}

/// The recorded axes at one tick.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MotionSample {
    /// Counts samples of both kinds, so that the host sees every gap.
    pub index: u32,
    /// The start of the tick.
    pub time_us: u64,
    /// How far along the path the set points are, while one is followed.
    pub path_ticks: Option<u32>,
    /// The motor supply.
    pub supply_v: f32,
    /// The axes whose home switch is tripped.
    pub tripped: Set,
    /// The auxiliary input, if there is one.
    pub auxiliary_v: Option<f32>,
    /// One for each recorded axis, in order.
    pub axes: Vec<AxisSample, MAX_AXES>,
}

/// One axis at one tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AxisSample {
    /// The encoder's count since the axis was added. It wraps.
    pub counts: i32,
    /// Likewise for the reference encoder.
    pub reference_counts: Option<i32>,
    /// The motor's current, or NaN on an axis without a sensor.
    pub current_a: f32,
    /// Applied from this tick to the next, in parts of [`AxisSample::FULL_DUTY`].
    pub duty: i16,
}

impl AxisSample {
    /// The whole supply.
    pub const FULL_DUTY: i16 = i16::MAX;
}

/// A gauge's reading, or the reason why there is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GaugeSample {
    /// As for [`MotionSample::index`].
    pub index: u32,
    /// When it was converted.
    pub time_us: u64,
    /// Which gauge.
    pub gauge: u8,
    /// The converter's code.
    pub counts: Result<i32, GaugeError>,
}
