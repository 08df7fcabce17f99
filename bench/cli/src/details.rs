//! Who ran a test, and in what room.

use std::ops::RangeInclusive;

use clap::Args;
use twinbench_files::plain;
use twinbench_results::Run;

#[derive(Args, Default)]
#[command(next_help_heading = "For the record (asked at the terminal in a guided run)")]
pub struct Details {
    /// Who runs it
    #[arg(long, value_name = "NAME")]
    operator: Option<String>,
    /// The room's temperature, in °C
    #[arg(long, value_name = "DEGC", value_parser = temperature_c, allow_hyphen_values = true)]
    temperature: Option<f64>,
    /// The room's relative humidity, in %
    #[arg(long, value_name = "PERCENT", value_parser = humidity_percent)]
    humidity: Option<f64>,
}

impl Details {
    pub fn put_in(self, run: &mut Run) {
        run.operator = self.operator;
        (run.ambient_temperature_c, run.ambient_humidity_percent) =
            (self.temperature, self.humidity);
    }
}

/// A number with a point or a comma, and perhaps one of its unit's spellings.
fn number(text: &str, units: &[&str], range: RangeInclusive<f64>) -> Option<f64> {
    let text = text.trim().to_lowercase();
    let digits = units.iter().find_map(|unit| text.strip_suffix(unit)).unwrap_or(&text);
    digits
        .trim()
        .replace(',', ".")
        .replace('−', "-")
        .parse()
        .ok()
        .filter(|value| range.contains(value))
}

pub fn temperature_c(text: &str) -> Result<f64, String> {
    number(text, &["degc", "°c", "℃", "c", "°"], -60.0..=100.0).ok_or_else(|| {
        format!("\"{}\" is not a room's temperature; give it in °C, from -60 to 100", plain(text))
    })
}

pub fn humidity_percent(text: &str) -> Result<f64, String> {
    number(text, &["%rh", "% rh", "%"], 0.0..=100.0).ok_or_else(|| {
        format!("\"{}\" is not a humidity; give it in %, from 0 to 100", plain(text))
    })
}

/// An answer, unless it is blank. A scanner may send spaces round it.
pub fn filled(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditions_are_read_as_people_type_them() {
        for text in ["21.5", " 21,5 °C ", "21.5C", "21.5 degC"] {
            assert_eq!(temperature_c(text), Ok(21.5));
        }
        assert_eq!(humidity_percent("45 %RH"), Ok(45.0));
        assert!(["70 F", "295", "NaN", ""].iter().all(|text| temperature_c(text).is_err()));
    }
}
