//! A formula over quantities. It is worked out together with its dimension and its derivatives.

use std::collections::BTreeMap;
use std::f64::consts::{LN_10, PI};
use std::str::FromStr;

use exmex::prelude::*;
use exmex::{BinOp, MakeOperators, MatchLiteral, Operator, literal_matcher_from_pattern};
use twinbench_files::units::si_name;
use twinbench_files::{closest, plain};

type Dimension = [i32; 6];

const LONGEST_CHARACTERS: usize = 1000;
const NONE: Dimension = [0; 6];
const RADIAN: usize = 4;
const LARGEST_POWER: f64 = 100.0;
const WORDS: [&str; 14] = [
    "pi", "sqrt", "abs", "exp", "ln", "log10", "sin", "cos", "tan", "asin", "acos", "atan", "min",
    "max",
];

/// A value in SI, with its slope along each input that it rests on.
#[derive(Clone, Debug)]
pub struct Term {
    pub value: f64,
    pub slopes: BTreeMap<usize, f64>,
    /// Or the first mistake in the formula.
    pub dimension: Result<Dimension, String>,
}

impl Default for Term {
    fn default() -> Self {
        Self::number(0.0)
    }
}

impl FromStr for Term {
    type Err = std::num::ParseFloatError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self::number)
    }
}

/// A radian is a plain number, as in a torque times a speed. But a turn a second is not 6.28 Hz.
pub fn are_alike(a: Dimension, b: Dimension) -> bool {
    let [plain_a, plain_b] = [a, b].map(|mut it| {
        it[RADIAN] = 0;
        it
    });
    a == b || (plain_a == plain_b && plain_a != [0, 0, -1, 0, 0, 0])
}

pub fn kind(dimension: Dimension) -> String {
    if dimension == NONE { "a plain number".to_owned() } else { si_name(dimension) }
}

impl Term {
    fn number(value: f64) -> Self {
        Self { value, slopes: BTreeMap::new(), dimension: Ok(NONE) }
    }

    pub fn input(place: usize, value: f64, dimension: Dimension) -> Self {
        Self { value, slopes: BTreeMap::from([(place, 1.0)]), dimension: Ok(dimension) }
    }

    /// The chain rule, given the slope along each operand.
    fn of(value: f64, dimension: Result<Dimension, String>, operands: &[(&Self, f64)]) -> Self {
        let mut slopes = BTreeMap::new();
        for (operand, outer) in operands {
            for (input, inner) in &operand.slopes {
                *slopes.entry(*input).or_insert(0.0) += outer * inner;
            }
        }
        Self { value, slopes, dimension }
    }

    /// Of two terms that are added or compared.
    fn common(&self, other: &Self) -> Result<Dimension, String> {
        let (own, other) = (self.dimension.clone()?, other.dimension.clone()?);
        if are_alike(own, other) {
            Ok(own)
        } else {
            Err(format!("it adds or compares {} and {}", kind(own), kind(other)))
        }
    }

    fn plus(self, other: Self, sign: f64) -> Self {
        Self::of(
            self.value + sign * other.value,
            self.common(&other),
            &[(&self, 1.0), (&other, sign)],
        )
    }

    fn times(self, other: Self) -> Self {
        let both = self.dimension.clone().and_then(|own| Ok((own, other.dimension.clone()?)));
        let dimension =
            both.map(|(own, other)| std::array::from_fn(|base| own[base] + other[base]));
        Self::of(self.value * other.value, dimension, &[(&self, other.value), (&other, self.value)])
    }

    fn power(self, exponent: Self) -> Self {
        let dimension = self.common_with_power(&exponent);
        let value = libm::pow(self.value, exponent.value);
        let along_base = exponent.value * libm::pow(self.value, exponent.value - 1.0);
        Self::of(
            value,
            dimension,
            &[(&self, along_base), (&exponent, value * libm::log(self.value))],
        )
    }

    fn common_with_power(&self, exponent: &Self) -> Result<Dimension, String> {
        exponent.need_number("a power")?;
        let own = self.dimension.clone()?;
        let raised = own.map(|power| f64::from(power) * exponent.value);
        let is_whole =
            |power: &f64| (power - power.round()).abs() < 1e-9 && power.abs() <= LARGEST_POWER;
        match own {
            NONE => Ok(NONE),
            _ if exponent.slopes.is_empty() && raised.iter().all(is_whole) => {
                Ok(raised.map(|it| it.round() as i32))
            }
            _ => Err(format!("that power or root of {} has no unit", kind(own))),
        }
    }

    fn need_number(&self, what: &str) -> Result<(), String> {
        let own = self.dimension.clone()?;
        if are_alike(own, NONE) {
            Ok(())
        } else {
            Err(format!("{what} takes a plain number, and gets {}", kind(own)))
        }
    }

    /// A function of a plain number. `at` gives its value and its slope.
    fn through(self, name: &str, at: fn(f64) -> (f64, f64)) -> Self {
        let (value, slope) = at(self.value);
        Self::of(value, self.need_number(&format!("`{name}`")).map(|()| NONE), &[(&self, slope)])
    }

    fn either(self, other: Self, takes_own: bool) -> Self {
        let chosen = if takes_own { &self } else { &other };
        let value =
            if self.value.is_nan() || other.value.is_nan() { f64::NAN } else { chosen.value };
        Self::of(value, self.common(&other), &[(chosen, 1.0)])
    }
}

#[derive(Clone, Debug)]
struct Operators;

impl MakeOperators<Term> for Operators {
    fn make<'a>() -> Vec<Operator<'a, Term>> {
        let binary =
            |prio, apply: fn(Term, Term) -> Term| BinOp { apply, prio, is_commutative: false };
        vec![
            Operator::make_bin_unary("+", binary(0, |a, b| a.plus(b, 1.0)), |a| a),
            Operator::make_bin_unary("-", binary(0, |a, b| a.plus(b, -1.0)), |a| {
                a.times(Term::number(-1.0))
            }),
            Operator::make_bin("*", binary(1, Term::times)),
            Operator::make_bin("/", binary(1, |a, b| a.times(b.power(Term::number(-1.0))))),
            Operator::make_bin("~", binary(2, Term::times)),
            Operator::make_bin("^", binary(3, Term::power)),
            Operator::make_bin(
                "min",
                binary(0, |a, b| {
                    let is_less = a.value <= b.value;
                    a.either(b, is_less)
                }),
            ),
            Operator::make_bin(
                "max",
                binary(0, |a, b| {
                    let is_more = a.value >= b.value;
                    a.either(b, is_more)
                }),
            ),
            Operator::make_constant("pi", Term::number(PI)),
            Operator::make_unary("sqrt", |a| a.power(Term::number(0.5))),
            Operator::make_unary("abs", |a| {
                let sign = Term::number(a.value.signum());
                a.times(sign)
            }),
            Operator::make_unary("exp", |a| a.through("exp", |x| (libm::exp(x), libm::exp(x)))),
            Operator::make_unary("ln", |a| a.through("ln", |x| (libm::log(x), 1.0 / x))),
            Operator::make_unary("log10", |a| {
                a.through("log10", |x| (libm::log10(x), 1.0 / (x * LN_10)))
            }),
            Operator::make_unary("sin", |a| a.through("sin", |x| (libm::sin(x), libm::cos(x)))),
            Operator::make_unary("cos", |a| a.through("cos", |x| (libm::cos(x), -libm::sin(x)))),
            Operator::make_unary("tan", |a| {
                a.through("tan", |x| (libm::tan(x), libm::cos(x).powi(-2)))
            }),
            Operator::make_unary("asin", |a| {
                a.through("asin", |x| (libm::asin(x), 1.0 / (1.0 - x * x).sqrt()))
            }),
            Operator::make_unary("acos", |a| {
                a.through("acos", |x| (libm::acos(x), -1.0 / (1.0 - x * x).sqrt()))
            }),
            Operator::make_unary("atan", |a| {
                a.through("atan", |x| (libm::atan(x), 1.0 / (1.0 + x * x)))
            }),
        ]
    }
}

literal_matcher_from_pattern!(Number, r"^([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?");

pub struct Formula {
    expression: FlatEx<Term, Operators, Number>,
    /// The places of the names that it uses, in the order in which [`Formula::work_out`] wants them.
    pub inputs: Vec<usize>,
}

fn is_in_a_name(letter: char) -> bool {
    letter.is_alphanumeric() || "_.".contains(letter)
}

/// Puts each name's place in braces, since a step's name may hold a minus sign or a space. The parser
/// would take `-x^2` for `(-x)^2`, so a leading minus becomes a factor that binds less than a power.
fn marked_up(text: &str, names: &[String]) -> Result<String, String> {
    let text = text
        .replace(['×', '·'], "*")
        .replace('−', "-")
        .replace("**", "^")
        .replace('²', "^2")
        .replace('³', "^3")
        .replace('π', "pi");
    let (mut rest, mut marked) = (text.trim(), String::new());
    while let Some(first) = rest.chars().next() {
        let starts_with = |name: &&String| {
            let is_same = rest
                .get(..name.len())
                .is_some_and(|start| start.to_lowercase() == name.to_lowercase());
            is_same && !rest[name.len()..].starts_with(is_in_a_name)
        };
        let named = names
            .iter()
            .enumerate()
            .filter(|(_, name)| starts_with(name))
            .max_by_key(|(_, name)| name.len());
        let word = &rest[..rest.find(|it| !is_in_a_name(it)).unwrap_or(rest.len())];
        let (length, piece) = if let Some((place, name)) = named {
            (name.len(), format!("{{{place:08}}}"))
        } else if let Some(number) = Number::is_literal(rest) {
            (number.len(), number.to_owned())
        } else if WORDS.contains(&word.to_lowercase().as_str()) {
            (word.len(), word.to_lowercase())
        } else if first.is_whitespace() {
            (first.len_utf8(), " ".to_owned())
        } else if first == '-'
            && marked.trim_end().chars().last().is_none_or(|last| "(,+-*/~".contains(last))
        {
            (1, "(-1)~".to_owned())
        } else if "+-*/^(),".contains(first) {
            (1, first.to_string())
        } else {
            return Err(unknown(rest, names));
        };
        marked += &piece;
        rest = &rest[length..];
    }
    Ok(marked)
}

fn unknown(rest: &str, names: &[String]) -> String {
    let first = rest.chars().next().map_or(0, char::len_utf8);
    let word =
        &rest[..rest.find(|it| !is_in_a_name(it) && it != '-').unwrap_or(rest.len()).max(first)];
    let hint = match closest(word, names.iter().map(String::as_str).chain(WORDS)) {
        Some(meant) => format!("did you mean `{}`?", plain(meant)),
        None => {
            "write STEP.MEASUREMENT for an earlier step, and put a value with a unit in `constants`"
                .to_owned()
        }
    };
    format!("`{}` is not known here; {hint}", plain(word))
}

impl Formula {
    /// `names` are all that it may use. The error is for the user.
    pub fn parse(text: &str, names: &[String]) -> Result<Self, String> {
        if text.chars().count() > LONGEST_CHARACTERS {
            return Err(format!(
                "a formula has {LONGEST_CHARACTERS} characters at most; split it over steps"
            ));
        }
        let marked = marked_up(text, names)?;
        let parsed =
            std::panic::catch_unwind(|| FlatEx::<Term, Operators, Number>::parse(&marked).ok());
        let expression = parsed.ok().flatten().ok_or("this formula cannot be read; check its brackets, and that an operator stands between any two values")?;
        let inputs = expression.var_names().iter().filter_map(|place| place.parse().ok()).collect();
        Ok(Self { expression, inputs })
    }

    pub fn work_out(&self, inputs: &[Term]) -> Term {
        self.expression.eval(inputs).unwrap_or_else(|_| Term::number(f64::NAN))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn work_out(text: &str) -> Result<Term, String> {
        let names = ["a-1.x".to_owned(), "b.x".to_owned()];
        let formula = Formula::parse(text, &names)?;
        let metres = |place: &usize| Term::input(*place, [3.0, 4.0][*place], [1, 0, 0, 0, 0, 0]);
        let term = formula.work_out(&Vec::from_iter(formula.inputs.iter().map(metres)));
        term.dimension.clone().map(|_| term)
    }

    #[test]
    fn operators_bind_as_in_school() {
        for (text, value) in [
            ("a-1.x-b.x", -1.0),
            ("-b.x^2", -16.0),
            ("(-b.x)^2", 16.0),
            ("8/-2^2", -2.0),
            ("2^-1", 0.5),
            ("8/4*2", 4.0),
            ("8/4/2", 1.0),
            ("8-4-2", 2.0),
            ("8-4+2", 6.0),
            ("1--2", 3.0),
            ("2*-3+1e1", 4.0),
            ("sqrt(a-1.x² + B.X**2)", 5.0),
            ("max(a-1.x, b.x) - min(a-1.x, b.x)", 1.0),
            ("max(1+2*3, 4)*2", 14.0),
            ("abs(-2)^3", 8.0),
        ] {
            assert_eq!(work_out(text).map(|it| it.value), Ok(value), "{text}");
        }
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, named) in [
            ("b.x + 1", "adds or compares m and a plain number"),
            ("sqrt(b.x)", "has no unit"),
            ("sin(b.x)", "takes a plain number"),
            ("2^b.x", "takes a plain number"),
            ("b.y", "did you mean `b.x`"),
            ("2 mm", "`mm` is not known"),
            ("(1", "cannot be read"),
            ("", "cannot be read"),
            ("1,5", "cannot be read"),
            ("2 b.x", "cannot be read"),
            ("sqrt(1,5)", "cannot be read"),
            ("{0}", "not known"),
        ] {
            assert!(work_out(text).is_err_and(|error| error.contains(named)), "{text}");
        }
    }
}
