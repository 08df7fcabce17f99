//! Units and quantities as people type them: `250 mm`, `0.15 kg·m²`, `-70deg`, `1,5 %`.

use std::str::FromStr;

pub use twinbench_text::units::STANDARD_GRAVITY_M_S2;
use twinbench_text::units::{Dimension, UNITS};

use crate::{closest, plain};

/// The radian counts as a dimension, so that a speed in `Hz` is refused. These pairs differ only by it.
const SAME_BUT_FOR_RADIANS: [[Dimension; 2]; 2] = [
    // N·m/A and V·s/rad.
    [[2, 1, -2, -1, 0, 0], [2, 1, -2, -1, -1, 0]],
    // N·m·s and N·m·s/rad.
    [[2, 1, -1, 0, 0, 0], [2, 1, -1, 0, -1, 0]],
];

/// A product of powers of known units, such as `N*m*s/rad`. Each `/` divides by one symbol, or by a
/// group in brackets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    size: f64,
    dimension: Dimension,
}

impl Unit {
    /// A unit named in the program. One that is not known converts to nothing.
    pub fn si(text: &str) -> Self {
        text.parse().unwrap_or(Self { size: f64::NAN, dimension: [i32::MAX; 6] })
    }

    /// How many of its SI unit it is.
    pub fn size(&self) -> f64 {
        self.size
    }

    /// Its powers of metre, kilogram, second, ampere, radian and degree Celsius.
    pub fn dimension(&self) -> [i32; 6] {
        self.dimension
    }

    fn measures_the_same_as(&self, other: &Self) -> bool {
        let both = [self.dimension, other.dimension];
        both[0] == both[1]
            || SAME_BUT_FOR_RADIANS.iter().any(|pair| both.iter().all(|one| pair.contains(one)))
    }
}

/// The SI unit of a [dimension](Unit::dimension), by its usual name where it has one.
pub fn si_name(dimension: [i32; 6]) -> String {
    const NAMED: [&str; 16] = [
        "1",
        "V",
        "ohm",
        "H",
        "N",
        "N*m",
        "W",
        "Pa",
        "Hz",
        "N/m",
        "V/s",
        "N*m/A",
        "N/A",
        "V*s/rad",
        "N*m/rad",
        "N*m*s/rad",
    ];
    if let Some(name) = NAMED.iter().find(|name| Unit::si(name).dimension == dimension) {
        return (*name).to_owned();
    }
    let mut bases = Vec::from_iter(["m", "kg", "s", "A", "rad", "degC"].iter().zip(dimension));
    bases.swap(0, 1);
    let factors = |sign: i32| {
        let chosen = bases.iter().filter(move |(_, power)| power.signum() == sign);
        // A power above 4 is written as a product, since that is the most that is read back.
        let powers = chosen.flat_map(|(base, power)| {
            (0..power.abs()).step_by(4).map(move |done| (base, (power.abs() - done).min(4)))
        });
        powers.map(
            |(base, power)| {
                if power == 1 { (**base).to_owned() } else { format!("{base}^{power}") }
            },
        )
    };
    let above = Vec::from_iter(factors(1)).join("*");
    let above = if above.is_empty() { "1".to_owned() } else { above };
    factors(-1).fold(above, |name, below| format!("{name}/{below}"))
}

impl FromStr for Unit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let tidy = text
            .replace(['µ', 'μ'], "u")
            .replace('\u{2126}', "Ω")
            .replace('²', "^2")
            .replace('³', "^3");
        let mut unit = Self { size: 1.0, dimension: [0; 6] };
        for (index, group) in tidy.split('/').enumerate() {
            let bracketed =
                group.trim().strip_prefix('(').and_then(|inner| inner.strip_suffix(')'));
            let separator = |letter: char| letter.is_whitespace() || "*·⋅.".contains(letter);
            let factors: Vec<_> = bracketed
                .unwrap_or(group)
                .split(separator)
                .filter(|factor| !factor.is_empty())
                .collect();
            if factors.is_empty() || (index > 0 && factors.len() > 1 && bracketed.is_none()) {
                return Err(format!(
                    "`{}` is not a unit; write one like `N*m/A` or `V/(rad*s)`",
                    plain(text)
                ));
            }
            for factor in factors {
                let (symbol, power) = factor.split_once('^').unwrap_or((factor, "1"));
                let power = power.parse::<i8>().ok().filter(|power| (-4..=4).contains(power));
                let power = i32::from(
                    power
                        .ok_or_else(|| format!("`{}` has no power from -4 to 4", plain(factor)))?,
                );
                let power = if index == 0 { power } else { -power };
                let (size, dimension) = look_up(symbol)?;
                for _ in 0..power.abs() {
                    unit.size = if power > 0 { unit.size * size } else { unit.size / size };
                }
                unit.dimension =
                    std::array::from_fn(|base| unit.dimension[base] + dimension[base] * power);
            }
        }
        Ok(unit)
    }
}

fn look_up(symbol: &str) -> Result<(f64, Dimension), String> {
    let convertible = || UNITS.iter().filter_map(|row| Some((row.names, row.si?)));
    let find = |same: &dyn Fn(&str) -> bool| {
        convertible().find(|(names, _)| names.iter().any(|name| same(name)))
    };
    // Another letter case is taken only where it cannot be mega or nano in earnest.
    let prefixed = ["nm", "Mohm", "MΩ", "MN", "MW"].contains(&symbol);
    let found = find(&|name| name == symbol)
        .or_else(|| find(&|name| !prefixed && name.eq_ignore_ascii_case(symbol)));
    found.map(|(_, si)| si).ok_or_else(|| {
        let known = convertible().flat_map(|(names, _)| names.iter().copied());
        let hint = closest(symbol, known)
            .filter(|_| !prefixed)
            .map(|name| format!("; did you mean `{name}`?"));
        format!("`{}` is not a known unit{}", plain(symbol), hint.unwrap_or_default())
    })
}

/// A number with its unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantity {
    number: f64,
    unit: Option<Unit>,
}

impl Quantity {
    /// The number of `unit`s that this is, if it is of that kind. A bare number is of no kind.
    pub fn to(&self, unit: &Unit) -> Option<f64> {
        let own = self.unit.filter(|own| own.measures_the_same_as(unit))?;
        Some(self.number * (own.size / unit.size))
    }

    /// Its unit. That of a bare number is 1.
    pub fn unit(&self) -> Unit {
        self.unit.unwrap_or(Unit { size: 1.0, dimension: [0; 6] })
    }

    /// Its value in SI, whatever its kind.
    pub fn si(&self) -> f64 {
        self.number * self.unit().size
    }

    /// The number, if it was written without a unit.
    pub fn bare(&self) -> Option<f64> {
        self.unit.is_none().then_some(self.number)
    }
}

impl From<Unit> for Quantity {
    fn from(unit: Unit) -> Self {
        Self { number: 1.0, unit: Some(unit) }
    }
}

impl FromStr for Quantity {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let tidy = text.trim().replace('−', "-");
        let bytes = tidy.as_bytes();
        let in_number = |(index, byte): &(usize, &u8)| match byte {
            b'e' | b'E' => bytes
                .get(index + 1)
                .is_some_and(|next| next.is_ascii_digit() || b"+-".contains(next)),
            _ => byte.is_ascii_digit() || b"+-.,".contains(byte),
        };
        let (digits, unit) = tidy.split_at(bytes.iter().enumerate().take_while(in_number).count());
        if let Some((whole, fraction)) = digits.split_once(',')
            && fraction.len() == 3
            && !whole.trim_start_matches(['+', '-']).starts_with('0')
        {
            return Err(format!(
                "`{digits}` could be {whole}{fraction} or {whole}.{fraction}; write the one you mean"
            ));
        }
        let number =
            digits.replace(',', ".").parse::<f64>().ok().filter(|number| number.is_finite());
        let number =
            number.ok_or_else(|| format!("`{}` does not start with a number", plain(text)))?;
        let unit = Some(unit.trim()).filter(|unit| !unit.is_empty()).map(str::parse).transpose()?;
        Ok(Self { number, unit })
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::{PI, TAU};

    use super::*;

    fn convert(text: &str, unit: &str) -> Option<f64> {
        text.parse::<Quantity>().unwrap().to(&Unit::si(unit))
    }

    #[test]
    fn spellings_convert_to_si() {
        for (text, unit, expected) in [
            ("250 mm", "m", 0.25),
            ("−90°", "rad", -PI / 2.0),
            ("60rpm", "rad/s", TAU),
            ("1,5\u{a0}%", "1", 0.015),
            ("0,125 V", "V", 0.125),
            ("2.5e3 µH", "H", 0.0025),
            ("150 g·m²", "kg*m^2", 0.15),
            ("3.3 V*s/rad", "N*m/A", 3.3),
            ("2 V/(rad*s)", "V/rad/s", 2.0),
            ("12 v", "V", 12.0),
            ("5 MS", "s", 0.005),
            ("1 kgf", "N", 9.806_65),
            ("2 mV/V", "1", 0.002),
        ] {
            assert!((convert(text, unit).unwrap() / expected - 1.0).abs() < 1e-14, "{text}");
        }
    }

    #[test]
    fn every_kind_has_an_si_name_that_reads_back() {
        for (unit, name) in [
            ("mm^2", "m^2"),
            ("rpm", "rad/s"),
            ("mV*A", "W"),
            ("g/cm^3", "kg/m^3"),
            ("1/min^2", "1/s^2"),
            ("m^4*mm", "m^4*m"),
        ] {
            let dimension = Unit::si(unit).dimension();
            assert_eq!(
                (si_name(dimension).as_str(), Unit::si(name).dimension()),
                (name, dimension)
            );
        }
    }

    #[test]
    fn another_kind_does_not_convert() {
        for (text, unit) in
            [("5 mm", "rad"), ("5 Hz", "rad/s"), ("5 g", "N"), ("5", "1"), ("5 V", "V/rad")]
        {
            assert_eq!(convert(text, unit), None, "{text}");
        }
    }

    #[test]
    fn doubtful_text_is_refused_with_its_mend() {
        for (text, mend) in [
            ("1,250 mm", "1250 or 1.250"),
            ("3 ohn", "did you mean `ohm`"),
            ("3 nm", "not a known unit"),
            ("nan V", "does not start with a number"),
            ("1e999 V", "does not start with a number"),
            ("2 V/rad*s", "V/(rad*s)"),
        ] {
            assert!(text.parse::<Quantity>().unwrap_err().contains(mend), "{text}");
        }
    }
}
