//! Finds serial ports, and says why one would not open.

use std::{fmt, io};

use serialport::{ErrorKind, SerialPortType};
use twinbench_link::LinkError;
use twinbench_protocol::board::pico;

/// A serial port of this computer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PortInfo {
    /// What to open.
    pub path: String,
    /// What a USB adapter calls itself.
    pub product: Option<String>,
    /// A USB adapter's serial number, which a Nucleo's port shares with its probe.
    pub usb_serial: Option<String>,
    /// Its vendor's and its product's numbers.
    usb_id: Option<[u16; 2]>,
}

/// The ST-LINK of a Nucleo, with and without its drive.
const ST_LINK_IDS: [[u16; 2]; 2] = [[0x0483, 0x374B], [0x0483, 0x3752]];

impl PortInfo {
    fn is_board(&self) -> bool {
        self.usb_id.is_some_and(|id| id == pico::USB_ID || ST_LINK_IDS.contains(&id))
    }
}

/// The port of the only Nucleo or Pico that is plugged in. No port is opened to find it.
pub fn only_board() -> Result<String, LinkError> {
    only_board_among(ports()).map_err(LinkError::Unreachable)
}

fn only_board_among(ports: Vec<PortInfo>) -> Result<String, String> {
    // macOS lists each port twice.
    let boards = ports.iter().filter(|port| port.is_board() && !port.path.starts_with("/dev/tty."));
    match &Vec::from_iter(boards.cloned())[..] {
        [only] => Ok(only.path.clone()),
        [] => Err(format!(
            "no Nucleo or Pico is found; plug one in that has the firmware{}",
            choices(&ports)
        )),
        several => {
            Err(format!("more than one board is plugged in; unplug the others{}", choices(several)))
        }
    }
}

impl fmt::Display for PortInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.product {
            Some(product) => write!(f, "{} ({})", self.path, product.escape_debug()),
            None => f.write_str(&self.path),
        }
    }
}

/// The ports that the system lists, USB adapters first. Pseudo-terminals are not among them.
pub fn ports() -> Vec<PortInfo> {
    // `serialport` panics without this folder, which a container may lack.
    if cfg!(target_os = "linux") && std::fs::read_dir("/sys/class/tty").is_err() {
        return Vec::new();
    }
    let describe = |port: serialport::SerialPortInfo| {
        let (product, usb_serial, usb_id) = match port.port_type {
            SerialPortType::UsbPort(usb) => {
                (usb.product, usb.serial_number, Some([usb.vid, usb.pid]))
            }
            _ => (None, None, None),
        };
        PortInfo { path: port.port_name, product, usb_serial, usb_id }
    };
    let found = serialport::available_ports().unwrap_or_default();
    let mut ports: Vec<_> = found.into_iter().map(describe).collect();
    ports.sort_by_key(|port| (port.product.is_none(), port.path.clone()));
    ports
}

pub fn explain_refusal(port: &str, error: &serialport::Error) -> String {
    let missing =
        || format!("there is no serial port {port}; plug the board in{}", choices(&ports()));
    let is_listed = || ports().iter().any(|known| known.path.eq_ignore_ascii_case(port));
    match error.kind() {
        ErrorKind::Io(io::ErrorKind::NotFound) => missing(),
        // Windows reports a missing port as it does a busy one.
        ErrorKind::NoDevice if cfg!(windows) && !is_listed() => missing(),
        ErrorKind::Io(io::ErrorKind::PermissionDenied) => format!(
            "you may not open {port}; join the group that owns it \
             (`sudo usermod -aG dialout $USER` on Debian), then log in again"
        ),
        // This is how `serialport` reports either kind of lock.
        ErrorKind::NoDevice => format!(
            "{port} is busy; close the program that has it open, such as another twinbench, \
             a terminal or ModemManager"
        ),
        _ => format!(
            "{port} does not open as a serial port ({error}); check its name{}",
            choices(&ports())
        ),
    }
}

fn choices(ports: &[PortInfo]) -> String {
    const MOST: usize = 6;
    if ports.is_empty() {
        return " (this computer lists no serial port now)".to_owned();
    }
    let names: Vec<_> = ports.iter().take(MOST).map(PortInfo::to_string).collect();
    format!(", or choose from {}{}", names.join(", "), if ports.len() > MOST { ", …" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    // The tests may run as root, whom no port refuses.
    #[test]
    fn a_forbidden_port_names_the_group_to_join() {
        let error = serialport::Error::from(io::Error::from(io::ErrorKind::PermissionDenied));
        assert!(explain_refusal("/dev/ttyACM0", &error).contains("usermod -aG dialout"));
    }

    #[test]
    fn a_board_is_found_only_if_there_is_no_other() {
        let port = |path: &str, usb_id| PortInfo {
            path: path.to_owned(),
            product: None,
            usb_serial: None,
            usb_id,
        };
        let (meter, built_in) = (port("COM3", Some([0x0403, 0x6001])), port("COM1", None));
        let (pico, nucleo) =
            (port("COM7", Some([0x2E8A, 0x000A])), port("COM9", Some([0x0483, 0x374B])));
        assert_eq!(only_board_among(vec![built_in, meter.clone(), pico.clone()]).unwrap(), "COM7");
        assert!(only_board_among(vec![meter.clone()]).unwrap_err().ends_with("choose from COM3"));
        assert!(
            only_board_among(vec![meter, pico, nucleo]).unwrap_err().ends_with("from COM7, COM9")
        );
    }

    #[test]
    fn the_ports_that_exist_are_offered() {
        let port = |path: &str, product: Option<&str>| PortInfo {
            path: path.to_owned(),
            product: product.map(str::to_owned),
            usb_serial: None,
            usb_id: None,
        };
        assert_eq!(
            choices(&[port("/dev/ttyACM0", Some("STM32 STLink")), port("/dev/ttyS0", None)]),
            ", or choose from /dev/ttyACM0 (STM32 STLink), /dev/ttyS0"
        );
    }
}
