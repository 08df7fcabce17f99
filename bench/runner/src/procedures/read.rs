//! `read`: an input, an analog input or an instrument.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_files::rig::State;

use super::Planned;
use super::ask::VALUE;
use crate::drive::procedure::{
    Bench, Context, Error, FileError, Halt, Measurand, Observation, Outline, Planner, Procedure,
    Spanned, Step, Traces,
};
use crate::drive::stated::StatedUnit;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    input: Option<Spanned<String>>,
    /// The state of the input that passes.
    expect: Option<Spanned<State>>,
    analog: Option<Spanned<String>>,
    instrument: Option<Spanned<String>>,
    /// What the instrument measures, by its name in the model. By default "voltage".
    function: Option<Spanned<String>>,
    /// How many readings are averaged.
    samples: Option<Spanned<u32>>,
    /// In which the report shows it.
    unit: Option<Spanned<String>>,
}

enum Read {
    Input { input: usize, expected: Option<State> },
    Analog { analog: usize, samples: usize, unit: StatedUnit },
    Instrument { instrument: usize, function: String, samples: usize, unit: StatedUnit },
}

pub const ANALOG_SAMPLES: usize = 20;

/// An instrument's function as its model spells it, and its unit.
pub fn function(
    planner: &Planner<'_>,
    instrument: &Spanned<String>,
    given: Option<&Spanned<String>>,
    default: &str,
) -> Result<(String, StatedUnit), FileError> {
    let functions = &planner.rig.instruments[planner.instrument(instrument)?].model.read;
    let found = match given {
        Some(name) => functions.iter().nth(planner.document.find_name(
            name,
            "function of this instrument",
            functions.keys().map(String::as_str),
        )?),
        None => functions.get_key_value(default),
    };
    let Some((name, function)) = found else {
        return planner.refuse(
            instrument.span(),
            &format!("this instrument reads no `{default}`"),
            "see its model's [read] tables",
        );
    };
    Ok((name.clone(), StatedUnit::si(function.unit())))
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    let settings: Settings = planner.settings()?;
    let shown = |own: StatedUnit| {
        let Some(given) = &settings.unit else { return Ok(own) };
        let unit = planner.unit(given)?;
        if unit.si_name() == own.si_name() {
            return Ok(unit);
        }
        planner.refuse(
            given.span(),
            &format!("this reading is in {}", own.stored),
            "give a unit of that kind",
        )
    };
    if let Some(expect) = settings.expect.as_ref().filter(|_| settings.input.is_none()) {
        return planner.refuse(
            expect.span(),
            "only an `input` has a state to expect",
            "give `limits.value` instead",
        );
    }
    Ok(Box::new(match (&settings.input, &settings.analog, &settings.instrument) {
        (Some(input), None, None) => Read::Input {
            input: planner.input(input)?,
            expected: settings.expect.as_ref().map(|it| *it.get_ref()),
        },
        (None, Some(analog), None) => {
            let analog = planner.analog(analog)?;
            Read::Analog {
                analog,
                samples: planner.count(&settings.samples, ANALOG_SAMPLES, 2..=10_000)?,
                unit: shown(StatedUnit::si(planner.rig.analogs[analog].per_volt.unit()))?,
            }
        }
        (None, None, Some(instrument)) => {
            let (function, unit) =
                function(planner, instrument, settings.function.as_ref(), "voltage")?;
            Read::Instrument {
                instrument: planner.instrument(instrument)?,
                function,
                samples: planner.count(&settings.samples, 1, 1..=1000)?,
                unit: shown(unit)?,
            }
        }
        _ => {
            let help = "give one of `input`, `analog` and `instrument`";
            return planner.refuse(planner.table.span(), "this step must read one thing", help);
        }
    }))
}

impl Procedure for Read {
    fn measurands(&self) -> Vec<Measurand> {
        match self {
            Self::Input { .. } => Vec::new(),
            Self::Analog { unit, .. } | Self::Instrument { unit, .. } => vec![(VALUE, unit.stored)],
        }
    }

    fn outline(&self) -> Outline {
        Outline::lasting(match self {
            Self::Input { .. } => 0.0,
            Self::Analog { samples, .. } => 0.01 * *samples as f64,
            Self::Instrument { samples, .. } => 0.25 * *samples as f64,
        })
    }

    fn acquire(&self, context: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let (reading, unit) = match self {
            Self::Input { input, expected } => {
                let found = Observation::new(
                    &context.rig.inputs[*input].name,
                    bench.read_input(*input)?.word(),
                );
                bench.observe(found.expecting(expected.map(State::word)));
                return Ok(());
            }
            Self::Analog { analog, samples, unit } => (bench.read_analog(*analog, *samples)?, unit),
            Self::Instrument { instrument, function, samples, unit } => {
                (bench.read_instrument(*instrument, function, *samples)?, unit)
            }
        };
        bench.log.readings.push(unit.measurement(VALUE, &reading));
        Ok(())
    }

    fn assess(&self, _: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        step.measurements.extend_from_slice(&traces.log.readings);
        Ok(())
    }

    fn can_be_replayed(&self) -> bool {
        false
    }
}
