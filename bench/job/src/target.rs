//! What a job runs on.

use std::fmt;
use std::str::FromStr;

use twinbench_link::{Link, LinkError};
use twinbench_protocol::Home;

use crate::Error;

/// What a job runs on. As text it is `twin`, `pi` or `serial:PORT`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// The simulated rig, in this process.
    #[default]
    Twin,
    /// A rig on the pins of this Raspberry Pi.
    Pi,
    /// A controller behind this port, or with an empty name behind that of the only board. It needs the feature `serial`.
    Serial(String),
}

impl FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (kind, port) = text.split_once(':').unwrap_or((text, ""));
        match (kind.to_lowercase().as_str(), port) {
            ("twin", "") => Ok(Self::Twin),
            ("pi", "") => Ok(Self::Pi),
            ("serial", port) => Ok(Self::Serial(port.to_owned())),
            _ => Err("write twin, pi or serial:PORT, as in serial:/dev/ttyACM0"),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Twin => f.write_str("twin"),
            Self::Pi => f.write_str("pi"),
            Self::Serial(port) => write!(f, "serial:{port}"),
        }
    }
}

impl Target {
    /// The home, where that is known before the handshake.
    pub(crate) fn home(&self) -> Option<Home> {
        matches!(self, Self::Pi).then_some(Home::Pi)
    }
}

/// The way to a controller, or the reason why there is none.
pub(crate) type Opened = Result<Box<dyn Link>, LinkError>;

pub(crate) fn open_pi() -> Opened {
    Ok(Box::new(twinbench_pi::PiLink::open()?))
}

#[cfg(feature = "serial")]
pub(crate) fn open_port(port: &str) -> Result<Opened, Error> {
    let port = if port.is_empty() { twinbench_serial::only_board() } else { Ok(port.to_owned()) };
    Ok(port
        .and_then(|port| twinbench_serial::SerialLink::open(&port))
        .map(|link| Box::new(link) as Box<dyn Link>))
}

#[cfg(not(feature = "serial"))]
pub(crate) fn open_port(_: &str) -> Result<Opened, Error> {
    Err(Error::NoSerialFeature)
}
