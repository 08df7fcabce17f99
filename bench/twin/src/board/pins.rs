//! Pins, timers and the ADC, behind their traits.

use std::convert::Infallible;
use std::rc::Rc;

use embedded_hal::delay::DelayNs;
use embedded_hal::{digital, pwm};
use twinbench_controller::{EdgeQueue, EdgesLost, Pull};
use twinbench_traits::{AnalogInput, Clock, Counter};

use crate::bounded::Bounded;
use crate::chips::{Converter, Encoder};
use crate::physics::nearest_step;
use crate::world::World;

/// 20 kHz from a 168 MHz timer.
const PWM_STEPS: u16 = 8400;
const ADC_READ_NS: u64 = 5000;

pub struct Time(pub Rc<World>);

impl Clock for Time {
    fn now_us(&mut self) -> u64 {
        (self.0.now_ns() - self.0.started_ns.get()) / 1000
    }
}

impl DelayNs for Time {
    fn delay_ns(&mut self, ns: u32) {
        self.0.spend(ns.into());
    }
}

#[derive(Clone, Copy)]
pub enum Sink {
    Bridge { axis: usize, input: usize },
    Converter(usize),
    Named(usize),
}

pub struct Output {
    pub world: Rc<World>,
    pub sink: Option<Sink>,
}

impl Output {
    /// `level` is the share of the time that the pin is high.
    #[inline(always)]
    pub fn set(&self, level: f64) {
        let now_ns = self.world.now_ns();
        match self.sink {
            Some(Sink::Bridge { axis, input }) => {
                let bridge = &mut self.world.axes[axis].borrow_mut().bridge;
                if bridge.set(input, level) || level == 0.0 {
                    self.world.machine().axes[axis].motor.drive(now_ns, bridge.duty());
                }
            }
            Some(Sink::Converter(gauge)) => self.clock_converter(gauge, level > 0.0),
            Some(Sink::Named(output)) => self.world.bench.set_output(output, level > 0.0, now_ns),
            None => {}
        }
    }

    #[inline(never)]
    fn clock_converter(&self, gauge: usize, is_high: bool) {
        if let Converter::OnPins(chip) = &mut self.world.gauges[gauge].borrow_mut().0 {
            self.world.spend(chip.set_clock(is_high, self.world.now_ns()));
        }
    }
}

impl digital::ErrorType for Output {
    type Error = Infallible;
}

impl digital::OutputPin for Output {
    fn set_low(&mut self) -> Result<(), Infallible> {
        self.set(0.0);
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        self.set(1.0);
        Ok(())
    }
}

impl pwm::ErrorType for Output {
    type Error = Infallible;
}

impl pwm::SetDutyCycle for Output {
    fn max_duty_cycle(&self) -> u16 {
        PWM_STEPS
    }

    #[inline(always)]
    fn set_duty_cycle(&mut self, duty: u16) -> Result<(), Infallible> {
        self.set(if duty == PWM_STEPS {
            1.0
        } else {
            f64::from(duty) * f64::from(PWM_STEPS).recip()
        });
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub enum Source {
    Switch(usize),
    EndSwitch(usize),
    Converter(usize),
    EmergencyStop,
    Named(usize),
}

pub struct Input {
    pub world: Rc<World>,
    pub source: Option<Source>,
    pub pull: Pull,
}

impl Input {
    /// `None` if nothing drives the pin.
    #[inline(always)]
    fn level(&self) -> Option<bool> {
        let world = &self.world;
        match self.source? {
            Source::Switch(axis) => {
                let load_rad = world.machine().axes[axis].load_rad();
                Some(
                    world.axes[axis]
                        .borrow_mut()
                        .switch
                        .as_mut()?
                        .is_high(load_rad, world.now_ns()),
                )
            }
            Source::EndSwitch(index) => {
                let switch = world.end_switches[index].borrow();
                let load_rad = world.machine().axes[usize::from(switch.config.axis)].load_rad();
                Some(switch.is_high(load_rad))
            }
            Source::Converter(gauge) => match &mut *world.gauge(gauge) {
                (Converter::OnPins(chip), gauge) => Some(chip.data_is_high(world.now_ns(), gauge)),
                (Converter::OnSpi(chip), gauge) => Some(!chip.is_ready(world.now_ns(), gauge)),
                _ => None,
            },
            Source::EmergencyStop => world.machine().powered.then_some(false),
            Source::Named(input) => Some(world.bench.is_input_high(input, world.now_ns())),
        }
    }
}

impl digital::ErrorType for Input {
    type Error = Infallible;
}

impl digital::InputPin for Input {
    #[inline(always)]
    fn is_high(&mut self) -> Result<bool, Infallible> {
        Ok(self.level().unwrap_or(self.pull == Pull::Up))
    }

    fn is_low(&mut self) -> Result<bool, Infallible> {
        Ok(!self.is_high()?)
    }
}

/// An encoder's two wires.
pub struct Quadrature {
    pub world: Rc<World>,
    /// The axis, and 0 for its motor or 1 for its load.
    pub place: Option<(usize, usize)>,
    /// Whether it may be read many times within a step of the physics. Its faults then go by the steps'
    /// time, or each step would look like a burst of speed.
    pub is_polled: bool,
}

impl Quadrature {
    /// Hands `job` the encoder and the angle of its shaft, if the wires lead to one.
    #[inline(always)]
    pub fn with<T>(&self, job: impl FnOnce(&mut Encoder, f64) -> T) -> Option<T> {
        let (index, side) = self.place?;
        let machine = self.world.machine();
        let axis = &machine.axes[index];
        let angle_rad = if side == 0 { axis.motor.angle_rad() } else { axis.load_rad() };
        let encoder = &mut self.world.axes[index].borrow_mut().encoders[side];
        encoder
            .suffer(angle_rad, if self.is_polled { machine.time_ns } else { self.world.now_ns() });
        Some(job(encoder, angle_rad))
    }

    /// A and B at this moment. The shaft keeps its speed between steps, so that edges come one by one.
    pub fn levels(&self) -> Option<(bool, bool)> {
        let (index, side) = self.place?;
        let ahead_rad = {
            let machine = self.world.machine();
            let axis = &machine.axes[index];
            let speed_rad_s = if side == 0 { axis.motor.speed_rad_s() } else { axis.load_rad_s() };
            speed_rad_s * (self.world.now_ns() - machine.time_ns) as f64 * 1e-9
        };
        self.with(|encoder, angle_rad| encoder.levels(angle_rad + ahead_rad))
    }
}

impl Counter for Quadrature {
    type Error = Infallible;

    fn width_bits(&self) -> u32 {
        16
    }

    #[inline(always)]
    fn count(&mut self) -> Result<u32, Infallible> {
        Ok(self.with(|encoder, angle_rad| encoder.counts(angle_rad) as u16).unwrap_or(0).into())
    }
}

impl EdgeQueue for Quadrature {
    fn next_levels(&mut self) -> Result<Option<(bool, bool)>, EdgesLost> {
        Ok(self.with(Encoder::next_levels).flatten())
    }
}

#[derive(Clone, Copy)]
pub enum AnalogSource {
    Current { axis: usize, zero_v: f32, volts_per_amp: f32 },
    Supply { divider: f32 },
    Accelerometer,
    Named { index: usize, divider: f32 },
}

pub struct Analog {
    world: Rc<World>,
    source: Option<AnalogSource>,
    full_scale_v: f32,
    top_code: f64,
    step_v: f64,
    steps_per_v: f64,
}

impl Analog {
    pub fn new(world: Rc<World>, source: Option<AnalogSource>) -> Self {
        let board = world.wiring.home.board();
        let (full_scale_v, top_code) = (board.analog_full_scale_v, board.analog_top_code.into());
        let step_v: f64 = f64::from(full_scale_v) / top_code;
        let steps_per_v = (step_v * (1.0 + world.adc_reference_error)).recip();
        Self { world, source, full_scale_v, top_code, step_v, steps_per_v }
    }
}

impl AnalogInput for Analog {
    type Error = Infallible;

    #[inline(always)]
    fn read_volts(&mut self) -> Result<f32, Infallible> {
        let world = &self.world;
        let volts = match self.source {
            Some(AnalogSource::Current { axis, zero_v, volts_per_amp }) => {
                let true_a = world.machine().axes[axis].sensed_a();
                let sensed_a = world.axes[axis].borrow_mut().current.read(true_a);
                f64::from(zero_v) + f64::from(volts_per_amp) * sensed_a
            }
            Some(AnalogSource::Supply { divider }) => {
                world.supply_sensor.borrow_mut().read(world.machine().supply_v())
                    * f64::from(divider).recip()
            }
            Some(AnalogSource::Accelerometer) => {
                world.machine().linkage.as_mut().map_or(0.0, |linkage| linkage.accelerometer_v())
            }
            Some(AnalogSource::Named { index, divider }) => {
                world.bench.sense_analog_v(world, index) / f64::from(divider)
            }
            None => 0.0,
        };
        world.spend(ADC_READ_NS);
        if !world.rounds_analog_inputs {
            let volts = volts / (1.0 + world.adc_reference_error);
            return Ok((volts as f32).clamp(0.0, self.full_scale_v));
        }
        let code = nearest_step(volts.at_least(0.0) * self.steps_per_v).at_most(self.top_code);
        Ok((code * self.step_v) as f32)
    }
}
