//! The Pi's header as a [`Board`]. A port's number is its GPIO number.

mod buses;
mod edges;
mod merge;
mod pins;
mod pwm;

use std::fs::{File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::time::Instant;

use rppal::gpio::{self, Gpio, Pin};
use rppal::spi::Mode;
use rppal::system::{DeviceInfo, SoC};
use twinbench_controller::{Absent, Board, Pull};
use twinbench_protocol::config::Port;
use twinbench_protocol::{Home, PortError};

use self::pins::{Input, Output, Spin, Uptime};
use crate::NOT_A_PI;
use crate::notes::Notes;

/// The last GPIO on the header. Those above it run the board itself.
const LAST_PIN: Port = 27;
const JOIN_GROUPS: &str = "run `sudo usermod -aG gpio,i2c,spi $USER`, then log in again";

pub struct PiBoard {
    gpio: Gpio,
    pwm: pwm::Chip,
    edges: edges::Hub,
    clock: Uptime,
    boot_id: u32,
    notes: Notes,
    _lock: Option<File>,
}

impl PiBoard {
    pub fn open(notes: Notes) -> Result<Self, String> {
        let is_pi_5 = DeviceInfo::new().or(Err(NOT_A_PI))?.soc() == SoC::Bcm2712;
        let gpio = Gpio::new().map_err(|error| match error {
            gpio::Error::PermissionDenied(path) => {
                format!("you may not open {path}; {JOIN_GROUPS}")
            }
            error => format!(
                "the Pi's pins cannot be reached ({error}); use Raspberry Pi OS, and {JOIN_GROUPS}"
            ),
        })?;
        let lock = File::open("/dev/gpiochip0").ok();
        if let Some(Err(TryLockError::WouldBlock)) = lock.as_ref().map(File::try_lock) {
            return Err(
                "another twinbench is using this Pi's pins; wait for it, or stop it".to_owned()
            );
        }
        // Our heartbeat is about to enable the bridges, and a killed run may have left them a duty.
        let pwm = pwm::Chip::find(is_pi_5);
        if pwm.silence()? {
            notes.add(
                "warning: a PWM channel was still running from an earlier program, and was stopped"
                    .to_owned(),
            );
        }
        Ok(Self {
            edges: edges::Hub::new(gpio.clone()),
            gpio,
            pwm,
            clock: Uptime(Instant::now()),
            boot_id: RandomState::new().hash_one(std::process::id()) as u32,
            notes,
            _lock: lock,
        })
    }

    fn pin(&self, pin: Port) -> Result<Pin, PortError> {
        if pin > LAST_PIN {
            return Err(PortError::NoSuchPort);
        }
        self.gpio.get(pin).map_err(|error| match error {
            gpio::Error::PinUsed(_) => PortError::InUse,
            _ => PortError::NoSuchPort,
        })
    }

    /// The protocol has no room for a cause, so it goes to the notes.
    fn spi_in(&mut self, mode: Mode, chip_select: Port) -> Result<buses::SpiChip, PortError> {
        buses::SpiChip::open(self.pin(chip_select)?, mode)
            .map_err(|error| self.unavailable(explain_bus("SPI0", &error, "dtparam=spi=on")))
    }

    fn unavailable(&self, cause_and_mend: String) -> PortError {
        self.notes.add(cause_and_mend);
        PortError::Unavailable
    }
}

/// Says why a bus's device file would not open. `setting` is the line of config.txt that makes it.
fn explain_bus(bus: &str, error: &io::Error, setting: &str) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => format!(
            "{bus} is not enabled; turn it on under Interface Options in `sudo raspi-config`, \
             see that /boot/firmware/config.txt has `{setting}`, and restart"
        ),
        io::ErrorKind::PermissionDenied => format!("you may not open {bus}; {JOIN_GROUPS}"),
        _ => {
            format!("{bus} cannot be opened ({error}); look for its driver's complaint in `dmesg`")
        }
    }
}

impl Board for PiBoard {
    type Clock = Uptime;
    type Delay = Spin;
    type Output = Output;
    type Input = Input;
    type Pwm = pwm::Channel;
    type Counter = Absent;
    type Edges = edges::Edges;
    type Analog = Absent;
    type I2c = buses::I2cShare;
    type Spi = buses::SpiChip;

    fn home(&self) -> Home {
        Home::Pi
    }

    fn boot_id(&self) -> u32 {
        self.boot_id
    }

    /// Each port gives its pins back as it is dropped.
    fn reclaim_ports(&mut self) {}

    fn clock(&self) -> Uptime {
        self.clock
    }

    fn delay(&self) -> Spin {
        Spin
    }

    fn output(&mut self, pin: Port) -> Result<Output, PortError> {
        self.pin(pin).map(Output::new)
    }

    fn input(&mut self, pin: Port, pull: Pull) -> Result<Input, PortError> {
        Ok(Input::new(self.pin(pin)?, pull))
    }

    fn pwm(&mut self, pin: Port) -> Result<pwm::Channel, PortError> {
        let route = self.pwm.route(pin).ok_or(PortError::NoSuchPort)?;
        if self.pwm.is_taken(route) {
            return Err(PortError::InUse);
        }
        let pin = self.pin(pin)?;
        self.pwm.open(pin, route).map_err(|trouble| self.unavailable(trouble))
    }

    fn counter(&mut self, _: Port) -> Result<Absent, PortError> {
        Err(PortError::NoSuchPort)
    }

    fn edges(&mut self, a: Port, b: Port) -> Result<edges::Edges, PortError> {
        self.edges.watch([self.pin(a)?, self.pin(b)?]).map_err(|error| {
            self.unavailable(format!(
                "the edges of GPIO{a} and GPIO{b} cannot be watched ({error}); \
                 `gpioinfo` shows which driver or program holds them"
            ))
        })
    }

    fn analog(&mut self, _: Port) -> Result<Absent, PortError> {
        Err(PortError::NoSuchPort)
    }

    fn i2c(&mut self, bus: Port) -> Result<buses::I2cShare, PortError> {
        const SETTING: &str = "dtparam=i2c_arm=on,i2c_arm_baudrate=400000";
        let name = format!("I2C bus {bus}");
        let share = buses::I2cShare::open(bus)
            .map_err(|error| self.unavailable(explain_bus(&name, &error, SETTING)))?;
        if let Some(hz) = buses::i2c_clock_hz(bus).filter(|hz| *hz < buses::I2C_HZ) {
            self.notes.add(format!(
                "warning: {name} runs at {} kHz, and a tick's budget assumes 400; \
                 put `{SETTING}` in /boot/firmware/config.txt and restart",
                hz / 1000
            ));
        }
        Ok(share)
    }

    fn spi(&mut self, chip_select: Port) -> Result<buses::SpiChip, PortError> {
        self.spi_in(Mode::Mode0, chip_select)
    }

    fn spi_in_mode_1(&mut self, chip_select: Port) -> Result<buses::SpiChip, PortError> {
        self.spi_in(Mode::Mode1, chip_select)
    }
}
