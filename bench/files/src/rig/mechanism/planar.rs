//! `[mechanism.redundant-planar]`.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_mechanics::planar;

use super::resolver::Resolver;
use crate::FileError;
use crate::quantity::{Length, Motion, Positive};
use crate::rig::schema::Name;

/// Four movers whose rods carry an endplate.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Planar {
    /// The movers, from the left.
    pub axes: [usize; 4],
    /// The gauge in each rod.
    pub gauges: [usize; 4],
    /// The gauge between the endplate's pins.
    pub endplate_gauge: Option<usize>,
    /// The drawing's dimensions.
    pub planar: planar::Planar,
}

impl Planar {
    /// Refuses movers' positions that the rods cannot join.
    pub fn check_misfit(misfit_m: f64) -> Result<(), String> {
        const MOST_MISFIT_MM: f64 = 0.2;
        let misfit_mm = misfit_m * 1e3;
        if misfit_mm <= MOST_MISFIT_MM {
            return Ok(());
        }
        Err(format!(
            "the rods cannot join these movers: they misfit by {misfit_mm:.2} mm, and {MOST_MISFIT_MM} mm is the most"
        ))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename = "Planar")]
pub(in crate::rig) struct Table {
    axes: [Name; 4],
    gauges: [Name; 4],
    endplate_gauge: Option<Name>,
    rod: Positive<Length>,
    pin_offset: Positive<Length>,
}

impl Resolver<'_> {
    pub(super) fn planar(&mut self, table: &Table) -> Result<Planar, FileError> {
        let (rig, mut found) = (self.rig, Vec::new());
        for name in table.gauges.iter().chain(&table.endplate_gauge) {
            let gauge = rig.find_force_gauge(name)?;
            if found.contains(&gauge) {
                return Err(rig.document.error(
                    name.span(),
                    "one gauge cannot be in two places",
                    "name different gauges",
                ));
            }
            found.push(gauge);
        }
        let axes = self.joints(&table.axes, Motion::Slides, true)?;
        let planar =
            self.checked(planar::Planar::symmetric(table.rod.si(), table.pin_offset.si()))?;
        let fit = planar.pose(self.parked(axes, &table.axes)?).map_err(|error| error.to_string());
        self.checked(
            fit.and_then(|fit| Planar::check_misfit(fit.misfit_m))
                .map_err(|error| format!("where it is parked, {error}")),
        )?;
        Ok(Planar {
            axes,
            gauges: [0, 1, 2, 3].map(|rod| found[rod]),
            endplate_gauge: found.get(4).copied(),
            planar,
        })
    }
}
