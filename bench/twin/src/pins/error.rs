//! What can go wrong in asking for a pin, and in using one.

use embedded_hal::{digital, i2c, pwm, spi};
use twinbench_files::plain;
use twinbench_protocol::Action;

use crate::FaultError;

/// Why [`Pins`](super::Pins) refused a request.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The rig has nothing of this kind by this name.
    #[error("the rig has no {kind} called `{}`; {}", plain(.name), choices(.known))]
    #[non_exhaustive]
    UnknownName {
        /// What was asked for, such as `PWM output` or `gauge`.
        kind: &'static str,
        /// The name that was given.
        name: String,
        /// Every name that would have done: the rig file's, and then the board's.
        known: Vec<String>,
    },
    /// The rig lacks what the action needs, or a load is not a finite number.
    #[error("the operator cannot do this on this rig: {0:?}")]
    CannotAct(Action),
    /// The fault could not be read, or does not fit.
    #[error(transparent)]
    Fault(#[from] FaultError),
    /// The fault strikes Twinbench's own controller or its link.
    #[error("`{}` is a fault of the bench's controller or its link, and the pins have neither", plain(.fault))]
    NeedsController {
        /// The fault, with its device.
        fault: String,
    },
}

fn choices(known: &[String]) -> String {
    let known: Vec<_> = known.iter().map(|name| plain(name)).collect();
    if known.is_empty() {
        "it has none at all".to_owned()
    } else {
        format!("choose from {}", known.join(", "))
    }
}

/// Why a call of a pin or a bus failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HalError {
    /// The [time limit](super::Pins::set_time_limit) has passed.
    #[error(
        "the twin's time is up: a wait never ended, or the test needs a longer `set_time_limit`"
    )]
    TimeIsUp,
    /// No chip answered on the I2C bus.
    #[error("no chip acknowledged the I2C address {address:#04x}")]
    NoAcknowledge {
        /// The address that was called.
        address: u8,
    },
}

impl digital::Error for HalError {
    fn kind(&self) -> digital::ErrorKind {
        digital::ErrorKind::Other
    }
}

impl pwm::Error for HalError {
    fn kind(&self) -> pwm::ErrorKind {
        pwm::ErrorKind::Other
    }
}

impl spi::Error for HalError {
    fn kind(&self) -> spi::ErrorKind {
        spi::ErrorKind::Other
    }
}

impl i2c::Error for HalError {
    fn kind(&self) -> i2c::ErrorKind {
        match self {
            Self::TimeIsUp => i2c::ErrorKind::Other,
            Self::NoAcknowledge { .. } => {
                i2c::ErrorKind::NoAcknowledge(i2c::NoAcknowledgeSource::Address)
            }
        }
    }
}
