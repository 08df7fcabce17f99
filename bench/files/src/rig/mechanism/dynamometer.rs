//! `[mechanism.dynamometer]`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::resolver::Resolver;
use crate::FileError;
use crate::quantity::{Length, Motion, NonNegative, Positive, Ratio};
use crate::rig::Motor;
use crate::rig::schema::Name;

const DEFAULT_TOLERANCE: f64 = 0.01;

/// A motor under test, which drives a second one as its load. That hangs in bearings, and its arm
/// presses on a gauge.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dynamometer {
    /// The motor under test, and the load.
    pub axes: [usize; 2],
    /// Their nominal constants.
    pub motors: [Motor; 2],
    /// Under the arm.
    pub gauge: usize,
    /// From the shaft to the gauge.
    pub arm_m: f64,
    /// How far a torque may be off through the arm, its bearings and the gauge's curve, as a share.
    pub tolerance: f64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename = "Dynamometer")]
pub(in crate::rig) struct Table {
    motor: Name,
    load: Name,
    gauge: Name,
    arm: Positive<Length>,
    tolerance: Option<NonNegative<Ratio>>,
}

impl Resolver<'_> {
    pub(super) fn dynamometer(&mut self, table: &Table) -> Result<Dynamometer, FileError> {
        let (motor, load) = (self.free_motor(&table.motor)?, self.free_motor(&table.load)?);
        Ok(Dynamometer {
            axes: [motor.0, load.0],
            motors: [motor.1, load.1],
            gauge: self.rig.find_force_gauge(&table.gauge)?,
            arm_m: table.arm.si(),
            tolerance: table.tolerance.map_or(DEFAULT_TOLERANCE, |share| share.si()),
        })
    }

    fn free_motor(&mut self, name: &Name) -> Result<(usize, Motor), FileError> {
        let index = self.axis(name, Some(Motion::Turns))?;
        let axis = &self.rig.axes[index];
        let motor = axis.motor.filter(|_| axis.travel.is_none()).ok_or_else(|| {
            self.rig.document.error(
                name.span(),
                "a dynamometer's motors need their constants, and must turn freely",
                "give the axis a `motor` table, as `identify-motor` finds it, and no `limits.travel`",
            )
        })?;
        Ok((index, motor))
    }
}
