//! Where `--on` and `twin serve` meet the hardware crates.

use std::fmt;
use std::process::ExitCode;
use std::str::FromStr;

use twinbench_link::{Link, LinkError};
use twinbench_pi::PiLink;
use twinbench_protocol::Home;
use twinbench_serial::SerialLink;

use crate::failure::{Failure, Outcome};
use crate::signals::Signals;
use crate::terminal;

#[derive(Clone)]
pub enum Target {
    Twin,
    Pi,
    Serial(String),
}

impl FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (kind, port) = text.split_once(':').unwrap_or((text, ""));
        match (kind.to_lowercase().as_str(), port) {
            ("twin", "") => Ok(Self::Twin),
            ("pi", "") => Ok(Self::Pi),
            ("serial", port) if !port.is_empty() => Ok(Self::Serial(port.to_owned())),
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
    pub fn home(&self) -> Option<Home> {
        matches!(self, Self::Pi).then_some(Home::Pi)
    }

    /// The link to a port, or else to this Pi.
    pub fn open(&self) -> Result<Box<dyn Link>, LinkError> {
        Ok(match self {
            Self::Serial(port) => Box::new(SerialLink::open(port)?),
            _ => Box::new(PiLink::open()?),
        })
    }
}

#[cfg(unix)]
pub fn serve(mut twin: twinbench_twin::Twin) -> Outcome {
    use std::{sync::mpsc, time::Duration};
    const MOST_UNPRINTED_EVENTS: usize = 4096;

    let signals = Signals::catch()?;
    // A script may read the port's path and no more, and a full pipe must not stop the twin.
    let (events, unprinted) = mpsc::sync_channel(MOST_UNPRINTED_EVENTS);
    let (printing, printed) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        unprinted.iter().for_each(|line: String| terminal::say(&line));
        drop(printing);
    });
    let mut cable = twin.cable();
    let served =
        twinbench_serial::serve_through(&mut twin, &mut cable, &signals.stop, move |event| {
            let _ = events.try_send(event.to_string());
        });
    let _ = printed.recv_timeout(Duration::from_secs(2));
    served.map_err(|error| Failure::bench(format!("cannot serve the twin: {error}")))?;
    Ok(signals.exit_code().unwrap_or(ExitCode::SUCCESS))
}

#[cfg(not(unix))]
pub fn serve(_: twinbench_twin::Twin) -> Outcome {
    Err(Failure::bench("this system has no pseudo-terminals; use `--on twin`"))
}
