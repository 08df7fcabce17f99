//! Firmware logic for one axis. It sees only traits, so it runs on a board and on the twin alike.

#![no_std]

use embedded_hal::delay::DelayNs;
use embedded_hal::digital::{InputPin, OutputPin};
use embedded_hal::pwm::SetDutyCycle;
use twinbench_traits::Counter;

const COUNTS_PER_DEG: f32 = 40_000.0 / 360.0;
const SWITCH_DEG: f32 = -17.0;
const SEARCH_DUTY: f32 = -0.1;
const CREEP_DUTY: f32 = 0.02;
const DUTY_PER_DEG: f32 = 0.02;
const MOST_DUTY: f32 = 0.25;
/// Enough to overcome the gear's friction, so that a small error still moves the axis.
const FRICTION_DUTY: f32 = 0.015;
const CLOSE_ENOUGH_DEG: f32 = 0.02;
const TIMEOUT_MS: u32 = 5000;
const BRAKING_MS: u32 = 200;

/// Why the axis gave up.
#[derive(Debug, PartialEq)]
pub enum Error<E> {
    /// The switch or the target was not reached in time.
    TimedOut,
    /// A pin failed.
    Pin(E),
}

impl<E> From<E> for Error<E> {
    fn from(error: E) -> Self {
        Self::Pin(error)
    }
}

/// What the axis is wired to.
pub struct Wires<P, O, C, I, D> {
    pub pwm: P,
    /// High drives towards higher angles.
    pub direction: O,
    /// A 16-bit timer.
    pub encoder: C,
    /// High at the low end of the travel.
    pub switch: I,
    pub delay: D,
}

/// A motor with an encoder and a home switch, in a loop of 1 ms.
pub struct Axis<P, O, C, I, D> {
    wires: Wires<P, O, C, I, D>,
    last_count: u16,
    counts_from_switch: i32,
}

impl<P, O, C, I, D, E> Axis<P, O, C, I, D>
where
    P: SetDutyCycle<Error = E>,
    O: OutputPin<Error = E>,
    C: Counter<Error = E>,
    I: InputPin<Error = E>,
    D: DelayNs,
{
    pub fn new(wires: Wires<P, O, C, I, D>) -> Self {
        Self { wires, last_count: 0, counts_from_switch: 0 }
    }

    /// Where the axis believes it is, once it is homed.
    pub fn angle_deg(&self) -> f32 {
        SWITCH_DEG + self.counts_from_switch as f32 / COUNTS_PER_DEG
    }

    /// Finds the switch, backs off, and comes back slowly to where it trips.
    pub fn home(&mut self) -> Result<(), Error<E>> {
        self.run(|_, tripped| (!tripped).then_some(SEARCH_DUTY))?;
        self.brake()?;
        self.run(|_, tripped| tripped.then_some(CREEP_DUTY))?;
        self.brake()?;
        self.run(|_, tripped| (!tripped).then_some(-CREEP_DUTY))?;
        self.counts_from_switch = 0;
        Ok(self.brake()?)
    }

    /// Moves to an angle, and stops there.
    pub fn move_to(&mut self, target_deg: f32) -> Result<(), Error<E>> {
        self.run(|angle_deg, _| {
            let error_deg = target_deg - angle_deg;
            let duty = DUTY_PER_DEG * error_deg + FRICTION_DUTY.copysign(error_deg);
            (error_deg.abs() > CLOSE_ENOUGH_DEG).then_some(duty.clamp(-MOST_DUTY, MOST_DUTY))
        })?;
        Ok(self.brake()?)
    }

    /// Drives with the duty that `law` makes of the angle and the switch, until it gives none.
    fn run(&mut self, law: impl Fn(f32, bool) -> Option<f32>) -> Result<(), Error<E>> {
        for _ in 0..TIMEOUT_MS {
            self.read_encoder()?;
            let Some(duty) = law(self.angle_deg(), self.wires.switch.is_high()?) else {
                return Ok(());
            };
            self.drive(duty)?;
            self.wires.delay.delay_ms(1);
        }
        self.brake()?;
        Err(Error::TimedOut)
    }

    fn brake(&mut self) -> Result<(), E> {
        self.drive(0.0)?;
        self.wires.delay.delay_ms(BRAKING_MS);
        self.read_encoder()
    }

    fn drive(&mut self, duty: f32) -> Result<(), E> {
        self.wires.direction.set_state((duty > 0.0).into())?;
        let steps = duty.abs() * f32::from(self.wires.pwm.max_duty_cycle());
        self.wires.pwm.set_duty_cycle(steps as u16)
    }

    fn read_encoder(&mut self) -> Result<(), E> {
        let count = self.wires.encoder.count()? as u16;
        self.counts_from_switch += i32::from(count.wrapping_sub(self.last_count).cast_signed());
        self.last_count = count;
        Ok(())
    }
}
