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
    /// The bus that has each pin, which all its chips share.
    buses: BTreeMap<String, &'static str>,
    pin_pairs: u8,
}

impl<'a> Pins<'a> {
    pub fn new(document: &'a Document, home: Home) -> Self {
        Self {
            document,
            board: home.board(),
            taken: BTreeMap::new(),
            buses: BTreeMap::new(),
            pin_pairs: 0,
        }
    }

    pub fn digital(&mut self, name: &Name) -> Result<Port, FileError> {
        self.pin(name, "a free digital pin", self.board.digital_pins)
    }

    pub fn pwm(&mut self, name: &Name) -> Result<Port, FileError> {
        let pins = self.board.pwm_pins;
        let pin = self.pin(name, &format!("one of the {} hardware PWM pins", pins.len()), pins)?;
        if let Some(channels) = self.board.pwm_repeats_after {
            let [low, high] = [0, channels].map(|more| self.board.pin(pin % channels + more));
            self.claim(format!("the PWM channel of {low} and {high}"), name.span())?;
        }
        Ok(pin)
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
        let help = match self.board.pin_pair_counters {
            0 => "use an `ls7366r`, or `edges` for a slow encoder",
            _ => "name its A and B pins with `edges`",
        };
        self.require(!timers.is_empty(), name, "has no encoder timers", help)?;
        self.claim_named(name, "an encoder timer", &timers)
    }

    /// Of an LS7366R.
    pub fn chip_select(&mut self, name: &Name) -> Result<Port, FileError> {
        let pin = self.encoder_pin(self.board.has_spi, name)?;
        self.spi(name.span()).map(|()| pin)
    }

    /// An encoder's A and B, which the board counts. Returns A.
    pub fn pin_pair(&mut self, [a, b]: &[Name; 2]) -> Result<Port, FileError> {
        let (first, most) = (self.digital(a)?, self.board.pin_pair_counters);
        let help = "use neighbours, the lower first; if it then counts backwards, swap its wires";
        let is_next = self.digital(b)? == first + 1;
        self.require(is_next, b, "counts an encoder only if B is the pin after A", help)?;
        self.pin_pairs += 1;
        let lack = format!("counts at most {most} encoders");
        self.require(self.pin_pairs <= most, a, &lack, "count the others with an `ls7366r`")?;
        Ok(first)
    }

    /// For a chip on the SPI bus, which is named at `span`.
    pub fn spi(&mut self, span: Range<usize>) -> Result<(), FileError> {
        if !self.board.has_spi && self.board.key.is_some() {
            let message = format!("the {} has no SPI bus for this chip", self.board.name);
            let help = format!("choose another chip, or remove [wiring.{}]", self.board.name);
            return Err(self.document.error(span, &message, &help));
        }
        self.share("SPI", self.board.spi_pins, span)
    }

    /// For a chip that has only one I2C address.
    pub fn fixed_address(&mut self, address: u8, span: Range<usize>) -> Result<(), FileError> {
        if self.taken.contains_key(&format!("I2C address {address:#04x}")) {
            let message = "this chip has a fixed I2C address, so a rig can have only one";
            return Err(self.document.error(
                span,
                message,
                "read the others with another converter",
            ));
        }
        self.share("I2C", self.board.i2c_pins, span.clone())?;
        self.claim(format!("I2C address {address:#04x}"), span)
    }

    fn share(
        &mut self,
        bus: &'static str,
        pins: &[Port],
        span: Range<usize>,
    ) -> Result<(), FileError> {
        for pin in pins.iter().map(|pin| self.board.pin(*pin).to_string()) {
            if self.buses.insert(pin.clone(), bus).is_none() {
                self.claim(pin, span.clone())?;
            }
        }
        Ok(())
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
        self.share("I2C", self.board.i2c_pins, address.span())?;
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
                let help = match self.buses.get(&resource) {
                    Some(bus) => format!("{bus} needs that pin, so move the other signal"),
                    None => "give each signal its own".to_owned(),
                };
                Err(self.document.error(
                    span,
                    &format!("{resource} is also used on line {line}"),
                    &help,
                ))
            }
        }
    }
}
