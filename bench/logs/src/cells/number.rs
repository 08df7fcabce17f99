//! Reads one number as people write it.

use crate::cells::unit;
use crate::options::DecimalMark;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Number<'a> {
    /// For [`Spelling::Either`], the value if the mark is a decimal mark.
    pub value: f64,
    pub spelling: Spelling,
    pub unit: Option<&'a str>,
}

/// What a number says about the decimal mark of its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spelling {
    /// No point and no comma.
    Neutral,
    /// Makes sense only with this decimal mark.
    Needs(DecimalMark),
    /// Like `1,234`: this mark may stand before the decimals or between the thousands.
    Either(DecimalMark),
}

const MINUS_SIGNS: [char; 6] = ['-', '\u{2212}', '\u{2013}', '\u{2010}', '\u{2011}', '\u{FF0D}'];

/// A finite number, with an optional unit after it.
pub(crate) fn parse(text: &str) -> Option<Number<'_>> {
    parse_plain(text).or_else(|| parse_decorated(text)).filter(|number| number.value.is_finite())
}

/// What programs write, which is nearly every cell of a long log.
fn parse_plain(text: &str) -> Option<Number<'_>> {
    let value = text.parse().ok()?;
    let spelling = match text.trim_start_matches(['-', '+']).split_once('.') {
        None => Spelling::Neutral,
        Some((whole, fraction)) => single_mark(whole, fraction, DecimalMark::Point),
    };
    Some(Number { value, spelling, unit: None })
}

fn single_mark(whole: &str, fraction: &str, mark: DecimalMark) -> Spelling {
    let could_be_grouped = (1..=3).contains(&whole.len())
        && !whole.starts_with('0')
        && fraction.len() == 3
        && fraction.bytes().all(|byte| byte.is_ascii_digit());
    if could_be_grouped { Spelling::Either(mark) } else { Spelling::Needs(mark) }
}

fn parse_decorated(text: &str) -> Option<Number<'_>> {
    let (negative, unsigned) = split_sign(text);
    let digits_end = unsigned.find(|c| narrow(c).is_none()).unwrap_or(unsigned.len());
    let (written, rest) = unsigned.split_at(digits_end);
    let digits: String = written.trim_end().chars().filter_map(narrow).collect();
    let (exponent, suffix) = split_exponent(rest);
    let unit = Some(suffix.trim()).filter(|suffix| !suffix.is_empty());
    if !unit.is_none_or(unit::is_plausible) {
        return None;
    }
    let (mantissa, mut spelling) = ungroup(&digits)?;
    if let (Spelling::Either(mark), Some(_)) = (spelling, exponent) {
        spelling = Spelling::Needs(mark);
    }
    let size: f64 = match exponent {
        Some(exponent) => format!("{mantissa}e{exponent}").parse().ok()?,
        None => mantissa.parse().ok()?,
    };
    Some(Number { value: if negative { -size } else { size }, spelling, unit })
}

/// A minus after the number and accountants' brackets are not read: in a laboratory's notes,
/// `(12)` is as likely to be a doubtful reading as a negative one.
fn split_sign(text: &str) -> (bool, &str) {
    match text.strip_prefix(MINUS_SIGNS) {
        Some(rest) => (true, rest.trim_start()),
        None => (false, text.strip_prefix('+').unwrap_or(text).trim_start()),
    }
}

/// The ASCII form of a character that may stand among digits. All group signs become a space.
fn narrow(character: char) -> Option<char> {
    match character {
        '0'..='9' | '.' | ',' => Some(character),
        '０'..='９' | '．' | '，' => char::from_u32(u32::from(character) - 0xFEE0),
        ' ' | '\u{A0}' | '\u{2009}' | '\u{202F}' | '\'' | '’' => Some(' '),
        _ => None,
    }
}

fn split_exponent(text: &str) -> (Option<i32>, &str) {
    // Fortran writes its exponents with a D.
    let Some(signed) = text.strip_prefix(['e', 'E', 'D']) else { return (None, text) };
    let (negative, unsigned) = split_sign(signed);
    let end = unsigned.find(|c: char| !c.is_ascii_digit()).unwrap_or(unsigned.len());
    match unsigned[..end].parse::<i32>() {
        Ok(size) => (Some(if negative { -size } else { size }), &unsigned[end..]),
        Err(_) => (None, text),
    }
}

/// Rewrites digits without group signs and with a decimal point, if the groups are sound.
fn ungroup(digits: &str) -> Option<(String, Spelling)> {
    let Some(at) = digits.rfind(['.', ',']) else {
        return Some((join_groups(digits, ' ')?, Spelling::Neutral));
    };
    let (mark, sign, other_sign) = match digits.as_bytes()[at] {
        b'.' => (DecimalMark::Point, '.', ','),
        _ => (DecimalMark::Comma, ',', '.'),
    };
    let (whole, fraction) = (&digits[..at], &digits[at + 1..]);
    if whole.contains(sign) {
        return Some((join_groups(digits, sign)?, Spelling::Needs(mark.other())));
    }
    if fraction.contains(' ') || (fraction.is_empty() && mark == DecimalMark::Comma) {
        return None;
    }
    let group_sign = if whole.contains(other_sign) { other_sign } else { ' ' };
    let joined = join_groups(whole, group_sign)?;
    Some((format!("{joined}.{fraction}"), single_mark(whole, fraction, mark)))
}

fn join_groups(whole: &str, sign: char) -> Option<String> {
    if let Some((first, rest)) = whole.split_once(sign) {
        let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
        if !leads || rest.split(sign).any(|group| group.len() != 3) {
            return None;
        }
    }
    let joined = whole.replace(sign, "");
    joined.bytes().all(|byte| byte.is_ascii_digit()).then_some(joined)
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};
    use super::Spelling::{Either, Needs, Neutral};
    use super::*;

    #[test]
    fn reads_each_spelling() {
        for (text, value, spelling, unit) in [
            ("+12", 12.0, Neutral, None),
            ("-.5", -0.5, Needs(Point), None),
            ("0,125", 0.125, Needs(Comma), None),
            ("1,234", 1.234, Either(Comma), None),
            ("-1.234", -1.234, Either(Point), None),
            ("1,234E−3", 0.001234, Needs(Comma), None),
            ("1.5D+02", 150.0, Needs(Point), None),
            ("1,234,567", 1_234_567.0, Needs(Point), None),
            ("1.234,5", 1234.5, Needs(Comma), None),
            ("1\u{202F}234,567", 1234.567, Needs(Comma), None),
            ("1'234", 1234.0, Neutral, None),
            ("１２．５", 12.5, Needs(Point), None),
            ("−2,5 mV/V", -2.5, Needs(Comma), Some("mV/V")),
            ("1e3N", 1000.0, Neutral, Some("N")),
        ] {
            assert_eq!(parse(text), Some(Number { value, spelling, unit }), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_not_a_finite_number() {
        for text in [
            "",
            "-",
            ".",
            "NaN",
            "inf",
            "1e999",
            "1e",
            "1.2.3",
            "12,34.5",
            "1 2",
            "1,",
            "0x1F",
            "--1",
            "5-",
            "(5)",
            "about 5",
            "1O5",
            "2024-01-02",
            "1.#INF",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
