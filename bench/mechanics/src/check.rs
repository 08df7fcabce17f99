//! Refusing numbers that describe no machine.

/// Larger values describe no machine, and their powers would overflow.
const LARGEST: f64 = 1e12;

/// A number that cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("{name} is {value}, but must be {expected}")]
#[non_exhaustive]
pub struct Invalid {
    /// What the number stands for.
    pub name: &'static str,
    /// The number, in SI units.
    pub value: f64,
    /// What would be accepted.
    pub expected: &'static str,
}

pub(crate) fn require(
    ok: bool,
    name: &'static str,
    value: f64,
    expected: &'static str,
) -> Result<(), Invalid> {
    if ok { Ok(()) } else { Err(Invalid { name, value, expected }) }
}

pub(crate) fn finite(name: &'static str, values: &[f64]) -> Result<(), Invalid> {
    values.iter().try_for_each(|&x| require(x.abs() <= LARGEST, name, x, "a number within ±1e12"))
}

pub(crate) fn positive(name: &'static str, values: &[f64]) -> Result<(), Invalid> {
    finite(name, values)?;
    values.iter().try_for_each(|&x| require(x > 0.0, name, x, "above zero"))
}

pub(crate) fn not_negative(name: &'static str, values: &[f64]) -> Result<(), Invalid> {
    finite(name, values)?;
    values.iter().try_for_each(|&x| require(x >= 0.0, name, x, "zero or more"))
}

pub(crate) fn limits([low, high]: [f64; 2]) -> Result<(), Invalid> {
    finite("a joint limit", &[low, high])?;
    require(low <= high, "an upper joint limit", high, "no less than the lower one")
}
