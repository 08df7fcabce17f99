//! What gives a calibration its loads: `[weights]`, and a reference cell's `[gauge.certificate]`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::quantity::{Borne, Density, Mass, NonNegative, Positive, Ratio, Signed};
use crate::{Document, FileError, Spanned, plain};

/// A set from 1 mg to 20 kg has about 30.
const MOST_PIECES: usize = 200;
/// What conventional mass refers to (OIML D 28).
const CONVENTIONAL_DENSITY_KG_M3: f64 = 8000.0;
/// No standard is as poor as this, so a larger figure is in the wrong unit.
const MOST_UNCERTAINTY: f64 = 0.1;

/// A year, a month and a day.
type Day = (u16, u8, u8);

/// A set of calibration weights.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Weights {
    /// How far a load may be from its nominal value, or from its pieces' values, as a share.
    pub tolerance: f64,
    /// The number of their certificate.
    pub certificate: Option<String>,
    /// The year, month and day when it runs out.
    pub due: Option<Day>,
    /// Each weight, if the file lists them.
    pub pieces: Vec<Piece>,
}

/// One certified weight.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Piece {
    /// What is marked on it.
    pub id: String,
    /// Its conventional mass.
    pub mass_kg: f64,
    /// The expanded uncertainty of that, with k = 2.
    pub uncertainty_kg: f64,
    /// Its density.
    pub density_kg_m3: f64,
    /// The number of its certificate, or else of the set's.
    pub certificate: Option<String>,
    /// When that runs out.
    pub due: Option<Day>,
}

/// A reference cell's certificate.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reference {
    /// Its number.
    pub certificate: String,
    /// When it runs out.
    pub due: Option<Day>,
    /// Each load with its deflection in V/V, from the lowest. No load is among them.
    pub points: Vec<[f64; 2]>,
    /// The expanded uncertainty of a load, as a share of it, with k = 2.
    pub uncertainty: f64,
    /// As a share of its capacity.
    pub hysteresis: f64,
}

impl Reference {
    /// The load that gives a deflection, on the line between the two nearest points.
    pub fn load(&self, deflection: f64) -> f64 {
        let [[_, first], .., [_, last]] = self.points[..] else { return f64::NAN };
        let next =
            self.points.partition_point(|[_, own]| (deflection - own) * (last - first) > 0.0);
        let next = next.clamp(1, self.points.len() - 1);
        let ([from_load, from], [to_load, to]) = (self.points[next - 1], self.points[next]);
        from_load + (to_load - from_load) * (deflection - from) / (to - from)
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct WeightsTable {
    tolerance: NonNegative<Ratio>,
    certificate: Option<String>,
    due: Option<Date>,
    piece: Vec<PieceTable>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PieceTable {
    id: Spanned<String>,
    /// Its conventional mass, as certified.
    value: Positive<Mass>,
    /// Expanded, with k = 2.
    uncertainty: Spanned<NonNegative<Mass>>,
    density: Option<Spanned<Positive<Density>>>,
    certificate: Option<String>,
    due: Option<Date>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReferenceTable {
    number: String,
    due: Option<Date>,
    points: Spanned<Vec<ReferencePoint>>,
    /// Of the load. Expanded, with k = 2.
    uncertainty: Spanned<Positive<Ratio>>,
    /// Of the capacity. By default as large as the uncertainty.
    hysteresis: Option<Spanned<NonNegative<Ratio>>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReferencePoint {
    load: Spanned<Borne>,
    /// Less that at no load.
    output: Signed<Ratio>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(transparent)]
struct Date(#[schemars(schema_with = "date")] toml::value::Date);

fn date(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({ "description": "A date without quotes, such as 2027-06-30" })
}

fn day(date: Option<Date>) -> Option<Day> {
    date.map(|Date(date)| (date.year, date.month, date.day))
}

impl WeightsTable {
    pub fn resolve(&self, document: &Document) -> Result<Weights, FileError> {
        let mut pieces: Vec<Piece> = Vec::new();
        for table in &self.piece {
            let id = table.id.get_ref().trim();
            let refuse = |span, message: &str, help| Err(document.error(span, message, help));
            if pieces.len() == MOST_PIECES {
                let message = format!("a set has at most {MOST_PIECES} weights");
                return refuse(table.id.span(), &message, "list those that this rig needs");
            }
            if id.is_empty() || pieces.iter().any(|piece| piece.id == id) {
                let message = format!("`{}` does not tell this weight from the others", plain(id));
                return refuse(table.id.span(), &message, "give each its own `id`");
            }
            let (mass_kg, uncertainty_kg) = (table.value.si(), table.uncertainty.get_ref().si());
            if uncertainty_kg > MOST_UNCERTAINTY * mass_kg {
                return refuse(
                    table.uncertainty.span(),
                    "this is over a tenth of the weight",
                    "check its unit",
                );
            }
            if let Some(density) =
                table.density.as_ref().filter(|it| !(500.0..25e3).contains(&it.get_ref().si()))
            {
                return refuse(density.span(), "no weight has this density", "check its unit");
            }
            pieces.push(Piece {
                id: id.to_owned(),
                mass_kg,
                uncertainty_kg,
                density_kg_m3: table
                    .density
                    .as_ref()
                    .map_or(CONVENTIONAL_DENSITY_KG_M3, |it| it.get_ref().si()),
                certificate: table.certificate.clone().or(self.certificate.clone()),
                due: day(table.due.or(self.due)),
            });
        }
        let certificate = self.certificate.clone();
        Ok(Weights { tolerance: self.tolerance.si(), certificate, due: day(self.due), pieces })
    }
}

impl ReferenceTable {
    /// `rated` is the gauge's output for a unit of load, as its own keys give it.
    pub fn resolve(
        &self,
        document: &Document,
        is_torque: bool,
        rated: f64,
    ) -> Result<Reference, FileError> {
        let mut points = vec![[0.0; 2]];
        for ReferencePoint { load, output } in self.points.get_ref() {
            let (si, output) = (load.get_ref().si, output.si());
            let refuse = |message, help| Err(document.error(load.span(), message, help));
            if load.get_ref().is_torque != is_torque {
                return refuse(
                    "this load is of another kind than the gauge's `capacity`",
                    "write both as forces, or both as torques",
                );
            }
            if [si, output] == [0.0; 2] {
                continue;
            }
            if !(0.5..2.0).contains(&(output / si / rated)) {
                return refuse(
                    "this point is far from what `rated_output` and `capacity` give",
                    "give the output less that at no load, and check its sign and unit",
                );
            }
            points.push([si, output]);
        }
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let grows =
            |pair: &[[f64; 2]]| pair[0][0] < pair[1][0] && (pair[1][1] - pair[0][1]) * rated > 0.0;
        if points.len() < 2 || !points.windows(2).all(grows) {
            let help = "list each load once, with its output on the way up";
            return Err(document.error(self.points.span(), "these points make no curve", help));
        }
        let uncertainty = (self.uncertainty.get_ref().si(), self.uncertainty.span());
        let hysteresis = self
            .hysteresis
            .as_ref()
            .map_or(uncertainty.clone(), |it| (it.get_ref().si(), it.span()));
        if let Some((_, span)) =
            [&uncertainty, &hysteresis].into_iter().find(|(share, _)| *share > MOST_UNCERTAINTY)
        {
            return Err(document.error(
                span.clone(),
                "no reference is off by over 10 %",
                "write it as \"0.02 %\"",
            ));
        }
        Ok(Reference {
            certificate: self.number.clone(),
            due: day(self.due),
            points,
            uncertainty: uncertainty.0,
            hysteresis: hysteresis.0,
        })
    }
}
