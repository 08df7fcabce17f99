//! The numbers that a procedure notes beside the controller's samples.

use super::{Bench, Halt};

impl Bench<'_, '_> {
    /// Names the columns of the step's events, each with its unit, before the first is noted.
    ///
    /// A name holds only letters, digits, spaces, `-` and `_`, and starts with a letter.
    pub fn name_events(&mut self, columns: &[(&str, &'static str)]) -> Result<(), Halt> {
        let is_plain = |name: &str| {
            name.starts_with(char::is_alphabetic)
                && name.chars().all(|it| it.is_alphanumeric() || " -_".contains(it))
        };
        let is_odd =
            |(name, unit): &&(&str, &str)| !is_plain(name) || unit.contains([',', '"', '\n', '\r']);
        if let Some((name, unit)) = columns.iter().find(is_odd) {
            return Err(Halt::misuse(&format!("{name:?} in {unit:?} cannot head a column")));
        }
        self.events.begin(columns.iter().map(|(name, unit)| ((*name).to_owned(), *unit)).collect());
        Ok(())
    }

    /// Adds a row to the step's events, with a number for each column.
    pub fn note_event(&mut self, row: &[f64]) -> Result<(), Halt> {
        let (found, columns) = (row.len(), self.events.width());
        if found != columns {
            return Err(Halt::misuse(&format!(
                "an event has {found} numbers for {columns} columns"
            )));
        }
        self.events.push(row);
        Ok(())
    }
}
