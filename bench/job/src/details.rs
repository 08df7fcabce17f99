//! Reads what an operator types for the record. The errors are for that operator.

use std::ops::RangeInclusive;

use twinbench_files::plain;
use twinbench_files::rig::Rig;
use twinbench_results::Run;
use twinbench_runner::Suite;

/// Room for all that a data matrix label holds.
const LONGEST_SERIAL: usize = 200;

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

/// A room's temperature, such as `21,5 °C`.
pub fn temperature_c(text: &str) -> Result<f64, String> {
    number(text, &["degc", "°c", "℃", "c", "°"], -60.0..=100.0).ok_or_else(|| {
        format!("\"{}\" is not a room's temperature; give it in °C, from -60 to 100", plain(text))
    })
}

/// A relative humidity, such as `45 %RH`.
pub fn humidity_percent(text: &str) -> Result<f64, String> {
    number(text, &["%rh", "% rh", "%"], 0.0..=100.0).ok_or_else(|| {
        format!("\"{}\" is not a humidity; give it in %, from 0 to 100", plain(text))
    })
}

/// The gauges that a suite reads, apart from reference cells, each with the rig file's serial number.
pub fn gauges_to_scan(suite: &Suite) -> Vec<(String, Option<String>)> {
    let gauges = suite.gauges().into_iter().filter(|gauge| gauge.reference.is_none());
    gauges.map(|gauge| (gauge.name.clone(), gauge.serial.clone())).collect()
}

/// Gives a gauge its serial number for this run.
pub fn name_gauge(rig: &Rig, run: &mut Run, gauge: &str, serial: &str) -> Result<(), String> {
    let Some(own) = rig.gauges.iter().find(|it| it.name.eq_ignore_ascii_case(gauge.trim())) else {
        let names = Vec::from_iter(rig.gauges.iter().map(|it| it.name.as_str()));
        let known = if names.is_empty() {
            "it has none".to_owned()
        } else {
            format!("it has {}", names.join(", "))
        };
        return Err(format!("the rig has no gauge `{}`; {known}", plain(gauge)));
    };
    let serial = filled(serial).filter(|it| it.len() <= LONGEST_SERIAL);
    let serial = serial
        .ok_or(format!("give {} a serial number of 1 to {LONGEST_SERIAL} characters", own.name))?;
    if let Some((other, _)) =
        run.serials.iter().find(|(name, it)| **name != own.name && **it == serial)
    {
        return Err(format!(
            "{} is already the number of {other}; give {} its own",
            plain(&serial),
            own.name
        ));
    }
    run.serials.insert(own.name.clone(), serial);
    Ok(())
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
