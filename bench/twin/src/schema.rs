//! The twin file's keys. `docs/files.md` describes each.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_files::Spanned;
use twinbench_files::quantity::{
    Acceleration, Angle, Current, Damping, DriftRate, Effort, EffortConstant, Force, Frequency,
    Inductance, Length, Mass, MovingMass, NonNegative, Position, Positive, Ratio, Resistance,
    Signed, Stiffness, Time, Torque, ViscousFriction, Voltage,
};
use twinbench_files::rig::State;
use twinbench_files::rig::mechanism::{ArmMasses, FiveBarMasses};
use twinbench_protocol::Home;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TwinFile {
    #[schemars(with = "Option<String>", extend("enum" = Vec::from_iter(Home::all())))]
    pub wiring: Option<Home>,
    pub step: Option<Spanned<Positive<Time>>>,
    #[serde(default)]
    pub supply: Supply,
    /// How far the ADC's reference is above what the board takes it for.
    #[serde(default)]
    pub adc_reference_error: Signed<Ratio>,
    /// The I2C bus's true clock, which on a Pi 3 or 4 falls with the idle core's.
    pub i2c_clock: Option<Spanned<Positive<Frequency>>>,
    #[serde(default)]
    pub axis: BTreeMap<Spanned<String>, Spanned<Axis>>,
    #[serde(default)]
    pub gauge: BTreeMap<Spanned<String>, Spanned<Gauge>>,
    #[serde(default)]
    pub input: BTreeMap<Spanned<String>, InputTable>,
    #[serde(default)]
    pub analog: BTreeMap<Spanned<String>, AnalogTable>,
    #[serde(default)]
    pub instrument: BTreeMap<Spanned<String>, InstrumentTable>,
    /// What the twin's operator answers, by the name of the step.
    #[serde(default, rename = "answers")]
    #[schemars(schema_with = "any_table")]
    _answers: BTreeMap<String, serde::de::IgnoredAny>,
    pub mechanism: Option<Spanned<Mechanism>>,
    #[serde(default)]
    pub weights: Weights,
    /// The run that `twinbench twin fit` took these values from.
    pub fitted_to: Option<String>,
    pub tolerances: Option<Tolerances>,
}

/// How far one unit's values may be from the file's, each as a share of that value.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Tolerances {
    pub resistance: NonNegative<Ratio>,
    pub inductance: NonNegative<Ratio>,
    pub torque_constant: NonNegative<Ratio>,
    pub inertia: NonNegative<Ratio>,
    pub friction: NonNegative<Ratio>,
    pub backlash: NonNegative<Ratio>,
    pub switch_hysteresis: NonNegative<Ratio>,
    pub rated_output: NonNegative<Ratio>,
    pub end_point_nonlinearity: NonNegative<Ratio>,
    pub hysteresis: NonNegative<Ratio>,
    pub creep: NonNegative<Ratio>,
    pub drift: NonNegative<Ratio>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Supply {
    pub voltage: Option<Positive<Voltage>>,
    pub resistance: NonNegative<Resistance>,
    pub current_limit: Option<Positive<Current>>,
    pub gain_error: Signed<Ratio>,
    pub noise: NonNegative<Voltage>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Axis {
    pub resistance: Positive<Resistance>,
    pub inductance: Positive<Inductance>,
    pub torque_constant: Positive<EffortConstant>,
    pub inertia: Positive<MovingMass>,
    pub viscous_friction: NonNegative<ViscousFriction>,
    pub coulomb_friction: NonNegative<Effort>,
    pub static_friction: Option<NonNegative<Effort>>,
    /// How much more the dry friction is forwards than backwards, as a share of their mean.
    #[serde(default)]
    pub friction_asymmetry: Signed<Ratio>,
    #[serde(default)]
    pub brush_drop: NonNegative<Voltage>,
    pub warming: Option<Warming>,
    pub cogging: Option<Cogging>,
    pub gear_efficiency: Option<Positive<Ratio>>,
    #[serde(default)]
    pub bridge: Bridge,
    #[serde(default)]
    pub delay: NonNegative<Time>,
    #[serde(default)]
    pub backlash: NonNegative<Position>,
    #[serde(default)]
    pub load_inertia: NonNegative<MovingMass>,
    #[serde(default)]
    pub load_friction: NonNegative<Effort>,
    pub start: Option<Signed<Position>>,
    pub stops: Option<[Signed<Position>; 2]>,
    #[serde(default)]
    pub current: CurrentSensor,
    #[serde(default)]
    pub switch: Switch,
}

impl Axis {
    pub fn start(&self) -> f64 {
        self.start.unwrap_or_default().si()
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct CurrentSensor {
    pub gain_error: Signed<Ratio>,
    pub offset: Signed<Current>,
    pub noise: NonNegative<Current>,
    /// The time constant of its low-pass filter.
    pub filter: NonNegative<Time>,
    /// How long after the middle of a pulse it is sampled.
    pub sampled_after: Signed<Time>,
}

/// Under a steady `current`, the resistance ends `rise` higher.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Warming {
    pub rise: NonNegative<Ratio>,
    pub current: Positive<Current>,
    pub time: Positive<Time>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cogging {
    pub amplitude: NonNegative<Effort>,
    /// From one detent to the next.
    pub pitch: Positive<Position>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Bridge {
    /// Of both switches and the leads.
    pub resistance: NonNegative<Resistance>,
    pub drop: NonNegative<Voltage>,
    pub dead_time: NonNegative<Time>,
    pub max_duty: Positive<Ratio>,
    /// Whether every switch is open between two pulses.
    pub coasts: bool,
    pub frequency: Positive<Frequency>,
    /// Of one freewheeling diode.
    pub diode_drop: NonNegative<Voltage>,
}

impl Default for Bridge {
    fn default() -> Self {
        Self {
            resistance: NonNegative::default(),
            drop: NonNegative::default(),
            dead_time: NonNegative::default(),
            max_duty: Positive::new(1.0),
            coasts: false,
            frequency: Positive::new(20e3),
            diode_drop: NonNegative::new(0.7),
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Switch {
    pub position: Option<Signed<Position>>,
    pub hysteresis: NonNegative<Position>,
    pub scatter: NonNegative<Position>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Gauge {
    pub rated_output: Signed<Ratio>,
    #[serde(default)]
    pub zero: Signed<Ratio>,
    #[serde(default)]
    pub end_point_nonlinearity: Signed<Ratio>,
    #[serde(default)]
    pub hysteresis: NonNegative<Ratio>,
    #[serde(default)]
    pub creep: Signed<Ratio>,
    pub creep_time: Option<Positive<Time>>,
    #[serde(default)]
    pub drift: Signed<DriftRate>,
    #[serde(default)]
    pub noise: NonNegative<Ratio>,
    #[serde(default)]
    pub gain_error: Signed<Ratio>,
    pub hum: Option<Hum>,
    /// Its output gains this share times the sine of the angle at which it is mounted.
    #[serde(default)]
    pub rotation_error: Signed<Ratio>,
}

/// What the mains put on a bridge's output.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hum {
    pub amplitude: NonNegative<Ratio>,
    pub frequency: Positive<Frequency>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub enum Mechanism {
    ParallelogramArm(ArmMasses),
    RedundantPlanar(Planar),
    FiveBar(FiveBarMasses),
    SerialChain { masses: Spanned<Vec<NonNegative<Mass>>> },
    BudRoller(Roller),
    Dynamometer { arm: Positive<Length> },
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Planar {
    pub rods: [Positive<Length>; 4],
    pub pin_offsets: [Positive<Length>; 2],
    pub stiffness: Positive<Stiffness>,
    #[serde(default)]
    pub guide_friction: NonNegative<Ratio>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Roller {
    pub torque_ratio: Positive<Ratio>,
    pub grip: Positive<Torque>,
    pub buds: Buds,
    pub rollers: Rollers,
    pub housing: Housing,
    #[serde(default)]
    pub accelerometer_noise: NonNegative<Acceleration>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Buds {
    pub strength: Positive<Torque>,
    pub scatter: NonNegative<Torque>,
    pub lead_in: Positive<Angle>,
    pub twist: Positive<Angle>,
    pub radius: Positive<Length>,
    pub mass: Positive<Mass>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rollers {
    pub mass: Positive<Mass>,
    pub radius: Positive<Length>,
    pub cone_angle: Positive<Angle>,
    pub friction_angle: Positive<Angle>,
    pub suction: NonNegative<Force>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Housing {
    pub mass: Positive<Mass>,
    pub damping: NonNegative<Damping>,
    pub stiffness: Positive<Stiffness>,
    pub radius: Positive<Length>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Weights {
    pub error: Signed<Ratio>,
    pub placement: NonNegative<Ratio>,
    pub swing: NonNegative<Ratio>,
    pub swing_frequency: Positive<Frequency>,
    pub swing_time: Positive<Time>,
    /// A press lands anywhere within this share of the load that was asked for.
    pub press_miss: NonNegative<Ratio>,
}

impl Default for Weights {
    fn default() -> Self {
        Self {
            error: Signed::default(),
            placement: NonNegative::default(),
            swing: NonNegative::default(),
            swing_frequency: Positive::new(2.0),
            swing_time: Positive::new(0.4),
            press_miss: NonNegative::new(0.01),
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct InputTable {
    pub state: State,
    /// An output, whose state it takes.
    pub follows: Option<Spanned<String>>,
    /// How long that takes.
    pub delay: NonNegative<Time>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct AnalogTable {
    /// A value, "supply", an axis or a supply on the bench.
    pub voltage: Option<Spanned<String>>,
    /// An output that must be on, or the voltage is zero.
    pub when: Option<Spanned<String>>,
    pub noise: NonNegative<Voltage>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct InstrumentTable {
    /// What each function reads: a value, "supply", an axis, an analog input or a supply on the bench.
    pub reads: BTreeMap<Spanned<String>, Spanned<String>>,
    /// On a supply that does not power the motors.
    pub load: Option<Positive<Resistance>>,
    pub gain_error: Signed<Ratio>,
    /// How much later every answer comes.
    pub delay: NonNegative<Time>,
}

fn any_table(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({ "type": "object" })
}
