//! The twin file's keys. `docs/files.md` describes each.

use std::collections::BTreeMap;

use serde::Deserialize;
use twinbench_files::Spanned;
use twinbench_files::quantity::{
    Angle, Current, DriftRate, Frequency, Inductance, Inertia, Mass, NonNegative, Positive, Ratio,
    Resistance, Signed, Time, Torque, TorqueConstant, ViscousFriction, Voltage,
};
use twinbench_protocol::Home;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TwinFile {
    pub wiring: Option<Home>,
    pub step: Option<Spanned<Positive<Time>>>,
    #[serde(default)]
    pub supply: Supply,
    #[serde(default)]
    pub axis: BTreeMap<Spanned<String>, Spanned<Axis>>,
    #[serde(default)]
    pub gauge: BTreeMap<Spanned<String>, Spanned<Gauge>>,
    pub mechanism: Option<Spanned<Mechanism>>,
    #[serde(default)]
    pub weights: Weights,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Supply {
    pub voltage: Option<Positive<Voltage>>,
    pub resistance: NonNegative<Resistance>,
    pub gain_error: Signed<Ratio>,
    pub noise: NonNegative<Voltage>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Axis {
    pub resistance: Positive<Resistance>,
    pub inductance: Positive<Inductance>,
    pub torque_constant: Positive<TorqueConstant>,
    pub inertia: Positive<Inertia>,
    pub viscous_friction: NonNegative<ViscousFriction>,
    pub coulomb_friction: NonNegative<Torque>,
    pub static_friction: Option<NonNegative<Torque>>,
    #[serde(default)]
    pub delay: NonNegative<Time>,
    #[serde(default)]
    pub backlash: NonNegative<Angle>,
    #[serde(default)]
    pub load_inertia: NonNegative<Inertia>,
    #[serde(default)]
    pub load_friction: NonNegative<Torque>,
    #[serde(default)]
    pub start: Signed<Angle>,
    pub stops: Option<[Signed<Angle>; 2]>,
    #[serde(default)]
    pub current: CurrentSensor,
    #[serde(default)]
    pub switch: Switch,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct CurrentSensor {
    pub gain_error: Signed<Ratio>,
    pub offset: Signed<Current>,
    pub noise: NonNegative<Current>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Switch {
    pub position: Option<Signed<Angle>>,
    pub hysteresis: NonNegative<Angle>,
    pub scatter: NonNegative<Angle>,
}

#[derive(Clone, Debug, Deserialize)]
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
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub enum Mechanism {
    ParallelogramArm {
        turret_inertia: Positive<Inertia>,
        link_masses: [Positive<Mass>; 8],
        #[serde(default)]
        payload: NonNegative<Mass>,
    },
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Weights {
    pub error: Signed<Ratio>,
    pub placement: NonNegative<Ratio>,
    pub swing: NonNegative<Ratio>,
    pub swing_frequency: Positive<Frequency>,
    pub swing_time: Positive<Time>,
}

impl Default for Weights {
    fn default() -> Self {
        Self {
            error: Signed::default(),
            placement: NonNegative::default(),
            swing: NonNegative::default(),
            swing_frequency: Positive::new(2.0),
            swing_time: Positive::new(0.4),
        }
    }
}
