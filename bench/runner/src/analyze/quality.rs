//! `analyze capability` and `analyze gauge-rr`.

use std::collections::BTreeMap;

use twinbench_analysis::quality;
use twinbench_files::plain;
use twinbench_files::units::{Quantity, Unit};
use twinbench_logs::Want;
use twinbench_results::{Rule, Step};

use super::columns::Picker;
use super::{LogError, Logs};
use crate::assess::quality::{self as assess, Studied};

const VALUE_NAMES: &[&str] = &["value", "measurement", "reading", "result"];

/// What the user said of a table of values, in the order of their making.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CapabilityColumns {
    /// The values.
    pub value: Option<String>,
    /// What names each value's group. Without it, moving ranges give the spread.
    pub group: Option<String>,
    /// The lower and the upper limit: bare in the column's unit, or with a unit.
    pub limits: [Option<String>; 2],
}

/// What the user said of a gauge study's table.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GaugeStudyColumns {
    /// What names the part.
    pub part: Option<String>,
    /// What names the operator.
    pub operator: Option<String>,
    /// The readings.
    pub value: Option<String>,
}

fn begin(logs: &Logs, name: &str) -> Result<(Picker, Step), LogError> {
    let picker = Picker::open_one(logs)?;
    let mut step = Step::new(name, name);
    step.own_units = true;
    Ok((picker, step))
}

fn limit(flag: &str, text: Option<&str>, unit: &str) -> Result<Option<f64>, LogError> {
    let Some(text) = text else { return Ok(None) };
    let converted = || text.parse::<Quantity>().ok()?.to(&unit.parse::<Unit>().ok()?);
    let wrong = || {
        LogError::new(format!(
            "{flag}: `{}` is no value of that column; give a number in the column's unit",
            plain(text)
        ))
    };
    text.trim().replace(',', ".").parse().ok().or_else(converted).ok_or_else(wrong).map(Some)
}

/// Works out Cp, Cpk, Pp and Ppk, and draws a histogram and a control chart.
pub fn capability(logs: &Logs, columns: &CapabilityColumns) -> Result<Step, LogError> {
    let (mut picker, mut step) = begin(logs, "capability")?;
    let (value, group) = (
        picker.given("--value", columns.value.as_deref())?,
        picker.given("--group", columns.group.as_deref())?,
    );
    let value = picker.or_find(value, "--value", VALUE_NAMES)?;
    let table = picker.read(
        &Vec::from_iter([Want::Numbers(&value)].into_iter().chain(group.as_ref().map(Want::Text))),
        &mut step,
    )?;
    let (values, unit) =
        (&table.numbers[0].values, table.numbers[0].unit.as_deref().unwrap_or_default());
    let limits = [
        limit("--min", columns.limits[0].as_deref(), unit)?,
        limit("--max", columns.limits[1].as_deref(), unit)?,
    ];

    let (mut names, mut groups, mut places) = (Vec::new(), Vec::<Vec<f64>>::new(), BTreeMap::new());
    for (row, value) in values.iter().enumerate() {
        let named = table.texts.first().and_then(|names| names.get(row));
        let place = named.map_or(groups.len(), |name| *places.entry(name).or_insert(groups.len()));
        if place == groups.len() {
            names.push(named.map_or_else(|| format!("line {}", table.lines[row]), plain));
            groups.push(Vec::new());
        }
        groups[place].push(*value);
    }
    let found = quality::capability(&Vec::from_iter(groups.iter().map(Vec::as_slice)), limits);
    let found = found.map_err(|error| picker.analysis_error(&error, &table.lines))?;
    let names = &Vec::from_iter(names.iter().map(String::as_str));
    let point = if group.is_some() { "group" } else { "row" };
    assess::capability(&found, &Studied { values, names, limits, unit, point }, &mut step);
    step.judge(Rule::default());
    Ok(step)
}

/// Splits the variation of a crossed study between the gauge, the operators and the parts.
pub fn gauge_study(logs: &Logs, columns: &GaugeStudyColumns) -> Result<Step, LogError> {
    let (mut picker, mut step) = begin(logs, "gauge-rr")?;
    let part = picker.given("--part", columns.part.as_deref())?;
    let operator = picker.given("--operator", columns.operator.as_deref())?;
    let value = picker.given("--value", columns.value.as_deref())?;
    let part = picker.or_find(part, "--part", &["part", "dut", "unit", "serial"])?;
    let operator =
        picker.or_find(operator, "--operator", &["operator", "appraiser", "inspector"])?;
    let value = picker.or_find(value, "--value", VALUE_NAMES)?;
    let table = picker
        .read(&[Want::Numbers(&value), Want::Text(&part), Want::Text(&operator)], &mut step)?;

    let mut cells: BTreeMap<&str, BTreeMap<&str, Vec<f64>>> = BTreeMap::new();
    for ((part, operator), value) in
        table.texts[0].iter().zip(table.texts[1].iter()).zip(&table.numbers[0].values)
    {
        cells.entry(part).or_default().entry(operator).or_default().push(*value);
    }
    let most = cells.values().flat_map(BTreeMap::values).map(Vec::len).max().unwrap_or(0);
    let operators = std::collections::BTreeSet::from_iter(table.texts[1].iter());
    for (part, own) in &cells {
        let count = |operator: &str| own.get(operator).map_or(0, Vec::len);
        if let Some(operator) = operators.iter().find(|it| count(it) < most) {
            return Err(picker.error(&format!(
                "`{}` has {} of the {most} readings of part `{}`; every operator must read every part equally often, so check the spelling, or leave that part out",
                plain(operator), count(operator), plain(part)
            )));
        }
    }
    let trials = Vec::from_iter(cells.into_values().map(|own| own.into_values().collect()));
    let found = quality::gauge_study(&trials).map_err(|error| picker.error(&error.to_string()))?;
    assess::gauge_study(&found, table.numbers[0].unit.as_deref().unwrap_or_default(), &mut step);
    step.judge(Rule::default());
    Ok(step)
}
