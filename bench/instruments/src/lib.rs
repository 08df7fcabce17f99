#![doc = include_str!("../README.md")]

mod answers;
mod dialogue;
mod line;

use std::time::Duration;

pub use dialogue::{Dialogue, Reading};
pub use line::open;

/// How a dialogue lets time pass.
pub trait Wait {
    /// Any steady clock.
    fn now(&self) -> Duration;

    /// Lets a few milliseconds pass. Returning false ends the exchange, as [`Error::Interrupted`].
    fn pause(&mut self) -> bool;
}

/// Why an exchange gave nothing. A `String` that quotes the instrument is safe to print.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum Error {
    #[error("cannot be reached: {0}; check its power, its cable and its `address`")]
    Unreachable(String),
    #[error(
        "did not answer `{0}` in time; check its cable and its `model`, or raise the model's `delays.timeout`"
    )]
    TimedOut(String),
    #[error("answered `{query}` with `{answer}`, which makes no sense; check its `model`")]
    Garbled { query: String, answer: String },
    #[error("calls itself `{found}`, and is no {model}; check its `address` and its `model`")]
    OtherModel { found: String, model: String },
    #[error("refused `{command}` with `{error}`; check the setting, and its `model`")]
    Refused { command: String, error: String },
    #[error("is overloaded, and read `{0}`; check its leads and what they touch")]
    Overload(String),
    #[error("did not switch {}; look at its front panel, for a protection that has tripped", if *.on { "on" } else { "off" })]
    NotSwitched { on: bool },
    #[error("cannot do that; check its `model`")]
    Unable,
    #[error("was left in the middle of an exchange")]
    Interrupted,
}
