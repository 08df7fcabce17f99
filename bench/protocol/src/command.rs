use heapless::Vec;
use serde::{Deserialize, Serialize};

use crate::config::{
    AxisConfig, BenchConfig, BridgeConfig, CurrentConfig, End, EndSwitchConfig, GaugeConfig, Port,
    SupplyConfig,
};
use crate::{MAX_AXES, PickSettings, Set};

/// The most segments in one excitation.
pub const MAX_SEGMENTS: usize = 8;

/// From host to controller. The host waits for each reply, and sends the same request again if none
/// comes; the controller then repeats its answer without running the command again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// One more than the last request's, wrapping. `Hello` may start anywhere.
    pub sequence: u16,
    /// What to do.
    pub command: Command,
}

/// What the host can ask.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Command {
    /// Opens a session, under a number that the host has not used before. It stops everything.
    Hello { session: u32 },
    /// Asks for the status, and shows that the host is alive.
    Poll,
    /// Turns every output off.
    Stop,
    /// Forgets all devices and sets up what they share.
    Configure(BenchConfig),
    /// Sets up the next axis.
    AddAxis(AxisConfig),
    /// Sets up the next gauge.
    AddGauge(GaugeConfig),
    /// Chooses whose samples are sent.
    Record { axes: Set, gauges: Set },
    /// Unlatches the fault. Nothing moves until it is commanded again.
    ClearFault,
    /// Applies a waveform, on top of the servo if that is on. Moving further than `max_travel` from
    /// the start is a fault.
    Excite { axis: u8, segments: Vec<Segment, MAX_SEGMENTS>, max_travel: f32 },
    /// Closes the servo loops where the axes stand.
    Hold { axes: Set },
    /// Adds a knot to the path.
    Queue(Knot),
    /// Starts along the queued path, from the held positions.
    Follow,
    /// Finds the home switch, then holds.
    Home { axis: u8 },
    /// Asks where the last homing found the switch.
    LastHome { axis: u8 },
    /// Asks how the loop and the inputs have behaved.
    Health,
    /// Has a simulated rig carry out an operator's action. Real hardware refuses.
    Act(Action),
    /// Says where an axis without a home switch stands now. It then counts as homed.
    Place { axis: u8, position: f32 },
    /// Runs one cycle of a bud roller.
    Pick { axis: u8, settings: PickSettings },
    /// Asks how the last cycle ended, and about one of its partings, counted from 0.
    LastPick { axis: u8, parting: u8 },
    /// Gives an axis an end switch.
    AddEndSwitch(EndSwitchConfig),
    /// Asks whether an end switch is tripped.
    EndSwitch { axis: u8, end: End },
    /// Asks whether the board has fallen back on a poorer clock than its crystal.
    FallbackClock,
    /// Sets up the next named output. Its pin is low in its safe state, as it is in reset.
    AddOutput { pin: Port },
    /// Sets up the next named input.
    AddInput { pin: Port, pulls_up: bool },
    /// Sets up the next named analog input, which is read as a supply's voltage is.
    AddAnalog(SupplyConfig),
    /// Takes a named output out of its safe state, or back. Whatever stops the motors takes it back.
    SetOutput { output: u8, high: bool },
    /// Asks for a named input's level.
    ReadInput { input: u8 },
    /// Asks for a named analog input's voltage.
    ReadAnalog { input: u8 },
    /// Turns the motors off between two moves, and leaves the named outputs as they are.
    Rest,
}

/// A stretch of open-loop voltage: a ramp, plus a sine whose frequency sweeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Segment {
    /// How long it lasts.
    pub ticks: u32,
    /// The ramp's first and last voltage.
    pub ramp_v: [f32; 2],
    /// The sine's amplitude.
    pub sine_v: f32,
    /// The sine's first and last frequency.
    pub sweep_hz: [f32; 2],
}

/// A point on a path. The controller joins knots with cubics.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Knot {
    /// The time from the last knot. Zero makes a jump.
    pub ticks: u16,
    /// The axes that the path moves.
    pub axes: Set,
    /// One for each of those, in order.
    pub points: Vec<KnotPoint, MAX_AXES>,
}

/// One axis at a knot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KnotPoint {
    /// Where it should be.
    pub position: f32,
    /// How fast it should move there.
    pub speed: f32,
    /// Added to the servo's output.
    pub feed_forward_v: f32,
}

/// Something that takes hands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Action {
    /// Change the weights on a gauge until they pull with this nominal force.
    Load { gauge: u8, force_n: f32 },
    /// Hold metal to an axis's home switch, or take it away.
    CoverSwitch { axis: u8, covered: bool },
    /// Press or release the emergency stop.
    EmergencyStop { pressed: bool },
    /// Set the mechanism on its parking marks.
    Park,
    /// Change the weights on the planar mechanism's endplate.
    LoadEndplate { force_n: [f32; 2], moment_nm: f32 },
    /// Change the weights that pull a sliding axis along.
    LoadAxis { axis: u8, force_n: f32 },
    /// Clear the rollers, and hold a cluster of this many buds to them.
    OfferBuds { buds: u8 },
    /// Push the roller's housing aside, and let it go.
    PluckHousing,
    /// Hold metal to an end switch, or take it away.
    CoverEndSwitch { axis: u8, end: End, covered: bool },
    /// Move an axis by hand.
    MoveAxis { axis: u8, position: f32 },
    /// Work a press until a gauge, and the reference in series with it, bear about this load.
    Press { gauge: u8, reference: u8, load: f32 },
    /// Change the weights on an arm that twists a gauge, until they pull with this nominal force.
    Twist { gauge: u8, force_n: f32, arm_m: f32 },
    /// Mount a gauge at this angle about the line of its load.
    TurnGauge { gauge: u8, angle_rad: f32 },
}

impl Command {
    /// What it is for, if the first released firmware lacks that.
    #[doc(hidden)]
    pub fn later_feature(&self) -> Option<&'static str> {
        Some(match self {
            Self::AddEndSwitch(_) => "end switches",
            Self::FallbackClock => "a check of its clock",
            Self::AddOutput { .. } | Self::AddInput { .. } | Self::AddAnalog(_) => {
                "named outputs and inputs"
            }
            Self::AddAxis(AxisConfig { current: CurrentConfig::Absent, .. }) => {
                "an axis without a current sensor"
            }
            Self::AddAxis(AxisConfig { bridge: BridgeConfig::PwmIn1In2 { .. }, .. }) => {
                "a `pwm-in1-in2` bridge"
            }
            Self::AddGauge(GaugeConfig::Nau7802 { .. }) => "a NAU7802",
            Self::AddGauge(GaugeConfig::Ads1220 { .. }) => "an ADS1220",
            _ => return None,
        })
    }
}
