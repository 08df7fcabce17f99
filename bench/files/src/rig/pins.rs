//! Turns pin names into port numbers, and sees that no two signals share one.

use std::collections::BTreeMap;
use std::ops::Range;

use twinbench_protocol::config::Port;
use twinbench_protocol::{Home, nucleo};

use super::schema::Name;
use crate::{Document, FileError, Spanned, plain};

/// The only I2C bus on either home.
pub const I2C_BUS: Port = 1;
/// The Pi's pins with hardware PWM. Before the Pi 5, 18 shares a channel with 12, and 19 with 13.
pub const PI_PWM_PINS: [Port; 4] = [12, 13, 18, 19];
/// The header's GPIOs, less the ID EEPROM (0, 1), I2C1 (2, 3) and SPI0 (7 to 11).
const PI_DIGITAL_PINS: [Port; 19] =
    [4, 5, 6, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27];

/// A pin as it is written in rig files and on the board.
pub fn pin_name(home: Home, pin: Port) -> String {
    match home {
        Home::Nucleo => nucleo::PinName(pin).to_string(),
        Home::Pi => format!("GPIO{pin}"),
        _ => format!("pin {pin}"),
    }
}

pub struct Pins<'a> {
    document: &'a Document,
    home: Home,
    /// Where in the file each pin, timer or address was first used.
    taken: BTreeMap<String, usize>,
}

impl<'a> Pins<'a> {
    pub fn new(document: &'a Document, home: Home) -> Self {
        Self { document, home, taken: BTreeMap::new() }
    }

    pub fn digital(&mut self, name: &Name) -> Result<Port, FileError> {
        let pins = if self.home == Home::Nucleo { nucleo::DIGITAL_PINS } else { PI_DIGITAL_PINS };
        self.pin(name, "a free digital pin", &pins)
    }

    pub fn pwm(&mut self, name: &Name) -> Result<Port, FileError> {
        let pins = if self.home == Home::Nucleo { nucleo::PWM_PINS } else { PI_PWM_PINS };
        self.pin(name, "one of the 4 hardware PWM pins", &pins)
    }

    pub fn analog(&mut self, name: &Name) -> Result<Port, FileError> {
        self.only_on(Home::Nucleo, name, "has no analog inputs", "use an `ina226` or an `ina219`")?;
        self.pin(name, "an analog input", &nucleo::ANALOG_PINS.map(|(pin, _)| pin))
    }

    pub fn timer(&mut self, name: &Name) -> Result<Port, FileError> {
        self.only_on(
            Home::Nucleo,
            name,
            "has no encoder timers",
            "use an `ls7366r`, or `edges` for a slow encoder",
        )?;
        let timers = nucleo::ENCODER_TIMERS.map(|(timer, _)| (timer, format!("TIM{timer}")));
        self.claim_named(name, "an encoder timer", &timers)
    }

    /// A pin of an encoder that only the Pi reads: an LS7366R's chip select, or A or B.
    pub fn pi_encoder(&mut self, name: &Name) -> Result<Port, FileError> {
        self.only_on(
            Home::Pi,
            name,
            "counts encoders with its timers",
            "write `encoder.timer = \"TIM1\"`",
        )?;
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

    fn only_on(&self, home: Home, name: &Name, lack: &str, help: &str) -> Result<(), FileError> {
        if self.home == home {
            Ok(())
        } else {
            Err(self.document.error(name.span(), &format!("the {} {lack}", self.home.name()), help))
        }
    }

    fn pin(&mut self, name: &Name, what: &str, pins: &[Port]) -> Result<Port, FileError> {
        let pins: Vec<_> = pins.iter().map(|pin| (*pin, pin_name(self.home, *pin))).collect();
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
                format!("`{}` is not {what} of the {}", plain(name.get_ref()), self.home.name());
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
