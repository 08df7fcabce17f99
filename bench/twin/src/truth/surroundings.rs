//! The twin file's tables for named lines, instruments and answers. Each may be left out.

use std::collections::BTreeMap;

use twinbench_files::quantity::{NonNegative, Time};
use twinbench_files::rig::{Instrument, Rig, State};
use twinbench_files::units::{Quantity, Unit};
use twinbench_files::{Document, FileError, Spanned};

use crate::schema::{AnalogTable, InputTable, InstrumentTable, TwinFile};

type Name = Spanned<String>;

/// An instrument's noise, as a share of the fixed part of its accuracy.
const USUAL_NOISE_SHARE: f64 = 0.1;

/// What an analog input or a meter is connected to.
#[derive(Clone, Copy, Debug)]
pub enum Feed {
    Fixed(f64),
    SupplyVoltage,
    SupplyCurrent,
    MotorVoltage(usize),
    MotorCurrent(usize),
    Analog(usize),
    /// Of a supply on the bench.
    OutputVoltage(usize),
    OutputCurrent(usize),
}

#[derive(Clone, Debug)]
pub struct InputTruth {
    pub is_active_low: bool,
    pub is_on: bool,
    pub follows: Option<usize>,
    pub delay_ns: u64,
}

#[derive(Clone, Debug)]
pub struct AnalogTruth {
    pub voltage: Feed,
    pub when: Option<usize>,
    pub noise_v: f64,
}

#[derive(Clone, Debug)]
pub struct InstrumentTruth {
    /// By the name of the function.
    pub feeds: BTreeMap<String, Feed>,
    pub load_ohm: f64,
    pub gain_error: f64,
    pub noise_share: f64,
    pub delay_ns: u64,
}

/// Each list is in the rig's order.
#[derive(Clone, Debug)]
pub struct Setting {
    /// Whether each output is on while its pin is low.
    pub are_safe_on: Vec<bool>,
    pub inputs: Vec<InputTruth>,
    pub analogs: Vec<AnalogTruth>,
    pub instruments: Vec<InstrumentTruth>,
    /// By the question's name, in lower case.
    pub answers: BTreeMap<String, String>,
}

struct Resolver<'a> {
    document: &'a Document,
    rig: &'a Rig,
}

fn nanoseconds(time: NonNegative<Time>) -> u64 {
    (time.si() * 1e9) as u64
}

impl Resolver<'_> {
    fn output(&self, name: &Option<Name>) -> Result<Option<usize>, FileError> {
        let outputs = || self.rig.outputs.iter().map(|it| it.name.as_str());
        name.as_ref().map(|name| self.document.find_name(name, "output", outputs())).transpose()
    }

    /// A point at which something in `unit` is measured. An analog input cannot be fed by another.
    fn feed(&self, given: &Name, unit: Unit, takes_analogs: bool) -> Result<Feed, FileError> {
        if let Ok(value) = given.get_ref().parse::<Quantity>() {
            return value.to(&unit).map(|_| Feed::Fixed(value.si())).ok_or_else(|| {
                self.document.error(
                    given.span(),
                    "this is of another kind than what is measured",
                    "check its unit",
                )
            });
        }
        let [is_voltage, is_current] =
            ["V", "A"].map(|it| Unit::si(it).dimension() == unit.dimension());
        let either = |voltage, current| if is_voltage { voltage } else { current };
        let mut points = vec![("supply", either(Feed::SupplyVoltage, Feed::SupplyCurrent))];
        for (index, axis) in self.rig.axes.iter().enumerate() {
            points.push((&axis.name, either(Feed::MotorVoltage(index), Feed::MotorCurrent(index))));
        }
        for (index, it) in
            self.rig.instruments.iter().enumerate().filter(|(_, it)| it.model.supply.is_some())
        {
            points.push((&it.name, either(Feed::OutputVoltage(index), Feed::OutputCurrent(index))));
        }
        for (index, analog) in
            self.rig.analogs.iter().enumerate().filter(|_| is_voltage && takes_analogs)
        {
            points.push((&analog.name, Feed::Analog(index)));
        }
        points.retain(|_| is_voltage || is_current);
        let names = points.iter().map(|(name, _)| *name);
        Ok(points[self.document.find_name(given, "point to measure", names)?].1)
    }

    fn instrument(
        &self,
        index: usize,
        nominal: &Instrument,
        table: &InstrumentTable,
    ) -> Result<InstrumentTruth, FileError> {
        let mut feeds = BTreeMap::new();
        if nominal.model.supply.is_some() {
            feeds.insert("voltage".to_owned(), Feed::OutputVoltage(index));
            feeds.insert("current".to_owned(), Feed::OutputCurrent(index));
        }
        let functions = Vec::from_iter(&nominal.model.read);
        for (name, point) in &table.reads {
            let names = functions.iter().map(|(name, _)| name.as_str());
            let (name, function) =
                functions[self.document.find_name(name, "function of this model", names)?];
            feeds.insert(name.clone(), self.feed(point, function.unit(), true)?);
        }
        Ok(InstrumentTruth {
            feeds,
            load_ohm: table.load.map_or(f64::INFINITY, |load| load.si()),
            gain_error: table.gain_error.si(),
            noise_share: USUAL_NOISE_SHARE,
            delay_ns: nanoseconds(table.delay),
        })
    }

    /// Resolves each of the rig's devices of one kind, from its table or from an empty one.
    fn each<Table: Default, Found>(
        &self,
        kind: &str,
        names: Vec<&str>,
        tables: &BTreeMap<Name, Table>,
        resolve: impl Fn(usize, &Table) -> Result<Found, FileError>,
    ) -> Result<Vec<Found>, FileError> {
        let found = super::by_rig_order(self.document, kind, tables, &names)?;
        let each = found.into_iter().enumerate();
        each.map(|(index, table)| resolve(index, table.unwrap_or(&Table::default()))).collect()
    }
}

pub fn resolve(document: &Document, file: &TwinFile, rig: &Rig) -> Result<Setting, FileError> {
    let resolver = Resolver { document, rig };
    let input = |index: usize, table: &InputTable| {
        Ok(InputTruth {
            is_active_low: rig.inputs[index].is_active_low,
            is_on: table.state == State::On,
            follows: resolver.output(&table.follows)?,
            delay_ns: nanoseconds(table.delay),
        })
    };
    let analog = |_, table: &AnalogTable| {
        let feed = table.voltage.as_ref().map(|given| resolver.feed(given, Unit::si("V"), false));
        Ok(AnalogTruth {
            voltage: feed.transpose()?.unwrap_or(Feed::Fixed(0.0)),
            when: resolver.output(&table.when)?,
            noise_v: table.noise.si(),
        })
    };
    let instrument = |index, table: &_| resolver.instrument(index, &rig.instruments[index], table);
    Ok(Setting {
        are_safe_on: rig.outputs.iter().map(|output| output.safe == State::On).collect(),
        inputs: resolver.each(
            "input",
            rig.inputs.iter().map(|it| it.name.as_str()).collect(),
            &file.input,
            input,
        )?,
        analogs: resolver.each(
            "analog input",
            rig.analogs.iter().map(|it| it.name.as_str()).collect(),
            &file.analog,
            analog,
        )?,
        instruments: resolver.each(
            "instrument",
            rig.instruments.iter().map(|it| it.name.as_str()).collect(),
            &file.instrument,
            instrument,
        )?,
        answers: answers(document)?,
    })
}

/// A name with a full stop in it may be written as a dotted key, and an answer as a bare number.
fn answers(document: &Document) -> Result<BTreeMap<String, String>, FileError> {
    let mut answers = BTreeMap::new();
    let mut waiting =
        document.root()?.get("answers").map(|table| table.entries()).unwrap_or_default();
    while let Some((name, node)) = waiting.pop() {
        waiting.extend(
            node.entries().into_iter().map(|(inner, node)| (format!("{name}.{inner}"), node)),
        );
        answers.extend(node.as_text().map(|text| (name, text)));
    }
    Ok(answers)
}
