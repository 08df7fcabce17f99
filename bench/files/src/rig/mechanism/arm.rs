//! `[mechanism.parallelogram-arm]`.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_mechanics::arm;

use super::resolver::Resolver;
use crate::quantity::{Angle, Inertia, Length, Mass, Motion, NonNegative, Positive, Signed};
use crate::rig::schema::Name;
use crate::rig::values::range;
use crate::units::STANDARD_GRAVITY_M_S2;
use crate::{FileError, Spanned};

/// A turret, an upper arm and a forearm that is driven from the base.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Arm {
    /// Those three axes.
    pub axes: [usize; 3],
    /// The lengths that place the tool.
    pub arm: arm::Arm,
    /// The short links.
    pub linkage: arm::Linkage,
    /// The lowest and highest angle from upper arm to forearm.
    pub elbow_rad: [f64; 2],
    /// From the nominal masses, if the file gives them.
    pub dynamics: Option<arm::Dynamics>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename = "Arm")]
pub(in crate::rig) struct Table {
    axes: [Name; 3],
    shoulder_height: Signed<Length>,
    upper_arm: Positive<Length>,
    forearm: Positive<Length>,
    tool_offset: Signed<Length>,
    crank: Positive<Length>,
    first_offset: NonNegative<Length>,
    first_offset_angle: Signed<Angle>,
    second_offset: NonNegative<Length>,
    second_offset_angle: Signed<Angle>,
    elbow: Spanned<[Signed<Angle>; 2]>,
    masses: Option<ArmMasses>,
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

impl Resolver<'_> {
    pub(super) fn arm(&mut self, table: &Table) -> Result<Arm, FileError> {
        let arm = arm::Arm::new(
            table.shoulder_height.si(),
            table.upper_arm.si(),
            table.forearm.si(),
            table.tool_offset.si(),
        );
        let linkage = arm::Linkage {
            crank_m: table.crank.si(),
            first_offset: (table.first_offset.si(), table.first_offset_angle.si()),
            second_offset: (table.second_offset.si(), table.second_offset_angle.si()),
        };
        Ok(Arm {
            axes: self.joints(&table.axes, Motion::Turns, true)?,
            dynamics: table.masses.as_ref().map(|masses| {
                arm::Dynamics::new(&arm, &linkage, &masses.si(), STANDARD_GRAVITY_M_S2)
            }),
            arm,
            linkage,
            elbow_rad: range(&self.rig.document, &table.elbow)?,
        })
    }
}
