use serde::{Deserialize, Serialize};

use crate::config::End;

/// Why the controller turned its outputs off. It stays latched until `ClearFault`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    /// What happened.
    pub kind: FaultKind,
    /// Where, unless it concerns the whole rig.
    pub axis: Option<u8>,
    /// What was measured, in SI, where the kind has a figure.
    pub value: f32,
    /// What it should have stayed within.
    pub limit: f32,
}

impl Fault {
    /// A fault of the whole rig, or of an axis yet to be filled in.
    pub fn new(kind: FaultKind, value: f32, limit: f32) -> Self {
        Self { kind, axis: None, value, limit }
    }
}

impl From<FaultKind> for Fault {
    fn from(kind: FaultKind) -> Self {
        Self::new(kind, 0.0, 0.0)
    }
}

/// The kinds of fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum FaultKind {
    #[error("the host fell silent")]
    HostSilent,
    #[error("the emergency stop is open")]
    EmergencyStop,
    #[error("over-current")]
    OverCurrent,
    #[error("the winding is overheating")]
    Overheating,
    #[error("stall")]
    Stall,
    #[error("following error")]
    FollowingError,
    #[error("travel limit")]
    TravelLimit,
    #[error("the path ran out in mid-move")]
    PathStarved,
    #[error("the motor supply is low")]
    SupplyLow,
    #[error("the control loop was held up")]
    LoopLate,
    #[error("the home switch was not found")]
    SwitchNotFound,
    #[error("the home switch never released")]
    SwitchNeverReleased,
    #[error("the home switch is unsteady")]
    SwitchUnsteady,
    #[error("the encoder lost edges")]
    EncoderLostEdges,
    #[error("the {0} does not respond")]
    DeviceFailed(Signal),
    #[error("the count stands still under a drive")]
    NoFeedback,
    #[error("the motor follows its drive, and its current does not")]
    NoCurrent,
    #[error("neither the current nor the count follows the drive")]
    NoDrive,
    #[error("the count stands still under a drive, and no current sensor says why")]
    NoMotion,
    #[error("the axis ran into its {}", Signal::EndSwitch(*.0))]
    EndSwitch(End),
}

/// A part of a rig that the controller is wired to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum Signal {
    #[error("bridge")]
    Bridge,
    #[error("encoder")]
    Encoder,
    #[error("reference encoder")]
    Reference,
    #[error("current sensor")]
    Current,
    #[error("supply sensor")]
    Supply,
    #[error("home switch")]
    Switch,
    #[error("emergency stop")]
    EmergencyStop,
    #[error("heartbeat pin")]
    Heartbeat,
    #[error("gauge converter")]
    Gauge,
    #[error("auxiliary input")]
    Auxiliary,
    #[error("{} end switch", if *.0 == End::Low { "low" } else { "high" })]
    EndSwitch(End),
    #[error("output")]
    Output,
    #[error("input")]
    Input,
    #[error("analog input")]
    Analog,
}

/// Why a gauge gave no sample.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, thiserror::Error,
)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum GaugeError {
    #[error("the converter does not respond")]
    NotResponding,
    #[error("the converter's data line is stuck low")]
    DataStuckLow,
    #[error("a pause spoiled the read")]
    ClockPulseTooLong,
    #[error("the converter was reset")]
    ChipReset,
    #[error("the converter is saturated")]
    Saturated,
    #[error("the converter had not settled")]
    Unsettled,
    #[error("the converter's bus or pins failed")]
    Bus,
}

/// Why a board cannot give a port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum PortError {
    #[error("this board has no such port")]
    NoSuchPort,
    #[error("its port is already in use")]
    InUse,
    #[error("its port could not be opened")]
    Unavailable,
}

/// Why a command was not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum Refusal {
    #[error("no session is open")]
    NoSession,
    #[error("the request is out of sequence")]
    OutOfSequence,
    #[error("the command or its frame is of another version")]
    Unsupported,
    #[error("the rig is not configured")]
    NotConfigured,
    #[error("the {0} cannot be set up: {1}")]
    Port(Signal, PortError),
    #[error("the bridge's wiring cannot make the axis's kind of stop")]
    CannotStop,
    #[error("there is no room for more")]
    Full,
    #[error("there is no such device")]
    NoSuchDevice,
    #[error("a value is out of range or not a number")]
    BadValue,
    #[error("a fault is latched")]
    Faulted,
    #[error("an axis is busy")]
    Busy,
    #[error("the axis's servo is off")]
    NotHolding,
    #[error("the axis is not homed")]
    NotHomed,
    #[error("the path leaves the travel limits")]
    BeyondTravel,
    #[error("only a simulated rig can do that")]
    NeedsHands,
}
