//! `[mechanism.serial-chain]`.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_mechanics::chain;

use super::resolver::Resolver;
use crate::FileError;
use crate::quantity::{Angle, Length, Mass, Motion, NonNegative, Signed};
use crate::rig::schema::Name;

/// A serial chain, with z upwards.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Chain {
    /// One for each joint, from the base.
    pub axes: Vec<usize>,
    /// The table and the joint limits.
    pub chain: chain::Chain,
    /// One for each link, which may be zero.
    pub masses: Vec<chain::PointMass>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename = "Chain")]
pub(in crate::rig) struct Table {
    convention: Convention,
    #[serde(default)]
    tool: [Signed<Length>; 3],
    joints: Vec<Joint>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Convention {
    Modified,
    Classic,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Joint {
    axis: Name,
    #[serde(default)]
    alpha: Signed<Angle>,
    #[serde(default)]
    a: Signed<Length>,
    #[serde(default)]
    d: Signed<Length>,
    #[serde(default)]
    theta: Signed<Angle>,
    #[serde(default)]
    mass: NonNegative<Mass>,
    #[serde(default)]
    centre: [Signed<Length>; 3],
}

impl Resolver<'_> {
    pub(super) fn chain(&mut self, table: &Table) -> Result<Chain, FileError> {
        let (mut axes, mut joints, mut masses) = (Vec::new(), Vec::new(), Vec::new());
        for (link, row) in table.joints.iter().enumerate() {
            axes.push(self.joint(&row.axis, None, true)?);
            let axis = &self.rig.axes[axes[link]];
            joints.push(chain::Joint {
                kind: if axis.motion == Motion::Turns {
                    chain::Kind::Revolute
                } else {
                    chain::Kind::Prismatic
                },
                alpha_rad: row.alpha.si(),
                a_m: row.a.si(),
                d_m: row.d.si(),
                theta_rad: row.theta.si(),
                limits: axis.travel.unwrap_or_default(),
            });
            masses.push(chain::PointMass {
                link,
                mass_kg: row.mass.si(),
                at_m: row.centre.map(|length| length.si()),
            });
        }
        let convention = match table.convention {
            Convention::Modified => chain::Convention::Modified,
            Convention::Classic => chain::Convention::Classic,
        };
        let chain = chain::Chain::new(convention, &joints)
            .and_then(|chain| chain.with_tool(table.tool.map(|length| length.si())));
        let speeds: Vec<f64> = axes.iter().map(|axis| self.rig.axes[*axis].max_speed).collect();
        Ok(Chain {
            chain: self.checked(self.checked(chain)?.with_mobility(&speeds))?,
            axes,
            masses,
        })
    }
}
