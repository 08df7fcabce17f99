//! `[mechanism.five-bar]`.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_mechanics::five_bar;

use super::resolver::Resolver;
use crate::quantity::{Angle, Length, Mass, Motion, NonNegative, Positive, Signed};
use crate::rig::schema::Name;
use crate::units::STANDARD_GRAVITY_M_S2;
use crate::{FileError, Spanned};

const DEFAULT_FORWARD_MARGIN_RAD: f64 = 10.0_f64.to_radians();

/// Two driven bars and two distal ones.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FiveBar {
    /// The driven joints.
    pub axes: [usize; 2],
    /// The dimensions and the joint limits.
    pub bars: five_bar::FiveBar,
    /// The side on which the tool is assembled.
    pub assembly: five_bar::Side,
    /// How far paths keep from singularities.
    pub search: five_bar::Search,
    /// Gravity's part in the plane.
    pub gravity_m_s2: [f64; 2],
    /// From the nominal masses, which are zero unless the file gives them.
    pub dynamics: five_bar::Dynamics,
    /// The same, with the motors' own inertia.
    pub driven_dynamics: five_bar::Dynamics,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename = "FiveBar")]
pub(in crate::rig) struct Table {
    axes: [Name; 2],
    supports: [[Signed<Length>; 2]; 2],
    driven: [Positive<Length>; 2],
    distal: [Positive<Length>; 2],
    assembly: Side,
    forward_margin: Option<Spanned<Positive<Angle>>>,
    inverse_margin: Option<Spanned<NonNegative<Angle>>>,
    #[serde(default)]
    upright: bool,
    #[serde(default)]
    masses: FiveBarMasses,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Side {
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

impl Resolver<'_> {
    pub(super) fn five_bar(&mut self, table: &Table) -> Result<FiveBar, FileError> {
        let axes = self.joints(&table.axes, Motion::Turns, false)?;
        let own = axes.map(|axis| &self.rig.axes[axis]);
        let [driven_m, distal_m] =
            [table.driven, table.distal].map(|pair| pair.map(|length| length.si()));
        let bars = five_bar::FiveBar::new(
            table.supports.map(|point| point.map(|length| length.si())),
            driven_m,
            distal_m,
        );
        let bars =
            self.checked(bars.and_then(|bars| bars.with_limits(own.map(|axis| axis.travel))))?;
        let assembly = match table.assembly {
            Side::Left => five_bar::Side::Left,
            Side::Right => five_bar::Side::Right,
        };
        self.checked(
            bars.forward(self.parked(axes, &table.axes)?, assembly)
                .map_err(|error| format!("where it is parked, {error}")),
        )?;

        let sine = |margin: Option<(Range<usize>, f64)>, default_rad| match margin {
            Some((span, rad)) if rad >= 80.0_f64.to_radians() => {
                Err(self.rig.document.error(span, "a margin must be under 80°", ""))
            }
            margin => Ok(libm::sin(margin.map_or(default_rad, |(_, rad)| rad))),
        };
        let forward = sine(
            table.forward_margin.as_ref().map(|it| (it.span(), it.get_ref().si())),
            DEFAULT_FORWARD_MARGIN_RAD,
        )?;
        let inverse =
            sine(table.inverse_margin.as_ref().map(|it| (it.span(), it.get_ref().si())), 0.0)?;
        let gravity_m_s2 = [0.0, if table.upright { -STANDARD_GRAVITY_M_S2 } else { 0.0 }];
        let masses = table.masses.si();
        let motors_kg_m2 = own.map(|axis| axis.motor.map_or(0.0, |motor| motor.inertia));
        Ok(FiveBar {
            axes,
            assembly,
            search: five_bar::Search::new(forward, inverse),
            gravity_m_s2,
            dynamics: self.checked(five_bar::Dynamics::new(&bars, &masses, gravity_m_s2))?,
            driven_dynamics: self.checked(five_bar::Dynamics::new(
                &bars,
                &five_bar::Masses { motors_kg_m2, ..masses },
                gravity_m_s2,
            ))?,
            bars,
        })
    }
}
