//! A step's limits, in the units of its measurements.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_files::units::{Quantity, Unit, si_name};
use twinbench_files::{Document, FileError, Node, Spanned};
use twinbench_results::Step;

use crate::assess::{Measurand, measure};
use crate::drive::stated::as_share;
use twinbench_analysis::Estimate;

#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as { min = \"2.0 ohm\", max = \"2.5 ohm\" }"
)]
pub struct Bounds {
    min: Option<Spanned<Quantity>>,
    max: Option<Spanned<Quantity>>,
    /// The middle of a range. By default zero.
    nominal: Option<Spanned<Quantity>>,
    /// Either way from the nominal value: in its unit, or in % of it.
    tolerance: Option<Spanned<Quantity>>,
}

fn in_unit(quantity: &Quantity, unit: &str) -> Option<f64> {
    let bare = quantity.bare().filter(|_| unit == "1");
    bare.or(quantity.to(&Unit::si(unit))).filter(|value| value.is_finite())
}

impl Bounds {
    /// The SI unit of its own figures.
    pub(super) fn unit(&self) -> String {
        let first =
            [&self.min, &self.max, &self.nominal, &self.tolerance].into_iter().flatten().next();
        si_name(first.map_or([0; 6], |it| it.get_ref().unit().dimension()))
    }

    /// Whether it is written in %, for a measurement that is not.
    fn is_share_of(&self, unit: &str) -> bool {
        let mut given = [&self.min, &self.max, &self.tolerance].into_iter().flatten();
        given.any(|it| as_share(it.get_ref(), &Unit::si(unit)).is_some())
    }

    pub(super) fn resolve(
        &self,
        document: &Document,
        key: &Spanned<String>,
        (name, unit): (&str, &str),
    ) -> Result<[Option<f64>; 2], FileError> {
        let convert = |bound: &Spanned<Quantity>| {
            in_unit(bound.get_ref(), unit).ok_or_else(|| {
                let message = format!("`{name}` is measured in {unit}, and this limit is not");
                document.error(
                    bound.span(),
                    &message,
                    &format!("write it in {unit} or a unit of that kind"),
                )
            })
        };
        let refuse = |message, help| Err(document.error(key.span(), message, help));
        let [min, max, nominal] =
            [&self.min, &self.max, &self.nominal].map(|it| it.as_ref().map(convert).transpose());
        let range = match (min?, max?, nominal?, &self.tolerance) {
            (None, None, None, None) => {
                return refuse("this limit is empty", "give `min`, `max` or both");
            }
            (Some(min), Some(max), None, None) if min > max => {
                return refuse("`min` is above `max`", "swap them");
            }
            (min, max, None, None) => [min, max],
            (None, None, nominal, Some(tolerance)) => {
                let share = nominal.zip(as_share(tolerance.get_ref(), &Unit::si(unit)));
                let width = share
                    .map_or_else(|| convert(tolerance), |(nominal, share)| Ok(nominal * share))?;
                [-1.0, 1.0].map(|way| Some(nominal.unwrap_or(0.0) + way * width.abs()))
            }
            _ => {
                return refuse(
                    "this limit is given in two ways, or by half",
                    "give `min` and `max`, or `nominal` and `tolerance`",
                );
            }
        };
        // Fifteen digits, so that "1.5 mm" is stored as 0.0015.
        Ok(range.map(|bound| bound.and_then(|value| format!("{value:.14e}").parse().ok())))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Limits(pub BTreeMap<&'static str, [Option<f64>; 2]>);

impl Limits {
    pub fn parse(
        document: &Document,
        table: &Node<'_>,
        measurands: &[Measurand],
    ) -> Result<Self, FileError> {
        Self::parse_as(document, table, measurands, |measurand, _| measurand)
    }

    /// The same, for limits on something that goes by each measurement, such as its drift. `target`
    /// names that, and is told whether the limit is a share.
    pub fn parse_as(
        document: &Document,
        table: &Node<'_>,
        measurands: &[Measurand],
        target: impl Fn(Measurand, bool) -> Measurand,
    ) -> Result<Self, FileError> {
        let mut limits = BTreeMap::new();
        for (key, bounds) in table.parse::<BTreeMap<Spanned<String>, Bounds>>()? {
            let names = measurands.iter().map(|(name, _)| *name);
            let measurand =
                measurands[document.find_name(&key, "measurement of this step", names)?];
            let limited = target(measurand, bounds.is_share_of(measurand.1));
            limits.insert(limited.0, bounds.resolve(document, &key, limited)?);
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
