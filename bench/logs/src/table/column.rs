//! A column's name and unit, taken from its header.

use std::fmt;

use twinbench_text::printable;

use crate::cells::names::{Way, words};
use crate::cells::unit;
use crate::error::quoted;

/// One column of a log. Displays as `column 2 "load (N)"`, safe for a terminal.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Column {
    /// Its place, counted from 1.
    pub number: usize,
    /// The header as written; empty if there is none.
    pub header: String,
    /// The header without its unit.
    pub name: String,
    /// The unit in the header or in a row of units, as written.
    pub unit: Option<String>,
    /// Whether its first rows hold mostly numbers.
    pub is_numeric: bool,
}

/// Units that no name is likely to end in: `sensor_A` and `load_min` hold no unit.
const SUFFIX_UNITS: [&str; 24] = [
    "s", "ms", "us", "µs", "ns", "mm", "um", "µm", "V", "mV", "uV", "µV", "mA", "g", "kg", "gf",
    "kgf", "N", "kN", "lbf", "Nm", "rpm", "deg", "rad",
];

impl Column {
    /// `unit_cell` is the column's cell in the row of units.
    pub(crate) fn new(index: usize, header: &str, unit_cell: &str, is_numeric: bool) -> Self {
        let (name, header_unit) = split_unit(header).unwrap_or((header, ""));
        let row_unit = match unit::split_brackets(unit_cell) {
            Some(("", inside)) => inside,
            _ => unit_cell,
        };
        let unit = [row_unit, header_unit].into_iter().find(|unit| !matches!(*unit, "" | "-"));
        Self {
            number: index + 1,
            header: header.to_owned(),
            name: name.to_owned(),
            unit: unit.map(|unit| printable(unit, 32)),
            is_numeric,
        }
    }

    /// The lower-case words of its name: `left` and `encoder` for `leftEncoder`.
    pub fn words(&self) -> Vec<String> {
        words(&self.name)
    }

    /// The direction that its header names, as `up 2` and `Unloading (mV)` do.
    pub fn way(&self) -> Option<Way> {
        Way::named_in(&self.header)
    }

    pub(crate) fn index(&self) -> usize {
        self.number.saturating_sub(1)
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "column {}", self.number)?;
        if self.header.is_empty() { Ok(()) } else { write!(f, " {}", quoted(&self.header)) }
    }
}

pub(crate) fn split_unit(header: &str) -> Option<(&str, &str)> {
    if let Some((name, inside)) = unit::split_brackets(header) {
        return Way::named_in(inside).is_none().then_some((name, inside));
    }
    // "mV/V" is a unit standing for a name, not "mV" in volts.
    if unit::is_known(header) {
        return None;
    }
    let spelled_out = [" in ", ",", "/"].into_iter().find_map(|sign| {
        let (name, unit) = header.split_once(sign)?;
        let is_whole_unit = name
            .rsplit([' ', '_'])
            .next()
            .is_none_or(|word| sign != "/" || word.len() == name.len() || !unit::is_known(word));
        (is_whole_unit && unit::is_known(unit)).then(|| (name.trim(), unit.trim()))
    });
    spelled_out.or_else(|| {
        let (name, suffix) = header.rsplit_once(['_', ' '])?;
        let is_unit =
            SUFFIX_UNITS.contains(&suffix) || (suffix.contains('/') && unit::is_known(suffix));
        // The end of "speed_rad_s" or "mV_per_V" is only a part of the unit.
        let before = name.rsplit(['_', ' ']).next().unwrap_or(name);
        let is_part = before == "per" || unit::is_known(before);
        (is_unit && !is_part).then(|| (name.trim(), suffix))
    })
}

#[cfg(test)]
mod tests {
    use super::split_unit;

    #[test]
    fn splits_units_from_names() {
        for (header, name, unit) in [
            ("time (s)", "time", "s"),
            ("drag[N/(m/s)]", "drag", "N/(m/s)"),
            ("drag (N/(m/s))", "drag", "N/(m/s)"),
            ("force/N", "force", "N"),
            ("speed / rad/s", "speed", "rad/s"),
            ("speed rad/s", "speed", "rad/s"),
            ("load in kg", "load", "kg"),
            ("time_ms", "time", "ms"),
        ] {
            assert_eq!(split_unit(header), Some((name, unit)));
        }
    }

    #[test]
    fn leaves_names_that_only_resemble_units() {
        for header in ["mV/V", "up/down", "reading (up)", "sensor_A", "speed_rad_s", "load_min"] {
            assert_eq!(split_unit(header), None, "{header}");
        }
    }
}
