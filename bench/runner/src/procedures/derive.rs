//! `derive`: a formula over earlier measurements, with their uncertainty carried through it.

mod formula;

use std::collections::BTreeMap;

use formula::{Formula, Term};
use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_files::plain;
use twinbench_files::units::{Quantity, Unit, si_name};

use super::Planned;
use super::ask::VALUE;
use crate::assess::contribution_of;
use crate::drive::procedure::{
    Bench, Context, Contribution, Diagnosis, Error, Estimate, FileError, Halt, Measurand, Outline,
    Planner, Procedure, Spanned, Step, Traces,
};
use crate::drive::stated::{StatedUnit, as_share};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// Such as "pi * shaft.value^2 / 4".
    formula: Spanned<String>,
    /// In which the report shows the result. By default its SI unit.
    unit: Option<Spanned<String>>,
    /// Values with units, by the names that the formula uses.
    #[serde(default)]
    constants: BTreeMap<Spanned<String>, Constant>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a value such as \"2 mm\", or { value = \"2 mm\", tolerance = \"0.1 mm\" }"
)]
enum Constant {
    Exact(Quantity),
    Toleranced { value: Quantity, tolerance: Quantity },
}

#[derive(Clone)]
enum Input {
    Measured { step: String, measurand: Measurand },
    Constant { name: String, value: Quantity, tolerance: f64 },
}

impl Input {
    fn name(&self) -> String {
        match self {
            Self::Measured { step, measurand: (name, _) } => format!("{step}.{name}"),
            Self::Constant { name, .. } => name.clone(),
        }
    }

    fn unit(&self) -> Unit {
        match self {
            Self::Measured { measurand: (_, unit), .. } => Unit::si(unit),
            Self::Constant { value, .. } => value.unit(),
        }
    }
}

struct Derive {
    name: String,
    text: String,
    formula: Formula,
    inputs: Vec<Input>,
    unit: StatedUnit,
}

fn constant(
    planner: &Planner<'_>,
    name: &Spanned<String>,
    given: &Constant,
) -> Result<Input, FileError> {
    if !name.get_ref().starts_with(char::is_alphabetic) {
        return planner.refuse(
            name.span(),
            "this cannot name a constant",
            "start it with a letter",
        );
    }
    let (value, tolerance) = match given {
        Constant::Exact(value) => (*value, Some(0.0)),
        Constant::Toleranced { value, tolerance } => {
            let own =
                (tolerance.unit().dimension() == value.unit().dimension()).then(|| tolerance.si());
            (*value, as_share(tolerance, &value.unit()).map(|share| share * value.si()).or(own))
        }
    };
    let Some(tolerance) = tolerance else {
        return planner.refuse(
            name.span(),
            "this tolerance is of another kind than its value",
            "write it in the same unit, or in %",
        );
    };
    Ok(Input::Constant { name: name.get_ref().clone(), value, tolerance })
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    let settings: Settings = planner.settings()?;
    let refuse =
        |reason: &str, help: &str| planner.document.error(settings.formula.span(), reason, help);
    let mut known = Vec::new();
    for (name, given) in &settings.constants {
        known.push(constant(planner, name, given)?);
    }
    // Of two steps with one name, that within the same cycle comes last, and is the one that is meant.
    for earlier in planner.earlier {
        let measured = |measurand: &Measurand| Input::Measured {
            step: earlier.name.clone(),
            measurand: *measurand,
        };
        known.extend(earlier.measurands.iter().map(measured));
    }
    let names = Vec::from_iter(known.iter().map(Input::name));
    let formula =
        Formula::parse(settings.formula.get_ref(), &names).map_err(|reason| refuse(&reason, ""))?;
    let inputs = Vec::from_iter(formula.inputs.iter().map(|place| known[*place].clone()));

    let kinds =
        inputs.iter().enumerate().map(|(place, it)| Term::input(place, 1.0, it.unit().dimension()));
    let dimension = formula.work_out(&Vec::from_iter(kinds)).dimension;
    let dimension =
        dimension.map_err(|reason| refuse(&reason, "put a value with a unit in `constants`"))?;
    let unit = match &settings.unit {
        Some(given) => planner.unit(given)?,
        None => StatedUnit::parse(&si_name(dimension)).map_err(|reason| refuse(&reason, ""))?,
    };
    if let Some(given) =
        settings.unit.as_ref().filter(|_| !formula::are_alike(dimension, unit.unit.dimension()))
    {
        let message = format!(
            "the formula gives {}, and this unit is of another kind",
            formula::kind(dimension)
        );
        return planner.refuse(given.span(), &message, "mend the formula, or this unit");
    }
    let text = settings.formula.get_ref().trim().to_owned();
    Ok(Box::new(Derive { name: planner.name.to_owned(), text, formula, inputs, unit }))
}

/// The effects of one source of error, by way of every input that has it.
struct Source {
    like: Contribution,
    signed_sd: f64,
    /// Of those whose sign is not known. They are taken to add up.
    unsigned_sd: f64,
}

/// The law of propagation, in which each source counts once however many inputs share it.
fn propagated(value: f64, effects: impl Iterator<Item = (String, Contribution, f64)>) -> Estimate {
    let mut sources: Vec<(String, Source)> = Vec::new();
    for (input, line, slope) in effects {
        let sign = if line.shared.is_some() { line.sign } else { 1 };
        let name = line.shared.clone().unwrap_or_else(|| format!("{input}: {}", line.name));
        let place = sources.iter().position(|(own, _)| *own == name).unwrap_or_else(|| {
            sources.push((name, Source { like: line.clone(), signed_sd: 0.0, unsigned_sd: 0.0 }));
            sources.len() - 1
        });
        let source = &mut sources[place].1;
        source.signed_sd += f64::from(sign) * slope * line.sd;
        source.unsigned_sd += if sign == 0 { (slope * line.sd).abs() } else { 0.0 };
    }
    sources.into_iter().fold(Estimate::new(value), |estimate, (name, source)| {
        let mut line = source.like.shared_as(&name, source.signed_sd);
        line.name = name;
        line.sd = source.signed_sd.abs() + source.unsigned_sd;
        line.sign *= i8::from(source.unsigned_sd == 0.0);
        estimate.with(line)
    })
}

impl Derive {
    /// An input in SI with its budget, unless it was not determined.
    fn look_up(
        &self,
        input: &Input,
        context: &Context<'_>,
        step: &mut Step,
    ) -> Option<(f64, Vec<Contribution>)> {
        let (earlier, (name, _)) = match input {
            Input::Measured { step, measurand } => (context.earlier(step)?, measurand),
            Input::Constant { name, value, tolerance } => {
                let line = Contribution::rectangular(name, *tolerance)
                    .shared_as(format!("{}: {name}", self.name), 1.0);
                return Some((value.si(), vec![line]));
            }
        };
        let (found, size) = (earlier.measurement(name)?, input.unit().size());
        if found.value.is_some() && found.sd.is_none() {
            let message = format!(
                "the uncertainty of `{}` is not known, and is left out",
                plain(&input.name())
            );
            step.warnings.push(Diagnosis::new("uncertainty-incomplete", message));
        }
        if earlier.warnings.iter().any(|warning| warning.prevents_pass) {
            step.doubt(Diagnosis::new(
                "input-in-doubt",
                format!("`{}` is in doubt", plain(&earlier.name)),
            ));
        }
        let mut lines = Vec::from_iter(found.budget.iter().map(contribution_of));
        for (index, line) in lines.iter_mut().enumerate() {
            line.sd *= size;
            // Two lines of one name are still two sources.
            let namesakes = found.budget[..index]
                .iter()
                .filter(|it| it.source == found.budget[index].source)
                .count();
            if namesakes > 0 {
                line.name += &format!(" ({})", namesakes + 1);
            }
        }
        Some((found.value? * size, lines))
    }
}

impl Procedure for Derive {
    fn measurands(&self) -> Vec<Measurand> {
        vec![(VALUE, self.unit.stored)]
    }

    fn outline(&self) -> Outline {
        let steps = self.inputs.iter().filter_map(|input| match input {
            Input::Measured { step, .. } => Some(step.clone()),
            Input::Constant { .. } => None,
        });
        Outline { uses: steps.collect(), ..Outline::lasting(0.0) }
    }

    fn acquire(&self, _: &Context<'_>, _: &mut Bench<'_, '_>) -> Result<(), Halt> {
        Ok(())
    }

    fn assess(&self, context: &Context<'_>, _: &Traces, step: &mut Step) -> Result<(), Error> {
        let found: Result<Vec<_>, _> = self
            .inputs
            .iter()
            .map(|input| self.look_up(input, context, step).ok_or(input))
            .collect();
        let estimate = match found {
            Err(lacking) => {
                Estimate::undetermined(format!("`{}` was not determined", lacking.name()))
            }
            Ok(found) => {
                let terms = found.iter().zip(&self.inputs).enumerate();
                let terms = terms.map(|(place, ((value, _), input))| {
                    Term::input(place, *value, input.unit().dimension())
                });
                let Term { value, slopes, .. } = self.formula.work_out(&Vec::from_iter(terms));
                let effects = slopes.into_iter().flat_map(|(place, slope)| {
                    let name = self.inputs[place].name();
                    found[place].1.iter().map(move |line| (name.clone(), line.clone(), slope))
                });
                if value.is_finite() {
                    propagated(value, effects.filter(|(_, line, _)| line.sd > 0.0))
                } else {
                    Estimate::undetermined(
                        "the formula has no value here; look for a division by zero or the root of a negative number",
                    )
                }
            }
        };
        step.measurements.push(self.unit.measurement(VALUE, &estimate));
        step.notes.push(format!("Derived as {}.", self.text));
        Ok(())
    }

    fn can_be_replayed(&self) -> bool {
        false
    }
}
