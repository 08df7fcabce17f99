//! Hardware PWM. The chip's number changes between kernels, so it is found by its address.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use embedded_hal::pwm::{ErrorKind, ErrorType, SetDutyCycle};
use rppal::gpio::{IoPin, Mode, Pin};
use rppal::pwm::{Polarity, Pwm};
use twinbench_protocol::config::Port;

use super::JOIN_GROUPS;

/// 20 kHz. A duty is its pulse's length in nanoseconds.
const PERIOD_NS: u16 = 50_000;
const CHANNELS: usize = 4;

/// The block that drives the header's PWM pins.
pub struct Chip {
    is_pi_5: bool,
    /// Its number and its folder, if an overlay has enabled it.
    found: Option<(u8, PathBuf)>,
    /// Each open channel holds a clone of its token.
    tokens: [Rc<()>; CHANNELS],
}

/// A channel, and the pin function that connects it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Route(u8, Mode);

impl Chip {
    pub fn find(is_pi_5: bool) -> Self {
        Self::find_in(Path::new("/sys/class/pwm"), is_pi_5)
    }

    fn find_in(class: &Path, is_pi_5: bool) -> Self {
        // A Pi 5 also has a block for its fan, and one inside its processor.
        let device = if is_pi_5 { "1f00098000.pwm" } else { "20c000.pwm" };
        let found = fs::read_dir(class).into_iter().flatten().flatten().find_map(|entry| {
            let number = entry.file_name().to_str()?.strip_prefix("pwmchip")?.parse().ok()?;
            let target = fs::read_link(entry.path().join("device")).ok()?;
            target.to_str()?.ends_with(device).then(|| (number, entry.path()))
        });
        Self { is_pi_5, found, tokens: Default::default() }
    }

    /// Zeroes every channel that is exported. Returns whether one had a duty.
    pub fn silence(&self) -> Result<bool, String> {
        let Some((_, folder)) = &self.found else { return Ok(false) };
        let mut was_running = false;
        for channel in 0..CHANNELS {
            let duty = folder.join(format!("pwm{channel}/duty_cycle"));
            if fs::read_to_string(&duty).is_ok_and(|ns| ns.trim() != "0") {
                was_running = true;
                fs::write(&duty, "0").map_err(|error| {
                    format!(
                        "PWM channel {channel} is running and cannot be stopped ({error}); \
                         cut the motors' power, and write 0 to {} as root",
                        duty.display()
                    )
                })?;
            }
        }
        Ok(was_running)
    }

    pub fn route(&self, pin: Port) -> Option<Route> {
        match (pin, self.is_pi_5) {
            (12 | 13, _) => Some(Route(pin - 12, Mode::Alt0)),
            (18 | 19, true) => Some(Route(pin - 16, Mode::Alt3)),
            (18 | 19, false) => Some(Route(pin - 18, Mode::Alt5)),
            _ => None,
        }
    }

    pub fn is_taken(&self, Route(channel, _): Route) -> bool {
        Rc::strong_count(&self.tokens[usize::from(channel)]) > 1
    }

    pub fn open(&self, pin: Pin, Route(channel, function): Route) -> Result<Channel, String> {
        // The pin is held low until the channel is known to run at zero duty.
        let mut pin = pin.into_io(Mode::Input);
        pin.set_reset_on_drop(false);
        hold_low(&mut pin);
        let (number, folder) = self.found.as_ref().ok_or(
            "hardware PWM is not enabled; put `dtoverlay=pwm-2chan,pin=12,func=4,pin2=13,func2=4` \
             in /boot/firmware/config.txt and restart",
        )?;
        let (pwm, duty_file) = start(*number, folder, channel).map_err(|error| {
            let mend = match error.kind() {
                io::ErrorKind::PermissionDenied => JOIN_GROUPS,
                _ => {
                    "analog audio may hold it: set `dtparam=audio=off` in /boot/firmware/config.txt"
                }
            };
            format!("PWM on GPIO{} cannot be started ({error}); {mend}", pin.pin())
        })?;
        pin.set_mode(function);
        let token = Rc::clone(&self.tokens[usize::from(channel)]);
        Ok(Channel { pin, duty_file, duty_ns: Some(0), _pwm: pwm, _token: token })
    }
}

fn start(chip: u8, folder: &Path, channel: u8) -> io::Result<(Pwm, File)> {
    let cause = |error| match error {
        rppal::pwm::Error::Io(error) => error,
        error => io::Error::other(error),
    };
    let pwm = Pwm::with_pwmchip(chip, channel).map_err(cause)?;
    // A fresh channel refuses any duty until it has a period, and a used one the reverse.
    let _ = pwm.set_pulse_width(Duration::ZERO);
    pwm.set_period(Duration::from_nanos(PERIOD_NS.into()))
        .and_then(|()| pwm.set_pulse_width(Duration::ZERO))
        .and_then(|()| pwm.set_polarity(Polarity::Normal))
        .and_then(|()| pwm.enable())
        .map_err(cause)?;
    let duty_file =
        File::options().write(true).open(folder.join(format!("pwm{channel}/duty_cycle")))?;
    Ok((pwm, duty_file))
}

fn hold_low(pin: &mut IoPin) {
    pin.set_low();
    pin.set_mode(Mode::Output);
}

pub struct Channel {
    pin: IoPin,
    /// Kept open, so that a change of duty is one system call and allocates nothing.
    duty_file: File,
    duty_ns: Option<u16>,
    _pwm: Pwm,
    _token: Rc<()>,
}

impl ErrorType for Channel {
    type Error = ErrorKind;
}

impl SetDutyCycle for Channel {
    fn max_duty_cycle(&self) -> u16 {
        PERIOD_NS
    }

    fn set_duty_cycle(&mut self, duty: u16) -> Result<(), ErrorKind> {
        let duty_ns = duty.min(PERIOD_NS);
        if self.duty_ns.take() != Some(duty_ns) {
            let mut text = io::Cursor::new([0; 8]);
            write!(text, "{duty_ns}")
                .and_then(|()| {
                    self.duty_file.write_all_at(&text.get_ref()[..text.position() as usize], 0)
                })
                .or(Err(ErrorKind::Other))?;
        }
        self.duty_ns = Some(duty_ns);
        Ok(())
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        // A write to the pin's registers cannot fail, as one to the channel's files can.
        hold_low(&mut self.pin);
        let _ = self.set_duty_cycle(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn class(devices: &[&str]) -> tempfile::TempDir {
        let class = tempfile::tempdir().unwrap();
        for (number, device) in devices.iter().enumerate() {
            let chip = class.path().join(format!("pwmchip{number}"));
            fs::create_dir_all(chip.join("pwm1")).unwrap();
            fs::write(chip.join("pwm1/duty_cycle"), "25000\n").unwrap();
            std::os::unix::fs::symlink(format!("../../../{device}"), chip.join("device")).unwrap();
        }
        class
    }

    #[test]
    fn the_headers_chip_is_told_from_the_fans_and_only_it_is_silenced() {
        let class = class(&["107d517a80.pwm", "1f0009c000.pwm", "1f00098000.pwm"]);
        let chip = Chip::find_in(class.path(), true);
        assert_eq!([chip.silence(), chip.silence()], [Ok(true), Ok(false)]);
        let duty = |chip| fs::read_to_string(class.path().join(chip).join("pwm1/duty_cycle"));
        assert_eq!(duty("pwmchip2").unwrap(), "0");
        assert_eq!(duty("pwmchip1").unwrap(), "25000\n");
    }

    #[test]
    fn an_older_pi_has_two_channels_for_its_four_pins() {
        let class = class(&["fe20c800.pwm", "fe20c000.pwm"]);
        let chip = Chip::find_in(class.path(), false);
        assert_eq!(chip.found.as_ref().unwrap().0, 1);
        assert_eq!([12, 13, 18, 19].map(|pin| chip.route(pin).unwrap().0), [0, 1, 0, 1]);
        assert_eq!(chip.route(14), None);
    }
}
