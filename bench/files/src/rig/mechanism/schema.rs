//! The keys of `[mechanism.…]`. `docs/files.md` describes each.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_mechanics::{arm, five_bar};

use crate::Spanned;
use crate::quantity::{
    Angle, Inertia, Length, Mass, NonNegative, Positive, Ratio, Signed, Speed, Time, Torque,
    Voltage,
};
use crate::rig::schema::Name;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub enum Table {
    ParallelogramArm(Arm),
    RedundantPlanar(Planar),
    FiveBar(FiveBar),
    SerialChain(Chain),
    BudRoller(Roller),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arm {
    pub axes: [Name; 3],
    pub shoulder_height: Signed<Length>,
    pub upper_arm: Positive<Length>,
    pub forearm: Positive<Length>,
    pub tool_offset: Signed<Length>,
    pub crank: Positive<Length>,
    pub first_offset: NonNegative<Length>,
    pub first_offset_angle: Signed<Angle>,
    pub second_offset: NonNegative<Length>,
    pub second_offset_angle: Signed<Angle>,
    pub elbow: Spanned<[Signed<Angle>; 2]>,
    pub masses: Option<ArmMasses>,
}

/// The arm's masses, as rig and twin files both give them.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ArmMasses {
    turret_inertia: Positive<Inertia>,
    link_masses: [Positive<Mass>; 8],
    #[serde(default)]
    payload: NonNegative<Mass>,
}

impl ArmMasses {
    /// In SI.
    pub fn si(&self) -> arm::Masses {
        let links_kg = self.link_masses.map(|mass| mass.si());
        arm::Masses {
            turret_kg_m2: self.turret_inertia.si(),
            links_kg,
            payload_kg: self.payload.si(),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Planar {
    pub axes: [Name; 4],
    pub gauges: [Name; 4],
    pub endplate_gauge: Option<Name>,
    pub rod: Positive<Length>,
    pub pin_offset: Positive<Length>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FiveBar {
    pub axes: [Name; 2],
    pub supports: [[Signed<Length>; 2]; 2],
    pub driven: [Positive<Length>; 2],
    pub distal: [Positive<Length>; 2],
    pub assembly: Side,
    pub forward_margin: Option<Spanned<Positive<Angle>>>,
    pub inverse_margin: Option<Spanned<NonNegative<Angle>>>,
    #[serde(default)]
    pub upright: bool,
    #[serde(default)]
    pub masses: FiveBarMasses,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    Left,
    Right,
}

/// The five-bar's masses, as rig and twin files both give them.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FiveBarMasses {
    driven: [NonNegative<Mass>; 2],
    distal: [NonNegative<Mass>; 2],
    #[serde(default)]
    payload: NonNegative<Mass>,
}

impl FiveBarMasses {
    /// In SI, without the motors.
    pub fn si(&self) -> five_bar::Masses {
        let [driven_kg, distal_kg] =
            [self.driven, self.distal].map(|pair| pair.map(|mass| mass.si()));
        five_bar::Masses {
            driven_kg,
            distal_kg,
            payload_kg: self.payload.si(),
            motors_kg_m2: [0.0; 2],
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Chain {
    pub convention: Convention,
    #[serde(default)]
    pub tool: [Signed<Length>; 3],
    pub joints: Vec<Joint>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Convention {
    Modified,
    Classic,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Joint {
    pub axis: Name,
    #[serde(default)]
    pub alpha: Signed<Angle>,
    #[serde(default)]
    pub a: Signed<Length>,
    #[serde(default)]
    pub d: Signed<Length>,
    #[serde(default)]
    pub theta: Signed<Angle>,
    #[serde(default)]
    pub mass: NonNegative<Mass>,
    #[serde(default)]
    pub centre: [Signed<Length>; 3],
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Roller {
    pub axis: Name,
    pub torque_ratio: Positive<Ratio>,
    pub speed: Spanned<Positive<Speed>>,
    pub contact_torque: Positive<Torque>,
    pub least_parting_torque: Positive<Torque>,
    pub torque_limit: Positive<Torque>,
    pub drop: Option<Positive<Ratio>>,
    pub ramp: Option<Positive<Time>>,
    pub filter: Option<Positive<Time>>,
    pub stall_time: Option<Positive<Time>>,
    pub reverse_time: Option<Positive<Time>>,
    pub retries: Option<u32>,
    pub linger: Option<NonNegative<Time>>,
    pub timeout: Option<Positive<Time>>,
    pub accelerometer: Option<Accelerometer>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Accelerometer {
    pub zero: NonNegative<Voltage>,
    pub per_g: Positive<Voltage>,
}
