//! The rig file's keys. `docs/files.md` describes each.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_protocol::Home;
use twinbench_protocol::config::{MonitorChip, Stop};

use super::converter::Converter;
use super::instruments::InstrumentTable;
use super::laboratory::LaboratoryTable;
use super::lines::{AnalogTable, InputTable, OutputTable};
use super::standards::{ReferenceTable, WeightsTable};
use crate::Spanned;
use crate::quantity::{
    Acceleration, AccelerationGain, Angle, Borne, Current, Density, DerivativeGain, Effort,
    EffortConstant, IntegralGain, Length, MovingMass, NonNegative, Position, Positive,
    ProportionalGain, Ratio, Resistance, SensorGain, Signed, Speed, Time, ViscousFriction, Voltage,
};

pub type Name = Spanned<String>;
pub type Travel = Spanned<[Signed<Position>; 2]>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RigFile {
    pub name: String,
    pub supply: Option<Positive<Voltage>>,
    pub clock_tolerance: Option<NonNegative<Ratio>>,
    #[serde(default)]
    pub axis: Vec<Spanned<Axis>>,
    #[serde(default)]
    pub gauge: Vec<Spanned<Gauge>>,
    #[serde(default)]
    pub output: Vec<OutputTable>,
    #[serde(default)]
    pub input: Vec<InputTable>,
    #[serde(default)]
    pub analog: Vec<AnalogTable>,
    #[serde(default)]
    pub instrument: Vec<InstrumentTable>,
    pub(super) mechanism: Option<Spanned<super::mechanism::Table>>,
    #[serde(default)]
    pub weights: WeightsTable,
    pub laboratory: Option<LaboratoryTable>,
    pub site: Option<Spanned<Site>>,
    #[serde(default)]
    #[schemars(with = "Wirings")]
    pub wiring: BTreeMap<Home, Spanned<Wiring>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Axis {
    pub name: Name,
    #[schemars(with = "StopName")]
    pub stop: Spanned<Stop>,
    pub encoder: Spanned<Encoder>,
    pub reference: Option<Spanned<Encoder>>,
    pub nudge: Option<Positive<Voltage>>,
    pub motor: Option<Motor>,
    pub bridge: Option<Spanned<BridgeLosses>>,
    pub gear: Option<Spanned<Gear>>,
    pub parked: Option<Spanned<Signed<Position>>>,
    pub gains: Option<Gains>,
    pub limits: Limits,
    pub home: Option<Spanned<HomeSwitch>>,
    pub end_switches: Option<Spanned<EndSwitches>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Motor {
    pub resistance: Positive<Resistance>,
    pub torque_constant: Positive<EffortConstant>,
    pub inertia: Positive<MovingMass>,
    #[serde(default)]
    pub viscous_friction: NonNegative<ViscousFriction>,
    #[serde(default)]
    pub coulomb_friction: NonNegative<Effort>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BridgeLosses {
    /// Of both switches and the leads.
    #[serde(default)]
    pub resistance: NonNegative<Resistance>,
    #[serde(default)]
    pub drop: NonNegative<Voltage>,
    #[serde(default)]
    pub dead_time: NonNegative<Time>,
    pub max_duty: Option<Positive<Ratio>>,
    pub tolerance: Option<NonNegative<Ratio>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Gear {
    pub efficiency: Positive<Ratio>,
    pub tolerance: Option<NonNegative<Ratio>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Encoder {
    pub counts_per_turn: Option<Spanned<f64>>,
    pub resolution: Option<Positive<Length>>,
    #[serde(default)]
    pub reversed: bool,
    #[serde(default)]
    pub tolerance: NonNegative<Position>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Gains {
    pub kp: Positive<ProportionalGain>,
    #[serde(default)]
    pub ki: NonNegative<IntegralGain>,
    #[serde(default)]
    pub kd: NonNegative<DerivativeGain>,
    #[serde(default)]
    pub kv: NonNegative<DerivativeGain>,
    #[serde(default)]
    pub ka: NonNegative<AccelerationGain>,
    #[serde(default)]
    pub friction: NonNegative<Voltage>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    pub voltage: Option<Positive<Voltage>>,
    pub peak_current: Spanned<Positive<Current>>,
    pub continuous_current: Positive<Current>,
    pub thermal_time: Positive<Time>,
    pub stall_current: Positive<Current>,
    pub stall_time: Positive<Time>,
    pub speed: Positive<Speed>,
    pub following_error: Positive<Position>,
    pub travel: Option<Travel>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HomeSwitch {
    pub output: SwitchOutput,
    pub contact: SwitchContact,
    #[serde(default)]
    pub inverted: bool,
    pub position: Signed<Position>,
    pub search_speed: Spanned<Signed<Speed>>,
    pub latch_speed: Positive<Speed>,
    pub max_search: Positive<Position>,
    pub max_back_off: Positive<Position>,
    pub clearance: Positive<Position>,
    pub debounce: Option<NonNegative<Time>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EndSwitches {
    /// Where each trips.
    pub low: Option<Signed<Position>>,
    pub high: Option<Signed<Position>>,
    pub output: SwitchOutput,
    pub contact: SwitchContact,
    #[serde(default)]
    pub inverted: bool,
    pub debounce: Option<NonNegative<Time>>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum SwitchOutput {
    Npn,
    Pnp,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum SwitchContact {
    NormallyOpen,
    NormallyClosed,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Gauge {
    pub name: Name,
    pub serial: Option<String>,
    pub manufacturer: Option<String>,
    pub model: Option<String>,
    pub capacity: Spanned<Borne>,
    pub rated_output: Spanned<Signed<Ratio>>,
    /// For the certificate, where the converter's table does not give it.
    pub excitation: Option<Positive<Voltage>>,
    /// Makes it a reference cell.
    pub certificate: Option<ReferenceTable>,
    #[serde(default)]
    pub gain_tolerance: NonNegative<Ratio>,
    pub converter: Converter,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Site {
    pub gravity: Option<Positive<Acceleration>>,
    pub latitude: Option<Signed<Angle>>,
    pub height: Option<Signed<Length>>,
    pub air_density: Option<Spanned<Positive<Density>>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wiring {
    pub model: Option<Spanned<u32>>,
    pub emergency_stop: Option<Name>,
    pub heartbeat: Option<Name>,
    pub accelerometer: Option<Name>,
    #[serde(default)]
    pub waive_watchdog: bool,
    pub supply: Option<Spanned<Supply>>,
    #[serde(default)]
    pub axis: BTreeMap<Name, Spanned<AxisWiring>>,
    #[serde(default)]
    pub gauge: BTreeMap<Name, Spanned<GaugeWiring>>,
    #[serde(default)]
    pub output: BTreeMap<Name, Name>,
    #[serde(default)]
    pub input: BTreeMap<Name, Name>,
    #[serde(default)]
    pub analog: BTreeMap<Name, Supply>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub enum Supply {
    Analog {
        pin: Name,
        divider: Spanned<f64>,
        #[serde(default)]
        tolerance: NonNegative<Ratio>,
    },
    Ina219(SupplyMonitor),
    Ina226(SupplyMonitor),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SupplyMonitor {
    pub address: Spanned<u32>,
    #[serde(default)]
    pub tolerance: NonNegative<Ratio>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AxisWiring {
    pub bridge: Bridge,
    pub encoder: Spanned<Counter>,
    pub reference: Option<Spanned<Counter>>,
    pub current: Option<CurrentSensor>,
    pub switch: Option<Name>,
    pub low_switch: Option<Name>,
    pub high_switch: Option<Name>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub enum Bridge {
    PwmDir {
        pwm: Name,
        direction: Name,
        enable: Option<Name>,
        #[schemars(with = "StopName")]
        zero_duty: Stop,
    },
    In1In2 {
        in1: Name,
        in2: Name,
        #[schemars(with = "StopName")]
        zero_duty: Stop,
    },
    HalfBridges {
        forward: Name,
        reverse: Name,
        enable: Name,
    },
    PwmIn1In2 {
        pwm: Name,
        in1: Name,
        in2: Name,
        #[schemars(with = "StopName")]
        zero_duty: Stop,
    },
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub enum Counter {
    Timer(Name),
    Ls7366r(Name),
    Edges([Name; 2]),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub enum CurrentSensor {
    Analog {
        pin: Name,
        zero: NonNegative<Voltage>,
        sensitivity: Signed<SensorGain>,
        /// The time constant of its low-pass filter.
        filter: Option<Spanned<Positive<Time>>>,
        #[serde(default)]
        tolerance: NonNegative<Ratio>,
    },
    Ina219(CurrentMonitor),
    Ina226(CurrentMonitor),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CurrentMonitor {
    pub address: Spanned<u32>,
    pub shunt: Positive<Resistance>,
    #[serde(default)]
    pub tolerance: NonNegative<Ratio>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GaugeWiring {
    /// An HX711's DOUT.
    data: Option<Name>,
    /// An HX711's SCK.
    clock: Option<Name>,
    /// An ADS1220's CS.
    select: Option<Name>,
    /// An ADS1220's DRDY.
    ready: Option<Name>,
}

impl GaugeWiring {
    /// The pins of these keys, if it has them and no others.
    pub fn only(&self, keys: [&str; 2]) -> Option<[&Name; 2]> {
        let all = [
            ("data", &self.data),
            ("clock", &self.clock),
            ("select", &self.select),
            ("ready", &self.ready),
        ];
        let given = all.into_iter().filter_map(|(key, pin)| Some((key, pin.as_ref()?)));
        let [first, second] = Vec::from_iter(given).try_into().ok()?;
        ([first.0, second.0] == keys).then_some([first.1, second.1])
    }
}

const DEFAULT_DEBOUNCE_S: f64 = 0.003;

pub fn debounce_us(given: Option<NonNegative<Time>>) -> u32 {
    (given.map_or(DEFAULT_DEBOUNCE_S, |debounce| debounce.si()) * 1e6).round() as u32
}

/// The largest shunt voltage and bus voltage that a monitor reads.
pub fn monitor_ranges_v(chip: MonitorChip) -> (f64, f64) {
    if chip == MonitorChip::Ina219 { (0.32, 26.0) } else { (0.081_92, 36.0) }
}

/// One step of each.
pub fn monitor_steps_v(chip: MonitorChip) -> (f64, f64) {
    if chip == MonitorChip::Ina219 { (10e-6, 4e-3) } else { (2.5e-6, 1.25e-3) }
}

// What the JSON Schema says for types of other crates.

#[derive(JsonSchema)]
#[schemars(rename_all = "kebab-case")]
#[expect(dead_code, reason = "it only describes")]
enum StopName {
    Brake,
    Coast,
}

struct Wirings;

impl JsonSchema for Wirings {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Wirings".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let keys = Home::all().filter_map(|home| home.board().key);
        let tables: BTreeMap<_, _> =
            keys.map(|key| (key, generator.subschema_for::<Option<Wiring>>())).collect();
        schemars::json_schema!({ "type": "object", "properties": tables, "additionalProperties": false })
    }
}
