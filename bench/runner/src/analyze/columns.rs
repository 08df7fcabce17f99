//! Picks columns, says which were picked, and converts them to SI.

use twinbench_analysis::Error;
use twinbench_files::plain;
use twinbench_files::units::{Quantity, Unit};
use twinbench_logs::{Chosen, Log, Numbers, Table, Want};
use twinbench_results::{Diagnosis, Step};

use super::{LogError, Logs};

pub const TIME_NAMES: &[&str] =
    &["time", "t", "timestamp", "time stamp", "elapsed", "seconds", "millis"];
const MOST_LINES_NAMED: usize = 8;
/// The unit of a result that rests on a column without one.
pub const OWN_UNITS: &str = "file units";

/// One file, and the columns that have been picked from it.
pub struct Picker {
    pub log: Log,
    picked: Vec<(&'static str, Chosen)>,
}

impl Picker {
    pub fn open_all(logs: &Logs) -> Result<Vec<Self>, LogError> {
        if logs.paths.is_empty() {
            return Err(LogError("give a file to analyse".to_owned()));
        }
        if let Some(again) =
            (1..logs.paths.len()).find(|index| logs.paths[..*index].contains(&logs.paths[*index]))
        {
            let name = plain(&logs.paths[again].display().to_string());
            return Err(LogError(format!(
                "{name} is given twice, which would pass for a perfect repeat; give it once"
            )));
        }
        logs.paths
            .iter()
            .map(|path| Ok(Self { log: Log::open(path, &logs.options)?, picked: Vec::new() }))
            .collect()
    }

    pub fn taken(&self) -> Vec<&Chosen> {
        self.picked.iter().map(|(_, chosen)| chosen).collect()
    }

    pub fn keep(&mut self, flag: &'static str, chosen: Chosen) -> Result<Chosen, LogError> {
        if let Some((other, _)) =
            self.picked.iter().find(|(_, own)| own.column.number == chosen.column.number)
        {
            return Err(
                self.error(&format!("{other} and {flag} are both {chosen}; give each its own"))
            );
        }
        self.picked.push((flag, chosen.clone()));
        Ok(chosen)
    }

    /// The column that the user named, if they did.
    pub fn given(
        &mut self,
        flag: &'static str,
        choice: Option<&str>,
    ) -> Result<Option<Chosen>, LogError> {
        let Some(choice) = choice else { return Ok(None) };
        let choice = choice.parse().map_err(|error| LogError(format!("{flag}: {error}")))?;
        self.keep(flag, self.log.choose(&choice, flag)?).map(Some)
    }

    /// The column that was given, or else the one that plainly goes by one of `names`.
    pub fn or_find(
        &mut self,
        given: Option<Chosen>,
        flag: &'static str,
        names: &[&str],
    ) -> Result<Chosen, LogError> {
        given.map_or_else(|| self.keep(flag, self.log.find(names, flag, &self.taken())?), Ok)
    }

    pub fn find_optional(
        &mut self,
        flag: &'static str,
        names: &[&str],
    ) -> Result<Option<Chosen>, LogError> {
        self.log
            .find_optional(names, flag, &self.taken())?
            .map(|found| self.keep(flag, found))
            .transpose()
    }

    /// Reads the file, and notes the choice of columns and the reader's doubts.
    pub fn read(&self, wants: &[Want<'_>], step: &mut Step) -> Result<Table, LogError> {
        let table = self.log.read(wants)?;
        let choices: Vec<_> =
            self.picked.iter().map(|(flag, chosen)| format!("{flag} is {chosen}")).collect();
        step.notes.push(format!(
            "{}: {} rows; {}.",
            self.log.name(),
            table.lines.len(),
            choices.join(", ")
        ));
        step.warnings
            .extend(table.warnings.iter().map(|warning| Diagnosis::new("file-doubt", warning)));
        Ok(table)
    }

    /// Converts a column to the first of `units` that fits it, and returns that one. A column without a
    /// known unit is left as it is.
    pub fn to_si(
        &self,
        chosen: &Chosen,
        numbers: &mut Numbers,
        units: &[&'static str],
        step: &mut Step,
    ) -> Result<Option<&'static str>, LogError> {
        let flag =
            self.picked.iter().find(|(_, own)| own == chosen).map_or("its flag", |(flag, _)| flag);
        let stated = numbers.unit.as_deref().map(|text| (text, scale(text)));
        let converted = |quantity: &Quantity| {
            units.iter().find_map(|unit| Some((*unit, quantity.to(&Unit::si(unit))?)))
        };
        let why = match stated {
            Some((text, quantity)) => match quantity.as_ref().map(converted) {
                Ok(Some((unit, factor))) => {
                    numbers.values.iter_mut().for_each(|value| *value *= factor);
                    return Ok(Some(unit));
                }
                found if chosen.given_unit.is_some() => {
                    let reason = found.err().cloned().unwrap_or(format!(
                        "`{}` does not convert to {}",
                        plain(text),
                        units.join(" or ")
                    ));
                    return Err(LogError(format!("{flag}: {reason}")));
                }
                _ => format!(
                    "is in `{}`, which does not convert to {}",
                    plain(text),
                    units.join(" or ")
                ),
            },
            None => "has no unit".to_owned(),
        };
        step.notes.push(format!(
            "The {chosen} {why}, so what rests on it stays in the file's own units; try {flag} {}:{}.",
            chosen.column.number, units[0]
        ));
        Ok(None)
    }

    /// The file and the lines of some rows.
    pub fn place(&self, rows: &[usize], lines: &[u32]) -> String {
        let named: Vec<_> =
            rows.iter().take(MOST_LINES_NAMED).map(|row| lines[*row].to_string()).collect();
        let more = rows
            .len()
            .checked_sub(MOST_LINES_NAMED + 1)
            .map(|more| format!(" and {} more", more + 1));
        let noun = if rows.len() == 1 { "line" } else { "lines" };
        format!("{}, {noun} {}{}", self.log.name(), named.join(", "), more.unwrap_or_default())
    }

    pub fn error(&self, problem: &str) -> LogError {
        LogError(format!("{}: {problem}", self.log.name()))
    }

    /// An error of the analysis, with its row as the file's line.
    pub fn analysis_error(&self, error: &Error, lines: &[u32]) -> LogError {
        let line = |row: &usize| lines.get(*row).copied().unwrap_or(0);
        self.error(&match error {
            Error::InRecording { cause, .. } => return self.analysis_error(cause, lines),
            Error::NotANumber { column, row } => {
                format!("line {}: the {column} is too large; correct or remove it", line(row))
            }
            Error::TimeOrder { row } => format!(
                "line {}: time does not advance; sort the rows, or split them by run",
                line(row)
            ),
            other => other.to_string(),
        })
    }
}

/// A unit such as `ms`, or one with a factor, such as `322.67rad/s`.
fn scale(text: &str) -> Result<Quantity, String> {
    if text.starts_with(|letter: char| letter.is_ascii_digit() || "+-.−".contains(letter)) {
        text.parse()
    } else {
        text.parse::<Unit>().map(Quantity::from)
    }
}

/// A fraction from a flag such as `--weight-tolerance 0.02%`.
pub fn flag_value(flag: &str, text: Option<&str>, unit: &str) -> Result<Option<f64>, LogError> {
    let Some(text) = text else { return Ok(None) };
    let quantity =
        text.parse::<Quantity>().map_err(|reason| LogError(format!("{flag}: {reason}")))?;
    let shown = if unit == "1" { "%" } else { unit };
    let wrong = || LogError(format!("{flag}: `{}` needs a unit such as {shown}", plain(text)));
    quantity.to(&Unit::si(unit)).ok_or_else(wrong).map(Some)
}
