//! Turns pin names into port numbers, and sees that no two signals share one.

use std::collections::BTreeMap;
use std::ops::Range;

use twinbench_protocol::Home;
use twinbench_protocol::board::Board;
use twinbench_protocol::config::Port;

use super::schema::Name;
use crate::{Document, FileError, Spanned, plain};

/// The only I2C bus on any board.
pub const I2C_BUS: Port = 1;

/// A pin as it is written in rig files and on the board.
pub fn pin_name(home: Home, pin: Port) -> String {
    home.board().pin(pin).to_string()
}

pub struct Pins<'a> {
    document: &'a Document,
    pub board: &'static Board,
    /// Where in the file each pin, timer or address was first used.
    taken: BTreeMap<String, usize>,
}

impl<'a> Pins<'a> {
    pub fn new(document: &'a Document, home: Home) -> Self {
        Self { document, board: home.board(), taken: BTreeMap::new() }
    }

    pub fn digital(&mut self, name: &Name) -> Result<Port, FileError> {
        self.pin(name, "a free digital pin", self.board.digital_pins)
    }

    pub fn pwm(&mut self, name: &Name) -> Result<Port, FileError> {
        let pins = self.board.pwm_pins;
        self.pin(name, &format!("one of the {} hardware PWM pins", pins.len()), pins)
    }

    pub fn analog(&mut self, name: &Name) -> Result<Port, FileError> {
        let pins = Vec::from_iter(self.board.analog_pins.iter().map(|(pin, _)| *pin));
        self.require(
            !pins.is_empty(),
            name,
            "has no analog inputs",
            "use an `ina226` or an `ina219`",
        )?;
        self.pin(name, "an analog input", &pins)
    }

    pub fn timer(&mut self, name: &Name) -> Result<Port, FileError> {
        let timers =
            self.board.encoder_timers.iter().map(|(timer, _)| (*timer, format!("TIM{timer}")));
        let timers = Vec::from_iter(timers);
        let help = "use an `ls7366r`, or `edges` for a slow encoder";
        self.require(!timers.is_empty(), name, "has no encoder timers", help)?;
        self.claim_named(name, "an encoder timer", &timers)
    }

    /// Of an LS7366R.
    pub fn chip_select(&mut self, name: &Name) -> Result<Port, FileError> {
        self.encoder_pin(self.board.has_spi, name)
    }

    /// An encoder's A or B, which software decodes.
    pub fn edge(&mut self, name: &Name) -> Result<Port, FileError> {
        self.encoder_pin(self.board.most_edges_per_s.is_some(), name)
    }

    fn encoder_pin(&mut self, is_served: bool, name: &Name) -> Result<Port, FileError> {
        match self.board.encoder_timers.first() {
            Some((timer, _)) => {
                let help = format!("write `encoder.timer = \"TIM{timer}\"`");
                self.require(is_served, name, "counts encoders with its timers", &help)?;
            }
            None => self.require(is_served, name, "cannot count an encoder this way", "")?,
        }
        self.digital(name)
    }

    /// An address within `range`. A `shared` one may belong to another signal too.
    pub fn address(
        &mut self,
        address: &Spanned<u32>,
        range: Range<u8>,
        shared: bool,
    ) -> Result<u8, FileError> {
        let value = u8::try_from(*address.get_ref())
            .ok()
            .filter(|value| range.contains(value))
            .ok_or_else(|| {
                let help = format!(
                    "its address pins choose from {:#04x} to {:#04x}",
                    range.start,
                    range.end - 1
                );
                self.document.error(address.span(), "the chip cannot have this address", &help)
            })?;
        if !shared {
            self.claim(format!("I2C address {value:#04x}"), address.span())?;
        }
        Ok(value)
    }

    fn require(&self, has_it: bool, name: &Name, lack: &str, help: &str) -> Result<(), FileError> {
        if has_it {
            Ok(())
        } else {
            Err(self.document.error(name.span(), &format!("the {} {lack}", self.board.name), help))
        }
    }

    fn pin(&mut self, name: &Name, what: &str, pins: &[Port]) -> Result<Port, FileError> {
        let pins: Vec<_> =
            pins.iter().map(|pin| (*pin, self.board.pin(*pin).to_string())).collect();
        self.claim_named(name, what, &pins)
    }

    fn claim_named(
        &mut self,
        name: &Name,
        what: &str,
        ports: &[(Port, String)],
    ) -> Result<Port, FileError> {
        let typed = name.get_ref().replace(' ', "");
        let Some((port, known)) =
            ports.iter().find(|(_, known)| known.eq_ignore_ascii_case(&typed))
        else {
            let all: Vec<_> = ports.iter().map(|(_, known)| known.as_str()).collect();
            let message =
                format!("`{}` is not {what} of the {}", plain(name.get_ref()), self.board.name);
            return Err(self.document.error(
                name.span(),
                &message,
                &format!("choose from {}", all.join(", ")),
            ));
        };
        self.claim(known.clone(), name.span())?;
        Ok(*port)
    }

    fn claim(&mut self, resource: String, span: Range<usize>) -> Result<(), FileError> {
        match self.taken.insert(resource.clone(), span.start) {
            None => Ok(()),
            Some(other) => {
                let line = 1 + self.document.text()[..other].matches('\n').count();
                Err(self.document.error(
                    span,
                    &format!("{resource} is also used on line {line}"),
                    "give each signal its own",
                ))
            }
        }
    }
}
