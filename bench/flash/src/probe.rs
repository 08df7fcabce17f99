//! Lists debug probes and chooses one.

use std::fmt;

use probe_rs::probe::list::{Accessibility, Lister, ProbeListItem};
use twinbench_protocol::Home;

use crate::{Board, FlashError, causes};

/// A debug probe that is plugged in.
#[derive(Clone, Debug)]
pub struct Probe(ProbeListItem);

/// The probes that are plugged in.
pub fn probes() -> Vec<Probe> {
    // The search for probes on serial ports panics without this folder, which a container may lack.
    if cfg!(target_os = "linux") && std::fs::read_dir("/sys/class/tty").is_err() {
        return Vec::new();
    }
    Lister::new().list_all_with_access().into_iter().map(Probe).collect()
}

/// The one probe whose name or serial number contains `wanted`, or the only one that there is.
pub fn choose(probes: Vec<Probe>, wanted: Option<&str>) -> Result<Probe, FlashError> {
    choose_by_name(probes, wanted).map_err(FlashError::Unreachable)
}

fn choose_by_name<P: fmt::Display>(mut probes: Vec<P>, wanted: Option<&str>) -> Result<P, String> {
    let names: Vec<_> = probes.iter().map(P::to_string).collect();
    let text = wanted.unwrap_or_default().to_lowercase();
    let matching: Vec<_> =
        (0..names.len()).filter(|index| names[*index].to_lowercase().contains(&text)).collect();
    let trouble = match matching[..] {
        [index] => return Ok(probes.swap_remove(index)),
        _ if names.is_empty() => {
            return Err(
                "no debug probe was found; plug the Nucleo's ST-LINK in, with a USB cable \
                        that carries data. A Pico needs no probe: give --uf2"
                    .to_owned(),
            );
        }
        [] => format!("no probe is called `{}`", text.escape_debug()),
        _ => "there is more than one probe".to_owned(),
    };
    Err(format!(
        "{trouble}; give `--probe` the serial number of one of these: {}",
        names.join("; ")
    ))
}

impl Probe {
    /// Its USB serial number, which an ST-LINK shares with its serial port.
    pub fn serial(&self) -> Option<&str> {
        self.0.info.serial_number.as_deref()
    }

    /// Opens the probe and connects to the Nucleo behind it.
    pub fn attach(&self) -> Result<Board, FlashError> {
        self.attach_to(Home::Nucleo)
    }

    /// The same for the board that a [firmware](crate::Firmware::home) is for.
    pub fn attach_to(&self, home: Home) -> Result<Board, FlashError> {
        // A core that sleeps between ticks may not answer, and not every probe has a reset line.
        Board::attach_to(home, self.open()?, true)
            .or_else(|_| Board::attach_to(home, self.open()?, false))
    }

    fn open(&self) -> Result<probe_rs::probe::Probe, FlashError> {
        self.0.info.open().map_err(|error| {
            FlashError::Unreachable(if self.0.accessibility == Accessibility::PermissionDenied {
                format!(
                    "you may not open {self}; add the udev rule from docs/hardware.md, \
                     then plug it in again"
                )
            } else {
                format!(
                    "{self} does not open ({}); close any debugger that uses it, and plug it in again",
                    causes(&error)
                )
            })
        })
    }
}

impl fmt::Display for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.info.identifier.escape_debug())?;
        self.serial().map_or(Ok(()), |serial| write!(f, " {}", serial.escape_debug()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_probe_is_chosen_only_when_there_is_no_doubt() {
        let two = || vec!["STLink V2-1 066DFF", "STLink V2-1 0670AA"];
        assert_eq!(choose_by_name(vec!["J-Link"], None), Ok("J-Link"));
        assert_eq!(choose_by_name(two(), Some("70aa")), Ok("STLink V2-1 0670AA"));
        for (probes, wanted, words) in [
            (Vec::new(), Some("066D"), "no debug probe was found"),
            (two(), None, "more than one probe"),
            (two(), Some("stlink"), "066DFF; STLink V2-1 0670AA"),
            (two(), Some("123"), "no probe is called `123`"),
        ] {
            assert!(choose_by_name(probes, wanted).unwrap_err().contains(words), "{words}");
        }
    }
}
