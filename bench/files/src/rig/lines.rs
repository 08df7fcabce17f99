//! The rig's named outputs, inputs and analog inputs, and their wiring.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_protocol::config::{Port, SupplyConfig};

use super::pins::Pins;
use super::schema::{self, Name, Supply};
use super::{Rig, wiring};
use crate::quantity::{Signed, Voltage};
use crate::units::{Quantity, Unit};
use crate::{Document, FileError, Spanned};

/// The virtual board's analog inputs read up to this.
const VIRTUAL_RANGE_V: f32 = 33.0;
const VIRTUAL_TOLERANCE: f64 = 0.005;

/// One of the two states of an output or an input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "they are named in full")]
pub enum State {
    #[default]
    Off,
    On,
}

impl From<bool> for State {
    fn from(is_on: bool) -> Self {
        if is_on { Self::On } else { Self::Off }
    }
}

impl State {
    /// As a file writes it.
    pub fn word(self) -> &'static str {
        if self == Self::On { "on" } else { "off" }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OutputTable {
    pub name: Name,
    /// Its state whenever the motors would stop. Wire it so that a low pin gives that.
    #[serde(default)]
    safe: State,
    /// Whether it may be switched while hands are on the rig, as a lamp may.
    #[serde(default)]
    harmless: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InputTable {
    pub name: Name,
    /// Whether it is on when its pin is low, as with a contact to ground. The pin is then pulled up.
    #[serde(default)]
    active_low: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AnalogTable {
    pub name: Name,
    /// What one volt stands for, such as "100 degC".
    per_volt: Option<Spanned<Quantity>>,
    /// The voltage that stands for zero.
    #[serde(default)]
    zero: Signed<Voltage>,
    /// The sensor's own, in the unit of `per_volt`.
    tolerance: Option<Spanned<Quantity>>,
}

/// A digital output, such as a relay.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// Its name.
    pub name: String,
    /// Its state while its pin is low, and so whenever the motors would stop.
    pub safe: State,
    /// Whether it may be switched while hands are on the rig.
    pub is_harmless: bool,
}

/// A digital input, such as a door's switch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Input {
    /// Its name.
    pub name: String,
    /// Whether it is on when its pin is low.
    pub is_active_low: bool,
}

/// A voltage that stands for some quantity.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Analog {
    /// Its name.
    pub name: String,
    /// What one volt stands for.
    pub per_volt: Quantity,
    /// The voltage that stands for zero.
    pub zero_v: f64,
    /// How far its sensor may be off, in SI.
    pub tolerance: f64,
}

/// Where the named lines are wired, each in the rig's order.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LineWiring {
    /// The outputs' pins.
    pub outputs: Vec<Port>,
    /// The inputs' pins.
    pub inputs: Vec<Port>,
    /// What reads each analog input.
    pub analogs: Vec<AnalogWiring>,
}

/// What reads an analog input.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct AnalogWiring {
    /// For the controller.
    pub config: SupplyConfig,
    /// How far its gain may be off, as a share.
    pub tolerance: f64,
    /// The most that it reads.
    pub range_v: f64,
    /// One step of its converter.
    pub step_v: f64,
}

impl OutputTable {
    pub fn resolve(&self) -> Output {
        Output { name: self.name.get_ref().clone(), safe: self.safe, is_harmless: self.harmless }
    }
}

impl InputTable {
    pub fn resolve(&self) -> Input {
        Input { name: self.name.get_ref().clone(), is_active_low: self.active_low }
    }
}

impl AnalogTable {
    pub fn resolve(&self, document: &Document) -> Result<Analog, FileError> {
        if let Some(given) = self.per_volt.as_ref().filter(|it| it.get_ref().si() == 0.0) {
            return Err(document.error(
                given.span(),
                "a volt cannot stand for nothing",
                "give the sensor's scale",
            ));
        }
        let per_volt = self.per_volt.as_ref().map_or(Unit::si("V").into(), |it| *it.get_ref());
        let tolerance = self.tolerance.as_ref().map(|given| {
            let fits = given.get_ref().unit().dimension() == per_volt.unit().dimension();
            fits.then(|| given.get_ref().si().abs()).ok_or_else(|| {
                let message = "this tolerance is of another kind than what the input measures";
                document.error(
                    given.span(),
                    message,
                    "write it in the unit of `per_volt`, or else in V",
                )
            })
        });
        Ok(Analog {
            name: self.name.get_ref().clone(),
            per_volt,
            zero_v: self.zero.si(),
            tolerance: tolerance.transpose()?.unwrap_or(0.0),
        })
    }
}

fn analog_wiring(pins: &Pins<'_>, config: SupplyConfig, tolerance: f64) -> AnalogWiring {
    let range_v = wiring::supply_range_v(pins.board, config).unwrap_or(0.0);
    let step_v = wiring::voltage_step_v(pins.board, config);
    AnalogWiring { config, tolerance, range_v, step_v }
}

/// The wiring's entries for one kind of line, in the rig's order.
fn in_order<'a, T>(
    rig: &Rig,
    table: &Spanned<schema::Wiring>,
    kind: &str,
    names: Vec<&str>,
    entries: &'a BTreeMap<Name, T>,
) -> Result<Vec<&'a T>, FileError> {
    let found = wiring::by_index(entries, |name| {
        rig.document.find_name(name, kind, names.iter().copied())
    })?;
    let wired = |(index, name): (usize, &&str)| {
        found.get(&index).copied().ok_or_else(|| {
            let help = format!("add `{kind}.{name}` to this table");
            rig.document.error(table.span(), &format!("`{name}` is not wired here"), &help)
        })
    };
    names.iter().enumerate().map(wired).collect()
}

pub fn wire(
    rig: &Rig,
    pins: &mut Pins<'_>,
    table: &Spanned<schema::Wiring>,
) -> Result<LineWiring, FileError> {
    let (wires, mut lines) = (table.get_ref(), LineWiring::default());
    let names = rig.outputs.iter().map(|it| it.name.as_str()).collect();
    for pin in in_order(rig, table, "output", names, &wires.output)? {
        lines.outputs.push(pins.digital(pin)?);
    }
    let names = rig.inputs.iter().map(|it| it.name.as_str()).collect();
    for pin in in_order(rig, table, "input", names, &wires.input)? {
        lines.inputs.push(pins.digital(pin)?);
    }
    let names = rig.analogs.iter().map(|it| it.name.as_str()).collect();
    for sensor in in_order::<Supply>(rig, table, "analog", names, &wires.analog)? {
        let (config, tolerance) = wiring::voltage_sensor(&rig.document, pins, sensor, &[])?;
        lines.analogs.push(analog_wiring(pins, config, tolerance));
    }
    Ok(lines)
}

pub fn wire_virtually(rig: &Rig, pins: &Pins<'_>, mut port: impl FnMut() -> Port) -> LineWiring {
    let divider = VIRTUAL_RANGE_V / pins.board.analog_full_scale_v;
    LineWiring {
        outputs: rig.outputs.iter().map(|_| port()).collect(),
        inputs: rig.inputs.iter().map(|_| port()).collect(),
        analogs: (rig.analogs.iter())
            .map(|_| {
                analog_wiring(
                    pins,
                    SupplyConfig::Analog { pin: port(), divider },
                    VIRTUAL_TOLERANCE,
                )
            })
            .collect(),
    }
}
