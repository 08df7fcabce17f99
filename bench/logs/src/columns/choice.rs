//! Resolves the column that a user names.

use std::fmt;
use std::str::FromStr;

use crate::cells::names::match_key;
use crate::error::{Error, ErrorKind, listed, quoted};
use crate::table::column::{Column, split_unit};
use crate::table::log::Log;

/// A header name or a number from 1, with an optional unit after a colon: `load`, `1:ms`.
///
/// It is split only against a file's headers, since a header may hold a colon itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColumnChoice(String);

impl FromStr for ColumnChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.trim() {
            "" => Err(Error::new(ErrorKind::Usage, "give a header name or a number from 1")),
            text => Ok(Self(text.to_owned())),
        }
    }
}

impl fmt::Display for ColumnChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A column picked for reading. Displays like its [`Column`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chosen {
    /// The column, with the unit that the file states.
    pub column: Column,
    /// The unit after the colon of a [`ColumnChoice`], as written. It overrides the file's.
    pub given_unit: Option<String>,
}

impl From<&Column> for Chosen {
    fn from(column: &Column) -> Self {
        Self { column: column.clone(), given_unit: None }
    }
}

impl fmt::Display for Chosen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.column.fmt(f)
    }
}

impl Log {
    /// The column that the user named with `flag`, which errors mention.
    ///
    /// A name matches in any letter case, with or without the header's unit.
    pub fn choose(&self, choice: &ColumnChoice, flag: &str) -> Result<Chosen, Error> {
        let whole = (choice.0.as_str(), None);
        let split = choice.0.rsplit_once(':').map(|(name, unit)| (name.trim(), Some(unit.trim())));
        for (name, unit) in [whole].into_iter().chain(split) {
            match self.columns_called(name).as_slice() {
                [] => {}
                [column] => {
                    let given_unit = unit.filter(|unit| !unit.is_empty()).map(str::to_owned);
                    return Ok(Chosen { column: (*column).clone(), given_unit });
                }
                several => return Err(self.ambiguous(&quoted(name), several, flag)),
            }
        }
        Err(self.not_found(&format!("has no column {}", quoted(&choice.0)), flag))
    }

    /// The closest matches win, so that `t` and `T` can be different columns.
    fn columns_called(&self, name: &str) -> Vec<&Column> {
        let numbered = name.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        if let Some(column) = numbered.and_then(|index| self.columns().get(index)) {
            return vec![column];
        }
        let key = match_key(name);
        let keys = split_unit(name).map(|(name, unit)| (match_key(name), match_key(unit)));
        let tests: [&dyn Fn(&Column) -> bool; 5] = [
            &|column| column.header == name,
            &|column| column.name == name,
            &|column| match_key(&column.header) == key,
            &|column| match_key(&column.name) == key,
            &|column| {
                let own = |unit| (match_key(&column.name), match_key(unit));
                keys.is_some() && column.unit.as_deref().map(own) == keys
            },
        ];
        let matching = |test: &dyn Fn(&Column) -> bool| -> Vec<&Column> {
            self.columns().iter().filter(|column| !key.is_empty() && test(column)).collect()
        };
        tests.into_iter().map(matching).find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// The columns for a message: `1 "time (s)", 2 "load"`. Nameless ones show their first value.
    pub fn column_list(&self) -> String {
        listed(self.columns().iter().map(|column| self.entry(column)))
    }

    fn entry(&self, column: &Column) -> String {
        match (column.header.as_str(), self.layout.samples[column.index()].as_str()) {
            ("", "") => format!("{} (empty)", column.number),
            ("", sample) => format!("{} (starts with {})", column.number, quoted(sample)),
            (header, _) => format!("{} {}", column.number, quoted(header)),
        }
    }

    pub(crate) fn not_found(&self, problem: &str, flag: &str) -> Error {
        let how = if self.header_line().is_some() { "name or number" } else { "number" };
        let message = format!(
            "{problem}; give {flag} a column's {how}. The columns are {}",
            self.column_list()
        );
        Error::new(ErrorKind::NotFound, message).in_file(self.name())
    }

    pub(crate) fn ambiguous(&self, wanted: &str, matches: &[&Column], flag: &str) -> Error {
        let message = format!(
            "columns {} could each be {wanted}; choose with {flag}. The columns are {}",
            listed(matches.iter().map(|column| column.number.to_string())),
            self.column_list()
        );
        let first = matches.first().map_or(1, |column| column.number);
        Error::new(ErrorKind::Ambiguous, message).mended_by(flag, first).in_file(self.name())
    }
}
