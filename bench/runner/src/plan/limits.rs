//! A step's limits, in the units of its measurements.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_files::units::{Quantity, Unit};
use twinbench_files::{Document, FileError, Node, Spanned};
use twinbench_results::Step;

use crate::assess::{Measurand, measure};
use twinbench_analysis::Estimate;

#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as { min = \"2.0 ohm\", max = \"2.5 ohm\" }"
)]
pub struct Bounds {
    min: Option<Spanned<Quantity>>,
    max: Option<Spanned<Quantity>>,
}

#[derive(Clone, Debug, Default)]
pub struct Limits(BTreeMap<&'static str, [Option<f64>; 2]>);

impl Limits {
    pub fn parse(
        document: &Document,
        table: &Node<'_>,
        measurands: &[Measurand],
    ) -> Result<Self, FileError> {
        let mut limits = BTreeMap::new();
        for (name, bounds) in table.parse::<BTreeMap<Spanned<String>, Bounds>>()? {
            let names = measurands.iter().map(|(name, _)| *name);
            let (known, unit) =
                measurands[document.find_name(&name, "measurement of this step", names)?];
            let convert = |bound: Spanned<Quantity>| {
                let value = bound.get_ref().to(&Unit::si(unit)).filter(|value| value.is_finite());
                // Fifteen digits, so that "1.5 mm" is stored as 0.0015.
                value.and_then(|value| format!("{value:.14e}").parse().ok()).ok_or_else(|| {
                    let message = format!("`{known}` is measured in {unit}, and this limit is not");
                    document.error(
                        bound.span(),
                        &message,
                        &format!("write it in {unit} or a unit of that kind"),
                    )
                })
            };
            let (min, max) =
                (bounds.min.map(convert).transpose()?, bounds.max.map(convert).transpose()?);
            let refuse = |message, help| Err(document.error(name.span(), message, help));
            match (min, max) {
                (None, None) => return refuse("this limit is empty", "give `min`, `max` or both"),
                (Some(min), Some(max)) if min > max => {
                    return refuse("`min` is above `max`", "swap them");
                }
                _ => limits.insert(known, [min, max]),
            };
        }
        Ok(Self(limits))
    }

    /// Each of the other's limits takes the place of that measurement's own.
    pub fn replace(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }

    pub fn holds_for(&self, measurement: &str) -> bool {
        self.0.contains_key(measurement)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// A limited quantity that the step gave nothing for is undetermined, and not passed over.
    pub fn apply(&self, measurands: &[Measurand], step: &mut Step) {
        for (name, unit) in measurands.iter().filter(|(name, _)| self.0.contains_key(name)) {
            if !step.measurements.is_empty() && step.measurement(name).is_none() {
                measure(
                    step,
                    [(name, unit)],
                    [&Estimate::undetermined("the other figures are too doubtful to give it")],
                );
            }
        }
        for measurement in &mut step.measurements {
            if let Some([min, max]) = self.0.get(measurement.name.as_str()) {
                (measurement.min, measurement.max) =
                    (min.or(measurement.min), max.or(measurement.max));
            }
        }
    }
}
