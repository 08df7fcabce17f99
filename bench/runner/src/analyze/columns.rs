//! Picks columns, and says which were picked.

use twinbench_analysis::Error;
use twinbench_files::plain;
use twinbench_logs::{Chosen, Column, Log, Numbers, Table, Want};
use twinbench_results::{Diagnosis, Step};

use super::{LogError, Logs, guess, units};

const MOST_LINES_NAMED: usize = 8;

/// One file, and the columns that have been picked from it.
pub struct Picker {
    pub log: Log,
    picked: Vec<(&'static str, Chosen)>,
}

impl Picker {
    pub fn open_all(logs: &Logs) -> Result<Vec<Self>, LogError> {
        if logs.paths.is_empty() {
            return Err(LogError::new("give a file to analyse".to_owned()));
        }
        if let Some(again) =
            (1..logs.paths.len()).find(|index| logs.paths[..*index].contains(&logs.paths[*index]))
        {
            let name = plain(&logs.paths[again].display().to_string());
            return Err(LogError::new(format!(
                "{name} is given twice, which would pass for a perfect repeat; give it once"
            )));
        }
        logs.paths
            .iter()
            .map(|path| Ok(Self { log: Log::open(path, &logs.options)?, picked: Vec::new() }))
            .collect()
    }

    pub fn open_one(logs: &Logs) -> Result<Self, LogError> {
        let [only] = (Self::open_all(logs)?.try_into())
            .map_err(|_| LogError::new("give one file".to_owned()))?;
        Ok(only)
    }

    /// The columns of numbers that have not been picked.
    pub fn free(&self) -> impl Iterator<Item = &Column> {
        let is_free = |column: &Column| self.taken().iter().all(|it| it.column != *column);
        self.log.columns().iter().filter(move |column| column.is_numeric && is_free(column))
    }

    /// The flag and the free column that it most likely means.
    pub fn guess(&self, flag: &str) -> Option<[String; 2]> {
        guess::column(&self.log, self.free(), flag)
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
        let choice = choice.parse().map_err(|error| LogError::new(format!("{flag}: {error}")))?;
        let chosen = self.log.choose(&choice, flag);
        self.keep(flag, chosen.map_err(|error| self.refusal(error, flag))?).map(Some)
    }

    /// The column that was given, or else the one that plainly goes by one of `names`.
    pub fn or_find(
        &mut self,
        given: Option<Chosen>,
        flag: &'static str,
        names: &[&str],
    ) -> Result<Chosen, LogError> {
        if let Some(given) = given {
            return Ok(given);
        }
        let found = self.log.find(names, flag, &self.taken());
        self.keep(flag, found.map_err(|error| self.refusal(error, flag))?)
    }

    fn refusal(&self, error: twinbench_logs::Error, flag: &str) -> LogError {
        LogError::from(error).or_mend(self.guess(flag))
    }

    fn choices(&self) -> String {
        let each = self.picked.iter().map(|(flag, chosen)| format!("{flag} is {chosen}"));
        Vec::from_iter(each).join(", ")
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

    /// The only free column whose unit is of one of these kinds, whatever its name.
    pub fn find_by_unit(&mut self, flag: &'static str, kinds: &[&str]) -> Option<Chosen> {
        let found = self.free().filter(|column| units::is_in(column, kinds)).map(Chosen::from);
        let [only] = Vec::from_iter(found).try_into().ok()?;
        self.keep(flag, only).ok()
    }

    /// Reads the file, and notes the choice of columns and the reader's doubts.
    pub fn read(&self, wants: &[Want<'_>], step: &mut Step) -> Result<Table, LogError> {
        let table = self.log.read(wants)?;
        let (name, rows) = (self.log.name(), table.lines.len());
        step.notes.push(format!("{name}: {rows} rows; {}.", self.choices()));
        let conflicts = self.picked.iter().filter_map(|(flag, it)| units::conflict(flag, it));
        step.warnings.extend(
            conflicts.map(|problem| Diagnosis::new("unit-conflict", format!("{name}: {problem}"))),
        );
        step.warnings
            .extend(table.warnings.iter().map(|warning| Diagnosis::new("file-doubt", warning)));
        Ok(table)
    }

    /// Converts a column to the first of `units` that fits it. One without a known unit is left as it is.
    pub fn to_si(
        &self,
        chosen: &Chosen,
        numbers: &mut Numbers,
        units: &[&'static str],
        step: &mut Step,
    ) -> Result<Option<units::Converted>, LogError> {
        let flag =
            self.picked.iter().find(|(_, own)| own == chosen).map_or("its flag", |(flag, _)| flag);
        units::to_si(flag, chosen, numbers, units, step)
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
        LogError::new(format!("{}: {problem}", self.log.name()))
    }

    /// An error that lists the columns, for want of the one that `flag` names.
    pub fn missing(&self, problem: &str, flag: &str) -> LogError {
        let columns = self.log.column_list();
        self.error(&format!("{problem}. The columns are {columns}")).or_mend(self.guess(flag))
    }

    /// An error of the analysis, with its row as the file's line.
    pub fn analysis_error(&self, error: &Error, lines: &[u32]) -> LogError {
        let line = |row: &usize| lines.get(*row).copied().unwrap_or(0);
        let problem = match error {
            Error::InRecording { cause, .. } => return self.analysis_error(cause, lines),
            Error::NotANumber { column, row } => {
                format!("line {}: the {column} is too large; correct or remove it", line(row))
            }
            Error::TimeOrder { row } => format!(
                "line {}: time does not advance; sort the rows, or split them by run",
                line(row)
            ),
            other => other.to_string(),
        };
        self.error(&format!("{problem}. Here {}", self.choices()))
    }
}
