//! `set`, `supply` and `wait`.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_files::quantity::{Current, Positive, Time, Voltage};
use twinbench_files::rig::State;
use twinbench_results::significant;

use super::Planned;
use crate::drive::procedure::{
    Bench, Context, Contribution, Error, Estimate, FileError, Halt, Measurand, Observation,
    Outline, Planner, Procedure, Spanned, Step, Traces,
};

const LONGEST_WAIT_S: f64 = 48.0 * 3600.0;
/// An input is looked at this often.
const POLL_S: f64 = 0.01;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetSettings {
    /// Outputs to switch on.
    #[serde(default)]
    on: Vec<Spanned<String>>,
    /// Outputs to switch off, which is done first.
    #[serde(default)]
    off: Vec<Spanned<String>>,
}

/// Each output with its name and its new state.
struct SetOutputs(Vec<(usize, String, State)>);

pub fn plan_set(planner: &Planner<'_>) -> Planned {
    let settings: SetSettings = planner.settings()?;
    let mut changes: Vec<(usize, String, State)> = Vec::new();
    for (names, state) in [(&settings.off, State::Off), (&settings.on, State::On)] {
        for name in names {
            let output = planner.output(name)?;
            if changes.iter().any(|(other, ..)| *other == output) {
                return planner.refuse(
                    name.span(),
                    "this output is named twice",
                    "for a pulse, use two steps with a `wait` between them",
                );
            }
            changes.push((output, planner.rig.outputs[output].name.clone(), state));
        }
    }
    if changes.is_empty() {
        return planner.refuse(
            planner.table.span(),
            "this step sets nothing",
            "add `on = [\"…\"]` or `off = [\"…\"]`",
        );
    }
    Ok(Box::new(SetOutputs(changes)))
}

impl Procedure for SetOutputs {
    fn measurands(&self) -> Vec<Measurand> {
        Vec::new()
    }

    fn outline(&self) -> Outline {
        Outline::lasting(0.0).switching(self.0.iter().map(|(_, name, _)| name))
    }

    fn acquire(&self, _: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        for (output, name, state) in &self.0 {
            bench.set_output(*output, *state)?;
            bench.observe(Observation::new(name, state.word()));
        }
        Ok(())
    }

    fn assess(&self, _: &Context<'_>, _: &Traces, _: &mut Step) -> Result<(), Error> {
        Ok(())
    }

    fn can_be_replayed(&self) -> bool {
        false
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SupplySettings {
    instrument: Spanned<String>,
    /// It is switched on at this voltage.
    voltage: Option<Spanned<Positive<Voltage>>>,
    /// Its current limit, by default the instrument's `max_current`.
    current: Option<Spanned<Positive<Current>>>,
    /// "off" switches it off.
    state: Option<Spanned<State>>,
    /// How long to wait before it is read back.
    settling: Option<Spanned<Positive<Time>>>,
}

struct SetSupply {
    instrument: usize,
    name: String,
    /// The voltage and the current limit, unless it is switched off.
    setting: Option<[f64; 2]>,
    settling_s: f64,
    read_back: Vec<Measurand>,
}

/// The place of an instrument that is a supply.
pub fn supply(planner: &Planner<'_>, name: &Spanned<String>) -> Result<usize, FileError> {
    let instrument = planner.instrument(name)?;
    if planner.rig.instruments[instrument].model.supply.is_none() {
        return planner.refuse(
            name.span(),
            "this instrument is no supply",
            "its model has no [supply] table",
        );
    }
    Ok(instrument)
}

pub fn plan_supply(planner: &Planner<'_>) -> Planned {
    let settings: SupplySettings = planner.settings()?;
    let instrument = supply(planner, &settings.instrument)?;
    let own = &planner.rig.instruments[instrument];
    let within = |value: f64, span, most: f64, unit| {
        let message =
            format!("`{}` may be set to {} {unit} at most", own.name, significant(most, 4));
        if value <= most {
            Ok(value)
        } else {
            planner.refuse(span, &message, "lower this, or see the instrument in the rig file")
        }
    };
    let setting = match (&settings.voltage, settings.state.as_ref().map(|it| *it.get_ref())) {
        (None, Some(State::Off)) => None,
        (Some(volts), None | Some(State::On)) => {
            let amps = settings
                .current
                .as_ref()
                .map(|it| within(it.get_ref().si(), it.span(), own.max_current_a, "A"));
            Some([
                within(volts.get_ref().si(), volts.span(), own.max_voltage_v, "V")?,
                amps.transpose()?.unwrap_or(own.max_current_a),
            ])
        }
        _ => {
            let help = "give either a `voltage` or `state = \"off\"`";
            return planner.refuse(
                planner.table.span(),
                "this step does not say what the supply is to do",
                help,
            );
        }
    };
    let mut read_back = vec![("voltage", "V"), ("current", "A")];
    read_back.retain(|(function, _)| setting.is_some() && own.model.read.contains_key(*function));
    let settling_s = planner.seconds(&settings.settling, 0.2, 0.01..=3600.0)?;
    Ok(Box::new(SetSupply { instrument, name: own.name.clone(), setting, settling_s, read_back }))
}

impl Procedure for SetSupply {
    fn measurands(&self) -> Vec<Measurand> {
        self.read_back.clone()
    }

    fn outline(&self) -> Outline {
        Outline::lasting(self.settling_s + 1.0).switching([&self.name])
    }

    fn acquire(&self, _: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let Some([volts, amps]) = self.setting else {
            bench.switch_off(self.instrument)?;
            bench.observe(Observation::new(&self.name, "off"));
            return Ok(());
        };
        bench.switch_on(self.instrument, volts, amps)?;
        bench.wait(self.settling_s)?;
        for (function, unit) in &self.read_back {
            let reading = bench.read_instrument(self.instrument, function, 1)?;
            bench.note_reading((function, unit), &reading);
        }
        let found = if bench.is_limiting(self.instrument)? == Some(true) {
            "at its current limit"
        } else {
            "on"
        };
        bench.observe(Observation::new(&self.name, found).expecting(["on"]));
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

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaitSettings {
    /// How long to wait. With an `input`, how long at most.
    duration: Spanned<Positive<Time>>,
    /// It ends as soon as this input is in the state `until`, and fails if that never comes.
    input: Option<Spanned<String>>,
    until: Option<Spanned<State>>,
}

struct Wait {
    duration_s: f64,
    awaited: Option<(usize, State)>,
}

const TIME: Measurand = ("time", "s");

pub fn plan_wait(planner: &Planner<'_>) -> Planned {
    let settings: WaitSettings = planner.settings()?;
    let duration_s = planner.seconds(&Some(settings.duration), 0.0, 0.001..=LONGEST_WAIT_S)?;
    let awaited = match (&settings.input, &settings.until) {
        (Some(input), until) => {
            Some((planner.input(input)?, until.as_ref().map_or(State::On, |it| *it.get_ref())))
        }
        (None, Some(until)) => {
            return planner.refuse(until.span(), "there is nothing to wait for", "add `input`");
        }
        (None, None) => None,
    };
    Ok(Box::new(Wait { duration_s, awaited }))
}

impl Procedure for Wait {
    fn measurands(&self) -> Vec<Measurand> {
        vec![TIME]
    }

    fn outline(&self) -> Outline {
        Outline::lasting(self.duration_s)
    }

    fn acquire(&self, context: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let began_s = bench.now_s();
        let Some((input, wanted)) = self.awaited else {
            bench.wait(self.duration_s)?;
            bench.note_reading(TIME, &Estimate::new(bench.now_s() - began_s));
            return Ok(());
        };
        let mut found = bench.read_input(input);
        let is_over =
            |found: &Result<State, Halt>| found.as_ref().map_or(true, |state| *state == wanted);
        if !is_over(&found) {
            bench.wait_for(self.duration_s, |bench| {
                found = bench.read_input(input);
                is_over(&found)
            })?;
        }
        let found = found?;
        bench.observe(
            Observation::new(&context.rig.inputs[input].name, found.word())
                .expecting([wanted.word()]),
        );
        if found == wanted {
            let time = Estimate::new(bench.now_s() - began_s);
            bench.note_reading(TIME, &time.with(Contribution::rectangular("polling", POLL_S)));
        }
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
