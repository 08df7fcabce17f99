//! The unit that a column is in, and advice where that is unknown.

use twinbench_files::plain;
use twinbench_files::units::{Quantity, Unit};
use twinbench_logs::{Chosen, Column, Numbers};
use twinbench_results::Step;

use super::LogError;

/// The unit of a result that rests on a column without one.
pub const OWN_UNITS: &str = "file units";
/// Words in a column's name that tell its unit.
const UNIT_WORDS: [(&str, &str); 14] = [
    ("rpm", "rpm"),
    ("rev/s", "rps"),
    ("V", "volt volts"),
    ("mV", "mv millivolts"),
    ("A", "amp amps"),
    ("mA", "ma milliamps"),
    ("s", "s sec secs seconds"),
    ("ms", "ms msec millis milliseconds"),
    ("us", "us usec micros microseconds"),
    ("deg", "deg degrees"),
    ("rad", "rad radians"),
    ("rev", "rev revs rotations turns"),
    ("mm", "mm"),
    ("m", "m meters metres"),
];
/// Names of a drive that is no voltage yet.
pub const DUTY_WORDS: [&str; 7] = ["pwm", "duty", "throttle", "signal", "cmd", "command", "counts"];
/// The largest values of the usual PWM ranges.
const FULL_DUTIES: [f64; 7] = [1.0, 100.0, 255.0, 1000.0, 1023.0, 4095.0, 65_535.0];
/// A column of bare numbers above this is hardly in volts.
const MOST_BARE_VOLTS: f64 = 60.0;

/// How a column was brought to SI.
#[derive(Clone, Copy)]
pub struct Converted {
    pub unit: &'static str,
    pub factor: f64,
}

/// A unit such as `ms`, or one with a factor, such as `322.67rad/s` or `12/255V`.
fn scale(text: &str) -> Result<Quantity, String> {
    let is_number =
        |text: &str| text.starts_with(|c: char| c.is_ascii_digit() || "+-.−".contains(c));
    if !is_number(text) {
        return text.parse::<Unit>().map(Quantity::from);
    }
    let Some((top, rest)) = text.split_once('/').filter(|(_, rest)| is_number(rest.trim())) else {
        return text.parse();
    };
    // Both `12/255V` and `12V/255` are written.
    let rest = rest.trim();
    let digits = rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len());
    let (bottom, unit) = rest.split_at(digits);
    let top = format!("{top}{unit}").parse::<Quantity>()?;
    let share =
        bottom.parse::<f64>().map(|bottom| top.si() / bottom).ok().filter(|it| it.is_finite());
    let share =
        share.ok_or_else(|| format!("`{}` is no scale; write it like 12/255V", plain(text)))?;
    format!("{share:e} {}", twinbench_files::units::si_name(top.unit().dimension())).parse()
}

/// The unit that a name such as `rpm`, `leftVolts` or `speed_rad_s` spells out.
fn in_name(column: &Column) -> Option<String> {
    let unit_of = |word: &String| {
        let row = UNIT_WORDS.iter().find(|(_, words)| words.split(' ').any(|own| own == word));
        row.map(|(unit, _)| *unit)
    };
    let words = column.words();
    // As in `rpm_x10`.
    let is_scaled = words.iter().any(|word| word.parse::<u32>().is_ok_and(|number| number >= 10));
    match Vec::from_iter(words.iter().filter_map(unit_of))[..] {
        _ if is_scaled => None,
        [] => (column.name == "V").then(|| "V".to_owned()),
        // A letter beside other words is more likely a label, as in `speed_m`.
        ["m"] | ["s"] if words.iter().any(|word| word.len() == 1) => None,
        [unit] if !words.iter().any(|word| word == "per") => Some(unit.to_owned()),
        [travel, "s"] => Some(format!("{travel}/s")),
        _ => None,
    }
}

/// Whether the file says that a column is in a unit of one of these kinds.
pub fn is_in(column: &Column, units: &[&str]) -> bool {
    let stated = column.unit.clone().or_else(|| in_name(column)).and_then(|it| scale(&it).ok());
    stated.is_some_and(|own| units.iter().any(|unit| own.to(&Unit::si(unit)).is_some()))
}

/// Says how the unit after a flag's colon contradicts the file's, if it does.
pub fn conflict(flag: &str, chosen: &Chosen) -> Option<String> {
    let given = chosen.given_unit.as_deref()?;
    let stated = chosen.column.unit.clone().or_else(|| in_name(&chosen.column))?;
    let (own, other) = (scale(given).ok()?, stated.parse::<Unit>().ok()?);
    let differs = match own.to(&other) {
        Some(factor) => (factor.abs() - 1.0).abs() > 1e-3,
        // A scale may well turn a sensor's volts into a force.
        None => given.parse::<Unit>().is_ok(),
    };
    // A header in capitals has lost its unit's case.
    (differs && !given.eq_ignore_ascii_case(&stated)).then(|| {
        let (given, stated) = (plain(given), plain(&stated));
        format!("{flag} takes {chosen} to be in {given}, and the file says {stated}; if the file is right, leave out `:{given}`")
    })
}

/// Converts a column to the first of `units` that fits it, or notes why that cannot be done.
pub fn to_si(
    flag: &str,
    chosen: &Chosen,
    numbers: &mut Numbers,
    units: &[&'static str],
    step: &mut Step,
) -> Result<Option<Converted>, LogError> {
    let fitting = |quantity: Quantity| {
        let to = |unit| Some(Converted { unit, factor: quantity.to(&Unit::si(unit))? });
        units.iter().copied().find_map(to)
    };
    let kinds = units.join(" or ");
    let stated = numbers.unit.clone().or_else(|| in_name(&chosen.column));
    let why = match stated.as_deref().map(|text| (plain(text), scale(text).map(fitting))) {
        Some((text, Ok(Some(converted)))) => {
            if numbers.unit.is_none() && chosen.column.words().len() > 1 {
                step.notes.push(format!("By its name, {chosen} is in {text}."));
            }
            numbers.unit = stated;
            numbers.values.iter_mut().for_each(|value| *value *= converted.factor);
            return Ok(Some(converted));
        }
        Some((text, found)) if chosen.given_unit.is_some() => {
            let reason = found.err().unwrap_or(format!("`{text}` does not convert to {kinds}"));
            return Err(LogError::new(format!("{flag}: {reason}")));
        }
        Some((text, _)) if numbers.unit.is_some() => {
            format!("is in `{text}`, which does not convert to {kinds}")
        }
        _ => "has no unit".to_owned(),
    };
    let advice = advice(&format!("{flag} {}", chosen.column.number), chosen, numbers, units[0]);
    step.notes.push(format!(
        "The {chosen} {why}, so what rests on it stays in the file's own units; {advice}."
    ));
    Ok(None)
}

/// `choice` is the flag with the column's number.
fn advice(choice: &str, chosen: &Chosen, numbers: &Numbers, unit: &str) -> String {
    let peak = numbers.values.iter().fold(0.0, |peak, value| value.abs().max(peak));
    let is_duty = peak > MOST_BARE_VOLTS
        || numbers.unit.as_deref() == Some("%")
        || chosen.column.words().iter().any(|word| DUTY_WORDS.contains(&word.as_str()));
    let either = |[one, other]: [&str; 2]| {
        format!("say what it is in, such as {choice}:{one} or {choice}:{other}")
    };
    match unit {
        "V" if is_duty => {
            let full = FULL_DUTIES.into_iter().find(|full| peak <= *full).unwrap_or(peak);
            format!(
                "a PWM value needs a scale: if {full} gives a supply's 12 V, that is {choice}:12/{full}V"
            )
        }
        "V" => either(["V", "mV"]),
        "s" => either(["ms", "s"]),
        "A" => either(["mA", "A"]),
        "rad/s" => either(["rpm", "rad/s"]),
        "N" => either(["N", "Nm"]),
        _ => format!("{}, or {choice}:360/2048deg for 2048 counts a turn", either(["deg", "mm"])),
    }
}

/// A fraction from a flag such as `--weight-tolerance 0.02%`.
pub fn flag_value(flag: &str, text: Option<&str>, unit: &str) -> Result<Option<f64>, LogError> {
    let Some(text) = text else { return Ok(None) };
    let quantity =
        text.parse::<Quantity>().map_err(|reason| LogError::new(format!("{flag}: {reason}")))?;
    let shown = if unit == "1" { "%" } else { unit };
    let wrong = || LogError::new(format!("{flag}: `{}` needs a unit such as {shown}", plain(text)));
    quantity.to(&Unit::si(unit)).ok_or_else(wrong).map(Some)
}
