//! What the host tells the controller about a rig. Positions are in radians or metres.

use serde::{Deserialize, Serialize};

/// A pin, PWM channel, timer or bus, in the numbering of the controller's home.
pub type Port = u8;

/// What the whole rig shares.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BenchConfig {
    /// A normally closed contact to ground: high means stop.
    pub emergency_stop: Option<Port>,
    /// Toggled every tick, for an external watchdog.
    pub heartbeat: Option<Port>,
    /// Where the motor supply's voltage comes from.
    pub supply: SupplyConfig,
    /// Driving from a lower supply than this is a fault.
    pub min_supply_v: f32,
    /// An analog input that is only recorded, such as an accelerometer.
    pub auxiliary: Option<Port>,
}

/// How the motor supply is measured.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named in full")]
pub enum SupplyConfig {
    /// It is not.
    Assumed { volts: f32 },
    /// Through a divider: the supply's voltage over the pin's.
    Analog { pin: Port, divider: f32 },
    /// At a current monitor's bus input.
    Monitor(Monitor),
}

/// An INA219 or INA226.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Monitor {
    /// Which of the two.
    pub chip: MonitorChip,
    /// Its I2C bus.
    pub bus: Port,
    /// Its 7-bit address.
    pub address: u8,
}

/// A model of current monitor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "part numbers")]
pub enum MonitorChip {
    Ina219,
    Ina226,
}

/// One motor with its sensors.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct AxisConfig {
    /// The H-bridge.
    pub bridge: BridgeConfig,
    /// What "outputs off" means for this axis.
    pub stop: Stop,
    /// The motor's encoder.
    pub encoder: EncoderConfig,
    /// Negative where the encoder counts down as the motor drives forward.
    pub position_per_count: f32,
    /// A second encoder, on the load. It is recorded and never used for control.
    pub reference: Option<EncoderConfig>,
    /// The sensor in the motor's lead.
    pub current: CurrentConfig,
    /// The servo's gains.
    pub gains: Gains,
    /// What latches a fault.
    pub limits: Limits,
    /// The home switch, if there is one.
    pub home: Option<HomeConfig>,
}

/// What happens to a winding that is not driven.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    /// It is shorted.
    Brake,
    /// It is left open.
    Coast,
}

/// An H-bridge's wiring.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are the bridge's pins")]
pub enum BridgeConfig {
    /// `zero_duty` is what the bridge does while PWM is low.
    PwmDir {
        pwm: Port,
        direction: Port,
        enable: Option<Port>,
        zero_duty: Stop,
    },
    /// `zero_duty` is what the bridge does while both inputs are low.
    In1In2 {
        in1: Port,
        in2: Port,
        zero_duty: Stop,
    },
    HalfBridges {
        forward: Port,
        reverse: Port,
        enable: Port,
    },
    /// `zero_duty` is what the bridge does while PWM is low.
    PwmIn1In2 {
        pwm: Port,
        in1: Port,
        in2: Port,
        zero_duty: Stop,
    },
}

/// What counts an encoder's edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are ports")]
pub enum EncoderConfig {
    /// A timer in encoder mode.
    Timer { timer: Port },
    /// An LS7366R on the home's SPI bus.
    Ls7366r { chip_select: Port },
    /// The software decoder, fed with the edges of two pins.
    Edges { a: Port, b: Port },
}

/// A motor's current sensor.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named in full")]
pub enum CurrentConfig {
    /// One with a voltage output.
    Analog { pin: Port, zero_v: f32, volts_per_amp: f32 },
    /// A current monitor.
    Monitor { monitor: Monitor, shunt_ohm: f32 },
    /// There is none. Samples then carry NaN, and the guards rest on time and voltage.
    Absent,
}

/// Servo gains, each in volts per unit of what it multiplies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gains {
    /// On the position error.
    pub kp: f32,
    /// On its integral.
    pub ki: f32,
    /// On the speed error.
    pub kd: f32,
    /// On the wanted speed.
    pub kv: f32,
    /// On the wanted acceleration.
    pub ka: f32,
    /// With the sign of the wanted speed.
    pub friction_v: f32,
}

/// An axis's safety limits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// The most that is ever applied.
    pub voltage_v: f32,
    /// Never to be passed for two ticks running.
    pub peak_current_a: f32,
    /// The RMS current that the winding bears for ever.
    pub continuous_current_a: f32,
    /// How slowly the winding heats.
    pub thermal_time_s: f32,
    /// Drawing more than this without moving is a stall…
    pub stall_current_a: f32,
    /// …once it has lasted this long.
    pub stall_time_s: f32,
    /// The furthest that a servo may be from its set point.
    pub following_error: f32,
    /// The lowest and highest position, which hold once the axis is homed.
    pub travel: Option<[f32; 2]>,
    /// Without it, the controller takes [`FeedbackCheck::of_unknown_motor`].
    pub feedback: Option<FeedbackCheck>,
}

/// What the watch on an axis's encoder and current sensor starts from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FeedbackCheck {
    /// The winding's, until the controller has learnt it.
    pub resistance_ohm: f32,
    /// A voltage that surely turns the motor. A silent sensor is probed with no more.
    pub least_v: f32,
    /// How soon that much back-EMF must move the count, until the controller has learnt that too.
    pub time_s: f32,
}

impl FeedbackCheck {
    /// The share of an axis's voltage limit that turns most motors.
    pub const USUAL_SHARE: f32 = 0.125;

    /// For a motor of which only the limits are known.
    pub fn of_unknown_motor(voltage_v: f32, peak_current_a: f32, least_v: f32) -> Self {
        Self { resistance_ohm: voltage_v / peak_current_a, least_v, time_s: 0.25 }
    }
}

/// A home switch and how to find it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HomeConfig {
    /// The input.
    pub pin: Port,
    /// Whether the pin is pulled low, not high, while the switch conducts.
    pub sinks: bool,
    /// Whether the switch conducts away from its target.
    pub normally_closed: bool,
    /// How long a level must hold.
    pub debounce_us: u32,
    /// The axis's position where the switch trips.
    pub position: f32,
    /// Signed towards the switch.
    pub search_speed: f32,
    /// Positive.
    pub latch_speed: f32,
    /// The furthest to search.
    pub max_search: f32,
    /// The furthest to back off.
    pub max_back_off: f32,
    /// How far past the release to turn round.
    pub clearance: f32,
}

/// An end of an axis's travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum End {
    /// Where a negative voltage leads.
    Low,
    /// Where a positive one does.
    High,
}

impl End {
    /// The sign of a motion towards it.
    pub fn sign(self) -> f32 {
        if self == Self::Low { -1.0 } else { 1.0 }
    }
}

/// A switch that an axis must not run into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EndSwitchConfig {
    /// The axis, by the order in which it was added.
    pub axis: u8,
    /// Which end it guards.
    pub end: End,
    /// The input.
    pub pin: Port,
    /// Whether the pin is pulled low, not high, while the switch conducts.
    pub sinks: bool,
    /// Whether the switch conducts away from its target.
    pub normally_closed: bool,
    /// How long a level must hold.
    pub debounce_us: u32,
}

/// A strain gauge's converter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named as in the data sheets")]
pub enum GaugeConfig {
    /// `gain` is 128, 64 or 32, and `rate_sps` 10 or 80.
    Hx711 { data: Port, clock: Port, gain: u8, rate_sps: u8 },
    /// `mux`, `pga` and `rate` are the codes of those fields in the configuration register.
    Ads1115 { bus: Port, address: u8, mux: u8, pga: u8, rate: u8 },
    /// `gain` is a power of two up to 128.
    Nau7802 { bus: Port, gain: u8, rate_sps: u16 },
    /// On the home's SPI bus. `ready` is its DRDY, and `gain` a power of two up to 128.
    Ads1220 { select: Port, ready: Port, gain: u8, rate_sps: u16 },
}

/// The ADS1115's full-scale range for each `pga` code.
pub const ADS1115_RANGES_V: [f64; 6] = [6.144, 4.096, 2.048, 1.024, 0.512, 0.256];
/// The ADS1115's samples a second for each `rate` code.
pub const ADS1115_RATES_SPS: [u16; 8] = [8, 16, 32, 64, 128, 250, 475, 860];
