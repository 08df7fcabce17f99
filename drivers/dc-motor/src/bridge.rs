//! H-bridges. A constructor touches no pin: call [`Bridge::stop`] first.

use embedded_hal::digital::{self, OutputPin, PinState};
use embedded_hal::pwm::{self, SetDutyCycle};

/// What happens to the winding when it is not driven.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Stop {
    /// Shorted: back-EMF resists motion.
    Brake,
    /// Open: the motor turns freely.
    Coast,
}

/// Why a bridge did not do as told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// A PWM channel refused a duty.
    #[error("setting the duty failed: {0}")]
    Pwm(pwm::ErrorKind),
    /// A direction or enable pin could not be set.
    #[error("setting a bridge pin failed: {0}")]
    Pin(digital::ErrorKind),
    /// The wiring cannot stop this way. The motor was stopped the other way.
    #[error("this bridge's wiring cannot {0:?}")]
    Unsupported(Stop),
    /// The duty was not a number. The output was set to zero.
    #[error("the duty is not a number")]
    DutyNotANumber,
}

/// A bridge that puts a signed share of its supply across a motor.
pub trait Bridge {
    /// Drives at `duty`, clamped to −1…1.
    fn drive(&mut self, duty: f32) -> Result<(), Error>;

    /// Stops driving.
    fn stop(&mut self, stop: Stop) -> Result<(), Error>;
}

/// One PWM input and a direction pin, high for forward, with an optional active-high enable.
#[derive(Debug)]
pub struct PwmDir<P, O> {
    pwm: P,
    direction: Latched<O>,
    enable: Option<Latched<O>>,
    pwm_low: Stop,
}

impl<P: SetDutyCycle, O: OutputPin> PwmDir<P, O> {
    /// `pwm_low` is what the bridge does while its PWM input is low. With `enable` low it coasts.
    pub fn new(pwm: P, direction: O, enable: Option<O>, pwm_low: Stop) -> Self {
        Self { pwm, direction: Latched::new(direction), enable: enable.map(Latched::new), pwm_low }
    }

    /// Gives back the PWM channel, the direction pin and the enable pin.
    pub fn release(self) -> (P, O, Option<O>) {
        (self.pwm, self.direction.pin, self.enable.map(|enable| enable.pin))
    }
}

impl<P: SetDutyCycle, O: OutputPin> Bridge for PwmDir<P, O> {
    #[inline]
    fn drive(&mut self, duty: f32) -> Result<(), Error> {
        if duty != 0.0 && !duty.is_nan() && self.direction.level != Some(duty > 0.0) {
            // The old duty must not reach the motor with the new sign.
            set_duty(&mut self.pwm, 0.0)?;
            self.direction.set(duty > 0.0)?;
        }
        set_duty(&mut self.pwm, duty.abs())?;
        if let Some(enable) = &mut self.enable {
            enable.set(true)?;
        }
        a_number(duty)
    }

    fn stop(&mut self, stop: Stop) -> Result<(), Error> {
        let zeroed = set_duty(&mut self.pwm, 0.0);
        if let Some(enable) = &mut self.enable {
            // If the duty is stuck, disabling is the only stop left.
            enable.set(stop == Stop::Brake && zeroed.is_ok())?;
        }
        zeroed?;
        let possible = stop == self.pwm_low || (stop == Stop::Coast && self.enable.is_some());
        if possible { Ok(()) } else { Err(Error::Unsupported(stop)) }
    }
}

/// Two logic inputs, each on a PWM channel: 10 is forward and 01 is reverse.
#[derive(Debug)]
pub struct In1In2<P> {
    in1: P,
    in2: P,
    both_low: Stop,
}

impl<P: SetDutyCycle> In1In2<P> {
    /// `both_low` is what 00 does (coast on a DRV8833); 11 does the other.
    pub fn new(in1: P, in2: P, both_low: Stop) -> Self {
        Self { in1, in2, both_low }
    }

    /// Gives back both channels.
    pub fn release(self) -> (P, P) {
        (self.in1, self.in2)
    }
}

impl<P: SetDutyCycle> Bridge for In1In2<P> {
    fn drive(&mut self, duty: f32) -> Result<(), Error> {
        let (forward, reverse) = split(duty);
        // The off time is spent braking, so where 11 brakes the opposite input is pulled down.
        let (in1, in2) = match self.both_low {
            Stop::Brake => (forward, reverse),
            Stop::Coast => (1.0 - reverse, 1.0 - forward),
        };
        set_both(&mut self.in1, in1, &mut self.in2, in2)?;
        a_number(duty)
    }

    fn stop(&mut self, stop: Stop) -> Result<(), Error> {
        let level = if stop == self.both_low { 0.0 } else { 1.0 };
        set_both(&mut self.in1, level, &mut self.in2, level)
    }
}

/// One PWM input and two direction pins, as on a TB6612 or an L298N: 10 is forward and 01 is reverse.
#[derive(Debug)]
pub struct PwmIn1In2<P, O> {
    pwm: P,
    in1: Latched<O>,
    in2: Latched<O>,
    pwm_low: Stop,
}

impl<P: SetDutyCycle, O: OutputPin> PwmIn1In2<P, O> {
    /// `pwm_low` is what the bridge does while its PWM input is low: a TB6612 brakes, and an L298N,
    /// whose enable takes the PWM, coasts. With that input high, 00 does the other.
    pub fn new(pwm: P, in1: O, in2: O, pwm_low: Stop) -> Self {
        Self { pwm, in1: Latched::new(in1), in2: Latched::new(in2), pwm_low }
    }

    /// Gives back the PWM channel and both pins.
    pub fn release(self) -> (P, O, O) {
        (self.pwm, self.in1.pin, self.in2.pin)
    }

    /// The pins change only at zero duty, and both are tried even if something fails.
    fn set_inputs(&mut self, [in1, in2]: [bool; 2]) -> Result<(), Error> {
        if (self.in1.level, self.in2.level) == (Some(in1), Some(in2)) {
            return Ok(());
        }
        let zeroed = set_duty(&mut self.pwm, 0.0);
        // With the duty stuck, equal inputs are the only stop left.
        let [in1, in2] = if zeroed.is_ok() { [in1, in2] } else { [false; 2] };
        zeroed.and(self.in1.set(in1)).and(self.in2.set(in2))
    }
}

impl<P: SetDutyCycle, O: OutputPin> Bridge for PwmIn1In2<P, O> {
    fn drive(&mut self, duty: f32) -> Result<(), Error> {
        if duty != 0.0 && !duty.is_nan() {
            self.set_inputs([duty > 0.0, duty < 0.0])?;
        }
        set_duty(&mut self.pwm, duty.abs())?;
        a_number(duty)
    }

    fn stop(&mut self, stop: Stop) -> Result<(), Error> {
        let by_pwm = stop == self.pwm_low;
        self.set_inputs([by_pwm; 2])?;
        set_duty(&mut self.pwm, if by_pwm { 0.0 } else { 1.0 })
    }
}

/// Two half-bridges, such as a pair of BTS7960, with one active-high enable for both.
#[derive(Debug)]
pub struct HalfBridges<P, O> {
    forward: P,
    reverse: P,
    enable: Latched<O>,
}

impl<P: SetDutyCycle, O: OutputPin> HalfBridges<P, O> {
    /// `forward` switches the side that is high when the motor runs forward.
    pub fn new(forward: P, reverse: P, enable: O) -> Self {
        Self { forward, reverse, enable: Latched::new(enable) }
    }

    /// Gives back both channels and the enable pin.
    pub fn release(self) -> (P, P, O) {
        (self.forward, self.reverse, self.enable.pin)
    }
}

impl<P: SetDutyCycle, O: OutputPin> Bridge for HalfBridges<P, O> {
    fn drive(&mut self, duty: f32) -> Result<(), Error> {
        let (forward, reverse) = split(duty);
        set_both(&mut self.forward, forward, &mut self.reverse, reverse)?;
        self.enable.set(true)?;
        a_number(duty)
    }

    fn stop(&mut self, stop: Stop) -> Result<(), Error> {
        let zeroed = set_both(&mut self.forward, 0.0, &mut self.reverse, 0.0);
        self.enable.set(stop == Stop::Brake && zeroed.is_ok())?;
        zeroed
    }
}

/// A pin that is written only when its level changes, since a write can cost a system call.
#[derive(Debug)]
struct Latched<O> {
    pin: O,
    level: Option<bool>,
}

impl<O: OutputPin> Latched<O> {
    fn new(pin: O) -> Self {
        Self { pin, level: None }
    }

    fn set(&mut self, high: bool) -> Result<(), Error> {
        if self.level != Some(high) {
            self.level = None;
            self.pin
                .set_state(PinState::from(high))
                .map_err(|error| Error::Pin(digital::Error::kind(&error)))?;
            self.level = Some(high);
        }
        Ok(())
    }
}

/// The forward and reverse shares of a duty. `max` turns NaN into zero.
fn split(duty: f32) -> (f32, f32) {
    (duty.max(0.0), (-duty).max(0.0))
}

fn a_number(duty: f32) -> Result<(), Error> {
    if duty.is_nan() { Err(Error::DutyNotANumber) } else { Ok(()) }
}

/// Tries the second channel even when the first fails, so that a stop gets as far as it can.
fn set_both<P: SetDutyCycle>(a: &mut P, duty_a: f32, b: &mut P, duty_b: f32) -> Result<(), Error> {
    let first = set_duty(a, duty_a);
    set_duty(b, duty_b).and(first)
}

#[inline]
fn set_duty<P: SetDutyCycle>(pwm: &mut P, share: f32) -> Result<(), Error> {
    // The cast turns NaN into zero.
    let steps = (share.clamp(0.0, 1.0) * f32::from(pwm.max_duty_cycle()) + 0.5) as u16;
    pwm.set_duty_cycle(steps).map_err(|error| Error::Pwm(pwm::Error::kind(&error)))
}
